//! What a session answers. The field names are those of `--json`, which scripts rely on: add, but never rename.
//!
//! Strings hold the script's text as it is. Whoever shows them on a terminal passes them through [`crate::printable`].

use serde::{Deserialize, Serialize};

use crate::{FunctionSummary, Listing, RebuiltFrame};

/// All kinds of breakpoints count together, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BreakpointId(pub u32);

/// Tells sources apart, as their names do not: every `eval` makes one. A source map's originals have keys too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceKey(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Message {
    Event(Event),
    Reply(Reply),
    Error { error: String },
}

impl Message {
    pub fn ends_command(&self) -> bool {
        !matches!(
            self,
            Message::Event(
                Event::Output { .. } | Event::Log { .. } | Event::Notice { .. } | Event::Jit(_)
            )
        )
    }
}

impl From<Result<Reply, String>> for Message {
    fn from(answer: Result<Reply, String>) -> Message {
        answer.map_or_else(|error| Message::Error { error }, Message::Reply)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Stopped(Box<Stop>),
    Output {
        stream: Stream,
        text: String,
    },
    /// A logpoint's.
    Log {
        text: String,
        #[serde(flatten)]
        hit: Option<crate::Hit>,
    },
    /// The debugger's own, such as that a watchpoint has ended.
    Notice {
        text: String,
    },
    /// Sent only to a front end that shows them.
    Jit(JitEvent),
    Exited(Exit),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "lowercase")]
pub enum Reply {
    Break(Breakpoint),
    Catch(Breakpoint),
    Log(Breakpoint),
    Ignore(Breakpoint),
    Skip(Breakpoint),
    Watch {
        #[serde(flatten)]
        breakpoint: Breakpoint,
        value: String,
    },
    Display {
        #[serde(flatten)]
        breakpoint: Breakpoint,
        value: String,
    },
    Set {
        target: String,
        value: String,
        /// The functions of the optimized frames that go on in the baseline, innermost first.
        deoptimized: Vec<String>,
    },
    Peek(Member),
    Open {
        members: Vec<Member>,
    },
    Registers {
        registers: Vec<Register>,
    },
    Pc {
        pc: String,
        /// The code or stub that holds it, and how far in.
        code: String,
        offset: u32,
        /// Its expression, then the inlined calls that lead there.
        frames: Vec<Frame>,
    },
    Delete {
        deleted: Vec<BreakpointId>,
    },
    #[serde(rename = "info")]
    Breakpoints {
        breakpoints: Vec<Breakpoint>,
    },
    Backtrace {
        frames: Vec<Frame>,
        /// How many there are in all.
        depth: usize,
        /// The async functions that wait for the outermost frame, nearest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        awaiters: Vec<Awaiter>,
    },
    Frame {
        index: usize,
        frame: Frame,
        slots: Vec<Slot>,
    },
    Print {
        value: String,
    },
    Disasm {
        function: String,
        tier: Tier,
        isa: String,
        lines: Vec<CodeLine>,
    },
    Deopts {
        deopts: Vec<DeoptSite>,
    },
    Function(FunctionSummary),
    Bytecode(Listing),
    Ir(Listing),
    Landing {
        /// Innermost first.
        frames: Vec<RebuiltFrame>,
    },
    List {
        file: String,
        lines: Vec<SourceLine>,
    },
    Source {
        source: SourceKey,
        lines: Vec<String>,
    },
    Bookmark(crate::Bookmark),
    Bookmarks {
        bookmarks: Vec<crate::Bookmark>,
    },
    Hits {
        count: u64,
    },
    Timeline(crate::Timeline),
    Save {
        path: String,
    },
    Survey {
        found: crate::Found,
    },
    Help {
        text: String,
    },
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// After a signal, 128 and its number, as in a shell.
    pub code: i32,
    /// What killed the script's process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub reason: StopReason,
    /// Names this point of the run.
    pub moment: String,
    /// At the end: the status with which the replay would exit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    /// None if an interrupt found the event loop waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deopt: Option<DeoptCause>,
    /// What is being thrown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakpoint: Option<BreakpointId>,
    /// What else the user should know, such as that a condition threw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub displays: Vec<Displayed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// The one that runs next, after `stepi` and at a breakpoint on a pc.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<CodeLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StopReason {
    Entry,
    Debugger,
    Breakpoint,
    Watchpoint,
    Step,
    Deopt,
    Exception,
    Interrupt,
    /// Of a recording, or of the past of a live run.
    Start,
    End,
}

/// The first line of a span with what stands around it, cut to a length that can be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub span: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeoptCause {
    pub reason: String,
    /// `eager` or `lazy`.
    pub kind: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Baseline,
    Optimized,
}

/// Lines and columns count from 1, columns in UTF-16 code units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub source: SourceKey,
    pub line: u32,
    pub column: u32,
}

/// One activation of a function, whether or not it has a machine frame of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    #[serde(flatten)]
    pub start: Position,
    pub end_line: u32,
    /// Just past the span.
    pub end_column: u32,
    pub tier: Tier,
    pub inlined: bool,
    pub pc: String,
    /// Where it is in the text that runs, if a source map gave the other place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generated: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SlotKind {
    Receiver,
    Parameter,
    Local,
    Context,
    Stack,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub name: String,
    pub kind: SlotKind,
    #[serde(flatten)]
    pub content: Content,
    /// A register, a stack slot, `constant` and so on.
    pub location: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<Openable>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Value(String),
    /// Why there is no value.
    Unavailable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub kind: BreakpointKind,
    /// Where it was asked to be, for the kinds that have a place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// What it logs, watches, displays or skips.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The statements that it is on. A breakpoint that has none yet is pending.
    pub positions: Vec<Position>,
    pub hits: u64,
    /// How many of its next hits are let pass.
    pub ignore: u64,
    /// Why it is not where it was asked to be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BreakpointKind {
    Break,
    Log,
    Watch,
    Display,
    Deopt,
    Throw,
    Uncaught,
    Skip,
}

/// Of a watched expression.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub expression: String,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Displayed {
    pub id: BreakpointId,
    pub expression: String,
    pub value: String,
}

/// An async function, at its `await`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awaiter {
    pub function: String,
    #[serde(flatten)]
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Register {
    pub name: String,
    /// Its bits, in hexadecimal.
    pub value: String,
    /// The slots that are in it, or its fixed job.
    pub holds: Vec<String>,
}

/// Names an object until the script goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectKey(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Openable {
    pub key: ObjectKey,
    /// An array's length.
    pub items: Option<u32>,
}

/// Something inside an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// Whether `object[name]` reads it.
    pub is_property: bool,
    #[serde(flatten)]
    pub content: Content,
    pub object: Option<Openable>,
}

/// The deopts of one expression for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeoptSite {
    pub function: String,
    #[serde(flatten)]
    pub position: Position,
    pub reason: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JitEvent {
    pub kind: JitEventKind,
    pub function: String,
    pub position: Position,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JitEventKind {
    Optimized,
    Declined,
    Invalidated,
    Deopt,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub line: u32,
    pub text: String,
    /// The selected frame is on it.
    pub current: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeLine {
    pub kind: CodeLineKind,
    /// Of an instruction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    pub text: String,
    /// The selected frame's pc is here.
    pub current: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CodeLineKind {
    Instruction,
    /// The source of the instructions that follow.
    Source,
    Label,
    /// A way out of optimized code, with its reason.
    Guard,
    /// The compiler's comments, stop sites, safepoints and frame states.
    Comment,
}
