//! Turns the engine's events into records. This is the only place where the two sets of types meet.
//!
//! Bytecode offsets become source spans and deopt reasons become their names, so a trace means the
//! same whatever later becomes of the bytecode or the compilers.
//!
//! A run can make `eval` code and patterns without end, so those get records only once another record needs them,
//! and only if [`crate::admission`] lets them in.

use crate::admission::{Admission, Candidate, SHORT_LIVED_CODE};
use crate::{
    Code, CodeIndex, CodeKind, Deopt, Excerpt, Exit, Foreign, Frame, FrameIndex, Function,
    FunctionIndex, MapData, Position, Record, SlowCause, Source, SourceIndex, SourceKind,
    SourceMap, Span,
};
use hotstep_bytecode::{self as bytecode, FunctionId, SourceId};
use hotstep_records::{
    self as records, CodeId, CodeRecord, DeoptKind, Event, Freed, FunctionRecord, Origin, Tier,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::path::Path;
use std::rc::Rc;

struct Loaded {
    source: Rc<bytecode::Source>,
    /// Until it has a record.
    map: Option<Result<MapData, String>>,
    index: Option<SourceIndex>,
}

/// It must see every event of a run, and each record that it makes due must be written.
#[derive(Default)]
pub struct Translator {
    sources: FxHashMap<SourceId, Loaded>,
    /// Each with its index, once it has a record.
    functions: FxHashMap<FunctionId, (Rc<FunctionRecord>, Option<FunctionIndex>)>,
    codes: FxHashMap<CodeId, CodeIndex>,
    /// Optimized code that has no record, but that a deopt may name.
    waiting: FxHashMap<CodeId, Rc<CodeRecord>>,
    /// The code whose addresses the trace knows as [`SHORT_LIVED_CODE`].
    stood_in_for: FxHashSet<CodeId>,
    admission: Admission,
    /// How many sources, functions and pieces of code have had a record.
    counts: [u32; 3],
    due: Vec<Record>,
}

fn next(count: &mut u32) -> u32 {
    std::mem::replace(count, *count + 1)
}

fn span(span: bytecode::Span) -> Span {
    Span {
        start: span.start,
        end: span.end,
    }
}

fn slow_cause(cause: records::SlowCause) -> SlowCause {
    match cause {
        records::SlowCause::Megamorphic(shapes) => SlowCause::Megamorphic(shapes),
        records::SlowCause::Dictionary => SlowCause::Dictionary,
        records::SlowCause::Holes => SlowCause::Holes,
        records::SlowCause::SparseArray => SlowCause::SparseArray,
        records::SlowCause::ManyCallees(names) => SlowCause::ManyCallees(names),
        records::SlowCause::NotInlined { callee, why } => SlowCause::NotInlined { callee, why },
    }
}

impl Translator {
    /// The records that are due, in order.
    pub fn take(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.due)
    }

    /// A source's map and originals are read through `read`.
    pub fn translate(&mut self, event: &Event, read: impl FnMut(&Path) -> io::Result<Vec<u8>>) {
        let record = match event {
            Event::SourceLoaded(source) => {
                let map = hotstep_sourcemap::find(source, read);
                let is_file = source.kind != bytecode::SourceKind::Eval || map.is_some();
                let loaded = Loaded {
                    source: source.clone(),
                    map: map.map(|map| map.map(Into::into).map_err(|problem| problem.to_string())),
                    index: None,
                };
                self.sources.insert(source.id, loaded);
                if is_file && self.admits_source(source.id) {
                    self.source(source.id);
                }
                return;
            }
            Event::FunctionPrepared(function) => {
                self.functions.insert(function.id, (function.clone(), None));
                return;
            }
            Event::CodeInstalled(code) => {
                let is_in_trace =
                    |function: FunctionId| self.sources[&function.source].index.is_some();
                let (is_first, is_optimized) =
                    (self.counts[2] == 0, code.tier() == Some(Tier::Optimized));
                if is_first
                    || code.function().is_some_and(is_in_trace)
                    || is_optimized && self.admits(code)
                {
                    self.code(code);
                } else if is_optimized {
                    self.waiting.insert(code.id, code.clone());
                }
                return;
            }
            Event::CodeInvalidated { code, cause } => match self.codes.get(code) {
                Some(&code) => Record::Invalidated {
                    code,
                    cause: cause.clone(),
                },
                None => return,
            },
            Event::Deopt(deopt) if !self.admits_waiting(deopt.code) => return,
            Event::Declined { function, .. }
            | Event::SlowSite(records::SlowSite { function, .. })
                if !self.admits_source(function.source) =>
            {
                return;
            }
            Event::Declined { function, why } => Record::Declined {
                function: self.function(*function),
                why: why.clone(),
            },
            Event::Deopt(deopt) => Record::Deopt(Deopt {
                code: self.codes[&deopt.code],
                exit: deopt.exit,
                lazy: deopt.kind == DeoptKind::Lazy,
                reason: deopt.reason.name().to_owned(),
                function: self.function(deopt.function),
                span: span(deopt.span),
                detail: deopt.detail.clone(),
            }),
            Event::SlowSite(site) => Record::SlowSite {
                function: self.function(site.function),
                span: span(site.span),
                cause: slow_cause(site.cause.clone()),
            },
            &Event::Collected { full, live_bytes } => Record::Collected { full, live_bytes },
            Event::Freed(freed) => return self.forget(freed),
        };
        self.due.push(record);
    }

    /// A trace needs no record of this: code displaces whatever had its address.
    fn forget(&mut self, freed: &Freed) {
        for id in &freed.sources {
            let named = self.sources.remove(id).filter(|it| it.index.is_some());
            self.admission
                .bury(Candidate::Source(*id), named.map(|it| it.source.text.len()));
        }
        self.functions.retain(|id, _| !freed.has_source(id.source));
        for code in &freed.codes {
            let named = self.codes.remove(&code.id).map(|_| code.size as usize);
            self.waiting.remove(&code.id);
            self.stood_in_for.remove(&code.id);
            if code.function().is_none() {
                self.admission.bury(Candidate::Pattern(code.id), named);
            }
        }
    }

    fn admits_source(&mut self, id: SourceId) -> bool {
        let Loaded { source, index, .. } = &self.sources[&id];
        index.is_some() || !source.is_transient || self.admission.admits(Candidate::Source(id))
    }

    fn admits(&mut self, code: &CodeRecord) -> bool {
        self.codes.contains_key(&code.id)
            || match code.function() {
                Some(function) => self.admits_source(function.source),
                None => self.admission.admits(Candidate::Pattern(code.id)),
            }
    }

    /// If so, the code has a record.
    fn admits_waiting(&mut self, id: CodeId) -> bool {
        if let Some(code) = self.waiting.get(&id).cloned()
            && self.admits(&code)
        {
            self.code(&code);
        }
        self.codes.contains_key(&id)
    }

    /// A record is about to have an address in this code. Says whether to give [`Translator::excerpt`] what lies around
    /// it; if not, the address has a stand-in.
    pub fn mention(&mut self, code: &CodeRecord) -> bool {
        let is_admitted = self.admits(code);
        if is_admitted {
            self.code(code);
        } else if self.stood_in_for.insert(code.id) {
            self.due.push(Record::Foreign(Foreign {
                address: code.address,
                size: code.size.into(),
                name: SHORT_LIVED_CODE.to_owned(),
                generated: true,
                home: None,
                lines: Vec::new(),
            }));
        }
        is_admitted
    }

    fn source(&mut self, id: SourceId) -> SourceIndex {
        let Loaded { source, map, index } = self.sources.get_mut(&id).expect("it was loaded");
        *index.get_or_insert_with(|| {
            self.due.push(Record::Source(Source {
                kind: match source.kind {
                    bytecode::SourceKind::Script => SourceKind::Script,
                    bytecode::SourceKind::Eval => SourceKind::Eval,
                    bytecode::SourceKind::Builtin => SourceKind::Builtin,
                },
                name: source.name.clone(),
                text: source.text.clone(),
            }));
            let source = SourceIndex(next(&mut self.counts[0]));
            self.due.extend(
                map.take()
                    .map(|map| Record::SourceMap(SourceMap { source, map })),
            );
            source
        })
    }

    fn function(&mut self, id: FunctionId) -> FunctionIndex {
        let source = self.source(id.source);
        let (function, index) = self.functions.get_mut(&id).expect("it was prepared");
        *index.get_or_insert_with(|| {
            self.due.push(Record::Function(Function {
                name: function.name.clone(),
                source,
                span: span(function.span),
            }));
            FunctionIndex(next(&mut self.counts[1]))
        })
    }

    fn position(&self, code: &CodeRecord, origin: Origin) -> Position {
        let frame = FrameIndex(origin.frame.0);
        let (function, _) = &self.functions[&code.frames[frame.index()].function];
        Position {
            frame,
            span: span(function.span_at(origin.offset)),
        }
    }

    fn code(&mut self, code: &CodeRecord) -> CodeIndex {
        if let Some(&index) = self.codes.get(&code.id) {
            return index;
        }
        let index = CodeIndex(next(&mut self.counts[2]));
        let (kind, stubs) = match &code.kind {
            records::CodeKind::Stubs(names) if index.0 == 0 => (CodeKind::Stubs, &names[..]),
            records::CodeKind::Stubs(names) => (CodeKind::Pattern, &names[..]),
            records::CodeKind::Baseline(_) => (CodeKind::Baseline, &[][..]),
            records::CodeKind::Optimized(_) => (CodeKind::Optimized, &[][..]),
        };
        let frames = code.frames.iter().map(|frame| Frame {
            function: self.function(frame.function),
            call: frame.call.map(|call| self.position(code, call)),
        });
        let record = Record::Code(Code {
            kind,
            address: code.address,
            size: code.size,
            stubs: stubs
                .iter()
                .map(|(at, name)| (at.0, name.clone()))
                .collect(),
            frames: frames.collect(),
        });
        self.due.push(record);
        self.codes.insert(code.id, index);
        index
    }

    /// Makes due some whole instructions, `bytes`, from `offset` on. The engine must keep code's positions.
    pub fn excerpt(&mut self, code: &CodeRecord, offset: u32, bytes: Vec<u8>) {
        let (index, range) = (self.code(code), offset..offset + bytes.len() as u32);
        let first = code.positions.partition_point(|(at, _)| at.0 < range.start);
        let positions = code.positions[first..].iter();
        let mut positions: Vec<_> = positions
            .take_while(|(at, _)| at.0 < range.end)
            .map(|&(at, origin)| (at.0, self.position(code, origin)))
            .collect();
        positions.dedup_by_key(|(_, position)| *position);
        let exits = match &code.kind {
            records::CodeKind::Optimized(tables) => &tables.exits[..],
            _ => &[],
        };
        let exits = exits.iter().filter(|exit| range.contains(&exit.at.0));
        let exits = exits.map(|exit| Exit {
            offset: exit.at.0,
            reason: exit.reason.name().to_owned(),
            position: self.position(code, exit.origin),
        });
        let excerpt = Excerpt {
            code: index,
            offset,
            bytes,
            positions,
            exits: exits.collect(),
        };
        self.due.push(Record::Excerpt(excerpt));
    }
}
