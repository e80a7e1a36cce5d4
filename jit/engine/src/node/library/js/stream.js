// `stream`, with the streams that have both sides.
function load({ Object, Promise, Symbol }, require, native) {
  const { inherit } = require('internal/checks');
  const { Stream, addAbortSignal, finished, limitsOf, missing } = require('internal/stream_base');
  const Readable = require('internal/readable'),
    Writable = require('internal/writable');
  const { pipeline } = require('internal/pipeline');

  function Duplex(options) {
    if (!(this instanceof Duplex)) return new Duplex(options);
    Readable.call(this, options);
    Writable.call(this, options);
    this.allowHalfOpen = options?.allowHalfOpen !== false;
  }
  inherit(Duplex, Readable, Writable.prototype);
  Duplex.prototype.constructor = Duplex;

  function Transform(options) {
    if (!(this instanceof Transform)) return new Transform(options);
    Duplex.call(this, options);
    if (options?.transform) this._transform = options.transform;
    if (options?.flush) this._flush = options.flush;
    // A subclass may have a `_final` of its own, so flushing hangs on the event.
    this.on('prefinish', () => {
      const done = (error, last) => (error ? this.destroy(error) : (last != null && this.push(last), this.push(null)));
      if (this._flush) this._flush(done);
      else done();
    });
  }
  inherit(Transform, Duplex, {
    _transform() {
      throw missing('_transform');
    },

    // A write is complete only once the readable side has room for more.
    _write(chunk, encoding, callback) {
      const state = this._readableState,
        { length } = state;
      this._transform(chunk, encoding, (error, output) => {
        if (error) return callback(error);
        if (output != null) this.push(output);
        if (this.writableEnded || state.length === length || state.length < state.highWaterMark) callback();
        else this._heldWrite = callback;
      });
    },

    _read() {
      const callback = this._heldWrite;
      this._heldWrite = undefined;
      callback?.();
    },
  });

  function PassThrough(options) {
    if (!(this instanceof PassThrough)) return new PassThrough(options);
    Transform.call(this, options);
  }
  inherit(PassThrough, Transform, { _transform: (chunk, encoding, callback) => callback(null, chunk) });

  const promised = (start) =>
    new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));
  const promises = {
    finished: (stream, options) => promised((done) => finished(stream, options ?? {}, done)),
    pipeline: (...stages) => promised((done) => pipeline(...stages, done)),
  };
  const promisified = Symbol.for('nodejs.util.promisify.custom');
  [pipeline[promisified], finished[promisified]] = [promises.pipeline, promises.finished];

  return Object.assign(Stream, {
    Stream,
    Readable,
    Writable,
    Duplex,
    Transform,
    PassThrough,
    pipeline,
    finished,
    addAbortSignal,
    promises,
    isReadable: (stream) => stream.readable,
    isWritable: (stream) => stream.writable,
    isErrored: (stream) => !!stream.errored,
    getDefaultHighWaterMark: (objectMode) => limitsOf({ objectMode }).highWaterMark,
  });
}
