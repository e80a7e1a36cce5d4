//! Finding an exception's handler, by table. No register survives a call, so a frame is left by just forgetting it.

use hotstep_bytecode::{Handler, Op};
use hotstep_layout::Value;
use hotstep_records::{DeoptKind, DeoptReason, Resume};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::landing::Continuation;
use crate::reader::VirtualFrame;
use crate::stack::{Frame, Spot};

impl Jit {
    pub(crate) fn unwind(&self, vm: &mut Vm) {
        // Tools see nothing of a builtin, so to them an exception only passes through its `finally`.
        let passes_through =
            |frame: VirtualFrame| frame.is_builtin() && frame.op() == Some(Op::Rethrow);
        if self.options.observable
            && vm.exit_code().is_none()
            && !self.virtual_frames(vm).next().is_some_and(passes_through)
        {
            let exception = vm.take_exception();
            self.notify(vm, |observer, inspector| {
                inspector.keep(exception);
                observer.throwing(inspector, exception);
            });
            let _ = vm.throw(exception);
        }
        for (depth, link) in self.links(vm).enumerate() {
            // Only the stub that enters from Rust calls JavaScript with a frame of its own.
            let Some(frame) = self.frame(link) else {
                return self.land_in(vm, link.fp, link.callee_fp, link.pc, Value::EXCEPTION);
            };
            // What a builtin throws is placed at its call.
            if depth == 0
                && let Some(thrower) = self.virtual_frames(vm).find(|it| !it.is_builtin())
            {
                self.note_throw(vm, &thrower);
            }
            if vm.exit_code().is_none() && self.catch_in(vm, &frame) {
                return;
            }
        }
        unreachable!("the outermost frame was entered from Rust");
    }

    fn note_throw(&self, vm: &Vm, frame: &VirtualFrame) {
        let mut thrown_at = self.thrown_at.borrow_mut();
        let is_passing_through = thrown_at
            .as_ref()
            .is_some_and(|(exception, ..)| *exception == vm.exception());
        if frame.op() == Some(Op::Throw) || !is_passing_through {
            *thrown_at = Some((vm.exception(), frame.source().clone(), frame.span()));
        }
    }

    /// Lands at the frame's handler, if it has one here.
    fn catch_in(&self, vm: &mut Vm, frame: &Frame) -> bool {
        let pc = match frame.spot {
            Spot::Baseline { offset, .. } => {
                let function = &frame.code.functions[0];
                let Some(handler) =
                    offset.and_then(|offset| function.bytecode().handler_at(offset))
                else {
                    return false;
                };
                self.baseline(vm, function).1.at(handler.target).0
            }
            Spot::Safepoint(index) => match frame.code.optimized().safepoints[index].handler {
                Some(handler) if frame.code.broken.borrow().is_none() => handler,
                _ => return self.catch_in_baseline(vm, frame),
            },
            Spot::Exit(_) | Spot::Instruction(_) => {
                unreachable!("nothing is thrown out of a deopt or a trap")
            }
        };
        let exception = vm.take_exception();
        self.land_in(vm, frame.fp, frame.callee_fp, frame.code.pc(pc), exception);
        true
    }

    /// For a handler that the optimizer left out, or must no longer run.
    fn catch_in_baseline(&self, vm: &mut Vm, frame: &Frame) -> bool {
        let frames = frame.virtual_frames();
        let handler_of = |(depth, frame): (usize, &VirtualFrame)| -> Option<(usize, Handler)> {
            Some((depth, frame.function.bytecode().handler_at(frame.offset?)?))
        };
        let Some((depth, handler)) = frames.iter().enumerate().find_map(handler_of) else {
            return false;
        };
        let exit = frame.exit().expect("a frame with an offset has an exit");
        let deopt = match frame.code.broken.borrow().is_some() {
            true => self.describe_deopt(
                &frame.code,
                exit,
                DeoptKind::Lazy,
                DeoptReason::AssumptionBroken,
            ),
            false => {
                self.describe_deopt(&frame.code, exit, DeoptKind::Eager, DeoptReason::NoFeedback)
            }
        };
        self.report_deopt(vm, &deopt);
        self.retire(&frame.code, deopt.reason.name());
        let len = frames[depth].function.bytecode().slot_count;
        let next = Continuation {
            offset: handler.target,
            resume: Resume::At,
            len,
            result: vm.exception(),
        };
        self.land_in_baseline(vm, &frames[depth..], next, None);
        vm.take_exception();
        true
    }
}
