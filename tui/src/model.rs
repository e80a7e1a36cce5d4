//! What the screen knows of the session, and the queue of commands that keeps it current.
//!
//! The user's commands run in order. When none waits, the panes' questions are asked, and their answers hold until the
//! user's next command has ended.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::take;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hotstep_messages::{
    Breakpoint, BreakpointId, Command, Event, Exit, Found, Frame, FrameChoice, Hit, JitEvent,
    Location, Message, Motion, Reply, Session, Stop, StopReason, Stream, Survey, TimeCommand,
    Timeline,
};

use crate::document::{Document, Line};
use crate::log::Log;
use crate::place::File;
use crate::{nearby, theme};

const KEPT_EVENTS: usize = 5000;
const KEPT_HITS: usize = 100_000;
const TIMELINE: Command = Command::Time(TimeCommand::Timeline);
/// Browsing at one stop adds answers without end. Past this many, all go, and those in use are fetched again.
const KEPT_ANSWERS: usize = 2000;

#[derive(Default)]
pub enum State {
    #[default]
    Starting,
    Stopped(Box<Stop>),
    Ended(Exit),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Asker {
    /// A typed command, whose error stays in the output.
    Prompt,
    /// A key, whose error stays only until the next.
    Key,
    /// The breakpoint that ends a run to the cursor.
    Temporary,
    Pane,
    /// What nothing waits for: text that is not in sight, or the timeline.
    ReadAhead,
}

/// What the view must react to.
pub enum Change {
    Data,
    /// Another frame is selected, or the same one is at another place.
    Moved,
    /// A new list of hits has begun.
    FirstHit,
    /// A typed command has been answered.
    Answered(Box<(Command, Reply)>),
    Failed(String),
}

type Answers = Vec<(Command, Result<Reply, String>)>;

#[derive(Default)]
pub struct Model {
    pub state: State,
    /// The selected frame, with its index.
    selection: Option<(usize, Frame)>,
    pub console: Log,
    pub events: VecDeque<JitEvent>,
    /// The first of those that were last listed, each with its text.
    pub hits: Vec<(Hit, String)>,
    pub hit_count: u64,
    /// It may be large, so it is fetched when the user pauses, and lags until then.
    pub timeline: Option<Timeline>,
    pub is_timeline_fresh: bool,
    pub has_quit: bool,
    /// Not a replay, which must read no file of this machine's.
    is_live: bool,
    documents: HashMap<File, Document>,
    nearby: OnceCell<(PathBuf, Vec<String>)>,
    /// A line that does not parse waits too, so that its error comes in order.
    queue: VecDeque<(Result<Command, String>, Asker)>,
    in_progress: Option<(Command, Asker, Instant)>,
    answers: Answers,
    /// Those of the stop before this one.
    earlier: Answers,
    /// What the last drawing asked for in vain.
    wanted: RefCell<VecDeque<Command>>,
    temporary: Option<BreakpointId>,
    /// The script has been interrupted only to take a breakpoint, and goes on afterwards.
    is_pausing: bool,
}

impl Model {
    pub fn stop(&self) -> Option<&Stop> {
        match &self.state {
            State::Stopped(stop) if !self.is_running() => Some(stop),
            _ => None,
        }
    }

    pub fn selection(&self) -> Option<&(usize, Frame)> {
        self.stop().and(self.selection.as_ref())
    }

    pub fn frame(&self) -> Option<&Frame> {
        self.selection().map(|(_, frame)| frame)
    }

    /// `None` until it has been fetched, which this sees to.
    pub fn answer(&self, question: Command) -> Option<&Result<Reply, String>> {
        let known = self.answers.iter().find(|(asked, _)| *asked == question);
        let mut wanted = self.wanted.borrow_mut();
        if known.is_none() && !wanted.contains(&question) {
            wanted.push_back(question);
        }
        known.map(|(_, answer)| answer)
    }

    pub fn reply(&self, question: Command) -> Option<&Reply> {
        self.answer(question)?.as_ref().ok()
    }

    pub fn survey(&self, question: Survey) -> Option<&Found> {
        match self.reply(Command::Survey(question))? {
            Reply::Survey { found } => Some(found),
            _ => None,
        }
    }

    /// What the last stop answered, if it was asked.
    pub fn earlier(&self, question: &Command) -> Option<&Reply> {
        let known = self.earlier.iter().find(|(asked, _)| asked == question);
        known?.1.as_ref().ok()
    }

    pub fn forget_wants(&self) {
        self.wanted.borrow_mut().clear();
    }

    /// Whether the drawing so far has lacked anything.
    pub fn has_wants(&self) -> bool {
        !self.wanted.borrow().is_empty()
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        match self.reply(Command::Breakpoints) {
            Some(Reply::Breakpoints { breakpoints }) => breakpoints,
            _ => &[],
        }
    }

    pub fn loaded_files(&self) -> Vec<File> {
        let Some(Found::Files(files)) = self.survey(Survey::Files) else {
            return Vec::new();
        };
        let files = files.iter().map(|it| File {
            path: it.file.clone(),
            source: Some(it.source),
        });
        files.collect()
    }

    /// Those that are loaded, then those nearby, each with its path from the project's folder.
    pub fn files(&self) -> Vec<(String, File)> {
        let mut files = self.loaded_files();
        let Some(script) = files.first() else {
            return Vec::new();
        };
        let (root, nearby) = self.nearby.get_or_init(|| {
            let root = nearby::root(&script.path);
            let scripts = self.is_live.then(|| nearby::scripts(root.clone()));
            (root, scripts.unwrap_or_default())
        });
        let loaded: HashSet<_> = files.iter().map(|it| it.path.clone()).collect();
        let others = nearby.iter().filter(|&path| !loaded.contains(path));
        files.extend(others.map(|path| File {
            path: path.clone(),
            source: None,
        }));
        let root = format!("{}/", root.display());
        let short = |file: &File| {
            file.path
                .strip_prefix(&root)
                .unwrap_or(&file.path)
                .to_owned()
        };
        files.into_iter().map(|it| (short(&it), it)).collect()
    }

    pub fn document(&self, file: &File) -> Option<&Document> {
        self.documents.get(file)
    }

    /// As [`Self::answer`].
    pub fn line(&self, file: &File, number: u32) -> Option<&Line> {
        let document = self.document(file);
        let line = document.and_then(|it| it.line(number));
        if line.is_none() && document.is_none_or(|it| number <= it.line_count) {
            self.survey(Survey::Text(file.source?, Document::chunk_of(number)));
        }
        line
    }

    /// Reads a file that the script has not loaded.
    pub fn open(&mut self, file: &File) -> Result<(), String> {
        if file.source.is_none() {
            let bytes = std::fs::read(&file.path)
                .map_err(|error| format!("cannot read {}: {error}", file.path))?;
            let document = Document::whole(&String::from_utf8_lossy(&bytes));
            self.documents.insert(file.clone(), document);
        }
        Ok(())
    }

    /// For a key.
    pub fn run(&mut self, command: Command) {
        self.queue.push_back((Ok(command), Asker::Key));
    }

    pub fn select(&mut self, choice: FrameChoice) {
        self.run(Command::Survey(Survey::Select(choice)));
    }

    pub fn run_to(&mut self, location: Location) {
        let command = Command::Break {
            location,
            condition: None,
            log: None,
        };
        self.queue.push_back((Ok(command), Asker::Temporary));
    }

    pub fn enter(&mut self, line: &str) {
        self.console.push(&format!("> {line}"), theme::FAINT);
        match line.parse() {
            // Waiting for a script that never stops would never quit.
            Ok(Command::Quit) if self.is_busy() => self.has_quit = true,
            parsed => self.queue.push_back((parsed, Asker::Prompt)),
        }
    }

    /// Whether a command of the user's has yet to end.
    pub fn is_busy(&self) -> bool {
        matches!(self.in_progress, Some((_, Asker::Prompt | Asker::Key, _)))
    }

    /// For how long the screen has been waiting for a command, if it is.
    pub fn waited(&self) -> Option<Duration> {
        match self.in_progress {
            None if matches!(self.state, State::Starting) => Some(Duration::ZERO),
            Some((_, Asker::ReadAhead, _)) if self.queue.is_empty() && !self.has_wants() => None,
            _ => self.in_progress.as_ref().map(|(.., since)| since.elapsed()),
        }
    }

    /// Ends the command in progress, and forgets those typed after it.
    pub fn interrupt(&mut self, session: &mut dyn Session) {
        self.queue.clear();
        self.is_pausing = false;
        session.interrupt();
    }

    /// Sends the next command, if the session can take one.
    pub fn advance(&mut self, session: &mut dyn Session) {
        if matches!(
            self.in_progress,
            Some((Command::Resume(Motion::Continue | Motion::Proceed), ..))
        ) && matches!(self.queue.front(), Some((Ok(command), _)) if edits_breakpoints(command))
            && !std::mem::replace(&mut self.is_pausing, true)
        {
            session.interrupt();
        }
        while self.in_progress.is_none() && !self.has_quit && !matches!(self.state, State::Starting)
        {
            let next = self.queue.pop_front();
            match next.or_else(|| Some((Ok(self.wanted.get_mut().pop_front()?), Asker::Pane))) {
                None => return,
                Some((Err(error), _)) => self.complain(&error),
                Some((Ok(command), asker)) => self.send(session, command, asker),
            }
        }
    }

    /// Fetches more of a text, if the session has nothing else to do.
    pub fn read_ahead(&mut self, session: &mut dyn Session, file: Option<&File>) {
        let missing = file.and_then(|it| Some((it.source?, self.document(it)?.first_missing()?)));
        if let Some((source, line)) = missing.filter(|_| self.in_progress.is_none()) {
            let command = Command::Survey(Survey::Text(source, Document::chunk_of(line)));
            if self.answers.iter().all(|(asked, _)| *asked != command) {
                self.send(session, command, Asker::ReadAhead);
            }
        }
    }

    /// As [`Self::answer`], for when the timeline must not lag.
    pub fn want_timeline(&self) {
        if !self.is_timeline_fresh {
            self.answer(TIMELINE);
        }
    }

    /// Whether the timeline lags, and could be fetched now.
    pub fn owes_timeline(&self) -> bool {
        !self.is_timeline_fresh && self.in_progress.is_none()
    }

    pub fn read_timeline(&mut self, session: &mut dyn Session) {
        self.send(session, TIMELINE, Asker::ReadAhead);
    }

    fn send(&mut self, session: &mut dyn Session, command: Command, asker: Asker) {
        self.in_progress = Some((command.clone(), asker, Instant::now()));
        session.send(command);
    }

    /// Whether the command in progress lets the script run.
    pub fn is_running(&self) -> bool {
        matches!(
            self.in_progress,
            Some((
                Command::Resume(_)
                    | Command::Restart
                    | Command::Time(TimeCommand::Reverse(_) | TimeCommand::Goto(_)),
                ..
            ))
        )
    }

    fn complain(&mut self, error: &str) {
        self.console.push(&format!("error: {error}"), theme::ERROR);
    }

    pub fn receive(&mut self, message: Message) -> Change {
        let asked = self.in_progress.take_if(|_| message.ends_command());
        if matches!(
            (&asked, &message),
            (
                Some((Command::Time(_), ..)),
                Message::Event(Event::Stopped(_))
            )
        ) {
            // The events that were heard on the way here belong to another time.
            self.queue
                .push_front((Ok(Command::Survey(Survey::Events)), Asker::Pane));
        }
        let answer = match message {
            Message::Event(event) => return self.note(event),
            Message::Reply(reply) => Ok(reply),
            Message::Error { error } => Err(error),
        };
        let (command, asker, _) = asked.expect("an answer is to a command");
        if matches!(asker, Asker::Pane | Asker::ReadAhead) {
            self.keep(command, answer);
            return Change::Data;
        }
        self.forget_answers();
        match answer {
            Ok(reply) => self.learn(command, reply, asker),
            Err(error) if asker == Asker::Prompt => {
                self.complain(&error);
                Change::Data
            }
            Err(error) => Change::Failed(error),
        }
    }

    fn forget_answers(&mut self) -> Answers {
        self.forget_wants();
        self.is_timeline_fresh = false;
        take(&mut self.answers)
    }

    fn keep(&mut self, command: Command, mut answer: Result<Reply, String>) {
        if self.answers.len() >= KEPT_ANSWERS {
            self.answers.clear();
        }
        self.is_timeline_fresh |= command == TIMELINE;
        match (&command, &mut answer) {
            (_, Ok(Reply::Timeline(timeline))) => self.timeline = Some(take(timeline)),
            (
                _,
                Ok(Reply::Survey {
                    found: Found::Events(events),
                }),
            ) => self.events = take(events).into(),
            (
                Command::Survey(Survey::Text(source, range)),
                Ok(Reply::Survey {
                    found:
                        Found::Text {
                            file,
                            lines,
                            line_count,
                        },
                }),
            ) => {
                let file = File {
                    path: take(file),
                    source: Some(*source),
                };
                let document = self.documents.entry(file).or_default();
                document.add(range.start, *line_count, take(lines));
            }
            _ => {}
        }
        self.answers.push((command, answer));
    }

    fn note(&mut self, event: Event) -> Change {
        match event {
            Event::Output {
                stream: Stream::Stdout,
                text,
            } => self.console.append(&text, theme::PLAIN),
            Event::Output {
                stream: Stream::Stderr,
                text,
            } => self.console.append(&text, theme::ERROR),
            Event::Log {
                text,
                hit: Some(hit),
            } => {
                self.hits.truncate((hit.hit as usize).saturating_sub(1));
                self.hits
                    .extend((self.hits.len() < KEPT_HITS).then_some((hit, text)));
                self.hit_count = hit.hit;
                if hit.hit == 1 {
                    return Change::FirstHit;
                }
            }
            Event::Log { text, .. } | Event::Notice { text } => {
                self.console.push(&text, theme::NOTICE)
            }
            Event::Jit(event) => {
                self.events.push_back(event);
                self.events
                    .drain(..self.events.len().saturating_sub(KEPT_EVENTS));
            }
            Event::Stopped(stop) => return self.arrive(stop),
            Event::Exited(exit) => {
                self.console.push(&exit.to_string(), theme::NOTICE);
                self.state = State::Ended(exit);
                self.end_motion();
            }
        }
        Change::Data
    }

    fn end_motion(&mut self) {
        (self.earlier, self.is_pausing) = (self.forget_answers(), false);
        if let Some(id) = self.temporary.take() {
            self.queue
                .push_front((Ok(Command::Delete(vec![id])), Asker::Temporary));
        }
    }

    fn arrive(&mut self, mut stop: Box<Stop>) -> Change {
        if self.is_pausing && stop.reason == StopReason::Interrupt {
            self.is_pausing = false;
            let edits = self
                .queue
                .iter()
                .take_while(|(it, _)| it.as_ref().is_ok_and(edits_breakpoints));
            self.queue.insert(
                edits.count(),
                (Ok(Command::Resume(Motion::Proceed)), Asker::Key),
            );
            return Change::Data;
        }
        if stop.reason == StopReason::Entry {
            // After a restart, the files may have changed, and their keys too.
            self.documents.clear();
            self.is_live = true;
            self.events.clear();
        }
        if stop.breakpoint.is_some() && stop.breakpoint == self.temporary {
            (stop.reason, stop.breakpoint) = (StopReason::Step, None);
        }
        self.end_motion();
        let before = std::mem::replace(&mut self.selection, stop.frame.clone().map(|it| (0, it)));
        if before.map(|(_, it)| it.function).as_ref() != stop.frame.as_ref().map(|it| &it.function)
        {
            self.earlier.clear();
        }
        self.state = State::Stopped(stop);
        Change::Moved
    }

    fn learn(&mut self, command: Command, reply: Reply, asker: Asker) -> Change {
        match reply {
            Reply::Quit => self.has_quit = true,
            Reply::Frame { index, frame, .. }
            | Reply::Survey {
                found: Found::Select(index, frame),
            } => {
                self.selection = Some((index, frame));
                self.earlier.clear();
                return Change::Moved;
            }
            Reply::Break(set) if asker == Asker::Temporary => {
                self.temporary = Some(set.id);
                self.queue
                    .push_front((Ok(Command::Resume(Motion::Continue)), Asker::Key));
            }
            _ if asker == Asker::Temporary => {}
            reply => {
                if !crate::view::has_pane(&reply) {
                    self.console
                        .push(&Message::Reply(reply.clone()).text(), theme::NOTICE);
                }
                if asker == Asker::Prompt {
                    return Change::Answered(Box::new((command, reply)));
                }
            }
        }
        Change::Data
    }
}

fn edits_breakpoints(command: &Command) -> bool {
    matches!(
        command,
        Command::Break { .. } | Command::Delete(_) | Command::Catch(_)
    )
}
