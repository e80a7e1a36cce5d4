//! Doubles on AArch64.

use dynasmrt::aarch64::encode_floating_point_immediate;
use dynasmrt::{DynasmApi, dynasm};
use hotstep_records::{Fpr, Gpr};

use super::control::Flag;
use super::encode::{MemoryOp, sf};
use super::{Assembler, FLOAT_SCRATCH, IP0};
use crate::Width::{W32, W64};
use crate::backend::{Direction, FloatOps};
use crate::{FloatOp, FloatUnaryOp, Label, Mem, Width};

const FMOV_IMMEDIATE: u32 = 0x1e60_1000;
const SCVTF: u32 = 0x1e62_0000;
const STP: u32 = 0x6d00_0000;

impl FloatOps for Assembler {
    fn fmov(&mut self, dst: Fpr, src: Fpr) {
        if dst != src {
            dynasm!(self.buffer; .arch aarch64; fmov D(dst.0), D(src.0));
        }
    }

    fn fconst(&mut self, dst: Fpr, value: f64) {
        let single = value as f32;
        if f64::from(single) == value
            && let Some(immediate) = encode_floating_point_immediate(single)
        {
            self.word(FMOV_IMMEDIATE | u32::from(immediate) << 13 | u32::from(dst.0));
        } else {
            let bits = self.register(W64, value.to_bits().into(), IP0);
            self.bits_to_double(dst, bits);
        }
    }

    fn move_f64(&mut self, direction: Direction, register: Fpr, mem: Mem) {
        self.access(MemoryOp::float(direction, W64), register.0, mem, IP0);
    }

    fn move_f32(&mut self, direction: Direction, register: Fpr, mem: Mem) {
        let op = MemoryOp::float(direction, W32);
        if direction == Direction::Load {
            self.access(op, register.0, mem, IP0);
            dynasm!(self.buffer; .arch aarch64; fcvt D(register.0), S(register.0));
        } else {
            dynasm!(self.buffer; .arch aarch64; fcvt s31, D(register.0));
            self.access(op, FLOAT_SCRATCH.0, mem, IP0);
        }
    }

    fn pair_f64(&mut self, direction: Direction, first: Fpr, second: Fpr, mem: Mem) {
        self.access_pair(STP, direction, [first.0, second.0], mem, IP0);
    }

    fn bits_to_double(&mut self, dst: Fpr, src: Gpr) {
        dynasm!(self.buffer; .arch aarch64; fmov D(dst.0), X(src.0));
    }

    fn double_to_bits(&mut self, dst: Gpr, src: Fpr) {
        dynasm!(self.buffer; .arch aarch64; fmov X(dst.0), D(src.0));
    }

    fn float(&mut self, op: FloatOp, Fpr(dst): Fpr, Fpr(a): Fpr, Fpr(b): Fpr) {
        match op {
            FloatOp::Add => dynasm!(self.buffer; .arch aarch64; fadd D(dst), D(a), D(b)),
            FloatOp::Sub => dynasm!(self.buffer; .arch aarch64; fsub D(dst), D(a), D(b)),
            FloatOp::Mul => dynasm!(self.buffer; .arch aarch64; fmul D(dst), D(a), D(b)),
            FloatOp::Div => dynasm!(self.buffer; .arch aarch64; fdiv D(dst), D(a), D(b)),
        }
    }

    fn float_unary(&mut self, op: FloatUnaryOp, Fpr(dst): Fpr, Fpr(src): Fpr) {
        match op {
            FloatUnaryOp::Neg => dynasm!(self.buffer; .arch aarch64; fneg D(dst), D(src)),
            FloatUnaryOp::Abs => dynasm!(self.buffer; .arch aarch64; fabs D(dst), D(src)),
            FloatUnaryOp::Sqrt => dynasm!(self.buffer; .arch aarch64; fsqrt D(dst), D(src)),
            FloatUnaryOp::Floor => dynasm!(self.buffer; .arch aarch64; frintm D(dst), D(src)),
            FloatUnaryOp::Ceil => dynasm!(self.buffer; .arch aarch64; frintp D(dst), D(src)),
            FloatUnaryOp::Trunc => dynasm!(self.buffer; .arch aarch64; frintz D(dst), D(src)),
            FloatUnaryOp::RoundToF32 => {
                dynasm!(self.buffer; .arch aarch64; fcvt S(dst), D(src); fcvt D(dst), S(dst))
            }
        }
    }

    fn int_to_double(&mut self, width: Width, dst: Fpr, src: Gpr) {
        self.two(sf(width) | SCVTF, dst.0, src.0);
    }

    fn double_to_int32_exact(&mut self, Gpr(dst): Gpr, Fpr(src): Fpr, inexact: Label) {
        dynasm!(self.buffer; .arch aarch64; fcvtzs W(dst), D(src); scvtf d31, W(dst); fcmp D(src), d31);
        self.jump_if(Flag::NE, inexact);
    }

    fn truncate_to_int64(&mut self, Gpr(dst): Gpr, Fpr(src): Fpr, out_of_range: Label) {
        // The conversion saturates. V is set by NaN, else by `i64::MAX + 1`, else by `i64::MIN - 1`.
        dynasm!(self.buffer; .arch aarch64
            ; fcvtzs X(dst), D(src)
            ; fcmp D(src), D(src)
            ; ccmn X(dst), 1, 0b0001, vc
            ; ccmp X(dst), 1, 0b0001, vc
        );
        self.jump_if(Flag::VS, out_of_range);
    }

    fn round_to_int32(&mut self, dst: Gpr, src: Fpr) {
        dynasm!(self.buffer; .arch aarch64; fcvtns W(dst.0), D(src.0));
    }
}
