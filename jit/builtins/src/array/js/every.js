for (let index = 0; index < length; index++) {
  if ((typed || index in object) && !$call(callback, receiver, object[index], index, object)) return false;
}
return true;
