// `timers` and `timers/promises`.
function load({ Promise, Symbol }, require, native) {
  const { abortError } = require('internal/checks');
  const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate } = $timers;

  const wait = (start, value, { signal, ref = true } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal);
      const abort = () => (timer[Symbol.dispose](), reject(abortError(signal)));
      const timer = start(() => (signal?.removeEventListener('abort', abort), resolve(value)));
      if (!ref) timer.unref();
      signal?.addEventListener('abort', abort);
    });

  const promises = {
    setTimeout: (delay, value, options) => wait((done) => setTimeout(done, delay), value, options),
    setImmediate: (value, options) => wait(setImmediate, value, options),
    async *setInterval(delay, value, options) {
      for (;;) yield promises.setTimeout(delay, value, options);
    },
    scheduler: {
      wait: (delay, options) => promises.setTimeout(delay, undefined, options),
      yield: () => promises.setImmediate(),
    },
  };
  return { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate, promises };
}
