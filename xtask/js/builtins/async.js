main({
  'then': [50000, size => range(size).reduce(chain => chain.then(count => count + 1), Promise.resolve(0))],
  'all': [50000, async size => (await Promise.all(range(size, index => new Promise(resolve => resolve(index))))).length],
  'await': [200000, async size => {
    const next = async count => count + 1;
    let count = 0;
    while (count < size) count = await next(count);
    return count;
  }],
  'generator': [500000, size => {
    function* numbers() {
      for (let index = 0; index < size; index++) yield index;
    }
    let sum = 0;
    for (const number of numbers()) sum += number;
    return sum;
  }],
  'for await': [100000, async size => {
    async function* numbers() {
      for (let index = 0; index < size; index++) yield index;
    }
    let sum = 0;
    for await (const number of numbers()) sum += number;
    return sum;
  }],
});
