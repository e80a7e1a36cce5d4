// Which weak references are cleared, and when, depends on the collector.
const registry = new FinalizationRegistry((number) => console.log('finalized', number));
const references = [];
const kept = [];
let round = 0;
(function turn() {
  const target = { round };
  if (round % 3 === 0) kept.push(target);
  references.push(new WeakRef(target));
  registry.register(target, round);
  const ballast = Array.from({ length: 40 }, () => new Float64Array(20_000));
  const cleared = references.filter((reference) => !reference.deref()).length;
  console.log(round, ballast.length, 'cleared', cleared);
  if (++round < 200 && cleared < 3) setImmediate(turn);
})();
