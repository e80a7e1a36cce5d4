//! The user's breakpoints as plain data, on their way from one process to another.

use std::collections::BTreeSet;

use hotstep_bytecode::SourceId;
use hotstep_engine::{Inspector, StopFilter, VirtualFrame};
use hotstep_messages::{Breakpoint, BreakpointId, BreakpointKind, Moment};
use serde::{Deserialize, Serialize};

use super::lineage::{Instance, Lineage, searched};
use super::pursuit::{Chase, Quarry, is_member};
use crate::script::breakpoints::{Breakpoints, Entry};
use crate::script::link::Link;
use crate::script::places::{FilePattern, Target};
use crate::script::sources::Sources;
use crate::script::watch::{Watch, is_initialization};
use crate::time::protocol::{Anchor, Finding};

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    shown: Breakpoint,
    target: Option<Target>,
    lineage: Option<Lineage>,
    /// See [`Trail::object`].
    object: Option<Anchor>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedPlan {
    entries: Vec<Saved>,
    made: u32,
    /// See [`Sources::told`].
    pub told: BTreeSet<SourceId>,
}

/// A watchpoint's way back to its variables. While its entry has no [`Watch`], it waits to be bound.
pub struct Trail {
    pub lineage: Lineage,
    pub instance: Option<Instance>,
    /// Where the expression was last seen to lead to an object, which can be followed further back than its variables.
    pub object: Option<Anchor>,
    pub chase: Chase,
    /// Every frame has been tried once, so only a statement of its file can bring news.
    has_searched: bool,
}

impl Trail {
    pub fn new(lineage: Lineage, instance: Option<Instance>) -> Trail {
        Trail {
            lineage,
            instance,
            object: None,
            chase: Chase::default(),
            has_searched: false,
        }
    }

    /// `anchor` is the present, in a frame where the names mean the watchpoint's variables.
    pub fn seek_object(
        &mut self,
        inspector: &mut Inspector,
        frame: &VirtualFrame,
        text: &str,
        anchor: Anchor,
    ) {
        if anchor.moment.can_be_reached() && Quarry::read(inspector, frame, text).is_some() {
            // No scout is needed to move it.
            self.object = Some(Anchor {
                is_birth: true,
                ..anchor
            });
        }
    }
}

fn text_of(shown: &Breakpoint) -> &str {
    shown.text.as_deref().unwrap_or_default()
}

fn initializes(found: &Finding, text: &str) -> bool {
    let mut changes = found.cause.iter().flat_map(|it| &it.changes);
    changes.any(|it| it.expression == text && is_initialization(it))
}

impl SavedPlan {
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        (self.entries.iter()).filter_map(|it| it.lineage.as_ref()?.anchor())
    }

    pub fn move_anchors(&mut self, anchors: Vec<(BreakpointId, Anchor)>) {
        for (id, anchor) in anchors {
            let entries = self.entries.iter_mut().filter(|it| it.shown.id == id);
            entries
                .flat_map(|it| &mut it.lineage)
                .for_each(|it| it.move_anchor(anchor));
        }
    }

    /// A watchpoint that was given after the end first leads to an object where its variable is initialized.
    pub fn note_change(&mut self, change: &Finding) {
        for entry in self.entries.iter_mut().filter(|it| it.object.is_none()) {
            let text = text_of(&entry.shown);
            if entry.lineage.is_some() && is_member(text) && initializes(change, text) {
                entry.object = Some(Anchor {
                    moment: change.moment,
                    frame: 0,
                    is_birth: true,
                });
            }
        }
    }

    /// The plan in which watchpoints follow their objects, if a search has gone back to before their variables had
    /// values and `found` that, or else the start.
    pub fn by_objects(&self, found: Option<&Finding>) -> Option<SavedPlan> {
        let (mut plan, mut is_other) = (self.clone(), false);
        for entry in &mut plan.entries {
            let (Some(lineage), Some(object)) = (&mut entry.lineage, entry.object) else {
                continue;
            };
            let is_before = |found: &Finding| {
                lineage.anchor().is_some_and(|it| found.moment < it.moment)
                    || initializes(found, text_of(&entry.shown))
            };
            if !lineage.is_object() && found.is_none_or(is_before) {
                (*lineage, is_other) = (Lineage::Object(object), true);
            }
        }
        is_other.then_some(plan)
    }

    pub fn watches(&self) -> impl Iterator<Item = (BreakpointId, &str, Lineage)> {
        let entries = self.entries.iter();
        entries.filter_map(|it| Some((it.shown.id, text_of(&it.shown), it.lineage.clone()?)))
    }

    pub fn only(&self, keeps: impl Fn(&Breakpoint) -> bool) -> SavedPlan {
        let entries = self.entries.iter().filter(|it| keeps(&it.shown));
        SavedPlan {
            entries: entries.cloned().collect(),
            ..self.clone()
        }
    }

    /// The entries for an errand, on which no hit is ignored.
    pub fn for_errand(&self, sources: &Sources, inspector: &Inspector) -> Breakpoints {
        let mut breakpoints = self.restore(sources, inspector, Breakpoints::default());
        breakpoints.all().for_each(|entry| entry.shown.ignore = 0);
        breakpoints
    }

    /// The entries as the user left them, with the watchpoints that an errand has bound in `errand`.
    pub fn restore(
        &self,
        sources: &Sources,
        inspector: &Inspector,
        mut errand: Breakpoints,
    ) -> Breakpoints {
        let mut breakpoints = Breakpoints::after(self.made);
        for Saved {
            shown,
            target,
            lineage,
            object,
        } in self.entries.iter().cloned()
        {
            let (note, is_placed) = (shown.note.clone(), target.is_some());
            let mut entry = Entry::new(
                Breakpoint {
                    positions: Vec::new(),
                    ..shown
                },
                target,
            );
            entry.trail = lineage.map(|it| Trail {
                object,
                ..Trail::new(it, None)
            });
            if let Err(why) = entry.bind_all(sources, inspector) {
                entry.shown.note = Some(format!("pending: {why}"));
            } else if !is_placed {
                entry.shown.note = note;
            }
            if let Some(watched) = errand
                .all()
                .find(|it| it.shown.id == entry.shown.id && entry.trail.is_some())
            {
                (entry.watch, entry.trail) = (watched.watch.take(), watched.trail.take());
                entry.shown.note = watched.shown.note.take();
            }
            breakpoints.keep(entry);
        }
        breakpoints
    }
}

impl Breakpoints {
    /// A watchpoint whose variables can be seen from `stack` is anchored at `now`, since that is near any next errand.
    pub fn save(
        &mut self,
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        now: Moment,
    ) -> SavedPlan {
        let made = self.made();
        let save = |entry: &mut Entry| {
            let mut shown = entry.shown.clone();
            if let Some(trail) = entry.trail.as_mut().filter(|it| it.instance.is_some()) {
                let mut is_here = |&frame: &usize| {
                    Instance::of(inspector, &stack[frame..], text_of(&shown), &mut Vec::new())
                        == trail.instance
                };
                if let Some(frame) = searched(stack)
                    .find(&mut is_here)
                    .filter(|_| now.can_be_reached())
                {
                    let anchor = Anchor {
                        moment: now,
                        frame,
                        is_birth: false,
                    };
                    trail.lineage.move_anchor(anchor);
                    trail.seek_object(inspector, &stack[frame], text_of(&shown), anchor);
                }
            }
            let target = match (entry.target(), shown.positions.first()) {
                (Some(Target::Pc { site: Some(_), .. }), Some(at)) => Some(Target::Line {
                    file: FilePattern::Loaded(at.source),
                    line: at.line,
                    column: Some(at.column),
                }),
                (Some(Target::Pc { .. }), _) => {
                    shown.note =
                        Some("ended: an address means nothing at another moment".to_owned());
                    None
                }
                (target, _) => target.cloned(),
            };
            let lineage = entry.trail.as_ref().map(|it| it.lineage.clone());
            Saved {
                shown,
                target,
                lineage,
                object: entry.trail.as_ref().and_then(|it| it.object),
            }
        };
        let entries = self.all().map(save).collect();
        SavedPlan {
            entries,
            made,
            told: BTreeSet::new(),
        }
    }

    /// A new future begins at `now`, so no object can be found by a later moment.
    pub fn forget_future(&mut self, now: Moment) {
        for entry in self.of_kind(BreakpointKind::Watch) {
            let Some(trail) = &mut entry.trail else {
                continue;
            };
            let is_lost = trail.object.take_if(|it| it.moment >= now).is_some();
            if is_lost && trail.lineage.is_object() {
                let note =
                    "it ends at the next jump: its object was known by a moment of the old future";
                (entry.trail, entry.shown.note) = (None, Some(note.to_owned()));
            }
        }
    }

    pub(super) fn unbound(&mut self) -> impl Iterator<Item = &mut Entry> {
        let watches = self.of_kind(BreakpointKind::Watch);
        watches.filter(|it| it.watch.is_none() && it.trail.is_some())
    }

    pub fn has_unbound(&mut self) -> bool {
        self.unbound().next().is_some()
    }

    /// Arms the sites at which a unique watchpoint may be bound, and gives the next moment at which another is.
    pub fn arm_unbound(
        &mut self,
        inspector: &Inspector,
        filter: &mut StopFilter,
    ) -> Option<Moment> {
        let trails = self.unbound().filter_map(|entry| entry.trail.as_ref());
        let anchors = trails.filter_map(|trail| {
            match trail.lineage {
                Lineage::Unique(Some(source)) if trail.has_searched => {
                    filter.open_source(inspector, source)
                }
                Lineage::Unique(_) => filter.open_all(),
                Lineage::Anchored { anchor, .. } => return Some(anchor.moment),
                Lineage::Object(anchor) => return Some(trail.chase.appointment(anchor)),
            }
            None
        });
        anchors.min()
    }

    /// Binds the watchpoints whose variables have come into sight. Returns whether the sites must be armed anew.
    pub fn bind_watches(
        &mut self,
        link: &Link,
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        now: Moment,
    ) -> bool {
        let mut has_changed = false;
        for entry in self.unbound() {
            let (trail, text) = (
                entry.trail.as_mut().expect("it is unbound"),
                text_of(&entry.shown),
            );
            let frame = match trail.lineage {
                Lineage::Object(_) => continue,
                Lineage::Anchored { anchor, .. } if now < anchor.moment => continue,
                Lineage::Anchored { anchor, .. } => {
                    Some(anchor.frame).filter(|_| now.is_beside(anchor.moment))
                }
                Lineage::Unique(_) if stack.is_empty() => continue,
                Lineage::Unique(source) => {
                    let is_first = !std::mem::replace(&mut trail.has_searched, true);
                    let mut frames = searched(stack).take_while(|&it| is_first || it == 0);
                    has_changed |= is_first;
                    match frames.find(|&it| Lineage::fits(source, inspector, &stack[it], text)) {
                        None => continue,
                        found => found,
                    }
                }
            };
            let stack = frame.and_then(|it| stack.get(it..));
            match stack.map(|stack| (stack, Watch::new(link, inspector, stack, text))) {
                Some((stack, Ok(watch))) => {
                    trail.instance = Instance::of(inspector, stack, text, &mut Vec::new());
                    if let (Lineage::Unique(source), Some(frame)) =
                        (&mut trail.lineage, stack.first())
                    {
                        *source = Some(frame.source().id);
                    }
                    (entry.watch, entry.shown.note) = (Some(watch), None);
                }
                Some(_) if matches!(trail.lineage, Lineage::Unique(None)) => continue,
                _ => {
                    let note = "ended: its variables do not exist at this moment".to_owned();
                    (entry.trail, entry.shown.note) = (None, Some(note));
                }
            }
            has_changed = true;
        }
        has_changed
    }
}
