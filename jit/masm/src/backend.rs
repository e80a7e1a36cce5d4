//! What an ISA must provide. Each method does what its namesake on `Masm` promises, for every operand.

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, VecAssembler};
use hotstep_records::{Fpr, Gpr};

use crate::{Access, AluOp, CheckedOp, DivOp, FloatOp, FloatUnaryOp, Mem, Operand, Test, Width};

/// Bytes and labels. x86-64 uses none of dynasmrt's relocations, so one type serves both.
pub(crate) type Buffer = VecAssembler<Aarch64Relocation>;

/// A place in the code, which may be used before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) DynamicLabel);

/// How far a conditional branch must be able to go. Only AArch64 cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// 32 KiB: `tbz`.
    Near,
    /// 1 MiB: `b.cond`, `cbz` and `adr`.
    Medium,
    Far,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Jump,
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Load,
    Store,
}

/// Out-of-line code that a checked operation asks for: at `entry`, copy `saved` to `register` and go to `target`.
pub(crate) struct Restore {
    pub entry: Label,
    pub register: Gpr,
    pub saved: Gpr,
    pub target: Label,
}

pub(crate) trait IntegerOps {
    fn mov(&mut self, width: Width, dst: Gpr, src: Operand);
    fn load(&mut self, access: Access, dst: Gpr, mem: Mem);
    fn store(&mut self, access: Access, mem: Mem, src: Operand);
    fn lea(&mut self, dst: Gpr, mem: Mem);
    fn sign_extend(&mut self, dst: Gpr, src: Gpr);
    fn pair(&mut self, direction: Direction, first: Gpr, second: Gpr, mem: Mem);

    /// An immediate is already sign-extended from `width`, is never subtracted, and as a count is in `1..bits`.
    fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: Operand);
    fn neg(&mut self, width: Width, dst: Gpr, src: Gpr);
    fn not(&mut self, width: Width, dst: Gpr, src: Gpr);
    fn clz(&mut self, width: Width, dst: Gpr, src: Gpr);
    fn divide(&mut self, op: DivOp, width: Width, dst: Gpr, a: Gpr, b: Operand);
    fn add_to_memory(&mut self, width: Width, mem: Mem, amount: i64, if_negative: Option<Label>);
    fn checked(
        &mut self,
        op: CheckedOp,
        dst: Gpr,
        a: Gpr,
        b: Operand,
        overflow: Label,
    ) -> Option<Restore>;
}

pub(crate) trait FloatOps {
    fn fmov(&mut self, dst: Fpr, src: Fpr);
    fn fconst(&mut self, dst: Fpr, value: f64);
    fn move_f64(&mut self, direction: Direction, register: Fpr, mem: Mem);
    fn move_f32(&mut self, direction: Direction, register: Fpr, mem: Mem);
    fn pair_f64(&mut self, direction: Direction, first: Fpr, second: Fpr, mem: Mem);
    fn bits_to_double(&mut self, dst: Fpr, src: Gpr);
    fn double_to_bits(&mut self, dst: Gpr, src: Fpr);
    fn float(&mut self, op: FloatOp, dst: Fpr, a: Fpr, b: Fpr);
    fn float_unary(&mut self, op: FloatUnaryOp, dst: Fpr, src: Fpr);
    fn int_to_double(&mut self, width: Width, dst: Fpr, src: Gpr);
    fn double_to_int32_exact(&mut self, dst: Gpr, src: Fpr, inexact: Label);
    fn truncate_to_int64(&mut self, dst: Gpr, src: Fpr, out_of_range: Label);
    fn round_to_int32(&mut self, dst: Gpr, src: Fpr);
}

pub(crate) trait Backend: IntegerOps + FloatOps {
    fn buffer(&self) -> &Buffer;
    fn buffer_mut(&mut self) -> &mut Buffer;
    /// Fills in what is not left to dynasmrt's relocations, once every label is bound.
    fn resolve(&mut self);

    fn branch(&mut self, test: Test, target: Label);
    fn set(&mut self, test: Test, dst: Gpr);
    fn select(&mut self, test: Test, dst: Gpr, if_true: Operand, if_false: Operand);

    fn transfer_to_label(&mut self, transfer: Transfer, target: Label);
    fn transfer_to(&mut self, transfer: Transfer, target: Operand);
    fn jump_table(&mut self, index: Gpr, targets: &[Label]);
    fn label_address(&mut self, dst: Gpr, label: Label);
    fn nops(&mut self, bytes: usize);
    fn trap(&mut self);
    fn push_frame_record(&mut self);
    fn leave_frame(&mut self);
    fn ret(&mut self);
}
