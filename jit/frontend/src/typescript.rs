//! TypeScript to JavaScript, as node does it: types become spaces, and syntax that needs more than that is refused.
//!
//! Every byte that remains keeps its offset, so spans in the result are spans in the file.

use hotstep_bytecode::ends_line;
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};

use crate::{Goal, SyntaxError, nesting, parse};

const MODIFIERS: [&str; 6] = [
    "public",
    "protected",
    "private",
    "readonly",
    "override",
    "abstract",
];

/// Whether a module's file has types to strip.
pub fn is_typescript(path: &str) -> bool {
    [".ts", ".mts", ".cts"].iter().any(|it| path.ends_with(it))
}

pub fn strip_types(text: &str) -> Result<String, SyntaxError> {
    parse::check_size(text)?;
    nesting::check(text, nesting::Dialect::TypeScript)?;
    let arena = Allocator::default();
    let parser = Parser::new(&arena, text, SourceType::ts().with_unambiguous(true));
    let parsed = parser
        .with_options(ParseOptions {
            allow_return_outside_function: true,
            ..ParseOptions::default()
        })
        .parse();
    // The parser also reports some of a type checker's errors, which node lets pass. Whatever of the rest matters to
    // JavaScript is found again when the result is parsed.
    if parsed.panicked {
        parse::first_error(&parsed.diagnostics, &Goal::Script).map_err(|error| SyntaxError {
            code: Some("ERR_INVALID_TYPESCRIPT_SYNTAX"),
            ..error
        })?;
    }
    let mut stripper = Stripper {
        text,
        bytes: text.as_bytes().to_vec(),
        statement_end: 0,
        error: None,
    };
    stripper.visit_program(&parsed.program);
    let stripped = String::from_utf8(stripper.bytes).expect("characters are replaced whole");
    stripper.error.map_or(Ok(stripped), Err)
}

struct Stripper<'t> {
    text: &'t str,
    bytes: Vec<u8>,
    /// Of the innermost statement or class member.
    statement_end: u32,
    error: Option<SyntaxError>,
}

impl<'t> Stripper<'t> {
    fn refuse(&mut self, span: Span, message: &str) {
        self.error.get_or_insert_with(|| SyntaxError {
            code: Some("ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX"),
            ..SyntaxError::new(message, span)
        });
    }

    fn refuse_feature(&mut self, span: Span, feature: &str) {
        let message = format!("TypeScript {feature} is not supported in strip-only mode");
        self.refuse(span, &message);
    }

    fn blank(&mut self, span: Span) {
        let characters = span.source_text(self.text).char_indices();
        for (at, character) in characters.filter(|&(_, it)| !ends_line(it)) {
            self.bytes[span.start as usize + at..][..character.len_utf8()].fill(b' ');
        }
    }

    /// Leaves a semicolon, so that what stands before and after does not run together.
    fn blank_statement(&mut self, span: Span) {
        self.blank(span);
        self.bytes[span.start as usize] = b';';
    }

    /// The first word or punctuation mark from `at` on.
    fn token(&self, at: u32) -> (Span, &'t str) {
        let mut rest = &self.text[at as usize..];
        loop {
            rest = rest.trim_start_matches(nesting::is_space);
            rest = match (rest.strip_prefix("//"), rest.strip_prefix("/*")) {
                (Some(line), _) => line.trim_start_matches(|it| !ends_line(it)),
                (_, Some(block)) => block.split_once("*/").map_or("", |(_, after)| after),
                _ => break,
            };
        }
        let word = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        let length = word.max(rest.chars().next().map_or(0, char::len_utf8));
        let start = (self.text.len() - rest.len()) as u32;
        (Span::sized(start, length as u32), &rest[..length])
    }

    /// Blanks the token that follows `at`, if it is one of these.
    fn blank_next(&mut self, at: u32, tokens: &[&str]) {
        let (span, token) = self.token(at);
        if tokens.contains(&token) {
            self.blank(span);
        }
    }

    fn blank_list_item(&mut self, span: Span) {
        self.blank(span);
        self.blank_next(span.end, &[","]);
    }

    /// The modifiers before a member's key, and the `?` or `!` after it.
    fn blank_around_key(&mut self, start: u32, key: &PropertyKey, is_computed: bool) {
        let (mut span, mut token) = self.token(start);
        while span.start < key.span().start {
            match MODIFIERS.contains(&token) {
                true if span.start == start => self.blank_statement(span),
                true => self.blank(span),
                false => {}
            }
            (span, token) = self.token(span.end);
        }
        let end = match is_computed {
            true => self.token(key.span().end).0.end,
            false => key.span().end,
        };
        self.blank_next(end, &["?", "!"]);
    }

    /// `as T`, `satisfies T` or `!`.
    fn blank_suffix(&mut self, operand: &Expression, whole: Span) {
        self.visit_expression(operand);
        let suffix = Span::new(self.token(operand.span().end).0.start, whole.end);
        // A line that follows could continue the expression, though it could not continue the type.
        match whole.end == self.statement_end {
            true => self.blank_statement(suffix),
            false => self.blank(suffix),
        }
    }

    fn has_line_break(&self, start: u32, end: u32) -> bool {
        self.text[start as usize..end as usize].contains(ends_line)
    }

    /// Whether nothing of a declaration remains. Refuses one that would need code of its own.
    fn is_erased(&mut self, declaration: &Declaration) -> bool {
        match declaration {
            Declaration::TSModuleDeclaration(it)
                if it.kind == TSModuleDeclarationKind::Module && !it.id.is_string_literal() =>
            {
                let message = "`module` keyword is not supported. Use `namespace` instead.";
                self.refuse(it.span, message);
            }
            _ if declaration.declare() => {}
            Declaration::VariableDeclaration(_) | Declaration::ClassDeclaration(_) => return false,
            Declaration::FunctionDeclaration(it) => return it.body.is_none(),
            Declaration::TSEnumDeclaration(it) => self.refuse_feature(it.span, "enum"),
            Declaration::TSModuleDeclaration(it) if has_values(it) => {
                self.refuse_feature(it.span, "namespace declaration");
            }
            Declaration::TSImportEqualsDeclaration(it) if it.import_kind.is_value() => {
                self.refuse_feature(it.span, "import equals declaration");
            }
            _ => {}
        }
        true
    }

    fn is_statement_erased(&mut self, statement: &Statement) -> bool {
        match statement {
            Statement::ImportDeclaration(it) => it.import_kind.is_type(),
            Statement::ExportAllDeclaration(it) => it.export_kind.is_type(),
            Statement::ExportNamedDeclaration(it) => match &it.declaration {
                Some(declaration) => self.is_erased(declaration),
                None => it.export_kind.is_type(),
            },
            Statement::ExportDefaultDeclaration(it) => match &it.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(it) => it.body.is_none(),
                other => matches!(
                    other,
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(_)
                ),
            },
            Statement::TSExportAssignment(it) => {
                self.refuse_feature(it.span, "export assignment");
                true
            }
            Statement::TSNamespaceExportDeclaration(_) => true,
            _ => statement
                .as_declaration()
                .is_some_and(|it| self.is_erased(it)),
        }
    }

    fn as_statement(&mut self, span: Span, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.statement_end, span.end);
        visit(self);
        self.statement_end = outer;
    }
}

fn has_values(namespace: &TSModuleDeclaration) -> bool {
    let is_value = |statement: &Statement| {
        let declaration = match statement {
            Statement::ExportNamedDeclaration(it) if it.declaration.is_none() => {
                return it.export_kind.is_value();
            }
            Statement::ExportNamedDeclaration(it) => it.declaration.as_ref(),
            other => other.as_declaration(),
        };
        match declaration {
            Some(Declaration::TSModuleDeclaration(inner)) => has_values(inner),
            Some(Declaration::TSImportEqualsDeclaration(it)) => it.import_kind.is_value(),
            other => other.is_none_or(|it| !it.is_type()),
        }
    };
    match &namespace.body {
        Some(TSModuleDeclarationBody::TSModuleDeclaration(inner)) => has_values(inner),
        Some(TSModuleDeclarationBody::TSModuleBlock(block)) => block.body.iter().any(is_value),
        None => false,
    }
}

impl<'a> Visit<'a> for Stripper<'_> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        match self.is_statement_erased(it) {
            true => self.blank_statement(it.span()),
            false => self.as_statement(it.span(), |this| walk::walk_statement(this, it)),
        }
    }

    fn visit_import_specifier(&mut self, it: &ImportSpecifier<'a>) {
        if it.import_kind.is_type() {
            self.blank_list_item(it.span);
        }
    }

    fn visit_export_specifier(&mut self, it: &ExportSpecifier<'a>) {
        if it.export_kind.is_type() {
            self.blank_list_item(it.span);
        }
    }

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.blank(it.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.blank(it.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.blank(it.span);
    }

    fn visit_ts_this_parameter(&mut self, it: &TSThisParameter<'a>) {
        self.blank_list_item(it.span);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.blank_suffix(&it.expression, it.span);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.blank_suffix(&it.expression, it.span);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.blank_suffix(&it.expression, it.span);
    }

    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        let message = "The angle-bracket syntax for type assertions, `<T>expr`, is not supported in type strip mode. Instead, use the 'as' syntax: `expr as T`.";
        self.refuse(it.span, message);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.blank_next(it.id.span().end, &["!"]);
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if it.has_modifier() {
            self.refuse_feature(it.pattern.span(), "parameter property");
        }
        if it.optional {
            self.blank_next(it.pattern.span().end, &["?"]);
        }
        walk::walk_formal_parameter(self, it);
    }

    /// No line may end after `async` or `return`, nor before `=>`. So a parenthesis moves to the type's far end.
    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        // An expression as the body is a statement to oxc, which no semicolon may end.
        match it.get_expression() {
            Some(body) => {
                it.type_parameters.iter().for_each(|it| self.blank(it.span));
                self.visit_formal_parameters(&it.params);
                it.return_type.iter().for_each(|it| self.blank(it.span));
                self.visit_expression(body);
            }
            None => walk::walk_arrow_function_expression(self, it),
        }
        let Span { start, end, .. } = it.params.span;
        if let Some(types) = &it.type_parameters
            && self.has_line_break(types.span.start, start)
        {
            self.bytes.swap(types.span.start as usize, start as usize);
        }
        if let Some(result) = &it.return_type
            && self.has_line_break(end, result.span.end)
        {
            self.bytes
                .swap(end as usize - 1, result.span.end as usize - 1);
        }
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        if it.r#abstract {
            self.blank_next(it.span.start, &["abstract"]);
        }
        if let Some(last) = it.implements.last() {
            let before = [
                it.super_type_arguments.as_ref().map(|it| it.span),
                it.super_class.as_ref().map(GetSpan::span),
                it.type_parameters.as_ref().map(|it| it.span),
                it.id.as_ref().map(|it| it.span),
            ];
            let before = before.into_iter().flatten().next();
            let mut keyword = self.token(before.map_or(it.span.start, |it| it.end));
            while keyword.1 != "implements" && keyword.0.end < last.span.end {
                keyword = self.token(keyword.0.end);
            }
            self.blank(Span::new(keyword.0.start, last.span.end));
        }
        walk::walk_class(self, it);
    }

    fn visit_class_element(&mut self, it: &ClassElement<'a>) {
        let is_declared = matches!(it, ClassElement::PropertyDefinition(field) if field.declare);
        if is_declared || it.is_typescript_syntax() {
            return self.blank_statement(it.span());
        }
        self.as_statement(it.span(), |this| walk::walk_class_element(this, it));
        if let Some(key) = it.property_key() {
            self.blank_around_key(it.span().start, key, it.computed());
        }
        // Without its type, a field named `get` or `static` would run into the next member.
        if let ClassElement::PropertyDefinition(field) = it
            && let Some(annotation) = &field.type_annotation
            && field.value.is_none()
            && matches!(
                field.key.static_name().as_deref(),
                Some("get" | "set" | "static")
            )
        {
            self.blank_statement(annotation.span);
        }
    }
}
