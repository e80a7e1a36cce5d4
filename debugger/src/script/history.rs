//! What the engine has reported so far: sources, code and deopts. It outlives the script.

use std::collections::BTreeSet;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Source, SourceId, SourceKind, Span};
use hotstep_listing::Catalog;
use hotstep_messages::{DeoptSite, JitEvent, JitEventKind, Position};
use hotstep_records::{
    CodeId, CodeKind, CodeRecord, Deopt, DeoptReason, Event, Freed, FunctionRecord, SlowCause,
    SlowSite,
};
use rustc_hash::FxHashMap;

use super::atlas::{Atlas, Told};
use super::disassembly::Listings;
use super::sources::Sources;

/// So many sites in freed scripts are still listed.
const DEAD_DEOPT_SITES: usize = 4096;
/// Of each function, half of them its first and half its latest. One that evaluated texts call is inlined without end.
const KEPT_CHANGES: usize = 200;

/// Something that happened to a function's code.
pub struct Change {
    pub kind: &'static str,
    pub at: Option<(SourceId, Span)>,
    pub detail: String,
}

/// A call that the optimizer would not inline.
pub struct Refusal {
    pub caller: FunctionId,
    pub span: Span,
    pub callee: String,
    pub why: String,
}

pub struct History {
    pub sources: Rc<Sources>,
    changes: FxHashMap<FunctionId, Vec<Change>>,
    refusals: FxHashMap<CodeId, Vec<Refusal>>,
    /// Those of the compilation in progress.
    new_refusals: Vec<Refusal>,
    pub catalog: Catalog,
    pub listings: Listings,
    pub atlas: Atlas,
    /// Those with a file name, in the order of loading.
    files: Vec<SourceId>,
    optimized: FxHashMap<CodeId, FunctionId>,
    /// In the order of each one's first deopt.
    deopts: Vec<DeoptSite>,
    deopt_indices: FxHashMap<(FunctionId, Span, DeoptReason), usize>,
    /// Likewise by what is shown, so that a thousand texts of `eval` that look alike are one entry.
    deopt_places: FxHashMap<(String, String, u32, u32, &'static str), usize>,
}

impl History {
    pub fn new(sources: Rc<Sources>) -> History {
        History {
            sources,
            changes: FxHashMap::default(),
            refusals: FxHashMap::default(),
            new_refusals: Vec::new(),
            catalog: Catalog::default(),
            listings: Listings::default(),
            atlas: Atlas::default(),
            files: Vec::new(),
            optimized: FxHashMap::default(),
            deopts: Vec::new(),
            deopt_indices: FxHashMap::default(),
            deopt_places: FxHashMap::default(),
        }
    }

    /// Returns the event in the user's terms, if it is one that people follow and `is_followed`.
    pub fn observe(&mut self, event: &Event, is_followed: bool) -> Option<JitEvent> {
        if let Event::CodeInstalled(code) = event {
            self.catalog.forget_displaced(code);
        }
        self.catalog.observe(event);
        let (kind, function, span, detail) = match event {
            Event::SourceLoaded(source) => {
                self.sources.add(source);
                self.files
                    .extend((source.kind == SourceKind::Script).then_some(source.id));
                return None;
            }
            Event::SlowSite(SlowSite {
                function,
                span,
                cause: SlowCause::NotInlined { callee, why },
            }) => {
                self.new_refusals.push(Refusal {
                    caller: *function,
                    span: *span,
                    callee: callee.clone(),
                    why: why.clone(),
                });
                return None;
            }
            Event::CodeInstalled(code) => (
                JitEventKind::Optimized,
                code.function()?,
                None,
                self.install(code)?,
            ),
            Event::CodeInvalidated { code, cause } => {
                let function = *self.optimized.get(code)?;
                self.note(function, "invalidated", None, cause.clone());
                (JitEventKind::Invalidated, function, None, cause.clone())
            }
            Event::Freed(freed) => {
                self.forget(freed);
                return None;
            }
            Event::Declined { function, why } => {
                self.note(*function, "declined", None, why.clone());
                (JitEventKind::Declined, *function, None, why.clone())
            }
            Event::Deopt(deopt) => {
                self.count(deopt);
                (
                    JitEventKind::Deopt,
                    deopt.function,
                    Some(deopt.span),
                    deopt.reason.name().to_owned(),
                )
            }
            _ => return None,
        };
        let told = (kind, function, span, detail);
        self.atlas.note(event, told.clone());
        is_followed.then(|| self.tell(told))
    }

    fn forget(&mut self, freed: &Freed) {
        self.catalog.forget(freed);
        self.atlas.forget(freed);
        self.files.retain(|&id| !freed.has_source(id));
        freed.sources.iter().for_each(|&id| self.sources.forget(id));
        self.changes.retain(|id, _| !freed.has_source(id.source));
        (self.deopt_indices).retain(|(id, ..), _| !freed.has_source(id.source));
        self.refusals.retain(|&id, _| !freed.has_code(id));
        self.optimized.retain(|&id, _| !freed.has_code(id));
        if self.deopts.len() > self.deopt_indices.len() + DEAD_DEOPT_SITES {
            self.forget_dead_deopts();
        }
    }

    fn forget_dead_deopts(&mut self) {
        let live: BTreeSet<usize> = self.deopt_indices.values().copied().collect();
        let moved: FxHashMap<usize, usize> = live.iter().copied().zip(0..).collect();
        self.deopts = live.iter().map(|&it| self.deopts[it].clone()).collect();
        self.deopt_indices
            .values_mut()
            .for_each(|it| *it = moved[it]);
        self.deopt_places
            .retain(|_, it| moved.get(it).map(|&new| *it = new).is_some());
    }

    pub fn recent_events(&self) -> Vec<JitEvent> {
        let events = self.atlas.events.iter().cloned();
        events.map(|it| self.tell(it)).collect()
    }

    fn tell(&self, (kind, function, span, detail): Told) -> JitEvent {
        let (function, position) = self.name_and_place(function, span);
        JitEvent {
            kind,
            function,
            position,
            detail,
        }
    }

    fn note(
        &mut self,
        function: FunctionId,
        kind: &'static str,
        at: Option<(SourceId, Span)>,
        detail: String,
    ) {
        let changes = self.changes.entry(function).or_default();
        if changes.len() == KEPT_CHANGES {
            changes.remove(KEPT_CHANGES / 2);
        }
        changes.push(Change { kind, at, detail });
    }

    /// Says what is special about optimized code.
    fn install(&mut self, code: &CodeRecord) -> Option<String> {
        let (function, size) = (
            code.function()?,
            format!("{} bytes at {:#x}", code.size, code.address),
        );
        let CodeKind::Optimized(tables) = &code.kind else {
            self.note(function, "baseline", None, size);
            return None;
        };
        self.optimized.insert(code.id, function);
        self.refusals
            .insert(code.id, std::mem::take(&mut self.new_refusals));
        let inlined: BTreeSet<_> = code.frames[1..].iter().map(|it| it.function).collect();
        let names: BTreeSet<_> = inlined
            .iter()
            .map(|&it| self.catalog.function_name(it))
            .collect();
        let in_loop = tables.osr_entry.map(|_| "in a loop".to_owned());
        let inlining =
            (!names.is_empty()).then(|| format!("inlining {}", Vec::from_iter(names).join(", ")));
        let parts = Vec::from_iter(in_loop.into_iter().chain(inlining));
        self.note(
            function,
            "optimized",
            None,
            [&[size][..], &parts].concat().join(", "),
        );
        for callee in inlined {
            self.note(
                callee,
                "inlined",
                None,
                format!("into {}", self.catalog.code_name(code)),
            );
        }
        Some(parts.join(", "))
    }

    fn count(&mut self, deopt: &Deopt) {
        let (reason, key) = (
            deopt.reason.name(),
            (deopt.function, deopt.span, deopt.reason),
        );
        for function in BTreeSet::from([deopt.function, self.optimized[&deopt.code]]) {
            let at = Some((deopt.function.source, deopt.span));
            self.note(
                function,
                "deopt",
                at,
                format!("{reason} ({})", deopt.detail),
            );
        }
        if !self.deopt_indices.contains_key(&key) {
            let (function, position) = self.name_and_place(deopt.function, Some(deopt.span));
            let (file, line, column) = (position.file.clone(), position.line, position.column);
            let alike = (self.deopt_places).entry((function.clone(), file, line, column, reason));
            let index = *alike.or_insert_with(|| {
                self.deopts.push(DeoptSite {
                    function,
                    position,
                    reason: reason.to_owned(),
                    count: 0,
                });
                self.deopts.len() - 1
            });
            self.deopt_indices.insert(key, index);
        }
        let index = self.deopt_indices[&key];
        self.deopts[index].count += 1;
    }

    fn function(&self, id: FunctionId) -> &FunctionRecord {
        let function = self.catalog.function(id);
        function.expect("a function is prepared before it is compiled")
    }

    fn name_and_place(&self, id: FunctionId, span: Option<Span>) -> (String, Position) {
        let function = self.function(id);
        (
            self.sources
                .function_name(id.source, function.span, &function.name),
            self.sources
                .place(id.source, span.unwrap_or(function.span))
                .position(),
        )
    }

    /// Of an operation of a function that has run.
    pub fn span_of(&self, id: FunctionId, offset: Option<BytecodeOffset>) -> Span {
        self.function(id).span_at(offset)
    }

    /// Oldest first.
    pub fn changes(&self, id: FunctionId) -> &[Change] {
        self.changes.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn refusals(&self, code: CodeId) -> &[Refusal] {
        self.refusals.get(&code).map_or(&[], Vec::as_slice)
    }

    /// The script itself is the first.
    pub fn files(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().filter_map(|&id| self.catalog.source(id))
    }

    pub fn deopts(&self) -> &[DeoptSite] {
        &self.deopts
    }
}
