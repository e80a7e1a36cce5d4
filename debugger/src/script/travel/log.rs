//! The script's end of the connection to the director: its journal, its edits, and what it has to tell.

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use hotstep_engine::SystemHost;
use hotstep_messages::Moment;
use hotstep_records::Event;
use hotstep_replay::{Chronicler, Journal, Ledger, Position, Tape, Umpire, Verdict};
use hotstep_trace::{Decision, DecisionKind, Edit, Tick};

use crate::process::channel::Channel;
use crate::process::family;
use crate::script::Launch;
use crate::time::moment_of;
use crate::time::protocol::{Job, News, Order, Report};

/// A live run whose inputs outgrow this goes on, but cannot go back.
pub const MOST_INPUT_BYTES: u64 = 128 << 20;

/// What the director and all the copies have in common.
pub struct Shared {
    pub launch: Launch,
    /// To the front end.
    pub socket: UnixStream,
    pub tape: Tape,
    /// All that any future has read of standard input, as plain bytes.
    pub typed: Tape,
    /// Its clock is the director's, so every copy counts from the same start.
    pub system: RefCell<SystemHost>,
}

impl Shared {
    pub fn new(launch: Launch, socket: UnixStream, tape: Tape) -> io::Result<Shared> {
        Ok(Shared {
            system: RefCell::new(SystemHost::new(&launch.program)),
            typed: Tape::new()?,
            launch,
            socket,
            tape,
        })
    }
}

/// Whether the journal's batches reach the tape.
#[derive(Clone, Copy, PartialEq)]
enum Keeping {
    Yes,
    /// It has just run out of room.
    Full,
    No,
}

pub struct Log {
    pub shared: Rc<Shared>,
    pub journal: Rc<Journal>,
    channel: RefCell<Channel>,
    keeping: Rc<Cell<Keeping>>,
    has_branched: Cell<bool>,
    /// All of the run's, and how many have been made here.
    edits: RefCell<Vec<Edit>>,
    edited: Cell<usize>,
    is_editing: Cell<bool>,
    chronicler: RefCell<Chronicler>,
    umpire: RefCell<Option<Umpire>>,
    news: RefCell<News>,
    deopts: Cell<u64>,
    pub collections: Cell<u64>,
}

/// Without a director there is nothing left to do, so each method ends the process if it has gone.
impl Log {
    pub fn new(shared: Rc<Shared>, channel: Channel) -> Log {
        let keeping = Rc::new(Cell::new(Keeping::Yes));
        let (tape, state) = (shared.tape.clone(), keeping.clone());
        let keep = move |batch: Vec<u8>| {
            let fits = || tape.size() + batch.len() as u64 <= MOST_INPUT_BYTES;
            if state.get() == Keeping::Yes && !(fits() && tape.append(&batch).is_ok()) {
                state.set(Keeping::Full);
            }
        };
        Log {
            umpire: RefCell::new(shared.launch.recording.clone().map(Umpire::new)),
            shared,
            journal: Journal::new(keep),
            channel: RefCell::new(channel),
            keeping,
            has_branched: Cell::new(false),
            edits: RefCell::default(),
            edited: Cell::new(0),
            is_editing: Cell::new(false),
            chronicler: RefCell::default(),
            news: RefCell::default(),
            deopts: Cell::new(0),
            collections: Cell::new(0),
        }
    }

    /// Goes on from `position` of the tape, as the job says that the run does.
    pub fn follow(&self, job: &Job, position: Position) {
        self.has_branched.set(job.has_branched);
        self.edits.replace(job.edits.clone());
        let recording = self.shared.launch.recording.as_ref();
        let end = recording.filter(|_| !job.has_branched).map(|it| it.end);
        self.journal.follow(&self.shared.tape, position, end);
    }

    /// For a throwaway copy, which must leave the tape alone.
    pub fn detach(&self) {
        self.keeping.set(Keeping::No);
    }

    /// Whether the run is that of a recording, which says all that it does.
    pub fn is_bound_to_recording(&self) -> bool {
        self.shared.launch.recording.is_some() && !self.has_branched.get()
    }

    /// That of the next input, once all before it are on the tape.
    pub fn position(&self) -> Position {
        self.journal.flush();
        self.journal
            .position()
            .unwrap_or_else(|| self.shared.tape.end())
    }

    /// Whether the tape has all the inputs so far. The director is told when that ends, and so is the caller.
    pub fn is_whole(&self, on_ending: impl FnOnce()) -> bool {
        self.journal.flush();
        if self.keeping.get() == Keeping::Full {
            self.keeping.set(Keeping::No);
            self.report(&Report::Forgetting, None);
            on_ending();
        }
        self.keeping.get() == Keeping::Yes
    }

    pub fn report(&self, report: &Report, file: Option<BorrowedFd<'_>>) {
        if self.channel.borrow().send(report, file).is_err() {
            family::leave();
        }
    }

    pub fn next_order(&self) -> (Order, Option<OwnedFd>) {
        let mut channel = self.channel.borrow_mut();
        let order = channel.receive().unwrap_or_else(|| family::leave());
        (order, channel.take_file())
    }

    /// The last words of an errand. The director then hangs up.
    pub fn conclude(&self, report: &Report) -> ! {
        self.report(report, None);
        self.next_order();
        family::leave()
    }

    /// For a process that has just been forked.
    pub fn change_channel(&self, channel: Channel) {
        self.channel.replace(channel);
    }

    /// For a process that another takes over from.
    pub fn leave(&self) -> ! {
        if self.journal.position().is_none() {
            self.report(&Report::TakingOver, None);
            for (fd, file) in self.shared.system.borrow_mut().take_files() {
                self.report(&Report::File(fd.0), Some(file.as_fd()));
            }
        }
        self.conclude(&Report::Arrived)
    }

    /// Sends the decisions that the director has not heard from this process, with whatever `add` has.
    pub fn tell(&self, add: impl FnOnce(&mut News)) {
        let mut news = self.news.take();
        self.news.borrow_mut().decisions.0 = news.decisions.0 + news.decisions.1.len();
        add(&mut news);
        self.report(&Report::News(news), None);
    }

    pub fn observe(&self, tick: Tick, event: &Event) -> Option<Verdict> {
        let is_collection = matches!(event, Event::Collected { .. });
        (self.collections).set(self.collections.get() + u64::from(is_collection));
        let decision = self.chronicler.borrow_mut().observe(tick, event)?;
        (self.deopts).set(self.deopts.get() + u64::from(decision.kind == DecisionKind::Deopt));
        let verdict = self.judge(tick, Some(&decision));
        self.news.borrow_mut().decisions.1.push(decision);
        verdict
    }

    pub fn judge(&self, tick: Tick, decision: Option<&Decision>) -> Option<Verdict> {
        let mut umpire = self.umpire.borrow_mut();
        let umpire = umpire.as_mut().filter(|_| !self.has_branched.get())?;
        umpire.judge(tick, decision)
    }

    pub fn deopts(&self) -> u64 {
        self.deopts.get()
    }

    /// The one that this process is to repeat next, with its moment.
    pub fn next_edit(&self) -> Option<(Moment, Edit)> {
        let edit = self.edits.borrow().get(self.edited.get()).cloned()?;
        Some((moment_of(&edit), edit))
    }

    pub fn has_edits_to_come(&self) -> bool {
        self.edited.get() < self.edits.borrow().len()
    }

    /// Makes `edit` the next, and forgets what came after this point. Returns whether anything did.
    pub fn branch(&self, edit: Edit) -> bool {
        let (now, edits) = (moment_of(&edit), self.edited.get());
        self.edits.borrow_mut().splice(edits.., [edit.clone()]);
        if !self.is_whole(|| ()) {
            return false;
        }
        self.tell(|news| news.reached = Some(now));
        let decisions = self.news.borrow().decisions.0;
        self.report(
            &Report::Editing {
                edit,
                edits,
                decisions,
            },
            None,
        );
        let was_past = matches!(self.next_order().0, Order::Edited(true));
        self.has_branched.set(true);
        if let Some(position) = self.journal.position() {
            let Shared { tape, typed, .. } = &*self.shared;
            let known: usize = typed.batches().map(|it| it.len()).sum();
            // A recording keeps its own answers.
            let read = self
                .shared
                .launch
                .recording
                .is_none()
                .then(|| Ledger::standard_input(tape));
            let kept = read.and_then(|read| Some(typed.append(read.get(known..)?)));
            if kept
                .transpose()
                .and_then(|_| tape.cut(position, Tick(now.tick)))
                .is_err()
            {
                self.keeping.set(Keeping::Full);
            }
            self.journal.follow(tape, tape.end(), None);
        }
        was_past
    }

    /// Makes the next edit by `work`, whose inputs are part of the run.
    pub fn edit<T>(&self, work: impl FnOnce() -> T) -> T {
        self.edited.set(self.edited.get() + 1);
        self.is_editing.set(true);
        let result = work();
        self.is_editing.set(false);
        result
    }

    pub fn is_editing(&self) -> bool {
        self.is_editing.get()
    }
}
