//! A recording, as read from a trace: how the run began, its inputs, and what a replay checks itself against.

use std::fs::File;
use std::io::{self, BufReader};
use std::num::NonZeroU64;
use std::path::Path;

use hotstep_engine::{HeapOptions, Options, Program, Tiering};
use hotstep_trace::{
    self as trace, Decision, Edit, Ending, MapData, Micros, Progress, Reader, Record, Tick,
};

use crate::Tape;
use crate::tape::decode;

/// How the recorded run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Exited(i32),
    Signalled(i32),
    /// The trace stops before the run did.
    Cut,
}

/// A piece of the run, up to a point whose clock is known.
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    pub end: Progress,
    pub time: Micros,
    pub samples: u64,
    pub collections: u64,
}

/// What a replay may be asked to do differently.
#[derive(Clone, Copy, Default)]
pub struct Overrides {
    pub tiering: Option<Tiering>,
    pub trace_deopt: bool,
}

pub struct Recording {
    pub header: trace::Recording,
    /// Those for the replay.
    pub options: Options,
    pub tape: Tape,
    pub decisions: Vec<Decision>,
    pub edits: Vec<Edit>,
    pub stretches: Vec<Stretch>,
    /// By the names of their scripts.
    pub source_maps: Vec<(String, Result<MapData, String>)>,
    /// The last tick that the trace knows of.
    pub end: Tick,
    pub finish: Finish,
    /// Why the JIT need not decide as it did.
    pub(crate) difference: Option<&'static str>,
}

const TIERINGS: [(Tiering, trace::Tiering); 3] = [
    (Tiering::Baseline, trace::Tiering::Baseline),
    (Tiering::Auto, trace::Tiering::Auto),
    (Tiering::Eager, trace::Tiering::Eager),
];

/// The first record of a recording by this `build`.
pub fn header(build: &str, program: &Program, options: &Options) -> trace::Recording {
    let tiering = TIERINGS.iter().find(|it| it.0 == options.tiering);
    trace::Recording {
        build: build.to_owned(),
        path: program.path().to_owned(),
        argv: program.argv().to_vec(),
        tiering: tiering.expect("all are listed").1,
        deopt_every: options.deopt_every.map_or(0, NonZeroU64::get),
        gc_stress: options.heap.stress,
        max_heap_bytes: options.heap.max_bytes as u64,
        trace_deopt: options.trace_deopt,
        trace_calls: options.trace_calls,
    }
}

/// For a replay, whose heap must run short only where the recording says.
pub fn with_spare_heap(mut options: Options) -> Options {
    const SPARE_HEAP: usize = 64 << 20;
    let doubled = options.heap.max_bytes.saturating_mul(2);
    options.heap.max_bytes = doubled.saturating_add(SPARE_HEAP);
    options
}

fn options(header: &trace::Recording) -> Options {
    let tiering = TIERINGS.iter().find(|it| it.1 == header.tiering);
    with_spare_heap(Options {
        observable: true,
        tiering: tiering.expect("all are listed").0,
        deopt_every: NonZeroU64::new(header.deopt_every),
        trace_deopt: header.trace_deopt,
        trace_calls: header.trace_calls,
        heap: HeapOptions {
            stress: header.gc_stress,
            max_bytes: header.max_heap_bytes as usize,
        },
        ..Options::default()
    })
}

fn invalid(problem: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.to_string())
}

impl Recording {
    /// Reads a trace for a replay by this `build`. The error names the file and the cause.
    pub fn open(path: &Path, build: &str, overrides: Overrides) -> io::Result<Recording> {
        let mut recording = File::open(path)
            .and_then(Recording::read)
            .map_err(|error| {
                io::Error::new(error.kind(), format!("{}: {error}", path.display()))
            })?;
        let options = &mut recording.options;
        options.trace_deopt |= overrides.trace_deopt;
        if let Some(tiering) = overrides.tiering.filter(|&it| it != options.tiering) {
            options.tiering = tiering;
            recording.difference = Some("the JIT has another --tier than when recording");
        } else if recording.header.build != build {
            recording.difference = Some("the JIT is of another build than the recording's");
        }
        Ok(recording)
    }

    fn read(file: File) -> io::Result<Recording> {
        let mut reader = Reader::open(BufReader::new(file)).map_err(invalid)?;
        let header = match reader.next_record().map_err(invalid)? {
            Some((_, Record::Recording(header))) => header,
            Some(_) => {
                let problem = "the trace is a profile without inputs; `hotstep record` makes one that can be replayed";
                return Err(invalid(problem));
            }
            None => return Err(invalid("the trace is cut short before any of its run")),
        };
        let mut recording = Recording {
            options: options(&header),
            header,
            tape: Tape::new()?,
            decisions: Vec::new(),
            edits: Vec::new(),
            stretches: Vec::new(),
            source_maps: Vec::new(),
            end: Tick(0),
            finish: Finish::Cut,
            difference: None,
        };
        let (mut names, mut stretch) = (Vec::new(), Stretch::default());
        while let Some((time, record)) = reader.next_record().map_err(invalid)? {
            match record {
                Record::Inputs(batch) => {
                    let entries =
                        decode(&batch).ok_or_else(|| invalid("its inputs are malformed"))?;
                    let last = entries.last().map(|entry| entry.last);
                    recording.end = recording.end.max(last.unwrap_or_default());
                    recording.tape.append(&batch)?;
                }
                Record::Progress(end) => {
                    recording.end = recording.end.max(end.tick);
                    let counted = std::mem::take(&mut stretch);
                    recording.stretches.push(Stretch {
                        end,
                        time,
                        ..counted
                    });
                }
                Record::Samples(batch) => stretch.samples += batch.samples.len() as u64,
                Record::Collected { .. } => stretch.collections += 1,
                Record::Decision(decision) => recording.decisions.push(decision),
                Record::Edit(edit) => recording.edits.push(edit),
                Record::Source(source) => names.push(source.name),
                Record::SourceMap(found) => {
                    let name = names[found.source.index()].clone();
                    recording.source_maps.push((name, found.map));
                }
                Record::End(Ending::Exited { status }) => recording.finish = Finish::Exited(status),
                Record::End(Ending::Signalled { signal }) => {
                    recording.finish = Finish::Signalled(signal);
                }
                _ => {}
            }
        }
        Ok(recording)
    }

    pub fn program(&self) -> Program {
        Program::recorded(self.header.path.clone(), self.header.argv.clone())
    }

    /// Whether the replay's JIT must decide as the recorded one did.
    pub fn binds_the_jit(&self) -> bool {
        self.difference.is_none()
    }

    /// Whether the run went on past the end of the trace, or would have but for a signal.
    pub fn is_cut(&self) -> bool {
        !matches!(self.finish, Finish::Exited(_))
    }

    /// A tick that is no later than `time`.
    pub fn tick_before(&self, time: Micros) -> Tick {
        let before = self.stretches.partition_point(|it| it.time <= time);
        (self.stretches[..before].last()).map_or(Tick(0), |it| it.end.tick)
    }

    /// For a replay whose tape is spent: why the recording has no more.
    pub fn explain_end(&self) -> String {
        match self.finish {
            Finish::Cut => "the recording ends here: its trace was cut short".to_owned(),
            Finish::Signalled(signal) => {
                format!("the recording ends here: signal {signal} ended the run")
            }
            Finish::Exited(_) => "the recording ends here".to_owned(),
        }
    }
}
