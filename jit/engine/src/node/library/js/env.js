// `process.env`. The host is asked for a variable when it is first read, so a recording holds no others.
function load({ Map, Object, Proxy, Reflect }, require, native) {
  const { custom } = require('internal/checks');
  // Undefined stands for a variable that is not set.
  const known = new Map();
  let outerNames;

  function read(name) {
    if (typeof name !== 'string') return undefined;
    if (!known.has(name)) known.set(name, native.variable(name));
    return known.get(name);
  }

  function write(name, value) {
    known.set(`${name}`, `${value}`);
    return true;
  }

  function names() {
    outerNames ??= native.variableNames();
    const added = [...known.keys()].filter((name) => !outerNames.includes(name));
    return [...outerNames, ...added].filter((name) => !known.has(name) || known.get(name) !== undefined);
  }

  // Inspection passes a proxy by, and looks at its target.
  const target = Object.defineProperty({}, custom, { value: () => ({ ...env }), configurable: true });
  const env = new Proxy(target, {
    get: (_, name) => read(name) ?? Reflect.get(target, name),
    set: (_, name, value) => write(name, value),
    has: (_, name) => read(name) !== undefined || name in target,
    deleteProperty: (_, name) => (known.set(name, undefined), true),
    defineProperty: (_, name, descriptor) => write(name, descriptor.value),
    ownKeys: names,
    getOwnPropertyDescriptor(_, name) {
      // Listing the names must not put every value in a recording.
      if (!known.has(name) && outerNames?.includes(name)) {
        return { get: () => read(name), set: (value) => write(name, value), enumerable: true, configurable: true };
      }
      const value = read(name);
      return value === undefined ? value : { value, writable: true, enumerable: true, configurable: true };
    },
  });
  return { env };
}
