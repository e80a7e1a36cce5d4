//! BigInts that fit a word of 64 bits, signed or not, and wider ones of which only the low bits matter.
//!
//! A slot always holds a real BigInt, and each operation gives one. But the next takes its operand's word straight from
//! the node that makes it, so most are left to frame states, and `passes/bigints.rs` removes those.
//!
//! A sum or a product that may not fit is a call, which cannot throw, since its operands are short. A mask, `asUintN` or a
//! store to a typed array computes its low bits anew, from those of the operands.

use hotstep_bytecode::{BinaryOp, CompareOp, Op as Code, UnaryOp};
use hotstep_codegen::Helper;
use hotstep_feedback::{BigInts, Types};
use hotstep_layout::{TypedArrayKind, Value};
use hotstep_records::{DeoptReason, Representation, WideOp};

use super::Builder;
use crate::graph::{Accept, DoubleOp, NodeId, Op, Relation, Test, Type, WordOp};

/// The most operators in an expression whose results do not fit. It bounds their size, and the work of computing them again.
const MOST_WIDE_OPERATORS: usize = 8;

fn order(relation: Relation, is_signed: bool) -> Test {
    if is_signed {
        Test::Int64(relation)
    } else {
        Test::Uint64(relation)
    }
}

fn shift_right(is_signed: bool) -> WordOp {
    if is_signed {
        WordOp::ShiftRight
    } else {
        WordOp::ShiftRightUnsigned
    }
}

fn on_words(operator: WideOp) -> WordOp {
    match operator {
        WideOp::Add => WordOp::Add,
        WideOp::Subtract => WordOp::Subtract,
        WideOp::Multiply => WordOp::Multiply,
        WideOp::And => WordOp::And,
        WideOp::Or => WordOp::Or,
        WideOp::Xor => WordOp::Xor,
        WideOp::ShiftLeft => WordOp::ShiftLeft,
    }
}

impl Builder<'_> {
    /// Whether the current operator has had only BigInts.
    pub(super) fn expects_bigints(&self) -> bool {
        let (site, count) = (self.site(), self.code().stack_effect().0);
        let may_be = |&value: &NodeId| self.type_of(value).intersects(Type::BIGINT);
        site.bigints.get() != BigInts::NONE
            && site.types.iter().all(|it| it.get() == Types::BIGINT)
            && self.environment.top(count).iter().all(may_be)
            && !self.falls_back()
    }

    pub(super) fn bigint_operation(&mut self) {
        let last = self.peek(0);
        let result = match self.code() {
            Code::Compare(operator) => self.compare_bigints(operator, [self.peek(1), last]),
            Code::Binary(operator) => self.bigint_binary(operator, [self.peek(1), last]),
            Code::Unary(UnaryOp::ToNumeric) => {
                self.require_type(last, Type::BIGINT);
                Some(last)
            }
            Code::Unary(UnaryOp::Negate) => {
                let zero = self.small_bigint(0);
                self.bigint_binary(BinaryOp::Subtract, [zero, last])
            }
            Code::Unary(operator) => {
                let (operator, constant) = match operator {
                    UnaryOp::BitNot => (BinaryOp::BitXor, -1),
                    UnaryOp::Increment => (BinaryOp::Add, 1),
                    UnaryOp::Decrement => (BinaryOp::Subtract, 1),
                    _ => return self.generic(),
                };
                let constant = self.small_bigint(constant);
                self.bigint_binary(operator, [last, constant])
            }
            code => unreachable!("{code:?} is no operator"),
        };
        if let Some(result) = result {
            return self.finish(result);
        }
        for above in 0..self.code().stack_effect().0 {
            self.require_type(self.peek(above), Type::BIGINT);
        }
        self.generic_on_primitives();
    }

    fn small_bigint(&mut self, n: i64) -> NodeId {
        let bits = self.graph.word(n as usize);
        self.new_bigint(bits, true)
    }

    fn new_bigint(&mut self, bits: NodeId, is_signed: bool) -> NodeId {
        self.add(Op::NewBigInt { is_signed }, &[bits])
    }

    fn word(&mut self, operator: WordOp, left: NodeId, right: NodeId) -> NodeId {
        self.add(Op::Word(operator), &[left, right])
    }

    fn word_with(&mut self, operator: WordOp, left: NodeId, right: usize) -> NodeId {
        let right = self.graph.word(right);
        self.word(operator, left, right)
    }

    fn has_fitted(&self, part: usize, is_signed: bool) -> bool {
        let misfit = BigInts::misfit(part, is_signed);
        !self.site().bigints.get().intersects(misfit)
    }

    /// A kind of word that all these parts have fitted. That of an operand is tried first, as it needs no guard.
    fn common_kind(&self, parts: &[usize], operands: &[NodeId]) -> Option<bool> {
        let made = operands.iter().find_map(|&it| self.graph.word_of(it));
        let first = made.is_none_or(|(_, is_signed)| is_signed);
        [first, !first]
            .into_iter()
            .find(|&is_signed| parts.iter().all(|&part| self.has_fitted(part, is_signed)))
    }

    fn constant_bigint(&mut self, value: NodeId) -> Option<i128> {
        self.snapshot.small_bigint(self.graph.value(value)?)
    }

    /// The low bits of any BigInt.
    fn low_bits(&mut self, value: NodeId) -> NodeId {
        if let Some(n) = self.constant_bigint(value) {
            return self.graph.word(n as usize);
        }
        if let Some(operator) = self.graph.wide_operator(value) {
            let [left, right] = [0, 1].map(|side| self.low_bits(self.graph[value].inputs[side]));
            return self.word(on_words(operator), left, right);
        }
        self.require_type(value, Type::BIGINT);
        self.add(Op::BigIntBits, &[value])
    }

    /// The word that a BigInt is required to fit.
    fn exact_bits(&mut self, value: NodeId, is_signed: bool) -> NodeId {
        let fits = |n| match is_signed {
            true => i64::try_from(n).is_ok(),
            false => u64::try_from(n).is_ok(),
        };
        if !self.constant_bigint(value).is_some_and(fits) {
            self.require_type(value, Type::BIGINT);
            let fits = Test::FitsWord { is_signed }.is(true);
            self.require(fits, &[value], DeoptReason::TooLarge);
        }
        self.low_bits(value)
    }

    fn require_count(&mut self, count: NodeId) {
        let (is_below, limit) = (Test::Uint64(Relation::Less).is(true), self.graph.word(64));
        self.require(is_below, &[count, limit], DeoptReason::TooLarge);
    }

    fn compare_bigints(&mut self, operator: CompareOp, operands: [NodeId; 2]) -> Option<NodeId> {
        let is_signed = self.common_kind(&[BigInts::LEFT, BigInts::RIGHT], &operands)?;
        let [left, right] = operands.map(|it| self.exact_bits(it, is_signed));
        let (relation, sense) = match operator {
            CompareOp::Equal | CompareOp::StrictEqual => (Relation::Equal, true),
            CompareOp::NotEqual | CompareOp::StrictNotEqual => (Relation::Equal, false),
            CompareOp::Less => (Relation::Less, true),
            CompareOp::LessOrEqual => (Relation::LessOrEqual, true),
            CompareOp::Greater => (Relation::LessOrEqual, false),
            CompareOp::GreaterOrEqual => (Relation::Less, false),
        };
        let condition = order(relation, is_signed).is(sense);
        Some(self.add(Op::Test(condition), &[left, right]))
    }

    fn bigint_binary(&mut self, operator: BinaryOp, operands: [NodeId; 2]) -> Option<NodeId> {
        let sides = [BigInts::LEFT, BigInts::RIGHT];
        if let BinaryOp::Divide | BinaryOp::Remainder = operator {
            if !sides.iter().all(|&side| self.has_fitted(side, false)) {
                return None;
            }
            let [left, right] = operands.map(|it| self.exact_bits(it, false));
            let (is_zero, zero) = (Test::Uint64(Relation::Equal), self.graph.word(0));
            self.require(
                is_zero.is(false),
                &[right, zero],
                DeoptReason::DivisionByZero,
            );
            let operator = match operator {
                BinaryOp::Divide => WordOp::DivideUnsigned,
                _ => WordOp::RemainderUnsigned,
            };
            let bits = self.word(operator, left, right);
            return Some(self.new_bigint(bits, false));
        }
        if operator == BinaryOp::ShiftRight {
            let is_signed = self.common_kind(&sides, &operands)?;
            let [left, count] = operands.map(|it| self.exact_bits(it, is_signed));
            self.require_count(count);
            let bits = self.word(shift_right(is_signed), left, count);
            return Some(self.new_bigint(bits, is_signed));
        }
        let operator = WideOp::ALL.into_iter().find(|it| it.binary() == operator)?;
        let is_wide = |side: usize| self.graph.wide_operator(operands[side]).is_some();
        if operator == WideOp::And
            && let Some(mask) = [BigInts::RIGHT, BigInts::LEFT]
                .into_iter()
                .find(|&side| self.has_fitted(side, false) && !is_wide(side))
        {
            let (mask, other) = (operands[mask], operands[1 - mask]);
            let (mask, other) = (self.exact_bits(mask, false), self.low_bits(other));
            let bits = self.word(WordOp::And, other, mask);
            return Some(self.new_bigint(bits, false));
        }
        let parts = [BigInts::LEFT, BigInts::RIGHT, BigInts::RESULT];
        match self.common_kind(&parts, &operands) {
            Some(is_signed) => Some(self.exact_operation(operator, operands, is_signed)),
            None => self.wide_operation(operator, operands),
        }
    }

    /// The guards are those that [`BigInts::of`] describes.
    fn exact_operation(
        &mut self,
        operator: WideOp,
        operands: [NodeId; 2],
        is_signed: bool,
    ) -> NodeId {
        let [left, right] = operands.map(|it| self.exact_bits(it, is_signed));
        if operator == WideOp::ShiftLeft {
            self.require_count(right);
        }
        let bits = self.word(on_words(operator), left, right);
        let (relation, holds, inputs) = match (operator, is_signed) {
            (WideOp::And | WideOp::Or | WideOp::Xor, _) => return self.new_bigint(bits, is_signed),
            (WideOp::Add, false) => (Relation::Less, false, [bits, left]),
            (WideOp::Subtract, false) => (Relation::Less, false, [left, right]),
            // A sum overflows if its sign is that of neither term.
            (WideOp::Add | WideOp::Subtract, true) => {
                let (sum, term) = match operator {
                    WideOp::Add => (bits, left),
                    _ => (left, bits),
                };
                let [a, b] = [term, right].map(|it| self.word(WordOp::Xor, it, sum));
                let both = self.word(WordOp::And, a, b);
                (Relation::Less, false, [both, self.graph.word(0)])
            }
            (WideOp::ShiftLeft, _) => {
                let back = self.word(shift_right(is_signed), bits, right);
                (Relation::Equal, true, [back, left])
            }
            (WideOp::Multiply, _) => {
                let [a, b] = [left, right].map(|mut factor| {
                    if is_signed {
                        let sign = self.word_with(WordOp::ShiftRight, factor, 63);
                        factor = self.word(WordOp::Xor, sign, factor);
                    }
                    self.add(Op::Word(WordOp::LeadingZeros), &[factor])
                });
                let least = self.graph.word(BigInts::least_zeros(is_signed) as usize);
                (Relation::Less, false, [self.word(WordOp::Add, a, b), least])
            }
        };
        let condition = order(relation, is_signed).is(holds);
        self.require(condition, &inputs, DeoptReason::TooLarge);
        self.new_bigint(bits, is_signed)
    }

    fn wide_operators(&self, value: NodeId) -> usize {
        self.graph.wide_operator(value).map_or(0, |_| {
            let operands = self.graph[value].inputs[..2].iter();
            1 + operands.map(|&it| self.wide_operators(it)).sum::<usize>()
        })
    }

    fn wide_operation(&mut self, operator: WideOp, operands: [NodeId; 2]) -> Option<NodeId> {
        let counts = operands.map(|it| self.wide_operators(it));
        let is_count = |side| operator == WideOp::ShiftLeft && side == BigInts::RIGHT;
        let mut kinds = [None; 2];
        for side in [BigInts::LEFT, BigInts::RIGHT] {
            let is_short = counts[side] > 0 || self.graph.word_of(operands[side]).is_some();
            if !is_short || is_count(side) {
                kinds[side] = Some(self.common_kind(&[side], &[])?);
            }
        }
        if counts[0] + counts[1] >= MOST_WIDE_OPERATORS {
            return None;
        }
        for (side, kind) in kinds.into_iter().enumerate() {
            let bits = kind.map(|is_signed| self.exact_bits(operands[side], is_signed));
            if let Some(count) = bits.filter(|_| is_count(side)) {
                self.require_count(count);
            }
        }
        let number = self
            .graph
            .tagged(Value::int32(operator as i32), Type::NUMBER);
        let inputs = [operands[0], operands[1], number];
        Some(self.append(Op::Helper(Helper::WideBigInt), &inputs, None))
    }

    /// `BigInt(value)`. Like the next two, it returns whether it has built the call.
    pub(super) fn make_bigint(&mut self, value: NodeId) -> bool {
        let bits = match self.graph[value].representation {
            Representation::Uint32 => self.add(Op::Widen { is_signed: false }, &[value]),
            _ if self.operand(value, 0).is_within(Types::INT32) => {
                let whole = self.int32(value);
                self.add(Op::Widen { is_signed: true }, &[whole])
            }
            _ => return false,
        };
        let result = self.new_bigint(bits, true);
        self.finish(result);
        true
    }

    /// `BigInt.asIntN(width, value)`, or `asUintN`.
    pub(super) fn wrap_bigint(&mut self, width: NodeId, value: NodeId, is_signed: bool) -> bool {
        let width = self.graph.value(width).and_then(Value::as_int32);
        let Some(unused @ 0..64) = width.and_then(|width| 64_usize.checked_sub(width as usize))
        else {
            return false;
        };
        let mut bits = self.low_bits(value);
        if unused > 0 {
            bits = self.word_with(WordOp::ShiftLeft, bits, unused);
            bits = self.word_with(shift_right(is_signed), bits, unused);
        }
        let result = self.new_bigint(bits, is_signed);
        self.finish(result);
        true
    }

    /// `Number(value)`. It is taken to give an int32 until that has failed.
    pub(super) fn bigint_to_number(&mut self, value: NodeId) -> bool {
        if self.graph.wide_operator(value).is_some() {
            return false;
        }
        let is_signed = self.graph.word_of(value).is_none_or(|(_, it)| it);
        let bits = self.exact_bits(value, is_signed);
        let low = self.add(Op::Narrow, &[bits]);
        if !self.falls_back() {
            let (fits, inputs) = if is_signed {
                let back = self.add(Op::Widen { is_signed }, &[low]);
                (Relation::Equal, [back, bits])
            } else {
                (Relation::Less, [bits, self.graph.word(1 << 31)])
            };
            self.require(Test::Uint64(fits).is(true), &inputs, DeoptReason::Overflow);
            self.finish(low);
            return true;
        }
        // Each of three parts is an int32. Only the last sum can round.
        let mut number = self.graph.double(0.0);
        let scale = self.graph.double(f64::from(1 << 22));
        for shift in [44, 22, 0] {
            let mut part = self.word_with(shift_right(is_signed), bits, shift);
            if shift < 44 {
                part = self.word_with(WordOp::And, part, (1 << 22) - 1);
            }
            let part = self.add(Op::Narrow, &[part]);
            let part = self.add(Op::ToDouble(Accept::Numbers), &[part]);
            number = self.add(Op::Double(DoubleOp::Multiply), &[number, scale]);
            number = self.add(Op::Double(DoubleOp::Add), &[number, part]);
        }
        self.finish(number);
        true
    }

    /// Loads an element of a `BigInt64Array` or a `BigUint64Array`, or stores `value`.
    pub(super) fn access_bigint(
        &mut self,
        kind: TypedArrayKind,
        array: NodeId,
        index: NodeId,
        value: Option<NodeId>,
    ) -> NodeId {
        let stored = value.map(|value| {
            self.take_no_risk_twice();
            (value, self.low_bits(value))
        });
        let (data, length) = self.typed_elements(array);
        let Some((value, bits)) = stored else {
            let index = self.index_or_undefined(index, length, true);
            let bits = self.append(Op::LoadElement(Some(kind)), &[data, index, array], None);
            return self.new_bigint(bits, kind == TypedArrayKind::BigInt64);
        };
        let index = self.index_or_undefined(index, length, true);
        self.store_element(Some(kind), [data, index, array, bits]);
        value
    }
}
