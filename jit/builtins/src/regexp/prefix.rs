//! Where a match cannot start. On UTF-16, regress runs its interpreter at every position, which was 70% of the time
//! of Octane's regexp; this rules most positions out with one table lookup each.
//!
//! The pattern is walked with the set of offsets into a match that each term can stand at, and each term marks the
//! units that it allows there. What is not understood allows everything, so no match is ever missed.

use oxc_allocator::Allocator;
use oxc_regular_expression::ast::{
    BoundaryAssertionKind, CharacterClassContents, CharacterClassEscapeKind, Disjunction,
    Quantifier, Term,
};
use oxc_regular_expression::{LiteralParser, Options};

use hotstep_runtime::is_white_space;

use super::Flags;
use super::rewrite::overlooked;

/// A set of offsets, one bit each. [`BEYOND`] stands for all from [`LENGTH`] on.
type Offsets = u16;

const LENGTH: u32 = 8;
const BEYOND: Offsets = 1 << LENGTH;
/// Nested quantifiers multiply the walk.
const MAX_STEPS: u32 = 10_000;
/// The table's entry for all units above Latin-1.
const WIDE: usize = 256;

/// What the first units of a match can be.
struct Table {
    /// For each unit, the offsets at which it can stand.
    offsets: [u8; WIDE + 1],
    /// How many units every match has, up to [`LENGTH`]; none if nothing can match.
    length: Option<usize>,
}

pub struct Prefix {
    at_start: Table,
    /// Where `^` fails, unless the pattern is multiline.
    elsewhere: Table,
}

impl Table {
    fn allowed(&self, unit: u16) -> u8 {
        self.offsets[usize::from(unit).min(WIDE)]
    }

    fn admits(&self, text: &[u16]) -> bool {
        let first = self.length.and_then(|length| text.get(..length));
        first.is_some_and(|first| {
            (0..)
                .zip(first)
                .all(|(at, &unit)| self.allowed(unit) & 1 << at != 0)
        })
    }

    /// Shift-and: bit `n` of the state says that the last `n + 1` units could start a match.
    fn search(&self, text: &[u16]) -> Option<usize> {
        let Some(last) = self.length?.checked_sub(1) else {
            return Some(0);
        };
        let mut state = 0;
        let end = text.iter().position(|&unit| {
            state = (state << 1 | 1) & self.allowed(unit);
            state & 1 << last != 0
        });
        Some(end? - last)
    }
}

impl Prefix {
    /// regress has accepted the pattern, so it is not deeply nested. The error is a mistake that regress overlooked.
    pub fn of(pattern: &[u32], flags: Flags) -> Result<Prefix, &'static str> {
        let mut source = String::new();
        for &code in pattern {
            match char::from_u32(code) {
                Some(character) => source.push(character),
                None => source += &format!("\\u{code:04X}"),
            }
        }
        let (arena, letters) = (Allocator::default(), flags.letters());
        let pattern =
            LiteralParser::new(&arena, &source, Some(&letters), Options::default()).parse();
        if let Some(reason) = pattern
            .as_ref()
            .err()
            .and_then(|error| overlooked(&error.message))
        {
            return Err(reason);
        }
        let table = |is_at_start| {
            let mut walk = Walk {
                flags,
                is_at_start,
                offsets: [0; WIDE + 1],
                steps: 0,
            };
            let ends = match &pattern {
                Ok(pattern) => walk.disjunction(&pattern.body, 1),
                Err(_) => walk.anything(1),
            };
            Table {
                offsets: walk.offsets,
                length: (ends != 0).then_some(ends.trailing_zeros() as usize),
            }
        };
        Ok(Prefix {
            at_start: table(true),
            elsewhere: table(false),
        })
    }

    fn table(&self, at: usize) -> &Table {
        if at == 0 {
            &self.at_start
        } else {
            &self.elsewhere
        }
    }

    pub fn admits(&self, text: &[u16], at: usize) -> bool {
        self.table(at).admits(&text[at..])
    }

    pub fn may_be_empty(&self, at: usize) -> bool {
        self.table(at).length == Some(0)
    }

    /// The first position from `start` on that is not ruled out.
    pub fn next_candidate(&self, text: &[u16], start: usize) -> Option<usize> {
        if start == 0 && self.admits(text, 0) {
            return Some(0);
        }
        let start = start.max(1);
        Some(start + self.elsewhere.search(text.get(start..)?)?)
    }
}

/// Each method takes the offsets at which a term can start, and gives those at which it can end.
struct Walk {
    flags: Flags,
    is_at_start: bool,
    offsets: [u8; WIDE + 1],
    steps: u32,
}

fn escape_has(kind: CharacterClassEscapeKind, byte: u8) -> bool {
    let is_word = byte.is_ascii_alphanumeric() || byte == b'_';
    match kind {
        CharacterClassEscapeKind::D => byte.is_ascii_digit(),
        CharacterClassEscapeKind::NegativeD => !byte.is_ascii_digit(),
        CharacterClassEscapeKind::S => is_white_space(byte.into()),
        CharacterClassEscapeKind::NegativeS => !is_white_space(byte.into()),
        CharacterClassEscapeKind::W => is_word,
        CharacterClassEscapeKind::NegativeW => !is_word,
    }
}

/// The other kinds of item need a Unicode flag.
fn item_has(item: &CharacterClassContents, byte: u8) -> bool {
    match item {
        CharacterClassContents::Character(character) => character.value == byte.into(),
        CharacterClassContents::CharacterClassRange(range) => {
            (range.min.value..=range.max.value).contains(&byte.into())
        }
        CharacterClassContents::CharacterClassEscape(escape) => escape_has(escape.kind, byte),
        _ => unreachable!("Unicode classes are not walked"),
    }
}

impl Walk {
    fn disjunction(&mut self, disjunction: &Disjunction, starts: Offsets) -> Offsets {
        disjunction.body.iter().fold(0, |ends, alternative| {
            ends | alternative
                .body
                .iter()
                .fold(starts, |at, term| self.term(term, at))
        })
    }

    fn term(&mut self, term: &Term, starts: Offsets) -> Offsets {
        if starts & !BEYOND == 0 {
            return starts;
        }
        self.steps += 1;
        match term {
            _ if self.steps > MAX_STEPS => self.anything(starts),
            Term::BoundaryAssertion(assertion)
                if assertion.kind == BoundaryAssertionKind::Start
                    && !self.flags.has(Flags::MULTILINE) =>
            {
                starts & Offsets::from(self.is_at_start)
            }
            Term::BoundaryAssertion(_) | Term::LookAroundAssertion(_) => starts,
            Term::Quantifier(quantifier) => self.repetition(quantifier, starts),
            Term::CapturingGroup(group) => self.disjunction(&group.body, starts),
            Term::IgnoreGroup(group) if group.modifiers.is_none() => {
                self.disjunction(&group.body, starts)
            }
            Term::IgnoreGroup(_) | Term::IndexedReference(_) | Term::NamedReference(_) => {
                self.anything(starts)
            }
            Term::CharacterClass(class) if class.strings => self.anything(starts),
            _ if self.flags.is_unicode() => {
                let after_first = self.unit(starts, true, |_| true);
                self.anything(after_first)
            }
            Term::Character(character) => self.unit(starts, character.value > 0xFF, |byte| {
                character.value == byte.into()
            }),
            Term::CharacterClassEscape(escape) => {
                self.unit(starts, true, |byte| escape_has(escape.kind, byte))
            }
            Term::CharacterClass(class) => self.unit(starts, true, |byte| {
                class.body.iter().any(|item| item_has(item, byte)) != class.negative
            }),
            Term::Dot(_) | Term::UnicodePropertyEscape(_) => self.unit(starts, true, |_| true),
        }
    }

    /// After more than [`LENGTH`] rounds, no new offset can come up.
    fn repetition(&mut self, quantifier: &Quantifier, starts: Offsets) -> Offsets {
        let rounds = |count: u64| 0..count.min(u64::from(LENGTH) + 1);
        let mut ends = rounds(quantifier.min).fold(starts, |at, _| self.term(&quantifier.body, at));
        let mut fresh = ends;
        for _ in rounds(quantifier.max.unwrap_or(u64::MAX) - quantifier.min) {
            fresh = self.term(&quantifier.body, fresh) & !ends;
            ends |= fresh;
        }
        ends
    }

    /// Without a Unicode flag, only an ASCII letter has the case of one.
    fn unit(&mut self, starts: Offsets, may_be_wide: bool, has: impl Fn(u8) -> bool) -> Offsets {
        let ignores_case = self.flags.has(Flags::IGNORE_CASE);
        for byte in 0..=u8::MAX {
            let has_other_case =
                || !byte.is_ascii() || (byte.is_ascii_alphabetic() && has(byte ^ 0x20));
            if has(byte) || (ignores_case && has_other_case()) {
                self.offsets[usize::from(byte)] |= starts as u8;
            }
        }
        if may_be_wide || ignores_case {
            self.offsets[WIDE] |= starts as u8;
        }
        (starts & !BEYOND) << 1 | starts & BEYOND
    }

    /// Any units, or none.
    fn anything(&mut self, starts: Offsets) -> Offsets {
        let ends = Offsets::MAX << starts.trailing_zeros() & (2 * BEYOND - 1);
        self.offsets
            .iter_mut()
            .for_each(|offsets| *offsets |= ends as u8);
        ends
    }
}
