// Runs a case until it is hot, and prints its result, which must never change.
function check(name, run) {
  var first;
  for (var i = 0; i < 1200; i++) {
    var result;
    try { result = String(run()); } catch (error) { result = "throws " + (error.name || error); }
    if (i === 0) first = result;
    else if (result !== first) return console.log(name, "changed from", first, "to", result);
  }
  console.log(name + ":", first);
}

check("each iteration has its own let", function () {
  var gets = [], first;
  for (let i = 0, j = (first = () => i, 9); i < 5; i++) { if (i === 1) continue; gets.push(() => i + j); i += i === 2 ? 1 : 0; }
  for (var v = 0; v < 2; v++) { let fresh; gets.push(() => fresh + "" + v); if (v === 0) fresh = "set"; }
  return gets.map(f => f()) + " " + first();
});
check("read before let", function () { x; let x; });
check("write before let", function () { (function () { x = 1; })(); let x; });
check("typeof before const", function () { typeof x; const x = 1; });
check("let skipped by a case", function () { switch (1) { case 0: let x = 1; case 1: return x; } });
check("let in a second iteration", function () { for (var i = 0; i < 2; i++) { if (i) x; let x = 1; } });
check("let in its own for-in", function () { for (let x in x); });
check("assign to const", function () { const c = 1; c++; });
check("own name", function f() { f = 1; return typeof f + (function g() { var g; return typeof g; })(); });
check("own name, strict", function f() { "use strict"; f = 1; });
check("functions in blocks", function () {
  var seen = [typeof a];
  { seen.push(a()); function a() { return 1; } }
  if (seen) function b() { return 2; }
  let c = 3; { function c() {} }
  label: function d() { return 4; }
  return seen.concat(a(), b(), c, d(), (function () { "use strict"; { function e() {} } return typeof e; })());
});
check("mapped arguments", function () {
  function both(a, b, c) { a = 10; arguments[1] = 20; c = 30; return [arguments[0], b, arguments[2], arguments.length]; }
  function strict(a) { "use strict"; a = 10; return arguments[0]; }
  function twice(a, a) { arguments[0] = 5; return a; }
  function passed(a) { (function (list) { list[0] = 6; })(arguments); return a; }
  function deleted(a) { delete arguments[0]; arguments[0] = 0; return a; }
  function arrow() { var arguments; return (() => arguments[0])(); }
  return [both(1, 2), strict(1), twice(1, 2), passed(1), deleted(7), arrow(8)];
});
check("this", function () {
  function sloppy() { return typeof this + (() => this === globalThis)(); }
  function strict() { "use strict"; return typeof (() => () => this)()(); }
  return [sloppy(), sloppy.call(1), strict(), strict.call(1)];
});
check("with", function () {
  var x = 1, y = 2, o = { x: 10, undefined: 5, self() { return this === o; } }, log = [];
  with (o) {
    x++; y += x; var z = x = 12;
    log.push(self(), undefined, typeof missing, (() => x + y)(), delete x, x);
    with ({ y: 0 }) { y ||= 3; log.push(y); }
  }
  return log.concat(x, y, z);
});
var shared = "outer";
check("direct eval", function () {
  var log = [], local = 1;
  let lexical = 2;
  eval("var shared = local + lexical; local = 5; function made() { return this === globalThis; } let hidden");
  log.push(shared, local, made(), typeof hidden, (() => shared)(), eval("delete shared"), shared);
  log.push((function (a) { eval("a = 2"); return eval("arguments[0] + this.n"); }).call({ n: 1 }, 1));
  log.push((function () { "use strict"; eval("var inner = 1"); return typeof inner; })());
  return log.concat((0, eval)("typeof local"), eval("eval('lexical')"), eval(7), eval());
});
check("eval var over let", function () { let x; { eval("var x"); } });
check("Function", function () { return new Function("a", "b", "return a + b + typeof anonymous")(1, 2); });
