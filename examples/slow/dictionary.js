// Finding: dictionary object. Properties that come and go have turned the settings into a hash table.
// With the argument `fixed`, they are set to undefined instead.
const fixed = process.argv[2] === "fixed";

const settings = { scale: 3 };

function scaled(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) {
    sum += i * settings.scale; // slow
  }
  return sum;
}

let total = 0;
for (let turn = 0; turn < 150000; turn++) {
  settings.first = turn;
  settings.last = turn + 60;
  total += scaled(60);
  if (fixed) {
    settings.first = settings.last = undefined;
  } else {
    delete settings.first;
    delete settings.last;
  }
}
console.log(total);
