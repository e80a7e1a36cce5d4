// `URL` and `URLSearchParams`.
function load({ Object, Symbol, encodeURIComponent }, require, native) {
  const { checkFunction, custom, showAs, webClass } = require('internal/checks');
  const PARTS = [
    'href',
    'origin',
    'protocol',
    'username',
    'password',
    'host',
    'hostname',
    'port',
    'pathname',
    'search',
    'hash',
  ];

  const text = (value) => `${value}`.toWellFormed();
  const escape = (value) =>
    encodeURIComponent(value).replace(/%20|[!'()~]/g, (found) =>
      found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
    );

  function parsePairs(query) {
    const unescape = (half) => (/[%+]/.test(half) ? require('querystring').unescape(half.replaceAll('+', ' ')) : half);
    return query
      .replace(/^\?/, '')
      .split('&')
      .filter((pair) => pair !== '')
      .map((pair) => {
        const at = pair.indexOf('=');
        return at < 0 ? [unescape(pair), ''] : [unescape(pair.slice(0, at)), unescape(pair.slice(at + 1))];
      });
  }

  // Gives parameters their pairs from a URL's query, and the function that tells the URL of a change.
  let attach;

  class URLSearchParams {
    #pairs = [];
    #onChange;

    constructor(source) {
      if (Object(source) !== source) this.#pairs = parsePairs(source === undefined ? '' : text(source));
      else
        for (const pair of source[Symbol.iterator] ? source : Object.entries(source)) {
          const halves = Object(pair) === pair && pair[Symbol.iterator] ? [...pair] : [];
          if (halves.length !== 2)
            throw native.typeError('ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple');
          this.#pairs.push(halves.map(text));
        }
    }

    #change(pairs) {
      this.#pairs = pairs;
      this.#onChange?.();
    }

    #matcher(name, value) {
      [name, value] = [text(name), value === undefined ? value : text(value)];
      return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
    }

    get size() {
      return this.#pairs.length;
    }

    append(name, value) {
      this.#pairs.push([text(name), text(value)]);
      this.#change(this.#pairs);
    }

    delete(name, value) {
      const matches = this.#matcher(name, value);
      this.#change(this.#pairs.filter((pair) => !matches(pair)));
    }

    get(name) {
      return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
    }
    getAll(name) {
      return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
    }
    has(name, value) {
      return this.#pairs.some(this.#matcher(name, value));
    }

    set(name, value) {
      const matches = this.#matcher(name),
        first = this.#pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = text(value);
      this.#change(this.#pairs.filter((pair) => pair === first || !matches(pair)));
    }

    sort() {
      this.#change(this.#pairs.sort((a, b) => (a[0] > b[0]) - (a[0] < b[0])));
    }
    *entries() {
      for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
    }
    *keys() {
      for (const pair of this.entries()) yield pair[0];
    }
    *values() {
      for (const pair of this.entries()) yield pair[1];
    }

    forEach(callback, receiver) {
      checkFunction(callback, 'callback');
      for (const [name, value] of this.entries()) $call(callback, receiver, value, name, this);
    }

    toString() {
      return this.#pairs.map((pair) => `${escape(pair[0])}=${escape(pair[1])}`).join('&');
    }

    [custom](depth, options) {
      if (depth < 0) return '[Object]';
      const shown = this.#pairs.map((pair) => pair.map((half) => native.inspect(half, options)).join(' => '));
      if (shown.length === 0) return 'URLSearchParams {}';
      const isLong = native.width(shown.join(', ')) > options.breakLength;
      return isLong ? `URLSearchParams {\n  ${shown.join(',\n  ')} }` : `URLSearchParams { ${shown.join(', ')} }`;
    }

    static {
      attach = (parameters, query, onChange = parameters.#onChange) => {
        [parameters.#pairs, parameters.#onChange] = [parsePairs(query), onChange];
        return parameters;
      };
    }
  }
  Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, {
    value: URLSearchParams.prototype.entries,
    writable: true,
    configurable: true,
  });

  function parse(input, base) {
    const parts = native.parseUrl(input, base);
    if (parts) return parts;
    throw Object.assign(
      native.typeError('ERR_INVALID_URL', 'Invalid URL'),
      { input: `${input}` },
      base !== undefined && { base: `${base}` },
    );
  }

  class URL {
    #parts;
    #parameters;
    // The query is written from the parameters only when it is read, or a loop of appends would be quadratic.
    #isStale = false;

    constructor(input, base = undefined) {
      this.#parts = parse(input, base);
    }

    #current() {
      if (this.#isStale) this.#parts = native.changeUrl(this.#parts[0], 'search', `${this.#parameters}`);
      this.#isStale = false;
      return this.#parts;
    }

    get searchParams() {
      return (this.#parameters ??= attach(new URLSearchParams(), this.search, () => (this.#isStale = true)));
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }

    [custom](depth, options) {
      const names = [...PARTS.slice(0, -1), 'searchParams', 'hash'];
      return showAs(this.constructor.name, Object.fromEntries(names.map((name) => [name, this[name]])), depth, options);
    }

    static canParse(input, base) {
      return native.parseUrl(input, base) !== undefined;
    }
    static parse(input, base) {
      return URL.canParse(input, base) ? new URL(input, base) : null;
    }

    static {
      PARTS.forEach((name, index) => {
        function get() {
          return this.#current()[index];
        }
        function set(value) {
          const [href] = this.#current();
          this.#parts = name === 'href' ? parse(value) : (native.changeUrl(href, name, value) ?? this.#parts);
          if (this.#parameters && (name === 'href' || name === 'search')) attach(this.#parameters, this.search);
        }
        Object.defineProperty(this.prototype, name, {
          get,
          set: name === 'origin' ? undefined : set,
          configurable: true,
        });
      });
    }
  }

  webClass(URL);
  webClass(URLSearchParams);
  return { URL, URLSearchParams };
}
