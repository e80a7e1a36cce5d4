//! The sources, functions and code of a run, by their ids: all that a listing needs to look up.

use std::collections::HashMap;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, LineColumn, Source, SourceId, Span};
use hotstep_records::{CodeKind, CodeRecord, Event, Freed, FunctionRecord};

use crate::text::printable;

#[derive(Clone, Default)]
pub struct Catalog {
    sources: HashMap<SourceId, Rc<Source>>,
    functions: HashMap<FunctionId, Rc<FunctionRecord>>,
    codes: Vec<Rc<CodeRecord>>,
    stubs: Vec<Rc<CodeRecord>>,
}

/// An operation's place in its source.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub source: &'a Source,
    pub span: Span,
}

impl Site<'_> {
    pub fn line_column(self) -> LineColumn {
        self.source.line_column(self.span.start)
    }

    /// The file's name without its folders.
    pub fn file(self) -> String {
        printable(self.source.name.rsplit('/').next().unwrap_or(""))
    }
}

impl<'a> FromIterator<&'a Event> for Catalog {
    fn from_iter<I: IntoIterator<Item = &'a Event>>(events: I) -> Catalog {
        let mut catalog = Catalog::default();
        events.into_iter().for_each(|event| catalog.observe(event));
        catalog
    }
}

impl Catalog {
    /// Keeps what an event introduces, if anything.
    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::SourceLoaded(source) => {
                self.sources.insert(source.id, source.clone());
            }
            Event::FunctionPrepared(function) => {
                self.functions.insert(function.id, function.clone());
            }
            Event::CodeInstalled(code) => {
                self.codes.push(code.clone());
                if matches!(code.kind, CodeKind::Stubs(_)) {
                    self.stubs.push(code.clone());
                }
            }
            _ => {}
        }
    }

    /// For a catalog of what there is now, and not of the whole run.
    pub fn forget(&mut self, freed: &Freed) {
        self.sources.retain(|&id, _| !freed.has_source(id));
        self.functions.retain(|id, _| !freed.has_source(id.source));
        self.codes.retain(|code| !freed.has_code(code.id));
    }

    /// Likewise, before `code` is observed. No event tells of a pattern's end, but another takes its place.
    pub fn forget_displaced(&mut self, code: &CodeRecord) {
        let end = |it: &CodeRecord| it.address + u64::from(it.size);
        let is_apart = |it: &Rc<CodeRecord>| end(it) <= code.address || end(code) <= it.address;
        if matches!(code.kind, CodeKind::Stubs(_)) && !self.stubs.iter().all(is_apart) {
            self.stubs.retain(is_apart);
            self.codes.retain(is_apart);
        }
    }

    pub fn source(&self, id: SourceId) -> Option<&Source> {
        self.sources.get(&id).map(Rc::as_ref)
    }

    pub fn function(&self, id: FunctionId) -> Option<&FunctionRecord> {
        self.functions.get(&id).map(Rc::as_ref)
    }

    /// In no order.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionRecord> {
        self.functions.values().map(Rc::as_ref)
    }

    /// In the order in which they were installed, stubs included.
    pub fn codes(&self) -> impl Iterator<Item = &CodeRecord> {
        self.codes.iter().map(Rc::as_ref)
    }

    /// Fit to print.
    pub fn function_name(&self, id: FunctionId) -> String {
        let name = self
            .function(id)
            .map_or("<unknown>", |function| &function.name);
        printable(if name.is_empty() { "<anonymous>" } else { name })
    }

    /// Such as `mix [optimized]`. Fit to print.
    pub fn code_name(&self, code: &CodeRecord) -> String {
        let tier = match &code.kind {
            CodeKind::Stubs(names) => match &names[..] {
                [(_, only)] => return printable(only),
                _ => return "stubs".to_owned(),
            },
            CodeKind::Baseline(_) => "baseline",
            CodeKind::Optimized(tables) if tables.osr_entry.is_some() => "optimized loop",
            CodeKind::Optimized(_) => "optimized",
        };
        let name = code.function().map(|id| self.function_name(id));
        format!("{} [{tier}]", name.unwrap_or_default())
    }

    /// The stub that holds `address`, in code for the ISA of `from`.
    pub(crate) fn stub_name(&self, from: &CodeRecord, address: u64) -> Option<&str> {
        let mut candidates = self.stubs.iter().filter(|stubs| stubs.isa == from.isa);
        candidates.find_map(|stubs| stubs.stub_at(stubs.offset_of(address)?))
    }

    pub(crate) fn site(
        &self,
        function: FunctionId,
        offset: Option<BytecodeOffset>,
    ) -> Option<Site<'_>> {
        Some(Site {
            source: self.source(function.source)?,
            span: self.function(function)?.span_at(offset),
        })
    }

    /// Such as `a.js:2:15`.
    pub(crate) fn describe_site(
        &self,
        function: FunctionId,
        offset: Option<BytecodeOffset>,
    ) -> String {
        self.site(function, offset).map_or_else(
            || "<unknown>".to_owned(),
            |site| {
                let LineColumn { line, column } = site.line_column();
                format!("{}:{line}:{column}", site.file())
            },
        )
    }
}
