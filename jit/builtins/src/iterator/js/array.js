function () {
  const mode = this[$arrayMode], object = this[$iterated], index = this[$nextIndex];
  let value, done = true;
  // Arrays, typed arrays and the rest each have sites of their own, whose feedback the others do not spoil.
  if (mode === 0) {
    if (index < object.length) {
      this[$nextIndex] = index + 1;
      value = object[index];
      done = false;
    }
  } else if (mode > 4) {
    // Past the end, the call throws if the array is out of bounds.
    if (object[index] !== void 0 || index < $typedLength(object)) {
      this[$nextIndex] = index + 1;
      value = mode === 5 ? object[index] : mode === 6 ? index : [index, object[index]];
      done = false;
    }
  } else if (mode > 0) {
    let length = object.length;
    if (typeof length !== 'number' || (length | 0) !== length) length = $toLength(length);
    if (index < length) {
      this[$nextIndex] = index + 1;
      value = mode === 1 ? object[index] : mode === 2 ? index : [index, object[index]];
      done = false;
    }
  }
  if (done) this[$arrayMode] = -1;
  return { value: value, done: done };
}
