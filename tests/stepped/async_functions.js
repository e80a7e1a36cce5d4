let pending = 0;
async function fetchOne(n) {
  const half = n >> 1;
  if (n & 1) throw half;
  return half + (await n);
}
async function gather(n) {
  try {
    const got = await fetchOne(n);
    pending += got;
  } catch (reason) {
    pending -= reason;
  }
}
function work(n) {
  // The steps go on through the jobs, so only the last few calls make any.
  if (n > 19996) gather(n);
  return n & 7;
}
