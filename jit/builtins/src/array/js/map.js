const custom = typed ? void 0 : $customSpecies(object, length);
const mapped = typed ? $newTyped(object, length) : custom === void 0 ? $newList(length) : custom;
for (let index = 0; index < length; index++) {
  if (typed || index in object) {
    const result = $call(callback, receiver, object[index], index, object);
    if (custom === void 0) mapped[index] = result;
    else $defineElement(custom, index, result);
  } else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
return typed || custom !== void 0 ? mapped : $finishList(mapped);
