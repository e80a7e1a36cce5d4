//! Why a trace cannot be read.

use crate::VERSION;
use std::{fmt, io};

#[derive(Debug)]
pub enum ReadError {
    Io(io::Error),
    Empty,
    /// It does not start as a trace does.
    Foreign,
    /// It ends before its first record is complete.
    TooShort,
    Newer {
        version: u32,
    },
    /// `offset` is that of the header or chunk in which the damage showed.
    Damaged {
        offset: u64,
        problem: &'static str,
    },
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::Io(error) => error.fmt(f),
            ReadError::Empty => f.write_str("the file is empty, not a hotstep trace"),
            ReadError::Foreign => f.write_str("not a hotstep trace: it lacks the signature of one"),
            ReadError::TooShort => f.write_str("the trace is cut short before its first record"),
            ReadError::Newer { version } => write!(
                f,
                "the trace has format version {version}, and this hotstep reads up to version \
                 {VERSION}: use a newer hotstep"
            ),
            ReadError::Damaged { offset, problem } => {
                write!(f, "the trace is damaged at byte {offset}: {problem}")
            }
        }
    }
}

impl std::error::Error for ReadError {}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        ReadError::Io(error)
    }
}
