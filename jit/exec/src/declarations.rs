//! Where a variable is declared, for a tool that must know it again in another run of the same script.

use std::rc::Rc;

use hotstep_bytecode::{FunctionId, FunctionIndex, Scope, ScopeKind, SourceId, SourceKind};
use rustc_hash::FxHashSet;

use crate::inspector::{has_own_receiver, variables_in};
use crate::{Gate, Inspector, StopFilter, StopPoint, VirtualFrame};

pub enum Declaration {
    Global,
    /// At the top of a file, so that it has one instance.
    TopLevel,
    In(FunctionId),
}

impl Inspector<'_> {
    /// That of what a name, or `this`, means in a frame.
    pub fn declaration(&self, frame: &VirtualFrame, name: &str) -> Declaration {
        let id = frame.function();
        if name == "this" && has_own_receiver(&frame.function) {
            return Declaration::In(id);
        }
        let mut variables = variables_in(frame.scope()).into_iter();
        let Some(it) = variables.find(|it| &*it.variable.name == name) else {
            return Declaration::Global;
        };
        if it.is_outermost && frame.source().kind == SourceKind::Script {
            return Declaration::TopLevel;
        } else if it.is_own {
            return Declaration::In(id);
        }
        let passed = frame.scope().into_iter().flat_map(|it| it.chain());
        let passed = passed.take(it.scopes_out as usize);
        let functions_out = passed.filter(|it| it.kind != ScopeKind::Block).count();
        let (script, inner) = (frame.function.script(), frame.function.header().span);
        let headers = (0..).map(FunctionIndex).zip(script.headers.iter());
        let mut around: Vec<_> = headers.filter(|(_, it)| it.span.contains(inner)).collect();
        around.sort_by_key(|(index, it)| (it.span.end - it.span.start, u32::MAX - index.0));
        let index = around
            .get(functions_out)
            .map_or(FunctionIndex(0), |it| it.0);
        Declaration::In(FunctionId { index, ..id })
    }

    /// The stop points that come first in each of a function's scopes that declare `name`, or else in the function.
    pub fn scope_entries(&self, function: FunctionId, name: &str) -> Vec<StopPoint> {
        let script = self.jit.script(function.source);
        let bytecode = self.jit.scripts.bytecode(&script, function.index);
        let declares = |it: &&Scope| it.variables.iter().any(|it| &*it.name == name);
        let mut seen = FxHashSet::default();
        let points = self
            .stop_points(function)
            .into_iter()
            .map(|(point, _)| point);
        let is_first = |point: &StopPoint| {
            let mut scopes = bytecode
                .scope_at(point.offset)
                .into_iter()
                .flat_map(|it| it.chain());
            seen.insert(scopes.find(declares).map(std::ptr::from_ref))
        };
        points.filter(is_first).collect()
    }
}

/// These arm sites whatever the user skips.
impl StopFilter {
    pub fn open_all(&mut self) {
        self.all = true;
        self.skipped.clear();
    }

    pub fn open_function(&mut self, function: FunctionId) {
        self.functions.insert(function);
        self.skipped.remove(&function.source);
    }

    /// It does nothing until the source is loaded.
    pub fn open_source(&mut self, inspector: &Inspector, source: SourceId) {
        if inspector.sources().iter().any(|it| it.id == source) {
            let indices = (0..inspector.functions(source).len() as u32).map(FunctionIndex);
            indices.for_each(|index| self.open_function(FunctionId { source, index }));
        }
    }

    pub fn open(&mut self, point: StopPoint) {
        let (condition, passes) = (None, 0.into());
        let gates = self.points.entry(point).or_default();
        gates.push(Rc::new(Gate { condition, passes }));
    }
}
