//! The debugger below the source: single instructions, breakpoints on them, and what the JIT made of a function.

mod common;
mod session;

use std::collections::BTreeSet;

use common::{Script, project_file};
use serde_json::Value;
use session::{Session, list, place, text};

const MIXED: &str = "function scale(p, by) { const area = p.w * p.h; return area * by; }
function fail(n) { if (n % 2) throw new Error('odd'); return n; }
function run(rounds) {
  let total = 0.5, last = null;
  for (let i = 0; i < rounds; i++) {
    if (i === rounds - 2) debugger;
    const box = { w: i & 7, h: 2 };
    switch (i & 3) { case 0: case 1: total += 1; break; case 2: last = box; break; case 3: total -= 1; }
    try { total += scale(box, fail(i)); } catch { [1].forEach((it) => { last = it; }); }
  }
  return [total, last];
}
console.log(run(6000));";

fn example() -> Session {
    let mut session = Session::start(&[], &project_file("examples/hot_stop.js"));
    assert_eq!(session.ask("continue")["reason"], "debugger");
    session
}

/// Each variable of the innermost frame that has a value, after the name of its function.
fn known(session: &mut Session) -> Vec<String> {
    let reply = session.ask("frame 0");
    let slots = list(&reply["slots"]).iter();
    let slots = slots.filter(|it| it["kind"] != "stack" && it["value"].is_string());
    let function = text(&reply["frame"]["function"]);
    slots
        .map(|it| format!("{function}: {} = {}", text(&it["name"]), text(&it["value"])))
        .collect()
}

#[test]
fn single_instructions_show_only_true_values_and_change_no_result() {
    let script = Script::new(MIXED);
    let mut statements = Session::start(&["--tier", "baseline"], &script.path());
    let (mut stop, mut true_values) = (statements.ask("continue"), BTreeSet::new());
    while stop["event"] == "stopped" {
        true_values.extend(known(&mut statements));
        stop = statements.ask("step");
    }
    // These come to be in a last statement.
    true_values.extend(["run: i = 6000", "<anonymous>: last = 1"].map(str::to_owned));

    for tier in ["baseline", "auto"] {
        let mut session = Session::start(&["--tier", tier, "--gc-stress"], &script.path());
        assert_eq!(
            session.ask("continue")["frame"]["tier"] == "optimized",
            tier == "auto"
        );
        let (mut functions, mut steps, mut with_values) = (BTreeSet::new(), 0, 0);
        loop {
            let stop = session.ask("stepi");
            if stop["frame"]["line"] == 11 {
                break;
            }
            if stop["reason"] == "step" {
                assert_eq!(
                    stop["instruction"]["address"], stop["frame"]["pc"],
                    "{stop}"
                );
            }
            let values = known(&mut session);
            for value in &values {
                assert!(true_values.contains(value), "{value} at {stop}");
            }
            functions.insert(text(&stop["frame"]["function"]).to_owned());
            let stack = session.ask("backtrace");
            assert_eq!(
                list(&stack["frames"]).last().unwrap()["line"],
                13,
                "{stack}"
            );
            steps += 1;
            with_values += usize::from(values.iter().any(|it| it.starts_with("run: rounds")));
        }
        assert!(
            ["run", "scale", "fail"]
                .iter()
                .all(|&it| functions.contains(it)),
            "{functions:?}"
        );
        assert!(
            with_values * 2 > steps,
            "{with_values} of {steps} in {tier}"
        );
        assert_eq!(session.ask("continue")["code"], 0);
        assert_eq!(session.output, statements.output);
    }
}

#[test]
fn stepi_recalls_what_no_instruction_has_written() {
    let script = Script::new(
        "function run(rounds) {
  let total = 0, last = null;
  for (let i = 0; i < rounds; i++) {
    if (i === rounds - 3) debugger;
    if (i % 3 === 0) last = { i }; else total += i > 7 ? i - 7 : 7 - i;
  }
  return [total, last];
}
run(30000);",
    );
    let mut session = Session::start(&[], &script.path());
    assert_eq!(session.ask("continue")["frame"]["tier"], "optimized");
    let mut places = BTreeSet::new();
    for _ in 0..40 {
        session.ask("stepi");
        assert_eq!(session.ask("print rounds")["value"], "30000");
        let frame = session.ask("frame");
        places.extend(
            list(&frame["slots"])
                .iter()
                .map(|it| text(&it["location"]).to_owned()),
        );
    }
    assert!(places.contains("recalled"), "{places:?}");
}

#[test]
fn stepi_meets_a_failing_guard_and_goes_on_in_the_baseline() {
    let mut session = example();
    let mut stops = std::iter::repeat_with(|| session.ask("stepi")).take(40);
    let deopt = stops.find(|it| it["reason"] == "deopt").unwrap();
    assert_eq!(place(&deopt["frame"]), "add:8:10");
    let landed = stops.next().unwrap();
    assert_eq!(place(&landed["frame"]), "add:8:10");
    assert_eq!(landed["frame"]["tier"], "baseline");
    assert_eq!(session.ask("print total + amount")["value"], "2147484160");
    assert!(text(&session.ask("set total = 1")["error"]).contains("between instructions"));
    let registers = session.ask("info registers");
    assert!(
        text(&registers["registers"][0]["value"]).ends_with(&text(&landed["frame"]["pc"])[2..])
    );
    assert_eq!(place(&session.ask("next")["frame"]), "sum:13:31");
}

fn instructions(session: &mut Session) -> Vec<Value> {
    let listing = session.ask("disasm");
    let lines = list(&listing["lines"]).iter();
    let from_pc = lines.skip_while(|it| it["current"] != true);
    from_pc
        .filter(|it| it["kind"] == "instruction")
        .cloned()
        .collect()
}

#[test]
fn any_instruction_takes_a_breakpoint() {
    let script = Script::new(
        "function spin(n) {
  let bits = 0;
  for (let i = 0; i < n; i++)
    bits = bits * 3 & 1023 ^ i;
  return bits;
}
console.log(spin(50000));",
    );
    let mut session = Session::start(&[], &script.path());
    session.ask("break 4 if i === 40000");
    assert_eq!(session.ask("continue")["frame"]["tier"], "optimized");
    let pc = text(&instructions(&mut session)[1]["address"]).to_owned();
    session.ask(&format!("break *{pc} if i % 100 === 5"));
    for expected in ["40005", "40105"] {
        let stop = session.ask("continue");
        assert_eq!(
            (text(&stop["reason"]), text(&stop["frame"]["pc"])),
            ("breakpoint", &*pc)
        );
        assert_eq!(session.ask("print i")["value"], expected);
    }
    let site = text(&session.ask("step")["frame"]["pc"]).to_owned();
    let inside = u64::from_str_radix(&site[2..], 16).unwrap() + 1;
    let refusal = session.ask(&format!("break *{inside:#x}"));
    assert!(text(&refusal["error"]).ends_with(&format!("inside the instruction at {site}")));
    session.ask("delete");
    assert_eq!(session.ask("continue")["code"], 0);
    assert_eq!(session.output, script.finish(&["run"]).stdout);
}

#[test]
fn a_deopt_stop_shows_where_each_value_goes() {
    let mut session = example();
    assert!(text(&session.ask("info deopt")["error"]).contains("no stop at a deopt"));
    session.ask("catch deopt");
    session.ask("continue");
    let landing = session.ask("info deopt");
    let frames = list(&landing["frames"]);
    assert_eq!(
        frames
            .iter()
            .map(|it| place(&it["optimized"]))
            .collect::<Vec<_>>(),
        ["add:8:10", "sum:14:13"]
    );
    session.ask("step");
    for (index, frame) in frames.iter().enumerate() {
        let rebuilt = session.ask(&format!("frame {index}"));
        let foretold = list(&frame["slots"])
            .iter()
            .map(|it| [&it["name"], &it["value"], &it["to"]]);
        let found = list(&rebuilt["slots"])
            .iter()
            .map(|it| [&it["name"], &it["value"], &it["location"]]);
        assert_eq!(foretold.collect::<Vec<_>>(), found.collect::<Vec<_>>());
    }
}

#[test]
fn a_function_tells_its_tiers_caches_inlining_bytecode_and_graph() {
    let script = Script::new(
        "function read(p) { return p.x; }
function deep(n) { return n ? deep(n - 1) + 1 : 0; }
function unused() { return 1; }
function run(n, p) { let sum = 0; while (n--) sum += read(p) + deep(3); return sum; }
run(30000, { x: 1 });
run(30000, { y: 1, x: 2 });",
    );
    let mut session = Session::start(&[], &script.path());
    assert_eq!(session.ask("continue")["event"], "exited");
    let read = session.ask("info function read");
    let kinds: Vec<_> = list(&read["history"])
        .iter()
        .map(|it| text(&it["kind"]))
        .collect();
    assert!(
        kinds[0] == "baseline" && kinds.contains(&"inlined") && kinds.contains(&"deopt"),
        "{kinds:?}"
    );
    let cache = &read["caches"][0];
    assert_eq!(
        (text(&cache["expression"]), text(&cache["state"])),
        ("p.x", "polymorphic")
    );
    assert!(
        text(&cache["cases"][1]).starts_with("{y, x}, made at a.js:6"),
        "{cache}"
    );
    let deep = session.ask("info function 2");
    assert!(
        list(&deep["calls"])
            .iter()
            .any(|it| it["why"] == "it is recursive"),
        "{deep}"
    );

    assert!(session.ask("info function unused")["tier"].is_null());
    assert!(text(&session.ask("bytecode unused")["lines"][1]["text"]).ends_with("Int32 1"));
    assert!(text(&session.ask("ir unused")["error"]).contains("has not been optimized"));

    let (last, code) = (session.ask("ir run"), session.ask("disasm run"));
    let entry = list(&code["lines"])
        .iter()
        .find(|it| it["address"].is_string());
    assert_ne!(entry.unwrap()["current"], true, "it is not stopped there");
    for pass in list(&last["passes"]) {
        let graph = session.ask(&format!("ir run after {}", text(pass)));
        assert!(
            list(&graph["lines"])
                .iter()
                .any(|it| it["expression"] == "p.x"),
            "{graph}"
        );
    }
    assert_ne!(session.ask("ir run after inlining")["lines"], last["lines"]);
    let stop = list(&last["lines"])
        .iter()
        .find(|it| it["text"] == "  Stop")
        .unwrap();
    let instruction = list(&code["lines"])
        .iter()
        .find(|it| it["address"] == stop["address"]);
    assert!(text(&instruction.unwrap()["text"]).starts_with("nop"));
    let mut nodes = list(&last["lines"])
        .iter()
        .map(|it| text(&it["text"]).trim());
    let load = nodes.find(|node| node.contains(" = Load ")).unwrap();
    assert!(code.to_string().contains(load), "{load} is not in {code}");
    assert!(text(&session.ask("ir run after lunch")["error"]).contains("there is no pass `lunch`"));
}
