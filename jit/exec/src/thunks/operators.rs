//! A thunk's operators, on `A` and `B`. They know numbers, and the equality of whatever needs no conversion.

use hotstep_bytecode::{BinaryOp, CompareOp, UnaryOp};
use hotstep_codegen::{has_kind, is_object, is_rope};
use hotstep_layout::cell::string;
use hotstep_layout::{CellKind, Value};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{
    Access, AluOp, Cond, DivOp, FloatCond, FloatOp, FloatUnaryOp, Gpr, Label, Mem, Test,
};

use super::{A, B, C, D, SCRATCH, Writer, X, Y, word};

impl Writer<'_, '_, '_> {
    fn unbox_both(&mut self, otherwise: Label) {
        self.e.unbox_number(X, A, C, otherwise);
        self.e.unbox_number(Y, B, C, otherwise);
    }

    /// ToInt32 of a number.
    fn truncate(&mut self, value: Gpr) {
        let (give_up, done) = (self.give_up, self.e.new_label());
        let double = self.e.out_of_line("no int32", move |e| {
            e.unbox_number(X, value, C, give_up);
            e.truncate_to_int64(value, X, give_up);
            e.jump(done);
        });
        let is_int32 = self.e.is_int32(value);
        self.e.branch(is_int32.negated(), double);
        self.e.bind(done);
        self.e.mov(W32, value, value);
    }

    pub(super) fn unary(&mut self, op: UnaryOp) {
        match op {
            UnaryOp::ToNumber | UnaryOp::ToNumeric => {
                let is_number = self.e.is_number(A);
                self.give_up_if(is_number.negated());
            }
            UnaryOp::Negate => {
                self.e.unbox_number(X, A, C, self.give_up);
                self.e.float_unary(FloatUnaryOp::Neg, X, X);
                self.e.box_double(A, X);
            }
            UnaryOp::BitNot => {
                self.truncate(A);
                self.e.not(W32, A, A);
                self.e.box_int32(A, A);
            }
            UnaryOp::Increment | UnaryOp::Decrement => self.give_up(),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp) {
        match op {
            BinaryOp::Add => self.arithmetic(FloatOp::Add),
            BinaryOp::Subtract => self.arithmetic(FloatOp::Sub),
            BinaryOp::Multiply => self.arithmetic(FloatOp::Mul),
            BinaryOp::Divide => self.arithmetic(FloatOp::Div),
            BinaryOp::Remainder => self.remainder(),
            BinaryOp::Exponent => self.give_up(),
            BinaryOp::BitAnd => self.bitwise(AluOp::And),
            BinaryOp::BitOr => self.bitwise(AluOp::Or),
            BinaryOp::BitXor => self.bitwise(AluOp::Xor),
            BinaryOp::ShiftLeft => self.bitwise(AluOp::Shl),
            BinaryOp::ShiftRight => self.bitwise(AluOp::Sar),
            BinaryOp::ShiftRightUnsigned => self.bitwise(AluOp::Shr),
        }
    }

    fn arithmetic(&mut self, op: FloatOp) {
        self.unbox_both(self.give_up);
        self.e.float(op, X, X, Y);
        self.e.box_double(A, X);
    }

    fn bitwise(&mut self, op: AluOp) {
        self.truncate(A);
        self.truncate(B);
        self.e.alu(op, W32, A, A, B);
        match op {
            AluOp::Shr => self.e.box_uint32(A, A, X),
            _ => self.e.box_int32(A, A),
        }
    }

    fn remainder(&mut self) {
        let done = self.e.new_label();
        self.e.unbox_int32(C, A, X, self.give_up);
        self.e.unbox_int32(B, B, X, self.give_up);
        self.give_up_if(Test::cmp(Cond::LessOrEqual, W32, B, 0));
        self.e.divide(DivOp::Rem, D, C, B);
        self.e.box_int32(A, D);
        self.e.branch(Test::nonzero(W32, D), done);
        self.e.branch(Test::negative(W32, C).negated(), done);
        self.constant(Value::double(-0.0));
        self.e.bind(done);
    }

    /// Jumps to `yes` if it holds.
    pub(super) fn compare(&mut self, op: CompareOp, yes: Label) {
        use CompareOp::*;
        let (of_integers, of_doubles) = match op {
            Equal | StrictEqual => (Cond::Equal, FloatCond::Equal),
            NotEqual | StrictNotEqual => (Cond::NotEqual, FloatCond::NotEqualOrUnordered),
            Less => (Cond::Less, FloatCond::Less),
            LessOrEqual => (Cond::LessOrEqual, FloatCond::LessOrEqual),
            Greater => (Cond::Greater, FloatCond::Greater),
            GreaterOrEqual => (Cond::GreaterOrEqual, FloatCond::GreaterOrEqual),
        };
        let [doubles, others, no] = [(); 3].map(|()| self.e.new_label());
        self.e.and(W64, C, A, B);
        let are_int32s = self.e.is_int32(C);
        self.e.branch(are_int32s.negated(), doubles);
        self.e.branch(Test::cmp(of_integers, W32, A, B), yes);
        self.e.jump(no);
        self.e.bind(doubles);
        self.unbox_both(others);
        self.e.branch(Test::Float(of_doubles, X, Y), yes);
        self.e.jump(no);
        self.e.bind(others);
        match op {
            Equal | StrictEqual => self.equality(op == StrictEqual, yes, no),
            NotEqual | StrictNotEqual => self.equality(op == StrictNotEqual, no, yes),
            _ => self.give_up(),
        }
        self.e.bind(no);
    }

    /// Of two values that are not both numbers.
    fn equality(&mut self, is_strict: bool, equal: Label, different: Label) {
        let of_two_types = if is_strict { different } else { self.give_up };
        let no_strings = self.e.new_label();
        self.e.branch(Test::eq(W64, A, B), equal);
        for value in [A, B] {
            let is_cell = self.e.is_cell(value);
            self.e.branch(is_cell.negated(), of_two_types);
            self.give_up_if(Test::zero(W64, value));
        }
        for value in [A, B] {
            self.e
                .branch(has_kind(value, CellKind::String).negated(), no_strings);
        }
        self.e.mov(W32, C, Mem::at(A, string::LENGTH));
        self.e
            .branch(Test::ne(W32, C, Mem::at(B, string::LENGTH)), different);
        self.give_up_if(is_rope(A));
        self.give_up_if(is_rope(B));
        let next_unit = self.e.here();
        self.e.branch(Test::zero(W32, C), equal);
        self.e.sub(W32, C, C, 1);
        self.e.load_code_unit(D, A, C);
        self.e.store(Access::U32, word(SCRATCH), D);
        self.e.load_code_unit(D, B, C);
        self.e.branch(Test::eq(W32, D, word(SCRATCH)), next_unit);
        self.e.jump(different);

        self.e.bind(no_strings);
        self.give_up_if(has_kind(A, CellKind::BigInt));
        for value in [A, B] {
            self.e.branch(is_object(value).negated(), of_two_types);
        }
        self.e.jump(different);
    }
}
