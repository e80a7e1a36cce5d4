//! One macro-assembler for AArch64 and x86-64, and the memory that its code runs from.
//!
//! It knows nothing of tags, shapes or -0. Both back ends compile on every host, and neither declines
//! what the other accepts. [`Masm`]'s methods are in `masm.rs` (labels, control flow, frames),
//! `integer.rs` and `float.rs`.
//!
//! ```
//! use hotstep_masm::{Isa, Test, Width::W32, assemble};
//!
//! let (code, done) = assemble(Isa::Aarch64, |masm| {
//!     let (x, result) = (masm.registers().c_arguments[0], masm.registers().c_results[0]);
//!     let done = masm.new_label();
//!     masm.mov(W32, result, x);
//!     masm.branch(Test::negative(W32, x).negated(), done);
//!     masm.neg(W32, result, x);
//!     masm.bind(done);
//!     masm.ret();
//!     done
//! });
//! assert_eq!((code.len(), code.label_offset(done).0), (16, 12));
//! ```

#![deny(unsafe_code)]

mod aarch64;
mod arena;
mod backend;
mod condition;
mod float;
mod free_list;
mod integer;
mod link;
mod masm;
mod operand;
mod registers;
mod x86_64;

pub use arena::{ARENA_SIZE, ArenaError, CODE_ALIGNMENT, CodeArena, CodeBlock};
pub use backend::Label;
pub use condition::{Cond, FloatCond, Test};
pub use hotstep_records::{CodeOffset, Fpr, Gpr, Isa, UnwindRule};
pub use link::{Assembled, PatchBytes, Trampoline, call_bytes, call_size, jump_bytes, nop_bytes};
pub use masm::{Masm, assemble};
pub use operand::{Access, AluOp, CheckedOp, DivOp, FloatOp, FloatUnaryOp, Mem, Operand, Width};
pub use registers::Registers;
