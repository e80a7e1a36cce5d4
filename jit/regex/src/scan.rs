//! How a search passes over the places where no match can start.
//!
//! The code tests one unit against all that a window of the pattern's first units may be, and on a miss moves on by
//! the window's width. When that has gone on for a while and the pattern has a rare byte or a literal, `memchr` takes over.

use std::ops::RangeInclusive;

use memchr::memmem::Finder;

use crate::Encoding;
use crate::first::First;
use crate::plan::{Kind, Step};
use crate::set::CharSet;
use crate::syntax::{Assertion, Quantifier};

/// How far into a match the analysis looks.
const MAX_LEADING: u32 = 8;
/// How much a text's place in a match may vary. Each place that it leaves open is tried.
const MAX_SLACK: u32 = 16;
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

/// Adds to `units` what `step` may take at each of their places, if it starts between `earliest` and `latest`.
fn fill(units: &mut [First], step: &Step, mut earliest: u32, mut latest: u32) {
    if earliest as usize >= units.len() || step.max == 0 {
        return;
    }
    match &step.kind {
        Kind::Sequence(steps) => {
            for step in steps {
                fill(units, step, earliest, latest);
                (earliest, latest) = (earliest + step.min, latest.saturating_add(step.max));
            }
        }
        Kind::Choice(steps) => steps
            .iter()
            .for_each(|step| fill(units, step, earliest, latest)),
        Kind::Capture(_, body) => fill(units, body, earliest, latest),
        Kind::Repeat(_, body) => fill(
            units,
            body,
            earliest,
            latest.saturating_add(step.max - body.min),
        ),
        _ => {
            let places = units
                .iter_mut()
                .take(latest.saturating_add(step.max) as usize);
            places
                .skip(earliest as usize)
                .for_each(|unit| *unit = *unit | step.takes);
        }
    }
}

/// Adds the steps that every match takes, in order.
fn flatten<'a>(steps: &mut Vec<&'a Step>, step: &'a Step) {
    match &step.kind {
        Kind::Sequence(items) => items.iter().for_each(|item| flatten(steps, item)),
        Kind::Capture(_, body) => flatten(steps, body),
        _ => steps.push(step),
    }
}

/// The longest Latin-1 text that every match has near its start, and how near.
fn required_text(root: &Step) -> Option<(Vec<u8>, RangeInclusive<u32>)> {
    let byte = |step: &Step| u8::try_from(step.leading_unit()?.as_single()?).ok();
    let (mut steps, mut texts, mut earliest, mut latest) = (Vec::new(), Vec::new(), 0, 0);
    flatten(&mut steps, root);
    for part in steps.chunk_by(|a, b| byte(a).and(byte(b)).is_some()) {
        if latest - earliest > MAX_SLACK {
            break;
        }
        if part.len() > 1 {
            texts.push((
                part.iter()
                    .filter_map(|step| byte(step))
                    .collect::<Vec<_>>(),
                earliest..=latest,
            ));
        }
        earliest += part.iter().map(|step| step.min).sum::<u32>();
        latest += part.iter().map(|step| step.max).sum::<u32>();
    }
    texts.into_iter().max_by_key(|(text, _)| text.len())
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

/// Something that every match has, at one of `offsets` from its start.
pub struct Scanner {
    needle: Needle,
    offsets: RangeInclusive<u32>,
    encoding: Encoding,
}

impl Scanner {
    fn choose(root: &Step, units: &[First], encoding: Encoding) -> Option<Scanner> {
        if let Some((mut text, offsets)) = required_text(root) {
            if encoding == Encoding::Utf16 {
                text = text.into_iter().flat_map(|byte| [byte, 0]).collect();
            }
            let needle = Needle::Literal(Finder::new(&text).into_owned().into());
            return Some(Scanner {
                needle,
                offsets,
                encoding,
            });
        }
        let is_rare = |first: First| {
            !first.wide && (1..=3).contains(&first.bytes().count()) && frequency(first) < RARE
        };
        let candidates = (0..).zip(units).filter(|(_, first)| is_rare(**first));
        let (offset, first) = candidates.min_by_key(|(_, first)| frequency(**first))?;
        let needle = Needle::Bytes(first.bytes().collect());
        Some(Scanner {
            needle,
            offsets: offset..=offset,
            encoding,
        })
    }

    /// A place from `start` on before which no match starts. In UTF-16 the needle may be found astride two units,
    /// which only makes that place an early one.
    pub fn next(&self, bytes: &[u8], start: usize) -> Option<usize> {
        let shift = self.encoding.size_log2();
        let (earliest, latest) = (*self.offsets.start() as usize, *self.offsets.end() as usize);
        let rest = bytes.get((start + earliest) << shift..)?;
        let found = match &self.needle {
            Needle::Literal(finder) => finder.find(rest),
            Needle::Bytes(needles) => match needles[..] {
                [a] => memchr::memchr(a, rest),
                [a, b] => memchr::memchr2(a, b, rest),
                [a, b, c] => memchr::memchr3(a, b, c, rest),
                _ => unreachable!("there are one to three"),
            },
        };
        Some(start + (found? >> shift).saturating_sub(latest - earliest))
    }
}

/// The best window, if any is worth its test, and a scanner to go with it.
pub fn choose(root: &Step, encoding: Encoding) -> Option<(Window, Option<Scanner>)> {
    let mut units = vec![First::NOTHING; root.min.min(MAX_LEADING) as usize];
    fill(&mut units, root, 0, 0);
    // Assertions narrow the first.
    let head = units.first_mut()?;
    *head = *head & root.takes;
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
    Some((best?.1, Scanner::choose(root, &units, encoding)))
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
