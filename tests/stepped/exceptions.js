function risky(n) {
  const code = n % 2;
  if (code) throw code;
  return n;
}
function guarded(n) {
  let trail = '';
  try {
    trail += 't';
    return risky(n);
  } catch (thrown) {
    trail += thrown;
  } finally {
    trail += 'f';
  }
  return trail.length;
}
function work(n) {
  for (var i = 0; i < 2; i++) {
    try { if (i) break; } finally { n = guarded(n + i); }
  }
  return n;
}
