for (let index = length - 1; index >= 0; index--) {
  const element = object[index];
  if ($call(callback, receiver, element, index, object)) return givesIndex ? index : element;
}
return givesIndex ? -1 : void 0;
