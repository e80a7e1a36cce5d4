//! JavaScript's operators on int32s. Each way in which the result can fail to be an int32 has a name: the optimizer
//! makes it a guard, and the baseline takes its slow path.

use hotstep_bytecode::{BinaryOp, CompareOp};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, DivOp, Gpr, Label, Masm, Operand, Test};
use hotstep_records::DeoptReason;

use crate::Emitter;

/// Gives the label to jump to for a reason; or `None` if that failure cannot happen or cannot be told apart, so that the
/// result may wrap, lose its fraction or be 0 for -0. Only the divisions' `DivisionByZero` and `Overflow` trap if they
/// happen unchecked.
pub type Failures<'f> = &'f mut dyn FnMut(&mut Masm, DeoptReason) -> Option<Label>;

pub fn int32_condition(op: CompareOp) -> Cond {
    match op {
        CompareOp::Equal | CompareOp::StrictEqual => Cond::Equal,
        CompareOp::NotEqual | CompareOp::StrictNotEqual => Cond::NotEqual,
        CompareOp::Less => Cond::Less,
        CompareOp::LessOrEqual => Cond::LessOrEqual,
        CompareOp::Greater => Cond::Greater,
        CompareOp::GreaterOrEqual => Cond::GreaterOrEqual,
    }
}

/// Whether `b` is anything but a constant that fails `test`.
fn may_be(b: Operand, test: impl FnOnce(i32) -> bool) -> bool {
    match b {
        Operand::Imm(n) => test(n as i32),
        _ => true,
    }
}

impl Emitter<'_, '_> {
    /// `dst = a op b`, on the low halves of the operands, which are intact at every failure.
    ///
    /// For `Multiply`, `Divide`, `Remainder` and `ShiftRightUnsigned`, `dst` must be neither operand.
    pub fn int32_binary(&mut self, op: BinaryOp, dst: Gpr, a: Gpr, b: Operand, fail: Failures) {
        match op {
            BinaryOp::Add => match fail(self, DeoptReason::Overflow) {
                Some(overflow) => self.checked_add(dst, a, b, overflow),
                None => self.add(W32, dst, a, b),
            },
            BinaryOp::Subtract => match fail(self, DeoptReason::Overflow) {
                Some(overflow) => self.checked_sub(dst, a, b, overflow),
                None => self.sub(W32, dst, a, b),
            },
            BinaryOp::Multiply => self.int32_multiply(dst, a, b, fail),
            BinaryOp::Divide => self.int32_divide(dst, a, b, fail),
            BinaryOp::Remainder => self.int32_remainder(dst, a, b, fail),
            BinaryOp::Exponent => unreachable!("`**` has no int32 path"),
            BinaryOp::BitAnd => self.and(W32, dst, a, b),
            BinaryOp::BitOr => self.or(W32, dst, a, b),
            BinaryOp::BitXor => self.xor(W32, dst, a, b),
            BinaryOp::ShiftLeft => self.shl(W32, dst, a, b),
            BinaryOp::ShiftRight => self.sar(W32, dst, a, b),
            BinaryOp::ShiftRightUnsigned => {
                self.shr(W32, dst, a, b);
                if may_be(b, |count| count % 32 == 0) {
                    self.fail_if(Test::negative(W32, dst), DeoptReason::Overflow, fail);
                }
            }
        }
    }

    /// `dst` may be `a`.
    pub fn int32_negate(&mut self, dst: Gpr, a: Gpr, fail: Failures) {
        self.fail_if(Test::zero(W32, a), DeoptReason::MinusZero, fail);
        self.fail_if(Test::eq(W32, a, i32::MIN), DeoptReason::Overflow, fail);
        self.neg(W32, dst, a);
    }

    fn fail_if(&mut self, test: Test, reason: DeoptReason, fail: Failures) {
        if let Some(label) = fail(self, reason) {
            self.branch(test, label);
        }
    }

    /// Fails if `first` holds and then `second` does.
    fn fail_if_both(&mut self, first: Test, second: Test, reason: DeoptReason, fail: Failures) {
        if let Some(label) = fail(self, reason) {
            let fine = self.new_label();
            self.branch(first.negated(), fine);
            self.branch(second, label);
            self.bind(fine);
        }
    }

    fn int32_multiply(&mut self, dst: Gpr, a: Gpr, b: Operand, fail: Failures) {
        match fail(self, DeoptReason::Overflow) {
            Some(overflow) => self.checked_mul(dst, a, b, overflow),
            None => self.mul(W32, dst, a, b),
        }
        if may_be(b, |n| n <= 0)
            && let Some(minus_zero) = fail(self, DeoptReason::MinusZero)
        {
            let done = self.new_label();
            self.branch(Test::nonzero(W32, dst), done);
            self.branch(Test::negative(W32, a), minus_zero);
            self.branch(Test::negative(W32, b), minus_zero);
            self.bind(done);
        }
    }

    fn int32_divide(&mut self, dst: Gpr, a: Gpr, b: Operand, fail: Failures) {
        if may_be(b, |n| n <= 0) {
            self.fail_if(Test::zero(W32, b), DeoptReason::DivisionByZero, fail);
            self.fail_if_both(
                Test::zero(W32, a),
                Test::negative(W32, b),
                DeoptReason::MinusZero,
                fail,
            );
            self.fail_if_both(
                Test::eq(W32, b, -1),
                Test::eq(W32, a, i32::MIN),
                DeoptReason::Overflow,
                fail,
            );
        }
        match (fail(self, DeoptReason::LostPrecision), power_of_two(b)) {
            (Some(inexact), Some(divisor)) => {
                self.branch(Test::any_bits(W32, a, divisor - 1), inexact);
                self.sar(W32, dst, a, divisor.trailing_zeros());
            }
            (Some(inexact), None) => {
                self.divide(DivOp::Rem, dst, a, b);
                self.branch(Test::nonzero(W32, dst), inexact);
                self.divide(DivOp::Div, dst, a, b);
            }
            (None, _) => self.divide(DivOp::Div, dst, a, b),
        }
    }

    fn int32_remainder(&mut self, dst: Gpr, a: Gpr, b: Operand, fail: Failures) {
        if may_be(b, |n| n == 0) {
            self.fail_if(Test::zero(W32, b), DeoptReason::DivisionByZero, fail);
        }
        let (done, minus_zero) = (self.new_label(), fail(self, DeoptReason::MinusZero));
        // The result has the dividend's sign, so only a negative one can give -0, or trap on -1.
        let negative = self.out_of_line("the remainder of a negative number", move |e| {
            let divided = e.new_label();
            e.mov(W32, dst, 0);
            e.branch(Test::eq(W32, b, -1), divided);
            e.divide(DivOp::Rem, dst, a, b);
            e.bind(divided);
            if let Some(minus_zero) = minus_zero {
                e.branch(Test::zero(W32, dst), minus_zero);
            }
            e.jump(done);
        });
        self.branch(Test::negative(W32, a), negative);
        match power_of_two(b) {
            Some(divisor) => self.and(W32, dst, a, divisor - 1),
            None => match b {
                Operand::Imm(n) if n as i32 > 0 => {
                    self.divide_by_constant(DivOp::Rem, dst, a, n as i32)
                }
                _ => self.divide(DivOp::Rem, dst, a, b),
            },
        }
        self.bind(done);
    }

    /// Divides by a positive constant, rounding toward zero, without a division. `dst` must not be `a`.
    pub fn divide_by_constant(&mut self, op: DivOp, dst: Gpr, a: Gpr, divisor: i32) {
        let (is_signed, is_power) = (
            matches!(op, DivOp::Div | DivOp::Rem),
            divisor.count_ones() == 1,
        );
        let bits = (divisor as u32).next_power_of_two().trailing_zeros();
        match op {
            DivOp::UnsignedDiv if is_power => return self.shr(W32, dst, a, bits),
            DivOp::UnsignedRem if is_power => return self.and(W32, dst, a, divisor - 1),
            // The multiplier for a full 32 bits would need 33.
            _ if !is_signed => return self.divide(op, dst, a, divisor),
            _ => {}
        }
        // Granlund and Montgomery's multiplier gives the floor, which is one too low for a negative dividend.
        let (multiplier, done) = (
            (1_u64 << (31 + bits)) / divisor as u64 + 1,
            self.new_label(),
        );
        let negative = self.out_of_line("round a negative quotient up", move |e| {
            e.add(W32, dst, dst, 1);
            e.jump(done);
        });
        self.sign_extend(dst, a);
        self.mul(W64, dst, dst, multiplier);
        self.sar(W64, dst, dst, 31 + bits);
        self.branch(Test::negative(W32, a), negative);
        self.bind(done);
        if op == DivOp::Rem {
            self.mul(W32, dst, dst, divisor);
            self.sub(W32, dst, a, dst);
        }
    }
}

fn power_of_two(operand: Operand) -> Option<i32> {
    match operand {
        Operand::Imm(n) => Some(n as i32).filter(|&n| n > 0 && n.count_ones() == 1),
        _ => None,
    }
}
