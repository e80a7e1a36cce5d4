//! AArch64 instruction formats, and the shortest way to give them any immediate or address.
//!
//! Nothing here changes the flags unless it is asked to. A `temp` is a scratch register that may be overwritten.

use dynasmrt::aarch64::{encode_logical_immediate_32bit, encode_logical_immediate_64bit};
use hotstep_records::Gpr;

use super::{Assembler, SP, ZR};
use crate::Width::{W32, W64};
use crate::backend::{Direction, Transfer};
use crate::{Access, Mem, Operand, Width};

pub(crate) const NOP: u32 = 0xd503_201f;

pub(super) const MOVN: u32 = 0x1280_0000;
pub(super) const MOVZ: u32 = 0x5280_0000;
pub(super) const MOVK: u32 = 0x7280_0000;

/// Bits 30 and 29 of the add and subtract formats.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Add = 0,
    Adds = 1,
    Sub = 2,
    Subs = 3,
}

/// Bits 30 and 29 of the logical formats.
#[derive(Clone, Copy)]
pub(super) enum Logic {
    And = 0,
    Orr = 1,
    Eor = 2,
    Ands = 3,
}

/// The size, V and opc fields of a load or store.
#[derive(Clone, Copy)]
pub(super) struct MemoryOp(u32);

impl MemoryOp {
    pub fn integer(direction: Direction, access: Access) -> MemoryOp {
        let opc = match (direction, access) {
            (Direction::Store, _) => 0,
            (Direction::Load, Access::I8 | Access::I16) => 3,
            (Direction::Load, _) => 1,
        };
        MemoryOp(u32::from(access.size_log2()) << 30 | opc << 22)
    }

    pub fn float(direction: Direction, width: Width) -> MemoryOp {
        MemoryOp(MemoryOp::integer(direction, width.access()).0 | 1 << 26)
    }

    fn size_log2(self) -> u8 {
        (self.0 >> 30) as u8
    }

    /// The opcode with a scaled or an unscaled offset, if either can hold `disp`.
    fn with_offset(self, disp: i32) -> Option<u32> {
        let scaled = disp >> self.size_log2();
        if (0..4096).contains(&scaled) && scaled << self.size_log2() == disp {
            Some(self.0 | 0x3900_0000 | (scaled as u32) << 10)
        } else {
            (-256..256)
                .contains(&disp)
                .then_some(self.0 | 0x3800_0000 | (disp as u32 & 0x1ff) << 12)
        }
    }
}

pub(super) fn sf(width: Width) -> u32 {
    u32::from(width == W64) << 31
}

fn logical_immediate(width: Width, value: u64) -> Option<u32> {
    let fields = match width {
        W32 => encode_logical_immediate_32bit(value as u32),
        W64 => encode_logical_immediate_64bit(value),
    };
    fields.map(|fields| u32::from(fields) << 10)
}

/// The shift and imm12 fields.
fn arithmetic_immediate(value: u64) -> Option<u32> {
    if value < 1 << 12 {
        Some((value as u32) << 10)
    } else {
        (value & !0xff_f000 == 0).then_some(1 << 22 | (value as u32 >> 12) << 10)
    }
}

impl Assembler {
    #[inline]
    pub(super) fn word(&mut self, instruction: u32) {
        self.buffer.extend(instruction.to_le_bytes());
    }

    /// An instruction with Rd and Rn fields.
    #[inline]
    pub(super) fn two(&mut self, opcode: u32, d: u8, n: u8) {
        debug_assert!(d < 32 && n < 32);
        self.word(opcode | u32::from(n) << 5 | u32::from(d));
    }

    /// An instruction with Rd, Rn and Rm fields.
    #[inline]
    pub(super) fn three(&mut self, opcode: u32, d: u8, n: u8, m: u8) {
        debug_assert!(m < 32);
        self.two(opcode | u32::from(m) << 16, d, n);
    }

    pub(super) fn load_constant(&mut self, dst: Gpr, value: u64) {
        let width = if value >> 32 == 0 { W32 } else { W64 };
        let halves = || {
            (0..width.bits() / 16).map(|index| (index, u32::from((value >> (16 * index)) as u16)))
        };
        let differing = |filler| halves().filter(move |&(_, half)| half != filler);
        let (nonzero, not_ones) = (differing(0).count(), differing(0xffff).count());
        if nonzero.min(not_ones) > 1
            && let Some(fields) = logical_immediate(width, value)
        {
            return self.two(sf(width) | 0x3200_0000 | fields, dst.0, ZR.0);
        }
        let (first, filler) = if not_ones < nonzero {
            (MOVN, 0xffff)
        } else {
            (MOVZ, 0)
        };
        let mut rest = differing(filler);
        let (index, half) = rest.next().unwrap_or((0, filler));
        let fields = |index: u32, half: u32| sf(width) | index << 21 | half << 5 | u32::from(dst.0);
        self.word(first | fields(index, half ^ filler));
        for (index, half) in rest {
            self.word(MOVK | fields(index, half));
        }
    }

    /// The operand in a register fit for a field where 31 means zero.
    pub(super) fn register(&mut self, width: Width, operand: Operand, temp: Gpr) -> Gpr {
        match operand {
            Operand::Reg(SP) => {
                self.arithmetic(Arithmetic::Add, width, temp, SP, Operand::Imm(0), temp)
            }
            Operand::Reg(register) => return register,
            Operand::Imm(0) => return ZR,
            Operand::Imm(value) => self.load_constant(temp, width.unsigned(value)),
            Operand::Mem(mem) => self.access(
                MemoryOp::integer(Direction::Load, width.access()),
                temp.0,
                mem,
                temp,
            ),
        }
        temp
    }

    /// `a` may be `SP`. A `dst` of 31 is `ZR` if the operation sets the flags, else `SP`.
    pub(super) fn arithmetic(
        &mut self,
        op: Arithmetic,
        width: Width,
        dst: Gpr,
        a: Gpr,
        b: Operand,
        temp: Gpr,
    ) {
        if let Operand::Imm(value) = b {
            // Adding -n and subtracting n set the same flags, for every n that fits.
            let value = width.signed(value);
            let opcode = sf(width) | (op as u32 ^ u32::from(value < 0) << 1) << 29 | 0x1100_0000;
            let magnitude = value.unsigned_abs();
            if let Some(fields) = arithmetic_immediate(magnitude) {
                return self.two(opcode | fields, dst.0, a.0);
            }
            // Through `temp`, so that `sp` changes in one step.
            if let (Arithmetic::Add, Some(high)) = (op, arithmetic_immediate(magnitude & !0xfff)) {
                self.two(opcode | high, temp.0, a.0);
                return self.two(opcode | (magnitude as u32 & 0xfff) << 10, dst.0, temp.0);
            }
        }
        let b = self.register(width, b, temp);
        self.arithmetic_shifted(op, width, dst, a, b, 0);
    }

    pub(super) fn arithmetic_shifted(
        &mut self,
        op: Arithmetic,
        width: Width,
        dst: Gpr,
        a: Gpr,
        b: Gpr,
        shift: u8,
    ) {
        // Only the extended-register format can name `sp`.
        let writes_sp = dst == SP && matches!(op, Arithmetic::Add | Arithmetic::Sub);
        let format = match width {
            _ if a != SP && !writes_sp => 0x0b00_0000,
            W32 => 0x0b20_4000,
            W64 => 0x0b20_6000,
        };
        self.three(
            sf(width) | (op as u32) << 29 | format | u32::from(shift) << 10,
            dst.0,
            a.0,
            b.0,
        );
    }

    /// `a` is not `SP`, and `dst` is 31 only for `Ands`.
    pub(super) fn logic(
        &mut self,
        op: Logic,
        width: Width,
        dst: Gpr,
        a: Gpr,
        b: Operand,
        temp: Gpr,
    ) {
        let opcode = sf(width) | (op as u32) << 29;
        if let Operand::Imm(value) = b
            && let Some(fields) = logical_immediate(width, value as u64)
        {
            return self.two(opcode | 0x1200_0000 | fields, dst.0, a.0);
        }
        let b = self.register(width, b, temp);
        self.three(opcode | 0x0a00_0000, dst.0, a.0, b.0);
    }

    pub(super) fn address(&mut self, dst: Gpr, mem: Mem, temp: Gpr) {
        let Some(index) = mem.index else {
            return self.arithmetic(Arithmetic::Add, W64, dst, mem.base, mem.disp.into(), temp);
        };
        let mut base = mem.base;
        if mem.disp != 0 {
            self.address(temp, Mem::at(base, mem.disp), temp);
            base = temp;
        }
        self.arithmetic_shifted(Arithmetic::Add, W64, dst, base, index, mem.scale_log2);
    }

    /// Loads or stores register number `data`, general or floating-point as `op` says.
    pub(super) fn access(&mut self, op: MemoryOp, data: u8, mem: Mem, temp: Gpr) {
        const REGISTER_OFFSET: u32 = 0x3820_6800;
        assert!(mem.index != Some(SP), "`sp` cannot be an index");
        match (mem.index, op.with_offset(mem.disp)) {
            (None, Some(opcode)) => self.two(opcode, data, mem.base.0),
            (None, None) => {
                self.load_constant(temp, i64::from(mem.disp) as u64);
                self.three(op.0 | REGISTER_OFFSET, data, mem.base.0, temp.0);
            }
            (Some(index), _) if mem.disp == 0 && [0, op.size_log2()].contains(&mem.scale_log2) => {
                let scaled = u32::from(mem.scale_log2 != 0) << 12;
                self.three(op.0 | REGISTER_OFFSET | scaled, data, mem.base.0, index.0);
            }
            (Some(_), Some(opcode)) => {
                self.address(temp, Mem { disp: 0, ..mem }, temp);
                self.two(opcode, data, temp.0);
            }
            (Some(_), None) => {
                self.address(temp, mem, temp);
                self.access(op, data, Mem::at(temp, 0), temp);
            }
        }
    }

    /// `stp` is the opcode of the store, for 64-bit registers of either kind.
    pub(super) fn access_pair(
        &mut self,
        stp: u32,
        direction: Direction,
        data: [u8; 2],
        mut mem: Mem,
        temp: Gpr,
    ) {
        if mem.index.is_some() || mem.disp % 8 != 0 || !(-512..512).contains(&mem.disp) {
            self.address(temp, mem, temp);
            mem = Mem::at(temp, 0);
        }
        let load = u32::from(direction == Direction::Load) << 22;
        let offset = ((mem.disp / 8) as u32 & 0x7f) << 15;
        self.two(
            stp | load | offset | u32::from(data[1]) << 10,
            data[0],
            mem.base.0,
        );
    }
}

/// A jump or call to `distance` bytes from its own start.
pub(crate) fn direct(transfer: Transfer, distance: i64) -> Option<[u8; 4]> {
    let opcode: u32 = match transfer {
        Transfer::Jump => 0x1400_0000,
        Transfer::Call => 0x9400_0000,
    };
    let reaches = distance % 4 == 0 && (-(1 << 27)..1 << 27).contains(&distance);
    reaches.then(|| (opcode | (distance >> 2) as u32 & 0x03ff_ffff).to_le_bytes())
}
