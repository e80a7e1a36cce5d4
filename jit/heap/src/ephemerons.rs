//! The pairs that a collection has met whose keys it has not marked yet.
//!
//! Each waits under its key's address, and the scan of that key wakes it. So a chain of pairs takes linear time in
//! whatever order it is met.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Ephemerons {
    /// `Ephemerons` cells that are marked. They are read when all else is, by which time most keys are marked too.
    pub unread: Vec<usize>,
    /// For each key, its latest entry in `waiting`.
    latest: FxHashMap<usize, usize>,
    /// The address of a pair, and the entry before it for the same key.
    waiting: Vec<(usize, Option<usize>)>,
}

impl Ephemerons {
    #[inline]
    pub fn is_waiting(&self) -> bool {
        !self.latest.is_empty()
    }

    pub fn wait(&mut self, key: usize, pair: usize) {
        let earlier = self.latest.insert(key, self.waiting.len());
        self.waiting.push((pair, earlier));
    }

    /// Ends the wait for `key`, and gives the first entry for [`Ephemerons::entry`].
    pub fn wake(&mut self, key: usize) -> Option<usize> {
        self.latest.remove(&key)
    }

    /// A pair that waited, and the next entry for its key.
    pub fn entry(&self, entry: usize) -> (usize, Option<usize>) {
        self.waiting[entry]
    }

    /// The pairs whose keys were never marked.
    pub fn dead(&self) -> impl Iterator<Item = usize> {
        self.latest
            .values()
            .flat_map(|&latest| self.chain(Some(latest)))
    }

    fn chain(&self, latest: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(latest, |&entry| self.waiting[entry].1)
            .map(|entry| self.waiting[entry].0)
    }
}
