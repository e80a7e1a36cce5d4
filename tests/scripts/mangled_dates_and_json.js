// Seeded damage to valid texts. Each line is a digest of what a hundred of them parse as, or of where they fail.
let seed = 1;
const random = (n) => ((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8) % n;
const pick = (list) => list[random(list.length)];

function digest(samples, pieces, read) {
  let hash = 0;
  for (let count = 0; count < 100; count++) {
    let text = pick(samples);
    for (let edits = random(3); edits > 0; edits--) {
      const at = random(text.length + 1);
      text = text.slice(0, at) + (random(3) ? pick(pieces) : '') + text.slice(at + random(2));
    }
    const result = read(text);
    for (let i = 0; i < result.length; i++) hash = (Math.imul(hash, 31) + result.charCodeAt(i)) | 0;
  }
  return hash;
}

const dates = ['2020-01-02T03:04:05.678Z', '2020-01', '+012345-12-31T24:00:00+01:30', 'Thu, 02 Jan 2020 03:04:05 GMT',
  'Thu Jan 02 2020 03:04:05 GMT+0100 (CET)', '1/2/2020 3:04 PM', '2 Jan 99 10:00 EST', '2020/01/02 03:04:05.6'];
const documents = ['{"a":[1,2.5e3,-0,true,null],"b\\u00e9":{"__proto__":1,"1":"x\\n"}}', '[1e400,0.1]', '\n[\r\n"é",\tfalse]'];
function reread(text) {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch (error) {
    return error.message;
  }
}
for (let round = 0; round < 5; round++) {
  console.log(
    digest(dates, [...'0123456789-+:.,/ TZ()\0é', 'AM', 'UTC', 'Feb', '60', '99999999999'], (text) => `${Date.parse(text)}`),
    digest(documents, [...'{}[]",:\\u0e-+. tn\r\n\0', 'null'], reread),
  );
}
