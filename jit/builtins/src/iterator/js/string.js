function () {
  const text = this[$iteratedText], index = this[$nextUnit];
  let value;
  if (index < text.length) {
    value = text[index];
    if (
      ($call($unitAt, text, index) & 0xfc00) === 0xd800 &&
      index + 1 < text.length &&
      ($call($unitAt, text, index + 1) & 0xfc00) === 0xdc00
    ) {
      value += text[index + 1];
    }
    this[$nextUnit] = index + value.length;
  }
  return { value: value, done: value === void 0 };
}
