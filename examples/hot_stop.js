// A total that fits in an int32 for a million rounds, and then does not.
// In the debugger, `continue` stops in optimized code. Step on to see it deoptimize.

function add(total, amount) {
  const room = 0x7fffffff - total;
  const rare = room >= 0 && room < amount;
  if (rare) debugger;
  return total + amount;
}

function sum(rounds) {
  let total = 0;
  for (let i = 0; i < rounds; i++) {
    total = add(total, i % 4096);
  }
  return total;
}

console.log(sum(2000000));
