//! Arithmetic and tests: int32s inline, all else in the slow path, which records the types.

use hotstep_bytecode::{BinaryOp, CompareOp, Op, UnaryOp};
use hotstep_codegen::{Emitter, int32_condition, is_value};
use hotstep_layout::Value;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Gpr, Label, Operand, Test};

use crate::compiler::Compiler;
use crate::frame::Entry;

/// The operands of an int32 fast path, still boxed. The right one is an immediate if it is a constant int32.
#[derive(Clone, Copy)]
struct Pair {
    left: Gpr,
    right: Operand,
}

impl Pair {
    fn boxed(self) -> [Operand; 2] {
        [self.left.into(), self.right]
    }

    fn branch_unless_int32s(self, e: &mut Emitter, temp: Gpr, target: Label) {
        // The tag's bits are all set in both only if they are in their conjunction.
        let both = match self.right {
            Operand::Imm(_) => self.left,
            right => {
                e.and(W64, temp, self.left, right);
                temp
            }
        };
        let is_int32 = e.is_int32(both);
        e.branch(is_int32.negated(), target);
    }
}

/// Whether it is a constant that the int32 path would always turn down.
fn is_other_constant(entry: Entry) -> bool {
    matches!(entry, Entry::Constant(value) if value.as_int32().is_none())
}

/// Whether it is a constant that is strictly equal only to the same bits.
fn is_singleton(entry: Entry) -> bool {
    matches!(entry, Entry::Constant(value) if value.is_nullish() || value.as_boolean().is_some())
}

impl Compiler<'_, '_, '_> {
    fn pop_pair(&mut self) -> Pair {
        let (right, left) = (self.frame.pop(), self.frame.pop());
        let right = match right {
            Entry::Constant(value) if value.as_int32().is_some() => right.into(),
            _ => right.in_register(self.e, self.abi.operand(1)).into(),
        };
        Pair {
            left: left.in_register(self.e, self.abi.operand(0)),
            right,
        }
    }

    pub fn binary(&mut self, op: BinaryOp) {
        if op == BinaryOp::Exponent
            || is_other_constant(self.frame.peek(0))
            || is_other_constant(self.frame.peek(1))
        {
            return self.generic();
        }
        let (pair, temp) = (self.pop_pair(), self.abi.operand(2));
        let result = self.frame.free_register(self.e);
        self.with_slow_path(pair.boxed(), Some(result), |e, slow| {
            pair.branch_unless_int32s(e, temp, slow);
            e.int32_binary(op, temp, pair.left, pair.right, &mut |_, _| Some(slow));
            e.box_int32(result, temp);
        });
    }

    pub fn unary(&mut self, op: UnaryOp) {
        let (value, temp) = (
            self.frame.pop().in_register(self.e, self.abi.operand(0)),
            self.abi.operand(2),
        );
        let result = self.frame.free_register(self.e);
        self.with_slow_path([value.into()], Some(result), |e, slow| {
            let (is_int32, fail) = (e.is_int32(value), &mut |_: &mut _, _| Some(slow));
            e.branch(is_int32.negated(), slow);
            match op {
                UnaryOp::ToNumber | UnaryOp::ToNumeric => e.mov(W32, temp, value),
                UnaryOp::Negate => e.int32_negate(temp, value, fail),
                UnaryOp::BitNot => e.not(W32, temp, value),
                UnaryOp::Increment => e.int32_binary(BinaryOp::Add, temp, value, 1.into(), fail),
                UnaryOp::Decrement => {
                    e.int32_binary(BinaryOp::Subtract, temp, value, 1.into(), fail)
                }
            }
            e.box_int32(result, temp);
        });
    }

    /// A test and the conditional jump after it, with no boolean in between.
    pub fn test_and_jump(&mut self, op: Op) {
        match self.bytecode.op(self.offset.next()) {
            Op::JumpIfTrue(target) => self.test(op, true, self.label(target)),
            Op::JumpIfFalse(target) => self.test(op, false, self.label(target)),
            other => unreachable!("{other:?} is never fused"),
        }
    }

    pub fn test_for_value(&mut self, op: Op) {
        let (no, done, result) = (self.e.new_label(), self.e.new_label(), self.abi.result);
        self.test(op, false, no);
        self.e.mov(W64, result, Value::TRUE.bits());
        self.e.jump(done);
        self.e.bind(no);
        self.e.mov(W64, result, Value::FALSE.bits());
        self.e.bind(done);
        self.frame.push(self.e, Entry::InRegister(result));
    }

    /// Pops the test's operands, and jumps if its answer is `sense`. The frame is written back on both ways.
    fn test(&mut self, op: Op, sense: bool, target: Label) {
        let temp = self.abi.operand(2);
        match op {
            Op::Compare(op) => self.compare(op, sense, target),
            Op::Not => self.jump_on_truth(!sense, target),
            Op::TypeOfIs(name) => {
                let value = self.pop_and_flush();
                self.e.branch_on_type(value, temp, name, sense, target);
            }
            _ => {
                let value = self.pop_and_flush();
                let nullish = self.e.is_nullish(value, temp);
                self.e.branch(with_sense(nullish, sense), target);
            }
        }
    }

    fn compare(&mut self, op: CompareOp, sense: bool, target: Label) {
        let (left, right) = (self.frame.peek(1), self.frame.peek(0));
        let strict = matches!(op, CompareOp::StrictEqual | CompareOp::StrictNotEqual);
        if strict && (is_singleton(left) || is_singleton(right)) {
            self.frame.discard(2);
            self.frame.flush(self.e);
            return self.e.branch(
                with_sense(Test::cmp(int32_condition(op), W64, left, right), sense),
                target,
            );
        }
        if is_other_constant(left) || is_other_constant(right) {
            self.generic();
            let answer = self.frame.pop();
            return self.e.branch(is_value(answer, sense.into()), target);
        }
        let (pair, next) = (self.pop_pair(), self.e.new_label());
        self.frame.flush(self.e);
        let slow = self.slow_path_with(pair.boxed(), move |e, _| {
            let answer = e.abi.result;
            e.branch(is_value(answer, sense.into()), target);
            e.jump(next);
        });
        pair.branch_unless_int32s(self.e, self.abi.operand(2), slow);
        self.e.branch(
            with_sense(
                Test::cmp(int32_condition(op), W32, pair.left, pair.right),
                sense,
            ),
            target,
        );
        self.e.bind(next);
    }
}

pub fn with_sense(test: Test, sense: bool) -> Test {
    if sense { test } else { test.negated() }
}
