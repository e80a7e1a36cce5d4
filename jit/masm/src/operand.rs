//! What instructions work on: widths, addresses, operands, and the names of operations.

use hotstep_records::Gpr;

/// How much of a register an operation reads. A `W32` result always has a zero upper half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    pub fn bits(self) -> u32 {
        match self {
            Width::W32 => 32,
            Width::W64 => 64,
        }
    }

    /// The access that moves a whole value of this width.
    pub fn access(self) -> Access {
        match self {
            Width::W32 => Access::U32,
            Width::W64 => Access::U64,
        }
    }

    pub(crate) fn signed(self, value: i64) -> i64 {
        match self {
            Width::W32 => i64::from(value as i32),
            Width::W64 => value,
        }
    }

    pub(crate) fn unsigned(self, value: i64) -> u64 {
        match self {
            Width::W32 => u64::from(value as u32),
            Width::W64 => value as u64,
        }
    }
}

/// The size of an integer in memory. Signed loads extend to 32 bits and zero the upper half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    U8,
    I8,
    U16,
    I16,
    U32,
    U64,
}

impl Access {
    pub fn size_log2(self) -> u8 {
        match self {
            Access::U8 | Access::I8 => 0,
            Access::U16 | Access::I16 => 1,
            Access::U32 => 2,
            Access::U64 => 3,
        }
    }
}

/// The address `base + (index << scale_log2) + disp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub base: Gpr,
    /// All 64 bits count. Never the stack pointer.
    pub index: Option<Gpr>,
    pub scale_log2: u8,
    pub disp: i32,
}

impl Mem {
    pub const fn at(base: Gpr, disp: i32) -> Mem {
        Mem {
            base,
            index: None,
            scale_log2: 0,
            disp,
        }
    }

    pub const fn indexed(base: Gpr, index: Gpr, scale_log2: u8, disp: i32) -> Mem {
        assert!(scale_log2 <= 3, "an index is scaled by 1, 2, 4 or 8");
        Mem {
            base,
            index: Some(index),
            scale_log2,
            disp,
        }
    }

    /// The address `bytes` further on.
    pub const fn offset(self, bytes: i32) -> Mem {
        Mem {
            disp: self.disp + bytes,
            ..self
        }
    }

    pub fn uses(self, register: Gpr) -> bool {
        self.base == register || self.index == Some(register)
    }
}

/// An input. Under `W32`, only the low half of an immediate counts, and memory is a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Gpr),
    Imm(i64),
    Mem(Mem),
}

impl Operand {
    pub fn uses(self, register: Gpr) -> bool {
        match self {
            Operand::Reg(own) => own == register,
            Operand::Imm(_) => false,
            Operand::Mem(mem) => mem.uses(register),
        }
    }
}

impl From<Gpr> for Operand {
    fn from(register: Gpr) -> Operand {
        Operand::Reg(register)
    }
}

impl From<Mem> for Operand {
    fn from(mem: Mem) -> Operand {
        Operand::Mem(mem)
    }
}

macro_rules! immediate_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Operand {
            fn from(value: $integer) -> Operand {
                Operand::Imm(value as i64)
            }
        }
    )*};
}
immediate_from!(u8, u16, i32, u32, i64, u64, usize);

/// Wrapping integer operations. Counts of shifts and rotations are taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    Ror,
}

impl AluOp {
    pub(crate) fn is_shift(self) -> bool {
        matches!(self, AluOp::Shl | AluOp::Shr | AluOp::Sar | AluOp::Ror)
    }
}

/// Signed 32-bit operations that can overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

/// Divisions, which round toward zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DivOp {
    Div,
    Rem,
    UnsignedDiv,
    UnsignedRem,
}

impl DivOp {
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, DivOp::Div | DivOp::Rem)
    }

    pub(crate) fn is_remainder(self) -> bool {
        matches!(self, DivOp::Rem | DivOp::UnsignedRem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatUnaryOp {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// The nearest value that an `f32` can hold, still as a double.
    RoundToF32,
}
