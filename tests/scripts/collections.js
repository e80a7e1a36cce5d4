// Map, Set and their weak kin, also while they change under an iterator.
const show = (...values) => console.log(values.map(value => JSON.stringify(value)).join(' '));
const fails = work => { try { work(); } catch (error) { console.log(error.name + ': ' + error.message); } };

const keys = new Map([[0, 'zero'], [NaN, 'nan'], ['ab', 'text'], [2n ** 70n, 'big'], [1.5, 'half']]);
show([-0, 0 / 0, 'a' + 'ab'.slice(1), 1n << 70n, 3 / 2, '0', 1n].map(key => keys.get(key)));
show(Object.is([...new Set([-0])][0], 0), keys.size);

// Each removal may rebuild the table, and both kinds of loop must go on from where they were.
for (const loop of [(set, visit) => set.forEach(visit), (set, visit) => { for (const item of set) visit(item); }]) {
  const set = new Set(Array.from({ length: 300 }, (_, index) => index)), seen = [];
  loop(set, item => {
    seen.push(item);
    for (let ahead = 1; ahead < 40; ahead++) set.delete(item + ahead);
    if (item === 280) set.clear(), set.add(1000).add(2000);
  });
  show(seen);
}
const queue = new Map([[0, 0]]), paused = queue.keys();
for (let index = 1; index < 500; index++) queue.set(index, index).delete(index - 3);
show([...paused], paused.next(), queue.set(-1, 0).size, paused.next().done);

const odd = new Set([1, 3, 5, 7]), small = new Set([3, 2, 1]);
for (const name of ['union', 'intersection', 'difference', 'symmetricDifference']) show([...odd[name](small)], [...small[name](odd)]);
show(odd.isSupersetOf(new Map([[3, 0]])), small.isSubsetOf(odd), odd.isDisjointFrom(new Set([2])));
show(Object.groupBy('abcde', (_, index) => index % 2), [...Map.groupBy([1, 2, 3], item => item > 1)]);

const next = new WeakMap(), start = Symbol();
for (let index = 0, key = start; index < 1500; index++) next.set(key, (key = [index]));
let last;
for (let key = start; key; key = next.get(key)) last = key;
show(last, new WeakSet([last]).has(last), new WeakRef(last).deref(), next.delete(start), next.has(start));
const registry = new FinalizationRegistry(() => {});
registry.register(last, 1, start);
show(registry.unregister(start), registry.unregister(start));

fails(() => Map());
fails(() => new Map([1]));
fails(() => Map.prototype.get.call(odd));
fails(() => Set.prototype.forEach.call(keys));
fails(() => odd.union({ size: NaN }));
fails(() => new WeakSet().add(1));
