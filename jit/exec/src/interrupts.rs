//! The limits that prologues and loops compare, and what happens when code meets one.
//!
//! The stack limit is also raised by an interrupt. The tick limit is the nearest of an observer's alarm and of what a
//! replay must do next.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use hotstep_layout::Value;
use hotstep_runtime::{JsResult, Outlook, ValueExt, Vm};

use crate::Jit;

/// What scripts may use: about 100,000 frames of a small function, ten times what node allows.
const SCRIPT_STACK: usize = 8 << 20;
/// What they may use in a replay, whose frames may be those of another ISA or build.
const REPLAY_STACK: usize = 40 << 20;
/// What Rust may use beyond that before it throws.
const NATIVE_SLACK: usize = 256 << 10;
/// What a tool's expression may use beyond both.
const SPARE_STACK: usize = 1 << 20;
/// The rest is for the parser, which has no depth check of its own, and costs nothing until it is touched.
const PARSER_STACK: usize = 88 << 20;

pub(crate) fn whole_stack(observable: bool) -> usize {
    PARSER_STACK
        + if observable {
            REPLAY_STACK
        } else {
            SCRIPT_STACK
        }
}

pub(crate) struct Limits {
    /// How much of the stack scripts may use.
    depth: Cell<usize>,
    spare: Cell<usize>,
    /// The clock at which the observer wants to be interrupted.
    alarm: Cell<u64>,
    /// The clock at which a replay must overflow, and that after which it must halt.
    shortage: Cell<u64>,
    horizon: Cell<u64>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            depth: Cell::new(SCRIPT_STACK),
            spare: Cell::new(0),
            alarm: Cell::new(u64::MAX),
            shortage: Cell::new(u64::MAX),
            horizon: Cell::new(u64::MAX),
        }
    }
}

impl Jit {
    pub(crate) fn script_stack_limit(&self) -> usize {
        self.stack.end - self.limits.depth.get() - self.limits.spare.get()
    }

    /// Gives code the limits as they now are. Those of an interrupt stay, even if it comes in the middle of this.
    pub(crate) fn publish_limits(&self, vm: &mut Vm) {
        let (limits, stack) = (&self.limits, self.script_stack_limit());
        let halt = limits.horizon.get().saturating_add(1);
        let tick = limits.alarm.get().min(limits.shortage.get()).min(halt);
        // A tool's expression is no part of the run.
        let tick = if limits.spare.get() > 0 {
            u64::MAX
        } else {
            tick
        };
        vm.state.tick_limit.store(tick, Relaxed);
        let unless_interrupted = |old| (old != usize::MAX).then_some(stack);
        let stack_limit = &vm.state.stack_limit;
        if (stack_limit.fetch_update(Relaxed, Relaxed, unless_interrupted)).is_err() {
            vm.state.tick_limit.store(0, Relaxed);
        }
        vm.set_native_stack_limit(stack - NATIVE_SLACK);
    }

    /// Has [`crate::Observer::interrupted`] called at the first call or loop iteration from that clock on.
    pub(crate) fn set_alarm(&self, vm: &mut Vm, clock: u64) {
        self.limits.alarm.set(clock);
        self.publish_limits(vm);
    }

    pub(crate) fn follow_outlook(&self, vm: &mut Vm, outlook: Outlook) {
        let (depth, horizon, shortage) = match outlook {
            Outlook::Live => (SCRIPT_STACK, u64::MAX, None),
            Outlook::Replay { horizon, shortage } => (REPLAY_STACK, horizon, shortage),
            Outlook::Halt => self.halt(vm),
        };
        self.limits.depth.set(depth);
        self.limits.horizon.set(horizon);
        (self.limits.shortage).set(shortage.map_or(u64::MAX, |it| it.clock));
        self.publish_limits(vm);
    }

    fn halt(&self, vm: &mut Vm) -> ! {
        self.notify(vm, |observer, inspector| observer.halted(inspector));
        unreachable!("whoever replays a run ends it when it halts");
    }

    /// Runs `work` with more stack than scripts get, since a tool may be stopped at the very overflow.
    pub(crate) fn with_spare_stack<T>(&self, vm: &mut Vm, work: impl FnOnce(&mut Vm) -> T) -> T {
        let limits = &self.limits;
        let spare = limits.spare.replace(SPARE_STACK);

        self.publish_limits(vm);
        let result = work(vm);
        limits.spare.set(spare);

        self.publish_limits(vm);
        result
    }

    /// A prologue of `callee` met a limit, or used up `VmState::checks_left`. It runs again unless this throws.
    pub(crate) fn guard_entry(&self, vm: &mut Vm, callee: Value) -> JsResult<()> {
        let fails = if vm.state.checks_left.get() == 0 {
            vm.fails_counted_check(false)
        } else if self.serve_interrupt(vm) {
            let (alarm, clock) = (self.limits.alarm.get(), vm.state.clock.get());
            // The entry must get past a new alarm. A shortage that is due leads here again.
            self.set_alarm(vm, alarm.max(clock + 1));
            false
        } else {
            let function = callee.as_function().and_then(|it| self.function_of(it));
            let is_builtin = function.is_some_and(|it| it.prepared().is_builtin);
            let is_scheduled = !is_builtin && self.limits.shortage.get() <= vm.state.clock.get();
            match is_builtin {
                true => vm.fails_check(true),
                false => vm.fails_entry(!is_scheduled || vm.outlook() == Outlook::Live),
            }
        };
        if fails {
            Err(vm.stack_overflow())
        } else {
            Ok(())
        }
    }

    /// Tells the observer of an interrupt, and says whether one was requested.
    pub fn serve_interrupt(&self, vm: &mut Vm) -> bool {
        let (limits, clock) = (&self.limits, vm.state.clock.get());
        let is_script = limits.spare.get() == 0;
        if is_script && clock > limits.horizon.get() {
            self.halt(vm);
        }
        let is_alarmed = is_script && limits.alarm.get() <= clock;
        if is_alarmed {
            limits.alarm.set(u64::MAX);
        }
        let stack_limit = &vm.state.stack_limit;
        let requested = stack_limit.swap(self.script_stack_limit(), Relaxed) == usize::MAX;
        self.publish_limits(vm);
        if requested || is_alarmed {
            self.notify(vm, |observer, inspector| observer.interrupted(inspector));
        } else if self.virtual_frames(vm).all(|frame| frame.is_builtin()) {
            self.notify(vm, |observer, inspector| observer.waiting(inspector));
        }
        requested || is_alarmed
    }
}
