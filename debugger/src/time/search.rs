//! Finding the last place to stop before the present, and landing there.
//!
//! Armed sites slow a script a hundredfold. So a search looks at a few ticks first, and at more only if it must; and it
//! begins each look from a checkpoint that was brought up close at full speed.

use hotstep_messages::{Moment, StopReason};

use super::crew::Base;
use super::protocol::{Errand, Finding, Found, Job, Report, Wanted};
use super::{Director, Runner};
use crate::script::SavedPlan;

/// In ticks. Only calls that are not inlined and loops can be interrupted, so a checkpoint may come somewhat late.
const FIRST_SPAN: u64 = 64;
const GROWTH: u64 = 16;
/// A checkpoint that is this many spans away is as good as a new one.
const TOLERANCE: u64 = 8;

fn unexpected() -> String {
    "the replay has missed the place that it was to reach".to_owned()
}

impl Director {
    /// A base from which every moment of `tick` is still to come, about `span` ticks before it.
    fn approach(&mut self, tick: u64, mut span: u64) -> Result<Base, String> {
        loop {
            let base = self.checkpoints.before(tick);
            if tick - base.unwrap_or(0) <= span.saturating_mul(TOLERANCE) {
                return Ok(base);
            }
            let (from, before) = (tick - span, tick);
            let job = self.job(Errand::Prepare { from, before }, None, u64::MAX);
            match self.send_on(base, job)? {
                (Runner { copy, .. }, Report::Prepared(waiting)) => {
                    (self.checkpoints).add(waiting, copy.channel, waiting.pid, &self.annals);
                    return Ok(Some(waiting.tick));
                }
                _ => span = span.saturating_mul(GROWTH),
            }
        }
    }

    /// The job for an errand that works from `base` on with the plan's watchpoints, and the base that it must begin at.
    ///
    /// A copy cannot be told which variable is watched by its address. It must pass the watchpoint's anchor.
    fn brief(
        &mut self,
        base: Base,
        errand: Errand,
        plan: &mut SavedPlan,
    ) -> Result<(Base, Job), String> {
        let after = base.unwrap_or(0);
        if plan
            .anchors()
            .any(|it| !it.is_birth && it.moment.tick > after)
        {
            let job = self.job(Errand::Scout, Some(plan), after);
            let (_, Report::Anchors(anchors)) = self.send_on(base, job)? else {
                return Err(unexpected());
            };
            plan.move_anchors(anchors);
        }
        let earliest = plan.anchors().map(|it| it.moment.tick).min();
        let base = earliest.map_or(base, |tick| base.min(self.checkpoints.before(tick)));
        Ok((base, self.job(errand, Some(plan), after)))
    }

    fn scan(&mut self, base: Base, errand: Errand, plan: &mut SavedPlan) -> Result<Found, String> {
        let (base, job) = self.brief(base, errand, plan)?;
        match self.send_on(base, job)? {
            (_, Report::Found(found)) => Ok(*found),
            _ => Err(unexpected()),
        }
    }

    /// As [`Director::search`]. But an object may have been written before the variables of its watchpoint had it.
    pub fn search_back(
        &mut self,
        wanted: &Wanted,
        present: Moment,
        plan: &mut SavedPlan,
    ) -> Result<Option<Finding>, String> {
        let found = self.search(wanted, present, plan)?;
        let other = plan.by_objects(found.as_ref());
        let Some(mut other) = other.filter(|_| matches!(wanted, Wanted::Stops)) else {
            return Ok(found);
        };
        let mut further = self.search(wanted, present, &mut other)?;
        let is_write = |it: &Option<Finding>| {
            let cause = it.as_ref().and_then(|it| it.cause.as_ref());
            cause.is_some_and(|it| it.reason == StopReason::Watchpoint)
        };
        if !is_write(&further)
            || further.as_ref().map(|it| it.moment) == found.as_ref().map(|it| it.moment)
        {
            return Ok(found);
        }
        if let Some(cause) = further.iter_mut().flat_map(|it| &mut it.cause).next() {
            let note = "the watchpoint now follows the object, which is older than its variables";
            cause.note.get_or_insert(note.to_owned());
        }
        *plan = other;
        Ok(further)
    }

    /// `None` if there is no such place before the `present`, but for the start.
    fn search(
        &mut self,
        wanted: &Wanted,
        present: Moment,
        plan: &mut SavedPlan,
    ) -> Result<Option<Finding>, String> {
        let (mut until, mut tick, mut span) = (present, present.tick, FIRST_SPAN);
        loop {
            let base = self.approach(tick, span)?;
            let errand = Errand::Scan {
                wanted: wanted.clone(),
                until,
                present,
            };
            let Found { stop, change } = self.scan(base, errand, plan)?;
            let mut write = None;
            change.iter().for_each(|it| plan.note_change(it));
            if let Some(Finding { moment, cause, .. }) = change {
                let before = self.search(&Wanted::Statement, moment, &mut SavedPlan::default())?;
                write = before.map(|it| Finding { cause, ..it });
            }
            let latest = stop.into_iter().chain(write).max_by_key(|it| it.moment);
            let (None, Some(searched)) = (&latest, base) else {
                return Ok(latest);
            };
            (tick, span) = (searched, span.saturating_mul(GROWTH));
            // A watchpoint was not in force before its anchor.
            let anchors = plan.anchors().filter(|it| !it.is_birth).map(|it| it.moment);
            until = present.min(anchors.fold(Moment::end_of(searched), Moment::max));
            // A coroutine is known only by its frame at the present, so each scan must run that far.
            if matches!(wanted, Wanted::Coroutine { .. }) {
                (until, tick) = (present, tick.saturating_sub(present.tick - tick));
            }
        }
    }

    /// `tick` is that at which the deopt is known to come, if it is.
    pub fn find_deopt(
        &mut self,
        number: u64,
        tick: Option<u64>,
    ) -> Result<Option<Finding>, String> {
        let base = tick.and_then(|tick| self.checkpoints.before(tick));
        let (wanted, until) = (
            Wanted::Deopt(number),
            self.annals.frontier.max(Moment::end_of(tick.unwrap_or(0))),
        );
        let job = self.job(
            Errand::Scan {
                wanted,
                until,
                present: until,
            },
            None,
            u64::MAX,
        );
        match self.send_on(base, job)? {
            (_, Report::Found(found)) => Ok(found.stop),
            _ => Err(unexpected()),
        }
    }

    /// Puts a process at that place, or else at the start, in the place of the one that the user sees.
    pub fn land(&mut self, place: Option<Finding>, plan: &mut SavedPlan) -> Result<(), String> {
        // A step from the start passes over the first statement's own stop, and so does a step back.
        let is_start = |place: &Finding| {
            let is_step = place
                .cause
                .as_ref()
                .is_none_or(|it| it.reason == StopReason::Step);
            self.annals.entry.is_some_and(|entry| {
                place.moment <= entry
                    || is_step && place.cause.is_some() && place.moment.is_beside(entry)
            })
        };
        let place = place.filter(|it| !is_start(it)).unwrap_or_else(|| Finding {
            cause: Some(StopReason::Start.into()),
            ..Moment::start_of(0).into()
        });
        let base = self.approach(place.moment.tick, FIRST_SPAN)?;
        let (base, job) = self.brief(base, Errand::Land(place), plan)?;
        let (runner, Report::Arrived) = self.send_on(base, job)? else {
            return Err(unexpected());
        };
        self.hand_over(runner);
        Ok(())
    }
}
