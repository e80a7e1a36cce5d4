//! A program on a real pseudo-terminal, and the screen that it draws. xtask's pictures and benchmarks use it too.

// Each user needs only a part of this.
#![allow(dead_code)]

use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};

/// Only turns a hang into a failure that shows the screen.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    pub all_bytes: Vec<u8>,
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
    pub fn spawn(mut command: CommandBuilder, columns: u16, rows: u16) -> Terminal {
        let pty = native_pty_system().openpty(size(columns, rows)).unwrap();
        command.env("TERM", "xterm");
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
            parser: vt100::Parser::new(positive(rows), positive(columns), 0),
            all_bytes: Vec::new(),
        }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Returns false once nothing has the terminal open any more.
    fn read(&mut self) -> bool {
        match self.output.recv_timeout(PATIENCE) {
            Ok(bytes) => {
                self.take(bytes);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!("the screen stays at\n{}", self.text()),
        }
    }

    #[track_caller]
    pub fn wait_until(&mut self, holds: impl Fn(&Terminal) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "the screen stays at\n{}",
                self.text()
            );
            assert!(self.read(), "it ended at\n{}", self.text());
        }
    }

    #[track_caller]
    pub fn expect(&mut self, texts: &[&str]) {
        self.wait_until(|terminal| texts.iter().all(|text| terminal.text().contains(text)));
    }

    #[track_caller]
    pub fn press(&mut self, keys: &str, then: &[&str]) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.expect(then);
    }

    pub fn cells(&self) -> impl Iterator<Item = &vt100::Cell> {
        let screen = self.parser.screen();
        let (rows, columns) = screen.size();
        (0..rows.get()).flat_map(move |row| {
            (0..columns.get()).filter_map(move |column| screen.cell(row, column))
        })
    }

    /// Waits for a text in reverse video, as a span or a cursor's row is.
    #[track_caller]
    pub fn expect_marked(&mut self, text: &str) {
        self.wait_until(|terminal| {
            let reversed = terminal.cells().filter(|cell| cell.inverse());
            reversed
                .map(vt100::Cell::contents)
                .collect::<String>()
                .contains(text)
        });
    }

    /// Clicks on the first cell of a text. What stands before it in its row must be narrow.
    #[track_caller]
    pub fn click(&mut self, text: &str, then: &[&str]) {
        self.expect(&[text]);
        let rows = self.screen().rows(0, self.screen().size().1.get());
        let place =
            |(y, row): (usize, String)| Some((row[..row.find(text)?].chars().count() + 1, y + 1));
        let (x, y) = rows.enumerate().find_map(place).unwrap();
        self.press(&format!("\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m"), then);
    }

    /// Presses keys, and waits for the end of the next screen that is drawn.
    pub fn press_for_screen(&mut self, keys: &str) {
        const HIDE_CURSOR: &[u8] = b"\x1b[?25l";
        let before = self.all_bytes.len();
        self.press(keys, &[]);
        self.wait_until(|it| it.all_bytes[before..].ends_with(HIDE_CURSOR));
    }

    /// Takes in what comes, until nothing has for so long.
    pub fn drain(&mut self, silence: Duration) {
        while let Ok(bytes) = self.output.recv_timeout(silence) {
            self.take(bytes);
        }
    }

    fn take(&mut self, bytes: Vec<u8>) {
        self.parser.process(&bytes);
        self.all_bytes.extend(bytes);
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.parser
            .screen_mut()
            .set_size(positive(rows), positive(columns));
        self.master.resize(size(columns, rows)).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.process.process_id().unwrap()
    }

    #[track_caller]
    pub fn ends_restored(mut self) -> ExitStatus {
        while self.read() {}
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(modes(&*self.master), self.modes_before);
        self.process.wait().unwrap()
    }
}
