//! The user's commands that go to the director.

use hotstep_engine::{Inspector, VirtualFrame};
use hotstep_messages::{BreakpointKind, Event, Moment, Motion, TimeCommand};

use super::log::MOST_INPUT_BYTES;
use crate::process::signals;
use crate::script::breakpoints::Breakpoints;
use crate::script::link::Link;
use crate::script::sources::Sources;
use crate::time::protocol::{Order, Report, Request, Wanted};

fn forgotten() -> String {
    format!(
        "the run's inputs have outgrown {} MiB of memory, so it cannot go back; `hotstep record` keeps them in a file",
        MOST_INPUT_BYTES >> 20
    )
}

/// Whether the run can be repeated. The user is told once when that ends.
pub fn has_kept_inputs(link: &Link) -> bool {
    (link.log).is_whole(|| link.announce(Event::Notice { text: forgotten() }))
}

/// Where the user stands.
pub struct Asking<'a, 'vm> {
    pub link: &'a Link,
    pub sources: &'a Sources,
    pub inspector: &'a mut Inspector<'vm>,
    pub frames: &'a [VirtualFrame],
    pub selected: usize,
    pub now: Moment,
}

impl Asking<'_, '_> {
    fn wanted(&self, motion: Motion) -> Wanted {
        let frames = self.frames;
        let has_just_begun = |index: usize| index == 0 && frames[0].is_at_first_statement();
        let first = match motion {
            Motion::Continue => return Wanted::Stops,
            Motion::Finish => self.selected + 1,
            // The statement that made the call may have begun before an `await`.
            Motion::Next if !frames.is_empty() => usize::from(
                has_just_begun(0) && frames.get(1).is_none_or(VirtualFrame::is_coroutine),
            ),
            _ => return Wanted::Step,
        };
        match frames.get(first) {
            None => Wanted::Step,
            Some(frame) if frame.is_coroutine() && !has_just_begun(first) => Wanted::Coroutine {
                frame: first,
                functions: frames[..=first]
                    .iter()
                    .map(VirtualFrame::function)
                    .collect(),
            },
            Some(_) => Wanted::Within {
                calls: frames[first..]
                    .iter()
                    .map(|it| (it.function(), it.offset()))
                    .collect(),
                meets_guards: motion == Motion::Next,
            },
        }
    }

    /// The director answers the front end, unless this gives an error or the command `is_aside`. If the user has moved,
    /// this does not return.
    pub fn ask(
        self,
        breakpoints: &mut Breakpoints,
        command: TimeCommand,
        is_aside: bool,
    ) -> Result<(), String> {
        let (log, now) = (&self.link.log, self.now);
        if !has_kept_inputs(self.link) {
            return Err(forgotten());
        }
        let mut plan = breakpoints.save(self.inspector, self.frames, now);
        plan.told = self.sources.told.borrow().clone();
        let (mut wanted, mut source_maps) = (Wanted::Stops, Vec::new());
        match command {
            TimeCommand::Reverse(Motion::Finish) if self.selected + 1 >= self.frames.len() => {
                // A file's own code was called by the start of the run.
                let module = self.frames.last().filter(|it| it.is_module());
                module.ok_or("the selected frame has no caller to go back to")?;
            }
            TimeCommand::Reverse(motion) => wanted = self.wanted(motion),
            TimeCommand::Hits(id) => {
                let can_hit =
                    |kind| !matches!(kind, BreakpointKind::Display | BreakpointKind::Skip);
                let latest = breakpoints
                    .all()
                    .map(|it| &it.shown)
                    .filter(|it| can_hit(it.kind))
                    .last();
                let id = id
                    .or(latest.map(|it| it.id))
                    .ok_or("there is no breakpoint or logpoint")?;
                breakpoints.numbered(id)?;
                plan = plan.only(|it| it.id == id);
            }
            TimeCommand::Save(_) if log.shared.launch.recording.is_none() => {
                let found = self.inspector.sources().into_iter().filter_map(|source| {
                    let map = hotstep_sourcemap::find(&source, hotstep_sourcemap::read_file)?;
                    Some((
                        source.name.clone(),
                        map.map(Into::into).map_err(|it| it.to_string()),
                    ))
                });
                source_maps = found.collect();
            }
            _ => {}
        }
        log.tell(|news| (news.reached, news.source_maps) = (Some(now), source_maps));
        let frame = self
            .frames
            .get(self.selected)
            .map(|it| self.sources.frame(it));
        let request = Request {
            command,
            is_aside,
            number: signals::command_number(),
            now,
            place: frame.map_or("outside any function".to_owned(), |it| format!("in {it}")),
            plan,
            wanted,
        };
        log.report(&Report::Request(Box::new(request)), None);
        match log.next_order().0 {
            Order::Stay => Ok(()),
            _ => log.leave(),
        }
    }
}
