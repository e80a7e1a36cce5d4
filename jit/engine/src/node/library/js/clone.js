// `structuredClone`.
function load(builtins, require, native) {
  const { Array, DataView, Date, Map, Object, RegExp, Set, Symbol, Uint8Array } = builtins;
  const ERRORS = ['EvalError', 'RangeError', 'ReferenceError', 'SyntaxError', 'TypeError', 'URIError'];
  const typedArrayName = Object.getOwnPropertyDescriptor(
    Object.getPrototypeOf(Uint8Array.prototype),
    Symbol.toStringTag,
  ).get;
  const refusal = (message) => new (require('internal/event_target').DOMException)(message, 'DataCloneError');

  function refuse(value) {
    const isPlain = typeof value === 'function' || typeof value === 'symbol';
    throw refusal(`${isPlain ? value.toString() : `#<${value.constructor?.name ?? 'Object'}>`} could not be cloned.`);
  }

  // An object of the same kind, without the members that may lead back to it.
  function shell(value, kind, copies) {
    switch (kind) {
      case 'Object':
        return {};
      case 'Array':
        return new Array(value.length);
      case 'Map':
        return new Map();
      case 'Set':
        return new Set();
      case 'Date':
        return new Date($call(Date.prototype.getTime, value));
      case 'RegExp':
        return new RegExp(value.source, value.flags);
      case 'Boxed':
        return Object(clone(native.unboxed(value), copies));
      case 'TypedArray':
        return new builtins[$call(typedArrayName, value)](clone(value.buffer, copies), value.byteOffset, value.length);
      case 'DataView':
        return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
      case 'ArrayBuffer': {
        if (value.detached) throw refusal('An ArrayBuffer is detached and could not be cloned');
        const copy = new builtins.ArrayBuffer(
          value.byteLength,
          value.resizable ? { maxByteLength: value.maxByteLength } : undefined,
        );
        new Uint8Array(copy).set(new Uint8Array(value));
        return copy;
      }
      case 'Error': {
        if (value[Symbol.toStringTag] === 'DOMException') return new value.constructor(value.message, value.name);
        return new builtins[ERRORS.includes(value.name) ? value.name : 'Error'](
          Object.hasOwn(value, 'message') ? value.message : undefined,
        );
      }
      default:
        refuse(value);
    }
  }

  const define = (object, key, value, enumerable) =>
    Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

  function clone(value, copies) {
    if (typeof value === 'symbol') refuse(value);
    const kind = native.kindOf(value);
    if (kind === '') return value;
    let copy = copies.get(value);
    if (copy !== undefined) return copy;
    copies.set(value, (copy = shell(value, kind, copies)));
    if (kind === 'Object' || kind === 'Array') {
      for (let keys = Object.keys(value), i = 0; i < keys.length; i++) {
        const key = keys[i],
          member = clone(value[key], copies);
        if (key === '__proto__') define(copy, key, member, true);
        else copy[key] = member;
      }
    } else if (kind === 'Map') {
      for (const [key, member] of [...$call(Map.prototype.entries, value)])
        copy.set(clone(key, copies), clone(member, copies));
    } else if (kind === 'Set') {
      for (const member of [...$call(Set.prototype.values, value)]) copy.add(clone(member, copies));
    } else if (kind === 'Error') {
      define(copy, 'stack', value.stack, false);
      if (Object.hasOwn(value, 'cause')) define(copy, 'cause', clone(value.cause, copies), false);
    }
    return copy;
  }

  function structuredClone(value, options) {
    if (arguments.length === 0) throw native.typeError('ERR_MISSING_ARGS', 'The "value" argument must be specified');
    const transferred = [...(options?.transfer ?? [])];
    transferred.forEach((buffer, index) => {
      if (native.kindOf(buffer) !== 'ArrayBuffer' || buffer.detached)
        throw refusal('Found invalid object in transferList.');
      if (transferred.indexOf(buffer) !== index) throw refusal('Transfer list contains duplicate ArrayBuffer');
    });
    const copy = clone(value, new Map());
    for (const buffer of transferred) buffer.transfer(0);
    return copy;
  }

  return { structuredClone };
}
