//! What a recording holds beyond a profile: all that a replay needs, and what it checks itself against.
//!
//! Like those of `record`, these types are the file format.

use serde::{Deserialize, Serialize};

/// The engine's clock: the number of function entries, caught exceptions and backward jumps so far.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Tick(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// The same for two builds of the same source, whatever their ISA. Only those must make the same [`Decision`]s.
    /// It is empty if none were kept.
    pub build: String,
    /// The name of the script's source.
    pub path: String,
    pub argv: Vec<String>,
    pub tiering: Tiering,
    /// Zero for never.
    pub deopt_every: u64,
    pub gc_stress: bool,
    pub max_heap_bytes: u64,
    pub trace_deopt: bool,
    pub trace_calls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tiering {
    Baseline,
    Auto,
    Eager,
}

/// One input, or several equal ones in a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The ticks since the last one before it in its record, or else since the run began.
    pub wait: u64,
    pub question: Question,
    pub answer: Answer,
    /// How many more there are after the first, and the ticks from the first to the last.
    pub repeats: u64,
    pub length: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// `→ Number`: milliseconds since 1970.
    Now,
    /// `→ Number`: milliseconds since the run began.
    Elapsed,
    /// `→ Number`: the local zone's offset at the instant whose `f64` has these bits.
    ZoneOffset(u64),
    /// `→ Integers`: one, which seeds `Math.random`.
    Seed,
    /// `→ Done`. The text itself is not kept: a replay computes it.
    Output {
        is_error: bool,
        length: u64,
        checksum: u32,
    },
    /// `→ Integers`: the weak references that were cleared at the end of a job, by the order in which they were made.
    Losses,
    /// `→ Done`: the stack or the heap ran short, at that check of the library's or else at a function's entry.
    Shortage { check: Option<u64> },
    /// `→ Done`: the engine ended the process with this message.
    GaveUp(String),
    /// Any other request to the system, such as `open`, with its paths or names and its numbers.
    System {
        verb: String,
        names: Vec<String>,
        numbers: Vec<u64>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Done,
    Number(f64),
    Integers(Vec<u64>),
    Text(String),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    List(Vec<Item>),
    Module { path: String, format: String },
    TimeZone { offset: f64, abbreviation: String },
    Failed { code: String, message: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Number(f64),
    Text(String),
}

/// Where the run stood at the time of this record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub tick: Tick,
    /// The script's innermost function, if that is known.
    pub function: Option<String>,
}

/// Something that the JIT did, in terms that are the same on either ISA.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub tick: Tick,
    pub kind: DecisionKind,
    pub function: String,
    pub file: String,
    /// Of the function or, for a deopt, of the expression. They count from 1.
    pub line: u32,
    pub column: u32,
    /// A deopt's reason, or how many calls were inlined.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecisionKind {
    Optimized,
    Declined,
    Deopt,
}

/// A debugger's `set`, which a replay must repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// As the debugger prints it.
    pub moment: String,
    /// The selected frame, from the innermost.
    pub frame: u32,
    pub target: String,
    pub expression: String,
}
