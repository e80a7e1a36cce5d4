//! Stack bytecode, with its spans and scopes: what the front end makes and both tiers compile.
//!
//! Nothing here points into the heap.

#![forbid(unsafe_code)]

pub mod coroutine;
mod flow;
mod function;
mod module;
mod op;
mod scope;
mod source;

pub use flow::Flow;
pub use function::*;
pub use module::*;
pub use op::*;
pub use scope::*;
pub use source::*;
