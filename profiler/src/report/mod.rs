//! What a profile comes to, as plain data; and that data as text or JSON.

mod browser;
mod diff;
mod files;
mod findings;
mod focus;
mod json;
mod occasion;
mod page;
mod profile;
mod program;
mod tally;
pub(crate) mod terminal;
mod text;
mod tree;

pub use browser::Browser;
pub use diff::{Change, Diff};
pub use focus::{CallRow, Focus, InstructionRow, Listing, SourceRow};
pub use json::to_json;
pub(crate) use json::write_json;
pub use occasion::Occasion;
pub use profile::{Definition, Moment, Profile, TimedSample};
pub(crate) use program::Interner;
pub(crate) use tally::Tally;
pub use terminal::printable;
pub use tree::{Frame, Node, Tree};

use hotstep_trace::{ReadError, Reader};
use serde::Serialize;
use std::io::Read;

/// The most characters of a line that a report holds: minified code has megabytes in one.
const LINE_LIMIT: usize = 200;

/// What stands for the code of another JIT that its symbols do not cover.
pub(crate) const UNNAMED_CODE: &str = "(generated code)";

/// The start of some source, on one line.
fn excerpt(text: &str) -> String {
    let start = text.trim_start().chars().take(LINE_LIMIT);
    let start: String = start.take_while(|c| !matches!(c, '\n' | '\r')).collect();
    start.trim_end().to_owned()
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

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
    pub findings: Vec<FindingRow>,
    pub expressions: Vec<ExpressionRow>,
    pub areas: Vec<AreaRow>,
    pub natives: Vec<NativeRow>,
    pub command: Vec<String>,
    pub isa: &'static str,
    pub rate: u32,
    /// If samples do not stand for time: how many events each stands for.
    pub period: Option<u64>,
    pub counters: Vec<CounterRow>,
    /// It is of another program, of which only stacks are known.
    pub foreign: bool,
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
    /// With the functions that it called.
    pub total: u64,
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

/// The innermost expression or statement that an instruction was compiled from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExpressionRow {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// Counted as for a line.
    #[serde(rename = "self")]
    pub own: u64,
    /// With the functions that it called.
    pub total: u64,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CounterRow {
    pub event: String,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FindingRow {
    pub kind: FindingKind,
    /// In samples. It is an estimate.
    pub cost: u64,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The source line.
    pub text: String,
    pub cause: String,
    /// What to change.
    pub advice: &'static str,
    pub details: Vec<String>,
}

/// An enum whose variants have the names that reports show.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum $name {
            $(#[serde(rename = $text)] $variant,)*
        }

        impl $name {
            pub const ALL: [$name; [$($text),*].len()] = [$($name::$variant),*];

            pub fn name(self) -> &'static str {
                [$($text),*][self as usize]
            }
        }
    };
}

named! {
    FindingKind {
        Deopt "deopt",
        DeoptLoop "deopt loop",
        Baseline "stayed in the baseline",
        Megamorphic "megamorphic access",
        Dictionary "dictionary object",
        NotInlined "call not inlined",
        HoleyArray "holey array",
        Collector "collector pressure",
    }
}

named! {
    /// Every sample is in exactly one area. Those of another program are `Generated` or `Native`.
    Area {
        Optimized "optimized",
        Baseline "baseline",
        Stubs "stubs",
        Runtime "runtime",
        Builtins "builtins",
        Collector "collector",
        Compiler "compiler",
        Profiler "profiler",
        Generated "generated",
        Native "native",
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
        while let Some((time, record)) = reader.next_record()? {
            tally.add(time, record);
        }
        Ok(tally.report())
    }

    /// What [`Report::amount`] counts.
    pub fn unit(&self) -> &str {
        if self.period.is_some() {
            &self.source
        } else {
            "ms"
        }
    }

    /// The time, or the events, that so many samples stand for.
    pub fn amount(&self, samples: u64) -> f64 {
        let each = self
            .period
            .map_or(1000.0 / f64::from(self.rate.max(1)), |period| period as f64);
        samples as f64 * each
    }
}
