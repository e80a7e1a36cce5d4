//! A compiled pattern: all that knows of regress, which backtracks on the heap and limits a pattern's nesting.
//!
//! regress has no match at one position, and on UTF-16 tries even `^…` at all of them. Both get the pattern
//! `(?:…)|()` instead, which always matches where it starts, and shows a failure by its last group.

use std::cell::OnceCell;
use std::ops::Range;

use hotstep_runtime::Units;
use regress::Regex;

use super::Flags;

pub struct Program {
    pattern: Vec<u32>,
    flags: Flags,
    /// Whether it can match only at the start of the text.
    is_anchored: bool,
    searching: Regex,
    in_place: OnceCell<Result<Regex, String>>,
}

/// Where a pattern and its groups matched.
pub struct Match {
    range: Range<usize>,
    /// None for a plain text.
    groups: Option<regress::Match>,
    group_count: usize,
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
    Regex::from_unicode(pattern, flags).map_err(|error| error.text)
}

/// Whether every alternative of a valid pattern starts with `^`.
fn starts_with_carets(pattern: &[u32]) -> bool {
    let mut characters = pattern.iter().map(|&code| u8::try_from(code).unwrap_or(0));
    let (mut depth, mut in_class, mut is_first) = (0, false, true);
    while let Some(character) = characters.next() {
        if std::mem::take(&mut is_first) && character != b'^' {
            return false;
        }
        match character {
            b'\\' => _ = characters.next(),
            b'[' | b']' => in_class = character == b'[',
            _ if in_class => {}
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'|' => is_first = depth == 0,
            _ => {}
        }
    }
    !is_first
}

impl Program {
    /// The error is the reason why the pattern is invalid.
    pub fn new(source: Units, flags: Flags) -> Result<Program, String> {
        let pattern: Vec<u32> = if flags.is_unicode() {
            let characters = char::decode_utf16(source.iter());
            characters
                .map(|next| next.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from))
                .collect()
        } else {
            source.iter().map(u32::from).collect()
        };
        Ok(Program {
            searching: compile(pattern.iter().copied(), flags)?,
            is_anchored: !flags.has(Flags::MULTILINE) && starts_with_carets(&pattern),
            in_place: OnceCell::new(),
            pattern,
            flags,
        })
    }

    fn run(&self, regex: &Regex, text: &[u16], start: usize) -> Option<regress::Match> {
        if self.flags.is_unicode() {
            regex.find_from_utf16(text, start).next()
        } else {
            regex.find_from_ucs2(text, start).next()
        }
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
        if !is_sticky && !self.is_anchored {
            let found = self.run(&self.searching, text, start);
            return Ok(found.map(|found| Match::new(found, 0)));
        }
        let in_place = self.in_place.get_or_init(|| {
            let codes = |text: &'static str| text.chars().map(u32::from);
            let pattern = codes("(?:").chain(self.pattern.iter().copied());
            compile(pattern.chain(codes(")|()")), self.flags)
        });
        let found = self.run(in_place.as_ref()?, text, start);
        let found = found.filter(|found| found.captures.last() == Some(&None));
        Ok(found.map(|found| Match::new(found, 1)))
    }
}

impl Match {
    fn new(found: regress::Match, added_groups: usize) -> Match {
        Match {
            range: found.range(),
            group_count: 1 + found.captures.len() - added_groups,
            groups: Some(found),
        }
    }

    pub fn plain(range: Range<usize>) -> Match {
        Match {
            range,
            groups: None,
            group_count: 1,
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
        self.group_count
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
