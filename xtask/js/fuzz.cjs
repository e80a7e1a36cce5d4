// Generates a program for each seed, runs it until it is hot while its inputs and prototypes change, and prints a digest
// of all that it computed. Arguments: the first seed, how many, and "show" to print the programs in place of that.
const vm = require('vm');
const [first, count] = process.argv.slice(2, 4).map(Number);

function generate(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1, names = 0;
  const below = (n) => ((state ^= state << 13), (state ^= state >>> 17), (state ^= state << 5), (state >>> 0) % n);
  const pick = (...choices) => choices[below(choices.length)];
  const one = (...makers) => pick(...makers)();
  const times = (n, make) => Array.from({ length: n }, (_, index) => make(index));

  // `s` is the scope: its variables, the functions that it may call, and whether it may yield.
  const variable = (s) => pick(...s.variables);
  const literal = () => pick('0', '1', '2', '3', '7', '-1', '255', '0.5', '-0', '1e9', '2147483647', '-2147483648', '4294967295');
  const odd = () => pick('null', 'undefined', 'true', '"5"', '"x"', 'NaN', 'counter');
  const object = () => pick('base', 'derived', 'plain', 'shapes[n & 3]');
  const place = (s, d) => one(
    () => variable(s), () => variable(s), () => 'shared', () => `${object()}.${pick('x', 'y', 'both')}`,
    () => `${pick('list', 'ints', 'floats', 'bytes')}[(${expression(s, d)}) & ${pick(3, 7, 15)}]`,
  );
  const call = (s, d) => (s.functions ? `f${below(s.functions)}(${times(below(4), () => expression(s, d)).join(', ')})` : literal());

  function expression(s, depth) {
    if (depth <= 0) return below(40) ? one(literal, () => variable(s), () => variable(s), () => 'n') : odd();
    const d = depth - 1, e = () => expression(s, d);
    const binary = () => `(${e()} ${pick('+', '+', '-', '*', '/', '%', '&', '|', '^', '<<', '>>', '>>>')} ${e()})`;
    return one(
      binary, binary, binary, binary, binary,
      () => `(${e()} ${pick('<', '<=', '>', '>=', '==', '===', '!==', '&&', '||', '??')} ${e()})`,
      () => `(${pick('-', '+', '~', '!')}(${e()}))`,
      () => `(${e()} ? ${e()} : ${e()})`,
      () => place(s, d), () => place(s, d),
      () => `(${place(s, d)}${pick('++', '--')})`,
      () => `Math.${pick('abs', 'floor', 'ceil', 'round', 'sqrt')}(${e()})`,
      () => `Math.${pick('min', 'max', 'imul')}(${e()}, ${e()})`,
      () => call(s, d),
      () => `${object()}.method?.(${e()})`,
      () => `new ${pick('Base', 'Derived')}(${e()}).${pick('x', 'both', 'secret()', 'method(2)')}`,
      () => `((p, q = ${expression({ ...s, yields: false }, d)}, ...r) => p + q + r.length)(...[${times(below(4), e)}])`,
      () => `(function () { return arguments.length + arguments[${below(3)}]; })(${times(below(3), e)})`,
      () => `({ x: ${e()}, ...plain, z: ${e()} }).${pick('x', 'z', 'y')}`,
      () => `[${e()}, ${e()}].${pick('map((p) => p + a)[1]', 'reduce((p, q) => p - q)', 'indexOf(1)', 'length')}`,
      () => `\`\${${e()}}\`.${pick('length', 'charCodeAt(0)')}`,
      () => `(${object()} instanceof ${pick('Base', 'Derived')})`,
      () => `(typeof ${e()} === '${pick('number', 'string', 'object')}')`,
      () => `Number(BigInt(${e()} | 0) ${pick('*', '+', '&')} 3n)`,
      () => `Number(BigInt.as${pick('Int', 'Uint')}N(${pick(64, 31)}, BigInt(${e()} | 0) * 0x9e3779b97f4a7c15n ${pick('+', '-', '^')} BigInt(${e()} >>> 0)) ${pick('>>', '%')} 41n)`,
      () => `Math.${pick('trunc', 'clz32', 'fround')}(${e()})`,
      () => `Math.floor((${e()} | 0) / ${pick(2, 3, 7, 1000)})`,
      () => `Math.${pick('min', 'max')}(${times(3, e)})`,
      () => `((p, q) => (p << q) ${pick('|', '|', '^')} (p >>> (32 - q)))(${e()}, ${pick('0', '5', '31', 'n & 31')})`,
      () => `${pick('Array.isArray', 'Number.isInteger')}(${pick(e(), `[${e()}]`, 'list')})`,
      () => `(String(${e()})${pick('', '[0]', '.slice(1)')} ${pick('<', '<=', '>', '>=')} ${pick('"1"', '"5x"', '""', 'String(n & 15)')})`,
      () => `((p, ...r) => ${pick('r[0]', 'r[n & 1]', 'sum(...r)', 'sum.apply(p, r)', 'r.reduce((t, u) => t + u, p)', 'r.concat(p).length')})(${times(below(7), e)})`,
      () => `pair(${e()}, ${e()}).${pick('x', 'swap().x', 'swap().total()')}`,
      () => `(new Array(${e()} & 3).length + ${pick('[1, 2, 3]', '[0.5, , "x"]')}[${pick(0, 1, 'n & 3')}])`,
      () => `((${variable(s)} & 3) < (n & 3) ? ${variable(s)} : ${pick('n', 'n & 1', '5')})`,
      () => (s.yields ? `(yield ${e()})` : e()),
    );
  }

  const block = (s, depth) => `{\n${times(1 + below(3), () => statement(s, depth)).join('\n')}\n}`;
  function statement(s, depth) {
    const e = () => expression(s, 1 + below(3)), v = `v${names++}`, d = depth - 1;
    const inner = { ...s, variables: [...s.variables, v] }, loop = { ...inner, inLoop: true };
    const assign = () => `${place(s, 1)} ${pick('=', '=', '+=', '-=', '|=', '*=', '??=')} ${e()};`;
    const simple = [
      assign, assign, () => `see(${e()});`, () => `see(${e()});`,
      () => `[${variable(s)}, ${variable(s)} = ${e()}] = [${e()}];`,
      () => `({ x: ${variable(s)}, w: ${variable(s)} = ${e()} } = ${object()});`,
      () => `if (n % ${3 + below(90)} === 1) ${pick('throw', 'return')} ${e()};`,
      () => (s.inLoop ? `if (${e()}) ${pick('break', 'continue')};` : assign()),
    ];
    if (depth <= 0) return one(...simple);
    return one(
      ...simple,
      () => `if (${e()}) ${block(s, d)} else ${block(s, d)}`,
      () => `for (let i = 0, ${v} = ${e()}; i < ${1 + below(5)}; i++, ${v}++) ${block(loop, d)}`,
      () => `for (let ${v} of ${pick(`[${e()}, ${e()}]`, 'new Set([a, b])', s.generators ? `g${below(s.generators)}(a, b)` : '"ab"')}) ${block(loop, d)}`,
      () => `for (let ${v} in plain) ${block(loop, d)}`,
      () => `try ${block(s, d)} catch (${v}) ${block(inner, d)}`,
      () => `try ${block(s, d)} finally ${block(s, d)}`,
      () => `switch (${e()} & 7) { ${times(5, (n) => `case ${n}: ${statement(s, 0)} ${pick('break;', '')}`).join(' ')} }`,
      () => `{ let ${v} = ${e()}; const change = () => ${v} += ${expression({ ...inner, yields: false }, 1)}; change(); ${block(inner, d)} }`,
      () => `for (var ${v}, ${v}i = 0; ${v}i < 3; ${v}i++) { ${v} = (n << 20) ${pick('+', '-')} (${e()} | 0) * (n & 3) + (n << 19); see(${v} & 0xffff); }`,
      () => temporary(s, v, d), () => temporary(s, v, d), () => temporary(s, v, d),
      () => numeric(s, v), () => numeric(s, v), () => `see(gauge.level + ${pick('gauge.owner.length', 'new Gauge(n).level', 'reading(n).level', 'gauge.scale * 2')});`,
      () => `for (let ${v} in ${v}o = { p: 1, q: 2, r: 3 }) { see(${v}); if (${e()}) delete ${v}o.${pick('p', 'q', 'r')}; } var ${v}o;`,
      () => `for (let ${v} of ${pick('upTo(n & 3)', 'nested(n & 1)')}) ${block(loop, d)}`,
      () => {
        const array = pick('list', 'ints', 'bytes'), limit = pick(`${array}.length`, `${array}.length - 1`, '8', 'n & 7', '(n >> 8) - 1');
        const body = `${variable(s)} = ${array}[i + ${pick(0, 0, 1, -1)}]; ${array}[i] = ${pick('i', e())};`;
        return `for (let i = ${pick(0, 1, 'n & 1', '2 - (n >> 9)')}, end = ${limit}; i ${pick('<', '<', '<=')} end; i += ${pick(1, 2)}) { ${body} }`;
      },
    );
  }

  const stranger = () => pick('0.5', '-0', '"7"', 'null', 'undefined', 'counter', '4294967296', '3');
  const mutation = (array, value) => pick(
    ...[`[1] = ${value}`, `[9] = ${value}`, `[14] = ${value}`, `.push(${value})`, `.unshift(${value})`, `.splice(1, 1, ${value})`,
      `.fill(${value})`, `.fill(${value}, 2)`, '.length = 3', '.length += 2', '.pop()', '.shift()', '.reverse()', '.sort()',
      '.copyWithin(0, 2)', '.named = 1'].map((rest) => array + rest),
    `delete ${array}[2]`, `Object.assign(${array}, { 1: ${value} })`, `Object.defineProperty(${array}, 1, { value: ${value} })`,
  );

  // An array that starts with one kind of elements, or with shared ones, and is read in a loop while that changes.
  function numeric(s, v) {
    const made = pick(
      'series', 'series', 'series.slice(1)', '[...series]', 'series.map((p) => p)', 'series.concat(n)', '[]', '[n, a, 1]', '[n, n * 0.5]',
      '[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]', '[1, 2, 3, 4, 5, 6, 7, 8, 9.5, , 11]', 'new Array(4)', 'new Array(4).fill(n)',
    );
    const write = () => (made === 'series' ? `${v}[n & 3] = n;` : `${mutation(v, pick('n', stranger(), expression(s, 1)))};`);
    const sometimes = () => pick('', write(), `if (n > ${below(2500)}) ${write()}`, `if (n % ${2 + below(900)} === 1) ${write()}`);
    return `{ const ${v} = ${made}; ${sometimes()} let ${v}t = 0; for (let i = 0; i < ${v}.length && i < 16; i++) {
      ${v}t += ${pick(`${v}[i]`, `${v}[i] | 0`, `${v}[i] * 2`, `${v}[i] ? 1 : 2`, `(typeof ${v}[i]).length`)}; ${pick('', `if (i === 1) { ${sometimes()} }`)} } see(${v}t); }`;
  }

  // An object whose fields serve as variables, and that escapes seldom or never.
  function temporary(s, v, depth) {
    const e = () => expression(s, 1), alias = `${v}a`;
    const [made, ...fields] = pick(
      [`{ x: ${e()}, y: ${e()} }`, '.x', '.y', pick('.x', '.late')],
      [`[${e()}, ${e()}]`, '[0]', '[1]'],
      [`new ${pick('Base', 'Derived')}(${e()})`, '.x', '.both'],
      [`{ x: 1, inner: { y: ${e()}, list: [${e()}] } }`, '.x', '.inner.y', '.inner.list[0]'],
      [`pair(${e()}, ${e()})`, '.x', '.y'],
    );
    const inner = { ...s, variables: [...s.variables, ...fields.flatMap((field) => [v + field, alias + field])] };
    const start = pick('', '', `const ${v}c = { to: ${v}, self: null }; ${v}c.self = ${v}c;`);
    const rare = `if (n % 700 === 699) { see(${v} === ${alias}); see(Object.keys(${v})); ${start && `see(${v}c.self === ${v}c && ${v}c.to === ${v});`} }`;
    return `{ const ${v} = ${made}, ${alias} = ${v}; ${start} ${block(inner, depth)} ${pick(rare, '')} ${fields.map((field) => `see(${v}${field});`).join(' ')} }`;
  }

  const functions = times(4, (index) => {
    const s = { variables: ['a', 'b', 'c'], functions: index, generators: Math.min(index, 2) };
    const generator = `function* g${index}(a, b) { let c = 1; ${block({ ...s, functions: 0, generators: 0, yields: true }, 1)} yield c; }`;
    return `${generator}\nfunction f${index}(a, b) { var c = 0; ${block(s, 2)} return ${expression(s, 2)}; }`;
  });
  const change = () => pick(
    'Base.prototype.method = function (p) { return p - this.y; }', 'delete Derived.prototype.method', 'plain.w = 1.5',
    'list.length = 2', 'shapes[1] = { y: 2, x: "1" }', 'step = 0.25', 'step = 40000000', 'f0 = (a) => a',
    'Object.defineProperty(plain, "y", { get() { return shared++; }, set(p) { see(p); }, configurable: true })',
    ...times(4, () => mutation('series', stranger())),
    ...times(4, () => pick(`gauge.${pick('level', 'scale')} = ${stranger()}`, `gauge.owner = ${pick('1', '[2]', 'true')}`,
      `Reflect.set(gauge, "level", ${stranger()})`, `Object.assign(gauge, { level: ${stranger()} })`, `gauge = new Gauge(${stranger()})`,
      `bias = ${stranger()}`, 'delete gauge.scale')),
  );
  return `(function () { ${pick('"use strict";', '')}
    let digest = 0, shared = 1, n = 0, step = 1;
    const see = (value) => {
      const text = value instanceof Error ? value.name : Object.is(value, -0) ? '-0' : typeof value + String(value).slice(0, 30);
      for (let i = 0; i < text.length; i++) digest = (Math.imul(digest, 31) + text.charCodeAt(i)) | 0;
    };
    const counter = { valueOf() { return shared = (shared + 1) & 7; } };
    class Base {
      #hidden = 3; y = 2;
      constructor(x) { this.x = x; }
      get both() { return this.x + this.y; }
      set both(p) { this.y = p; }
      secret() { return this.#hidden++; }
      method(p) { return this.x * p; }
    }
    class Derived extends Base {
      constructor(x) { super(x); this.z = new.target.length; }
      method(p) { return super.method(p) + this.z; }
    }
    function Gauge(level) { this.level = level + bias; this.scale = 0.5; this.owner = 'me'; }
    const reading = (level) => ({ level: bias || level, unit: 'm' }), series = [1, 2, 3, 4, 5, 6];
    let bias = 0, gauge = new Gauge(1);
    const sum = (p = 0, q = 0, ...r) => p + q + r.length;
    const pair = (x, y) => ({ x, y, swap: () => pair(y, x), total() { return this.x + y; } });
    const upTo = (end) => ({ [Symbol.iterator]() { let at = 0; return { next: () => (at < end ? { value: at++, done: false } : { done: true }) }; } });
    function* nested(depth) { yield depth; if (depth) yield* nested(depth - 1); }
    const base = new Base(1), derived = new Derived(2), plain = { x: 1, y: 2 }, shapes = [base, derived, plain, { y: 1, x: 2 }];
    const list = [1, 2, 3, 4, 5, 6, 7, 8], ints = new Int32Array(8), floats = new Float32Array(8), bytes = new Uint8ClampedArray(8);
    ${functions.join('\n')}
    for (; n < 2500; n++) {
      // Strings must not grow without bound.
      shared = typeof shared === 'number' ? shared : 1;
      for (const it of [...shapes, derived, list]) for (const key in it) if (typeof it[key] === 'string') it[key] = n;
      ${times(5, () => `if (n === ${below(2500)}) ${change()};`).join(' ')}
      try { see(f3(n * step, n & 7)); } catch (error) { see(error); }
    }
    return digest;
  })()`;
}

for (let seed = first; seed < first + count; seed++) {
  const program = generate(seed);
  if (process.argv[4] === 'show') {
    console.log(`console.log(${program});`);
    continue;
  }
  try {
    console.log(seed, vm.runInThisContext(program));
  } catch (error) {
    console.log(seed, error.name);
  }
}
