// One job for each pinned npm program, on real text from the packages themselves. It prints a digest of the result.
// Arguments: the node_modules folder, and the program's name.
const fs = require('fs');
const [modules, name] = process.argv.slice(2);
const load = (path) => require(`${modules}/${path}`);
const read = (path) => fs.readFileSync(`${modules}/${path}`, 'utf8');
const repeat = (times, job) => Array.from({ length: times }, job).pop();
const syntaxTree = (path) => load('acorn').parse(read(path), { ecmaVersion: 'latest', locations: true });

const jobs = {
  typescript() {
    const ts = load('typescript');
    const options = { allowJs: true, checkJs: true, noEmit: true, target: 'es2020', types: [] };
    const program = ts.createProgram([`${modules}/marked/lib/marked.esm.js`], ts.convertCompilerOptionsFromJson(options).options);
    return ts.getPreEmitDiagnostics(program).map((it) => `${it.start} ${ts.flattenDiagnosticMessageText(it.messageText, '\n')}`);
  },
  acorn: () => syntaxTree('typescript/lib/typescript.js').body.map((node) => [node.type, node.loc]),
  marked() {
    const text = ['marked', 'acorn', 'js-yaml', 'pako', 'typescript'].map((it) => read(`${it}/README.md`)).join('\n');
    return repeat(100, () => load('marked').parse(text + read('js-yaml/CHANGELOG.md')));
  },
  lodash() {
    const _ = load('lodash'), text = read('lodash/lodash.js');
    return repeat(4, () => {
      const rows = _.words(text).map((word, index) => ({ word: _.camelCase(word), index, tags: [word.length, word[0]] }));
      const groups = _.groupBy(_.cloneDeep(rows), 'word');
      const ranked = _.orderBy(_.toPairs(_.mapValues(groups, 'length')), [1, 0], ['desc', 'asc']);
      return [_.isEqual(rows, _.sortBy(_.flatten(_.values(groups)), 'index')), _.chunk(ranked, 7)];
    });
  },
  'js-yaml'() {
    const yaml = load('js-yaml'), tree = JSON.parse(JSON.stringify(syntaxTree('js-yaml/lib/loader.js')));
    return repeat(3, () => yaml.load(yaml.dump(tree, { noRefs: true })));
  },
  pako() {
    const pako = load('pako'), packed = pako.gzip(read('typescript/lib/typescript.js'));
    return [packed.length, pako.ungzip(packed, { to: 'string' })];
  },
};

const result = JSON.stringify(jobs[name]());
let digest = 0;
for (let i = 0; i < result.length; i++) digest = (Math.imul(digest, 31) + result.charCodeAt(i)) | 0;
console.log(result.length, digest);
