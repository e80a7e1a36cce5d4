//! The host that keeps a log, or follows one.
//!
//! While it follows a tape, the world hears of nothing but output and a tool's own questions.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use hotstep_engine::{Asker, Host, HostError, Outlook, Reply, Request, Shortage, Stream};
use hotstep_trace::{Answer, Question, Tick};

use crate::questions::{self, ANY_BYTES, Form, READ_FILE, describe};
use crate::tape::{Batch, Cursor, Entry, Position, Tape};

/// A batch is handed on once it has this many bytes.
const BATCH_SIZE: usize = 32 << 10;
/// How many ticks late a shortage may come, in a build that inlines the function whose entry failed.
const SHORTAGE_GRACE: u64 = 1_000_000;

/// What lies behind a journal.
pub trait World {
    fn host(&mut self) -> &mut dyn Host;

    /// The tape has run out, and the run asks for more. Returns whether it may go on live.
    fn takes_over(&mut self) -> bool {
        false
    }

    /// Whether the question is no part of the run, and so goes past the log.
    fn is_aside(&self, asker: Asker) -> bool {
        asker.is_tool
    }

    /// A live run is about to wait for the outside, or has been seen by it: a good time for the log to be safe.
    /// A wait that `is_endless` may never return.
    fn pause(&mut self, _is_endless: bool) {}
}

/// Why a replay cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The tape ends.
    Spent,
    /// The engine gave up here with this message.
    GaveUp(String),
    Diverged {
        tick: Tick,
        how: String,
    },
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Halt::Spent => f.write_str("the recording ends here"),
            Halt::GaveUp(message) => f.write_str(&hotstep_messages::printable(message)),
            Halt::Diverged { tick, how } => {
                write!(
                    f,
                    "the replay diverges from the recording at tick {}: {how}",
                    tick.0
                )
            }
        }
    }
}

impl Halt {
    /// Without the tick.
    pub fn cause(self) -> String {
        match self {
            Halt::Diverged { how, .. } => how,
            Halt::Spent => "the script asks for more than was recorded".to_owned(),
            Halt::GaveUp(_) => self.to_string(),
        }
    }
}

enum Mode {
    Writing(Batch),
    /// With the tick at which the recorded run ended, unless it may go on live.
    Following(Cursor, Option<Tick>),
}

/// The log's state, which the host shares with the tool that owns the run.
pub struct Journal {
    mode: RefCell<Mode>,
    halt: RefCell<Option<Halt>>,
    clock: Cell<Tick>,
    keep: Box<dyn Fn(Vec<u8>)>,
}

impl Journal {
    /// It begins by writing, and gives each batch to `keep`.
    pub fn new(keep: impl Fn(Vec<u8>) + 'static) -> Rc<Journal> {
        Rc::new(Journal {
            mode: RefCell::new(Mode::Writing(Batch::default())),
            halt: RefCell::default(),
            clock: Cell::default(),
            keep: Box::new(keep),
        })
    }

    /// Answers from `tape` from now on. A run that is known to `end` at some tick halts there.
    pub fn follow(&self, tape: &Tape, from: Position, end: Option<Tick>) {
        let cursor = Cursor::new(tape.clone(), from);
        self.mode.replace(Mode::Following(cursor, end));
    }

    /// That of the next input, while it follows a tape.
    pub fn position(&self) -> Option<Position> {
        match &*self.mode.borrow() {
            Mode::Following(cursor, _) => Some(cursor.position),
            Mode::Writing(_) => None,
        }
    }

    /// Hands on the inputs so far. In a signal handler it may have to leave them.
    pub fn flush(&self) {
        let batch = match self.mode.try_borrow_mut().as_deref_mut() {
            Ok(Mode::Writing(batch)) => batch.take(),
            _ => None,
        };
        batch.into_iter().for_each(&self.keep);
    }

    /// The tick of the last input.
    pub fn clock(&self) -> Tick {
        self.clock.get()
    }

    /// Only the first reason counts.
    pub fn halt(&self, halt: Halt) {
        self.halt.borrow_mut().get_or_insert(halt);
    }

    /// For a run that the engine has halted at `tick`.
    pub fn why_halted(&self, tick: Tick) -> Halt {
        let late = || self.unasked(tick, "has gone on");
        (self.halt.borrow().clone().or_else(late)).unwrap_or(Halt::Spent)
    }

    /// For a run that has ended at `tick`: what is wrong with that.
    pub fn check_end(&self, tick: Tick) -> Option<Halt> {
        let early = || self.unasked(tick, "ends");
        self.halt.borrow().clone().or_else(early)
    }

    /// The trouble with a run that `does` something else, if the tape has another input.
    fn unasked(&self, tick: Tick, does: &str) -> Option<Halt> {
        let Mode::Following(cursor, _) = &*self.mode.borrow() else {
            return None;
        };
        Some(mismatch(cursor.peek()?, tick, does))
    }

    pub fn outlook(&self) -> Outlook {
        if self.halt.borrow().is_some() {
            return Outlook::Halt;
        }
        let Mode::Following(cursor, end) = &*self.mode.borrow() else {
            return Outlook::Live;
        };
        let replay = |horizon, shortage| Outlook::Replay { horizon, shortage };
        match (cursor.peek(), end) {
            (Some(entry), _) => match entry.question {
                Question::Shortage { check } => {
                    let clock = entry.first.0;
                    let horizon = clock.saturating_add(SHORTAGE_GRACE);
                    replay(horizon, Some(Shortage { clock, check }))
                }
                _ => replay(entry.last.0, None),
            },
            (None, Some(end)) => replay(end.0, None),
            (None, None) => Outlook::Live,
        }
    }

    /// `None` if the world is to answer.
    fn look_up(
        &self,
        question: &Question,
        fits: &dyn Fn(&Answer) -> bool,
    ) -> Option<Result<Answer, Halt>> {
        let Mode::Following(cursor, _) = &mut *self.mode.borrow_mut() else {
            return None;
        };
        let (Some(entry), Some((first, last))) = (cursor.peek(), cursor.window()) else {
            return Some(Err(Halt::Spent));
        };
        let tick = self.clock.get();
        let is_same = match (&entry.question, question) {
            (Question::Shortage { .. }, Question::Shortage { .. }) => first <= tick,
            (recorded, _) => recorded == question && (first..=last).contains(&tick),
        };
        Some(match is_same {
            false => Err(mismatch(entry, tick, &describe(question))),
            true if !fits(&entry.answer) => Err(Halt::Diverged {
                tick,
                how: format!(
                    "the script {}, and the recorded answer is malformed",
                    describe(question)
                ),
            }),
            true => Ok(cursor.advance()),
        })
    }

    fn note(&self, question: Question, answer: &Answer) {
        let Mode::Writing(batch) = &mut *self.mode.borrow_mut() else {
            return;
        };
        let tick = self.clock.get();
        batch.push(Entry {
            first: tick,
            last: tick,
            count: 1,
            question,
            answer: answer.clone(),
        });
    }

    fn is_full(&self) -> bool {
        matches!(&*self.mode.borrow(), Mode::Writing(batch) if batch.size() >= BATCH_SIZE)
    }
}

fn mismatch(recorded: &Entry, tick: Tick, does: &str) -> Halt {
    match &recorded.question {
        Question::GaveUp(message) if recorded.first <= tick => Halt::GaveUp(message.clone()),
        question => Halt::Diverged {
            tick,
            how: format!(
                "the script {does}, but in the recording it next {}, at tick {}",
                describe(question),
                recorded.first.0
            ),
        },
    }
}

/// A [`Host`]: a world behind a journal.
pub struct Journaled<W> {
    journal: Rc<Journal>,
    world: W,
    is_aside: bool,
}

/// What is made of an answer after a halt does not matter: the engine does not go on.
const HALTED: Answer = Answer::Done;

impl<W: World> Journaled<W> {
    pub fn new(journal: Rc<Journal>, world: W) -> Journaled<W> {
        Journaled {
            journal,
            world,
            is_aside: false,
        }
    }

    fn exchange(
        &mut self,
        question: Question,
        fits: &dyn Fn(&Answer) -> bool,
        live: impl FnOnce(&mut W) -> Answer,
    ) -> Answer {
        if self.is_aside {
            return live(&mut self.world);
        }
        match self.journal.look_up(&question, fits) {
            Some(Ok(answer)) => return answer,
            Some(Err(Halt::Spent)) if self.world.takes_over() => {
                self.journal.mode.replace(Mode::Writing(Batch::default()));
            }
            Some(Err(halt)) => {
                self.journal.halt(halt);
                return HALTED;
            }
            None => {}
        }
        let answer = live(&mut self.world);
        self.journal.note(question, &answer);
        if self.journal.is_full() {
            self.journal.flush();
        }
        answer
    }

    fn number(&mut self, question: Question, live: impl FnOnce(&mut W) -> f64) -> f64 {
        let fits = |answer: &Answer| Form::Number.admits(answer);
        match self.exchange(question, &fits, |world| Answer::Number(live(world))) {
            Answer::Number(number) => number,
            _ => 0.0,
        }
    }

    fn integers(&mut self, question: Question, live: impl FnOnce(&mut W) -> Vec<u64>) -> Vec<u64> {
        let fits = |answer: &Answer| Form::Integers.admits(answer);
        match self.exchange(question, &fits, |world| Answer::Integers(live(world))) {
            Answer::Integers(numbers) => numbers,
            _ => Vec::new(),
        }
    }

    fn fallible(
        &mut self,
        (question, form): (Question, Form),
        live: impl FnOnce(&mut W) -> Result<Reply, HostError>,
    ) -> Result<Reply, HostError> {
        let may_fail = question != Question::Elapsed;
        let fits = |it: &Answer| form.admits(it) || may_fail && matches!(it, Answer::Failed { .. });
        questions::reply(self.exchange(question, &fits, |world| questions::answer(live(world))))
    }
}

/// For a request that waits: whether it may do so for ever.
fn wait_of(request: &Request) -> Option<bool> {
    use hotstep_engine::FileRequest::{Read, ReadRest};
    match request {
        Request::File(Read { fd, .. } | ReadRest { fd }) if fd.0 == 0 => Some(true),
        Request::Sleep { .. } | Request::AwaitInput { .. } => Some(false),
        _ => None,
    }
}

impl<W: World> Host for Journaled<W> {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError> {
        self.fallible(questions::question(&request), |world| {
            if let Some(is_endless) = wait_of(&request) {
                world.pause(is_endless);
            }
            world.host().ask(request)
        })
    }

    fn now(&mut self) -> f64 {
        self.number(Question::Now, |world| world.host().now())
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        let question = Question::ZoneOffset(utc.to_bits());
        self.number(question, |world| world.host().time_zone_offset(utc))
    }

    fn random_seed(&mut self) -> u64 {
        let seed = self.integers(Question::Seed, |world| vec![world.host().random_seed()]);
        seed.first().copied().unwrap_or_default()
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        let question = (questions::system(READ_FILE, &[path], &[]), ANY_BYTES);
        match self.fallible(question, |world| {
            world.host().read_file(path).map(Reply::Bytes)
        })? {
            Reply::Bytes(bytes) => Ok(bytes),
            _ => Ok(Vec::new()),
        }
    }

    /// They are in the recording's first record.
    fn argv(&mut self) -> Vec<String> {
        self.world.host().argv()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        let question = Question::Output {
            is_error: stream == Stream::Stderr,
            length: bytes.len() as u64,
            checksum: crc32fast::hash(bytes),
        };
        let mut was_live = false;
        let reply = self.fallible((question, Form::Done), |world| {
            was_live = true;
            world.host().write(stream, bytes).map(|()| Reply::Done)
        });
        if was_live {
            self.world.pause(false);
        } else if reply.is_ok() && self.journal.halt.borrow().is_none() {
            // The script must meet what it met then, whatever becomes of this copy of its output.
            let _ = self.world.host().write(stream, bytes);
        }
        reply.map(drop)
    }

    fn remark(&mut self, text: &str) {
        self.world.host().remark(text);
    }

    fn give_up(&mut self, message: &str) {
        if !self.is_aside {
            let question = Question::GaveUp(message.to_owned());
            self.journal.note(question, &Answer::Done);
            self.journal.flush();
        }
        self.world.host().give_up(message);
    }

    fn attend(&mut self, asker: Asker) {
        self.is_aside = self.world.is_aside(asker);
        if !self.is_aside {
            self.journal.clock.set(Tick(asker.clock));
        }
    }

    fn outlook(&mut self) -> Outlook {
        self.journal.outlook()
    }

    fn fall_short(&mut self, Shortage { check, .. }: Shortage) {
        self.exchange(Question::Shortage { check }, &|_| true, |_| Answer::Done);
    }

    fn lose_targets(&mut self, found: Vec<u64>) -> Vec<u64> {
        self.integers(Question::Losses, |_| found)
    }
}
