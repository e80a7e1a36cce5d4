//! The words that a matcher's code shares with Rust. They are on the heap, since a pattern may need many.
//!
//! A position is a count of units from the subject's end, so it is never positive, and comparing it with a constant
//! tells whether enough units are left.

use crate::syntax::Group;

/// The index of a word in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub usize);

/// The end of a group that has not matched. Its start then means nothing.
pub const UNSET: isize = 1;

impl Slot {
    /// The position of the subject's start.
    pub const START: Slot = Slot(0);
    /// The address of a word that is all ones when the matcher should let an interrupt in.
    pub const ALARM: Slot = Slot(1);
    /// The backtrack stack grows upwards from its base. Below its limit there is room for any one record.
    pub const STACK_BASE: Slot = Slot(2);
    pub const STACK_LIMIT: Slot = Slot(3);
    /// What Rust needs to serve a request.
    pub const CALL: Slot = Slot(4);

    #[inline]
    pub const fn group_start(group: Group) -> Slot {
        Slot(5 + 2 * group as usize)
    }

    #[inline]
    pub const fn group_end(group: Group) -> Slot {
        Slot(Slot::group_start(group).0 + 1)
    }
}

/// The registers that outlive a request, as the code saves them. Its frame record lies right above.
#[repr(C, align(16))]
pub struct Saved {
    pub frame: *mut isize,
    pub end: usize,
    pub position: isize,
    pub tables: usize,
    pub stack: usize,
    /// Where the request was made.
    pub origin: usize,
}

/// What the code returns.
pub const NO_MATCH: usize = 0;
pub const MATCH: usize = 1;
pub const OVERFLOW: usize = 2;
