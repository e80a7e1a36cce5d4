// `tty`, standard input as a stream, and the rarer methods of standard output.
function load({ Number, Object }, require, native) {
  const { inherit, unsupported } = require('internal/checks');
  const process = require('process');
  const CHUNK = 65536;

  const isatty = (fd) => Number.isInteger(fd) && fd >= 0 && native.terminalSize(fd) !== undefined;

  function getColorDepth(env = process.env) {
    if (env.FORCE_COLOR !== undefined) return { '': 4, 1: 4, true: 4, 2: 8, 3: 24 }[env.FORCE_COLOR] ?? 1;
    if (env.NODE_DISABLE_COLORS || env.NO_COLOR || env.TERM === 'dumb') return 1;
    if (/^(truecolor|24bit)$/.test(env.COLORTERM)) return 24;
    return /256/.test(env.TERM) ? 8 : env.TERM || env.COLORTERM ? 4 : 1;
  }

  const outputMethods = {
    getColorDepth,
    hasColors: (count, env) =>
      typeof count === 'number' ? count <= 2 ** getColorDepth(env) : getColorDepth(count) >= 4,
    getWindowSize() {
      return [this.columns, this.rows];
    },
    end(...args) {
      const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
      if (args[0] != null) this.write(...args);
      native.nextTick(() => (callback?.(null), this.emit('finish'), this.emit('close')));
      return this;
    },
    setDefaultEncoding(encoding) {
      const { write } = this;
      if (native.encodingName(encoding) === 'utf8') return this;
      this.write = (chunk, ...rest) =>
        write.call(this, chunk, ...(typeof rest[0] === 'string' ? rest : [encoding, ...rest]));
      return this;
    },
    // Nothing is ever held back, and the standard streams stay open.
    cork() {},
    uncork() {},
    destroy() {
      return this;
    },
  };
  for (const name of ['cursorTo', 'moveCursor', 'clearLine', 'clearScreenDown']) {
    outputMethods[name] = function (...args) {
      return require('readline')[name](this, ...args);
    };
  }

  function makeReadStream() {
    const Readable = require('internal/readable');
    const { Buffer } = require('buffer');

    function ReadStream(fd) {
      Readable.call(this, { highWaterMark: 0 });
      this.fd = fd;
      if (isatty(fd)) this.isTTY = true;
      this.on('resume', () => this._readableState.isReading && this._read());
    }

    // Input is waited for between the turns of the event loop, and only while something wants it. So timers go on, and a
    // script that pauses the stream can end.
    function poll(stream) {
      stream._isPolling = false;
      if (stream.destroyed || stream._isUnreferenced || (stream.isPaused() && stream.listenerCount('readable') === 0))
        return;
      if (!native.awaitInput(stream.fd)) return stream._read();
      let chunk;
      try {
        chunk = Buffer.from(native.call('read', stream.fd, CHUNK, -1));
      } catch (error) {
        return stream.destroy(error);
      }
      stream.push(chunk.length > 0 ? chunk : null);
    }

    inherit(ReadStream, Readable, {
      _read() {
        if (!this._isPolling) native.complete(poll, this);
        this._isPolling = true;
      },
      ref() {
        this._isUnreferenced = false;
        if (this._readableState.isReading) this._read();
        return this;
      },
      unref() {
        this._isUnreferenced = true;
        return this;
      },
      get setRawMode() {
        return this.isTTY && unsupported('tty.ReadStream.setRawMode');
      },
    });
    return ReadStream;
  }

  let ReadStream;
  const WriteStream = unsupported('new tty.WriteStream');
  Object.assign(WriteStream.prototype, outputMethods);
  const tty = {
    isatty,
    WriteStream,
    get ReadStream() {
      return (ReadStream ??= makeReadStream());
    },
  };
  return Object.defineProperty(tty, 'outputMethods', { value: outputMethods });
}
