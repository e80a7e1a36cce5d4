//! What may come next in the subject, coarsely. Every analysis here may say yes too often, but never no.

use std::ops::{BitAnd, BitOr};

use crate::set::{CharSet, MAX_CODE_POINT};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct First {
    /// A bit for each Latin-1 unit.
    pub low: [u64; 4],
    /// Some other unit.
    pub wide: bool,
    /// The subject's end.
    pub end: bool,
}

impl First {
    pub const NOTHING: First = First {
        low: [0; 4],
        wide: false,
        end: false,
    };
    pub const END: First = First {
        end: true,
        ..First::NOTHING
    };
    pub const ANYTHING: First = First {
        low: [u64::MAX; 4],
        wide: true,
        end: true,
    };

    pub fn of(set: &CharSet) -> First {
        First {
            low: set.page(0),
            wide: set.last().is_some_and(|last| last > 0xFF),
            end: false,
        }
    }

    pub fn overlaps(self, other: First) -> bool {
        self & other != First::NOTHING
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..4).flat_map(move |word| {
            let some = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(some(self.low[usize::from(word)]), move |bits| {
                some(bits & (bits - 1))
            })
            .map(move |bits| 64 * word + bits.trailing_zeros() as u8)
        })
    }

    pub fn units(self) -> CharSet {
        let mut ranges = Vec::new();
        for (base, mut bits) in (0..).step_by(64).zip(self.low) {
            while bits != 0 {
                let first = bits.trailing_zeros();
                let count = (bits >> first).trailing_ones();
                ranges.push((base + first, base + first + count - 1));
                bits &= bits.wrapping_add(1 << first);
            }
        }
        ranges.extend(self.wide.then_some((0x100, MAX_CODE_POINT)));
        ranges.into_iter().collect()
    }
}

impl BitOr for First {
    type Output = First;

    fn bitor(self, other: First) -> First {
        First {
            low: std::array::from_fn(|word| self.low[word] | other.low[word]),
            wide: self.wide | other.wide,
            end: self.end | other.end,
        }
    }
}

impl BitAnd for First {
    type Output = First;

    fn bitand(self, other: First) -> First {
        First {
            low: std::array::from_fn(|word| self.low[word] & other.low[word]),
            wide: self.wide & other.wide,
            end: self.end & other.end,
        }
    }
}
