// Reports over records, by chains of array callbacks.
const regions = ['north', 'south', 'east', 'west'];
const orders = Array.from({ length: 2000 }, (_, id) => ({
  id, region: regions[(id * 7) % 4], paid: id % 3 !== 0,
  lines: Array.from({ length: 1 + (id % 5) }, (_, n) => ({ sku: `sku${(id * n) % 50}`, count: n + 1, price: ((id * 13) % 100) + 0.5 })),
}));
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const total = ({ lines }) => sum(lines.map(({ count, price }) => count * price));
let check = 0;
for (let round = 0; round < 250; round++) {
  const least = round % 50;
  const rows = orders.filter((o) => o.paid && o.lines.some((l) => l.price > least)).map((o) => ({ id: o.id, region: o.region, total: total(o) }));
  const byRegion = rows.reduce((all, { region, total }) => { all[region] = (all[region] ?? 0) + total; return all; }, {});
  check += sum(Object.values(byRegion)) + rows.findIndex((row) => row.total > 1000);
  check += rows.slice(0, 200).sort((a, b) => b.total - a.total || a.id - b.id)[0].id;
  orders.forEach((o) => { if (o.lines.every((l) => l.count < 3)) check++; });
  check += orders.slice(0, 100).flatMap((o) => o.lines).filter((l) => l.sku === 'sku7').length;
}
console.log(check);
