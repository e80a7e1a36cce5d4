function Point(x) { this.x = x; }
function range(length, item) { for (var list = []; list.length < length;) list.push(item(list.length)); return list; }
function quiet(error) { error.stack = error.name + ": " + error.message; return error; }
console.log("plain", ["quoted", "it's", "\"it's\"", "\n\x01\\\ud800"], -0, [-0, 1e21, null, undefined, true]);
console.log({ a: 1, "b-c": 2, 3: [], $: {}, nested: { two: { three: { four: 1 }, list: [1], point: new Point(1), empty: {} } } });
console.log([1, , , 4, , ], new Array(5), Object.assign([1], { extra: true }), Object.assign([], { 5000000: 1 }));
console.log(range(7, i => i), range(30, i => i * i * i), range(120, i => i % 10), range(27, i => "w".repeat(i % 5)));
console.log(range(8, i => ({ id: i })), range(3, i => "a rather long string, number " + i), [[1, 2, [3, 4, [5]]]], range(101, i => "é" + i));
console.log({ text: "a long first line that goes on and on and on and on\nand a second line that does the same thing" });
console.log(Point, () => {}, Object.assign(function named() {}, { a: 1 }), Math.max, Point.bind(null), Math, JSON);
console.log(new Point(new Point(2)), Point.prototype, Object.create(null), Object.create(Object.create(null)), Object.create({ a: 1 }));
console.log(new Date(0), new Date(NaN), /a\/b/gi, Object.assign(/x/, { a: 1 }), Object(1), Object("ab"), Object(false));
console.log(new Uint8Array(3), new Float64Array([0.5, -0]), new Int16Array(0), new ArrayBuffer(2), (function () { return arguments; })(1, "b"));
console.log({ get a() { throw 1; }, set b(x) {}, get c() { throw 1; }, set c(x) {} });
var cycle = { list: [] };
cycle.list.push(cycle, cycle.list);
console.log(cycle);
console.log(quiet(new RangeError("far")), { inner: Object.assign(quiet(new Error("e", { cause: 1 })), { code: "X" }) });
var framed = new Error("framed");
framed.stack = "Error: framed\n    at f (a.js:1:1)";
console.log(framed, [framed]);
console.log("%s|%s|%s|%d|%d|%i|%f|%j|%O|%c|%%|%x|%s", "s", -0, { a: { b: 1 } }, "0x10", {}, "12.9px", "1.5x", { a: [1] }, "o", "css");
console.log("%s", 1, "rest", { a: 1 });
console.log("100%%");
console.log();
