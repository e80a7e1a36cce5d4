// Finding: deopt. A few prices are strings, so the multiplication stops being one of numbers.
// With the argument `fixed`, they are converted once, as they are read.
const fixed = process.argv[2] === "fixed";

function worth(prices) {
  let sum = 0;
  for (let i = 0; i < prices.length; i++) {
    sum += prices[i] * 3; // slow
  }
  return sum;
}

const prices = Array.from({ length: 1000 }, (_, i) => i % 97);
let total = 0;
for (let day = 0; day < 30000; day++) {
  if (day === 500) prices[7] = fixed ? Number("12") : "12";
  total += worth(prices);
}
console.log(total);
