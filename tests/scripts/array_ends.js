// Arrays that grow and shrink near their front move their first elements, and must agree with an object that cannot.
let seed = 5;
const random = below => (seed = (seed * 48271) % 2147483647) % below;
const array = Array.from({ length: 120 }, (_, index) => [index]), model = { ...array, length: 120 };
for (let step = 0; step < 400; step++) {
  const items = Array.from({ length: random(5) }, () => [step]);
  const [name, ...rest] = [['shift'], ['unshift', ...items], ['splice', random(8), random(4), ...items], ['push', [0]], ['pop']][random(5)];
  if (String(array[name](...rest)) !== String(Array.prototype[name].apply(model, rest))) console.log('differs at', step);
}
console.log(array.length, String(array) === Array.prototype.join.call(model));

const sparse = [];
sparse[4e9] = 'last';
sparse[7] = 'first';
const joined = [0].concat(sparse, 1);
console.log(Object.entries(joined).join(' '), joined.length, sparse.at(-1), sparse.at('7.5'), sparse.at(-5e9));
