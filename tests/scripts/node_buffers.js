// Buffer, the text codecs, and hashes.
const attempt = (action) => { try { console.log(action()); } catch (error) { console.log(error.name, error.code, error.message); } };
const text = 'héllo wörld €😀';
for (const encoding of ['utf8', 'utf16le', 'latin1', 'ascii', 'hex', 'base64', 'base64url']) {
  const coded = Buffer.from(text).toString(encoding);
  console.log(encoding, JSON.stringify(coded), Buffer.from(coded, encoding), Buffer.byteLength(coded, encoding));
}
const bytes = Buffer.alloc(10, 'abc');
console.log(bytes, { bytes: bytes.subarray(8) }, Buffer.alloc(0), Buffer.alloc(51), JSON.stringify(bytes.slice(0, 2)), `${bytes}`);
console.log(bytes.indexOf('ca'), bytes.lastIndexOf('ab'), bytes.indexOf(98, 2), bytes.indexOf('a', -2), bytes.includes('x'), bytes.indexOf(''));
console.log(bytes.write('€€', 5), bytes, bytes.copy(bytes, 1, 0, 3), bytes, bytes.fill(7, 8), bytes.toString('hex', 1, 3), bytes.swap16());
console.log(Buffer.concat([bytes, Buffer.from([1, 257])], 13), Buffer.compare(bytes, Buffer.of(1)), bytes.equals(Buffer.from(bytes)));
console.log(Buffer.isBuffer(bytes.map((x) => x)), bytes instanceof Uint8Array, Buffer.from('a b=c', 'base64'), Buffer.from('0fzz', 'hex'));
const long = Buffer.alloc(1000);
console.log([0, 62, 63, 64, 191, 935, 997].map((at) => [long.fill(0).fill('abc', at, at + 3).indexOf('abc'), long.lastIndexOf('abc'), long.indexOf('abc', at + 1)]).join(' '), long.lastIndexOf(''), long.indexOf('', 2000), Buffer.from('aé\xff'));
const shared = new Uint16Array([1, 2]);
Buffer.from(shared.buffer, 2)[0] = 9;
console.log(shared, Buffer.from(shared), Buffer.from({ type: 'Buffer', data: [5] }), Buffer.from(new String('a')));
for (const [type, value] of [['Int8', -2], ['UInt16LE', 513], ['Int16BE', -300], ['Uint32BE', 4e9], ['Int32LE', -5], ['FloatLE', 1.5], ['DoubleBE', -0.1], ['BigInt64LE', -2n], ['BigUInt64BE', 2n ** 63n]]) {
  console.log(type, bytes.fill(0)[`write${type}`](value, 1), bytes, bytes[`read${type}`](1));
}
console.log(bytes.writeIntLE(-(2 ** 40), 0, 6), bytes.readIntLE(0, 6), bytes.readUIntBE(3, 3));
[
  () => Buffer.from(1), () => Buffer.alloc(-1), () => Buffer.from('a', 'nope'), () => bytes.readUInt32LE(7), () => bytes.writeUInt8(256),
  () => bytes.writeBigInt64LE(2n ** 63n), () => Buffer.alloc(1).readInt16BE(), () => Buffer.concat(['a']), () => bytes.readInt8(0.5),
  () => atob('a'), () => btoa('€'), () => new TextDecoder('utf-8', { fatal: true }).decode(Buffer.of(255)), () => new TextDecoder('nope'),
].forEach(attempt);

console.log(btoa('a\xff'), atob('YQ = ='), new TextEncoder().encode('a\ud800'), new TextEncoder().encodeInto('a€€', new Uint8Array(5)));
const { StringDecoder } = require('string_decoder');
for (const encoding of ['utf8', 'utf16le', 'base64']) {
  const decoder = new StringDecoder(encoding);
  const whole = Buffer.from('a€😀', encoding === 'base64' ? 'utf8' : encoding);
  console.log([0, 2, 4, 6].map((at) => decoder.write(whole.subarray(at, at + 2))).join('|'), decoder.end());
}
const decoder = new TextDecoder();
console.log([decoder.decode(Buffer.of(0xef, 0xbb, 0xbf, 0xe2), { stream: true }), decoder.decode(Buffer.of(0x82, 0xac, 0xe2))]);
console.log(new TextDecoder('utf-16be').decode(Buffer.of(0, 65, 0x20, 0xac)), new TextDecoder('latin1').decode(Buffer.of(0x80, 0xe9)));

const { createHash, createHmac, hash, randomBytes, randomInt } = require('crypto');
for (const name of ['md5', 'sha1', 'SHA-256', 'sha384', 'sha512-256']) {
  console.log(createHash(name).update('a').copy().update('62', 'hex').digest('base64'), createHmac(name, 'k'.repeat(99)).update(text).digest('hex'));
}
console.log(hash('sha224', text), createHash('md5').digest(), createHash('md5').end('a').read());
console.log(randomBytes(5).length, randomInt(3, 4), /^.{8}-.{4}-4.{3}-[89ab].{3}-.{12}$/.test(crypto.randomUUID()), crypto.getRandomValues(new Int32Array(8)).some(Boolean));
attempt(() => { const done = createHash('md5'); done.digest(); done.update(''); });
attempt(() => createHash('md5').update(1));
