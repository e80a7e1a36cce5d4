//! Dating cells, for a tool that asks when an object was made. Memory is dated as it is handed out, so generated code
//! allocates as ever.

use std::ops::Range;

use crate::GRANULE;

#[derive(Default)]
pub(crate) struct Epochs {
    /// Zero until the first begins.
    pub current: u32,
    by_granule: Vec<u32>,
}

impl Epochs {
    /// Cells at these offsets are of the current epoch.
    #[inline]
    pub fn stamp(&mut self, offsets: Range<usize>) {
        if self.current > 0 {
            let granules = offsets.start / GRANULE..offsets.end.div_ceil(GRANULE);
            if self.by_granule.len() < granules.end {
                self.by_granule.resize(granules.end, 0);
            }
            self.by_granule[granules].fill(self.current);
        }
    }

    pub fn at(&self, offset: usize) -> u32 {
        self.by_granule.get(offset / GRANULE).map_or(0, |it| *it)
    }
}
