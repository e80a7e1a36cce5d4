// Symbols, proxies and Reflect, also where optimized code has assumed that there are none.
function attempt(f) {
  try { return f(); } catch (error) { return error.name + ': ' + error.message; }
}
function repeat(f) {
  let result;
  for (let i = 0; i < 150; i++) result = f(i);
  return result;
}

const tag = Symbol('tag'), keyed = { b: 1, [tag]: 2, 1: 3, a: 4 };
console.log(Reflect.ownKeys(keyed).map(String).join(), Object.keys(keyed).join(), repeat(() => keyed[tag]++));
console.log(Symbol.keyFor(Symbol.for('x')), Symbol.keyFor(tag), tag.description, Object(tag) == tag);
console.log(attempt(() => `${tag}`), attempt(() => +tag));
console.log(String({ [Symbol.toStringTag]: 'Mine' }), 1 + { [Symbol.toPrimitive]: hint => hint });
with ({ tag: 1, [Symbol.unscopables]: { tag: true } }) console.log(typeof tag);

// A global that is built on first use looks like any other.
console.log(JSON.stringify(Object.getOwnPropertyDescriptor(globalThis, 'AggregateError')), delete globalThis.SuppressedError);
console.log(typeof SuppressedError, new AggregateError([1, 2], 'both', { cause: 3 }).errors.join());

function Base() {}
function Derived() {}
Object.setPrototypeOf(Derived, Base);
const isDerived = value => value instanceof Derived, instance = new Derived();
console.log(repeat(() => isDerived(instance)), isDerived({}));
console.log(isDerived(new Proxy(instance, {})), isDerived(Object.create(new Proxy({}, { getPrototypeOf: () => instance }))));
console.log(repeat(() => isDerived(instance)), isDerived(new Proxy(instance, {})), isDerived(1), isDerived({}));
Object.defineProperty(Base, Symbol.hasInstance, { value: value => value === 1 });
console.log(isDerived(instance), isDerived(1));

const log = [];
const spy = new Proxy({}, { get: (_, trap) => (...values) => (log.push(trap), Reflect[trap](...values)) });
function traps(f) {
  log.length = 0;
  f(new Proxy(Object.assign(function () {}, { x: 1 }), spy));
  return log.join();
}
console.log(traps(p => p.x++), traps(p => 'x' in p && delete p.x), traps(p => [p(), new p()]));
console.log(traps(p => Object.keys(p).length).split(',')[0], traps(p => Object.isFrozen(p)));

// A proxy that enters a chain defeats what was cached about it.
const child = Object.create({}), holey = [0, , 2], read = () => child.missing + ' ' + holey[1];
console.log(repeat(read));
const answering = new Proxy(Array.prototype, { get: (target, key) => target[key] ?? `<${String(key)}>` });
Object.setPrototypeOf(Object.getPrototypeOf(child), answering);
Object.setPrototypeOf(holey, answering);
console.log(read());
for (const key in Object.create(new Proxy({ seen: 1 }, {}))) console.log(key);

console.log(attempt(() => new Proxy(Object.freeze({ x: 1 }), { get: () => 2 }).x));
console.log(attempt(() => Object.keys(new Proxy(Object.seal({ x: 1 }), { ownKeys: () => [] }))));
console.log(attempt(() => { 'use strict'; new Proxy({}, { set: () => false }).x = 1; }));
const { proxy, revoke } = Proxy.revocable([], {});
console.log(Array.isArray(proxy), revoke(), attempt(() => proxy.length), attempt(() => Array.isArray(proxy)));
const endless = new Proxy({}, { get: (_, key) => endless[key] });
console.log(attempt(() => endless.x));
