// BigInts as 64-bit words: random numbers, a hash of strings, modular powers and a typed array.
class Random {
  #state;
  constructor(seed) { this.#state = BigInt(seed); }
  next() { this.#state = (this.#state * 6364136223846793005n + 1442695040888963407n) & 0xffffffffffffffffn; return Number(this.#state >> 33n); }
}
function fnv(text) {
  let hash = 0xcbf29ce484222325n;
  for (let at = 0; at < text.length; at++) hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(at))) * 0x100000001b3n);
  return hash;
}
function power(base, exponent, modulus) {
  let result = 1n;
  for (; exponent > 0n; exponent >>= 1n, base = base * base % modulus) if (exponent & 1n) result = result * base % modulus;
  return result;
}
const random = new Random(42), table = new BigUint64Array(4096), PRIME = 1000000007n;
for (let count = 0; count < 300000; count++) table[random.next() & 4095] ^= fnv(`user:${count}:profile`);
for (let round = 0; round < 2000; round++) for (let at = 1; at < table.length; at++) table[at] = table[at] * 3n + table[at - 1];
let sum = 0n;
for (let n = 1n; n < 100000n; n++) sum = (sum + power(n, PRIME - 2n, PRIME)) % PRIME;
console.log(table[4095], sum);
