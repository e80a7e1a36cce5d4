// Spread and Object.assign copy a plain object by its shape, unless something could tell.
const wide = { a: 1, [Symbol.iterator]: 2, b: 3, c: 4, d: 5, e: 6, f: 7, g: {}, toString: 9 };
const show = object => Reflect.ownKeys(object).map(key => `${String(key)}=${object[key]}`).join();
for (let round = 0; round < 2; round++) {
  const copy = { ...wide };
  copy.h = copy.a++;
  console.log(show(copy), show(Object.assign({}, wide, { b: round })), wide.a);
}

const frozen = Object.freeze({ x: 1 }), thawed = { ...frozen };
thawed.x++;
console.log(thawed.x, show({ ...{ get y() { return 1; } } }), show({ ...Object.defineProperty({}, 'hidden', { value: 1 }) }));

class Secretive {
  #secret = 1;
  open = 2;
  static isOne(object) { return #secret in object; }
}
console.log(Secretive.isOne({ ...new Secretive() }), show({ ...new Secretive() }));

Object.defineProperty(Object.prototype, 'c', { set(value) { console.log('set', value); }, configurable: true });
console.log('c' in wide, Object.hasOwn(Object.assign({}, wide), 'c'), Object.hasOwn({ ...wide }, 'c'));
delete Object.prototype.c;
