// What compilers and bundlers emit: exports behind getters, an enum, `await` as a generator, and many subclasses with fields.
const exporting = (all) => Object.entries(all).reduce((to, [name, get]) => Object.defineProperty(to, name, { get, enumerable: true }), {});
const awaiter = (body) => new Promise((resolve, reject) => {
  const steps = body(), step = (sent) => { const { done, value } = steps.next(sent); done ? resolve(value) : Promise.resolve(value).then(step, reject); };
  step();
});
const Kind = {};
['Leaf', 'Pair', 'Triple'].forEach((name, number) => { Kind[Kind[name] = number] = name; });
class Node {
  parent = null; #position = 0; children = [];
  get position() { return this.#position; }
  add(child) { child.parent = this; child.#position = this.children.push(child); return this; }
}
const classes = Array.from({ length: 20 }, (_, n) => (n % 2 ? class extends Node { value = n; } : class extends Node { name = 'plain'; }));
let seed = 1;
const random = (limit) => (seed = seed * 48271 % 2147483647) % limit, clamp = (n, low, high) => Math.min(high, Math.max(low, n));
const util = exporting({ random: () => random, clamp: () => clamp, Kind: () => Kind });
function grow(depth) {
  const node = new classes[(0, util.random)(20)]();
  for (let count = depth && util.Kind.Pair + (0, util.random)(3); count > 0; count--) node.add(grow(depth - 1));
  return node;
}
const weigh = (node) => node.children.reduce((sum, child) => sum + weigh(child), 'value' in node ? (0, util.clamp)(node.value, 3, 12) : node.position);
awaiter(function* () {
  let total = 0;
  for (let round = 0; round < 60000; round++) total += yield awaiter(function* () { return weigh(yield grow(4)); });
  return total;
}).then(console.log);
