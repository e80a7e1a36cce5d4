// `AssertionError`, and the messages that it writes from the two values.
function load({ Error, Int32Array, Object, String }, require, native) {
  const { checkObject, custom } = require('internal/checks');
  const HEADINGS = {
    deepStrictEqual: 'Expected values to be strictly deep-equal:',
    partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
    strictEqual: 'Expected values to be strictly equal:',
    strictEqualObject: 'Expected "actual" to be reference-equal to "expected":',
    deepEqual: 'Expected values to be loosely deep-equal:',
    notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
    notStrictEqual: 'Expected "actual" to be strictly unequal to:',
    notStrictEqualObject: 'Expected "actual" not to be reference-equal to "expected":',
    notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
    notIdentical: 'Values have same structure but are not reference-equal:',
  };
  // Beyond this many differences, the rest is shown as removed and added, which bounds the search's memory.
  const MAX_EDITS = 2000;
  const CONTEXT = 5;

  const isObject = (value) => Object(value) === value;
  const show = (value) =>
    native.inspect(value, {
      compact: false,
      customInspect: false,
      depth: 1000,
      maxArrayLength: 1 / 0,
      sorted: true,
      getters: true,
    });

  // Myers' shortest edit script, as `[sign, line]` in order.
  function edits(a, b, same) {
    const history = [],
      reach = new Int32Array(2 * MAX_EDITS + 3),
      MIDDLE = MAX_EDITS + 1;
    const comesDown = (at, k, d) => k === -d || (k !== d && at(k - 1) < at(k + 1));
    search: for (let d = 0; ; d++) {
      if (d > MAX_EDITS) return [...a.map((line) => ['+', line]), ...b.map((line) => ['-', line])];
      const before = reach.slice(MIDDLE - d - 1, MIDDLE + d + 2),
        at = (k) => before[k + d + 1];
      history.push(at);
      for (let k = -d; k <= d; k += 2) {
        let x = comesDown(at, k, d) ? at(k + 1) : at(k - 1) + 1;
        while (x < a.length && x - k < b.length && same(a[x], b[x - k])) x++;
        reach[MIDDLE + k] = x;
        if (x >= a.length && x - k >= b.length) break search;
      }
    }
    const script = [];
    for (let d = history.length - 1, x = a.length, y = b.length; d >= 0; d--) {
      const k = x - y,
        from = comesDown(history[d], k, d) ? k + 1 : k - 1,
        fromX = history[d](from);
      for (; x > fromX && y > fromX - from; x--, y--) script.push([' ', a[x - 1].endsWith(',') ? a[x - 1] : b[y - 1]]);
      if (d > 0) script.push(x > fromX ? ['+', a[--x]] : ['-', b[--y]]);
    }
    return script.reverse();
  }

  // A long run of lines that are alike keeps only its start and its last line.
  function printEdits(script) {
    const lines = [];
    let alike = 0,
      hasSkipped = false;
    script.forEach(([sign, line], index) => {
      if (sign !== ' ') {
        const hidden = alike - CONTEXT;
        if (hidden > 2) (lines.push('...'), (hasSkipped = true));
        for (let back = hidden > 2 ? 1 : hidden; back > 0; back--) lines.push(`  ${script[index - back][1]}`);
        alike = -1;
      }
      if (alike++ < CONTEXT) lines.push(`${sign} ${line}`);
    });
    return `${hasSkipped ? '\n... Skipped lines' : ''}\n\n${lines.join('\n').trimEnd()}`;
  }

  function difference(actual, expected, operator, message) {
    const [left, right] = [show(actual), show(expected)],
      [leftLines, rightLines] = [left.split('\n'), right.split('\n')];
    const areObjects = isObject(actual) && isObject(expected),
      LEGEND = '\n+ actual - expected';
    if (operator === 'strictEqual' && areObjects) operator = 'strictEqualObject';
    const heading = message || HEADINGS[operator];
    if (leftLines.length === 1 && rightLines.length === 1 && !areObjects) {
      const quotes = 2 * ((typeof actual === 'string') + (typeof expected === 'string'));
      if (left.length + right.length - quotes <= 12 && (actual !== 0 || expected !== 0))
        return `${heading}\n\n${left} !== ${right}\n`;
      const at = left.split('').findIndex((character, index) => character !== right[index]);
      const pointer = quotes === 4 && left.length + right.length <= 80 && at > 2 ? `\n${' '.repeat(at + 2)}^` : '';
      return `${heading}${LEGEND}\n\n+ ${left}\n- ${right}${pointer}\n`;
    }
    if (left === right) return `${message || HEADINGS.notIdentical}\n\n${left}\n`;
    const same = (a, b) => a === b || (isObject(actual) && (`${a},` === b || a === `${b},`));
    return `${heading}${LEGEND}${printEdits(edits(leftLines, rightLines, same))}\n`;
  }

  function describe(actual, expected, operator) {
    const [left, right] = [show(actual), show(expected)];
    if (operator === 'notStrictEqual' || operator === 'notDeepStrictEqual') {
      const heading = HEADINGS[operator === 'notStrictEqual' && isObject(actual) ? 'notStrictEqualObject' : operator];
      return left.includes('\n') ? `${heading}\n\n${left}\n` : `${heading}${left.length > 5 ? '\n\n' : ' '}${left}`;
    }
    if (operator === 'deepEqual') return `${HEADINGS.deepEqual}\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
    if (operator !== 'notDeepEqual') return `${left} ${operator} ${right}`;
    if (left === right) return `${HEADINGS.notDeepEqual}\n\n${left}`;
    return `Expected values not to be loosely deep-equal:\n\n${left}\n\nshould not loosely deep-equal\n\n${right}`;
  }

  return class AssertionError extends Error {
    constructor(options) {
      const { message, actual, expected, operator, stackStartFn } = checkObject(options, 'options');
      if (/^(s|deepS|partialDeepS)trictEqual$/.test(operator)) super(difference(actual, expected, operator, message));
      else super(message == null ? describe(actual, expected, operator) : String(message));
      Object.defineProperty(this, 'name', {
        value: 'AssertionError [ERR_ASSERTION]',
        writable: true,
        configurable: true,
      });
      Error.captureStackTrace(this, stackStartFn ?? new.target);
      Object.assign(this, {
        name: 'AssertionError',
        generatedMessage: !message,
        code: 'ERR_ASSERTION',
        actual,
        expected,
        operator,
        diff: 'simple',
      });
    }

    toString() {
      return `${this.name} [${this.code}]: ${this.message}`;
    }
    [custom](depth, options) {
      return native.inspect(this, { ...options, customInspect: false, depth: 0 });
    }
  };
}
