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
mod places;
mod skip;
mod sources;
mod stepping;
mod stops;
mod study;
mod triggers;
mod watch;

use std::os::unix::net::UnixStream;
use std::rc::Rc;

use hotstep_engine::{self as engine, Engine, Host, HostError, Options, Program, SystemHost};
use hotstep_messages::{Breakpoint, Event, FileChoice, Location, Stream};

use self::breakpoints::{Breakpoints, Entry};
use self::confinement::Confinement;
use self::foresight::Fate;
use self::link::Link;
use self::places::{FilePattern, Target};
use self::stops::Debugger;
use crate::process::signals;

#[derive(Clone)]
pub struct Launch {
    pub program: Program,
    pub options: Options,
    pub sends_jit_events: bool,
    /// Those of an earlier run, each with a place that names its file.
    pub breakpoints: Vec<(Breakpoint, Option<Location>)>,
}

pub fn serve(launch: Launch, socket: UnixStream) -> ! {
    let Launch {
        program,
        options,
        sends_jit_events,
        breakpoints,
    } = launch;
    let link = Rc::new(Link::new(socket));
    let debugger = Rc::new(Debugger::new(
        link.clone(),
        restored(breakpoints), sources::maps_on_disk(), sends_jit_events,
    ));
    let host = Box::new(ForwardingHost {
        system: SystemHost::new(&program),
        confinement: Confinement::default(),
        link,
    });
    let options = Options {
        observable: true,
        details: true,
        comments: true, late_comments: true, slow_sites: true,
        ..options
    };
    let code = match Engine::new(options, host, Some(debugger.clone())) {
        Ok(engine) => signals::run_interruptibly(engine, &program),
        Err(error) => {
            eprintln!("hotstep: cannot start the engine: {error}");
            1
        }
    };
    debugger.outlive_script(code, None)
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

/// The real system, except that output becomes messages, and so stays in order with the stops.
struct ForwardingHost {
    system: SystemHost,
    confinement: Confinement,
    link: Rc<Link>,
}

impl Host for ForwardingHost {
    fn ask(&mut self, request: engine::Request) -> Result<engine::Reply, HostError> {
        if let Some(trial) = &*self.link.trial.borrow() {
            trial.asking(&request);
        }
        match self.link.is_cut() {
            true => self
                .confinement
                .ask(request, |request| self.system.ask(request)),
            false => self.system.ask(request),
        }
    }

    fn now(&mut self) -> f64 {
        self.system.now()
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        self.system.time_zone_offset(utc)
    }

    fn random_seed(&mut self) -> u64 {
        self.system.random_seed()
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        // Reading a pipe would take what the script is to get.
        self.link.end_trial(Fate::Unknown);
        self.system.read_file(path)
    }

    fn argv(&mut self) -> Vec<String> {
        self.system.argv()
    }

    fn write(&mut self, stream: engine::Stream, bytes: &[u8]) -> Result<(), HostError> {
        let stream = match stream {
            engine::Stream::Stdout => Stream::Stdout,
            engine::Stream::Stderr => Stream::Stderr,
        };
        self.link.announce(Event::Output {
            stream,
            text: String::from_utf8_lossy(bytes).into_owned(),
        });
        Ok(())
    }
}
