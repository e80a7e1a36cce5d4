// `stream.Writable`: a queue of writes, handed to `_write` one at a time, or all together to `_writev`.
function load({ Function, Object, Symbol }, require, native) {
  const { checkEncoding, inherit } = require('internal/checks');
  const { Stream, beginLife, defineSide, fail, closeIfDone, toBuffer, limitsOf, missing } =
    require('internal/stream_base');
  const { nextTick } = native;

  function Writable(options) {
    if (!(this instanceof Stream)) return new Writable(options);
    this._writableState = {
      ...limitsOf(options, 'writable'),
      queue: [],
      length: 0,
      corked: 0,
      needDrain: false,
      ending: false,
      finished: false,
      decodeStrings: options?.decodeStrings !== false,
      defaultEncoding: options?.defaultEncoding ?? 'utf8',
      isWriting: false,
      isPumping: false,
      isFinishing: false,
    };
    for (const name of ['write', 'writev', 'final']) if (options?.[name]) this[`_${name}`] = options[name];
    beginLife(this, options);
    if (!this._life.isReady) this._life.whenReady.push(() => pump(this));
  }

  // A duplex stream inherits from `Readable` alone, and the standard streams from neither.
  Object.defineProperty(Writable, Symbol.hasInstance, {
    value(object) {
      return (
        $call(Function.prototype[Symbol.hasInstance], this, object) ||
        (this === Writable && !!(object?._writableState ?? object?._isStdio))
      );
    },
  });

  const destroyed = (method) =>
    native.error('ERR_STREAM_DESTROYED', `Cannot call ${method} after a stream was destroyed`);

  function pump(stream) {
    const state = stream._writableState,
      life = stream._life;
    if (state.isPumping || !life.isReady) return;
    state.isPumping = true;
    try {
      while (!state.isWriting && !state.corked && state.queue.length > 0 && !life.destroyed && !life.errored) {
        start(stream, stream._writev && state.queue.length > 1 ? state.queue.splice(0) : [state.queue.shift()]);
      }
    } finally {
      state.isPumping = false;
    }
    finishIfDone(stream);
  }

  function start(stream, writes) {
    const state = stream._writableState;
    let isSynchronous = true,
      isDone = false;
    function done(error) {
      if (isDone) return fail(stream, native.error('ERR_MULTIPLE_CALLBACK', 'Callback called multiple times'));
      [isDone, state.isWriting] = [true, false];
      for (const write of writes) state.length -= write.size;
      if (error) stream._life.errored ??= stream._life.autoDestroy ? error : null;
      else if (!isSynchronous) pump(stream);
      if (isSynchronous) nextTick(report, stream, writes, error);
      else report(stream, writes, error);
    }
    state.isWriting = true;
    if (writes.length > 1) stream._writev(writes, done);
    else stream._write(writes[0].chunk, writes[0].encoding, done);
    isSynchronous = false;
  }

  function report(stream, writes, error) {
    const state = stream._writableState;
    if (!error && state.needDrain && state.length === 0 && !state.ending && !stream.destroyed)
      ((state.needDrain = false), stream.emit('drain'));
    for (const write of writes) write.callback?.(error ?? null);
    if (error) fail(stream, error);
    else finishIfDone(stream);
  }

  function finishIfDone(stream) {
    const state = stream._writableState,
      life = stream._life;
    if (
      !state.ending ||
      state.isFinishing ||
      state.isWriting ||
      state.queue.length > 0 ||
      life.destroyed ||
      life.errored
    )
      return;
    state.isFinishing = true;
    const finish = () => {
      if (life.destroyed) return;
      state.finished = true;
      stream.emit('finish');
      closeIfDone(stream);
    };
    const done = (error) => (error ? fail(stream, error) : (stream.emit('prefinish'), nextTick(finish)));
    try {
      if (stream._final) stream._final(done);
      else done();
    } catch (error) {
      fail(stream, error);
    }
  }

  defineSide(Writable, 'writable', 'ending', { Finished: 'finished', Corked: 'corked' });
  inherit(Writable, Stream, {
    _write(chunk, encoding, callback) {
      if (!this._writev) throw missing('_write');
      this._writev([{ chunk, encoding }], callback);
    },

    _abandonWrites() {
      for (const { callback } of this._writableState.queue.splice(0))
        if (callback) nextTick(callback, this.errored ?? destroyed('write'));
    },

    write(chunk, encoding, callback) {
      const state = this._writableState;
      if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
      if (chunk === null) throw native.typeError('ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
      encoding ||= state.defaultEncoding;
      if (!state.objectMode && (state.decodeStrings || typeof chunk !== 'string'))
        [chunk, encoding] = [toBuffer(chunk, encoding), 'buffer'];
      if (state.ending || this.destroyed) {
        const error = state.ending ? native.error('ERR_STREAM_WRITE_AFTER_END', 'write after end') : destroyed('write');
        if (callback) nextTick(callback, error);
        fail(this, error);
        return false;
      }
      const size = state.objectMode ? 1 : chunk.length;
      state.queue.push({ chunk, encoding, callback, size });
      state.length += size;
      pump(this);
      const hasRoom = state.length < state.highWaterMark || state.length === 0;
      state.needDrain ||= !hasRoom;
      return hasRoom && !this.errored;
    },

    end(...args) {
      const state = this._writableState,
        callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
      if (args[0] != null) this.write(...args);
      if (callback && state.finished)
        nextTick(callback, native.error('ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
      else if (callback && this.destroyed) nextTick(callback, this.errored ?? destroyed('end'));
      else if (callback)
        this.prependOnceListener('finish', () => callback(null)).once(
          'close',
          () => state.finished || callback(this.errored ?? destroyed('end')),
        );
      [state.corked, state.ending] = [0, true];
      pump(this);
      return this;
    },

    cork() {
      this._writableState.corked++;
    },

    uncork() {
      if (this._writableState.corked > 0) this._writableState.corked--;
      pump(this);
    },

    setDefaultEncoding(encoding) {
      this._writableState.defaultEncoding = checkEncoding(encoding);
      return this;
    },

    get writableNeedDrain() {
      return this.writable && this._writableState.needDrain;
    },
  });

  return Writable;
}
