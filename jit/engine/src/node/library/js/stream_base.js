// What readable and writable streams share: construction, destruction, and knowing when one has finished.
function load({ Object, Symbol, Uint8Array }, require, native) {
  const { abortError, checkFunction, inherit } = require('internal/checks');
  const EventEmitter = require('events');
  const { Buffer } = require('buffer');
  const { nextTick } = native;

  function Stream(options) {
    EventEmitter.call(this, options);
  }

  inherit(Stream, EventEmitter, {
    pipe(target, options) {
      const write = (chunk) => target.write(chunk) === false && this.pause?.();
      const resume = () => this.resume?.(),
        end = () => target.end(),
        close = () => this.unpipe?.(target);
      const links = [
        [this, 'data', write],
        [target, 'drain', resume],
        [target, 'close', close],
        [target, 'finish', close],
      ];
      if (options?.end !== false && !target._isStdio)
        this.readableEnded ? nextTick(end) : links.push([this, 'end', end]);
      this._readableState?.pipes.push({ target, links });
      for (const [emitter, type, listener] of links) emitter.on(type, listener);
      target.emit('pipe', this);
      if (target.writableNeedDrain) this.pause?.();
      else resume();
      return target;
    },
  });

  // A duplex stream's two sides have one life.
  function beginLife(stream, options) {
    if (stream._life) return;
    Stream.call(stream, options);
    if (options?.construct) stream._construct = options.construct;
    if (options?.destroy) stream._destroy = options.destroy;
    const life = {
      isReady: !stream._construct,
      destroyed: false,
      closed: false,
      errored: null,
      autoDestroy: options?.autoDestroy !== false,
      emitClose: options?.emitClose !== false,
      whenReady: [],
    };
    Object.defineProperty(stream, '_life', { value: life });
    if (options?.signal) addAbortSignal(options.signal, stream);
    if (life.isReady) return;
    nextTick(() =>
      stream._construct((error) =>
        nextTick(() => {
          life.isReady = true;
          if (error) stream.destroy(error);
          for (const action of life.whenReady.splice(0)) action();
        }),
      ),
    );
  }

  const lifeMembers = {
    get destroyed() {
      return this._life?.destroyed ?? false;
    },
    set destroyed(value) {
      if (this._life) this._life.destroyed = value;
    },
    get closed() {
      return this._life?.closed ?? false;
    },
    get errored() {
      return this._life?.errored ?? null;
    },
    _destroy(error, callback) {
      callback(error);
    },
    destroy(error) {
      const life = this._life;
      if (life.destroyed) return this;
      life.destroyed = true;
      life.errored ??= error ?? null;
      this._abandonWrites?.();
      const close = () =>
        this._destroy(error ?? null, (failure) =>
          nextTick(() => {
            life.closed = true;
            if (failure) ((life.errored ??= failure), this.emit('error', failure));
            if (life.emitClose) this.emit('close');
          }),
        );
      if (life.isReady) close();
      else life.whenReady.push(close);
      return this;
    },
    async [Symbol.asyncDispose]() {
      if (!this.closed && this._life.emitClose) await EventEmitter.once(this.destroy(), 'close');
    },
  };

  function fail(stream, error) {
    if (stream._life.autoDestroy) stream.destroy(error);
    else if (!stream._life.errored) (nextTick(() => stream.emit('error', error)), (stream._life.errored = error));
  }

  function closeIfDone(stream) {
    const isOpen = stream._readableState?.endEmitted === false || stream._writableState?.finished === false;
    if (stream._life.autoDestroy && !isOpen) stream.destroy();
  }

  function addAbortSignal(signal, stream) {
    const abort = () => stream.destroy(abortError(signal));
    if (signal.aborted) nextTick(abort);
    else signal.addEventListener('abort', abort);
    return stream;
  }

  function finished(stream, options, callback) {
    if (callback === undefined) [options, callback] = [{}, options];
    checkFunction(callback, 'callback');
    const reads = options?.readable ?? typeof stream.read === 'function',
      writes = options?.writable ?? typeof stream.write === 'function';
    let hasEnded = !reads || stream.readableEnded,
      hasFinished = !writes || stream.writableFinished,
      isDone = false;
    const isWhole = reads === !!stream._readableState && writes === !!stream._writableState;
    const willClose = isWhole && stream._life?.autoDestroy && stream._life.emitClose;
    const done = (error) => {
      if (isDone) return;
      isDone = true;
      $call(callback, stream, error);
    };
    const check = () => hasEnded && hasFinished && !willClose && done();
    const listeners = {
      end: () => ((hasEnded = true), check()),
      finish: () => ((hasFinished = true), check()),
      error: done,
      close: () =>
        done(
          stream.errored ??
            (hasEnded && hasFinished ? undefined : native.error('ERR_STREAM_PREMATURE_CLOSE', 'Premature close')),
        ),
    };
    for (const type in listeners) stream.on(type, listeners[type]);
    nextTick(stream.closed ? listeners.close : check);
    return () => Object.keys(listeners).forEach((type) => stream.removeListener(type, listeners[type]));
  }

  function toBuffer(chunk, encoding) {
    if (typeof chunk === 'string') return Buffer.from(chunk, encoding);
    if (!(chunk instanceof Uint8Array))
      throw native.invalidType('chunk', 'of type string or an instance of Buffer, TypedArray, or DataView', chunk);
    return chunk instanceof Buffer ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }

  // `side` is `readable` or `writable`, which prefixes the options that are for one side alone.
  function limitsOf(options, side) {
    const objectMode = !!(options?.objectMode || options?.[`${side}ObjectMode`]);
    return {
      objectMode,
      highWaterMark: options?.highWaterMark ?? options?.[`${side}HighWaterMark`] ?? (objectMode ? 16 : 65536),
    };
  }

  const missing = (name) => native.error('ERR_METHOD_NOT_IMPLEMENTED', `The ${name}() method is not implemented`);
  // Makes a class of streams, whose `side` is 'readable' or 'writable'. The getter of that name holds until the state
  // has `done`. Each of `shown` names a getter, after the side, and the field of the state that it gives.
  function defineSide(constructor, side, done, shown) {
    const state = `_${side}State`;
    const define = (name, accessors) =>
      Object.defineProperty(constructor.prototype, name, { ...accessors, enumerable: true, configurable: true });
    inherit(constructor, Stream, lifeMembers);
    define(side, {
      get() {
        return !this.destroyed && !this.errored && this[state]?.[done] === false;
      },
      // Old streams assign it.
      set(_) {},
    });
    const fields = { Ended: done, Length: 'length', ObjectMode: 'objectMode', HighWaterMark: 'highWaterMark', ...shown };
    for (const [name, field] of Object.entries(fields)) {
      define(side + name, {
        get() {
          return this[state]?.[field];
        },
      });
    }
  }

  return { Stream, beginLife, defineSide, fail, closeIfDone, addAbortSignal, finished, toBuffer, limitsOf, missing };
}
