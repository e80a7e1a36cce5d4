//! Doubles on x86-64, in SSE.
//!
//! A scalar instruction keeps the upper half of its destination, and so waits for the old value. To
//! avoid that, each one here works in place or on a register that was just cleared.

use dynasmrt::{DynasmApi, dynasm};
use hotstep_records::{Fpr, Gpr};

use super::control::Flag;
use super::encode::{Group1, Rm};
use super::{Assembler, FLOAT_SCRATCH, SCRATCH};
use crate::Width::{W32, W64};
use crate::backend::{Backend, Direction, FloatOps};
use crate::{FloatCond, FloatOp, FloatUnaryOp, Label, Mem, Test, Width};

const DOUBLE: u8 = 0xf2;
const SINGLE: u8 = 0xf3;

const LOAD: u32 = 0x0f10;
const STORE: u32 = 0x0f11;
const MOVAPS: u32 = 0x0f28;
const CVTSI2SD: u32 = 0x0f2a;
const CVTTSD2SI: u32 = 0x0f2c;
const CVTSD2SI: u32 = 0x0f2d;
const SQRT: u32 = 0x0f51;
const ANDPS: u32 = 0x0f54;
const XORPS: u32 = 0x0f57;
/// cvtsd2ss or cvtss2sd: the prefix names the source.
const CONVERT: u32 = 0x0f5a;

impl Assembler {
    fn scalar(&mut self, precision: u8, opcode: u32, register: Fpr, rm: impl Into<Rm>) {
        self.prefixed(precision, W32, opcode, register.0, rm);
    }

    fn clear(&mut self, register: Fpr) {
        self.op(W32, XORPS, register.0, register);
    }

    fn roundsd(&mut self, register: Fpr, mode: u8) {
        const NO_INEXACT_EXCEPTION: u8 = 8;
        self.prefixed(0x66, W32, 0x0f3a0b, register.0, register);
        self.buffer.push(mode | NO_INEXACT_EXCEPTION);
    }
}

impl FloatOps for Assembler {
    fn fmov(&mut self, dst: Fpr, src: Fpr) {
        if dst != src {
            self.op(W32, MOVAPS, dst.0, src);
        }
    }

    fn fconst(&mut self, dst: Fpr, value: f64) {
        if value.to_bits() == 0 {
            self.clear(dst);
        } else {
            self.load_constant(SCRATCH, value.to_bits());
            self.bits_to_double(dst, SCRATCH);
        }
    }

    fn move_f64(&mut self, direction: Direction, register: Fpr, mem: Mem) {
        let opcode = if direction == Direction::Load {
            LOAD
        } else {
            STORE
        };
        self.scalar(DOUBLE, opcode, register, mem);
    }

    fn move_f32(&mut self, direction: Direction, register: Fpr, mem: Mem) {
        if direction == Direction::Load {
            self.scalar(SINGLE, LOAD, register, mem);
            self.scalar(SINGLE, CONVERT, register, register);
        } else {
            self.fmov(FLOAT_SCRATCH, register);
            self.scalar(DOUBLE, CONVERT, FLOAT_SCRATCH, FLOAT_SCRATCH);
            self.scalar(SINGLE, STORE, FLOAT_SCRATCH, mem);
        }
    }

    fn pair_f64(&mut self, direction: Direction, first: Fpr, second: Fpr, mem: Mem) {
        self.move_f64(direction, first, mem);
        self.move_f64(direction, second, mem.offset(8));
    }

    fn bits_to_double(&mut self, dst: Fpr, src: Gpr) {
        self.prefixed(0x66, W64, 0x0f6e, dst.0, src);
    }

    fn double_to_bits(&mut self, dst: Gpr, src: Fpr) {
        self.prefixed(0x66, W64, 0x0f7e, src.0, dst);
    }

    fn float(&mut self, op: FloatOp, dst: Fpr, a: Fpr, b: Fpr) {
        let (opcode, commutes) = match op {
            FloatOp::Add => (0x0f58, true),
            FloatOp::Mul => (0x0f59, true),
            FloatOp::Sub => (0x0f5c, false),
            FloatOp::Div => (0x0f5e, false),
        };
        let (a, b) = if dst != b || a == b {
            (a, b)
        } else if commutes {
            (b, a)
        } else {
            self.fmov(FLOAT_SCRATCH, b);
            (a, FLOAT_SCRATCH)
        };
        self.fmov(dst, a);
        self.scalar(DOUBLE, opcode, dst, b);
    }

    fn float_unary(&mut self, op: FloatUnaryOp, dst: Fpr, src: Fpr) {
        self.fmov(dst, src);
        match op {
            FloatUnaryOp::Neg => {
                dynasm!(self.buffer; .arch x64; pcmpeqd xmm15, xmm15; psllq xmm15, 63);
                self.op(W32, XORPS, dst.0, FLOAT_SCRATCH);
            }
            FloatUnaryOp::Abs => {
                dynasm!(self.buffer; .arch x64; pcmpeqd xmm15, xmm15; psrlq xmm15, 1);
                self.op(W32, ANDPS, dst.0, FLOAT_SCRATCH);
            }
            FloatUnaryOp::Sqrt => self.scalar(DOUBLE, SQRT, dst, dst),
            FloatUnaryOp::Floor => self.roundsd(dst, 1),
            FloatUnaryOp::Ceil => self.roundsd(dst, 2),
            FloatUnaryOp::Trunc => self.roundsd(dst, 3),
            FloatUnaryOp::RoundToF32 => {
                self.scalar(DOUBLE, CONVERT, dst, dst);
                self.scalar(SINGLE, CONVERT, dst, dst);
            }
        }
    }

    fn int_to_double(&mut self, width: Width, dst: Fpr, src: Gpr) {
        self.clear(dst);
        self.prefixed(DOUBLE, width, CVTSI2SD, dst.0, src);
    }

    fn double_to_int32_exact(&mut self, dst: Gpr, src: Fpr, inexact: Label) {
        self.prefixed(DOUBLE, W32, CVTTSD2SI, dst.0, src);
        self.int_to_double(W32, FLOAT_SCRATCH, dst);
        self.branch(
            Test::Float(FloatCond::NotEqualOrUnordered, src, FLOAT_SCRATCH),
            inexact,
        );
    }

    fn truncate_to_int64(&mut self, dst: Gpr, src: Fpr, out_of_range: Label) {
        // Failure gives `i64::MIN`, the one value from which subtracting 1 overflows.
        self.prefixed(DOUBLE, W64, CVTTSD2SI, dst.0, src);
        self.group1(Group1::Cmp, W64, dst, 1.into());
        self.jump_if(Flag::OVERFLOW, out_of_range);
    }

    fn round_to_int32(&mut self, dst: Gpr, src: Fpr) {
        self.prefixed(DOUBLE, W32, CVTSD2SI, dst.0, src);
    }
}
