//! Small questions about oxc's syntax tree that both the resolver and the generator ask.

use std::borrow::Cow;

use hotstep_bytecode::{Span, Text};
use oxc_ast::ast::{
    Argument, BindingIdentifier, BindingPattern, CallExpression, Class, Declaration,
    ExportDefaultDeclarationKind, Expression, Function, IdentifierReference, ObjectExpression,
    ObjectProperty, ObjectPropertyKind, PropertyKey, PropertyKind, Statement, VariableDeclaration,
};

pub fn convert_span(span: oxc_span::Span) -> Span {
    Span {
        start: span.start,
        end: span.end,
    }
}

/// An expression as a message quotes it.
pub fn quote(span: oxc_span::Span, source: &str) -> &str {
    const LONGEST: usize = 100;
    let text = span.source_text(source);
    if text.len() > LONGEST || text.contains('\n') {
        "(intermediate value)"
    } else {
        text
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

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Variables(&'a VariableDeclaration<'a>),
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
}

/// What a statement declares, with or without `export`. Only a default export can lack a name.
pub fn declared<'a>(statement: &'a Statement<'a>) -> Option<Declared<'a>> {
    let declaration = match statement {
        Statement::ExportNamedDeclaration(export) => export.declaration.as_ref()?,
        Statement::ExportDefaultDeclaration(export) => {
            return match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(node) => {
                    Some(Declared::Function(node))
                }
                ExportDefaultDeclarationKind::ClassDeclaration(node) => Some(Declared::Class(node)),
                _ => None,
            };
        }
        _ => statement.as_declaration()?,
    };
    match declaration {
        Declaration::VariableDeclaration(node) => Some(Declared::Variables(node)),
        Declaration::FunctionDeclaration(node) => Some(Declared::Function(node)),
        Declaration::ClassDeclaration(node) => Some(Declared::Class(node)),
        _ => None,
    }
}

impl<'a> Declared<'a> {
    pub fn names(self) -> Vec<&'a str> {
        let id = match self {
            Declared::Variables(declaration) => return bound_names(declaration).collect(),
            Declared::Function(function) => &function.id,
            Declared::Class(class) => &class.id,
        };
        id.iter().map(|id| id.name.as_str()).collect()
    }
}

/// The named function that a statement declares, under any labels.
pub fn declared_function<'a>(mut statement: &'a Statement<'a>) -> Option<&'a Function<'a>> {
    while let Statement::LabeledStatement(labeled) = statement {
        statement = &labeled.body;
    }
    match declared(statement)? {
        Declared::Function(function) if function.id.is_some() => Some(function),
        _ => None,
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

pub fn bindings<'a>(
    pattern: &'a BindingPattern<'a>,
) -> impl Iterator<Item = &'a BindingIdentifier<'a>> {
    let simple = simple_binding(pattern);
    let nested = simple.map_or_else(|| pattern.get_binding_identifiers(), |_| Vec::new());
    simple.into_iter().chain(nested)
}

pub fn bound_names<'a>(
    declaration: &'a VariableDeclaration<'a>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let declarators = declaration.declarations.iter();
    declarators.flat_map(|declarator| bindings(&declarator.id).map(|id| id.name.as_str()))
}

fn calls_name(call: &CallExpression, name: &str) -> bool {
    matches!(&call.callee, Expression::Identifier(callee) if callee.name == name)
}

/// Without an argument, a direct `eval` is like any other call.
pub fn is_direct_eval(call: &CallExpression) -> bool {
    calls_name(call, "eval") && !call.optional && !call.arguments.is_empty()
}

/// The `arguments` of `f.apply(receiver, arguments)`.
pub fn applied_arguments<'a>(call: &'a CallExpression<'a>) -> Option<&'a IdentifierReference<'a>> {
    match (&call.callee, &call.arguments[..]) {
        (Expression::StaticMemberExpression(callee), [receiver, Argument::Identifier(list)])
            if callee.property.name == "apply"
                && !receiver.is_spread()
                && list.name == "arguments" =>
        {
            Some(list)
        }
        _ => None,
    }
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

/// The function of a method, a getter or a setter.
pub fn method_of<'a>(property: &'a ObjectProperty<'a>) -> Option<&'a Function<'a>> {
    match &property.value {
        Expression::FunctionExpression(function)
            if property.method || property.kind != PropertyKind::Init =>
        {
            Some(function)
        }
        _ => None,
    }
}

pub fn first_method<'a>(object: &'a ObjectExpression<'a>) -> Option<&'a Function<'a>> {
    object.properties.iter().find_map(|kind| match kind {
        ObjectPropertyKind::ObjectProperty(property) => method_of(property),
        ObjectPropertyKind::SpreadProperty(_) => None,
    })
}

/// The name that a key gives a function, if that is known before the code runs.
pub fn function_name<'a>(key: &'a PropertyKey<'a>) -> Option<Cow<'a, str>> {
    Some(match key {
        PropertyKey::StaticIdentifier(key) => key.name.as_str().into(),
        PropertyKey::PrivateIdentifier(key) => format!("#{}", key.name).into(),
        PropertyKey::StringLiteral(key) if !key.lone_surrogates => key.value.as_str().into(),
        PropertyKey::NumericLiteral(key) => {
            ryu_js::Buffer::new().format(key.value).to_owned().into()
        }
        _ => return None,
    })
}

/// A property's key, other than a private name.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// See [`key_name`].
    Name(&'a str),
    Computed(&'a Expression<'a>),
}

impl<'a> Key<'a> {
    pub fn of(key: &'a PropertyKey<'a>) -> Key<'a> {
        key_name(key).map_or_else(|| Key::Computed(key.to_expression()), Key::Name)
    }
}
