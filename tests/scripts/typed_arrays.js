// Conversions, views that overlap, and the limits of buffers.
function attempt(f) {
  try { console.log(String(f())); } catch (e) { console.log(e.name + ': ' + e.message); }
}
const numbers = [-1.5, 0.5, 1.5, 300, NaN, 4294967297, -0];
[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]
  .forEach(Kind => console.log(Kind.name, new Kind(numbers).join(), new Kind(numbers).sort().join()));

const bytes = new Uint8Array([1, 2, 3, 4, 5, 6, 7, 8]);
new Uint16Array(bytes.buffer).set(bytes.subarray(0, 4));
console.log(bytes.join());
bytes.set(bytes.subarray(0, 6), 1);
console.log(bytes.join(), bytes.slice(-3).join(), bytes.fill(9, 1, 6).join());
console.log(bytes.map(x => x * 40).join(), bytes.filter(x => x < 9).join(), bytes.reduce((a, b) => a + b));

bytes[8] = bytes[-1] = bytes[1.5] = bytes['-0'] = 1;
bytes.label = 'kept';
console.log(Object.keys(bytes).join(), bytes[8], 8 in bytes);

const view = new DataView(new ArrayBuffer(12), 2);
view.setFloat64(1, Math.PI);
console.log(view.getUint8(1), view.getInt16(1, true), view.getUint32(5), view.getFloat64(1), view.byteLength);

attempt(() => view.getInt32(7));
attempt(() => new Int32Array(new ArrayBuffer(8), 2));
attempt(() => new Int32Array(new ArrayBuffer(7)));
attempt(() => new Int32Array(-1));
attempt(() => bytes.set([1, 2], 7));
attempt(() => new ArrayBuffer(1e15));
attempt(() => Uint8Array(1));
