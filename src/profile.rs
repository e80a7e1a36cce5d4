//! `hotstep profile`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use hotstep_profiler::{Profiled, SampleSource, Settings, profile};

use crate::Outcome;
use crate::report::columns_of;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Profile {
    /// Where to write the trace [default: a new file, named after the script]
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// Samples for each second of CPU time
    #[arg(long, value_name = "HZ", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// The first source of samples to try; each falls back on the next
    #[arg(long, default_value_t = SampleSource::Cycles, value_parser = source_parser())]
    source: SampleSource,
    #[command(flatten)]
    script: ScriptArgs,
}

fn source_parser() -> impl TypedValueParser<Value = SampleSource> {
    PossibleValuesParser::new(SampleSource::ALL.map(SampleSource::name)).map(|name| {
        let mut sources = SampleSource::ALL.into_iter();
        sources
            .find(|source| source.name() == name)
            .expect("a listed name")
    })
}

impl Profile {
    pub fn execute(self) -> Outcome {
        let Profile {
            output,
            rate,
            source,
            script,
        } = self;
        let settings = Settings {
            output,
            rate,
            source,
        };
        Ok(profile(
            &script.program()?,
            script.options(),
            &settings,
            present,
        )?)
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
    let _ = io::stderr().write_all(format!("\n{text}\n{ending}\n").as_bytes());
}
