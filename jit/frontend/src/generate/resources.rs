//! `using` and `await using`. A scope that has any is protected by a `finally` that disposes of them, last first.

use hotstep_bytecode::{Op, Slot, TypeName};
use oxc_ast::ast::{Statement, VariableDeclaration, VariableDeclarator};
use oxc_span::Span;

use super::Generator;
use super::control::{Outcome, THREW};

#[derive(Clone, Copy)]
pub(super) struct Resource {
    declarator: Span,
    is_async: bool,
    value: Slot,
    /// `undefined` if there is nothing to do, and `null` for an `await using` of nothing, which still awaits.
    method: Slot,
}

/// What a scope with `await using` knows of awaiting, as a slot's int32.
const NOT_OWED: i32 = 0;
const OWED: i32 = 1;
const AWAITED: i32 = 2;

impl<'a> Generator<'a, '_> {
    /// The statements of one scope.
    pub(super) fn statements_with_resources(
        &mut self,
        statements: &'a [Statement<'a>],
        span: Span,
    ) {
        let declarations = statements.iter().filter_map(|statement| match statement {
            Statement::VariableDeclaration(declaration) => Some(&**declaration),
            _ => None,
        });
        self.with_resources(declarations, span, |this| this.statements(statements));
    }

    /// Generates `body`, in which these declarations are.
    pub(super) fn with_resources(
        &mut self,
        declarations: impl Iterator<Item = &'a VariableDeclaration<'a>>,
        span: Span,
        body: impl FnOnce(&mut Self),
    ) {
        let outer = self.resources.len();
        for declaration in declarations.filter(|declaration| declaration.kind.is_using()) {
            for declarator in &declaration.declarations {
                let value = self.temporary();
                self.emit(Op::Undefined, span);
                let method = self.stash(span);
                self.resources.push(Resource {
                    declarator: declarator.span,
                    is_async: declaration.kind.is_await(),
                    value,
                    method,
                });
            }
        }
        if self.resources.len() == outer {
            return body(self);
        }
        let context = self.save_context(span);
        self.protect(context, span, body, |this, outcome| {
            let resources = this.resources.split_off(outer);
            this.dispose_all(&resources, outcome);
        });
    }

    /// `value → value`, for any declarator; one of `using` takes the value on.
    pub(super) fn acquire(&mut self, declarator: &VariableDeclarator) {
        let span = declarator.span;
        if let Some(&resource) = self
            .resources
            .iter()
            .rfind(|resource| resource.declarator == span)
        {
            self.emit_all([Op::Pick(0), Op::SetLocal(resource.value)], span);
            self.call_private(
                "$disposerOf",
                &[Op::Pick(0), Op::Boolean(resource.is_async)],
                span,
            );
            self.emit(Op::SetLocal(resource.method), span);
        }
    }

    /// <https://tc39.es/ecma262/#sec-disposeresources>
    fn dispose_all(&mut self, resources: &[Resource], outcome: Outcome) {
        let mut debt = None;
        for resource in resources.iter().rev() {
            let (span, method) = (resource.declarator, Op::GetLocal(resource.method));
            let (has_method, done) = (self.code.label(), self.code.label());
            if resource.is_async && debt.is_none() {
                self.emit(Op::Int32(NOT_OWED), span);
                debt = Some(self.stash(span));
            }
            self.jump_if_type(method, TypeName::Undefined, true, done, span);
            match debt {
                Some(debt) if resource.is_async => {
                    self.jump_if_nullish(method, false, has_method, span);
                    self.jump_if_is(debt, AWAITED, true, done, span);
                    self.emit_all([Op::Int32(OWED), Op::SetLocal(debt)], span);
                    self.code.jump(done, span);
                }
                Some(debt) => self.pay(debt, span),
                None => {}
            }
            self.code.bind(has_method);
            let dispose = |this: &mut Self| {
                this.emit_all([Op::GetLocal(resource.value), method, Op::Call(0)], span);
                if let Some(debt) = debt.filter(|_| resource.is_async) {
                    this.emit_all([Op::Int32(AWAITED), Op::SetLocal(debt)], span);
                    this.await_(span);
                }
                this.emit(Op::Pop, span);
            };
            self.catching(span, dispose, |this| this.note_failure(outcome, span));
            self.code.bind(done);
        }
        if let Some(debt) = debt {
            self.pay(debt, resources[0].declarator);
        }
    }

    fn pay(&mut self, debt: Slot, span: Span) {
        let done = self.code.label();
        self.jump_if_is(debt, OWED, false, done, span);
        self.emit_all(
            [Op::Int32(NOT_OWED), Op::SetLocal(debt), Op::Undefined],
            span,
        );
        self.await_(span);
        self.emit(Op::Pop, span);
        self.code.bind(done);
    }

    /// `exception →`, which becomes the outcome, and suppresses an earlier one.
    fn note_failure(&mut self, Outcome { token, value }: Outcome, span: Span) {
        let is_first = self.code.label();
        self.jump_if_is(token, THREW, false, is_first, span);
        self.apply_private(
            "$suppressedError",
            &[Op::Pick(0), Op::GetLocal(value)],
            span,
        );
        self.code.bind(is_first);
        self.emit_all(
            [Op::SetLocal(value), Op::Int32(THREW), Op::SetLocal(token)],
            span,
        );
    }
}
