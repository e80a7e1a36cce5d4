// Text: counting words in objects and Maps, a trie, edit distances, and templates.
const syllables = ['ka', 'lo', 'mi', 'ren', 'tu', 'sha', 'vex', 'o'];
let seed = 7;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const text = Array.from({ length: 30000 }, () => Array.from({ length: 1 + random(4) }, () => syllables[random(8)]).join('')).join(' ');
function distance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, i) => i);
  for (let i = 1; i <= a.length; i++) {
    const next = new Array(b.length + 1).fill(i);
    for (let j = 1; j <= b.length; j++) next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    row = next;
  }
  return row[b.length];
}
let check = 0;
for (let round = 0; round < 12; round++) {
  const words = text.split(' '), counts = {}, lengths = new Map(), trie = { children: {} };
  for (const word of words) {
    counts[word] = (counts[word] || 0) + 1;
    lengths.set(word.length, (lengths.get(word.length) ?? 0) + 1);
    let node = trie;
    for (const letter of word) node = node.children[letter] ??= { children: {} };
    node.ends = true;
  }
  const size = ({ children }) => { let n = 1; for (const letter in children) n += size(children[letter]); return n; };
  let report = '';
  for (const [word, count] of Object.entries(counts)) report += `${word[0].toUpperCase()}${word.slice(1)}: ${count} (${Math.round(count / 3)}%)\n`;
  for (let i = 1; i < words.length; i++) check += distance(words[i - 1], words[i]);
  check += size(trie) + report.length + lengths.size;
}
console.log(check);
