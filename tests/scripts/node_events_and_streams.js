// events, EventTarget, AbortController, stream and readline.
const EventEmitter = require('events'), { Readable, Writable, Transform, PassThrough, pipeline, promises } = require('stream');
function Old() { EventEmitter.call(this); }
require('util').inherits(Old, EventEmitter);
const emitter = new Old(), say = (...args) => console.log('say', ...args);
emitter.on('removeListener', (type) => console.log('removed', type)).on('a', say).once('a', () => console.log('once')).prependListener('a', () => console.log('first'));
console.log(emitter.emit('a', 1, 2), emitter.emit('b'), emitter.listenerCount('a'), emitter.off('a', say).eventNames(), emitter.removeAllListeners().eventNames());
try { emitter.emit('error', 'text'); } catch (error) { console.log(error.code, error.message); }
console.log(process instanceof EventEmitter, process.stdout instanceof EventEmitter);

const target = new EventTarget();
target.addEventListener('x', (event) => (event.preventDefault(), console.log(event.type, event.detail, event.target === target)), { once: true });
console.log([1, 2].map((detail) => target.dispatchEvent(new CustomEvent('x', { detail, cancelable: true }))));
const controller = new AbortController(), either = AbortSignal.any([controller.signal]);
either.onabort = () => console.log(`${either.reason}`, either.reason.code, either.reason instanceof Error, controller);

const sink = (items, options) => new Writable({ ...options, write(chunk, _, done) { items.push(`${chunk}`); setImmediate(done); } });
(async () => {
  const sleeping = require('timers/promises').setTimeout(1e6, 0, { signal: controller.signal });
  controller.abort();
  await sleeping.catch((error) => console.log(error.name, error.code));
  setImmediate(() => emitter.emit('n', 1, 2));
  console.log(await EventEmitter.once(emitter, 'n'));
  setImmediate(() => [1, 2, 3].forEach((n) => emitter.emit('n', n)));
  for await (const [n] of EventEmitter.on(emitter, 'n')) if (console.log(n) || n === 2) break;

  const items = [], upper = new Transform({ highWaterMark: 1, transform: (chunk, _, done) => done(null, `${chunk}`.toUpperCase()), flush: (done) => done(null, '.') });
  await promises.pipeline(Readable.from(['a', 'b', 'c']), upper, new PassThrough(), async function* (source) { yield* source; }, sink(items, { highWaterMark: 1 }));
  console.log(items.join(''), upper.destroyed);
  const failing = new Readable({ read() { this.destroy(new Error('broken')); } }), out = sink([]);
  await new Promise((resolve) => pipeline(failing, out, (error) => resolve(console.log(error.message, out.destroyed))));

  let count = 0;
  const counter = new Readable({ read() { this.push(count < 3 ? `${count++}€` : null); } });
  for (const type of ['data', 'end', 'close']) counter.on(type, (...args) => console.log(type, ...args));
  await promises.finished(counter);
  const paused = new PassThrough().end('abcde');
  paused.on('readable', () => { for (let chunk; (chunk = paused.read(2)); ) console.log(`${chunk}`); });
  await promises.finished(paused);
  const slow = sink([], { highWaterMark: 2 });
  for (const type of ['drain', 'finish', 'close']) slow.on(type, () => console.log(type));
  console.log(slow.write('a'), slow.write('b', () => console.log('written')));
  await EventEmitter.once(slow, 'drain');
  await promises.finished(slow.end('c', () => console.log('ended')));
  console.log(await Readable.from([1, 2, 3, 4]).filter((n) => n > 1).map((n) => n * 2).take(2).toArray());
  for await (const line of require('readline').createInterface({ input: Readable.from(['a\r', '\nb\n\nc', 'd']), crlfDelay: Infinity })) console.log([line]);
  Readable.from(['to ', 'stdout\n']).pipe(process.stdout);
})();
