//! Which characters match each other under the `i` flag: <https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch>.

use std::sync::LazyLock;

use icu_casemap::CaseMapper;
use icu_properties::CodePointSetData;
use icu_properties::props::ChangesWhenCasemapped;

use crate::set::CharSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// Without a Unicode flag: to upper case, but never from beyond ASCII into it.
    UpperCase,
    /// Unicode's simple case folding.
    Simple,
}

/// The only characters beyond ASCII that fold into it, after their letters: `ſ` and the Kelvin sign.
const FOLDED_INTO_ASCII: [(u8, u32); 2] = [(b's', 0x17F), (b'k', 0x212A)];

impl Folding {
    pub fn canonical(self, code: u32) -> u32 {
        let Some(character) = char::from_u32(code) else {
            return code;
        };
        if self == Folding::Simple {
            return CaseMapper::new().simple_fold(character).into();
        }
        let mut upper = character.to_uppercase();
        match (upper.next(), upper.next()) {
            (Some(upper), None) if code <= 0xFFFF && upper.is_ascii() == character.is_ascii() => {
                upper.into()
            }
            _ => code,
        }
    }

    /// Every two different characters that match, in both orders, sorted.
    fn pairs(self) -> &'static [(u32, u32)] {
        static UPPER_CASE: LazyLock<Vec<(u32, u32)>> =
            LazyLock::new(|| Folding::UpperCase.find_pairs());
        static SIMPLE: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| Folding::Simple.find_pairs());
        match self {
            Folding::UpperCase => &UPPER_CASE,
            Folding::Simple => &SIMPLE,
        }
    }

    fn find_pairs(self) -> Vec<(u32, u32)> {
        let cased = CodePointSetData::new::<ChangesWhenCasemapped>()
            .iter_ranges()
            .flatten();
        let mut classes: Vec<_> = cased.map(|code| (self.canonical(code), code)).collect();
        classes.sort();
        let mut pairs = Vec::new();
        for class in classes.chunk_by(|a, b| a.0 == b.0) {
            for &(_, code) in class {
                let others = class.iter().filter(|other| other.1 != code);
                pairs.extend(others.map(|other| (code, other.1)));
            }
        }
        pairs.sort();
        pairs
    }

    /// All that matches some member of `set`.
    pub fn close(self, set: &CharSet) -> CharSet {
        let mut all = set.ranges().to_vec();
        // Most patterns are ASCII, and need not wait for the table.
        if set.last().is_none_or(|last| last < 0x80) {
            for letter in set
                .members()
                .map(|code| code as u8)
                .filter(u8::is_ascii_alphabetic)
            {
                let beyond = FOLDED_INTO_ASCII.iter().filter(|(ascii, _)| {
                    self == Folding::Simple && letter.eq_ignore_ascii_case(ascii)
                });
                let others = beyond
                    .map(|&(_, code)| code)
                    .chain([u32::from(letter ^ 0x20)]);
                all.extend(others.map(|code| (code, code)));
            }
        } else {
            let pairs = self.pairs();
            for &(first, last) in set.ranges() {
                let from = &pairs[pairs.partition_point(|&(code, _)| code < first)..];
                let inside = from.iter().take_while(|&&(code, _)| code <= last);
                let outside = inside.filter(|(_, other)| !(first..=last).contains(other));
                all.extend(outside.map(|&(_, other)| (other, other)));
            }
        }
        all.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_for_ascii_agrees_with_the_table() {
        for folding in [Folding::UpperCase, Folding::Simple] {
            for code in 0..0x80 {
                let others = folding.pairs().iter().filter(|pair| pair.0 == code);
                let expected: CharSet = others
                    .map(|pair| (pair.1, pair.1))
                    .chain([(code, code)])
                    .collect();
                assert_eq!(folding.close(&CharSet::single(code)), expected);
            }
        }
    }
}
