//! `Masm`'s moves and integer arithmetic, with the simplifications that hold on every ISA.

use hotstep_records::Gpr;

use crate::backend::Direction;
use crate::{Access, AluOp, CheckedOp, DivOp, Label, Masm, Mem, Operand, Width};

macro_rules! alu_names {
    ($($name:ident $op:ident),*) => {$(
        #[inline]
        pub fn $name(&mut self, width: Width, dst: Gpr, a: Gpr, b: impl Into<Operand>) {
            self.alu(AluOp::$op, width, dst, a, b);
        }
    )*};
}

impl Masm {
    /// Under `W32` this zeroes the upper half, even of a register moved to itself.
    #[inline]
    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<Operand>) {
        self.backend.mov(width, dst, src.into());
    }

    pub fn load(&mut self, access: Access, dst: Gpr, mem: Mem) {
        self.backend.load(access, dst, mem);
    }

    /// Stores the low bytes of `src`, which may also be memory of the same size.
    #[inline]
    pub fn store(&mut self, access: Access, mem: Mem, src: impl Into<Operand>) {
        self.backend.store(access, mem, src.into());
    }

    pub fn lea(&mut self, dst: Gpr, mem: Mem) {
        self.backend.lea(dst, mem);
    }

    /// From 32 bits to 64.
    pub fn sign_extend(&mut self, dst: Gpr, src: Gpr) {
        self.backend.sign_extend(dst, src);
    }

    /// Stores `first` at `mem` and `second` 8 bytes above.
    pub fn store_pair(&mut self, mem: Mem, first: Gpr, second: Gpr) {
        self.backend.pair(Direction::Store, first, second, mem);
    }

    pub fn load_pair(&mut self, first: Gpr, second: Gpr, mem: Mem) {
        assert_ne!(first, second, "two words need two registers");
        self.backend.pair(Direction::Load, first, second, mem);
    }

    /// `dst = a op b`.
    #[inline]
    pub fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: impl Into<Operand>) {
        match b.into() {
            Operand::Imm(value) => self.alu_immediate(op, width, dst, a, value),
            b => self.backend.alu(op, width, dst, a, b),
        }
    }

    fn alu_immediate(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, value: i64) {
        let value = if op.is_shift() {
            value & i64::from(width.bits() - 1)
        } else {
            width.signed(value)
        };
        match (op, value) {
            (AluOp::And | AluOp::Mul, 0) => self.mov(width, dst, 0),
            (_, 0) | (AluOp::And, -1) => self.mov(width, dst, a),
            (AluOp::Xor, -1) => self.not(width, dst, a),
            (AluOp::Sub, _) => self.alu_immediate(AluOp::Add, width, dst, a, value.wrapping_neg()),
            (AluOp::Mul, _) if value.count_ones() == 1 => {
                self.shl(width, dst, a, value.trailing_zeros())
            }
            (AluOp::And, 0..=0xffff_ffff) if width == Width::W64 => {
                self.and(Width::W32, dst, a, value)
            }
            _ => self.backend.alu(op, width, dst, a, Operand::Imm(value)),
        }
    }

    alu_names!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, shr Shr, sar Sar, ror Ror);

    pub fn neg(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.backend.neg(width, dst, src);
    }

    pub fn not(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.backend.not(width, dst, src);
    }

    /// Counts leading zeros. Zero gives the width.
    pub fn clz(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.backend.clz(width, dst, src);
    }

    /// 32-bit division. The caller rules out a zero divisor and, if signed, `i32::MIN` by -1.
    pub fn divide(&mut self, op: DivOp, dst: Gpr, a: Gpr, b: impl Into<Operand>) {
        self.backend.divide(op, Width::W32, dst, a, b.into());
    }

    /// Likewise in 64 bits.
    pub fn divide_words(&mut self, op: DivOp, dst: Gpr, a: Gpr, b: impl Into<Operand>) {
        self.backend.divide(op, Width::W64, dst, a, b.into());
    }

    pub fn add_to_memory(&mut self, width: Width, mem: Mem, amount: i64) {
        self.backend
            .add_to_memory(width, mem, width.signed(amount), None);
    }

    /// Adds to a 32-bit word, and branches if what was stored is negative.
    pub fn add_to_memory_and_branch_if_negative(&mut self, mem: Mem, amount: i32, target: Label) {
        self.backend
            .add_to_memory(Width::W32, mem, amount.into(), Some(target));
    }

    /// Signed 32-bit `dst = a op b`. On overflow it branches, with all 64 bits of every source register
    /// as they were, even if `dst` is one of them. A `dst` that is no source then holds anything.
    pub fn checked(
        &mut self,
        op: CheckedOp,
        dst: Gpr,
        a: Gpr,
        b: impl Into<Operand>,
        overflow: Label,
    ) {
        let origin = self.offset();
        if let Some(restore) = self.backend.checked(op, dst, a, b.into(), overflow) {
            self.defer_restore(restore, origin);
        }
    }

    pub fn checked_add(&mut self, dst: Gpr, a: Gpr, b: impl Into<Operand>, overflow: Label) {
        self.checked(CheckedOp::Add, dst, a, b, overflow);
    }

    pub fn checked_sub(&mut self, dst: Gpr, a: Gpr, b: impl Into<Operand>, overflow: Label) {
        self.checked(CheckedOp::Sub, dst, a, b, overflow);
    }

    pub fn checked_mul(&mut self, dst: Gpr, a: Gpr, b: impl Into<Operand>, overflow: Label) {
        self.checked(CheckedOp::Mul, dst, a, b, overflow);
    }
}
