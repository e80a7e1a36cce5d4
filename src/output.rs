//! What the commands say beside their work: results, warnings and progress. A reader that has left is no error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use crate::Outcome;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Writes a command's whole result to standard output.
pub fn print(bytes: &[u8]) -> Outcome {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(0),
    }
}

/// Says something on standard error. If that fails, there is nowhere to say so.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "hotstep: {message}");
}

/// A line that tells how far long work is, if standard error is a terminal.
pub struct Meter {
    next_draw: Option<Instant>,
    is_drawn: bool,
}

impl Meter {
    pub fn new() -> Meter {
        let can_draw =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
        Meter {
            next_draw: can_draw.then(|| Instant::now() + PATIENCE),
            is_drawn: false,
        }
    }

    pub fn is_due(&self) -> bool {
        self.next_draw.is_some_and(|due| Instant::now() >= due)
    }

    pub fn show(&mut self, line: impl FnOnce() -> String) {
        if self.is_due() {
            let _ = write!(io::stderr(), "{CLEAR_LINE}{}", line());
            (self.next_draw, self.is_drawn) = (Some(Instant::now() + REDRAW), true);
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.is_drawn {
            let _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
        }
    }
}

/// A stream with a [`Meter`] of its bytes.
pub struct Progress<S> {
    stream: S,
    doing: &'static str,
    done: u64,
    /// Zero if it is not known.
    total: u64,
    meter: Meter,
}

impl<S> Progress<S> {
    pub fn new(stream: S, doing: &'static str, total: u64) -> Progress<S> {
        Progress {
            stream,
            doing,
            done: 0,
            total,
            meter: Meter::new(),
        }
    }

    fn advance(&mut self, count: usize) {
        self.done += count as u64;
        self.meter
            .show(|| match (self.done * 100).checked_div(self.total) {
                Some(percent) => format!("{}: {}%", self.doing, percent.min(100)),
                None => format!("{}: {} MB", self.doing, self.done / 1_000_000),
            });
    }
}

impl<S: Read> Read for Progress<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream
            .read(buffer)
            .inspect(|&count| self.advance(count))
    }
}

impl<S: Write> Write for Progress<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream
            .write(bytes)
            .inspect(|&count| self.advance(count))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
