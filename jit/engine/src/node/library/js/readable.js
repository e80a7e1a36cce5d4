// `stream.Readable`: a queue that `_read` keeps filled up to its mark, and that `read` or flowing empties.
function load({ Object, Promise, Symbol, Uint8Array }, require, native) {
  const { inherit } = require('internal/checks');
  const { Stream, beginLife, defineSide, fail, closeIfDone, finished, toBuffer, limitsOf, missing } =
    require('internal/stream_base');
  const { Buffer } = require('buffer');
  const { nextTick } = native;

  function Readable(options) {
    if (!(this instanceof Readable)) return new Readable(options);
    this._readableState = {
      ...limitsOf(options, 'readable'),
      buffer: [],
      length: 0,
      pipes: [],
      flowing: null,
      ended: false,
      endEmitted: false,
      decoder: null,
      isReading: false,
      isInRead: false,
      isScheduled: false,
      hasNews: false,
    };
    if (options?.read) this._read = options.read;
    if (options?.encoding) this.setEncoding(options.encoding);
    beginLife(this, options);
  }

  const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);

  // Asks for more, unless a request is open. Says whether it asked.
  function request(stream, size = 0) {
    const state = stream._readableState,
      life = stream._life;
    if (state.isReading || state.ended || life.destroyed || life.errored) return false;
    state.isReading = true;
    if (!life.isReady) return (life.whenReady.push(() => ((state.isReading = false), request(stream))), false);
    state.isInRead = true;
    try {
      stream._read(size > state.highWaterMark ? size : state.highWaterMark);
    } catch (error) {
      fail(stream, error);
    }
    state.isInRead = false;
    return true;
  }

  function schedule(stream) {
    const state = stream._readableState;
    if (!state.isScheduled) nextTick(advance, stream);
    state.isScheduled = true;
  }

  // All that happens of itself: announcing data, flowing, reading ahead and ending.
  function advance(stream) {
    const state = stream._readableState;
    state.isScheduled = false;
    if (state.hasNews && !stream.destroyed && (state.length > 0 || state.ended))
      ((state.hasNews = false), stream.emit('readable'));
    while (state.flowing && stream.read() !== null);
    for (let length = -1; length < state.length && state.length < state.highWaterMark;) {
      length = state.length;
      if (!request(stream)) break;
    }
  }

  function endIfEmpty(stream) {
    const state = stream._readableState;
    if (state.endEmitted || state.length > 0 || stream.destroyed || stream.errored) return;
    state.endEmitted = true;
    stream.emit('end');
    if (stream.allowHalfOpen === false) nextTick(() => stream.end());
    closeIfDone(stream);
  }

  function take(state, size) {
    const { buffer } = state;
    if (state.objectMode || size === buffer[0].length) return buffer.shift();
    const parts = [];
    for (let needed = size; needed > 0;) {
      const chunk = buffer.shift();
      if (chunk.length > needed) buffer.unshift(chunk.slice(needed));
      parts.push(chunk.slice(0, needed));
      needed -= chunk.length;
    }
    return parts.length === 1 ? parts[0] : state.decoder ? parts.join('') : Buffer.concat(parts);
  }

  defineSide(Readable, 'readable', 'endEmitted', { Flowing: 'flowing' });
  inherit(Readable, Stream, {
    _read() {
      throw missing('_read');
    },

    push(chunk, encoding) {
      const state = this._readableState;
      state.isReading = false;
      if (chunk === null) {
        const rest = state.ended ? '' : state.decoder?.end();
        if (rest) (state.buffer.push(rest), (state.length += sizeOf(state, rest)));
        state.ended = true;
      } else if (state.ended) {
        fail(this, native.error('ERR_STREAM_PUSH_AFTER_EOF', 'stream.push() after EOF'));
      } else if (!this.destroyed && (state.objectMode || chunk !== undefined)) {
        if (!state.objectMode) chunk = toBuffer(chunk, encoding);
        if (state.decoder) chunk = state.decoder.write(chunk);
        if (sizeOf(state, chunk) === 0) return (schedule(this), true);
        if (state.flowing && state.length === 0 && !state.isInRead) this.emit('data', chunk);
        else (state.buffer.push(chunk), (state.length += sizeOf(state, chunk)));
      }
      state.hasNews = true;
      schedule(this);
      return !state.ended && (state.length < state.highWaterMark || state.length === 0);
    },

    unshift(chunk, encoding) {
      const state = this._readableState;
      if (chunk === null) return this.push(null);
      if (!state.objectMode)
        chunk = state.decoder
          ? toBuffer(chunk, encoding ?? state.decoder.encoding).toString(state.decoder.encoding)
          : toBuffer(chunk, encoding);
      if (sizeOf(state, chunk) > 0) state.buffer.unshift(chunk);
      state.length += sizeOf(state, chunk);
      schedule(this);
    },

    read(size) {
      const state = this._readableState;
      const available = () => {
        if (state.length === 0 || size <= 0) return 0;
        if (state.objectMode) return 1;
        if (size === undefined) return state.flowing ? state.buffer[0].length : state.length;
        return size <= state.length ? size : state.ended ? state.length : 0;
      };
      if (available() === 0 || state.length - available() < (state.highWaterMark || 1)) request(this, size);
      const count = this.destroyed ? 0 : available(),
        chunk = count > 0 ? take(state, count) : null;
      state.length -= count;
      if (state.ended && state.length === 0) nextTick(endIfEmpty, this);
      if (count > 0) this.emit('data', chunk);
      return chunk;
    },

    on(type, listener) {
      $call(Stream.prototype.on, this, type, listener);
      const state = this._readableState;
      if (type === 'data' && state.flowing !== false) this.resume();
      if (type === 'readable') {
        [state.flowing, state.hasNews] = [false, true];
        nextTick(() => this.read(0));
        schedule(this);
      }
      return this;
    },

    removeListener(type, listener) {
      $call(Stream.prototype.removeListener, this, type, listener);
      if (type === 'readable' && this.listenerCount(type) === 0) {
        this._readableState.flowing = null;
        if (this.listenerCount('data') > 0) this.resume();
      }
      return this;
    },

    resume() {
      const state = this._readableState;
      if (state.flowing || this.listenerCount('readable') > 0) return this;
      state.flowing = true;
      nextTick(() => (this.emit('resume'), advance(this)));
      return this;
    },

    pause() {
      if (this._readableState.flowing !== false) ((this._readableState.flowing = false), this.emit('pause'));
      return this;
    },

    isPaused() {
      return this._readableState.flowing === false;
    },

    setEncoding(encoding) {
      const state = this._readableState;
      state.decoder = new (require('string_decoder').StringDecoder)(encoding);
      state.buffer = state.buffer.map((chunk) => state.decoder.write(chunk)).filter((text) => text !== '');
      state.length = state.buffer.reduce((length, text) => length + sizeOf(state, text), 0);
      return this;
    },

    unpipe(only) {
      const state = this._readableState,
        removed = state.pipes.filter(({ target }) => !only || target === only);
      state.pipes = state.pipes.filter((pipe) => !removed.includes(pipe));
      if (removed.length > 0 && state.pipes.length === 0) this.pause();
      for (const { target, links } of removed) {
        for (const [emitter, type, listener] of links) emitter.removeListener(type, listener);
        target.emit('unpipe', this);
      }
      return this;
    },

    async *iterator(options) {
      let wake, outcome;
      const notify = () => wake?.();
      const stop = finished(this, { writable: false }, (error) => ((outcome = { error }), notify()));
      this.on('readable', notify);
      try {
        for (;;) {
          const chunk = this.read();
          if (chunk !== null) yield chunk;
          else if (outcome?.error) throw outcome.error;
          else if (outcome) return;
          else await new Promise((resolve) => (wake = resolve));
        }
      } finally {
        if (!outcome && options?.destroyOnReturn !== false) this.destroy();
        else (stop(), this.removeListener('readable', notify));
      }
    },

    [Symbol.asyncIterator]() {
      return this.iterator();
    },

    async toArray() {
      const chunks = [];
      for await (const chunk of this) chunks.push(chunk);
      return chunks;
    },

    async forEach(action) {
      for await (const chunk of this) await action(chunk);
    },

    async reduce(combine, ...total) {
      for await (const chunk of this) total[0] = total.length > 0 ? await combine(total[0], chunk) : chunk;
      return total[0];
    },

    flatMap(expand) {
      return Readable.from(
        (async function* (source) {
          for await (const chunk of source) yield* await expand(chunk);
        })(this),
      );
    },

    map(change) {
      return this.flatMap(async (chunk) => [await change(chunk)]);
    },
    filter(test) {
      return this.flatMap(async (chunk) => ((await test(chunk)) ? [chunk] : []));
    },
    drop(count) {
      return this.filter(() => count-- <= 0);
    },

    take(count) {
      return Readable.from(
        (async function* (source) {
          if (count > 0) for await (const chunk of source) if ((yield chunk, --count <= 0)) return;
        })(this),
      );
    },

    get readableEncoding() {
      return this._readableState?.decoder?.encoding ?? null;
    },
  });
  Object.assign(Readable.prototype, { addListener: Readable.prototype.on, off: Readable.prototype.removeListener });

  Readable.from = (source, options) => {
    if (typeof source === 'string' || source instanceof Uint8Array) source = [source];
    const start = source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator];
    if (!start) throw native.invalidType('iterable', 'an instance of Iterable', source);
    const iterator = $call(start, source);
    const next = async (stream) => {
      const { value, done } = await iterator.next();
      stream.push(done ? null : await value);
    };
    return new Readable({
      objectMode: true,
      highWaterMark: 1,
      ...options,
      read() {
        next(this).catch((error) => this.destroy(error));
      },
      destroy(error, callback) {
        (async () => iterator.return?.())().then(
          () => callback(error),
          (failure) => callback(error ?? failure),
        );
      },
    });
  };

  return Readable;
}
