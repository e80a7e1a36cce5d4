function work(n) {
  const getters = [];
  let total = 0.5;
  for (let i = 0; i < 2; i++) {
    const square = i * i;
    let captured = square + n;
    getters.push(() => captured + i);
    { let total = 'shadow'; captured += total.length; }
  }
  for (const key in { a: 1, b: 2 }) {
    if (key === 'a') continue;
    total += key.length;
  }
  switch (n & 1) {
    case 0: total += getters[0](); break;
    default: total -= getters[1]();
  }
  return total;
}
