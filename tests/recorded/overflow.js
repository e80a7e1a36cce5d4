// How deep the stack goes depends on the ISA, the tier and the build.
function depthOf(name, start) {
  depth = 0;
  try {
    start();
  } catch (error) {
    console.log(name, depth, error.message);
  }
}
let depth;
const plain = (n) => (depth++, plain(n + 1) + 1);
depthOf('plain', () => plain(0));
const throughJavaScript = () => (depth++, [0].forEach(throughJavaScript));
depthOf('forEach', throughJavaScript);
const throughRust = () => (depth++, 'a'.replace(/a/, throughRust));
depthOf('replace', throughRust);
const proxy = new Proxy({}, { get: () => (depth++, proxy.next) });
depthOf('proxy', () => proxy.next);
depthOf('JSON', () => JSON.parse('['.repeat(1e6)));
function catchAtTheEdge() {
  try {
    return catchAtTheEdge() + 1;
  } catch {
    return [1, 2].map((n) => JSON.stringify({ n })).length;
  }
}
console.log(catchAtTheEdge());
