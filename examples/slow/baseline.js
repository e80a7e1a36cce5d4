// Finding: stayed in the baseline. A generated function is so long that it never earns its optimization.
// With the argument `fixed`, it is a loop over the same data.
const fixed = process.argv[2] === "fixed";

const weights = Array.from({ length: 5000 }, (_, i) => (i % 13) + 0.5);
const steps = weights.map((weight) => `sum += Math.abs(x - ${weight});`);
const unrolled = eval(`(function score(x) { let sum = 0;\n${steps.join("\n")}\nreturn sum; })`);

function looped(x) {
  let sum = 0;
  for (let i = 0; i < weights.length; i++) sum += Math.abs(x - weights[i]);
  return sum;
}

const score = fixed ? looped : unrolled;
let total = 0;
for (let turn = 0; turn < 600; turn++) total += score(turn % 11);
console.log(total);
