// Compiles the modules of pako and js-yaml to ES5, so many in all, taking them in turn: transpile.cjs MODULES COUNT
const fs = require('fs');

const [modules, count] = process.argv.slice(2);
const ts = require(`${modules}/typescript`);
const paths = ['pako/lib/zlib', 'js-yaml/lib'].flatMap((folder) => {
  const names = fs.readdirSync(`${modules}/${folder}`).filter((name) => name.endsWith('.js'));
  return names.sort().map((name) => `${modules}/${folder}/${name}`);
});
let length = 0;
for (let index = 0; index < count; index++) {
  const text = fs.readFileSync(paths[index % paths.length], 'utf8');
  length += ts.transpileModule(text, { compilerOptions: { target: 'es5', sourceMap: true } }).outputText.length;
}
console.log(length);
