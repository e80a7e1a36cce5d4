//! The stubs that stand between a call and its callee, and the baseline's test of truth.

use std::mem::offset_of;

use hotstep_feedback::{Seen, Site, Types};
use hotstep_layout::cell::function;
use hotstep_layout::{CellKind, Value};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Cond, Gpr, Mem, Test};

use super::{Service, StubWriter};
use crate::{Stub, is_object};

/// Whether the site at an address has seen any of these.
pub(super) fn has_seen(site: Gpr, any_of: Seen) -> Test {
    Test::byte_any_bits(Mem::at(site, offset_of!(Site, seen) as i32), any_of.0)
}

pub(super) fn site_target(site: Gpr) -> Mem {
    Mem::at(site, offset_of!(Site, target) as i32)
}

impl StubWriter<'_, '_, '_> {
    pub(super) fn call_stubs(&mut self) {
        self.call();
        self.begin(Stub::Compile, "Compile");
        self.serve_then_call(Service::Compile);
        self.begin(Stub::EntryGuard, "EntryGuard");
        self.serve_then_call(Service::EntryGuard);
        self.pad_arguments();
        self.truth();
    }

    /// The inline cache of calls.
    fn call(&mut self) {
        self.begin(Stub::Call, "Call");
        let e = &mut *self.e;
        let (callee, site, temp) = (e.abi.callee(), e.abi.call_site(), e.abi.spare[2]);
        let (other, miss) = (e.new_label(), e.new_label());
        e.branch(Test::ne(W64, callee, site_target(site)), other);
        let hit = e.here();
        e.tail_call_function();
        e.bind(other);
        e.branch_unless_kind(callee, CellKind::Function, miss);
        e.branch(has_seen(site, Seen::MEGAMORPHIC), hit);
        e.branch(has_seen(site, Seen::MANY_CLOSURES).negated(), miss);
        e.mov(W64, temp, site_target(site));
        e.mov(W64, temp, Mem::at(temp, function::TEMPLATE));
        e.branch(
            Test::eq(W64, temp, Mem::at(callee, function::TEMPLATE)),
            hit,
        );
        e.bind(miss);
        self.serve_then_call(Service::CallMiss);
    }

    /// Calls Rust with the registers of a call kept, then makes that call.
    fn serve_then_call(&mut self, service: Service) {
        let abi = self.e.abi;
        let kept = abi.arguments[1..]
            .iter()
            .zip((0..).map(|index| Mem::at(abi.sp, 8 * index)));
        self.e.enter_frame(48);
        kept.clone()
            .for_each(|(&register, word)| self.e.store(Access::U64, word, register));
        if service == Service::CallMiss {
            self.e.mov(W64, abi.new_target(), abi.call_site());
        }
        self.call_rust(self.linkage.service(service));
        self.unwind_on_exception();
        kept.for_each(|(&register, word)| self.e.mov(W64, register, word));
        self.e.leave_frame();
        self.e.tail_call_function();
    }

    fn pad_arguments(&mut self) {
        self.begin(Stub::PadArguments, "PadArguments");
        let e = &mut *self.e;
        let [_, index, padded, value] = e.abi.spare;
        let (arguments, count) = (e.abi.argument_address(), e.abi.argument_count());
        e.mov(W64, padded, self.linkage.padded_arguments());
        let (next, missing) = (e.here(), e.new_label());
        e.sub(W32, index, index, 1);
        e.mov(W64, value, Value::UNDEFINED.bits());
        e.branch(Test::cmp(Cond::AboveOrEqual, W32, index, count), missing);
        e.mov(W64, value, Mem::indexed(arguments, index, 3, 0));
        e.bind(missing);
        e.store(Access::U64, Mem::indexed(padded, index, 3, 0), value);
        e.branch(Test::nonzero(W32, index), next);
        e.mov(W64, arguments, padded);
        e.ret();
    }

    fn truth(&mut self) {
        self.begin(Stub::ToBoolean, "ToBoolean");
        let e = &mut *self.e;
        let [value, temp, seen] = [0, 1, 2].map(|index| e.abi.operand(index));
        let (falsy, noted) = (e.new_label(), e.new_label());
        let nullish = Types::NULL | Types::UNDEFINED;
        for (is_of_type, types) in [
            (Some(e.is_int32(value)), Types::INT32),
            (Some(e.is_number(value)), Types::DOUBLE),
            (Some(e.is_cell(value).negated()), nullish),
            (Some(is_object(value)), Types::OBJECT),
            (None, Types::STRING),
        ] {
            let other = e.new_label();
            is_of_type
                .into_iter()
                .for_each(|it| e.branch(it.negated(), other));
            e.set_bits(Mem::at(seen, 0), u32::from(types.0), temp);
            e.jump(noted);
            e.bind(other);
        }
        e.bind(noted);
        e.branch_on_truth(value, temp, false, falsy);
        e.mov(W32, value, 1);
        e.ret();
        e.bind(falsy);
        e.mov(W32, value, 0);
        e.ret();
    }
}
