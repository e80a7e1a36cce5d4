//! The two sides of debugging: a session that answers commands, and a front end that asks.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use crate::{Command, Message};

/// One script under the debugger.
///
/// A session begins as if a command had started the script. Each command ends in exactly one message for which
/// [`Message::ends_command`] holds, and only then may the next be sent. That stays true if the script's process dies.
pub trait Session {
    fn send(&mut self, command: Command);

    /// Waits for the next message of the command in progress.
    fn receive(&mut self) -> Message;

    /// The next message, or nothing once `input` can be read, a signal has come or `timeout` has passed.
    fn poll(&mut self, input: BorrowedFd<'_>, timeout: Duration) -> Option<Message>;

    /// Asks the command in progress, if there is one, to end soon.
    fn interrupt(&mut self);
}

/// A front end that takes over the whole terminal.
#[derive(Clone, Copy)]
pub struct Screen {
    /// Runs the given command lines, and then the user's, until one quits.
    pub run: fn(&mut dyn Session, Vec<String>) -> io::Result<()>,
    /// What to write to give the terminal back, if a signal ends the process inside `run`.
    pub reset: &'static str,
}
