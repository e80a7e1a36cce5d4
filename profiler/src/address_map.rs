//! Ranges of addresses with a meaning each, where a new range displaces those that it overlaps.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct AddressMap<T> {
    /// By start: the end and the meaning.
    ranges: BTreeMap<u64, (u64, T)>,
}

impl<T> Default for AddressMap<T> {
    fn default() -> AddressMap<T> {
        AddressMap {
            ranges: BTreeMap::new(),
        }
    }
}

impl<T> AddressMap<T> {
    /// Returns the extent of the ranges that were displaced, if any were.
    pub fn insert(&mut self, start: u64, size: u64, meaning: T) -> Option<Range<u64>> {
        let mut displaced: Option<Range<u64>> = None;
        let end = start.saturating_add(size);
        while let Some((&old_start, &(old_end, _))) = self.ranges.range(..end).next_back()
            && old_end > start
        {
            self.ranges.remove(&old_start);
            displaced = Some(old_start..displaced.map_or(old_end, |later| later.end));
        }
        if start < end {
            self.ranges.insert(start, (end, meaning));
        }
        displaced
    }

    /// Removes the range that starts at `start`.
    pub fn remove(&mut self, start: u64) -> Option<T> {
        self.ranges.remove(&start).map(|(_, meaning)| meaning)
    }

    /// The meaning of the range around `address`, and the offset into it.
    pub fn get(&self, address: u64) -> Option<(&T, u64)> {
        let (&start, (end, meaning)) = self.ranges.range(..=address).next_back()?;
        (address < *end).then_some((meaning, address - start))
    }

    pub fn get_mut(&mut self, address: u64) -> Option<(&mut T, u64)> {
        let (&start, (end, meaning)) = self.ranges.range_mut(..=address).next_back()?;
        (address < *end).then_some((meaning, address - start))
    }
}
