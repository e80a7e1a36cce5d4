//! Operations on doubles.

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::*;

use crate::harness::trials;

#[test]
fn binary() {
    use FloatOp::*;
    trials(800, |case| {
        let (op, dst, a, b) = (
            case.pick(&[Add, Sub, Mul, Div]),
            case.fpr(),
            case.fpr(),
            case.fpr(),
        );
        case.model((op, dst, a, b));
        case.masm.float(op, dst, a, b);
        let (a, b) = (case.float(a), case.float(b));
        let result = match op {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
        };
        case.expect_float(dst, result);
    });
}

#[test]
fn unary() {
    use FloatUnaryOp::*;
    trials(1000, |case| {
        let (op, dst, src) = (
            case.pick(&[Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundToF32]),
            case.fpr(),
            case.fpr(),
        );
        case.model((op, dst, src));
        case.masm.float_unary(op, dst, src);
        let x = case.float(src);
        let result = match op {
            Neg => -x,
            Abs => x.abs(),
            Sqrt => x.sqrt(),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Trunc => x.trunc(),
            RoundToF32 => (x as f32).into(),
        };
        case.expect_float(dst, result);
    });
}

#[test]
fn memory() {
    trials(1200, |case| {
        let op = case.pick(&[
            "load",
            "store",
            "load f32",
            "store f32",
            "load pair",
            "store pair",
        ]);
        let (a, b, mem) = (case.fpr(), case.fpr(), case.mem());
        case.model((op, a, b, mem));
        let [first, second] = [mem, mem.offset(8)].map(|mem| case.value(W64, mem) as u64);
        match op {
            "load" => {
                case.masm.load_f64(a, mem);
                case.expect_float(a, f64::from_bits(first));
            }
            "store" => {
                case.masm.store_f64(mem, a);
                case.expect_memory(mem, &case.float(a).to_le_bytes());
            }
            "load f32" => {
                case.masm.load_f32(a, mem);
                case.expect_float(a, f32::from_bits(first as u32).into());
            }
            "store f32" => {
                case.masm.store_f32(mem, a);
                case.expect_memory(mem, &(case.float(a) as f32).to_le_bytes());
            }
            "load pair" if a != b => {
                case.masm.load_pair_f64(a, b, mem);
                case.expect_float(a, f64::from_bits(first));
                case.expect_float(b, f64::from_bits(second));
            }
            _ => {
                case.masm.store_pair_f64(mem, a, b);
                case.expect_memory(mem, &case.float(a).to_le_bytes());
                case.expect_memory(mem.offset(8), &case.float(b).to_le_bytes());
            }
        }
    });
}

#[test]
fn conversions_to_double() {
    trials(600, |case| {
        let op = case.pick(&["move", "bits", "integer", "integer"]);
        let (width, dst, other, src) = (case.width(), case.fpr(), case.fpr(), case.gpr());
        case.model((op, width, dst, other, src));
        match op {
            "move" => {
                case.masm.fmov(dst, other);
                case.expect_float(dst, case.float(other));
            }
            "bits" => {
                case.masm.bits_to_double(dst, src);
                case.expect_float(dst, f64::from_bits(case.value(W64, src) as u64));
            }
            _ => {
                case.masm.int_to_double(width, dst, src);
                case.expect_float(dst, case.value(width, src) as f64);
            }
        }
    });
}

#[test]
fn conversions_from_double() {
    trials(1500, |case| {
        let (op, dst, src) = (
            case.pick(&["bits", "exact", "truncate", "round"]),
            case.gpr(),
            case.fpr(),
        );
        let x = case.float(src);
        case.model((op, dst, src, x));
        let (width, result) = match op {
            "exact" => {
                case.masm.double_to_int32_exact(dst, src, case.target);
                (W32, (f64::from(x as i32) == x).then_some(x as i64))
            }
            "truncate" => {
                case.masm.truncate_to_int64(dst, src, case.target);
                (W64, (x.abs() < i64::MAX as f64).then_some(x as i64))
            }
            "round" if x.abs() <= i32::MAX.into() => {
                case.masm.round_to_int32(dst, src);
                (W32, Some(x.round_ties_even() as i64))
            }
            _ => {
                case.masm.double_to_bits(dst, src);
                (W64, Some(x.to_bits() as i64))
            }
        };
        case.expect_branch(result.is_none());
        match result {
            Some(result) => case.expect(width, dst, result),
            None => case.allow_anything_in(dst),
        }
    });
}
