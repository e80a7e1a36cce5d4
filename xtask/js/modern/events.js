// An emitter, an LRU cache and entities with mixins: inheritance, private members, rest arguments and many shapes.
class Emitter {
  #listeners = new Map();
  on(name, listener) { if (!this.#listeners.has(name)) this.#listeners.set(name, []); this.#listeners.get(name).push(listener); return this; }
  emit(name, ...details) { for (const listener of this.#listeners.get(name) ?? []) listener.apply(this, details); }
}
class Cache extends Emitter {
  #entries = new Map();
  constructor(room) { super(); this.room = room; }
  #touch(key, value) { this.#entries.delete(key); this.#entries.set(key, value); return value; }
  get(key, make) {
    if (this.#entries.has(key)) { this.emit('hit', key); return this.#touch(key, this.#entries.get(key)); }
    if (this.#entries.size >= this.room) { const oldest = this.#entries.keys().next().value; this.#entries.delete(oldest); this.emit('evict', oldest, key); }
    return this.#touch(key, make(key));
  }
}
class Entity { static count = 0; health = 100; constructor({ x = 0, y = 0 } = {}) { this.id = Entity.count++; this.x = x; this.y = y; } update() { this.health--; } }
const Moving = (Base) => class extends Base { speed = 2; update(time) { super.update(time); this.x += this.speed * time; } };
const Healing = (Base) => class extends Base { update(time) { super.update(time); this.health = Math.min(100, this.health + 2); } };
const kinds = [Entity, Moving(Entity), Healing(Entity), Healing(Moving(Entity)), Moving(Healing(Entity))];
let hits = 0, evicted = 0, check = 0;
const cache = new Cache(200).on('hit', () => hits++).on('evict', (old, key) => { evicted += old < key ? 1 : 2; });
for (let n = 0; n < 1500000; n++) {
  const entity = cache.get((n * n) % 997 % 300, (key) => new kinds[key % 5]({ x: key }));
  entity.update(n & 3);
  check = (check + entity.x + entity.health) | 0;
}
console.log(hits, evicted, check);
