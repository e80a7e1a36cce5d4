//! Emits arithmetic on words, and turns those into BigInts and back.

use hotstep_layout::cell::{bigint, header};
use hotstep_layout::{CellKind, ShapeId};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, AluOp, Cond, DivOp, Gpr, Label, Mem, Test};

use super::emit::Generator;
use crate::graph::{Node, Op, WordOp};

fn is_negative(cell: Gpr) -> Test {
    Test::byte_any_bits(Mem::at(cell, header::FLAGS), bigint::NEGATIVE)
}

impl Generator<'_, '_, '_> {
    pub fn bigint(&mut self, node: &Node) {
        let (result, input) = (self.result(), self.gpr(0));
        match node.op {
            Op::Word(operator) => self.word(operator),
            Op::Widen { is_signed: true } => self.e.sign_extend(result, input),
            Op::Widen { is_signed: false } | Op::Narrow => self.e.mov(W32, result, input),
            Op::BigIntBits => self.load_low_bits(result, input),
            Op::NewBigInt { is_signed } => self.new_bigint(is_signed),
            op => unreachable!("{op:?} is not about BigInts"),
        }
    }

    fn word(&mut self, operator: WordOp) {
        let (result, left) = (self.result(), self.gpr(0));
        let op = match operator {
            WordOp::LeadingZeros => return self.e.clz(W64, result, left),
            WordOp::DivideUnsigned => Err(DivOp::UnsignedDiv),
            WordOp::RemainderUnsigned => Err(DivOp::UnsignedRem),
            WordOp::Add => Ok(AluOp::Add),
            WordOp::Subtract => Ok(AluOp::Sub),
            WordOp::Multiply => Ok(AluOp::Mul),
            WordOp::And => Ok(AluOp::And),
            WordOp::Or => Ok(AluOp::Or),
            WordOp::Xor => Ok(AluOp::Xor),
            WordOp::ShiftLeft => Ok(AluOp::Shl),
            WordOp::ShiftRight => Ok(AluOp::Sar),
            WordOp::ShiftRightUnsigned => Ok(AluOp::Shr),
        };
        let right = self.operand(1);
        match op {
            Ok(op) => self.e.alu(op, W64, result, left, right),
            Err(op) => self.e.divide_words(op, result, left, right),
        }
    }

    /// `dst` is not `cell`.
    fn load_low_bits(&mut self, dst: Gpr, cell: Gpr) {
        let done = self.e.new_label();
        self.e.mov(W64, dst, Mem::at(cell, bigint::LIMBS));
        self.e.branch(is_negative(cell).negated(), done);
        self.e.neg(W64, dst, dst);
        self.e.bind(done);
    }

    fn new_bigint(&mut self, is_signed: bool) {
        let (cell, bits, temp, tag) = (self.result(), self.gpr(0), self.gpr(1), self.safepoint());
        let header = header::word(ShapeId::BIGINT, CellKind::BigInt, 0);
        let (limb, bytes) = (Mem::at(cell, bigint::LIMBS), bigint::LIMBS as u32 + 8);
        self.e.allocate(cell, temp, bytes, header, tag);
        self.e.set(Test::nonzero(W64, bits), temp);
        self.e
            .store(Access::U32, Mem::at(cell, bigint::LENGTH), temp);
        if is_signed {
            self.e.shr(W64, temp, bits, 63);
            const _: () = assert!(bigint::NEGATIVE == 1);
            self.e.store(Access::U8, Mem::at(cell, header::FLAGS), temp);
            self.e.neg(W64, temp, bits);
            self.e.select(Test::negative(W64, bits), temp, temp, bits);
        }
        self.e
            .store(Access::U64, limb, if is_signed { temp } else { bits });
    }

    /// Falls through if the first operand, a BigInt, fits a word of this kind.
    pub fn branch_unless_word(&mut self, is_signed: bool, no: Label) {
        let (cell, temp) = (self.gpr(0), self.gpr(1));
        let is_long = Test::cmp(Cond::Above, W32, Mem::at(cell, bigint::LENGTH), 1);
        self.e.branch(is_long, no);
        if !is_signed {
            return self.e.branch(is_negative(cell), no);
        }
        // The magnitude of a negative one may be greater by one.
        let compare = self.e.new_label();
        self.e.mov(W64, temp, Mem::at(cell, bigint::LIMBS));
        self.e.branch(is_negative(cell).negated(), compare);
        self.e.sub(W64, temp, temp, 1);
        self.e.bind(compare);
        self.e.branch(Test::negative(W64, temp), no);
    }
}
