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

check("order of evaluation", function () {
  var a = 1, list = [0, 0, 0], i = 0;
  list[i++] = list[i++] = i++;
  return [a + (a = 10) + a++ + ++a, a -= (a = 1), list];
});
check("a key is converted once", function () {
  var n = 0, key = { toString() { n++; return "k"; } }, o = { k: 1 };
  var results = [o[key]++, ++o[key], o[key] += 2, o.k--, o.k];
  return results + " " + (n >= 3);
});
check("updates convert", function () { var s = "5", o = { p: "x" }; return [typeof s++, s, o.p--, -s, ~s, +"", 1 / -0]; });
check("logical assignment", function () {
  var o = { a: 0, b: 1 }, k = "c", x = null, f;
  o.a ||= 2; o.b &&= 3; o[k] ??= 4; f ??= () => 1;
  return [o.a ||= 9, o[k] ??= 9, o["b"] &&= 5, x &&= 9, x ??= 6, f.name, JSON.stringify(o)];
});
check("optional chains", function () {
  var none = null, n = 0, o = { v: 1, self() { return this; }, maker: () => () => 2 };
  return [none?.a.b[n++](n++), o?.self().v, o.absent?.(n++), o.self?.().v, (o?.self)().v, none?.maker()(), o?.maker()(),
    delete none?.v, delete o?.["v"], o.v, n].map(String);
});
check("parentheses end a chain", function () { var none; return (none?.a).b; });
check("object literals", function () {
  var v = 1, k = "com" + "puted", o = { v, a: 1, 2: "two", a: 3, get g() { return this.a; }, set g(x) { this.a = x; }, [k]: 4,
    1.5: 5, "s t": 6, m() {}, __proto__: { up: 7 } };
  o.g = 8;
  return JSON.stringify(o) + o.up + o.m.name + ("prototype" in o.m) + ({ ["__proto__"]: 1 }).hasOwnProperty("__proto__");
});
check("array literals are fresh", function () {
  var constant = [1, , -2.5, "s", null, !0], mixed = [constant.length, , undefined, ];
  constant[0]++;
  return constant + " " + (1 in constant) + Object.keys(mixed);
});
var long = new Function("x", "return [[" + "x,".repeat(150) + ",x], {" + "x,".repeat(150).replace(/x/g, (x, at) => "k" + at + ":x") + "}]");
check("long literals", function () { var pair = long(1); return [pair[0].length, 150 in pair[0], pair[1].k298]; });
check("templates", function () {
  var o = { toString: () => "string", valueOf: () => "value" };
  return `${1}${2} ${o} ${`in${"ner"}`}\u0041` + `` + o + "\ud800".length + 1_000 + 010;
});
check("typeof and delete", function () {
  var local = 1;
  globalThis.made = 1;
  return [typeof undeclared, typeof null == "object", "function" !== typeof check, delete local, delete made, typeof made, delete 1, void local];
});
check("regexp literals are fresh", function () { var r = /a/g; return r.lastIndex + "" + r.test("aa") + r.lastIndex; });
