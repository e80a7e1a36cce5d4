// BigInts: each operator around the limits of one and two limbs, and sites that have seen only other types.
function attempt(f) {
  try { return f(); } catch (error) { return error.name + ': ' + error.message; }
}

const magnitudes = [0n, 1n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n, 3n ** 100n];
const values = magnitudes.concat(magnitudes.map(n => -n));
const operators = [
  (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => b && a / b, (a, b) => b && a % b,
  (a, b) => a & b, (a, b) => a | b, (a, b) => a ^ b, (a, b) => a << b % 131n, (a, b) => a >> b % 131n,
  (a, b) => a ** (b & 3n), (a, b) => BigInt(a < b) + 2n * BigInt(a === b) + 4n * BigInt(a <= Number(b)),
  (a, b) => BigInt.asIntN(Number(b & 127n) + 1, a), (a, b) => BigInt.asUintN(Number(b & 127n), a), (a, b) => ~a + -b + ++a + --b,
];
for (const operator of operators) {
  let digest = 0n;
  for (const a of values) for (const b of values) digest = (digest * 1000003n + operator(a, b)) % (2n ** 89n - 1n);
  console.log(digest.toString(36));
}

const probe = (a, b) => [a === b, a == b, a < b, a ? 1 : 0, typeof a === 'bigint', typeof (a * b), typeof -a].join();
for (const pair of [[1, 2], ['a', 'a'], [probe, probe]]) {
  for (let i = 0; i < 60; i++) probe(pair[0], pair[1]);
  console.log(probe(2n ** 70n, 2n ** 70n), probe(0n, 1n));
}

console.log(1n == '1', 1n < '2', 1n < 'x', 2n > 1.5, 2n ** 64n == 2 ** 64, 0n == -0, 1n == true, 1n < Infinity, Object(1n) == 1n);
console.log(String(BigInt(' 0x1f ')), String(BigInt(1e21)), Number(2n ** 53n + 1n), (-1234567n).toLocaleString('en-US'), Object.is(0n, -0n));
for (const bad of [() => 1n + 1, () => +1n, () => 1n >>> 0n, () => 1n / 0n, () => BigInt(1.5), () => BigInt('1_0'), () => 1n << 2n ** 40n]) {
  console.log(attempt(bad));
}
