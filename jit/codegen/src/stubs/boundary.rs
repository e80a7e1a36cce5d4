//! The stubs between generated code and Rust.
//!
//! Rust has no frame pointers, so these keep the chain whole: each call out leaves its frame in `VmState::exit_frame`,
//! and each call in makes that the caller of its own frame.

use std::mem::{offset_of, size_of};

use hotstep_layout::{Value, VmState};
use hotstep_masm::Width::W64;
use hotstep_masm::{Access, Mem, Test, UnwindRule};

use super::{Service, StubWriter};
use crate::{Helper, MathFunction, Preserving, SlowPath, Stub, is_value};

/// The whole frame of a register-preserving stub, so it ends at that stub's frame pointer. Indices are register numbers.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SavedRegisters {
    pub gprs: [u64; 32],
    pub fprs: [u64; 32],
}

impl SavedRegisters {
    pub const SIZE: usize = size_of::<SavedRegisters>();
}

impl StubWriter<'_, '_, '_> {
    pub(super) fn boundary_stubs(&mut self) {
        self.enter();
        self.deopt_and_unwind();
        for &path in SlowPath::ALL
            .iter()
            .filter(|&&path| !Self::has_inline_cache(path))
        {
            self.begin(path, path.name());
            self.thunk(self.linkage.slow_path(path));
        }
        for &helper in Helper::ALL {
            self.begin(helper, helper.name());
            self.thunk(self.linkage.helper(helper));
        }
        self.begin(Stub::Native, "CallBuiltin");
        self.thunk(self.linkage.service(Service::CallNative));
        for &function in MathFunction::ALL {
            self.begin(function, function.name());
            self.e.enter_frame(0);
            self.leave_exit_frame();
            self.e.call(self.linkage.math(function));
            self.e.epilogue();
        }
        for &routine in Preserving::ALL {
            self.begin(routine, routine.name());
            self.save_registers();
            self.call_rust(self.linkage.preserving(routine));
            self.restore_registers_and_return();
        }
    }

    /// A whole stub that passes its arguments on to Rust, and its result or exception back.
    pub(super) fn thunk(&mut self, function: usize) {
        self.e.enter_frame(0);
        self.call_rust(function);
        self.unwind_on_exception();
        self.e.epilogue();
    }

    fn leave_exit_frame(&mut self) {
        let (exit_frame, fp) = (self.e.state(offset_of!(VmState, exit_frame)), self.e.abi.fp);
        self.e.store(Access::U64, exit_frame, fp);
    }

    /// From a stub's frame. The pinned registers are callee-saved in C.
    pub(super) fn call_rust(&mut self, function: usize) {
        self.leave_exit_frame();
        self.store_clock();
        let abi = self.e.abi;
        self.e.mov(W64, abi.arguments[0], abi.vm);
        self.e.call(function);
        self.load_clock();
    }

    pub(super) fn unwind_on_exception(&mut self) {
        let (threw, unwind) = (
            is_value(self.e.abi.result, Value::EXCEPTION),
            self.label(Stub::Unwind),
        );
        self.e.branch(threw, unwind);
    }

    fn store_clock(&mut self) {
        if self.e.options.observable {
            let (saved, clock) = (self.e.state(offset_of!(VmState, clock)), self.e.abi.clock);
            self.e.store(Access::U64, saved, clock);
        }
    }

    fn load_clock(&mut self) {
        if self.e.options.observable {
            let (saved, clock) = (self.e.state(offset_of!(VmState, clock)), self.e.abi.clock);
            self.e.mov(W64, clock, saved);
        }
    }

    /// `extern "C" fn(vm, callee, receiver, arguments, count, new_target) -> Value`, for a callee that is a function.
    fn enter(&mut self) {
        self.begin(Stub::Enter, "Enter");
        let (abi, registers) = (self.e.abi, self.e.registers());
        let (gprs, fprs) = (registers.c_callee_saved, registers.c_callee_saved_fprs);
        let word = |index: usize| Mem::at(abi.fp, -8 * (index as i32 + 1));
        let (link, rust_fp, temp) = (
            Mem::at(abi.fp, 0),
            word(gprs.len() + fprs.len()),
            abi.spare[1],
        );
        let exit_frame = self.e.state(offset_of!(VmState, exit_frame));

        self.e
            .enter_frame((8 * (gprs.len() + fprs.len() + 1)).next_multiple_of(16) as u32);
        gprs.iter()
            .zip(0..)
            .for_each(|(&gpr, index)| self.e.store(Access::U64, word(index), gpr));
        fprs.iter()
            .zip(gprs.len()..)
            .for_each(|(&fpr, index)| self.e.store_f64(word(index), fpr));
        self.e.mov(W64, abi.vm, abi.arguments[0]);
        self.e.mov(W64, abi.number_tag, Value::NUMBER_TAG);
        if let Some(mask) = abi.not_cell_mask {
            self.e.mov(W64, mask, Value::NOT_CELL_MASK);
        }
        self.load_clock();
        self.e.store(Access::U64, rust_fp, link);
        self.e.store(Access::U64, link, exit_frame);
        self.e.mov(
            W64,
            temp,
            Mem::at(abi.callee(), hotstep_layout::cell::function::TEMPLATE),
        );
        self.e
            .call(Mem::at(temp, hotstep_layout::cell::function::ENTRY));

        // An exception lands here too, knowing only the frame pointer.
        self.store_clock();
        self.e.store(Access::U64, exit_frame, link);
        self.e.store(Access::U64, link, rust_fp);
        gprs.iter()
            .zip(0..)
            .for_each(|(&gpr, index)| self.e.mov(W64, gpr, word(index)));
        fprs.iter()
            .zip(gprs.len()..)
            .for_each(|(&fpr, index)| self.e.load_f64(fpr, word(index)));
        self.e.epilogue();
    }

    /// Rust cannot write over the stack that it runs on, so it builds the new frames elsewhere, and this moves them in.
    fn deopt_and_unwind(&mut self) {
        let (abi, land) = (self.e.abi, self.e.new_label());
        self.begin(Stub::Deopt, "Deopt");
        self.save_registers();
        self.call_rust(self.linkage.service(Service::Deopt));
        self.e.jump(land);

        self.begin(Stub::Unwind, "Unwind");
        self.e.set_unwind_rule(UnwindRule::Framed);
        self.call_rust(self.linkage.service(Service::Unwind));
        self.e.bind(land);
        let [_, source, left, word] = abi.spare;
        let (transfer, to) = (
            [0, 1, 2].map(|index| self.e.transfer(index)),
            abi.arguments[1],
        );
        // A sample taken during the copy must not follow the chain.
        self.e.mov(W64, abi.fp, 0);
        self.e.mov(W64, source, transfer[0]);
        self.e.mov(W64, left, transfer[1]);
        self.e.mov(W64, to, transfer[2]);
        self.e.mov(W64, abi.sp, to);
        let copy = self.e.here();
        self.e.sub(W64, left, left, 1);
        self.e.mov(W64, word, Mem::indexed(source, left, 3, 0));
        self.e
            .store(Access::U64, Mem::indexed(to, left, 3, 0), word);
        self.e.branch(Test::nonzero(W64, left), copy);
        self.e.add(W64, abi.fp, to, SavedRegisters::SIZE);
        self.call_rust(self.linkage.service(Service::Landed));
        self.restore_registers_and_return();
    }

    fn saved_gpr(&self, number: u8) -> Mem {
        Mem::at(
            self.e.abi.sp,
            offset_of!(SavedRegisters, gprs) as i32 + 8 * i32::from(number),
        )
    }

    fn saved_fpr(&self, number: u8) -> Mem {
        Mem::at(
            self.e.abi.sp,
            offset_of!(SavedRegisters, fprs) as i32 + 8 * i32::from(number),
        )
    }

    fn save_registers(&mut self) {
        self.e.enter_frame(SavedRegisters::SIZE as u32);
        for gpr in self.e.abi.allocatable(self.e.options.observable) {
            let saved = self.saved_gpr(gpr.0);
            self.e.store(Access::U64, saved, gpr);
        }
        for &fpr in self.e.registers().fprs {
            let saved = self.saved_fpr(fpr.0);
            self.e.store_f64(saved, fpr);
        }
    }

    fn restore_registers_and_return(&mut self) {
        for gpr in self.e.abi.allocatable(self.e.options.observable) {
            let saved = self.saved_gpr(gpr.0);
            self.e.mov(W64, gpr, saved);
        }
        for &fpr in self.e.registers().fprs {
            let saved = self.saved_fpr(fpr.0);
            self.e.load_f64(fpr, saved);
        }
        self.e.epilogue();
    }
}
