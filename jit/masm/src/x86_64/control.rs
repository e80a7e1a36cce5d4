//! Conditions, jumps, calls and frames on x86-64.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};
use hotstep_records::{Fpr, Gpr};

use super::encode::{Group1, LONGEST_NOP, Rm, direct_opcode, nop};
use super::{Assembler, FLOAT_SCRATCH, SCRATCH};
use crate::Width::{W32, W64};
use crate::backend::{Backend, Buffer, FloatOps, IntegerOps, Transfer};
use crate::{Cond, FloatCond, Label, Mem, Operand, Test, Width};

/// A condition code.
#[derive(Clone, Copy)]
pub(super) struct Flag(u8);

impl Flag {
    pub const OVERFLOW: Flag = Flag(0x0);
    const BELOW: Flag = Flag(0x2);
    const ZERO: Flag = Flag(0x4);
    pub const NOT_ZERO: Flag = Flag(0x5);
    const ABOVE: Flag = Flag(0x7);
    pub const SIGN: Flag = Flag(0x8);
    const PARITY: Flag = Flag(0xa);
    const LESS: Flag = Flag(0xc);
    const GREATER: Flag = Flag(0xf);

    fn negated(self) -> Flag {
        Flag(self.0 ^ 1)
    }

    fn negated_if(self, negate: bool) -> Flag {
        Flag(self.0 ^ u8::from(negate))
    }

    fn of(cond: Cond) -> Flag {
        match cond {
            Cond::Equal => Flag::ZERO,
            Cond::Less => Flag::LESS,
            Cond::Greater => Flag::GREATER,
            Cond::Below => Flag::BELOW,
            Cond::Above => Flag::ABOVE,
            _ => Flag::of(cond.negated()).negated(),
        }
    }
}

impl Assembler {
    pub(super) fn jump_if(&mut self, flag: Flag, target: Label) {
        if !self.try_short_jump(0x70 | flag.0, target) {
            self.buffer.extend([0x0f, 0x80 | flag.0]);
            self.rel32(target);
        }
    }

    pub(super) fn move_if(&mut self, flag: Flag, dst: Gpr, src: Rm) {
        self.op(W64, 0x0f40 | u32::from(flag.0), dst.0, src);
    }

    /// Sets the flags, and says which of them holds the answer.
    fn evaluate(&mut self, test: Test) -> Flag {
        match test {
            Test::Compare(cond, width, a, b) => {
                match (a, b) {
                    (Operand::Mem(a), _) => self.group1_on_memory(Group1::Cmp, width, a, b),
                    (Operand::Reg(a), Operand::Imm(0)) => self.op(width, 0x85, a.0, a),
                    (Operand::Reg(a), _) => self.group1(Group1::Cmp, width, a, b),
                    (Operand::Imm(_), _) => unreachable!("tests are simplified first"),
                }
                Flag::of(cond)
            }
            Test::Bits {
                zero,
                width,
                value,
                mask,
            } => self.any_bits(width, value, mask).negated_if(zero),
            Test::CompareByte(cond, byte, value) => {
                self.op(W32, 0x80, Group1::Cmp as u8, byte);
                self.buffer.push(value);
                Flag::of(cond)
            }
            Test::ByteBits { zero, byte, mask } => self
                .any_bits(W32, byte.into(), mask.into())
                .negated_if(zero),
            Test::Float(cond, a, b) => self.compare_doubles(cond, a, b),
        }
    }

    fn any_bits(&mut self, width: Width, value: Operand, mask: Operand) -> Flag {
        // `test` is symmetric, and takes memory only on one side.
        if let (Operand::Reg(_), Operand::Mem(_)) = (value, mask) {
            return self.any_bits(width, mask, value);
        }
        let constant = match mask {
            Operand::Imm(mask) => Some(width.unsigned(mask)),
            _ => None,
        };
        let rm = self.rm(width, value);
        match (constant, value) {
            (Some(mask @ ..=0xff), _) => {
                match value {
                    Operand::Reg(register) => self.byte_op(register, 0xf6, 0, rm),
                    _ => self.op(W32, 0xf6, 0, rm),
                }
                self.buffer.push(mask as u8);
            }
            (Some(mask @ ..=0xffff_ffff), _) => {
                self.op(W32, 0xf7, 0, rm);
                self.imm32(mask as i32);
            }
            (Some(mask), Operand::Reg(_)) if mask.is_power_of_two() => {
                // bt copies the bit to the carry flag.
                self.op(W64, 0x0fba, 4, rm);
                self.buffer.push(mask.trailing_zeros() as u8);
                return Flag::BELOW;
            }
            _ => {
                let mask = self.register(width, mask);
                self.op(width, 0x85, mask.0, rm);
            }
        }
        Flag::NOT_ZERO
    }

    /// An unordered result sets the zero, parity and carry flags, so it counts as below and as equal.
    fn ucomisd(&mut self, a: Fpr, b: Fpr) {
        self.prefixed(0x66, W32, 0x0f2e, a.0, b);
    }

    fn compare_doubles(&mut self, cond: FloatCond, a: Fpr, b: Fpr) -> Flag {
        let (left, right, flag) = match cond {
            FloatCond::Greater => (a, b, Flag::ABOVE),
            FloatCond::GreaterOrEqual => (a, b, Flag::BELOW.negated()),
            FloatCond::Less => (b, a, Flag::ABOVE),
            FloatCond::LessOrEqual => (b, a, Flag::BELOW.negated()),
            FloatCond::EqualOrUnordered => (a, b, Flag::ZERO),
            FloatCond::Unordered => (a, b, Flag::PARITY),
            FloatCond::Equal => {
                // ucomisd would spread this answer over two flags; cmpeqsd gives a mask.
                self.fmov(FLOAT_SCRATCH, a);
                self.prefixed(0xf2, W32, 0x0fc2, FLOAT_SCRATCH.0, b);
                self.buffer.push(0);
                dynasm!(self.buffer; .arch x64; movd r11d, xmm15; test r11d, r11d);
                return Flag::NOT_ZERO;
            }
            _ => return self.compare_doubles(cond.negated(), a, b).negated(),
        };
        self.ucomisd(left, right);
        flag
    }
}

impl Backend for Assembler {
    fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    fn buffer_mut(&mut self) -> &mut Buffer {
        &mut self.buffer
    }

    fn resolve(&mut self) {
        for (at, label) in std::mem::take(&mut self.displacements) {
            let target = self.buffer.labels().resolve_dynamic(label.0);
            let distance = target
                .expect("the label was bound")
                .0
                .wrapping_sub(at.0 + 4);
            let mut patch = self.buffer.alter();
            patch.goto(at);
            patch.push_u32(distance as u32);
        }
    }

    fn branch(&mut self, test: Test, target: Label) {
        match test {
            Test::Float(FloatCond::NotEqualOrUnordered, a, b) => {
                self.ucomisd(a, b);
                self.jump_if(Flag::NOT_ZERO, target);
                self.jump_if(Flag::PARITY, target);
            }
            Test::Float(FloatCond::Equal, a, b) => {
                // A short jp over a long je.
                self.ucomisd(a, b);
                self.buffer
                    .extend([0x70 | Flag::PARITY.0, 6, 0x0f, 0x80 | Flag::ZERO.0]);
                self.rel32(target);
            }
            _ => {
                let flag = self.evaluate(test);
                self.jump_if(flag, target);
            }
        }
    }

    fn set(&mut self, test: Test, dst: Gpr) {
        // Zeroing first spares setcc from waiting for the old value, whose upper bytes it keeps.
        let zero_first = !test.uses(dst);
        if zero_first {
            self.mov(W32, dst, Operand::Imm(0));
        }
        let flag = self.evaluate(test);
        self.byte_op(dst, 0x0f90 | u32::from(flag.0), 0, dst);
        if !zero_first {
            self.byte_op(dst, 0x0fb6, dst.0, dst);
        }
    }

    fn select(&mut self, test: Test, dst: Gpr, if_true: Operand, if_false: Operand) {
        if if_true == Operand::Reg(dst) && if_false != if_true {
            return self.select(test.negated(), dst, if_false, if_true);
        }
        let flag = self.evaluate(test);
        let if_true = self.register(W64, if_true);
        self.mov_keeping_flags(W64, dst, if_false);
        self.move_if(flag, dst, if_true.into());
    }

    fn transfer_to_label(&mut self, transfer: Transfer, target: Label) {
        if transfer == Transfer::Call || !self.try_short_jump(0xeb, target) {
            self.buffer.push(direct_opcode(transfer));
            self.rel32(target);
        }
    }

    fn transfer_to(&mut self, transfer: Transfer, target: Operand) {
        let target = self.rm(W64, target);
        self.op(
            W32,
            0xff,
            if transfer == Transfer::Call { 2 } else { 4 },
            target,
        );
    }

    fn jump_table(&mut self, index: Gpr, targets: &[Label]) {
        let table = Label(self.buffer.new_dynamic_label());
        self.label_address(SCRATCH, table);
        self.lea(SCRATCH, Mem::indexed(SCRATCH, index, 3, 0));
        self.transfer_to(Transfer::Jump, SCRATCH.into());
        self.buffer.dynamic_label(table.0);
        for &target in targets {
            self.buffer.push(direct_opcode(Transfer::Jump));
            self.rel32(target);
            self.nops(3);
        }
    }

    fn label_address(&mut self, dst: Gpr, label: Label) {
        // lea dst, [rip + rel32]
        self.buffer
            .extend([0x48 | (dst.0 >> 3) << 2, 0x8d, (dst.0 & 7) << 3 | 5]);
        self.rel32(label);
    }

    fn nops(&mut self, mut bytes: usize) {
        while bytes > 0 {
            let instruction = nop(bytes.min(LONGEST_NOP));
            self.buffer.extend(instruction);
            bytes -= instruction.len();
        }
    }

    fn trap(&mut self) {
        dynasm!(self.buffer; .arch x64; int3);
    }

    fn push_frame_record(&mut self) {
        dynasm!(self.buffer; .arch x64; push rbp);
    }

    fn leave_frame(&mut self) {
        dynasm!(self.buffer; .arch x64; leave);
    }

    fn ret(&mut self) {
        dynasm!(self.buffer; .arch x64; ret);
    }
}
