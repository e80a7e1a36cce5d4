// The symbol methods of regular expressions, with and without a script's own `exec`, and JSON's newer parts.
const attempt = work => { try { console.log(work()); } catch (error) { console.log(error.name, error.message); } };
class Logged extends RegExp {
  exec(text) { steps.push(this.lastIndex); return super.exec(text); }
}
let steps;
for (const Kind of [RegExp, Logged]) {
  steps = [];
  console.log('a1b22'.replace(new Kind('(?<n>\\d)+', 'g'), '[$<n>$1$&$`$$]'), 'a1b22'.split(new Kind('(\\d)'), 4));
  console.log('x😀'.match(new Kind('', 'gu')), 'abc'.search(new Kind('c')), 'aa'.replaceAll(new Kind('a', 'g'), (_, at) => at));
  console.log([...'a1b2'.matchAll(new Kind('[a-z](\\d)', 'dg'))].map(found => found.indices[1]), steps.join());
}
const { exec } = RegExp.prototype;
RegExp.prototype.exec = () => null;
console.log('a'.replace(/a/, 'b'), /a/.test('a'));
RegExp.prototype.exec = exec;
const global = Object.getOwnPropertyDescriptor(RegExp.prototype, 'global');
Object.defineProperty(RegExp.prototype, 'global', { get: () => false });
console.log(/a/g.flags, 'a'.replace(/a/, 'b'));
Object.defineProperty(RegExp.prototype, 'global', global);
console.log('abc'.split({ [Symbol.split]: (text, limit) => [text, limit] }, 2), 'a.a'.replaceAll('', '-'));
console.log(/(?<y>a)|(?<y>b)/.exec('b').groups, /(?i:a)b/.test('Ab'), /[\p{L}--[a-z]]/v.exec('aé')[0]);
console.log(RegExp.escape('a.b c\n-'), String.raw`a\n${1}b`, 'a\ud800'.isWellFormed(), 'a\ud800'.toWellFormed());
attempt(() => 'a'.matchAll(/a/));
for (const pattern of ['(', 'a**', '[b-a]', '[a', 'a)', '\\']) attempt(() => new RegExp(pattern));

console.log(JSON.parse('[1.0, {"a": "\\u0041"}]', (key, value, { source }) => source ?? value));
console.log(JSON.stringify({ big: JSON.rawJSON('1e1000'), list: new Proxy([1], {}), symbol: Symbol() }));
attempt(() => JSON.stringify(1n));
const circle = { a: [{ b: { c: {} } }] };
circle.a[0].b.c.d = circle;
attempt(() => JSON.stringify(circle));

// Spellings that the matcher would misread.
console.log(/\ud83d\ude00+/.test('😀'), /[\ud83d\ude00]/.exec('😀')[0].length, /\u{2}/.test('uu'), /[\c0]/.test('\x10'));
console.log(/(?:(?<a>a)|(?<a>b))\k<a>/.exec('bb')[0], /(?<𝑓>a)\k<𝑓>/.test('aa'), /[\W]/iu.test('S'), /[\b]/v.test('\b'));

// More long subjects than have their copies kept, and parts of them.
const subjects = Array.from({ length: 7 }, (_, i) => `${'-'.repeat(150 << i)}${i}${'-'.repeat(200)}`);
console.log([...subjects, ...subjects.map(text => text.slice(100)).reverse()].map(text => text.search(/\d/)).join());
