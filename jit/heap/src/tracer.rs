//! Marking, with an explicit stack.
//!
//! An object owns its overflow slots and its elements: they are scanned whenever it is, marked or not, which is what
//! lets one barrier cover all three. A store that its owner has left may therefore hold dangling pointers, so one
//! that only a conservative root reaches is itself scanned conservatively.

use std::ops::Range;

use hotstep_layout::cell::{elements, ephemerons, function, header, object, string, typed_array};
use hotstep_layout::{CellKind, DenseKind, ShapeId, Value};
use rustc_hash::FxHashSet;

use crate::blocks::Role;
use crate::ephemerons::Ephemerons;
use crate::heap::Heap;
use crate::marks::Marks;
use crate::{BLOCK, BLOCK_SHIFT, GRANULE};

/// How many cells wait, prefetched, between the mark stack and their scan.
const PREFETCH_DEPTH: usize = 16;
const PAIR: usize = 2 * size_of::<Value>();

/// Longer elements are scanned a piece at a time, so that the mark stack does not grow as long as they are.
const PIECE_BYTES: usize = 8192;

/// Marks what the roots of one collection reach. Addresses outside the heap are ignored.
pub struct Tracer<'heap> {
    heap: &'heap mut Heap,
    base: usize,
    extent: usize,
    /// In a full collection, the marks from before it: they tell old cells from dead ones.
    previous: Option<Marks>,
    /// Marked cells that are yet to be scanned.
    stack: Vec<usize>,
    /// The addresses of elements that are yet to be scanned.
    long_elements: Vec<Range<usize>>,
    /// The offsets of `Values` and `Elements` cells that were found conservatively.
    loose_stores: Vec<usize>,
    ephemerons: Ephemerons,
    releases_held_keys: bool,
    live_shapes: Vec<bool>,
    new_shapes: Vec<ShapeId>,
    live_scripts: FxHashSet<u32>,
    new_scripts: Vec<u32>,
    rescanned_bytes: usize,
}

/// Reads a field of a live cell, or a word of a range that a caller vouched for.
#[inline]
fn load<T: Copy>(address: usize, offset: i32) -> T {
    // SAFETY: the callers of `Heap::begin` and `Tracer::conservative_range` promise that this can be read.
    unsafe { (address.wrapping_add_signed(offset as isize) as *const T).read() }
}

#[inline]
fn prefetch(address: usize) {
    // SAFETY: a prefetch has no effect that a program can see.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

impl<'heap> Tracer<'heap> {
    pub(crate) fn new(
        heap: &'heap mut Heap,
        previous: Option<Marks>,
        remembered: Vec<usize>,
    ) -> Tracer<'heap> {
        let mut tracer = Tracer {
            base: heap.blocks.region.base,
            extent: heap.blocks.table.len() * BLOCK,
            heap,
            previous,
            stack: Vec::with_capacity(1024),
            long_elements: Vec::new(),
            loose_stores: Vec::new(),
            ephemerons: Ephemerons::default(),
            releases_held_keys: false,
            live_shapes: Vec::new(),
            new_shapes: Vec::new(),
            live_scripts: FxHashSet::default(),
            new_scripts: Vec::new(),
            rescanned_bytes: 0,
        };
        for cell in remembered {
            tracer.rescanned_bytes += tracer.scan(cell);
        }
        tracer
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.previous.is_some()
    }

    /// Treats the keys of [`ephemerons::HELD`] cells as weak too.
    pub fn release_held_keys(&mut self) {
        self.releases_held_keys = true;
    }

    /// Marks an exact root.
    #[inline]
    pub fn value(&mut self, value: Value) {
        self.rescanned_bytes += size_of::<Value>();
        self.mark(value.bits() as usize);
    }

    /// Keeps a shape. Only full collections free shapes.
    #[inline]
    pub fn shape(&mut self, shape: ShapeId) {
        if self.is_full() && !self.is_shape_marked(shape) {
            self.mark_shape(shape);
        }
    }

    #[cold]
    fn mark_shape(&mut self, shape: ShapeId) {
        let index = shape.0 as usize;
        if index >= self.live_shapes.len() {
            self.live_shapes.resize(index + 1, false);
        }
        self.live_shapes[index] = true;
        if shape >= ShapeId::FIRST_OBJECT {
            self.new_shapes.push(shape);
        }
    }

    /// A shape that was marked, and whose own references are the caller's to trace.
    pub fn next_shape(&mut self) -> Option<ShapeId> {
        self.new_shapes.pop()
    }

    #[inline]
    pub fn is_shape_marked(&self, shape: ShapeId) -> bool {
        self.live_shapes.get(shape.0 as usize) == Some(&true)
    }

    /// Keeps a script, by the number in its functions' templates. Only full collections free scripts.
    #[inline]
    pub fn script(&mut self, number: u32) {
        if self.is_full() && number != 0 && self.live_scripts.insert(number) {
            self.new_scripts.push(number);
        }
    }

    /// A script that was marked, and whose own references are the caller's to trace.
    pub fn next_script(&mut self) -> Option<u32> {
        self.new_scripts.pop()
    }

    pub fn is_script_marked(&self, number: u32) -> bool {
        number == 0 || self.live_scripts.contains(&number)
    }

    /// Whether `value` outlives this collection, once marking is over.
    #[inline]
    pub fn survives(&self, value: Value) -> bool {
        self.offset_of(value.bits() as usize)
            .is_none_or(|offset| self.heap.marks.get(offset))
    }

    /// Marks every cell that a word in `addresses` points to, into, or just past.
    ///
    /// # Safety
    /// The range can be read.
    pub unsafe fn conservative_range(&mut self, addresses: Range<usize>) {
        self.rescanned_bytes += addresses.len();
        for address in (addresses.start.next_multiple_of(8)..addresses.end & !7).step_by(8) {
            // SAFETY: the caller's promise. The read is volatile because a stack has padding and dead slots.
            self.conservative_word(unsafe { (address as *const usize).read_volatile() });
        }
    }

    /// Marks the cell that `word` may point to, into, or just past.
    #[inline]
    pub fn conservative_word(&mut self, word: usize) {
        if word.wrapping_sub(self.base) > self.extent {
            return;
        }
        if let Some(offset) = self.live_cell_around(word) {
            self.mark_found(offset);
        }
        // Only these kinds lend slices. Without the limit, every pointer to an object would keep its neighbour.
        if word.is_multiple_of(GRANULE)
            && let Some(offset) = self.live_cell_around(word - 1)
            && self.kind_at(offset) < CellKind::Object as u8
        {
            self.mark_found(offset);
        }
    }

    fn kind_at(&self, offset: usize) -> u8 {
        load(self.base + offset, header::KIND)
    }

    fn live_cell_around(&self, address: usize) -> Option<usize> {
        let offset = self.heap.blocks.cell_around(self.offset_of(address)?)?;
        let block = &self.heap.blocks.table[offset >> BLOCK_SHIFT];
        let is_old = self
            .previous
            .as_ref()
            .unwrap_or(&self.heap.marks)
            .get(offset);
        let is_new = block.role == Role::Large || offset % BLOCK < usize::from(block.swept);
        ((is_old || is_new) && self.kind_at(offset) != 0).then_some(offset)
    }

    fn mark_found(&mut self, offset: usize) {
        let kind = self.kind_at(offset);
        if kind == CellKind::Values as u8 || kind == CellKind::Elements as u8 {
            self.loose_stores.push(offset);
        } else {
            self.mark(self.base + offset);
        }
    }

    #[inline]
    fn offset_of(&self, address: usize) -> Option<usize> {
        Some(address.wrapping_sub(self.base)).filter(|&offset| offset < self.extent)
    }

    /// No value but a cell's address falls within the heap, so the range check is also the tag check.
    #[inline]
    fn mark(&mut self, word: usize) {
        if let Some(offset) = self.offset_of(word)
            && self.heap.marks.set(offset)
        {
            self.stack.push(word);
        }
    }

    #[inline]
    fn mark_all(&mut self, start: usize, end: usize) {
        let mut address = start;
        while address < end {
            self.mark(load(address, 0));
            address += size_of::<Value>();
        }
    }

    #[inline]
    fn size_of_cell(&self, cell: usize) -> usize {
        self.heap.blocks.table[(cell - self.base) >> BLOCK_SHIFT].cell_size()
    }

    /// Marks all that can be reached from what is marked, except through shapes and scripts.
    pub fn drain(&mut self) {
        loop {
            self.drain_stack();
            if let Some(rest) = self.long_elements.pop() {
                self.scan_piece(rest);
                continue;
            }
            let Some(offset) = self.loose_stores.pop() else {
                match self.ephemerons.unread.pop() {
                    Some(cell) => self.read_pairs(cell),
                    None => return,
                }
                continue;
            };
            if self.heap.marks.set(offset) {
                let cell = self.base + offset;
                set_needs_barrier(cell);
                for address in
                    (cell + header::SIZE as usize..cell + self.size_of_cell(cell)).step_by(8)
                {
                    if let Some(found) = self.live_cell_around(load(address, 0)) {
                        self.mark_found(found);
                    }
                }
            }
        }
    }

    fn read_pairs(&mut self, cell: usize) {
        let is_held = load::<u8>(cell, header::FLAGS) & ephemerons::HELD != 0;
        let first = cell + ephemerons::FIRST as usize;
        let end = first + load::<u32>(cell, ephemerons::COUNT) as usize * PAIR;
        if is_held && !self.releases_held_keys {
            return self.mark_all(first, end);
        }
        for pair in (first..end).step_by(PAIR) {
            let [key, value]: [Value; 2] = load(pair, 0);
            if self.survives(key) {
                self.mark(value.bits() as usize);
            } else {
                self.ephemerons.wait(key.bits() as usize, pair);
            }
        }
    }

    #[inline(never)]
    fn wake_pairs(&mut self, key: usize) {
        let mut next = self.ephemerons.wake(key);
        while let Some(entry) = next {
            let pair;
            (pair, next) = self.ephemerons.entry(entry);
            self.mark(load::<[usize; 2]>(pair, 0)[1]);
        }
    }

    fn drain_stack(&mut self) {
        let is_waiting = self.ephemerons.is_waiting();
        let mut queue = [0; PREFETCH_DEPTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DEPTH
                && let Some(cell) = self.stack.pop()
            {
                prefetch(cell);
                queue[tail % PREFETCH_DEPTH] = cell;
                tail += 1;
            }
            if head == tail {
                return;
            }
            // Halfway through the queue a cell has arrived, and tells where its elements are.
            if tail - head > PREFETCH_DEPTH / 2 {
                let cell = queue[(head + PREFETCH_DEPTH / 2) % PREFETCH_DEPTH];
                if load::<u8>(cell, header::KIND) == CellKind::Array as u8 {
                    prefetch(
                        load::<usize>(cell, object::ELEMENTS)
                            .wrapping_add_signed(elements::LENGTH as isize),
                    );
                }
            }
            self.scan(queue[head % PREFETCH_DEPTH]);
            if is_waiting {
                self.wake_pairs(queue[head % PREFETCH_DEPTH]);
            }
            head += 1;
        }
    }

    /// Marks what `cell` refers to, and returns how many bytes it looked at.
    #[inline(always)]
    fn scan(&mut self, cell: usize) -> usize {
        const BYTES: u8 = CellKind::Bytes as u8;
        const VALUES: u8 = CellKind::Values as u8;
        const ELEMENTS: u8 = CellKind::Elements as u8;
        const CONTEXT: u8 = CellKind::Context as u8;
        const EPHEMERONS: u8 = CellKind::Ephemerons as u8;
        const STRING: u8 = CellKind::String as u8;
        const SYMBOL: u8 = CellKind::Symbol as u8;
        const BIGINT: u8 = CellKind::BigInt as u8;
        const OBJECT: u8 = CellKind::Object as u8;

        set_needs_barrier(cell);
        match load::<u8>(cell, header::KIND) {
            kind @ OBJECT..0x80 => self.scan_object(cell, kind),
            STRING => {
                self.scan_string(cell);
                2 * GRANULE
            }
            VALUES | CONTEXT | SYMBOL => self.scan_values(cell),
            BYTES | BIGINT => 0,
            ELEMENTS => self.scan_elements(cell + elements::FIRST as usize),
            EPHEMERONS => {
                self.ephemerons.unread.push(cell);
                self.size_of_cell(cell)
            }
            kind => panic!("the collector reached a dead cell at {cell:#x}, of kind {kind:#x}"),
        }
    }

    #[inline]
    fn scan_values(&mut self, cell: usize) -> usize {
        let size = self.size_of_cell(cell);
        self.mark_all(cell + header::SIZE as usize, cell + size);
        size
    }

    #[inline]
    fn scan_elements(&mut self, first: usize) -> usize {
        let bytes = load::<u32>(first, elements::LENGTH) as usize * size_of::<Value>();
        self.scan_piece(first..first + bytes);
        bytes
    }

    #[inline]
    fn scan_piece(&mut self, addresses: Range<usize>) {
        let end = addresses.end.min(addresses.start + PIECE_BYTES);
        if end < addresses.end {
            self.long_elements.push(end..addresses.end);
        }
        self.mark_all(addresses.start, end);
    }

    #[inline]
    fn scan_string(&mut self, cell: usize) {
        if load::<u8>(cell, header::FLAGS) & string::ROPE != 0 {
            self.mark(load(cell, string::LEFT));
            self.mark(load(cell, string::RIGHT));
            return;
        }
        let data: usize = load(cell, string::DATA);
        if data.wrapping_sub(cell) >= 2 * GRANULE
            && let Some(owner) = self
                .offset_of(data)
                .and_then(|offset| self.heap.blocks.cell_around(offset))
        {
            self.mark(self.base + owner);
        }
    }

    #[inline(always)]
    fn scan_object(&mut self, cell: usize, kind: u8) -> usize {
        self.shape(load(cell, header::SHAPE));
        let mut bytes = self.size_of_cell(cell);
        let mut values_from = object::FIELDS;
        let mut first_element: usize = load(cell, object::ELEMENTS);
        if kind == CellKind::Function as u8 {
            self.mark(load(cell, function::CONTEXT));
            self.shape(load(cell, function::INSTANCE_SHAPE));
            // A closure that is being rebuilt has no template yet.
            let template: usize = load(cell, function::TEMPLATE);
            if self.is_full() && template != 0 {
                self.script(load(template, function::SCRIPT));
            }
            values_from = function::INLINE_SLOTS;
        } else if kind == CellKind::TypedArray as u8 {
            values_from = typed_array::BUFFER;
            first_element = 0;
        }
        self.mark_all(cell + values_from as usize, cell + bytes);

        let overflow: usize = load(cell, object::OVERFLOW);
        if let Some(offset) = self.offset_of(overflow) {
            self.heap.marks.set(offset);
            bytes += self.scan_values(overflow);
        }
        // Element 0 may lie just past a store that was shifted empty; the length never does.
        if let Some(offset) =
            self.offset_of(first_element.wrapping_add_signed(elements::LENGTH as isize))
        {
            let store = self
                .heap
                .blocks
                .cell_around(offset)
                .expect("elements lie in a cell");
            self.heap.marks.set(store);
            debug_assert!(is_of_its_kind(cell, first_element));
            bytes += self.scan_elements(first_element);
        }
        bytes
    }

    /// Ends marking, and clears dead pairs. Returns the size of the roots and remembered cells, for [`Heap::finish`].
    pub fn into_rescanned_bytes(self) -> usize {
        assert!(
            self.stack.is_empty() && self.long_elements.is_empty() && self.loose_stores.is_empty(),
            "marking is not over"
        );
        for pair in self.ephemerons.dead() {
            // SAFETY: the pair lies in a marked cell.
            unsafe { (pair as *mut [Value; 2]).write([ephemerons::CLEARED, Value::EMPTY]) };
        }
        self.rescanned_bytes
    }
}

/// Whether an array's first elements are what its flags say. Optimized code relies on that.
fn is_of_its_kind(cell: usize, first: usize) -> bool {
    let kind = DenseKind::from_flags(load(cell, header::FLAGS));
    let length = load::<u32>(first, elements::LENGTH).min(64) as i32;
    load::<u8>(cell, header::KIND) != CellKind::Array as u8
        || (0..length).all(|index| DenseKind::of(load(first, 8 * index)).is_within(kind))
}

#[inline]
fn set_needs_barrier(cell: usize) {
    // SAFETY: only live cells are marked, and each has a header.
    unsafe { *((cell + header::NEEDS_BARRIER as usize) as *mut u8) = 1 };
}
