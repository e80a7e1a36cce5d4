//! The side table of mark bits: one for each granule, set only for a cell's first.

use crate::{BLOCK, GRANULE};

const BYTES_PER_WORD: usize = 64 * GRANULE;
const WORDS_PER_BLOCK: usize = BLOCK / BYTES_PER_WORD;

/// Indexed by offsets from the heap's base.
#[derive(Default)]
pub(crate) struct Marks(Vec<u64>);

impl Marks {
    pub fn cover(&mut self, blocks: usize) {
        self.0.resize(blocks * WORDS_PER_BLOCK, 0);
    }

    #[inline]
    pub fn get(&self, offset: usize) -> bool {
        self.0[offset / BYTES_PER_WORD] & bit(offset) != 0
    }

    /// True if the bit was clear.
    #[inline]
    pub fn set(&mut self, offset: usize) -> bool {
        let word = &mut self.0[offset / BYTES_PER_WORD];
        let was_clear = *word & bit(offset) == 0;
        *word |= bit(offset);
        was_clear
    }

    pub fn count_in_block(&self, block: usize) -> usize {
        let words = &self.0[block * WORDS_PER_BLOCK..][..WORDS_PER_BLOCK];
        words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// How many marked cells of the block follow an unmarked one. `cell_size` is less than a word covers.
    pub fn gaps_in_block(&self, block: usize, cell_size: usize) -> usize {
        let stride = cell_size / GRANULE;
        let (mut gaps, mut previous) = (0, 0);
        for &word in &self.0[block * WORDS_PER_BLOCK..][..WORDS_PER_BLOCK] {
            let follows_marked = word << stride | previous >> (64 - stride);
            gaps += (word & !follows_marked).count_ones() as usize;
            previous = word;
        }
        gaps
    }

    /// The first marked offset in `from..end`, or `end`.
    pub fn next(&self, mut from: usize, end: usize) -> usize {
        while from < end {
            let rest = self.0[from / BYTES_PER_WORD] >> (from / GRANULE % 64);
            if rest != 0 {
                return end.min(from + rest.trailing_zeros() as usize * GRANULE);
            }
            from = (from / BYTES_PER_WORD + 1) * BYTES_PER_WORD;
        }
        end
    }
}

#[inline]
fn bit(offset: usize) -> u64 {
    1 << (offset / GRANULE % 64)
}
