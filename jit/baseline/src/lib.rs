//! The one-pass baseline compiler.
//!
//! There is no interpreter: a function is compiled at its first call, through a [virtual frame](frame). The code gathers
//! feedback for the optimizer, and can be entered at any operation, which is how a deopt or an exception goes on.

#![forbid(unsafe_code)]

mod calls;
mod compiler;
mod control;
mod frame;
mod operators;
mod variables;

use hotstep_bytecode::BytecodeOffset;
use hotstep_codegen::{CodeOptions, Compiled, Stubs, emit_code};
use hotstep_feedback::Prepared;
use hotstep_records::CodeOffset;

/// `owner` is what the function's calls of the tier-up helpers pass.
pub fn compile(
    function: &Prepared,
    owner: u32,
    options: CodeOptions,
    stubs: &Stubs,
) -> (Compiled, Entries) {
    emit_code(options, stubs, |e| {
        compiler::Compiler::new(e, function, owner).compile()
    })
}

/// The ways into the middle of a function's code. Whoever takes one has put every slot's value in the frame.
pub struct Entries(Box<[Entry]>);

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Zero, which is in the prologue, stands for none.
    at: CodeOffset,
    after: CodeOffset,
    registers: RegisterContents,
}

/// For each of `Abi::spare`, which entry of the expression stack it holds, counted from 1 at the top; 0 for none.
pub type RegisterContents = [u8; 4];

impl Entries {
    /// Where an operation starts, and what it expects in registers. A `Catch` expects the exception as a result.
    pub fn at(&self, offset: BytecodeOffset) -> (CodeOffset, RegisterContents) {
        let entry = self.0[offset.index()];
        assert!(
            entry.at.0 != 0,
            "baseline code cannot be entered at {offset:?}"
        );
        (entry.at, entry.registers)
    }

    /// Where an operation's call or slow path returns to. Only the result register matters there.
    pub fn after(&self, offset: BytecodeOffset) -> CodeOffset {
        let entry = self.0[offset.index()];
        assert!(
            entry.after.0 != 0,
            "the operation at {offset:?} calls nothing"
        );
        entry.after
    }
}
