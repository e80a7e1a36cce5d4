//! Resolves an ES module's imports and exports. What it shares lives in cells, in a scope around its function.

use hotstep_bytecode::{
    Coroutine, Export, FunctionKind, Home, Import, ModuleInterface, ModuleRequest, ScopeKind, Text,
    VariableKind,
};
use oxc_ast::ast::{
    ImportAttributeKey, ImportDeclaration, ImportDeclarationSpecifier, ModuleExportName, Statement,
    StringLiteral, WithClause, WithClauseKeyword,
};
use oxc_span::{GetSpan, Span};

use super::{Resolved, Resolver, unexpected};
use crate::SyntaxError;
use crate::analysis::{ModuleInfo, VariableId, hidden};
use crate::syntax::{Declared, convert_span, declared, literal_text, utf16};

fn string_text(string: &StringLiteral) -> Text {
    literal_text(&string.value, string.lone_surrogates)
}

fn name_text(name: &ModuleExportName) -> Text {
    utf16(&name.name())
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn module(&mut self) -> &mut ModuleInfo {
        self.analysis
            .module
            .as_mut()
            .expect("oxc allows this only in a module")
    }

    pub(super) fn begin_module(&mut self) {
        let scope = self.enter_scope(ScopeKind::Block, 0);
        self.analysis[scope].function = None;
        self.analysis.module = Some(ModuleInfo {
            interface: ModuleInterface::default(),
            scope,
            default: None,
            default_function: None,
        });
    }

    /// Moves the variables that got a cell out of the function's scope.
    pub(super) fn finish_module(&mut self) {
        let analysis = &mut self.analysis;
        let Some(module) = &analysis.module else {
            return;
        };
        let (outer, inner) = (module.scope, analysis.functions[0].scope);
        let variables = std::mem::take(&mut analysis[inner].variables).into_iter();
        let (shared, own): (Vec<_>, _) =
            variables.partition(|&variable| matches!(analysis[variable].home, Home::Cell(_)));
        analysis[inner].variables = own;
        shared
            .iter()
            .for_each(|&variable| analysis[variable].scope = outer);
        let scope = &mut analysis[outer];
        (scope.context_size, scope.context_depth) =
            (shared.len() as u32, u32::from(!shared.is_empty()));
        scope.variables = shared;
    }

    /// For `await`, `for await` and `await using`.
    pub(super) fn use_await(&mut self, span: Span) -> Resolved {
        if self.header().kind == FunctionKind::EsModule {
            self.headers[0].coroutine = Some(Coroutine::Async);
            self.module().interface.has_top_level_await = true;
        }
        match self.header().coroutine {
            Some(Coroutine::Async | Coroutine::AsyncGenerator) => Ok(()),
            _ => Err(SyntaxError::new(
                "await is only valid in async functions and the top level bodies of modules",
                span,
            )),
        }
    }

    /// Builds the interface, once the module's own variables are declared.
    pub(super) fn link(&mut self, statements: &'a [Statement<'a>]) -> Resolved {
        for statement in statements {
            self.link_request(statement)?;
        }
        for statement in statements {
            match (statement, declared(statement)) {
                (Statement::ExportNamedDeclaration(_), Some(declared)) => {
                    for name in declared.names() {
                        self.export(utf16(name), self.visible[name]);
                    }
                }
                (Statement::ExportNamedDeclaration(node), None) if node.source.is_none() => {
                    for specifier in &node.specifiers {
                        let name = specifier.local.name();
                        let Some(&variable) = self.visible.get(name.as_str()) else {
                            return Err(SyntaxError::new(
                                format!("Export '{name}' is not defined in module"),
                                specifier.span,
                            ));
                        };
                        self.export(name_text(&specifier.exported), variable);
                    }
                }
                (Statement::ExportDefaultDeclaration(_), declared) => {
                    let variable = match declared.map(Declared::names).as_deref() {
                        Some([name]) => self.visible[name],
                        _ => {
                            let variable = self.declare_hidden(hidden::DEFAULT);
                            *self.module().default.insert(variable)
                        }
                    };
                    self.export(utf16("default"), variable);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Handles a statement that names another module.
    fn link_request(&mut self, statement: &'a Statement<'a>) -> Resolved {
        match statement {
            Statement::ImportDeclaration(node) => self.import(node)?,
            Statement::ExportAllDeclaration(node) => {
                let request = self.request(&node.source, node.with_clause.as_deref())?;
                let interface = &mut self.module().interface;
                let namespace = Import {
                    request,
                    name: None,
                    span: convert_span(node.span),
                };
                match &node.exported {
                    Some(name) => interface
                        .exports
                        .push((name_text(name), Export::Indirect(namespace))),
                    None => interface.star_exports.push(request),
                }
            }
            Statement::ExportNamedDeclaration(node) => {
                let Some(source) = &node.source else {
                    return Ok(());
                };
                let request = self.request(source, node.with_clause.as_deref())?;
                for specifier in &node.specifiers {
                    let import = Import {
                        request,
                        name: Some(name_text(&specifier.local)),
                        span: convert_span(specifier.local.span()),
                    };
                    self.module()
                        .interface
                        .exports
                        .push((name_text(&specifier.exported), Export::Indirect(import)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn import(&mut self, node: &'a ImportDeclaration<'a>) -> Resolved {
        if node.phase.is_some() || node.import_kind.is_type() {
            return unexpected(node.span);
        }
        let request = self.request(&node.source, node.with_clause.as_deref())?;
        for specifier in node.specifiers.iter().flatten() {
            let (name, span) = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    (Some(name_text(&named.imported)), named.imported.span())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    (Some(utf16("default")), specifier.span())
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => (None, specifier.span()),
            };
            let local = specifier.local();
            if self.visible.contains_key(local.name.as_str()) {
                return Err(super::declarations::redeclared(&local.name, local.span));
            }
            let variable = self.declare(local.name.as_str(), VariableKind::Const);
            self.analysis[variable].initialized_at = u32::MAX;
            self.add_cell(
                variable,
                Some(Import {
                    request,
                    name,
                    span: convert_span(span),
                }),
            );
        }
        Ok(())
    }

    fn request(&mut self, source: &StringLiteral, clause: Option<&WithClause>) -> Resolved<u32> {
        if let Some(clause) = clause.filter(|clause| clause.keyword == WithClauseKeyword::Assert) {
            return unexpected(clause.span);
        }
        let entries = clause.iter().flat_map(|clause| &clause.with_entries);
        let attributes = entries.map(|entry| match &entry.key {
            ImportAttributeKey::Identifier(key) => (utf16(&key.name), string_text(&entry.value)),
            ImportAttributeKey::StringLiteral(key) => (string_text(key), string_text(&entry.value)),
        });
        let request = ModuleRequest {
            specifier: string_text(source),
            attributes: attributes.collect(),
            span: convert_span(source.span),
        };
        let requests = &mut self.module().interface.requests;
        let is_same = |other: &ModuleRequest| {
            other.specifier == request.specifier && other.attributes == request.attributes
        };
        let index = requests.iter().position(is_same).unwrap_or_else(|| {
            requests.push(request);
            requests.len() - 1
        });
        Ok(index as u32)
    }

    fn add_cell(&mut self, variable: VariableId, import: Option<Import>) -> u32 {
        let cells = &mut self.module().interface.cells;
        let index = cells.len() as u32;
        cells.push(import);
        self.analysis[variable].home = Home::Cell(index);
        index
    }

    fn export(&mut self, name: Text, variable: VariableId) {
        let cell = match self.analysis[variable].home {
            Home::Cell(cell) => cell,
            _ => self.add_cell(variable, None),
        };
        let interface = &mut self.module().interface;
        let import = interface.cells[cell as usize].clone();
        interface
            .exports
            .push((name, import.map_or(Export::Local(cell), Export::Indirect)));
    }
}
