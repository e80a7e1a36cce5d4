for (let index = 0; index < length; index++) {
  if (typed || index in object) $call(callback, receiver, object[index], index, object);
  else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
