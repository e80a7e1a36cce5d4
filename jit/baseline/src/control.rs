//! Jumps, switches, loops and handlers.

use hotstep_bytecode::{BytecodeOffset, SwitchTable};
use hotstep_codegen::{Helper, Stub, is_out_of_bounds, is_value};
use hotstep_feedback::Feedback;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Fpr, Gpr, Label, Test};

use crate::compiler::Compiler;
use crate::frame::Entry;
use crate::operators::with_sense;

impl Compiler<'_, '_, '_> {
    /// Takes the top entry, in a register, and leaves the frame ready for a join.
    pub fn pop_and_flush(&mut self) -> Gpr {
        let value = self.frame.pop().in_register(self.e, self.abi.operand(0));
        self.frame.flush(self.e);
        value
    }

    pub fn jump(&mut self, target: BytecodeOffset) {
        self.frame.flush(self.e);
        let target = self.label(target);
        self.e.jump(target);
    }

    /// Pops a value, and jumps if its truth is `sense`.
    pub fn jump_on_truth(&mut self, sense: bool, target: Label) {
        let (value, truth, next) = (
            self.pop_and_flush(),
            self.abi.operand(0),
            self.e.new_label(),
        );
        self.e.branch(is_value(value, sense.into()), target);
        self.e.branch(is_value(value, (!sense).into()), next);
        self.e.mov(W64, truth, value);
        let seen = &self.function.feedback.truths[self.function.flow.block_of(self.offset)];
        self.e.mov(W64, self.abi.operand(2), seen.as_ptr() as usize);
        self.e.call_routine(Stub::ToBoolean);
        self.e
            .branch(with_sense(Test::nonzero(W32, truth), sense), target);
        self.e.bind(next);
    }

    pub fn switch(&mut self, table: &SwitchTable) {
        let (value, index, default) = (
            self.pop_and_flush(),
            self.abi.operand(1),
            self.label(table.default),
        );
        let targets: Vec<Label> = table
            .targets
            .iter()
            .map(|&target| self.label(target))
            .collect();
        let (e, whole) = (&mut *self.e, self.abi.operand(2));
        let (is_int32, dispatch) = (e.is_int32(value), e.new_label());
        let other = e.out_of_line("a case held as a double", move |e| {
            e.unbox_number(Fpr(0), value, whole, default);
            e.double_to_int32(value, Fpr(0), default, None);
            e.jump(dispatch);
        });
        e.branch(is_int32.negated(), other);
        e.bind(dispatch);
        e.sub(W32, index, value, table.first);
        e.branch(is_out_of_bounds(index, targets.len()), default);
        e.jump_table(index, &targets);
    }

    /// Ticks, lets interrupts in and, once the loop is hot, moves the frame into optimized code.
    pub fn jump_loop(&mut self, header: BytecodeOffset) {
        let (abi, owner, again, tag) = (
            self.abi,
            self.owner,
            self.label(header),
            self.frame.safepoint_tag(),
        );
        let (e, budget) = (
            &mut *self.e,
            self.function.feedback.budget.as_ptr() as usize,
        );
        let hot = e.out_of_line("on-stack replacement", move |e| {
            e.mov(W32, abi.arguments[1], owner);
            e.mov(W32, abi.arguments[2], header.0);
            e.call_routine(Helper::TierUpLoop);
            e.safepoint(tag);
            e.branch(Test::zero(W64, abi.result), again);
            let slots = e.transfer(0);
            e.mov(W64, abi.argument_address(), slots);
            e.leave_frame();
            e.jump_to(abi.result);
        });
        // An interrupt comes back here, so that it cannot change when the budget runs out.
        let polled = e.new_label();
        e.tick(u32::from(!self.function.is_builtin));
        e.poll(polled, tag);
        e.bind(polled);
        e.spend_budget(
            budget,
            Feedback::loop_cost(header, self.offset),
            abi.operand(0),
            hot,
        );
        e.jump(again);
    }

    pub fn catch(&mut self) {
        self.e.tick(u32::from(!self.function.is_builtin));
        self.frame.push(self.e, Entry::InRegister(self.abi.result));
    }
}
