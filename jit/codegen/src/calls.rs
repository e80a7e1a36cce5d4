//! Entering and leaving functions, calling out of them, and the points at which they can be stopped.

use std::mem::offset_of;

use hotstep_bytecode::BytecodeOffset;
use hotstep_layout::cell::function;
use hotstep_layout::{Value, VmState};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Cond, Gpr, Label, Mem, Operand, Test};
use hotstep_records::{InlineId, StopSite};

use crate::{Emitter, Preserving, Routine, SafepointTag, Stub};

impl Emitter<'_, '_> {
    /// One of the words through which register-preserving stubs get arguments and give results.
    pub fn transfer(&self, index: usize) -> Mem {
        self.state(offset_of!(VmState, transfer) + 8 * index)
    }

    /// Calls a slow path, a helper, a math function or a stub, whose arguments are in place.
    pub fn call_routine(&mut self, routine: impl Into<Routine>) {
        let address = self.stubs.address(routine);
        self.call_address(address);
    }

    /// Any result is then in `transfer(0)`.
    pub fn call_preserving(&mut self, routine: Preserving, arguments: &[Operand]) {
        for (index, &argument) in arguments.iter().enumerate() {
            let word = self.transfer(index);
            self.store(Access::U64, word, argument);
        }
        self.call_routine(routine);
    }

    /// Completes a call whose callee and receiver are in their registers.
    pub fn pass_arguments(&mut self, first: Mem, count: u32, new_target: Option<Operand>) {
        let abi = self.abi;
        self.lea(abi.argument_address(), first);
        self.mov(W32, abi.argument_count(), count);
        let target = new_target.unwrap_or(Value::UNDEFINED.bits().into());
        self.mov(W64, abi.new_target(), target);
    }

    /// Calls whatever is in the callee's register, and records it at a site.
    pub fn call_any(&mut self, site: usize) {
        let register = self.abi.call_site();
        self.mov(W64, register, site);
        self.call_routine(Stub::Call);
    }

    /// Calls a function whose template is known.
    pub fn call_template(&mut self, template: usize) {
        let temp = self.abi.spare[1];
        self.mov(W64, temp, template);
        self.call(Mem::at(temp, function::ENTRY));
    }

    /// Jumps to the function in the callee's register, from code that has no frame.
    pub(crate) fn tail_call_function(&mut self) {
        let (temp, callee) = (self.abi.spare[1], self.abi.callee());
        self.mov(W64, temp, Mem::at(callee, function::TEMPLATE));
        self.jump_to(Mem::at(temp, function::ENTRY));
    }

    /// Builds the frame, checks the stack and for interrupts and, if the function `ticks`, advances the clock.
    /// The registers of the call stay as they are.
    pub fn prologue(&mut self, frame_size: u32, ticks: bool) {
        let guard = self.out_of_line("stack overflow or interrupt", |e| {
            e.leave_frame();
            let guard = e.stubs.address(Stub::EntryGuard);
            e.jump_address(guard);
        });
        self.comment("prologue");
        self.enter_frame(frame_size);
        self.branch_at_stack_limit(guard);
        if ticks && self.options.observable {
            self.branch_at_tick_limit(guard);
            self.tick(1);
        } else if self.options.observable {
            let checks_left = self.state(offset_of!(VmState, checks_left));
            self.add_to_memory(W64, checks_left, -1);
            self.branch(Test::zero(W64, checks_left), guard);
        }
    }

    /// Makes sure that `parameters` values can be read at the argument address, right after the prologue. They must be
    /// read before any call. It leaves the argument count alone, and may change `Abi::spare`.
    pub fn pad_arguments(&mut self, parameters: u32) {
        if parameters == 0 {
            return;
        }
        let (done, abi) = (self.new_label(), self.abi);
        let too_few = self.out_of_line("too few arguments", move |e| {
            e.mov(W32, abi.spare[1], parameters);
            e.call_routine(Stub::PadArguments);
            e.jump(done);
        });
        self.branch(
            Test::cmp(Cond::Below, W32, abi.argument_count(), parameters),
            too_few,
        );
        self.bind(done);
    }

    /// Returns what is in the result register.
    pub fn epilogue(&mut self) {
        self.leave_frame();
        self.ret();
    }

    /// Advances the clock, in observable code.
    pub fn tick(&mut self, ticks: u32) {
        if self.options.observable {
            let clock = self.abi.clock;
            self.add(W64, clock, clock, ticks);
        }
    }

    /// For a backward jump, after its tick: lets interrupts in, and then goes to `resume`. The main line falls through.
    /// The slow path preserves every register, and its safepoint needs a frame state.
    pub fn poll(&mut self, resume: Label, tag: SafepointTag) {
        let interrupted = self.out_of_line("interrupt", move |e| {
            e.call_preserving(Preserving::Poll, &[]);
            e.safepoint(tag);
            e.jump(resume);
        });
        if self.options.observable {
            self.branch_at_tick_limit(interrupted);
        } else {
            self.branch_at_stack_limit(interrupted);
        }
    }

    /// A nop that the debugger can turn into a call of [`Preserving::Stop`]. Its safepoint needs a frame state.
    pub fn stop_site(&mut self, frame: InlineId, offset: BytecodeOffset, tag: SafepointTag) {
        let at = self.patchable_site();
        self.stop_sites.push(StopSite { at, frame, offset });
        self.safepoint(tag);
    }

    /// Takes `cost` from the budget at an address, and jumps if that leaves it negative.
    pub fn spend_budget(&mut self, budget: usize, cost: i32, temp: Gpr, exhausted: Label) {
        self.mov(W64, temp, budget);
        self.add_to_memory_and_branch_if_negative(Mem::at(temp, 0), -cost, exhausted);
    }

    /// Adds one to the block count at an address.
    pub fn count_block(&mut self, count: usize, temp: Gpr) {
        self.mov(W64, temp, count);
        self.add_to_memory(W32, Mem::at(temp, 0), 1);
    }

    /// Under `--deopt-every`, counts a guard, and jumps if it is the one that must fail.
    pub fn count_guard(&mut self, exit: Label) {
        if self.options.count_guards {
            let countdown = self.state(offset_of!(VmState, guard_countdown));
            self.add_to_memory(W64, countdown, -1);
            self.branch(Test::zero(W64, countdown), exit);
        }
    }

    fn branch_at_stack_limit(&mut self, target: Label) {
        let (sp, limit) = (self.abi.sp, self.state(offset_of!(VmState, stack_limit)));
        self.branch(Test::cmp(Cond::Below, W64, sp, limit), target);
    }

    fn branch_at_tick_limit(&mut self, target: Label) {
        let (clock, limit) = (self.abi.clock, self.state(offset_of!(VmState, tick_limit)));
        self.branch(Test::cmp(Cond::AboveOrEqual, W64, clock, limit), target);
    }
}
