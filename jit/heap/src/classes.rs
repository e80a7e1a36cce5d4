//! The sizes that cells come in: every multiple of 16 that generated code can allocate, then medium sizes that
//! divide a block with little waste. Anything bigger takes whole blocks.

use hotstep_layout::{SIZE_CLASSES, size_class};

use crate::{BLOCK, GRANULE};

const MEDIUM_CELLS_PER_BLOCK: [usize; 13] = [28, 24, 20, 17, 15, 12, 10, 8, 7, 5, 4, 3, 2];

pub(crate) const CLASSES: usize = SIZE_CLASSES + MEDIUM_CELLS_PER_BLOCK.len();

#[inline]
pub(crate) fn cell_size(class: usize) -> usize {
    match class.checked_sub(SIZE_CLASSES) {
        None => GRANULE * (class + 1),
        Some(medium) => BLOCK / MEDIUM_CELLS_PER_BLOCK[medium] / GRANULE * GRANULE,
    }
}

/// The smallest class that holds `bytes`; none for a large cell.
#[inline]
pub(crate) fn class_of(bytes: usize) -> Option<usize> {
    if bytes > BLOCK / 2 {
        return None;
    }
    size_class(bytes as u32)
        .or_else(|| (SIZE_CLASSES..CLASSES).find(|&class| cell_size(class) >= bytes))
}
