const custom = typed ? void 0 : $customSpecies(object, 0);
const kept = $newList(0);
let count = 0;
for (let index = 0; index < length; index++) {
  if (typed || index in object) {
    const element = object[index];
    if (!$call(callback, receiver, element, index, object)) continue;
    if (custom === void 0) kept[count++] = element;
    else $defineElement(custom, count++, element);
  } else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
return typed ? $typedFromList(object, kept) : custom === void 0 ? $finishList(kept) : custom;
