//! Entries for the hottest small builtins, which spare baseline code the trip into Rust.
//!
//! Each has no frame, handles the usual arguments, and passes any other call on to the builtin unchanged.

use hotstep_layout::cell::string;
use hotstep_layout::{CellKind, Intrinsic, Value};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, FloatUnaryOp, Fpr, Gpr, Mem, Test};

use super::StubWriter;
use crate::{Stub, is_out_of_bounds, is_rope, is_value};

impl StubWriter<'_, '_, '_> {
    pub(super) fn intrinsic_stubs(&mut self) {
        let (abi, native) = (self.e.abi, self.label(Stub::Native));
        let [result, a, b, _] = abi.spare;

        for intrinsic in [Intrinsic::StringCharCodeAt, Intrinsic::StringCharAt] {
            self.begin_intrinsic(intrinsic, 1);
            self.int32_argument(0, a);
            let (e, string) = (&mut *self.e, abi.receiver());
            e.branch_unless_kind(string, CellKind::String, native);
            e.branch(is_rope(string), native);
            e.branch(is_out_of_bounds(a, Mem::at(string, string::LENGTH)), native);
            e.load_code_unit(b, string, a);
            if intrinsic == Intrinsic::StringCharAt {
                e.branch(Test::cmp(Cond::Above, W32, b, 255), native);
                e.load_single_character(result, b);
            } else {
                e.box_int32(result, b);
            }
            e.ret();
        }

        self.begin_intrinsic(Intrinsic::MathImul, 2);
        self.int32_argument(0, a);
        self.int32_argument(1, b);
        self.e.mul(W32, a, a, b);
        self.e.box_int32(result, a);
        self.e.ret();

        let unary = [
            (Intrinsic::MathAbs, FloatUnaryOp::Abs),
            (Intrinsic::MathCeil, FloatUnaryOp::Ceil),
            (Intrinsic::MathFloor, FloatUnaryOp::Floor),
            (Intrinsic::MathSqrt, FloatUnaryOp::Sqrt),
        ];
        for (intrinsic, op) in unary {
            self.begin_intrinsic(intrinsic, 1);
            let (e, x) = (&mut *self.e, Fpr(0));
            let fraction = e.new_label();
            e.mov(W64, a, Mem::at(abi.argument_address(), 0));
            e.unbox_number(x, a, a, native);
            e.float_unary(op, x, x);
            e.double_to_int32(a, x, fraction, Some(fraction));
            e.box_int32(result, a);
            e.ret();
            e.bind(fraction);
            e.box_double(result, x);
            e.ret();
        }

        // The arguments stay where they are: the first becomes the receiver.
        self.begin_intrinsic(Intrinsic::FunctionCall, 1);
        let e = &mut *self.e;
        e.branch_unless_kind(abi.receiver(), CellKind::Function, native);
        e.mov(W64, abi.callee(), abi.receiver());
        e.mov(W64, abi.receiver(), Mem::at(abi.argument_address(), 0));
        e.add(W64, abi.argument_address(), abi.argument_address(), 8);
        e.sub(W32, abi.argument_count(), abi.argument_count(), 1);
        e.tail_call_function();
    }

    fn begin_intrinsic(&mut self, intrinsic: Intrinsic, arguments: u32) {
        let offset = self.start(format!("{intrinsic:?}"));
        self.stubs.intrinsics.push((intrinsic, offset));
        let (abi, native) = (self.e.abi, self.label(Stub::Native));
        self.e.branch(
            Test::cmp(Cond::Below, W32, abi.argument_count(), arguments),
            native,
        );
        self.e.branch(
            is_value(abi.new_target(), Value::UNDEFINED).negated(),
            native,
        );
    }

    fn int32_argument(&mut self, index: i32, dst: Gpr) {
        let (native, is_int32) = (self.label(Stub::Native), self.e.is_int32(dst));
        let argument = Mem::at(self.e.abi.argument_address(), 8 * index);
        self.e.mov(W64, dst, argument);
        self.e.branch(is_int32.negated(), native);
        self.e.mov(W32, dst, dst);
    }
}
