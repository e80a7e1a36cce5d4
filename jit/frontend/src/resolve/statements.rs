//! Resolves statements, in the order of the text.

use hotstep_bytecode::{ScopeKind, VariableKind};
use oxc_ast::ast::{
    BlockStatement, CatchClause, Expression, ForStatement, ForStatementInit, ForStatementLeft,
    Statement, SwitchStatement, VariableDeclaration, WithStatement,
};
use oxc_span::GetSpan;

use super::functions::Naming;
use super::{Resolved, Resolver, unexpected};
use crate::analysis::{ScopeId, record_binding};
use crate::pattern::Target;
use crate::syntax::{Declared, bindings, declared, simple_binding};

impl<'a> Resolver<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) -> Resolved {
        let mut statements = statements.iter();
        statements.try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Resolved {
        match declared(statement) {
            Some(Declared::Variables(node)) => return self.declaration(node, false),
            Some(Declared::Function(node)) => {
                let index = self.function_declaration(node)?;
                if node.id.is_none() {
                    self.module().default_function = Some(index);
                }
                return Ok(());
            }
            Some(Declared::Class(node)) => {
                node.id
                    .iter()
                    .try_for_each(|id| self.target(&Target::Binding(id)))?;
                return self.class(node, Naming::Named("default"));
            }
            None => {}
        }
        match statement {
            Statement::EmptyStatement(_)
            | Statement::ImportDeclaration(_)
            | Statement::ExportAllDeclaration(_)
            | Statement::DebuggerStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_) => Ok(()),
            Statement::ExpressionStatement(node) => self.expression(&node.expression),
            Statement::ExportNamedDeclaration(node) if node.declaration.is_none() => Ok(()),
            Statement::ExportDefaultDeclaration(node) if node.declaration.is_expression() => {
                self.named_expression(node.declaration.to_expression(), Naming::Named("default"))
            }
            Statement::BlockStatement(node) => self.block(node),
            Statement::ReturnStatement(node) => self.optional(&node.argument),
            Statement::ThrowStatement(node) => self.expression(&node.argument),
            Statement::LabeledStatement(node) => self.statement(&node.body),
            Statement::IfStatement(node) => {
                self.expression(&node.test)?;
                self.branch(&node.consequent)?;
                node.alternate.iter().try_for_each(|node| self.branch(node))
            }
            Statement::WhileStatement(node) => self.in_loop(|this| {
                this.expression(&node.test)?;
                this.statement(&node.body)
            }),
            Statement::DoWhileStatement(node) => self.in_loop(|this| {
                this.statement(&node.body)?;
                this.expression(&node.test)
            }),
            Statement::ForStatement(node) => self.for_statement(node),
            Statement::ForInStatement(node) => {
                ScopeId::record(
                    self.for_each(&node.left, &node.right, &node.body)?,
                    &node.scope_id,
                );
                Ok(())
            }
            Statement::ForOfStatement(node) => {
                if node.r#await {
                    self.use_await(node.span)?;
                }
                ScopeId::record(
                    self.for_each(&node.left, &node.right, &node.body)?,
                    &node.scope_id,
                );
                Ok(())
            }
            Statement::SwitchStatement(node) => self.switch(node),
            Statement::WithStatement(node) => self.with(node),
            Statement::TryStatement(node) => {
                self.block(&node.block)?;
                node.handler.iter().try_for_each(|node| self.catch(node))?;
                node.finalizer.iter().try_for_each(|node| self.block(node))
            }
            _ => unexpected(statement.span()),
        }
    }

    pub(super) fn optional(&mut self, expression: &'a Option<Expression<'a>>) -> Resolved {
        expression.iter().try_for_each(|node| self.expression(node))
    }

    fn in_loop(&mut self, resolve: impl FnOnce(&mut Self) -> Resolved) -> Resolved {
        self.position.loop_depth += 1;
        resolve(self)?;
        self.position.loop_depth -= 1;
        Ok(())
    }

    pub(super) fn leave_block(&mut self, scope: Option<ScopeId>) {
        if scope.is_some() {
            self.leave_scope();
        }
    }

    fn block(&mut self, block: &'a BlockStatement<'a>) -> Resolved {
        let scope = self.enter_block(block.body.iter(), block.span.start, 0);
        ScopeId::record(scope, &block.scope_id);
        self.statements(&block.body)?;
        self.leave_block(scope);
        Ok(())
    }

    /// Annex B.3.3: `if (x) function f() {}` is as if it had braces.
    fn branch(&mut self, statement: &'a Statement<'a>) -> Resolved {
        let Statement::FunctionDeclaration(function) = statement else {
            return self.statement(statement);
        };
        let scope = self.enter_block(std::iter::once(statement), function.span.start, 0);
        self.function_declaration(function)?;
        self.leave_block(scope);
        Ok(())
    }

    fn declaration(
        &mut self,
        declaration: &'a VariableDeclaration<'a>,
        is_loop_target: bool,
    ) -> Resolved {
        if declaration.declare {
            return unexpected(declaration.span);
        }
        if declaration.kind.is_await() {
            self.use_await(declaration.span)?;
        }
        for declarator in &declaration.declarations {
            if declarator.definite || declarator.type_annotation.is_some() {
                return unexpected(declarator.span);
            }
            let id = simple_binding(&declarator.id);
            match id {
                Some(id) if declarator.init.is_none() && !is_loop_target => {
                    record_binding(self.use_identifier(id.name.as_str(), false, id.span)?, id);
                }
                _ => self.target(&Target::binding(&declarator.id))?,
            }
            if let Some(init) = &declarator.init {
                self.named_expression(init, id.map_or(Naming::None, |id| Naming::Named(&id.name)))?;
            }
        }
        Ok(())
    }

    fn enter_loop_head(
        &mut self,
        declaration: &'a VariableDeclaration<'a>,
        not_before: u32,
    ) -> Option<ScopeId> {
        if declaration.kind.is_var() {
            return None;
        }
        let scope = self.enter_scope(ScopeKind::Block, declaration.span.start);
        self.declare_lexicals(Declared::Variables(declaration), not_before);
        Some(scope)
    }

    fn for_statement(&mut self, node: &'a ForStatement<'a>) -> Resolved {
        let mut scope = None;
        match &node.init {
            Some(ForStatementInit::VariableDeclaration(declaration)) => {
                scope = self.enter_loop_head(declaration, 0);
                self.declaration(declaration, false)?;
            }
            Some(init) => self.expression(init.to_expression())?,
            None => {}
        }
        ScopeId::record(scope, &node.scope_id);
        self.in_loop(|this| {
            this.optional(&node.test)?;
            this.optional(&node.update)?;
            this.statement(&node.body)
        })?;
        self.leave_block(scope);
        Ok(())
    }

    /// `for … in` or `for … of`. Its `let` is inside the loop, as each iteration has a new one.
    fn for_each(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        right: &'a Expression<'a>,
        body: &'a Statement<'a>,
    ) -> Resolved<Option<ScopeId>> {
        let mut scope = None;
        self.in_loop(|this| {
            match left {
                ForStatementLeft::VariableDeclaration(declaration) => {
                    scope = this.enter_loop_head(declaration, right.span().end);
                    this.declaration(declaration, true)?;
                }
                _ => this.target(&Target::assignment(left.to_assignment_target()))?,
            }
            this.expression(right)?;
            this.statement(body)
        })?;
        self.leave_block(scope);
        Ok(scope)
    }

    fn switch(&mut self, node: &'a SwitchStatement<'a>) -> Resolved {
        self.expression(&node.discriminant)?;
        let statements = node.cases.iter().flat_map(|case| &case.consequent);
        // A jump to a case can skip any declaration.
        let scope = self.enter_block(statements, node.span.start, u32::MAX);
        ScopeId::record(scope, &node.scope_id);
        for case in &node.cases {
            self.optional(&case.test)?;
            self.statements(&case.consequent)?;
        }
        self.leave_block(scope);
        Ok(())
    }

    fn with(&mut self, node: &'a WithStatement<'a>) -> Resolved {
        self.expression(&node.object)?;
        let scope = self.enter_scope(ScopeKind::Block, node.span.start);
        ScopeId::record(Some(scope), &node.scope_id);
        let object = self.declare("<with>", VariableKind::WithObject);
        let functions = self.headers.len();
        self.statement(&node.body)?;
        self.analysis[object].captured = self.headers.len() > functions;
        self.leave_scope();
        Ok(())
    }

    fn catch(&mut self, clause: &'a CatchClause<'a>) -> Resolved {
        let mut scope = None;
        if let Some(parameter) = &clause.param {
            scope = Some(self.enter_scope(ScopeKind::Block, clause.span.start));
            if let Some(id) = simple_binding(&parameter.pattern) {
                self.declare(id.name.as_str(), VariableKind::CatchParameter);
            } else {
                for id in bindings(&parameter.pattern) {
                    let variable = self.declare(id.name.as_str(), VariableKind::Let);
                    self.analysis[variable].initialized_at = parameter.span.end;
                }
                self.target(&Target::binding(&parameter.pattern))?;
            }
        }
        ScopeId::record(scope, &clause.scope_id);
        self.block(&clause.body)?;
        self.leave_block(scope);
        Ok(())
    }
}
