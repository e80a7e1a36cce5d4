// Finding: collector pressure. Each step replaces every particle, and the new ones live long enough to be traced.
// With the argument `fixed`, they are changed in place.
const fixed = process.argv[2] === "fixed";

const particles = Array.from({ length: 200000 }, (_, i) => ({ x: i, speed: i % 7 }));

function step() {
  for (let i = 0; i < particles.length; i++) {
    const old = particles[i];
    if (fixed) old.x += old.speed;
    else particles[i] = { x: old.x + old.speed, speed: old.speed }; // slow
  }
}

for (let turn = 0; turn < 150; turn++) step();
console.log(particles[12345].x);
