//! When to collect, and how much. Every decision follows from counts of bytes and cells.

use crate::MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    /// Frees only what was allocated since the last collection.
    Minor,
    Full,
}

const MIN_YOUNG: usize = 4 * MIB;
/// Survivors alone raise the young budget no further.
const MAX_YOUNG: usize = 32 * MIB;
const MIN_OLD: usize = 16 * MIB;
/// The most cells in one free run under stress, so that inline allocations are counted closely.
pub(crate) const STRESS_RUN: usize = 16;
const STRESS_INTERVAL: usize = 1000 - STRESS_RUN;

pub(crate) struct Policy {
    pub stress: bool,
    young_budget: usize,
    young_bytes: usize,
    young_cells: usize,
    /// Bytes outside the heap that only a full collection can free, made since the last one.
    external_bytes: usize,
    full_threshold: usize,
    minors_since_full: usize,
}

impl Policy {
    pub fn new(stress: bool) -> Policy {
        Policy {
            stress,
            young_budget: MIN_YOUNG,
            young_bytes: 0,
            young_cells: 0,
            external_bytes: 0,
            full_threshold: MIN_OLD,
            minors_since_full: 0,
        }
    }

    pub fn handed_out(&mut self, bytes: usize, cells: usize) {
        self.young_bytes += bytes;
        self.young_cells += cells;
    }

    pub fn young_bytes(&self) -> usize {
        self.young_bytes
    }

    pub fn add_external(&mut self, bytes: usize) {
        self.young_bytes += bytes;
        self.external_bytes += bytes;
    }

    /// `old_bytes` includes the room that is lost between old cells, much of which a full collection wins back.
    #[inline]
    pub fn due(&self, old_bytes: usize) -> Option<CollectionKind> {
        let stressed = self.stress && self.young_cells >= STRESS_INTERVAL;
        if self.young_bytes < self.young_budget && !stressed {
            return None;
        }
        // Under stress, full collections thin out as the heap grows, or a big program would never end.
        let full = old_bytes + self.external_bytes >= self.full_threshold
            || stressed && self.minors_since_full >= 4 + old_bytes / (256 << 10);
        Some(if full {
            CollectionKind::Full
        } else {
            CollectionKind::Minor
        })
    }

    /// `rescanned` is the size of the roots and remembered cells: the work that the next collection may repeat.
    pub fn after_minor(&mut self, survivors: usize, rescanned: usize) {
        let wanted = (8 * survivors).min(MAX_YOUNG).max(2 * rescanned);
        self.young_budget = wanted.max(self.young_budget / 4 * 3).max(MIN_YOUNG);
        self.minors_since_full += 1;
        self.young_bytes = 0;
        self.young_cells = 0;
    }

    pub fn after_full(&mut self, live_bytes: usize, wasted: usize) {
        self.full_threshold = (2 * live_bytes).max(MIN_OLD) + wasted;
        self.minors_since_full = 0;
        self.external_bytes = 0;
        self.young_bytes = 0;
        self.young_cells = 0;
    }

    /// Whether fresh blocks are still worth their memory, with `wasted` bytes lying between old cells.
    pub fn tolerates_waste(&self, wasted: usize, live_bytes: usize) -> bool {
        // Under stress, dead cells are reused as soon as possible.
        !self.stress && wasted <= (live_bytes / 4).max(MIN_OLD)
    }

    /// How much free memory will be needed again before the next full collection.
    pub fn headroom(&self, live_bytes: usize) -> usize {
        self.young_budget + self.full_threshold.saturating_sub(live_bytes)
    }
}
