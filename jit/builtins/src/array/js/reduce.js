let index = 0, total = initial;
if (initial === void 0 && arguments.length < 2) {
  for (; index < length && !(index in object); index++) {
    if (length > 0x2000000) index = $lastHole(object, index, length - 1);
  }
  if (index === length) $throwTypeError('Reduce of empty array with no initial value');
  total = object[index++];
}
for (; index < length; index++) {
  if (typed || index in object) total = callback(total, object[index], index, object);
  else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
return total;
