//! The screen and the line editor on a real pseudo-terminal. Tests wait for what is shown, never for time.

mod common;

use std::io::{Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use common::{Script, command_line, project_file, send_signal, wait_for_child};
use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};

/// Only turns a hang into a failure that shows the screen.
const PATIENCE: Duration = Duration::from_secs(120);

struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    all_bytes: Vec<u8>,
    process: Box<dyn Child + Send + Sync>,
    modes_before: String,
}

fn positive(cells: u16) -> NonZero<u16> {
    NonZero::new(cells).unwrap()
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

/// The terminal's input, output and local modes.
fn modes(master: &dyn MasterPty) -> String {
    let modes = master.get_termios().unwrap();
    format!(
        "{:?}",
        (modes.input_flags, modes.output_flags, modes.local_flags)
    )
}

impl Terminal {
    fn open(options: &[&str], script: &Path, no_color: &str) -> Terminal {
        let pty = native_pty_system().openpty(size(80, 24)).unwrap();
        let mut command = CommandBuilder::from_argv(command_line());
        command.arg("debug");
        command.args(options);
        command.arg(script);
        command.env("TERM", "xterm");
        command.env("NO_COLOR", no_color);
        let (sender, output) = channel();
        let mut reader = pty.master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        Terminal {
            modes_before: modes(&*pty.master),
            process: pty.slave.spawn_command(command).unwrap(),
            keys: pty.master.take_writer().unwrap(),
            master: pty.master,
            output,
            parser: vt100::Parser::new(positive(24), positive(80), 0),
            all_bytes: Vec::new(),
        }
    }

    fn at_entry(script: &Path) -> Terminal {
        let mut terminal = Terminal::open(&[], script, "");
        terminal.expect(&[" entry ", "? help", "; stop site"]);
        terminal
    }

    fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Returns false once nothing has the terminal open any more.
    fn read(&mut self) -> bool {
        match self.output.recv_timeout(PATIENCE) {
            Ok(bytes) => {
                self.parser.process(&bytes);
                self.all_bytes.extend(bytes);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!("the screen stays at\n{}", self.text()),
        }
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&Terminal) -> bool) {
        while !holds(self) {
            assert!(self.read(), "it ended at\n{}", self.text());
        }
    }

    #[track_caller]
    fn expect(&mut self, texts: &[&str]) {
        self.wait_until(|terminal| texts.iter().all(|text| terminal.text().contains(text)));
    }

    #[track_caller]
    fn press(&mut self, keys: &str, then: &[&str]) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.expect(then);
    }

    fn cells(&self) -> impl Iterator<Item = &vt100::Cell> {
        let screen = self.parser.screen();
        let (rows, columns) = screen.size();
        (0..rows.get()).flat_map(move |row| {
            (0..columns.get()).filter_map(move |column| screen.cell(row, column))
        })
    }

    /// The text in reverse video, which ends with the current span.
    fn expect_span(&mut self, span: &str) {
        self.wait_until(|terminal| {
            let reversed = terminal.cells().filter(|cell| cell.inverse());
            reversed
                .map(vt100::Cell::contents)
                .collect::<String>()
                .ends_with(span)
        });
    }

    fn resize(&mut self, columns: u16, rows: u16) {
        self.parser
            .screen_mut()
            .set_size(positive(rows), positive(columns));
        self.master.resize(size(columns, rows)).unwrap();
    }

    fn pid(&self) -> u32 {
        self.process.process_id().unwrap()
    }

    #[track_caller]
    fn ends_restored(mut self) -> ExitStatus {
        while self.read() {}
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(modes(&*self.master), self.modes_before);
        self.process.wait().unwrap()
    }
}

#[test]
fn the_example_is_stepped_across_its_deopt_by_keys() {
    let mut terminal = Terminal::at_entry(&project_file("examples/hot_stop.js"));
    let optimized = [
        "total = 2147483136",
        "rare = true",
        "opt inlined",
        "sum, optimized",
        "; stop site",
    ];
    terminal.press(
        "c",
        &[
            " debugger  add [optimized, inlined]",
            "7▶   if (rare) debugger;",
        ],
    );
    terminal.expect(&optimized);
    terminal.expect_span("debugger;");
    terminal.press("u", &["Frame #1 sum", "i = 1049600"]);
    terminal.press(
        "ss",
        &[
            " deopt: overflow  add [optimized, inlined]",
            "; guard: overflow",
            "deopt add:8 overflow",
        ],
    );
    terminal.expect_span("total + amount");
    terminal.press(
        "s",
        &[" step  add [baseline]", "add, baseline", "amount = 1024"],
    );
    terminal.press("ptotal + amount\r", &["2147484160"]);
    terminal.press("?", &["step into", "backtrace [N]"]);
    terminal.press("c", &["4093304256", " ended "]);
    terminal.press("q", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn breakpoints_are_set_at_the_cursor_and_mistakes_are_explained() {
    let script = Script::new("let a = 1;\na++;\na++;\na++;\n");
    let mut terminal = Terminal::at_entry(&script.path());
    terminal.press("jjb", &["●  3  a++;"]);
    terminal.press(":bogus\r", &["`bogus` is not a command"]);
    terminal.press(":cont\t\r", &[" breakpoint 1 ", "●  3▶ a++;", "a = 2"]);
    terminal.press("b", &["Deleted 1", "\n   3▶ a++;"]);
    terminal.press(":quit\r", &[]);
    assert!(terminal.ends_restored().success());
}

#[test]
fn control_c_interrupts_the_script_and_a_print() {
    let script = Script::new("console.log('be' + 'gun');\nfor (;;) {}");
    let mut terminal = Terminal::at_entry(&script.path());
    terminal.press("c", &[" running ", "begun"]);
    terminal.press("\x03", &[" interrupt ", "2▶ for"]);
    terminal.press("pfor (;;);\r", &["> print for (;;);", "Ctrl-C interrupt"]);
    terminal.press("\x03", &["the evaluation was interrupted"]);
    terminal.press("c", &[" running "]);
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
    let mut terminal = Terminal::open(&["-e", "continue"], &script.path(), "1");
    terminal.expect(&[
        r"1      console.log('日本語\x1b]0;title\x07'…",
        "\n日本語\\x1b]0;title\\x07",
    ]);
    terminal.press("c", &["/*pad*/debugger;"]);
    terminal.expect_span("debugger;");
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
        let mut terminal = Terminal::open(options, &script.path(), "");
        terminal.expect(&[sign]);
        let child = wait_for_child(terminal.pid());
        send_signal(signal, terminal.pid());
        assert!(terminal.ends_restored().signal().is_some());
        assert!(!std::fs::exists(format!("/proc/{child}")).unwrap());
    }
}

#[test]
fn the_screen_explains_the_death_of_the_scripts_process() {
    let script = Script::new("0;");
    let mut terminal = Terminal::at_entry(&script.path());
    send_signal("KILL", wait_for_child(terminal.pid()));
    terminal.expect(&[" ended  The script's process was killed by SIGKILL."]);
    terminal.press("s", &["error: the script's process was killed"]);
    terminal.press("q", &[]);
    assert_eq!(terminal.ends_restored().exit_code(), 137);
}

#[test]
fn a_syntax_error_stays_on_the_ordinary_screen() {
    let script = Script::new("let a = ;");
    let mut terminal = Terminal::open(&[], &script.path(), "");
    terminal.expect(&["let a = ;\n        ^", "SyntaxError"]);
    assert_eq!(terminal.ends_restored().exit_code(), 1);
}

#[test]
fn the_prompt_repeats_steps_and_takes_control_c() {
    let script = Script::new("0;\n1;\nconsole.log('\\x1b[2J');\nfor (;;) {}");
    let mut terminal = Terminal::open(&["--no-tui"], &script.path(), "");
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
