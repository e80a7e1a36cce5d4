for (let index = 0; index < length; index++) {
  if (typed || index in object) {
    if (!$call(callback, receiver, object[index], index, object)) return false;
  } else if (length > 0x2000000) index = $lastHole(object, index, length - 1);
}
return true;
