//! Hoisting: what a function, a script or a block declares, found before its code is walked.

use hotstep_bytecode::{FunctionIndex, FunctionKind, ScopeKind, VariableKind};
use oxc_ast::ast::{
    BindingIdentifier, Expression, ForStatementInit, ForStatementLeft, Function, Statement,
    VariableDeclaration, VariableDeclarationKind,
};
use oxc_span::{GetSpan, Span};

use super::{OuterVars, Resolved, Resolver};
use crate::SyntaxError;
use crate::analysis::{ScopeId, VarHome, VariableId, record_binding};
use crate::syntax::{Declared, bindings, bound_names, declared, declared_function, declared_name};

/// A class, or a declaration of variables other than `var`.
fn lexical_declaration<'a>(statement: &'a Statement<'a>) -> Option<Declared<'a>> {
    declared(statement).filter(|declared| match declared {
        Declared::Variables(declaration) => !declaration.kind.is_var(),
        Declared::Function(_) => false,
        Declared::Class(_) => true,
    })
}

pub(super) fn redeclared(name: &str, span: Span) -> SyntaxError {
    let message = format!("Identifier '{name}' has already been declared");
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
            match declaration {
                Declared::Variables(node) if node.kind.is_const() => {
                    names.consts.extend(bound_names(node))
                }
                _ => names.lets.extend(declaration.names()),
            }
            self.global_lexicals.extend(declaration.names());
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
        if name == "arguments" && self.analysis[self.position.function].body_scope.is_some() {
            // The body's variable starts as a copy of the one that the parameters see.
            self.use_arguments(true);
        }
        let mut next = self.declared_since(var_scope, name);
        while let Some(variable) = next.filter(|&id| self.analysis[id].scope >= var_scope) {
            match self.analysis[variable].kind {
                VariableKind::Let | VariableKind::Const | VariableKind::LateParameter => {
                    return Err(redeclared(name, span));
                }
                VariableKind::Var | VariableKind::Parameter => return Ok(Some(variable)),
                _ => next = self.analysis[variable].shadows,
            }
        }
        Ok((outer_vars == OuterVars::Local).then(|| {
            let variable = self.declare(name, VariableKind::Var);
            if self.analysis.first_value(variable).is_some() {
                self.note_write(variable);
            }
            variable
        }))
    }

    /// `block_names` holds what the blocks around the statement declare.
    fn hoist_vars(
        &mut self,
        statement: &'a Statement<'a>,
        block_names: &mut Vec<&'a str>,
    ) -> Resolved {
        let outer_names = block_names.len();
        match statement {
            Statement::VariableDeclaration(_) | Statement::ExportNamedDeclaration(_) => {
                if let Some(Declared::Variables(declaration)) = declared(statement)
                    && declaration.kind.is_var()
                {
                    self.hoist_declaration(declaration, block_names)?;
                }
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
                self.hoist_loop(&node.left, &node.body, block_names)?
            }
            Statement::ForOfStatement(node) => {
                self.hoist_loop(&node.left, &node.body, block_names)?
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
                for block in [Some(&node.block), node.finalizer.as_ref()]
                    .into_iter()
                    .flatten()
                {
                    self.hoist_block(block.body.iter(), block_names)?;
                }
                if let Some(clause) = &node.handler {
                    // Annex B.3.4 lets a `var` have the name of a plain parameter only.
                    let patterns = clause.param.iter().map(|parameter| &parameter.pattern);
                    let ids = patterns
                        .filter(|pattern| !pattern.is_binding_identifier())
                        .flat_map(bindings);
                    block_names.extend(ids.map(|id| id.name.as_str()));
                    self.hoist_block(clause.body.body.iter(), block_names)?;
                }
            }
            _ => {}
        }
        block_names.truncate(outer_names);
        Ok(())
    }

    fn hoist_loop(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        body: &'a Statement<'a>,
        block_names: &mut Vec<&'a str>,
    ) -> Resolved {
        if let ForStatementLeft::VariableDeclaration(declaration) = left {
            self.hoist_declaration(declaration, block_names)?;
        }
        self.hoist_vars(body, block_names)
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
                block_names.extend(declaration.names());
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
        let is_parameter = |id: VariableId| self.analysis[id].kind.is_parameter();
        let own = self.declared_since(self.analysis[self.position.function].scope, name);
        let own = own.map(|variable| self.analysis.first_value(variable).unwrap_or(variable));
        if self.header().strict
            || (name == "arguments"
                && self.position.receiver_function == Some(self.position.function))
            || function.generator
            || function.r#async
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
    pub(super) fn declare_lexicals(&mut self, declared: Declared<'a>, not_before: u32) {
        let mut declare = |id: &'a BindingIdentifier<'a>, kind, initialized_at: u32| {
            let variable = self.declare(id.name.as_str(), kind);
            self.analysis[variable].initialized_at = initialized_at.max(not_before);
        };
        let declaration = match declared {
            Declared::Variables(declaration) => declaration,
            Declared::Class(class) => {
                return class
                    .id
                    .iter()
                    .for_each(|id| declare(id, VariableKind::Let, class.span.end));
            }
            Declared::Function(_) => unreachable!("a function is initialized with its scope"),
        };
        let kind = match declaration.kind {
            VariableDeclarationKind::Let => VariableKind::Let,
            _ => VariableKind::Const,
        };
        for declarator in &declaration.declarations {
            let initialized_at = match &declarator.init {
                // Nothing can call the function before it is stored.
                Some(
                    init @ (Expression::FunctionExpression(_)
                    | Expression::ArrowFunctionExpression(_)),
                ) if declarator.id.is_binding_identifier() && !declaration.kind.is_using() => {
                    init.span().start
                }
                _ => declarator.span.end,
            };
            bindings(&declarator.id).for_each(|id| declare(id, kind, initialized_at));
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
