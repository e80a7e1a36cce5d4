// Sloppy `arguments` aliases the parameters, also where only a method named `apply` gets it.
let kept;
const writer = { apply(receiver, list) { list[0] = 5; kept = list; } };
const zero = () => 0;

function plain(target, b) { target.apply(null, arguments); return [target === 5, b]; }
function later(a, target) { target.apply(null, arguments); return () => a; }
function inBlock(a, target) {
  for (let i = 0; i < 2; i++) {
    const read = () => i;
    target.apply(read, arguments);
  }
  return a;
}
function inArrow(a, target) { (() => target.apply(null, arguments))(); return a; }
function unmapped(a) {
  writer.apply(null, arguments);
  writer.apply(null, arguments);
  return a;
}
function deleted(a) {
  ({ apply(receiver, list) { delete list[0]; } }).apply(null, arguments);
  writer.apply(null, arguments);
  return a;
}
function replaced(a) { var arguments = [1]; writer.apply(null, arguments); return a; }
function strict(a) { 'use strict'; writer.apply(null, arguments); return a; }
function inherited(a) { arguments.sneaky; return a; }
Object.defineProperty(Object.prototype, 'sneaky', { get() { this[0] = 7; } });

let total = 0;
for (let i = 0; i < 20000; i++) total += plain(zero, i)[1] + later(i, zero)() + inBlock(i, zero) + inArrow(i, zero);
console.log(total);
for (let round = 0; round < 2; round++) {
  const read = later(1, writer);
  kept[0] = 9;
  console.log(read(), plain(writer, 1), inBlock(1, writer), inArrow(1, writer));
  console.log(unmapped(), unmapped(1), deleted(1), replaced(2), strict(1), inherited(1));
  for (let i = 0; i < 20000; i++) total += inBlock(i, i & 1 ? writer : zero);
}
console.log(total);
