//! Conditions, hit counts, logpoints and watchpoints: as thunks, quietly interpreted, or in a copy of the process.

mod batch;
mod common;
mod session;

use batch::{arguments, check, gist, messages};
use common::Script;
use serde_json::Value;
use session::{Session, list, text};

const ROUNDS: u32 = 220;

/// Each is true on some passes and false on others. None changes anything.
const CONDITIONS: &[&str] = &[
    "i % 7 === 3",
    "(i - 100) % 5 === 0 && 1 / ((i - 100) % 5) < 0",
    "-i / 3 < -50.5 || half >= 2 && half <= 4",
    "(i & 12 | 1) << 2 > 20 ^ ~i >> 1 & 1",
    "(bits >>> 0) > 2147483647 !== flag",
    "half * 2 + 1 - i == 1 === flag",
    "any === any",
    "any == null",
    "any === 'ab'",
    "any != 1",
    "any !== p",
    "any === 5n",
    "!any",
    "typeof any === 'object' ? any?.x > 1 : (any ?? 2) === 2",
    "p.x > 2",
    "p.far === 3",
    "p['x'] === 1 || p[key] === 3",
    "items[i % 9] === undefined",
    "items.length > i % 10",
    "bytes[i % 4] < 0 !== words[i % 2] > 1e9 || floats[i % 3] > 1",
    "word.length === 2 && word[1] === 'b'",
    "word < 'b'",
    "shared.count % 3 === 0 && LIMIT > i && this.#secret < i",
    "table.has(i % 5) && table.get(i % 5) > table.size",
    "items.includes(i % 11) || word.startsWith('c') && Math.abs(-half) > 9",
    "isOdd(i) && p.twice > 2",
    "items.some((it) => it === i % 13)",
    "[1, 2].indexOf(i % 4) >= 0 && any instanceof Point",
    "'far' in p && `${i}`.endsWith('1')",
    "/^A|e$/i.test(word) && word.search(/b/) < 0",
    "word.match(/(.)(.)/)?.[2] === 'd' || word.replace(/a/g, 'x') === 'x'",
    "new RegExp(`${i % 10}$`).exec('a7') !== null",
    "JSON.stringify(any) === '\"ab\"'",
];

/// The script counts for itself the passes on which each condition holds. From line 14 on, each has a statement.
fn counting_script() -> String {
    let own_counts = (CONDITIONS.iter().enumerate())
        .map(|(index, condition)| format!("if ({condition}) counts[{index}]++;"));
    format!(
        "class Point {{ constructor(x) {{ this.x = x; }} get twice() {{ return 2 * this.x; }} }}
const wide = {{ x: 3 }}; for (const name of 'abcdefg') wide[name] = 0; wide.far = 3;
const points = [new Point(1), new Point(2), {{ y: 0, x: 4 }}, wide], table = new Map([[1, 9], [2, 0]]);
const values = [NaN, null, undefined, 'ab', 'a' + String.fromCharCode(98), 'aé', '', 1, 1.5, true, points[1], 0];
const bytes = new Int8Array([1, -2, 3]), words = new Uint32Array([1, 4e9]), floats = new Float32Array([1.5, NaN]);
const shared = {{ count: 0 }}, counts = Array({}).fill(0), isOdd = (n) => n % 2 === 1; globalThis.LIMIT = 200;
values.push(5n); BigInt.prototype.toJSON = () => 0; const keep = () => [Point, table, bytes, words, floats, isOdd];
class Runner {{ #secret = 50; run(items, key, counting) {{
  let bits = 1;
  for (let i = 0; i < {ROUNDS}; i++) {{
    const half = i / 2, flag = i % 3 === 0, p = points[i % 4], any = values[i % 13], word = ['ab', 'cde', 'a'][i % 3];
    bits = Math.imul(bits, 31) + i | 0;
    if (counting) {{ {} }}
{}    shared.count++;
  }}
}} }}
new Runner().run([1, 2, , 4, 5], 'far', process.argv[2] !== undefined);
console.log(counts.join());",
        CONDITIONS.len(),
        own_counts.collect::<Vec<_>>().join(" "),
"    bits |= 0;\n".repeat(CONDITIONS.len()),
    )
}

#[test]
fn a_condition_holds_exactly_where_the_same_text_in_the_script_does() {
    let script = Script::new(counting_script());
    let counted = common::Finished::of(script.command(&["run"]).arg("count")).succeeded();
    let expected: Vec<_> = counted.stdout.trim().split(',').collect();
    assert!(
        expected
            .iter()
            .all(|&it| it != "0" && it != ROUNDS.to_string()),
        "{expected:?}"
    );
    // Alone at its site, each is decided by its own thunk where it can be.
    for options in [
        &["--tier", "baseline", "--gc-stress"][..],
        &["--tier", "eager"],
    ] {
        let mut session = Session::start(options, &script.path());
        for (number, condition) in (1..).zip(CONDITIONS) {
            session.ask(&format!("break {} if {condition}", 13 + number));
            session.ask(&format!("ignore {number} 1000000"));
        }
        assert_eq!(session.ask("continue")["event"], "exited");
        let all = session.ask("info breakpoints");
        assert_eq!(list(&all["breakpoints"]).len(), expected.len());
        for (it, expected) in list(&all["breakpoints"]).iter().zip(&expected) {
            assert_eq!(&it["hits"].to_string(), expected, "{it} with {options:?}");
        }
    }
}

const LOOP: &str = "let calls = 0;
const log = [], bump = () => ++calls, o = { get loud() { log.push(1); return 1; } };
function run(n) {
  for (let i = 0; i < n; i++) {
    bump;
  }
}
debugger;
run(100000);
console.log(calls, log.length, o === run);";

#[test]
fn what_writes_is_evaluated_in_a_copy_and_leaves_no_trace() {
    check(
        LOOP,
        &[
            "c",
            "b 5 if i > 99997 && bump() === 1 && o.loud && (i = 0) === 0",
            "c",
            "p i",
            "d",
            "c",
        ],
        &[
            "debugger <anonymous>:8:1",
            "break",
            "breakpoint run:5:5",
            "= 99998",
            "delete",
            "stdout 0 0 false",
            "exited 0",
        ],
    );
}

#[test]
fn a_pattern_in_a_condition_needs_no_copy_and_leaves_no_trace() {
    check(
        "const digits = /\\d/g;
digits.test('a1 2 3'), /(k)ept/.test('kept');
for (let i = 0; i < 50000; i++) {
  i;
}
console.log(digits.lastIndex, RegExp.$1);",
        &[
            "b 4 if digits.test('xx4') && !digits.test('xx4') && /^(4)9999/.test(i)",
            "c",
            "p i",
            "c",
        ],
        &[
            "break",
            "breakpoint <anonymous>:4:3",
            "= 49999",
            "stdout 2 k",
            "exited 0",
        ],
    );
}

#[test]
fn ignored_hits_are_counted_by_the_thunk() {
    let script = Script::new(LOOP);
    let commands = ["c", "b 5 if i % 2", "ignore 1 40000", "c", "p i", "i b"];
    let all = messages(&script.finish(&arguments(&["--json"], &commands)));
    assert_eq!(gist(&all[5]), "= 80001");
    assert_eq!(all[6]["breakpoints"][0]["hits"], 40001);
}

#[test]
fn a_condition_that_throws_stops_and_says_why() {
    let script = Script::new(LOOP);
    for (condition, error) in [
        (
            "i > 70000 && o.none.x",
            "TypeError: Cannot read properties of undefined (reading 'x')",
        ),
        ("missing", "ReferenceError: missing is not defined"),
        ("i > 70000 && JSON.parse('{')", "SyntaxError"),
    ] {
        let command = format!("b 5 if {condition}");
        let all = messages(&script.finish(&arguments(&["--json"], &["c", &command, "c"])));
        assert_eq!(gist(&all[3]), "breakpoint run:5:5");
        assert!(text(&all[3]["note"]).contains(error), "{}", all[3]);
    }
}

const WATCHED: &str = "const state = { deep: { on: null }, items: [0, 0, 0] };
function look(n) { return n; }
function change(i) {
  if (i === 60000) state.deep.on = { n: 1 };
  if (i === 70000) state.deep.on.n = 2;
  if (i === 80000) state.items[1] = -0;
}
function run(depth) {
  let k = 0, rare = 0;
  if (depth === 0) debugger;
  for (let i = 0; i < (depth ? 3 : 100000); i++) {
    change(i);
    if (i === 50000) run(1);
    if (i === 65000) look(rare = 7);
    if (i === 75000) k = 1; else if (i === 900) state.items.push(0);
    if (depth) rare = i;
  }
}
run(0);
look(0);";

#[test]
fn a_watchpoint_stops_at_the_first_statement_after_the_change_in_hot_code() {
    for (expression, stops) in [
        (
            "state.deep.on.n",
            &[
                "watchpoint change:5:3 <uncaught TypeError: Cannot read properties of null (reading 'n')> -> 1",
                "watchpoint change:6:3 1 -> 2",
            ][..],
        ),
        (
            "rare",
            &[
                "watchpoint look:2:20 0 -> 7",
                "notice: Watchpoint 1 has ended: `rare` no longer exists",
                "exited 0",
            ],
        ),
        ("state.items[k]", &["watchpoint run:13:5 0 -> -0"]),
        ("k > 0 && rare", &["watchpoint run:16:5 false -> 7"]),
        (
            "JSON.stringify(state.items)",
            &["watchpoint run:16:5 '[0,0,0]' -> '[0,0,0,0]'"],
        ),
    ] {
        let watch = format!("watch {expression}");
        let resumes = stops
            .iter()
            .filter(|it| !it.starts_with("notice"))
            .map(|_| "c");
        let commands: Vec<_> = ["c", &watch].into_iter().chain(resumes).collect();
        check(
            WATCHED,
            &commands,
            &[&["debugger run:10:20", "watch"], stops].concat(),
        );
    }
}

#[test]
fn names_inside_with_are_those_that_the_script_sees() {
    let source = "function plain(o, a, b) { with (o) { let c = 3; debugger; } return [o.a, a, b]; }
function captured(o, a, b) { with (o) { (() => 0); debugger; } }
const outer = 5; globalThis.keep = () => outer;
console.log(plain({ a: 10, c: 30 }, 1, 2));
captured(Object.assign([], { a: 10 }), 1, 2);";
    check(
        source,
        &[
            "c",
            "p [a, b, c, outer, typeof Math]",
            "set a = 11",
            "set b = 12",
            "c",
            "p [a, b, length, outer]",
        ],
        &[
            "debugger plain:1:49",
            "= [ 10, 2, 3, 5, 'object' ]",
            "set",
            "set",
            "stdout [ 11, 1, 12 ]",
            "debugger captured:2:52",
            "= [ 10, 2, 0, 5 ]",
        ],
    );
}

#[test]
fn a_function_that_starts_with_a_loop_is_stopped_in_once_a_call() {
    let source = "function drain(n) {
  while (n > 0) n--;
}
[2, 3].forEach(drain);";
    check(
        source,
        &["b drain", "c", "p n", "s", "c", "p n", "c"],
        &[
            "break",
            "breakpoint drain:2:3",
            "= 2",
            "step drain:2:17",
            "breakpoint drain:2:3",
            "= 3",
            "exited 0",
        ],
    );
}

const BUSY: &str =
    "class V { constructor(x) { this.x = x; } add(o) { return new V(this.x + o.x); } }
function apply(f, v) { return f.call(null, v); }
function run(n, step) {
  let sum = new V(0), text = '';
  for (let i = 0; i < n; i++) {
    const twice = function (v) { return v.add(v); };
    sum = sum.add(apply(twice, new V(step)));
    if (i % 9000 === 8999) text += sum.x;
  }
  return text;
}
run(30000, 1);
run(30000, 0.5);
V.prototype.add = function (o) { return o; };
console.log(run(30000, 'a').length);
debugger;";

/// All that the JIT decided, and the clock at the end. Addresses differ from run to run.
fn decisions(session: &mut Session) -> Vec<String> {
    let mut stop = session.ask("continue");
    while stop["reason"] != "debugger" {
        assert_eq!(stop["event"], "stopped", "{stop}");
        for command in [
            "frame",
            "print [sum, twice.name, V.length, apply(twice, sum)]",
            "info function",
            "ir",
            "step",
            "next",
            "frame",
            "stepi",
            "stepi",
            "frame",
            "up",
        ] {
            session.ask(command);
        }
        stop = session.ask("continue");
    }
    let mut all = vec![text(&stop["moment"]).to_owned()];
    for function in ["run", "apply", "twice", "add", "V"] {
        let summary = session.ask(&format!("info function {function}"));
        let without_address = |it: &Value| {
            let words = text(&it["detail"])
                .split(' ')
                .filter(|it| !it.starts_with("0x"));
            format!(
                "{function} {}: {}",
                it["kind"],
                words.collect::<Vec<_>>().join(" ")
            )
        };
        all.extend(list(&summary["history"]).iter().map(without_address));
        all.extend([&summary["caches"], &summary["calls"]].map(Value::to_string));
    }
    all
}

#[test]
fn tiers_feedback_and_the_clock_are_the_same_whatever_is_looked_at() {
    let script = Script::new(BUSY);
    let unwatched = decisions(&mut Session::start(&[], &script.path()));
    assert!(
        unwatched
            .iter()
            .filter(|it| it.contains("\"deopt\""))
            .count()
            > 1
    );
    let mut session = Session::start(&[], &script.path());
    for command in [
        "break 7 if i % 14000 === 13999",
        "break 7 if i % 15000 === 0 && (twice.length > 5 || twice instanceof V || sum.add(sum) === 0)",
        "break 2 if v.x === 'never'",
        "log 8:28 {sum} {twice} {text.length}",
        "display twice",
        "watch globalThis === null",
    ] {
        assert!(session.ask(command)["error"].is_null(), "{command}");
    }
    assert_eq!(decisions(&mut session), unwatched);
}

#[test]
fn no_getter_or_proxy_runs_to_draw_a_value() {
    let source = "let runs = 0;
const count = () => void runs++;
const traps = new Proxy({}, { get: () => count });
function show(proxy, heir, lazy) {
  debugger;
  return runs;
}
console.log(show(new Proxy({ a: 1 }, traps), Object.create(new Proxy({}, traps)), { get a() { count(); } }));";
    let script = Script::new(source);
    let commands = [
        "c",
        "frame",
        "display [proxy, heir, lazy]",
        "watch lazy",
        "watch proxy.a",
        "watch lazy.a",
        "log 6 {proxy} {heir} {lazy} {JSON.stringify([proxy, lazy])} {'a' in heir}",
        "c",
    ];
    let all = messages(&script.finish(&arguments(&["--json"], &commands)));
    let gists: Vec<_> = all.iter().map(gist).collect();
    assert!(
        text(&all[3]["value"]).contains("{ a: [Getter] }"),
        "{}",
        all[3]
    );
    assert!(gists.contains(&"stdout 0".to_owned()), "{gists:?}");
}

#[test]
fn a_watched_variable_is_followed_across_await_and_out_of_an_inlined_call() {
    let source = "const pause = () => new Promise((resolve) => resolve());
async function count() {
  let seen = 0;
  debugger;
  for (let i = 0; i < 50; i++) { await pause(); if (i === 40) seen++; }
}
function leaf(i) { let own = 1; if (i === 30000) debugger; while (own > i) own--; }
count().then(() => { for (let i = 0; i < 30002; i++) leaf(i); });";
    check(
        source,
        &["c", "watch seen", "c", "c", "watch own", "c"],
        &[
            "debugger count:4:3",
            "watch",
            "watchpoint count:5:27 0 -> 1",
            "notice: Watchpoint 1 has ended: `seen` no longer exists",
            "debugger leaf:7:50",
            "watch",
            "notice: Watchpoint 2 has ended: `own` no longer exists",
            "exited 0",
        ],
    );
}
