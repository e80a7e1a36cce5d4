// Ticks, microtasks, timers and immediates run in node's order.
const log = [];
const note = (text) => () => log.push(text);

setTimeout(() => {
  log.push('timeout 0');
  Promise.resolve().then(note('its microtask'));
  process.nextTick(note('its tick'));
  setTimeout(note('inner timeout'), 0);
  setImmediate(note('inner immediate'));
}, 0);
setTimeout((a, b) => log.push('arguments ' + a + b), 1, 'x', 'y');
clearTimeout(setTimeout(note('cleared'), 0));
clearTimeout(+setTimeout(note('cleared by number'), 0));
clearImmediate(setImmediate(note('cleared immediate')));
setTimeout(note('not kept alive'), 60000).unref();
Promise.resolve().then(() => {
  log.push('microtask');
  process.nextTick(note('tick from a microtask'));
});
queueMicrotask(note('queued'));
process.nextTick(note('tick'));

Promise.all([1, Promise.resolve(2), { then: (resolve) => resolve(3) }]).then((all) => log.push('all ' + all));
Promise.any([Promise.reject(1), 2]).then((first) => log.push('any ' + first));
Promise.allSettled([Promise.reject(1)]).then((all) => log.push(JSON.stringify(all)));
Promise.reject(new Error('late')).finally(note('finally')).catch((error) => log.push(error.message));

setTimeout(() => {
  let count = 0;
  const interval = setInterval(() => {
    if (++count < 3) return;
    clearInterval(interval);
    // The two that race each other are left out.
    console.log(log.filter((text) => !text.startsWith('inner')).join('\n'), log.length, count);
  }, 1);
}, 30);
log.push('main');
