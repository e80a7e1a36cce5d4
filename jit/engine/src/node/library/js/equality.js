// Deep equality, strict or loose, as `assert` and `util` define it.
function load({ Array, Map, Object, Set, Symbol }, require, native) {
  const { kindOf } = native;
  const { propertyIsEnumerable, toString } = Object.prototype;
  const isObject = (value) => typeof value === 'object' && value !== null;
  const kindBehindProxy = (value) =>
    kindOf(value) !== 'Proxy' ? kindOf(value) : Array.isArray(value) ? 'Array' : 'Object';

  function keysOf(object, isStrict) {
    // The elements of a typed array are compared as bytes.
    const keys = kindOf(object) === 'TypedArray' ? Object.keys(object).slice(object.length) : Object.keys(object);
    return isStrict
      ? keys.concat(Object.getOwnPropertySymbols(object).filter((key) => $call(propertyIsEnumerable, object, key)))
      : keys;
  }

  // Each entry of one must have its own equal in the other. A key that both have is tried first.
  function sameEntries(a, b, equal) {
    if (a.size !== b.size) return false;
    const valueIn = (collection, key) => (collection instanceof Map ? collection.get(key) : undefined);
    const isShared = (key) => a.has(key) && b.has(key) && equal(valueIn(a, key), valueIn(b, key));
    const left = [...a.keys()].filter((key) => !isShared(key)),
      unmatched = new Set(left);
    const right = new Set([...b.keys()].filter((key) => unmatched.has(key) || !a.has(key)));
    return left.every((key) => {
      for (const other of right)
        if (equal(key, other) && equal(valueIn(a, key), valueIn(b, other))) return right.delete(other);
      return false;
    });
  }

  function sameSlots(a, b, kind, isStrict, equal) {
    switch (kind) {
      case 'Array':
        return a.length === b.length;
      case 'Date':
        return Object.is(a.getTime(), b.getTime());
      case 'RegExp':
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case 'Error':
        return ['name', 'message', 'cause', 'errors'].every((key) => key in a === key in b && equal(a[key], b[key]));
      case 'Boxed':
        return Object.is(native.unboxed(a), native.unboxed(b));
      case 'Map':
      case 'Set':
        return sameEntries(a, b, equal);
      case 'TypedArray':
        return isStrict
          ? native.compare(a, b) === 0
          : a.length === b.length && a.every((item, index) => item === b[index]);
      case 'ArrayBuffer':
      case 'DataView':
        return native.compare(a, b) === 0;
      case 'WeakMap':
      case 'WeakSet':
      case 'Promise':
        return false;
      default:
        return a[Symbol.toStringTag] !== 'URL' || a.href === b.href;
    }
  }

  return function isDeepEqual(first, second, isStrict) {
    // The pairs that are being compared: to meet one again is to have gone round a cycle in both.
    const open = new Map();

    function equal(a, b) {
      if (Object.is(a, b)) return true;
      if (!isObject(a) || !isObject(b)) return !isStrict && !isObject(a) && !isObject(b) && a == b;
      const kind = kindBehindProxy(a);
      if (kind !== kindBehindProxy(b) || $call(toString, a) !== $call(toString, b)) return false;
      if (isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
      const partners = open.get(a) ?? [];
      if (partners.includes(b)) return true;
      open.set(a, [...partners, b]);
      const keys = keysOf(a, isStrict);
      const isEqual =
        keys.length === keysOf(b, isStrict).length &&
        sameSlots(a, b, kind, isStrict, equal) &&
        keys.every((key) => $call(propertyIsEnumerable, b, key) && equal(a[key], b[key]));
      if (partners.length > 0) open.set(a, partners);
      else open.delete(a);
      return isEqual;
    }

    return equal(first, second);
  };
}
