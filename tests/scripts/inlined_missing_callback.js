// Inlining makes a callee the constant `undefined`, at a site that has called many closures of one function.
function visit(value, callback, wanted) { return wanted ? callback(value) : value; }
const adder = (n) => (value) => value + n;
function without(value, wanted) { return visit(value, undefined, wanted); }
let sum = 0;
for (let i = 0; i < 20000; i++) sum += visit(i, adder(i), true) + without(i, false);
console.log(sum);
try { without(1, true); } catch (error) { console.log(error.message); }
