//! `hotstep run --gdb` under a real gdb.

mod common;

use std::process::Command;

use common::{Finished, Script, command_line, project_file};

#[test]
fn gdb_breaks_on_a_line_and_shows_inlined_frames_with_their_values() {
    let has_python = Command::new("gdb")
        .args(["-nx", "-batch", "-ex", "python pass"])
        .output();
    if !has_python.is_ok_and(|it| it.status.success()) || command_line().len() > 1 {
        return eprintln!("skipped: this needs gdb with Python, and no emulator");
    }
    let script = Script::new(
        "function add(a, b, note) {
  if (note)
    return a + b;
  return b;
}
function run(text) {
  let total = 0;
  for (let i = 0; i < 100000; i++) total += add(i, 0.5, i % 90000 === 1 && text);
  return total;
}
console.log(run('la' + 'te'));",
    );
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch", "-x"])
        .arg(project_file("debugger/hotstep-gdb.py"));
    for command in [
        "break a.js:3",
        "run",
        "backtrace 1",
        "continue",
        "backtrace 2",
        "up",
        "info locals",
        "down",
        "info frame",
        "continue",
    ] {
        gdb.args(["-ex", command]);
    }
    gdb.arg("--args")
        .args(command_line())
        .args(["run", "--gdb"])
        .arg(script.path());
    let Finished { stdout, stderr, .. } = Finished::of(&mut gdb);
    for expected in [
        r#"#0  add (a=1, b=0.5, note="late") at "#,
        r#"#0  add (a=90001, b=0.5, note="late") at "#,
        r#"run (text="late") at "#,
        "total = 45001.5",
        "inlined into frame 1",
        "exited normally",
    ] {
        assert!(
            stdout.contains(expected),
            "{expected} is not in\n{stdout}\n{stderr}"
        );
    }
}
