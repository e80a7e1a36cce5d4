// `crypto`: hashes and random values.
function load({ ArrayBuffer, Error, Object, Promise }, require, native) {
  const { checkFunction, checkInteger, checkString, outOfRange, unsupported } = require('internal/checks');
  const { Buffer } = require('buffer');
  const ALGORITHMS = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512', 'sha512-224', 'sha512-256'];

  const plainName = (algorithm) =>
    checkString(algorithm, 'algorithm')
      .toLowerCase()
      .replace(/^rsa|[-/]/g, '');
  const encoded = (bytes, encoding) =>
    native.encodingName(encoding) ? native.decode(bytes, encoding) : Buffer.from(bytes);
  const viewOf = (data) =>
    ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
  const exception = (message, name) => new (require('internal/event_target').DOMException)(message, name);

  function start(algorithm) {
    const state = native.startHash(plainName(algorithm));
    if (state === undefined) throw new Error('Digest method not supported');
    return state;
  }

  class Hash {
    #state;

    constructor(algorithm) {
      this.#state = algorithm instanceof Hash ? native.copyHash(algorithm.#open()) : start(algorithm);
    }

    #open() {
      if (this.#state === undefined) throw native.error('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
      return this.#state;
    }

    update(data, encoding) {
      native.updateHash(this.#open(), data, native.encodingName(encoding));
      return this;
    }

    digest(encoding) {
      const bytes = native.finishHash(this.#open());
      this.#state = undefined;
      return encoded(bytes, encoding);
    }

    copy() {
      return new Hash(this);
    }
  }

  const hash = (algorithm, data, encoding = 'hex') =>
    new Hash(algorithm).update(data).digest(encoding?.outputEncoding ?? encoding);

  // RFC 2104.
  class Hmac {
    #inner;
    #outer;

    constructor(algorithm, key) {
      const size = /384|512/.test(algorithm) ? 128 : 64,
        block = Buffer.alloc(size),
        bytes = viewOf(key);
      block.set(bytes.length > size ? hash(algorithm, bytes, 'buffer') : bytes);
      [this.#inner, this.#outer] = [0x36, 0x5c].map((pad) =>
        new Hash(algorithm).update(block.map((byte) => byte ^ pad)),
      );
    }

    update(data, encoding) {
      this.#inner.update(data, encoding);
      return this;
    }

    digest(encoding) {
      return this.#outer.update(this.#inner.digest()).digest(encoding);
    }
  }

  // A hash is also a stream. It becomes one only when it is used as one.
  for (const { prototype } of [Hash, Hmac]) {
    for (const name of ['on', 'once', 'emit', 'write', 'end', 'read', 'pipe', 'setEncoding']) {
      prototype[name] = function (...args) {
        const { Transform } = require('stream'),
          { update, digest } = prototype;
        Object.setPrototypeOf(this, Object.assign(Object.create(Transform.prototype), { update, digest }));
        Transform.call(this, {
          transform: (chunk, encoding, done) => (this.update(chunk), done()),
          flush: (done) => done(null, this.digest()),
        });
        return this[name](...args);
      };
    }
  }

  function deliver(value, callback) {
    return callback === undefined ? value : native.complete(checkFunction(callback, 'callback'), null, value);
  }

  // Small amounts are cut from a pool, which saves a request to the host for each.
  const POOL = 1024;
  let pool = new ArrayBuffer(0);
  let used = 0;

  function randomBytes(size, callback) {
    if (checkInteger(size, 'size', 0, 2 ** 31 - 1) > pool.byteLength - used) {
      if (size >= POOL) return deliver(Buffer.from(native.randomBytes(size)), callback);
      [pool, used] = [native.randomBytes(POOL), 0];
    }
    return deliver(Buffer.from(pool.slice(used, (used += size))), callback);
  }

  function randomFillSync(target, offset = 0, size = target.length ?? target.byteLength) {
    const unit = target.BYTES_PER_ELEMENT ?? 1,
      part = viewOf(target).subarray(offset * unit, (offset + size) * unit);
    part.set(randomBytes(part.length));
    return target;
  }

  function randomInt(...args) {
    const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined,
      [min, max] = args.length > 1 ? args : [0, args[0]];
    const range = checkInteger(max, 'max') - checkInteger(min, 'min'),
      SPAN = 2 ** 48;
    if (range <= 0) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
    if (range >= SPAN) throw outOfRange('max - min', `<= ${SPAN - 1}`, range);
    // Draws from the last, partial multiple of the range would favour small numbers.
    for (;;) {
      const drawn = randomBytes(6).readUIntBE(0, 6);
      if (drawn < SPAN - (SPAN % range)) return deliver(min + (drawn % range), callback);
    }
  }

  function randomUUID() {
    const bytes = randomBytes(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = bytes.toString('hex');
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }

  function getRandomValues(array) {
    if (native.kindOf(array) !== 'TypedArray' || /^Float/.test(array.constructor.name)) {
      throw exception('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
    }
    if (array.byteLength > 65536) throw exception('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
    return randomFillSync(array);
  }

  const subtle = {
    digest: (algorithm, data) =>
      new Promise((resolve) => {
        const name = algorithm?.name ?? algorithm;
        if (!/^SHA-(1|256|384|512)$/i.test(name)) throw exception('Unrecognized algorithm name', 'NotSupportedError');
        native.complete(resolve, hash(name, viewOf(data), 'buffer').buffer);
      }),
  };
  const webcrypto = { getRandomValues, randomUUID, subtle };

  const crypto = {
    Hash,
    Hmac,
    hash,
    randomBytes,
    randomFillSync,
    randomInt,
    randomUUID,
    getRandomValues,
    webcrypto,
    subtle,
    createHash: (algorithm) => new Hash(algorithm),
    createHmac: (algorithm, key) => new Hmac(algorithm, key),
    getHashes: () => [...ALGORITHMS],
    getFips: () => 0,
    randomFill: (...args) => deliver(randomFillSync(...args.slice(0, -1)), args.at(-1)),
    timingSafeEqual(first, second) {
      [first, second] = [viewOf(first), viewOf(second)];
      if (first.length !== second.length)
        throw native.rangeError('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
      return first.reduce((difference, byte, index) => difference | (byte ^ second[index]), 0) === 0;
    },
    constants: {},
  };
  const ABSENT =
    'KeyObject createCipheriv createDecipheriv createECDH createPrivateKey createPublicKey createSecretKey createSign createVerify ' +
    'generateKeyPair generateKeyPairSync hkdf hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync sign verify';
  for (const name of ABSENT.split(' ')) crypto[name] = unsupported(`crypto.${name}`);
  for (const name of 'decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign verify'.split(' '))
    subtle[name] = unsupported(`crypto.subtle.${name}`);
  return Object.defineProperty(crypto, 'globals', { value: { crypto: webcrypto } });
}
