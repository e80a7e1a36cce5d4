// Finding: dictionary object. Deleting properties has turned the settings into a hash table.
// With the argument `fixed`, they are set to undefined instead.
const fixed = process.argv[2] === "fixed";

const drafts = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
const settings = { a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 0, j: 0, scale: 3 };
for (const draft of drafts) {
  if (fixed) settings[draft] = undefined;
  else delete settings[draft];
}

function scaled(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) {
    sum += i * settings.scale; // slow
  }
  return sum;
}

let total = 0;
for (let turn = 0; turn < 10000; turn++) total += scaled(1000);
console.log(total);
