//! The engine's observer: decides at each of its hooks whether the script stops, and holds it there.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Op, SourceId};
use hotstep_engine::{Inspector, Observer, StopFilter, Value, VirtualFrame};
use hotstep_messages::{
    BreakpointKind, DeoptCause, Event, Exit, Motion, SourceKey, Stop, StopReason,
};
use hotstep_records::{self as records, Deopt, DeoptKind};

use super::breakpoints::Breakpoints;
use super::commands::{Dialogue, Paused};
use super::describe;
use super::evaluate::{Evaluator, Names, describe_thrown};
use super::foresight::{self, Fate};
use super::history::History;
use super::link::Link;
use super::objects::Objects;
use super::skip;
use super::sources::{FindMap, Sources};
use super::stepping::{Goal, is_in_visible_code, visible_frames};
use super::triggers::Cause;
use crate::process::signals;

pub struct Debugger {
    link: Rc<Link>,
    sends_jit_events: bool,
    sources: Rc<Sources>,
    history: RefCell<History>,
    plan: RefCell<Plan>,
}

/// All that decides where the script stops next.
struct Plan {
    breakpoints: Breakpoints,
    goal: Goal,
    /// The user has stepped on from a deopt, whose baseline frames are the next thing to see.
    awaits_rebuilt_frames: bool,
    /// An interrupt came where there was nothing to see, and is for the next statement.
    is_interrupting: bool,
    /// The exception that was last seen on its way up, and the clock then.
    unwinding: Option<(Value, u64)>,
    /// The exception that `catch uncaught` has stopped for, which each `await` on its way throws again.
    fatal: Option<Value>,
    /// The statement of the last stop, if it was at one: the clock, its function, and its start as the user saw it.
    left: Option<Sighting>,
}

type Sighting = (u64, FunctionId, SourceKey, u32);

/// What the engine is doing at a stop.
#[derive(Clone, Copy)]
enum Phase {
    Entry,
    Site,
    Deopting(DeoptKind),
    Deopted(DeoptKind),
    Poll,
    Throwing,
    Instruction,
}

impl Phase {
    /// Orders the stops that can happen at one operation of one activation between two ticks.
    fn rank(self) -> u8 {
        match self {
            Phase::Entry => 0,
            Phase::Site => 1,
            Phase::Deopting(DeoptKind::Eager) => 2,
            Phase::Deopted(DeoptKind::Eager) => 3,
            Phase::Poll => 4,
            Phase::Deopting(DeoptKind::Lazy) => 5,
            Phase::Deopted(DeoptKind::Lazy) => 6,
            Phase::Throwing => 7,
            Phase::Instruction => 8,
        }
    }
}

impl Plan {
    fn arm(&mut self, inspector: &mut Inspector) {
        let mut filter = StopFilter {
            all: self.is_interrupting,
            debugger_statements: true,
            ..StopFilter::default()
        };
        self.breakpoints.arm(inspector, &mut filter);
        self.goal.arm(inspector, &mut filter);
        if self.is_interrupting {
            filter.skipped.clear();
        }
        inspector.set_stop_filter(filter);
    }
}

impl Debugger {
    pub fn new(
        link: Rc<Link>,
        breakpoints: Breakpoints,
        find_map: FindMap,
        sends_jit_events: bool,
    ) -> Debugger {
        let sources = Rc::new(Sources::new(find_map));
        let goal = Goal::Anywhere(StopReason::Entry);
        let plan = Plan {
            breakpoints,
            goal,
            awaits_rebuilt_frames: false,
            is_interrupting: false,
            unwinding: None,
            fatal: None,
            left: None,
        };
        Debugger {
            link,
            sends_jit_events,
            history: RefCell::new(History::new(sources.clone())),
            sources,
            plan: RefCell::new(plan),
        }
    }

    /// Says that the script has ended, and answers what can still be asked until the front end goes.
    pub fn outlive_script(&self, code: i32, inspector: Option<&mut Inspector>) -> ! {
        self.link.end_trial(Fate::Handled);
        // The system keeps only the low byte of a status.
        let code = code & 0xff;
        self.link
            .announce(Event::Exited(Exit { code, signal: None }));
        let breakpoints = &mut self.plan.borrow_mut().breakpoints;
        let dialogue = Dialogue::new(&self.link, &self.history, breakpoints, None);
        dialogue.after_end(inspector).until_resumed();
        unreachable!("a script that has ended is never resumed");
    }

    fn sighting(&self, inspector: &Inspector, frame: &VirtualFrame) -> Sighting {
        let place = self.sources.place(frame.source().id, frame.span());
        (
            inspector.clock(),
            frame.function(),
            place.key,
            place.span.start,
        )
    }

    /// Whether steps pass over where the innermost frame is.
    fn is_skipped(&self, plan: &Plan, inspector: &Inspector) -> bool {
        let innermost = inspector.frames().next();
        innermost.is_some_and(|it| skip::passes(&self.sources, plan.breakpoints.skipped(), &it))
    }

    /// Whether a step may end at this stop site. One statement of an original may have become several.
    fn ends_steps(&self, plan: &Plan, inspector: &Inspector, frame: &VirtualFrame) -> bool {
        frame.span().start < frame.span().end
            && !self.is_skipped(plan, inspector)
            && plan.left != Some(self.sighting(inspector, frame))
    }

    /// `None` in a throwaway copy of the process, and while `set` runs its expression.
    fn plan(&self) -> Option<RefMut<'_, Plan>> {
        self.plan
            .try_borrow_mut()
            .ok()
            .filter(|_| !self.link.is_cut())
    }

    /// Returns how the user goes on, once the sites are armed for that. Library code that the event loop called has no
    /// frame to stop in, so only an interrupt stops there.
    fn stop(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        cause: Cause,
        phase: Phase,
    ) -> Option<Motion> {
        let frames: Vec<_> = visible_frames(inspector).collect();
        let frame = frames.first();
        if frame.is_none() && cause.reason != StopReason::Interrupt {
            return None;
        }
        plan.is_interrupting = false;
        let offset = frame
            .and_then(|frame| frame.offset())
            .map_or(0, |offset| offset.0);
        let Cause {
            reason,
            breakpoint,
            deopt,
            exception,
            changes,
            note,
        } = cause;
        let mut evaluator = Evaluator {
            link: &self.link,
            inspector,
            names: Names::Frame(frame),
        };
        // The interrupt that caused this stop must not end their evaluation too.
        signals::forget_interrupt();
        let displays = plan.breakpoints.displays(&mut evaluator);
        plan.left = frame
            .filter(|_| matches!(phase, Phase::Site))
            .map(|it| self.sighting(inspector, it));
        let problem = frame.and_then(|it| self.sources.untold_problem(it.source().id));
        let place = frame.map(|it| self.sources.place(it.source().id, it.span()));
        let instruction = inspector
            .frames()
            .next()
            .filter(|it| it.is_at_instruction())
            .and_then(|it| {
                let History {
                    catalog, listings, ..
                } = &mut *self.history.borrow_mut();
                listings.instruction(catalog, inspector, it.code(), it.pc())
            });
        self.link.announce(Event::Stopped(Box::new(Stop {
            reason,
            moment: format!(
                "{}.{}.{offset}.{}",
                inspector.clock(),
                frames.len(),
                phase.rank()
            ),
            frame: frame.map(|it| self.sources.frame(it)),
            deopt,
            exception,
            changes,
            breakpoint,
            note: note
                .into_iter()
                .chain(problem)
                .reduce(|a, b| format!("{a}; {b}")),
            displays,
            instruction,
            excerpt: place.map(|it| describe::excerpt(&it.source, it.span)),
        })));
        let is_at_guard = matches!(
            phase,
            Phase::Deopting(DeoptKind::Eager) | Phase::Deopted(DeoptKind::Eager)
        ) && is_in_visible_code(inspector);
        let has_saved_registers = match phase {
            Phase::Throwing => false,
            // Otherwise it is the callee's prologue that polled.
            Phase::Poll => matches!(
                inspector.frames().next().and_then(|it| it.op()),
                Some(Op::JumpLoop(_) | Op::LoopHeader)
            ),
            Phase::Entry
            | Phase::Site
            | Phase::Instruction
            | Phase::Deopting(_)
            | Phase::Deopted(_) => true,
        };
        let paused = Paused {
            inspector,
            frames: &frames,
            selected: 0,
            is_at_guard,
            is_deopting: matches!(phase, Phase::Deopting(_)),
            has_saved_registers,
            objects: Objects::default(),
        };
        let dialogue = Dialogue::new(
            &self.link,
            &self.history,
            &mut plan.breakpoints,
            Some(paused),
        );
        let (motion, selected) = dialogue.until_resumed();
        if let Some(goal) = Goal::of(motion, inspector, &frames, selected) {
            plan.goal = goal;
        }
        plan.arm(inspector);
        Some(motion)
    }
}

impl Observer for Debugger {
    fn event(&self, event: &records::Event) {
        if !self.link.is_cut()
            && let Some(event) = self
                .history
                .borrow_mut()
                .observe(event, self.sends_jit_events)
        {
            self.link.announce(Event::Jit(event));
        }
    }

    fn source_ready(&self, inspector: &mut Inspector, source: SourceId) {
        if let Some(mut plan) = self.plan() {
            plan.breakpoints
                .bind_new_source(&self.sources, inspector, &inspector.source(source));
            plan.arm(inspector);
        }
    }

    fn stop_site(&self, inspector: &mut Inspector) {
        let Some(mut plan) = self.plan() else {
            return;
        };
        let frame = inspector
            .frames()
            .next()
            .expect("a stop site is in a frame");
        let is_entry = matches!(plan.goal, Goal::Anywhere(StopReason::Entry))
            && self.ends_steps(&plan, inspector, &frame);
        // The entry lies before the first statement, so `continue` still meets a breakpoint or `debugger` there.
        let is_stepping_off = is_entry
            && self.stop(&mut plan, inspector, StopReason::Entry.into(), Phase::Entry)
                != Some(Motion::Continue);
        let (watched, has_ended) = match is_entry {
            true => (None, false),
            false => plan.breakpoints.check_watches(&self.link, inspector),
        };
        if has_ended {
            plan.arm(inspector);
        }
        let hit = plan.breakpoints.pass(&self.link, inspector, &frame);
        if is_stepping_off {
            return;
        }
        let cause = watched
            .or(hit)
            .or_else(|| (frame.op() == Some(Op::Debugger)).then(|| StopReason::Debugger.into()))
            .or_else(|| {
                let reason = plan.goal.reached(inspector)?;
                self.ends_steps(&plan, inspector, &frame)
                    .then(|| reason.into())
            })
            .or_else(|| plan.is_interrupting.then(|| StopReason::Interrupt.into()));
        if let Some(cause) = cause {
            self.stop(&mut plan, inspector, cause, Phase::Site);
        }
    }

    fn instruction(&self, inspector: &mut Inspector) {
        let Some(mut plan) = self.plan() else {
            return;
        };
        let frame = inspector.frames().next().expect("a trap is in a frame");
        let is_step = matches!(plan.goal, Goal::Instruction);
        let hit = plan.breakpoints.pass(&self.link, inspector, &frame);
        if let Some(cause) = hit.or_else(|| is_step.then(|| StopReason::Step.into())) {
            self.stop(&mut plan, inspector, cause, Phase::Instruction);
        }
    }

    fn ended(&self, inspector: &mut Inspector, status: i32) {
        self.outlive_script(status, Some(inspector));
    }

    fn throwing(&self, inspector: &mut Inspector, exception: Value) {
        if let Some(trial) = &mut *self.link.trial.borrow_mut() {
            trial.throwing(inspector, exception);
        }
        let Some(mut plan) = self.plan() else {
            return;
        };
        // A `catch` ticks, so without a tick the same exception is only passing through a builtin.
        let now = Some((exception, inspector.clock()));
        if std::mem::replace(&mut plan.unwinding, now) == now
            || inspector
                .frames()
                .next()
                .is_some_and(|it| it.op() == Some(Op::Rethrow))
            || visible_frames(inspector).next().is_none()
        {
            return;
        }
        let mut breakpoint = plan.breakpoints.hit_catchpoint(BreakpointKind::Throw);
        let mut note = None;
        if plan
            .breakpoints
            .of_kind(BreakpointKind::Uncaught)
            .next()
            .is_some()
            && plan.fatal != Some(exception)
            && foresight::is_fatal(&self.link, inspector, exception)
        {
            plan.fatal = Some(exception);
            breakpoint = plan
                .breakpoints
                .hit_catchpoint(BreakpointKind::Uncaught)
                .or(breakpoint);
            note = Some("nothing will handle it".to_owned());
        }
        if breakpoint.is_some() && !self.link.is_cut() {
            let exception = Some(describe_thrown(inspector, exception));
            let cause = Cause {
                breakpoint,
                exception,
                note,
                ..StopReason::Exception.into()
            };
            self.stop(&mut plan, inspector, cause, Phase::Throwing);
            plan.unwinding = plan
                .unwinding
                .map(|(exception, _)| (exception, inspector.clock()));
        }
    }

    fn uncaught(&self, exception: Value) {
        if let Some(trial) = &*self.link.trial.borrow() {
            trial.uncaught(exception);
        }
    }

    fn idle(&self, inspector: &mut Inspector) {
        if let Some(mut plan) = self.plan().filter(|plan| plan.goal.is_lost()) {
            plan.goal = Goal::Anywhere(StopReason::Step);
            plan.arm(inspector);
        }
    }

    fn interrupted(&self, inspector: &mut Inspector) {
        self.link.end_trial(Fate::Unknown);
        let Some(mut plan) = self.plan().filter(|_| signals::is_interrupted()) else {
            return;
        };
        let innermost = visible_frames(inspector).next();
        if inspector.is_idle() || innermost.is_some_and(|frame| frame.offset().is_some()) {
            self.stop(
                &mut plan,
                inspector,
                StopReason::Interrupt.into(),
                Phase::Poll,
            );
        } else {
            // A frame in its prologue has no variables yet. Its first statement is a better place.
            plan.is_interrupting = true;
            plan.arm(inspector);
        }
    }

    /// The interrupt may have come in library code, after which no statement ran.
    fn waiting(&self, inspector: &mut Inspector) {
        if let Some(mut plan) = self.plan().filter(|plan| plan.is_interrupting) {
            self.stop(
                &mut plan,
                inspector,
                StopReason::Interrupt.into(),
                Phase::Poll,
            );
        }
    }

    fn deopting(&self, inspector: &mut Inspector, deopt: &Deopt) {
        let Some(mut plan) = self.plan() else {
            return;
        };
        let is_caught = plan
            .breakpoints
            .hit_catchpoint(BreakpointKind::Deopt)
            .is_some();
        let is_met = deopt.kind == DeoptKind::Eager && plan.goal.meets_guard(inspector);
        if is_caught || is_met && !self.is_skipped(&plan, inspector) {
            let kind = match deopt.kind {
                DeoptKind::Eager => "eager",
                DeoptKind::Lazy => "lazy",
            };
            let (reason, detail) = (deopt.reason.name().to_owned(), deopt.detail.clone());
            let cause = Cause {
                deopt: Some(DeoptCause {
                    reason,
                    kind: kind.to_owned(),
                    detail,
                }),
                ..StopReason::Deopt.into()
            };
            let motion = self.stop(&mut plan, inspector, cause, Phase::Deopting(deopt.kind));
            plan.awaits_rebuilt_frames = matches!(motion, Some(Motion::Step | Motion::Next));
        }
    }

    fn deopted(&self, inspector: &mut Inspector, deopt: &Deopt) {
        if let Some(mut plan) = self.plan()
            && std::mem::take(&mut plan.awaits_rebuilt_frames)
        {
            self.stop(
                &mut plan,
                inspector,
                StopReason::Step.into(),
                Phase::Deopted(deopt.kind),
            );
        }
    }
}
