//! A heap that sleeps: its blocks are compressed, and their memory is given back, until it is unpacked.
//!
//! Neighbouring cells are alike, and point to places that are near each other. So each word is kept as its difference
//! from that of the cell before, in as few bytes as that needs, and LZ4 finds what repeats in those.

use std::ops::Range;

use crate::blocks::Role;
use crate::{BLOCK, Heap};

const WORD: usize = size_of::<u64>();
const WORDS: usize = BLOCK / WORD;
/// The most bytes that a block's differences take, at seven bits in each.
const LONGEST: usize = WORDS * 10;

/// What [`Heap::pack`] took out of a heap.
#[derive(Default)]
pub struct Packed {
    /// Each block's index, and its part of `bytes`.
    blocks: Vec<(usize, Range<usize>)>,
    bytes: Vec<u8>,
}

fn encode(words: &[u64; WORDS], stride: usize, out: &mut Vec<u8>) {
    for (index, word) in words.iter().enumerate() {
        let before = index.checked_sub(stride).map_or(0, |it| words[it]);
        let difference = word.wrapping_sub(before) as i64;
        let mut rest = (difference << 1 ^ difference >> 63) as u64;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }
}

fn decode(bytes: &[u8], stride: usize, words: &mut [u64; WORDS]) {
    let (mut index, mut folded, mut shift) = (0_usize, 0_u64, 0);
    for &byte in bytes {
        folded |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            let before = index.checked_sub(stride).map_or(0, |it| words[it]);
            words[index] = before.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
            (index, folded, shift) = (index + 1, 0, 0);
        }
    }
}

impl Heap {
    /// In words.
    fn stride(&self, index: usize) -> usize {
        match self.blocks.table[index] {
            block if block.role == Role::Small => block.cell_size() / WORD,
            _ => 1,
        }
    }

    fn words(&self, index: usize) -> *mut [u64; WORDS] {
        (self.blocks.region.base + index * BLOCK) as *mut _
    }

    /// The addresses of all blocks.
    pub fn extent(&self) -> Range<usize> {
        let base = self.blocks.region.base;
        base..base + self.blocks.table.len() * BLOCK
    }

    /// Adds to `packed` the blocks whose addresses are `worth` it, and that it does not have yet.
    ///
    /// # Safety
    /// No cell is touched before [`Heap::unpack`].
    pub unsafe fn pack(&mut self, packed: &mut Packed, worth: impl Fn(Range<usize>) -> bool) {
        let mut is_packed = vec![false; self.blocks.table.len()];
        (packed.blocks.iter()).for_each(|&(index, _)| is_packed[index] = true);
        let (mut differences, mut run) = (Vec::with_capacity(LONGEST), 0..0);
        let mut compressed = vec![0; lz4_flex::block::get_maximum_output_size(LONGEST)];
        for (index, block) in self.blocks.table.iter().enumerate() {
            let address = self.words(index) as usize;
            if block.role == Role::Free || is_packed[index] || !worth(address..address + BLOCK) {
                continue;
            }
            // SAFETY: every block of the table is committed.
            let (mut words, stride) = (unsafe { *self.words(index) }, self.stride(index));
            let cells = words.chunks_mut(stride).enumerate();
            for (number, cell) in cells.filter(|_| block.role == Role::Small) {
                let offset = number * stride * WORD;
                if offset >= usize::from(block.swept) && !self.marks.get(index * BLOCK + offset) {
                    cell.fill(0);
                }
            }
            differences.clear();
            encode(&words, stride, &mut differences);
            let length = lz4_flex::compress_into(&differences, &mut compressed);
            let (start, length) = (
                packed.bytes.len(),
                length.expect("there is room for the worst case"),
            );
            if length >= BLOCK {
                continue;
            }
            packed.bytes.extend(&compressed[..length]);
            packed.blocks.push((index, start..start + length));
            // Memory is given back on the way, so that packing needs none.
            if run.end != index * BLOCK || run.len() >= crate::MIB {
                let start = index * BLOCK;
                self.blocks.region.discard(run);
                run = start..start;
            }
            run.end += BLOCK;
        }
        self.blocks.region.discard(run);
    }

    /// # Safety
    /// `packed` is of this heap, which has not changed since.
    pub unsafe fn unpack(&mut self, packed: &Packed) {
        let mut differences = vec![0; LONGEST];
        for &(index, ref bytes) in &packed.blocks {
            let length = lz4_flex::decompress_into(&packed.bytes[bytes.clone()], &mut differences);
            let differences = &differences[..length.expect("it was compressed here")];
            // SAFETY: the block is committed, and nothing refers to its cells while the heap sleeps.
            let words = unsafe { &mut *self.words(index) };
            decode(differences, self.stride(index), words);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_words_come_back() {
        let extremes = [0, u64::MAX, 1 << 63, 1, (1 << 63) - 1, 0x80, 0x7f];
        let words = std::array::from_fn(|it| extremes[it * it % 7].rotate_left(it as u32 / 64));
        for stride in [1, 2, 6, WORDS] {
            let (mut bytes, mut again) = (Vec::new(), [7; WORDS]);
            encode(&words, stride, &mut bytes);
            decode(&bytes, stride, &mut again);
            assert!(bytes.len() <= LONGEST && again == words);
        }
    }
}
