//! Line mode: commands from arguments, a pipe or a line editor; answers in words or as JSON.

use std::fmt::Write as _;
use std::io::{self, BufRead, IsTerminal, Write};

use hotstep_messages::{Command, Event, Message, Session, Stream, is_blank, is_unprintable};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

/// Turns bracketed paste off, which the line editor turns on while it reads.
pub const EDITOR_RESET: &str = "\x1b[?2004l";

pub struct LineMode<'a> {
    session: &'a mut dyn Session,
    json: bool,
    /// The script's standard output so far ends within a line.
    is_mid_line: bool,
    pub has_failed: bool,
    has_quit: bool,
}

impl<'a> LineMode<'a> {
    /// Shows the stop at the script's entry.
    pub fn begin(session: &'a mut dyn Session, json: bool) -> io::Result<LineMode<'a>> {
        let mut mode = LineMode {
            session,
            json,
            is_mid_line: false,
            has_failed: false,
            has_quit: false,
        };
        mode.finish_command()?;
        Ok(mode)
    }

    /// Runs lines until they end or one quits.
    pub fn run(&mut self, mut lines: impl Iterator<Item = io::Result<String>>) -> io::Result<()> {
        while !self.has_quit
            && let Some(line) = lines.next().transpose()?
        {
            match line.parse::<Command>() {
                _ if is_blank(&line) => {}
                Err(error) => self.show(&Message::Error { error })?,
                Ok(command) => {
                    self.has_quit = command == Command::Quit;
                    self.session.send(command);
                    self.finish_command()?;
                }
            }
        }
        Ok(())
    }

    fn finish_command(&mut self) -> io::Result<()> {
        loop {
            let message = self.session.receive();
            self.show(&message)?;
            if message.ends_command() {
                return Ok(());
            }
        }
    }

    fn show(&mut self, message: &Message) -> io::Result<()> {
        self.has_failed |= match message {
            Message::Error { .. } => true,
            Message::Event(Event::Exited(exit)) => exit.signal.is_some(),
            _ => false,
        };
        if self.json {
            return write(io::stdout(), &json_line(message));
        }
        let Message::Event(Event::Output { stream, text }) = message else {
            return self.show_in_words(message);
        };
        // A file or a pipe gets the script's output exactly.
        let for_stream = |is_terminal: bool| {
            if is_terminal {
                message.text()
            } else {
                text.clone()
            }
        };
        match stream {
            Stream::Stderr => write(io::stderr(), &for_stream(io::stderr().is_terminal())),
            Stream::Stdout => {
                self.is_mid_line = text
                    .chars()
                    .next_back()
                    .map_or(self.is_mid_line, |c| c != '\n');
                write(io::stdout(), &for_stream(io::stdout().is_terminal()))
            }
        }
    }

    fn show_in_words(&mut self, message: &Message) -> io::Result<()> {
        if std::mem::take(&mut self.is_mid_line) {
            write(io::stdout(), "\n")?;
        }
        match (message, message.text()) {
            (_, text) if text.is_empty() => Ok(()),
            (Message::Error { .. }, text) => write(io::stderr(), &(text + "\n")),
            (_, text) => write(io::stdout(), &(text + "\n")),
        }
    }
}

fn write(mut to: impl Write, text: &str) -> io::Result<()> {
    to.write_all(text.as_bytes())?;
    to.flush()
}

/// JSON must escape only the first 32 characters. This escapes all that a terminal would act on.
fn json_line(message: &Message) -> String {
    let mut line = String::new();
    for c in serde_json::to_string(message)
        .expect("messages are plain data")
        .chars()
    {
        if is_unprintable(c) {
            let _ = write!(line, "\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    line + "\n"
}

/// The lines of standard input, whatever their encoding.
pub fn plain_lines() -> impl Iterator<Item = io::Result<String>> {
    let lines = io::stdin().lock().split(b'\n');
    lines.map(|line| Ok(String::from_utf8_lossy(&line?).into_owned()))
}

/// Lines typed at a prompt. As in gdb, an empty one repeats a command that moves.
pub fn edited_lines() -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let mut editor = DefaultEditor::new().map_err(io::Error::other)?;
    let mut repeated = String::new();
    Ok(std::iter::from_fn(move || {
        match editor.readline("(hotstep) ") {
            Ok(line) if line.is_empty() => Some(Ok(repeated.clone())),
            Ok(line) => {
                let moves = matches!(line.parse(), Ok(Command::Resume(_) | Command::List(None)));
                repeated = if moves { line.clone() } else { String::new() };
                Some(
                    editor
                        .add_history_entry(&line)
                        .map(|_| line)
                        .map_err(io::Error::other),
                )
            }
            Err(ReadlineError::Interrupted) => Some(Ok(String::new())),
            Err(ReadlineError::Eof) => None,
            Err(error) => Some(Err(io::Error::other(error))),
        }
    }))
}
