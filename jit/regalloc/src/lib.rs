//! The low-level IR's skeleton, a linear-scan register allocator, its checker, and parallel moves.
//! Nothing here knows an ISA or JavaScript.
//!
//! Build a [`Function`], then call `allocate(&function, &registers) -> Allocation`.
//! `check(&function, &registers, &allocation) -> Result<(), CheckError>` verifies the result.

#![forbid(unsafe_code)]

mod allocation;
mod ir;
mod parallel_moves;
mod registers;
mod table;

pub use allocation::{Allocation, Move, Place, Safepoint};
pub use ir::{
    Block, ConstantId, Function, Inst, Kind, Operand, Policy, SpillSlot, State, Timing, VReg,
};
pub use parallel_moves::order_moves;
pub use registers::{Class, PReg, RegSet, Registers};
