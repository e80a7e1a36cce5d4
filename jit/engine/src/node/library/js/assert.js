// `assert`.
function load({ Error, Object, RegExp, String }, require, native) {
  const { checkFunction } = require('internal/checks');
  const AssertionError = require('internal/assertion_error');
  const isDeepEqual = require('internal/equality');
  const { inspect } = native;
  const NOTHING = {};

  // `generated` stands in for a message that the caller did not give.
  function raise(details, generated) {
    const { message } = details;
    if (message instanceof Error) throw message;
    const error = new AssertionError({ ...details, message: message ?? generated });
    error.generatedMessage = message == null;
    throw error;
  }

  function refuseFalsy(value, message, count, stackStartFn) {
    const call = native.callerText();
    const generated =
      count === 0
        ? 'No value argument passed to `assert.ok()`'
        : call && `The expression evaluated to a falsy value:\n\n  ${call}\n`;
    raise({ actual: value, expected: true, operator: '==', message, stackStartFn }, generated);
  }

  const newAssert = () =>
    function ok(value, message) {
      if (!value) refuseFalsy(value, message, arguments.length, ok);
    };
  const assert = newAssert();

  // Whether `actual` has all that `expected` has.
  function contains(actual, expected) {
    const kind = native.kindOf(expected);
    if (kind !== native.kindOf(actual)) return false;
    if (kind === 'Map')
      return [...expected].every(([key, value]) =>
        [...actual].some((entry) => contains(entry[0], key) && contains(entry[1], value)),
      );
    if (kind === 'Set') return [...expected].every((item) => [...actual].some((other) => contains(other, item)));
    if (kind === 'Array')
      return (
        actual.reduce((found, item) => found + (found < expected.length && contains(item, expected[found])), 0) ===
        expected.length
      );
    if (kind === 'Object')
      return Object.keys(expected).every((key) => key in actual && contains(actual[key], expected[key]));
    return isDeepEqual(actual, expected, true);
  }

  const looselyEqual = (a, b) => a == b || (a !== a && b !== b);
  const COMPARISONS = [
    ['equal', looselyEqual, '=='],
    ['notEqual', (a, b) => !looselyEqual(a, b), '!='],
    ['strictEqual', Object.is],
    ['notStrictEqual', (a, b) => !Object.is(a, b)],
    ['deepEqual', (a, b) => isDeepEqual(a, b, false)],
    ['notDeepEqual', (a, b) => !isDeepEqual(a, b, false)],
    ['deepStrictEqual', (a, b) => isDeepEqual(a, b, true)],
    ['notDeepStrictEqual', (a, b) => !isDeepEqual(a, b, true)],
    ['partialDeepStrictEqual', contains],
  ];
  for (const [name, holds, operator = name] of COMPARISONS) {
    assert[name] = function (actual, expected, message) {
      if (arguments.length < 2)
        throw native.typeError('ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
      if (!holds(actual, expected)) raise({ actual, expected, operator, message, stackStartFn: assert[name] });
    };
  }

  const mismatch = (pattern, text) =>
    `The input did not match the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`;

  for (const [operator, wanted] of [
    ['match', true],
    ['doesNotMatch', false],
  ]) {
    assert[operator] = (actual, expected, message) => {
      if (!(expected instanceof RegExp)) throw native.invalidType('regexp', 'an instance of RegExp', expected);
      if (typeof actual === 'string' && expected.test(actual) === wanted) return;
      const generated =
        typeof actual !== 'string'
          ? `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`
          : wanted
            ? mismatch(expected, actual)
            : `The input was expected to not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`;
      raise({ actual, expected, operator, message, stackStartFn: assert[operator] }, generated);
    };
  }

  class Comparison {}

  // Why an exception is not what was expected, or undefined if it is.
  function objection(actual, expected) {
    if (expected instanceof RegExp)
      return expected.test(String(actual)) ? undefined : mismatch(expected, String(actual));
    if (typeof expected === 'function') {
      if (expected.prototype !== undefined && actual instanceof expected) return undefined;
      if (expected === Error || Error.isPrototypeOf(expected)) {
        const received =
          actual instanceof Error
            ? `"${actual.constructor.name}"${actual.message ? `\n\nError message:\n\n${actual.message}` : ''}`
            : `"${inspect(actual, { depth: -1 })}"`;
        return `The error is expected to be an instance of "${expected.name}". Received ${received}`;
      }
      const verdict = $call(expected, {}, actual),
        name = expected.name ? `"${expected.name}" ` : '';
      if (verdict === true) return undefined;
      return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : ''}`;
    }
    const differences = (actual, expected) =>
      new AssertionError({ actual, expected, operator: 'deepStrictEqual' }).message;
    if (typeof actual !== 'object' || actual === null) return differences(actual, expected);
    const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
    const matches = (key) =>
      typeof actual[key] === 'string' && expected[key] instanceof RegExp && expected[key].test(actual[key]);
    if (keys.every((key) => matches(key) || (key in actual && isDeepEqual(actual[key], expected[key], true))))
      return undefined;
    const part = (source) =>
      Object.assign(
        new Comparison(),
        ...keys.map((key) => key in source && { [key]: (matches(key) ? actual : source)[key] }),
      );
    return differences(part(actual), part(expected));
  }

  function expectFailure(operator, noun, actual, expected, message) {
    if (typeof expected === 'string') [expected, message] = [undefined, expected];
    else if (expected != null && Object(expected) !== expected)
      throw native.invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
    const details = { expected, operator, stackStartFn: assert[operator] };
    if (actual === NOTHING)
      raise({
        ...details,
        message: `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`,
      });
    const reason = expected == null ? undefined : objection(actual, expected);
    if (reason !== undefined) raise({ ...details, actual, message }, reason);
  }

  function expectSuccess(operator, noun, actual, expected, message) {
    if (actual === NOTHING) return;
    if (typeof expected === 'string') [expected, message] = [undefined, expected];
    if (expected != null && objection(actual, expected) !== undefined) throw actual;
    message = `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${actual?.message}"`;
    raise({ actual, expected, operator, message, stackStartFn: assert[operator] });
  }

  function thrownBy(action) {
    checkFunction(action, 'fn');
    try {
      action();
      return NOTHING;
    } catch (error) {
      return error;
    }
  }

  // In a box, as the reason may itself be a promise.
  function rejectionOf(source) {
    const promise = typeof source === 'function' ? source() : source;
    if (typeof promise?.then !== 'function')
      throw native.invalidType('promiseFn', 'of type function or an instance of Promise', promise);
    return promise.then(
      () => [NOTHING],
      (error) => [error],
    );
  }

  Object.assign(assert, {
    AssertionError,
    ok: assert,
    fail: (message) => raise({ operator: 'fail', message, stackStartFn: assert.fail }, 'Failed'),
    throws: (action, ...rest) => expectFailure('throws', 'exception', thrownBy(action), ...rest),
    doesNotThrow: (action, ...rest) => expectSuccess('doesNotThrow', 'exception', thrownBy(action), ...rest),
    rejects: async (source, ...rest) => expectFailure('rejects', 'rejection', ...(await rejectionOf(source)), ...rest),
    doesNotReject: async (source, ...rest) =>
      expectSuccess('doesNotReject', 'rejection', ...(await rejectionOf(source)), ...rest),
    ifError(actual) {
      if (actual == null) return;
      const shown = typeof actual.message === 'string' ? actual.message || actual.constructor.name : inspect(actual);
      raise({
        actual,
        expected: null,
        operator: 'ifError',
        message: `ifError got unwanted exception: ${shown}`,
        stackStartFn: assert.ifError,
      });
    },
  });
  const { strictEqual, notStrictEqual, deepStrictEqual, notDeepStrictEqual } = assert;
  const strict = Object.assign(newAssert(), assert, {
    equal: strictEqual,
    notEqual: notStrictEqual,
    deepEqual: deepStrictEqual,
    notDeepEqual: notDeepStrictEqual,
  });
  assert.strict = strict.strict = strict;
  return assert;
}
