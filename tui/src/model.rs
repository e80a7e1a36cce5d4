//! What the screen knows of the session, and the queue of commands that keeps it current.
//!
//! The user's commands run in order. Whenever none waits and something has changed, the panes ask for their data with
//! the same commands that a user has, so keys held down skip the stops in between.

use std::collections::{HashMap, HashSet, VecDeque};

use hotstep_messages::{
    Breakpoint, CodeLine, Command, Event, Exit, Frame, FrameChoice, JitEvent, JitEventKind,
    Message, Motion, Reply, Session, Slot, SourceKey, Stop, StopReason, Stream,
};

use crate::document::Document;
use crate::log::Log;
use crate::theme;

/// Frames fetched beyond the selected one, and lines of code on each side of the pc.
const FETCHED: usize = 200;

pub enum State {
    Running,
    Stopped(Box<Stop>),
    Ended(Exit),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// The command line, which gets every answer in words.
    Prompt,
    /// A key, whose answer is in the panes.
    Key,
    /// A pane that is out of date.
    Pane,
}

pub struct Selection {
    pub index: usize,
    pub frame: Frame,
    pub slots: Vec<Slot>,
}

#[derive(Default)]
pub struct Code {
    pub title: String,
    pub lines: Vec<CodeLine>,
}

/// What the view must react to.
pub enum Change {
    /// Another frame is shown, or the same one at another place.
    Moved,
    /// A typed command's answer, which is in the console too.
    Answered(String),
}

pub struct Model {
    pub state: State,
    pub selection: Option<Selection>,
    pub frames: Vec<Frame>,
    pub depth: usize,
    pub code: Code,
    pub breakpoints: Vec<Breakpoint>,
    pub documents: HashMap<SourceKey, Document>,
    pub deopt_lines: HashSet<(SourceKey, u32)>,
    pub console: Log,
    pub events: Log,
    pub has_quit: bool,
    /// A line that does not parse waits too, so that its error comes in order.
    queue: VecDeque<(Result<Command, String>, Asker)>,
    in_progress: Option<Asker>,
    frames_are_stale: bool,
    breakpoints_are_stale: bool,
}

impl Model {
    pub fn new() -> Model {
        Model {
            state: State::Running,
            selection: None,
            frames: Vec::new(),
            depth: 0,
            code: Code::default(),
            breakpoints: Vec::new(),
            documents: HashMap::new(),
            deopt_lines: HashSet::new(),
            console: Log::default(),
            events: Log::default(),
            has_quit: false,
            queue: VecDeque::new(),
            in_progress: Some(Asker::Key),
            frames_are_stale: false,
            breakpoints_are_stale: false,
        }
    }

    pub fn ask(&mut self, command: Command, asker: Asker) {
        self.queue.push_back((Ok(command), asker));
    }

    pub fn enter(&mut self, line: &str) {
        self.console.push(&format!("> {line}"), theme::FAINT);
        match line.parse() {
            // Waiting for a script that never stops would never quit.
            Ok(Command::Quit) if self.is_busy() && self.selection.is_some() => self.has_quit = true,
            parsed => self.queue.push_back((parsed, Asker::Prompt)),
        }
    }

    /// Whether a command of the user's has yet to end.
    pub fn is_busy(&self) -> bool {
        self.in_progress.is_some_and(|asker| asker != Asker::Pane)
    }

    /// Whether the panes agree with each other, and nothing is about to change them.
    pub fn is_settled(&self) -> bool {
        self.in_progress.is_none()
    }

    /// Ends the command in progress, and forgets those typed after it.
    pub fn interrupt(&mut self, session: &mut dyn Session) {
        self.queue.retain(|(_, asker)| *asker == Asker::Pane);
        session.interrupt();
    }

    /// Sends the next command, if the session can take one.
    pub fn advance(&mut self, session: &mut dyn Session) {
        while self.in_progress.is_none() && !self.has_quit {
            if self.queue.is_empty() {
                self.refresh();
            }
            match self.queue.pop_front() {
                None => return,
                Some((Err(error), _)) => self.complain(error),
                Some((Ok(command), asker)) => {
                    if matches!(
                        (&command, &self.state),
                        (Command::Resume(_), State::Stopped(_)) | (Command::Restart, _)
                    ) {
                        self.state = State::Running;
                    }
                    self.in_progress = Some(asker);
                    session.send(command);
                }
            }
        }
    }

    fn refresh(&mut self) {
        if std::mem::take(&mut self.breakpoints_are_stale) {
            self.ask(Command::Breakpoints, Asker::Pane);
        }
        if std::mem::take(&mut self.frames_are_stale) && matches!(self.state, State::Stopped(_)) {
            let selected = self.selection.as_ref().map_or(0, |it| it.index);
            self.ask(Command::Glance(FrameChoice::Selected), Asker::Pane);
            self.ask(Command::Backtrace(Some(selected + FETCHED)), Asker::Pane);
            self.ask(Command::Disasm(Some(FETCHED)), Asker::Pane);
        }
    }

    fn complain(&mut self, error: String) {
        self.console
            .push(&Message::Error { error }.text(), theme::ERROR);
    }

    pub fn receive(&mut self, message: Message) -> Option<Change> {
        let asker = self.in_progress.take_if(|_| message.ends_command());
        match message {
            Message::Event(event) => self.note(event),
            Message::Error { .. } if asker == Some(Asker::Pane) => {}
            Message::Error { error } => self.complain(error),
            Message::Reply(reply) => return self.learn(reply, asker?),
        }
        None
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Output {
                stream: Stream::Stdout,
                text,
            } => self.console.append(&text, theme::PLAIN),
            Event::Output {
                stream: Stream::Stderr,
                text,
            } => self.console.append(&text, theme::ERROR),
            Event::Jit(event) => self.note_jit(&event),
            Event::Log { text, .. } | Event::Notice { text } => {
                self.console.push(&text, theme::NOTICE)
            }
            Event::Stopped(stop) => {
                if stop.reason == StopReason::Entry {
                    // After a restart, the files may have changed, and their keys too.
                    self.documents.clear();
                    self.deopt_lines.clear();
                }
                if stop.frame.is_none() {
                    self.code = Code::default();
                }
                self.state = State::Stopped(stop);
                (self.frames_are_stale, self.breakpoints_are_stale) = (true, true);
            }
            Event::Exited(exit) => {
                self.console.push(&exit.to_string(), theme::NOTICE);
                (self.frames, self.depth, self.code) = (Vec::new(), 0, Code::default());
                self.state = State::Ended(exit);
            }
        }
    }

    fn note_jit(&mut self, event: &JitEvent) {
        let style = match event.kind {
            JitEventKind::Optimized => theme::PLAIN,
            JitEventKind::Declined | JitEventKind::Invalidated => theme::FAINT,
            JitEventKind::Deopt => {
                self.deopt_lines
                    .insert((event.position.source, event.position.line));
                theme::DEOPT
            }
        };
        self.events.push(&event.to_string(), style);
    }

    fn learn(&mut self, reply: Reply, asker: Asker) -> Option<Change> {
        let for_pane = asker == Asker::Pane;
        match reply {
            Reply::Quit => self.has_quit = true,
            Reply::Source { source, lines } => {
                self.documents.insert(source, Document::new(lines));
            }
            Reply::Frame {
                index,
                frame,
                slots,
            } => {
                let source = frame.start.source;
                if for_pane && !self.documents.contains_key(&source) {
                    self.queue
                        .push_front((Ok(Command::Source(source)), Asker::Pane));
                }
                self.selection = Some(Selection {
                    index,
                    frame,
                    slots,
                });
                self.frames_are_stale |= !for_pane;
                return Some(Change::Moved);
            }
            Reply::Backtrace { frames, depth, .. } if for_pane => {
                (self.frames, self.depth) = (frames, depth)
            }
            Reply::Breakpoints { breakpoints } if for_pane => self.breakpoints = breakpoints,
            Reply::Disasm {
                function,
                tier,
                isa,
                lines,
            } if for_pane => {
                self.code = Code {
                    title: format!("{function}, {tier}, {isa}"),
                    lines,
                };
            }
            _ => {
                self.breakpoints_are_stale = true;
                let text = Message::Reply(reply).text();
                self.console.push(&text, theme::NOTICE);
                return Some(Change::Answered(text));
            }
        }
        None
    }

    /// The frame that the panes show, unless the script has left it.
    pub fn live_selection(&self) -> Option<&Selection> {
        self.selection
            .as_ref()
            .filter(|_| matches!(&self.state, State::Stopped(stop) if stop.frame.is_some()))
    }

    pub fn resume(&mut self, motion: Motion) {
        self.ask(Command::Resume(motion), Asker::Key);
    }
}
