//! Arithmetic, comparisons and the other operators on values.

use std::cmp::Ordering;

use hotstep_bytecode::{BinaryOp, CompareOp, Op, UnaryOp};
use hotstep_feedback::{BigInts, Seen, Site, Types};
use hotstep_layout::{CellKind, Value, to_int32};
use hotstep_records::WideOp;
use hotstep_runtime::{JsBigInt, JsResult, Numerics, ValueExt, Vm};

use super::operands;
use crate::Jit;

#[inline]
pub fn type_of_value(value: Value) -> Types {
    match value.cell_kind() {
        Some(CellKind::String) => Types::STRING,
        Some(CellKind::Symbol) => Types::SYMBOL,
        Some(CellKind::BigInt) => Types::BIGINT,
        Some(_) => Types::OBJECT,
        None if value.as_exact_int32().is_some() => Types::INT32,
        None if value.is_number() => Types::DOUBLE,
        None if value.is_null() => Types::NULL,
        None if value.as_boolean().is_some() => Types::BOOLEAN,
        None => Types::UNDEFINED,
    }
}

#[inline]
fn note_operands(site: &Site, first: Value, last: Value) {
    site.note_type(0, type_of_value(first));
    site.note_type(1, type_of_value(last));
}

#[inline]
fn note_bigints(site: &Site, op: Option<BinaryOp>, x: JsBigInt, y: JsBigInt) {
    site.bigints
        .set(site.bigints.get() | BigInts::of(op, x.small(), y.small()));
}

#[inline]
fn number_result(site: &Site, n: f64) -> Value {
    let value = Value::number(n);
    if value.as_int32().is_none() {
        site.note(Seen::DOUBLE_RESULT);
    }
    value
}

/// JavaScript's `%`, which is C's `fmod`: exact, and so the same on every ISA.
pub fn remainder(x: f64, y: f64) -> f64 {
    // `fmod` takes a step for each bit of the quotient.
    let (whole_x, whole_y) = (x as i64, y as i64);
    if whole_y > 0 && x.abs().max(y) < i64::MAX as f64 && whole_x as f64 == x && whole_y as f64 == y
    {
        return ((whole_x % whole_y) as f64).copysign(x);
    }
    x % y
}

pub fn binary(vm: &mut Vm, site: &Site, left: Value, right: Value) -> JsResult<Value> {
    operands!(site, Op::Binary(op));
    if let (Some(x), Some(y)) = (left.as_bigint(), right.as_bigint()) {
        (0..2).for_each(|operand| site.note_type(operand, Types::BIGINT));
        note_bigints(site, Some(op), x, y);
        return Ok(bigint_binary(vm, op, x, y)?.value());
    }
    note_operands(site, left, right);
    let (x, y) = match (left.as_number(), right.as_number()) {
        (Some(x), Some(y)) => (x, y),
        _ if op == BinaryOp::Add => {
            let sum = vm.add(left, right)?;
            return Ok(sum.as_number().map_or(sum, |n| number_result(site, n)));
        }
        _ => match vm.to_numerics(left, right)? {
            Numerics::Numbers(x, y) => (x, y),
            Numerics::BigInts(x, y) => return Ok(bigint_binary(vm, op, x, y)?.value()),
        },
    };
    let count = || to_int32(y) as u32;
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Subtract => x - y,
        BinaryOp::Multiply => x * y,
        BinaryOp::Divide => x / y,
        BinaryOp::Remainder => remainder(x, y),
        BinaryOp::Exponent => hotstep_builtins::math::pow(x, y),
        BinaryOp::BitAnd => (to_int32(x) & to_int32(y)).into(),
        BinaryOp::BitOr => (to_int32(x) | to_int32(y)).into(),
        BinaryOp::BitXor => (to_int32(x) ^ to_int32(y)).into(),
        BinaryOp::ShiftLeft => to_int32(x).wrapping_shl(count()).into(),
        BinaryOp::ShiftRight => to_int32(x).wrapping_shr(count()).into(),
        BinaryOp::ShiftRightUnsigned => (to_int32(x) as u32).wrapping_shr(count()).into(),
    };
    Ok(number_result(site, result))
}

fn bigint_binary(vm: &mut Vm, op: BinaryOp, x: JsBigInt, y: JsBigInt) -> JsResult<JsBigInt> {
    match op {
        BinaryOp::Add => x.add(vm, y),
        BinaryOp::Subtract => x.subtract(vm, y),
        BinaryOp::Multiply => x.multiply(vm, y),
        BinaryOp::Divide => x.divide(vm, y),
        BinaryOp::Remainder => x.remainder(vm, y),
        BinaryOp::Exponent => x.power(vm, y),
        BinaryOp::BitAnd => x.and(vm, y),
        BinaryOp::BitOr => x.or(vm, y),
        BinaryOp::BitXor => x.xor(vm, y),
        BinaryOp::ShiftLeft => x.shift_left(vm, y),
        BinaryOp::ShiftRight => x.shift_right(vm, y),
        BinaryOp::ShiftRightUnsigned => {
            Err(vm.type_error("BigInts have no unsigned right shift, use >> instead"))
        }
    }
}

/// For optimized code, which has checked that both are BigInts of a few words.
pub fn wide_bigint(vm: &mut Vm, op: WideOp, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|it| it.as_bigint().expect("a guard has checked it"));
    let result = bigint_binary(vm, op.binary(), x, y).ok();
    result.expect("the result is short").value()
}

fn bigint_unary(vm: &mut Vm, site: &Site, op: UnaryOp, x: JsBigInt) -> JsResult<JsBigInt> {
    let (op, constant) = match op {
        UnaryOp::ToNumber | UnaryOp::ToNumeric => {
            note_bigints(site, None, x, x);
            return Ok(x);
        }
        UnaryOp::Negate => {
            let seen = BigInts::of(Some(BinaryOp::Subtract), Some(0), x.small());
            site.bigints.set(site.bigints.get() | seen);
            return Ok(x.negate(vm));
        }
        UnaryOp::BitNot => (BinaryOp::BitXor, -1),
        UnaryOp::Increment => (BinaryOp::Add, 1),
        UnaryOp::Decrement => (BinaryOp::Subtract, 1),
    };
    let constant = JsBigInt::from_i128(vm, constant);
    note_bigints(site, Some(op), x, constant);
    bigint_binary(vm, op, x, constant)
}

pub fn unary(vm: &mut Vm, site: &Site, value: Value) -> JsResult<Value> {
    operands!(site, Op::Unary(op));
    note_operands(site, value, value);
    let value = vm.to_numeric(value)?;
    if let Some(x) = value.as_bigint().filter(|_| op != UnaryOp::ToNumber) {
        return Ok(bigint_unary(vm, site, op, x)?.value());
    }
    let x = vm.to_number(value)?;
    let result = match op {
        UnaryOp::ToNumber | UnaryOp::ToNumeric => x,
        UnaryOp::Negate => -x,
        UnaryOp::BitNot => (!to_int32(x)).into(),
        UnaryOp::Increment => x + 1.0,
        UnaryOp::Decrement => x - 1.0,
    };
    Ok(number_result(site, result))
}

pub fn compare(vm: &mut Vm, site: &Site, left: Value, right: Value) -> JsResult<bool> {
    operands!(site, Op::Compare(op));
    note_operands(site, left, right);
    if let Some((x, y)) = left.as_bigint().zip(right.as_bigint()) {
        note_bigints(site, None, x, y);
    }
    Ok(match op {
        CompareOp::Equal => vm.loose_equals(left, right)?,
        CompareOp::NotEqual => !vm.loose_equals(left, right)?,
        CompareOp::StrictEqual => vm.strict_equals(left, right),
        CompareOp::StrictNotEqual => !vm.strict_equals(left, right),
        CompareOp::Less => vm.compare(left, right)?.is_some_and(Ordering::is_lt),
        CompareOp::LessOrEqual => vm.compare(left, right)?.is_some_and(Ordering::is_le),
        CompareOp::Greater => vm.compare(left, right)?.is_some_and(Ordering::is_gt),
        CompareOp::GreaterOrEqual => vm.compare(left, right)?.is_some_and(Ordering::is_ge),
    })
}

pub fn instance_of(vm: &mut Vm, site: &Site, value: Value, constructor: Value) -> JsResult<bool> {
    if site.target.get().is_empty() && constructor.is_callable() {
        site.target.set(Jit::of(vm).root(constructor));
    } else if site.target.get() != constructor {
        site.note(Seen::MEGAMORPHIC);
    }
    vm.instance_of(value, constructor)
}

pub fn to_string(vm: &mut Vm, site: &Site, value: Value) -> JsResult<Value> {
    note_operands(site, value, value);
    Ok(vm.to_string(value)?.value())
}

pub fn type_of(vm: &mut Vm, _: &Site, value: Value) -> Value {
    vm.type_of(value).value()
}
