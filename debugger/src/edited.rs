//! Plays through a recording that holds a debugger's writes, which only a debugger can repeat.

use std::io::{self, Write};

use hotstep_messages::{Command, Event, Message, Motion, Session, StopReason, Stream};
use hotstep_replay::{Played, Recording};

use crate::Launch;
use crate::client::Client;

/// The process must have no other thread, since it forks.
pub fn play_edited(recording: Recording) -> io::Result<Played> {
    let launch = Launch {
        checkpoint_bytes: 0,
        ..Launch::of_recording(recording)?
    };
    let mut client = Client::start(launch, false)?;
    loop {
        match client.receive() {
            Message::Event(Event::Output { stream, text }) => match stream {
                Stream::Stdout => io::stdout()
                    .write_all(text.as_bytes())
                    .and_then(|()| io::stdout().flush())?,
                Stream::Stderr => io::stderr().write_all(text.as_bytes())?,
            },
            Message::Event(Event::Notice { text }) => writeln!(io::stderr(), "hotstep: {text}")?,
            Message::Event(Event::Stopped(stop)) => match stop.reason {
                StopReason::End => {
                    let (status, note) = (stop.code.unwrap_or(1), stop.note);
                    return Ok(Played { status, note });
                }
                StopReason::Interrupt => return Err(io::ErrorKind::Interrupted.into()),
                _ => client.send(Command::Resume(Motion::Continue)),
            },
            message if message.ends_command() => return Err(io::Error::other(message.text())),
            _ => {}
        }
    }
}
