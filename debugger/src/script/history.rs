//! What the engine has reported so far: sources, code and deopts. It outlives the script.

use hotstep_bytecode::{FunctionId, Source, SourceId, SourceKind, Span};
use hotstep_listing::Catalog;
use hotstep_messages::{DeoptSite, JitEvent, JitEventKind, Position};
use hotstep_records::{CodeId, CodeKind, DeoptReason, Event};
use rustc_hash::FxHashMap;

use super::describe::position;
use super::disassembly::Listings;

#[derive(Default)]
pub struct History {
    pub catalog: Catalog,
    pub listings: Listings,
    /// Those with a file name, in the order of loading.
    files: Vec<SourceId>,
    optimized: FxHashMap<CodeId, FunctionId>,
    /// In the order of each one's first deopt.
    deopts: Vec<DeoptSite>,
    deopt_indices: FxHashMap<(FunctionId, Span, DeoptReason), usize>,
}

impl History {
    /// Returns the event in the user's terms, if it is one that people follow.
    pub fn observe(&mut self, event: &Event) -> Option<JitEvent> {
        self.catalog.observe(event);
        match event {
            Event::SourceLoaded(source) if source.kind == SourceKind::Script => {
                self.files.push(source.id)
            }
            Event::CodeInstalled(code) => {
                let CodeKind::Optimized(tables) = &code.kind else {
                    return None;
                };
                let function = code.function()?;
                self.optimized.insert(code.id, function);
                let mut inlined: Vec<_> = code.frames[1..]
                    .iter()
                    .map(|it| self.catalog.function_name(it.function))
                    .collect();
                inlined.sort();
                inlined.dedup();
                let in_loop = tables.osr_entry.map(|_| "in a loop".to_owned());
                let inlining =
                    (!inlined.is_empty()).then(|| format!("inlining {}", inlined.join(", ")));
                let detail = in_loop
                    .into_iter()
                    .chain(inlining)
                    .collect::<Vec<_>>()
                    .join(", ");
                return self.describe(JitEventKind::Optimized, function, None, detail);
            }
            Event::CodeInvalidated { code, cause } => {
                return self.describe(
                    JitEventKind::Invalidated,
                    *self.optimized.get(code)?,
                    None,
                    cause.clone(),
                );
            }
            Event::Declined { function, why } => {
                return self.describe(JitEventKind::Declined, *function, None, why.clone());
            }
            Event::Deopt(deopt) => {
                let reason = deopt.reason.name();
                let event = self.describe(
                    JitEventKind::Deopt,
                    deopt.function,
                    Some(deopt.span),
                    reason.to_owned(),
                )?;
                let key = (deopt.function, deopt.span, deopt.reason);
                let index = *self.deopt_indices.entry(key).or_insert_with(|| {
                    let (function, position) = (event.function.clone(), event.position.clone());
                    self.deopts.push(DeoptSite {
                        function,
                        position,
                        reason: reason.to_owned(),
                        count: 0,
                    });
                    self.deopts.len() - 1
                });
                self.deopts[index].count += 1;
                return Some(event);
            }
            _ => {}
        }
        None
    }

    fn describe(
        &self,
        kind: JitEventKind,
        id: FunctionId,
        span: Option<Span>,
        detail: String,
    ) -> Option<JitEvent> {
        let function = self.catalog.function(id)?;
        let position = self.position(id.source, span.unwrap_or(function.span).start)?;
        Some(JitEvent {
            kind,
            function: function.name.clone(),
            position,
            detail,
        })
    }

    fn position(&self, source: SourceId, offset: u32) -> Option<Position> {
        Some(position(self.catalog.source(source)?, offset))
    }

    /// The script itself is the first.
    pub fn files(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().filter_map(|&id| self.catalog.source(id))
    }

    pub fn deopts(&self) -> &[DeoptSite] {
        &self.deopts
    }
}
