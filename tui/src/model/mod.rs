//! What the screen knows of the session, and the queue of commands that keeps it current.
//!
//! The user's commands run in order. When none waits, the panes' questions are asked, and their answers hold until the
//! user's next command has ended.

mod questions;
mod receive;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hotstep_messages::{
    BreakpointId, Command, Exit, Frame, FrameChoice, Hit, JitEvent, Location, Motion, Reply,
    Session, Stop, Survey, TimeCommand, Timeline,
};

use crate::document::Document;
use crate::log::Log;
use crate::place::File;
use crate::theme;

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
    /// Text that is out of sight has come.
    Unseen,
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
    /// Typed lines in the queue that the output does not show yet. They are the last such in it.
    unechoed: VecDeque<String>,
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
        let typed = self.queue.iter().filter(|it| it.1 == Asker::Prompt);
        if typed.count() == 0 {
            self.echo(line);
        } else {
            self.unechoed.push_back(line.to_owned());
        }
        match line.parse() {
            // Waiting for a script that never stops would never quit.
            Ok(Command::Quit) if self.is_busy() => self.has_quit = true,
            parsed => self.queue.push_back((parsed, Asker::Prompt)),
        }
    }

    fn echo(&mut self, line: &str) {
        self.console.push(&format!("> {line}"), theme::FAINT);
    }

    /// Whether a command of the user's has yet to end.
    pub fn is_busy(&self) -> bool {
        matches!(self.in_progress, Some((_, Asker::Prompt | Asker::Key, _)))
    }

    /// Whether a pane waits for an answer, which is bounded and so comes soon.
    pub fn is_asking(&self) -> bool {
        matches!(self.in_progress, Some((Command::Survey(_), Asker::Pane, _)))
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
        self.unechoed.clear();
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
            // A line is shown when its turn comes, so that each answer stands under its own.
            if self.queue.iter().filter(|it| it.1 == Asker::Prompt).count() < self.unechoed.len()
                && let Some(line) = self.unechoed.pop_front()
            {
                self.echo(&line);
            }
            match next.or_else(|| Some((Ok(self.wanted.get_mut().pop_front()?), Asker::Pane))) {
                None => return,
                Some((Err(error), _)) => self.complain(&error),
                Some((Ok(command), asker)) => self.send(session, command, asker),
            }
        }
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
}

fn edits_breakpoints(command: &Command) -> bool {
    matches!(
        command,
        Command::Break { .. } | Command::Delete(_) | Command::Catch(_)
    )
}
