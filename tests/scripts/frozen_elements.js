'use strict';
// Frozen elements stay dense, so everything that writes to dense elements must refuse these.
const writes = {
  index: a => { a[1] = 7; },
  hole: a => { a[2] = 7; },
  append: a => { a[a.length] = 7; },
  increment: a => { a[0]++; },
  delete: a => { delete a[0]; },
  length: a => { a.length = 1; },
  sameLength: a => { Object.defineProperty(a, 'length', { value: a.length }); a[0] = 7; },
  sameValue: a => { Object.defineProperty(a, 0, { value: a[0] }); a[1] = 7; },
  define: a => { Object.defineProperty(a, 0, { value: 7 }); },
  inherit: a => { Object.create(a); a[0] = 7; },
  assign: a => { Object.assign(a, [7]); },
  species: a => { Array.of.call(function () { return a; }, 7); },
  push: a => a.push(7),
  pushMany: a => a.push(7, 8),
  pop: a => a.pop(),
  shift: a => a.shift(),
  unshift: a => a.unshift(7),
  splice: a => a.splice(0, 1),
  fill: a => a.fill(7),
  copyWithin: a => a.copyWithin(0, 1),
  reverse: a => a.reverse(),
  sort: a => a.sort((x, y) => y - x),
};
const makers = [() => [1, 2, 3], () => [1.5, 2, , 4], () => [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]];
for (const [name, write] of Object.entries(writes)) {
  const results = makers.map(make => {
    let refused = 0, changed = 0;
    for (let i = 0; i < 1200; i++) {
      const freezes = i % 300 >= 298, array = freezes ? Object.freeze(make()) : make();
      try { write(array); } catch (error) { refused += error instanceof TypeError; }
      changed += freezes && !(Object.isFrozen(array) && `${array}` === `${make()}`);
    }
    return `${refused}/${changed}`;
  });
  console.log(name, ...results);
}

const table = Object.freeze([3, 1, , 2]);
let total = 0;
for (let i = 0; i < 5000; i++) for (const item of table) total += item ?? table[i & 1];
console.log(total, table.includes(2), table.indexOf(1), [...table], table.toSorted(), Object.keys(table));
const copy = table.slice();
copy[0] = copy.push(9);
console.log(copy, table, Object.getOwnPropertyDescriptors(table));

const names = Object.freeze({ 0: 'a', 1: 'b', a: 0 });
console.log(Reflect.set(names, 0, 'c'), Reflect.set(names, 2, 'c'), Reflect.deleteProperty(names, 1), names);
console.log(Object.isFrozen(names), Object.isSealed(table), Object.isFrozen(Object.seal([1])), Object.isFrozen(Object.seal(table)));
const heir = Object.create(table);
console.log(heir[0], Reflect.set(heir, 0, 1), Reflect.set(heir, 2, 1), Object.getOwnPropertyDescriptor(table, 0), table.length);
const sloppy = new Function('a', 'for (let i = 0; i < 5000; i++) a[i & 1] = i; return a;');
console.log(sloppy([0, 0]), sloppy(Object.freeze([0, 0])), sloppy((function () { return Object.freeze(arguments); })(1, 2))[0]);
