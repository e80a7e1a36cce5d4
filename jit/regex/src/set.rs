//! Sets of code points, as sorted ranges that neither touch nor overlap.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

pub const MAX_CODE_POINT: u32 = 0x10_FFFF;
pub const LEADS: RangeInclusive<u32> = 0xD800..=0xDBFF;
pub const TRAILS: RangeInclusive<u32> = 0xDC00..=0xDFFF;
/// `(lead << 10) + trail - PAIR_BIAS` is a surrogate pair's character.
pub const PAIR_BIAS: u32 = (0xD800 << 10) + 0xDC00 - 0x1_0000;

/// Each range has its first and its last member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CharSet(SmallVec<[(u32, u32); 2]>);

/// From ranges in any order.
impl FromIterator<(u32, u32)> for CharSet {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> CharSet {
        let mut ranges: SmallVec<[(u32, u32); 2]> = ranges.into_iter().collect();
        // The input is mostly a few sorted runs, which the stable sort merges.
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        CharSet(ranges)
    }
}

impl CharSet {
    pub fn range(first: u32, last: u32) -> CharSet {
        CharSet(SmallVec::from_slice(&[(first, last)]))
    }

    pub fn single(character: u32) -> CharSet {
        CharSet::range(character, character)
    }

    fn listed(ranges: &[(u32, u32)]) -> CharSet {
        CharSet(SmallVec::from_slice(ranges))
    }

    pub fn digits() -> CharSet {
        CharSet::range(0x30, 0x39)
    }

    pub fn word() -> CharSet {
        CharSet::listed(&[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
    }

    pub fn line_terminators() -> CharSet {
        CharSet::listed(&[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)])
    }

    pub fn white_space() -> CharSet {
        CharSet::listed(&[
            (0x09, 0x0D),
            (0x20, 0x20),
            (0xA0, 0xA0),
            (0x1680, 0x1680),
            (0x2000, 0x200A),
            (0x2028, 0x2029),
            (0x202F, 0x202F),
            (0x205F, 0x205F),
            (0x3000, 0x3000),
            (0xFEFF, 0xFEFF),
        ])
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn members(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(first, last)| first..=last)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last(&self) -> Option<u32> {
        self.0.last().map(|&(_, last)| last)
    }

    pub fn as_single(&self) -> Option<u32> {
        match self.0[..] {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    /// A `(value, bit)` such that the members are the characters for which `character | bit == value`.
    pub fn as_masked(&self) -> Option<(u32, u32)> {
        let mut members = self.members();
        let first = members.next()?;
        let last = members.next().unwrap_or(first);
        let is_masked = members.next().is_none() && (first ^ last).count_ones() <= 1;
        is_masked.then_some((last, first ^ last))
    }

    pub fn union(&self, other: &CharSet) -> CharSet {
        self.0.iter().chain(&other.0).copied().collect()
    }

    pub fn complement(&self) -> CharSet {
        let (mut gaps, mut next) = (SmallVec::new(), 0);
        for &(first, last) in &self.0 {
            if next < first {
                gaps.push((next, first - 1));
            }
            next = last + 1;
        }
        if next <= MAX_CODE_POINT {
            gaps.push((next, MAX_CODE_POINT));
        }
        CharSet(gaps)
    }

    pub fn without(&self, other: &CharSet) -> CharSet {
        self.complement().union(other).complement()
    }

    /// The members from `low` to `high`.
    pub fn within(&self, low: u32, high: u32) -> CharSet {
        let reached = self.0.iter().take_while(|&&(first, _)| first <= high);
        let clipped = reached.map(|&(first, last)| (first.max(low), last.min(high)));
        CharSet(clipped.filter(|(first, last)| first <= last).collect())
    }

    /// A bit for each of the 256 characters from `base` on.
    pub fn page(&self, base: u32) -> [u64; 4] {
        let mut bits = [0; 4];
        let later = &self.0[self.0.partition_point(|&(_, last)| last < base)..];
        for &(first, last) in later.iter().take_while(|&&(first, _)| first < base + 256) {
            let (first, last) = (first.saturating_sub(base), (last - base).min(255));
            for word in first / 64..=last / 64 {
                let (low, high) = (first.saturating_sub(64 * word), (last - 64 * word).min(63));
                bits[word as usize] |= u64::MAX >> (63 - (high - low)) << low;
            }
        }
        bits
    }
}
