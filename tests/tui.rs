//! The screen and the line editor on a real pseudo-terminal. Tests wait for what is shown, never for time.

mod common;
mod terminal;

use std::path::Path;

use common::{Script, command_line, project_file, send_signal, wait_for_child};
use portable_pty::CommandBuilder;
use terminal::Terminal;

fn start(words: &[&str], file: &Path, no_color: &str) -> Terminal {
    let mut command = CommandBuilder::from_argv(command_line());
    command.args(words);
    command.arg(file);
    command.cwd(file.parent().unwrap());
    command.env("NO_COLOR", no_color);
    Terminal::spawn(command, 80, 24)
}

fn debug(options: &[&str], script: &Path, no_color: &str) -> Terminal {
    start(&[&["debug"], options].concat(), script, no_color)
}

fn at_entry(script: &Path) -> Terminal {
    let mut terminal = debug(&[], script, "");
    terminal.expect(&[" entry ", "? help", "nop"]);
    terminal
}

#[test]
fn the_example_is_stepped_across_its_deopt_by_keys() {
    let mut terminal = at_entry(&project_file("examples/hot_stop.js"));
    let optimized = [
        "total = 2147483136",
        "rare = true",
        "opt inlined",
        "sum, optimized",
        "nop",
    ];
    terminal.press(
        "c",
        &[
            " debugger  add [optimized, inlined]",
            "7▶┃   if (rare) debugger;",
        ],
    );
    terminal.expect(&optimized);
    terminal.expect_marked("debugger;");
    terminal.press("u", &["Frame #1 sum", "i = 1049600"]);
    terminal.press(
        "ss",
        &[
            " deopt: overflow  add [optimized, inlined]",
            "; guard: overflow",
            "deopt add:8 overflow",
        ],
    );
    terminal.expect_marked("total + amount");
    terminal.press(
        "s",
        &[" step  add [baseline]", "add, baseline", "amount = 1024"],
    );
    terminal.press("ptotal + amount\r", &["2147484160"]);
    terminal.press("?", &["step into", "step back, into calls"]);
    terminal.press("/backtrace\r", &["backtrace [N]"]);
    terminal.press("c", &["4093304256", " ended "]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn breakpoints_are_set_at_the_cursor_and_mistakes_are_explained() {
    let script = Script::new("let a = 1;\na++;\na++;\na++;\n");
    let mut terminal = at_entry(&script.path());
    terminal.press("jjb", &["●  3 │ a++;"]);
    terminal.press(":bogus\r", &["`bogus` is not a command"]);
    terminal.press(":cont\t\r", &[" breakpoint 1 ", "●  3▶│ a++;", "a = 2"]);
    terminal.press("b", &["\n   3▶│ a++;"]);
    terminal.press(":quit\r", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn source_code_and_graph_follow_each_other() {
    let mut terminal = debug(
        &["-e", "continue"],
        &project_file("examples/hot_stop.js"),
        "",
    );
    terminal.expect(&["7▶┃", "rare: true"]);
    terminal.press("kk2", &["━ 2 Code", "hot_stop.js:5  const room"]);
    terminal.press("j", &[]);
    terminal.expect_marked("0x7fffffff");
    terminal.press(".3", &["3 IR layout"]);
    terminal.press("<<<<<<<<<<<<<<<<", &["3 IR bytecode, add"]);
    terminal.press("4", &["4 JIT add", "Tier history"]);
    terminal.press("7z/total of\r", &["7 Registers", "total of add"]);
    terminal.press(
        "z1ssv",
        &[
            "add:8 [optimized, inlined]",
            "sum:14",
            "[baseline]",
            "removed",
        ],
    );
    terminal.press("q", &["! 8▶", "deopt add:8"]);
    terminal.press("si", &[" step  add [baseline]", "2 Code add, baseline"]);
}

#[test]
fn values_open_by_page_and_stay_open() {
    let script = Script::new(
        "const many = new Uint8Array(1e7), box = { inner: { n: 1 }, get loud() { console.log('r' + 'an'); } };
many[9999999] = 7;
debugger;
box.inner.n++;
debugger;",
    );
    let mut terminal = debug(&["-e", "continue"], &script.path(), "");
    terminal.click("▸many", &["▾many", "▸[0 … 999999]"]);
    terminal.press(
        "z/[9000000\r\r/[9990000\r\r/[9999900\r\r/9999999: \r",
        &["9999999: 7"],
    );
    terminal.press("w", &[":watch many[9999999]"]);
    terminal.press(
        "\x15\rg\r/box\r\rjl",
        &["▾inner", "n: 1", "loud: <an accessor>"],
    );
    terminal.press("c", &[" n: 2"]);
    terminal.press("j=5\r", &["box.inner.n = 5"]);
    assert!(!String::from_utf8_lossy(&terminal.all_bytes).contains("ran"));
}

#[test]
fn files_functions_and_names_are_found_and_completed() {
    let script = Script::new(
        "const point = { weight: 1, width: 2 };\nrequire('./library.js').twice(point.width);\n",
    );
    let library = format!(
        "{}exports.twice = function twice(n) {{\n  return 2 * n;\n}};\n",
        "\n".repeat(3000)
    );
    std::fs::write(script.folder().join("library.js"), library).unwrap();
    let mut terminal = at_entry(&script.path());
    terminal.press("nppo\t", &[":print point"]);
    terminal.press(".w\t", &["weight", "width"]);
    terminal.press("\t\t\r", &["> print point.width", "\n2"]);
    terminal.press(":\x1b[A", &[":print point.width"]);
    terminal.press("\x15b li\t", &[":b library.js:"]);
    terminal.press("\x15\rolbr", &["library.js", "not loaded"]);
    terminal.press("\r/RETURN\r", &["`RETURN` is not in this pane"]);
    terminal.press("/return\rkjb", &["○ 3002"]);
    terminal.press("c", &["● 3002▶│   return 2 * n;", "n: 2"]);
    terminal.click("1 <anonymous>:2", &["Frame #1", "Source a.js"]);
    terminal.press("@twi\r", &["Source library.js", "3001"]);
    terminal.press(":info function tw\t\r", &["4 JIT twice, baseline"]);
    terminal.press("1", &[]);
    terminal.click("● 3002", &["\n  3002"]);
    terminal.press("\x1b[200~print 6 * 7\n\x1b[201~", &[":print 6 * 7"]);
}

const COUNTER: &str = "function twice(n) {
  return n + n;
}
let last;
for (let i = 0; i < 30000; i++)
  last = twice(i);
last = twice('a');
debugger;";

#[test]
fn keys_the_timeline_and_hits_lead_into_the_past() {
    let script = Script::new(COUNTER);
    let mut terminal = debug(&["-e", "print 6 * 7", "-e", "continue"], &script.path(), "");
    terminal.expect(&["8▶", "last = 'aa'", "\n42"]);
    terminal.press("mN", &["7▶", "last = 59998"]);
    terminal.press("t", &["JIT, marks", "collections", "◆"]);
    terminal.press("/deopt\r\r", &[" deopt: ", "[optimized"]);
    terminal.click("◆", &["8▶"]);
    terminal.press(
        "t:break 2 if n % 10000 === 1\r:hits\r",
        &["H Hits 3 in all"],
    );
    terminal.press("gj\r", &["n = 10001", "▶   2"]);
    terminal.press("1C", &["n = 1 "]);
    terminal.press("F", &["6▶"]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn a_reports_row_opens_the_debugger_where_it_happened() {
    let script = Script::new(COUNTER);
    let trace = script.folder().join("a.hst");
    script
        .finish(&["record", "-o", trace.to_str().unwrap()])
        .succeeded();
    let mut terminal = start(&["report", "--tui"], &trace, "");
    terminal.expect(&["1 Report"]);
    terminal.press("d", &["no place in the run"]);
    terminal.press("/Deopts\rjjd", &[" deopt: ", "> goto deopt ", "[optimized"]);
    terminal.press("q", &["1 Report", "d debug"]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn control_c_interrupts_the_script_and_a_print() {
    let script = Script::new("console.log('be' + 'gun');\nfor (let i;;) i++;");
    let mut terminal = at_entry(&script.path());
    terminal.press("c", &[" running ", "begun"]);
    terminal.press("\x03", &[" interrupt ", "2▶"]);
    terminal.press("pfor (;;);\r", &["> print for (;;);", "Ctrl-C interrupt"]);
    terminal.press("\x03", &["the evaluation was interrupted"]);
    terminal.press("c", &[" running "]);
    terminal.press("b", &[" breakpoint 1 "]);
    terminal.press("bc", &[" running "]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn awkward_text_is_drawn_safely_at_any_size_and_without_colour() {
    let long = format!(
        "var x = 0;{}debugger;x--;",
        "x=x;".repeat(20) + &"/*pad*/".repeat(150_000)
    );
    let script = Script::new(format!(
        "\tconsole.log('日本語\x1b]0;title\x07');\ndebugger;\n{long}"
    ));
    let mut terminal = debug(&["-e", "continue"], &script.path(), "1");
    terminal.expect(&[
        r"1 │     console.log('日本語\x1b]0;title\x07",
        "\n日本語\\x1b]0;title\\x07",
    ]);
    terminal.press("c", &["/*pad*/debugger;"]);
    terminal.expect_marked("debugger;");
    assert!(
        terminal
            .cells()
            .all(|cell| cell.fgcolor() == vt100::Color::Default)
    );
    assert!(!terminal.all_bytes.contains(&7));

    terminal.resize(30, 6);
    terminal.wait_until(|it| it.text().contains("? help") && !it.text().contains("Stack"));
    terminal.resize(140, 40);
    terminal.expect(&["z zoom", "JIT events", "/*pad*/debugger;"]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn fatal_signals_restore_the_terminal_and_leave_no_process() {
    let script = Script::new("0;");
    for (signal, options, sign) in [
        ("TERM", &[][..], "? help"),
        ("HUP", &[], "? help"),
        ("TERM", &["--no-tui"], "(hotstep)"),
    ] {
        let mut terminal = debug(options, &script.path(), "");
        terminal.expect(&[sign]);
        let child = wait_for_child(terminal.pid());
        send_signal(signal, terminal.pid());
        assert!(terminal.ends_restored().signal().is_some());
        assert!(!std::fs::exists(format!("/proc/{child}")).unwrap());
    }
}

#[test]
fn a_fatal_signal_restores_the_terminal_under_a_report() {
    let script = Script::new("0;");
    script.finish(&["profile", "-o", "a.hst"]).succeeded();
    let mut terminal = start(&["report", "--tui"], &script.folder().join("a.hst"), "");
    terminal.expect(&["1 Report"]);
    send_signal("TERM", terminal.pid());
    assert!(terminal.ends_restored().signal().is_some());
}

#[test]
fn the_screen_explains_the_death_of_the_scripts_process() {
    let script = Script::new("0;");
    let mut terminal = at_entry(&script.path());
    send_signal("KILL", wait_for_child(terminal.pid()));
    terminal.expect(&[" ended  The script's process was killed by SIGKILL."]);
    terminal.press("s", &["error: the script's process was killed"]);
    terminal.press("q", &[]);
    assert_eq!(terminal.ends_restored().exit_code(), 137);
}

#[test]
fn a_syntax_error_stays_on_the_ordinary_screen() {
    let script = Script::new("let a = ;");
    let mut terminal = debug(&[], &script.path(), "");
    terminal.expect(&["let a = ;\n        ^", "SyntaxError"]);
    assert_eq!(terminal.ends_restored().exit_code(), 1);
}

#[test]
fn the_prompt_repeats_steps_and_takes_control_c() {
    let script = Script::new("0;\n1;\nconsole.log('\\x1b[2J');\nfor (;;) {}");
    let mut terminal = debug(&["--no-tui"], &script.path(), "");
    let at_prompt = |it: &Terminal| it.text().trim_end().ends_with("(hotstep)");
    for (keys, stop) in [("", "a.js:1:1"), ("n\r", "a.js:2:1"), ("\r", "a.js:3:1")] {
        terminal.press(keys, &[stop]);
        terminal.wait_until(at_prompt);
    }
    terminal.press("c\r", &["\n\\x1b[2J"]);
    terminal.press("\x03", &["Stopped (interrupt)"]);
    terminal.wait_until(at_prompt);
    terminal.press("\x04", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn a_hot_line_opens_the_debugger_on_that_line() {
    let script = Script::new("let h = 1;\nfor (let i = 0; i < 2e7; i++) h = Math.imul(h ^ i, 77);");
    let trace = script.folder().join("a.hst");
    script
        .finish(&["record", "-o", trace.to_str().unwrap()])
        .succeeded();
    let mut terminal = start(&["report", "--tui"], &trace, "");
    terminal.expect(&["1 Report"]);
    terminal.press("/a.js:2  for\rd", &[" breakpoint ", "2▶", "Deleted "]);
    terminal.press("t", &["samples"]);
}
