//! Latin-1 subjects in the two bytes a unit that the matcher reads.
//!
//! Widening takes as long as the subject is, and a match may not. So the copies of long subjects are kept: a lexer
//! finds its input still there after it has tried other patterns on other strings, and so each rest that it cuts off.

use hotstep_runtime::{JsString, Rooted, Units, Vm};

/// Up to this length, widening again is faster than looking for the copy.
const SHORT: usize = 128;
const USUAL_COPIES: usize = 4;
/// A subject never takes the place of one that is more than this many times as long.
const MAX_RATIO: usize = 4;

pub struct Widened {
    short: Vec<u16>,
    /// The one used last is first.
    subjects: Rooted<JsString>,
    copies: Vec<Vec<u16>>,
}

fn widen(bytes: &[u8], copy: &mut Vec<u16>) {
    copy.clear();
    copy.extend(bytes.iter().map(|&byte| u16::from(byte)));
}

impl Widened {
    pub fn new(vm: &mut Vm) -> Widened {
        Widened {
            short: Vec::new(),
            subjects: vm.list(),
            copies: Vec::new(),
        }
    }

    #[inline]
    pub fn units(&mut self, vm: &mut Vm, subject: JsString) -> &[u16] {
        let bytes = match subject.units(vm) {
            Units::Wide(units) => return units,
            Units::Latin1(bytes) => bytes,
        };
        if bytes.len() <= SHORT {
            widen(bytes, &mut self.short);
            return &self.short;
        }
        let (place, start) = self
            .find(vm, bytes)
            .unwrap_or_else(|| (self.add(subject, bytes), 0));
        if place > 0 {
            self.subjects[..=place].rotate_right(1);
            self.copies[..=place].rotate_right(1);
        }
        &self.copies[0][start..start + bytes.len()]
    }

    /// The place of a subject that `bytes` are a part of, and where in it they start.
    fn find(&self, vm: &mut Vm, bytes: &[u8]) -> Option<(usize, usize)> {
        self.subjects.iter().enumerate().find_map(|(place, known)| {
            let Units::Latin1(known) = known.units(vm) else {
                return None;
            };
            let start = bytes.as_ptr().addr().checked_sub(known.as_ptr().addr())?;
            (start + bytes.len() <= known.len()).then_some((place, start))
        })
    }

    fn add(&mut self, subject: JsString, bytes: &[u8]) -> usize {
        let oldest = self
            .copies
            .iter()
            .rposition(|copy| copy.len() <= MAX_RATIO * bytes.len());
        let place = oldest
            .filter(|_| self.copies.len() >= USUAL_COPIES)
            .unwrap_or_else(|| {
                self.subjects.push(subject);
                self.copies.push(Vec::new());
                self.copies.len() - 1
            });
        self.subjects[place] = subject;
        widen(bytes, &mut self.copies[place]);
        place
    }
}
