//! Turns the engine's events into records. This is the only place where the two sets of types meet.
//!
//! Bytecode offsets become source spans and deopt reasons become their names, so a trace means the
//! same whatever later becomes of the bytecode or the compilers.

use crate::{
    Code, CodeIndex, CodeKind, Deopt, Excerpt, Exit, Frame, FrameIndex, Function, FunctionIndex,
    Position, Record, SlowCause, Source, SourceIndex, SourceKind, SourceMap, Span,
};
use hotstep_bytecode::{self as bytecode, FunctionId, SourceId};
use hotstep_records::{
    self as records, CodeId, CodeRecord, DeoptKind, Event, FunctionRecord, Origin,
};
use rustc_hash::FxHashMap;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

/// It must see every event of a run, and each record that it returns must be written.
#[derive(Default)]
pub struct Translator {
    sources: FxHashMap<SourceId, SourceIndex>,
    function_indices: FxHashMap<FunctionId, FunctionIndex>,
    functions: Vec<Rc<FunctionRecord>>,
    codes: FxHashMap<CodeId, CodeIndex>,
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
    pub fn translate(&mut self, event: &Event) -> Record {
        match event {
            Event::SourceLoaded(source) => {
                self.sources
                    .insert(source.id, SourceIndex(self.sources.len() as u32));
                let kind = match source.kind {
                    bytecode::SourceKind::Script => SourceKind::Script,
                    bytecode::SourceKind::Eval => SourceKind::Eval,
                    bytecode::SourceKind::Builtin => SourceKind::Builtin,
                };
                Record::Source(Source {
                    kind,
                    name: source.name.clone(),
                    text: source.text.clone(),
                })
            }
            Event::FunctionPrepared(function) => {
                self.function_indices
                    .insert(function.id, FunctionIndex(self.functions.len() as u32));
                self.functions.push(function.clone());
                Record::Function(Function {
                    name: function.name.clone(),
                    source: self.sources[&function.id.source],
                    span: span(function.span),
                })
            }
            Event::CodeInstalled(code) => {
                self.codes
                    .insert(code.id, CodeIndex(self.codes.len() as u32));
                Record::Code(self.code(code))
            }
            Event::CodeInvalidated { code, cause } => Record::Invalidated {
                code: self.codes[code],
                cause: cause.clone(),
            },
            Event::Declined { function, why } => Record::Declined {
                function: self.function_indices[function],
                why: why.clone(),
            },
            Event::Deopt(deopt) => Record::Deopt(Deopt {
                code: self.codes[&deopt.code],
                exit: deopt.exit,
                lazy: deopt.kind == DeoptKind::Lazy,
                reason: deopt.reason.name().to_owned(),
                function: self.function_indices[&deopt.function],
                span: span(deopt.span),
                detail: deopt.detail.clone(),
            }),
            Event::SlowSite(site) => Record::SlowSite {
                function: self.function_indices[&site.function],
                span: span(site.span),
                cause: slow_cause(site.cause.clone()),
            },
            &Event::Collected { full, live_bytes } => Record::Collected { full, live_bytes },
        }
    }

    /// The record to write after that of a source, if it names a map. Files are read through `read`.
    pub fn source_map(
        &self,
        source: &bytecode::Source,
        read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
    ) -> Option<Record> {
        let map = hotstep_sourcemap::find(source, read)?;
        Some(Record::SourceMap(SourceMap {
            source: self.sources[&source.id],
            map: map.map(Into::into).map_err(|problem| problem.to_string()),
        }))
    }

    fn position(&self, code: &CodeRecord, origin: Origin) -> Position {
        let frame = FrameIndex(origin.frame.0);
        let function = self.function_indices[&code.frames[frame.index()].function];
        Position {
            frame,
            span: span(self.functions[function.index()].span_at(origin.offset)),
        }
    }

    fn code(&self, code: &CodeRecord) -> Code {
        let (kind, stubs) = match &code.kind {
            records::CodeKind::Stubs(names) => (CodeKind::Stubs, &names[..]),
            records::CodeKind::Baseline(_) => (CodeKind::Baseline, &[][..]),
            records::CodeKind::Optimized(_) => (CodeKind::Optimized, &[][..]),
        };
        let frames = code.frames.iter().map(|frame| Frame {
            function: self.function_indices[&frame.function],
            call: frame.call.map(|call| self.position(code, call)),
        });
        Code {
            kind,
            address: code.address,
            size: code.size,
            stubs: stubs
                .iter()
                .map(|(at, name)| (at.0, name.clone()))
                .collect(),
            frames: frames.collect(),
        }
    }

    /// The instructions at `range`, which starts at a position. The engine must keep code's details.
    pub fn excerpt(&self, code: &CodeRecord, range: Range<u32>) -> Record {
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
        Record::Excerpt(Excerpt {
            code: self.codes[&code.id],
            offset: range.start,
            bytes: code.bytes[range.start as usize..range.end as usize].to_vec(),
            positions,
            exits: exits.collect(),
        })
    }
}
