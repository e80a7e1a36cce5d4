// Methods pass over runs of holes at once, and still see whatever a callback or a prototype puts there.
const LAST = 2 ** 32 - 2;
const show = (name, it) => console.log(name, JSON.stringify(Array.isArray(it) ? [it.length, Object.entries(it)] : it));
function sparse(length = LAST + 1) {
  const it = Array(length);
  return Object.assign(it, { 3: 'c', 70000: 'a', [length - 90001]: undefined, [length - 2]: 'b' });
}
function visits(method, it, change) {
  const seen = [], note = (index) => (seen.push(index), change?.(index), method === 'every');
  method.startsWith('reduce') ? it[method]((_, __, index) => note(index)) : it[method]((_, index) => note(index));
  return seen;
}

for (const method of ['forEach', 'some', 'every', 'filter', 'map', 'flatMap', 'reduce', 'reduceRight']) {
  const it = sparse();
  const change = (index) => index === 70000 && (delete it[LAST - 1], (it[3e9] = it[50000] = 0));
  console.log(method, visits(method, sparse()).join(), visits(method, it, change).join());
}
show('map', sparse().map((it) => it + '!'));
show('search', [sparse().indexOf('b'), sparse().lastIndexOf('c'), sparse().indexOf('x'), sparse().lastIndexOf('x')].join());
show('includes', [sparse().includes('b'), sparse().includes(NaN), Array(LAST).includes(undefined)].join());
show('join', sparse().join('') + sparse(2e5).join('-').replace(/-+/g, (run) => run.length));
show('reverse', sparse().reverse());
show('sort', sparse().sort());
show('flat', [sparse()].flat(2));
show('slice', sparse().slice(4));
show('concat', [1].concat(sparse(LAST)));
show('copyWithin', [sparse().copyWithin(10, 60000), sparse().copyWithin(1e9, 0)].map(Object.keys).join(' '));
for (const edit of [(it) => it.shift(), (it) => it.unshift(1, 2), (it) => it.splice(5, 1e9, 'x')]) {
  const it = sparse(LAST - 5);
  edit(it);
  show(`${edit}`, it);
}

const heir = Object.setPrototypeOf(sparse(), Object.setPrototypeOf(Object.assign([], { 2e9: 'p' }), new String('xy')));
const getter = Object.defineProperty(sparse(), 1e9, { get() { return (this[2e9] = 'late'); } });
const like = { length: 2 ** 31 + 9, 0: 'a', [2 ** 31]: 'z' };
for (const it of [heir, getter, like]) show('inherited', Array.prototype.join.call(it, ''));

const scattered = [];
for (let i = 1; i <= 3000; i++) scattered[i * 1e6] = i;
show('scattered', scattered.reverse().reduce((sum, it, index) => (index < 1e7 && (scattered[index + 1e5] = 1), sum + it), 0));
