//! Following a watched object back to before the variables that named it existed.
//!
//! An object has no name that holds in another process, but it never moves. So a process that is earlier in the run
//! forks a *probe*, which runs on to a moment at which the watched expression leads to the object, and dates all cells
//! on the way. If the object is older than the fork, its address is good in the parent. If not, the parent learns when
//! to ask again.

use std::os::fd::AsFd;

use hotstep_engine::{Formula, Inspector, Value, ValueExt, VirtualFrame};
use hotstep_messages::{Moment, Phase};
use serde::{Deserialize, Serialize};

use super::lineage::Lineage;
use crate::process::channel::Channel;
use crate::process::{family, signals};
use crate::script::stepping::visible_frames;
use crate::script::stops::{Debugger, Plan};
use crate::script::watch::{Watch, names};
use crate::time::protocol::{Anchor, Errand, Job, Report};

/// A probe that is not told to look closely cuts its way into so many epochs, none shorter than [`SHORTEST_EPOCH`].
const EPOCHS: u64 = 50_000;
/// In ticks.
const SHORTEST_EPOCH: u64 = 5000;

/// A watched expression in terms of cells alone.
#[derive(Serialize, Deserialize)]
pub struct Quarry {
    formula: String,
    /// The names in it, and the bits of their values.
    cells: Vec<(String, u64)>,
}

/// A probe's answer.
#[derive(Serialize, Deserialize)]
pub enum Sighting {
    Exists(Quarry),
    /// It is made between these moments.
    Later(Moment, Moment),
    Lost,
}

/// What a process knows of an object that it has not found yet.
#[derive(Clone, Copy, Default)]
pub struct Chase {
    /// The next probe is due at the first statement from here on. Without it, none has been sent.
    next: Option<Moment>,
    /// That probe must date cells by statement up to this tick.
    close_until: Option<u64>,
}

impl Chase {
    pub fn appointment(self, anchor: Anchor) -> Moment {
        self.next.unwrap_or(Moment::start_of(0)).min(anchor.moment)
    }
}

/// A chain of names, dots and brackets, cut before its last link.
fn split_member(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut last) = (0, None);
    for (at, c) in text.char_indices() {
        match c {
            '.' | '[' if depth == 0 => last = Some(at),
            '?' if text[at + 1..].starts_with('.') => {}
            _ if depth > 0 || c.is_alphanumeric() || "_$#".contains(c) => {}
            _ => return None,
        }
        depth += i32::from(c == '[') - i32::from(c == ']');
    }
    let (base, link) = text.split_at(last?);
    Some((base.trim_end_matches(['?', '.']), link))
}

pub fn is_member(text: &str) -> bool {
    split_member(text).is_some()
}

impl Quarry {
    /// For a property, its holder and its key. Any other expression must have just one variable, which holds an object.
    pub fn read(inspector: &mut Inspector, frame: &VirtualFrame, text: &str) -> Option<Quarry> {
        let mut cells = Vec::new();
        let mut formula = text.to_owned();
        if let Some((base, link)) = split_member(text) {
            let mut value_of = |text| inspector.quietly(&Formula::new(text), Some(frame)).ok();
            let holder = value_of(base).filter(|it| it.is_object())?;
            cells.push(("$holder".to_owned(), holder.bits()));
            formula = match link.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                None => format!("$holder{link}"),
                Some(key) => match value_of(key)? {
                    key if key.as_string().is_some() => {
                        let key = serde_json::Value::from(key.as_string()?.to_string());
                        format!("$holder[{key}]")
                    }
                    key => {
                        cells.push(("$key".to_owned(), key.bits()));
                        "$holder[$key]".to_owned()
                    }
                },
            };
        }
        let has_holder = !cells.is_empty();
        let mut variables = 0;
        for name in names(&formula).filter(|it| !has_holder || it.starts_with('#')) {
            if cells.iter().all(|it| it.0 != name)
                && let Some(binding) = inspector.bind(frame, name).ok()?
            {
                let value = binding.value();
                if !name.starts_with('#') {
                    variables += 1;
                    (value.is_object() && name != text).then_some(())?;
                }
                cells.push((name.to_owned(), value.bits()));
            }
        }
        (has_holder || variables == 1).then_some(Quarry { formula, cells })
    }

    fn values(&self) -> impl Iterator<Item = (&str, Value)> {
        (self.cells.iter()).map(|(name, bits)| (name.as_str(), Value::from_bits(*bits)))
    }
}

fn read_at(inspector: &mut Inspector, anchor: Anchor, text: &str, now: Moment) -> Option<Quarry> {
    let frame = visible_frames(inspector).nth(anchor.frame);
    let frame = frame.filter(|_| now.is_beside(anchor.moment))?;
    Quarry::read(inspector, &frame, text)
}

/// Whether every statement here begins an epoch, as many objects are made just before they are watched.
fn is_near(anchor: Anchor, moment: Moment) -> bool {
    moment.tick + 1000 >= anchor.moment.tick
}

/// A probe's errand.
#[derive(Clone, Serialize, Deserialize)]
pub struct Probe {
    text: String,
    pub anchor: Anchor,
    pub close_until: Option<u64>,
    /// In ticks.
    epoch: u64,
    /// Where each epoch began.
    starts: Vec<Moment>,
}

impl Probe {
    /// The tick at which the next epoch is to begin.
    pub fn alarm(&self) -> Option<u64> {
        self.starts.last().map(|it| it.tick + self.epoch)
    }

    /// May begin an epoch, unless this is the end of its way.
    pub fn meet(&mut self, inspector: &mut Inspector, now: Moment) -> Option<Sighting> {
        if now < self.anchor.moment && now.phase != Phase::End {
            let is_close = self.close_until.is_some() || is_near(self.anchor, now);
            if is_close || self.alarm().is_none_or(|tick| now.tick >= tick) {
                self.starts.push(now);
                inspector.make_removed_objects();
                inspector.vm().begin_epoch();
            }
            return None;
        }
        self.starts.push(now);
        let Some(quarry) = read_at(inspector, self.anchor, &self.text, now) else {
            return Some(Sighting::Lost);
        };
        let epochs = quarry.values().map(|(_, it)| inspector.vm().epoch_of(it));
        Some(match epochs.max().unwrap_or(0) as usize {
            0 => Sighting::Exists(quarry),
            epoch => Sighting::Later(self.starts[epoch - 1], self.starts[epoch]),
        })
    }
}

impl Debugger {
    /// Binds the watchpoints whose objects have come to exist. Returns whether the sites must be armed anew.
    pub(super) fn pursue(&self, plan: &mut Plan, inspector: &mut Inspector, now: Moment) -> bool {
        let (mut has_changed, mut job) = (false, None);
        for entry in plan.breakpoints.unbound() {
            let trail = entry.trail.as_mut().expect("it is unbound");
            let (Lineage::Object(anchor), chase) = (trail.lineage.clone(), trail.chase) else {
                continue;
            };
            let text = entry.shown.text.as_deref().unwrap_or_default();
            let sighting = if now >= anchor.moment {
                read_at(inspector, anchor, text, now).map_or(Sighting::Lost, Sighting::Exists)
            } else if now.phase == Phase::Statement && now >= chase.appointment(anchor) {
                inspector.make_removed_objects();
                let Some(sighting) = self.send_probe() else {
                    job = Some(Probe {
                        text: text.to_owned(),
                        anchor,
                        close_until: chase.close_until,
                        epoch: ((anchor.moment.tick - now.tick) / EPOCHS).max(SHORTEST_EPOCH),
                        starts: Vec::new(),
                    });
                    break;
                };
                sighting
            } else {
                continue;
            };
            has_changed = true;
            match sighting {
                Sighting::Exists(quarry) => {
                    let values = quarry.values();
                    let bindings = values.map(|(name, it)| inspector.constant(name, it));
                    let bindings = bindings.collect();
                    let mut watch = Watch::of_cells(inspector, text, &quarry.formula, bindings);
                    // One that has just been made is a change.
                    if chase.next.is_none() {
                        watch.evaluate(&self.link, inspector);
                    }
                    entry.watch = Some(watch);
                }
                Sighting::Later(after, before) => {
                    trail.chase = match is_near(anchor, after) || chase.close_until.is_some() {
                        true => Chase {
                            next: Some(before),
                            close_until: None,
                        },
                        false => Chase {
                            next: Some(Moment::start_of(after.tick.saturating_sub(SHORTEST_EPOCH))),
                            close_until: Some(before.tick),
                        },
                    };
                }
                Sighting::Lost => {
                    let note = "ended: its object cannot be found at this moment".to_owned();
                    (entry.trail, entry.shown.note) = (None, Some(note));
                }
            }
        }
        if let Some(probe) = job {
            // The log goes on as it is, so the job need say nothing of the run.
            let job = Job {
                errand: Errand::Probe(probe),
                after: 0,
                plan: None,
                command_number: signals::command_number(),
                edits: Vec::new(),
                has_branched: false,
            };
            self.adopt(plan, inspector, job);
        }
        has_changed
    }

    /// Forks a probe, and waits for its answer. The probe itself gets `None`.
    fn send_probe(&self) -> Option<Sighting> {
        let Ok((mut near, far)) = Channel::pair() else {
            return Some(Sighting::Lost);
        };
        let Ok(forked) = family::fork(far.as_fd()) else {
            return Some(Sighting::Lost);
        };
        let Some(pid) = forked else {
            self.link.log.change_channel(far);
            self.link.log.detach();
            return None;
        };
        drop(far);
        let sighting = std::iter::from_fn(|| near.receive()).find_map(|report| match report {
            Report::News(_) => None,
            Report::Sighted(sighting) => Some(sighting),
            _ => Some(Sighting::Lost),
        });
        near.hang_up();
        family::reap(pid);
        sighting.or(Some(Sighting::Lost))
    }
}

#[cfg(test)]
mod tests {
    use super::split_member;

    #[test]
    fn only_a_chain_has_a_holder() {
        assert_eq!(split_member("a.b[c.d + 1]"), Some(("a.b", "[c.d + 1]")));
        assert_eq!(
            split_member("this?.list[0]?.#x"),
            Some(("this?.list[0]", ".#x"))
        );
        assert_eq!(split_member("a?.[b[0]]"), Some(("a", "[b[0]]")));
        for other in ["a", "a.x + 1", "a.get(1)", "a.b ? c.d : e"] {
            assert_eq!(split_member(other), None);
        }
    }
}
