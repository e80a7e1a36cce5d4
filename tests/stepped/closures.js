function counter(start) {
  let count = start;
  return { next: () => ++count, peek() { return count; } };
}
function compose(f, g) {
  return function composed(x) { const inner = g(x); return f(inner); };
}
const halveThenAdd = compose(x => x + 1, x => x / 2);
function work(n) {
  const a = counter(n), b = counter(-n);
  const unused = n * 3;
  a.next();
  b.next();
  return halveThenAdd(a.peek() - b.peek()) + [1, n].map(x => x + n)[1];
}
