// Runs for so many seconds, either computing or allocating, in rounds that a debugger can go back to.
const [kind, seconds] = process.argv.slice(2);

function compute(seed) {
  for (let i = 0; i < 200_000; i++) seed = mix(seed, i);
  return seed;
}
const mix = (a, b) => (Math.imul(a, 31) + b) | 0;

const kept = new Array(1000).fill(null);
function allocate(seed) {
  for (let i = 0; i < 100; i++) kept[(seed + i) % kept.length] = tree(7);
  return seed + 100;
}
const tree = (depth) => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : null);

const round = { compute, allocate }[kind];
let state = 1;
for (const end = Date.now() + 1000 * seconds; Date.now() < end; ) state = round(state);
debugger;
console.log(state);
