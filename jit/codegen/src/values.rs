//! Testing, boxing and unboxing values.

use std::mem::offset_of;

use hotstep_bytecode::TypeName;
use hotstep_feedback::Types;
use hotstep_layout::cell::{header, string};
use hotstep_layout::{CellKind, ShapeId, Value, VmState};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, Fpr, Gpr, Label, Mem, Operand, Test};

use crate::{Emitter, Preserving};

/// Whether a cell is of one kind.
pub fn has_kind(cell: Gpr, kind: CellKind) -> Test {
    Test::byte_eq(Mem::at(cell, header::KIND), kind as u8)
}

/// Whether a cell is an object.
pub fn is_object(cell: Gpr) -> Test {
    Test::CompareByte(
        Cond::AboveOrEqual,
        Mem::at(cell, header::KIND),
        CellKind::Object as u8,
    )
}

pub fn has_shape(cell: Gpr, shape: ShapeId) -> Test {
    Test::eq(W32, Mem::at(cell, header::SHAPE), shape.0)
}

/// Whether a value has exactly these bits.
pub fn is_value(value: impl Into<Operand>, expected: Value) -> Test {
    Test::eq(W64, value, expected.bits())
}

impl Emitter<'_, '_> {
    /// Whether a value is encoded as an int32, which is then its low half.
    pub fn is_int32(&self, value: Gpr) -> Test {
        Test::cmp(Cond::AboveOrEqual, W64, value, self.abi.number_tag)
    }

    pub fn is_number(&self, value: Gpr) -> Test {
        Test::any_bits(W64, value, self.abi.number_tag)
    }

    /// `Value::EMPTY` passes too: rule it out first.
    pub fn is_cell(&self, value: Gpr) -> Test {
        let in_memory = Operand::Mem(self.state(offset_of!(VmState, not_cell_mask)));
        Test::no_bits(
            W64,
            value,
            self.abi.not_cell_mask.map_or(in_memory, Operand::Reg),
        )
    }

    /// Prepares the test for `undefined` or `null`.
    pub fn is_nullish(&mut self, value: Gpr, temp: Gpr) -> Test {
        self.and(W64, temp, value, !Value::UNDEFINED_BIT);
        is_value(temp, Value::NULL)
    }

    /// The upper half of `src` must be zero, as every 32-bit operation leaves it.
    pub fn box_int32(&mut self, dst: Gpr, src: Gpr) {
        let tag = self.abi.number_tag;
        self.add(W64, dst, src, tag);
    }

    /// From 0 or 1.
    pub fn box_boolean(&mut self, dst: Gpr, src: Gpr) {
        self.add(W32, dst, src, Value::FALSE.bits());
    }

    /// A NaN must be one that arithmetic made, or have been through [`Emitter::canonicalize_nan`].
    pub fn box_double(&mut self, dst: Gpr, src: Fpr) {
        let tag = self.abi.number_tag;
        self.double_to_bits(dst, src);
        self.sub(W64, dst, dst, tag);
    }

    /// As an int32 where it fits, else as a double.
    pub fn box_uint32(&mut self, dst: Gpr, src: Gpr, temp: Fpr) {
        let done = self.new_label();
        let large = self.out_of_line("box a large uint32", move |e| {
            e.int_to_double(W64, temp, src);
            e.box_double(dst, temp);
            e.jump(done);
        });
        self.branch(Test::negative(W32, src), large);
        self.box_int32(dst, src);
        self.bind(done);
    }

    pub fn canonicalize_nan(&mut self, value: Fpr) {
        let done = self.new_label();
        let nan = self.out_of_line("make a NaN canonical", move |e| {
            e.fconst(value, f64::NAN);
            e.jump(done);
        });
        self.branch(Test::is_nan(value), nan);
        self.bind(done);
    }

    /// Of a value that is known to be encoded as a double. `temp` may be `value`.
    pub fn unbox_double(&mut self, dst: Fpr, value: Gpr, temp: Gpr) {
        let tag = self.abi.number_tag;
        self.add(W64, temp, value, tag);
        self.bits_to_double(dst, temp);
    }

    /// Any number as a double. `temp` may be `value`, which is intact at `not_number`. Without that, it is a number.
    pub fn unbox_number(
        &mut self,
        dst: Fpr,
        value: Gpr,
        temp: Gpr,
        not_number: impl Into<Option<Label>>,
    ) {
        let done = self.new_label();
        let int32 = self.out_of_line("an int32 as a double", move |e| {
            e.int_to_double(W32, dst, value);
            e.jump(done);
        });
        let (is_int32, is_number) = (self.is_int32(value), self.is_number(value));
        self.branch(is_int32, int32);
        if let Some(not_number) = not_number.into() {
            self.branch(is_number.negated(), not_number);
        }
        self.unbox_double(dst, value, temp);
        self.bind(done);
    }

    /// A number that an int32 can hold, however it is encoded. `dst` may be `value`, which is intact at `not_int32`.
    pub fn unbox_int32(&mut self, dst: Gpr, value: Gpr, temp: Fpr, not_int32: Label) {
        let done = self.new_label();
        let double = self.out_of_line("a whole number held as a double", move |e| {
            let (saved, is_number, failed) = (e.transfer(0), e.is_number(value), e.new_label());
            e.branch(is_number.negated(), not_int32);
            e.store(W64.access(), saved, value);
            e.unbox_double(temp, value, dst);
            e.double_to_int32(dst, temp, failed, Some(failed));
            e.jump(done);
            e.bind(failed);
            e.mov(W64, value, saved);
            e.jump(not_int32);
        });
        let is_int32 = self.is_int32(value);
        self.branch(is_int32.negated(), double);
        self.mov(W32, dst, value);
        self.bind(done);
    }

    /// Converts exactly, or branches with anything in `dst`. Without a label for it, -0 gives 0.
    pub fn double_to_int32(
        &mut self,
        dst: Gpr,
        src: Fpr,
        inexact: Label,
        minus_zero: Option<Label>,
    ) {
        self.double_to_int32_exact(dst, src, inexact);
        if let Some(minus_zero) = minus_zero {
            let done = self.new_label();
            self.branch(Test::nonzero(W32, dst), done);
            self.double_to_bits(dst, src);
            self.branch(Test::nonzero(W64, dst), minus_zero);
            self.bind(done);
        }
    }

    /// <https://tc39.es/ecma262/#sec-toint32>. It may call, so it needs a frame, but no safepoint.
    pub fn truncate_to_int32(&mut self, dst: Gpr, src: Fpr) {
        let done = self.new_label();
        let huge = self.out_of_line("ToInt32 of a huge number", move |e| {
            let transfer = e.transfer(0);
            e.store_f64(transfer, src);
            e.call_preserving(Preserving::ToInt32, &[]);
            e.mov(W32, dst, transfer);
            e.jump(done);
        });
        self.truncate_to_int64(dst, src, huge);
        self.mov(W32, dst, dst);
        self.bind(done);
    }

    /// Jumps to `target` if ToBoolean of the value is `sense`.
    pub fn branch_on_truth(&mut self, value: Gpr, temp: Gpr, sense: bool, target: Label) {
        const INFINITY_WITHOUT_SIGN: u64 = f64::INFINITY.to_bits() << 1;
        let next = self.new_label();
        let (truthy, falsy) = if sense {
            (target, next)
        } else {
            (next, target)
        };
        let rare = self.out_of_line("the truth of a double or a primitive cell", move |e| {
            let (cell, measured) = (e.new_label(), e.new_label());
            let (is_number, tag) = (e.is_number(value), e.abi.number_tag);
            e.branch(is_number.negated(), cell);
            // Without its sign and less one, only zero and NaN come to infinity's bits or more.
            e.add(W64, temp, value, tag);
            e.shl(W64, temp, temp, 1);
            e.sub(W64, temp, temp, 1);
            e.branch(
                Test::cmp(Cond::Below, W64, temp, INFINITY_WITHOUT_SIGN),
                truthy,
            );
            e.jump(falsy);
            e.bind(cell);
            e.branch(has_kind(value, CellKind::String), measured);
            e.branch(has_kind(value, CellKind::BigInt).negated(), truthy);
            e.bind(measured);
            // A BigInt has a length in the same place.
            e.branch(Test::nonzero(W32, Mem::at(value, string::LENGTH)), truthy);
            e.jump(falsy);
        });
        let (is_number, is_int32, tag) = (
            self.is_number(value),
            self.is_int32(value),
            self.abi.number_tag,
        );
        self.branch(is_value(value, Value::TRUE), truthy);
        // `null`, `false` and `undefined` are all that is left down here.
        self.branch(
            Test::cmp(Cond::BelowOrEqual, W64, value, Value::UNDEFINED.bits()),
            falsy,
        );
        self.branch(Test::eq(W64, value, tag), falsy);
        self.branch(is_int32, truthy);
        self.branch(is_number, rare);
        self.branch(is_object(value).negated(), rare);
        if sense {
            self.jump(truthy);
        }
        self.bind(next);
    }

    /// The same, with booleans and the `expected` types tested in line, and all else out of line.
    pub fn branch_on_expected_truth(
        &mut self,
        value: Gpr,
        temp: Gpr,
        expected: Types,
        sense: bool,
        target: Label,
    ) {
        let next = self.new_label();
        let (truthy, falsy) = if sense {
            (target, next)
        } else {
            (next, target)
        };
        let conclude = |e: &mut Self, is_true: Test| {
            e.branch(if sense { is_true } else { is_true.negated() }, target);
            e.bind(next);
        };
        let mut unexpected = || {
            self.out_of_line("the truth of an unexpected type", move |e| {
                e.branch_on_truth(value, temp, true, truthy);
                e.jump(falsy);
            })
        };
        let is_oddball = Test::cmp(Cond::BelowOrEqual, W64, value, Value::UNDEFINED.bits());
        let nullish = Types::NULL | Types::UNDEFINED;
        match Types(expected.0 & !nullish.0) {
            Types::NONE => {
                let other = unexpected();
                self.branch(is_oddball.negated(), other);
                conclude(self, is_value(value, Value::TRUE));
            }
            Types::INT32 if expected == Types::INT32 => {
                let (other, is_int32) = (unexpected(), self.is_int32(value));
                self.branch(is_int32.negated(), other);
                conclude(self, Test::nonzero(W32, value));
            }
            cell @ (Types::OBJECT | Types::STRING) => {
                let other = unexpected();
                if expected.intersects(nullish) {
                    let is_nullish = self.is_nullish(value, temp);
                    self.branch(is_nullish, falsy);
                }
                if cell == Types::STRING {
                    self.branch_unless_kind(value, CellKind::String, other);
                    return conclude(self, Test::nonzero(W32, Mem::at(value, string::LENGTH)));
                }
                self.branch_unless_object(value, other);
                if sense {
                    self.jump(truthy);
                }
                self.bind(next);
            }
            _ => self.branch_on_truth(value, temp, sense, target),
        }
    }

    /// Jumps to `target` if whether `typeof` gives `name` is `sense`.
    pub fn branch_on_type(
        &mut self,
        value: Gpr,
        temp: Gpr,
        name: TypeName,
        sense: bool,
        target: Label,
    ) {
        let next = self.new_label();
        let (yes, no) = if sense {
            (target, next)
        } else {
            (next, target)
        };
        let not_cell = self.is_cell(value).negated();
        let mut cell_of = |kind| {
            self.branch(not_cell, no);
            has_kind(value, kind)
        };
        let test = match name {
            TypeName::String => cell_of(CellKind::String),
            TypeName::Symbol => cell_of(CellKind::Symbol),
            TypeName::BigInt => cell_of(CellKind::BigInt),
            TypeName::Function => cell_of(CellKind::Function),
            TypeName::Undefined => is_value(value, Value::UNDEFINED),
            TypeName::Number => self.is_number(value),
            TypeName::Boolean => {
                self.or(W64, temp, value, 1);
                is_value(temp, Value::TRUE)
            }
            TypeName::Object => {
                self.branch(is_value(value, Value::NULL), yes);
                self.branch(not_cell, no);
                self.branch(has_kind(value, CellKind::Function), no);
                is_object(value)
            }
        };
        self.branch(if sense { test } else { test.negated() }, target);
        self.bind(next);
    }

    /// Jumps unless the value is an object.
    pub fn branch_unless_object(&mut self, value: Gpr, target: Label) {
        let is_cell = self.is_cell(value);
        self.branch(is_cell.negated(), target);
        self.branch(is_object(value).negated(), target);
    }

    /// Jumps unless the value is a cell of this kind.
    pub fn branch_unless_kind(&mut self, value: Gpr, kind: CellKind, target: Label) {
        let is_cell = self.is_cell(value);
        self.branch(is_cell.negated(), target);
        self.branch(has_kind(value, kind).negated(), target);
    }
}
