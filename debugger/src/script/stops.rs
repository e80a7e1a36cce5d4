//! The engine's observer: decides at each of its hooks whether the script stops, and holds it there.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use hotstep_bytecode::{Op, SourceId};
use hotstep_engine::{Inspector, Observer, StopFilter, StopPoint, VirtualFrame};
use hotstep_messages::{BreakpointId, DeoptCause, Event, Exit, Motion, Stop, StopReason};
use hotstep_records::{self as records, Deopt, DeoptKind};

use super::breakpoints::Breakpoints;
use super::commands::{Dialogue, Paused};
use super::describe;
use super::evaluate::Evaluator;
use super::history::History;
use super::link::Link;
use super::stepping::{Goal, is_in_visible_code, visible_frames};
use crate::process::signals;

pub struct Debugger {
    link: Rc<Link>,
    sends_jit_events: bool,
    history: RefCell<History>,
    plan: RefCell<Plan>,
}

/// All that decides where the script stops next.
struct Plan {
    breakpoints: Breakpoints,
    goal: Goal,
    /// The user has stepped on from a deopt, whose baseline frames are the next thing to see.
    awaits_rebuilt_frames: bool,
}

/// What the engine is doing at a stop.
#[derive(Clone, Copy)]
enum Phase {
    Entry,
    Site,
    Deopting(DeoptKind),
    Deopted(DeoptKind),
    Poll,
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
        }
    }
}

struct Cause {
    reason: StopReason,
    breakpoint: Option<BreakpointId>,
    deopt: Option<DeoptCause>,
    note: Option<String>,
}

impl From<StopReason> for Cause {
    fn from(reason: StopReason) -> Cause {
        Cause {
            reason,
            breakpoint: None,
            deopt: None,
            note: None,
        }
    }
}

impl Plan {
    fn arm(&self, inspector: &mut Inspector) {
        let mut filter = StopFilter {
            debugger_statements: true,
            ..StopFilter::default()
        };
        self.breakpoints.arm(&mut filter);
        self.goal.arm(&mut filter);
        inspector.set_stop_filter(filter);
    }
}

impl Debugger {
    pub fn new(link: Rc<Link>, sends_jit_events: bool) -> Debugger {
        let goal = Goal::Anywhere(StopReason::Entry);
        let plan = Plan {
            breakpoints: Breakpoints::default(),
            goal,
            awaits_rebuilt_frames: false,
        };
        Debugger {
            link,
            sends_jit_events,
            history: RefCell::default(),
            plan: RefCell::new(plan),
        }
    }

    /// Says that the script has ended, and answers what can still be asked until the front end goes.
    pub fn outlive_script(&self, code: i32) -> ! {
        self.link
            .announce(Event::Exited(Exit { code, signal: None }));
        Dialogue::new(
            &self.link,
            &self.history,
            &mut self.plan.borrow_mut().breakpoints,
            None,
        )
        .until_resumed();
        unreachable!("a script that has ended is never resumed");
    }

    /// `None` in a throwaway copy of the process.
    fn plan(&self) -> Option<RefMut<'_, Plan>> {
        (!self.link.is_cut()).then(|| self.plan.borrow_mut())
    }

    /// Returns how the user goes on, once the sites are armed for that.
    fn stop(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        cause: Cause,
        phase: Phase,
    ) -> Option<Motion> {
        let frames: Vec<_> = visible_frames(inspector).collect();
        let frame = frames.first()?;
        let offset = frame.offset().map_or(0, |offset| offset.0);
        let Cause {
            reason,
            breakpoint,
            deopt,
            note,
        } = cause;
        self.link.announce(Event::Stopped(Box::new(Stop {
            reason,
            moment: format!(
                "{}.{}.{offset}.{}",
                inspector.clock(),
                frames.len(),
                phase.rank()
            ),
            frame: describe::frame(frame),
            deopt,
            breakpoint,
            note,
            excerpt: describe::excerpt(frame.source(), frame.span()),
        })));
        let is_at_guard = matches!(
            phase,
            Phase::Deopting(DeoptKind::Eager) | Phase::Deopted(DeoptKind::Eager)
        ) && is_in_visible_code(inspector);
        let paused = Paused {
            inspector,
            frames: &frames,
            selected: 0,
            is_at_guard,
        };
        let dialogue = Dialogue::new(
            &self.link,
            &self.history,
            &mut plan.breakpoints,
            Some(paused),
        );
        let (motion, selected) = dialogue.until_resumed();
        plan.goal = Goal::of(motion, &frames, selected);
        plan.arm(inspector);
        Some(motion)
    }

    /// Counts a hit for each breakpoint here whose condition does not rule it out, and names the first.
    fn hit_breakpoints(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        frame: &VirtualFrame,
    ) -> Option<Cause> {
        let point = StopPoint {
            function: frame.function(),
            offset: frame.offset()?,
        };
        let mut first = None;
        for breakpoint in plan.breakpoints.at(point) {
            let holds = match &breakpoint.condition {
                Some(condition) => Evaluator {
                    link: &self.link,
                    inspector,
                    frame,
                }
                .test(condition),
                None => Ok(true),
            };
            let note = match holds {
                Ok(false) => continue,
                Ok(true) => None,
                Err(_) if signals::is_interrupted() => {
                    return first.or(Some(StopReason::Interrupt.into()));
                }
                Err(why) => Some(format!("the condition failed: {why}")),
            };
            breakpoint.hits += 1;
            first.get_or_insert(Cause {
                breakpoint: Some(breakpoint.id),
                note,
                ..StopReason::Breakpoint.into()
            });
        }
        first
    }
}

impl Observer for Debugger {
    fn event(&self, event: &records::Event) {
        if !self.link.is_cut()
            && let Some(event) = self.history.borrow_mut().observe(event)
            && self.sends_jit_events
        {
            self.link.announce(Event::Jit(event));
        }
    }

    fn source_ready(&self, inspector: &mut Inspector, source: SourceId) {
        if let Some(mut plan) = self.plan() {
            plan.breakpoints
                .bind_new_source(inspector, &inspector.source(source));
            plan.arm(inspector);
        }
    }

    fn stop_site(&self, inspector: &mut Inspector) {
        let Some(mut plan) = self.plan() else {
            return;
        };
        // The entry lies before the first statement, so `continue` still meets a breakpoint or `debugger` there.
        if matches!(plan.goal, Goal::Anywhere(StopReason::Entry))
            && self.stop(&mut plan, inspector, StopReason::Entry.into(), Phase::Entry)
                != Some(Motion::Continue)
        {
            return;
        }
        let frame = inspector
            .frames()
            .next()
            .expect("a stop site is in a frame");
        let cause = self
            .hit_breakpoints(&mut plan, inspector, &frame)
            .or_else(|| (frame.op() == Some(Op::Debugger)).then(|| StopReason::Debugger.into()))
            .or_else(|| plan.goal.reached(inspector).map(Cause::from));
        if let Some(cause) = cause {
            self.stop(&mut plan, inspector, cause, Phase::Site);
        }
    }

    fn interrupted(&self, inspector: &mut Inspector) {
        let Some(mut plan) = self.plan().filter(|_| signals::is_interrupted()) else {
            return;
        };
        if visible_frames(inspector)
            .next()
            .is_some_and(|frame| frame.offset().is_some())
        {
            self.stop(
                &mut plan,
                inspector,
                StopReason::Interrupt.into(),
                Phase::Poll,
            );
        } else {
            // A frame in its prologue has no variables yet. Its first statement is a better place.
            plan.goal = Goal::Anywhere(StopReason::Interrupt);
            plan.arm(inspector);
        }
    }

    fn deopting(&self, inspector: &mut Inspector, deopt: &Deopt) {
        let Some(mut plan) = self.plan() else {
            return;
        };
        let is_caught = plan
            .breakpoints
            .deopt_catcher()
            .map(|catcher| catcher.hits += 1)
            .is_some();
        if is_caught || (deopt.kind == DeoptKind::Eager && plan.goal.meets_guard(inspector)) {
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
