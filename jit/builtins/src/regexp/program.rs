//! A compiled pattern: all that knows of regress, which backtracks on the heap and limits a pattern's nesting.
//!
//! regress has no match at one position. For that it gets the pattern `(?:…)|`, which always matches where it
//! starts, and shows a failure by an empty match.

use std::cell::OnceCell;
use std::ops::Range;

use hotstep_runtime::Units;
use regress::Regex;

use super::Flags;
use super::prefix::Prefix;
use super::rewrite::{reason, rewrite};

/// One try in place costs about as much as regress's own search of this many positions.
const POSITIONS_PER_TRY: usize = 10;

pub struct Program {
    pattern: Vec<u32>,
    flags: Flags,
    prefix: Prefix,
    searching: Regex,
    in_place: OnceCell<Result<Regex, String>>,
}

/// Where a pattern and its groups matched.
pub struct Match {
    range: Range<usize>,
    /// None for a plain text.
    groups: Option<regress::Match>,
}

fn compile(pattern: impl Iterator<Item = u32> + Clone, flags: Flags) -> Result<Regex, String> {
    let flags = regress::Flags {
        icase: flags.has(Flags::IGNORE_CASE),
        multiline: flags.has(Flags::MULTILINE),
        dot_all: flags.has(Flags::DOT_ALL),
        unicode: flags.is_unicode(),
        unicode_sets: flags.has(Flags::UNICODE_SETS),
        no_opt: false,
    };
    Regex::from_unicode(pattern, flags).map_err(|error| reason(error.text))
}

impl Program {
    /// The error is the reason why the pattern is invalid.
    pub fn new(source: Units, flags: Flags) -> Result<Program, String> {
        let pattern = rewrite(source, flags)?;
        Ok(Program {
            searching: compile(pattern.iter().copied(), flags)?,
            prefix: Prefix::of(&pattern, flags)?,
            in_place: OnceCell::new(),
            pattern,
            flags,
        })
    }

    fn run(&self, regex: &Regex, text: &[u16], start: usize) -> Option<Match> {
        let found = if self.flags.is_unicode() {
            regex.find_from_utf16(text, start).next()?
        } else {
            regex.find_from_ucs2(text, start).next()?
        };
        Some(Match {
            range: found.range(),
            groups: Some(found),
        })
    }

    /// The first match from `start` on, or with `is_sticky` only one that starts there.
    ///
    /// It fails only for a pattern that is at one of regress's limits.
    pub fn find(
        &self,
        text: &[u16],
        start: usize,
        is_sticky: bool,
    ) -> Result<Option<Match>, String> {
        let start = self.character_start(text, start);
        let (mut from, mut failures) = (start, 0);
        loop {
            let candidate = match is_sticky {
                true => (from == start && self.prefix.admits(text, start)).then_some(start),
                false => self.prefix.next_candidate(text, from),
            };
            let Some(at) = candidate else { return Ok(None) };
            // Under a Unicode flag, only regress's search steps over whole characters.
            if self.flags.is_unicode() && at > start {
                return Ok(self.run(&self.searching, text, start));
            }
            let may_be_empty = self.prefix.may_be_empty(at);
            let is_dense = failures > 1 + (at - start) / POSITIONS_PER_TRY;
            if !is_sticky && (is_dense || may_be_empty) {
                return Ok(self.run(&self.searching, text, at));
            }
            match self.run(self.in_place()?, text, at) {
                Some(found) if !found.range.is_empty() => return Ok(Some(found)),
                _ if may_be_empty => {
                    let found = self.run(&self.searching, text, at);
                    return Ok(found.filter(|found| found.start() == at));
                }
                _ => (from, failures) = (at + 1, failures + 1),
            }
        }
    }

    /// Under a Unicode flag, a start inside a surrogate pair moves back, as in V8. regress must not be given one.
    fn character_start(&self, text: &[u16], at: usize) -> usize {
        let around = text.get(at.wrapping_sub(1)..=at);
        let splits_pair = matches!(around, Some([0xD800..0xDC00, 0xDC00..0xE000]));
        at - usize::from(self.flags.is_unicode() && splits_pair)
    }

    fn in_place(&self) -> Result<&Regex, &String> {
        let in_place = self.in_place.get_or_init(|| {
            let codes = |text: &'static str| text.chars().map(u32::from);
            let pattern = codes("(?:").chain(self.pattern.iter().copied());
            compile(pattern.chain(codes(")|")), self.flags)
        });
        in_place.as_ref()
    }
}

impl Match {
    pub fn plain(range: Range<usize>) -> Match {
        Match {
            range,
            groups: None,
        }
    }

    pub fn start(&self) -> usize {
        self.range.start
    }

    pub fn end(&self) -> usize {
        self.range.end
    }

    /// The whole match is group 0.
    pub fn group_count(&self) -> usize {
        1 + self.groups.as_ref().map_or(0, |found| found.captures.len())
    }

    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        match index {
            0 => Some(self.range.clone()),
            _ => self.groups.as_ref()?.group(index),
        }
    }

    pub fn named_groups(&self) -> impl Iterator<Item = (&str, Option<Range<usize>>)> {
        self.groups.iter().flat_map(regress::Match::named_groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ATOMS: &[&str] = &[
        "a",
        "B",
        "ab",
        "é",
        "€",
        "😀",
        ".",
        "\\s",
        "\\W",
        "\\d",
        "[a-c]",
        "[^a]",
        "[^\\wÉ]",
        "(a|)",
        "(?:b|^a)",
        "(?:a+b?){2}",
        "\\1",
        "(?i:b)",
    ];
    const ASSERTIONS: &[&str] = &["^", "$", "\\b", "|", "(?=a)", "(?<!b)"];
    const QUANTIFIERS: &[&str] = &["", "", "", "*", "+", "??", "{2}", "{0}", "{3,12}"];
    const CHARACTERS: &[&str] = &[
        "a", "a", "aaaa", "b", "A", "B", "é", "É", "€", "😀", " ", "\n", "1",
    ];

    #[test]
    fn ruling_out_positions_changes_no_result() {
        let mut seed = 1_u64;
        let mut pick = |choices: &[&'static str]| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            choices[(seed >> 33) as usize % choices.len()]
        };
        let mut matches = 0;
        for round in 0..3_000 {
            let source: String = (0..=round % 5)
                .map(|_| match pick(&["atom", "atom", "assertion"]) {
                    "atom" => [pick(ATOMS), pick(QUANTIFIERS)].concat(),
                    _ => pick(ASSERTIONS).to_owned(),
                })
                .collect();
            let flags =
                Flags::parse(Units::Latin1(pick(&["", "", "i", "m", "u"]).as_bytes())).unwrap();
            let Ok(program) = Program::new(
                Units::Wide(&source.encode_utf16().collect::<Vec<_>>()),
                flags,
            ) else {
                continue;
            };
            for start in [0, 0, 0, 1] {
                let text: Vec<u16> = (0..12)
                    .flat_map(|_| pick(CHARACTERS).encode_utf16())
                    .collect();
                let start = program.character_start(&text, start);
                let expected = program
                    .run(&program.searching, &text, start)
                    .map(|found| found.range);
                let found = program
                    .find(&text, start, false)
                    .unwrap()
                    .map(|found| found.range);
                assert_eq!(
                    found,
                    expected,
                    "/{source}/{} on {text:?} from {start}",
                    flags.letters()
                );
                let in_place = program
                    .find(&text, start, true)
                    .unwrap()
                    .map(|found| found.range);
                assert_eq!(
                    in_place,
                    expected.filter(|range| range.start == start),
                    "/{source}/"
                );
                matches += usize::from(found.is_some());
            }
        }
        assert!(matches > 3_000);
    }
}
