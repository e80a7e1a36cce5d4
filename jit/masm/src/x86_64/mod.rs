//! The x86-64 back end. It assumes SSE4.1, and never writes below the stack pointer.

mod control;
mod encode;
mod float;
mod integer;

use dynasmrt::AssemblyOffset;
use hotstep_records::{Fpr, Gpr};

use crate::Label;
use crate::backend::Buffer;
pub(crate) use encode::{direct, nop};

const RAX: Gpr = Gpr(0);
const RCX: Gpr = Gpr(1);
const RDX: Gpr = Gpr(2);
const RSP: Gpr = Gpr(4);
const SCRATCH: Gpr = Gpr(11);
const FLOAT_SCRATCH: Fpr = Fpr(15);

pub(crate) struct Assembler {
    buffer: Buffer,
    /// Each `rel32` and its target. A relocation of dynasmrt's takes four times the room, and a function can have a million.
    displacements: Vec<(AssemblyOffset, Label)>,
}

impl Assembler {
    pub fn new(buffer: Buffer) -> Assembler {
        Assembler {
            buffer,
            displacements: Vec::new(),
        }
    }
}
