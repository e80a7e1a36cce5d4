if (typed && compare === void 0) return $sortNumbers(object);

// The comparison sees neither holes nor `undefined`, which go last.
let items = $newList(0), count = 0, present = 0;
for (let index = 0; index < length; index++) {
  if (typed || index in object) {
    const element = object[index];
    if (element !== void 0) items[count++] = element;
    present++;
  } else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
items = compare === void 0 ? $sortStrings(items) : $mergeSort(items, count, compare);

let position = 0;
for (; position < count; position++) object[position] = items[position];
for (; position < present; position++) object[position] = void 0;
for (; position < length; position++) {
  delete object[position];
  if (length > 0x2000000) position = $lastHole(object, position, length - 1);
}
return object;
