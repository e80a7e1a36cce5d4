// Finding: megamorphic access. Each kind of event has a shape of its own.
// With the argument `fixed`, one literal makes them all.
const fixed = process.argv[2] === "fixed";

function event(kind, size) {
  if (fixed) return { kind, size };
  const made = {};
  made[kind] = true;
  made.size = size;
  return made;
}

function totalSize(events) {
  let sum = 0;
  for (let i = 0; i < events.length; i++) {
    sum += events[i].size; // slow
  }
  return sum;
}

const kinds = ["open", "close", "read", "write", "seek", "stat", "link", "sync", "lock"];
const events = Array.from({ length: 1000 }, (_, i) => event(kinds[i % kinds.length], i));
let total = 0;
for (let turn = 0; turn < 40000; turn++) total += totalSize(events);
console.log(total);
