//! The AArch64 back end, for ARMv8.0.

#![allow(
    clippy::useless_conversion,
    reason = "`dynasm!` converts every register number"
)]

mod control;
mod encode;
mod float;
mod integer;

use hotstep_records::{Fpr, Gpr};

use crate::Label;
use crate::backend::{Buffer, Reach};
pub(crate) use encode::{NOP, direct};

const IP0: Gpr = Gpr(16);
const IP1: Gpr = Gpr(17);
const SP: Gpr = Gpr(31);
/// The same number as `SP`: each field of an instruction means one or the other.
const ZR: Gpr = Gpr(31);
const FLOAT_SCRATCH: Fpr = Fpr(31);

pub(crate) struct Assembler {
    buffer: Buffer,
    reach: Reach,
    /// Each `adr` that is followed by a distance still to be filled in, and the label that it leads to.
    far_addresses: Vec<(usize, Label)>,
}

impl Assembler {
    pub fn new(buffer: Buffer, reach: Reach) -> Assembler {
        Assembler {
            buffer,
            reach,
            far_addresses: Vec::new(),
        }
    }
}
