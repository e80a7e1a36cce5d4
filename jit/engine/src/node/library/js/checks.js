// Checking arguments with node's errors, and the small helpers that several modules share.
function load({ Math, Number, Object, String, Symbol }, require, native) {
  const { invalidType, rangeError, typeError } = native;
  const grouped = (digits) => digits.replace(/(?<=\d)(?=(\d{3})+$)/g, '_');

  function outOfRange(name, range, value) {
    const isLarge =
      typeof value === 'bigint'
        ? value > 2n ** 32n || value < -(2n ** 32n)
        : Number.isInteger(value) && Math.abs(value) > 2 ** 32;
    const shown = isLarge ? grouped(String(value)) + (typeof value === 'bigint' ? 'n' : '') : native.inspect(value);
    return rangeError(
      'ERR_OUT_OF_RANGE',
      `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`,
    );
  }

  function invalidValue(name, value, reason = 'is invalid') {
    const kind = name.includes('.') ? 'property' : 'argument';
    return typeError('ERR_INVALID_ARG_VALUE', `The ${kind} '${name}' ${reason}. Received ${native.inspect(value)}`);
  }

  const ofType = (type) => (value, name) => {
    if (typeof value !== type || value === null) throw invalidType(name, `of type ${type}`, value);
    return value;
  };
  const checkNumber = ofType('number');

  return {
    custom: Symbol.for('nodejs.util.inspect.custom'),
    outOfRange,
    invalidValue,
    checkString: ofType('string'),
    checkFunction: ofType('function'),
    checkObject: ofType('object'),
    checkNumber,
    checkInteger(value, name, min = -Number.MAX_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
      if (!Number.isInteger(checkNumber(value, name))) throw outOfRange(name, 'an integer', value);
      if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
      return value;
    },
    checkEncoding(name) {
      const encoding = native.encodingName(name || 'utf8');
      if (encoding === undefined) throw typeError('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
      return encoding;
    },
    abortError(signal) {
      const error = native.error('ABORT_ERR', 'The operation was aborted');
      error.name = 'AbortError';
      return Object.defineProperty(error, 'cause', { value: signal?.reason, writable: true, configurable: true });
    },
    // A function that throws however it is used, also as the base of a class.
    unsupported(name) {
      const refuse = function () {
        throw native.error('ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `hotstep does not support ${name}`);
      };
      return Object.defineProperty(refuse, 'name', { value: name.slice(name.lastIndexOf('.') + 1) });
    },
    // Old code calls node's constructors as functions, so those are not classes.
    inherit(child, parent, members) {
      Object.setPrototypeOf(child, parent);
      Object.setPrototypeOf(child.prototype, parent.prototype);
      Object.defineProperties(child.prototype, Object.getOwnPropertyDescriptors(members));
    },
    // As the web's classes are: tagged, and with enumerable members.
    webClass(constructor) {
      const { prototype } = constructor;
      for (const name of Object.getOwnPropertyNames(prototype)) {
        if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
      }
      Object.defineProperty(prototype, Symbol.toStringTag, { value: constructor.name, configurable: true });
    },
    // What `util.inspect` shows for an object whose state is private.
    showAs(name, fields, depth, options) {
      return depth < 0
        ? `[${name}]`
        : native.inspect(Object.assign(new { [name]: class {} }[name](), fields), { ...options, depth });
    },
  };
}
