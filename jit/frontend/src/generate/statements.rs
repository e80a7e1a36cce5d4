//! Statements other than loops and `try`. The stack is empty between statements.

use hotstep_bytecode::{CompareOp, Op};
use oxc_ast::ast::{
    BlockStatement, Expression, Function, IfStatement, LabeledStatement, Statement,
    SwitchStatement, VariableDeclaration, WithStatement,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::literals::{Folded, as_int32};
use super::patterns::Mode;
use crate::analysis::{Name, ScopeId, function_of};
use crate::pattern::Target;
use crate::syntax::{Declared, declared, declared_name};

/// Fewer cases are as quick to compare one by one.
const MIN_TABLE_CASES: usize = 4;
/// An entry of a table is several times smaller than a comparison.
const MAX_ENTRIES_PER_CASE: usize = 8;

/// A statement from its start to the end of what it evaluates first.
pub(super) fn head(statement: Span, last: &impl GetSpan) -> Span {
    Span::new(statement.start, last.span().end)
}

/// All but `var x;` do something.
pub(super) fn has_effect(declaration: &VariableDeclaration) -> bool {
    let mut declarators = declaration.declarations.iter();
    !declaration.kind.is_var() || declarators.any(|declarator| declarator.init.is_some())
}

impl<'a> Generator<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) {
        if !self.code.is_reachable() {
            return self.labels.clear();
        }
        let (span, temporaries) = (statement.span(), self.next_temporary);
        match statement {
            Statement::EmptyStatement(_) => {}
            Statement::DebuggerStatement(_) => self.emit(Op::Debugger, span),
            Statement::ExpressionStatement(node) => {
                self.stop_point(span);
                match self.completion {
                    Some(completion) => {
                        self.value(&node.expression);
                        self.emit(Op::SetLocal(completion), span);
                    }
                    None => self.effect(&node.expression),
                }
            }
            Statement::ExportDefaultDeclaration(node) if node.declaration.is_expression() => {
                self.stop_point(span);
                self.value(node.declaration.to_expression());
                self.export_default(span);
            }
            Statement::BlockStatement(node) => self.block(node),
            Statement::IfStatement(node) => self.if_statement(node),
            Statement::LabeledStatement(node) => self.labeled(node),
            Statement::SwitchStatement(node) => self.switch(node),
            Statement::WithStatement(node) => self.with(node),
            Statement::WhileStatement(node) => self.while_statement(node),
            Statement::DoWhileStatement(node) => self.do_while(node),
            Statement::ForStatement(node) => self.for_statement(node),
            Statement::ForInStatement(node) => self.for_in(node),
            Statement::ForOfStatement(node) => self.for_of(node),
            Statement::TryStatement(node) => self.try_statement(node),
            Statement::BreakStatement(node) => self.break_statement(node),
            Statement::ContinueStatement(node) => self.continue_statement(node),
            Statement::ReturnStatement(node) => self.return_statement(node),
            Statement::ThrowStatement(node) => {
                self.stop_point(span);
                self.value(&node.argument);
                self.emit(Op::Throw, span);
            }
            // What else imports or exports is the linker's work.
            _ => declared(statement)
                .into_iter()
                .for_each(|declared| self.declared(declared, span)),
        }
        self.next_temporary = temporaries;
    }

    fn declared(&mut self, declared: Declared<'a>, span: Span) {
        match declared {
            Declared::Variables(node) if has_effect(node) => {
                self.stop_point(span);
                self.declaration(node);
            }
            Declared::Variables(_) => {}
            Declared::Function(node) => self.promote(node),
            Declared::Class(node) => {
                let span = Span::new(span.start, node.body.span.start);
                self.stop_point(span);
                self.class(node, None);
                match &node.id {
                    Some(id) => self.initialize(Name::bound(id), span),
                    None => self.export_default(span),
                }
            }
        }
    }

    /// A compound statement in which nothing gives a value completes with `undefined`.
    pub(super) fn clear_completion(&mut self, span: Span) {
        if let Some(completion) = self.completion {
            self.emit_all([Op::Undefined, Op::SetLocal(completion)], span);
        }
    }

    pub(super) fn declaration(&mut self, declaration: &'a VariableDeclaration<'a>) {
        for declarator in &declaration.declarations {
            let (init, span) = (declarator.init.as_ref(), declarator.span);
            if init.is_none() && declaration.kind.is_var() {
                continue;
            }
            let source = init.map(GetSpan::span);
            self.assign(
                &Target::binding(&declarator.id),
                Mode::of(declaration),
                source,
                span,
                |this| {
                    this.value_or_undefined(init, span);
                    this.acquire(declarator);
                },
            );
        }
    }

    /// Where its declaration stands, a function in a block is copied to its `var`.
    fn promote(&mut self, function: &'a Function<'a>) {
        if let Some(home) = self.analysis[function_of(&function.scope_id)].promoted_to
            && let Some(variable) = Name::bound(declared_name(function)).variable
        {
            self.set_var(home, function, Op::SetGlobal, |this| {
                this.read_variable(variable, function.span);
            });
        }
    }

    fn scoped(&mut self, scope: Option<ScopeId>, statements: &'a [Statement<'a>], span: Span) {
        self.enter_scope(scope, span);
        if scope.is_some() {
            self.hoist_functions(statements);
        }
        self.statements_with_resources(statements, span);
        self.leave_scope(scope, span);
    }

    pub(super) fn block(&mut self, block: &'a BlockStatement<'a>) {
        self.scoped(ScopeId::of(&block.scope_id), &block.body, block.span);
    }

    /// A function declared as the arm of an `if` has a scope to itself.
    fn arm(&mut self, statement: &'a Statement<'a>) {
        let Statement::FunctionDeclaration(function) = statement else {
            return self.statement(statement);
        };
        let variable = Name::bound(declared_name(function)).variable;
        let scope = variable.map(|variable| self.analysis[variable].scope);
        self.scoped(scope, std::slice::from_ref(statement), function.span);
    }

    fn if_statement(&mut self, node: &'a IfStatement<'a>) {
        let (otherwise, done) = (self.code.label(), self.code.label());
        let span = head(node.span, &node.test);
        self.stop_point(span);
        self.clear_completion(span);
        self.branch(&node.test, false, otherwise);
        self.arm(&node.consequent);
        let Some(alternate) = &node.alternate else {
            return self.code.bind(otherwise);
        };
        self.code.jump(done, node.consequent.span());
        self.code.bind(otherwise);
        self.arm(alternate);
        self.code.bind(done);
    }

    fn labeled(&mut self, node: &'a LabeledStatement<'a>) {
        self.labels.push(node.label.name.as_str());
        if node.body.is_iteration_statement() || matches!(node.body, Statement::LabeledStatement(_))
        {
            return self.statement(&node.body);
        }
        let done = self.begin_labeled();
        self.statement(&node.body);
        self.end_breakable(done);
    }

    fn with(&mut self, node: &'a WithStatement<'a>) {
        let (scope, span) = (ScopeId::of(&node.scope_id), head(node.span, &node.object));
        self.stop_point(span);
        self.clear_completion(span);
        self.value(&node.object);
        self.emit(Op::ToObject, span);
        self.enter_scope(scope, span);
        self.statement(&node.body);
        self.leave_scope(scope, span);
    }

    fn switch(&mut self, node: &'a SwitchStatement<'a>) {
        let scope = ScopeId::of(&node.scope_id);
        let span = head(node.span, &node.discriminant);
        self.stop_point(span);
        self.clear_completion(span);
        self.value(&node.discriminant);
        self.enter_scope(scope, span);
        for case in &node.cases {
            self.hoist_functions(&case.consequent);
        }
        let done = self.begin_switch();
        let bodies: Vec<_> = node.cases.iter().map(|_| self.code.label()).collect();
        let (mut tests, mut default) = (Vec::new(), done);
        for (case, &body) in node.cases.iter().zip(&bodies) {
            match &case.test {
                Some(test) => tests.push((test, body)),
                None => default = body,
            }
        }
        match self.jump_table(&tests, default) {
            Some((first, targets)) => self.code.switch(first, &targets, default, span),
            None => self.compare_cases(&tests, default, span),
        }
        for (case, body) in node.cases.iter().zip(bodies) {
            self.code.bind(body);
            self.statements(&case.consequent);
        }
        self.end_breakable(done);
        self.leave_scope(scope, span);
    }

    fn jump_table(
        &self,
        tests: &[(&'a Expression<'a>, Label)],
        default: Label,
    ) -> Option<(i32, Vec<Label>)> {
        let int32 = |&(test, body)| match self.fold(test)? {
            Folded::Number(number) => Some((as_int32(number)?, body)),
            _ => None,
        };
        let cases: Vec<(i32, Label)> = tests.iter().map(int32).collect::<Option<_>>()?;
        let values = cases.iter().map(|&(value, _)| value);
        let first = values.clone().min()?;
        let length = values.max()?.abs_diff(first) as usize + 1;
        if cases.len() < MIN_TABLE_CASES || length > cases.len() * MAX_ENTRIES_PER_CASE {
            return None;
        }
        let mut targets = vec![default; length];
        // Of equal cases, the first wins.
        for &(value, body) in cases.iter().rev() {
            targets[value.abs_diff(first) as usize] = body;
        }
        Some((first, targets))
    }

    fn compare_cases(&mut self, tests: &[(&'a Expression<'a>, Label)], default: Label, span: Span) {
        let discriminant = self.temporary();
        self.emit(Op::SetLocal(discriminant), span);
        for &(test, body) in tests {
            self.emit(Op::GetLocal(discriminant), test.span());
            self.value(test);
            self.emit(Op::Compare(CompareOp::StrictEqual), test.span());
            self.code.jump_if(true, body, test.span());
        }
        self.code.jump(default, span);
        self.next_temporary = discriminant.0;
    }
}
