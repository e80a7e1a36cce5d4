// path, URL, url and querystring.
const path = require('path'), url = require('url'), querystring = require('querystring');
const attempt = (action) => { try { console.log(action()); } catch (error) { console.log(error.name, error.code, error.message); } };
for (const p of ['', '.', '..', '/', '//', '//a', 'a', '/a', 'a/', 'a//b/', '/a/../..', '../a/./b/..', '.rc', 'a.tar.gz', '/x.y/z.', 'a/..b', './']) {
  console.log(JSON.stringify([p, path.normalize(p), path.dirname(p), path.basename(p), path.basename(p, '.gz'), path.extname(p), path.parse(p), path.join('u', p), path.resolve('/r/s', p), path.relative('/a/b', `/${p}`)]));
}
console.log(path.format({ dir: 'a', name: 'b', ext: 'c' }), path.format({ root: '/', base: 'b' }), path.join(), path.posix === path, path.win32.sep);
attempt(() => path.join('a', 1));
attempt(() => path.resolve(undefined));

const address = new URL('../c d?x=1&y=%E2%82%AC+z#h', 'https://me:pw@Bücher.example:443/a/b/');
console.log(address);
address.searchParams.append('x', "a b'~");
address.port = 8080;
address.pathname = '/é';
console.log(`${address}`, address.searchParams.getAll('x'), JSON.stringify({ address }));
address.search = 'b=2&a=1&b=0';
address.searchParams.sort();
address.searchParams.set('b', 3);
console.log(address.search, [...address.searchParams], new URLSearchParams({ a: 1 }), `${new URLSearchParams([['a', '&']])}`, URL.canParse('x'), URL.parse('x'));
attempt(() => new URL('nowhere'));
console.log(url.pathToFileURL('/a b/#?%/').href, url.fileURLToPath('file:///a%20b'), url.domainToUnicode('xn--bcher-kva.example'));
attempt(() => url.fileURLToPath('https://a/'));
console.log(url.format({ protocol: 'https', hostname: 'a', port: 1, pathname: 'p', query: { a: [1, 2] }, hash: 'h' }), url.resolve('/a/b', 'c'), url.resolve('http://a/b', '/c'));
process.noDeprecation = true;
for (const text of ['http://u:p@Host:81/p a?q=1#h', '/p?a=1', 'mailto:a@b']) console.log(JSON.stringify(url.parse(text, true)));
console.log(querystring.parse('a=1&a=2&b&c=%zz+%C3%A9'), querystring.stringify({ a: [1, 'é'], b: null, c: true }));
