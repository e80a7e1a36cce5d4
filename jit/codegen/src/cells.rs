//! Allocating cells, storing pointers in them, and reading contexts, elements and characters.
//!
//! An index is an int32 with a zero upper half that has passed an unsigned comparison with the length.

use std::mem::{offset_of, size_of};

use hotstep_layout::cell::{context, elements, header, string};
use hotstep_layout::{DenseKind, FreeRun, TypedArrayKind, VmState, size_class};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Cond, FloatCond, Fpr, Gpr, Label, Mem, Operand, Test};

use crate::{Emitter, Preserving, SafepointTag};

/// The word of `VmState::transfer` in which a failed check of an array's kind leaves that array, for the explanation.
pub const FAILED_ARRAY: usize = 2;

/// Whether an index is not below a `u32` length. A negative one is not.
pub fn is_out_of_bounds(index: impl Into<Operand>, length: impl Into<Operand>) -> Test {
    Test::cmp(Cond::AboveOrEqual, W32, index, length)
}

/// The length of the dense elements that start at `first`.
pub fn dense_length(first: Gpr) -> Mem {
    Mem::at(first, elements::LENGTH)
}

pub fn dense_capacity(first: Gpr) -> Mem {
    Mem::at(first, elements::CAPACITY)
}

pub fn needs_barrier(cell: Gpr) -> Test {
    Test::byte_ne(Mem::at(cell, header::NEEDS_BARRIER), 0)
}

/// Whether an object's dense elements have any of these bits of a [`DenseKind`].
pub fn has_held(object: Gpr, bits: u8) -> Test {
    Test::byte_any_bits(Mem::at(object, header::FLAGS), bits)
}

pub fn is_rope(string: Gpr) -> Test {
    Test::byte_any_bits(Mem::at(string, header::FLAGS), string::ROPE)
}

/// How the elements of an integer typed array are loaded and stored; `None` for those of floats.
pub fn integer_access(kind: TypedArrayKind) -> Option<Access> {
    match kind {
        TypedArrayKind::Int8 => Some(Access::I8),
        TypedArrayKind::Uint8 | TypedArrayKind::Uint8Clamped => Some(Access::U8),
        TypedArrayKind::Int16 => Some(Access::I16),
        TypedArrayKind::Uint16 => Some(Access::U16),
        TypedArrayKind::Int32 | TypedArrayKind::Uint32 => Some(Access::U32),
        TypedArrayKind::BigInt64 | TypedArrayKind::BigUint64 => Some(Access::U64),
        TypedArrayKind::Float32 | TypedArrayKind::Float64 => None,
        _ => unreachable!("only the runtime accesses {kind:?}"),
    }
}

impl Emitter<'_, '_> {
    /// Makes `dst` a new cell that is zero but for its first word. Up to the next safepoint, stores into it need no
    /// barrier. The slow path preserves every register, and has a safepoint.
    pub fn allocate(&mut self, dst: Gpr, temp: Gpr, bytes: u32, header: u64, tag: SafepointTag) {
        let allocated = self.new_label();
        let refill = self.out_of_line("allocate in the runtime", move |e| {
            e.call_preserving(Preserving::Allocate, &[bytes.into()]);
            e.safepoint(tag);
            let result = e.transfer(0);
            e.mov(W64, dst, result);
            e.jump(allocated);
        });
        match size_class(bytes) {
            Some(class) => {
                let run = offset_of!(VmState, free_runs) + class * size_of::<FreeRun>();
                let cursor = self.state(run + offset_of!(FreeRun, cursor));
                let limit = self.state(run + offset_of!(FreeRun, limit));
                self.mov(W64, dst, cursor);
                self.add(W64, temp, dst, bytes.next_multiple_of(16));
                self.branch(Test::cmp(Cond::Above, W64, temp, limit), refill);
                self.store(Access::U64, cursor, temp);
            }
            None => self.jump(refill),
        }
        self.bind(allocated);
        self.store(Access::U64, Mem::at(dst, 0), header);
    }

    /// A context whose slots are all empty. `parent` is read last, so `dst` and `temp` must not be part of it.
    pub fn allocate_context(
        &mut self,
        dst: Gpr,
        temp: Gpr,
        slots: u32,
        parent: Operand,
        tag: SafepointTag,
    ) {
        self.allocate(
            dst,
            temp,
            context::slot(slots) as u32,
            context::header(slots),
            tag,
        );
        self.store(Access::U64, Mem::at(dst, context::PARENT), parent);
    }

    /// Follows a store of `value` into `owner`, its overflow slots or its elements. `None` stands for a known cell.
    /// It may call, so it needs a frame, but no safepoint.
    pub fn write_barrier(&mut self, owner: Gpr, value: Option<Gpr>) {
        let done = self.new_label();
        let remember = self.out_of_line("write barrier", move |e| {
            if let Some(is_cell) = value.map(|value| e.is_cell(value)) {
                e.branch(is_cell.negated(), done);
            }
            e.call_preserving(Preserving::Remember, &[owner.into()]);
            e.jump(done);
        });
        self.branch(needs_barrier(owner), remember);
        self.bind(done);
    }

    /// Jumps unless the kind of an object's dense elements takes a value, which is no hole.
    pub fn branch_unless_element_fits(&mut self, object: Gpr, value: Gpr, target: Label) {
        let (fits, is_int32, is_number) = (
            self.new_label(),
            self.is_int32(value),
            self.is_number(value),
        );
        self.branch(has_held(object, DenseKind::OTHER_BIT), fits);
        self.branch(is_int32, fits);
        self.branch(is_number.negated(), target);
        self.branch(has_held(object, DenseKind::DOUBLE_BIT).negated(), target);
        self.bind(fits);
    }

    pub fn widen_elements(&mut self, object: Gpr, kind: DenseKind, temp: Gpr) {
        self.set_bits(
            Mem::at(object, header::FLAGS),
            u32::from(kind.flags()),
            temp,
        );
    }

    /// In one byte.
    pub fn set_bits(&mut self, byte: Mem, bits: impl Into<Operand>, temp: Gpr) {
        self.load(Access::U8, temp, byte);
        self.or(W32, temp, temp, bits);
        self.store(Access::U8, byte, temp);
    }

    /// Makes a string flat if it is a rope. The slow path preserves every register, and has a safepoint.
    pub fn flatten(&mut self, string: Gpr, tag: SafepointTag) {
        let done = self.new_label();
        let rope = self.out_of_line("flatten a rope", move |e| {
            e.call_preserving(Preserving::Flatten, &[string.into()]);
            e.safepoint(tag);
            e.jump(done);
        });
        self.branch(is_rope(string), rope);
        self.bind(done);
    }

    /// The code unit at an index of a flat string. `dst` must be neither input.
    pub fn load_code_unit(&mut self, dst: Gpr, string: Gpr, index: Gpr) {
        let done = self.new_label();
        let wide = self.out_of_line("a UTF-16 string", move |e| {
            e.load(Access::U16, dst, Mem::indexed(dst, index, 1, 0));
            e.jump(done);
        });
        self.mov(W64, dst, Mem::at(string, string::DATA));
        self.branch(
            Test::byte_any_bits(Mem::at(string, header::FLAGS), string::WIDE),
            wide,
        );
        self.load(Access::U8, dst, Mem::indexed(dst, index, 0, 0));
        self.bind(done);
    }

    /// The string of one code unit, which the caller has checked to be at most 255.
    pub fn load_single_character(&mut self, dst: Gpr, code: Gpr) {
        let table = offset_of!(VmState, single_characters) as i32;
        let entry = Mem::indexed(self.abi.vm, code, 3, table);
        self.mov(W64, dst, entry);
    }

    /// Loads from a `Float32Array` or a `Float64Array`.
    pub fn load_float_element(&mut self, kind: TypedArrayKind, dst: Fpr, element: Mem) {
        match kind {
            TypedArrayKind::Float32 => self.load_f32(dst, element),
            _ => self.load_f64(dst, element),
        }
        self.canonicalize_nan(dst);
    }

    /// The ISAs' default NaNs differ, and a script could read the bits, so this may replace a NaN in `src` by another.
    pub fn store_float_element(&mut self, kind: TypedArrayKind, element: Mem, src: Fpr) {
        self.canonicalize_nan(src);
        match kind {
            TypedArrayKind::Float32 => self.store_f32(element, src),
            _ => self.store_f64(element, src),
        }
    }

    /// For a `Uint8ClampedArray`. `dst` may be `src`.
    pub fn clamp_int32(&mut self, dst: Gpr, src: Gpr) {
        let done = self.new_label();
        self.mov(W32, dst, src);
        self.branch(Test::cmp(Cond::BelowOrEqual, W32, dst, 255), done);
        self.select(Test::negative(W32, dst), dst, 0, 255);
        self.bind(done);
    }

    /// <https://tc39.es/ecma262/#sec-touint8clamp>
    pub fn clamp_double(&mut self, dst: Gpr, src: Fpr, temp: Fpr) {
        let done = self.new_label();
        for (bound, beyond) in [
            (0, FloatCond::LessOrEqualOrUnordered),
            (255, FloatCond::GreaterOrEqual),
        ] {
            self.mov(W32, dst, bound);
            self.fconst(temp, f64::from(bound));
            self.branch(Test::Float(beyond, src, temp), done);
        }
        self.round_to_int32(dst, src);
        self.bind(done);
    }
}
