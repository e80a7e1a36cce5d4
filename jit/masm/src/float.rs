//! `Masm`'s operations on doubles. Each rounds as IEEE 754 says; which NaN comes out depends on the ISA.

use hotstep_records::{Fpr, Gpr};

use crate::backend::Direction;
use crate::{FloatOp, FloatUnaryOp, Label, Masm, Mem, Width};

impl Masm {
    pub fn fmov(&mut self, dst: Fpr, src: Fpr) {
        self.backend.fmov(dst, src);
    }

    pub fn fconst(&mut self, dst: Fpr, value: f64) {
        self.backend.fconst(dst, value);
    }

    pub fn load_f64(&mut self, dst: Fpr, mem: Mem) {
        self.backend.move_f64(Direction::Load, dst, mem);
    }

    pub fn store_f64(&mut self, mem: Mem, src: Fpr) {
        self.backend.move_f64(Direction::Store, src, mem);
    }

    /// Loads an `f32` and widens it.
    pub fn load_f32(&mut self, dst: Fpr, mem: Mem) {
        self.backend.move_f32(Direction::Load, dst, mem);
    }

    /// Stores a double, rounded to an `f32`.
    pub fn store_f32(&mut self, mem: Mem, src: Fpr) {
        self.backend.move_f32(Direction::Store, src, mem);
    }

    /// Stores `first` at `mem` and `second` 8 bytes above.
    pub fn store_pair_f64(&mut self, mem: Mem, first: Fpr, second: Fpr) {
        self.backend.pair_f64(Direction::Store, first, second, mem);
    }

    pub fn load_pair_f64(&mut self, first: Fpr, second: Fpr, mem: Mem) {
        assert_ne!(first, second, "two doubles need two registers");
        self.backend.pair_f64(Direction::Load, first, second, mem);
    }

    pub fn bits_to_double(&mut self, dst: Fpr, src: Gpr) {
        self.backend.bits_to_double(dst, src);
    }

    pub fn double_to_bits(&mut self, dst: Gpr, src: Fpr) {
        self.backend.double_to_bits(dst, src);
    }

    /// `dst = a op b`.
    pub fn float(&mut self, op: FloatOp, dst: Fpr, a: Fpr, b: Fpr) {
        self.backend.float(op, dst, a, b);
    }

    pub fn float_unary(&mut self, op: FloatUnaryOp, dst: Fpr, src: Fpr) {
        self.backend.float_unary(op, dst, src);
    }

    /// Converts a signed integer. For an unsigned 32-bit one, zero its upper half and use `W64`.
    pub fn int_to_double(&mut self, width: Width, dst: Fpr, src: Gpr) {
        self.backend.int_to_double(width, dst, src);
    }

    /// Branches, with anything in `dst`, unless `src` equals an int32. NaN branches; -0 gives 0.
    pub fn double_to_int32_exact(&mut self, dst: Gpr, src: Fpr, inexact: Label) {
        self.backend.double_to_int32_exact(dst, src, inexact);
    }

    /// Rounds toward zero. Branches, with anything in `dst`, unless `|src| < 2^63`; so NaN branches.
    pub fn truncate_to_int64(&mut self, dst: Gpr, src: Fpr, out_of_range: Label) {
        self.backend.truncate_to_int64(dst, src, out_of_range);
    }

    /// Rounds to the nearest integer, ties to even. The caller makes sure that it is an int32.
    pub fn round_to_int32(&mut self, dst: Gpr, src: Fpr) {
        self.backend.round_to_int32(dst, src);
    }
}
