let index = length - 1, total = initial;
if (initial === void 0 && arguments.length < 2) {
  for (; index >= 0 && !(index in object); index--) {
    if (length > 0x2000000) index = $lastHole(object, index, 0);
  }
  if (index < 0) $throwTypeError('Reduce of empty array with no initial value');
  total = object[index--];
}
for (; index >= 0; index--) {
  if (typed || index in object) total = callback(total, object[index], index, object);
  else if (length > 0x2000000) index = $lastHole(object, index, 0);
}
return total;
