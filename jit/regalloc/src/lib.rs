//! The low-level IR's skeleton, a linear-scan register allocator, its checker, and parallel moves.
//! Nothing here knows an ISA or JavaScript.
//!
//! Build a [`Function`], [`allocate`] it, and emit code from the [`Allocation`]. [`check`] verifies
//! the result. The phases are, in order: `cfg` (loops, frequencies), `uses` (look-ahead),
//! `liveness` (intervals), `bundles` (coalescing), `scan` (registers), `edges` (resolution),
//! `spills` (where to store) and `slots`.
//!
//! ```
//! use hotstep_regalloc::*;
//!
//! let mut function = Function::new();
//! let object = function.new_value(Class::General, true);
//! let entry = function.new_block();
//! function.start_block(entry, &[], false);
//! function.push(Kind::Plain, &[Operand::fixed_def(object, PReg::general(1))], &[]);
//! let state = function.new_state(&[object], &[]);
//! let call = function.push(Kind::Call, &[], &[state]);
//! function.push(Kind::Plain, &[], &[]);
//! function.end_with_branch(&[]);
//!
//! let allocatable = (0..4).map(PReg::general).collect();
//! let registers = Registers { allocatable, spare: RegSet::EMPTY };
//! let allocation = allocate(&function, &registers);
//! assert_eq!(check(&function, &registers, &allocation), Ok(()));
//! assert_eq!(allocation.place_of(object, call), Place::Slot(SpillSlot(0)));
//! assert!(allocation.safepoint(call).unwrap().pointer_slots().eq([SpillSlot(0)]));
//! ```

#![forbid(unsafe_code)]

mod allocate;
mod allocation;
mod bundles;
mod cfg;
mod checker;
mod edges;
mod ir;
mod liveness;
mod parallel_moves;
mod registers;
mod scan;
mod slots;
mod spills;
mod table;
mod uses;

pub use allocate::allocate;
pub use allocation::{Allocation, Move, Place, Safepoint};
pub use checker::{CheckError, check};
pub use ir::{
    Block, ConstantId, Function, Inst, Kind, Operand, Policy, SpillSlot, State, Timing, VReg,
};
pub use parallel_moves::order_moves;
pub use registers::{Class, PReg, RegSet, Registers};
