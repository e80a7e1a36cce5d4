//! Turns the engine's events into records. This is the only place where the two sets of types meet.
//!
//! Bytecode offsets become source spans and deopt reasons become their names, so a trace means the
//! same whatever later becomes of the bytecode or the compilers.

use crate::{
    Code, CodeIndex, CodeKind, Deopt, Exit, Frame, FrameIndex, Function, FunctionIndex, Position,
    Record, SlowCause, Source, SourceIndex, SourceKind, SourceMap, Span,
};
use hotstep_bytecode::{self as bytecode, FunctionId, SourceId};
use hotstep_records::{
    self as records, CodeId, CodeRecord, DeoptKind, Event, FunctionRecord, Origin,
};
use rustc_hash::FxHashMap;
use std::io;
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

    fn code(&self, code: &CodeRecord) -> Code {
        assert_eq!(
            code.bytes.len(),
            code.size as usize,
            "the engine must keep code's details"
        );
        let functions: Vec<FunctionIndex> = code
            .frames
            .iter()
            .map(|frame| self.function_indices[&frame.function])
            .collect();
        let position = |origin: Origin| {
            let frame = FrameIndex(origin.frame.0);
            let function = &self.functions[functions[frame.index()].index()];
            Position {
                frame,
                span: span(function.span_at(origin.offset)),
            }
        };
        let (mut stubs, mut exits) = (Vec::new(), Vec::new());
        let kind = match &code.kind {
            records::CodeKind::Stubs(names) => {
                stubs.extend(names.iter().map(|(at, name)| (at.0, name.clone())));
                CodeKind::Stubs
            }
            records::CodeKind::Baseline(_) => CodeKind::Baseline,
            records::CodeKind::Optimized(tables) => {
                exits.extend(tables.exits.iter().map(|exit| Exit {
                    offset: exit.at.0,
                    reason: exit.reason.name().to_owned(),
                    position: position(exit.origin),
                }));
                CodeKind::Optimized
            }
        };
        let frames = code.frames.iter().zip(&functions);
        let frames = frames.map(|(frame, &function)| Frame {
            function,
            call: frame.call.map(position),
        });
        let mut positions: Vec<_> = code
            .positions
            .iter()
            .map(|&(at, origin)| (at.0, position(origin)))
            .collect();
        positions.dedup_by_key(|(_, position)| *position);
        Code {
            kind,
            address: code.address,
            bytes: code.bytes.clone(),
            stubs,
            frames: frames.collect(),
            positions,
            exits,
        }
    }
}
