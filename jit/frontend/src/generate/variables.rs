//! Reads and writes names. Inside `with`, or beside sloppy `eval`, objects are asked before the name's own home.

use hotstep_bytecode::{ContextSlot, ErrorClass, Home, Op, Slot, VariableKind};
use oxc_span::Span;

use super::Generator;
use crate::analysis::{Name, VariableId};

/// What is done with a name that is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Value,
    /// An undeclared name is `undefined`.
    TypeOf,
    /// The receiver goes below the value.
    Callee,
    /// The result is whether it is gone.
    Delete,
}

impl<'a> Generator<'a, '_> {
    fn access_variable(
        &mut self,
        variable: VariableId,
        local: fn(Slot) -> Op,
        context: fn(ContextSlot) -> Op,
        span: Span,
    ) {
        let (analysis, info) = (self.analysis, &self.analysis[variable]);
        match info.home {
            Home::Frame(slot) if analysis.owner(variable) == Some(self.index) => {
                self.emit(local(slot), span);
            }
            Home::Frame(_) => {
                let message = format!("{} is unavailable: no closure captured it", info.name);
                self.throw_error(ErrorClass::Reference, &message, span);
            }
            Home::Context(index) | Home::Cell(index) => {
                let depth = analysis[self.scope].context_depth - analysis[info.scope].context_depth;
                let slot = ContextSlot {
                    depth: depth as u16,
                    index,
                    assigned_once: info.assigned_once || info.home == Home::Cell(index),
                };
                self.emit(context(slot), span);
            }
        }
    }

    /// `→ value`, with no check.
    pub(super) fn read_variable(&mut self, variable: VariableId, span: Span) {
        self.access_variable(variable, Op::GetLocal, Op::GetContext, span);
        if let Home::Cell(_) = self.analysis[variable].home {
            self.emit(Op::GetField(0), span);
        }
    }

    /// `value →`, with no check.
    pub(super) fn write_variable(&mut self, variable: VariableId, span: Span) {
        let Home::Cell(_) = self.analysis[variable].home else {
            return self.access_variable(variable, Op::SetLocal, Op::SetContext, span);
        };
        self.access_variable(variable, Op::GetLocal, Op::GetContext, span);
        self.emit_all([Op::Pick(1), Op::SetField(0), Op::Pop], span);
    }

    /// The objects that may bind a name before its static home does, innermost first.
    fn objects_before(&self, name: Name) -> Vec<VariableId> {
        let analysis = self.analysis;
        let home = name.variable.map(|variable| &analysis[variable]);
        // A function's own name is outside its `var`s, though they share a scope here.
        let is_before_home = |&scope: &_| {
            home.is_none_or(|home| {
                scope > home.scope || (scope == home.scope && home.kind == VariableKind::OwnName)
            })
        };
        let scopes = analysis.chain(self.scope);
        scopes
            .take_while(|scope| analysis[*scope].is_dynamic && is_before_home(scope))
            .filter_map(|scope| analysis[scope].object)
            .collect()
    }

    pub(super) fn is_dynamic(&self, name: Name) -> bool {
        self.analysis[self.scope].is_dynamic && !self.objects_before(name).is_empty()
    }

    /// Runs `found` for the first object that binds the name, else `otherwise`.
    fn search(
        &mut self,
        name: Name<'a>,
        found: impl Fn(&mut Self, VariableId),
        otherwise: impl FnOnce(&mut Self),
    ) {
        if !self.analysis[self.scope].is_dynamic {
            return otherwise(self);
        }
        let done = self.code.label();
        for object in self.objects_before(name) {
            let next = self.code.label();
            self.read_variable(object, name.span);
            self.emit_named(Op::HasBinding, name.text, name.span);
            self.code.jump_if(false, next, name.span);
            found(self, object);
            self.code.jump(done, name.span);
            self.code.bind(next);
        }
        otherwise(self);
        self.code.bind(done);
    }

    /// `→ object`, or `undefined` if none binds the name.
    pub(super) fn find_base(&mut self, name: Name<'a>) {
        self.search(
            name,
            |this, object| this.read_variable(object, name.span),
            |this| this.emit(Op::Undefined, name.span),
        );
    }

    /// An object may lose a name after it was found there. In strict code that throws; otherwise `lost` runs.
    fn check_still_bound(&mut self, name: Name<'a>, depth: u32, lost: impl FnOnce(&mut Self)) {
        let (is_bound, span) = (self.code.label(), name.span);
        self.emit_named(Op::Constant, name.text, span);
        self.emit_all([Op::Pick(depth + 1), Op::In], span);
        self.code.jump_if(true, is_bound, span);
        if self.is_strict {
            let message = format!("{} is not defined", name.text);
            self.throw_error(ErrorClass::Reference, &message, span);
        }
        lost(self);
        self.code.bind(is_bound);
    }

    /// `object → value`, for the object that binds the name.
    pub(super) fn read_binding(&mut self, name: Name<'a>) {
        let (done, span) = (self.code.label(), name.span);
        self.check_still_bound(name, 0, |this| {
            this.emit_all([Op::Pop, Op::Undefined], span);
            this.code.jump(done, span);
        });
        self.emit_named(Op::GetNamed, name.text, span);
        self.code.bind(done);
    }

    /// `object value →`, likewise.
    pub(super) fn write_binding(&mut self, name: Name<'a>, span: Span) {
        self.check_still_bound(name, 1, |_| {});
        self.emit_named(Op::SetNamed, name.text, span);
    }

    pub(super) fn read_name(&mut self, name: Name<'a>, access: Access) {
        let span = name.span;
        let found = |this: &mut Self, object: VariableId| {
            match (access, this.analysis[object].kind) {
                (Access::Callee, VariableKind::WithObject) => this.read_variable(object, span),
                (Access::Callee, _) => this.emit(Op::Undefined, span),
                _ => {}
            }
            this.read_variable(object, span);
            if access == Access::Delete {
                this.emit_named(Op::Constant, name.text, span);
                this.emit(Op::Delete, span);
            } else {
                this.read_binding(name);
            }
        };
        self.search(name, found, |this| this.read_static(name, access));
    }

    fn needs_check(&self, variable: VariableId, name: Name) -> bool {
        self.analysis
            .may_be_uninitialized(variable, self.index, name.span.start)
    }

    fn is_unbound_parameter(&self, variable: VariableId, name: Name) -> bool {
        let (info, end) = (
            &self.analysis[variable],
            Slot::parameter(self.function.parameter_count),
        );
        matches!(info.home, Home::Frame(slot) if slot < end)
            && info.scope == self.function.scope
            && self.needs_check(variable, name)
    }

    pub(super) fn read_static(&mut self, name: Name<'a>, access: Access) {
        let Name { text, span, .. } = name;
        if access == Access::Callee {
            self.emit(Op::Undefined, span);
        }
        match (name.variable, access) {
            (None, Access::Delete) => self.emit_named(Op::DeleteGlobal, text, span),
            (None, Access::TypeOf) => self.emit_named(Op::GetGlobalOrUndefined, text, span),
            (None, _) => self.emit_named(Op::GetGlobal, text, span),
            (Some(_), Access::Delete) => self.emit(Op::Boolean(false), span),
            // Its slot holds the argument already, but parameters are bound in the order of the text.
            (Some(variable), _) if self.is_unbound_parameter(variable, name) => {
                self.emit(Op::Empty, span);
                self.emit_named(Op::CheckInitialized, text, span);
            }
            (Some(variable), _) => {
                self.read_variable(variable, span);
                if self.needs_check(variable, name) {
                    self.emit_named(Op::CheckInitialized, text, span);
                }
            }
        }
    }

    /// `value →`, as an assignment does it.
    pub(super) fn write_static(&mut self, name: Name<'a>, span: Span) {
        let Some(variable) = name.variable else {
            return self.emit_named(Op::SetGlobal, name.text, span);
        };
        if self.needs_check(variable, name) {
            self.read_static(name, Access::Value);
            self.emit(Op::Pop, name.span);
        }
        match self.analysis[variable].kind {
            VariableKind::OwnName if !self.is_strict => self.emit(Op::Pop, span),
            VariableKind::OwnName | VariableKind::Const => {
                self.throw_error(ErrorClass::Type, "Assignment to constant variable.", span);
            }
            _ => self.write_variable(variable, span),
        }
    }

    /// `value →`, as a `let` or `const` declaration does it.
    pub(super) fn initialize(&mut self, name: Name<'a>, span: Span) {
        match name.variable {
            Some(variable) => self.write_variable(variable, span),
            None => self.emit_named(Op::InitializeGlobal, name.text, span),
        }
    }
}
