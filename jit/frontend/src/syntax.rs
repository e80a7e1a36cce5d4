//! Small questions about oxc's syntax tree that both the resolver and the generator ask.

use hotstep_bytecode::{Span, Text};
use oxc_ast::ast::{
    BindingIdentifier, BindingPattern, CallExpression, Expression, Function, ObjectProperty,
    PropertyKey, PropertyKind, Statement, VariableDeclaration,
};

pub fn convert_span(span: oxc_span::Span) -> Span {
    Span {
        start: span.start,
        end: span.end,
    }
}

pub fn utf16(text: &str) -> Text {
    if text.is_ascii() {
        return text.bytes().map(u16::from).collect();
    }
    text.encode_utf16().collect()
}

/// The value of a literal. In one with lone surrogates, oxc writes each, and U+FFFD, as U+FFFD and four hex digits.
pub fn literal_text(text: &str, lone_surrogates: bool) -> Text {
    if !lone_surrogates {
        return utf16(text);
    }
    let mut pieces = text.split('\u{FFFD}');
    let mut units = utf16(pieces.next().unwrap_or_default()).into_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(4);
        units.push(u16::from_str_radix(digits, 16).expect("oxc writes four hex digits"));
        units.extend(rest.encode_utf16());
    }
    units.into()
}

/// The function that a statement declares, under any labels.
pub fn declared_function<'a>(mut statement: &'a Statement<'a>) -> Option<&'a Function<'a>> {
    loop {
        match statement {
            Statement::FunctionDeclaration(function) => return Some(function),
            Statement::LabeledStatement(labeled) => statement = &labeled.body,
            _ => return None,
        }
    }
}

pub fn declared_name<'a>(function: &'a Function<'a>) -> &'a BindingIdentifier<'a> {
    function.id.as_ref().expect("a declaration has a name")
}

pub fn simple_binding<'a>(pattern: &'a BindingPattern<'a>) -> Option<&'a BindingIdentifier<'a>> {
    match pattern {
        BindingPattern::BindingIdentifier(identifier) => Some(identifier),
        _ => None,
    }
}

pub fn bound_names<'a>(
    declaration: &'a VariableDeclaration<'a>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let declarators = declaration.declarations.iter();
    declarators.filter_map(|declarator| Some(simple_binding(&declarator.id)?.name.as_str()))
}

fn calls_name(call: &CallExpression, name: &str) -> bool {
    matches!(&call.callee, Expression::Identifier(callee) if callee.name == name)
}

/// Without an argument, a direct `eval` is like any other call.
pub fn is_direct_eval(call: &CallExpression) -> bool {
    calls_name(call, "eval") && !call.optional && !call.arguments.is_empty()
}

/// `$call(f, receiver, …)`, which is special only in builtins.
pub fn is_call_intrinsic(call: &CallExpression) -> bool {
    calls_name(call, "$call") && call.arguments.len() >= 2
}

/// The key as a name, if it is written out and cannot be an index of an array or a typed array.
pub fn key_name<'a>(key: &'a PropertyKey<'a>) -> Option<&'a str> {
    match key {
        PropertyKey::StaticIdentifier(identifier) => Some(identifier.name.as_str()),
        _ => string_name(key.as_expression()?),
    }
}

/// Likewise for the key in `object[key]`.
pub fn string_name<'a>(key: &'a Expression<'a>) -> Option<&'a str> {
    let Expression::StringLiteral(string) = key else {
        return None;
    };
    let is_numeric = string.value.starts_with(|c| matches!(c, '0'..='9' | '-'));
    (!is_numeric && !string.lone_surrogates).then(|| string.value.as_str())
}

/// `__proto__: value`
pub fn sets_prototype<'a>(property: &'a ObjectProperty<'a>) -> bool {
    property.kind == PropertyKind::Init
        && !(property.computed || property.shorthand || property.method)
        && key_name(&property.key) == Some("__proto__")
}
