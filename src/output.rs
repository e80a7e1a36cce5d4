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

/// A stream that shows how many of its bytes have passed, if standard error is a terminal.
pub struct Progress<S> {
    stream: S,
    doing: &'static str,
    done: u64,
    /// Zero if it is not known.
    total: u64,
    next_draw: Option<Instant>,
    is_drawn: bool,
}

impl<S> Progress<S> {
    pub fn new(stream: S, doing: &'static str, total: u64) -> Progress<S> {
        let can_draw =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
        Progress {
            stream,
            doing,
            done: 0,
            total,
            next_draw: can_draw.then(|| Instant::now() + PATIENCE),
            is_drawn: false,
        }
    }

    fn advance(&mut self, count: usize) {
        self.done += count as u64;
        if self.next_draw.is_some_and(|due| Instant::now() >= due) {
            let amount = match (self.done * 100).checked_div(self.total) {
                Some(percent) => format!("{}%", percent.min(100)),
                None => format!("{} MB", self.done / 1_000_000),
            };
            let _ = write!(io::stderr(), "{CLEAR_LINE}{}: {amount}", self.doing);
            (self.next_draw, self.is_drawn) = (Some(Instant::now() + REDRAW), true);
        }
    }
}

impl<S> Drop for Progress<S> {
    fn drop(&mut self) {
        if self.is_drawn {
            let _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
        }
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
