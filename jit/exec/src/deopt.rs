//! Leaving optimized code through its jump table: saying why, and changing feedback so that it does not repeat.

use hotstep_bytecode::{Op, Slot};
use hotstep_feedback::Seen;
use hotstep_layout::Value;
use hotstep_records::{Deopt, DeoptKind, DeoptReason, Event, Exit, Place, Resume};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::code::Code;
use crate::jit::ABI;
use crate::landing::Continuation;
use crate::reader::{VirtualFrame, describe_place};
use crate::slow::operators::type_of_value;
use crate::stack::Spot;

impl Jit {
    pub(crate) fn deoptimize(&self, vm: &mut Vm) {
        let link = self
            .links(vm)
            .next()
            .expect("optimized code called the stub");
        let code = self
            .code
            .borrow()
            .returning_to(link.pc)
            .expect("optimized code called the stub")
            .clone();
        let index = code
            .exit_at(link.pc)
            .expect("the call came from the jump table")
            - 1;
        self.while_paused(link.fp, Spot::Exit(index), || {
            let frame = self.frame(link).expect("it is a JavaScript frame");
            let (frames, exit) = (
                frame.virtual_frames(),
                &code.optimized().exits[index as usize],
            );
            let (kind, reason) = self.classify(vm, exit);
            let mut deopt = (reason != DeoptReason::WarmedUp)
                .then(|| self.describe_deopt(&code, index, kind, reason));
            if let Some(deopt) = deopt.as_mut().filter(|it| it.reason == exit.reason)
                && (self.observer.is_some() || self.options.trace_deopt)
                && let Some(explanation) = (self.explain_kind(vm, &code, exit))
                    .or_else(|| self.explain(vm, &frames[0], exit))
            {
                deopt.detail = explanation;
            }
            if let Some(deopt) = &deopt {
                self.report_deopt(vm, deopt);
                self.notify(vm, |observer, inspector| {
                    observer.deopting(inspector, deopt)
                });
            }
            match reason {
                DeoptReason::AssumptionBroken | DeoptReason::Forced => {}
                DeoptReason::WarmedUp => self.warmed_up(&code),
                _ => {
                    self.learn_from_failure(&code, exit, &frames[0]);
                    self.retire(&code, reason.name());
                }
            }

            let state = code.optimized().state(exit.state);
            let result = Value::from_bits(self.read_place(&frame, Place::Gpr(ABI.result)));
            // A lazy exit at a stop site comes after the stop, which must not happen again.
            let has_stopped = kind == DeoptKind::Lazy
                && frames[0]
                    .function
                    .bytecode()
                    .op(state.offset)
                    .is_stop_point();
            let offset = if has_stopped {
                state.offset.next()
            } else {
                state.offset
            };
            let result = if state.resume == Resume::After {
                result
            } else {
                Value::UNDEFINED
            };
            self.land_in_baseline(
                vm,
                &frames,
                Continuation {
                    offset,
                    resume: state.resume,
                    len: state.len,
                    result,
                },
                deopt,
            );
        });
    }

    fn classify(&self, vm: &Vm, exit: &Exit) -> (DeoptKind, DeoptReason) {
        match self.options.deopt_every {
            Some(every) if vm.state.guard_countdown.get() == 0 => {
                vm.state.guard_countdown.set(every.get());
                (DeoptKind::Eager, DeoptReason::Forced)
            }
            _ if exit.reason == DeoptReason::AssumptionBroken => (DeoptKind::Lazy, exit.reason),
            _ => (DeoptKind::Eager, exit.reason),
        }
    }

    pub(crate) fn describe_deopt(
        &self,
        code: &Code,
        index: u32,
        kind: DeoptKind,
        reason: DeoptReason,
    ) -> Deopt {
        let exit = &code.optimized().exits[index as usize];
        let function = &code.functions[exit.origin.frame.0 as usize];
        let span = exit.origin.offset.map_or(function.header().span, |offset| {
            function.bytecode().span(offset)
        });
        let detail = match &*code.broken.borrow() {
            Some(cause) if kind == DeoptKind::Lazy => cause.to_string(),
            _ if exit.hoisted => format!("{} (checked before the loop)", reason.message()),
            _ => reason.message().to_owned(),
        };
        let is_for_write = kind == DeoptKind::Lazy && self.writes.broke(code.record.id);
        Deopt {
            code: code.record.id,
            exit: index,
            kind,
            reason: if is_for_write {
                DeoptReason::DebuggerWrite
            } else {
                reason
            },
            function: function.id(),
            span,
            detail,
        }
    }

    pub(crate) fn report_deopt(&self, vm: &mut Vm, deopt: &Deopt) {
        self.emit(|| Event::Deopt(deopt.clone()));
        if self.options.trace_deopt {
            let function = self.function_by_id(deopt.function);
            let line = format!(
                "[deopt] {} {}: {} ({})",
                describe_place(&function.script().source, deopt.span),
                function.header().display_name,
                deopt.reason.name(),
                deopt.detail,
            );
            crate::trace_calls::print(vm, &line);
        }
    }

    /// The baseline learns most things by running the operation again. This records what its fast paths would not.
    fn learn_from_failure(&self, code: &Code, exit: &Exit, frame: &VirtualFrame) {
        let function = &code.functions[exit.origin.frame.0 as usize];
        // The baseline takes over in the middle of the block, past the place where it would count it.
        if let (DeoptReason::NoFeedback, Some(offset)) = (exit.reason, exit.origin.offset) {
            let prepared = function.prepared();
            let count = &prepared.feedback.block_counts[prepared.flow.block_of(offset)];
            if count.replace(count.get().max(1)) == 0 {
                return;
            }
        }
        let site = exit
            .origin
            .offset
            .and_then(|offset| function.prepared().feedback.site(offset));
        // Several frames can be in retired code, and each may meet the same guard.
        let news = u8::from(!code.is_retired.get());
        let Some(site) = site else {
            let failures = &code.functions[0].siteless_failures;
            return failures.set(failures.get() + u32::from(news));
        };
        site.failures.set(site.failures.get().saturating_add(news));
        use DeoptReason::{DivisionByZero, LostPrecision, MinusZero, NaN, Overflow, TooLarge};
        if matches!(
            exit.reason,
            Overflow | MinusZero | LostPrecision | DivisionByZero | NaN | TooLarge
        ) {
            site.note(Seen::DOUBLE_RESULT);
        }
        if frame.function.owner != function.owner || frame.offset != exit.origin.offset {
            return;
        }
        let operands = site.op.stack_effect().0;
        let recorded = match site.op {
            Op::Call(_) => [2, 3],
            _ => [0, operands.saturating_sub(1)],
        };
        for (index, operand) in recorded
            .into_iter()
            .enumerate()
            .filter(|&(_, operand)| operand < operands)
        {
            if let Some(value) = self.read_plain(frame, Slot(frame.len - operands + operand)) {
                site.note_type(index, type_of_value(value));
            }
        }
    }
}
