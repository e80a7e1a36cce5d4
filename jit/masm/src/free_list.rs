//! Best-fit allocation of address ranges. Free neighbours merge.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(crate) struct FreeList {
    size_at: BTreeMap<usize, usize>,
    /// The same ranges, as `(size, start)`.
    by_size: BTreeSet<(usize, usize)>,
}

impl FreeList {
    pub fn new(start: usize, size: usize) -> FreeList {
        let mut list = FreeList::default();
        list.insert(start, size);
        list
    }

    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(available, start) = self.by_size.range((size, 0)..).next()?;
        self.remove(start, available);
        if available > size {
            self.insert(start + size, available - size);
        }
        Some(start)
    }

    pub fn give(&mut self, mut start: usize, mut size: usize) {
        if let Some(&after) = self.size_at.get(&(start + size)) {
            self.remove(start + size, after);
            size += after;
        }
        if let Some((&previous, &before)) = self.size_at.range(..start).next_back()
            && previous + before == start
        {
            self.remove(previous, before);
            start = previous;
            size += before;
        }
        self.insert(start, size);
    }

    fn insert(&mut self, start: usize, size: usize) {
        self.size_at.insert(start, size);
        self.by_size.insert((size, start));
    }

    fn remove(&mut self, start: usize, size: usize) {
        self.size_at.remove(&start);
        self.by_size.remove(&(size, start));
    }
}
