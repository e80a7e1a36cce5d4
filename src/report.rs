//! `hotstep report`

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use terminal_size::{Width, terminal_size_of};

use crate::Outcome;

/// The width of text that does not go to a terminal.
const DEFAULT_COLUMNS: usize = 80;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The hottest functions and lines, and the deopts
    Text,
    /// All of them, as one object
    Json,
}

#[derive(Args)]
pub struct Report {
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A trace from `hotstep profile`, on any machine
    trace: PathBuf,
}

pub fn columns_of(stream: impl AsFd) -> usize {
    terminal_size_of(stream).map_or(DEFAULT_COLUMNS, |(Width(columns), _)| columns.into())
}

impl Report {
    pub fn execute(self) -> Outcome {
        let name = self.trace.display();
        let file =
            File::open(&self.trace).map_err(|error| format!("cannot open {name}: {error}"))?;
        let report = hotstep_profiler::Report::read(file)
            .map_err(|error| format!("cannot read {name}: {error}"))?;
        let text = match self.format {
            Format::Text if self.output.is_some() => report.to_text(DEFAULT_COLUMNS),
            Format::Text => report.to_text(columns_of(io::stdout())),
            Format::Json => report.to_json(),
        };
        if !report.complete {
            eprintln!("hotstep: {name} is cut short; reporting what it holds");
        }
        let (target, written) = match &self.output {
            Some(path)
                if path
                    .canonicalize()
                    .is_ok_and(|out| self.trace.canonicalize().is_ok_and(|trace| trace == out)) =>
            {
                return Err(format!("the report would overwrite the trace {name}").into());
            }
            Some(path) => (path.display().to_string(), fs::write(path, text)),
            None => (
                "the report".to_owned(),
                io::stdout().write_all(text.as_bytes()),
            ),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(format!("cannot write {target}: {error}").into())
            }
            _ => Ok(0),
        }
    }
}
