// Views of buffers that are resized or detached under optimized code, and the rarer kinds of element.
function attempt(f) {
  try { return f(); } catch (error) { return error.name; }
}

const constant = new Int32Array(8).fill(3);
function sumConstant(during) {
  let sum = 0;
  for (let i = 0; i < constant.length; i++) sum += constant[i] + during(i);
  return sum;
}
for (let i = 0; i < 60; i++) sumConstant(() => 0);
let moved;
console.log(sumConstant(i => i === 2 ? (moved = constant.buffer.transfer(40), 0) : 0), constant[0], new Int32Array(moved).join());

const buffer = new ArrayBuffer(8, { maxByteLength: 4096 });
const tracking = new Uint8Array(buffer, 2), fixed = new Uint16Array(buffer, 0, 4), view = new DataView(buffer, 4);
function fill(array, sizes) {
  let count = 0;
  for (let i = 0; i < array.length; i++) {
    array[i] = ++count;
    if (i < sizes.length) buffer.resize(sizes[i]);
  }
  return count;
}
for (let i = 0; i < 60; i++) fill(tracking, [8]);
console.log(fill(tracking, [1000, 12]), tracking.join(), fill(tracking, [8, 5]), fixed.length, view.byteLength);
console.log(attempt(() => fixed.at(0)), attempt(() => view.getInt16(0)));
buffer.resize(1);
console.log(tracking.byteOffset, attempt(() => view.byteLength), attempt(() => buffer.resize(4097)));
buffer.resize(12);
console.log(fixed.join(), tracking.subarray(8).length, attempt(() => Object.freeze(tracking)));

for (const kind of ['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float16', 'Float32', 'Float64']) {
  view['set' + kind](0, -1234.567, true);
  const little = view['get' + kind](0, true);
  view['set' + kind]('0', '-1234.567');
  console.log(kind, little, view['get' + kind](0), view['get' + kind]('0', true), tracking.toHex());
}

console.log(Float16Array.of(65519.9, 65520, 2 ** -25, 2 ** -25 * 1.0001, 1 + 2 ** -11 + 2 ** -30, NaN).join());
console.log(Float32Array.of(NaN, 0, -0, -Infinity, 1, -1).sort().join(), Int8Array.of(1, -128, 127, -1).toSorted().join());
console.log(Float64Array.of(1, -0).indexOf(0), Uint8Array.of(1, 255).includes(-1), Int16Array.of(1, -1).lastIndexOf(-1));
const wide = BigInt64Array.from([2n ** 63n, -1n, 5n]);
console.log(wide.toSorted().join(), new BigUint64Array(wide).join(), wide.indexOf(5n), attempt(() => wide[0] = 1));

const small = new Uint8Array(4);
console.log(JSON.stringify(small.setFromBase64('Zm9v YmFy')), small.toBase64({ omitPadding: true }), Uint8Array.fromHex('fbFF').toBase64({ alphabet: 'base64url' }));
console.log(Uint8Array.fromBase64('Zh==').join(), attempt(() => Uint8Array.fromBase64('Zh==', { lastChunkHandling: 'strict' })));
