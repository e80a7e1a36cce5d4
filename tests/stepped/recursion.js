function fib(n) {
  if (n < 2) return n;
  const left = fib(n - 1);
  return left + fib(n - 2);
}
const isEven = n => n === 0 || isOdd(n - 1);
const isOdd = n => n !== 0 && isEven(n - 1);
function work(n) {
  const big = (n | 0x40000000) >>> 0, parity = isEven(2);
  return fib(3) + parity + big * 4;
}
