//! What the compilers record about machine code, and the events of a run.

mod machine;

pub use machine::*;
