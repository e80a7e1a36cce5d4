//! A borrowed run of UTF-16 code units, stored in one byte each or in two.

use std::cmp::Ordering;
use std::ops::Range;

/// Equality, order and hash are those of the code units, however they are stored.
#[derive(Clone, Copy, Debug)]
pub enum Units<'a> {
    Latin1(&'a [u8]),
    Wide(&'a [u16]),
}

impl<'a> Units<'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Units::Latin1(units) => units.len(),
            Units::Wide(units) => units.len(),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Units::Wide(_))
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Units::Latin1(units) => units.get(index).map(|&unit| u16::from(unit)),
            Units::Wide(units) => units.get(index).copied(),
        }
    }

    /// Panics past the end.
    #[inline]
    pub fn at(self, index: usize) -> u16 {
        match self {
            Units::Latin1(units) => u16::from(units[index]),
            Units::Wide(units) => units[index],
        }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Units<'a> {
        match self {
            Units::Latin1(units) => Units::Latin1(&units[range]),
            Units::Wide(units) => Units::Wide(&units[range]),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Whether some unit does not fit a byte.
    #[inline]
    pub fn needs_wide(self) -> bool {
        match self {
            Units::Latin1(_) => false,
            Units::Wide(units) => units.iter().fold(0, |all, unit| all | unit) > 0xFF,
        }
    }

    /// Never zero.
    pub(crate) fn hash(self) -> u32 {
        fn mix(hash: u32, unit: u32) -> u32 {
            (hash.rotate_left(5) ^ unit).wrapping_mul(0x9E37_79B9)
        }
        let hash = match self {
            Units::Latin1(units) => units.iter().fold(1, |hash, &unit| mix(hash, unit.into())),
            Units::Wide(units) => units.iter().fold(1, |hash, &unit| mix(hash, unit.into())),
        };
        (hash ^ hash >> 15).max(1)
    }

    /// The array index that these units are the canonical text of.
    #[inline]
    pub fn array_index(self) -> Option<u32> {
        let first = self.get(0)?.wrapping_sub(u16::from(b'0'));
        if first > 9 || self.len() > 10 || first == 0 && self.len() > 1 {
            return None;
        }
        let index = self.iter().try_fold(0, |index, unit| {
            let digit = unit.wrapping_sub(u16::from(b'0'));
            (digit <= 9).then(|| index * 10 + u64::from(digit))
        })?;
        u32::try_from(index).ok().filter(|&index| index != u32::MAX)
    }

    /// Lone surrogates become U+FFFD.
    pub fn to_string_lossy(self) -> String {
        match self {
            Units::Latin1(units) => match std::str::from_utf8(units) {
                Ok(text) if units.is_ascii() => text.to_owned(),
                _ => units.iter().map(|&unit| char::from(unit)).collect(),
            },
            Units::Wide(units) => String::from_utf16_lossy(units),
        }
    }
}

impl PartialEq for Units<'_> {
    #[inline]
    fn eq(&self, other: &Units) -> bool {
        match (*self, *other) {
            // Most that differ do so at once, which needs no call of `memcmp`.
            (Units::Latin1(a), Units::Latin1(b)) => a.first() == b.first() && a == b,
            (Units::Wide(a), Units::Wide(b)) => a == b,
            (a, b) => a.len() == b.len() && a.iter().eq(b.iter()),
        }
    }
}

impl Eq for Units<'_> {}

impl PartialOrd for Units<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Units<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Units::Latin1(a), Units::Latin1(b)) => a.cmp(b),
            (Units::Wide(a), Units::Wide(b)) => a.cmp(b),
            (a, b) => a.iter().cmp(b.iter()),
        }
    }
}

/// Calls `use_units` with the code units of `text`.
pub(crate) fn with_units<R>(text: &str, use_units: impl FnOnce(Units) -> R) -> R {
    if text.is_ascii() {
        use_units(Units::Latin1(text.as_bytes()))
    } else {
        use_units(Units::Wide(&text.encode_utf16().collect::<Vec<_>>()))
    }
}

/// Whether `unit` is white space or a line terminator, as `trim` and `Number` skip them.
#[inline]
pub fn is_white_space(unit: u16) -> bool {
    matches!(
        unit,
        0x09..=0x0D | 0x20 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF
    )
}
