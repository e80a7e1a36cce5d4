// A literal is checked when its script is parsed, by the same rules as `new RegExp`.
console.log(/[\ca-\cz]/.test('\x05'), /\p{WSpace}/u.test(' '));
for (const literal of ['/(/', '/a{2,1}/', '/\\p{Nothing}/u', '/(?<a>.)(?<a>.)/', '/a/uv']) {
  try {
    eval(`() => ${literal}`);
  } catch (error) {
    console.log(error.name, literal);
  }
}
