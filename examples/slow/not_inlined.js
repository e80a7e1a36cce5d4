// Finding: call not inlined. One loop serves several callbacks, so none can be inlined into it.
// With the argument `fixed`, the hot one has a loop of its own.
const fixed = process.argv[2] === "fixed";

const add = (a, b) => a + b;
const larger = (a, b) => (a > b ? a : b);

function fold(values, combine) {
  let result = 0;
  for (let i = 0; i < values.length; i++) {
    result = combine(result, values[i]); // slow
  }
  return result;
}

function sum(values) {
  let result = 0;
  for (let i = 0; i < values.length; i++) result = add(result, values[i]);
  return result;
}

const values = Array.from({ length: 1000 }, (_, i) => i % 101);
let total = fold(values, larger);
for (let turn = 0; turn < 40000; turn++) total += fixed ? sum(values) : fold(values, add);
console.log(total);
