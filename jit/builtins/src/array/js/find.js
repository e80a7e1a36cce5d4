for (let index = 0; index < length; index++) {
  const element = object[index];
  if ($call(callback, receiver, element, index, object)) return givesIndex ? index : element;
}
return givesIndex ? -1 : void 0;
