//! What a trace holds. These types are the file format, version 1.
//!
//! They are encoded by position, so a released one never changes: no field or variant is inserted,
//! removed, reordered or retyped. New data is a new variant at the end of [`Record`], with a new
//! version number. For the same reason they use no type of the engine's.

use crate::{Decision, Edit, Progress, Recording, SourceMap};
use serde::{Deserialize, Serialize};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index!(
    /// Counts the trace's [`Record::Source`]s from 0.
    SourceIndex
);
index!(
    /// Counts the trace's [`Record::Function`]s from 0.
    FunctionIndex
);
index!(
    /// Counts the trace's [`Record::Code`]s from 0.
    CodeIndex
);
index!(
    /// Counts the trace's [`Record::Builtin`]s from 0.
    BuiltinIndex
);
index!(
    /// An index into [`Code::frames`].
    FrameIndex
);

/// Microseconds of wall time since the run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Micros(pub u64);

/// Records are in the order in which things happened, and name only what earlier ones introduced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    /// The first record.
    Start(Start),
    Source(Source),
    Function(Function),
    /// From here on, its addresses mean this code and no earlier one.
    Code(Code),
    /// Names addresses outside generated code, before the first sample that has one of them.
    Symbol(Symbol),
    /// A function of the engine's library that is not written in JavaScript.
    Builtin {
        name: String,
    },
    Samples(Samples),
    Deopt(Deopt),
    /// Optimized code will not be entered again.
    Invalidated {
        code: CodeIndex,
        cause: String,
    },
    /// The optimizer would not compile a function.
    Declined {
        function: FunctionIndex,
        why: String,
    },
    Collected {
        full: bool,
        live_bytes: u64,
    },
    /// The last record. A trace without one was cut.
    End(Ending),
    /// An operation has left the fast paths, or the optimizer could not make it fast.
    SlowSite {
        function: FunctionIndex,
        span: Span,
        cause: SlowCause,
    },
    /// How often a hardware or kernel event happened in the whole run.
    Counted {
        event: String,
        total: u64,
    },
    /// Code of another program. From here on, its addresses mean it and no earlier code.
    Foreign(Foreign),
    SourceMap(SourceMap),
    /// It comes before the first record that has one of its addresses.
    Excerpt(Excerpt),
    /// The trace is a recording. This follows [`Record::Start`].
    Recording(Recording),
    /// Some [`Run`](crate::Run)s of inputs, one after another.
    Inputs(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Every input from before this tick is in an earlier record.
    Progress(Progress),
    Decision(Decision),
    Edit(Edit),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SlowCause {
    /// Each shape in words, with the return address of the code that first made it, or zero.
    Megamorphic(Vec<(String, u64)>),
    Dictionary,
    Holes,
    SparseArray,
    /// The names of the first two functions that a call went to.
    ManyCallees([String; 2]),
    NotInlined {
        callee: String,
        why: String,
    },
}

/// A function of another process, as its symbol table, perf map or jitdump describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Foreign {
    pub address: u64,
    pub size: u64,
    pub name: String,
    /// It was made by a JIT, and not loaded from a file.
    pub generated: bool,
    /// The file and line at which it is defined.
    pub home: Option<(String, u32)>,
    /// Offsets, each with the file and line that hold up to the next.
    pub lines: Vec<(u32, (String, u32))>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The version of the program that wrote the trace.
    pub writer: String,
    /// The script and its arguments.
    pub command: Vec<String>,
    /// What triggered the samples: `cycles`, `cpu-clock`, `timer`, or the name of another event.
    pub sample_source: String,
    /// Samples for each second of CPU time, as asked of that source.
    pub rate: u32,
    /// If samples do not stand for time: how many events each stands for. `rate` is then zero.
    pub period: Option<u64>,
    /// Why no better source or higher rate was used.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited { status: i32 },
    Signalled { signal: i32 },
}

/// A range of bytes in a source's UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceKind {
    Script,
    Eval,
    /// Part of the engine's library.
    Builtin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub kind: SourceKind,
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub source: SourceIndex,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CodeKind {
    Stubs,
    Baseline,
    Optimized,
    /// A regular expression. It has one entry in [`Code::stubs`], which names it.
    Pattern,
}

/// An expression or statement of the function in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub frame: FrameIndex,
    pub span: Span,
}

/// The function that was compiled, or one inlined copy of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: FunctionIndex,
    /// The call that was inlined, in an earlier frame.
    pub call: Option<Position>,
}

/// A check in optimized code, or a call after which that code may be left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub offset: u32,
    pub reason: String,
    pub position: Position,
}

/// A piece of machine code. Its instructions follow as [`Excerpt`]s, as far as they are needed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub kind: CodeKind,
    pub address: u64,
    pub size: u32,
    /// Each holds from its offset to the next.
    pub stubs: Vec<(u32, String)>,
    pub frames: Vec<Frame>,
}

/// Some whole instructions of a [`Code`]. All offsets count from that code's start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub code: CodeIndex,
    pub offset: u32,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Each holds from its offset to the next.
    pub positions: Vec<(u32, Position)>,
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub address: u64,
    pub size: u64,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    /// How many more were due since the last batch, and could not be taken.
    pub lost: u64,
    pub samples: Vec<Sample>,
}

/// What the engine was busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    /// Generated code, or the runtime on its behalf.
    Script,
    Builtin(BuiltinIndex),
    /// Parsing or compiling, in any tier.
    Compiler,
    Collector,
    /// Writing this trace.
    Profiler,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub time: Micros,
    pub activity: Activity,
    /// The instruction that was about to run.
    pub pc: u64,
    /// The stack starts with so many of the outermost callers of the previous sample.
    pub shared: u32,
    /// The rest of its return addresses, outermost first.
    pub callers: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deopt {
    pub code: CodeIndex,
    /// Which of that code's exits, counted from 0.
    pub exit: u32,
    /// The code was given up during a call, as opposed to failing a guard.
    pub lazy: bool,
    pub reason: String,
    /// The function that holds the expression, be it inlined or not.
    pub function: FunctionIndex,
    pub span: Span,
    pub detail: String,
}
