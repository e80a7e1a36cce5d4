//! Conditions as data, so that `branch`, `set` and `select` share them and flags never outlive a call.

use hotstep_records::{Fpr, Gpr};

use crate::{Mem, Operand, Width};

/// An integer relation. `Less` and `Greater` are signed, `Below` and `Above` unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
}

impl Cond {
    pub fn negated(self) -> Cond {
        use Cond::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Below => AboveOrEqual,
            BelowOrEqual => Above,
            Above => BelowOrEqual,
            AboveOrEqual => Below,
        }
    }

    /// The same relation with its sides exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        match self {
            Equal | NotEqual => self,
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            Below => Above,
            BelowOrEqual => AboveOrEqual,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
        }
    }

    pub fn holds(self, width: Width, a: i64, b: i64) -> bool {
        let order = if self == self.unsigned() {
            width.unsigned(a).cmp(&width.unsigned(b))
        } else {
            width.signed(a).cmp(&width.signed(b))
        };
        match self {
            Cond::Equal => order.is_eq(),
            Cond::NotEqual => order.is_ne(),
            Cond::Less | Cond::Below => order.is_lt(),
            Cond::LessOrEqual | Cond::BelowOrEqual => order.is_le(),
            Cond::Greater | Cond::Above => order.is_gt(),
            Cond::GreaterOrEqual | Cond::AboveOrEqual => order.is_ge(),
        }
    }

    pub(crate) fn unsigned(self) -> Cond {
        match self {
            Cond::Less => Cond::Below,
            Cond::LessOrEqual => Cond::BelowOrEqual,
            Cond::Greater => Cond::Above,
            Cond::GreaterOrEqual => Cond::AboveOrEqual,
            other => other,
        }
    }
}

/// A relation between doubles. If either is NaN, only those that end in `Unordered` hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    Equal,
    NotEqualAndOrdered,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Ordered,
    EqualOrUnordered,
    NotEqualOrUnordered,
    LessOrUnordered,
    LessOrEqualOrUnordered,
    GreaterOrUnordered,
    GreaterOrEqualOrUnordered,
    Unordered,
}

impl FloatCond {
    pub fn negated(self) -> FloatCond {
        use FloatCond::*;
        match self {
            Equal => NotEqualOrUnordered,
            NotEqualAndOrdered => EqualOrUnordered,
            Less => GreaterOrEqualOrUnordered,
            LessOrEqual => GreaterOrUnordered,
            Greater => LessOrEqualOrUnordered,
            GreaterOrEqual => LessOrUnordered,
            Ordered => Unordered,
            EqualOrUnordered => NotEqualAndOrdered,
            NotEqualOrUnordered => Equal,
            LessOrUnordered => GreaterOrEqual,
            LessOrEqualOrUnordered => Greater,
            GreaterOrUnordered => LessOrEqual,
            GreaterOrEqualOrUnordered => Less,
            Unordered => Ordered,
        }
    }
}

/// A question about registers or memory. Asking it changes neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Compare(Cond, Width, Operand, Operand),
    /// Whether `value & mask` is zero (or, if `zero` is false, is not).
    Bits {
        zero: bool,
        width: Width,
        value: Operand,
        mask: Operand,
    },
    /// Compares a byte in memory, as a number from 0 to 255.
    CompareByte(Cond, Mem, u8),
    ByteBits {
        zero: bool,
        byte: Mem,
        mask: u8,
    },
    Float(FloatCond, Fpr, Fpr),
}

impl Test {
    pub fn cmp(cond: Cond, width: Width, a: impl Into<Operand>, b: impl Into<Operand>) -> Test {
        Test::Compare(cond, width, a.into(), b.into())
    }

    pub fn eq(width: Width, a: impl Into<Operand>, b: impl Into<Operand>) -> Test {
        Test::cmp(Cond::Equal, width, a, b)
    }

    pub fn ne(width: Width, a: impl Into<Operand>, b: impl Into<Operand>) -> Test {
        Test::cmp(Cond::NotEqual, width, a, b)
    }

    pub fn zero(width: Width, value: impl Into<Operand>) -> Test {
        Test::eq(width, value, 0)
    }

    pub fn nonzero(width: Width, value: impl Into<Operand>) -> Test {
        Test::ne(width, value, 0)
    }

    pub fn negative(width: Width, value: impl Into<Operand>) -> Test {
        Test::cmp(Cond::Less, width, value, 0)
    }

    /// No bit of `mask` is set in `value`.
    pub fn no_bits(width: Width, value: impl Into<Operand>, mask: impl Into<Operand>) -> Test {
        Test::Bits {
            zero: true,
            width,
            value: value.into(),
            mask: mask.into(),
        }
    }

    /// Some bit of `mask` is set in `value`.
    pub fn any_bits(width: Width, value: impl Into<Operand>, mask: impl Into<Operand>) -> Test {
        Test::no_bits(width, value, mask).negated()
    }

    pub fn byte_eq(byte: Mem, value: u8) -> Test {
        Test::CompareByte(Cond::Equal, byte, value)
    }

    pub fn byte_ne(byte: Mem, value: u8) -> Test {
        Test::CompareByte(Cond::NotEqual, byte, value)
    }

    pub fn byte_no_bits(byte: Mem, mask: u8) -> Test {
        Test::ByteBits {
            zero: true,
            byte,
            mask,
        }
    }

    pub fn byte_any_bits(byte: Mem, mask: u8) -> Test {
        Test::byte_no_bits(byte, mask).negated()
    }

    pub fn is_nan(value: Fpr) -> Test {
        Test::Float(FloatCond::Unordered, value, value)
    }

    pub fn negated(self) -> Test {
        match self {
            Test::Compare(cond, width, a, b) => Test::Compare(cond.negated(), width, a, b),
            Test::Bits {
                zero,
                width,
                value,
                mask,
            } => Test::Bits {
                zero: !zero,
                width,
                value,
                mask,
            },
            Test::CompareByte(cond, byte, value) => Test::CompareByte(cond.negated(), byte, value),
            Test::ByteBits { zero, byte, mask } => Test::ByteBits {
                zero: !zero,
                byte,
                mask,
            },
            Test::Float(cond, a, b) => Test::Float(cond.negated(), a, b),
        }
    }

    /// Whether the answer depends on `register`.
    pub fn uses(self, register: Gpr) -> bool {
        match self {
            Test::Compare(_, _, a, b)
            | Test::Bits {
                value: a, mask: b, ..
            } => a.uses(register) || b.uses(register),
            Test::CompareByte(_, byte, _) | Test::ByteBits { byte, .. } => byte.uses(register),
            Test::Float(..) => false,
        }
    }

    /// Back ends see no immediate on the left, and no signed comparison of a byte.
    #[inline]
    pub(crate) fn simplified(self) -> Simplified {
        use Operand::Imm;
        Simplified::Open(match self {
            Test::Compare(cond, width, Imm(a), Imm(b)) => {
                return Simplified::Known(cond.holds(width, a, b));
            }
            Test::Bits {
                zero,
                width,
                value: Imm(a),
                mask: Imm(b),
            } => {
                return Simplified::Known((width.unsigned(a & b) == 0) == zero);
            }
            Test::Compare(cond, width, a @ Imm(_), b) => Test::Compare(cond.swapped(), width, b, a),
            Test::Bits {
                zero,
                width,
                value: mask @ Imm(_),
                mask: value,
            } => Test::Bits {
                zero,
                width,
                value,
                mask,
            },
            Test::CompareByte(cond, byte, value) => Test::CompareByte(cond.unsigned(), byte, value),
            other => other,
        })
    }
}

pub(crate) enum Simplified {
    Known(bool),
    Open(Test),
}
