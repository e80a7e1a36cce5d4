// Finding: deopt loop. Each stage first runs after `step` was optimized, which is then compiled again.
// With the argument `fixed`, each stage is a function of its own.
const fixed = process.argv[2] === "fixed";

const stages = Array.from({ length: 60 }, (_, n) => `for (let i = 0; i < 50; i++) x = (x * ${n + 3} + i) & 0xffff;`);
const cases = stages.map((body, n) => `case ${n}: ${body} return x;`);
const whole = eval(`(function step(stage, x) { switch (stage) {\n${cases.join("\n")}\n} })`);
const parts = stages.map((body) => new Function("stage", "x", `${body} return x;`));

let x = 1;
for (let stage = 0; stage < stages.length; stage++) {
  const step = fixed ? parts[stage] : whole;
  for (let turn = 0; turn < 10000; turn++) x = step(stage, x + turn);
}
console.log(x);
