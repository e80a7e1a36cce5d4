function show(run) {
  try { console.log(run()); } catch (error) { console.log(error.name + ": " + error.message); }
}

show(() => /(\d+)-(x)?(?<last>\w)/.exec("é 12-ab"));
show(() => /(\d+)-(x)?(\w)/.test("é 12-ab") && [RegExp.$1, RegExp.$2, RegExp.lastMatch, RegExp.leftContext, RegExp["$'"], RegExp.lastParen, RegExp.input]);
show(() => { var r = /a/g; return [r.test("aba"), r.lastIndex, r.exec("aba").index, r.test("aba"), r.lastIndex]; });
show(() => { var r = /b|/y; r.lastIndex = 1; return [r.exec("abb")[0], r.lastIndex, /b/y.test("ab"), /(?<=a)b/.test("ab")]; });
show(() => [/^a|b/.test("cb"), /^a|^b/.test("cb"), /^b/m.test("a\nb"), /^[|]|c/.test("ac"), /^(a|b)/.exec("b").length]);
show(() => ["a1b22".match(/\d+/g), "a".match(/x/g), "😀".match(/(?:)/gu).length, "😀".match(/./g).length, "a.b".search("\\.")]);
show(() => ["a1b2".split(/(\d)/), "abc".split(/(?:)/), "ab".split(/a*?/), "".split(/x/), "a, b,c".split(/,\s*/, 2)]);
show(() => ["john smith".replace(/(\w+) (?<s>\w+)/, "$2 $01 $3 $<s> $10"), "aaa".replace(/a*?/g, "-"), "ÉéK".replace(/é/gi, "e")]);
show(() => "a1b2".replace(/[a-z](\d)/g, (all, digit, at, whole) => [RegExp.$1, digit, at, whole.length].join("") + /z/.test(all)));
show(() => [new RegExp("/\n[/]", "mig"), RegExp(""), new RegExp(/a/g, "y").flags, /a/.compile("b", "i") + "", /(b)/d.exec("ab").indices[1]]);
show(() => {
  var rest = "let xs = 12 + count; ".repeat(3), tokens = [], token;
  while (token = /^\s*(\w+|\S)/.exec(rest)) { tokens.push(token[1]); rest = rest.slice(token[0].length); }
  return tokens.join("|");
});
show(() => /^(?:a|b)*$/.test("ab".repeat(50000)));
show(() => { var n = 0; for (var i = 0; i < 5000; i++) n += new RegExp("^" + i + "$").test(i); return n; });
show(() => new RegExp("a", "gg"));
show(() => { try { RegExp("("); } catch (error) { return error.name; } });
