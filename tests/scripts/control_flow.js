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

check("finally on each way out", function () {
  var log = "";
  function leave(how) {
    for (var i = 0; i < 2; i++) {
      try {
        try {
          if (how === 0) break;
          if (how === 1) continue;
          if (how === 2) return "r";
          if (how === 3) throw "t";
        } finally { log += "a"; }
        log += "-";
      } catch (e) { log += e; } finally { log += "b"; }
    }
    return "e";
  }
  for (var how = 0; how < 5; how++) { var end = leave(how); log += end + " "; }
  return log;
});
check("finally overrides", function () {
  function a() { try { return 1; } finally { return 2; } }
  function b() { for (;;) try { throw 1; } finally { break; } return 3; }
  function c() { var x = 4; try { return x; } finally { x = 0; } }
  function d() { try { return 5; } finally { out: try { return 0; } finally { break out; } } }
  return [a(), b(), c(), d()];
});
check("finally rethrows", function () { try { null.x; } finally { try { throw 1; } catch (e) {} } });
check("out of for-in, with and blocks", function () {
  var kept = [], outer = "o";
  rows: for (let row in { a: 1, b: 2, c: 3 }) {
    with ({ w: row }) {
      try {
        for (const column in [7, 8]) {
          let cell = w + column;
          kept.push(() => cell + row + w + outer);
          if (row === "a") continue rows;
          if (row === "c") break rows;
        }
      } finally { kept.push(() => w); }
    }
  }
  return kept.map(f => f()) + outer;
});
check("catch restores the context", function () {
  let a = 1;
  const get = () => a;
  try { let b = 2; { let c = () => b + c; throw c; } } catch (e) { a += (() => typeof e)().length; }
  try { throw 1; } catch { a++; }
  return a + get();
});
check("for-in", function () {
  var o = Object.create({ inherited: 1, b: 1 }), keys = [], at = {}, n = 0;
  o.b = o[2] = o.a = o[1] = o.gone = 0;
  for (var k in o) { delete o.gone; o.added = 1; keys.push(k); }
  for (at.key in { x: 1 }); for (at[n++] in "pq"); for (k in null) keys.push("never");
  for (var unset = "kept" in {});
  return keys + JSON.stringify(at) + unset;
});
check("switch", function () {
  function dense(x) { var s = ""; switch (x) { case -1: s += "m"; case 0: s += "z"; break; default: s += "d"; case 2: s += "t"; break; case 3: case 2: s += "h"; } return s; }
  function chain(x) { var n = 0; switch (x) { case n++: return "a" + n; case "1": return "b"; case n++: x = 5; case 5: return "c" + n; } return "none"; }
  return [-1, 0, -0, 1, 2, 3, 2.5, "2", null, 6 / 2, NaN].map(dense) + " " + [0, "1", 1, 5, 9].map(chain);
});
check("labels and loops", function () {
  var s = "", i = 0;
  a: b: do { if (++i === 2) continue a; if (i === 4) continue b; s += i; } while (i < 4);
  block: { if (i) break block; s += "no"; }
  while (true) { switch (i++) { case 4: continue; case 5: break; default: return s + i; } s += "x"; }
});
check("conditions", function () {
  var s = "", values = [0, 1, "", null, undefined, NaN, {}];
  for (var i = 0; i < values.length; i++) {
    var v = values[i];
    s += (v == null ? "n" : "") + (!v && v !== 0 || typeof v === "object" ? "y" : "") + (v ?? "?") + (v && 1 || 2) + " ";
    if (v ? i > 1 : (s += ".", i < 3)) s += "!";
  }
  return s;
});
check("completion values", function () {
  return ["1; var x", "1; if (0) 2", "1; do { 2; continue } while (0)", "try { 1 } finally { 2 }", "try { 1; throw 0 } catch (e) {}",
    "l: try { 1 } finally { 2; break l }", "1; switch (1) { case 1: 3; break }", "'text'", "4; function f() {}"].map(text => (0, eval)(text));
});
