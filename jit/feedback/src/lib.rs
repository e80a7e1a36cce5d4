//! Type feedback and inline caches as data, and the optimizer's snapshot of them.
//!
//! Stubs run the caches, slow paths fill them, and the optimizer translates them. Values here are opaque bits: nothing
//! in this crate reads the heap.

#![forbid(unsafe_code)]

mod cache;
mod site;
mod snapshot;

pub use cache::*;
pub use site::*;
pub use snapshot::*;
