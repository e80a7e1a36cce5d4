//! The script's process: an engine with the debugger as its observer, serving one front end.
//!
//! A stop is a call from the engine that does not return until a command lets the script go on.

mod atlas;
mod breakpoints;
mod commands;
mod confinement;
mod copy;
pub mod describe;
mod disassembly;
mod evaluate;
mod foresight;
mod history;
mod link;
mod machine;
pub mod moments;
mod objects;
mod original;
mod places;
mod skip;
mod sources;
mod stepping;
mod stops;
mod study;
mod travel;
mod triggers;
mod watch;
mod world;

use std::io;
use std::rc::Rc;

use hotstep_engine::{Engine, Options, Program};
use hotstep_messages::{Breakpoint, FileChoice, Location, Moment};
use hotstep_replay::{Journaled, Position, Recording};
use hotstep_sourcemap::Problem;

use self::breakpoints::{Breakpoints, Entry};
use self::link::Link;
use self::places::{FilePattern, Target};
use self::sources::FindMap;
use self::stops::Debugger;
use self::travel::log::Log;
pub(crate) use self::travel::log::Shared;
pub(crate) use self::travel::pursuit::{Probe, Sighting};
pub(crate) use self::travel::saved::SavedPlan;
pub(crate) use self::triggers::Cause;
use self::world::Outside;
use crate::process::channel::Channel;
use crate::process::{self, signals};
use crate::time::protocol::{Errand, Job};

/// What to debug.
#[derive(Clone)]
pub struct Launch {
    /// What checkpoints may take beyond the script's own memory.
    pub checkpoint_bytes: u64,
    pub(crate) program: Program,
    pub(crate) options: Options,
    pub(crate) recording: Option<Rc<Recording>>,
    pub(crate) build: &'static str,
    pub(crate) sends_jit_events: bool,
    /// Those of an earlier run, each with a place that names its file.
    pub(crate) breakpoints: Vec<(Breakpoint, Option<Location>)>,
}

impl Launch {
    /// With the script and the system, it suits a board of 1 GB.
    pub const CHECKPOINT_BYTES: u64 = 384 << 20;

    /// A recording that is saved from it names this `build`. If that is empty, no replay compares the JIT's decisions.
    pub fn of_program(program: Program, options: Options, build: &'static str) -> Launch {
        Launch {
            checkpoint_bytes: Launch::CHECKPOINT_BYTES,
            program,
            options,
            recording: None,
            build,
            sends_jit_events: false,
            breakpoints: Vec::new(),
        }
    }

    pub fn of_recording(recording: Recording) -> io::Result<Launch> {
        for edit in &recording.edits {
            let malformed = |why| {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("the recording is malformed: {why}"),
                )
            };
            edit.moment
                .parse::<Moment>()
                .map_err(|why| malformed(why.escape_debug().to_string()))?;
        }
        let launch = Launch::of_program(recording.program(), recording.options, "");
        let recording = Some(Rc::new(recording));
        Ok(Launch {
            recording,
            ..launch
        })
    }

    fn find_map(&self) -> FindMap {
        let Some(recording) = self.recording.clone() else {
            return sources::maps_on_disk();
        };
        Box::new(move |script| {
            let (_, map) = recording
                .source_maps
                .iter()
                .find(|it| it.0 == script.name)?;
            Some(map.clone().map(Into::into).map_err(Problem::Missing))
        })
    }
}

/// Runs the script from its beginning, for `job`. `channel` leads to the director.
pub(crate) fn serve(shared: Rc<Shared>, channel: Channel, job: Job) -> ! {
    let (launch, log) = (&shared.launch, Log::new(shared.clone(), channel));
    let is_first = matches!(job.errand, Errand::Begin);
    if !is_first || launch.recording.is_some() {
        log.follow(&job, Position::default());
    }
    let link = Rc::new(Link::new(log));
    link.mute(!is_first);
    let breakpoints = restored(launch.breakpoints.clone());
    let debugger = Debugger::new(link.clone(), breakpoints, launch.find_map(), job);
    let host = Journaled::new(link.log.journal.clone(), Outside::new(link));
    let options = Options {
        observable: true,
        details: true,
        comments: true,
        late_comments: true,
        slow_sites: true,
        ..launch.options
    };
    match Engine::new(options, Box::new(host), Some(Rc::new(debugger))) {
        Ok(engine) => unreachable!(
            "{} went unreported",
            signals::run_interruptibly(engine, &launch.program)
        ),
        Err(error) => eprintln!("hotstep: cannot start the engine: {error}"),
    }
    process::exit(1)
}

/// They are all pending, until their sources are loaded again.
fn restored(earlier: Vec<(Breakpoint, Option<Location>)>) -> Breakpoints {
    let mut breakpoints = Breakpoints::default();
    for (shown, location) in earlier {
        let target = location.map(|location| match location {
            Location::Function(name) => Target::Function(name),
            Location::Line {
                file: FileChoice::Named(name),
                line,
                column,
            } => Target::Line {
                file: FilePattern::named(&name),
                line,
                column,
            },
            other => unreachable!("{other} depends on a frame"),
        });
        breakpoints.keep(Entry::new(
            Breakpoint {
                positions: Vec::new(),
                ..shown
            },
            target,
        ));
    }
    breakpoints
}
