function show(run) {
  try { console.log(run()); } catch (error) { console.log(error.name + ": " + error.message); }
}

var s = "Hello, wörld €😀";
show(() => [s.at(-1).length, s.charAt(99), s.charCodeAt(13), s.codePointAt(14), s.codePointAt(15), s.concat(1, null)]);
show(() => [s.slice(-4, -2), s.substring(5, 1), s.substr(-8, 3), s.slice(3, 1), s.substr(2, -1)]);
show(() => [s.indexOf("l"), s.indexOf("€", 3), s.indexOf("", 99), s.lastIndexOf("l"), s.lastIndexOf("l", 2), "abab".indexOf("ab", 1)]);
show(() => [s.includes("wö"), s.startsWith("ello", 1), s.endsWith("Hell", 4), s.endsWith("x" + s)]);
show(() => [s.toUpperCase(), "ΑΣ İ".toLowerCase(), "ßÿ\ud800a".toUpperCase(), "e\u0301".normalize().length]);
show(() => ["\ufeff a\n".trim(), " a ".trimStart(), " a ".trimEnd(), "ab".repeat(3), "5".padStart(4, "ab"), "5".padEnd(2)]);
show(() => [String.fromCharCode(65, 0x10042), String.fromCodePoint(0x1f600), String(), new String("ab")[1]]);
show(() => ["b", "A", "é", "a", "Z", "e", "10", "_", "f", "9", "a b", "ab", "è"].sort((a, b) => a.localeCompare(b)).join());
show(() => ["a,b,,c".split(","), "abc".split("", 2), "".split(""), "".split("x"), "a b".split()]);
show(() => ["aXbX".replace("X", "[$&$`$'$$$1]"), "aXbX".replaceAll("X", (x, at) => at), "ab".replaceAll("", "-")]);
show(() => "a".repeat(-1));
show(() => "ab".repeat(1e10));
show(() => String.prototype.trim.call(null));
show(() => [encodeURIComponent("a b/é😀"), encodeURI("/a b?c#é"), decodeURI("%2F%41%C3%A9"), escape("é€ +"), unescape("%u20AC%E9%z")]);
show(() => decodeURIComponent("%C0%80"));
show(() => encodeURI("\ud800"));
