//! Every kind of test, through `branch`, `set` and `select`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::*;

use crate::harness::{Case, trials};

/// Half of the conditions, with the outcomes for which each holds. Negation gives the rest.
const CONDS: &[(Cond, bool, &[Ordering])] = &[
    (Cond::Equal, true, &[Equal]),
    (Cond::Less, true, &[Less]),
    (Cond::Greater, true, &[Greater]),
    (Cond::Below, false, &[Less]),
    (Cond::Above, false, &[Greater]),
];

const FLOAT_CONDS: &[(FloatCond, &[Ordering])] = &[
    (FloatCond::Equal, &[Equal]),
    (FloatCond::NotEqualAndOrdered, &[Less, Greater]),
    (FloatCond::Less, &[Less]),
    (FloatCond::LessOrEqual, &[Less, Equal]),
    (FloatCond::Greater, &[Greater]),
    (FloatCond::GreaterOrEqual, &[Greater, Equal]),
    (FloatCond::Ordered, &[Less, Equal, Greater]),
];

fn positive_test(case: &mut Case) -> (Test, bool) {
    let (width, (cond, signed, outcomes)) = (case.width(), case.pick(CONDS));
    match case.pick(&[
        "compare",
        "compare",
        "zero",
        "bits",
        "bits",
        "byte",
        "byte bits",
        "float",
        "float",
    ]) {
        kind @ ("compare" | "zero") => {
            let (a, b) = (
                case.operand(),
                if kind == "zero" {
                    0.into()
                } else {
                    case.operand()
                },
            );
            let (x, y) = (case.value(width, a), case.value(width, b));
            let order = if signed {
                x.cmp(&y)
            } else {
                (x as u64).cmp(&(y as u64))
            };
            (Test::cmp(cond, width, a, b), outcomes.contains(&order))
        }
        "bits" => {
            let (a, b) = (case.operand(), case.operand());
            (
                Test::no_bits(width, a, b),
                case.value(width, a) & case.value(width, b) == 0,
            )
        }
        "byte" => {
            let (byte, value) = (case.mem(), case.integer() as u8);
            let order = (case.value(W32, byte) as u8).cmp(&value);
            (
                Test::CompareByte(cond, byte, value),
                outcomes.contains(&order),
            )
        }
        "byte bits" => {
            let (byte, mask) = (case.mem(), case.integer() as u8);
            (
                Test::byte_no_bits(byte, mask),
                case.value(W32, byte) as u8 & mask == 0,
            )
        }
        _ => {
            let ((cond, outcomes), a, b) = (case.pick(FLOAT_CONDS), case.fpr(), case.fpr());
            let order = case.float(a).partial_cmp(&case.float(b));
            (
                Test::Float(cond, a, b),
                order.is_some_and(|order| outcomes.contains(&order)),
            )
        }
    }
}

/// A test and its answer. Pick it after every other operand.
fn test(case: &mut Case) -> (Test, bool) {
    let (test, answer) = positive_test(case);
    case.pick(&[(test, answer), (test.negated(), !answer)])
}

#[test]
fn branch() {
    trials(5000, |case| {
        let (test, answer) = test(case);
        case.model(test);
        case.masm.branch(test, case.target);
        case.expect_branch(answer);
    });
}

#[test]
fn set() {
    trials(2000, |case| {
        let (dst, (test, answer)) = (case.gpr(), test(case));
        case.model((test, dst));
        case.masm.set(test, dst);
        case.expect(W32, dst, answer.into());
    });
}

#[test]
fn select() {
    trials(2500, |case| {
        let (dst, if_true, if_false, (test, answer)) =
            (case.gpr(), case.operand(), case.operand(), test(case));
        case.model((test, dst, if_true, if_false));
        case.masm.select(test, dst, if_true, if_false);
        case.expect(
            W64,
            dst,
            case.value(W64, if answer { if_true } else { if_false }),
        );
    });
}
