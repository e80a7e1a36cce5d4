// Modules that load after a script has replaced or deleted builtin globals still work.
const { Promise: Builtin, Date: BuiltinDate } = globalThis;
for (const name of ['Promise', 'Map', 'Set', 'Symbol', 'Date', 'Uint8Array', 'Array', 'Object', 'Error', 'Number']) {
  globalThis[name] = function Replaced() {};
}
for (const name of ['Math', 'Reflect', 'ArrayBuffer', 'Float32Array', 'encodeURIComponent']) delete globalThis[name];
globalThis.__defineGetter__('String', () => { throw 'read'; });

const fs = require('fs');
console.log(fs.statSync(__filename).mtime instanceof BuiltinDate, fs.promises.readFile(__filename) instanceof Builtin);
console.log(Buffer.from('é').toString('hex'), require('querystring').stringify({ a: 'b c' }));
console.log(new (require('events'))().listenerCount('a'), structuredClone(new Int8Array([1, 2]))[1]);
console.log(typeof Math, Promise.name);
