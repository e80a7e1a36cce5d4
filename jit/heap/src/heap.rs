//! Allocation, the write barrier's slow path, and the start and end of a collection.

use std::io;

use hotstep_layout::cell::header;
use hotstep_layout::{FreeRun, SIZE_CLASSES};

use crate::blocks::{Blocks, Role};
use crate::classes::{CLASSES, cell_size, class_of};
use crate::epochs::Epochs;
use crate::marks::Marks;
use crate::policy::{CollectionKind, Policy, STRESS_RUN};
use crate::region::{Region, data_limit};
use crate::tracer::Tracer;
use crate::{BLOCK, GRANULE, MIB};

/// Under stress, dead cells are filled with this: no valid kind, shape or address.
const POISON: u8 = 0xDB;
/// A dead cell of this size gives its memory back at once.
const HUGE_CELL: usize = 4 * MIB;
/// In shorter runs, finding and zeroing each is a noticeable part of what its cells cost.
const GOOD_RUN: usize = 1024;
/// The longest run, in bytes, while allocation is metered.
const METERED_RUN: usize = 4096;
/// Cell sizes are kept as 32-bit counts of granules, and the reservation must fit a 39-bit address space.
const MAX_LIMIT: usize = 60 << 30;

#[derive(Clone, Copy, Debug)]
pub struct HeapOptions {
    /// Collect at least every 1,000 allocations, at times fully, and poison what is freed.
    pub stress: bool,
    pub max_bytes: usize,
}

impl Default for HeapOptions {
    fn default() -> HeapOptions {
        HeapOptions {
            stress: false,
            max_bytes: 4096 * MIB,
        }
    }
}

impl HeapOptions {
    /// In bytes. It leaves a third of the process's data limit to all that lies outside the heap.
    pub fn limit(self) -> usize {
        let share = data_limit().map_or(MAX_LIMIT, |data| data / 3 * 2);
        self.max_bytes.min(share).min(MAX_LIMIT)
    }
}

/// What a collection did.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub kind: CollectionKind,
    /// After a minor collection, this counts every old cell.
    pub live_bytes: usize,
}

#[derive(Default)]
struct SizeClass {
    /// The block in which the next run is looked for.
    current: Option<usize>,
    /// Blocks with both old cells and room.
    partial: Vec<u32>,
    /// Those whose room is small or in short runs. They are filled only when too much memory is lost in them.
    fragmented: Vec<u32>,
}

pub struct Heap {
    pub(crate) blocks: Blocks,
    pub(crate) marks: Marks,
    classes: [SizeClass; CLASSES],
    medium_runs: [FreeRun; CLASSES - SIZE_CLASSES],
    /// The blocks that have received cells since the last collection.
    young_blocks: Vec<u32>,
    remembered: Vec<usize>,
    policy: Policy,
    live_bytes: usize,
    /// The room in all fragmented blocks.
    fragmented_bytes: usize,
    /// See [`Heap::set_meter`]. The state of a generator that varies the length of runs goes with it.
    meter: Option<(fn(usize), u64)>,
    epochs: Epochs,
}

impl Heap {
    pub fn new(options: HeapOptions) -> io::Result<Heap> {
        let limit = options.limit();
        // Twice the limit, so that fragmentation rarely denies a large cell its place.
        let region = Region::reserve(2 * limit + 16 * MIB)?;
        Ok(Heap {
            blocks: Blocks::new(region, limit),
            marks: Marks::default(),
            classes: std::array::from_fn(|_| SizeClass::default()),
            medium_runs: Default::default(),
            young_blocks: Vec::new(),
            remembered: Vec::new(),
            policy: Policy::new(options.stress),
            live_bytes: 0,
            fragmented_bytes: 0,
            meter: None,
            epochs: Epochs::default(),
        })
    }

    /// From now on `meter` is told the size of each run, large cell and piece of external memory, by the allocation
    /// that needs it. Runs become short and uneven, so that allocations that take turns each get their share.
    pub fn set_meter(&mut self, meter: fn(usize)) {
        self.meter = Some((meter, 0));
    }

    /// Cells that are made from now on are of a new epoch. Those from before the first are of epoch zero.
    pub fn begin_epoch(&mut self, runs: &[FreeRun; SIZE_CLASSES]) {
        self.epochs.current += 1;
        let base = self.blocks.region.base;
        for run in runs.iter().chain(&self.medium_runs) {
            if run.cursor.get() < run.limit.get() {
                self.epochs
                    .stamp(run.cursor.get() - base..run.limit.get() - base);
            }
        }
    }

    pub fn epoch_of(&self, cell: usize) -> u32 {
        self.epochs.at(cell.wrapping_sub(self.blocks.region.base))
    }

    fn tell_meter(&self, bytes: usize) {
        if let Some((meter, _)) = self.meter {
            meter(bytes);
        }
    }

    /// Takes a cell of `size`, the size of the run's class, if the run has one left.
    #[inline]
    pub fn bump(run: &FreeRun, size: usize) -> Option<usize> {
        let cell = run.cursor.get();
        (cell + size <= run.limit.get()).then(|| {
            run.cursor.set(cell + size);
            cell
        })
    }

    /// The collection to run before the next call of [`Heap::allocate`], if any.
    #[inline]
    pub fn due(&self) -> Option<CollectionKind> {
        self.policy.due(self.live_bytes + self.fragmented_bytes)
    }

    /// The address of a zeroed cell, whose kind must be written before the next collection. Refills `runs` as needed.
    ///
    /// Never collects. None means that the limit is reached, or that the system has no more memory.
    pub fn allocate(&mut self, runs: &[FreeRun; SIZE_CLASSES], bytes: usize) -> Option<usize> {
        let Some(class) = class_of(bytes) else {
            return self.allocate_large(bytes);
        };
        let size = cell_size(class);
        if let Some(cell) = Heap::bump(self.run(runs, class), size) {
            return Some(cell);
        }
        let (start, end) = self.next_run(class, size)?;
        let base = self.blocks.region.base;
        let run = self.run(runs, class);
        run.cursor.set(base + start + size);
        run.limit.set(base + end);
        Some(base + start)
    }

    fn run<'a>(&'a self, runs: &'a [FreeRun; SIZE_CLASSES], class: usize) -> &'a FreeRun {
        runs.get(class)
            .unwrap_or_else(|| &self.medium_runs[class - SIZE_CLASSES])
    }

    /// Sweeps up to the next run of dead cells, and zeroes it.
    fn next_run(&mut self, class: usize, size: usize) -> Option<(usize, usize)> {
        loop {
            let index = match self.classes[class].current {
                Some(index) => index,
                None => self.next_block(class, size)?,
            };
            let block = &mut self.blocks.table[index];
            let block_end = (index + 1) * BLOCK;
            let mut start = index * BLOCK + usize::from(block.swept);
            while start + size <= block_end && self.marks.get(start) {
                start += size;
            }
            if start + size > block_end {
                self.classes[class].current = None;
                continue;
            }
            let mut end = self.marks.next(start, block_end);
            let mut cells = 0;
            if self.policy.stress {
                cells = ((end - start) / size).min(STRESS_RUN);
                end = start + cells * size;
            }
            if let Some((meter, state)) = &mut self.meter {
                // Knuth's generator for MMIX.
                *state = state
                    .wrapping_mul(6364136223846793005)
                    .wrapping_add(1442695040888963407);
                let most = 1 + (*state >> 33) as usize % METERED_RUN / size;
                end = end.min(start + most * size);
                meter(end - start);
            }
            block.swept = (end - index * BLOCK) as u16;
            if block.dirty {
                self.blocks.region.fill(start..end, 0);
            }
            self.policy.handed_out(end - start, cells);
            self.epochs.stamp(start..end);
            return Some((start, end));
        }
    }

    fn next_block(&mut self, class: usize, size: usize) -> Option<usize> {
        let index = match self.classes[class].partial.pop() {
            Some(index) => index as usize,
            None if self
                .policy
                .tolerates_waste(self.fragmented_bytes, self.live_bytes) =>
            {
                self.blocks
                    .take_small(size)
                    .or_else(|| self.take_fragmented(class))?
            }
            None => self
                .take_fragmented(class)
                .or_else(|| self.blocks.take_small(size))?,
        };
        self.marks.cover(self.blocks.table.len());
        self.young_blocks.push(index as u32);
        self.classes[class].current = Some(index);
        Some(index)
    }

    fn take_fragmented(&mut self, class: usize) -> Option<usize> {
        let index = self.classes[class].fragmented.pop()? as usize;
        self.fragmented_bytes -= self.blocks.table[index].room();
        Some(index)
    }

    fn allocate_large(&mut self, bytes: usize) -> Option<usize> {
        if bytes > MAX_LIMIT {
            return None;
        }
        let index = self.blocks.take_large(bytes.next_multiple_of(GRANULE))?;
        self.marks.cover(self.blocks.table.len());
        self.young_blocks.push(index as u32);
        self.policy.handed_out(bytes.next_multiple_of(BLOCK), 1);
        self.tell_meter(bytes);
        self.epochs.stamp(index * BLOCK..index * BLOCK + GRANULE);
        Some(self.blocks.region.base + index * BLOCK)
    }

    /// What survived the last collection, and all that was handed out since.
    pub fn used_bytes(&self) -> usize {
        self.live_bytes + self.policy.young_bytes()
    }

    /// Gives all free memory back to the system.
    pub fn trim(&mut self) {
        self.blocks.trim(0);
    }

    /// The real size of the cell that an allocation of `bytes` gets.
    #[inline]
    pub fn rounded_size(bytes: usize) -> usize {
        class_of(bytes).map_or(bytes.next_multiple_of(GRANULE), cell_size)
    }

    /// Counts memory outside the heap that a full collection can free.
    pub fn add_external_bytes(&mut self, bytes: usize) {
        self.policy.add_external(bytes);
        self.tell_meter(bytes);
    }

    /// The write barrier's slow path: the next minor collection scans `cell` again.
    ///
    /// # Safety
    /// `cell` is the address of a live cell of this heap.
    #[inline]
    pub unsafe fn remember(&mut self, cell: usize) {
        // SAFETY: every cell has a header.
        unsafe { *((cell + header::NEEDS_BARRIER as usize) as *mut u8) = 0 };
        self.remembered.push(cell);
    }

    /// Starts a collection, and empties `runs`. Trace every root, then call [`Heap::finish`].
    ///
    /// # Safety
    /// Every cell is laid out as its kind says, every store of a pointer in an old cell was remembered, and the
    /// values given to the tracer are live.
    pub unsafe fn begin(
        &mut self,
        runs: &[FreeRun; SIZE_CLASSES],
        kind: CollectionKind,
    ) -> Tracer<'_> {
        for run in runs.iter().chain(&self.medium_runs) {
            run.cursor.set(0);
            run.limit.set(0);
        }
        let mut remembered = std::mem::take(&mut self.remembered);
        let previous = (kind == CollectionKind::Full).then(|| {
            remembered.clear();
            let previous = std::mem::take(&mut self.marks);
            self.marks.cover(self.blocks.table.len());
            previous
        });
        Tracer::new(self, previous, remembered)
    }

    /// Ends a collection. `rescanned` is what [`Tracer::into_rescanned_bytes`] returned.
    pub fn finish(&mut self, kind: CollectionKind, rescanned: usize) -> Collection {
        let before = self.live_bytes;
        let mut young_blocks = std::mem::take(&mut self.young_blocks);
        for class in &mut self.classes {
            class.current = None;
        }
        match kind {
            CollectionKind::Minor => {
                for &index in young_blocks.iter().rev() {
                    self.review(index as usize);
                }
                self.policy.after_minor(self.live_bytes - before, rescanned);
            }
            CollectionKind::Full => {
                for class in &mut self.classes {
                    class.partial.clear();
                    class.fragmented.clear();
                }
                self.fragmented_bytes = 0;
                for index in (0..self.blocks.table.len()).rev() {
                    if matches!(self.blocks.table[index].role, Role::Small | Role::Large) {
                        self.review(index);
                    }
                }
                self.policy
                    .after_full(self.live_bytes, self.fragmented_bytes);
                self.blocks.trim(self.policy.headroom(self.live_bytes));
            }
        }
        young_blocks.clear();
        self.young_blocks = young_blocks;
        self.blocks.restart_searches();
        Collection {
            kind,
            live_bytes: self.live_bytes,
        }
    }

    /// Counts a block's survivors, and frees it or offers its room.
    fn review(&mut self, index: usize) {
        if self.policy.stress {
            self.poison(index);
        }
        let live = self.marks.count_in_block(index);
        let block = &mut self.blocks.table[index];
        let size = block.cell_size();
        self.live_bytes = self.live_bytes + live * size - usize::from(block.live) * size;
        block.live = live as u16;
        block.swept = 0;
        block.dirty = true;
        if live == 0 {
            let span = block.span();
            self.blocks.release(index);
            if size >= HUGE_CELL {
                self.blocks.discard(index..index + span);
            }
        } else if let Some(class) = class_of(size)
            && block.room() >= (BLOCK / 8).max(size)
        {
            let room = block.room();
            let has_good_runs =
                || room >= BLOCK / 2 && room >= GOOD_RUN * self.marks.gaps_in_block(index, size);
            if size >= GOOD_RUN || has_good_runs() {
                self.classes[class].partial.push(index as u32);
            } else {
                self.classes[class].fragmented.push(index as u32);
                self.fragmented_bytes += room;
            }
        }
    }

    fn poison(&mut self, index: usize) {
        let size = self.blocks.table[index].cell_size().min(BLOCK);
        let end = index * BLOCK + BLOCK / size * size;
        let mut start = index * BLOCK;
        while start < end {
            let marked = self.marks.next(start, end);
            self.blocks.region.fill(start..marked, POISON);
            start = marked + size;
        }
    }
}
