// Persistent trees, a virtual document and its diff, and deep copies: recursion, for-in and Object.keys.
const node = (key, left = null, right = null) => ({ key, left, right, height: 1 + Math.max(left?.height ?? 0, right?.height ?? 0) });
const lean = ({ left, right }) => (left?.height ?? 0) - (right?.height ?? 0);
const turnRight = ({ key, left, right }) => node(left.key, left.left, node(key, left.right, right));
const turnLeft = ({ key, left, right }) => node(right.key, node(key, left, right.left), right.right);
function insert(tree, key) {
  if (!tree) return node(key);
  const next = key < tree.key ? node(tree.key, insert(tree.left, key), tree.right) : node(tree.key, tree.left, insert(tree.right, key));
  if (lean(next) > 1) return turnRight(lean(next.left) < 0 ? node(next.key, turnLeft(next.left), next.right) : next);
  return lean(next) < -1 ? turnLeft(lean(next.right) > 0 ? node(next.key, next.left, turnRight(next.right)) : next) : next;
}
const h = (tag, properties, ...children) => ({ tag, properties, children });
const view = (tick) => h('table', { id: 'main' }, ...Array.from({ length: 40 }, (_, row) =>
  h('tr', { key: row, selected: row === tick % 40 }, h('td', { width: 10, align: 'left' }, `row ${row}`), h('td', { title: 'count' }, row * (tick >> 3)))));
function diff(a, b) {
  if (typeof a !== 'object') return a === b ? 0 : 1;
  let changes = 0;
  for (const name in b.properties) if (a.properties[name] !== b.properties[name]) changes++;
  for (const name of Object.keys(a.properties)) if (!(name in b.properties)) changes++;
  b.children.forEach((child, index) => { changes += diff(a.children[index], child); });
  return changes;
}
function clone(value) {
  if (Array.isArray(value)) return value.map(clone);
  if (value === null || typeof value !== 'object') return value;
  const copy = {};
  for (const key in value) if (Object.hasOwn(value, key)) copy[key] = clone(value[key]);
  return copy;
}
let tree = null, changes = 0, shown = view(0);
for (let n = 0; n < 150000; n++) tree = insert(tree, (n * 7919) % 100003);
for (let tick = 1; tick < 5000; tick++) { const next = view(tick); changes += diff(shown, next); shown = tick % 2 ? clone(next) : next; }
console.log(tree.height, changes);
