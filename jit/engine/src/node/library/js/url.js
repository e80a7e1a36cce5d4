// `url`: file URLs, and the older interface beside the standard one.
function load({ Object, decodeURIComponent, encodeURIComponent }, require, native) {
  const { checkString } = require('internal/checks');
  const { URL, URLSearchParams } = require('internal/web_url');
  const SLASHED = /^(https?|ftp|gopher|file|wss?):$/;

  function fileURLToPath(url) {
    if (typeof url === 'string') url = new URL(url);
    else if (!url?.href || !url.protocol) throw native.invalidType('path', 'of type string or an instance of URL', url);
    if (url.protocol !== 'file:') throw native.typeError('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
    if (url.hostname !== '')
      throw native.typeError('ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux');
    if (/%2f/i.test(url.pathname))
      throw native.typeError('ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
    return decodeURIComponent(url.pathname);
  }

  function pathToFileURL(path) {
    const absolute = require('path').resolve(checkString(path, 'path'));
    return new URL(native.fileUrl(path.endsWith('/') && absolute !== '/' ? `${absolute}/` : absolute));
  }

  function Url() {
    for (const name of 'protocol slashes auth host port hostname hash search query pathname path href'.split(' '))
      this[name] = null;
  }
  Url.prototype.format = function () {
    return format(this);
  };

  function parse(text, parseQuery, slashesDenoteHost) {
    if (text instanceof Url) return text;
    const escaped = checkString(text, 'url')
      .trim()
      .replace(/[\t\n\r "'<>^`{|}]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
    let [, protocol, rest, search, hash] = /^([a-z0-9.+-]+:)?([^?#]*)(\?[^#]*)?(#.*)?$/is.exec(escaped);
    const url = Object.assign(new Url(), {
      protocol: protocol?.toLowerCase() ?? null,
      search: search ?? null,
      hash: hash ?? null,
    });
    rest = rest.replaceAll('\\', '/');
    if (rest.startsWith('//') && (protocol || slashesDenoteHost)) [url.slashes, rest] = [true, rest.slice(2)];
    if (url.slashes || (protocol && !SLASHED.test(url.protocol) && url.protocol !== 'javascript:')) {
      const [, auth, hostname, port, path] = /^(?:([^/]*)@)?([^/]*?)(?::(\d*))?(\/.*)?$/s.exec(rest);
      [url.auth, url.port, rest] = [auth === undefined ? null : decodeURIComponent(auth), port || null, path];
      url.host = hostname.toLowerCase() + (port ? `:${port}` : '');
      url.hostname = hostname.toLowerCase().replace(/^\[(.*)\]$/, '$1');
    }
    url.pathname = rest || (SLASHED.test(url.protocol) && url.hostname ? '/' : null);
    url.query = parseQuery ? require('querystring').parse(search?.slice(1)) : (search?.slice(1) ?? null);
    url.path = (url.pathname ?? '') + (search ?? '') || null;
    url.href = format(url);
    return url;
  }

  function format(url, options) {
    if (url instanceof URL) {
      const { auth = true, search = true, fragment = true } = options ?? {};
      return Object.assign(
        new URL(url),
        !auth && { username: '', password: '' },
        !search && { search: '' },
        !fragment && { hash: '' },
      ).href;
    }
    if (typeof url === 'string') return parse(url).href;
    const prefixed = (prefix, part) => (!part ? '' : part[0] === prefix ? part : prefix + part);
    const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : '';
    const name = url.hostname?.includes(':') && url.hostname[0] !== '[' ? `[${url.hostname}]` : url.hostname;
    let host = url.host || (name ? name + (url.port ? `:${url.port}` : '') : '');
    if (host && url.auth) host = `${encodeURIComponent(url.auth).replaceAll('%3A', ':')}@${host}`;
    let path = (url.pathname ?? '').replace(/[#?]/g, encodeURIComponent);
    if (url.slashes || (SLASHED.test(protocol) && (host || protocol === 'file:')))
      [host, path] = [`//${host}`, prefixed('/', path)];
    const search = url.search || require('querystring').stringify(url.query);
    return protocol + host + path + prefixed('?', search).replaceAll('#', '%23') + prefixed('#', url.hash);
  }

  function resolve(from, to) {
    const ROOT = 'resolve://',
      { href } = new URL(to, new URL(from, `${ROOT}/`));
    if (!href.startsWith(ROOT)) return href;
    return href.slice(
      href[ROOT.length] !== '/' ? ROOT.length - 2 : from[0] === '/' || to[0] === '/' ? ROOT.length : ROOT.length + 1,
    );
  }

  const { domainToASCII, domainToUnicode } = native;
  return {
    URL,
    URLSearchParams,
    Url,
    fileURLToPath,
    pathToFileURL,
    parse,
    format,
    resolve,
    domainToASCII,
    domainToUnicode,
  };
}
