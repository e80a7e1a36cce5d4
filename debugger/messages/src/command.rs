//! What a front end can ask of a session.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{BreakpointId, SourceKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    Break {
        location: Location,
        condition: Option<String>,
    },
    CatchDeopt,
    /// These breakpoints; all, if the list is empty.
    Delete(Vec<BreakpointId>),
    Breakpoints,
    Resume(Motion),
    /// At most so many frames, from the innermost.
    Backtrace(Option<usize>),
    Frame(FrameChoice),
    /// The selected frame, with only as much of each value as fits a line, however large it is.
    Glance,
    Print(String),
    /// The code of the selected frame: all of it, or so many lines on each side of its pc.
    Disasm(Option<usize>),
    Deopts,
    /// The lines around a place; without one, those after the last listed, or around the selected frame.
    List(Option<Location>),
    /// A whole text, for a front end that scrolls in it.
    Source(SourceKey),
    Help(Option<String>),
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Motion {
    Continue,
    Step,
    Next,
    Finish,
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
