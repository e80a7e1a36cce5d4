//! The names of machine things that records refer to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Isa {
    Aarch64,
    X86_64,
}

/// A general-purpose register, by its number in the ISA's encoding. On AArch64, 31 is `sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gpr(pub u8);

/// A floating-point register, by its number in the ISA's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fpr(pub u8);

/// Bytes from the start of one piece of machine code.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct CodeOffset(pub u32);

/// How to find the caller, before the instruction at some pc runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnwindRule {
    /// The frame pointer is the caller's. The return address is on top of the stack, or in the link register.
    NoFrame,
    /// The frame pointer is the caller's, and the stack pointer points to a frame record.
    RecordPushed,
    /// The frame pointer points to this frame's record: the caller's frame pointer, then the return address.
    Framed,
}

impl Isa {
    pub const HOST: Isa = if cfg!(target_arch = "aarch64") {
        Isa::Aarch64
    } else {
        Isa::X86_64
    };

    pub fn name(self) -> &'static str {
        match self {
            Isa::Aarch64 => "aarch64",
            Isa::X86_64 => "x86-64",
        }
    }

    pub fn gpr_name(self, Gpr(number): Gpr) -> String {
        const LEGACY: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];
        match (self, number) {
            (Isa::Aarch64, 31) => "sp".to_owned(),
            (Isa::Aarch64, _) => format!("x{number}"),
            (Isa::X86_64, 0..8) => LEGACY[usize::from(number)].to_owned(),
            (Isa::X86_64, _) => format!("r{number}"),
        }
    }

    pub fn fpr_name(self, Fpr(number): Fpr) -> String {
        match self {
            Isa::Aarch64 => format!("d{number}"),
            Isa::X86_64 => format!("xmm{number}"),
        }
    }
}
