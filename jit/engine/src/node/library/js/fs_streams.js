// Files as streams.
function load({ Math, Symbol }, require, native) {
  const { inherit } = require('internal/checks');
  const { Buffer } = require('buffer');
  const { Readable, Writable } = require('stream');
  const fs = require('fs')[Symbol.for('nodejs.fs.operations')];

  function attempt(work, callback) {
    try {
      native.complete(callback, null, work());
    } catch (error) {
      native.complete(callback, error);
    }
  }

  function setUp(stream, Base, path, options, usualFlags) {
    options = typeof options === 'string' ? { encoding: options } : (options ?? {});
    const { fd, flags = usualFlags, mode, start, end = 1 / 0, autoClose = true, encoding } = options;
    stream._handle = typeof fd === 'object' ? fd : undefined;
    stream.fd = stream._handle?.fd ?? (typeof fd === 'number' ? fd : null);
    [stream.path, stream.flags, stream.mode, stream.start] = [path, flags, mode, start];
    if (Base === Readable) stream.end = end;
    Base.call(stream, { ...options, defaultEncoding: encoding, autoDestroy: autoClose });
  }

  const shared = {
    _construct(callback) {
      if (this.fd !== null) return callback();
      attempt(
        () => (this.fd = fs.open(this.path, this.flags, this.mode)),
        (error, fd) => {
          callback(error);
          if (!error) (this.emit('open', fd), this.emit('ready'));
        },
      );
    },
    _destroy(error, callback) {
      const { fd } = this;
      this.fd = null;
      attempt(
        () => (this._handle ? this._handle.close() : fd !== null && fs.close(fd)),
        (failure) => callback(error ?? failure),
      );
    },
    close(callback) {
      if (callback) this.closed ? native.nextTick(callback) : this.once('close', callback);
      if (this.writable) this.end();
      else if (!this._writableState?.ending) this.destroy();
    },
    get pending() {
      return this.fd === null;
    },
  };

  function ReadStream(path, options) {
    if (!(this instanceof ReadStream)) return new ReadStream(path, options);
    this.bytesRead = 0;
    setUp(this, Readable, path, options, 'r');
  }
  inherit(ReadStream, Readable, shared);
  ReadStream.prototype._read = function (size) {
    const position = (this.start ?? 0) + this.bytesRead,
      length = Math.max(0, Math.min(size, this.end + 1 - position));
    attempt(
      () => Buffer.from(native.call('read', this.fd, length, this.start === undefined ? -1 : position)),
      (error, chunk) => {
        if (error) return this.destroy(error);
        this.bytesRead += chunk.length;
        this.push(chunk.length > 0 ? chunk : null);
      },
    );
  };

  function WriteStream(path, options) {
    if (!(this instanceof WriteStream)) return new WriteStream(path, options);
    this.bytesWritten = 0;
    setUp(this, Writable, path, options, 'w');
  }
  inherit(WriteStream, Writable, shared);
  WriteStream.prototype._write = function (chunk, encoding, callback) {
    const position = this.start === undefined ? null : this.start + this.bytesWritten;
    attempt(
      () => (this.bytesWritten += fs.write(this.fd, chunk, { position })),
      (error) => callback(error),
    );
  };
  WriteStream.prototype._writev = function (writes, callback) {
    this._write(Buffer.concat(writes.map((write) => write.chunk)), 'buffer', callback);
  };

  return {
    ReadStream,
    WriteStream,
    createReadStream: (path, options) => new ReadStream(path, options),
    createWriteStream: (path, options) => new WriteStream(path, options),
  };
}
