// What caches remember of getters, `in`, fields and prototypes, after it has changed.
const warm = (f, ...values) => { let last; for (let round = 0; round < 3000; round++) last = f(...values); return last; };
const attempt = (f) => { try { return f(); } catch (error) { return error.name; } };

const making = (n) => ({ get v() { return n; } }), read = (object) => object.v;
const first = making(1), crowded = Object.assign(class { static get v() { return this.a; } }, { a: 7, b: 8, c: 9 });
console.log(warm(read, first), warm(read, making(2)), warm(read, { get v() { return 3; } }), warm(read, { set v(x) {} }));
Object.defineProperty(first, 'v', { get: () => 4 });
console.log(warm(read, first), warm(read, crowded));
Object.defineProperty(first, 'v', { value: 5 });
console.log(warm(read, first));

const parent = {}, child = Object.create(parent), has = (object) => 'k' in object;
console.log(warm(has, child), warm(has, { k: undefined }), warm(has, child));
for (const change of [() => (parent.k = 1), () => (parent.k = undefined), () => delete parent.k, () => (parent.k = undefined)]) {
  change();
  console.log(warm(has, child), Reflect.has(child, 'k'), Reflect.get(child, 'k'));
}
Object.setPrototypeOf(parent, { get j() { return this === child; } });
console.log(Reflect.get(child, 'j'), attempt(() => has(1)), has(new Proxy({}, { has: () => true })));

// A base class with more subclasses than a site has cases. An assignment must not do what its definitions do, or the reverse.
class Given { constructor(object) { return object; } }
class Base extends Given { field = 1; #hidden = 2; static write(object) { object.#hidden = 3; } }
let sets = 0;
const prototypes = Array.from({ length: 12 }, () => ({ set field(x) { sets++; } })), assign = (object) => { object.field = 0; };
const plain = Array.from({ length: 12 }, () => ({}));
for (let round = 0; round < 300; round++) {
  for (const prototype of [...prototypes, ...plain]) {
    assign(Object.create(prototype));
    Base.write(new Base(Object.create(prototype)));
  }
}
const bare = Object.create(plain[11]);
bare.field = 1;
console.log(sets, attempt(() => Base.write(bare)), attempt(() => new Base(new Base(Object.create(plain[11])))));

const affixes = (text) => [text.startsWith('ab'), text.endsWith('é€'), text.endsWith(''), text.codePointAt(0), text[0], text.at(-1)].join();
for (const text of ['abc', 'a', 'x'.repeat(30) + 'é€', '😀', '', new String('ab')]) console.log(JSON.stringify(warm(affixes, text)));
for (const pair of [[1, 1], [0, -0], [NaN, NaN], [1, '1'], ['ab', 'a'.concat('b')], [1n, 1n], [0.5, 0.5], [first, child]]) {
  console.log(warm((a, b) => Object.is(a, b), ...pair), warm((a) => [Number(a), String(a), Boolean(a)].join(), pair[1]));
}
console.log(warm((map) => { const before = map.size; map.clear(); return before + map.size + map.set(1, 1).size + new Set().size; }, new Map()));
console.log([-0, 1.5, 2].indexOf(0), [...Array(40).keys()].map((n) => n / 2).indexOf(17), [, 1].includes(1), -(2 ** 62) % 1000, -6 % 3);
console.log(new Float32Array(Int16Array.from({ length: 130 }, (_, n) => -n)).subarray(126).join());

globalThis.count = 0;
const bump = () => (globalThis.count = (globalThis.count ?? 0) + 1) + ':' + globalThis.count;
for (const change of [
  () => {},
  () => delete globalThis.count,
  () => Object.defineProperty(globalThis, 'count', { writable: false }),
  () => Object.defineProperty(globalThis, 'count', { get: () => 7 }),
  () => Object.defineProperty(globalThis, 'count', { value: 1, writable: true }),
  () => require('vm').runInThisContext('let count = -5; count++'),
]) {
  change();
  console.log(warm(bump));
}

const then = Promise.prototype.then;
Promise.all([Promise.resolve(1), 2]).then(async (values) => {
  let calls = 0;
  Promise.prototype.then = function (...handlers) { calls++; return then.apply(this, handlers); };
  console.log(values, await Promise.all([1, 2]), await (async () => Promise.resolve(3))(), calls);
  Promise.prototype.then = then;
  Object.defineProperty(Promise, Symbol.species, { get() { calls++; return this; } });
  console.log(await Promise.all([4]), await (async () => Promise.resolve(5))(), calls);
});
