//! What the user's breakpoints, logpoints, watchpoints and displays do when their time comes.

use hotstep_engine::{Formula, Inspector, Value, ValueExt, VirtualFrame, Vm, inspect};
use hotstep_messages::{
    BreakpointId, BreakpointKind, Change, DeoptCause, Displayed, Event, StopReason,
};

use super::breakpoints::Breakpoints;
use super::evaluate::{Evaluator, Names};
use super::link::Link;
use crate::process::signals;

/// Why the script stops.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Cause {
    pub reason: StopReason,
    pub breakpoint: Option<BreakpointId>,
    pub deopt: Option<DeoptCause>,
    pub exception: Option<String>,
    pub changes: Vec<Change>,
    pub note: Option<String>,
    pub code: Option<i32>,
}

impl From<StopReason> for Cause {
    fn from(reason: StopReason) -> Cause {
        Cause {
            reason,
            breakpoint: None,
            deopt: None,
            exception: None,
            changes: Vec::new(),
            note: None,
            code: None,
        }
    }
}

/// As `console.log` does: a string has no quotes.
fn show_in_text(vm: &mut Vm, value: Value) -> String {
    value
        .as_string()
        .map_or_else(|| inspect(vm, value), |text| text.to_string())
}

impl Breakpoints {
    /// Counts a hit for each one here whose condition does not rule it out. Logpoints log; the first of the others is
    /// the cause.
    pub fn pass(
        &mut self,
        link: &Link,
        inspector: &mut Inspector,
        frame: &VirtualFrame,
    ) -> Option<Cause> {
        let mut evaluator = Evaluator {
            link,
            inspector,
            names: Names::Frame(Some(frame)),
        };
        let mut first = None;
        for entry in self.at(frame) {
            let note = match entry
                .gate
                .condition
                .as_ref()
                .map_or(Ok(true), |it| evaluator.test(it))
            {
                Ok(false) => continue,
                Ok(true) => None,
                Err(_) if signals::is_interrupted() => {
                    return first.or(Some(StopReason::Interrupt.into()));
                }
                Err(why) => Some(format!("the condition failed: {why}")),
            };
            if !entry.hit() && note.is_none() {
                continue;
            }
            if entry.shown.kind == BreakpointKind::Log && note.is_none() {
                let mut text = String::new();
                for (words, expression) in &entry.template {
                    text += words;
                    text.extend(
                        expression
                            .as_ref()
                            .map(|it| evaluator.show(it, show_in_text)),
                    );
                }
                link.announce(Event::Log { text, hit: None });
            } else {
                first.get_or_insert(Cause {
                    breakpoint: Some(entry.shown.id),
                    note,
                    ..StopReason::Breakpoint.into()
                });
            }
        }
        first
    }

    /// Also says whether a watchpoint has ended.
    pub fn check_watches(
        &mut self,
        link: &Link,
        inspector: &mut Inspector,
    ) -> (Option<Cause>, bool) {
        let (mut cause, mut has_ended) = (None, false);
        for entry in self.of_kind(BreakpointKind::Watch) {
            match entry
                .watch
                .as_mut()
                .map(|watch| watch.check(link, inspector))
            {
                Some(Ok(Some(change))) if entry.hit() => {
                    let first = Cause {
                        breakpoint: Some(entry.shown.id),
                        ..StopReason::Watchpoint.into()
                    };
                    cause.get_or_insert(first).changes.push(change);
                }
                Some(Err(name)) => {
                    let note = format!("ended: `{name}` no longer exists");
                    link.announce(Event::Notice {
                        text: format!("Watchpoint {} has {note}", entry.shown.id.0),
                    });
                    (entry.watch, entry.trail) = (None, None);
                    (entry.shown.note, has_ended) = (Some(note), true);
                }
                _ => {}
            }
        }
        (cause, has_ended)
    }

    pub fn displays(&mut self, evaluator: &mut Evaluator) -> Vec<Displayed> {
        let all = self.of_kind(BreakpointKind::Display);
        all.map(|entry| {
            display(
                evaluator,
                entry.shown.id,
                entry.shown.text.as_deref().unwrap_or_default(),
            )
        })
        .collect()
    }
}

pub fn display(evaluator: &mut Evaluator, id: BreakpointId, text: &str) -> Displayed {
    Displayed {
        id,
        expression: text.to_owned(),
        value: evaluator.show(&Formula::new(text), inspect),
    }
}
