//! `localeCompare`: Unicode's default order, as far as Latin script, digits and ASCII's punctuation go.

use std::cmp::Ordering;

use hotstep_runtime::{JsResult, Units, Value, Vm};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Options;

/// ASCII's other characters, in order. They come before digits and letters.
const PUNCTUATION: &str = "\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
/// The first of those that `ignorePunctuation` keeps.
const FIRST_SYMBOL: char = '`';
/// The usual accents, in order. Others come after them.
const ACCENTS: &str = "\u{301}\u{300}\u{306}\u{302}\u{30C}\u{30A}\u{308}\u{30B}\u{303}\u{307}\u{338}\u{327}\u{328}\u{304}";
const ALPHANUMERIC: usize = 1 << 21;

/// None for a character that does not count.
#[inline]
fn weight(lower: char) -> Option<usize> {
    if lower.is_alphanumeric() {
        return Some(ALPHANUMERIC + lower as usize);
    }
    PUNCTUATION
        .find(lower)
        .or((!lower.is_control()).then_some(PUNCTUATION.len() + lower as usize))
}

/// The letters that sort as others with an accent, though they do not decompose.
fn expansion(lower: char) -> Option<&'static str> {
    Some(match lower {
        'ß' => "s\u{36F}s",
        'æ' => "a\u{36F}e",
        'œ' => "o\u{36F}e",
        'ø' => "o\u{338}",
        'ł' => "l\u{335}",
        'đ' => "d\u{335}",
        _ => return None,
    })
}

/// Letters decide first, then accents, then case.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    letters: Vec<usize>,
    accents: Vec<usize>,
    late_cases: Vec<bool>,
}

struct Collator {
    is_numeric: bool,
    minds_accents: bool,
    minds_case: bool,
    is_upper_first: bool,
    ignores_punctuation: bool,
}

impl Collator {
    fn push(&self, key: &mut Key, lower: char, is_upper: bool) {
        if is_combining_mark(lower) {
            let accent = 1 + ACCENTS.find(lower).unwrap_or(lower as usize);
            key.accents.extend(self.minds_accents.then_some(accent));
        } else if let Some(own) = weight(lower)
            && !(self.ignores_punctuation && Some(own) < weight(FIRST_SYMBOL))
        {
            key.letters.push(own);
            key.accents.extend(self.minds_accents.then_some(0));
            key.late_cases
                .extend(self.minds_case.then_some(is_upper != self.is_upper_first));
        }
    }

    fn key(&self, units: Units) -> Key {
        let (mut key, text) = (Key::default(), units.to_string_lossy());
        let mut characters = text.nfd().peekable();
        while let Some(character) = characters.next() {
            let lower = character.to_lowercase().next().unwrap_or(character);
            if self.is_numeric && character.is_ascii_digit() {
                let rest = std::iter::from_fn(|| characters.next_if(char::is_ascii_digit));
                let digits = [character]
                    .into_iter()
                    .chain(rest)
                    .skip_while(|&digit| digit == '0');
                let digits: Vec<usize> = digits.map(|digit| digit as usize).collect();
                self.push(&mut key, '0', false);
                key.letters.push(digits.len());
                key.letters.extend(digits);
            } else if let Some(parts) = expansion(lower) {
                parts
                    .chars()
                    .for_each(|part| self.push(&mut key, part, lower != character));
            } else {
                self.push(&mut key, lower, lower != character);
            }
        }
        key
    }

    /// Most pairs differ in an ASCII letter before anything else can matter.
    fn first_difference(&self, left: Units, right: Units) -> Option<Ordering> {
        let lower = |unit: u16| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii)
                .map(|byte| char::from(byte.to_ascii_lowercase()))
        };
        let same = match (left, right) {
            (Units::Latin1(left), Units::Latin1(right)) => (left.iter().zip(right))
                .take_while(|(left, right)| left.is_ascii() && left.eq_ignore_ascii_case(right))
                .count(),
            _ => (left.iter().zip(right.iter()))
                .take_while(|&(left, right)| lower(left).is_some_and(|it| Some(it) == lower(right)))
                .count(),
        };
        let Some(pair) = left.get(same).zip(right.get(same)) else {
            // One starts the other, so a letter that comes next decides.
            let has_more = lower(left.get(same).or(right.get(same))?)?.is_ascii_alphabetic();
            return has_more.then(|| left.len().cmp(&right.len()));
        };
        let (left, right) = (lower(pair.0)?, lower(pair.1)?);
        let is_decisive = |character: char| {
            character.is_ascii_alphabetic() || !(self.is_numeric || self.ignores_punctuation)
        };
        (is_decisive(left) && is_decisive(right)).then_some(weight(left)?.cmp(&weight(right)?))
    }
}

pub fn compare(vm: &mut Vm, left: Units, right: Units, options: Value) -> JsResult<Ordering> {
    let options = Options::new(vm, options)?;
    let sensitivity = options.choice(vm, "sensitivity", &["base", "accent", "case", "variant"])?;
    let collator = Collator {
        is_numeric: options.flag(vm, "numeric")? == Some(true),
        minds_accents: !matches!(sensitivity, Some("base" | "case")),
        minds_case: !matches!(sensitivity, Some("base" | "accent")),
        is_upper_first: options.choice(vm, "caseFirst", &["upper", "lower", "false"])?
            == Some("upper"),
        ignores_punctuation: options.flag(vm, "ignorePunctuation")? == Some(true),
    };
    Ok(match collator.first_difference(left, right) {
        Some(order) => order,
        None if left == right => Ordering::Equal,
        None => collator.key(left).cmp(&collator.key(right)),
    })
}
