// Does for so many seconds all that could leak, with a steady live size. Prints the highest resident size of each tenth.
const seconds = process.argv[2], plugin = require('path').resolve(`plugin-${process.pid}.js`);
const fs = require('fs'), vm = require('vm');
fs.writeFileSync(plugin, 'module.exports = (n) => { let t = 0; while (n--) t += n; return t; };');
const kept = new Array(2000).fill(null), cache = new Map(), notes = new WeakMap();
const registry = new FinalizationRegistry(() => {});
const tree = (depth) => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : null);
function* count(n) { for (let i = 0; i < n; i++) yield i; }

function data(round) {
  for (let i = 0; i < 200; i++) {
    const n = round * 200 + i, it = { [`key${n}`]: n, tree: tree(5), bytes: new Uint8Array(n % 1000) };
    kept[n % kept.length] = it;
    notes.set(it, JSON.parse(JSON.stringify({ n, text: `item ${n}`.repeat(n % 20) })));
    cache.set(`entry ${n}`, BigInt(n) ** 5n);
    cache.delete(`entry ${n - 1000}`);
    try { if (i % 50 === 0) null.x; } catch (error) { it.stack = error.stack; }
  }
  registry.register(new WeakRef(kept[round % kept.length] ?? kept), round);
  return [...count(100)].map((i) => new RegExp(`^a{${round % 999}}${round}`).test(`${i}`));
}

function code(round) {
  const Made = eval(`(class { constructor(x) { this.x = x; } get(i) { return this.x + i + ${round}; } })`);
  const sum = new Function('it', 'n', `let t = ${round}; for (let i = 0; i < n; i++) t += it.get(i); return t;`);
  const add = vm.runInThisContext(`(a) => { for (let i = 0; i < 5000; i++) a += ${round}; return a; }`, `text${round}.js`);
  delete require.cache[plugin];
  module.children.length = 0;
  return sum(new Made(1), 5000) + sum(new Made(0.5), 5000) + add(0) + add(0.5) + require(plugin)(100) + vm.runInThisContext(`${round}`);
}

(async () => {
  const start = Date.now(), peaks = new Array(10).fill(0);
  for (let round = 0, tenth = 0; tenth < peaks.length; round++) {
    data(round);
    code(round);
    await new Promise(round % 2 ? setImmediate : (resolve) => setTimeout(resolve));
    peaks[tenth] = Math.max(peaks[tenth], process.memoryUsage.rss());
    tenth = Math.floor((Date.now() - start) / (100 * seconds));
  }
  fs.rmSync(plugin);
  console.log('peaks', ...peaks.map((bytes) => Math.round(bytes / 2 ** 20)));
})();
