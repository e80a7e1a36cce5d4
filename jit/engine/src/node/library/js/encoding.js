// `TextEncoder` and `TextDecoder`, for UTF-8, UTF-16 and windows-1252.
function load({ ArrayBuffer, Uint8Array }, require, native) {
  const { custom, showAs, webClass } = require('internal/checks');
  const { StringDecoder } = require('string_decoder');

  const LABELS = [
    ['utf-8', /^(utf-?8|unicode-1-1-utf-8)$/],
    ['utf-16le', /^(utf-16(le)?|ucs-2|unicode)$/],
    ['utf-16be', /^utf-16be$/],
    ['windows-1252', /^(windows-1252|cp1252|latin1|l1|iso-?8859-1|(us-)?ascii)$/],
  ];
  // What the bytes from 0x80 to 0x9f stand for.
  const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

  class TextEncoder {
    get encoding() {
      return 'utf-8';
    }

    encode(text = '') {
      return new Uint8Array(native.encode(`${text}`));
    }

    encodeInto(text, target) {
      if (!(target instanceof Uint8Array)) throw native.invalidType('dest', 'an instance of Uint8Array', target);
      const written = native.encodeInto(target, text, 'utf8', 0, target.length);
      return { read: native.decode(target, 'utf8', 0, written).length, written };
    }

    [custom]() {
      return { encoding: 'utf-8' };
    }
  }

  class TextDecoder {
    #encoding;
    #fatal;
    #ignoreBOM;
    #decoder;
    #hasStarted = false;
    // The first half of a UTF-16 unit.
    #odd = [];

    constructor(label = 'utf-8', options) {
      this.#encoding = LABELS.find((known) => known[1].test(`${label}`.trim().toLowerCase()))?.[0];
      if (!this.#encoding)
        throw native.rangeError('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`);
      this.#fatal = !!options?.fatal;
      this.#ignoreBOM = !!options?.ignoreBOM;
      this.#decoder = new StringDecoder(this.#encoding === 'utf-8' ? 'utf8' : 'utf16le');
    }

    get encoding() {
      return this.#encoding;
    }
    get fatal() {
      return this.#fatal;
    }
    get ignoreBOM() {
      return this.#ignoreBOM;
    }

    decode(input = new Uint8Array(0), options) {
      if (native.kindOf(input) === 'ArrayBuffer') input = new Uint8Array(input);
      if (!ArrayBuffer.isView(input))
        throw native.invalidType('input', 'an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView', input);
      if (this.#encoding === 'windows-1252')
        return native.decode(input, 'latin1').replace(/[\x80-\x9f]/g, (c) => WINDOWS_1252[c.charCodeAt(0) - 0x80]);
      const isLast = !options?.stream;
      const text = this.#encoding === 'utf-8' ? this.#fromUtf8(input, isLast) : this.#fromUtf16(input, isLast);
      const isFirst = !this.#hasStarted;
      this.#hasStarted = !isLast && (this.#hasStarted || text !== '');
      return isFirst && !this.#ignoreBOM && text[0] === '\ufeff' ? text.slice(1) : text;
    }

    #refuse() {
      throw native.typeError(
        'ERR_ENCODING_INVALID_ENCODED_DATA',
        `The encoded data was not valid for encoding ${this.#encoding}`,
      );
    }

    #fromUtf8(input, isLast) {
      const held = this.#decoder._held;
      const text = !isLast
        ? this.#decoder.write(input)
        : held.length > 0
          ? this.#decoder.end(input)
          : native.decode(input);
      if (this.#fatal && text.includes('\ufffd')) {
        const bytes = Uint8Array.from([...held, ...new Uint8Array(input.buffer, input.byteOffset, input.byteLength)]);
        if (!native.isUtf8(bytes.subarray(0, bytes.length - this.#decoder._held.length))) this.#refuse();
      }
      return text;
    }

    #fromUtf16(input, isLast) {
      const all = new Uint8Array(this.#odd.length + input.byteLength);
      all.set(this.#odd);
      all.set(new Uint8Array(input.buffer, input.byteOffset, input.byteLength), this.#odd.length);
      const bytes = all.subarray(0, all.length - (all.length % 2));
      this.#odd = all.slice(bytes.length);
      if (this.#encoding === 'utf-16be')
        for (let i = 0; i < bytes.length; i += 2) [bytes[i], bytes[i + 1]] = [bytes[i + 1], bytes[i]];
      let text = isLast ? this.#decoder.end(bytes) : this.#decoder.write(bytes);
      if (isLast && this.#odd.length > 0) [text, this.#odd] = [`${text}\ud800`, []];
      if (this.#fatal && !text.isWellFormed()) this.#refuse();
      return text.toWellFormed();
    }

    [custom](depth, options) {
      return showAs(
        'TextDecoder',
        { encoding: this.encoding, fatal: this.fatal, ignoreBOM: this.ignoreBOM },
        depth,
        options,
      );
    }
  }

  webClass(TextEncoder);
  webClass(TextDecoder);
  return { TextEncoder, TextDecoder };
}
