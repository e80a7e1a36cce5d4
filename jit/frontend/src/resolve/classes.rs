//! Resolves classes and private names.
//!
//! A class has a scope for its name and its hidden variables. `#x` is a variable there that holds a private symbol.
//! For a method or an accessor that is the class's brand, and `method #x`, `get #x` or `set #x` holds the function.

use hotstep_bytecode::{FunctionIndex, FunctionKind, ScopeKind, VariableKind};
use oxc_ast::ast::{
    Class, ClassElement, MethodDefinition, MethodDefinitionKind, PrivateIdentifier,
    PropertyDefinition, PropertyKey,
};
use oxc_span::{GetSpan, Span};

use super::functions::{Code, Naming, Parameters};
use super::{Resolved, Resolver, unexpected};
use crate::SyntaxError;
use crate::analysis::{Body, ClassInfo, PrivateName, Role, VariableId, hidden};
use crate::syntax::function_name;

fn is_javascript(element: &ClassElement) -> bool {
    match element {
        ClassElement::StaticBlock(_) => true,
        ClassElement::MethodDefinition(node) => {
            node.decorators.is_empty()
                && node.accessibility.is_none()
                && !(node.r#override || node.optional || node.r#type.is_abstract())
        }
        ClassElement::PropertyDefinition(node) => {
            node.decorators.is_empty()
                && node.accessibility.is_none()
                && node.type_annotation.is_none()
                && !(node.r#override || node.optional || node.r#type.is_abstract())
                && !(node.declare || node.definite || node.readonly)
        }
        ClassElement::AccessorProperty(_) | ClassElement::TSIndexSignature(_) => false,
    }
}

/// From the first of these elements that `is_wanted` to the last.
fn extent<'a>(
    elements: &'a [ClassElement<'a>],
    is_wanted: fn(&ClassElement) -> bool,
) -> Option<&'a [ClassElement<'a>]> {
    Some(&elements[elements.iter().position(is_wanted)?..=elements.iter().rposition(is_wanted)?])
}

fn is_private_method(element: &ClassElement) -> bool {
    matches!(element, ClassElement::MethodDefinition(method) if method.key.is_private_identifier())
}

/// Whether a new instance gets something for it.
fn needs_initializer(element: &ClassElement) -> bool {
    !element.r#static() && (element.is_property() || is_private_method(element))
}

fn is_static_field(element: &ClassElement) -> bool {
    element.r#static() && element.is_property()
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn class(&mut self, class: &'a Class<'a>, naming: Naming) -> Resolved {
        let elements = &class.body.body[..];
        if class.r#abstract
            || class.declare
            || !class.decorators.is_empty()
            || !class.implements.is_empty()
            || class.type_parameters.is_some()
            || class.super_type_arguments.is_some()
        {
            return unexpected(class.span);
        }
        if let Some(element) = elements.iter().find(|element| !is_javascript(element)) {
            return unexpected(element.span());
        }
        let naming = class
            .id
            .as_ref()
            .map_or(naming, |id| Naming::Named(&id.name));
        let name = match naming {
            Naming::None => None,
            Naming::Named(name)
            | Naming::Member { name, .. }
            | Naming::Property { property: name, .. } => Some(name),
        };
        let was_strict = std::mem::replace(&mut self.position.strict, true);
        let scope = self.enter_scope(ScopeKind::Block, class.span.start);
        let own_name = class.id.as_ref().map(|id| {
            let variable = self.declare(id.name.as_str(), VariableKind::Const);
            self.analysis[variable].initialized_at = class.span.end;
            variable
        });
        class
            .super_class
            .iter()
            .try_for_each(|parent| self.expression(parent))?;
        self.declare_members(elements);

        let constructor = self.constructor(class, naming)?;
        for element in elements {
            match element {
                ClassElement::MethodDefinition(method) => self.method(method, name)?,
                ClassElement::PropertyDefinition(field) => self.field_key(field)?,
                _ => {}
            }
        }
        let fields = extent(elements, needs_initializer);
        let fields = fields
            .map(|fields| self.initializer(fields, Role::Field, name))
            .transpose()?;
        let mut statics = Vec::new();
        for run in elements.split_inclusive(ClassElement::is_static_block) {
            if let Some(fields) = extent(run, is_static_field) {
                statics.push(self.initializer(fields, Role::StaticField, name)?);
            }
            if let Some(ClassElement::StaticBlock(block)) = run.last() {
                let body = Body::Statements {
                    statements: &block.body,
                    last_directive: None,
                };
                statics.push(self.implicit_method(body, Role::StaticMethod, name, block.span)?);
            }
        }
        self.leave_scope();
        self.position.strict = was_strict;
        let info = ClassInfo {
            scope,
            own_name,
            constructor,
            fields,
            statics,
        };
        self.analysis.classes.insert(class.body.span.start, info);
        Ok(())
    }

    fn declare_members(&mut self, elements: &'a [ClassElement<'a>]) {
        let has_methods = |is_static| {
            elements
                .iter()
                .any(|element| is_private_method(element) && element.r#static() == is_static)
        };
        for (name, is_needed) in [
            (hidden::CLASS, true),
            (hidden::HOME, true),
            (hidden::FIELDS, elements.iter().any(needs_initializer)),
            (hidden::BRAND, has_methods(false)),
            (hidden::STATIC_BRAND, has_methods(true)),
        ] {
            if is_needed {
                self.declare_hidden(name);
            }
        }
        for element in elements {
            let Some(PropertyKey::PrivateIdentifier(id)) = element.property_key() else {
                continue;
            };
            let name = self.arena.alloc_concat_strs_array(["#", &id.name]);
            if self.declared_since(self.current_scope(), name).is_none() {
                self.declare_hidden(name);
            }
            let prefix = match element.method_definition_kind() {
                None => continue,
                Some(MethodDefinitionKind::Get) => "get ",
                Some(MethodDefinitionKind::Set) => "set ",
                Some(_) => "method ",
            };
            self.declare_hidden(self.arena.alloc_concat_strs_array([prefix, name]));
        }
    }

    pub(super) fn private_name(&mut self, id: &PrivateIdentifier) -> Resolved {
        let find = |prefix: &str| {
            self.visible
                .get(format!("{prefix}#{}", id.name).as_str())
                .copied()
        };
        let Some(symbol) = find("") else {
            let message = format!(
                "Private field '#{}' must be declared in an enclosing class",
                id.name
            );
            return Err(SyntaxError::new(message, id.span));
        };
        let is_sibling =
            |&other: &VariableId| self.analysis[other].scope == self.analysis[symbol].scope;
        let [method, getter, setter] =
            ["method ", "get ", "set "].map(|prefix| find(prefix).filter(is_sibling));
        for variable in [Some(symbol), method, getter, setter].into_iter().flatten() {
            self.use_variable(variable);
        }
        self.analysis.private_names.insert(
            id.span.start,
            PrivateName {
                symbol,
                method,
                getter,
                setter,
            },
        );
        Ok(())
    }

    fn constructor(&mut self, class: &'a Class<'a>, naming: Naming) -> Resolved<FunctionIndex> {
        let (kind, role) = match class.super_class {
            Some(_) => (FunctionKind::DerivedConstructor, Role::DerivedConstructor),
            None => (FunctionKind::BaseConstructor, Role::Method),
        };
        let header = self.new_header(kind, naming, class.span);
        for element in &class.body.body {
            if let ClassElement::MethodDefinition(method) = element
                && method.kind.is_constructor()
            {
                return self.function(&method.value, header, role, method.span);
            }
        }
        let code = Code {
            parameters: Parameters::Names(&[]),
            body: Body::DefaultConstructor,
            own_name: None,
            role,
            span: class.span,
        };
        self.function_code(header, code)
    }

    /// A derived one passes on its `arguments`.
    pub(super) fn default_constructor(&mut self) -> Resolved {
        if self.receiver().role != Role::DerivedConstructor {
            return Ok(());
        }
        self.use_arguments(false);
        self.super_call(self.analysis[self.position.function].span)
    }

    fn class_key(&mut self, key: &'a PropertyKey<'a>) -> Resolved {
        match key {
            PropertyKey::StaticIdentifier(_) => Ok(()),
            PropertyKey::PrivateIdentifier(id) => self.private_name(id),
            _ => self.expression(key.to_expression()),
        }
    }

    fn method(&mut self, method: &'a MethodDefinition<'a>, class: Option<&str>) -> Resolved {
        let prefix = match method.kind {
            MethodDefinitionKind::Constructor => return Ok(()),
            MethodDefinitionKind::Method => "",
            MethodDefinitionKind::Get => "get ",
            MethodDefinitionKind::Set => "set ",
        };
        self.class_key(&method.key)?;
        let key = function_name(&method.key);
        let is_known = key.is_some();
        let name = &format!(
            "{prefix}{}",
            key.unwrap_or_else(|| self.computed_name(&method.key).into())
        );
        let naming = match is_known {
            true => Naming::Member { class, name },
            false => Naming::Property {
                owner: class,
                property: name,
            },
        };
        let (role, span) = match method.r#static {
            true => (Role::StaticMethod, self.without_static(method.span)),
            false => (Role::Method, method.span),
        };
        let header = self.new_header(FunctionKind::Method, naming, span);
        self.function(&method.value, header, role, span).map(drop)
    }

    /// The text of a method, as `toString` gives it, starts after `static` and any comments.
    fn without_static(&self, span: Span) -> Span {
        let mut rest = &span.source_text(&self.analysis.source.text)["static".len()..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
            let comment = match rest.get(..2) {
                Some("/*") => rest[2..].split_once("*/"),
                Some("//") => rest.split_once(['\n', '\r', '\u{2028}', '\u{2029}']),
                _ => None,
            };
            match comment {
                Some((_, after)) => rest = after,
                None => return Span::new(span.end - rest.len() as u32, span.end),
            }
        }
    }

    /// A computed key is evaluated with the class, and kept for the initializer.
    fn field_key(&mut self, field: &'a PropertyDefinition<'a>) -> Resolved {
        if field.computed {
            let variable = self.declare_hidden(hidden::KEY);
            self.analysis[variable].captured = true;
            self.analysis.field_keys.insert(field.span.start, variable);
        }
        self.class_key(&field.key)
    }

    fn initializer(
        &mut self,
        elements: &'a [ClassElement<'a>],
        role: Role,
        class: Option<&str>,
    ) -> Resolved<FunctionIndex> {
        let span = elements[0]
            .span()
            .merge(elements[elements.len() - 1].span());
        self.implicit_method(Body::Fields(elements), role, class, span)
    }

    fn implicit_method(
        &mut self,
        body: Body<'a>,
        role: Role,
        class: Option<&str>,
        span: Span,
    ) -> Resolved<FunctionIndex> {
        let name = if role == Role::Field {
            "<fields>"
        } else {
            "<static>"
        };
        let header = self.new_header(FunctionKind::Method, Naming::Member { class, name }, span);
        self.function_code(
            header,
            Code {
                parameters: Parameters::Names(&[]),
                body,
                own_name: None,
                role,
                span,
            },
        )
    }

    pub(super) fn fields(&mut self, elements: &'a [ClassElement<'a>]) -> Resolved {
        let is_static = self.receiver().role == Role::StaticField;
        self.use_this();
        if !is_static {
            self.use_surrounding(hidden::BRAND);
        }
        for element in elements {
            let ClassElement::PropertyDefinition(field) = element else {
                continue;
            };
            if field.r#static != is_static {
                continue;
            }
            if let PropertyKey::PrivateIdentifier(id) = &field.key {
                self.private_name(id)?;
            }
            if let Some(value) = &field.value {
                let name = function_name(&field.key);
                self.named_expression(value, name.as_deref().map_or(Naming::None, Naming::Named))?;
            }
        }
        Ok(())
    }
}
