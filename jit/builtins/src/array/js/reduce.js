let index = 0, total = initial;
if (initial === void 0 && arguments.length < 2) {
  while (index < length && !(index in object)) index++;
  if (index === length) $throwTypeError('Reduce of empty array with no initial value');
  total = object[index++];
}
for (; index < length; index++) {
  if (typed || index in object) total = callback(total, object[index], index, object);
}
return total;
