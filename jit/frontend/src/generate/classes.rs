//! Class definitions, field initializers, and access to private members.
//!
//! A private field is a property whose key is a private symbol, so inline caches serve it. Private methods and accessors
//! stay in the class's scope, and an object that may use them has one such property, the class's *brand*.

use hotstep_bytecode::{ErrorClass, Op, Slot};
use oxc_ast::ast::{
    Class, ClassElement, MethodDefinition, MethodDefinitionKind, PrivateIdentifier,
    PropertyDefinition, PropertyKey,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::assignments::Place;
use crate::analysis::{PrivateName, Role, VariableId, function_of, hidden};
use crate::syntax::{Key, function_name, key_name};

impl<'a> Generator<'a, '_> {
    /// A hidden variable of the class that is being defined.
    fn class_variable(&self, name: &str) -> VariableId {
        self.analysis
            .hidden(self.scope, name)
            .expect("the resolver declared it")
    }

    /// `→ constructor`. `name` holds the computed key that names it, if one does.
    pub(super) fn class(&mut self, class: &'a Class<'a>, name: Option<Slot>) {
        let info = &self.analysis.classes[&class.body.span.start];
        let span = Span::new(class.span.start, class.body.span.start);
        let (start, was_strict) = (
            self.code.offset(),
            std::mem::replace(&mut self.is_strict, true),
        );
        self.enter_scope(Some(info.scope), span);
        let (constructor, prototype) = (
            self.class_variable(hidden::CLASS),
            self.class_variable(hidden::HOME),
        );
        self.emit(Op::Closure(info.constructor), span);
        if let Some(name) = name {
            self.name_function(Op::GetLocal(name), "", span);
        }
        self.write_variable(constructor, span);
        self.begin_private("$defineClass", span);
        self.read_variable(constructor, span);
        class
            .super_class
            .iter()
            .for_each(|parent| self.value(parent));
        self.emit(
            Op::Call(1 + u16::from(class.super_class.is_some())),
            class.super_class.as_ref().map_or(span, GetSpan::span),
        );
        self.write_variable(prototype, span);
        self.create_private_names(class, span);

        for element in &class.body.body {
            match element {
                ClassElement::MethodDefinition(method) => self.method(
                    method,
                    if method.r#static {
                        constructor
                    } else {
                        prototype
                    },
                ),
                ClassElement::PropertyDefinition(field) if field.computed => {
                    self.key(Key::of(&field.key), Op::Boolean(true), field.key.span());
                    self.write_variable(
                        self.analysis.field_keys[&field.span.start],
                        field.key.span(),
                    );
                }
                _ => {}
            }
        }
        if let Some(fields) = info.fields {
            self.emit(Op::Closure(fields), span);
            self.write_variable(self.class_variable(hidden::FIELDS), span);
        }
        self.read_variable(constructor, span);
        if let Some(own_name) = info.own_name {
            self.emit(Op::Pick(0), span);
            self.write_variable(own_name, span);
        }
        self.add_brand(
            Op::Pick(0),
            self.analysis.hidden(info.scope, hidden::STATIC_BRAND),
            span,
        );
        for &initializer in &info.statics {
            self.emit_all(
                [Op::Pick(0), Op::Closure(initializer), Op::Call(0), Op::Pop],
                span,
            );
        }
        self.leave_scope(Some(info.scope), span);
        self.is_strict = was_strict;
        if !was_strict {
            self.code.make_strict_since(start);
        }
    }

    fn new_private_name(&mut self, description: &str, variable: VariableId, span: Span) {
        let description = self.text(description);
        self.call_private("$newPrivateName", &[description], span);
        self.write_variable(variable, span);
    }

    fn create_private_names(&mut self, class: &'a Class<'a>, span: Span) {
        let name = class.id.as_ref().map_or("anonymous", |id| id.name.as_str());
        // A brand is described by `# ` and what a receiver must be.
        for (brand, what) in [
            (hidden::BRAND, "an instance of class"),
            (hidden::STATIC_BRAND, "class"),
        ] {
            if let Some(brand) = self.analysis.hidden(self.scope, brand) {
                self.new_private_name(&format!("# {what} {name}"), brand, span);
            }
        }
        for element in &class.body.body {
            let Some(PropertyKey::PrivateIdentifier(id)) = element.property_key() else {
                continue;
            };
            let private = self.private_name(id);
            if private.is_field() {
                self.new_private_name(&format!("#{}", id.name), private.symbol, span);
            } else {
                self.read_variable(
                    self.class_variable(if element.r#static() {
                        hidden::STATIC_BRAND
                    } else {
                        hidden::BRAND
                    }),
                    span,
                );
                self.write_variable(private.symbol, span);
            }
        }
    }

    fn add_brand(&mut self, object: Op, brand: Option<VariableId>, span: Span) {
        if let Some(brand) = brand {
            self.emit(object, span);
            self.read_variable(brand, span);
            self.emit_all([Op::Boolean(true), Op::DefineKeyed], span);
        }
    }

    fn method(&mut self, method: &'a MethodDefinition<'a>, target: VariableId) {
        type Pick = fn(PrivateName) -> Option<VariableId>;
        let (define, prefix, variable): (_, _, Pick) = match method.kind {
            MethodDefinitionKind::Constructor => return,
            MethodDefinitionKind::Method => ("$defineMethod", "", |name| name.method),
            MethodDefinitionKind::Get => ("$defineGetter", "get ", |name| name.getter),
            MethodDefinitionKind::Set => ("$defineSetter", "set ", |name| name.setter),
        };
        let (closure, span) = (
            Op::Closure(function_of(&method.value.scope_id)),
            method.key.span(),
        );
        if let PropertyKey::PrivateIdentifier(id) = &method.key {
            self.emit(closure, span);
            return self.write_variable(
                variable(self.private_name(id)).expect("the resolver declared it"),
                span,
            );
        }
        self.begin_private(define, span);
        self.read_variable(target, span);
        self.key(Key::of(&method.key), Op::Pick(0), span);
        self.emit(closure, span);
        if function_name(&method.key).is_none() {
            self.name_function(Op::Pick(1), prefix, span);
        }
        self.emit_all([Op::Call(3), Op::Pop], span);
    }

    /// The body of an initializer.
    pub(super) fn fields(&mut self, elements: &'a [ClassElement<'a>]) {
        let is_static = self.receiver.role == Role::StaticField;
        if !is_static {
            self.add_brand(
                Op::GetLocal(Slot::RECEIVER),
                self.surrounding(hidden::BRAND),
                self.function.span,
            );
        }
        for element in elements {
            if let ClassElement::PropertyDefinition(field) = element
                && field.r#static == is_static
            {
                let temporaries = self.next_temporary;
                self.field(field);
                self.next_temporary = temporaries;
            }
        }
    }

    fn field(&mut self, field: &'a PropertyDefinition<'a>) {
        let span = field.span;
        if field.value.is_some() {
            self.stop_point(span);
        }
        self.emit(Op::GetLocal(Slot::RECEIVER), span);
        match &field.key {
            PropertyKey::PrivateIdentifier(id) => {
                self.read_variable(self.private_name(id).symbol, id.span)
            }
            key if key_name(key).is_some() => {}
            key if field.computed => {
                self.read_variable(self.analysis.field_keys[&span.start], key.span())
            }
            key => self.value(key.to_expression()),
        }
        match &field.value {
            Some(value) => self.keyed_value(&field.key, value, ""),
            None => self.emit(Op::Undefined, span),
        }
        match key_name(&field.key) {
            Some(name) => self.emit_named(Op::DefineNamed, name, span),
            None => self.emit(Op::DefineKeyed, span),
        }
    }

    pub(super) fn private_name(&self, id: &PrivateIdentifier) -> PrivateName {
        self.analysis.private_names[&id.span.start]
    }

    /// `object → operands`
    pub(super) fn private_place(&mut self, id: &'a PrivateIdentifier<'a>) -> Place<'a> {
        let name = self.private_name(id);
        if !name.is_field() {
            return Place::Private(id);
        }
        self.read_variable(name.symbol, id.span);
        Place::Keyed
    }

    /// `object →`
    fn check_brand(&mut self, name: PrivateName, span: Span) {
        self.read_variable(name.symbol, span);
        self.emit_all([Op::GetKeyed, Op::Pop], span);
    }

    /// `object → value`
    pub(super) fn load_private(&mut self, id: &PrivateIdentifier, span: Span) {
        let name = self.private_name(id);
        if name.is_field() {
            self.read_variable(name.symbol, span);
            return self.emit(Op::GetKeyed, span);
        }
        if let Some(method) = name.method {
            self.check_brand(name, span);
            return self.read_variable(method, span);
        }
        self.emit(Op::Pick(0), span);
        self.check_brand(name, span);
        let Some(getter) = name.getter else {
            return self.throw_error(
                ErrorClass::Type,
                &format!("'#{}' was defined without a getter", id.name),
                span,
            );
        };
        self.read_variable(getter, span);
        self.emit(Op::Call(0), span);
    }

    /// `object value →`, for a method or an accessor.
    pub(super) fn store_private(&mut self, id: &PrivateIdentifier, span: Span) {
        let name = self.private_name(id);
        self.emit(Op::Pick(1), span);
        self.check_brand(name, span);
        let Some(setter) = name.setter else {
            let message = match name.method {
                Some(_) => format!("Private method '#{}' is not writable", id.name),
                None => format!("'#{}' was defined without a setter", id.name),
            };
            return self.throw_error(ErrorClass::Type, &message, span);
        };
        self.emit(Op::Pick(1), span);
        self.read_variable(setter, span);
        self.emit_all([Op::Pick(2), Op::Call(1)], span);
        self.pop(3, span);
    }
}
