// Array patterns over iterators, hot enough that their helpers are inlined.
const counts = {};
const count = what => { counts[what] = (counts[what] ?? 0) + 1; };
const source = (length, fault) => ({
  [Symbol.iterator]() {
    let at = 0;
    return fault === 'iterator' ? 1 : {
      next() {
        if (fault === 'next' && at === 1) throw new Error('next');
        if (fault === 'result') return 1;
        return { done: at++ >= length, get value() { count('read'); return at === 2 ? undefined : at; } };
      },
      return() {
        count('closed');
        if (fault === 'return') throw new Error('return');
        return fault === 'returned' ? 1 : {};
      },
    };
  },
});
const fail = () => { throw new Error('default'); };
const patterns = [
  ([a, , c]) => [a, c],
  ([a, ...rest]) => [a, rest.length],
  ([a, b = fail()]) => [a, b],
];
const sources = [
  () => new Float64Array([1.5, 2, 3]), () => new Set([1, 2]), () => 'a😀cd', () => [4, 5, 6], () => ({}),
  () => source(0), () => source(2), () => source(5),
  ...['iterator', 'next', 'result', 'return', 'returned'].map(fault => () => source(5, fault)),
];
for (const [index, make] of sources.entries()) {
  for (const [which, pattern] of patterns.entries()) {
    for (let i = 0; i < 300; i++) {
      let outcome;
      try { outcome = pattern(make()); } catch (error) { outcome = error instanceof TypeError ? 'TypeError' : error.message; }
      count(`${index}.${which} ${outcome}`);
    }
  }
}
console.log(counts);
