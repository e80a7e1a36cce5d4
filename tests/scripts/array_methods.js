// Array methods on dense arrays, holes, sparse arrays and objects that are only like arrays.
function show(a) {
  return a.length + ':' + Object.keys(a).filter(k => k !== 'length').map(k => k + '=' + a[k]).join(' ');
}
const makers = [
  () => [5, 1, 4, 2, 3],
  () => [5, , 4, undefined, 3, ,],
  () => { const a = [5, 1]; a[3000] = 2; return a; },
  () => ({ length: 4, 0: 5, 2: 10, 3: 1 }),
];
const calls = [
  ['push', 8, 9], ['pop'], ['shift'], ['unshift', 7, 6], ['reverse'], ['sort'], ['sort', (a, b) => b - a],
  ['splice', 1, 2, 'x'], ['splice', -1, 0, 'x', 'y'], ['slice', 1, -1], ['fill', 0, -2], ['indexOf', undefined],
  ['lastIndexOf', 5, -2], ['includes', undefined], ['map', (x, i) => x + i], ['filter', x => x > 2],
  ['reduce', (a, b) => a + ',' + b], ['reduceRight', (a, b) => a + ',' + b, undefined], ['some', x => !x], ['every', x => x],
];
calls.forEach(call => makers.forEach(make => {
  const a = make();
  const result = Array.prototype[call[0]].apply(a, call.slice(1));
  console.log(call[0], typeof result === 'object' ? show(result) : result, '|', show(a));
}));
console.log(show([1, , 2].concat(3, [, 4], [[5]])));

const records = [];
for (let i = 0; i < 500; i++) records.push({ key: i * 7919 % 13, order: i });
records.sort((a, b) => a.key - b.key);
console.log(records.every((r, i) => i === 0 || records[i - 1].key < r.key || records[i - 1].order < r.order));

const cyclic = [1];
cyclic.push(cyclic, 2);
console.log(cyclic.join('-'));

// A setter on the prototype must not see the elements of a result being defined.
Object.defineProperty(Array.prototype, 1, { get: () => 'inherited', set: () => console.log('set'), configurable: true });
const mapped = [1, , 3].map(x => x + '!'), popped = [1, ,].pop();
delete Array.prototype[1];
console.log(show(mapped), popped);
