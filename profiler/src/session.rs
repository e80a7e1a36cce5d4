//! Runs a script under the sampler, and sees that every way out of it keeps the profile.

use crate::inputs::{Inputs, Recorded};
use crate::recorder::Recorder;
use crate::report::Report;
use crate::sampling::totals::Totals;
use crate::sampling::{self, SampleEvent, SampleSource, Trigger, signals};
use hotstep_engine::{Engine, Host, Inspector, Observer, Options, Program, SystemHost};
use hotstep_records::Event;
use hotstep_replay::{Journaled, header};
use hotstep_trace::{Ending, Progress, Record, Start, Tick};
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Where the trace goes. Without one it gets a new name in the current folder.
    pub output: Option<PathBuf>,
    /// Samples for each second of CPU time.
    pub rate: u32,
    /// The first source to try.
    pub source: SampleSource,
    /// What to sample in a script instead of time. With any, all events are also counted.
    pub event: Option<SampleEvent>,
    /// Samples stand for the bytes that a script allocates, and the three settings above do not apply.
    pub allocations: bool,
    /// Log the inputs too, in a recording that names this build.
    pub recording_build: Option<&'static str>,
}

/// What a profiled run leaves.
pub struct Profiled {
    pub report: Report,
    pub trace: PathBuf,
    /// An error means that the trace is cut. The report is whole all the same.
    pub written: io::Result<()>,
}

struct Running {
    trigger: Trigger,
    totals: Totals,
    recorder: Recorder,
    inputs: Option<Inputs>,
    trace: PathBuf,
    present: Box<dyn FnOnce(Profiled)>,
}

struct Session {
    /// Empty once the profile is finished.
    running: RefCell<Option<Running>>,
    other: Option<Rc<dyn Observer>>,
}

impl Session {
    fn record(&self, work: impl FnOnce(&mut Recorder, Option<&mut Inputs>)) {
        signals::as_profiler(|| {
            if let Some(running) = self.running.borrow_mut().as_mut() {
                work(&mut running.recorder, running.inputs.as_mut());
            }
        });
        if let Some(signal) = signals::ending_signal() {
            self.finish(Ending::Signalled { signal });
        }
    }

    fn finish(&self, ending: Ending) {
        signals::as_profiler(|| {
            signals::cancel_grace();
            self.conclude(ending);
        });
    }

    /// Does not return if a signal has asked the run to end.
    fn conclude(&self, ending: Ending) {
        if let Some(Running {
            trigger,
            totals,
            mut recorder,
            inputs,
            trace,
            present,
        }) = self.running.take()
        {
            drop(trigger);
            if let Some(mut inputs) = inputs {
                inputs.mark(&mut recorder, None);
            }
            let (report, written) = recorder.finish(totals, ending);
            present(Profiled {
                report,
                trace,
                written,
            });
        }
        if let Some(signal) = signals::ending_signal() {
            signals::die_of(signal);
        }
    }
}

impl Observer for Session {
    fn event_at(&self, clock: u64, event: &Event) {
        self.other.iter().for_each(|other| other.event(event));
        self.record(|recorder, inputs| {
            recorder.event(event);
            if let Some(inputs) = inputs {
                inputs.event(recorder, Tick(clock), event);
            }
        });
    }

    fn interrupted(&self, inspector: &mut Inspector) {
        self.record(|recorder, inputs| match inputs {
            Some(inputs) => {
                let frame = inspector.frames().find(|frame| !frame.is_builtin());
                let progress = Progress {
                    tick: Tick(inspector.clock()),
                    function: frame.map(|frame| frame.name().to_owned()),
                };
                inputs.mark(recorder, Some(progress));
            }
            None => recorder.drain(),
        });
    }

    fn ended(&self, inspector: &mut Inspector, _: i32) {
        self.interrupted(inspector);
    }

    fn aborting(&self, _: &str) {
        self.finish(Ending::Exited { status: 1 });
    }
}

pub(crate) fn context(what: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}

/// Without an output in `settings`, it is named after `program`.
pub(crate) fn create_trace(settings: &Settings, program: &Path) -> io::Result<(File, PathBuf)> {
    match &settings.output {
        Some(path) => hotstep_trace::create(path)
            .map(|file| (file, path.clone()))
            .map_err(|error| context(&format!("cannot write {}", path.display()), error)),
        None => hotstep_trace::create_new(Path::new(""), program).map_err(|error| {
            context(
                "cannot create a trace in the current folder (see -o)",
                error,
            )
        }),
    }
}

pub(crate) fn start_record(command: Vec<String>, trigger: &Trigger) -> Start {
    let source = trigger
        .event
        .map_or(trigger.source.name(), |(event, _)| event);
    Start {
        writer: concat!("hotstep ", env!("CARGO_PKG_VERSION")).to_owned(),
        command,
        sample_source: source.to_owned(),
        rate: trigger.rate,
        period: trigger.event.map(|(_, period)| period),
        notes: trigger.notes.clone(),
    }
}

/// Runs `program` as `hotstep run` would, samples it, and returns its exit status.
///
/// `other` is told of events too. `present` is called once, however the run ends, and must take no
/// lock that a script can hold. After SIGINT, SIGTERM or SIGHUP the process then dies of that signal.
///
/// This takes over the process's signals, and is meant to be the last
/// thing that its only thread does: the engine's memory is left for the exit to free.
pub fn profile(
    program: &Program,
    options: Options,
    settings: &Settings,
    other: Option<Rc<dyn Observer>>,
    present: impl FnOnce(Profiled) + 'static,
) -> io::Result<i32> {
    let trigger = match settings.allocations {
        true => sampling::start_for_allocations(),
        false => sampling::start(settings.source, settings.event, settings.rate)
            .map_err(|error| context("cannot sample", error))?,
    };
    let (file, trace) = create_trace(settings, program.path().as_ref())?;
    let mut recorder = Recorder::new(file, start_record(program.argv()[1..].to_vec(), &trigger));
    let inputs = settings.recording_build.map(|build| {
        recorder.emit(Record::Recording(header(build, program, &options)));
        recorder.flush();
        Inputs::new()
    });
    let journal = inputs.as_ref().map(|inputs| inputs.journal.clone());
    let running = Running {
        recorder,
        inputs,
        trigger,
        totals: settings.event.map(|_| Totals::start()).unwrap_or_default(),
        trace,
        present: Box::new(present),
    };
    let session = Rc::new(Session {
        running: RefCell::new(Some(running)),
        other,
    });
    let stuck = session.clone();
    let rescue = Box::new(move || {
        let signal = signals::ending_signal().expect("only a signal leads here");
        stuck.conclude(Ending::Signalled { signal });
    });

    let options = Options {
        details: options.details || session.other.is_some(),
        positions: true,
        slow_sites: true,
        observable: options.observable || journal.is_some(),
        omits_stops: true,
        ..options
    };
    let (system, paused) = (SystemHost::new(program), session.clone());
    let pause = move |is_endless| {
        paused.record(|recorder, inputs| {
            inputs
                .into_iter()
                .for_each(|it| it.pause(recorder, is_endless));
        });
    };
    let host: Box<dyn Host> = match journal {
        Some(journal) => Box::new(Journaled::new(journal, Recorded { system, pause })),
        None => Box::new(system),
    };
    let mut engine = Engine::new(options, host, Some(session.clone()))?;
    if settings.allocations {
        engine.meter_allocations(signals::on_allocation);
    }
    let status = signals::watch(&mut engine, rescue, |engine| engine.run(program));
    session.finish(Ending::Exited { status });
    std::mem::forget(engine);
    Ok(status)
}
