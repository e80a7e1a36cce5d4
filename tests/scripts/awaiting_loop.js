// A check of what `await` gives may be hoisted out of the loop, and then runs before anything has been sent.
const list = [1, 2];
async function total() {
  let sum = 0;
  for (let i = 0; i < 300; i++) sum += (await list.map((x) => x)).length;
  return sum;
}
(async () => { let all = 0; for (let i = 0; i < 30; i++) all += await total(); console.log(all); })();
