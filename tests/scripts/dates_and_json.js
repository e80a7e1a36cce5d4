function show(run) {
  try { console.log(run()); } catch (error) { console.log(error.name + ": " + error.message); }
}

// Every result here is the same in any time zone.
var date = new Date(Date.UTC(2024, 1, 29, 23, 59, 58, 7));
show(() => [date.toISOString(), date.toUTCString(), date.getUTCDay(), date.toJSON(), new Date(-1e14), new Date(8.64e15 + 1)]);
show(() => [date.setUTCFullYear(2023), date.getUTCDate(), date.setUTCMonth(-1, 0), date.setUTCHours(48, 1), date.setUTCSeconds(NaN)]);
show(() => { var local = new Date(99, 11, 31, 13); return [local.toDateString(), local.getYear(), local.toLocaleString(), Date.parse(local) === +local]; });
["2000", "2000-02-30T10:00Z", "+010000-01-01T00:00:00.1239+01:30", "2000-13-01", "Tue, 29 Feb 2000 12:00:00 GMT", "March 7, 99 1:05 PM EST",
  "1/2/2003 4:05:06.7 UTC+2", "2003-1-2 04:05Z", "7 Jul 2001 (a (b)) 10:00 -0330", "soon", "1 Jan 2000 25:00 GMT"].forEach(text => show(() => new Date(text)));
show(() => new Date(NaN).toISOString());

show(() => JSON.parse(' { "a": [1, -0, 2.5e1, "\\u00e9\\n€"], "1": null, "a2": {}, "__proto__": true } '));
show(() => JSON.parse('{"a":[1,2],"b":3}', (key, value) => value === 2 ? undefined : typeof value === "number" ? key + value : value));
["", "[1,]", "{a:1}", '{"a":1,}', '{"a" 1}', "[1 2]", "01", "1.", '"\n"', '"\\x"', '"a', "1 1", "nul", '[1, 2, 3, 4, 5, 6, oops, 7, 8, 9, 10]'].forEach(text => show(() => JSON.parse(text)));
show(() => JSON.stringify({ s: 'q"\\\n\u0001\ud800😀', n: [NaN, -0, 1e21, , () => 1], u: undefined, d: new Date(0), b: Object(1), t: { toJSON: key => key } }));
show(() => JSON.stringify({ a: [1, { b: [] }], c: {}, d: 1 }, ["a", "b", "c", "a"], "--"));
show(() => JSON.stringify([1, "x"], (key, value) => typeof value === "number" ? undefined : value, 1) + JSON.stringify(undefined));
show(() => { var cycle = [{}]; cycle[0].up = cycle; try { JSON.stringify(cycle); } catch (error) { return error.name; } });
