// util, assert, console, structuredClone and performance.
const util = require('util'), assert = require('assert');
const attempt = (action) => { try { console.log(action()); } catch (error) { console.log(error.name, error.code, error.message); } };
console.log(util.format('%s:%d', 'a', 2, [3]), util.inspect({ a: { b: 1 } }, { depth: 0 }), { [util.inspect.custom]: () => 'own' });
console.log(JSON.stringify(util.styleText(['bold', 'red'], 'a', { validateStream: false })), util.stripVTControlCharacters('\x1b[1;31ma\x1b[0m'));
console.log(Object.keys(util.types).filter((name) => [async () => {}, new Map(), Object(1n), new Uint8Array(), new Proxy({}, {})].some(util.types[name])).sort().join());
const options = { all: { type: 'boolean', short: 'a' }, file: { type: 'string', short: 'f', multiple: true }, mode: { type: 'string', default: 'm' } };
console.log(util.parseArgs({ args: ['-afx', '--file=y', 'p', '--', '-q'], options, allowPositionals: true }));
for (const args of [['--no'], ['-f'], ['p'], ['--all=1']]) attempt(() => util.parseArgs({ args, options }));

const cycle = () => { const a = { list: [] }; a.list.push(a); return a; };
const pairs = [[cycle(), cycle()], [new Set([{}, 1]), new Set([1, {}])], [new Map([[{}, 1]]), new Map([[{}, 2]])], [[, 1], [undefined, 1]], [0, -0], [new Date(1), new Date(2)], [Object.create(null), {}], [new Error('a'), new Error('b')], [Buffer.of(1), Buffer.of(1)]];
console.log(pairs.map(([a, b]) => util.isDeepStrictEqual(a, b)).join());
[
  () => assert.strictEqual(1, 2), () => assert.strictEqual('a long text', 'a long test'), () => assert.strictEqual({}, {}), () => assert.equal(1, 2),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3, 4] }), () => assert.deepEqual([1], [2]), () => assert.deepEqual({ a: 1 }, { a: '1' }),
  () => assert.deepStrictEqual([...'abcdefghijk'], [...'abcdefghijz']), () => assert.strictEqual(1, 2, 'mine'), () => assert.notStrictEqual(1, 1),
  () => assert.notDeepStrictEqual([1], [1]), () => assert.ok(0, 'mine'), () => assert(1 > 2), () => assert.fail(), () => assert.match('a', /b/), () => assert.ifError(new Error('e')),
  () => assert.throws(() => {}, TypeError), () => assert.throws(() => { throw new Error('a'); }, TypeError), () => assert.throws(() => { throw new Error('a'); }, { message: /a/ }),
  () => assert.throws(() => { throw new Error('a'); }, { message: 'b' }), () => assert.doesNotThrow(() => { throw new Error('a'); }), () => require('assert/strict').equal(1, '1'),
].forEach(attempt);

console.group('group');
console.table([{ a: 1, b: 'é漢' }, { a: { c: 1 } }, 3]);
console.count(); console.count(); console.countReset(); console.count();
console.groupEnd();
console.table(new Map([['k', [1]]]));
console.dir({ a: { b: {} } }, { depth: 0 });
const captured = [], { write } = process.stdout;
process.stdout.write = (text) => captured.push(text);
console.log('to', 1);
process.stdout.write = write;
new console.Console(new (require('stream').Writable)({ write: (chunk, _, done) => done(void captured.push(`${chunk}`)) })).warn('%d', 2);
console.log(captured);

const original = { date: new Date(0), map: new Map([[1, new Set([/a/g])]]), view: new Int16Array([1, 2]).subarray(1), holes: [, 1], instance: new (class { x = 1; })() };
original.self = original;
const moved = new ArrayBuffer(2);
console.log(structuredClone(original), structuredClone(new RangeError('r')).name, structuredClone(moved, { transfer: [moved] }).byteLength, moved.detached);
attempt(() => structuredClone({ f() {} }));
performance.mark('a', { startTime: 1 });
console.log(performance.measure('m', { start: 'a', end: 3 }).duration, performance.getEntriesByType('mark').length, performance.now() > 0);
console.log(new (require('vm').Script)('6 * 7').runInThisContext(), require('os').EOL, typeof require('os').cpus()[0].model);

(async () => {
  console.log(await util.promisify((a, done) => done(null, a + 1))(1), await util.promisify(setTimeout)(1, 'slept'));
  await assert.rejects(util.promisify((done) => done(new Error('no'))), /no/);
  util.callbackify(async () => 5)(console.log);
})();
