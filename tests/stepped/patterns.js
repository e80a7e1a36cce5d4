function spread({ a, b = a + 1 }, [first, ...others], ...rest) {
  const text = `${a}:${b}`;
  return text.length + first + others.length + (rest[0]?.c ?? 0);
}
function work(n) {
  const list = [n, ...[1, 2]].map((item) => item + 1);
  return spread({ a: n }, list, n & 1 ? { c: 3 } : null);
}
