// `Console`, and the methods of the global `console` beyond plain logging.
function load({ Array, Error, Map, Math, Object, Set, String, Symbol }, require, native) {
  const { checkObject } = require('internal/checks');
  const warn = (message) => require('process').emitWarning(message);

  function duration(milliseconds) {
    if (milliseconds < 1000) return `${+milliseconds.toFixed(3)}ms`;
    if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(3)}s`;
    const minutes = Math.floor(milliseconds / 60_000);
    const seconds = ((milliseconds % 60_000) / 1000).toFixed(3).padStart(6, '0');
    if (minutes < 60) return `${minutes}:${seconds} (m:ss.mmm)`;
    return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${seconds} (h:mm:ss.mmm)`;
  }

  function draw(headings, columns) {
    const count = Math.max(...columns.map((column) => column.length));
    const rows = [headings, ...Array.from({ length: count }, (_, row) => columns.map((column) => column[row] ?? ''))];
    const widths = headings.map((_, column) =>
      rows.reduce((most, row) => Math.max(most, native.width(row[column])), 0),
    );
    const rule = (left, middle, right) => left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
    const lines = rows.map(
      (row) => `│ ${row.map((cell, i) => cell + ' '.repeat(widths[i] - native.width(cell))).join(' │ ')} │`,
    );
    return [rule('┌', '┬', '┐'), lines[0], rule('├', '┼', '┤'), ...lines.slice(1), rule('└', '┴', '┘')].join('\n');
  }

  function cell(value) {
    const isWide =
      typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
    return native.inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: 1 / 0 });
  }

  function tabulate(data, wanted) {
    if (data instanceof Map || data instanceof Set) {
      const values = Array.from(data.values(), cell),
        indices = values.map((_, index) => cell(index));
      if (data instanceof Set) return draw(['(iteration index)', 'Values'], [indices, values]);
      return draw(['(iteration index)', 'Key', 'Values'], [indices, Array.from(data.keys(), cell), values]);
    }
    const indices = Object.keys(data),
      columns = Object.create(null),
      plain = [];
    indices.forEach((index, row) => {
      const item = data[index],
        isPrimitive = Object(item) !== item;
      if (isPrimitive && !wanted) plain[row] = cell(item);
      else
        for (const key of wanted ?? Object.keys(item))
          (columns[key] ??= [])[row] = !isPrimitive && Object.hasOwn(item, key) ? cell(item[key]) : '';
    });
    const rest = plain.length > 0 ? ['Values'] : [];
    return draw(
      ['(index)', ...Object.keys(columns), ...rest],
      [indices, ...Object.values(columns), ...rest.map(() => plain)],
    );
  }

  // All that a console has besides `log` and its kin, through which these print.
  function methodsFor(console, indentTo, step) {
    const counts = new Map(),
      starts = new Map();
    let spaces = 0;

    function logTime(method, label, data) {
      if (starts.has(label)) console.log('%s: %s', label, duration(native.elapsed() - starts.get(label)), ...data);
      else warn(`No such label '${label}' for console.${method}()`);
    }

    function group(...label) {
      if (label.length > 0) console.log(...label);
      indentTo((spaces += step));
    }

    function trace(...args) {
      const error = { name: 'Trace', message: native.format(undefined, ...args) };
      Error.captureStackTrace(error, trace);
      console.error(error.stack);
    }

    return {
      group,
      trace,
      groupCollapsed: group,
      groupEnd: () => indentTo((spaces = Math.max(0, spaces - step))),
      dir: (value, options) => console.log(native.inspect(value, { customInspect: false, ...options })),
      dirxml: (...args) => console.log(...args),
      time(label = 'default') {
        if (starts.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
        else starts.set(`${label}`, native.elapsed());
      },
      timeLog: (label = 'default', ...data) => logTime('timeLog', `${label}`, data),
      timeEnd(label = 'default') {
        logTime('timeEnd', `${label}`, []);
        starts.delete(`${label}`);
      },
      assert(condition, ...args) {
        if (condition) return;
        if (typeof args[0] === 'string') console.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
        else console.warn('Assertion failed', ...args);
      },
      count(label = 'default') {
        counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
        console.log(`${label}: ${counts.get(`${label}`)}`);
      },
      countReset(label = 'default') {
        if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
      },
      table(data, columns) {
        if (columns !== undefined && !Array.isArray(columns))
          throw native.invalidType('properties', 'an instance of Array', columns);
        console.log(typeof data === 'object' && data !== null ? tabulate(data, columns) : data);
      },
      clear() {
        const stream = console._stdout ?? require('process').stdout;
        if (stream.isTTY) stream.write('\x1b[1;1H\x1b[0J');
      },
      // These speak only to node's inspector.
      profile() {},
      profileEnd() {},
      timeStamp() {},
    };
  }

  function Console(first, second) {
    if (new.target === undefined) return new Console(first, second);
    const options =
      typeof first?.write === 'function' ? { stdout: first, stderr: second } : checkObject(first, 'options');
    const { stdout, stderr = stdout, groupIndentation = 2, inspectOptions, colorMode } = options;
    if (typeof stdout?.write !== 'function') {
      throw native.typeError('ERR_CONSOLE_WRITABLE_STREAM', 'Console expects a writable stream instance for stdout');
    }
    const shown = colorMode === true ? { colors: true, ...inspectOptions } : inspectOptions;
    let indentation = '';
    const printer =
      (stream) =>
      (...args) => {
        stream.write(`${indentation}${native.format(shown, ...args).replaceAll('\n', `\n${indentation}`)}\n`);
      };
    const [log, error] = [printer(stdout), printer(stderr)];
    const methods = methodsFor(this, (spaces) => void (indentation = ' '.repeat(spaces)), groupIndentation);
    // A subclass's own methods come first.
    for (const [name, method] of Object.entries({ log, info: log, debug: log, warn: error, error, ...methods }))
      this[name] ??= method;
    Object.defineProperties(this, { _stdout: { value: stdout }, _stderr: { value: stderr } });
  }
  const console = require('console');
  Object.defineProperty(Console, Symbol.hasInstance, {
    value: (value) => value === console || Console.prototype.isPrototypeOf(value),
  });

  return { Console, ...methodsFor(console, native.indentConsole, 2) };
}
