//! Chooses the machine code that goes into a trace: only what lies around the addresses that the trace has.
//!
//! Most code of a large program is never sampled, and writing it all would cost more than the sampling does.

use crate::address_map::AddressMap;
use hotstep_records::{CodeOffset, CodeRecord};
use hotstep_trace::Translator;
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

/// An excerpt holds the positions that start in so many bytes.
const STRIDE: u32 = 256;
/// So many bytes on each side of an address are kept too: the instructions that a listing shows around it.
const MARGIN: u32 = 48;

#[derive(Default)]
pub(crate) struct Excerpts {
    /// With the numbers of the strides that were chosen.
    code: AddressMap<(Rc<CodeRecord>, FxHashSet<u32>)>,
    /// Addresses that need no more.
    covered: FxHashSet<u64>,
    /// Chosen, and not yet written: each with its offset and its bytes.
    pub due: Vec<(Rc<CodeRecord>, u32, Vec<u8>)>,
}

/// A function's code is read where it runs: a copy of all of it would cost more than the sampling does.
fn read(code: &Rc<CodeRecord>, Range { start, end }: Range<u32>) -> (Rc<CodeRecord>, u32, Vec<u8>) {
    let whole = match code.bytes.is_empty() {
        // SAFETY: the record is of this process's engine, which outlives the last drain. All of its arena is
        // always readable, and is not written while an observer runs. Code is freed before its place is used
        // again, and every sample is drained before that event.
        true => unsafe {
            let address = std::ptr::with_exposed_provenance(code.address as usize);
            std::slice::from_raw_parts(address, code.size as usize)
        },
        false => &code.bytes[..],
    };
    (
        code.clone(),
        start,
        whole[start as usize..end as usize].to_vec(),
    )
}

impl Excerpts {
    /// Returns whether it takes the place of other code.
    pub fn add_code(&mut self, code: &Rc<CodeRecord>) -> bool {
        let entry = (code.clone(), FxHashSet::default());
        let has_displaced = self
            .code
            .insert(code.address, code.size.into(), entry)
            .is_some();
        if has_displaced {
            self.covered = FxHashSet::default();
        }
        has_displaced
    }

    pub fn remove_code(&mut self, code: &CodeRecord) {
        if self
            .code
            .remove(code.address)
            .is_some_and(|(_, chosen)| !chosen.is_empty())
        {
            self.covered = FxHashSet::default();
        }
    }

    /// The generated code at an address, and the offset into it.
    pub fn code_at(&self, address: u64) -> Option<(&CodeRecord, CodeOffset)> {
        let ((code, _), offset) = self.code.get(address)?;
        Some((code, CodeOffset(offset as u32)))
    }

    /// Makes due what is still missing around an address. An excerpt starts at a position, and so at an instruction.
    pub fn cover(&mut self, address: u64, translator: &mut Translator) {
        if !self.covered.insert(address) {
            return;
        }
        let found = self.code.get_mut(address);
        let Some(((code, chosen), offset)) =
            found.filter(|((code, _), _)| translator.mention(code))
        else {
            self.covered.remove(&address);
            return;
        };
        // Stubs and patterns have no positions to cut at, and are small.
        if code.positions.is_empty() && chosen.insert(0) {
            self.due.push(read(code, 0..code.size));
        }
        let (positions, offset) = (&code.positions, offset as u32);
        let count_before = |end: u32| positions.partition_point(|(at, _)| at.0 < end);
        for near in [offset.saturating_sub(MARGIN), offset, offset + MARGIN] {
            if let Some((start, _)) = positions[..count_before(near + 1)].last()
                && let stride = start.0 / STRIDE
                && chosen.insert(stride)
            {
                let cut = |stride| positions.get(count_before(stride * STRIDE));
                let cut = |stride| cut(stride).map_or(code.size, |(at, _)| at.0);
                self.due.push(read(code, cut(stride)..cut(stride + 1)));
            }
        }
    }
}
