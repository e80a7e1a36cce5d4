// `buffer`. Each buffer has an `ArrayBuffer` of its own: allocation is cheap enough without a pool.
function load({ Array, ArrayBuffer, BigInt, DataView, Math, Number, Object, Symbol, Uint8Array }, require, native) {
  const {
    checkEncoding,
    checkInteger,
    checkNumber,
    checkString,
    custom,
    invalidValue,
    outOfRange,
  } = require('internal/checks');
  const { invalidType, kindOf } = native;
  const kMaxLength = Number.MAX_SAFE_INTEGER,
    kStringMaxLength = 536870888;
  const { fill, set, subarray } = Uint8Array.prototype;

  class Bytes extends Uint8Array {
    constructor(source, offset, length) {
      super(source, offset, length);
    }
  }

  function Buffer(value, encodingOrOffset, length) {
    return typeof value === 'number' ? alloc(value) : from(value, encodingOrOffset, length);
  }
  Object.setPrototypeOf(Buffer, Uint8Array);
  Buffer.prototype = Bytes.prototype;
  Buffer.prototype.constructor = Buffer;
  Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

  function outOfBounds(name) {
    return native.rangeError(
      'ERR_BUFFER_OUT_OF_BOUNDS',
      name ? `"${name}" is outside of buffer bounds` : 'Attempt to access memory outside buffer bounds',
    );
  }

  function checkBytes(value, name) {
    if (!(value instanceof Uint8Array)) throw invalidType(name, 'an instance of Buffer or Uint8Array', value);
    return value;
  }

  function from(value, encodingOrOffset, length) {
    if (typeof value === 'string')
      return new Bytes(native.encode(value, typeof encodingOrOffset === 'string' ? encodingOrOffset : ''));
    if (kindOf(value) === 'ArrayBuffer') {
      const offset = +encodingOrOffset || 0,
        room = value.byteLength - offset;
      if (room < 0) throw outOfBounds('offset');
      if (length > room) throw outOfBounds('length');
      return new Bytes(value, offset, length === undefined ? length : Math.max(0, +length || 0));
    }
    if (typeof value === 'object' && value !== null) {
      const inner = value.valueOf?.();
      if (inner != null && inner !== value && (typeof inner === 'string' || typeof inner === 'object'))
        return from(inner, encodingOrOffset, length);
      if (value.length !== undefined || kindOf(value) === 'DataView') {
        const copy = new Bytes(typeof value.length === 'number' && value.length > 0 ? value.length : 0);
        if (copy.length > 0) $call(set, copy, value);
        return copy;
      }
      if (value.type === 'Buffer' && Array.isArray(value.data)) return from(value.data);
      const primitive = value[Symbol.toPrimitive]?.('string');
      if (typeof primitive === 'string') return from(primitive, encodingOrOffset);
    }
    throw invalidType(
      'first argument',
      'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object',
      value,
    );
  }

  function alloc(size, filler, encoding) {
    if (!(checkNumber(size, 'size') >= 0 && size <= kMaxLength))
      throw outOfRange('size', `>= 0 && <= ${kMaxLength}`, size);
    const buffer = new Bytes(size);
    return filler === undefined || size === 0 ? buffer : buffer.fill(filler, 0, buffer.length, encoding);
  }

  const allocUnsafe = (size) => alloc(size);
  Object.assign(Buffer, {
    poolSize: 65536,
    from,
    alloc,
    allocUnsafe,
    allocUnsafeSlow: allocUnsafe,
    of: (...bytes) => from(bytes),
    copyBytesFrom(view, offset = 0, length = view.length) {
      const { buffer } = $call(Uint8Array.prototype.slice, view, offset, offset + length);
      return new Bytes(buffer);
    },
    isBuffer: (value) => value instanceof Buffer,
    isEncoding: (name) => native.encodingName(name) !== undefined,
    compare: (first, second) => native.compare(checkBytes(first, 'buf1'), checkBytes(second, 'buf2')),
    concat(list, length) {
      if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
      let total = 0;
      for (let i = 0; i < list.length; i++)
        total += (list[i] instanceof Uint8Array ? list[i] : checkBytes(list[i], `list[${i}]`)).length;
      const whole = new Bytes(length === undefined || list.length === 0 ? total : checkInteger(length, 'length', 0));
      for (let i = 0, offset = 0; i < list.length; i++) offset += copyBytes(list[i], whole, offset, 0, list[i].length);
      return whole;
    },
    byteLength(value, encoding) {
      if (typeof value === 'string') return native.byteLength(value, encoding && native.encodingName(encoding));
      if (ArrayBuffer.isView(value) || kindOf(value) === 'ArrayBuffer') return value.byteLength;
      throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
    },
  });

  function copyBytes(source, target, at, start, end) {
    const count = Math.min(end - start, source.length - start, target.length - at);
    if (count <= 0) return 0;
    $call(set, target, count === source.length ? source : $call(subarray, source, start, start + count), at);
    return count;
  }

  function search(buffer, value, start, encoding, backward) {
    if (typeof start === 'string') [start, encoding] = [undefined, start];
    start = Math.trunc(+start);
    if (Number.isNaN(start)) start = backward ? buffer.length : 0;
    if (start < 0 && (start += buffer.length) < 0 && backward) return -1;
    if (typeof value !== 'number' && typeof value !== 'string' && !(value instanceof Uint8Array))
      throw invalidType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
    return native.search(buffer, value, start, backward, encoding);
  }

  function swap(buffer, size) {
    if (buffer.length % size !== 0)
      throw native.rangeError('ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${8 * size}-bits`);
    for (let start = 0; start < buffer.length; start += size) {
      for (let low = start, high = start + size - 1; low < high; low++, high--)
        [buffer[low], buffer[high]] = [buffer[high], buffer[low]];
    }
    return buffer;
  }

  function position(value, name, otherwise) {
    const index = value === undefined ? otherwise : Math.floor(+value) || 0;
    if (index < 0) throw outOfRange(name, '>= 0', index);
    return index;
  }

  const methods = {
    toString(encoding, start, end) {
      return native.decode(this, encoding, start, end);
    },
    write(text, offset, length, encoding) {
      if (typeof offset === 'string') [offset, length, encoding] = [0, undefined, offset];
      else if (typeof length === 'string') [length, encoding] = [undefined, length];
      offset = offset === undefined ? 0 : checkInteger(offset, 'offset', 0, this.length);
      length = length === undefined ? this.length : checkInteger(length, 'length', 0, this.length);
      return native.encodeInto(this, checkString(text, 'string'), encoding, offset, length);
    },
    fill(value, start, end, encoding) {
      if (typeof start === 'string') [start, end, encoding] = [0, undefined, start];
      else if (typeof end === 'string') [end, encoding] = [undefined, end];
      start = start === undefined ? 0 : checkInteger(start, 'offset', 0);
      end = end === undefined ? this.length : checkInteger(end, 'end', 0, this.length);
      if (value === '' || (typeof value !== 'string' && !ArrayBuffer.isView(value)))
        return $call(fill, this, value & 255, start, end);
      const pattern =
        typeof value === 'string'
          ? from(value, checkEncoding(encoding))
          : new Bytes(value.buffer, value.byteOffset, value.byteLength);
      if (pattern.length === 0) throw invalidValue('value', value);
      let done = copyBytes(pattern, this, start, 0, end - start);
      for (; start + done < end; done *= 2) this.copyWithin(start + done, start, Math.min(start + done, end - done));
      return this;
    },
    copy(target, at, start, end) {
      checkBytes(target, 'target');
      if (start > this.length) throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, start);
      return copyBytes(
        this,
        target,
        position(at, 'targetStart', 0),
        position(start, 'sourceStart', 0),
        position(end, 'sourceEnd', this.length),
      );
    },
    equals(other) {
      return checkBytes(other, 'otherBuffer').length === this.length && native.compare(this, other) === 0;
    },
    compare(target, targetStart, targetEnd, start, end) {
      return native.compare(
        $call(subarray, this, start, end),
        $call(subarray, checkBytes(target, 'target'), targetStart, targetEnd),
      );
    },
    indexOf(value, start, encoding) {
      return search(this, value, start, encoding, false);
    },
    lastIndexOf(value, start, encoding) {
      return search(this, value, start, encoding, true);
    },
    includes(value, start, encoding) {
      return search(this, value, start, encoding, false) >= 0;
    },
    slice(start, end) {
      return $call(subarray, this, start, end);
    },
    swap16() {
      return swap(this, 2);
    },
    swap32() {
      return swap(this, 4);
    },
    swap64() {
      return swap(this, 8);
    },
    toJSON() {
      return { type: 'Buffer', data: Array.from(this) };
    },
    [custom](depth, options) {
      const shown = Math.min(this.length, exports.INSPECT_MAX_BYTES),
        more = this.length - shown;
      const parts = [
        native.decode(this, 'hex', 0, shown).replace(/..(?!$)/g, '$& ') +
          (more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''),
      ];
      // Listing the keys lists every index too.
      for (const key of this.length <= 4096 ? Object.keys(this).slice(this.length) : [])
        parts.push(`${key}: ${native.inspect(this[key], options)}`);
      return `<${this.constructor.name} ${parts.filter((part) => part).join(', ')}>`;
    },
  };
  methods.toLocaleString = methods.toString;
  methods.inspect = methods[custom];

  for (const encoding of ['utf8', 'latin1', 'ascii', 'hex', 'base64', 'base64url', 'ucs2']) {
    methods[`${encoding}Slice`] = function (start, end) {
      return native.decode(this, encoding, start, end);
    };
    methods[`${encoding}Write`] = function (text, offset, length = this.length) {
      return native.encodeInto(this, text, encoding, offset, length);
    };
  }

  function checkPlace(buffer, offset, size) {
    if (typeof offset === 'number' && buffer[offset] !== undefined && buffer[offset + size - 1] !== undefined) return;
    if (Math.floor(checkNumber(offset, 'offset')) !== offset) throw outOfRange('offset', 'an integer', offset);
    throw buffer.length < size ? outOfBounds() : outOfRange('offset', `>= 0 and <= ${buffer.length - size}`, offset);
  }

  // By the number of bytes.
  const SPANS = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

  function readInteger(buffer, offset, size, isSigned, isLittle) {
    checkPlace(buffer, offset, size);
    let value = 0;
    for (let i = 0; i < size; i++) value = value * 256 + buffer[isLittle ? offset + size - 1 - i : offset + i];
    return isSigned && value >= SPANS[size] / 2 ? value - SPANS[size] : value;
  }

  function writeInteger(buffer, value, offset, size, isSigned, isLittle) {
    const min = isSigned ? -SPANS[size] / 2 : 0,
      max = min + SPANS[size] - 1;
    value = +value;
    if (value < min || value > max)
      throw outOfRange('value', size > 4 ? wideRange(size, isSigned, '') : `>= ${min} and <= ${max}`, value);
    checkPlace(buffer, offset, size);
    for (let i = 0, rest = Math.trunc(value); i < size; i++, rest = Math.floor(rest / 256))
      buffer[isLittle ? offset + i : offset + size - 1 - i] = rest;
    return offset + size;
  }

  function wideRange(size, isSigned, n) {
    const limit = `2${n} ** ${8 * size - isSigned}${n}`;
    return `>= ${isSigned ? `-(${limit})` : `0${n}`} and < ${limit}`;
  }

  function checkSize(size) {
    if (!(checkNumber(size, 'byteLength') >= 1 && size <= 6)) throw outOfRange('byteLength', '>= 1 and <= 6', size);
    return size;
  }

  function define(name, read, write) {
    for (const spelling of [name, name.replace('UInt', 'Uint')])
      [methods[`read${spelling}`], methods[`write${spelling}`]] = [read, write];
  }

  const scratch = new DataView(new ArrayBuffer(8)),
    scratchBytes = new Uint8Array(scratch.buffer);
  function defineWide(name, size, type, isLittle, convert) {
    const get = scratch[`get${type}`],
      put = scratch[`set${type}`];
    define(
      name,
      function (offset = 0) {
        checkPlace(this, offset, size);
        for (let i = 0; i < size; i++) scratchBytes[i] = this[offset + i];
        return $call(get, scratch, 0, isLittle);
      },
      function (value, offset = 0) {
        $call(put, scratch, 0, convert(value), isLittle);
        checkPlace(this, offset, size);
        for (let i = 0; i < size; i++) this[offset + i] = scratchBytes[i];
        return offset + size;
      },
    );
  }

  for (const [order, isLittle] of [
    ['BE', false],
    ['LE', true],
  ]) {
    for (const [type, isSigned] of [
      ['UInt', false],
      ['Int', true],
    ]) {
      for (const size of [1, 2, 4]) {
        define(
          `${type}${8 * size}${size > 1 ? order : ''}`,
          function (offset = 0) {
            return readInteger(this, offset, size, isSigned, isLittle);
          },
          function (value, offset = 0) {
            return writeInteger(this, value, offset, size, isSigned, isLittle);
          },
        );
      }
      define(
        type + order,
        function (offset, size) {
          return readInteger(this, offset, checkSize(size), isSigned, isLittle);
        },
        function (value, offset, size) {
          return writeInteger(this, value, offset, checkSize(size), isSigned, isLittle);
        },
      );
      defineWide(`Big${type}64${order}`, 8, isSigned ? 'BigInt64' : 'BigUint64', isLittle, (value) => {
        if ((isSigned ? BigInt.asIntN : BigInt.asUintN)(64, value) !== value)
          throw outOfRange('value', wideRange(8, isSigned, 'n'), value);
        return value;
      });
    }
    defineWide(`Float${order}`, 4, 'Float32', isLittle, Number);
    defineWide(`Double${order}`, 8, 'Float64', isLittle, Number);
  }
  Object.assign(Buffer.prototype, methods);

  const invalidCharacter = (message) =>
    new (require('internal/event_target').DOMException)(message, 'InvalidCharacterError');

  function btoa(data) {
    if (/[^\0-\xff]/.test((data = `${data}`))) throw invalidCharacter('Invalid character');
    return native.decode(native.encode(data, 'latin1'), 'base64');
  }

  function atob(data) {
    let digits = `${data}`.replace(/[\t\n\f\r ]/g, '');
    if (digits.length % 4 === 0)
      digits = digits.slice(0, digits.endsWith('==') ? -2 : digits.endsWith('=') ? -1 : undefined);
    if (/[^A-Za-z0-9+/]/.test(digits)) throw invalidCharacter('Invalid character');
    if (digits.length % 4 === 1) throw invalidCharacter('The string to be decoded is not correctly encoded.');
    return native.decode(native.encode(digits, 'base64'), 'latin1');
  }

  const exports = {
    Buffer,
    atob,
    btoa,
    kMaxLength,
    kStringMaxLength,
    isUtf8: native.isUtf8,
    isAscii: (bytes) => !/[^\0-\x7f]/.test(native.decode(bytes, 'latin1')),
    transcode: (bytes, source, target) => from(native.decode(bytes, source), target),
    constants: { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: kStringMaxLength },
    INSPECT_MAX_BYTES: 50,
  };
  native.defer(exports, 'internal/unsupported', 'Blob', 'File');
  return exports;
}
