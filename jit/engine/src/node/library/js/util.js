// `util`.
function load({ Array, Map, Object, Promise, Reflect, RegExp, Set, Symbol }, require, native) {
  const { checkFunction, checkObject, checkString, invalidValue } = require('internal/checks');
  const process = require('process');

  // The codes that start and end each style.
  const colors = {
    __proto__: null,
    reset: [0, 0],
    bold: [1, 22],
    dim: [2, 22],
    italic: [3, 23],
    underline: [4, 24],
    blink: [5, 25],
    inverse: [7, 27],
    hidden: [8, 28],
    strikethrough: [9, 29],
    doubleunderline: [21, 24],
    framed: [51, 54],
    overlined: [53, 55],
    gray: [90, 39],
    grey: [90, 39],
    bgGray: [100, 49],
    bgGrey: [100, 49],
  };
  ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].forEach((name, index) => {
    const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
    Object.assign(colors, {
      [name]: [30 + index, 39],
      [`${name}Bright`]: [90 + index, 39],
      [background]: [40 + index, 49],
      [`${background}Bright`]: [100 + index, 49],
    });
  });

  const inspect = Object.assign(native.inspect, { colors });

  function styleText(format, text, { validateStream = true, stream = process.stdout } = {}) {
    checkString(text, 'text');
    const names = [format].flat().filter((name) => name !== 'none');
    for (const name of names)
      if (!colors[name])
        throw invalidValue(
          'format',
          name,
          `must be one of: ${Object.keys(colors)
            .map((name) => `'${name}'`)
            .join(', ')}`,
        );
    const mayColor = stream.isTTY || process.env.FORCE_COLOR !== undefined;
    if (validateStream && !(mayColor && require('tty').outputMethods.hasColors())) return text;
    return names.reduceRight((inner, name) => {
      const [start, end] = colors[name].map((code) => `\x1b[${code}m`);
      // A style inside the text must not end this one.
      const resumed = (_, at) =>
        at + end.length === inner.length ? end : colors[name][1] === 22 ? end + start : start;
      return start + inner.replaceAll(end, resumed) + end;
    }, text);
  }

  // What a wrapper keeps of its function: its name, its length and its own properties.
  function standingFor(original, wrapper) {
    const { prototype, arguments: _, caller, ...descriptors } = Object.getOwnPropertyDescriptors(original);
    return Object.defineProperties(Object.setPrototypeOf(wrapper, Object.getPrototypeOf(original)), descriptors);
  }

  function promisify(original) {
    checkFunction(original, 'original');
    const timer = ['setTimeout', 'setImmediate'].find((name) => original === $timers[name]);
    const own = timer ? require('timers/promises')[timer] : original[promisify.custom];
    const names = original[Symbol.for('nodejs.util.promisify.results')];
    const promisified =
      own ??
      standingFor(original, function (...args) {
        return new Promise((resolve, reject) => {
          const result = (values) =>
            names ? Object.fromEntries(names.map((name, index) => [name, values[index]])) : values[0];
          Reflect.apply(original, this, [
            ...args,
            (error, ...values) => (error ? reject(error) : resolve(result(values))),
          ]);
        });
      });
    return Object.defineProperty(checkFunction(promisified, 'util.promisify.custom'), promisify.custom, {
      value: promisified,
      configurable: true,
    });
  }
  promisify.custom = Symbol.for('nodejs.util.promisify.custom');

  function callbackify(original) {
    const falsy = (reason) =>
      Object.assign(native.error('ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), { reason });
    const wrapper = standingFor(checkFunction(original, 'original'), function (...args) {
      const callback = checkFunction(args.pop(), 'last argument').bind(this);
      Reflect.apply(original, this, args).then(
        (value) => native.nextTick(callback, null, value),
        (reason) => native.nextTick(callback, reason || falsy(reason)),
      );
    });
    return Object.defineProperties(wrapper, {
      name: { value: `${original.name}Callbackified` },
      length: { value: original.length + 1 },
    });
  }

  const warnedCodes = new Set();
  function deprecate(original, message, code) {
    let hasWarned = false;
    function deprecated(...args) {
      if (!hasWarned && !warnedCodes.has(code)) process.emitWarning(message, 'DeprecationWarning', code);
      if (code !== undefined) warnedCodes.add(code);
      hasWarned = true;
      return new.target ? Reflect.construct(original, args, new.target) : Reflect.apply(original, this, args);
    }
    if (original.prototype) deprecated.prototype = original.prototype;
    return Object.setPrototypeOf(deprecated, original);
  }

  function debuglog(section, onFirstUse) {
    const patterns = (process.env.NODE_DEBUG ?? '')
      .replace(/[^\w*,]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll(',', '|');
    const enabled = new RegExp(`^(${patterns})$`, 'i').test(section);
    function log(...args) {
      const announce = onFirstUse;
      onFirstUse = undefined;
      announce?.(log);
      if (enabled) process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${util.format(...args)}\n`);
    }
    return Object.assign(log, { enabled });
  }

  const systemErrors = () => new Map(native.systemErrors().map(([number, ...words]) => [-number, words]));

  const util = {
    inspect,
    styleText,
    promisify,
    callbackify,
    deprecate,
    debuglog,
    debug: debuglog,
    format: (...args) => native.format(undefined, ...args),
    formatWithOptions: (options, ...args) => native.format(checkObject(options, 'inspectOptions'), ...args),
    inherits(child, parent) {
      checkFunction(child, 'ctor');
      checkObject(checkFunction(parent, 'superCtor').prototype, 'superCtor.prototype');
      Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
      Object.setPrototypeOf(child.prototype, parent.prototype);
    },
    isDeepStrictEqual: (first, second) => require('internal/equality')(first, second, true),
    isArray: Array.isArray,
    _extend: (target, source) => Object.assign(target, source),
    stripVTControlCharacters: (text) =>
      checkString(text, 'str').replace(
        /\x1b\][^\x07\x1b\x9c]*(\x07|\x1b\\|\x9c)|[\x1b\x9b][[\]()#;?]*(\d{1,4}([;:]\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]/g,
        '',
      ),
    toUSVString: (text) => `${text}`.toWellFormed(),
    getSystemErrorMap: systemErrors,
    getSystemErrorName: (number) => systemErrors().get(number)?.[0] ?? `Unknown system error ${number}`,
    getSystemErrorMessage: (number) => systemErrors().get(number)?.[1] ?? `Unknown system error ${number}`,
    aborted: async (signal) => void (signal.aborted || (await require('events').once(signal, 'abort'))),
    get types() {
      return require('util/types');
    },
  };
  native.defer(util, 'internal/encoding', 'TextEncoder', 'TextDecoder');
  native.defer(util, 'internal/parse_args', 'parseArgs');
  return util;
}
