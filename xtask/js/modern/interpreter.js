// A tokenizer, a parser, and three evaluators: by methods, by a switch on tags, and by closures.
function tokenize(text) {
  const tokens = [];
  for (let i = 0; i < text.length;) {
    const c = text[i];
    if (c === ' ') i++;
    else if (c >= '0' && c <= '9') { let digits = ''; while (text[i] >= '0' && text[i] <= '9') digits += text[i++]; tokens.push({ type: 'number', value: Number(digits) }); }
    else if ('+-*%()'.includes(c)) { tokens.push({ type: c }); i++; }
    else tokens.push({ type: 'name', value: text[i++] });
  }
  return tokens;
}
class Node { constructor(type) { this.type = type; } }
class Literal extends Node { constructor(value) { super('literal'); this.value = value; } run() { return this.value; } }
class Name extends Node { constructor(name) { super('name'); this.name = name; } run(scope) { return scope[this.name]; } }
const operators = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => (a * b) % 65521, '%': (a, b) => a % (b || 1) };
class Binary extends Node {
  constructor(operator, left, right) { super('binary'); Object.assign(this, { operator, left, right }); }
  run(scope) { return operators[this.operator](this.left.run(scope), this.right.run(scope)); }
}
function parse(tokens) {
  let at = 0;
  const level = (types, inner) => () => { let left = inner(); while (types.includes(tokens[at]?.type)) left = new Binary(tokens[at++].type, left, inner()); return left; };
  const atom = () => { const { type, value } = tokens[at++]; if (type !== '(') return type === 'name' ? new Name(value) : new Literal(value); const inner = sum(); at++; return inner; };
  const sum = level(['+', '-'], level(['*', '%'], atom));
  return sum();
}
function evaluate(node, scope) {
  switch (node.type) {
    case 'literal': return node.value;
    case 'name': return scope[node.name];
    default: return operators[node.operator](evaluate(node.left, scope), evaluate(node.right, scope));
  }
}
function compile(node) {
  if (node instanceof Literal) { const { value } = node; return () => value; }
  if (node instanceof Name) return (scope) => scope[node.name];
  const [left, right] = [node.left, node.right].map(compile), operator = operators[node.operator];
  return (scope) => operator(left(scope), right(scope));
}
const text = (depth, n) => (depth ? `(${text(depth - 1, n * 3 + 1)} ${'+-*%+'[n % 5]} ${text(depth - 1, n * 7 + 2)})` : n % 3 ? 'xyz'[n % 7 % 3] : `${n % 1000}`);
let check = 0;
for (let round = 0; round < 1500; round++) {
  const tree = parse(tokenize(text(7, round))), compiled = compile(tree);
  for (let x = 0; x < 12; x++) { const scope = { x, y: round, z: 3 }; check = (check + tree.run(scope) + evaluate(tree, scope) + compiled(scope)) | 0; }
}
console.log(check);
