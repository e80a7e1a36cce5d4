//! A function from its entry to its ends: the prologue, the parameters, the body and returning.

use hotstep_bytecode::{
    Constant, ConstantIndex, Coroutine, Declarations, FunctionIndex, FunctionKind, Home, Op, Slot,
    Text, VariableKind,
};
use oxc_ast::ast::{FormalParameters, Function, Statement};
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashSet;

use super::Generator;
use super::coroutines::Plan;
use super::patterns::Mode;
use crate::analysis::{Body, Mapping, Name, VarHome, VariableId, function_of};
use crate::pattern::{Element, Target};
use crate::syntax::{declared_function, declared_name, utf16};

impl<'a> Generator<'a, '_> {
    /// A coroutine has a plan.
    pub(super) fn function(&mut self, plan: Option<Plan>) {
        let (start, end) = (Span::empty(self.function.span.start), self.end_span());
        let is_module = self.header.kind == FunctionKind::EsModule;
        if let Some(plan) = plan {
            self.begin_coroutine(plan, start);
        }
        let mut rejects_from = self.code.offset();
        self.prologue(start);
        if is_module {
            self.bind_module(start);
            self.suspend_at_start(None, start);
            rejects_from = self.code.offset();
        } else if matches!(
            self.header.coroutine,
            Some(Coroutine::Generator | Coroutine::AsyncGenerator)
        ) {
            self.suspend_at_start(Some("$newGenerator"), start);
        }
        self.body();
        self.derived_epilogue(end);
        self.end_coroutine(rejects_from, end);
    }

    /// Where it returns if it runs to its end.
    fn end_span(&self) -> Span {
        let end = self.function.span.end;
        match (self.index, self.function.body) {
            (FunctionIndex(0), _) => Span::empty(end),
            (_, Body::Expression(_) | Body::Fields(_)) => self.function.span,
            _ => Span::new(end - 1, end),
        }
    }

    fn prologue(&mut self, span: Span) {
        let (analysis, function) = (self.analysis, self.function);
        let scope = &analysis[function.scope];
        if scope.context_size > 0 {
            self.hide_variables(scope.parent);
            self.emit(Op::PushContext(scope.context_size), span);
        }
        self.set_scope(function.scope);
        self.bind_receiver(span);
        for (index, &parameter) in (0..).zip(&function.parameters) {
            self.capture(Slot::parameter(index), parameter, span);
        }
        for &variable in &scope.variables {
            let info = &analysis[variable];
            let is_local = matches!(info.home, Home::Frame(slot) if slot >= Slot::parameter(function.parameter_count));
            let first_value = match info.kind {
                VariableKind::OwnName => {
                    self.capture(Slot::CALLEE, variable, span);
                    continue;
                }
                VariableKind::EvalVariables => Op::NewEvalVariables,
                VariableKind::LateParameter if is_local => Op::Empty,
                _ if info.preset => continue,
                // Frame slots start as `undefined`, and context slots empty.
                VariableKind::Var if !is_local => Op::Undefined,
                VariableKind::Let | VariableKind::Const if is_local => Op::Empty,
                _ => continue,
            };
            self.emit(first_value, span);
            self.write_variable(variable, span);
        }
        if self.index == FunctionIndex(0) {
            self.declare_outer_names(span);
        }
        self.frame.arguments = function
            .arguments
            .map(|variable| self.arguments_object(variable, span));
        self.frame.rest = function
            .patterns
            .and_then(|list| list.rest.as_ref())
            .map(|_| self.temporary());
        self.begin_constructor(span);
        if let Some(list) = function.patterns {
            self.parameters(list);
        }
        self.enter_scope(function.body_scope, span);
        if let Body::Statements { statements, .. } = function.body {
            self.hoist_functions(statements);
        }
    }

    fn parameters(&mut self, list: &'a FormalParameters<'a>) {
        let temporaries = self.next_temporary;
        for (index, parameter) in (0..).zip(&list.items) {
            let (element, slot) = (Element::parameter(parameter), Slot::parameter(index));
            if let (Target::Binding(id), None) = (&element.target, element.default) {
                self.capture(
                    slot,
                    Name::bound(id).variable.expect("a parameter is a variable"),
                    id.span,
                );
                continue;
            }
            self.element(&element, Mode::Initialize, |this| {
                this.emit(Op::GetLocal(slot), element.span)
            });
            self.next_temporary = temporaries;
        }
        if let Some((rest, slot)) = list.rest.as_ref().zip(self.frame.rest) {
            self.emit(Op::GetLocal(slot), rest.span);
            self.bind(
                &Target::binding(&rest.rest.argument),
                Mode::Initialize,
                None,
                rest.span,
            );
            self.next_temporary = temporaries;
        }
    }

    /// Gives the cells of a module's `var`s and functions their first values, before any module runs.
    fn bind_module(&mut self, span: Span) {
        let analysis = self.analysis;
        let module = analysis.module.as_ref().expect("it is a module");
        for &variable in &analysis[module.scope].variables {
            if analysis[variable].kind == VariableKind::Var && !analysis[variable].preset {
                self.emit(Op::Undefined, span);
                self.write_variable(variable, span);
            }
        }
        if let Some(function) = module.default_function {
            self.emit(Op::Closure(function), span);
            self.export_default(span);
        }
    }

    /// `value →`
    pub(super) fn export_default(&mut self, span: Span) {
        let variable = self
            .analysis
            .module
            .as_ref()
            .and_then(|module| module.default);
        self.write_variable(variable.expect("the resolver declared it"), span);
    }

    /// Copies a value that arrives in the frame to its variable, if that lives in the context.
    pub(super) fn capture(&mut self, slot: Slot, variable: VariableId, span: Span) {
        if let Home::Context(_) = self.analysis[variable].home {
            self.emit(Op::GetLocal(slot), span);
            self.write_variable(variable, span);
        }
    }

    /// The slot in which the entry is to put a variable's first value. See [`Self::capture`].
    pub(super) fn arrival(&mut self, variable: VariableId) -> Slot {
        match self.analysis[variable].home {
            Home::Frame(slot) => slot,
            Home::Context(_) | Home::Cell(_) => self.temporary(),
        }
    }

    fn arguments_object(&mut self, variable: VariableId, span: Span) -> Slot {
        let slot = self.arrival(variable);
        if self.function.mapping == Mapping::AtEntry {
            self.emit(Op::GetLocal(slot), span);
            self.map_arguments(span);
        }
        if self.function.patterns.is_some() && !self.header.strict {
            self.call_private("$strictArguments", &[Op::GetLocal(slot)], span);
            self.emit(Op::SetLocal(slot), span);
        }
        self.capture(slot, variable, span);
        slot
    }

    /// `arguments →`
    pub(super) fn map_arguments(&mut self, span: Span) {
        let (analysis, function) = (self.analysis, self.function);
        let slots = (function.parameters.iter()).map(|&parameter| match analysis[parameter].home {
            Home::Context(index) | Home::Cell(index) => Some(index),
            Home::Frame(_) => None,
        });
        let aliases = self.code.constant(Constant::Aliases {
            depth: analysis[self.scope].context_depth - analysis[function.scope].context_depth,
            slots: slots.collect(),
        });
        self.emit(Op::MapArguments(aliases), span);
    }

    fn declare_outer_names(&mut self, span: Span) {
        let names = &self.analysis.outer_names;
        if let Some(object) = self.analysis.outer_object {
            let lists = [&names.functions, &names.vars, &names.block_functions];
            for name in lists.into_iter().flatten() {
                self.read_variable(object, span);
                self.emit_named(Op::DeclareEvalVariable, name, span);
            }
            return;
        }
        let mut seen = FxHashSet::default();
        let mut distinct = |names: &[&'a str]| -> Vec<Text> {
            let names = names.iter().filter(|&&name| seen.insert(name));
            names.map(|name| utf16(name)).collect()
        };
        let declarations = Declarations {
            functions: distinct(&names.functions),
            vars: distinct(&names.vars),
            block_functions: distinct(&names.block_functions),
            lets: distinct(&names.lets),
            consts: distinct(&names.consts),
        };
        if !seen.is_empty() {
            let declarations = Constant::Declarations(Box::new(declarations));
            let declarations = self.code.constant(declarations);
            self.emit(Op::DeclareGlobals(declarations), span);
        }
    }

    fn body(&mut self) {
        let span = self.end_span();
        match self.function.body {
            Body::Statements {
                statements,
                last_directive,
            } => {
                if matches!(self.header.kind, FunctionKind::Script | FunctionKind::Eval) {
                    let completion = self.temporary();
                    self.completion = Some(completion);
                    if let Some(string) = last_directive {
                        self.string(string.value.as_str(), string.lone_surrogates, string.span);
                        self.emit(Op::SetLocal(completion), string.span);
                    }
                }
                self.statements_with_resources(statements, span);
            }
            Body::Expression(expression) => {
                if self.header.kind == FunctionKind::Arrow {
                    self.stop_point(expression.span());
                }
                self.value(expression);
                return self.leave(expression.span());
            }
            Body::DefaultConstructor => self.default_constructor(self.function.span),
            Body::Fields(elements) => self.fields(elements),
        }
        if self.epilogue.is_some() {
            self.this(span);
            return self.emit(Op::Return, span);
        }
        self.emit(self.completion.map_or(Op::Undefined, Op::GetLocal), span);
        self.leave(span);
    }

    /// `value →`: returns, once no `finally` is in the way.
    pub(super) fn leave(&mut self, span: Span) {
        if let Some(epilogue) = self.epilogue {
            return self.jump_out_to(self.function.scope, epilogue, span);
        }
        if self.header.coroutine == Some(Coroutine::Async) {
            self.settle("$resolve", span);
        }
        self.emit(Op::Return, span);
    }

    pub(super) fn hoist_functions(&mut self, statements: &'a [Statement<'a>]) {
        for function in statements.iter().filter_map(declared_function) {
            let name = Name::bound(declared_name(function));
            let closure = Op::Closure(function_of(&function.scope_id));
            let outer_home = self.analysis.outer_home();
            let home = name.variable.map_or(outer_home, VarHome::Variable);
            self.set_var(home, function, Op::DeclareGlobalFunction, |this| {
                this.emit(closure, function.span);
            });
        }
    }

    /// Stores a declared function, past any `with` object.
    pub(super) fn set_var(
        &mut self,
        home: VarHome,
        function: &'a Function<'a>,
        set_global: fn(ConstantIndex) -> Op,
        push_value: impl FnOnce(&mut Self),
    ) {
        let (name, span) = (declared_name(function).name.as_str(), function.span);
        if let VarHome::EvalObject(object) = home {
            self.read_variable(object, span);
        }
        push_value(self);
        match home {
            VarHome::Variable(variable) => self.write_variable(variable, span),
            VarHome::EvalObject(_) => self.emit_named(Op::SetNamed, name, span),
            VarHome::Global => self.emit_named(set_global, name, span),
        }
    }
}
