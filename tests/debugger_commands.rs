//! Writes, exceptions, logpoints, watchpoints and the rest, and stepping in coroutines and modules.

mod batch;
mod common;
mod session;

use batch::{arguments, check, gist, messages};
use common::{Script, send_signal};
use serde_json::json;
use session::{Session, list, place, text};

const HOT: &str = "let factor = 2;
function scale(n, stop) {
  let scaled = n * factor;
  if (stop) debugger;
  return scaled + box.extra;
}
function run() {
  let total = 0;
  for (let i = 0; i < 60000; i++) total = (total + scale(i & 1, i === 59997)) | 0;
  return total;
}
const box = { extra: 0 };
console.log(run());";

/// The last command must stop in an inlined frame.
fn at_stop(script: &Script, commands: &[&str]) -> Session {
    let mut session = Session::start(&[], &script.path());
    let stops: Vec<_> = commands
        .iter()
        .map(|command| session.ask(command))
        .collect();
    assert_eq!(stops[stops.len() - 1]["frame"]["inlined"], true);
    session
}

#[test]
fn set_deoptimizes_an_inlined_frame_which_goes_on_with_the_value() {
    let script = Script::new(HOT);
    let mut session = at_stop(&script, &["continue"]);
    let reply = session.ask("set scaled = n + 1000");
    assert_eq!(
        (&reply["value"], &reply["deoptimized"]),
        (&json!("1001"), &json!(["scale", "run"]))
    );
    assert!(
        session
            .variables(0)
            .contains(&"local scaled = 1001".to_owned())
    );
    assert!(session.variables(0).contains(&"parameter n = 1".to_owned()));
    assert_eq!(session.ask("next")["frame"]["tier"], "baseline");
    session.ask("continue");
    assert_eq!(session.output, "60999\n");
    let deopts = session.ask("deopts");
    assert!(
        list(&deopts["deopts"])
            .iter()
            .any(|it| it["reason"] == "debugger write")
    );
}

#[test]
fn set_reaches_callers_constants_and_properties() {
    let stop = "debugger scale:4:13";
    check(
        HOT,
        &["c", "set factor = 100", "c"],
        &[stop, "set", "stdout 60098", "exited 0"],
    );
    check(
        HOT,
        &["c", "set box.extra = 1", "c"],
        &[stop, "set", "stdout 60003", "exited 0"],
    );
    check(
        HOT,
        &["c", "up", "set i = 1e6", "c"],
        &[stop, "frame", "set", "stdout 59998", "exited 0"],
    );
    check(
        HOT,
        &["c", "set scale = () => 7", "c"],
        &[stop, "set", "stdout 60012", "exited 0"],
    );
    check(
        HOT,
        &["c", "set box = { extra: 2 }", "c"],
        &[stop, "set", "stdout 60006", "exited 0"],
    );
    let global = HOT.replace("let factor", "globalThis.factor");
    check(
        &global,
        &["c", "set factor = 100", "c"],
        &[stop, "set", "stdout 60098", "exited 0"],
    );
}

#[test]
fn a_set_that_fails_changes_nothing() {
    check(
        HOT,
        &[
            "c",
            "set typo = 1",
            "set undefined = 1",
            "set n = (box.extra = 5, null.x)",
            "set n += 1",
            "c",
        ],
        &[
            "debugger scale:4:13",
            "error: uncaught ReferenceError: typo is not defined",
            "error: uncaught TypeError: Cannot assign to read only property 'undefined' of object '#<Object>'",
            "error: uncaught TypeError: Cannot read properties of null (reading 'x')",
            "error: a variable or a property must stand before a plain `=`; usage: set NAME = EXPR",
            "stdout 60000",
            "exited 0",
        ],
    );
}

const THROWS: &str = "function fail(n) {
  throw new RangeError('bad ' + n);
}
try {
  [1].forEach(n => { try { JSON.parse('0', () => fail(n)); } finally { n++; } });
} catch {}
Promise.resolve(2).then(fail).catch(() => {});
async function later(n) { await 0; fail(n); }
async function main() {
  try { await later(3); } catch {}
  await later(4);
}
main();";

#[test]
fn catch_throw_stops_once_for_each_throw_before_unwinding() {
    check(
        THROWS,
        &["catch throw", "c", "p n", "c", "delete", "quit"],
        &[
            "catch",
            "exception fail:2:3 RangeError: bad 1",
            "= 1",
            "exception fail:2:3 RangeError: bad 2",
            "delete",
            "quit",
        ],
    );
}

#[test]
fn catch_uncaught_stops_only_for_what_ends_the_script() {
    let script = Script::new(THROWS);
    let mut session = Session::start(&[], &script.path());
    session.ask("catch uncaught");
    assert_eq!(
        gist(&session.ask("continue")),
        "exception fail:2:3 RangeError: bad 4"
    );
    let backtrace = session.ask("backtrace");
    assert_eq!(place(&backtrace["frames"][1]), "later:8:36");
    assert_eq!(place(&backtrace["awaiters"][0]), "main:11:3");
    assert_eq!(session.output, "");
    assert_eq!(session.ask("continue")["code"], 1);
}

#[test]
fn a_frame_can_be_set_while_its_exception_is_thrown() {
    let source = "function f(i) { let a = 1; try { if (i % 9999 == 0) null.x; } catch { return a; } return 0; }
let total = 0;
for (let i = 0; i < 80000; i++) { if (i == 79990) debugger; total += f(i); }
console.log(total);";
    let stop = "exception f:1:53 TypeError: Cannot read properties of null (reading 'x')";
    check(
        source,
        &["c", "catch throw", "c", "set a = 100", "c"],
        &[
            "debugger <anonymous>:3:51",
            "catch",
            stop,
            "set",
            "stdout 108",
            "exited 0",
        ],
    );
}

#[test]
fn logpoints_log_and_ignored_hits_pass() {
    let source = "const name = 'a';\nfor (let i = 0; i < 3; i++)\n  name;";
    check(
        source,
        &[
            "log 3 {name}: {i * 2} {[i].map(String)}",
            "log 3 {i",
            "b 3",
            "ignore 2 2",
            "display i",
            "c",
            "c",
        ],
        &[
            "log",
            "error: `{i` has no closing brace",
            "break",
            "ignore",
            "display",
            "log: a: 0 [ '0' ]",
            "log: a: 2 [ '1' ]",
            "log: a: 4 [ '2' ]",
            "breakpoint <anonymous>:3:3 i=2",
            "exited 0",
        ],
    );
}

#[test]
fn a_watchpoint_follows_its_variables_into_other_frames_while_they_live() {
    let source = "function bump(target, i) {
  const box = i;
  if (i === 50000) target.n++;
  return box;
}
function run() {
  const box = { n: 0 };
  debugger;
  for (let i = 0; i < 50002; i++) bump(box, i);
}
run();
run;";
    check(
        source,
        &["c", "watch box.n", "watch nothing", "c", "c"],
        &[
            "debugger run:8:3",
            "watch",
            "error: ReferenceError: nothing is not defined",
            "watchpoint bump:4:3 0 -> 1",
            "notice: Watchpoint 1 has ended: `box` no longer exists",
            "exited 0",
        ],
    );
}

#[test]
fn a_watchpoint_keeps_to_one_activation() {
    let source = "function* g(n) {\n  yield n;\n  n += 10;\n  yield n;\n}\nconst a = g(1), b = g(2);\na.next(); b.next(); b.next(); a.next();";
    check(
        source,
        &["b g", "c", "delete", "watch String(n)", "c"],
        &[
            "break",
            "breakpoint g:2:3",
            "delete",
            "watch",
            "watchpoint g:4:3 '1' -> '11'",
        ],
    );
}

#[test]
fn restart_keeps_breakpoints_even_after_the_end() {
    check(
        "let a = 1;\na++;\nconsole.log(a);",
        &[
            "b 2",
            "b 3",
            "delete 1",
            "c",
            "set a = 7",
            "c",
            "restart",
            "c",
            "p a",
            "restart",
            "b 2",
        ],
        &[
            "break",
            "break",
            "delete",
            "breakpoint <anonymous>:3:1",
            "set",
            "stdout 7",
            "exited 0",
            "entry <anonymous>:1:1",
            "breakpoint <anonymous>:3:1",
            "= 2",
            "entry <anonymous>:1:1",
            "break",
        ],
    );
}

#[test]
fn registers_and_pcs_are_given_in_the_scripts_terms() {
    let script = Script::new(HOT);
    let mut session = at_stop(&script, &["continue"]);
    let frame = session.ask("frame");
    let registers = session.ask("info registers");
    let all = list(&registers["registers"]);
    let named = |name: &serde_json::Value| all.iter().find(|it| it["name"] == *name);
    let mut slots = list(&frame["slots"]).iter();
    let (slot, register) = slots
        .find_map(|slot| Some((slot, named(&slot["location"])?)))
        .unwrap();
    assert!(list(&register["holds"]).contains(&json!(format!("{} of scale", text(&slot["name"])))));
    assert!(
        text(&named(&json!("pc")).unwrap()["value"]).ends_with(&text(&frame["frame"]["pc"])[2..])
    );
    let located = session.ask(&format!("info pc {}", text(&frame["frame"]["pc"])));
    assert_eq!(
        list(&located["frames"]),
        &list(&session.ask("backtrace")["frames"])[..2]
    );
    assert_eq!(
        session.ask("info pc 0x10")["error"],
        "0x10 is in no code that the JIT has made"
    );
}

#[test]
fn next_crosses_await_and_yield_in_one_activation() {
    let source = "async function inner(n) {
  await null;
  return n;
}
async function outer() {
  inner(0);
  const got = await inner(1);
  got;
}
outer();
inner(2);";
    check(
        source,
        &["b 2 if n == 1", "c", "n", "p n", "n", "p got"],
        &[
            "break",
            "breakpoint inner:2:3",
            "step inner:3:3",
            "= 1",
            "step outer:8:3",
            "= 1",
        ],
    );
    check(
        "function* g() {\n  yield 1;\n  yield 2;\n}\nconst it = g();\nit.next();\nit.next();\nit.next();",
        &["b 2", "c", "n", "finish"],
        &[
            "break",
            "breakpoint g:2:3",
            "step g:3:3",
            "step <anonymous>:8:1",
        ],
    );
}

#[test]
fn next_goes_from_the_end_of_a_file_to_a_timer() {
    check(
        "setTimeout(() => {\n  0;\n});",
        &["n"],
        &["step <anonymous>:2:3"],
    );
}

#[test]
fn es_modules_stop_in_the_order_in_which_they_run() {
    let script = Script::new(
        "import { count, bump } from './b.mjs';\nconst own = 5;\nbump();\nawait 0;\nconsole.log(count, own);",
    );
    let library =
        "export let count = 1;\nconst hidden = 3;\nexport function bump() {\n  count++;\n}\ncount;";
    std::fs::write(script.folder().join("b.mjs"), library).unwrap();
    for tier in ["baseline", "eager"] {
        let commands = [
            "n",
            "n",
            "n",
            "p count",
            "watch count",
            "c",
            "delete",
            "n",
            "p own",
            "b b.mjs:4",
            "set count = 1",
            "c",
        ];
        let finished = script.finish(&arguments(&["--json", "--tier", tier], &commands));
        let gists: Vec<_> = messages(&finished).iter().map(gist).collect();
        let expected = [
            "entry <anonymous>:1:1",
            "step <anonymous>:2:1",
            "step <anonymous>:6:1",
            "step <anonymous>:2:1",
            "= 1",
            "watch",
            "watchpoint <anonymous>:4:1 1 -> 2",
            "delete",
            "step <anonymous>:5:1",
            "= 5",
            "break",
            "error: uncaught TypeError: Assignment to constant variable.",
            "stdout 2 5",
            "exited 0",
        ];
        assert_eq!(gists, expected, "in tier {tier}");
    }
}

#[test]
fn a_method_and_eval_code_show_their_names() {
    check(
        "class A {\n  #secret = 4;\n  get(n) {\n    return eval('const twice = n * 2;\\ndebugger; twice + this.#secret');\n  }\n}\nconsole.log(new A().get(3));",
        &[
            "c",
            "p [twice, n, this.#secret]",
            "up",
            "set this.#secret = 10",
            "c",
        ],
        &[
            "debugger <anonymous>:2:1",
            "= [ 6, 3, 4 ]",
            "frame",
            "set",
            "stdout 16",
            "exited 0",
        ],
    );
}

#[test]
fn an_interrupt_stops_a_waiting_event_loop() {
    let script =
        Script::new("globalThis.seen = 7;\nsetTimeout(() => {}, 1e9);\nconsole.log('waiting');");
    let mut session = Session::start(&[], &script.path());
    session.send("continue");
    assert_eq!(session.message()["text"], "waiting\n");
    send_signal("INT", session.process.id());
    let stop = session.answer();
    assert_eq!(
        (&stop["reason"], stop.get("frame")),
        (&json!("interrupt"), None)
    );
    assert_eq!(session.ask("print seen")["value"], "7");
    assert_eq!(session.ask("backtrace")["depth"], 0);
    assert_eq!(
        session.ask("frame")["error"],
        "there is no frame: the event loop is waiting"
    );
}

#[test]
fn deopts_explain_themselves_in_the_scripts_names() {
    let script = Script::new(
        "const usual = { x: 1, y: 2 };
const odd = { y: 2, x: 1 };
const one = () => 1, two = () => 2;
function getX(p) { return p.x; }
function add(a, b) { return a + b; }
function call(f) { return f(); }
function at(list, i) { return list[i]; }
function drive(f, a, b, lastA, lastB) {
  for (let i = 0; i < 40000; i++) Reflect.apply(f, null, [a, b]);
  f(lastA, lastB);
}
drive(getX, usual, 0, odd);
drive(add, 1, 2, 2147483647, 1);
drive(call, one, 0, two);
drive(at, [1, 2], 0, [1], 5);",
    );
    let trace = script.finish(&["run", "--trace-deopt"]).succeeded().stderr;
    for expected in [
        "`p.x` expected {x, y}, made at a.js:1; `p` is {y, x}, made at a.js:2",
        "`a + b` expected a result that fits in an int32; `a` is 2147483647, `b` is 1",
        "`f()` expected the function one at a.js:3; `f` is the function two at a.js:3",
        "`list[i]` expected an index within bounds; `list` is an array of length 1, `i` is 5",
    ] {
        assert!(trace.contains(expected), "{expected} is not in\n{trace}");
    }
}

#[test]
fn an_evaluation_reads_files_but_changes_none() {
    let source = "const fs = require('fs'), fd = fs.openSync(__filename);\ndebugger;\nconsole.log(fs.readFileSync(fd, 'utf8').slice(0, 5));";
    let refused = |call: &str| format!("p try {{ {call} }} catch (error) {{ error.code }}");
    check(
        source,
        &[
            "c",
            "p fs.readFileSync(__filename, 'utf8')[0]",
            &refused("fs.unlinkSync(__filename)"),
            &refused("fs.readFileSync(fd)"),
            "c",
        ],
        &[
            "debugger <anonymous>:2:1",
            "= 'c'",
            "= 'EPERM'",
            "= 'EPERM'",
            "stdout const",
            "exited 0",
        ],
    );
}

#[test]
fn a_breakpoint_at_a_pc_is_on_one_copy_of_its_statement() {
    let script = Script::new(
        "function f(n) {\n  return n & 1;\n}\nfor (let i = 0; i < 60000; i++) {\n  if (i === 59990) debugger;\n  f(i) + f(-1);\n}",
    );
    let mut session = at_stop(&script, &["continue", "step", "step"]);
    let pc = session.ask("frame")["frame"]["pc"].take();
    let beside = u64::from_str_radix(&text(&pc)[2..], 16).unwrap() + 1;
    assert!(text(&session.ask(&format!("break *{beside:x}"))["error"]).ends_with(text(&pc)));
    assert_eq!(
        session.ask(&format!("break *{}", text(&pc)))["positions"][0]["line"],
        2
    );
    assert_eq!(session.ask("continue")["frame"]["pc"], pc);
    assert_eq!(session.ask("print n")["value"], "59991");
}

#[test]
fn expressions_run_at_a_stack_overflow() {
    check(
        "function r(n) { return r(n) + 1; }\ntry { r(7); } catch {}",
        &["catch throw", "c", "p [n].map(String)", "c"],
        &[
            "catch",
            "exception r:1:24 RangeError: Maximum call stack size exceeded",
            "= [ '7' ]",
            "exited 0",
        ],
    );
}

#[test]
fn an_es_modules_variables_are_seen_from_its_functions() {
    check(
        "export const shared = 1;\nlet own = 2;\nfunction f() { debugger; }\nf();\nconsole.log(own);",
        &["c", "p own", "set own = own * 4", "c"],
        &["debugger f:3:16", "= 2", "set", "stdout 8", "exited 0"],
    );
}
