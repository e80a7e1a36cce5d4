// Files, folders, the environment and standard input. It leaves `made.txt` in the current folder.
const fs = require('fs');
console.log(fs.readFileSync(0, 'utf8').toUpperCase(), process.env.RECORDED_WORD, process.argv.slice(2));
console.log(Object.keys(process.env).filter((name) => name.startsWith('RECORDED_')).sort());
fs.writeFileSync('made.txt', `${Math.random()}\n`);
fs.appendFileSync('made.txt', 'more\n');
const fd = fs.openSync('made.txt');
const piece = Buffer.alloc(4);
for (let count; (count = fs.readSync(fd, piece)); ) console.log(piece.subarray(0, count));
fs.closeSync(fd);
console.log(fs.statSync('made.txt').mtimeMs, fs.readdirSync('.').includes('made.txt'), process.cwd());
try {
  fs.readFileSync('missing.txt');
} catch (error) {
  console.error(error.message);
}
fs.promises.readFile('made.txt', 'utf8').then(console.log);
