// Builtins that have a short way for the usual case, on both sides of where it ends.
const EventEmitter = require('events');

const values = [0, -0, 1, -2.5, NaN, Infinity, 2 ** 53, '3', 'x', null, undefined, [], {}];
for (const test of [isNaN, isFinite, Number.isNaN, Number.isFinite, Number.isSafeInteger, Math.sign]) {
  console.log(test.name, values.map((value) => test(value)).join());
}
console.log(['12px', '007', '123456789012345', '12345678901234567890', '1e3', '1.5e', '1_0'].map((text) => [parseInt(text), parseFloat(text)]).join(' '));

const hidden = Object.defineProperty({ a: 1 }, 'b', { value: 2 });
const changing = { get a() { return delete this.b; }, b: 2 };
console.log([{ b: 1, a: 2 }, { b: 1, 0: 2 }, { a: 1, [Symbol()]: 2 }, hidden, changing, {}].map((it) => [Object.keys(it), Object.entries(it)].join(';')));

const edges = [0n, 7n, 2n ** 63n, 2n ** 64n, 2n ** 126n - 1n, 2n ** 126n, 2n ** 127n].flatMap((n) => [n, -n]);
let digest = 0n;
for (const x of edges) {
  for (const y of edges) {
    const results = [x + y, x - y, x * y, x & y, x | y, x ^ y, y && x / y, y && x % y, x << (y & 127n), x >> (y & 127n)];
    for (const result of results) digest = (digest * 31n + BigInt(`${result}`.length) + result) % (2n ** 200n - 75n);
  }
}
console.log(digest, BigInt.asIntN(64, 2n ** 63n), BigInt(-5));

const bytes = Buffer.from(`${'.'.repeat(127)}ab${'.'.repeat(3000)}é${'.'.repeat(200)}`);
console.log(['ab', 'b', 'é', 'x', '', 0x62, 0x162, Buffer.from('b.')].map((it) => [bytes.indexOf(it), bytes.lastIndexOf(it), bytes.indexOf(it, 129)]).join(' '));
console.log(bytes.indexOf('6162', 'hex'), ['é'.repeat(300), '€😀', '\ud83d\ud83d\ude00\ude00'].map((text) => Buffer.byteLength(text)));
console.log([['ab', 'abc'], ['ab', 'AB'], ['Abc', 'ab'], ['ab', 'ab'], ['ab', 'ab\0']].map(([a, b]) => a.localeCompare(b)));

// An `emit` calls the listeners that there were when it began.
const emitter = new EventEmitter(), calls = [];
const [second, third] = [() => calls.push(2), () => calls.push(3)];
emitter.once('go', () => emitter.off('go', second).on('go', () => calls.push(4)).prependListener('go', () => calls.push(0)));
emitter.on('go', second).on('go', third);
emitter.emit('go');
emitter.emit('go');
console.log(calls);
