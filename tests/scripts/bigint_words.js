// Operators on BigInts that are optimized for one kind of word, and then meet the edges of that kind.
const EDGES = [0n, 1n, 63n, 64n, 1n << 31n, 1n << 32n, (1n << 53n) + 1n, (1n << 63n) - 1n, 1n << 63n, (1n << 63n) + 1025n,
  (1n << 64n) - 1n, 1n << 64n].flatMap((n) => [n, -n]);
const USUAL = { signed: [-5n, 3n], unsigned: [(1n << 63n) + 5n, 1n], wide: [(1n << 64n) - 3n, 7n] };
const BODIES = [
  ...['+', '-', '*', '/', '%', '&', '|', '^', '<', '>=', '==='].map((operator) => `a ${operator} b`),
  'a << b % 99n', 'a >> b % 99n', '-a', '~a', '[++a, b--, b]', 'a - b ? 1 : 0', 'Number(a)', 'Number(BigInt.asUintN(64, a * b))',
  '(a * b + a << 5n) & 0xffffffffffffffffn', 'BigInt.asIntN(33, a * b - b)', '(signed[0] = a * b, signed[0])',
  '(unsigned[0] = a - b, unsigned[0] + unsigned[0])', 'BigInt(Number(a & 0xffffffffn) >>> 0) + BigInt(Number(b & 7n) - 4)',
];
globalThis.signed = new BigInt64Array(1);
globalThis.unsigned = new BigUint64Array(1);
for (const body of BODIES) {
  let hash = 0;
  for (const [name, usual] of Object.entries(USUAL)) {
    const f = new Function('a', 'b', `return ${body} // ${name}`);
    for (let round = 0; round < 1500; round++) f(...usual);
    for (const a of EDGES) {
      for (const b of EDGES) {
        let result;
        try { result = f(a, b); } catch (error) { result = error.name; }
        for (const digit of String(result)) hash = (hash * 31 + digit.charCodeAt(0)) | 0;
      }
    }
  }
  console.log(body, hash);
}
