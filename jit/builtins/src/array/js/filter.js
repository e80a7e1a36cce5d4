const kept = $newList(0);
let count = 0;
for (let index = 0; index < length; index++) {
  if (typed || index in object) {
    const element = object[index];
    if ($call(callback, receiver, element, index, object)) kept[count++] = element;
  }
}
return typed ? $typedFromList(object, kept) : $finishList(kept);
