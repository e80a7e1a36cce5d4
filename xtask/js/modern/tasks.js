// Async functions: a bounded queue, producers and consumers, and chains of promises.
class Channel {
  #items = []; #takers = [];
  put(item) { const taker = this.#takers.shift(); if (taker) taker(item); else this.#items.push(item); }
  take() { return this.#items.length ? Promise.resolve(this.#items.shift()) : new Promise((resolve) => this.#takers.push(resolve)); }
}
const double = async (n) => n * 2;
async function attempt(n) { try { if (n % 500 === 0) throw new Error('refused'); return await double(n); } catch { return -1; } }
async function* pages(count) { for (let page = 0; page < count; page++) yield await double(page); }
async function main() {
  let check = 0;
  const channel = new Channel();
  const consume = async (count) => { while (count--) check = (check + await channel.take()) % 1000003; };
  const produce = async (count) => { for (let n = 0; n < count; n++) channel.put(await attempt(n)); };
  await Promise.all([consume(400000), produce(200000), produce(200000)]);
  for await (const page of pages(200000)) check ^= page;
  for (let round = 0; round < 2000; round++) {
    const results = await Promise.all(Array.from({ length: 100 }, (_, n) => double(n).then((d) => d + round)));
    check += results.at(-1);
  }
  console.log(check);
}
main();
