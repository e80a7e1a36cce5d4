//! `this`, `new.target` and `super`, and what a class's constructor does around its body.

use hotstep_bytecode::{ErrorClass, FunctionKind, Op, Slot, TypeName};
use oxc_ast::ast::{CallExpression, MemberExpression};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::expressions::key_of;
use super::variables::Access;
use crate::analysis::{Role, VariableId, hidden};
use crate::syntax::Key;

impl<'a> Generator<'a, '_> {
    /// The prologue's part.
    pub(super) fn bind_receiver(&mut self, span: Span) {
        let (receiver, slot) = (self.function.receiver, Slot::RECEIVER);
        match self.header.kind {
            FunctionKind::DerivedConstructor => {
                self.emit_all([Op::Empty, Op::SetLocal(slot)], span)
            }
            FunctionKind::EsModule => self.emit_all([Op::Undefined, Op::SetLocal(slot)], span),
            _ if self.function.uses_this && !self.header.strict => {
                self.emit_all(
                    [Op::GetLocal(slot), Op::CoerceReceiver, Op::SetLocal(slot)],
                    span,
                );
            }
            _ => {}
        }
        if let Some(this) = receiver.this {
            self.capture(slot, this, span);
        }
        // A coroutine is no constructor, and what it gets as `new.target` is its saved frame.
        let (given, undefined) = match self.suspensions {
            Some(_) => (None, receiver.new_target),
            None => (receiver.new_target, receiver.super_called),
        };
        if let Some(variable) = given {
            let slot = self.arrival(variable);
            self.frame.new_target = Some(slot);
            self.capture(slot, variable, span);
        }
        if let Some(variable) = undefined {
            self.emit(Op::Undefined, span);
            self.write_variable(variable, span);
        }
    }

    pub(super) fn this(&mut self, span: Span) {
        let is_derived = self.receiver.role == Role::DerivedConstructor;
        match self.receiver.this {
            _ if self.function.uses_this && !is_derived => {
                self.emit(Op::GetLocal(Slot::RECEIVER), span)
            }
            Some(this) => {
                self.read_variable(this, span);
                // The debugger's expressions see a `this` that tells no role.
                if is_derived || self.function.receiver_function.is_none() {
                    self.emit_named(Op::CheckInitialized, "this", span);
                }
            }
            None => self.emit_all([Op::Undefined, Op::CoerceReceiver], span),
        }
    }

    pub(super) fn new_target(&mut self, span: Span) {
        self.read_variable(
            self.receiver.new_target.expect("the resolver declared it"),
            span,
        );
    }

    /// A hidden variable of the class or object literal that the code is a method of.
    pub(super) fn surrounding(&self, name: &str) -> Option<VariableId> {
        self.analysis.hidden(self.receiver.surroundings?, name)
    }

    /// `→` the prototype of what such a variable holds.
    fn parent_of(&mut self, name: &str, span: Span) {
        self.begin_private("$parentOf", span);
        self.read_variable(
            self.surrounding(name).expect("the resolver declared it"),
            span,
        );
        self.emit(Op::Call(1), span);
    }

    fn this_and_key(&mut self, member: &'a MemberExpression<'a>) {
        self.this(member.object().span());
        match key_of(member) {
            Key::Name(name) => self.emit_named(Op::Constant, name, member.span()),
            Key::Computed(key) => self.value(key),
        }
    }

    /// `→ this key parent`
    pub(super) fn super_reference(&mut self, member: &'a MemberExpression<'a>) {
        self.this_and_key(member);
        self.parent_of(
            self.receiver
                .role
                .home()
                .expect("the resolver checks `super`"),
            member.object().span(),
        );
    }

    pub(super) fn super_member(&mut self, member: &'a MemberExpression<'a>, access: Access) {
        let span = member.span();
        match access {
            Access::Delete => {
                self.this_and_key(member);
                return self.throw_error(
                    ErrorClass::Reference,
                    "Unsupported reference to 'super'",
                    span,
                );
            }
            Access::Callee => self.this(member.object().span()),
            Access::Value | Access::TypeOf => {}
        }
        self.begin_private("$getSuper", span);
        self.super_reference(member);
        self.emit(Op::Call(3), span);
    }

    /// `→ new_target parent`
    fn super_constructor(&mut self, span: Span) {
        self.new_target(span);
        self.parent_of(hidden::CLASS, span);
    }

    /// `new_target parent list → object`
    fn construct_list(&mut self, span: Span) {
        self.forward(Op::Construct, span, |this| {
            this.apply_private(
                "$constructList",
                &[Op::Pick(2), Op::Pick(1), Op::Pick(0)],
                span,
            );
        });
    }

    pub(super) fn super_call(&mut self, call: &'a CallExpression<'a>) {
        self.super_constructor(call.callee.span());
        match self.arguments(&call.arguments, call.span) {
            Some(count) => self.emit(Op::Construct(count), call.span),
            None => self.construct_list(call.span),
        }
        self.bind_this(call.span);
    }

    /// `object → object`
    fn bind_this(&mut self, span: Span) {
        let (this, called) = self
            .receiver
            .this
            .zip(self.receiver.super_called)
            .expect("the constructor declared them");
        let is_first = self.code.label();
        self.read_variable(called, span);
        self.emit(Op::IsNullish, span);
        self.code.jump_if(true, is_first, span);
        self.throw_error(
            ErrorClass::Reference,
            "Super constructor may only be called once",
            span,
        );
        self.code.bind(is_first);
        self.emit(Op::Boolean(true), span);
        self.write_variable(called, span);
        self.emit(Op::Pick(0), span);
        self.write_variable(this, span);
        self.initialize_fields(Op::Pick(0), span);
    }

    fn initialize_fields(&mut self, this: Op, span: Span) {
        if let Some(initializer) = self.surrounding(hidden::FIELDS) {
            self.emit(this, span);
            self.read_variable(initializer, span);
            self.emit_all([Op::Call(0), Op::Pop], span);
        }
    }

    /// Does nothing in any other function.
    pub(super) fn begin_constructor(&mut self, span: Span) {
        if !matches!(
            self.header.kind,
            FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor
        ) {
            return;
        }
        let is_constructed = self.code.label();
        self.new_target(span);
        self.emit(Op::IsNullish, span);
        self.code.jump_if(false, is_constructed, span);
        let message = match &*self.header.name {
            "" => "Class constructors cannot be invoked without 'new'".to_owned(),
            name => format!("Class constructor {name} cannot be invoked without 'new'"),
        };
        self.throw_error(ErrorClass::Type, &message, span);
        self.code.bind(is_constructed);
        match self.header.kind {
            FunctionKind::BaseConstructor => {
                self.initialize_fields(Op::GetLocal(Slot::RECEIVER), span)
            }
            _ => self.epilogue = Some(self.code.label()),
        }
    }

    /// A derived one passes on its arguments, with no iterator that a script could see.
    pub(super) fn default_constructor(&mut self, span: Span) {
        let Some(arguments) = self.frame.arguments.map(Op::GetLocal) else {
            return;
        };
        self.super_constructor(span);
        self.emit(arguments, span);
        self.construct_list(span);
        self.bind_this(span);
        self.emit(Op::Pop, span);
    }

    /// `value →`, for a `return` in a derived constructor. No handler of its body sees what this throws.
    pub(super) fn derived_epilogue(&mut self, span: Span) {
        let Some(epilogue) = self.epilogue else {
            return;
        };
        let is_undefined = self.code.label();
        self.set_scope(self.function.scope);
        self.code.bind(epilogue);
        self.jump_if_type(Op::Pick(0), TypeName::Undefined, true, is_undefined, span);
        self.expect_object("$expectInstance", span);
        self.emit(Op::Return, span);
        self.code.bind(is_undefined);
        self.emit(Op::Pop, span);
        self.this(span);
        self.emit(Op::Return, span);
    }
}
