// Shortest paths and components, with Maps, Sets, a heap of pairs, and array destructuring.
class Heap {
  #items = [];
  constructor(less) { this.less = less; }
  get size() { return this.#items.length; }
  push(item) {
    const items = this.#items;
    for (let i = items.push(item) - 1, parent; i > 0 && this.less(items[i], items[parent = (i - 1) >> 1]); i = parent) [items[i], items[parent]] = [items[parent], items[i]];
  }
  pop() {
    const items = this.#items, [top] = items, last = items.pop();
    if (items.length) items[0] = last;
    for (let i = 0; ;) {
      let least = i;
      for (const child of [2 * i + 1, 2 * i + 2]) if (child < items.length && this.less(items[child], items[least])) least = child;
      if (least === i) return top;
      [items[i], items[least]] = [items[least], items[i]];
      i = least;
    }
  }
}
const graph = new Map(), SIZE = 5000;
for (let n = 0; n < SIZE; n++) graph.set(n, new Map([1, 7, 31, 211].map((k) => [(n * k + k) % SIZE, 1 + ((n + k) % 9)])));
function distances(start) {
  const best = new Map([[start, 0]]), seen = new Set(), heap = new Heap(([a], [b]) => a < b);
  heap.push([0, start]);
  while (heap.size) {
    const [distance, node] = heap.pop();
    if (seen.has(node)) continue;
    seen.add(node);
    for (const [next, weight] of graph.get(node)) {
      if (distance + weight < (best.get(next) ?? Infinity)) { best.set(next, distance + weight); heap.push([distance + weight, next]); }
    }
  }
  return best;
}
let check = 0;
for (let start = 0; start < 120; start++) for (const distance of distances(start).values()) check += distance;
console.log(check);
