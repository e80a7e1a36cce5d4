//! Binary and unary operators, by the types that their operands have had.

use hotstep_bytecode::{BinaryOp, UnaryOp};
use hotstep_codegen::{Helper, MathFunction};
use hotstep_feedback::{Seen, Types};
use hotstep_records::Representation;

use super::Builder;
use crate::graph::{Accept, Checks, DoubleOp, Int32Op, NodeId, Op, Type};

pub(super) const NUMBERS: Types = Types(Types::INT32.0 | Types::DOUBLE.0);
pub(super) const ODDBALLS: Types = Types(Types::BOOLEAN.0 | Types::UNDEFINED.0 | Types::NULL.0);

/// A value, and the types to expect of it.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: NodeId,
    pub types: Types,
}

impl Operand {
    pub fn is_within(self, types: Types) -> bool {
        self.types.is_within(types)
    }

    /// Whether making a number of it runs no code.
    pub fn is_numeric(self) -> bool {
        self.is_within(NUMBERS | ODDBALLS)
    }

    pub fn accept(self) -> Accept {
        if self.types.intersects(ODDBALLS) {
            Accept::Oddballs
        } else {
            Accept::Numbers
        }
    }
}

const COUNTERPARTS: [(Type, Types); 8] = [
    (Type::NUMBER, NUMBERS),
    (Type::STRING, Types::STRING),
    (Type::SYMBOL, Types::SYMBOL),
    (Type::BIGINT, Types::BIGINT),
    (Type::BOOLEAN, Types::BOOLEAN),
    (Type::UNDEFINED, Types::UNDEFINED),
    (Type::NULL, Types::NULL),
    (Type::OBJECT, Types::OBJECT),
];

impl Builder<'_> {
    /// What the site has seen as its operand number `index`, as far as `value` can be that.
    pub(super) fn operand(&self, value: NodeId, index: usize) -> Operand {
        let possible = match self.graph[value].representation {
            Representation::Int32 => Types::INT32,
            _ if self
                .graph
                .value(value)
                .is_some_and(|value| value.is_number() && value.as_exact_int32().is_none()) =>
            {
                Types::DOUBLE
            }
            _ => COUNTERPARTS
                .iter()
                .filter(|(ty, _)| ty.intersects(self.type_of(value)))
                .fold(Types::NONE, |all, &(_, types)| all | types),
        };
        let seen = match self.site().types[index].get() {
            Types::NONE => Types::INT32,
            seen => seen,
        };
        let types = if seen.intersects(possible) {
            Types(seen.0 & possible.0)
        } else {
            possible
        };
        Operand { value, types }
    }

    pub(super) fn operand_as_double(&mut self, operand: Operand) -> NodeId {
        self.double(operand.value, operand.accept())
    }

    /// The specification's ToInt32. An exact conversion is preferred, as other uses can share it.
    pub(super) fn operand_bits(&mut self, operand: Operand) -> NodeId {
        if operand.is_within(Types::INT32)
            && self.is_tagged(operand.value)
            && self.frame().attempt.failures == 0
        {
            return self.int32(operand.value);
        }
        self.truncate(operand.value, operand.accept())
    }

    pub(super) fn binary(&mut self, operator: BinaryOp) {
        let (left, right) = (self.operand(self.peek(1), 0), self.operand(self.peek(0), 1));
        if left.is_numeric() && right.is_numeric() {
            let result = self.arithmetic(operator, left, right);
            return self.finish(result);
        }
        if operator != BinaryOp::Add
            || (left.types | right.types).intersects(Types::OBJECT | Types::SYMBOL)
        {
            return self.generic();
        }
        // That int32s have been added here as well would not show in the feedback.
        self.take_no_risk_twice();
        if left.types == Types::STRING && right.types == Types::STRING {
            self.require_type(left.value, Type::STRING);
            self.require_type(right.value, Type::STRING);
            let state = self.state_after(None);
            let result = self.call_out(
                Op::Helper(Helper::Concatenate),
                &[left.value, right.value],
                state,
            );
            self.finish(result);
        } else {
            self.generic();
        }
    }

    pub(super) fn unary(&mut self, operator: UnaryOp) {
        let operand = self.operand(self.peek(0), 0);
        if !operand.is_numeric() {
            return self.generic();
        }
        let (operator, constant) = match operator {
            UnaryOp::ToNumber | UnaryOp::ToNumeric
                if self.type_of(operand.value).is_within(Type::NUMBER) =>
            {
                return;
            }
            UnaryOp::ToNumber | UnaryOp::ToNumeric => {
                let number = if operand.is_within(Types::INT32) {
                    self.int32(operand.value)
                } else {
                    self.operand_as_double(operand)
                };
                return self.finish(number);
            }
            UnaryOp::Negate if !self.stays_int32(operand, operand) => {
                let double = self.operand_as_double(operand);
                let negated = self.add(Op::Double(DoubleOp::Negate), &[double]);
                return self.finish(negated);
            }
            UnaryOp::Negate => (BinaryOp::Multiply, -1),
            UnaryOp::BitNot => (BinaryOp::BitXor, -1),
            UnaryOp::Increment => (BinaryOp::Add, 1),
            UnaryOp::Decrement => (BinaryOp::Subtract, 1),
        };
        let constant = Operand {
            value: self.graph.int32(constant),
            types: Types::INT32,
        };
        let result = self.arithmetic(operator, operand, constant);
        self.finish(result);
    }

    fn expects_int32_result(&self) -> bool {
        !self.site().has_seen(Seen::DOUBLE_RESULT) && !self.falls_back()
    }

    fn stays_int32(&self, left: Operand, right: Operand) -> bool {
        left.is_within(Types::INT32) && right.is_within(Types::INT32) && self.expects_int32_result()
    }

    fn arithmetic(&mut self, operator: BinaryOp, left: Operand, right: Operand) -> NodeId {
        let (whole, checks, fractional) = match operator {
            BinaryOp::Add => (Int32Op::Add, Checks::EXACT, Op::Double(DoubleOp::Add)),
            BinaryOp::Subtract => (
                Int32Op::Subtract,
                Checks::EXACT,
                Op::Double(DoubleOp::Subtract),
            ),
            BinaryOp::Multiply => (
                Int32Op::Multiply,
                Checks::ALL,
                Op::Double(DoubleOp::Multiply),
            ),
            BinaryOp::Divide => (Int32Op::Divide, Checks::ALL, Op::Double(DoubleOp::Divide)),
            BinaryOp::Remainder => (
                Int32Op::Remainder,
                Checks::ALL,
                Op::Math(MathFunction::Remainder),
            ),
            BinaryOp::Exponent => {
                let inputs = [self.operand_as_double(left), self.operand_as_double(right)];
                return self.add(Op::Math(MathFunction::Pow), &inputs);
            }
            BinaryOp::BitAnd => return self.bitwise(Int32Op::And, left, right),
            BinaryOp::BitOr => return self.bitwise(Int32Op::Or, left, right),
            // A fault for the tests of `hotstep check` to find. No release has it.
            #[cfg(debug_assertions)]
            BinaryOp::BitXor if std::env::var_os("HOTSTEP_PLANTED_FAULT").is_some() => {
                return self.bitwise(Int32Op::Or, left, right);
            }
            BinaryOp::BitXor => return self.bitwise(Int32Op::Xor, left, right),
            BinaryOp::ShiftLeft => return self.bitwise(Int32Op::ShiftLeft, left, right),
            BinaryOp::ShiftRight => return self.bitwise(Int32Op::ShiftRight, left, right),
            BinaryOp::ShiftRightUnsigned => return self.shift_unsigned(left, right),
        };
        if self.stays_int32(left, right) {
            let inputs = [self.int32(left.value), self.int32(right.value)];
            return self.add(Op::Int32(whole, checks), &inputs);
        }
        // If the operands are known to be whole, a use that truncates the result can do without the double.
        let are_whole =
            (left.types | right.types) == Types::INT32 && self.frame().attempt.failures <= 1;
        // A later guard then has a state from before the double, which does not keep it alive.
        self.checkpoint();
        let inputs = [left, right].map(|operand| {
            let value = if are_whole && self.is_tagged(operand.value) {
                self.int32(operand.value)
            } else {
                operand.value
            };
            self.double(value, operand.accept())
        });
        self.add(fractional, &inputs)
    }

    fn bitwise(&mut self, operator: Int32Op, left: Operand, right: Operand) -> NodeId {
        let inputs = [self.operand_bits(left), self.operand_bits(right)];
        self.add(Op::Int32(operator, Checks::NONE), &inputs)
    }

    fn shift_unsigned(&mut self, left: Operand, right: Operand) -> NodeId {
        let result = self.bitwise(Int32Op::ShiftRightUnsigned, left, right);
        if self
            .graph
            .bits32(right.value)
            .is_some_and(|count| count & 31 != 0)
        {
            self.truncate(result, Accept::Numbers)
        } else if self.expects_int32_result() {
            self.exactly_int32(result, true)
        } else {
            result
        }
    }
}
