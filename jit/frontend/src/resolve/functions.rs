//! Resolves functions: their names, their parameters and their bodies.

use std::rc::Rc;

use hotstep_bytecode::{
    Coroutine, FunctionHeader, FunctionIndex, FunctionKind, Home, ScopeKind, Slot, VariableKind,
};
use oxc_ast::ast::{
    ArrowFunctionExpression, Expression, FormalParameter, FormalParameters, Function, PropertyKey,
};
use oxc_span::{GetSpan, Span};

use super::{Position, Resolved, Resolver, unexpected};
use crate::SyntaxError;
use crate::analysis::{
    Body, FunctionInfo, Mapping, Receiver, Role, VarHome, VariableId, record_function,
};
use crate::pattern::{Element, Target};
use crate::syntax::{bindings, convert_span, quote, simple_binding};

/// What the place where a function is written says about its name.
#[derive(Clone, Copy)]
pub(super) enum Naming<'n> {
    None,
    /// It becomes the function's `name`.
    Named(&'n str),
    /// `owner.property = function () {}`, which only stacks and profiles show.
    Property {
        owner: Option<&'n str>,
        property: &'n str,
    },
    /// A member of a class, which stacks and profiles show with the class's name.
    Member {
        class: Option<&'n str>,
        name: &'n str,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Parameters<'a, 'p> {
    Names(&'p [&'a str]),
    Formal(&'a FormalParameters<'a>),
}

/// All of a function that is not in its header.
pub(super) struct Code<'a, 'p> {
    pub parameters: Parameters<'a, 'p>,
    pub body: Body<'a>,
    pub own_name: Option<&'a str>,
    /// An arrow function's does not count.
    pub role: Role,
    pub span: Span,
}

fn length(parameters: &FormalParameters) -> u32 {
    let required = parameters
        .items
        .iter()
        .take_while(|item| item.initializer.is_none());
    required.count() as u32
}

fn plain_name<'a>(parameter: &'a FormalParameter<'a>) -> Option<&'a str> {
    let id = simple_binding(&parameter.pattern).filter(|_| parameter.initializer.is_none());
    id.map(|id| id.name.as_str())
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn function_declaration(
        &mut self,
        function: &'a Function<'a>,
    ) -> Resolved<FunctionIndex> {
        let created_at = self.analysis[self.current_scope()].start;
        let index = self.plain_function(function, Naming::Named("default"))?;
        let promoted_to = self.promotions.remove(&function.span.start);
        if let Some(VarHome::Variable(variable)) = promoted_to {
            self.note_write(variable);
        }
        let info = &mut self.analysis[index];
        (info.created_at, info.promoted_to) = (created_at, promoted_to);
        Ok(index)
    }

    pub(super) fn plain_function(
        &mut self,
        function: &'a Function<'a>,
        naming: Naming,
    ) -> Resolved<FunctionIndex> {
        let naming = function
            .id
            .as_ref()
            .map_or(naming, |id| Naming::Named(&id.name));
        let header = self.new_header(FunctionKind::Ordinary, naming, function.span);
        self.function(function, header, Role::Function, function.span)
    }

    /// Completes a header from [`Self::new_header`]. A method's `span` includes its key.
    pub(super) fn function(
        &mut self,
        function: &'a Function<'a>,
        mut header: FunctionHeader,
        role: Role,
        span: Span,
    ) -> Resolved<FunctionIndex> {
        let Some(body) = &function.body else {
            return Err(SyntaxError::new("A function needs a body", span));
        };
        if function.declare || function.type_parameters.is_some() || function.return_type.is_some()
        {
            return unexpected(span);
        }
        // The `Function` constructor's `anonymous` is a name, but not a variable.
        let is_constructed = !self.analysis.is_builtin
            && self.position.function == FunctionIndex(0)
            && matches!(self.analysis[FunctionIndex(0)].body, Body::Expression(_));
        let name = function.id.as_ref().map(|id| id.name.as_str());
        header.strict |= body.has_use_strict_directive();
        header.length = length(&function.params);
        header.coroutine = match (function.r#async, function.generator) {
            (false, false) => None,
            (false, true) => Some(Coroutine::Generator),
            (true, false) => Some(Coroutine::Async),
            (true, true) => Some(Coroutine::AsyncGenerator),
        };
        let code = Code {
            parameters: Parameters::Formal(&function.params),
            body: Body::Statements {
                statements: &body.statements,
                last_directive: None,
            },
            own_name: name.filter(|_| function.is_expression() && !is_constructed),
            role,
            span,
        };
        let index = self.function_code(header, code)?;
        record_function(index, &function.scope_id);
        Ok(index)
    }

    pub(super) fn arrow(
        &mut self,
        arrow: &'a ArrowFunctionExpression<'a>,
        naming: Naming,
    ) -> Resolved {
        self.declare_this();
        let mut header = self.new_header(FunctionKind::Arrow, naming, arrow.span);
        header.strict |= arrow.body.has_use_strict_directive();
        header.length = length(&arrow.params);
        header.coroutine = arrow.r#async.then_some(Coroutine::Async);
        let statements = Body::Statements {
            statements: &arrow.body.statements,
            last_directive: None,
        };
        let code = Code {
            parameters: Parameters::Formal(&arrow.params),
            body: arrow.get_expression().map_or(statements, Body::Expression),
            own_name: None,
            role: Role::Function,
            span: arrow.span,
        };
        let index = self.function_code(header, code)?;
        record_function(index, &arrow.scope_id);
        Ok(())
    }

    /// What stacks and profiles call a function that a computed key names, such as `[Symbol.iterator]`.
    pub(super) fn computed_name(&self, key: &PropertyKey) -> String {
        format!("[{}]", quote(key.span(), &self.analysis.source.text))
    }

    pub(super) fn new_header(
        &self,
        kind: FunctionKind,
        naming: Naming,
        span: Span,
    ) -> FunctionHeader {
        let qualified = |owner: Option<&str>, name: &str| -> Rc<str> {
            owner.map_or_else(|| name.into(), |owner| format!("{owner}.{name}").into())
        };
        let (name, display_name) = match naming {
            Naming::None | Naming::Named("") | Naming::Member { name: "", .. } => {
                (self.no_name.clone(), self.anonymous.clone())
            }
            Naming::Named(name) => {
                let name = Rc::<str>::from(name);
                (name.clone(), name)
            }
            Naming::Property { owner, property } => {
                (self.no_name.clone(), qualified(owner, property))
            }
            Naming::Member { class, name } => (name.into(), qualified(class, name)),
        };
        FunctionHeader {
            kind,
            coroutine: None,
            name,
            display_name,
            length: 0,
            strict: self.position.strict,
            span: convert_span(span),
        }
    }

    pub(super) fn function_code(
        &mut self,
        header: FunctionHeader,
        code: Code<'a, '_>,
    ) -> Resolved<FunctionIndex> {
        let index = FunctionIndex(self.headers.len() as u32);
        let (outer, surroundings) = (self.position, self.scope);
        let (scope_kind, receiver_function) = match header.kind {
            FunctionKind::Script | FunctionKind::Eval => (ScopeKind::Program, None),
            FunctionKind::Arrow => (ScopeKind::Function, outer.receiver_function),
            _ => (ScopeKind::Function, Some(index)),
        };
        self.position = Position {
            function: index,
            receiver_function,
            loop_depth: 0,
            in_parameters: false,
            strict: header.strict,
            ..outer
        };
        let scope = self.enter_scope(scope_kind, code.span.start);
        self.position.var_scope = scope;
        self.headers.push(header);
        self.analysis.functions.push(FunctionInfo {
            body: code.body,
            parent: (index != outer.function).then_some(outer.function),
            scope,
            created_at: code.span.start,
            span: code.span,
            parameter_count: 0,
            parameters: Vec::new(),
            patterns: None,
            body_scope: None,
            receiver_function,
            receiver: Receiver {
                role: code.role,
                surroundings,
                ..Receiver::default()
            },
            uses_this: false,
            arguments: None,
            arguments_escape: false,
            applies_arguments: false,
            mapping: Mapping::Never,
            promoted_to: None,
            slot_count: 0,
            has_block_contexts: false,
        });
        if let Some(name) = code.own_name {
            self.declare(name, VariableKind::OwnName);
        }
        self.begin_constructor();
        match code.parameters {
            Parameters::Names(names) => self.plain_parameters(names.iter().copied()),
            Parameters::Formal(list) => self.formal_parameters(list)?,
        }
        match code.body {
            Body::Statements { statements, .. } => {
                self.hoist(statements)?;
                if self.header().kind == FunctionKind::EsModule {
                    self.link(statements)?;
                }
                self.statements(statements)?;
            }
            Body::Expression(expression) => self.expression(expression)?,
            Body::DefaultConstructor => self.default_constructor()?,
            Body::Fields(elements) => self.fields(elements)?,
        }
        self.decide_mapping();
        self.leave_block(self.analysis[index].body_scope);
        self.leave_scope();
        self.position = outer;
        Ok(index)
    }

    fn plain_parameters(&mut self, names: impl Iterator<Item = &'a str>) {
        let declare = |(index, name)| {
            let variable = self.declare(name, VariableKind::Parameter);
            self.analysis[variable].home = Home::Frame(Slot::parameter(index));
            variable
        };
        let parameters: Vec<_> = (0..).zip(names).map(declare).collect();
        let info = &mut self.analysis[self.position.function];
        (info.parameter_count, info.parameters) = (parameters.len() as u32, parameters);
    }

    fn formal_parameters(&mut self, list: &'a FormalParameters<'a>) -> Resolved {
        if list.items.len() > usize::from(u16::MAX) {
            let message = crate::nesting::TOO_MANY_PARAMETERS;
            return Err(SyntaxError::new(message, list.span));
        }
        for item in &list.items {
            if item.has_modifier()
                || item.optional
                || item.type_annotation.is_some()
                || !item.decorators.is_empty()
            {
                return unexpected(item.span);
            }
        }
        if list.rest.is_some() || list.items.iter().any(|item| plain_name(item).is_none()) {
            return self.parameter_patterns(list);
        }
        self.plain_parameters(list.items.iter().filter_map(plain_name));
        Ok(())
    }

    fn parameter_patterns(&mut self, list: &'a FormalParameters<'a>) -> Resolved {
        let index = self.position.function;
        let elements: Vec<_> = list.items.iter().map(Element::parameter).collect();
        let rest = list.rest.as_ref().map(|rest| &rest.rest.argument);
        let rest_target = rest.map(Target::binding);
        let has_expressions = elements.iter().any(Element::has_expressions)
            || rest_target.as_ref().is_some_and(Target::has_expressions);
        let kind = if has_expressions {
            VariableKind::LateParameter
        } else {
            VariableKind::Parameter
        };
        let items = (0..)
            .zip(&list.items)
            .map(|(position, item)| (&item.pattern, item.span, Some(position)));
        for (pattern, span, position) in items.chain(rest.map(|rest| (rest, rest.span(), None))) {
            for id in bindings(pattern) {
                let variable = self.declare(id.name.as_str(), kind);
                let info = &mut self.analysis[variable];
                // Binding it counts as its first write.
                (info.writes, info.initialized_at) =
                    (0, if has_expressions { span.end } else { 0 });
                if let Some(position) = position.filter(|_| pattern.is_binding_identifier()) {
                    info.home = Home::Frame(Slot::parameter(position));
                }
            }
        }
        let info = &mut self.analysis[index];
        (info.parameter_count, info.patterns) = (elements.len() as u32, Some(list));
        self.position.in_parameters = true;
        elements
            .iter()
            .try_for_each(|element| self.element(element))?;
        rest_target
            .iter()
            .try_for_each(|target| self.target(target))?;
        self.position.in_parameters = false;
        if has_expressions {
            self.position.var_scope = self.enter_scope(ScopeKind::Block, list.span.end);
            self.analysis[index].body_scope = self.scope;
        }
        Ok(())
    }

    /// Sloppy `arguments` aliases the parameters, which shows only if one side or the other is written.
    fn decide_mapping(&mut self) {
        let (index, strict) = (self.position.function, self.header().strict);
        let analysis = &mut self.analysis;
        let function = &analysis[index];
        let Some(arguments) = function.arguments else {
            return;
        };
        let is_written = |&id: &VariableId| analysis[id].writes > 1;
        let mapping = if strict || function.parameters.is_empty() {
            return;
        } else if function.arguments_escape
            || function.parameters.iter().any(is_written)
            || (function.applies_arguments && is_written(&arguments))
        {
            Mapping::AtEntry
        } else if function.applies_arguments {
            Mapping::BeforeForeignApply
        } else {
            return;
        };
        for parameter in function.parameters.clone() {
            (analysis[parameter].captured, analysis[parameter].writes) = (true, u8::MAX);
        }
        analysis[index].mapping = mapping;
    }
}

/// The `A` of `A.f = …` and `A.prototype.f = …`.
pub(super) fn owner_name<'a>(object: &'a Expression<'a>) -> Option<&'a str> {
    match object {
        Expression::Identifier(identifier) => Some(identifier.name.as_str()),
        Expression::StaticMemberExpression(member) if member.property.name == "prototype" => {
            owner_name(&member.object)
        }
        Expression::StaticMemberExpression(member) => Some(member.property.name.as_str()),
        _ => None,
    }
}
