// `path`, for POSIX.
function load({ Object }, require, native) {
  const { checkObject, checkString } = require('internal/checks');

  // Without empty segments, dots, or slashes at the ends. Only a relative path keeps what leads above its start.
  function simplify(path, isAbsolute) {
    const segments = path.split('/'),
      kept = [];
    for (let i = 0; i < segments.length; i++) {
      const segment = segments[i];
      if (segment === '..' && kept.length > 0 && kept[kept.length - 1] !== '..') kept.pop();
      else if (segment === '..' ? !isAbsolute : segment !== '' && segment !== '.') kept.push(segment);
    }
    return kept.join('/');
  }

  function resolve(...paths) {
    let whole = '';
    for (let i = paths.length - 1; i >= 0 && whole[0] !== '/'; i--) {
      if (checkString(paths[i], `paths[${i}]`) !== '') whole = `${paths[i]}/${whole}`;
    }
    return `/${simplify(whole[0] === '/' ? whole : `${require('process').cwd()}/${whole}`, true)}`;
  }

  function normalize(path) {
    const isAbsolute = checkString(path, 'path')[0] === '/';
    const simple = simplify(path, isAbsolute) || (isAbsolute ? '' : '.');
    return (isAbsolute ? '/' : '') + simple + (simple !== '' && path.endsWith('/') ? '/' : '');
  }

  // Where the last segment starts and ends.
  function lastSegment(path) {
    let end = checkString(path, 'path').length;
    while (end > 0 && path[end - 1] === '/') end--;
    return { start: end === 0 ? 0 : path.lastIndexOf('/', end - 1) + 1, end };
  }

  function dirname(path) {
    const { start } = lastSegment(path);
    if (start <= 1) return path[0] === '/' ? '/' : '.';
    return start === 2 && path[0] === '/' ? '//' : path.slice(0, start - 1);
  }

  function basename(path, suffix = '') {
    const { start, end } = lastSegment(path),
      base = path.slice(start, end);
    if (checkString(suffix, 'suffix') === path) return '';
    return suffix !== base && base.endsWith(suffix) ? base.slice(0, base.length - suffix.length) : base;
  }

  function extname(path) {
    const base = basename(path),
      dot = base.lastIndexOf('.');
    return dot <= 0 || base === '..' ? '' : base.slice(dot);
  }

  const path = {
    resolve,
    normalize,
    isAbsolute: (path) => checkString(path, 'path')[0] === '/',
    join: (...paths) => normalize(paths.filter((part) => checkString(part, 'path') !== '').join('/')),
    relative(from, to) {
      const segments = (path) =>
        resolve(path)
          .split('/')
          .filter((segment) => segment !== '');
      const source = segments(checkString(from, 'from')),
        target = segments(checkString(to, 'to'));
      let common = 0;
      while (common < source.length && source[common] === target[common]) common++;
      return source.slice(common).fill('..').concat(target.slice(common)).join('/');
    },
    toNamespacedPath: (path) => path,
    dirname,
    basename,
    extname,
    format(parts) {
      const { root, dir, base, name, ext } = checkObject(parts, 'pathObject');
      const file = base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`,
        folder = dir || root || '';
      return folder === '' || folder === root ? folder + file : `${folder}/${file}`;
    },
    parse(path) {
      const { start } = lastSegment(path),
        root = path[0] === '/' ? '/' : '',
        base = basename(path),
        ext = extname(path);
      return {
        root,
        dir: start > 1 ? path.slice(0, start - 1) : root,
        base,
        ext,
        name: base.slice(0, base.length - ext.length),
      };
    },
    sep: '/',
    delimiter: ':',
  };
  native.defer(path, 'internal/unsupported', 'win32');
  return Object.assign(path, { posix: path });
}
