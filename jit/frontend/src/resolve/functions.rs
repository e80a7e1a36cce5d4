//! Resolves functions: their names, parameters, `this` and `arguments`, and what a direct `eval` does to them.

use std::rc::Rc;

use hotstep_bytecode::{
    FunctionHeader, FunctionIndex, FunctionKind, Home, ScopeKind, Slot, VariableKind,
};
use oxc_ast::ast::{ArrowFunctionExpression, Expression, FormalParameters, Function};
use oxc_span::Span;

use super::{Position, Resolved, Resolver, unsupported};
use crate::SyntaxError;
use crate::analysis::{Body, FunctionInfo, VarHome, record_function};
use crate::syntax::{convert_span, simple_binding};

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
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn function_declaration(&mut self, function: &'a Function<'a>) -> Resolved {
        let created_at = self.analysis[self.current_scope()].start;
        let kind = FunctionKind::Ordinary;
        let index = self.function(function, kind, Naming::None, function.span)?;
        let promoted_to = self.promotions.remove(&function.span.start);
        if let Some(VarHome::Variable(variable)) = promoted_to {
            self.note_write(variable);
        }
        let info = &mut self.analysis[index];
        (info.created_at, info.promoted_to) = (created_at, promoted_to);
        Ok(())
    }

    /// A method's `span` includes its key.
    pub(super) fn function(
        &mut self,
        function: &'a Function<'a>,
        kind: FunctionKind,
        naming: Naming,
        span: Span,
    ) -> Resolved<FunctionIndex> {
        if function.r#async {
            return unsupported("An async function", span);
        }
        if function.generator {
            return unsupported("A generator", span);
        }
        let Some(body) = &function.body else {
            return Err(SyntaxError::new("A function needs a body", span));
        };
        let name = function.id.as_ref().map(|id| id.name.as_str());
        let naming = name.map_or(naming, Naming::Named);
        // The `Function` constructor's `anonymous` is a name, but not a variable.
        let is_constructed = !self.analysis.is_builtin
            && self.position.function == FunctionIndex(0)
            && matches!(self.analysis[FunctionIndex(0)].body, Body::Expression(_));
        let own_name = name.filter(|_| function.is_expression() && !is_constructed);
        let parameters = parameter_names(&function.params)?;
        let strict = body.has_use_strict_directive();
        let header = self.new_header(kind, naming, &parameters, strict, span);
        let body = Body::Statements {
            statements: &body.statements,
            last_directive: None,
        };
        let index = self.function_code(header, &parameters, body, own_name, span.start)?;
        record_function(index, &function.scope_id);
        Ok(index)
    }

    pub(super) fn arrow(
        &mut self,
        arrow: &'a ArrowFunctionExpression<'a>,
        naming: Naming,
    ) -> Resolved {
        if arrow.r#async {
            return unsupported("An async function", arrow.span);
        }
        self.declare_this();
        let parameters = parameter_names(&arrow.params)?;
        let strict = arrow.body.has_use_strict_directive();
        let header = self.new_header(FunctionKind::Arrow, naming, &parameters, strict, arrow.span);
        let body = arrow.get_expression().map_or(
            Body::Statements {
                statements: &arrow.body.statements,
                last_directive: None,
            },
            Body::Expression,
        );
        let index = self.function_code(header, &parameters, body, None, arrow.span.start)?;
        record_function(index, &arrow.scope_id);
        Ok(())
    }

    fn new_header(
        &self,
        kind: FunctionKind,
        naming: Naming,
        parameters: &[&str],
        strict: bool,
        span: Span,
    ) -> FunctionHeader {
        let (name, display_name) = match naming {
            Naming::None | Naming::Named("") => (self.no_name.clone(), self.anonymous.clone()),
            Naming::Named(name) => {
                let name = Rc::<str>::from(name);
                (name.clone(), name)
            }
            Naming::Property { owner, property } => {
                let qualified = owner.map(|owner| format!("{owner}.{property}"));
                let display_name = qualified.as_deref().unwrap_or(property).into();
                (self.no_name.clone(), display_name)
            }
        };
        FunctionHeader {
            kind,
            coroutine: None,
            name,
            display_name,
            length: parameters.len() as u32,
            strict: strict || self.header().strict,
            span: convert_span(span),
        }
    }

    pub(super) fn function_code(
        &mut self,
        header: FunctionHeader,
        parameters: &[&'a str],
        body: Body<'a>,
        own_name: Option<&'a str>,
        created_at: u32,
    ) -> Resolved<FunctionIndex> {
        let index = FunctionIndex(self.headers.len() as u32);
        let outer = self.position;
        let (scope_kind, receiver_function) = match header.kind {
            FunctionKind::Script | FunctionKind::Eval => (ScopeKind::Program, None),
            FunctionKind::Arrow => (ScopeKind::Function, outer.receiver_function),
            _ => (ScopeKind::Function, Some(index)),
        };
        self.position = Position {
            function: index,
            receiver_function,
            loop_depth: 0,
        };
        let scope = self.enter_scope(scope_kind, header.span.start);
        self.headers.push(header);
        if let Some(name) = own_name {
            self.declare(name, VariableKind::OwnName);
        }
        let declare_parameter = |(index, &name)| {
            let variable = self.declare(name, VariableKind::Parameter);
            self.analysis[variable].home = Home::Frame(Slot::parameter(index));
            variable
        };
        let parameters = (0..).zip(parameters).map(declare_parameter).collect();
        self.analysis.functions.push(FunctionInfo {
            body,
            parent: (index != outer.function).then_some(outer.function),
            scope,
            created_at,
            parameters,
            this: None,
            uses_this: false,
            arguments: None,
            arguments_escape: false,
            maps_arguments: false,
            promoted_to: None,
            slot_count: 0,
            has_block_contexts: false,
        });
        match body {
            Body::Statements { statements, .. } => {
                self.hoist(statements)?;
                self.statements(statements)?;
            }
            Body::Expression(expression) => self.expression(expression)?,
        }
        self.decide_mapping();
        self.leave_scope();
        self.position = outer;
        Ok(index)
    }

    /// Sloppy `arguments` aliases the parameters, which shows only if one side or the other is written.
    fn decide_mapping(&mut self) {
        let (index, strict) = (self.position.function, self.header().strict);
        let analysis = &mut self.analysis;
        let function = &analysis[index];
        let mut parameters = function.parameters.iter();
        if strict
            || function.arguments.is_none()
            || function.parameters.is_empty()
            || !(function.arguments_escape || parameters.any(|&id| analysis[id].writes > 1))
        {
            return;
        }
        for parameter in function.parameters.clone() {
            (analysis[parameter].captured, analysis[parameter].writes) = (true, u8::MAX);
        }
        analysis[index].maps_arguments = true;
    }

    fn declare_this(&mut self) {
        if let Some(function) = self.position.receiver_function
            && self.analysis[function].this.is_none()
        {
            let this = self.declare_in(self.analysis[function].scope, "this", VariableKind::This);
            self.analysis[function].this = Some(this);
        }
    }

    pub(super) fn use_this(&mut self) {
        if let Some(function) = self.position.receiver_function {
            self.analysis[function].uses_this = true;
            if let Some(this) = self.analysis[function].this {
                self.use_variable(this);
            }
        }
    }

    /// Makes `arguments` name the nearest function's object, unless a declaration other than a `var` hides it.
    pub(super) fn use_arguments(&mut self, escapes: bool) {
        let Some(function) = self.position.receiver_function else {
            return;
        };
        let scope = self.analysis[function].scope;
        let variable = self
            .declared_since(scope, "arguments")
            .unwrap_or_else(|| self.declare_in(scope, "arguments", VariableKind::Var));
        let info = &mut self.analysis[variable];
        if info.scope != scope || info.kind != VariableKind::Var {
            return;
        }
        if self.analysis[function]
            .arguments
            .replace(variable)
            .is_none()
        {
            let info = &mut self.analysis[variable];
            (info.preset, info.writes) = (true, info.writes.saturating_add(1));
        }
        self.analysis[function].arguments_escape |= escapes;
    }

    /// The text may use, and assign, anything in scope; in sloppy code it may also add `var`s.
    pub(super) fn direct_eval(&mut self) {
        self.declare_this();
        self.use_this();
        self.use_arguments(true);
        let scope = self.analysis[self.position.function].scope;
        let info = &self.analysis[scope];
        if !self.header().strict && info.kind == ScopeKind::Function && info.object.is_none() {
            self.declare_in(scope, "<eval>", VariableKind::EvalVariables);
        }
        let mut next = self.scope;
        while let Some(scope) = next.filter(|&scope| !self.analysis[scope].seen_by_eval) {
            self.analysis[scope].seen_by_eval = true;
            next = self.analysis[scope].parent;
        }
    }
}

fn parameter_names<'a>(parameters: &'a FormalParameters<'a>) -> Resolved<Vec<&'a str>> {
    if let Some(rest) = &parameters.rest {
        return unsupported("A rest parameter", rest.span);
    }
    if parameters.items.len() > usize::from(u16::MAX) {
        let message = "Too many parameters (only 65535 allowed)";
        return Err(SyntaxError::new(message, parameters.span));
    }
    let names = parameters.items.iter().map(|parameter| {
        if parameter.initializer.is_some() {
            return unsupported("A default parameter", parameter.span);
        }
        if parameter.has_modifier() || !parameter.decorators.is_empty() {
            return Err(SyntaxError::new("Unexpected token", parameter.span));
        }
        match simple_binding(&parameter.pattern) {
            Some(identifier) => Ok(identifier.name.as_str()),
            None => unsupported("Destructuring", parameter.span),
        }
    });
    names.collect()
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
