function mapped(a, b) {
  arguments[0] = a + 1;
  b = 7;
  return a + arguments.length;
}
function unmapped(a, missing) {
  'use strict';
  a = -a;
  return arguments[0] + a + (missing === undefined);
}
function forward() {
  return unmapped.apply(null, arguments);
}
function work(n) {
  const first = mapped(n, 2, 3);
  return first + unmapped(n) + forward(n, 1.5) + mapped.call('boxed', n);
}
