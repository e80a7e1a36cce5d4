//! JavaScript's regular expressions, compiled to machine code. It knows no heap.
//!
//! [`Pattern::parse`] checks a pattern and reduces it to sets of characters (`syntax`). For each [`Encoding`] of
//! the subject, `plan` simplifies and analyses that, and `emit` writes a backtracking matcher, once for both ISAs.
//!
//! ```
//! use hotstep_regex::{Compiler, Encoding, Flags, Pattern, Scratch, Subject, Unwatched};
//!
//! let source: Vec<u16> = r"(\d+) apples".encode_utf16().collect();
//! let pattern = Pattern::parse(&source, Flags::default()).unwrap();
//! let matcher = Compiler::default().compile(&pattern, Encoding::Latin1).unwrap();
//! let mut scratch = Scratch::default();
//! let found = matcher.find(Subject::Latin1(b"all 12 apples"), 0, &mut scratch, &mut Unwatched);
//! assert_eq!(found.unwrap().unwrap().collect::<Vec<_>>(), [Some(4..13), Some(4..6)]);
//! ```

#![deny(unsafe_code)]

mod case;
mod compiler;
mod emit;
mod first;
mod flags;
mod frame;
mod matcher;
mod plan;
mod requests;
mod scan;
mod set;
mod syntax;

pub use compiler::{Compiler, Installed};
pub use flags::Flags;
pub use matcher::{MAX_STACK_BYTES, Matcher, Scratch, StackOverflow, Unwatched, Watcher};
pub use syntax::{Pattern, SyntaxError};

/// Every subject is shorter, so that any distance in one fits an instruction's displacement.
pub const LENGTH_LIMIT: u32 = 1 << 29;

/// How a subject's code units are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Latin1,
    Utf16,
}

impl Encoding {
    #[inline]
    fn size_log2(self) -> u8 {
        u8::from(self == Encoding::Utf16)
    }

    fn max_unit(self) -> u32 {
        match self {
            Encoding::Latin1 => 0xFF,
            Encoding::Utf16 => 0xFFFF,
        }
    }
}

/// The text to search.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Subject<'_> {
    #[inline]
    pub fn encoding(self) -> Encoding {
        match self {
            Subject::Latin1(_) => Encoding::Latin1,
            Subject::Utf16(_) => Encoding::Utf16,
        }
    }

    #[inline]
    fn len(self) -> usize {
        match self {
            Subject::Latin1(units) => units.len(),
            Subject::Utf16(units) => units.len(),
        }
    }

    #[inline]
    fn get(self, index: usize) -> Option<u32> {
        match self {
            Subject::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Subject::Utf16(units) => units.get(index).map(|&unit| unit.into()),
        }
    }

    /// The character whose surrogate pair `position` is inside.
    #[inline]
    fn pair_around(self, position: usize) -> Option<u32> {
        let trail = self
            .get(position)
            .filter(|unit| set::TRAILS.contains(unit))?;
        let lead = self.get(position.checked_sub(1)?)?;
        set::LEADS
            .contains(&lead)
            .then(|| (lead << 10) + trail - set::PAIR_BIAS)
    }
}
