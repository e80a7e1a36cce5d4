function* count(from, limit) {
  for (let i = from; i < from + limit; i++) {
    const sent = 1 + (yield i);
    if (sent > 1) return sent;
  }
}
function* twice(n) {
  try {
    yield* count(n, 2);
    yield n;
  } finally {
    n = 0;
  }
}
function work(n) {
  let total = 0;
  for (const item of twice(n)) {
    total += item;
    if (item === n && total > 2 * n) break;
  }
  return total;
}
