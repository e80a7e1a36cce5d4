const repeat = (times, step) => {
  let sum = 0;
  for (let index = 0; index < times; index++) sum = (sum + step(index)) | 0;
  return sum;
};

main({
  'push and pop': [500000, size => {
    const items = range(size);
    return repeat(size, () => items.pop());
  }],
  // node copies a long array at each shift, so these stay short.
  'shift': [5000, size => repeat(40, () => {
    const items = range(size / 5);
    return repeat(size / 5, () => items.shift());
  })],
  'queue': [500000, size => {
    const items = range(1000);
    return repeat(size, index => (items.push(index), items.shift()));
  }],
  'unshift': [200000, size => {
    const items = range(100);
    return repeat(size, index => (items.unshift(index), items.pop()));
  }],
  // node needs quadratic time for this one.
  'grow at the front': [3000, size => repeat(10, () => {
    const items = [];
    repeat(size, index => items.unshift(index));
    return repeat(size, () => items.splice(0, 1)[0]);
  })],
  'splice': [100000, size => {
    const items = range(200);
    return repeat(size, index => (items.splice(random() % 200, 0, index), items.splice(random() % 200, 1)[0]));
  }],
  'slice and concat': [100000, size => {
    const items = range(12);
    return repeat(size, index => items.slice(index % 8).concat(items, index).length);
  }],
  'sparse': [20000, size => {
    const items = [];
    for (let index = 0; index < size; index++) items[index * 10007] = index;
    return repeat(size, index => items[index * 10007]) + Object.keys(items).length;
  }],
  'fill backwards': [100000, size => {
    const items = [];
    for (let index = size; index-- > 0;) items[index] = index;
    return repeat(size, index => items[index]);
  }],
  'for-of': [30000, size => {
    const items = range(100);
    return repeat(size, () => {
      let sum = 0;
      for (const item of items) sum += item;
      return sum;
    });
  }],
  'for-of typed': [10000, size => {
    const items = Int32Array.from(range(100));
    return repeat(size, () => {
      let sum = 0;
      for (const item of items) sum += item;
      return sum;
    });
  }],
  'destructure': [3000000, size => repeat(size, index => {
    const [first, second] = [index, 1];
    return first + second;
  })],
  'spread': [100000, size => {
    const items = range(30);
    return repeat(size, index => [index, ...items].length + Math.max(...items));
  }],
  'map, filter, reduce': [50000, size => {
    const items = range(20);
    return repeat(size, index => items.map(item => item + index).filter(item => item & 1).reduce((a, b) => a + b));
  }],
  'search': [20000, size => {
    const items = range(200);
    return repeat(size, index => items.indexOf(index % 300) + items.includes(-1) + items.findIndex(item => item > 50));
  }],
  'from and flat': [50000, size => Array.from({ length: size }, (_, index) => [index, 1]).flat().flatMap(item => [item]).length],
  'iterator helpers': [200000, size => range(size).values().map(item => item * 2).filter(item => item % 3).toArray().length],
  'sort numbers': [20000, size => range(size, random).sort((a, b) => a - b)[size / 2]],
  'sort strings': [20000, size => range(size, () => 'k' + random()).sort()[size / 2]],
  'sort in order': [200000, size => range(size).sort((a, b) => b - a).sort((a, b) => b - a)[0]],
  'sort typed': [50000, size => new Float64Array(range(size, random)).sort()[size / 2]],
});
