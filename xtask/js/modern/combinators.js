// Parser combinators and backtracking: closures that make closures, result objects and small arrays.
const ok = (value, at) => ({ ok: true, value, at }), FAILED = { ok: false, value: null, at: 0 };
const satisfy = (test) => (text, at) => (at < text.length && test(text[at]) ? ok(text[at], at + 1) : FAILED);
const char = (wanted) => satisfy((c) => c === wanted);
const map = (parser, f) => (text, at) => { const result = parser(text, at); return result.ok ? ok(f(result.value), result.at) : result; };
const either = (...parsers) => (text, at) => { for (const parser of parsers) { const result = parser(text, at); if (result.ok) return result; } return FAILED; };
const sequence = (...parsers) => (text, at) => {
  const values = [];
  for (const parser of parsers) { const result = parser(text, at); if (!result.ok) return FAILED; values.push(result.value); ({ at } = result); }
  return ok(values, at);
};
const many = (parser) => (text, at) => { const values = []; for (let result; (result = parser(text, at)).ok; at = result.at) values.push(result.value); return ok(values, at); };
const digit = satisfy((c) => c >= '0' && c <= '9');
const number = map(sequence(digit, many(digit)), ([first, rest]) => rest.reduce((n, c) => n * 10 + +c, +first));
const value = either(number, (text, at) => list(text, at));
const list = map(sequence(char('['), value, many(map(sequence(char(','), value), ([, item]) => item)), char(']')), ([, first, rest]) => [first, ...rest]);
const make = (depth) => (depth ? [depth * 1234, make(depth - 1), 56, make(depth - 1)] : 789);
const total = (item) => (typeof item === 'number' ? item : item.reduce((sum, part) => sum + total(part), 0));
const source = JSON.stringify(make(9));
let check = 0;
for (let round = 0; round < 300; round++) check += total(value(source, 0).value);
function queens(size, placed = []) {
  if (placed.length === size) return 1;
  let ways = 0;
  for (let column = 0; column < size; column++) {
    if (placed.every((other, row) => other !== column && Math.abs(other - column) !== placed.length - row)) ways += queens(size, [...placed, column]);
  }
  return ways;
}
console.log(check, queens(11));
