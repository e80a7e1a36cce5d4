//! Hoisting: what a function, a script or a block declares, found before its code is walked.

use hotstep_bytecode::{FunctionIndex, FunctionKind, ScopeKind, VariableKind};
use oxc_ast::ast::{
    Expression, ForStatementInit, ForStatementLeft, Function, Statement, VariableDeclaration,
    VariableDeclarationKind,
};
use oxc_span::{GetSpan, Span};

use super::{OuterVars, Resolved, Resolver};
use crate::SyntaxError;
use crate::analysis::{ScopeId, VarHome, VariableId, record_binding};
use crate::syntax::{bound_names, declared_function, declared_name, simple_binding};

fn lexical_declaration<'a>(statement: &'a Statement<'a>) -> Option<&'a VariableDeclaration<'a>> {
    match statement {
        Statement::VariableDeclaration(declaration) if !declaration.kind.is_var() => {
            Some(declaration)
        }
        _ => None,
    }
}

fn redeclared(name: &str, span: Span) -> SyntaxError {
    let message = format!("Identifier `{name}` has already been declared");
    SyntaxError::new(message, span)
}

impl<'a> Resolver<'a, '_> {
    /// Declares all that belongs to the outermost scope of the current function.
    pub(super) fn hoist(&mut self, statements: &'a [Statement<'a>]) -> Resolved {
        for declaration in statements.iter().filter_map(lexical_declaration) {
            if self.header().kind != FunctionKind::Script {
                self.declare_lexicals(declaration, 0);
                continue;
            }
            let names = &mut self.analysis.outer_names;
            match declaration.kind {
                VariableDeclarationKind::Const => names.consts.extend(bound_names(declaration)),
                _ => names.lets.extend(bound_names(declaration)),
            }
            self.global_lexicals.extend(bound_names(declaration));
        }
        let mut block_names = Vec::new();
        for statement in statements {
            let Some(function) = declared_function(statement) else {
                self.hoist_vars(statement, &mut block_names)?;
                continue;
            };
            let id = declared_name(function);
            let variable = self.declare_var(id.name.as_str(), id.span)?;
            record_binding(variable, id);
            match variable {
                Some(variable) => self.preset(variable),
                None => self.analysis.outer_names.functions.push(id.name.as_str()),
            }
        }
        Ok(())
    }

    pub(super) fn preset(&mut self, variable: VariableId) {
        self.analysis[variable].preset = true;
        self.note_write(variable);
    }

    /// Gives no variable for a name that goes to the global object or to the caller's `EvalVariables`.
    fn declare_var(&mut self, name: &'a str, span: Span) -> Resolved<Option<VariableId>> {
        let outer_vars = match self.position.function {
            FunctionIndex(0) => self.outer_vars,
            _ => OuterVars::Local,
        };
        let var_scope = match outer_vars {
            OuterVars::Local => self.current_scope(),
            OuterVars::Global => ScopeId(0),
            OuterVars::Caller(scope) => scope,
        };
        let mut next = self.declared_since(var_scope, name);
        while let Some(variable) = next.filter(|&id| self.analysis[id].scope >= var_scope) {
            match self.analysis[variable].kind {
                VariableKind::Let | VariableKind::Const => return Err(redeclared(name, span)),
                VariableKind::Var | VariableKind::Parameter => return Ok(Some(variable)),
                _ => next = self.analysis[variable].shadows,
            }
        }
        Ok((outer_vars == OuterVars::Local).then(|| self.declare(name, VariableKind::Var)))
    }

    /// `block_names` holds what the blocks around the statement declare.
    fn hoist_vars(
        &mut self,
        statement: &'a Statement<'a>,
        block_names: &mut Vec<&'a str>,
    ) -> Resolved {
        let outer_names = block_names.len();
        match statement {
            Statement::VariableDeclaration(declaration) if declaration.kind.is_var() => {
                self.hoist_declaration(declaration, block_names)?;
            }
            Statement::FunctionDeclaration(function) => self.promote(function, block_names),
            Statement::BlockStatement(block) => self.hoist_block(block.body.iter(), block_names)?,
            Statement::IfStatement(node) => {
                self.hoist_vars(&node.consequent, block_names)?;
                if let Some(alternate) = &node.alternate {
                    self.hoist_vars(alternate, block_names)?;
                }
            }
            Statement::ForStatement(node) => {
                if let Some(ForStatementInit::VariableDeclaration(declaration)) = &node.init {
                    self.hoist_declaration(declaration, block_names)?;
                }
                self.hoist_vars(&node.body, block_names)?;
            }
            Statement::ForInStatement(node) => {
                if let ForStatementLeft::VariableDeclaration(declaration) = &node.left {
                    self.hoist_declaration(declaration, block_names)?;
                }
                self.hoist_vars(&node.body, block_names)?;
            }
            Statement::WhileStatement(node) => self.hoist_vars(&node.body, block_names)?,
            Statement::DoWhileStatement(node) => self.hoist_vars(&node.body, block_names)?,
            Statement::LabeledStatement(node) => self.hoist_vars(&node.body, block_names)?,
            Statement::WithStatement(node) => self.hoist_vars(&node.body, block_names)?,
            Statement::SwitchStatement(node) => {
                let statements = node.cases.iter().flat_map(|case| &case.consequent);
                self.hoist_block(statements, block_names)?;
            }
            Statement::TryStatement(node) => {
                let handler = node.handler.as_ref().map(|handler| &handler.body);
                let blocks = [Some(&node.block), handler, node.finalizer.as_ref()];
                for block in blocks.into_iter().flatten() {
                    self.hoist_block(block.body.iter(), block_names)?;
                }
            }
            _ => {}
        }
        block_names.truncate(outer_names);
        Ok(())
    }

    fn hoist_declaration(
        &mut self,
        declaration: &'a VariableDeclaration<'a>,
        block_names: &mut Vec<&'a str>,
    ) -> Resolved {
        if !declaration.kind.is_var() {
            block_names.extend(bound_names(declaration));
            return Ok(());
        }
        for name in bound_names(declaration) {
            if self.declare_var(name, declaration.span)?.is_none() {
                self.analysis.outer_names.vars.push(name);
            }
        }
        Ok(())
    }

    fn hoist_block(
        &mut self,
        statements: impl Iterator<Item = &'a Statement<'a>> + Clone,
        block_names: &mut Vec<&'a str>,
    ) -> Resolved {
        let outer_names = block_names.len();
        for statement in statements.clone() {
            if let Some(function) = declared_function(statement) {
                self.promote(function, &block_names[..outer_names]);
                block_names.push(declared_name(function).name.as_str());
            } else if let Some(declaration) = lexical_declaration(statement) {
                block_names.extend(bound_names(declaration));
            }
        }
        for statement in statements.filter(|statement| declared_function(statement).is_none()) {
            self.hoist_vars(statement, block_names)?;
        }
        block_names.truncate(outer_names);
        Ok(())
    }

    /// Annex B.3.2: a function in a block of sloppy code is a `var` too, wherever a `var` would be no error.
    fn promote(&mut self, function: &'a Function<'a>, block_names: &[&'a str]) {
        let name = declared_name(function).name.as_str();
        let is_parameter = |id: VariableId| self.analysis[id].kind == VariableKind::Parameter;
        let own = self.declared_since(self.current_scope(), name);
        if self.header().strict
            || block_names.contains(&name)
            || own.is_some_and(is_parameter)
            || (self.header().kind == FunctionKind::Script && self.global_lexicals.contains(name))
        {
            return;
        }
        let home = match self.declare_var(name, function.span) {
            Ok(Some(variable)) => VarHome::Variable(variable),
            Ok(None) => {
                self.analysis.outer_names.block_functions.push(name);
                self.analysis.outer_home()
            }
            Err(_) => return,
        };
        self.promotions.insert(function.span.start, home);
    }

    /// No use before `not_before` counts as initialized.
    pub(super) fn declare_lexicals(
        &mut self,
        declaration: &'a VariableDeclaration<'a>,
        not_before: u32,
    ) {
        let kind = match declaration.kind {
            VariableDeclarationKind::Const => VariableKind::Const,
            _ => VariableKind::Let,
        };
        for declarator in &declaration.declarations {
            let Some(id) = simple_binding(&declarator.id) else {
                continue;
            };
            let initialized_at = match &declarator.init {
                // Nothing can call the function before it is stored.
                Some(
                    init @ (Expression::FunctionExpression(_)
                    | Expression::ArrowFunctionExpression(_)),
                ) => init.span().start,
                _ => declarator.span.end,
            };
            let variable = self.declare(id.name.as_str(), kind);
            self.analysis[variable].initialized_at = initialized_at.max(not_before);
        }
    }

    /// Enters a scope for what these statements declare, if they declare anything.
    pub(super) fn enter_block(
        &mut self,
        statements: impl Iterator<Item = &'a Statement<'a>>,
        start: u32,
        not_before: u32,
    ) -> Option<ScopeId> {
        let mut scope = None;
        for statement in statements {
            if let Some(declaration) = lexical_declaration(statement) {
                scope.get_or_insert_with(|| self.enter_scope(ScopeKind::Block, start));
                self.declare_lexicals(declaration, not_before);
            } else if let Some(function) = declared_function(statement) {
                let scope = *scope.get_or_insert_with(|| self.enter_scope(ScopeKind::Block, start));
                let id = declared_name(function);
                let variable = self
                    .declared_since(scope, &id.name)
                    .unwrap_or_else(|| self.declare(id.name.as_str(), VariableKind::Let));
                self.preset(variable);
                record_binding(Some(variable), id);
            }
        }
        scope
    }
}
