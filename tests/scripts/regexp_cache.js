// Large patterns push all others out of the cache, here in the middle of a `replace`.
const word = /(?<letter>\w)\w*/g;
let count = 0;
const crowd = () => RegExp('[ace]'.repeat(45000) + count++);
console.log('one two €'.replace(word, (...parts) => (crowd(), crowd(), parts.at(-1).letter)));
console.log(word.exec('three').groups.letter, word.lastIndex, RegExp.$1);
