const fillAndRead = keys => {
  const map = new Map();
  keys.forEach((key, index) => map.set(key, index));
  return keys.reduce((sum, key) => sum + map.get(key), map.size);
};

main({
  'object as dictionary': [30000, size => {
    const counts = {};
    for (let index = 0; index < 3 * size; index++) {
      const key = 'k' + (random() % size);
      counts[key] = (counts[key] || 0) + 1;
    }
    let sum = 0;
    for (const key in counts) sum += counts[key];
    return sum + Object.entries(counts).length;
  }],
  'object with delete': [50000, size => {
    const recent = {};
    for (let index = 0; index < size; index++) {
      recent['k' + index] = index;
      delete recent['k' + (index - size / 10)];
    }
    return Object.keys(recent).length;
  }],
  'object spread': [200000, size => {
    let state = { a: 0, b: 1, c: 2, d: 3 };
    for (let index = 0; index < size; index++) state = { ...state, a: index };
    return state.a;
  }],
  'Map of integers': [100000, size => fillAndRead(range(size, random))],
  'Map of strings': [50000, size => fillAndRead(range(size, () => 'k' + random()))],
  'Map of objects': [100000, size => fillAndRead(range(size, () => ({})))],
  'Map lookups': [1000000, size => {
    const map = new Map(range(100, index => [index, index]));
    let sum = 0;
    for (let index = 0; index < size; index++) sum += map.get(index & 127) ?? map.size;
    return sum;
  }],
  'Map with delete': [200000, size => {
    const map = new Map();
    for (let index = 0; index < size; index++) map.set(index, index).delete(index - size / 10);
    return map.size;
  }],
  'Map as a cache': [100000, size => {
    const cache = new Map();
    for (let index = 0; index < size; index++) {
      const key = random() % 400;
      cache.delete(key);
      if (cache.set(key, index).size > 200) cache.delete(cache.keys().next().value);
    }
    return [...cache.values()][0];
  }],
  'Map for-of': [5000, size => {
    const map = new Map(range(100, index => [index, 1]));
    let sum = 0;
    for (let round = 0; round < size; round++) {
      for (const [key, value] of map) sum += key + value;
      map.forEach(value => (sum += value));
    }
    return sum;
  }],
  'small Sets': [50000, size => {
    const items = range(12, index => index % 9);
    return range(size, () => [...new Set(items)].length).length;
  }],
  'Set with delete': [100000, size => {
    const set = new Set(range(size));
    for (const item of set) if (item % 10) set.delete(item);
    return set.union(new Set(range(size / 2))).size;
  }],
  'WeakMap': [50000, size => {
    const next = new WeakMap(), first = {};
    let length = 0;
    for (let index = 0, key = first; index < size; index++) next.set(key, (key = {}));
    for (let key = first; key; key = next.get(key)) length++;
    return length;
  }],
});
