// Three functions that do 60%, 30% and 10% of the work, inlined into a fourth. It ends once there is a file `stop`.
function heavy(h, n) { for (let i = 0; i < 6 * n; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function medium(h, n) { for (let i = 0; i < 3 * n; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function light(h, n) { for (let i = 0; i < n; i++) h = Math.imul(h ^ i, 0x1000193); return h; }
function work(rounds, n) {
  let h = 1;
  for (let i = 0; i < rounds; i++) h = light(medium(heavy(h, n), n), n);
  return h;
}
for (let i = 0; i < 1000; i++) work(100, 1);
console.log('ready');
// Rounds of one length would keep step with the sampler.
while (!require('fs').existsSync('stop')) work(50, 1500 + ((Math.random() * 1000) | 0));
