//! The generator: one function's syntax tree to bytecode. This file has the frame, the prologue and scopes.

mod assignments;
mod calls;
mod conditions;
mod control;
mod emitter;
mod expressions;
mod literals;
mod loops;
mod statements;
mod variables;

use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, Constant, ConstantIndex, Declarations, FunctionHeader, FunctionIndex, FunctionKind,
    Home, Op, Scope, Slot, Text, VariableKind,
};
use oxc_ast::ast::{Function, Statement};
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashSet;

use crate::analysis::{
    Analysis, Body, FunctionInfo, Name, ScopeId, VarHome, VariableId, function_of,
};
use crate::syntax::{declared_function, declared_name, utf16};
use control::Control;
use emitter::Emitter;

struct Generator<'a, 'r> {
    analysis: &'r Analysis<'a>,
    index: FunctionIndex,
    function: &'r FunctionInfo<'a>,
    header: &'r FunctionHeader,
    code: Emitter<'a>,
    scope: ScopeId,
    controls: Vec<Control<'a>>,
    /// The labels of the statement that is about to be generated.
    labels: Vec<&'a str>,
    /// The completion value of a script or of `eval` code.
    completion: Option<Slot>,
    /// Temporaries are a stack above the variables.
    next_temporary: u32,
    slot_count: u32,
}

pub fn generate(analysis: &Analysis, index: FunctionIndex, header: &FunctionHeader) -> Bytecode {
    let function = &analysis[index];
    let mut generator = Generator {
        analysis,
        index,
        function,
        header,
        code: Emitter::default(),
        scope: function.scope,
        controls: Vec::new(),
        labels: Vec::new(),
        completion: None,
        next_temporary: function.slot_count,
        slot_count: function.slot_count,
    };
    let arguments = generator.prologue(Span::empty(header.span.start));
    generator.body();
    let parameter_count = function.parameters.len() as u32;
    let Generator {
        code, slot_count, ..
    } = generator;
    code.finish(header.clone(), parameter_count, slot_count, arguments)
}

impl<'a> Generator<'a, '_> {
    fn emit(&mut self, op: Op, span: Span) {
        self.code.emit(op, span);
    }

    fn emit_all<const N: usize>(&mut self, ops: [Op; N], span: Span) {
        for op in ops {
            self.emit(op, span);
        }
    }

    fn emit_named(&mut self, op: fn(ConstantIndex) -> Op, name: &'a str, span: Span) {
        let name = self.code.string(name);
        self.emit(op(name), span);
    }

    fn pop(&mut self, count: u32, span: Span) {
        (0..count).for_each(|_| self.emit(Op::Pop, span));
    }

    fn stop_point(&mut self, span: Span) {
        if !self.analysis.is_builtin {
            self.emit(Op::Statement, span);
        }
    }

    /// It is free again when the statement that asked for it ends.
    fn temporary(&mut self) -> Slot {
        self.next_temporary += 1;
        self.slot_count = self.slot_count.max(self.next_temporary);
        Slot(self.next_temporary - 1)
    }

    /// Gives the slot that receives the `arguments` object.
    fn prologue(&mut self, span: Span) -> Option<Slot> {
        let (analysis, function) = (self.analysis, self.function);
        let scope = &analysis[function.scope];
        if scope.context_size > 0 {
            self.hide_variables(scope.parent);
            self.emit(Op::PushContext(scope.context_size), span);
        }
        self.set_scope(function.scope);
        if function.uses_this && !self.header.strict {
            let receiver = Slot::RECEIVER;
            let (get, set) = (Op::GetLocal(receiver), Op::SetLocal(receiver));
            self.emit_all([get, Op::CoerceReceiver, set], span);
        }
        for (index, &parameter) in (0..).zip(&function.parameters) {
            self.capture(Slot::parameter(index), parameter, span);
        }
        for &variable in &scope.variables {
            let info = &analysis[variable];
            let first_value = match info.kind {
                VariableKind::OwnName => {
                    self.capture(Slot::CALLEE, variable, span);
                    continue;
                }
                VariableKind::This => {
                    self.capture(Slot::RECEIVER, variable, span);
                    continue;
                }
                VariableKind::EvalVariables => Op::NewEvalVariables,
                _ if info.preset => continue,
                // Frame slots start as `undefined`, and context slots empty.
                VariableKind::Var if matches!(info.home, Home::Context(_)) => Op::Undefined,
                VariableKind::Let | VariableKind::Const if matches!(info.home, Home::Frame(_)) => {
                    Op::Empty
                }
                _ => continue,
            };
            self.emit(first_value, span);
            self.write_variable(variable, span);
        }
        if self.index == FunctionIndex(0) {
            self.declare_outer_names(span);
        }
        function
            .arguments
            .map(|variable| self.arguments_object(variable, span))
    }

    /// Copies a value that arrives in the frame to its variable, if that lives in the context.
    fn capture(&mut self, slot: Slot, variable: VariableId, span: Span) {
        if let Home::Context(_) = self.analysis[variable].home {
            self.emit(Op::GetLocal(slot), span);
            self.write_variable(variable, span);
        }
    }

    fn arguments_object(&mut self, variable: VariableId, span: Span) -> Slot {
        let slot = match self.analysis[variable].home {
            Home::Frame(slot) => slot,
            Home::Context(_) | Home::Cell(_) => self.temporary(),
        };
        if self.function.maps_arguments {
            let parameters = self.function.parameters.iter();
            let aliases = parameters.map(|&parameter| match self.analysis[parameter].home {
                Home::Context(index) | Home::Cell(index) => Some(index),
                Home::Frame(_) => None,
            });
            let aliases = self.code.constant(Constant::Aliases(aliases.collect()));
            self.emit_all([Op::GetLocal(slot), Op::MapArguments(aliases)], span);
        }
        self.capture(slot, variable, span);
        slot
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
        let (statements, last_directive) = match self.function.body {
            Body::Statements {
                statements,
                last_directive,
            } => (statements, last_directive),
            Body::Expression(expression) => {
                if self.header.kind == FunctionKind::Arrow {
                    self.stop_point(expression.span());
                }
                self.value(expression);
                return self.emit(Op::Return, expression.span());
            }
        };
        if matches!(self.header.kind, FunctionKind::Script | FunctionKind::Eval) {
            let completion = self.temporary();
            self.completion = Some(completion);
            if let Some(string) = last_directive {
                self.string(string.value.as_str(), string.lone_surrogates, string.span);
                self.emit(Op::SetLocal(completion), string.span);
            }
        }
        self.hoist_functions(statements);
        self.statements(statements);
        let end = self.header.span.end;
        let span = match self.index {
            FunctionIndex(0) => Span::empty(end),
            _ => Span::new(end - 1, end),
        };
        let result = self.completion.map_or(Op::Undefined, Op::GetLocal);
        self.emit_all([result, Op::Return], span);
    }

    fn hoist_functions(&mut self, statements: &'a [Statement<'a>]) {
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
    fn set_var(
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

    fn set_scope(&mut self, scope: ScopeId) {
        self.scope = scope;
        self.code.set_scope(self.analysis.export(scope));
    }

    /// For the few operations at which the context slot fits none of this function's scopes.
    fn hide_variables(&mut self, parent: Option<ScopeId>) {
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
    fn enter_scope(&mut self, id: Option<ScopeId>, span: Span) {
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
    }

    fn leave_scope(&mut self, id: Option<ScopeId>, span: Span) {
        if let Some(parent) = id.and_then(|id| self.analysis[id].parent) {
            self.unwind_to(parent, span);
        }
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
