// `util.types`.
function load({ ArrayBuffer, Object, Symbol, Uint8Array }, require, native) {
  const { kindOf } = native;
  const typedArrayName = Object.getOwnPropertyDescriptor(
    Object.getPrototypeOf(Uint8Array.prototype),
    Symbol.toStringTag,
  ).get;
  const ofKind =
    (...kinds) =>
    (value) =>
      kinds.includes(kindOf(value));
  const tagged = (tag) => (value) => kindOf(value) !== '' && value[Symbol.toStringTag] === tag;

  const types = {
    isAnyArrayBuffer: ofKind('ArrayBuffer'),
    isArrayBufferView: ArrayBuffer.isView,
    isArgumentsObject: ofKind('Arguments'),
    isAsyncFunction: ofKind('AsyncFunction', 'AsyncGeneratorFunction'),
    isGeneratorFunction: ofKind('GeneratorFunction', 'AsyncGeneratorFunction'),
    isGeneratorObject: ofKind('Generator'),
    isBoxedPrimitive: ofKind('Boxed'),
    isNativeError: ofKind('Error'),
    isMapIterator: tagged('Map Iterator'),
    isSetIterator: tagged('Set Iterator'),
    isModuleNamespaceObject: tagged('Module'),
  };
  for (const name of ['SharedArrayBuffer', 'External', 'KeyObject', 'CryptoKey']) types[`is${name}`] = ofKind();
  for (const kind of 'ArrayBuffer DataView Date Map Promise Proxy RegExp Set TypedArray WeakMap WeakSet'.split(' '))
    types[`is${kind}`] = ofKind(kind);
  for (const name of ['BigInt', 'Boolean', 'Number', 'String', 'Symbol']) {
    types[`is${name}Object`] = (value) => typeof native.unboxed(value) === name.toLowerCase();
  }
  for (const name of 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64'.split(
    ' ',
  )) {
    types[`is${name}Array`] = (value) => $call(typedArrayName, value) === `${name}Array`;
  }
  return types;
}
