//! Emits arithmetic and changes of representation.

use hotstep_bytecode::BinaryOp;
use hotstep_codegen::{Emitter, is_value};
use hotstep_layout::Value;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, DivOp, FloatCond, FloatOp, FloatUnaryOp, Fpr, Gpr, Label, Operand, Test};
use hotstep_records::{DeoptReason, Representation};

use super::emit::Generator;
use crate::graph::{Accept, Checks, DoubleOp, Int32Op, Node, Op, Type};

/// Makes `dst` 1 for `true` and 0 for any other oddball, or jumps if the value, which is no number, is no oddball.
fn oddball_to_int32(e: &mut Emitter, dst: Gpr, value: Gpr, other: Label) {
    e.branch(
        Test::cmp(Cond::Above, W64, value, Value::UNDEFINED.bits()),
        other,
    );
    e.set(is_value(value, Value::TRUE), dst);
}

impl Generator<'_, '_, '_> {
    pub fn number(&mut self, node: &Node) {
        let from = self.graph[node.inputs[0]].representation;
        match node.op {
            Op::Box => self.box_value(from),
            Op::ToInt32 {
                minus_zero,
                is_result,
            } => self.convert_to_int32(from, minus_zero, is_result),
            Op::Unbox if from == Representation::Double => self.truncate(from, Accept::Numbers),
            Op::Unbox => {
                let (result, value) = (self.result(), self.gpr(0));
                self.e.mov(W32, result, value);
            }
            Op::ToDouble(_)
                if from == Representation::Tagged && node.known.is_within(Type::NUMBER) =>
            {
                let (result, value, temp) = (self.float_result(), self.gpr(0), self.gpr(1));
                self.e.unbox_number(result, value, temp, None);
            }
            Op::ToDouble(accept) => self.convert_to_double(from, accept),
            Op::Truncate(accept) => self.truncate(from, accept),
            Op::CaseIndex(miss) => self.case_index(from, miss, node.known),
            Op::ClampDouble => {
                let (result, value, temp) = (self.result(), self.fpr(0), self.fpr(1));
                self.e.clamp_double(result, value, temp);
            }
            Op::Int32(operator, checks) => self.int32(operator, checks),
            Op::Double(operator) => self.double(operator),
            op => unreachable!("{op:?} is not on numbers"),
        }
    }

    fn box_value(&mut self, from: Representation) {
        let (result, value, double, temp) = (self.result(), self.gpr(0), self.fpr(0), self.fpr(1));
        match from {
            Representation::Int32 => self.e.box_int32(result, value),
            Representation::Uint32 => self.e.box_uint32(result, value, temp),
            Representation::Boolean => self.e.box_boolean(result, value),
            Representation::Double => self.e.box_double(result, double),
            Representation::Tagged | Representation::Word => unreachable!("{from:?} needs no box"),
        }
    }

    fn convert_to_int32(&mut self, from: Representation, minus_zero: bool, is_result: bool) {
        let (result, value) = (self.result(), self.gpr(0));
        let mut exit = |reason| {
            self.exit(if is_result {
                reason
            } else {
                DeoptReason::NotAnInt32
            })
        };
        match from {
            Representation::Double => {
                // What has been rounded can only be NaN or too large.
                let (double, minus_zero) = (
                    Fpr(value.0),
                    minus_zero.then(|| exit(DeoptReason::MinusZero)),
                );
                let (nan, mut inexact) = (exit(DeoptReason::NaN), exit(DeoptReason::TooLarge));
                if is_result {
                    inexact = self.e.out_of_line("NaN or too large", move |e| {
                        e.branch(Test::Float(FloatCond::Unordered, double, double), nan);
                        e.jump(inexact);
                    });
                }
                self.e.double_to_int32(result, double, inexact, minus_zero);
            }
            Representation::Uint32 => {
                let too_large = exit(DeoptReason::TooLarge);
                self.e.branch(Test::negative(W32, value), too_large);
            }
            Representation::Tagged => {
                let (other, temp) = (exit(DeoptReason::NotAnInt32), self.fpr(1));
                self.e.unbox_int32(result, value, temp, other);
            }
            _ => {
                let always = exit(DeoptReason::NotAnInt32);
                self.e.jump(always);
            }
        }
    }

    fn convert_to_double(&mut self, from: Representation, accept: Accept) {
        let (result, value) = (self.float_result(), self.gpr(0));
        match from {
            Representation::Boolean if accept == Accept::Numbers => self.always_fail(),
            Representation::Int32 | Representation::Boolean => {
                self.e.int_to_double(W32, result, value)
            }
            Representation::Uint32 => self.e.int_to_double(W64, result, value),
            _ => {
                let (temp, mut other, done) = (
                    self.gpr(1),
                    self.exit(DeoptReason::NotANumber),
                    self.e.new_label(),
                );
                if accept == Accept::Oddballs {
                    other = self.e.out_of_line("an oddball as a double", move |e| {
                        oddball_to_int32(e, temp, value, other);
                        e.int_to_double(W32, result, temp);
                        e.branch(is_value(value, Value::UNDEFINED).negated(), done);
                        e.fconst(result, f64::NAN);
                        e.jump(done);
                    });
                }
                self.e.unbox_number(result, value, temp, other);
                self.e.bind(done);
            }
        }
    }

    fn always_fail(&mut self) {
        let exit = self.exit(DeoptReason::NotANumber);
        self.e.jump(exit);
    }

    fn truncate(&mut self, from: Representation, accept: Accept) {
        let (result, value) = (self.result(), self.gpr(0));
        match from {
            Representation::Boolean => self.always_fail(),
            Representation::Double => self.e.truncate_to_int32(result, Fpr(value.0)),
            _ => {
                let (temp, other, done) = (
                    self.fpr(1),
                    self.exit(DeoptReason::NotANumber),
                    self.e.new_label(),
                );
                let rest = self.e.out_of_line("truncate a double", move |e| {
                    let (is_number, no_number) = (e.is_number(value), e.new_label());
                    e.branch(
                        is_number.negated(),
                        if accept == Accept::Oddballs {
                            no_number
                        } else {
                            other
                        },
                    );
                    e.unbox_double(temp, value, result);
                    e.truncate_to_int32(result, temp);
                    e.jump(done);
                    if accept == Accept::Oddballs {
                        e.bind(no_number);
                        oddball_to_int32(e, result, value, other);
                        e.jump(done);
                    }
                });
                let is_int32 = self.e.is_int32(value);
                self.e.branch(is_int32.negated(), rest);
                self.e.mov(W32, result, value);
                self.e.bind(done);
            }
        }
    }

    fn case_index(&mut self, from: Representation, miss: i32, known: Type) {
        let (result, value, done) = (self.result(), self.gpr(0), self.e.new_label());
        let no_case = self.e.out_of_line("no case matches", move |e| {
            e.mov(W32, result, miss);
            e.jump(done);
        });
        match from {
            Representation::Double => self.e.double_to_int32(result, Fpr(value.0), no_case, None),
            Representation::Uint32 => {
                self.e.branch(Test::negative(W32, value), no_case);
                self.e.mov(W32, result, value);
            }
            Representation::Tagged if known.intersects(Type::NUMBER) => {
                let (temp, is_int32) = (self.fpr(1), self.e.is_int32(value));
                let other = self.e.out_of_line("a case held as a double", move |e| {
                    e.unbox_number(temp, value, result, no_case);
                    e.double_to_int32(result, temp, no_case, None);
                    e.jump(done);
                });
                self.e.branch(is_int32.negated(), other);
                self.e.mov(W32, result, value);
            }
            _ => self.e.jump(no_case),
        }
        self.e.bind(done);
    }

    fn int32(&mut self, operator: Int32Op, checks: Checks) {
        use Int32Op::*;
        let (result, left, right) = (self.result(), self.gpr(0), self.operand(1));
        let shared = match operator {
            Add => BinaryOp::Add,
            Subtract => BinaryOp::Subtract,
            Multiply => BinaryOp::Multiply,
            Divide if checks.exact => BinaryOp::Divide,
            Remainder if checks != Checks::NONE => BinaryOp::Remainder,
            And => BinaryOp::BitAnd,
            Or => BinaryOp::BitOr,
            Xor => BinaryOp::BitXor,
            ShiftLeft => BinaryOp::ShiftLeft,
            ShiftRight => BinaryOp::ShiftRight,
            ShiftRightUnsigned => BinaryOp::ShiftRightUnsigned,
            Divide => return self.truncating_division(DivOp::Div, result, left, right),
            Remainder => return self.truncating_division(DivOp::Rem, result, left, right),
            DivideUnsigned => {
                return self.truncating_division(DivOp::UnsignedDiv, result, left, right);
            }
            RemainderUnsigned => {
                return self.truncating_division(DivOp::UnsignedRem, result, left, right);
            }
            RotateRight => return self.e.ror(W32, result, left, right),
            LeadingZeros => return self.e.clz(W32, result, left),
            FloorDivide => return self.floor_division(result, left, right),
            Min | Max => {
                let cond = if operator == Min {
                    Cond::Less
                } else {
                    Cond::Greater
                };
                return self
                    .e
                    .select(Test::cmp(cond, W32, left, right), result, left, right);
            }
            Abs => {
                self.e.neg(W32, result, left);
                self.e
                    .select(Test::negative(W32, left), result, result, left);
                if checks.exact {
                    let overflow = self.exit(DeoptReason::Overflow);
                    self.e.branch(Test::negative(W32, result), overflow);
                }
                return;
            }
        };
        let reasons: &[DeoptReason] = match shared {
            _ if !checks.exact => &[],
            BinaryOp::Divide => &[
                DeoptReason::DivisionByZero,
                DeoptReason::Overflow,
                DeoptReason::LostPrecision,
            ],
            BinaryOp::Remainder => &[DeoptReason::DivisionByZero],
            _ => &[DeoptReason::Overflow],
        };
        let reasons = reasons
            .iter()
            .copied()
            .chain(checks.minus_zero.then_some(DeoptReason::MinusZero));
        let exits: smallvec::SmallVec<[_; 4]> =
            reasons.map(|reason| (reason, self.exit(reason))).collect();
        let fail = &mut |_: &mut _, wanted| {
            exits
                .iter()
                .find(|&&(reason, _)| reason == wanted)
                .map(|&(_, label)| label)
        };
        self.e.int32_binary(shared, result, left, right, fail);
    }

    /// The complement of a negative number is natural, and its quotient is the complement of the one that is wanted.
    fn floor_division(&mut self, result: Gpr, left: Gpr, right: Operand) {
        let (Operand::Imm(divisor), temp) = (right, self.gpr(2)) else {
            unreachable!("the divisor is a constant");
        };
        if divisor.count_ones() == 1 {
            return self.e.sar(W32, result, left, divisor.trailing_zeros());
        }
        self.e.sar(W32, temp, left, 31);
        self.e.xor(W32, temp, temp, left);
        self.e
            .divide_by_constant(DivOp::Div, result, temp, divisor as i32);
        self.e.sar(W32, temp, left, 31);
        self.e.xor(W32, result, result, temp);
    }

    /// ToInt32 of a quotient or a remainder: a divisor of zero gives 0, and one of -1 does not trap.
    fn truncating_division(&mut self, op: DivOp, result: Gpr, left: Gpr, right: Operand) {
        if let Operand::Imm(divisor) = right
            && divisor as i32 > 0
        {
            return self.e.divide_by_constant(op, result, left, divisor as i32);
        }
        let done = self.e.new_label();
        let special = self.e.out_of_line("a divisor of 0 or -1", move |e| {
            e.mov(W32, result, 0);
            if op == DivOp::Div {
                e.branch(Test::zero(W32, right), done);
                e.neg(W32, result, left);
            }
            e.jump(done);
        });
        self.e.branch(Test::zero(W32, right), special);
        if matches!(op, DivOp::Div | DivOp::Rem) {
            self.e.branch(Test::eq(W32, right, -1), special);
        }
        self.e.divide(op, result, left, right);
        self.e.bind(done);
    }

    fn double(&mut self, operator: DoubleOp) {
        let (result, left, right) = (self.float_result(), self.fpr(0), self.fpr(1));
        match operator {
            DoubleOp::Add => self.e.float(FloatOp::Add, result, left, right),
            DoubleOp::Subtract => self.e.float(FloatOp::Sub, result, left, right),
            DoubleOp::Multiply => self.e.float(FloatOp::Mul, result, left, right),
            DoubleOp::Divide => self.e.float(FloatOp::Div, result, left, right),
            DoubleOp::Negate => self.e.float_unary(FloatUnaryOp::Neg, result, left),
            DoubleOp::Abs => self.e.float_unary(FloatUnaryOp::Abs, result, left),
            DoubleOp::Sqrt => self.e.float_unary(FloatUnaryOp::Sqrt, result, left),
            DoubleOp::Floor => self.e.float_unary(FloatUnaryOp::Floor, result, left),
            DoubleOp::Ceil => self.e.float_unary(FloatUnaryOp::Ceil, result, left),
            DoubleOp::Trunc => self.e.float_unary(FloatUnaryOp::Trunc, result, left),
            DoubleOp::Fround => self.e.float_unary(FloatUnaryOp::RoundToF32, result, left),
            DoubleOp::Round => {
                // Adding a half first would round twice. The ceiling also keeps the sign of a zero.
                let (temp, done) = (right, self.e.new_label());
                self.e.float_unary(FloatUnaryOp::Ceil, result, left);
                self.e.fconst(temp, 0.5);
                self.e.float(FloatOp::Sub, temp, result, temp);
                self.e.branch(
                    Test::Float(FloatCond::LessOrEqualOrUnordered, temp, left),
                    done,
                );
                self.e.float_unary(FloatUnaryOp::Floor, result, left);
                self.e.bind(done);
            }
            DoubleOp::Min | DoubleOp::Max => {
                self.extreme(operator == DoubleOp::Min, result, left, right)
            }
        }
    }

    fn extreme(&mut self, is_min: bool, result: Fpr, left: Fpr, right: Fpr) {
        let done = self.e.new_label();
        let tie = self.e.out_of_line("equal numbers, or a NaN", move |e| {
            let (differs, zeros) = (e.new_label(), e.new_label());
            e.branch(Test::Float(FloatCond::Unordered, left, right), differs);
            e.fconst(result, 0.0);
            e.branch(Test::Float(FloatCond::Equal, left, result), zeros);
            e.fmov(result, left);
            e.jump(done);
            // A sum of zeros is -0 only if both are, as their maximum is. The minimum is that of the negations, negated.
            e.bind(zeros);
            if is_min {
                e.float_unary(FloatUnaryOp::Neg, result, left);
                e.float(FloatOp::Sub, result, result, right);
                e.float_unary(FloatUnaryOp::Neg, result, result);
                e.jump(done);
            }
            e.bind(differs);
            e.float(FloatOp::Add, result, left, right);
            e.jump(done);
        });
        let wins = if is_min {
            FloatCond::Less
        } else {
            FloatCond::Greater
        };
        self.e.fmov(result, left);
        self.e.branch(Test::Float(wins, left, right), done);
        self.e
            .branch(Test::Float(FloatCond::EqualOrUnordered, left, right), tie);
        self.e.fmov(result, right);
        self.e.bind(done);
    }
}
