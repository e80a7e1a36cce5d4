//! What the compilers record about machine code, and the events of a run.
//!
//! All of it is plain data that means the same on any machine: the deoptimizer, the debugger, listings, DWARF and
//! traces read the same tables.

#![forbid(unsafe_code)]

mod code;
mod deopt;
mod event;
mod function;
mod machine;
mod optimized;
mod slow_site;

pub use code::*;
pub use deopt::*;
pub use event::*;
pub use function::*;
pub use hotstep_bytecode::FunctionId;
pub use machine::*;
pub use optimized::*;
pub use slow_site::*;
