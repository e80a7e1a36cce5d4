//! The words outside the heap that generated code shares with the runtime.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::Value;

/// Cells of up to 16 times this many bytes have a [`FreeRun`], and can be allocated inline.
pub const SIZE_CLASSES: usize = 32;

/// The index of the [`FreeRun`] for cells of `bytes`, whose real size is `16 * (index + 1)`.
#[inline]
pub const fn size_class(bytes: u32) -> Option<usize> {
    let class = (bytes as usize - 1) / 16;
    if class < SIZE_CLASSES {
        Some(class)
    } else {
        None
    }
}

/// Zeroed room for cells of one size. A cell fits if `cursor + size <= limit`.
#[derive(Debug, Default)]
#[repr(C)]
pub struct FreeRun {
    pub cursor: Cell<usize>,
    pub limit: Cell<usize>,
}

/// What the pinned VM register points to. Signal handlers touch only the atomic fields.
#[derive(Debug)]
#[repr(C)]
pub struct VmState {
    /// Code calls the runtime when the stack pointer is below this. An interrupt sets it to `usize::MAX`.
    pub stack_limit: AtomicUsize,
    /// Observable code calls the runtime when the clock has reached this. An interrupt sets it to zero.
    pub tick_limit: AtomicU64,
    /// The frame pointer of the stub through which generated code last called Rust; zero if none is running.
    pub exit_frame: AtomicUsize,
    /// What Rust is doing for the script, as the runtime's `Activity`.
    pub activity: AtomicUsize,
    /// The clock, while Rust runs. Generated code keeps it in a register.
    pub clock: Cell<u64>,
    /// `Value::NOT_CELL_MASK`, for an ISA that has no register to spare for it.
    pub not_cell_mask: u64,
    /// Arguments and results of the stubs that preserve every register.
    pub transfer: [Cell<u64>; 3],
    /// Under `--deopt-every`, how many guards are left until one is made to fail.
    pub guard_countdown: Cell<u64>,
    /// How many checks of the library's are left until one that a replay must fail. Observable builtins count too.
    pub checks_left: Cell<u64>,
    /// The address of each field's `FieldKind`, by `FieldId`.
    pub field_kinds: Cell<usize>,
    pub free_runs: [FreeRun; SIZE_CLASSES],
    /// The atoms of one Latin-1 character.
    pub single_characters: [Cell<Value>; 256],
}

impl Default for VmState {
    fn default() -> VmState {
        VmState {
            stack_limit: AtomicUsize::new(0),
            tick_limit: AtomicU64::new(u64::MAX),
            exit_frame: AtomicUsize::new(0),
            activity: AtomicUsize::new(0),
            clock: Cell::new(0),
            not_cell_mask: Value::NOT_CELL_MASK,
            transfer: Default::default(),
            guard_countdown: Cell::new(0),
            checks_left: Cell::new(u64::MAX),
            field_kinds: Cell::new(0),
            free_runs: Default::default(),
            single_characters: std::array::from_fn(|_| Cell::new(Value::EMPTY)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum GlobalState {
    /// Initialized and writable, and nothing assumes its value: code may simply store.
    Mutable = 0,
    /// Initialized, and unchanged since, so optimized code may assume its value. Stores go to the runtime.
    Constant = 1,
    /// Undeclared, not initialized, or an accessor: the value is `Value::EMPTY`, and only the runtime can tell more.
    Slow = 2,
}

/// What one global name stands for, be it a lexical binding or a property of the global object.
///
/// It never moves, and is a root, so a store needs no write barrier.
#[derive(Debug)]
#[repr(C)]
pub struct GlobalCell {
    pub value: Cell<Value>,
    pub state: Cell<GlobalState>,
}
