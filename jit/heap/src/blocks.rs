//! The table of blocks: what each holds, which are free, and which of those still occupy memory.

use std::ops::Range;

use crate::region::Region;
use crate::{BLOCK, BLOCK_SHIFT, GRANULE};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Free,
    /// Cells of one size class.
    Small,
    /// The start of a large cell.
    Large,
    /// The rest of one.
    Tail,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    pub role: Role,
    /// Not known to be zero.
    pub dirty: bool,
    /// How many cells were marked when the last collection ended.
    pub live: u16,
    /// Unmarked cells below this offset are new or zero. Those above it are dead, and their pointers dangle.
    pub swept: u16,
    /// The size of a cell, in granules.
    granules: u32,
    /// In a small block, 2^32 divided by the cell size, rounded up. In a tail, the index of the cell's first block.
    locator: u32,
}

impl Block {
    #[inline]
    pub fn cell_size(&self) -> usize {
        self.granules as usize * GRANULE
    }

    /// The bytes of a small block that old cells leave.
    pub fn room(&self) -> usize {
        BLOCK - usize::from(self.live) * self.cell_size()
    }

    /// How many blocks this one and its tails are.
    pub fn span(&self) -> usize {
        self.cell_size().div_ceil(BLOCK)
    }
}

/// Searches for this many blocks or more share one starting point.
const LONG_SPAN: usize = 16;

pub(crate) struct Blocks {
    pub region: Region,
    pub table: Vec<Block>,
    /// A bit for each block of the table.
    free: Vec<u64>,
    /// By the length of the span: where the last search ended. Blocks are only freed by a collection.
    search_from: [usize; LONG_SPAN + 1],
    used: usize,
    limit: usize,
}

impl Blocks {
    pub fn new(region: Region, limit_bytes: usize) -> Blocks {
        Blocks {
            region,
            table: Vec::new(),
            free: Vec::new(),
            search_from: [0; _],
            used: 0,
            limit: limit_bytes / BLOCK,
        }
    }

    /// The offset of the cell around `offset`, which must lie within the table.
    #[inline]
    pub fn cell_around(&self, offset: usize) -> Option<usize> {
        let block = &self.table[offset >> BLOCK_SHIFT];
        let start = offset & !(BLOCK - 1);
        match block.role {
            Role::Small => {
                let index = ((offset - start) * block.locator as usize) >> 32;
                let within = index * block.cell_size();
                (within + block.cell_size() <= BLOCK).then_some(start + within)
            }
            Role::Large => Some(start),
            Role::Tail => Some(block.locator as usize * BLOCK),
            Role::Free => None,
        }
    }

    /// A block for cells of `cell_size`, which may be dirty.
    pub fn take_small(&mut self, cell_size: usize) -> Option<usize> {
        let index = self.take(1)?;
        let block = &mut self.table[index];
        block.role = Role::Small;
        block.granules = (cell_size / GRANULE) as u32;
        block.locator = (1_usize << 32).div_ceil(cell_size) as u32;
        Some(index)
    }

    /// The first block of a zeroed cell. Pages that are zero already are not touched.
    pub fn take_large(&mut self, cell_size: usize) -> Option<usize> {
        let span = cell_size.div_ceil(BLOCK);
        let first = self.take(span)?;
        let end = first * BLOCK + cell_size;
        for index in first..first + span {
            let block = &mut self.table[index];
            if std::mem::replace(&mut block.dirty, true) {
                self.region
                    .fill(index * BLOCK..end.min((index + 1) * BLOCK), 0);
            }
            block.role = Role::Tail;
            block.locator = first as u32;
        }
        self.table[first].role = Role::Large;
        self.table[first].granules = (cell_size / GRANULE) as u32;
        Some(first)
    }

    fn take(&mut self, span: usize) -> Option<usize> {
        if self.used + span > self.limit {
            return None;
        }
        let first = self.find(span);
        let end = first + span;
        if end > self.table.len() {
            if !self.region.commit(end * BLOCK) {
                return None;
            }
            self.table.resize(end, Block::default());
            self.free.resize(end.div_ceil(64), 0);
        }
        for index in first..end {
            self.free[index / 64] &= !(1 << (index % 64));
        }
        self.search_from[span.min(LONG_SPAN)] = end;
        self.used += span;
        Some(first)
    }

    /// The lowest run of `span` free blocks. It may reach past the table.
    fn find(&self, span: usize) -> usize {
        let mut first = self.search_from[span.min(LONG_SPAN)];
        let mut index = first;
        while index < self.table.len() && index - first < span {
            let rest = self.free[index / 64] >> (index % 64);
            if rest & 1 == 1 {
                index += rest.trailing_ones() as usize;
            } else {
                index += (rest.trailing_zeros() as usize).min(64 - index % 64);
                first = index;
            }
        }
        first.min(self.table.len())
    }

    /// Frees a small block, or a large cell's blocks.
    pub fn release(&mut self, first: usize) {
        let span = self.table[first].span();
        for index in first..first + span {
            self.table[index] = Block {
                dirty: true,
                ..Block::default()
            };
            self.free[index / 64] |= 1 << (index % 64);
        }
        self.used -= span;
    }

    /// Lets searches find the blocks that were released.
    pub fn restart_searches(&mut self) {
        self.search_from = [0; _];
    }

    /// Gives the memory of the free `blocks` back to the system.
    pub fn discard(&mut self, blocks: Range<usize>) {
        let zeroed = self
            .region
            .discard(blocks.start * BLOCK..blocks.end * BLOCK);
        for index in zeroed.start.div_ceil(BLOCK)..zeroed.end / BLOCK {
            self.table[index].dirty = false;
        }
    }

    /// Gives back all free memory but the lowest `keep_bytes`, which will be used first.
    pub fn trim(&mut self, keep_bytes: usize) {
        let is_spare = |block: &Block| block.role == Role::Free && block.dirty;
        let mut spare = (0..self.table.len()).filter(|&index| is_spare(&self.table[index]));
        let Some(mut index) = spare.nth(keep_bytes / BLOCK) else {
            return;
        };
        while index < self.table.len() {
            let run = self.table[index..]
                .iter()
                .take_while(|block| is_spare(block))
                .count();
            if run > 0 {
                self.discard(index..index + run);
            }
            index += run + 1;
        }
    }
}
