//! `hotstep run --gdb` under a real gdb, which reaches an emulated one through qemu's gdb server.

mod common;

use std::ffi::OsString;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use common::{Finished, Script, command_line, project_file};

/// qemu-user, which waits for gdb at a socket in the script's folder.
struct Emulator(Child);

impl Emulator {
    fn start(words: &[OsString], script: &Script, gdb: &mut Command) -> Emulator {
        let socket = script.folder().join("gdb.socket");
        let mut qemu = Command::new(&words[0]);
        qemu.arg("-g").arg(&socket).args(&words[1..]);
        qemu.args(["run", "--gdb"])
            .arg(script.path())
            .stdout(Stdio::null());
        let mut emulator = Emulator(qemu.spawn().unwrap());
        while !socket.exists() {
            assert_eq!(
                emulator.0.try_wait().unwrap(),
                None,
                "the emulator has ended"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        if let Some(libraries) = words.iter().skip_while(|&it| it != "-L").nth(1) {
            gdb.args(["-ex", &format!("set sysroot {}", libraries.display())]);
        }
        gdb.args(["-ex", &format!("target remote {}", socket.display())]);
        emulator
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // It has ended already, unless the test fails.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn gdb_breaks_on_a_line_and_shows_inlined_frames_with_their_values() {
    let words = command_line();
    let is_emulated = words.len() > 1;
    let name = if is_emulated { "gdb-multiarch" } else { "gdb" };
    let has_python = Command::new(name)
        .args(["-nx", "-batch", "-ex", "python pass"])
        .output();
    if !has_python.is_ok_and(|it| it.status.success()) {
        return eprintln!("skipped: this needs {name} with Python");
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
    let mut gdb = Command::new(name);
    gdb.args(["-nx", "-batch", "-x"])
        .arg(project_file("debugger/hotstep-gdb.py"));
    let emulator = is_emulated.then(|| Emulator::start(&words, &script, &mut gdb));
    for command in [
        "break a.js:3",
        if is_emulated { "continue" } else { "run" },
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
        .arg(env!("CARGO_BIN_EXE_hotstep"))
        .args(["run", "--gdb"])
        .arg(script.path());
    let Finished { stdout, stderr, .. } = Finished::of(&mut gdb);
    drop(emulator);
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
