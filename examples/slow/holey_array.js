// Finding: holey array. Indexed by large ids, the array is nearly all holes, and becomes a table.
// With the argument `fixed`, it is filled from index 0.
const fixed = process.argv[2] === "fixed";

const COUNT = 1000;
const FIRST_ID = 5000000;
const first = fixed ? 0 : FIRST_ID;
const stock = [];
for (let n = 0; n < COUNT; n++) stock[first + n] = n % 50;

function sum(values) {
  let result = 0;
  for (let n = 0; n < COUNT; n++) {
    result += values[first + n]; // slow
  }
  return result;
}

let total = 0;
for (let turn = 0; turn < 10000; turn++) total += sum(stock);
console.log(total);
