//! The user's breakpoints as plain data, on their way from one process to another.

use std::collections::BTreeSet;

use hotstep_bytecode::SourceId;
use hotstep_engine::{Inspector, StopFilter, VirtualFrame};
use hotstep_messages::{Breakpoint, BreakpointId, BreakpointKind, Moment};
use serde::{Deserialize, Serialize};

use super::lineage::{Instance, Lineage, searched};
use crate::script::breakpoints::{Breakpoints, Entry};
use crate::script::link::Link;
use crate::script::places::{FilePattern, Target};
use crate::script::sources::Sources;
use crate::script::watch::Watch;
use crate::time::protocol::Anchor;

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    shown: Breakpoint,
    target: Option<Target>,
    lineage: Option<Lineage>,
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
    /// Every frame has been tried once, so only a statement of its file can bring news.
    has_searched: bool,
}

impl Trail {
    pub fn new(lineage: Lineage, instance: Option<Instance>) -> Trail {
        Trail {
            lineage,
            instance,
            has_searched: false,
        }
    }
}

fn text_of(shown: &Breakpoint) -> &str {
    shown.text.as_deref().unwrap_or_default()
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
            entry.trail = lineage.map(|it| Trail::new(it, None));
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
                    trail.lineage.move_anchor(Anchor {
                        moment: now,
                        frame,
                        is_birth: false,
                    });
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
            }
        };
        let entries = self.all().map(save).collect();
        SavedPlan {
            entries,
            made,
            told: BTreeSet::new(),
        }
    }

    fn unbound(&mut self) -> impl Iterator<Item = &mut Entry> {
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
