// `querystring`.
function load({ Array, Number, Object, String, encodeURIComponent }, require, native) {
  // Unlike `decodeURIComponent`, it takes any text.
  const unescape = (text) =>
    `${text}`.replace(/(%[0-9a-f]{2})+/gi, (escapes) =>
      native.decode(native.encode(escapes.replaceAll('%', ''), 'hex')),
    );

  function parse(text, separator, equals, options) {
    const result = Object.create(null),
      decode = options?.decodeURIComponent ?? querystring.unescape;
    if (typeof text !== 'string') return result;
    const { maxKeys = 1000 } = options ?? {};
    equals ||= '=';
    for (const pair of text.split(separator || '&', maxKeys > 0 && maxKeys < 2 ** 32 ? maxKeys : undefined)) {
      if (pair === '') continue;
      const at = pair.indexOf(equals),
        halves = at < 0 ? [pair, ''] : [pair.slice(0, at), pair.slice(at + equals.length)];
      const [key, value] = halves.map((half) => decode(half.replaceAll('+', ' ')));
      if (Array.isArray(result[key])) result[key].push(value);
      else result[key] = key in result ? [result[key], value] : value;
    }
    return result;
  }

  function stringify(object, separator, equals, options) {
    if (typeof object !== 'object' || object === null) return '';
    const escape = options?.encodeURIComponent ?? querystring.escape;
    const text = (value) =>
      ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value) ? escape(String(value)) : '';
    const pairs = Object.entries(object).flatMap(([key, values]) =>
      [values].flat().map((value) => text(key) + (equals || '=') + text(value)),
    );
    return pairs.join(separator || '&');
  }

  const querystring = {
    parse,
    stringify,
    decode: parse,
    encode: stringify,
    escape: (text) => encodeURIComponent(text),
    unescape,
  };
  return querystring;
}
