//! One run of a check, in a process of its own, with every stop site armed.
//!
//! It digests each stop point, and tells the digest so far after every [`STRIDE`] of them. A second run that is told
//! where to look describes those stop points in full.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::io::{self, PipeWriter};
use std::ops::Range;
use std::rc::Rc;

use hotstep_bytecode::SourceId;
use hotstep_engine::{
    Engine, Host, HostError, Inspector, Observer, Options, Outlook, Program, Reply, Request,
    SlotKind, StopFilter, Stream, SystemHost, Variables, VirtualFrame, inspect_briefly,
};
use hotstep_messages::{Content, Excerpt, Frame, Moment, Phase};
use hotstep_records::Tier;
use hotstep_replay::{Journal, Journaled, Position, Tape, World};
use hotstep_trace::Tick;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use crate::script::describe;
use crate::script::moments::moment_at;
use crate::{process, wire};

pub const STRIDE: u64 = 4096;
/// Of a deep check. A frame further out was compared when it was nearer, and is again.
const MOST_FRAMES: usize = 32;
/// Of the outer variables that a function does not mention, so many are looked into. A bundle has thousands.
const NEAREST_OUTER: usize = 32;
/// An inlined call cannot overflow the stack where the baseline's did. So for this many ticks before, none is made.
const OVERFLOW_LEAD: u64 = 8;

#[derive(Serialize, Deserialize)]
pub enum News {
    Digest(u64),
    Seen(Box<Seen>),
    Ended(Ending),
}

/// A stop point in full.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    pub moment: Moment,
    pub frame: Frame,
    pub excerpt: Excerpt,
    pub variables: Vec<(String, Content)>,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub digest: u64,
    pub tick: u64,
    pub stop_points: u64,
    pub optimized_stop_points: u64,
    /// The exit status, or how the run left its inputs.
    pub outcome: Result<i32, String>,
}

#[derive(Clone)]
pub struct Task {
    pub program: Program,
    pub options: Options,
    pub tape: Tape,
    /// The first run meets the real system, and fills the tape.
    pub is_first: bool,
    pub is_deep: bool,
    /// Nothing from this tick on is compared.
    pub horizon: u64,
    /// The numbers of the stop points to describe. The run ends after them.
    pub described: Option<Range<u64>>,
}

struct Witness {
    task: Task,
    pipe: PipeWriter,
    journal: Rc<Journal>,
    variables: RefCell<Variables>,
    hasher: RefCell<FxHasher>,
    stop_points: Cell<u64>,
    optimized_stop_points: Cell<u64>,
}

impl Witness {
    fn tell(&self, news: News) {
        if wire::send(&self.pipe, &news).is_err() {
            process::exit(0);
        }
    }

    fn end(&self, tick: u64, outcome: Result<i32, String>) -> ! {
        self.journal.flush();
        self.tell(News::Ended(Ending {
            digest: self.hasher.borrow().finish(),
            tick,
            stop_points: self.stop_points.get(),
            optimized_stop_points: self.optimized_stop_points.get(),
            outcome,
        }));
        process::exit(0)
    }
}

fn compared_frames(
    inspector: &Inspector,
    is_deep: bool,
) -> impl Iterator<Item = VirtualFrame> + use<> {
    let visible = inspector.frames().filter(|frame| !frame.is_builtin());
    visible.take(if is_deep { MOST_FRAMES } else { 1 })
}

fn see(inspector: &mut Inspector, known: &mut Variables, is_deep: bool) -> Seen {
    let frame = inspector.frames().next().expect("a site is in a frame");
    let mut variables = Vec::new();
    for (depth, frame) in compared_frames(inspector, is_deep).enumerate() {
        let (mut slots, mut outer) = (describe::shown_slots(inspector, &frame, false), 0);
        slots.retain(|it| match it.kind {
            SlotKind::Stack => false,
            SlotKind::Context => {
                outer += 1;
                outer <= NEAREST_OUTER || known.mentions(&frame, &it.name)
            }
            _ => true,
        });
        let shown = |it| describe::slot(inspector, &frame, it, inspect_briefly, None);
        variables.extend(slots.into_iter().map(shown).map(|it| match depth {
            0 => (it.name, it.content),
            _ => (format!("{} of frame {depth}", it.name), it.content),
        }));
    }
    Seen {
        moment: moment_at(inspector, Phase::Statement),
        frame: describe::frame(&frame),
        excerpt: describe::excerpt(frame.source(), frame.span()),
        variables,
    }
}

impl Observer for Witness {
    fn source_ready(&self, inspector: &mut Inspector, _: SourceId) {
        inspector.set_stop_filter(StopFilter {
            all: true,
            ..StopFilter::default()
        });
    }

    fn stop_site(&self, inspector: &mut Inspector) {
        if let Outlook::Replay {
            shortage: Some(next),
            ..
        } = self.journal.outlook()
            && next.clock <= inspector.clock() + OVERFLOW_LEAD
        {
            inspector.leave_optimized_code("the stack is about to overflow");
        }
        let number = self.stop_points.replace(self.stop_points.get() + 1);
        let mut known = self.variables.borrow_mut();
        if let Some(described) = &self.task.described {
            if number >= described.end || inspector.clock() >= self.task.horizon {
                process::exit(0);
            } else if number >= described.start {
                let seen = see(inspector, &mut known, self.task.is_deep);
                self.tell(News::Seen(Box::new(seen)));
            }
            return;
        }
        if inspector.clock() >= self.task.horizon {
            self.stop_points.set(number);
            self.end(self.task.horizon, Ok(0));
        }
        let frame = inspector.frames().next().expect("a site is in a frame");
        let optimized = &self.optimized_stop_points;
        optimized.set(optimized.get() + u64::from(frame.tier() == Tier::Optimized));
        let hasher = &mut *self.hasher.borrow_mut();
        for frame in compared_frames(inspector, self.task.is_deep) {
            (inspector.clock(), frame.span().start).hash(hasher);
            inspector.digest(&frame, &mut known, self.task.is_deep, hasher);
        }
        if (number + 1).is_multiple_of(STRIDE) {
            // What is inside objects is too slow to look at each time, but a wrong value there tends to stay.
            for (_, content) in see(inspector, &mut known, self.task.is_deep).variables {
                content.to_string().hash(hasher);
            }
            self.tell(News::Digest(hasher.finish()));
        }
    }

    fn halted(&self, inspector: &mut Inspector) {
        let tick = inspector.clock();
        self.end(tick, Err(self.journal.why_halted(Tick(tick)).cause()));
    }

    fn ended(&self, inspector: &mut Inspector, status: i32) {
        let tick = inspector.clock();
        let halt = self.journal.check_end(Tick(tick));
        self.end(tick, halt.map_or(Ok(status), |halt| Err(halt.cause())));
    }
}

/// The real system for the first run. The others only ask it in order to show a value, and their output is dropped.
struct System {
    host: SystemHost,
    is_silent: bool,
}

impl World for System {
    fn host(&mut self) -> &mut dyn Host {
        self
    }
}

impl Host for System {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError> {
        self.host.ask(request)
    }

    fn now(&mut self) -> f64 {
        self.host.now()
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        self.host.time_zone_offset(utc)
    }

    fn random_seed(&mut self) -> u64 {
        self.host.random_seed()
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        self.host.read_file(path)
    }

    fn argv(&mut self) -> Vec<String> {
        self.host.argv()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        match self.is_silent {
            true => Ok(()),
            false => self.host.write(stream, bytes),
        }
    }
}

/// It returns only if the engine cannot start.
pub fn run(task: Task, pipe: PipeWriter) -> io::Error {
    let tape = task.tape.clone();
    let journal = Journal::new(move |batch| {
        if let Err(error) = tape.append(&batch) {
            eprintln!("hotstep: cannot keep the script's inputs: {error}");
            process::exit(1);
        }
    });
    if !task.is_first {
        journal.follow(&task.tape, Position::default(), Some(Tick(u64::MAX)));
    }
    let system = System {
        host: SystemHost::new(&task.program),
        is_silent: !task.is_first,
    };
    let host = Box::new(Journaled::new(journal.clone(), system));
    let (program, options) = (task.program.clone(), task.options);
    let witness = Rc::new(Witness {
        task,
        pipe,
        journal,
        variables: RefCell::default(),
        hasher: RefCell::default(),
        stop_points: Cell::new(0),
        optimized_stop_points: Cell::new(0),
    });
    match Engine::new(options, host, Some(witness)) {
        Ok(mut engine) => unreachable!("{} went unreported", engine.run(&program)),
        Err(error) => error,
    }
}
