//! Raw access to cells, on which every handle is built.
//!
//! The invariant of this crate: a [`RawCell`] is made only from a new cell or from a live value, the collector finds
//! it wherever Rust keeps it on the stack, and each offset used with it comes from the layout of the cell's kind.
//! A handle kept anywhere else, such as in a `Vec`, must also be in a [`Rooted`](crate::Rooted) list or be traced.

use std::num::NonZeroUsize;

use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, ShapeId, Value};

pub(crate) const WORD: usize = size_of::<Value>();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct RawCell(NonZeroUsize);

impl RawCell {
    /// Stands in for a cell while the realm is being built. It is never read.
    pub const PLACEHOLDER: RawCell = RawCell(NonZeroUsize::new(16).unwrap());

    #[inline]
    pub fn at(address: usize) -> Option<RawCell> {
        NonZeroUsize::new(address).map(RawCell)
    }

    #[inline]
    pub fn of(value: Value) -> Option<RawCell> {
        if value.bits() & Value::NOT_CELL_MASK == 0 {
            RawCell::at(value.bits() as usize)
        } else {
            None
        }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline]
    pub fn value(self) -> Value {
        Value::from_bits(self.address() as u64)
    }

    #[inline]
    pub fn field_address(self, offset: i32) -> usize {
        self.address().wrapping_add_signed(offset as isize)
    }

    #[inline]
    pub fn load<T: Copy>(self, offset: i32) -> T {
        load(self.field_address(offset))
    }

    /// Has no write barrier.
    #[inline]
    pub fn store<T: Copy>(self, offset: i32, value: T) {
        store(self.field_address(offset), value);
    }

    #[inline]
    pub fn kind(self) -> CellKind {
        self.load(header::KIND)
    }

    #[inline]
    pub fn shape(self) -> ShapeId {
        self.load(header::SHAPE)
    }

    #[inline]
    pub fn has_flag(self, flag: u8) -> bool {
        self.load::<u8>(header::FLAGS) & flag != 0
    }

    #[inline]
    pub fn change_flags(self, clear: u8, set: u8) {
        self.store(header::FLAGS, self.load::<u8>(header::FLAGS) & !clear | set);
    }
}

/// Reads a field of a live cell.
#[inline]
pub(crate) fn load<T: Copy>(address: usize) -> T {
    // SAFETY: the module's invariant.
    unsafe { (address as *const T).read() }
}

/// Writes a field of a live cell, without a barrier.
#[inline]
pub(crate) fn store<T: Copy>(address: usize, value: T) {
    // SAFETY: the module's invariant.
    unsafe { (address as *mut T).write(value) }
}

/// Borrows part of a live cell. The slice itself keeps the cell alive, as an interior pointer.
#[inline]
pub(crate) fn slice<'a, T>(address: usize, length: usize) -> &'a [T] {
    // SAFETY: the module's invariant. Memory that can change while it is borrowed is borrowed as `Cell`s.
    unsafe { std::slice::from_raw_parts(address as *const T, length) }
}

/// Borrows part of a live cell that nothing else reads or writes while the slice is in use.
#[inline]
pub(crate) fn slice_mut<'a, T>(address: usize, length: usize) -> &'a mut [T] {
    // SAFETY: the module's invariant, and callers drop the slice before they allocate or run a script.
    unsafe { std::slice::from_raw_parts_mut(address as *mut T, length) }
}
