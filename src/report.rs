//! `hotstep report`

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hotstep_debugger::{Launch, Settings, Startup};
use hotstep_profiler::{
    self as profiler, Browser, Diff, Export, Occasion, Profile, ReadError, printable, to_json,
};
use hotstep_replay::{Contents, Overrides, Recording};
use hotstep_tui::Pages;
use terminal_size::{Width, terminal_size_of};

use crate::Outcome;
use crate::output::{Progress, warn};

/// The width of text that does not go to a terminal.
const DEFAULT_COLUMNS: usize = 80;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Findings, then the hottest functions, lines and expressions, and the deopts
    Text,
    /// All of them, as one object
    Json,
    /// One page with every view, which needs no other file
    Html,
    /// A flame graph
    Svg,
    /// A line for each stack, as flame graph tools read
    Folded,
    /// For `go tool pprof` and fleet profilers
    Pprof,
    /// For the Firefox Profiler
    Firefox,
    /// For Chrome's DevTools and VS Code
    Cpuprofile,
    /// A timeline for Perfetto
    Perfetto,
}

impl Format {
    fn export(self) -> Option<Export> {
        match self {
            Format::Text | Format::Json => None,
            Format::Html => Some(Export::Html),
            Format::Svg => Some(Export::Svg),
            Format::Folded => Some(Export::Folded),
            Format::Pprof => Some(Export::Pprof),
            Format::Firefox => Some(Export::Firefox),
            Format::Cpuprofile => Some(Export::CpuProfile),
            Format::Perfetto => Some(Export::Perfetto),
        }
    }
}

#[derive(Args)]
pub struct Report {
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Show one function: its callers and callees, and its source and machine code with their samples
    #[arg(long, value_name = "NAME", group = "view")]
    function: Option<String>,
    /// Show what has changed since an older trace
    #[arg(long, value_name = "OLD", group = "view")]
    diff: Option<PathBuf>,
    /// Browse the profile on the terminal
    #[arg(long, group = "view", conflicts_with_all = ["format", "output"])]
    tui: bool,
    /// List the inputs that a recording holds: files, variables and the rest
    #[arg(long, group = "view", conflicts_with = "format")]
    contents: bool,
    /// A trace from `hotstep profile` or `hotstep record`, on any machine
    trace: PathBuf,
}

pub fn columns_of(stream: impl AsFd) -> usize {
    terminal_size_of(stream).map_or(DEFAULT_COLUMNS, |(Width(columns), _)| columns.into())
}

fn read<T>(
    path: &Path,
    parse: fn(Progress<File>) -> Result<T, ReadError>,
    report: fn(&T) -> &profiler::Report,
) -> Result<T, String> {
    let name = path.display();
    let file = File::open(path).map_err(|error| format!("cannot open {name}: {error}"))?;
    let size = file.metadata().map_or(0, |it| it.len());
    let parsed = parse(Progress::new(file, "Reading the trace", size))
        .map_err(|error| format!("cannot read {name}: {error}"))?;
    if !report(&parsed).complete {
        warn(format!("{name} is cut short; reporting what it holds"));
    }
    Ok(parsed)
}

fn read_report(path: &Path) -> Result<profiler::Report, String> {
    read(path, profiler::Report::read, |report| report)
}

fn read_profile(path: &Path) -> Result<Profile, String> {
    read(path, Profile::read, |profile| &profile.report)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}

/// Opens the debugger's screen on a recording, at the time when a row of its report happened.
fn debug(trace: &Path, occasion: Option<Occasion>) -> Result<(), Box<dyn std::error::Error>> {
    let recording = Recording::open(trace, crate::BUILD, Overrides::default())?;
    let goto = |time| format!("goto {}", recording.tick_before(time).0);
    let commands = match occasion.ok_or("this row has no place in the run")? {
        Occasion::Deopt(number) => vec![format!("goto deopt {number}")],
        Occasion::Time(time) => vec![goto(time)],
        Occasion::Line {
            time,
            file,
            line,
            columns,
        } => {
            // The name comes from the trace, and a line break in it would start another command.
            let stop = format!("break {}:{line}", file.replace(['\n', '\r'], " "));
            let inner = columns.iter().map(|column| format!("{stop}:{column}"));
            let rest = ["continue", "delete"].map(str::to_owned);
            [goto(time), stop.clone()]
                .into_iter()
                .chain(inner)
                .chain(rest)
                .collect()
        }
    };
    let settings = Settings {
        startup: commands.into_iter().map(Startup::Command).collect(),
        batch: false,
        json: false,
        screen: Some(hotstep_tui::DEBUGGER),
    };
    hotstep_debugger::debug(Launch::of_recording(recording)?, settings)?;
    Ok(())
}

impl Report {
    pub fn execute(self) -> Outcome {
        if self.tui {
            return self.browse();
        }
        if self.contents {
            let recording = Recording::open(&self.trace, crate::BUILD, Overrides::default())?;
            return self.write(|out| write!(out, "{}", Contents::of(&recording)));
        }
        let Some(export) = self.format.export() else {
            let text = self.text()?;
            return self.write(|out| out.write_all(text.as_bytes()));
        };
        if self.diff.is_some() || self.function.is_some() {
            warn("--diff and --function are only available as text or json");
            return Ok(2);
        }
        if export == Export::Pprof && self.output.is_none() && io::stdout().is_terminal() {
            return Err("pprof is a binary format: name a file with -o".into());
        }
        let profile = read_profile(&self.trace)?;
        self.write(|out| export.write(&profile, out))
    }

    fn browse(&self) -> Outcome {
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err("--tui needs a terminal".into());
        }
        let browser = Browser::new(read_profile(&self.trace)?);
        hotstep_debugger::guard_terminal(hotstep_tui::DEBUGGER.reset);
        hotstep_tui::browse(&Pages {
            titles: &Browser::PAGES,
            opened: Browser::FUNCTION_PAGE,
            rows: &|page, chosen, columns| browser.page(page, chosen, columns),
            debug: &|row| {
                let occasion = browser.occasion(row.page, row.chosen, row.columns, row.row);
                debug(&self.trace, occasion).map_err(|error| error.to_string())
            },
        })?;
        Ok(0)
    }

    fn text(&self) -> Result<String, String> {
        let columns = match self.output {
            Some(_) => DEFAULT_COLUMNS,
            None => columns_of(io::stdout()),
        };
        let is_json = self.format == Format::Json;
        if let Some(name) = &self.function {
            let profile = read_profile(&self.trace)?;
            let found = profile.focus(|function| profile.functions[function].name == *name);
            let texts = found
                .iter()
                .map(|focus| profile.report.focus_text(focus, columns));
            return match (found.is_empty(), is_json) {
                (true, _) => Err(format!("no function named {} was sampled", printable(name))),
                (false, true) => Ok(to_json(&found)),
                (false, false) => Ok(texts.collect::<Vec<_>>().join("\n")),
            };
        }
        let report = read_report(&self.trace)?;
        let diff = self
            .diff
            .as_ref()
            .map(|old| Diff::new(&read_report(old)?, &report));
        Ok(match (diff.transpose()?, is_json) {
            (Some(diff), true) => to_json(&diff),
            (Some(diff), false) => diff.to_text(columns),
            (None, true) => to_json(&report),
            (None, false) => report.to_text(columns),
        })
    }

    fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let send = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            contents(&mut out).and_then(|()| out.flush())
        };
        let (target, written) = match &self.output {
            Some(path) => {
                let mut traces = self.diff.iter().chain([&self.trace]);
                if let Some(trace) = traces.find(|trace| is_same_file(path, trace)) {
                    return Err(format!(
                        "the report would overwrite the trace {}",
                        trace.display()
                    )
                    .into());
                }
                (
                    path.display().to_string(),
                    File::create(path)
                        .and_then(|file| send(&mut Progress::new(file, "Writing the report", 0))),
                )
            }
            None => ("the report".to_owned(), send(&mut io::stdout().lock())),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(format!("cannot write {target}: {error}").into())
            }
            _ => Ok(0),
        }
    }
}
