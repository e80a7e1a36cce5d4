//! Runs a script under the sampler, and sees that every way out of it keeps the profile.

use crate::recorder::Recorder;
use crate::report::Report;
use crate::sampling::{self, SampleSource, Trigger, signals};
use hotstep_engine::{Engine, Inspector, Observer, Options, Program, SystemHost};
use hotstep_records::Event;
use hotstep_trace::{Ending, Start};
use std::cell::RefCell;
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
    recorder: Recorder,
    trace: PathBuf,
    present: Box<dyn FnOnce(Profiled)>,
}

/// Empty once the profile is finished.
struct Session(RefCell<Option<Running>>);

impl Session {
    fn record(&self, work: impl FnOnce(&mut Recorder)) {
        if let Some(running) = self.0.borrow_mut().as_mut() {
            signals::as_profiler(|| work(&mut running.recorder));
        }
        if let Some(signal) = signals::ending_signal() {
            self.finish(Ending::Signalled { signal });
        }
    }

    /// Does not return if a signal has asked the run to end.
    fn finish(&self, ending: Ending) {
        if let Some(Running {
            trigger,
            mut recorder,
            trace,
            present,
        }) = self.0.take()
        {
            signals::cancel_grace();
            drop(trigger);
            let (report, written) = recorder.finish(ending);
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
    fn event(&self, event: &Event) {
        self.record(|recorder| recorder.event(event));
    }

    fn interrupted(&self, _: &mut Inspector) {
        self.record(Recorder::drain);
    }

    fn aborting(&self, _: &str) {
        self.finish(Ending::Exited { status: 1 });
    }
}

/// Runs `program` as `hotstep run` would, samples it, and returns its exit status.
///
/// `present` is called once, however the run ends. After SIGINT, SIGTERM or SIGHUP the process
/// then dies of that signal. This takes over the process's signals, and is meant to be the last
/// thing that its only thread does: the engine's memory is left for the exit to free.
pub fn profile(
    program: &Program,
    options: Options,
    settings: &Settings,
    present: impl FnOnce(Profiled) + 'static,
) -> io::Result<i32> {
    let context =
        |what: &str, error: io::Error| io::Error::new(error.kind(), format!("{what}: {error}"));
    let trigger = sampling::start(settings.source, settings.rate)
        .map_err(|error| context("cannot sample", error))?;
    let (file, trace) = match &settings.output {
        Some(path) => hotstep_trace::create(path)
            .map(|file| (file, path.clone()))
            .map_err(|error| context(&format!("cannot write {}", path.display()), error))?,
        None => {
            hotstep_trace::create_new(Path::new(""), program.path().as_ref()).map_err(|error| {
                context(
                    "cannot create a trace in the current folder (see -o)",
                    error,
                )
            })?
        }
    };
    let start = Start {
        writer: concat!("hotstep ", env!("CARGO_PKG_VERSION")).to_owned(),
        command: program.argv()[1..].to_vec(),
        sample_source: trigger.source.name().to_owned(),
        rate: trigger.rate,
        notes: trigger.notes.clone(),
    };
    let running = Running {
        trigger,
        recorder: Recorder::new(file, start),
        trace,
        present: Box::new(present),
    };
    let session = Rc::new(Session(RefCell::new(Some(running))));

    let (options, host) = (
        Options {
            details: true,
            ..options
        },
        Box::new(SystemHost::new(program)),
    );
    let mut engine = Engine::new(options, host, Some(session.clone()))?;
    let status = signals::watch(&mut engine, |engine| engine.run(program));
    session.finish(Ending::Exited { status });
    std::mem::forget(engine);
    Ok(status)
}
