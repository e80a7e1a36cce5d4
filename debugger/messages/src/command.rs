//! What a front end can ask of a session.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{BreakpointId, BreakpointKind, ObjectKey, SourceKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    Break {
        location: Location,
        condition: Option<String>,
        /// Instead of stopping, it logs this text. See [`crate::pieces`].
        log: Option<String>,
    },
    /// `Deopt`, `Throw` or `Uncaught`.
    Catch(BreakpointKind),
    Watch(String),
    Display(String),
    /// Steps pass through the files that match, as they do through builtins.
    Skip(String),
    /// Lets so many of the next hits pass.
    Ignore(BreakpointId, u64),
    /// These breakpoints; all, if the list is empty.
    Delete(Vec<BreakpointId>),
    Breakpoints,
    Resume(Motion),
    Time(crate::TimeCommand),
    Restart,
    /// At most so many frames, from the innermost.
    Backtrace(Option<usize>),
    Frame(FrameChoice),
    /// As `Frame`, with only as much of each value as fits a line, however large it is, and with objects to open.
    Glance(FrameChoice),
    Print(String),
    /// As `Print`; but a value that can be read without running anything comes as it does from `Glance`.
    Peek(String),
    /// These items of an array, or else all the members that are no items.
    Open {
        object: ObjectKey,
        items: Option<Range<u32>>,
    },
    Set {
        target: String,
        expression: String,
    },
    Registers,
    /// Without an address, the selected frame's.
    Pc(Option<u64>),
    /// The code of the selected frame: all of it, or so many lines on each side of its pc.
    Disasm(Option<usize>),
    /// All the code that holds this address.
    DisasmAt(u64),
    Deopts,
    /// What the JIT knows of a function, and has made of it. A line stands for the innermost function that holds it.
    Study(Location, Aspect),
    /// At a deopt stop: the baseline frames that the optimized one becomes.
    Landing,
    /// The lines around a place; without one, those after the last listed, or around the selected frame.
    List(Option<Location>),
    /// A whole text, for a front end that scrolls in it.
    Source(SourceKey),
    Survey(crate::Survey),
    Help(Option<String>),
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Motion {
    Continue,
    Step,
    Next,
    Finish,
    /// One machine instruction. A call of a stub or of Rust counts as one, up to the next instruction of a function.
    Instruction,
    /// Goes on with the motion that an interrupt cut short.
    Proceed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameChoice {
    Selected,
    /// The innermost is 0.
    Index(usize),
    /// Towards the callers.
    Up(usize),
    Down(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    /// Tier history, inline caches and inlining.
    Summary,
    Bytecode,
    /// The optimizer's graph after the pass of this name, or after the last.
    Ir(Option<String>),
    /// Its latest machine code.
    Code,
}

/// A place in the program, as the user names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    /// Where the selected frame is.
    Here,
    Line {
        file: FileChoice,
        line: u32,
        column: Option<u32>,
    },
    Function(String),
    /// One instruction of one piece of code.
    Pc(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileChoice {
    /// That of the selected frame.
    Current,
    /// A path, or the end of one.
    Named(String),
    Loaded(SourceKey),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Here => f.write_str("here"),
            Location::Function(name) => f.write_str(name),
            Location::Pc(pc) => write!(f, "*{pc:#x}"),
            Location::Line { file, line, column } => {
                match file {
                    FileChoice::Named(name) => write!(f, "{name}:{line}")?,
                    FileChoice::Current | FileChoice::Loaded(_) => write!(f, "{line}")?,
                }
                column.map_or(Ok(()), |column| write!(f, ":{column}"))
            }
        }
    }
}
