//! Emits two loads or two stores of neighbouring words together, which AArch64 does in one instruction.

use hotstep_masm::{Gpr, Mem, Operand};
use hotstep_records::Representation;
use hotstep_regalloc::Inst;

use super::emit::Generator;
use super::lower::Step;
use crate::graph::Op;

/// An instruction that does nothing but move a word between a register and memory.
struct Transfer {
    loads: bool,
    register: Gpr,
    base: Gpr,
    offset: i32,
}

impl Generator<'_, '_, '_> {
    fn transfer(&self, inst: Inst) -> Option<Transfer> {
        let places = self.allocation.operands(inst);
        let register = |index: usize| match self.place(places[index]) {
            Operand::Reg(register) => Some(register),
            _ => None,
        };
        let (loads, value, base, offset) = match self.lowered.steps[inst.index()] {
            Step::Argument(word, _) => (false, 0, self.e.abi.sp, 8 * word as i32),
            Step::Node(id) => match self.graph[id].op {
                Op::Load(location) if location.representation() != Representation::Int32 => {
                    (true, places.len() - 1, register(0)?, location.offset())
                }
                Op::Store {
                    location,
                    barrier: false,
                    ..
                } if location.representation() != Representation::Int32 => {
                    (false, 1, register(0)?, location.offset())
                }
                _ => return None,
            },
            Step::Prologue => return None,
        };
        Some(Transfer {
            loads,
            register: register(value)?,
            base,
            offset,
        })
    }

    /// Emits an instruction that is not the last of its block along with the next, if they make a pair.
    pub fn emit_pair(&mut self, inst: Inst) -> Option<()> {
        let next = Inst(inst.0 + 1);
        let (first, second) = (self.transfer(inst)?, self.transfer(next)?);
        let overwrites = first.loads && [second.base, second.register].contains(&first.register);
        let are_alike = (first.loads, first.base) == (second.loads, second.base);
        let is_between = !self.allocation.moves_before(next).is_empty();
        if !are_alike || overwrites || is_between || first.offset.abs_diff(second.offset) != 8 {
            return None;
        }
        let (low, high) = match first.offset < second.offset {
            true => (first, second),
            false => (second, first),
        };
        let words = Mem::at(low.base, low.offset);
        match low.loads {
            true => self.e.load_pair(low.register, high.register, words),
            false => self.e.store_pair(words, low.register, high.register),
        }
        Some(())
    }
}
