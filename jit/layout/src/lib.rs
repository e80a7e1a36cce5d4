//! The bits of a value and the offsets in a cell, as generated code and the runtime both see them.
//!
//! This crate only describes memory and never touches it. The runtime asserts, at compile time, that its structs
//! agree with the offsets here.

#![forbid(unsafe_code)]

pub mod cell;
mod intrinsic;
mod kinds;
mod state;
mod value;

pub use cell::{CellKind, ElementsKind, PropertySlot, ShapeId, TypedArrayKind};
pub use intrinsic::Intrinsic;
pub use kinds::{DenseKind, FieldId, FieldKind};
pub use state::{FreeRun, GlobalCell, GlobalState, SIZE_CLASSES, VmState, size_class};
pub use value::{Value, exact_int32, to_int32};
