//! What tools need to know of a function, without its bytecode.

use std::ops::Range;
use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, BytecodeOffset, FunctionId, Home, ScopeKind, Slot, Span, VariableKind,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionRecord {
    pub id: FunctionId,
    pub name: String,
    pub span: Span,
    /// The span of each operation, by its [`BytecodeOffset`].
    pub spans: Rc<[Span]>,
    pub parameter_count: u32,
    /// The slots below the expression stack.
    pub slot_count: u32,
    pub variables: Vec<FrameVariable>,
}

/// A variable that lives in the frame. One that lives in a context is not listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameVariable {
    pub name: String,
    pub slot: Slot,
    pub is_parameter: bool,
    /// From the first to the last operation at which it is in scope.
    pub scope: Range<BytecodeOffset>,
}

impl FunctionRecord {
    pub fn new(id: FunctionId, bytecode: &Bytecode) -> FunctionRecord {
        // Each of the function's own scopes, with the range of operations that lie in it.
        let mut extents = Vec::<(_, Range<BytecodeOffset>)>::new();
        let mut seen = std::collections::HashMap::new();
        let ends = bytecode.scopes.iter().skip(1).map(|&(start, _)| start);
        let ends = ends.chain([BytecodeOffset(bytecode.ops.len() as u32)]);
        for ((start, innermost), end) in bytecode.scopes.iter().zip(ends) {
            for scope in innermost.iter().flat_map(|scope| scope.chain()) {
                let index = *seen.entry(std::ptr::from_ref(scope)).or_insert_with(|| {
                    extents.push((scope, *start..end));
                    extents.len() - 1
                });
                extents[index].1.end = end;
                if scope.kind != ScopeKind::Block {
                    break;
                }
            }
        }
        let variables = extents.iter().flat_map(|(scope, extent)| {
            scope
                .variables
                .iter()
                .filter_map(|variable| match (variable.home, variable.kind) {
                    (_, kind) if kind == VariableKind::This || kind.is_hidden() => None,
                    (Home::Context(_) | Home::Cell(_), _) => None,
                    (Home::Frame(slot), kind) => Some(FrameVariable {
                        name: variable.name.to_string(),
                        slot,
                        is_parameter: kind.is_parameter(),
                        scope: extent.clone(),
                    }),
                })
        });
        FunctionRecord {
            id,
            name: bytecode.header.display_name.to_string(),
            span: bytecode.header.span,
            spans: bytecode.spans.clone(),
            parameter_count: bytecode.parameter_count,
            slot_count: bytecode.slot_count,
            variables: variables.collect(),
        }
    }

    /// The span of an operation; the function's own in its prologue.
    pub fn span_at(&self, offset: Option<BytecodeOffset>) -> Span {
        offset
            .and_then(|offset| self.spans.get(offset.index()).copied())
            .unwrap_or(self.span)
    }
}
