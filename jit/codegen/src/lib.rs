//! Calling conventions, stubs and the fast paths that both tiers emit.
//!
//! This is where the assembler learns of tags, shapes and -0. Everything is written once, for both ISAs.

#![forbid(unsafe_code)]

mod abi;
mod calls;
mod cells;
mod emitter;
mod int32;
mod routines;
mod stubs;
mod values;

pub use abi::{Abi, CodeOptions};
pub use cells::*;
pub use emitter::*;
pub use int32::*;
pub use routines::*;
pub use stubs::*;
pub use values::*;
