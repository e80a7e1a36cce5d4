// The builtin iterators, their helpers, the newer methods of arrays, and disposable stacks.
const show = (...values) => console.log(values.map(value => JSON.stringify(value)).join(' '));
const fails = work => { try { work(); } catch (error) { console.log(error.name); } };

const total = items => { let sum = ''; for (const item of items) sum += item; return sum; };
for (let round = 0; round < 3; round++) {
  show([[1, , 3], Uint8Array.of(4, 5), 'a😀\ud800', [7, 8].keys(), [9].entries(), (function () { return arguments; })(1, 2)].map(total));
}
const growing = [1], iterator = Object.freeze(growing.values());
show(iterator.next(), growing.push(2), iterator.next(), iterator.next(), growing.push(3), iterator.next());
fails(() => Object.create(growing.values()).next());
fails(() => iterator.next.call(new Set().values()));

function* naturals(name) { try { for (let n = 0; ; n++) yield n; } finally { console.log('closed', name); } }
show(naturals('source').drop(2).filter(n => n % 2).map((n, index) => n * index).take(3).toArray());
const flat = naturals('outer').flatMap(() => naturals('inner'));
show(flat.next(), flat.return(), flat.next());
show(naturals('found').find(n => n > 3), Iterator.from({ next: () => ({ done: true }) }).reduce(Math.max, 5));

class Stack extends Array {}
const stack = Stack.of(3, 1, [2]);
show(['map', 'filter', 'flatMap'].map(name => stack[name](item => item) instanceof Stack));
show([stack.slice(1), stack.concat(), stack.flat(), stack.splice(0, 0), stack.toReversed()].map(made => made instanceof Stack));
show([0].concat({ length: 2, 1: 'b', [Symbol.isConcatSpreadable]: true }, new Proxy([1, 2], {})));
const holes = [3, , 1];
show(Object.keys(holes.slice()), Object.keys(holes.with(-1, 0)), holes.toSorted(), holes.toSpliced(1, 1, 8, 9), holes.at(-1));
show([1, 2, 3, 4, 5].copyWithin(1, 0, 3), holes.findLastIndex(item => !item), holes.includes(undefined), Array.from('ab', (c, i) => c + i));
fails(() => holes.with(3, 0));

const resources = new DisposableStack();
resources.defer(() => { throw 'first'; });
resources.adopt('second', name => { throw name; });
try { resources.move().dispose(); } catch (error) { show(error.name, error.error, error.suppressed, resources.disposed); }
(async () => {
  const later = new AsyncDisposableStack();
  later.use({ [Symbol.dispose]: () => console.log('disposed') });
  later.defer(async () => show(await Array.fromAsync([Promise.resolve(1), 2], async n => n * 2)));
  await later.disposeAsync();
})();
