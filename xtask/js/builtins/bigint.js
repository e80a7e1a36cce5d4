main({
  'small arithmetic': [100000, size => {
    let hash = 1n;
    for (let index = 0; index < size; index++) hash = (hash * 31n + BigInt(index)) % 1000000007n;
    return hash;
  }],
  '64-bit mixing': [50000, size => {
    let state = 88172645463325252n;
    for (let index = 0; index < size; index++) {
      state = BigInt.asUintN(64, state ^ (state << 13n));
      state ^= state >> 7n;
    }
    return state;
  }],
  'modular powers': [2000, size => {
    const modulus = 2n ** 1279n - 1n;
    let power = 3n;
    for (let index = 0; index < size; index++) power = (power * power + 1n) % modulus;
    return power % 1000000n;
  }],
  'to and from text': [200, size => range(size, index => BigInt((7n ** 1000n + BigInt(index)).toString()) % 1000n).pop()],
});
