//! What a copy of the script's process does for the director, unseen by the user.
//!
//! The debugger's hooks run as ever, with some of the user's breakpoints and a goal of the errand's. Only, where the
//! script would stop, the errand takes a note and the script goes on.

use hotstep_engine::{Inspector, Rooted, StopFilter, VirtualFrame};
use hotstep_messages::{BreakpointId, BreakpointKind, Moment, Motion, Phase, StopReason};
use rustc_hash::FxHashMap;

use super::lineage::Scout;
use super::log::Log;
use super::saved::SavedPlan;
use crate::script::stepping::{Goal, visible_frames};
use crate::script::triggers::Cause;
use crate::time::protocol::{Errand, Finding, Found, Job, Report, Wanted};

pub struct Mission {
    pub errand: Errand,
    /// See [`Job::after`]. It is `None` once the work has begun.
    pub after: Option<u64>,
    pub plan: SavedPlan,
    found: Found,
    /// The last stop point of each activation of a coroutine, by the address of its saved frame, which `kept` holds.
    resumed: FxHashMap<u64, Finding>,
    kept: Rooted,
    scouts: Vec<(BreakpointId, Scout)>,
    has_sighted: bool,
    /// It has landed, and the next stop is the user's.
    pub has_landed: bool,
}

/// What an errand makes of a moment.
pub enum Turn {
    /// The hook goes on as usual.
    Usual,
    /// The sites must be armed anew first.
    Rearm,
    /// The alarm must be set anew first.
    NewEpoch,
    /// The user is to see this moment.
    Arrive,
}

impl Mission {
    pub fn new(inspector: &mut Inspector, job: Job) -> Mission {
        let plan = job.plan.unwrap_or_default();
        let watches = plan
            .watches()
            .filter(|_| matches!(job.errand, Errand::Scout));
        let scout = |(id, text, lineage)| Some((id, Scout::new(inspector, text, lineage)?));
        let scouts = watches.filter_map(scout).collect();
        Mission {
            errand: job.errand,
            after: Some(job.after),
            plan,
            found: Found::default(),
            resumed: FxHashMap::default(),
            kept: inspector.vm().list(),
            scouts,
            has_sighted: false,
            has_landed: false,
        }
    }

    pub fn seeks_start(&self) -> bool {
        matches!(&self.errand, Errand::Land(place) if place.cause.as_ref().is_some_and(|it| it.reason == StopReason::Start))
    }

    pub fn seeks_stops(&self) -> bool {
        matches!(&self.errand, Errand::Scan { wanted, .. } if !matches!(wanted, Wanted::Deopt(_)))
    }

    /// Whether breakpoints of this kind are in force. Watchpoints must follow their variables all the way.
    pub fn uses(&self, kind: BreakpointKind) -> bool {
        use BreakpointKind::{Display, Log, Skip, Watch};
        match &self.errand {
            Errand::Begin | Errand::Prepare { .. } | Errand::Scout | Errand::Probe(_) => false,
            Errand::Hits { .. } => true,
            Errand::Land(_) => matches!(kind, Watch | Skip),
            Errand::Scan { .. } => !matches!(kind, Display | Log),
        }
    }

    pub fn goal(&self) -> Goal {
        match &self.errand {
            _ if self.seeks_start() => Goal::Anywhere(StopReason::Entry),
            _ if self.after.is_some() => Goal::Nowhere,
            Errand::Scan { wanted, .. } => match wanted {
                Wanted::Step | Wanted::Statement => Goal::Anywhere(StopReason::Step),
                Wanted::Within {
                    calls,
                    meets_guards,
                } => Goal::retraced(calls.clone(), *meets_guards),
                _ => Goal::Nowhere,
            },
            _ => Goal::Nowhere,
        }
    }

    /// The tick from which every moment must be looked at.
    pub fn last_tick(&self) -> Option<u64> {
        match &self.errand {
            _ if self.seeks_start() => None,
            Errand::Scan { until, .. } | Errand::Hits { until } => Some(until.tick),
            Errand::Land(place) => Some(place.moment.tick),
            Errand::Scout => Some(self.next_anchor().map_or(0, |it| it.tick)),
            Errand::Probe(probe) => Some(probe.anchor.moment.tick),
            Errand::Begin | Errand::Prepare { .. } => None,
        }
    }

    pub fn next_epoch(&self) -> Option<u64> {
        match &self.errand {
            Errand::Probe(probe) => probe.alarm(),
            _ => None,
        }
    }

    /// A scout or a probe must not miss it.
    pub fn next_anchor(&self) -> Option<Moment> {
        if let Errand::Probe(probe) = &self.errand {
            return Some(probe.anchor.moment);
        }
        let scouts = self.scouts.iter().filter(|(_, it)| !it.is_done);
        scouts.map(|(_, it)| it.anchor.moment).min()
    }

    pub fn arm(&mut self, inspector: &Inspector, filter: &mut StopFilter) {
        let is_late = self.last_tick().is_some_and(|it| inspector.clock() > it);
        match &self.errand {
            _ if self.after.is_some() || self.seeks_start() => {}
            Errand::Land(place) => match place.function.filter(|_| !is_late) {
                Some(function) => filter.open_function(function),
                None => filter.open_all(),
            },
            Errand::Scan {
                wanted: Wanted::Coroutine { functions, .. },
                ..
            } => {
                functions.iter().for_each(|&it| filter.open_function(it));
            }
            Errand::Probe(probe) if probe.close_until.is_some() => filter.open_all(),
            Errand::Scout if !self.has_sighted => filter.open_all(),
            _ => {}
        }
        if is_late && (!filter.vigils.is_empty() || self.plan.anchors().next().is_some()) {
            filter.open_all();
        }
        self.scouts
            .iter_mut()
            .for_each(|(_, it)| it.arm(inspector, filter));
    }

    /// Whether [`Mission::meet`] wants to know of a moment in this phase, even before the last tick.
    pub fn follows(&self, phase: Phase) -> bool {
        match &self.errand {
            Errand::Scan {
                wanted: Wanted::Deopt(_),
                ..
            } => phase != Phase::Statement,
            Errand::Scan {
                wanted: Wanted::Coroutine { .. },
                ..
            }
            | Errand::Scout => phase == Phase::Statement,
            Errand::Probe(_) => true,
            _ => false,
        }
    }

    /// Ends the process if the errand is done. `changes` tells what the watchpoints have to say here.
    pub fn meet(
        &mut self,
        log: &Log,
        inspector: &mut Inspector,
        now: Moment,
        changes: Option<impl FnOnce(&mut Inspector) -> Option<Cause>>,
    ) -> Turn {
        let is_end = now.phase == Phase::End;
        let place = |inspector: &Inspector| finding(log, inspector, now, None);
        if let Errand::Probe(probe) = &mut self.errand {
            if let Some(sighting) = probe.meet(inspector, now) {
                log.conclude(&Report::Sighted(sighting));
            }
            return match probe.close_until.take_if(|tick| now.tick > *tick) {
                Some(_) => Turn::Rearm,
                None => Turn::NewEpoch,
            };
        }
        match &self.errand {
            Errand::Begin | Errand::Probe(_) => Turn::Usual,
            Errand::Prepare { .. } if is_end => log.conclude(&Report::Overshot),
            Errand::Prepare { .. } => Turn::Usual,
            Errand::Land(place) => {
                let is_exact = now == place.moment && log.deopts() >= place.deopts;
                let is_past =
                    now > place.moment && now.phase == Phase::Statement && !self.seeks_start();
                self.has_landed = is_exact || is_past || is_end;
                match self.has_landed {
                    true => Turn::Arrive,
                    false if now.tick > place.moment.tick => Turn::Rearm,
                    false => Turn::Usual,
                }
            }
            Errand::Scout => self.scout(log, inspector, now),
            &Errand::Hits { until } if now >= until || is_end => log.conclude(&Report::Arrived),
            Errand::Hits { .. } => Turn::Usual,
            &Errand::Scan {
                wanted: Wanted::Deopt(number),
                until,
                ..
            } => {
                // A deopt on the way to a handler has no stop of its own. It is shown where the exception was thrown.
                let is_own = matches!(now.phase, Phase::Guard | Phase::Return);
                if log.deopts() == number && is_own
                    || log.deopts() < number && now.phase == Phase::Throw
                {
                    self.found.stop = Some(place(inspector));
                }
                if log.deopts() >= number || now > until || is_end {
                    self.found.stop.take_if(|_| log.deopts() < number);
                    self.conclude(log);
                }
                Turn::Usual
            }
            &Errand::Scan {
                ref wanted,
                until,
                present,
            } => {
                let is_over = now >= until || is_end;
                if let Wanted::Coroutine { frame, .. } = *wanted {
                    let frame = visible_frames(inspector).nth(if is_over { frame } else { 0 });
                    let identity = frame
                        .and_then(|it| inspector.suspendable(&it))
                        .map(|it| it.identity());
                    match identity {
                        Some(identity) if is_over => {
                            let own = self
                                .resumed
                                .remove(&identity.bits())
                                .filter(|_| now == until);
                            self.found.stop = own
                                .into_iter()
                                .chain(self.found.stop.take())
                                .max_by_key(|it| it.moment);
                        }
                        Some(identity) if now.phase == Phase::Statement => {
                            let is_new = self
                                .resumed
                                .insert(identity.bits(), place(inspector))
                                .is_none();
                            self.kept.extend(is_new.then_some(identity));
                        }
                        _ => {}
                    }
                }
                match changes.filter(|_| is_over && now <= present) {
                    // The next scan has seen no change that comes to light at its first statement.
                    Some(_) if now < present && now.phase != Phase::Statement && !is_end => {
                        return Turn::Rearm;
                    }
                    Some(changes) => {
                        let cause = changes(inspector);
                        let change = cause.map(|it| finding(log, inspector, now, Some(it)));
                        self.found.change = change.or(self.found.change.take());
                    }
                    None => {}
                }
                match is_over {
                    true => self.conclude(log),
                    false => Turn::Usual,
                }
            }
        }
    }

    fn conclude(&mut self, log: &Log) -> ! {
        log.conclude(&Report::Found(Box::new(std::mem::take(&mut self.found))))
    }

    fn scout(&mut self, log: &Log, inspector: &mut Inspector, now: Moment) -> Turn {
        let stack: Vec<VirtualFrame> = visible_frames(inspector).collect();
        let is_site = now.phase == Phase::Statement;
        let is_first = is_site && !std::mem::replace(&mut self.has_sighted, true);
        let mut turn = if is_first { Turn::Rearm } else { Turn::Usual };
        for (_, scout) in self.scouts.iter_mut().filter(|(_, it)| !it.is_done) {
            if is_site && now <= scout.anchor.moment {
                scout.sight(inspector, &stack, now, is_first);
            }
            if now >= scout.anchor.moment {
                let is_there = now.is_beside(scout.anchor.moment);
                scout.finish(inspector, if is_there { &stack } else { &[] });
                turn = Turn::Rearm;
            }
        }
        if self.next_anchor().is_none() || now.phase == Phase::End {
            let anchors = self.scouts.iter().map(|(id, it)| (*id, it.anchor));
            log.conclude(&Report::Anchors(anchors.collect()));
        }
        turn
    }

    /// Takes note of a place at which the script would stop, and gives the motion with which it goes on.
    pub fn note(&mut self, log: &Log, inspector: &Inspector, now: Moment, cause: Cause) -> Motion {
        let Errand::Scan { wanted, .. } = &self.errand else {
            return Motion::Continue;
        };
        let is_change = cause.reason == StopReason::Watchpoint;
        let place = Some(finding(log, inspector, now, Some(cause)));
        match wanted {
            Wanted::Deopt(_) => {}
            Wanted::Statement if now.phase != Phase::Statement => {}
            _ if is_change => self.found.change = place,
            _ => self.found.stop = place,
        }
        match wanted {
            Wanted::Step
            | Wanted::Within {
                meets_guards: true, ..
            } => Motion::Step,
            _ => Motion::Continue,
        }
    }
}

fn finding(log: &Log, inspector: &Inspector, moment: Moment, cause: Option<Cause>) -> Finding {
    Finding {
        moment,
        function: visible_frames(inspector).next().map(|it| it.function()),
        deopts: log.deopts(),
        cause,
    }
}
