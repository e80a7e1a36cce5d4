//! The prologue, returns, and calls of other functions.

use hotstep_bytecode::{Op, Slot};
use hotstep_codegen::{Helper, SlowPath};
use hotstep_feedback::Feedback;
use hotstep_layout::Value;
use hotstep_layout::cell::function;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Mem, Operand};

use crate::compiler::Compiler;
use crate::frame::{Entry, VirtualFrame};

impl Compiler<'_, '_, '_> {
    /// Builds and fills the frame, and gives its size.
    pub fn prologue(&mut self) -> u32 {
        let (e, abi, frame, bytecode) = (&mut *self.e, self.abi, &self.frame, self.bytecode);
        // The first two entries of the expression stack keep the arguments across the helpers below.
        let frame_size =
            VirtualFrame::size(bytecode.slot_count + self.function.flow.max_depth.max(2));
        let (kept_address, kept_count, temp) = (frame.home(-1), frame.home(-2), abi.result);
        e.prologue(frame_size, !self.function.is_builtin);
        e.store_pair(frame.slot(Slot::CALLEE), abi.callee(), abi.receiver());
        e.store(
            Access::U64,
            frame.slot(Slot::CONTEXT),
            Mem::at(abi.callee(), function::CONTEXT),
        );
        let helpers = [
            e.options.trace_calls.then_some((Helper::TraceEntry, None)),
            bytecode
                .arguments
                .map(|local| (Helper::CreateArguments, Some(local))),
            bytecode.rest.map(|local| (Helper::CreateRest, Some(local))),
        ];
        if helpers.iter().any(Option::is_some) {
            e.store_pair(kept_address, abi.argument_address(), abi.argument_count());
        }
        e.pad_arguments(bytecode.parameter_count);
        for index in 0..bytecode.parameter_count {
            let argument = Mem::at(abi.argument_address(), 8 * index as i32);
            e.store(Access::U64, frame.slot(Slot::parameter(index)), argument);
        }
        let locals = Slot::parameter(bytecode.parameter_count).0..bytecode.slot_count;
        if !locals.is_empty() {
            e.mov(W64, temp, Value::UNDEFINED.bits());
            locals.for_each(|local| e.store(Access::U64, frame.slot(Slot(local)), temp));
        }

        if let Some(local) = bytecode.new_target {
            e.store(Access::U64, frame.slot(local), abi.new_target());
        }

        for (helper, local) in helpers.into_iter().flatten() {
            e.comment(helper.name());
            e.load_pair(abi.callee(), abi.receiver(), frame.slot(Slot::CALLEE));
            if helper == Helper::CreateRest {
                e.mov(
                    W64,
                    abi.receiver(),
                    Value::from(bytecode.parameter_count).bits(),
                );
            }
            e.mov(W64, abi.argument_address(), kept_address);
            e.mov(W32, abi.argument_count(), kept_count);
            e.call_routine(helper);
            e.safepoint(frame.safepoint_tag());
            if let Some(local) = local {
                e.store(Access::U64, frame.slot(local), abi.result);
            }
        }

        let (owner, tag, body) = (self.owner, frame.safepoint_tag(), e.new_label());
        let hot = e.out_of_line("optimize for the next call", move |e| {
            e.mov(W32, abi.arguments[1], owner);
            e.call_routine(Helper::TierUp);
            e.safepoint(tag);
            e.jump(body);
        });
        let budget = self.function.feedback.budget.as_ptr() as usize;
        e.spend_budget(budget, Feedback::call_cost(bytecode.ops.len()), temp, hot);
        e.bind(body);
        frame_size
    }

    pub fn return_(&mut self) {
        let value = self.frame.pop();
        if self.e.options.trace_calls {
            self.frame.flush(self.e);
            self.e.mov(W64, self.abi.arguments[1], value);
            self.e.call_routine(Helper::TraceReturn);
            self.e.safepoint(self.frame.safepoint_tag());
        } else {
            self.e.mov(W64, self.abi.result, value);
        }
        self.e.epilogue();
    }

    /// The operands stay in the frame: the callee reads its arguments from there.
    pub fn call(&mut self, op: Op, count: u32) {
        let (abi, site) = (self.abi, self.site().address());
        self.frame.flush(self.e);
        let receiver = self.frame.home(count as i32 + 1);
        let (callee, first_argument) = (receiver.offset(8), receiver.offset(16));
        let new_target = match op {
            Op::New(_) => Some(callee),
            Op::Construct(_) => Some(receiver),
            _ => None,
        };
        if let Some(new_target) = new_target {
            self.e.mov(W64, abi.operand(0), callee);
            self.e.mov(W64, abi.operand(1), new_target);
            self.e.mov(W64, abi.site(), site);
            self.e.call_routine(SlowPath::CreateReceiver);
            self.e.safepoint(self.frame.safepoint_tag());
        }
        self.e
            .pass_arguments(first_argument, count, new_target.map(Operand::Mem));
        if new_target.is_some() {
            self.e.store(Access::U64, receiver, abi.result);
        }
        self.e.load_pair(abi.receiver(), abi.callee(), receiver);
        self.e.call_any(site);
        self.returned();
        if new_target.is_some() {
            let done = self.e.new_label();
            let no_object = self
                .e
                .out_of_line("the result of `new` is its receiver", move |e| {
                    e.mov(W64, abi.result, receiver);
                    e.jump(done);
                });
            self.e.branch_unless_object(abi.result, no_object);
            self.e.bind(done);
        }
        self.frame.discard(count + 2);
        self.frame.push(self.e, Entry::InRegister(abi.result));
    }
}
