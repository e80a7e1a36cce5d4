//! Moves and integer arithmetic.

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::*;

use crate::harness::trials;

const ACCESSES: &[Access] = &[
    Access::U8,
    Access::I8,
    Access::U16,
    Access::I16,
    Access::U32,
    Access::U64,
];

#[test]
fn alu() {
    use AluOp::*;
    trials(8000, |case| {
        let op = case.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar, Ror]);
        let (width, dst, a, b) = (case.width(), case.gpr(), case.gpr(), case.operand());
        case.model((op, width, dst, a, b));
        case.masm.alu(op, width, dst, a, b);
        let (a, b) = (case.value(width, a), case.value(width, b));
        let count = b as u32 % width.bits();
        let result = match (op, width) {
            (Add, _) => a.wrapping_add(b),
            (Sub, _) => a.wrapping_sub(b),
            (Mul, _) => a.wrapping_mul(b),
            (And, _) => a & b,
            (Or, _) => a | b,
            (Xor, _) => a ^ b,
            (Shl, _) => a << count,
            (Sar, _) => a >> count,
            (Shr, W32) => (a as u32 >> count).into(),
            (Shr, W64) => (a as u64 >> count) as i64,
            (Ror, W32) => (a as u32).rotate_right(count).into(),
            (Ror, W64) => a.rotate_right(count),
        };
        case.expect(width, dst, result);
    });
}

#[test]
fn unary() {
    trials(800, |case| {
        let (op, width, dst, src) = (
            case.pick(&["neg", "not", "clz", "extend"]),
            case.width(),
            case.gpr(),
            case.gpr(),
        );
        case.model((op, width, dst, src));
        let value = case.value(width, src);
        match op {
            "neg" => {
                case.masm.neg(width, dst, src);
                case.expect(width, dst, value.wrapping_neg());
            }
            "not" => {
                case.masm.not(width, dst, src);
                case.expect(width, dst, !value);
            }
            "clz" => {
                case.masm.clz(width, dst, src);
                let zeros = if width == W32 {
                    (value as u32).leading_zeros()
                } else {
                    value.leading_zeros()
                };
                case.expect(width, dst, zeros.into());
            }
            _ => {
                case.masm.sign_extend(dst, src);
                case.expect(W64, dst, case.value(W32, src));
            }
        }
    });
}

#[test]
fn division() {
    use DivOp::*;
    trials(1500, |case| {
        let op = case.pick(&[Div, Rem, UnsignedDiv, UnsignedRem]);
        let (dst, a, b) = (case.gpr(), case.gpr(), case.operand());
        let (x, y) = (case.value(W32, a) as i32, case.value(W32, b) as i32);
        let result = match op {
            Div => x.checked_div(y).map(i64::from),
            Rem => x.checked_rem(y).map(i64::from),
            UnsignedDiv => (x as u32).checked_div(y as u32).map(i64::from),
            UnsignedRem => (x as u32).checked_rem(y as u32).map(i64::from),
        };
        if let Some(result) = result {
            case.model((op, dst, a, b));
            case.masm.divide(op, dst, a, b);
            case.expect(W32, dst, result);
        }
    });
}

#[test]
fn division_of_words() {
    use DivOp::*;
    trials(1500, |case| {
        let op = case.pick(&[Div, Rem, UnsignedDiv, UnsignedRem]);
        let (dst, a, b) = (case.gpr(), case.gpr(), case.operand());
        let (x, y) = (case.value(W64, a), case.value(W64, b));
        let result = match op {
            Div => x.checked_div(y),
            Rem => x.checked_rem(y),
            UnsignedDiv => (x as u64).checked_div(y as u64).map(u64::cast_signed),
            UnsignedRem => (x as u64).checked_rem(y as u64).map(u64::cast_signed),
        };
        if let Some(result) = result {
            case.model((op, dst, a, b));
            case.masm.divide_words(op, dst, a, b);
            case.expect(W64, dst, result);
        }
    });
}

#[test]
fn checked_operations_keep_their_sources_on_overflow() {
    use CheckedOp::*;
    trials(3000, |case| {
        let (op, dst, a, b) = (
            case.pick(&[Add, Sub, Mul]),
            case.gpr(),
            case.gpr(),
            case.operand(),
        );
        case.model((op, dst, a, b));
        case.masm.checked(op, dst, a, b, case.target);
        let (x, y) = (case.value(W32, a) as i32, case.value(W32, b) as i32);
        let result = match op {
            Add => x.checked_add(y),
            Sub => x.checked_sub(y),
            Mul => x.checked_mul(y),
        };
        case.expect_branch(result.is_none());
        match result {
            Some(result) => case.expect(W32, dst, result.into()),
            None if dst != a && !b.uses(dst) => case.allow_anything_in(dst),
            None => {}
        }
    });
}

#[test]
fn moves() {
    trials(800, |case| {
        let (width, dst, src) = (case.width(), case.gpr(), case.operand());
        case.model((width, dst, src));
        case.masm.mov(width, dst, src);
        case.expect(width, dst, case.value(width, src));
    });
}

#[test]
fn addresses() {
    trials(500, |case| {
        let (dst, mem) = (case.gpr(), case.mem());
        case.model((dst, mem));
        case.masm.lea(dst, mem);
        case.expect(W64, dst, case.address(mem));
    });
}

#[test]
fn loads() {
    trials(1200, |case| {
        let (access, dst, mem) = (case.pick(ACCESSES), case.gpr(), case.mem());
        case.model((access, dst, mem));
        case.masm.load(access, dst, mem);
        let word = case.value(W64, mem);
        let value = match access {
            Access::U8 => (word as u8).into(),
            Access::I8 => (word as i8 as u32).into(),
            Access::U16 => (word as u16).into(),
            Access::I16 => (word as i16 as u32).into(),
            Access::U32 => (word as u32).into(),
            Access::U64 => word,
        };
        case.expect(W64, dst, value);
    });
}

#[test]
fn stores() {
    trials(1500, |case| {
        let (access, mem, src) = (case.pick(ACCESSES), case.mem(), case.operand());
        case.model((access, mem, src));
        case.masm.store(access, mem, src);
        case.expect_memory(
            mem,
            &case.value(W64, src).to_le_bytes()[..1 << access.size_log2()],
        );
    });
}

#[test]
fn pairs() {
    trials(800, |case| {
        let (load, first, second, mem) = (
            case.pick(&[false, true]),
            case.gpr(),
            case.gpr(),
            case.mem(),
        );
        case.model((load, first, second, mem));
        if load && first != second {
            case.masm.load_pair(first, second, mem);
            case.expect(W64, first, case.value(W64, mem));
            case.expect(W64, second, case.value(W64, mem.offset(8)));
        } else {
            case.masm.store_pair(mem, first, second);
            case.expect_memory(mem, &case.value(W64, first).to_le_bytes());
            case.expect_memory(mem.offset(8), &case.value(W64, second).to_le_bytes());
        }
    });
}

#[test]
fn counters_in_memory() {
    trials(1000, |case| {
        let (branch, width, mem, amount) = (
            case.pick(&[false, true]),
            case.width(),
            case.mem(),
            case.integer(),
        );
        case.model((branch, width, mem, amount));
        let sum = case.value(width, mem).wrapping_add(amount);
        if branch && width == W32 {
            case.masm
                .add_to_memory_and_branch_if_negative(mem, amount as i32, case.target);
            case.expect_branch((sum as i32) < 0);
        } else {
            case.masm.add_to_memory(width, mem, amount);
        }
        case.expect_memory(mem, &sum.to_le_bytes()[..width.bits() as usize / 8]);
    });
}
