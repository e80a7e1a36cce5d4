//! Making the heap small, in a copy of the process that lies idle.

use std::ops::Range;

use hotstep_heap::{CollectionKind, Packed};

use crate::Vm;

/// A full collection of more would take longer than it is worth.
const SMALL_HEAP: usize = 128 << 20;

/// No value may be looked at while this lives. Dropping it makes the heap whole again.
pub struct Sleep<'vm> {
    vm: &'vm mut Vm,
    packed: Option<Packed>,
}

impl Vm {
    pub fn sleep(&mut self) -> Sleep<'_> {
        Sleep {
            vm: self,
            packed: None,
        }
    }
}

impl Sleep<'_> {
    /// Gives back the memory of garbage, and returns the addresses of the heap.
    pub fn shed(&mut self) -> Range<usize> {
        if self.packed.is_none() {
            self.vm.collect(match self.vm.heap_bytes() <= SMALL_HEAP {
                true => CollectionKind::Full,
                false => CollectionKind::Minor,
            });
            self.vm.heap.get_mut().trim();
        }
        self.vm.heap.get_mut().extent()
    }

    /// Compresses the parts of the heap that are `worth` it.
    pub fn pack(&mut self, worth: impl Fn(Range<usize>) -> bool) {
        // SAFETY: the machine stays borrowed until the heap is unpacked.
        unsafe { (self.vm.heap.get_mut()).pack(self.packed.get_or_insert_default(), worth) }
    }
}

impl Drop for Sleep<'_> {
    fn drop(&mut self) {
        if let Some(packed) = &self.packed {
            // SAFETY: nothing has run since it was packed.
            unsafe { self.vm.heap.get_mut().unpack(packed) }
        }
    }
}
