// Runs one case of the sweep. The table `cases` follows this file, and a call of `main` follows that.
// A case is [usual size, work]. `work(size)` returns a checksum, or a promise of one.
'use strict';

let seed = 1;
const random = () => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8;
const range = (size, item = index => index) => {
  const items = [];
  for (let index = 0; index < size; index++) items.push(item(index));
  return items;
};

function main(cases) {
  const [name, scale] = process.argv.slice(2);
  if (name === undefined) return console.log(Object.keys(cases).join('\n'));
  const [size, work] = cases[name];
  Promise.resolve(work(size * Number(scale))).then(checksum => console.log(String(checksum)));
}
