//! Calling conventions, stubs and the fast paths that both tiers emit.

#![forbid(unsafe_code)]

mod abi;
mod routines;

pub use abi::{Abi, CodeOptions};
pub use routines::*;
