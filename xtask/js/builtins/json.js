const records = size => range(size, id => ({ id, name: 'item "' + id + '"', price: id / 4, tags: ['a', 'b'], sold: id % 2 === 0 }));

main({
  'stringify': [20000, size => JSON.stringify(records(size)).length],
  'indent': [10000, size => JSON.stringify(records(size), null, 2).length],
  'parse': [2000, size => {
    const text = JSON.stringify(records(size));
    return range(10, () => JSON.parse(text).length)[9];
  }],
  'small round trips': [20000, size => records(size).reduce((sum, record) => sum + JSON.parse(JSON.stringify(record)).id, 0)],
});
