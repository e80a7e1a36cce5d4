//! Allocation, the write barrier, and the runtime's part in a collection: its roots and its weak tables.

use std::arch::asm;

use hotstep_heap::{CollectionKind, Heap};
use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, SIZE_CLASSES, ShapeId, Value};

use crate::cell::RawCell;
use crate::{Activity, ValueExt, Vm};

impl Vm {
    /// A zeroed cell of at least `bytes`, with `header` as its first word. May collect.
    #[inline]
    pub(crate) fn allocate(&mut self, bytes: usize, header: u64) -> RawCell {
        let class = (bytes - 1) / 16;
        let bumped = if class < SIZE_CLASSES {
            Heap::bump(&self.state.free_runs[class], 16 * (class + 1))
        } else {
            None
        };
        let cell = match bumped.and_then(RawCell::at) {
            Some(cell) => cell,
            None => self.allocate_or_exit(bytes),
        };
        cell.store(0, header);
        cell
    }

    #[inline(never)]
    fn allocate_or_exit(&mut self, bytes: usize) -> RawCell {
        self.try_allocate(bytes)
            .unwrap_or_else(|| self.executor().out_of_memory(self))
    }

    /// A zeroed cell without a header; none if the heap is full.
    pub(crate) fn try_allocate(&mut self, bytes: usize) -> Option<RawCell> {
        if let Some(kind) = self.heap.get_mut().due() {
            self.collect(kind);
        }
        let address = self
            .heap
            .get_mut()
            .allocate(&self.state.free_runs, bytes)
            .or_else(|| {
                self.collect(CollectionKind::Full);
                self.heap.get_mut().allocate(&self.state.free_runs, bytes)
            });
        RawCell::at(address?)
    }

    /// The slow path of an inline allocation: the address of a zeroed cell. May collect.
    ///
    /// The caller writes the header before anything else is allocated.
    pub fn allocate_raw(&mut self, bytes: usize) -> usize {
        self.allocate_or_exit(bytes).address()
    }

    /// A cell that the optimizer has described by its first word and its size, for [`Vm::refill_cell`]. May collect.
    pub fn new_blank_cell(&mut self, header: u64, bytes: u32) -> Value {
        let cell = self.allocate(bytes as usize, header).value();
        if let Some(array) = cell.as_kind(CellKind::Array) {
            array.clear_dense();
        }
        cell
    }

    /// Gives such a cell a shape that fits it and these words, by their offset, and nothing else. An array is emptied.
    pub fn refill_cell(
        &mut self,
        cell: Value,
        bytes: u32,
        shape: ShapeId,
        words: impl IntoIterator<Item = (i32, Value)>,
    ) {
        let cell = RawCell::of(cell).expect("a cell");
        let offsets = header::SIZE as i32..bytes as i32;
        cell.store(header::SHAPE, shape);
        for offset in offsets.clone().step_by(crate::cell::WORD) {
            cell.store(offset, Value::EMPTY);
        }
        if cell.kind() == CellKind::Array {
            cell.store(hotstep_layout::cell::object::ELEMENTS, Vm::empty_elements());
            cell.change_flags(hotstep_layout::DenseKind::ANY.flags(), 0);
        }
        for (offset, word) in words {
            assert!(offsets.contains(&offset), "a field lies in its cell");
            cell.store(offset, word);
        }
        self.barrier(cell);
        if cell.kind() == CellKind::Object {
            crate::JsObject(cell).settle_fields(self);
        }
    }

    /// Counts memory outside the heap that a full collection can free.
    pub fn add_external_bytes(&mut self, bytes: usize) {
        self.heap.get_mut().add_external_bytes(bytes);
    }

    /// The code at these addresses, which are in order, is gone. Shapes that it made no longer have an origin.
    pub fn forget_origins(&mut self, addresses: &[std::ops::Range<usize>]) {
        self.shapes.forget_origins(addresses);
    }

    /// Runs `work` with free runs of its own and no collection, so that it may interrupt any instruction of generated code.
    pub fn without_collecting<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let runs = std::mem::take(&mut self.state.free_runs);
        let could_collect = std::mem::replace(&mut self.may_collect, false);
        let result = work(self);
        (self.state.free_runs, self.may_collect) = (runs, could_collect);
        result
    }

    /// For a debugger: what is made from now on is of a new epoch. They count from 1.
    pub fn begin_epoch(&mut self) {
        self.heap.get_mut().begin_epoch(&self.state.free_runs);
    }

    /// Zero for what is no cell, or older than the first epoch.
    pub fn epoch_of(&self, value: Value) -> u32 {
        RawCell::of(value).map_or(0, |cell| self.heap.borrow().epoch_of(cell.address()))
    }

    /// For a profiler: `meter` is told of memory as it is handed out, by the allocation that needs more.
    pub fn meter_allocations(&mut self, meter: fn(usize)) {
        self.heap.get_mut().set_meter(meter);
    }

    /// The write barrier, after a pointer was stored in `cell`, its overflow slots or its elements.
    #[inline]
    pub fn write_barrier(&mut self, cell: Value) {
        if let Some(cell) = RawCell::of(cell) {
            self.barrier(cell);
        }
    }

    #[inline]
    pub(crate) fn barrier(&mut self, cell: RawCell) {
        if cell.load::<u8>(header::NEEDS_BARRIER) != 0 {
            // SAFETY: a `RawCell` is live.
            unsafe { self.heap.get_mut().remember(cell.address()) }
        }
    }

    /// The write barrier for a store of `value` alone.
    #[inline]
    pub(crate) fn barrier_for(&mut self, cell: RawCell, value: Value) {
        if value.is_cell() {
            self.barrier(cell);
        }
    }

    #[inline(never)]
    pub fn collect(&mut self, kind: CollectionKind) {
        if self.is_ready && self.may_collect {
            let mut registers = [0; 20];
            let stack_pointer = spill_registers(&mut registers);
            self.during(Activity::COLLECTOR, |vm| {
                vm.collect_from(kind, stack_pointer)
            });
            // The frame must outlive the collection.
            std::hint::black_box(&registers);
        }
    }

    #[inline(never)]
    fn collect_from(&mut self, kind: CollectionKind, stack_pointer: usize) {
        let mut heap = self.heap.borrow_mut();
        // SAFETY: this crate and generated code keep to the layouts and the barrier, and trace only live values.
        let mut tracer = unsafe { heap.begin(&self.state.free_runs, kind) };
        if self.weak_targets.are_released {
            tracer.release_held_keys();
        }
        self.weak_targets.were_kept |= tracer.is_full();
        self.executor.trace_roots(self, &mut tracer, stack_pointer);
        tracer.value(self.exception);
        let first_pinned = if tracer.is_full() { 0 } else { self.old_pinned };
        for &value in &self.pinned[first_pinned..] {
            tracer.value(value);
        }
        self.old_pinned = self.pinned.len();
        self.realm.trace(&mut tracer);
        self.globals.trace(&mut tracer);
        self.watches.trace(&mut tracer);
        self.lists.trace(&mut tracer);
        self.number_strings.trace(&mut tracer);
        self.shapes.trace_to_fixpoint(&mut tracer);
        while let Some(number) = tracer.next_script() {
            self.executor.trace_script(&mut tracer, number);
            self.shapes.drain(&mut tracer);
        }

        self.atoms.sweep(&tracer);
        self.views.sweep(&tracer);
        self.weak_targets.sweep(&tracer);
        self.shapes.sweep(&tracer);
        if tracer.is_full() {
            let origins = self.executor.sweep_scripts(&tracer);
            self.shapes.forget_origins(&origins);
            self.templates
                .retain(|it| tracer.is_script_marked(it.script));
        }
        let rescanned = tracer.into_rescanned_bytes();
        let collection = heap.finish(kind, rescanned);
        drop(heap);
        self.executor.collected(self, collection);
    }
}

/// Copies the callee-saved registers, which may hold the only pointer to a cell, and returns the stack pointer.
#[inline(always)]
fn spill_registers(registers: &mut [usize; 20]) -> usize {
    let stack_pointer;
    // SAFETY: the code writes only within `registers`.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12",
            "mov [rdi + 24], r13", "mov [rdi + 32], r14", "mov [rdi + 40], r15",
            "mov rax, rsp",
            in("rdi") registers.as_mut_ptr(), out("rax") stack_pointer, options(preserves_flags),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]",
            "stp x25, x26, [x0, 48]", "stp x27, x28, [x0, 64]", "str x29, [x0, 80]",
            "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]", "stp d12, d13, [x0, 128]", "stp d14, d15, [x0, 144]",
            "mov x1, sp",
            in("x0") registers.as_mut_ptr(), out("x1") stack_pointer, options(preserves_flags),
        );
    }
    stack_pointer
}
