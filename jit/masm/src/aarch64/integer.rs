//! Moves and integer arithmetic on AArch64.

use dynasmrt::{DynasmApi, dynasm};
use hotstep_records::Gpr;

use super::control::Flag;
use super::encode::{Arithmetic, Logic, MemoryOp, sf};
use super::{Assembler, IP0, IP1, SP, ZR};
use crate::Width::{W32, W64};
use crate::backend::{Direction, IntegerOps, Restore};
use crate::{Access, AluOp, CheckedOp, DivOp, Label, Mem, Operand, Width};

const SUB: u32 = 0x4b00_0000;
const ORN: u32 = 0x2a20_0000;
const SBFM: u32 = 0x1300_0000;
const UBFM: u32 = 0x5300_0000;
const EXTR: u32 = 0x1380_0000;
const CLZ: u32 = 0x5ac0_1000;
const UDIV: u32 = 0x1ac0_0800;
const SDIV: u32 = 0x1ac0_0c00;
const MUL: u32 = 0x1b00_7c00;
const MSUB: u32 = 0x1b00_8000;
const SMULL: u32 = 0x9b20_7c00;
const STP: u32 = 0xa900_0000;

impl Assembler {
    /// Runs `emit` with a destination that is not `sp`, which few instructions can write.
    fn writing(&mut self, dst: Gpr, emit: impl FnOnce(&mut Assembler, Gpr)) {
        if dst == SP {
            emit(self, IP0);
            self.mov(W64, SP, IP0.into());
        } else {
            emit(self, dst);
        }
    }

    fn shift_by_constant(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, count: u32) {
        let top = width.bits() - 1;
        let (opcode, immr, imms) = match op {
            AluOp::Shl => (UBFM, width.bits() - count, top - count),
            AluOp::Shr => (UBFM, count, top),
            AluOp::Sar => (SBFM, count, top),
            _ => (EXTR, u32::from(a.0), count),
        };
        let n = sf(width) >> 9;
        self.two(sf(width) | opcode | n | immr << 16 | imms << 10, dst.0, a.0);
    }

    /// The operations whose formats cannot name `sp`.
    fn alu_without_sp(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        let opcode = match (op, b) {
            (AluOp::And, _) => return self.logic(Logic::And, width, dst, a, b, IP1),
            (AluOp::Or, _) => return self.logic(Logic::Orr, width, dst, a, b, IP1),
            (AluOp::Xor, _) => return self.logic(Logic::Eor, width, dst, a, b, IP1),
            (AluOp::Mul, _) => MUL,
            (_, Operand::Imm(count)) => {
                return self.shift_by_constant(op, width, dst, a, count as u32);
            }
            (AluOp::Shl, _) => 0x1ac0_2000,
            (AluOp::Shr, _) => 0x1ac0_2400,
            (AluOp::Sar, _) => 0x1ac0_2800,
            _ => 0x1ac0_2c00,
        };
        let b = self.register(width, b, IP1);
        self.three(sf(width) | opcode, dst.0, a.0, b.0);
    }
}

impl IntegerOps for Assembler {
    fn mov(&mut self, width: Width, dst: Gpr, src: Operand) {
        match src {
            Operand::Reg(src) if src == dst && width == W64 => {}
            Operand::Reg(src) if src == SP || dst == SP => {
                self.arithmetic(Arithmetic::Add, width, dst, src, 0.into(), IP0)
            }
            Operand::Reg(_) => self.logic(Logic::Orr, width, dst, ZR, src, IP0),
            Operand::Imm(value) => self.writing(dst, |this, dst| {
                this.load_constant(dst, width.unsigned(value))
            }),
            Operand::Mem(mem) => self.load(width.access(), dst, mem),
        }
    }

    fn load(&mut self, access: Access, dst: Gpr, mem: Mem) {
        let op = MemoryOp::integer(Direction::Load, access);
        self.writing(dst, |this, dst| this.access(op, dst.0, mem, IP0));
    }

    fn store(&mut self, access: Access, mem: Mem, src: Operand) {
        let src = if let Operand::Mem(from) = src {
            self.load(access, IP1, from);
            IP1
        } else {
            self.register(if access == Access::U64 { W64 } else { W32 }, src, IP1)
        };
        self.access(MemoryOp::integer(Direction::Store, access), src.0, mem, IP0);
    }

    fn lea(&mut self, dst: Gpr, mem: Mem) {
        self.address(dst, mem, IP0);
    }

    fn sign_extend(&mut self, dst: Gpr, src: Gpr) {
        dynasm!(self.buffer; .arch aarch64; sxtw X(dst.0), W(src.0));
    }

    fn pair(&mut self, direction: Direction, first: Gpr, second: Gpr, mem: Mem) {
        self.access_pair(STP, direction, [first.0, second.0], mem, IP0);
    }

    fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        match op {
            AluOp::Add => self.arithmetic(Arithmetic::Add, width, dst, a, b, IP0),
            AluOp::Sub => self.arithmetic(Arithmetic::Sub, width, dst, a, b, IP0),
            _ => {
                let a = self.register(width, a.into(), IP0);
                self.writing(dst, |this, dst| this.alu_without_sp(op, width, dst, a, b));
            }
        }
    }

    fn neg(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.three(sf(width) | SUB, dst.0, ZR.0, src.0);
    }

    fn not(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.three(sf(width) | ORN, dst.0, ZR.0, src.0);
    }

    fn clz(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.two(sf(width) | CLZ, dst.0, src.0);
    }

    fn divide(&mut self, op: DivOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        let b = self.register(width, b, IP1);
        let quotient = if op.is_remainder() { IP0 } else { dst };
        self.three(
            sf(width) | if op.is_signed() { SDIV } else { UDIV },
            quotient.0,
            a.0,
            b.0,
        );
        if op.is_remainder() {
            self.three(
                sf(width) | MSUB | u32::from(a.0) << 10,
                dst.0,
                quotient.0,
                b.0,
            );
        }
    }

    fn add_to_memory(&mut self, width: Width, mem: Mem, amount: i64, if_negative: Option<Label>) {
        self.load(width.access(), IP1, mem);
        self.arithmetic(Arithmetic::Adds, width, IP1, IP1, amount.into(), IP0);
        self.store(width.access(), mem, IP1.into());
        if let Some(target) = if_negative {
            self.jump_if(Flag::MI, target);
        }
    }

    fn checked(
        &mut self,
        op: CheckedOp,
        dst: Gpr,
        a: Gpr,
        b: Operand,
        overflow: Label,
    ) -> Option<Restore> {
        let op = match op {
            CheckedOp::Add => Arithmetic::Adds,
            CheckedOp::Sub => Arithmetic::Subs,
            CheckedOp::Mul => {
                let b = self.register(W32, b, IP1);
                self.three(SMULL, IP0.0, a.0, b.0);
                dynasm!(self.buffer; .arch aarch64; cmp x16, w16, sxtw);
                self.jump_if(Flag::NE, overflow);
                self.mov(W32, dst, IP0.into());
                return None;
            }
        };
        let result = if dst == a || b.uses(dst) { IP0 } else { dst };
        self.arithmetic(op, W32, result, a, b, IP1);
        self.jump_if(Flag::VS, overflow);
        if result != dst {
            self.mov(W32, dst, result.into());
        }
        None
    }
}
