//! The engine's observer: decides at each of its hooks whether the script stops, and holds it there.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Op, SourceId};
use hotstep_engine::{Inspector, Observer, Original, StopFilter, Value, VirtualFrame};
use hotstep_messages::{
    BreakpointKind, DeoptCause, Displayed, Event, Moment, Motion, Phase, SourceKey, Stop,
    StopReason,
};
use hotstep_records::{self as records, Deopt, DeoptKind};
use hotstep_trace::Tick;

use super::breakpoints::Breakpoints;
use super::commands::{Dialogue, Paused};
use super::describe;
use super::evaluate::{Evaluator, Names, describe_thrown};
use super::foresight::{self, Fate};
use super::history::History;
use super::link::Link;
use super::moments::moment_at;
use super::objects::Objects;
use super::original::Mapped;
use super::skip;
use super::sources::{FindMap, Sources};
use super::stepping::{Goal, is_in_visible_code, visible_frames};
use super::travel::Travel;
use super::triggers::Cause;
use crate::process::signals;
use crate::time::protocol::Job;

/// In bytes. Parsing it again would take longer than a checkpoint does.
const LARGE_SOURCE: usize = 1 << 20;

pub struct Debugger {
    pub(super) link: Rc<Link>,
    pub(super) sources: Rc<Sources>,
    pub(super) history: RefCell<History>,
    plan: RefCell<Plan>,
}

/// All that decides where the script stops next.
pub struct Plan {
    pub breakpoints: Breakpoints,
    pub goal: Goal,
    pub travel: Travel,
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

impl Plan {
    pub fn new(breakpoints: Breakpoints, travel: Travel) -> Plan {
        Plan {
            breakpoints,
            goal: Goal::Anywhere(StopReason::Entry),
            travel,
            awaits_rebuilt_frames: false,
            is_interrupting: false,
            unwinding: None,
            fatal: None,
            left: None,
        }
    }
}

/// Before a deopt and after it.
fn phases(deopt: &Deopt) -> (Phase, Phase) {
    match deopt.kind {
        DeoptKind::Eager => (Phase::Guard, Phase::Rebuilt),
        DeoptKind::Lazy => (Phase::Return, Phase::Returned),
    }
}

fn deopt_cause(deopt: &Deopt) -> Cause {
    let kind = match deopt.kind {
        DeoptKind::Eager => "eager",
        DeoptKind::Lazy => "lazy",
    };
    Cause {
        deopt: Some(DeoptCause {
            reason: deopt.reason.name().to_owned(),
            kind: kind.to_owned(),
            detail: deopt.detail.clone(),
        }),
        ..StopReason::Deopt.into()
    }
}

fn exception_cause(inspector: &mut Inspector, exception: Value) -> Cause {
    Cause {
        exception: Some(describe_thrown(inspector, exception)),
        ..StopReason::Exception.into()
    }
}

fn poll_phase(inspector: &Inspector) -> Phase {
    let innermost = inspector.frames().next().filter(|it| !it.is_builtin());
    match innermost.and_then(|it| it.op()) {
        Some(Op::JumpLoop(_) | Op::LoopHeader) => Phase::Loop,
        _ => Phase::Poll,
    }
}

impl Debugger {
    pub fn new(link: Rc<Link>, breakpoints: Breakpoints, find_map: FindMap, job: Job) -> Debugger {
        let sources = Rc::new(Sources::new(find_map));
        Debugger {
            link,
            history: RefCell::new(History::new(sources.clone())),
            sources,
            plan: RefCell::new(Plan::new(breakpoints, Travel::new(job))),
        }
    }

    pub(super) fn arm(&self, plan: &mut Plan, inspector: &mut Inspector) {
        let mut filter = StopFilter {
            debugger_statements: plan.travel.heeds_debugger(),
            ..StopFilter::default()
        };
        plan.breakpoints.arm(inspector, &mut filter);
        plan.goal.arm(inspector, &mut filter);
        self.arm_travel(plan, inspector, &mut filter);
        if plan.is_interrupting {
            filter.open_all();
        }
        inspector.set_stop_filter(filter);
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
    pub(super) fn plan(&self) -> Option<RefMut<'_, Plan>> {
        self.plan
            .try_borrow_mut()
            .ok()
            .filter(|_| !self.link.is_cut())
    }

    /// Returns how the user goes on, once the sites are armed for that. Library code that the event loop called has no
    /// frame to stop in, so only an interrupt stops there.
    pub(super) fn stop(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        mut cause: Cause,
        phase: Phase,
    ) -> Option<Motion> {
        let innermost = visible_frames(inspector).next();
        if innermost.is_none() && cause.reason != StopReason::Interrupt {
            return None;
        }
        plan.is_interrupting = false;
        plan.left = innermost
            .filter(|_| phase == Phase::Statement)
            .map(|it| self.sighting(inspector, &it));
        let now = moment_at(inspector, phase);
        let motion = self.intercept(plan, inspector, now, &mut cause);
        let motion = motion.unwrap_or_else(|| self.converse(plan, inspector, cause, now));
        let is_deopting = matches!(phase, Phase::Guard | Phase::Return);
        plan.awaits_rebuilt_frames = is_deopting && matches!(motion, Motion::Step | Motion::Next);
        plan.unwinding = (plan.unwinding).map(|(thrown, then)| {
            (
                thrown,
                if phase == Phase::Throw {
                    inspector.clock()
                } else {
                    then
                },
            )
        });
        Some(motion)
    }

    /// Shows a stop to the user, and answers commands until one lets the script go on.
    fn converse(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        cause: Cause,
        now: Moment,
    ) -> Motion {
        signals::heed_timer(false);
        let (frames, phase): (Vec<_>, _) = (visible_frames(inspector).collect(), now.phase);
        let mut evaluator = Evaluator {
            link: &self.link,
            inspector,
            names: Names::Frame(frames.first()),
        };
        // The interrupt that caused this stop must not end their evaluation too.
        signals::forget_interrupt();
        let displays = plan.breakpoints.displays(&mut evaluator);
        if phase == Phase::Entry {
            self.link.log.tell(|news| news.reached = Some(now));
        }
        self.announce_stop(frames.first(), inspector, cause, now, displays);
        let paused = Paused {
            is_at_guard: matches!(phase, Phase::Guard | Phase::Rebuilt)
                && is_in_visible_code(inspector),
            is_deopting: matches!(phase, Phase::Guard | Phase::Return),
            // Any other poll is a callee's prologue's, or a builtin's.
            has_saved_registers: !matches!(phase, Phase::Throw | Phase::Poll | Phase::End),
            inspector,
            frames: &frames,
            selected: 0,
            phase,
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
        self.arm(plan, inspector);
        match motion {
            Motion::Instruction => inspector.remember_values(),
            _ => inspector.forget_values(),
        }
        signals::heed_timer(motion != Motion::Instruction);
        motion
    }

    pub(super) fn announce_stop(
        &self,
        frame: Option<&VirtualFrame>,
        inspector: &Inspector,
        cause: Cause,
        now: Moment,
        displays: Vec<Displayed>,
    ) {
        let problem = frame.and_then(|it| self.sources.untold_problem(it.source().id));
        let place = frame.map(|it| self.sources.place(it.source().id, it.span()));
        let trapped = inspector
            .frames()
            .next()
            .filter(|it| it.is_at_instruction());
        let instruction = trapped.and_then(|it| {
            let History {
                catalog, listings, ..
            } = &mut *self.history.borrow_mut();
            listings.instruction(catalog, inspector, it.code(), it.pc())
        });
        let notes = cause.note.into_iter().chain(problem);
        self.link.announce(Event::Stopped(Box::new(Stop {
            reason: cause.reason,
            moment: now.to_string(),
            code: cause.code,
            frame: frame.map(|it| self.sources.frame(it)),
            deopt: cause.deopt,
            exception: cause.exception,
            changes: cause.changes,
            breakpoint: cause.breakpoint,
            note: notes.reduce(|a, b| format!("{a}; {b}")),
            displays,
            instruction,
            excerpt: place.map(|it| describe::excerpt(&it.source, it.span)),
        })));
    }
}

impl Observer for Debugger {
    fn event_at(&self, clock: u64, event: &records::Event) {
        if self.link.is_cut() {
            return;
        }
        let is_followed = self.link.log.shared.launch.sends_jit_events;
        if let Some(event) = self.history.borrow_mut().observe(event, is_followed) {
            self.link.announce(Event::Jit(event));
        }
        self.heed(self.link.log.observe(Tick(clock), event));
    }

    fn original(&self, script: SourceId) -> Option<Rc<dyn Original>> {
        let sources = self.sources.clone();
        let is_mapped = !sources.originals(script).is_empty();
        is_mapped.then(|| Rc::new(Mapped { sources, script }) as _)
    }

    fn source_ready(&self, inspector: &mut Inspector, source: SourceId) {
        if let Some(mut plan) = self.plan() {
            plan.breakpoints
                .bind_new_source(&self.sources, inspector, &inspector.source(source));
            self.embark(&mut plan, inspector);
            self.arm(&mut plan, inspector);
            // A script that evaluates many small texts must not get a checkpoint for each.
            if inspector.source(source).text.len() >= LARGE_SOURCE {
                self.keep_pace(&mut plan, inspector, false);
            }
        }
    }

    fn stop_site(&self, inspector: &mut Inspector) {
        let Some(mut plan) = self.meet(inspector, Phase::Statement, |_| StopReason::Step.into())
        else {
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
            && self.stop(
                &mut plan,
                inspector,
                self.first_reason().into(),
                Phase::Entry,
            ) != Some(Motion::Continue);
        let (watched, has_ended) = match is_entry {
            true => (None, false),
            false => plan.breakpoints.check_watches(&self.link, inspector),
        };
        if has_ended {
            self.arm(&mut plan, inspector);
        }
        let hit = plan.breakpoints.pass(&self.link, inspector, &frame);
        self.report_logs(&plan, inspector);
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
            self.stop(&mut plan, inspector, cause, Phase::Statement);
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
        self.end(inspector, status);
    }

    fn halted(&self, inspector: &mut Inspector) {
        let halt = self.link.log.journal.why_halted(Tick(inspector.clock()));
        self.halt(inspector, halt);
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
        drop(plan);
        let Some(mut plan) =
            self.meet(inspector, Phase::Throw, |it| exception_cause(it, exception))
        else {
            return;
        };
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
            let cause = Cause {
                breakpoint,
                note,
                ..exception_cause(inspector, exception)
            };
            self.stop(&mut plan, inspector, cause, Phase::Throw);
        }
    }

    fn uncaught(&self, exception: Value) {
        if let Some(trial) = &*self.link.trial.borrow() {
            trial.uncaught(exception);
        }
    }

    fn idle(&self, inspector: &mut Inspector) {
        if let Some(mut plan) = self
            .plan()
            .filter(|it| it.goal.is_lost() && !it.travel.is_on_errand())
        {
            plan.goal = Goal::Anywhere(StopReason::Step);
            self.arm(&mut plan, inspector);
        }
    }

    fn interrupted(&self, inspector: &mut Inspector) {
        self.link.end_trial(Fate::Unknown);
        let Some(mut plan) = self.plan() else {
            return;
        };
        self.keep_pace(&mut plan, inspector, true);
        drop(plan);
        inspector.vm().consult_host();
        let phase = poll_phase(inspector);
        let plan = self.meet(inspector, phase, |_| StopReason::Interrupt.into());
        let Some(mut plan) = plan.filter(|_| signals::is_interrupted()) else {
            return;
        };
        let innermost = visible_frames(inspector).next();
        if inspector.is_idle() || innermost.is_some_and(|frame| frame.offset().is_some()) {
            self.stop(&mut plan, inspector, StopReason::Interrupt.into(), phase);
        } else {
            // A frame in its prologue has no variables yet. Its first statement is a better place.
            plan.is_interrupting = true;
            self.arm(&mut plan, inspector);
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
        let (phase, _) = phases(deopt);
        let Some(mut plan) = self.meet(inspector, phase, |_| deopt_cause(deopt)) else {
            return;
        };
        let is_caught = plan
            .breakpoints
            .hit_catchpoint(BreakpointKind::Deopt)
            .is_some();
        let is_met = deopt.kind == DeoptKind::Eager && plan.goal.meets_guard(inspector);
        if is_caught || is_met && !self.is_skipped(&plan, inspector) {
            self.stop(&mut plan, inspector, deopt_cause(deopt), phase);
        }
    }

    fn deopted(&self, inspector: &mut Inspector, deopt: &Deopt) {
        let (_, phase) = phases(deopt);
        if let Some(mut plan) = self.meet(inspector, phase, |_| StopReason::Step.into())
            && std::mem::take(&mut plan.awaits_rebuilt_frames)
        {
            self.stop(&mut plan, inspector, StopReason::Step.into(), phase);
        }
    }
}
