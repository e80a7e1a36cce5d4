//! Runs oxc's parser and its checks for early errors, and reports the first error of either.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Program, Statement};
use oxc_diagnostics::OxcDiagnostic;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{SemanticBuilder, Stats};
use oxc_span::{SourceType, Span};

use crate::analysis::Body;
use crate::{Goal, SyntaxError, nesting};

/// In bytes. The largest bundles have a few dozen MiB.
const MAX_SOURCE: usize = 256 << 20;

/// The code of function 0.
pub struct Root<'a> {
    pub body: Body<'a>,
    pub strict: bool,
    pub span: Span,
}

pub fn check_size(text: &str) -> Result<(), SyntaxError> {
    let message = || format!("The source is longer than {} MiB", MAX_SOURCE >> 20);
    match text.len() > MAX_SOURCE {
        true => Err(SyntaxError::new(message(), Span::empty(0))),
        false => Ok(()),
    }
}

pub fn parse<'a>(
    arena: &'a Allocator,
    text: &'a str,
    goal: &Goal,
) -> Result<Root<'a>, SyntaxError> {
    check_size(text)?;
    let span = Span::new(0, text.len() as u32);
    nesting::check(text, nesting::Dialect::JavaScript)?;
    read(arena, text, span, goal).map_err(|error| SyntaxError {
        has_module_syntax: matches!(goal, Goal::Module { .. }) && looks_like_module(text),
        ..error
    })
}

/// For a text that is no CommonJS. If it is a valid module, only a top-level `await` can be the reason.
fn looks_like_module(text: &str) -> bool {
    let arena = Allocator::default();
    let parsed = Parser::new(&arena, text, SourceType::mjs()).parse();
    let as_script = || Parser::new(&arena, text, SourceType::cjs()).parse();
    let is_valid =
        |diagnostics: &oxc_diagnostics::Diagnostics| diagnostics.errors().next().is_none();
    parsed.module_record.has_module_syntax
        || (text.contains("await")
            && is_valid(&parsed.diagnostics)
            && !is_valid(&as_script().diagnostics))
}

fn read<'a>(
    arena: &'a Allocator,
    text: &'a str,
    span: Span,
    goal: &Goal,
) -> Result<Root<'a>, SyntaxError> {
    let source_type = match goal {
        Goal::Module { .. } => SourceType::cjs(),
        Goal::EsModule => SourceType::mjs(),
        _ => SourceType::script(),
    };
    let parser = Parser::new(arena, text, source_type).with_options(ParseOptions {
        allow_return_outside_function: matches!(goal, Goal::Module { .. }),
        preserve_parens: false,
        ..ParseOptions::default()
    });
    if let Goal::Builtin = goal {
        let expression = parser
            .parse_expression()
            .map_err(|errors| convert(&errors[0]))?;
        return Ok(Root {
            body: Body::Expression(arena.alloc(expression)),
            strict: true,
            span,
        });
    }

    let parsed = parser.parse();
    first_error(&parsed.diagnostics, goal)?;
    let program = arena.alloc(parsed.program);
    let last_directive = program.directives.len().checked_sub(1);
    if let Goal::Eval { strict: true, .. } = goal {
        make_strict(arena, program);
    }
    let program = &*program;
    // Given no sizes, the checker walks the tree once more to count them, which costs more than growing its tables.
    let checked = SemanticBuilder::new()
        .with_check_syntax_error(true)
        .with_stats(Stats::default())
        .build(program);
    first_error(&checked.diagnostics, goal)?;

    let body = match *goal {
        Goal::Function { parameters_end } => {
            Body::Expression(constructed_function(program, span, parameters_end)?)
        }
        _ => Body::Statements {
            statements: &program.body,
            last_directive: last_directive.map(|last| &program.directives[last].expression),
        },
    };
    Ok(Root {
        body,
        strict: program.has_use_strict_directive() || source_type.is_module(),
        span,
    })
}

/// oxc has no option for strict scripts, so this adds the directive, with no place in the text.
fn make_strict<'a>(arena: &'a Allocator, program: &mut Program<'a>) {
    let donor = Parser::new(arena, "'use strict'", SourceType::script()).parse();
    for mut directive in donor.program.directives {
        (directive.span, directive.expression.span) = (Span::empty(0), Span::empty(0));
        program.directives.push(directive);
    }
}

/// The parameters and the body each parse alone exactly if the punctuation around them kept its role.
fn constructed_function<'a>(
    program: &'a Program<'a>,
    whole: Span,
    parameters_end: u32,
) -> Result<&'a Expression<'a>, SyntaxError> {
    if let [Statement::ExpressionStatement(statement)] = &program.body[..]
        && let Expression::FunctionExpression(function) = &statement.expression
        && function.span == whole.shrink(1)
    {
        if function.params.span.end == parameters_end + 1 {
            return Ok(&statement.expression);
        }
        let message = "Arg string terminates parameters early";
        return Err(SyntaxError::new(message, function.params.span));
    }
    Err(SyntaxError::new("Function body ends early", whole))
}

/// How the errors start that depend on the code around a direct `eval`, which only the resolver knows.
const CONTEXTUAL: [&str; 5] = [
    "Unexpected new.target",
    "'super' can only be referenced in members",
    "Super calls are not permitted",
    "Private identifier '#",
    "Private field '#",
];

pub fn first_error(
    diagnostics: &oxc_diagnostics::Diagnostics,
    goal: &Goal,
) -> Result<(), SyntaxError> {
    let is_direct_eval = matches!(goal, Goal::Eval { scope: Some(_), .. });
    let is_contextual = |error: &SyntaxError| {
        CONTEXTUAL
            .iter()
            .any(|start| error.message.starts_with(start))
    };
    let errors = diagnostics.errors().map(convert);
    errors
        .filter(|error| !(is_direct_eval && is_contextual(error)))
        .min_by_key(|error| error.span.start)
        .map_or(Ok(()), Err)
}

/// Of several labels, as for a name declared twice, the last in the text is where the mistake shows.
fn convert(diagnostic: &OxcDiagnostic) -> SyntaxError {
    let labels = diagnostic.labels.iter();
    let label = labels.max_by_key(|label| (label.primary(), label.offset()));
    let span = label.map_or(Span::empty(0), |label| {
        Span::sized(label.offset(), label.len())
    });
    let message = &diagnostic.message;
    // Scripts know this one by V8's text.
    match message.ends_with("` has already been declared") {
        true => SyntaxError::new(message.replace('`', "'"), span),
        false => SyntaxError::new(message.clone(), span),
    }
}
