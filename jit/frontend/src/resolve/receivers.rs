//! Resolves what belongs to the nearest function that is no arrow: `this`, `arguments`, `new.target` and `super`.
//! A direct `eval` may use them all.

use hotstep_bytecode::{FunctionKind, ScopeKind, VariableKind};
use oxc_span::Span;

use super::{Resolved, Resolver};
use crate::SyntaxError;
use crate::analysis::{Receiver, Role, ScopeId, VariableId, hidden};

impl Resolver<'_, '_> {
    pub(super) fn receiver(&self) -> Receiver {
        self.analysis.receiver(self.position.function)
    }

    /// Finds the receiver of the code around a direct `eval`, whose scopes have been entered.
    pub(super) fn import_receiver(&mut self) {
        let Some(&this) = self.visible.get("this") else {
            return;
        };
        let analysis = &mut self.analysis;
        // The debugger puts a copy of `this` in a block of its own, inside the function or, for a watchpoint, alone.
        let is_outermost = |&scope: &ScopeId| analysis[scope].kind != ScopeKind::Block;
        let own = analysis[this].scope;
        let scope = analysis.chain(own).find(is_outermost).unwrap_or(own);
        let marker = Role::MARKERS
            .into_iter()
            .find(|(_, name)| analysis.hidden(scope, name).is_some());
        analysis.outer_receiver = Receiver {
            role: marker.map_or(Role::TopLevel, |(role, _)| role),
            surroundings: analysis[scope].parent,
            this: Some(this),
            new_target: analysis.hidden(scope, hidden::NEW_TARGET),
            super_called: analysis.hidden(scope, hidden::SUPER_CALLED),
        };
    }

    pub(super) fn declare_this(&mut self) {
        if let Some(function) = self.position.receiver_function
            && self.analysis[function].receiver.this.is_none()
        {
            let this = self.declare_in(self.analysis[function].scope, "this", VariableKind::This);
            self.analysis[function].receiver.this = Some(this);
        }
    }

    pub(super) fn use_this(&mut self) {
        if let Some(function) = self.position.receiver_function {
            self.analysis[function].uses_this = true;
            if let Some(this) = self.analysis[function].receiver.this {
                self.use_variable(this);
            }
        }
    }

    /// Declares what the current function needs if it is a class's constructor.
    pub(super) fn begin_constructor(&mut self) {
        match self.header().kind {
            FunctionKind::BaseConstructor => self.use_surrounding(hidden::FIELDS),
            FunctionKind::DerivedConstructor => {
                self.declare_this();
                let called = self.declare_hidden(hidden::SUPER_CALLED);
                self.analysis[self.position.function].receiver.super_called = Some(called);
            }
            _ => return,
        }
        self.declare_new_target();
    }

    fn declare_new_target(&mut self) -> Option<VariableId> {
        if let Some(function) = self.position.receiver_function
            && self.analysis[function].receiver.new_target.is_none()
            && self.analysis[function].receiver.role != Role::TopLevel
        {
            let scope = self.analysis[function].scope;
            let variable = self.declare_in(scope, hidden::NEW_TARGET, VariableKind::Internal);
            self.analysis[function].receiver.new_target = Some(variable);
        }
        self.receiver().new_target
    }

    pub(super) fn use_new_target(&mut self, span: Span) -> Resolved {
        let variable = self
            .declare_new_target()
            .filter(|_| self.receiver().role != Role::TopLevel);
        let variable = variable
            .ok_or_else(|| SyntaxError::new("new.target expression is not allowed here", span))?;
        self.use_variable(variable);
        Ok(())
    }

    /// Uses a hidden variable of the class or object literal that the code is a method of, if it has that.
    pub(super) fn use_surrounding(&mut self, name: &str) {
        let scope = self.receiver().surroundings;
        if let Some(variable) = scope.and_then(|scope| self.analysis.hidden(scope, name)) {
            self.use_variable(variable);
        }
    }

    pub(super) fn super_property(&mut self, span: Span) -> Resolved {
        let home = self
            .receiver()
            .role
            .home()
            .ok_or_else(|| misplaced_super(span))?;
        self.use_this();
        self.use_surrounding(home);
        self.declare_marker();
        Ok(())
    }

    pub(super) fn super_call(&mut self, span: Span) -> Resolved {
        let receiver = self.receiver();
        let called = receiver
            .super_called
            .filter(|_| receiver.role == Role::DerivedConstructor);
        self.use_variable(called.ok_or_else(|| misplaced_super(span))?);
        self.use_this();
        self.use_surrounding(hidden::CLASS);
        self.use_surrounding(hidden::FIELDS);
        self.use_new_target(span)
    }

    /// Makes `arguments` name the nearest function's object, unless a declaration other than a `var` hides it.
    pub(super) fn use_arguments(&mut self, escapes: bool) {
        let Some(function) = self.position.receiver_function else {
            return;
        };
        if matches!(
            self.receiver().role,
            Role::TopLevel | Role::Field | Role::StaticField
        ) {
            return;
        }
        let scope = self.analysis[function].scope;
        let variable = self.declared_since(scope, "arguments").unwrap_or_else(|| {
            // Beside parameters, a `var` of `eval` cannot have its name.
            let in_parameters = self.position.function == function && self.position.in_parameters;
            let kind = if in_parameters {
                VariableKind::Let
            } else {
                VariableKind::Var
            };
            let variable = self.declare_in(scope, "arguments", kind);
            self.make_arguments(scope, variable);
            variable
        });
        let info = &self.analysis[variable];
        if info.scope == scope && info.kind == VariableKind::Var {
            self.make_arguments(scope, variable);
        }
        self.analysis[function].arguments_escape |=
            escapes && self.analysis[function].arguments == Some(variable);
    }

    fn make_arguments(&mut self, scope: ScopeId, variable: VariableId) {
        let function = self.analysis[scope]
            .function
            .expect("the scope is this source's");
        if self.analysis[function]
            .arguments
            .replace(variable)
            .is_none()
        {
            let info = &mut self.analysis[variable];
            (info.preset, info.writes) = (true, info.writes.saturating_add(1));
        }
    }

    /// See [`Role::MARKERS`].
    fn declare_marker(&mut self) {
        let role = self.receiver().role;
        if let Some(function) = self.position.receiver_function
            && let Some((_, marker)) = Role::MARKERS.into_iter().find(|&(other, _)| other == role)
            && self
                .analysis
                .hidden(self.analysis[function].scope, marker)
                .is_none()
        {
            self.declare_in(
                self.analysis[function].scope,
                marker,
                VariableKind::Internal,
            );
        }
    }

    /// The text may use, and assign, anything in scope; in sloppy code it may also add `var`s.
    pub(super) fn direct_eval(&mut self) {
        self.declare_this();
        self.use_this();
        self.use_arguments(true);
        self.declare_new_target();
        self.declare_marker();
        let scope = self.position.var_scope;
        let info = &self.analysis[scope];
        if !self.position.strict && info.kind != ScopeKind::Program && info.object.is_none() {
            self.declare_in(scope, "<eval>", VariableKind::EvalVariables);
        }
        let mut next = self.scope;
        while let Some(scope) = next.filter(|&scope| !self.analysis[scope].seen_by_eval) {
            self.analysis[scope].seen_by_eval = true;
            next = self.analysis[scope].parent;
        }
    }
}

pub(super) fn misplaced_super(span: Span) -> SyntaxError {
    SyntaxError::new("'super' keyword unexpected here", span)
}
