//! x86-64 instruction formats, always in their shortest form.
//!
//! `dynasm!` gives a register or displacement that is chosen at run time its longest encoding, so
//! prefixes and ModRM bytes are built here.

use dynasmrt::DynasmApi;
use hotstep_records::{Fpr, Gpr};

use super::{Assembler, RSP};
use crate::backend::Transfer;
use crate::{Label, Mem, Width};

/// The register-or-memory side of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Rm {
    Reg(u8),
    Mem(Mem),
}

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Rm {
        Rm::Reg(register.0)
    }
}

impl From<Fpr> for Rm {
    fn from(register: Fpr) -> Rm {
        Rm::Reg(register.0)
    }
}

impl From<Mem> for Rm {
    fn from(mem: Mem) -> Rm {
        Rm::Mem(mem)
    }
}

const REX: u8 = 0x40;
const REX_W: u8 = 0x48;

/// The operations that share opcodes 00-3F, 81 and 83, by their opcode extension.
#[derive(Clone, Copy)]
pub(super) enum Group1 {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Assembler {
    /// `opcode` is one to three bytes, the first most significant. `reg` is a register or an opcode extension.
    #[inline]
    pub(super) fn op(&mut self, width: Width, opcode: u32, reg: u8, rm: impl Into<Rm>) {
        let rex = if width == Width::W64 { REX_W } else { 0 };
        self.encode(rex, opcode, reg, rm.into());
    }

    /// An instruction whose mandatory prefix stands before REX.
    #[inline]
    pub(super) fn prefixed(
        &mut self,
        prefix: u8,
        width: Width,
        opcode: u32,
        reg: u8,
        rm: impl Into<Rm>,
    ) {
        self.buffer.push(prefix);
        self.op(width, opcode, reg, rm);
    }

    /// An instruction that uses the low byte of `byte`. Without REX, numbers 4 to 7 would mean ah to bh.
    pub(super) fn byte_op(&mut self, byte: Gpr, opcode: u32, reg: u8, rm: impl Into<Rm>) {
        self.encode(if byte.0 >= 4 { REX } else { 0 }, opcode, reg, rm.into());
    }

    fn encode(&mut self, mut rex: u8, opcode: u32, reg: u8, rm: Rm) {
        let (base, index) = match rm {
            Rm::Reg(number) => (number, 0),
            Rm::Mem(mem) => (mem.base.0, mem.index.map_or(0, |index| index.0)),
        };
        debug_assert!(reg < 16 && base < 16 && index < 16);
        rex |= (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        if rex != 0 {
            self.buffer.push(REX | rex);
        }
        if opcode > 0xffff {
            self.buffer.push((opcode >> 16) as u8);
        }
        if opcode > 0xff {
            self.buffer.push((opcode >> 8) as u8);
        }
        self.buffer.push(opcode as u8);
        match rm {
            Rm::Reg(_) => self.buffer.push(0xc0 | (reg & 7) << 3 | base & 7),
            Rm::Mem(mem) => self.address((reg & 7) << 3, mem),
        }
    }

    fn address(&mut self, reg_field: u8, mem: Mem) {
        const SIB_FOLLOWS: u8 = 4;
        const NO_INDEX: u8 = 4;
        // With no displacement, the number of rbp and r13 means "no base".
        const NO_BASE: u8 = 5;
        assert!(mem.index != Some(RSP), "`sp` cannot be an index");
        let base = mem.base.0 & 7;
        let mode = match mem.disp {
            0 if base != NO_BASE => 0x00,
            -128..128 => 0x40,
            _ => 0x80,
        };
        if mem.index.is_some() || base == SIB_FOLLOWS {
            let index = mem.index.map_or(NO_INDEX, |index| index.0 & 7);
            self.buffer.push(mode | reg_field | SIB_FOLLOWS);
            self.buffer.push(mem.scale_log2 << 6 | index << 3 | base);
        } else {
            self.buffer.push(mode | reg_field | base);
        }
        match mode {
            0x40 => self.buffer.push(mem.disp as u8),
            0x80 => self.imm32(mem.disp),
            _ => {}
        }
    }

    pub(super) fn imm32(&mut self, value: i32) {
        self.buffer.extend(value.to_le_bytes());
    }

    /// For opcodes whose bit 1 selects a sign-extended byte as the immediate.
    pub(super) fn op_immediate(&mut self, width: Width, opcode: u32, reg: u8, rm: Rm, value: i32) {
        if let Ok(byte) = i8::try_from(value) {
            self.op(width, opcode | 2, reg, rm);
            self.buffer.push(byte as u8);
        } else {
            self.op(width, opcode, reg, rm);
            self.imm32(value);
        }
    }

    /// A `mov` that leaves the flags alone.
    pub(super) fn load_constant(&mut self, dst: Gpr, value: u64) {
        if let Ok(small) = u32::try_from(value) {
            if dst.0 >= 8 {
                self.buffer.push(REX | 1);
            }
            self.buffer.push(0xb8 | dst.0 & 7);
            self.imm32(small as i32);
        } else if let Ok(negative) = i32::try_from(value as i64) {
            self.op(Width::W64, 0xc7, 0, dst);
            self.imm32(negative);
        } else {
            self.buffer.extend([REX_W | dst.0 >> 3, 0xb8 | dst.0 & 7]);
            self.buffer.extend(value.to_le_bytes());
        }
    }

    /// The distance from the end of this field to `target`.
    pub(super) fn rel32(&mut self, target: Label) {
        self.displacements.push((self.buffer.offset(), target));
        self.imm32(0);
    }

    /// Emits a two-byte jump if `target` is already bound and near enough.
    pub(super) fn try_short_jump(&mut self, opcode: u8, target: Label) -> bool {
        let end = self.buffer.offset().0 as i64 + 2;
        let bound = self.buffer.labels().resolve_dynamic(target.0).ok();
        let distance = bound.and_then(|offset| i8::try_from(offset.0 as i64 - end).ok());
        if let Some(distance) = distance {
            self.buffer.extend([opcode, distance as u8]);
        }
        distance.is_some()
    }
}

pub(super) fn direct_opcode(transfer: Transfer) -> u8 {
    match transfer {
        Transfer::Jump => 0xe9,
        Transfer::Call => 0xe8,
    }
}

/// A jump or call to `distance` bytes from its own start.
pub(crate) fn direct(transfer: Transfer, distance: i64) -> Option<[u8; 5]> {
    let [a, b, c, d] = i32::try_from(distance - 5).ok()?.to_le_bytes();
    Some([direct_opcode(transfer), a, b, c, d])
}

pub(super) const LONGEST_NOP: usize = 8;

/// The single instruction of `bytes` bytes that the manuals recommend.
pub(crate) fn nop(bytes: usize) -> &'static [u8] {
    const NOPS: [&[u8]; LONGEST_NOP] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
        &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    ];
    NOPS[bytes - 1]
}
