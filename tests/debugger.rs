//! The debugger through the binary, in JSON and in words.

mod batch;
mod common;
mod session;

use batch::{arguments, check, gist, messages};
use common::{Finished, Script, hotstep, project_file, send_signal, wait_for_child};
use serde_json::{Value, json};
use session::{Session, list, place, text};

#[test]
fn the_example_stops_in_optimized_code_and_steps_across_its_overflow() {
    let example = project_file("examples/hot_stop.js");
    let commands = [
        "c", "bt", "frame", "frame 1", "s", "s", "s", "bt", "frame", "frame 1", "c", "deopts",
    ];
    let finished = Finished::of(
        hotstep()
            .args(arguments(&["--json"], &commands))
            .arg(&example),
    )
    .succeeded();
    let [
        entry,
        stop,
        stack,
        add,
        sum,
        _,
        deopt,
        rebuilt,
        new_stack,
        new_add,
        new_sum,
        output,
        exit,
        deopts,
    ] = &messages(&finished)[..]
    else {
        panic!("{}", finished.stdout);
    };
    let frames = |stack: &Value| -> Vec<_> {
        let describe =
            |it: &Value| format!("{} {} {}", place(it), text(&it["tier"]), it["inlined"]);
        list(&stack["frames"])[..2].iter().map(describe).collect()
    };
    let variables = |frame: &Value| -> Vec<_> {
        let own = list(&frame["slots"])
            .iter()
            .filter(|it| it["kind"] == "parameter" || it["kind"] == "local");
        own.map(|it| format!("{}={}", text(&it["name"]), text(&it["value"])))
            .collect()
    };
    assert_eq!(
        [gist(entry), gist(stop)],
        ["entry <anonymous>:19:1", "debugger add:7:13"]
    );
    assert_eq!(
        frames(stack),
        ["add:7:13 optimized true", "sum:14:13 optimized false"]
    );
    assert_eq!(
        variables(add),
        ["total=2147483136", "amount=1024", "room=511", "rare=true"]
    );
    assert_eq!(
        variables(sum),
        ["rounds=2000000", "total=2147483136", "i=1049600"]
    );

    assert_eq!(
        [gist(deopt), gist(rebuilt)],
        ["deopt add:8:10", "step add:8:10"]
    );
    assert_eq!(
        [&deopt["deopt"]["reason"], &deopt["deopt"]["kind"]],
        ["overflow", "eager"]
    );
    assert_eq!(deopt["frame"]["tier"], "optimized");
    assert_eq!(deopt["frame"]["end_column"], 24);
    assert_eq!(rebuilt.get("deopt"), None);
    assert_eq!(
        frames(new_stack),
        ["add:8:10 baseline false", "sum:14:13 baseline false"]
    );
    assert_eq!(
        (variables(new_add), variables(new_sum)),
        (variables(add), variables(sum))
    );

    let plain = Finished::of(hotstep().arg("run").arg(&example)).succeeded();
    assert_eq!([text(&output["text"]), &plain.stdout], ["4093304256\n"; 2]);
    assert_eq!(*exit, json!({"event": "exited", "code": 0}));
    let first = &deopts["deopts"][0];
    assert_eq!(
        (place(first), text(&first["reason"]), &first["count"]),
        ("add:8:10".to_owned(), "overflow", &json!(1))
    );
}

#[test]
fn next_and_finish_meet_only_their_own_guards_and_catch_meets_all() {
    let after_debugger = |commands: &[&str]| -> Vec<_> {
        let mut session = Session::start(&[], &project_file("examples/hot_stop.js"));
        session.ask("continue");
        commands
            .iter()
            .map(|command| gist(&session.ask(command)))
            .collect()
    };
    assert_eq!(
        after_debugger(&["n", "n", "n"]),
        ["step add:8:3", "deopt add:8:10", "step add:8:10"]
    );
    assert_eq!(after_debugger(&["finish"]), ["step sum:13:31"]);
    assert_eq!(after_debugger(&["n", "n", "finish"])[2], "step sum:13:31");
    assert_eq!(
        after_debugger(&["catch deopt", "c", "s"]),
        ["catch", "deopt add:8:10", "step add:8:10"]
    );
    assert_eq!(
        after_debugger(&["catch deopt", "delete", "c"])[2],
        "exited 0"
    );

    check(
        "const twice = x => x + x;
function run() {
  for (let i = 0; i < 100000; i++) {
    const x = i + (i === 99999) * 0x7ff00000;
    if (i === 99999) debugger;
    twice(x);
  }
}
run();",
        &["c", "n", "n"],
        &["debugger run:5:22", "step run:6:5", "step run:3:31"],
    );
}

#[test]
fn a_lazy_deopt_is_caught_in_the_frame_that_the_call_returns_to() {
    let script = Script::new(
        "function Box() {}
Box.prototype.get = () => 1;
const change = [() => 0, () => { with ({}) Box.prototype.get = () => 2; return 0; }, () => 0, () => 0];
function run(box) {
  let total = 0;
  for (let i = 0; i < 100000; i++) total += change[i === 99998 | (i & 1) << 1]() + box.get();
  return total;
}
console.log(run(new Box()));",
    );
    let mut session = Session::start(&[], &script.path());
    session.ask("catch deopt");
    let stop = session.ask("continue");
    assert_eq!(
        [&stop["deopt"]["kind"], &stop["deopt"]["reason"]],
        ["lazy", "assumption broken"],
        "{stop}"
    );
    let before = session.variables(0);
    let rebuilt = session.ask("step");
    assert_eq!(
        [&stop["frame"]["tier"], &rebuilt["frame"]["tier"]],
        ["optimized", "baseline"]
    );
    assert_eq!(session.variables(0), before);
    session.ask("delete");
    assert_eq!(gist(&session.ask("continue")), "exited 0");
    assert_eq!(session.output, "100002\n");
}

const CALLS: &str = "function double(x) {
  const y = x * 2;

  return y;
}
function fact(n) {
  if (n < 2) return 1;
  return n * fact(n - 1);
}
const sum = double(1) + double(2);
[fact(4)].forEach(function show(it) {
  console.log(it, sum);
});
console.error('end');
";

#[test]
fn steps_follow_frames_and_skip_builtins() {
    check(
        CALLS,
        &["s", "n", "n", "s", "s", "s", "finish", "s", "s"],
        &[
            "step double:2:3",
            "step double:4:3",
            // Not the second call of `double`, though that is as deep as the first.
            "step <anonymous>:11:1",
            "step fact:7:3",
            "step fact:8:3",
            "step fact:7:3",
            "stdout 24 6",
            "step <anonymous>:14:1",
            "stderr end",
            "exited 0",
            "error: the script has ended",
        ],
    );
    let script = Script::new(CALLS);
    let mut session = Session::start(&[], &script.path());
    session.ask("break show");
    session.ask("continue");
    let frames: Vec<_> = list(&session.ask("bt")["frames"])
        .iter()
        .map(place)
        .collect();
    assert_eq!(frames, ["show:12:3", "<anonymous>:11:1"]);
}

#[test]
fn breakpoints_are_found_by_line_column_and_function() {
    check(
        CALLS,
        &[
            "b 3",
            "b a.js:7:14",
            "break show",
            "c",
            "p y",
            "delete 1",
            "c",
            "p n",
            "c",
            "delete",
            "b 99",
            "c",
        ],
        &[
            "break",
            "break",
            "break",
            "breakpoint double:4:3",
            "= 2",
            "delete",
            "breakpoint fact:7:14",
            "= 1",
            "breakpoint show:12:3",
            "delete",
            "error: a.js has no line 99: it ends at line 14",
            "stdout 24 6",
            "stderr end",
            "exited 0",
        ],
    );
    let script = Script::new(CALLS);
    let moved = Session::start(&[], &script.path()).ask("break 3");
    assert_eq!(
        (&moved["id"], text(&moved["note"])),
        (&json!(1), "moved from line 3 to the next statement")
    );
}

#[test]
fn a_method_goes_by_all_its_names() {
    for command in ["break add", "break Sum.add", "break Sum.prototype.add"] {
        check(
            "function Sum() {}\nSum.prototype.add = function () { return; };\nnew Sum().add();",
            &[command, "c"],
            &["break", "breakpoint Sum.add:2:35"],
        );
    }
}

#[test]
fn the_entry_lies_before_the_first_statement() {
    check(
        "debugger;\n0;",
        &["c", "c"],
        &["debugger <anonymous>:1:1", "exited 0"],
    );
    check("debugger;\n0;", &["s"], &["step <anonymous>:2:1"]);
}

#[test]
fn a_breakpoint_waits_for_its_file() {
    let script = Script::new(
        "const text = require('fs').readFileSync('lib.js', 'utf8');
require('vm').runInThisContext(text, { filename: 'lib.js' });
later(5);",
    );
    std::fs::write(
        script.folder().join("lib.js"),
        "function later(x) {\n  return x;\n}\nvar top = 1;",
    )
    .unwrap();
    let all = messages(&script.finish(&arguments(
        &["--json"],
        &["b lib.js:4", "b later", "c", "c", "i b"],
    )));
    assert!(
        all[1..3]
            .iter()
            .all(|reply| text(&reply["note"]).starts_with("pending")),
        "{all:?}"
    );
    assert_eq!(
        [gist(&all[3]), gist(&all[4])],
        ["breakpoint <anonymous>:4:1", "breakpoint later:2:3"]
    );
    assert!(
        list(&all[5]["breakpoints"])
            .iter()
            .all(|it| it["hits"] == 1 && it.get("note").is_none())
    );
}

const HOT: &str = "function square(x) {
  return x * x;
}
function run() {
  let total = 0;
  for (let i = 0; i < 100000; i++) {
    if (i === 99990) debugger;
    total = (total + square(i & 255) + square(3)) & 0xffff;
  }
  return total;
}
console.log(run());";

#[test]
fn a_breakpoint_is_in_every_inlined_copy() {
    let script = Script::new(HOT);
    let mut session = Session::start(&[], &script.path());
    session.ask("continue");
    session.ask("break square");
    let copies = ["150", "3"].map(|x| {
        let frame = session.ask("continue")["frame"].take();
        assert_eq!(
            (&frame["inlined"], text(&session.ask("print x")["value"])),
            (&json!(true), x)
        );
        let code = session.ask("disasm");
        let current = list(&code["lines"])
            .iter()
            .find(|line| line["current"] == true)
            .unwrap();
        assert_eq!(current["address"], frame["pc"]);
        frame
    });
    assert_ne!(copies[0]["pc"], copies[1]["pc"]);
}

#[test]
fn conditions_choose_stops_and_explain_their_failures() {
    check(
        HOT,
        &[
            "b 8 if i === 99000",
            "b 2 if x +",
            "c",
            "p i",
            "b 2 if String(x) == '3'",
            "c",
            "p x",
        ],
        &[
            "break",
            "error: the condition is no expression: SyntaxError: Unexpected token",
            "breakpoint run:8:5",
            "= 99000",
            "break",
            "breakpoint square:2:3",
            "= 3",
        ],
    );
    let script = Script::new(HOT);
    let mut session = Session::start(&[], &script.path());
    session.ask("break square if missing > 1");
    let stop = session.ask("continue");
    assert_eq!(
        stop["note"],
        "the condition failed: uncaught ReferenceError: missing is not defined"
    );
}

#[test]
fn looking_changes_nothing() {
    // With a guard that the optimizer cannot prove, for `--deopt-every` to fail.
    let script = Script::new(
        HOT.replace("x * x", "x * x + 'ab'.charCodeAt(x & 1) * total")
            .replace("console.log", "var total = 1; total++; console.log"),
    );
    let run = |looks: &[&str]| {
        let mut session = Session::start(
            &["--tier", "eager", "--deopt-every", "50021"],
            &script.path(),
        );
        for look in looks {
            assert_eq!(session.ask(look).get("error"), None);
        }
        let moment = session.ask("continue")["moment"].take();
        let variables = session.variables(0);
        session.ask("continue");
        (
            moment,
            variables,
            session.ask("deopts"),
            std::mem::take(&mut session.output),
        )
    };
    let looks = [
        "b 2",
        "c",
        "c",
        "c",
        "frame",
        "p square(0.5)",
        "up",
        "p total = 7",
        "p console.log(run())",
        "delete",
        "n",
        "s",
        "p square = null",
        "catch deopt",
        "c",
        "s",
        "disasm",
        "delete",
    ];
    assert_eq!(run(&looks), run(&[]));
}

#[test]
fn frames_show_every_kind_of_slot_and_run_no_getter() {
    let script = Script::new(
        "function outer(hidden) {
  const captured = 'é\\x1b';
  return { get loud() { console.log('ran'); }, inner(a) { debugger; let later = captured; } };
}
const top = 5;
outer(1).inner([1, 'b']);",
    );
    let mut session = Session::start(&[], &script.path());
    session.ask("continue");
    let expected = [
        "receiver this = { loud: [Getter], inner: [Function: inner] }",
        "parameter a = [ 1, 'b' ]",
        "local later = <not initialized yet>",
        r"context captured = 'é\x1B'",
    ];
    assert_eq!(session.variables(0), expected);
    assert_eq!(
        session.ask("print { sum: a[0] + top }")["value"],
        "{ sum: 6 }"
    );
    assert!(text(&session.ask("print hidden")["error"]).contains("no closure captured"));
    assert_eq!(session.output, "");
}

#[test]
fn wrong_commands_explain_themselves_and_keep_the_session() {
    check(
        "const a = 1;\na;",
        &[
            "frobnicate",
            "frame 9",
            "delete 4",
            "print b",
            "next 2",
            "n",
            "p a",
            "quit",
            "p a",
        ],
        &[
            "error: `frobnicate` is not a command: `help` lists them, and `print EXPR` evaluates JavaScript",
            "error: there is no frame 9: the outermost is 0",
            "error: there is no breakpoint 4; `info breakpoints` lists them",
            "error: uncaught ReferenceError: b is not defined",
            "error: unexpected `2`; usage: next",
            "step <anonymous>:2:1",
            "= 1",
            "quit",
        ],
    );
}

#[test]
fn files_and_single_commands_run_in_the_order_given() {
    let script = Script::new("0;");
    std::fs::write(
        script.folder().join("x"),
        "\u{feff}# first\r\n\r\np 2\r\n  p 3\r\n",
    )
    .unwrap();
    let finished = script
        .finish(&[
            "debug", "--batch", "--json", "-e", "p 1", "-x", "x", "-e", "p 4",
        ])
        .succeeded();
    assert_eq!(
        messages(&finished)[1..]
            .iter()
            .map(gist)
            .collect::<Vec<_>>(),
        ["= 1", "= 2", "= 3", "= 4"]
    );
    let missing = script.finish(&["debug", "-x", "absent"]);
    assert_eq!(missing.status, Some(1));
    assert!(
        missing.stderr.contains("cannot read commands from absent"),
        "{}",
        missing.stderr
    );
}

#[test]
fn a_script_that_fails_is_reported_as_under_run() {
    for (source, options) in [
        ("let a = ;", &["debug", "--batch"][..]),
        ("null.x;", &["debug", "-e", "c"]),
    ] {
        let script = Script::new(source);
        let (debugged, plain) = (script.finish(options), script.finish(&["run"]));
        assert_eq!((debugged.status, debugged.stderr), (Some(1), plain.stderr));
    }
    let thrown = Script::new("throw new Error('x');").finish(&arguments(&["--json"], &["c"]));
    assert_eq!(
        messages(&thrown).last(),
        Some(&json!({"event": "exited", "code": 1}))
    );
    assert_eq!(
        Finished::of(hotstep().args(["debug", "absent.js"])).status,
        Some(1)
    );
}

#[test]
fn line_mode_marks_the_span_and_escapes_the_source() {
    let finished = Script::new("/*\x1b*/\tf('日本');\nfunction f() {}")
        .finish(&arguments(&[], &["list", "c"]));
    let expected = r"Stopped (entry) in <anonymous> at a.js:1:7 [baseline]
    1 | /*\x1b*/    f('日本');
                    ^^^^^^^^^^
=>    1 | /*\x1b*/	f('日本');
      2 | function f() {}
The script exited with status 0.
";
    assert_eq!(finished.succeeded().stdout, expected);
}

#[test]
fn an_interrupt_stops_a_loop_and_an_endless_print() {
    let script = Script::new("let n = 0;\nconsole.log('go');\nfor (;;) {}");
    let mut session = Session::start(&[], &script.path());
    let debugger = session.process.id();
    session.send("continue");
    assert_eq!(session.message()["text"], "go\n");
    send_signal("INT", debugger);
    let stop = session.answer();
    assert_eq!(
        (text(&stop["reason"]), &stop["frame"]["line"]),
        ("interrupt", &json!(3))
    );

    session.send("print while (true) n++");
    wait_for_child(wait_for_child(debugger));
    send_signal("INT", debugger);
    assert_eq!(session.answer()["error"], "the evaluation was interrupted");
    assert_eq!(session.ask("print n")["value"], "0");
}

#[test]
fn an_interrupt_stops_a_runaway_match() {
    let script = Script::new("/^(a+)+b/.test((console.log('go'), 'a'.repeat(99)));");
    let mut session = Session::start(&[], &script.path());
    session.send("continue");
    assert_eq!(session.message()["text"], "go\n");
    send_signal("INT", session.process.id());
    assert_eq!(session.answer()["reason"], "interrupt");
    assert_eq!(session.ask("print /b+/.exec('abb').index")["value"], "1");
}

#[test]
fn the_debugger_outlives_the_scripts_process() {
    // The signal takes a moment to reach it, in which it must not end.
    let script = Script::new("for (;;);");
    let mut session = Session::start(&[], &script.path());
    send_signal("KILL", wait_for_child(session.process.id()));
    assert_eq!(
        session.ask("continue"),
        json!({"event": "exited", "code": 137, "signal": "SIGKILL"})
    );
    assert_eq!(
        session.ask("bt")["error"],
        "the script's process was killed by SIGKILL"
    );
    assert_eq!(session.ask("help")["reply"], "help");
}

#[test]
fn no_process_outlives_the_debugger() {
    let script = Script::new("0;");
    let mut session = Session::start(&[], &script.path());
    session.send("print for (;;);");
    let child = wait_for_child(session.process.id());
    let grandchild = wait_for_child(child);
    send_signal("TERM", session.process.id());
    session.process.wait().unwrap();
    for pid in [child, grandchild] {
        assert!(!std::fs::exists(format!("/proc/{pid}")).unwrap());
    }
}
