//! What `record` adds to a profile: the run's inputs, its clock, and the JIT's decisions.
//!
//! They reach the file soon after they happen, so that a run that is killed can be replayed nearly to its end.

use std::cell::RefCell;
use std::rc::Rc;

use hotstep_engine::{Host, SystemHost};
use hotstep_records::Event;
use hotstep_replay::{Chronicler, Journal, World};
use hotstep_trace::{Progress, Record, Tick};

use crate::recorder::Recorder;
use crate::sampling::signals::{schedule_interrupt, wall_time};

/// How often the clock is noted while the script runs, in nanoseconds. It is the resolution of the timeline.
const MARK_INTERVAL: u64 = 20_000_000;
/// How old an input may get before it is written out.
const FLUSH_INTERVAL: u64 = 100_000_000;

pub(crate) struct Inputs {
    pub journal: Rc<Journal>,
    batches: Rc<RefCell<Vec<Vec<u8>>>>,
    chronicler: Chronicler,
    /// The latest that is known.
    tick: Tick,
    next_flush: u64,
}

impl Inputs {
    pub fn new() -> Inputs {
        let batches = Rc::<RefCell<Vec<_>>>::default();
        let queue = batches.clone();
        schedule_interrupt(0);
        Inputs {
            journal: Journal::new(move |batch| queue.borrow_mut().push(batch)),
            batches,
            chronicler: Chronicler::default(),
            tick: Tick(0),
            next_flush: 0,
        }
    }

    pub fn event(&mut self, recorder: &mut Recorder, tick: Tick, event: &Event) {
        self.tick = tick;
        if let Some(decision) = self.chronicler.observe(tick, event) {
            recorder.emit(Record::Decision(decision));
        }
    }

    /// Writes the inputs so far, then where the run stands.
    pub fn mark(&mut self, recorder: &mut Recorder, at: Option<Progress>) {
        recorder.drain();
        self.journal.flush();
        // The run may be ending in a signal handler, in the middle of an input.
        let Ok(mut batches) = self.batches.try_borrow_mut() else {
            return;
        };
        (batches.drain(..)).for_each(|batch| recorder.emit(Record::Inputs(batch)));
        let at = at.unwrap_or(Progress {
            tick: self.tick.max(self.journal.clock()),
            function: None,
        });
        self.tick = at.tick;
        recorder.emit(Record::Progress(at));
        let now = wall_time();
        schedule_interrupt(now + MARK_INTERVAL);
        if now >= self.next_flush {
            self.next_flush = now + FLUSH_INTERVAL;
            recorder.flush();
        }
    }

    /// See [`World::pause`].
    pub fn pause(&mut self, recorder: &mut Recorder, is_endless: bool) {
        if is_endless {
            self.next_flush = 0;
        }
        if wall_time() >= self.next_flush {
            self.mark(recorder, None);
        }
    }
}

/// The real system, behind a recording.
pub(crate) struct Recorded<P> {
    pub system: SystemHost,
    pub pause: P,
}

impl<P: FnMut(bool)> World for Recorded<P> {
    fn host(&mut self) -> &mut dyn Host {
        &mut self.system
    }

    fn pause(&mut self, is_endless: bool) {
        (self.pause)(is_endless);
    }
}
