//! What a matcher's code leaves to Rust.

use std::ops::Range;

use crate::Subject;
use crate::case::Folding;
use crate::scan::Scanner;
use crate::syntax::Group;

pub enum Request {
    /// The alarm is set, or the backtrack stack is full. It is refused if the stack cannot grow.
    Attend,
    /// Move to where a match may start. It is refused if there is no such place.
    Scan(Scanner),
    /// Move over a group's text. It is refused if that is not next.
    Reference(Reference),
}

/// A reference that must compare characters, not units.
pub struct Reference {
    pub group: Group,
    pub folding: Option<Folding>,
    pub has_pairs: bool,
    pub backward: bool,
}

impl Reference {
    /// Where it ends, if it matches at `position`. Folding changes no character's length.
    pub fn follow(
        &self,
        subject: Subject,
        captured: Range<usize>,
        position: usize,
    ) -> Option<usize> {
        let (start, end) = match self.backward {
            true => (position.checked_sub(captured.len())?, position),
            false => (position, position + captured.len()),
        };
        let pair = |position| subject.pair_around(position).filter(|_| self.has_pairs);
        if end > subject.len() || pair(start).or(pair(end)).is_some() {
            return None;
        }
        let canonical = |index: usize| {
            let code = pair(index).or(pair(index + 1)).or(subject.get(index))?;
            Some(self.folding.map_or(code, |folding| folding.canonical(code)))
        };
        let is_same = captured
            .zip(start..end)
            .all(|(a, b)| canonical(a) == canonical(b));
        is_same.then_some(if self.backward { start } else { end })
    }
}
