//! How a search passes over the places where no match can start.
//!
//! The code tests one unit against all that a window of the pattern's first units may be, and on a miss moves on by
//! the window's width. When that has gone on for a while and the pattern has a rare byte or a literal, `memchr` takes over.

use memchr::memmem::Finder;

use crate::Encoding;
use crate::first::First;
use crate::plan::{Kind, Step};
use crate::set::CharSet;
use crate::syntax::{Assertion, Quantifier};

/// How far into a match the analysis looks.
const MAX_LEADING: usize = 12;
/// Frequencies are in thousandths.
const ALWAYS: u32 = 1000;
/// A hit is a mispredicted branch and an attempt, which take about as long as so many misses.
const HIT_COST: u32 = 12;
/// A call of `memchr` pays only for bytes that are rarer than this.
const RARE: u32 = 25;

/// A guess at how often a unit of ordinary text is one of these.
fn frequency(first: First) -> u32 {
    let of = |byte| match byte {
        b' ' => 130,
        b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 50,
        b'a'..=b'z' | b'\n' => 15,
        b'0'..=b'9' | b'.' | b',' => 7,
        b'!'..=b'~' => 3,
        _ => 0,
    };
    (first.bytes().map(of).sum::<u32>() + 50 * u32::from(first.wide)).min(ALWAYS)
}

/// Adds what the units of a match may be, as far as their places are known. True if that is to its end.
fn extend(units: &mut Vec<First>, step: &Step) -> bool {
    if units.len() >= MAX_LEADING {
        return false;
    }
    match &step.kind {
        _ if step.max == 0 => true,
        Kind::Sequence(steps) => steps.iter().all(|step| extend(units, step)),
        Kind::Capture(_, body) => extend(units, body),
        Kind::Repeat(Quantifier { min, max, .. }, body) => {
            (0..*min).all(|_| extend(units, body)) && *max == Some(*min)
        }
        Kind::Choice(steps) => {
            let mut merged = vec![First::NOTHING; (step.min as usize).min(MAX_LEADING)];
            for alternative in steps {
                let mut own = Vec::new();
                extend(&mut own, alternative);
                merged.truncate(own.len());
                merged
                    .iter_mut()
                    .zip(own)
                    .for_each(|(all, own)| *all = *all | own);
            }
            units.extend(&merged);
            merged.len() == step.max as usize
        }
        _ => {
            units.extend((step.min > 0).then_some(step.takes));
            step.max == 1
        }
    }
}

/// If the unit at `last` from a place is not among `units`, no match starts at any of the next `width` places.
pub struct Window {
    pub last: u32,
    pub width: u32,
    pub units: First,
}

enum Needle {
    Bytes(Vec<u8>),
    Literal(Box<Finder<'static>>),
}

/// Something that every match has, `offset` units from its start.
pub struct Scanner {
    needle: Needle,
    offset: usize,
    encoding: Encoding,
}

impl Scanner {
    fn choose(units: &[First], encoding: Encoding) -> Option<Scanner> {
        let few = |first: &First, most| !first.wide && (1..=most).contains(&first.bytes().count());
        let literal = |start: usize| units[start..].iter().take_while(|first| few(first, 1));
        let offset = (0..units.len())
            .rev()
            .max_by_key(|&start| literal(start).count())?;
        if literal(offset).count() > 1 {
            let bytes = literal(offset).flat_map(|first| first.bytes());
            let bytes: Vec<_> = bytes
                .flat_map(|byte| [byte, 0].into_iter().take(1 << encoding.size_log2()))
                .collect();
            let needle = Needle::Literal(Finder::new(&bytes).into_owned().into());
            return Some(Scanner {
                needle,
                offset,
                encoding,
            });
        }
        let candidates = units
            .iter()
            .enumerate()
            .filter(|(_, first)| few(first, 3) && frequency(**first) < RARE);
        let (offset, first) = candidates.min_by_key(|(_, first)| frequency(**first))?;
        Some(Scanner {
            needle: Needle::Bytes(first.bytes().collect()),
            offset,
            encoding,
        })
    }

    /// A place from `start` on before which no match starts. In UTF-16 the needle may be found astride two units,
    /// which only makes that place an early one.
    pub fn next(&self, bytes: &[u8], start: usize) -> Option<usize> {
        let shift = self.encoding.size_log2();
        let rest = bytes.get((start + self.offset) << shift..)?;
        let found = match &self.needle {
            Needle::Literal(finder) => finder.find(rest),
            Needle::Bytes(needles) => match needles[..] {
                [a] => memchr::memchr(a, rest),
                [a, b] => memchr::memchr2(a, b, rest),
                [a, b, c] => memchr::memchr3(a, b, c, rest),
                _ => unreachable!("there are one to three"),
            },
        };
        Some(start + (found? >> shift))
    }
}

/// The best window, if any is worth its test, and a scanner to go with it.
pub fn choose(root: &Step, encoding: Encoding) -> Option<(Window, Option<Scanner>)> {
    let (mut units, first) = (Vec::new(), root.first(First::ANYTHING));
    if root.min == 0 {
        return None;
    }
    extend(&mut units, root);
    match units.first_mut() {
        Some(head) => *head = *head & first,
        None => units.push(first),
    }
    let frequencies: Vec<_> = units.iter().map(|&first| frequency(first)).collect();
    let mut best: Option<(u32, Window)> = None;
    for last in 0..units.len() {
        let (mut all, mut hits) = (First::NOTHING, 0);
        for (width, index) in (1..).zip((0..=last).rev()) {
            if all | units[index] != all {
                (all, hits) = (all | units[index], hits + frequencies[index]);
            }
            if hits >= ALWAYS {
                break;
            }
            // What it takes to pass a thousand places.
            let cost = ALWAYS * (ALWAYS + HIT_COST * hits) / (hits + (ALWAYS - hits) * width);
            if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                best = Some((
                    cost,
                    Window {
                        last: last as u32,
                        width,
                        units: all,
                    },
                ));
            }
        }
    }
    Some((best?.1, Scanner::choose(&units, encoding)))
}

/// Whether every match begins with `^`, or ends with `$`, as `anchor` says.
pub fn is_anchored(step: &Step, anchor: Assertion) -> bool {
    match &step.kind {
        Kind::Assertion(assertion) => *assertion == anchor,
        Kind::Sequence(steps) => {
            let edge = if anchor == Assertion::Start {
                steps.first()
            } else {
                steps.last()
            };
            edge.is_some_and(|step| is_anchored(step, anchor))
        }
        Kind::Choice(steps) => steps.iter().all(|step| is_anchored(step, anchor)),
        Kind::Capture(_, body) => is_anchored(body, anchor),
        _ => false,
    }
}

/// The `x` of a pattern that begins with `x*` or `x+`. An attempt that fails has then tried every end of that run, so
/// no match starts inside it, unless a reference can tell where the attempt began.
pub fn leading_run(step: &Step) -> Option<&CharSet> {
    match &step.kind {
        Kind::Repeat(Quantifier { max: None, .. }, body) => match &body.kind {
            Kind::Unit(set) => Some(set),
            _ => None,
        },
        Kind::Capture(_, body) => leading_run(body),
        Kind::Sequence(steps) => {
            let required = steps
                .iter()
                .take_while(|step| matches!(step.kind, Kind::Unit(_)))
                .count();
            let set = leading_run(steps.get(required)?)?;
            steps[..required]
                .iter()
                .all(|step| step.leading_unit() == Some(set))
                .then_some(set)
        }
        _ => None,
    }
}
