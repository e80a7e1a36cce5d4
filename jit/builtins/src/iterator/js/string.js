function () {
  const text = this[$iteratedText], index = this[$nextUnit];
  let value;
  if (index < text.length) {
    // Only Latin-1 characters have strings that are ready made.
    value = $call($unitAt, text, index) < 256 ? text[index] : $characterAt(text, index);
    this[$nextUnit] = index + value.length;
  }
  return { value: value, done: value === void 0 };
}
