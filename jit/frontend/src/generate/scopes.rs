//! Entering and leaving scopes, so that the context slot and the table of scopes always agree.

use std::rc::Rc;

use hotstep_bytecode::{Home, Op, Scope, VariableKind};
use oxc_span::Span;

use super::Generator;
use super::emitter::Label;
use crate::analysis::{ScopeId, VariableId};

impl Generator<'_, '_> {
    pub(super) fn set_scope(&mut self, scope: ScopeId) {
        self.scope = scope;
        self.code.set_scope(self.analysis.export(scope));
    }

    /// For the few operations at which the context slot fits none of this function's scopes.
    pub(super) fn hide_variables(&mut self, parent: Option<ScopeId>) {
        self.code.set_scope(Rc::new(Scope {
            kind: self.analysis[self.function.scope].kind,
            parent: parent.map(|parent| self.analysis.export(parent)),
            has_context: false,
            variables: Vec::new(),
        }));
    }

    /// Enters a block's scope. A `catch` parameter or `with` object is taken from the stack.
    ///
    /// Frame slots are set first, so that no variable shows what an earlier block left there.
    pub(super) fn enter_scope(&mut self, id: Option<ScopeId>, span: Span) {
        let Some(id) = id else { return };
        let (analysis, scope) = (self.analysis, &self.analysis[id]);
        let is_on_stack = |variable: VariableId| {
            let kind = analysis[variable].kind;
            matches!(
                kind,
                VariableKind::CatchParameter | VariableKind::WithObject
            )
        };
        for &variable in &scope.variables {
            if let Home::Frame(slot) = analysis[variable].home {
                if !is_on_stack(variable) {
                    self.emit(Op::Empty, span);
                }
                self.emit(Op::SetLocal(slot), span);
            }
        }
        if scope.context_size > 0 {
            self.emit(Op::PushContext(scope.context_size), span);
        }
        self.set_scope(id);
        if scope.context_size > 0 && is_on_stack(scope.variables[0]) {
            self.write_variable(scope.variables[0], span);
        }
        // Only the scope of a function's body has these.
        for &variable in &scope.variables {
            match (analysis[variable].kind, analysis.first_value(variable)) {
                (VariableKind::EvalVariables, _) => self.emit(Op::NewEvalVariables, span),
                (VariableKind::Var, Some(parameter)) => self.read_variable(parameter, span),
                (VariableKind::Var, None) => self.emit(Op::Undefined, span),
                _ => continue,
            }
            self.write_variable(variable, span);
        }
    }

    pub(super) fn leave_scope(&mut self, id: Option<ScopeId>, span: Span) {
        if let Some(parent) = id.and_then(|id| self.analysis[id].parent) {
            self.unwind_to(parent, span);
        }
    }

    /// Jumps to a label that is in an outer scope.
    pub(super) fn jump_out_to(&mut self, outer: ScopeId, label: Label, span: Span) {
        let current = self.scope;
        self.unwind_to(outer, span);
        self.code.jump(label, span);
        self.set_scope(current);
    }

    fn unwind_to(&mut self, outer: ScopeId, span: Span) {
        while self.scope != outer {
            let scope = &self.analysis[self.scope];
            if scope.context_size > 0 {
                self.emit(Op::PopContext, span);
            }
            self.set_scope(scope.parent.expect("the outer scope is in the chain"));
        }
    }
}
