//! The commands that have to do with the run's past: those for the director, `set`, and `watch`.

use hotstep_engine::{Inspector, VirtualFrame};
use hotstep_messages::{Breakpoint, BreakpointKind, Event, Phase, Reply, TimeCommand};
use hotstep_trace::Edit;

use super::{Answer, Dialogue, ENDED};
use crate::script::breakpoints::Entry;
use crate::script::evaluate::check_syntax;
use crate::script::moments::moment_at;
use crate::script::travel::Asking;
use crate::script::travel::lineage::{Instance, Lineage};
use crate::script::travel::saved::Trail;
use crate::script::watch::Watch;
use crate::time::protocol::Anchor;

impl<'a, 'vm> Dialogue<'a, 'vm> {
    /// The frames, the selected one's index, and what the engine is doing.
    fn standpoint(&self) -> (&'a [VirtualFrame], usize, Phase) {
        let paused = self.paused.as_ref();
        paused.map_or((&[], 0, Phase::End), |it| {
            (it.frames, it.selected, it.phase)
        })
    }

    /// See [`Asking::ask`].
    pub(super) fn ask_director(&mut self, command: TimeCommand, is_aside: bool) -> Answer<()> {
        let (frames, selected, phase) = self.standpoint();
        let paused = self.paused.as_mut().map(|it| &mut it.inspector);
        let inspector: &mut Inspector = paused.or(self.remains.as_mut()).ok_or(ENDED)?;
        let asking = Asking {
            link: self.link,
            sources: &self.sources,
            now: moment_at(inspector, phase),
            inspector,
            frames,
            selected,
        };
        asking.ask(self.breakpoints, command, is_aside)
    }

    /// Where the past is what the user has come for, a new logpoint tells what it would have said.
    pub(super) fn list_past_hits(&mut self, logpoint: &Breakpoint) {
        let (.., phase) = self.standpoint();
        let is_replay = self.link.log.shared.launch.recording.is_some();
        if (phase == Phase::End || is_replay && phase != Phase::Entry)
            && let Err(text) = self.ask_director(TimeCommand::Hits(Some(logpoint.id)), true)
        {
            self.link.announce(Event::Notice { text });
        }
    }

    /// Gives the new value.
    pub(super) fn edit(&mut self, target: &str, expression: &str) -> Answer<String> {
        let (link, (_, selected, phase)) = (self.link, self.standpoint());
        if phase == Phase::End {
            return Err("nothing can be set at the end: `reverse-step` first".to_owned());
        }
        let now = moment_at(self.inspector()?, phase);
        let value = self
            .evaluator()?
            .set(target, expression, |inspector, assign| {
                let edit = Edit {
                    moment: now.to_string(),
                    frame: selected as u32,
                    target: target.to_owned(),
                    expression: expression.to_owned(),
                };
                if link.log.branch(edit) {
                    let text =
                        "A new future begins here: what came after this moment is forgotten."
                            .to_owned();
                    link.announce(Event::Notice { text });
                }
                inspector.vm().consult_host();
                link.log.edit(|| assign(inspector))
            })?;
        self.breakpoints.forget_future(now);
        Ok(value)
    }

    pub(super) fn add_watch(&mut self, expression: String) -> Answer {
        check_syntax("that", &expression)?;
        let (link, (frames, frame, phase)) = (self.link, self.standpoint());
        let shown = Breakpoint {
            text: Some(expression.clone()),
            ..self.breakpoints.blank(BreakpointKind::Watch)
        };
        let (mut entry, inspector) = (Entry::new(shown, None), self.inspector()?);
        let anchor = Anchor {
            moment: moment_at(inspector, phase),
            frame,
            is_birth: false,
        };
        let lineage = Lineage::of(inspector, frames, &expression, anchor);
        let (mut instance, mut value) = (None, "<not known after the end>".to_owned());
        if frames.is_empty() && phase == Phase::End {
            let note = "pending: going back, its names are looked for at the top of each file";
            entry.shown.note = Some(note.to_owned());
        } else {
            let watch = Watch::new(link, inspector, &frames[frame..], &expression)?;
            instance = Instance::of(inspector, &frames[frame..], &expression, &mut Vec::new());
            value = watch.shown().to_owned();
            entry.watch = Some(watch);
        }
        let trail = entry.trail.insert(Trail::new(lineage, instance));
        if let Some(frame) = frames.get(frame) {
            trail.seek_object(inspector, frame, &expression, anchor);
        }
        let breakpoint = self.breakpoints.keep(entry);
        Ok(Reply::Watch { breakpoint, value })
    }
}
