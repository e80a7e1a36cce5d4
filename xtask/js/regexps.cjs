// Prints a line for each seed: a generated pattern, and what it finds in generated subjects.
'use strict';
let state;
function random(bound) {
  state = (state + 0x9e3779b9) | 0;
  let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return ((bits ^ (bits >>> 15)) >>> 0) % bound;
}
const pick = choices => choices[random(choices.length)];
const some = (count, make) => Array.from({ length: count }, make);

// Small alphabets make for many matches and much backtracking.
const ALPHABETS = [
  [...'ab'], [...'abc'], [...'aAbB '], [...'abcdefgh'], [...'ab1_ \n'], [...'axyQ#-.'], [...'aéÉÿµ\xa0'],
  [...'ab€\u2028'], [...'skSKſ\u212aσςΣ'], ['a', '😀', '😁', '\ud83d', '\ude00', '𐐀', '𐐨'],
];
const ESCAPES = String.raw`\d \D \s \S \w \W`.split(' ');
const PROPERTIES = String.raw`\P{ASCII} \p{L} \P{Ll} \p{Lu} \p{sc=Greek} \p{Emoji} \p{Any}`.split(' ');
const QUANTIFIERS = '* * * + + + ? ? {0} {2} {5} {0,2} {1,3} {2,} {2,7}'.split(' ');
// Spliced in at random, these make most patterns invalid, and others a matter of Annex B.
const ODDITIES = String.raw`\ \c \cA \c1 \0 \08 \1 \9 \47 \400 \k \k<n1> \u \u{61} \x6 \x61 \- \b { } {1 [ ] ( ) - ^ && -- (? (?<`.split(' ');

function generate() {
  const alphabet = pick(ALPHABETS);
  const flags = ['d', ...[...'gimsy'].filter(() => random(4) === 0), pick(['', '', 'u', 'v'])].join('');
  const isUnicode = /[uv]/.test(flags), hasSets = flags.includes('v');
  // Under `iv`, V8 folds neither the operand of `\P{ASCII}` nor single characters in `\q{…}`.
  const foldsSets = hasSets && flags.includes('i');
  let groups = 0;
  const literal = () => pick(alphabet).replace(/[-.#]/, unit => '\\x' + unit.charCodeAt(0).toString(16));
  const escape = () => pick(isUnicode && random(3) === 0 ? PROPERTIES.slice(Number(foldsSets)) : ESCAPES);
  const member = () => (random(2) ? literal() : pick([escape(), 'a-c', 'A-Z', '\\x80-\\uffff']));
  function characterClass(depth) {
    if (!hasSets || depth === 0 || random(2)) return `[${pick(['', '', '^'])}${some(random(4), member).join('')}]`;
    const strings = () => `\\q{${some(1 + random(3), () => some(foldsSets ? 2 + random(2) : random(4), literal).join('')).join('|')}}`;
    const operand = () => (random(3) ? characterClass(depth - 1) : strings());
    return `[${some(2, operand).join(pick(['', '--', '&&']))}]`;
  }
  function atom(depth) {
    const inner = () => choice(depth - 1);
    switch (random(depth > 0 ? 16 : 9)) {
      case 0: return '.';
      case 1: return escape();
      case 2: return characterClass(2);
      case 3: return groups > 0 && random(2) ? `(?:\\${1 + random(groups)})` : literal();
      case 9: case 10: case 11: groups++; return `(${inner()})`;
      case 12: return `(?<n${++groups}>${inner()})`;
      case 13: case 14: return `(?:${inner()})`;
      case 15: return `(?${pick(['', '', 'm', 's', '-m', 'm-s'])}:${inner()})`;
      default: return literal();
    }
  }
  function term(depth) {
    const kind = random(14);
    if (kind === 0) return pick(['^', '$', '\\b', '\\B']);
    if (kind === 1 && depth > 0) return `(?${pick(['=', '!', '<=', '<!'])}${choice(depth - 1)})`;
    if (kind === 2) return some(2 + random(8), literal).join('');
    return atom(depth) + (kind < 8 ? pick(QUANTIFIERS) + pick(['', '', '?']) : '');
  }
  function choice(depth) {
    const count = depth === 0 && random(8) === 0 ? 9 : pick([1, 1, 1, 2, 2, 3]);
    return some(count, () => some(pick([0, 1, 1, 1, 2, 2, 3, 4]), () => term(depth)).join('')).join('|');
  }
  const depth = random(3);
  let source = choice(depth);
  if (random(6) === 0) {
    const at = random(source.length + 1);
    source = source.slice(0, at) + pick(ODDITIES) + source.slice(at);
  }
  // Nested loops take exponential time, so only flat patterns get long subjects.
  const padding = () => (depth === 0 ? '~'.repeat(pick([0, 0, 40, 200])) : '');
  const text = () => some(random(depth === 0 ? 20 : 8), () => pick(alphabet)).join('');
  return { source, flags, subjects: some(8, () => padding() + text() + padding() + pick(['', '', '', '€'])) };
}

const splitsPair = (text, at) => at > 0 && text.codePointAt(at - 1) > 0xffff;

function results({ source, flags, subjects }) {
  let regexp;
  try {
    regexp = new RegExp(source, flags);
  } catch (error) {
    return error.name;
  }
  return subjects.map((subject, index) => {
    regexp.lastIndex = splitsPair(subject, index % 3) ? 0 : index % 3;
    const found = regexp.exec(subject);
    // V8 tries the places inside surrogate pairs too, which the specification passes over.
    if (/[uv]/.test(flags) && found && splitsPair(subject, found.index)) return 'inside a pair';
    return [found && found.indices, found?.groups, regexp.lastIndex];
  });
}

const [first, count] = process.argv.slice(2).map(Number);
for (let seed = first; seed < first + count; seed++) {
  state = Math.imul(seed, 0x2545f491);
  const test = generate();
  console.log(JSON.stringify({ seed, ...test, results: results(test) }));
}
