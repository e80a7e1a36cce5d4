//! `hotstep profile` and `hotstep record`

use std::cell::Cell;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::rc::Rc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use hotstep_profiler::{
    Profiled, SampleEvent, SampleSource, Settings, Target, profile, profile_other,
};

use crate::Outcome;
use crate::output::warn;
use crate::perf::PerfArgs;
use crate::report::columns_of;
use crate::script::ScriptArgs;

/// What means nothing for another program.
const FOR_SCRIPTS: [&str; 9] = [
    "event",
    "jitdump",
    "perf_map",
    "tier",
    "deopt_every",
    "gc_stress",
    "max_heap",
    "trace_deopt",
    "trace_calls",
];

#[derive(Args)]
struct SamplingArgs {
    /// Where to write the trace [default: a new file, named after the script]
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// Samples for each second of CPU time
    #[arg(long, value_name = "HZ", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// The first source of samples to try; each falls back on the next
    #[arg(long, default_value_t = SampleSource::Cycles, value_parser = one_of(&SampleSource::ALL, SampleSource::name))]
    source: SampleSource,
}

#[derive(Args)]
pub struct Record {
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    perf: PerfArgs,
    #[command(flatten)]
    script: ScriptArgs,
}

#[derive(Args)]
#[command(mut_arg("command", |file| file.required(false).required_unless_present("pid")))]
pub struct Profile {
    #[command(flatten)]
    sampling: SamplingArgs,
    /// Sample this event, and count all that the machine has
    #[arg(long, value_parser = one_of(&SampleEvent::ALL, SampleEvent::name))]
    event: Option<SampleEvent>,
    /// Take FILE and ARGS as a command, such as another JIT, and sample that
    #[arg(long, conflicts_with_all = FOR_SCRIPTS)]
    exec: bool,
    /// Sample a running process until it ends, or until Ctrl-C
    #[arg(long, value_name = "N", conflicts_with_all = FOR_SCRIPTS, conflicts_with_all = ["exec", "command"])]
    pid: Option<u32>,
    /// Sample the bytes that are allocated, instead of time
    #[arg(long, conflicts_with_all = ["rate", "source", "event", "exec", "pid"])]
    alloc: bool,
    #[command(flatten)]
    perf: PerfArgs,
    #[command(flatten)]
    script: ScriptArgs,
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&it| name(it))).map(move |word| {
        *all.iter()
            .find(|&&it| name(it) == word)
            .expect("a listed name")
    })
}

impl From<SamplingArgs> for Settings {
    fn from(args: SamplingArgs) -> Settings {
        Settings {
            output: args.output,
            rate: args.rate,
            source: args.source,
            event: None,
            allocations: false,
            recording_build: None,
        }
    }
}

impl Record {
    pub fn execute(self) -> Outcome {
        let settings = Settings {
            recording_build: Some(crate::BUILD),
            ..self.sampling.into()
        };
        let (program, options) = (self.script.program()?, self.script.options());
        let perf = self.perf.observer()?;
        // A profile's report is whole without its trace, but a recording is only its trace.
        let is_cut = Rc::new(Cell::new(false));
        let witness = is_cut.clone();
        let status = profile(&program, options, &settings, perf, move |profiled| {
            witness.set(profiled.written.is_err());
            present(profiled);
        })?;
        Ok(if status == 0 && is_cut.get() {
            1
        } else {
            status
        })
    }
}

impl Profile {
    pub fn execute(self) -> Outcome {
        let script = self.script;
        let settings = Settings {
            event: self.event,
            allocations: self.alloc,
            ..self.sampling.into()
        };
        if let Some(pid) = self.pid.filter(|_| io::stderr().is_terminal()) {
            warn(format!(
                "sampling process {pid} until it ends, or until Ctrl-C"
            ));
        }
        let command = || Target::Command(script.words().iter().map(Into::into).collect());
        Ok(
            match self.pid.map(Target::Process).or(self.exec.then(command)) {
                Some(target) => profile_other(&target, &settings, present)?,
                None => profile(
                    &script.program()?,
                    script.options(),
                    &settings,
                    self.perf.observer()?,
                    present,
                )?,
            },
        )
    }
}

fn present(
    Profiled {
        report,
        trace,
        written,
    }: Profiled,
) {
    let text = report.to_text(columns_of(io::stderr()));
    let trace = hotstep_profiler::printable(&trace.to_string_lossy());
    let ending = match written {
        Ok(()) => format!("Trace written to {trace}"),
        Err(error) => format!("hotstep: cannot write all of {trace}: {error}"),
    };
    // There is nowhere else to say it, and the script's status must stand.
    // A script that is stuck may be holding the standard library's handle, so this takes another.
    let stderr = io::stderr().as_fd().try_clone_to_owned();
    let text = format!("\n{text}\n{ending}\n");
    let _ = stderr.and_then(|stderr| File::from(stderr).write_all(text.as_bytes()));
}
