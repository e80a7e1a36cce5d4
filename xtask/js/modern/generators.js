// Lazy sequences, a tree's traversal and a hand-written iterator.
function* range(from, to) { for (let i = from; i < to; i++) yield i; }
function* map(items, f) { for (const item of items) yield f(item); }
function* filter(items, keep) { for (const item of items) if (keep(item)) yield item; }
function* take(items, count) { for (const item of items) { if (count-- <= 0) return; yield item; } }
class Tree {
  constructor(depth, value) { this.value = value; this.children = depth ? [0, 1, 2].map((n) => new Tree(depth - 1, value * 3 + n)) : []; }
  *[Symbol.iterator]() { yield this.value; for (const child of this.children) yield* child; }
}
class Countdown {
  constructor(from) { this.from = from; }
  [Symbol.iterator]() { let n = this.from; return { next: () => (n > 0 ? { value: n--, done: false } : { value: undefined, done: true }) }; }
}
const tree = new Tree(6, 1);
let check = 0;
for (let round = 0; round < 300; round++) {
  for (const n of take(filter(map(range(0, 1e9), (n) => n * 3), (n) => n % 2), 4000)) check = (check + n) % 1000003;
  for (const value of tree) check ^= value;
  for (const n of new Countdown(20000)) check = (check + n) | 0;
  const [first, second] = range(round, 1000);
  check += first + second + [...range(0, 500)].length;
}
console.log(check);
