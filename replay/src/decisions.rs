//! The JIT's decisions: putting them in words that need no address, and checking that a replay repeats them.

use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Source, SourceId};
use hotstep_records::{CodeKind, Event, FunctionRecord};
use hotstep_trace::{Decision, DecisionKind, Tick};
use rustc_hash::FxHashMap;

use crate::Recording;

/// It must see every event of a run. That code is given up is no decision: dead code may have been freed before.
#[derive(Default)]
pub struct Chronicler {
    sources: FxHashMap<SourceId, Rc<Source>>,
    functions: FxHashMap<FunctionId, Rc<FunctionRecord>>,
}

impl Chronicler {
    pub fn observe(&mut self, tick: Tick, event: &Event) -> Option<Decision> {
        let (kind, id, span, detail) = match event {
            Event::SourceLoaded(source) => {
                self.sources.insert(source.id, source.clone());
                return None;
            }
            Event::FunctionPrepared(function) => {
                self.functions.insert(function.id, function.clone());
                return None;
            }
            Event::CodeInstalled(code) => {
                let CodeKind::Optimized(tables) = &code.kind else {
                    return None;
                };
                let id = code.function()?;
                let place = tables.osr_entry.map_or("", |_| "in a loop, ");
                let detail = format!("{place}{} inlined", code.frames.len() - 1);
                (DecisionKind::Optimized, id, None, detail)
            }
            Event::Freed(freed) => {
                self.sources.retain(|&id, _| !freed.has_source(id));
                self.functions.retain(|id, _| !freed.has_source(id.source));
                return None;
            }

            Event::Declined { function, why } => {
                (DecisionKind::Declined, *function, None, why.clone())
            }
            Event::Deopt(deopt) => {
                let reason = deopt.reason.name().to_owned();
                (
                    DecisionKind::Deopt,
                    deopt.function,
                    Some(deopt.span),
                    reason,
                )
            }
            _ => return None,
        };
        let (function, source) = (self.functions.get(&id)?, self.sources.get(&id.source)?);
        let at = source.line_column(span.unwrap_or(function.span).start);
        Some(Decision {
            tick,
            kind,
            function: function.name.clone(),
            file: source.name.clone(),
            line: at.line,
            column: at.column,
            detail,
        })
    }
}

/// As in `optimizes mix (a.js:1:1; 2 inlined)`.
pub fn describe_decision(decision: &Decision) -> String {
    let verb = match decision.kind {
        DecisionKind::Optimized => "optimizes",
        DecisionKind::Declined => "declines",
        DecisionKind::Deopt => "deoptimizes",
    };
    let Decision { line, column, .. } = decision;
    let [function, file, detail] =
        [&decision.function, &decision.file, &decision.detail].map(|it| it.escape_debug());
    let separator = if decision.detail.is_empty() { "" } else { "; " };
    format!("{verb} {function} ({file}:{line}:{column}{separator}{detail})")
}

pub enum Verdict {
    /// The build and the options are the recording's, so this is a fault.
    Diverged(Tick, String),
    /// They are not. Nothing more is compared.
    Differs(String),
}

/// Compares a replay's decisions with the recorded ones.
pub struct Umpire {
    recording: Rc<Recording>,
    /// How many have been the same. `None` once one was not.
    agreed: Option<usize>,
}

impl Umpire {
    pub fn new(recording: Rc<Recording>) -> Umpire {
        let agreed = (!recording.header.build.is_empty()).then_some(0);
        Umpire { recording, agreed }
    }

    /// Takes the next decision, or `None` if the run has ended at `tick`.
    pub fn judge(&mut self, tick: Tick, made: Option<&Decision>) -> Option<Verdict> {
        let (recording, agreed) = (&self.recording, self.agreed?);
        let recorded = recording.decisions.get(agreed);
        // The last tick of a recording that was cut may lack some.
        if made == recorded || recorded.is_none() && tick >= recording.end && recording.is_cut() {
            self.agreed = Some(agreed + usize::from(recorded.is_some()));
            return None;
        }
        self.agreed = None;
        let now = made.map_or("does no more".to_owned(), describe_decision);
        let then = recorded.map_or("does no more".to_owned(), |it| {
            format!("next {}, at tick {}", describe_decision(it), it.tick.0)
        });
        let how = format!("the JIT {now}, but in the recording it {then}");
        Some(match recording.difference {
            None => Verdict::Diverged(tick, how),
            Some(cause) => Verdict::Differs(format!(
                "{cause}, so its decisions differ from tick {} on: {how}",
                tick.0
            )),
        })
    }
}
