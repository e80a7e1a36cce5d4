// A ray marcher and a flock, on immutable vectors: classes, getters, and many short-lived objects.
class Vec {
  constructor(x, y, z) { this.x = x; this.y = y; this.z = z; }
  add(o) { return new Vec(this.x + o.x, this.y + o.y, this.z + o.z); }
  sub(o) { return new Vec(this.x - o.x, this.y - o.y, this.z - o.z); }
  scale(k) { return new Vec(this.x * k, this.y * k, this.z * k); }
  dot({ x, y, z }) { return this.x * x + this.y * y + this.z * z; }
  get length() { return Math.sqrt(this.dot(this)); }
  get unit() { return this.scale(1 / this.length); }
  static of(...parts) { return new Vec(...parts); }
}
class Ball {
  #centre; #radius;
  constructor(centre, radius) { this.#centre = centre; this.#radius = radius; }
  distance(p) { return p.sub(this.#centre).length - this.#radius; }
}
class Floor { distance(p) { return p.y + 1.5; } }
const scene = [new Floor(), ...[0, 1, 2, 3].map((i) => new Ball(Vec.of(i - 1.5, 0.1, 4.5 + i), 0.6))];
function march(origin, direction) {
  let travelled = 0;
  for (let step = 0; step < 40; step++) {
    const p = origin.add(direction.scale(travelled));
    const nearest = scene.reduce((least, shape) => Math.min(least, shape.distance(p)), Infinity);
    if (nearest < 0.001) return { hit: true, step };
    travelled += nearest;
  }
  return { hit: false, step: 0 };
}
let shade = 0;
for (let y = 0; y < 400; y++) for (let x = 0; x < 400; x++) {
  const { hit, step } = march(Vec.of(0.5, 0.25, 0.5), Vec.of(x / 400 - 0.5, 0.5 - y / 400, 1).unit);
  if (hit) shade += step;
}
const flock = Array.from({ length: 300 }, (_, i) => ({ at: Vec.of(i % 17 + 0.5, i % 5 + 0.5, i / 7), speed: Vec.of(0.1, 0.2, 0.3) }));
for (let tick = 0; tick < 80; tick++) for (const bird of flock) {
  let pull = Vec.of(0, 0, 0);
  for (const { at } of flock) pull = pull.add(at.sub(bird.at).scale(0.0001));
  bird.speed = bird.speed.add(pull);
  bird.at = bird.at.add(bird.speed);
}
console.log(shade, flock[7].at.length.toFixed(3));
