//! Resolves statements, in the order of the text.

use hotstep_bytecode::{ScopeKind, VariableKind};
use oxc_ast::ast::{
    BindingIdentifier, BindingPattern, BlockStatement, CatchClause, Expression, ForInStatement,
    ForStatement, ForStatementInit, ForStatementLeft, Statement, SwitchStatement,
    VariableDeclaration, WithStatement,
};
use oxc_span::GetSpan;

use super::functions::Naming;
use super::{Resolved, Resolver, unsupported};
use crate::SyntaxError;
use crate::analysis::{ScopeId, record_binding};
use crate::syntax::simple_binding;

fn binding<'a>(pattern: &'a BindingPattern<'a>) -> Resolved<&'a BindingIdentifier<'a>> {
    simple_binding(pattern).map_or_else(|| unsupported("Destructuring", pattern.span()), Ok)
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) -> Resolved {
        let mut statements = statements.iter();
        statements.try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Resolved {
        match statement {
            Statement::EmptyStatement(_)
            | Statement::DebuggerStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_) => Ok(()),
            Statement::ExpressionStatement(node) => self.expression(&node.expression),
            Statement::VariableDeclaration(node) => self.declaration(node, false),
            Statement::FunctionDeclaration(node) => self.function_declaration(node),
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
            Statement::ForInStatement(node) => self.for_in(node),
            Statement::SwitchStatement(node) => self.switch(node),
            Statement::WithStatement(node) => self.with(node),
            Statement::TryStatement(node) => {
                self.block(&node.block)?;
                node.handler.iter().try_for_each(|node| self.catch(node))?;
                node.finalizer.iter().try_for_each(|node| self.block(node))
            }
            Statement::ForOfStatement(node) => unsupported("`for … of`", node.span),
            Statement::ClassDeclaration(node) => unsupported("A class", node.span),
            _ if statement.is_module_declaration() => {
                unsupported("ES module syntax", statement.span())
            }
            _ => Err(SyntaxError::new("Unexpected token", statement.span())),
        }
    }

    fn optional(&mut self, expression: &'a Option<Expression<'a>>) -> Resolved {
        expression.iter().try_for_each(|node| self.expression(node))
    }

    fn in_loop(&mut self, resolve: impl FnOnce(&mut Self) -> Resolved) -> Resolved {
        self.position.loop_depth += 1;
        resolve(self)?;
        self.position.loop_depth -= 1;
        Ok(())
    }

    fn leave_block(&mut self, scope: Option<ScopeId>) {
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
        if declaration.kind.is_using() {
            return unsupported("`using`", declaration.span);
        }
        for declarator in &declaration.declarations {
            let id = binding(&declarator.id)?;
            let name = id.name.as_str();
            if name == "arguments" {
                self.use_arguments(false);
            }
            let variable = self.use_name(name, id.span)?;
            record_binding(variable, id);
            if let Some(variable) = variable {
                if declarator.init.is_some() {
                    self.note_write(variable);
                }
                if is_loop_target {
                    // A `let` has a new instance for each key.
                    let writes = &mut self.analysis[variable].writes;
                    *writes = writes.saturating_add(1 + u8::from(declaration.kind.is_var()));
                }
            }
            if let Some(init) = &declarator.init {
                self.named_expression(init, Naming::Named(name))?;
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
        self.declare_lexicals(declaration, not_before);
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

    fn for_in(&mut self, node: &'a ForInStatement<'a>) -> Resolved {
        let mut scope = None;
        match &node.left {
            ForStatementLeft::VariableDeclaration(declaration) => {
                scope = self.enter_loop_head(declaration, node.right.span().end);
                self.declaration(declaration, true)?;
            }
            left => self.in_loop(|this| this.assignment_target(left.to_assignment_target()))?,
        }
        ScopeId::record(scope, &node.scope_id);
        self.expression(&node.right)?;
        self.in_loop(|this| this.statement(&node.body))?;
        self.leave_block(scope);
        Ok(())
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
            let id = binding(&parameter.pattern)?;
            scope = Some(self.enter_scope(ScopeKind::Block, clause.span.start));
            self.declare(id.name.as_str(), VariableKind::CatchParameter);
        }
        ScopeId::record(scope, &clause.scope_id);
        self.block(&clause.body)?;
        self.leave_block(scope);
        Ok(())
    }
}
