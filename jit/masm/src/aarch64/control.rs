//! Conditions, jumps, calls and frames on AArch64.

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::relocations::Relocation;
use dynasmrt::{AssemblyOffset, DynasmApi, DynasmLabelApi, dynasm};
use hotstep_records::{Fpr, Gpr};

use super::encode::{Arithmetic, Logic, MOVK, MOVZ, NOP, sf};
use super::{Assembler, IP0, IP1, SP, ZR};
use crate::Width::{W32, W64};
use crate::backend::{Backend, Buffer, IntegerOps, Reach, Transfer};
use crate::{Access, Cond, FloatCond, Label, Operand, Test};

/// A condition code.
#[derive(Clone, Copy)]
pub(super) struct Flag(u32);

impl Flag {
    const EQ: Flag = Flag(0x0);
    pub const NE: Flag = Flag(0x1);
    const LO: Flag = Flag(0x3);
    pub const MI: Flag = Flag(0x4);
    pub const VS: Flag = Flag(0x6);
    const LS: Flag = Flag(0x9);
    const GE: Flag = Flag(0xa);
    const GT: Flag = Flag(0xc);

    fn negated(self) -> Flag {
        Flag(self.0 ^ 1)
    }

    fn of(cond: Cond) -> Flag {
        match cond {
            Cond::Equal => Flag::EQ,
            Cond::GreaterOrEqual => Flag::GE,
            Cond::Greater => Flag::GT,
            Cond::Below => Flag::LO,
            Cond::BelowOrEqual => Flag::LS,
            _ => Flag::of(cond.negated()).negated(),
        }
    }
}

/// dynasmrt's codes for the 19-bit field of `b.cond` and `cbz`, and the 14-bit field of `tbz`.
const IMM19: u8 = 5;
const IMM14: u8 = 8;

/// Turns `cbz` into `cbnz`, and `tbz` into `tbnz`.
const IF_NOT_ZERO: u32 = 1 << 24;

impl Assembler {
    fn relocated(&mut self, instruction: u32, field: u8, target: Label) {
        self.word(instruction);
        let kind = Aarch64Relocation::from_encoding(field);
        self.buffer.dynamic_relocation(target.0, 0, 4, 4, kind);
    }

    /// A `b.cond` or `cbz`. In far code its opposite, which differs by `flip`, skips over a `b`.
    fn conditional(&mut self, instruction: u32, flip: u32, target: Label) {
        if self.reach == Reach::Far {
            self.word((instruction ^ flip) | 2 << 5);
            self.transfer_to_label(Transfer::Jump, target);
        } else {
            self.relocated(instruction, IMM19, target);
        }
    }

    pub(super) fn jump_if(&mut self, flag: Flag, target: Label) {
        self.conditional(0x5400_0000 | flag.0, 1, target);
    }

    fn jump_on_bit(&mut self, value: Gpr, bit: u32, if_zero: bool, target: Label) {
        let sense = if if_zero { 0 } else { IF_NOT_ZERO };
        let fields = (bit >> 5) << 31 | (bit & 31) << 19 | u32::from(value.0);
        self.relocated(0x3600_0000 | sense | fields, IMM14, target);
    }

    /// Loads a byte that `test` is about, and gives the same test on a register.
    fn widen(&mut self, test: Test) -> Test {
        match test {
            Test::CompareByte(cond, byte, value) => {
                self.load(Access::U8, IP0, byte);
                Test::cmp(cond, W32, IP0, value)
            }
            Test::ByteBits { zero, byte, mask } => {
                self.load(Access::U8, IP0, byte);
                Test::Bits {
                    zero,
                    width: W32,
                    value: IP0.into(),
                    mask: mask.into(),
                }
            }
            _ => test,
        }
    }

    /// Sets the flags, and says which condition holds the answer.
    fn evaluate(&mut self, test: Test) -> Flag {
        match self.widen(test) {
            Test::Compare(cond, width, a, b) => {
                let a = if a == Operand::Reg(SP) {
                    SP
                } else {
                    self.register(width, a, IP0)
                };
                self.arithmetic(Arithmetic::Subs, width, ZR, a, b, IP1);
                Flag::of(cond)
            }
            Test::Bits {
                zero,
                width,
                value,
                mask,
            } => {
                let value = self.register(width, value, IP0);
                self.logic(Logic::Ands, width, ZR, value, mask, IP1);
                if zero { Flag::EQ } else { Flag::NE }
            }
            Test::Float(cond, a, b) => self.compare_doubles(cond, a, b),
            Test::CompareByte(..) | Test::ByteBits { .. } => unreachable!("bytes were widened"),
        }
    }

    fn compare_doubles(&mut self, cond: FloatCond, a: Fpr, b: Fpr) -> Flag {
        let flag = match cond {
            FloatCond::Equal | FloatCond::EqualOrUnordered => Flag::EQ,
            FloatCond::Less => Flag::MI,
            FloatCond::LessOrEqual => Flag::LS,
            FloatCond::Greater => Flag::GT,
            FloatCond::GreaterOrEqual => Flag::GE,
            FloatCond::Unordered => Flag::VS,
            _ => return self.compare_doubles(cond.negated(), a, b).negated(),
        };
        dynasm!(self.buffer; .arch aarch64; fcmp D(a.0), D(b.0));
        if cond == FloatCond::EqualOrUnordered {
            // No one condition says this, so an unordered result is made to set Z.
            dynasm!(self.buffer; .arch aarch64; fccmp D(a.0), D(b.0), 0b0100, vc);
        }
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
        for &(adr, label) in &self.far_addresses {
            let target = self.buffer.labels().resolve_dynamic(label.0);
            let distance = target.expect("the label was bound").0.wrapping_sub(adr) as u32;
            let mut patch = self.buffer.alter();
            patch.goto(AssemblyOffset(adr + 4));
            patch.push_u32(MOVZ | (distance & 0xffff) << 5 | u32::from(IP1.0));
            patch.push_u32(MOVK | 1 << 21 | (distance >> 16) << 5 | u32::from(IP1.0));
        }
    }

    fn branch(&mut self, test: Test, target: Label) {
        let near = self.reach == Reach::Near;
        match self.widen(test) {
            Test::Compare(cond @ (Cond::Equal | Cond::NotEqual), width, a, Operand::Imm(0)) => {
                let a = self.register(width, a, IP0);
                let sense = if cond == Cond::Equal { 0 } else { IF_NOT_ZERO };
                self.conditional(
                    sf(width) | 0x3400_0000 | sense | u32::from(a.0),
                    IF_NOT_ZERO,
                    target,
                );
            }
            Test::Compare(
                cond @ (Cond::Less | Cond::GreaterOrEqual),
                width,
                a,
                Operand::Imm(0),
            ) if near => {
                let a = self.register(width, a, IP0);
                self.jump_on_bit(a, width.bits() - 1, cond != Cond::Less, target);
            }
            Test::Bits {
                zero,
                width,
                value,
                mask: Operand::Imm(mask),
            } if near && width.unsigned(mask).is_power_of_two() => {
                let value = self.register(width, value, IP0);
                self.jump_on_bit(value, mask.trailing_zeros(), zero, target);
            }
            test => {
                let flag = self.evaluate(test);
                self.jump_if(flag, target);
            }
        }
    }

    fn set(&mut self, test: Test, dst: Gpr) {
        const CSINC: u32 = 0x1a80_0400;
        let flag = self.evaluate(test);
        self.three(CSINC | flag.negated().0 << 12, dst.0, ZR.0, ZR.0);
    }

    fn select(&mut self, test: Test, dst: Gpr, if_true: Operand, if_false: Operand) {
        const CSEL: u32 = 0x9a80_0000;
        let flag = self.evaluate(test);
        let if_true = self.register(W64, if_true, IP0);
        let if_false = self.register(W64, if_false, IP1);
        self.three(CSEL | flag.0 << 12, dst.0, if_true.0, if_false.0);
    }

    fn transfer_to_label(&mut self, transfer: Transfer, target: Label) {
        match transfer {
            Transfer::Jump => dynasm!(self.buffer; .arch aarch64; b =>target.0),
            Transfer::Call => dynasm!(self.buffer; .arch aarch64; bl =>target.0),
        }
    }

    fn transfer_to(&mut self, transfer: Transfer, target: Operand) {
        let target = self.register(W64, target, IP0);
        match transfer {
            Transfer::Jump => dynasm!(self.buffer; .arch aarch64; br X(target.0)),
            Transfer::Call => dynasm!(self.buffer; .arch aarch64; blr X(target.0)),
        }
    }

    fn jump_table(&mut self, index: Gpr, targets: &[Label]) {
        let table = self.buffer.new_dynamic_label();
        dynasm!(self.buffer; .arch aarch64; adr x16, =>table; add x16, x16, X(index.0), lsl 2; br x16; =>table);
        for &target in targets {
            self.transfer_to_label(Transfer::Jump, target);
        }
    }

    fn label_address(&mut self, dst: Gpr, label: Label) {
        if self.reach == Reach::Far {
            // `adrp` would tie the code to its place in a page. `resolve` turns the nops into the distance.
            self.far_addresses.push((self.buffer.offset().0, label));
            dynasm!(self.buffer; .arch aarch64; adr x16, 0; nop; nop; add XSP(dst.0), x16, w17, sxtw);
        } else {
            dynasm!(self.buffer; .arch aarch64; adr X(dst.0), =>label.0);
        }
    }

    fn nops(&mut self, bytes: usize) {
        for _ in 0..bytes / 4 {
            self.word(NOP);
        }
    }

    fn trap(&mut self) {
        dynasm!(self.buffer; .arch aarch64; brk 0);
    }

    fn push_frame_record(&mut self) {
        dynasm!(self.buffer; .arch aarch64; stp x29, x30, [sp, -16]!);
    }

    fn leave_frame(&mut self) {
        dynasm!(self.buffer; .arch aarch64; mov sp, x29; ldp x29, x30, [sp], 16);
    }

    fn ret(&mut self) {
        dynasm!(self.buffer; .arch aarch64; ret);
    }
}
