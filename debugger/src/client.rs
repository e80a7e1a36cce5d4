//! The front end's side of a session. It starts the director, which stands for the script's process, and goes on answering if that dies.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use hotstep_messages::{
    Breakpoint, Command, Event, Exit, FileChoice, Location, Message, Reply, Session, StopReason,
    Stream,
};

use crate::process::{self, Child, signals};
use crate::script::Launch;
use crate::time;
use crate::wire::{self, Inbox};

pub struct Client {
    /// With the breakpoints so far, so that a restart keeps them even after a crash.
    launch: Launch,
    script_owns_stdin: bool,
    /// That of the `break` or `log` in progress.
    location: Option<Location>,
    /// `None` once it has died.
    script: Option<ScriptProcess>,
    ready: VecDeque<Message>,
    awaits_answer: bool,
    exit: Option<Exit>,
    has_begun: bool,
}

struct ScriptProcess {
    child: Child,
    socket: UnixStream,
    inbox: Inbox,
    /// The process's own standard output and error. The script's writes are messages, so this is for the engine's.
    diagnostics: PipeReader,
}

impl ScriptProcess {
    fn start(launch: Launch, script_owns_stdin: bool) -> io::Result<ScriptProcess> {
        let (socket, far_socket) = UnixStream::pair()?;
        let (diagnostics, far_diagnostics) = io::pipe()?;
        let no_input = (!script_owns_stdin)
            .then(|| File::open("/dev/null"))
            .transpose()?;
        let mut near_ends = Some((socket, diagnostics));

        let child = process::fork(|| {
            near_ends = None;
            if let Some(no_input) = &no_input {
                process::redirect(libc::STDIN_FILENO, no_input.as_fd());
            }
            process::redirect(libc::STDOUT_FILENO, far_diagnostics.as_fd());
            process::redirect(libc::STDERR_FILENO, far_diagnostics.as_fd());
            time::direct(launch, far_socket);
        })?;
        drop(far_diagnostics);
        let (socket, diagnostics) = near_ends.expect("only the child closes them");
        Ok(ScriptProcess {
            child,
            socket,
            inbox: Inbox::default(),
            diagnostics,
        })
    }

    fn read_diagnostics(&mut self) -> Option<Message> {
        if process::readable([Some(self.diagnostics.as_fd())], Some(Duration::ZERO)) == [false] {
            return None;
        }
        // As much as a pipe holds.
        let mut bytes = vec![0; 1 << 16];
        let length = self
            .diagnostics
            .read(&mut bytes)
            .ok()
            .filter(|&length| length > 0)?;
        let text = String::from_utf8_lossy(&bytes[..length]).into_owned();
        Some(Message::Event(Event::Output {
            stream: Stream::Stderr,
            text,
        }))
    }
}

impl Client {
    /// Returns when the script has stopped at its entry, or has ended without one. No message is taken.
    pub fn start(launch: Launch, script_owns_stdin: bool) -> io::Result<Client> {
        signals::install();
        let mut client = Client {
            script: Some(ScriptProcess::start(launch.clone(), script_owns_stdin)?),
            launch,
            script_owns_stdin,
            location: None,
            ready: VecDeque::new(),
            awaits_answer: true,
            exit: None,
            has_begun: false,
        };
        while client.awaits_answer {
            client.wait(None, None);
        }
        client.has_begun = client.exit.is_none();
        Ok(client)
    }

    /// Whether the script reached its first statement.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn exit(&self) -> Option<&Exit> {
        self.exit.as_ref()
    }

    /// Waits once for the process or for `input`, and takes in what has come.
    fn wait(&mut self, input: Option<BorrowedFd<'_>>, timeout: Option<Duration>) {
        let script = self.script.as_ref();
        let files = [
            script.map(|it| it.socket.as_fd()),
            script.map(|it| it.diagnostics.as_fd()),
            input,
        ];
        let [has_messages, ..] = process::readable(files, timeout);
        let Some(script) = &mut self.script else {
            return;
        };
        let is_alive = !has_messages || script.inbox.fill(&script.socket);
        let mut messages: Vec<Message> = std::iter::from_fn(|| script.inbox.take()).collect();
        // What the engine wrote before the end of a command comes before it.
        let end = messages.pop_if(|last| last.ends_command());
        messages.extend(script.read_diagnostics());
        messages
            .into_iter()
            .chain(end)
            .for_each(|message| self.accept(message));
        if !is_alive {
            self.bury();
        }
    }

    fn accept(&mut self, message: Message) {
        self.awaits_answer &= !message.ends_command();
        match &message {
            Message::Event(Event::Exited(exit)) => self.exit = Some(exit.clone()),
            // The user has gone back from the end.
            Message::Event(Event::Stopped(stop)) if stop.reason != StopReason::End => {
                self.exit = None
            }
            Message::Reply(Reply::Break(it) | Reply::Log(it)) => {
                let location = self
                    .location
                    .take()
                    .and_then(|location| anchored(location, it));
                self.launch
                    .breakpoints
                    .extend(location.map(|location| (it.clone(), Some(location))));
            }
            Message::Reply(
                Reply::Catch(it) | Reply::Skip(it) | Reply::Display { breakpoint: it, .. },
            ) => {
                self.launch
                    .breakpoints
                    .retain(|(known, _)| known.id != it.id);
                self.launch.breakpoints.push((
                    Breakpoint {
                        hits: 0,
                        ignore: 0,
                        ..it.clone()
                    },
                    None,
                ));
            }
            Message::Reply(Reply::Delete { deleted }) => self
                .launch
                .breakpoints
                .retain(|(it, _)| !deleted.contains(&it.id)),
            _ => {}
        }
        self.ready.push_back(message);
    }

    fn restart(&mut self) {
        // A process has one child at a time.
        self.script = None;
        signals::begin_command();
        match ScriptProcess::start(self.launch.clone(), self.script_owns_stdin) {
            Ok(script) => (self.script, self.exit) = (Some(script), None),
            Err(error) => self.accept(Message::Error {
                error: format!("cannot start the script: {error}"),
            }),
        }
    }

    fn bury(&mut self) {
        let exit = self
            .script
            .take()
            .expect("a process dies once")
            .child
            .wait();
        if self.exit.is_none() {
            self.accept(Message::Event(Event::Exited(exit)));
        } else if self.awaits_answer {
            self.refuse();
        }
    }

    fn refuse(&mut self) {
        let error = match self.exit.as_ref().and_then(|exit| exit.signal.as_ref()) {
            Some(signal) => format!("the script's process was killed by {signal}"),
            None => "the script's process has ended".to_owned(),
        };
        self.accept(Message::Error { error });
    }
}

/// The same place, in words that need no selected frame. An address means nothing in another run.
fn anchored(location: Location, breakpoint: &Breakpoint) -> Option<Location> {
    let (line, column) = match location {
        Location::Function(_)
        | Location::Line {
            file: FileChoice::Named(_),
            ..
        } => return Some(location),
        Location::Pc(_) => return None,
        Location::Line { line, column, .. } => (line, column),
        Location::Here => breakpoint
            .positions
            .first()
            .map(|at| (at.line, Some(at.column)))?,
    };
    let file = FileChoice::Named(breakpoint.positions.first()?.file.clone());
    Some(Location::Line { file, line, column })
}

impl Session for Client {
    fn send(&mut self, command: Command) {
        assert!(!self.awaits_answer, "a command is in progress");
        self.awaits_answer = true;
        if let Command::Break { location, .. } = &command {
            self.location = Some(location.clone());
        }
        match (&command, &self.script) {
            (Command::Restart, _) => self.restart(),
            (Command::Quit, _) => self.accept(Message::Reply(Reply::Quit)),
            (Command::Help(topic), _) => {
                let text = hotstep_messages::help(topic.as_deref());
                self.accept(text.map(|text| Reply::Help { text }).into());
            }
            (_, None) => self.refuse(),
            (_, Some(script)) => {
                signals::begin_command();
                // This fails only if the process has died, which the next read shows.
                let _ = wire::send(&script.socket, &command);
            }
        }
    }

    fn receive(&mut self) -> Message {
        loop {
            if let Some(message) = self.ready.pop_front() {
                return message;
            }
            assert!(self.awaits_answer, "no command is in progress");
            self.wait(None, None);
        }
    }

    fn poll(&mut self, input: BorrowedFd<'_>, timeout: Duration) -> Option<Message> {
        if self.ready.is_empty() {
            self.wait(Some(input), Some(timeout));
        }
        self.ready.pop_front()
    }

    fn interrupt(&mut self) {
        signals::interrupt_child();
    }
}
