//! The script's side of moving about in a run: see [`crate::time`] for the director's.
//!
//! Every hook of the debugger begins here. A process may have *appointments*, moments at which it must repeat an edit,
//! bind a watchpoint or end an errand. It runs at full speed until one is near, and then looks at every moment.

mod checkpoint;
mod ending;
mod errand;
pub mod lineage;
pub mod log;
pub mod pursuit;
mod requests;
pub mod saved;

use std::cell::RefMut;
use std::time::Duration;

use hotstep_engine::{Inspector, StopFilter};
use hotstep_messages::{Event, Moment, Motion, Phase, StopReason};
use hotstep_trace::{Progress, Tick};

use self::checkpoint::Pace;
use self::errand::{Mission, Turn};
pub use self::requests::{Asking, has_kept_inputs};
use super::moments::moment_at;
use super::stepping::{Goal, visible_frames};
use super::stops::{Debugger, Plan};
use super::triggers::Cause;
use crate::process::{family, signals};
use crate::time::STRETCH;
use crate::time::protocol::{Errand, Job, Order, Report};

/// How many ticks before an appointment every site is armed. Only a real call or a loop can be interrupted, and while
/// a deep stack unwinds, inlined calls tick without either.
const MARGIN: u64 = 50_000;
/// On the way to a place, and after a large file is parsed, a checkpoint is worth leaving after this much CPU time.
const WORTH_SKIPPING: Duration = Duration::from_millis(15);

#[derive(Default)]
pub struct Travel {
    /// The first job waits here for the engine's first hook.
    job: Option<Job>,
    mission: Option<Mission>,
    pace: Pace,
    /// From this tick on, every moment is looked at.
    near: Option<u64>,
    /// From this tick on, the sites must be armed anew.
    alarm: Option<u64>,
}

impl Travel {
    pub fn new(job: Job) -> Travel {
        Travel {
            job: Some(job),
            ..Travel::default()
        }
    }

    fn set_alarm(&self, inspector: &mut Inspector) {
        let epoch = self.mission.as_ref().and_then(Mission::next_epoch);
        inspector.interrupt_at(
            self.alarm
                .into_iter()
                .chain(epoch)
                .min()
                .unwrap_or(u64::MAX),
        );
    }

    pub fn is_on_errand(&self) -> bool {
        self.mission.is_some()
    }

    /// Whether `debugger;` is a place to stop.
    pub fn heeds_debugger(&self) -> bool {
        self.mission.as_ref().is_none_or(Mission::seeks_stops)
    }
}

impl Debugger {
    /// Adds what appointments and errands need.
    pub(super) fn arm_travel(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        filter: &mut StopFilter,
    ) {
        let (clock, travel) = (inspector.clock(), &mut plan.travel);
        let appointments = [
            self.link.log.next_edit().map(|(moment, _)| moment),
            plan.breakpoints.arm_unbound(inspector, filter),
            travel.mission.as_ref().and_then(Mission::next_anchor),
        ];
        let next = appointments.into_iter().flatten().map(|it| it.tick).min();
        let (mut alarms, mut near) = (Vec::new(), None);
        match next {
            Some(tick) if clock + MARGIN >= tick => {
                filter.open_all();
                near = Some(tick);
            }
            _ => alarms.extend(next.map(|tick| tick - MARGIN)),
        }
        if let Some(mission) = &mut travel.mission {
            mission.arm(inspector, filter);
            alarms.extend(mission.after.map(|tick| tick.saturating_sub(MARGIN)));
            near = near.into_iter().chain(mission.last_tick()).min();
            if let Errand::Prepare { from, .. } = mission.errand {
                // Checkpoints get denser towards the place, for the steps that will follow.
                let left = from.saturating_sub(clock);
                alarms.push(from - if left > MARGIN { left / 4 } else { 0 });
            }
        }
        (travel.near, travel.alarm) = (near, alarms.into_iter().chain(near).min());
        travel.set_alarm(inspector);
    }

    /// Begins a job, in a process that is new or has just been forked from a checkpoint.
    fn adopt(&self, plan: &mut Plan, inspector: &mut Inspector, job: Job) {
        signals::set_command_number(job.command_number);
        family::set_timer(STRETCH);
        signals::heed_timer(true);
        if !matches!(job.errand, Errand::Begin) {
            let mission = Mission::new(inspector, job);
            let used = mission.plan.only(|it| mission.uses(it.kind));
            let pace = std::mem::take(&mut plan.travel.pace);
            *plan = Plan::new(used.for_errand(&self.sources, inspector), Travel::default());
            (plan.goal, plan.travel.pace) = (mission.goal(), pace);
            plan.travel.mission = Some(mission);
            self.link.mute(true);
        }
        self.engage(plan, inspector);
        self.arm(plan, inspector);
        inspector.vm().consult_host();
    }

    /// Begins an errand's work, if its time has come.
    fn engage(&self, plan: &mut Plan, inspector: &Inspector) {
        if let Some(mission) = &mut plan.travel.mission
            && (mission.after)
                .take_if(|after| inspector.clock() + MARGIN >= *after)
                .is_some()
        {
            plan.goal = mission.goal();
        }
    }

    /// For the first hook of a process.
    pub(super) fn embark(&self, plan: &mut Plan, inspector: &mut Inspector) {
        if let Some(job) = plan.travel.job.take() {
            self.adopt(plan, inspector, job);
        }
    }

    /// For a hook at which the process can be copied: an interrupt, or else a source that is ready.
    pub(super) fn keep_pace(&self, plan: &mut Plan, inspector: &mut Inspector, is_interrupt: bool) {
        let (log, clock, travel) = (&self.link.log, inspector.clock(), &mut plan.travel);
        let is_alarm = is_interrupt && travel.alarm.is_some_and(|it| it <= clock);
        let job = match travel.mission.as_ref().map(|it| &it.errand) {
            Some(&Errand::Prepare { before, .. }) if clock >= before => {
                log.conclude(&Report::Overshot)
            }
            Some(&Errand::Prepare { from, .. }) if clock >= from => {
                Some(travel.pace.become_checkpoint(log, inspector))
            }
            None | Some(Errand::Prepare { .. }) => {
                if is_interrupt && signals::take_timer() {
                    let function = visible_frames(inspector)
                        .next()
                        .map(|it| it.name().to_owned());
                    let end = Progress {
                        tick: Tick(clock),
                        function,
                    };
                    log.tell(|news| news.stretch = Some((end, log.collections.take())));
                }
                let is_near = !is_interrupt || is_alarm && travel.mission.is_some();
                let is_due =
                    travel.pace.is_due() || is_near && travel.pace.has_run_for(WORTH_SKIPPING);
                (is_due && has_kept_inputs(&self.link))
                    .then(|| travel.pace.leave_checkpoint(log, inspector))
                    .flatten()
            }
            Some(_) => None,
        };
        match job {
            Some(job) => self.adopt(plan, inspector, job),
            None if is_alarm => {
                self.engage(plan, inspector);
                self.arm(plan, inspector);
            }
            None => {}
        }
    }

    /// Keeps any appointment with this moment, and gives the plan if the hook is to go on. If an errand lands here, the
    /// script stops, for the reason that it was given or else for `cause`.
    pub(super) fn meet(
        &self,
        inspector: &mut Inspector,
        phase: Phase,
        cause: impl FnOnce(&mut Inspector) -> Cause,
    ) -> Option<RefMut<'_, Plan>> {
        let mut plan = self.plan()?;
        if !self.has_arrived(&mut plan, inspector, phase) {
            return Some(plan);
        }
        let cause = cause(inspector);
        self.stop(&mut plan, inspector, cause, phase);
        None
    }

    /// As [`Debugger::meet`], but it only says whether an errand lands here.
    pub(super) fn has_arrived(
        &self,
        plan: &mut Plan,
        inspector: &mut Inspector,
        phase: Phase,
    ) -> bool {
        let (log, travel) = (&self.link.log, &plan.travel);
        let is_near =
            phase == Phase::End || travel.near.is_some_and(|tick| inspector.clock() >= tick);
        let is_followed = travel.mission.as_ref().is_some_and(|it| it.follows(phase));
        if !(is_near || is_followed || plan.breakpoints.has_unbound()) {
            return false;
        }
        let mut has_changed = log.has_edits_to_come() && self.repeat_edits(inspector, phase);
        let now = moment_at(inspector, phase);
        if plan.breakpoints.has_unbound() {
            has_changed |= self.pursue(plan, inspector, now);
            let stack: Vec<_> = visible_frames(inspector).collect();
            has_changed |= plan
                .breakpoints
                .bind_watches(&self.link, inspector, &stack, now);
        }
        let breakpoints = &mut plan.breakpoints;
        let is_watching = breakpoints.all().any(|it| {
            it.watch.is_some() || it.trail.as_ref().is_some_and(|it| it.lineage.is_object())
        });
        let changes =
            |inspector: &mut Inspector| breakpoints.check_watches(&self.link, inspector).0;
        let mission = plan.travel.mission.as_mut();
        match mission.map_or(Turn::Usual, |it| {
            it.meet(log, inspector, now, is_watching.then_some(changes))
        }) {
            Turn::Arrive => {
                plan.breakpoints.check_watches(&self.link, inspector);
                plan.goal = Goal::Nowhere;
                return true;
            }
            Turn::Rearm => has_changed = true,
            Turn::NewEpoch => plan.travel.set_alarm(inspector),
            Turn::Usual => {}
        }
        if has_changed {
            self.arm(plan, inspector);
        }
        false
    }

    /// Returns whether there were any.
    fn repeat_edits(&self, inspector: &mut Inspector, phase: Phase) -> bool {
        let (log, mut any) = (&self.link.log, false);
        while let Some((moment, edit)) = log.next_edit()
            && let now = moment_at(inspector, phase)
            && moment <= now
        {
            let frame = visible_frames(inspector).nth(edit.frame as usize);
            let assign = || inspector.assign(frame.as_ref(), &edit.target, &edit.expression);
            if !log.edit(|| now.is_beside(moment) && { assign }().is_ok()) {
                let how = format!(
                    "`set {}` cannot be repeated at {moment}",
                    edit.target.escape_debug()
                );
                self.diverge(Tick(now.tick), how);
            }
            any = true;
        }
        any
    }

    /// For a place at which the script would stop. On an errand that goes on, gives the motion with which it does.
    /// Otherwise the user is to see the stop, and `cause` may have become that which the errand was given.
    pub(super) fn intercept(
        &self,
        plan: &mut Plan,
        inspector: &Inspector,
        now: Moment,
        cause: &mut Cause,
    ) -> Option<Motion> {
        let (log, mission) = (&self.link.log, plan.travel.mission.as_mut()?);
        if !(mission.has_landed || now.phase == Phase::Entry) {
            if matches!(mission.errand, Errand::Hits { .. }) && cause.reason != StopReason::Debugger
            {
                let frame = visible_frames(inspector)
                    .next()
                    .map(|it| self.sources.frame(&it));
                let changes = cause
                    .changes
                    .iter()
                    .map(|it| format!("; {} is {}", it.expression, it.new));
                let text = frame
                    .iter()
                    .map(ToString::to_string)
                    .chain(changes)
                    .collect();
                log.report(&Report::Hit(now, text), None);
            }
            return Some(mission.note(log, inspector, now, cause.clone()));
        }
        let mission = plan.travel.mission.take()?;
        if let Errand::Land(place) = mission.errand
            && let Some(given) = place.cause.filter(|_| now.phase != Phase::End)
        {
            *cause = given;
        }
        let bound = std::mem::take(&mut plan.breakpoints);
        plan.breakpoints = mission.plan.restore(&self.sources, inspector, bound);
        self.sources.told.replace(mission.plan.told);
        log.report(&Report::Arrived, None);
        if !matches!(log.next_order().0, Order::Go) {
            family::leave();
        }
        self.link.mute(false);
        None
    }

    /// For a stop site, after its logpoints have had their say.
    pub(super) fn report_logs(&self, plan: &Plan, inspector: &Inspector) {
        for text in self.link.take_muted_logs() {
            if plan.travel.is_on_errand() {
                let now = moment_at(inspector, Phase::Statement);
                self.link.log.report(&Report::Hit(now, text), None);
            }
        }
    }

    /// The script halts at its next call or loop iteration.
    pub(super) fn diverge(&self, tick: Tick, how: String) {
        self.link
            .log
            .journal
            .halt(hotstep_replay::Halt::Diverged { tick, how });
        signals::interrupt_engine();
    }

    pub(super) fn heed(&self, verdict: Option<hotstep_replay::Verdict>) {
        match verdict {
            Some(hotstep_replay::Verdict::Diverged(tick, how)) => self.diverge(tick, how),
            Some(hotstep_replay::Verdict::Differs(text)) => {
                self.link.announce(Event::Notice { text })
            }
            None => {}
        }
    }

    /// The reason for the stop at the script's first statement.
    pub(super) fn first_reason(&self) -> StopReason {
        match self.link.log.shared.launch.recording {
            Some(_) => StopReason::Start,
            None => StopReason::Entry,
        }
    }
}
