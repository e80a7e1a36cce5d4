//! A generational collector that does not move.
//!
//! Mark bits are sticky: a marked cell is old, and a minor collection marks only what is new or remembered. Nothing
//! is swept ahead of time: the allocator walks a block's mark bits, zeroes the next run of unmarked cells, and hands
//! it out as a [`FreeRun`](hotstep_layout::FreeRun).
//!
//! The heap knows the layout of cells but no roots. Its owner asks [`Heap::due`] before each slow allocation, and
//! collects with [`Heap::begin`], the [`Tracer`] and [`Heap::finish`].

mod blocks;
mod classes;
mod ephemerons;
mod epochs;
mod heap;
mod marks;
mod packed;
mod policy;
mod region;
mod tracer;

pub use heap::{Collection, Heap, HeapOptions};
pub use packed::Packed;
pub use policy::CollectionKind;
pub use tracer::Tracer;

/// The base-2 logarithm of the unit in which the reservation is handed out.
const BLOCK_SHIFT: usize = 14;
const BLOCK: usize = 1 << BLOCK_SHIFT;
/// The alignment of cells, and what one mark bit covers.
const GRANULE: usize = 16;
const MIB: usize = 1 << 20;
