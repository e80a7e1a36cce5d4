//! Finished code, how it is bound to an address, and the bytes that patch it afterwards.

use std::ops::Deref;

use dynasmrt::components::LabelRegistry;
use hotstep_records::{CodeOffset, Isa, UnwindRule};

use crate::backend::Transfer;
use crate::{Label, aarch64, x86_64};

/// Code that has no address yet.
pub struct Assembled {
    pub(crate) isa: Isa,
    pub(crate) bytes: Vec<u8>,
    pub(crate) labels: LabelRegistry,
    pub(crate) relocations: Vec<Relocation>,
    pub(crate) unwind_rules: Vec<(CodeOffset, UnwindRule)>,
    pub(crate) trampolines: Vec<Trampoline>,
}

pub(crate) struct Relocation {
    pub at: CodeOffset,
    pub transfer: Transfer,
    pub target: usize,
}

/// A few instructions that the assembler added after the client's last, on behalf of the checked
/// operation at `origin`. They share its source position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trampoline {
    pub start: CodeOffset,
    pub origin: CodeOffset,
}

impl Assembled {
    pub fn isa(&self) -> Isa {
        self.isa
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Sorted, the first at offset 0. Each holds up to the next.
    pub fn unwind_rules(&self) -> &[(CodeOffset, UnwindRule)] {
        &self.unwind_rules
    }

    pub fn trampolines(&self) -> &[Trampoline] {
        &self.trampolines
    }

    pub fn label_offset(&self, label: Label) -> CodeOffset {
        let offset = self.labels.resolve_dynamic(label.0);
        CodeOffset(offset.expect("the label was bound").0 as u32)
    }

    /// The bytes that run correctly at `base`.
    pub fn link(&self, base: usize) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for relocation in &self.relocations {
            let at = relocation.at.0 as usize;
            let patch = direct(self.isa, relocation.transfer, base + at, relocation.target);
            bytes[at..at + patch.len()].copy_from_slice(&patch);
        }
        bytes
    }
}

/// One instruction of [`call_size`] bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatchBytes {
    bytes: [u8; 5],
    len: u8,
}

impl PatchBytes {
    fn new(instruction: &[u8]) -> PatchBytes {
        let mut bytes = [0; 5];
        bytes[..instruction.len()].copy_from_slice(instruction);
        PatchBytes {
            bytes,
            len: instruction.len() as u8,
        }
    }
}

impl Deref for PatchBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

impl AsRef<[u8]> for PatchBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// The size of a direct call, and of a patchable site.
pub const fn call_size(isa: Isa) -> u32 {
    match isa {
        Isa::Aarch64 => 4,
        Isa::X86_64 => 5,
    }
}

/// What an unpatched site holds.
pub fn nop_bytes(isa: Isa) -> PatchBytes {
    match isa {
        Isa::Aarch64 => PatchBytes::new(&aarch64::NOP.to_le_bytes()),
        Isa::X86_64 => PatchBytes::new(x86_64::nop(5)),
    }
}

/// A call that starts at address `from` and goes to `to`, in the same arena.
pub fn call_bytes(isa: Isa, from: usize, to: usize) -> PatchBytes {
    direct(isa, Transfer::Call, from, to)
}

/// As [`call_bytes`], for a jump.
pub fn jump_bytes(isa: Isa, from: usize, to: usize) -> PatchBytes {
    direct(isa, Transfer::Jump, from, to)
}

fn direct(isa: Isa, transfer: Transfer, from: usize, to: usize) -> PatchBytes {
    let distance = to.wrapping_sub(from) as i64;
    let bytes = match isa {
        Isa::Aarch64 => aarch64::direct(transfer, distance).map(|bytes| PatchBytes::new(&bytes)),
        Isa::X86_64 => x86_64::direct(transfer, distance).map(|bytes| PatchBytes::new(&bytes)),
    };
    bytes.unwrap_or_else(|| panic!("a direct branch at {from:#x} cannot reach {to:#x}"))
}
