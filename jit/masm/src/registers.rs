//! The registers that clients may use, and their roles in the C calling convention.

use hotstep_records::{Fpr, Gpr, Isa};

/// Registers that appear nowhere here belong to the assembler or the platform: r11 and xmm15 on
/// x86-64; x16, x17, x18, x30 and d31 on AArch64.
#[derive(Debug)]
pub struct Registers {
    pub sp: Gpr,
    pub fp: Gpr,
    /// Every general register that clients may use, except `sp` and `fp`.
    pub gprs: &'static [Gpr],
    pub fprs: &'static [Fpr],
    pub c_arguments: &'static [Gpr],
    /// A C function returns one word in the first, and a struct of two words in both.
    pub c_results: [Gpr; 2],
    pub c_float_arguments: &'static [Fpr],
    pub c_float_result: Fpr,
    /// Those of `gprs` that a C function preserves.
    pub c_callee_saved: &'static [Gpr],
    pub c_callee_saved_fprs: &'static [Fpr],
}

impl Registers {
    pub const fn of(isa: Isa) -> &'static Registers {
        match isa {
            Isa::Aarch64 => &AARCH64,
            Isa::X86_64 => &X86_64,
        }
    }
}

macro_rules! list {
    ($kind:ident: $($number:literal)*) => {
        &[$($kind($number)),*]
    };
}

const AARCH64: Registers = Registers {
    sp: Gpr(31),
    fp: Gpr(29),
    gprs: list!(Gpr: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 19 20 21 22 23 24 25 26 27 28),
    fprs: list!(Fpr: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30),
    c_arguments: list!(Gpr: 0 1 2 3 4 5 6 7),
    c_results: [Gpr(0), Gpr(1)],
    c_float_arguments: list!(Fpr: 0 1 2 3 4 5 6 7),
    c_float_result: Fpr(0),
    c_callee_saved: list!(Gpr: 19 20 21 22 23 24 25 26 27 28),
    c_callee_saved_fprs: list!(Fpr: 8 9 10 11 12 13 14 15),
};

const X86_64: Registers = Registers {
    sp: Gpr(4),
    fp: Gpr(5),
    gprs: list!(Gpr: 0 1 2 3 6 7 8 9 10 12 13 14 15),
    fprs: list!(Fpr: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14),
    c_arguments: list!(Gpr: 7 6 2 1 8 9),
    c_results: [Gpr(0), Gpr(2)],
    c_float_arguments: list!(Fpr: 0 1 2 3 4 5 6 7),
    c_float_result: Fpr(0),
    c_callee_saved: list!(Gpr: 3 12 13 14 15),
    c_callee_saved_fprs: &[],
};
