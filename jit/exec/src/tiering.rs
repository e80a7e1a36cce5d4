//! When a function gets which code. Counts decide, never time, so a run's compilations are a function of its inputs.

use std::rc::Rc;

use hotstep_bytecode::BytecodeOffset;
use hotstep_codegen::Stub;
use hotstep_feedback::Feedback;
use hotstep_layout::Value;
use hotstep_records::Event;
use hotstep_runtime::{ValueExt, Vm};

use crate::code::Code;
use crate::function::Function;
use crate::snapshot::LiveSnapshot;
use crate::{Jit, Tiering};

/// Optimizing an operation costs about as much as running it this many times in the baseline.
const BUDGET_PER_OPERATION: usize = 300;
/// So that even a small function has seen its usual types.
const BASE_BUDGET: usize = 30_000;
const EAGER_CALLS: usize = 3;
/// After so many failures of guards that no site remembers, a function is optimized without them.
const CAUTIOUS_AFTER: u32 = 2;

impl Jit {
    /// What a function may spend in the baseline before it is optimized, or optimized again.
    pub(crate) fn budget(&self, operations: usize, retirements: u32) -> i32 {
        let budget = match self.options.tiering {
            Tiering::Baseline => usize::MAX,
            Tiering::Auto => {
                (BASE_BUDGET + BUDGET_PER_OPERATION * operations) << (retirements / 2).min(10)
            }
            Tiering::Eager => {
                (EAGER_CALLS * Feedback::call_cost(operations) as usize) << retirements.min(20)
            }
        };
        i32::try_from(budget).unwrap_or(i32::MAX)
    }

    fn refill_budget(&self, function: &Function) {
        let budget = self.budget(function.bytecode().ops.len(), function.retirements.get());
        function
            .prepared()
            .feedback
            .budget
            .set(if function.is_declined.get() {
                i32::MAX
            } else {
                budget
            });
    }

    /// Gives an entry to a function that has none.
    pub(crate) fn first_call(&self, vm: &mut Vm, callee: Value) {
        let function = callee
            .as_function()
            .and_then(|callee| self.function_of(callee));
        let function = function.expect("only script functions are compiled");
        let is_new = function.prepared.get().is_none();
        self.prepare(vm, &function);
        if !(is_new
            && self.options.tiering == Tiering::Eager
            && self.optimize(vm, &function, None, false).is_some())
        {
            function
                .template
                .entry
                .set(self.baseline(vm, &function).0.address());
        }
    }

    /// The budget ran out on entry. This call goes on in the baseline.
    pub(crate) fn tier_up(&self, vm: &mut Vm, owner: u32) {
        let function = self.function(owner);
        if self.optimized_code(&function, None).is_none() {
            self.optimize(vm, &function, None, true);
        }
        self.refill_budget(&function);
    }

    /// The budget ran out in a loop. Gives the code to go on in, or zero.
    pub(crate) fn tier_up_loop(&self, vm: &mut Vm, owner: u32, header: u32) -> usize {
        let (function, entry) = (self.function(owner), Some(BytecodeOffset(header)));
        let feedback = &function.prepared().feedback;
        // In a function that is called often, the next call will do, unless this one goes on for as long again.
        if feedback.block_counts[0].get() > 2 && self.optimized_code(&function, None).is_none() {
            self.tier_up(vm, owner);
            if self.optimized_code(&function, entry).is_none() {
                return 0;
            }
        }
        let code = self
            .optimized_code(&function, entry)
            .or_else(|| self.optimize(vm, &function, entry, true));
        self.refill_budget(&function);
        let Some(code) = code else { return 0 };
        // Whatever runs the baseline code next has every reason to leave it soon.
        feedback.budget.set(feedback.budget.get() / 8);

        let frame = self.frames(vm).next().expect("baseline code called");
        let mut slots = self.osr_slots.borrow_mut();
        slots.clear();
        slots.extend(
            (0..function.bytecode().slot_count)
                .map(|slot| Value::from_bits(self.stack_word(frame.word(slot)))),
        );
        vm.state.transfer[0].set(slots.as_ptr() as u64);
        code.address()
    }

    fn optimized_code(
        &self,
        function: &Function,
        entry: Option<BytecodeOffset>,
    ) -> Option<Rc<Code>> {
        function
            .optimized
            .borrow()
            .iter()
            .find(|&&(at, _)| at == entry)
            .map(|&(_, id)| self.code_by_id(id))
    }

    fn optimize(
        &self,
        vm: &mut Vm,
        function: &Function,
        osr: Option<BytecodeOffset>,
        speculate: bool,
    ) -> Option<Rc<Code>> {
        if self.options.tiering == Tiering::Baseline || function.is_declined.get() {
            return None;
        }
        self.free_retired_if_due(vm);
        let mut snapshot = LiveSnapshot::new(self, vm);
        let mut compile = |options, stubs| {
            let cautious = function.siteless_failures.get() >= CAUTIOUS_AFTER;
            let request = hotstep_optimizer::Request {
                function: function.prepared().clone(),
                osr,
                speculate,
                cautious,
                options,
                tuning: self.options.tuning,
                stubs,
            };
            let mut phases = self.statistics.phases.as_ref().map(|it| it.borrow_mut());
            hotstep_optimizer::compile(request, &mut snapshot, phases.as_deref_mut())
                .map_err(|declined| declined.to_string())
        };
        let compiled = compile(self.code_options, self.stubs());
        let foreign = self
            .foreign
            .get()
            .and_then(|target| Some(compile(target.options, &target.stubs).ok()?.0));
        match compiled.and_then(|(compiled, draft)| {
            let code = snapshot
                .install(compiled, foreign)
                .map_err(|full| full.to_string())?;
            draft
                .into_iter()
                .for_each(|it| self.drafts.keep(code.record.id, it));
            Ok(code)
        }) {
            Ok(code) => {
                function.optimized.borrow_mut().push((osr, code.record.id));
                if osr.is_none() {
                    function.template.entry.set(code.address());
                }
                Some(code)
            }
            Err(why) => {
                function.is_declined.set(true);
                self.emit(|| Event::Declined {
                    function: function.id(),
                    why,
                });
                None
            }
        }
    }

    /// Sends the function of retired code back to the baseline, to gather feedback for a while.
    pub(crate) fn forget_optimized(&self, code: &Code) {
        let function = &code.functions[0];
        function
            .optimized
            .borrow_mut()
            .retain(|&(_, id)| id != code.record.id);
        if function.template.entry.get() == code.address() {
            function
                .template
                .entry
                .set(self.stubs().address(Stub::Compile));
        }
        function.retirements.set(function.retirements.get() + 1);
        self.refill_budget(function);
    }

    /// Code without speculation has used up its budget: the next call or iteration compiles again.
    pub(crate) fn warmed_up(&self, code: &Code) {
        self.retire(code, "it has gathered feedback");
        code.functions[0].prepared().feedback.budget.set(0);
    }
}
