const mapped = typed ? $newTyped(object, length) : $newList(length);
for (let index = 0; index < length; index++) {
  if (typed || index in object) mapped[index] = $call(callback, receiver, object[index], index, object);
}
return typed ? mapped : $finishList(mapped);
