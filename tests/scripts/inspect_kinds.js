// How console.log shows every kind of value.
const show = (...values) => values.forEach(value => console.log(value));
const bare = error => Object.assign(error, { stack: `${error.name}: ${error.message}` });
class Base {}
class Derived extends Base { static count = 1; x = 1; }
class Table extends Map {}
class Tagged { get [Symbol.toStringTag]() { return 'Tag'; } }
class ParseError extends Error {}

show(Symbol('a'), { [Symbol('k')]: 1n, 'a-b': -0 }, Object(1n), Object(Symbol.iterator), Object('ab'), [1n, 2n]);
show(new Map([[{ a: 1 }, new Set([1, 'b'])]]), new Table([[1, 2]]), new Set(), new WeakMap(), new WeakSet());
show(new Map([[1, 2]]).entries(), new Map([[1, 2]]).keys(), new Set([1]).values(), new Set().values(), [].values());
show(new Set(Array.from({ length: 102 }, (_, i) => i)));
const rejected = Promise.reject(3);
rejected.catch(() => {});
show(Promise.resolve({ a: 1 }), new Promise(() => {}), rejected);
const { proxy, revoke } = Proxy.revocable({}, {});
revoke();
show(new Proxy({ a: 1 }, { get() { throw 1; } }), new Proxy(function f() {}, {}), proxy);
show(Base, Derived, new Derived(), class {}, new Tagged(), Math, JSON, Object.create(null), Object.create(Object.create(null)));
show(async function a() {}, function* g() {}, async function* h() {}, (function* () {})(), (async function* () {})());
show(bare(new ParseError('x')), bare(new Error('outer', { cause: bare(new TypeError('inner')) })));
show(bare(new AggregateError([1, 2], 'all')), { nested: Object.assign(bare(new RangeError('a\nb')), { code: 7 }) });
show(new ArrayBuffer(3), new DataView(new ArrayBuffer(2)), new BigInt64Array(2), new Uint8Array(0), new Float32Array(120));
show((function () { return arguments; })(1, 'a'), [, 1, , , 2, ,], Object.assign([], { 1e9: 1, key: 2 }), /a/dgy, new Date(0));
const circle = { list: [], deep: { a: { b: new Map([[1, 1]]), c: [1], d: new Derived() } }, get g() { return 1; } };
circle.list.push(circle);
show(circle);

const custom = Symbol.for('nodejs.util.inspect.custom');
show([{ [custom]: (depth, options) => `depth ${depth} of ${options.depth}\n${options.stylize('x', 'number')}` }]);
show({ [custom]: () => ({ other: 1 }) });
const shown = (value, options) => show({ [custom]: (depth, _, inspect) => inspect(value, options) });
const sample = { b: [1, 'two', null, { c: { d: undefined } }], a: new Map([[2, 1], [1, 2]]), get e() { return 1234567.1234; } };
for (const options of [
  { depth: null, colors: true }, { depth: 0 }, { compact: false }, { compact: true, breakLength: 30 }, { compact: 1 },
  { sorted: true, breakLength: Infinity }, { showHidden: true }, { maxArrayLength: 1, maxStringLength: 1 },
  { getters: true, numericSeparator: true },
]) shown(sample, options);
shown(new Uint8Array(1), { showHidden: true });
console.log('%s %s %s %s', { toString: () => 'own' }, { a: { b: 1 } }, 5n, Symbol('s'));
console.log('%j %j %d %i %f %o %%', { toJSON: () => 1 }, circle, { valueOf: () => 2 }, '3.5px', '3.5px', [1], 'rest');
