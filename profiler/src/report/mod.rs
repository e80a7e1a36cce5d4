//! What a profile comes to, as plain data; and that data as text or JSON.

mod program;
mod tally;
mod terminal;
mod text;

pub use tally::Tally;
pub use terminal::printable;

use hotstep_trace::{ReadError, Reader};
use serde::Serialize;
use std::io::Read;

/// Each list has its largest count first. The field names are those of the JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// What triggered the samples.
    pub source: String,
    pub samples: u64,
    pub lost: u64,
    pub functions: Vec<FunctionRow>,
    pub lines: Vec<LineRow>,
    pub deopts: Vec<DeoptRow>,
    pub areas: Vec<AreaRow>,
    pub natives: Vec<NativeRow>,
    pub command: Vec<String>,
    pub isa: &'static str,
    pub rate: u32,
    pub notes: Vec<String>,
    /// False if the trace was cut.
    pub complete: bool,
    /// The signal that ended the run, if one did.
    pub signal: Option<i32>,
}

/// Work that is no function has a name in parentheses. It and builtins have no file, and line 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FunctionRow {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// Samples in its own code, inlined or not, and in the stubs and runtime that it called.
    #[serde(rename = "self")]
    pub own: u64,
    /// Samples with it anywhere on the stack, each counted once.
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LineRow {
    pub file: String,
    pub line: u32,
    /// Samples in which it is the innermost line of any script, but for those of the compiler.
    #[serde(rename = "self")]
    pub own: u64,
    /// Without its indentation, and cut if it is very long.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeoptRow {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub reason: String,
    pub count: u64,
}

/// Every sample is in exactly one area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Area {
    Optimized,
    Baseline,
    Stubs,
    Runtime,
    Builtins,
    Collector,
    Compiler,
    Profiler,
}

impl From<Area> for &str {
    fn from(area: Area) -> &'static str {
        match area {
            Area::Optimized => "optimized",
            Area::Baseline => "baseline",
            Area::Stubs => "stubs",
            Area::Runtime => "runtime",
            Area::Builtins => "builtins",
            Area::Collector => "collector",
            Area::Compiler => "compiler",
            Area::Profiler => "profiler",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AreaRow {
    pub name: Area,
    #[serde(rename = "self")]
    pub own: u64,
}

/// A stub, or a function of the engine or of a system library.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NativeRow {
    pub name: String,
    #[serde(rename = "self")]
    pub own: u64,
}

impl Report {
    /// Reads a whole trace, or what there is of a cut one. Memory grows with the program's size,
    /// and not with the number of samples.
    pub fn read(trace: impl Read) -> Result<Report, ReadError> {
        let mut reader = Reader::open(trace)?;
        let mut tally = Tally::new(reader.isa, reader.start.clone());
        while let Some((_, record)) = reader.next_record()? {
            tally.add(record);
        }
        Ok(tally.report())
    }

    /// One line, in which every control character is an escape.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("a report has only strings and numbers");
        let mut safe = String::with_capacity(json.len() + 1);
        for c in json.chars() {
            match terminal::is_unsafe(c) {
                true => safe += &format!("\\u{:04x}", u32::from(c)),
                false => safe.push(c),
            }
        }
        safe + "\n"
    }
}
