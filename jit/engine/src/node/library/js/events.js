// `events`. An emitter's table is made when it is first needed, so the constructor need not have run.
function load({ Error, Function, Object, Promise, Reflect, String, Symbol }, require, native) {
  const { abortError, checkFunction, checkNumber, outOfRange } = require('internal/checks');
  const { apply } = Function.prototype;
  const errorMonitor = Symbol('events.errorMonitor');
  const capture = Symbol('kCapture');
  const captureRejectionSymbol = Symbol.for('nodejs.rejection');

  function EventEmitter(options) {
    EventEmitter.init.call(this, options);
  }

  function reset(emitter) {
    emitter._eventsCount = 0;
    return (emitter._events = Object.create(null));
  }

  // One listener is kept as it is, and several as an array: libraries read the table. An array only ever
  // grows at its end, so that `emit` need not copy it.
  function listenersOf(emitter, type) {
    const found = emitter._events?.[type];
    return found === undefined ? [] : typeof found === 'function' ? [found] : found;
  }

  const replacing = (old, list) => (old.warned ? Object.assign(list, { warned: true }) : list);

  function add(emitter, type, listener, prepend) {
    checkFunction(listener, 'listener');
    if (emitter._events?.newListener !== undefined) emitter.emit('newListener', type, listener.listener ?? listener);
    const events = emitter._events ?? reset(emitter);
    if (events[type] === undefined) {
      events[type] = listener;
      emitter._eventsCount++;
      return emitter;
    }
    const known = listenersOf(emitter, type);
    const list = (events[type] = prepend ? replacing(known, [listener, ...known]) : known);
    if (!prepend) list.push(listener);
    const limit = emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
    if (limit > 0 && list.length > limit && !list.warned) {
      list.warned = true;
      require('process').emitWarning(
        `Possible EventEmitter memory leak detected. ${list.length} ${String(type)} listeners added to ` +
          `${native.inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
        'MaxListenersExceededWarning',
      );
    }
    return emitter;
  }

  function onlyOnce(emitter, type, listener) {
    let hasFired = false;
    const wrapper = (...args) => {
      if (hasFired) return;
      hasFired = true;
      emitter.removeListener(type, wrapper);
      return $call(apply, listener, emitter, args);
    };
    wrapper.listener = checkFunction(listener, 'listener');
    return wrapper;
  }

  function notify(emitter, listener, type, args) {
    const result = $call(apply, listener, emitter, args);
    if (result === undefined || !emitter[capture]) return;
    result?.then?.(undefined, (error) =>
      native.nextTick(() =>
        emitter[captureRejectionSymbol]
          ? emitter[captureRejectionSymbol](error, type, ...args)
          : emitter.emit('error', error),
      ),
    );
  }

  function unhandled(error) {
    if (error instanceof Error) return error;
    return Object.assign(native.error('ERR_UNHANDLED_ERROR', `Unhandled error. (${native.inspect(error)})`), {
      context: error,
    });
  }

  const methods = {
    _events: undefined,
    _eventsCount: 0,
    _maxListeners: undefined,
    setMaxListeners(count) {
      if (!(checkNumber(count, 'setMaxListeners') >= 0)) throw outOfRange('setMaxListeners', '>= 0', count);
      this._maxListeners = count;
      return this;
    },
    getMaxListeners() {
      return this._maxListeners ?? EventEmitter.defaultMaxListeners;
    },
    emit(type, ...args) {
      if (type === 'error' && this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      const found = this._events?.[type];
      if (found === undefined) {
        if (type === 'error') throw unhandled(args[0]);
        return false;
      }
      if (typeof found === 'function') notify(this, found, type, args);
      else for (let i = 0, count = found.length; i < count; i++) notify(this, found[i], type, args);
      return true;
    },
    addListener(type, listener) {
      return add(this, type, listener, false);
    },
    prependListener(type, listener) {
      return add(this, type, listener, true);
    },
    once(type, listener) {
      this.on(type, onlyOnce(this, type, listener));
      return this;
    },
    prependOnceListener(type, listener) {
      this.prependListener(type, onlyOnce(this, type, listener));
      return this;
    },
    removeListener(type, listener) {
      checkFunction(listener, 'listener');
      const list = listenersOf(this, type);
      const index = list.findLastIndex((known) => known === listener || known.listener === listener);
      if (index < 0) return this;
      const removed = list[index];
      if (list.length > 2) this._events[type] = replacing(list, list.toSpliced(index, 1));
      else if (list.length === 2) this._events[type] = list[1 - index];
      else if (--this._eventsCount === 0) reset(this);
      else delete this._events[type];
      if (this._events.removeListener !== undefined) this.emit('removeListener', type, removed.listener ?? removed);
      return this;
    },
    removeAllListeners(type) {
      const types =
        arguments.length > 0
          ? [type]
          : [...this.eventNames().filter((name) => name !== 'removeListener'), 'removeListener'];
      for (const name of types)
        for (const listener of listenersOf(this, name).toReversed()) this.removeListener(name, listener);
      return this;
    },
    listeners(type) {
      return listenersOf(this, type).map((listener) => listener.listener ?? listener);
    },
    rawListeners(type) {
      return listenersOf(this, type).slice();
    },
    listenerCount(type, only) {
      const list = listenersOf(this, type);
      return only == null
        ? list.length
        : list.filter((listener) => listener === only || listener.listener === only).length;
    },
    eventNames() {
      return this._events ? Reflect.ownKeys(this._events) : [];
    },
  };
  EventEmitter.prototype = Object.assign(native.emitterPrototype(), methods, {
    on: methods.addListener,
    off: methods.removeListener,
  });
  Object.defineProperty(EventEmitter.prototype, 'constructor', {
    value: EventEmitter,
    writable: true,
    configurable: true,
  });

  // Listens to an emitter or an `EventTarget`, and gives the function that stops it.
  function listen(source, type, listener) {
    if (typeof source?.on === 'function') {
      source.on(type, listener);
      return () => source.removeListener(type, listener);
    }
    if (typeof source?.addEventListener !== 'function')
      throw native.invalidType('emitter', 'an instance of EventEmitter', source);
    source.addEventListener(type, listener);
    return () => source.removeEventListener(type, listener);
  }

  // Listens for an event and for what ends the wait for it.
  function watch(source, type, signal, listener, fail) {
    if (signal?.aborted) throw abortError(signal);
    const stops = [listen(source, type, listener)];
    if (type !== 'error' && source.on) stops.push(listen(source, 'error', fail));
    if (signal) stops.push(listen(signal, 'abort', () => fail(abortError(signal))));
    return stops;
  }

  function once(source, type, options) {
    return new Promise((resolve, reject) => {
      const ending = (settle) => (value) => {
        for (const stop of stops) stop();
        settle(value);
      };
      const stops = watch(source, type, options?.signal, (...args) => ending(resolve)(args), ending(reject));
    });
  }

  function on(source, type, options) {
    const values = [],
      waiting = [];
    let failure,
      isFinished = false;
    const deliver = () => {
      while (waiting.length > 0 && (values.length > 0 || isFinished)) {
        const { resolve, reject } = waiting.shift();
        if (values.length > 0) resolve({ value: values.shift(), done: false });
        else if (failure) reject(failure.pop());
        else resolve({ value: undefined, done: true });
        if (failure?.length === 0) failure = undefined;
      }
    };
    const finish = (...error) => {
      for (const stop of stops.splice(0)) stop();
      if (error.length > 0) failure = error;
      isFinished = true;
      deliver();
    };
    const stops = watch(
      source,
      type,
      options?.signal,
      (...args) => (values.push(args), deliver()),
      (error) => finish(error),
    );
    for (const name of options?.close ?? []) stops.push(listen(source, name, () => finish()));
    return {
      next: () => new Promise((resolve, reject) => (waiting.push({ resolve, reject }), deliver())),
      return: async () => (finish(), { value: undefined, done: true }),
      throw: (error) => finish(error),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  return Object.assign(EventEmitter, {
    EventEmitter,
    once,
    on,
    errorMonitor,
    captureRejectionSymbol,
    captureRejections: false,
    defaultMaxListeners: 10,
    init(options) {
      if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
        this._events = Object.create(null);
        this._eventsCount = 0;
      }
      this._maxListeners ||= undefined;
      this[capture] = options?.captureRejections ?? EventEmitter.captureRejections;
    },
    getEventListeners: (emitter, type) => emitter.listeners(type),
    getMaxListeners: (emitter) => emitter.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
    listenerCount: (emitter, type) => emitter.listenerCount(type),
    setMaxListeners(count = EventEmitter.defaultMaxListeners, ...emitters) {
      if (emitters.length === 0) EventEmitter.defaultMaxListeners = count;
      for (const emitter of emitters) emitter.setMaxListeners?.(count);
    },
    addAbortListener(signal, listener) {
      if (signal.aborted) Promise.resolve().then(() => listener());
      return { [Symbol.dispose]: listen(signal, 'abort', listener) };
    },
  });
}
