// Error.prepareStackTrace, as packages use it to learn who called them.
function callers() {
  const usual = Error.prepareStackTrace;
  Error.prepareStackTrace = (error, sites) => (new Error('inner'), sites);
  const holder = {};
  Error.captureStackTrace(holder, callers);
  const sites = [...holder.stack.slice(0, 3), new Error().stack[0]];
  Error.prepareStackTrace = usual;
  return sites;
}
class Thing {
  constructor() { this.sites = this.method(); }
  method() { return callers(); }
}
const make = () => new Thing();
for (const site of make().sites) {
  console.log(site.getFileName() === __filename, site.getLineNumber(), site.getColumnNumber(), site.getFunctionName(), site.getMethodName(), site.getTypeName(), site.isConstructor());
}
console.log(typeof new Error().stack);
