//! All that a trace tells, beyond the [`Report`]: stacks, the order of things, and machine code.
//!
//! Unlike a report it grows with the run, so it is only ever read from a trace.

use super::program::{Instruction, Program};
use super::tree::{Frame, Tree, TreeBuilder};
use super::{Area, Report, Tally};
use hotstep_trace::{CodeKind, Isa, Micros, ReadError, Reader, Record};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::io::Read;

/// A function, or work that is no function. Those without source have no file, and line 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Definition {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Definition {
    /// Such as `mix (a.js:1)`. It is not yet fit for a terminal.
    pub fn label(&self) -> String {
        match self.line {
            0 => self.name.clone(),
            line => format!("{} ({}:{line})", self.name, super::last_part(&self.file)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TimedSample {
    pub time: Micros,
    /// In [`Profile::tree`].
    pub node: usize,
    pub area: Area,
}

/// Something that the engine did.
#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub time: Micros,
    /// `optimized`, `deopt`, `invalidated` or `collection`.
    pub kind: &'static str,
    pub text: String,
    /// Where, if it is a deopt.
    #[serde(skip)]
    pub(super) deopt: Option<super::occasion::Place>,
}

/// What a [`Tally`] keeps for a profile.
pub(super) struct Details {
    pub tree: TreeBuilder,
    pub samples: Vec<TimedSample>,
    pub instructions: FxHashMap<Instruction, u64>,
    moments: Vec<Moment>,
}

impl Details {
    pub fn new(root: Frame) -> Details {
        Details {
            tree: TreeBuilder::new(root),
            samples: Vec::new(),
            instructions: FxHashMap::default(),
            moments: Vec::new(),
        }
    }

    pub fn observe(&mut self, program: &Program, time: Micros, record: &Record) {
        let mut at = None;
        let (kind, text) = match record {
            Record::Code(code) if code.kind == CodeKind::Optimized => {
                ("optimized", program.root_name(code).to_owned())
            }
            Record::Deopt(deopt) => {
                let function = program.function(deopt.function).0;
                let (file, span) = program.origin(deopt.function, deopt.span);
                let (file, start) = (&program.files[file], span.start);
                let (place, position) = (file.describe(start), file.position(start));
                at = Some((file.name().to_owned(), position.line, position.column));
                (
                    "deopt",
                    format!("{} at {place}: {}", program.name(function), deopt.reason),
                )
            }
            Record::Invalidated { code, cause } => (
                "invalidated",
                format!("{}: {cause}", program.root_name(program.code(*code))),
            ),
            Record::Collected { full, live_bytes } => {
                let extent = if *full { "full" } else { "minor" };
                (
                    "collection",
                    format!("{extent}, {} KiB live", live_bytes >> 10),
                )
            }
            _ => return,
        };
        self.moments.push(Moment {
            time,
            kind,
            text,
            deopt: at,
        });
    }
}

pub struct Profile {
    pub report: Report,
    pub functions: Vec<Definition>,
    /// It tells the lines of a function apart.
    pub tree: Tree,
    /// Both in time order.
    pub samples: Vec<TimedSample>,
    pub moments: Vec<Moment>,
    pub(super) isa: Isa,
    pub(super) program: Program,
    pub(super) instructions: FxHashMap<Instruction, u64>,
}

impl Profile {
    /// Reads a whole trace, or what there is of a cut one.
    pub fn read(trace: impl Read) -> Result<Profile, ReadError> {
        let mut reader = Reader::open(trace)?;
        let mut tally = Tally::new(reader.isa, reader.start.clone());
        tally.keep_details();
        while let Some((time, record)) = reader.next_record()? {
            tally.add(time, record);
        }
        let report = tally.report();
        let (program, details) = tally.into_details();
        let Details {
            mut tree,
            mut samples,
            instructions,
            moments,
        } = details;
        // Apart from the rest, the waits for memory overlap.
        samples.iter().for_each(|sample| tree.count(sample.node, 1));
        let (tree, places) = tree.finish();
        samples
            .iter_mut()
            .for_each(|sample| sample.node = places[sample.node]);
        samples.sort_by_key(|sample| sample.time);
        Ok(Profile {
            report,
            functions: program
                .function_ids()
                .map(|id| program.definition(id))
                .collect(),
            tree,
            samples,
            moments,
            isa: reader.isa,
            program,
            instructions,
        })
    }

    /// The time of the last sample or moment. It is never zero.
    pub fn duration(&self) -> Micros {
        let samples = self.samples.last().map(|sample| sample.time);
        let moments = self.moments.iter().map(|moment| moment.time);
        moments.chain(samples).fold(Micros(1), Micros::max)
    }

    /// The run in `count` equal parts, each with its samples in each of [`Area::ALL`].
    pub fn timeline(&self, count: usize) -> Vec<[u64; Area::ALL.len()]> {
        let (mut parts, duration) = (vec![[0; _]; count], self.duration());
        for sample in &self.samples {
            if let Some(part) = parts.get_mut(part_of(sample.time, duration, count)) {
                part[sample.area as usize] += 1;
            }
        }
        parts
    }
}

/// In which of `count` equal parts of a run a time lies.
pub(super) fn part_of(time: Micros, duration: Micros, count: usize) -> usize {
    (u128::from(time.0) * count as u128 / (u128::from(duration.0) + 1)) as usize
}
