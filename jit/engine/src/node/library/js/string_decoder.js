// `string_decoder`: decoding a stream of bytes without splitting a character.
function load({ ArrayBuffer, Math, Object, Uint8Array }, require, native) {
  const { checkEncoding } = require('internal/checks');
  const NONE = new Uint8Array(0);

  // How many bytes at the end may start a character that is not whole yet.
  function unfinished(bytes, encoding) {
    const { length } = bytes;
    if (encoding.startsWith('base64')) return length % 3;
    if (encoding === 'utf16le') return (length % 2) + ((bytes[length - (length % 2) - 1] & 0xfc) === 0xd8 ? 2 : 0);
    for (let back = 1; encoding === 'utf8' && back <= Math.min(3, length); back++) {
      const ones = Math.clz32(~(bytes[length - back] << 24));
      if (ones !== 1) return ones > back && ones <= 4 ? back : 0;
    }
    return 0;
  }

  function StringDecoder(encoding) {
    this.encoding = checkEncoding(encoding);
    Object.defineProperty(this, '_held', { value: NONE, writable: true });
  }

  StringDecoder.prototype.write = function write(chunk) {
    if (typeof chunk === 'string') return chunk;
    if (!ArrayBuffer.isView(chunk))
      throw native.invalidType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
    let bytes = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    if (this._held.length > 0) {
      const joined = new Uint8Array(this._held.length + bytes.length);
      joined.set(this._held);
      joined.set(bytes, this._held.length);
      bytes = joined;
    }
    const end = bytes.length - unfinished(bytes, this.encoding);
    this._held = end < bytes.length ? bytes.slice(end) : NONE;
    return native.decode(bytes, this.encoding, 0, end);
  };

  StringDecoder.prototype.end = function end(chunk) {
    const text = (chunk === undefined ? '' : this.write(chunk)) + native.decode(this._held, this.encoding);
    this._held = NONE;
    return text;
  };

  return { StringDecoder };
}
