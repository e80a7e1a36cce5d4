//! One view of the patterns that declare names and of those that assign, which oxc keeps apart.

use oxc_ast::ast::{
    AssignmentTarget, AssignmentTargetMaybeDefault, AssignmentTargetProperty, BindingIdentifier,
    BindingPattern, Expression, FormalParameter, IdentifierReference, SimpleAssignmentTarget,
};
use oxc_span::{GetSpan, Span};

use crate::syntax::Key;

pub enum Target<'a> {
    Binding(&'a BindingIdentifier<'a>),
    Identifier(&'a IdentifierReference<'a>),
    Member(&'a SimpleAssignmentTarget<'a>),
    /// `None` is a hole.
    Array(Pattern<'a, Option<Element<'a>>>),
    Object(Pattern<'a, (Key<'a>, Element<'a>)>),
}

pub struct Pattern<'a, Item> {
    pub items: Vec<Item>,
    pub rest: Option<Box<Target<'a>>>,
    pub span: Span,
}

pub struct Element<'a> {
    pub target: Target<'a>,
    pub default: Option<&'a Expression<'a>>,
    pub span: Span,
}

impl<'a> Target<'a> {
    pub fn binding(pattern: &'a BindingPattern<'a>) -> Target<'a> {
        let span = pattern.span();
        match pattern {
            BindingPattern::BindingIdentifier(id) => Target::Binding(id),
            BindingPattern::ArrayPattern(array) => Target::Array(Pattern {
                items: array
                    .elements
                    .iter()
                    .map(|item| item.as_ref().map(Element::binding))
                    .collect(),
                rest: array
                    .rest
                    .as_ref()
                    .map(|rest| Box::new(Target::binding(&rest.argument))),
                span,
            }),
            BindingPattern::ObjectPattern(object) => Target::Object(Pattern {
                items: object
                    .properties
                    .iter()
                    .map(|item| (Key::of(&item.key), Element::binding(&item.value)))
                    .collect(),
                rest: object
                    .rest
                    .as_ref()
                    .map(|rest| Box::new(Target::binding(&rest.argument))),
                span,
            }),
            BindingPattern::AssignmentPattern(_) => unreachable!("only an element has a default"),
        }
    }

    pub fn assignment(target: &'a AssignmentTarget<'a>) -> Target<'a> {
        let span = target.span();
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(id) => Target::Identifier(id),
            AssignmentTarget::ArrayAssignmentTarget(array) => Target::Array(Pattern {
                items: array
                    .elements
                    .iter()
                    .map(|item| item.as_ref().map(Element::assignment))
                    .collect(),
                rest: array
                    .rest
                    .as_ref()
                    .map(|rest| Box::new(Target::assignment(&rest.target))),
                span,
            }),
            AssignmentTarget::ObjectAssignmentTarget(object) => Target::Object(Pattern {
                items: object.properties.iter().map(assigned_property).collect(),
                rest: object
                    .rest
                    .as_ref()
                    .map(|rest| Box::new(Target::assignment(&rest.target))),
                span,
            }),
            _ => Target::Member(target.to_simple_assignment_target()),
        }
    }

    /// Whether evaluating it evaluates a default or a computed key.
    pub fn has_expressions(&self) -> bool {
        let rest = match self {
            Target::Array(array) if !array.items.iter().flatten().any(Element::has_expressions) => {
                &array.rest
            }
            Target::Object(object)
                if object.items.iter().all(|(key, element)| {
                    matches!(key, Key::Name(_)) && !element.has_expressions()
                }) =>
            {
                &object.rest
            }
            _ => return !matches!(self, Target::Binding(_)),
        };
        rest.as_deref().is_some_and(Target::has_expressions)
    }
}

fn assigned_property<'a>(property: &'a AssignmentTargetProperty<'a>) -> (Key<'a>, Element<'a>) {
    match property {
        AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(shorthand) => (
            Key::Name(shorthand.binding.name.as_str()),
            Element {
                target: Target::Identifier(&shorthand.binding),
                default: shorthand.init.as_ref(),
                span: shorthand.span,
            },
        ),
        AssignmentTargetProperty::AssignmentTargetPropertyProperty(property) => (
            Key::of(&property.name),
            Element::assignment(&property.binding),
        ),
    }
}

impl<'a> Element<'a> {
    fn binding(pattern: &'a BindingPattern<'a>) -> Element<'a> {
        let (target, default) = match pattern {
            BindingPattern::AssignmentPattern(node) => (&node.left, Some(&node.right)),
            _ => (pattern, None),
        };
        Element {
            target: Target::binding(target),
            default,
            span: pattern.span(),
        }
    }

    fn assignment(element: &'a AssignmentTargetMaybeDefault<'a>) -> Element<'a> {
        let (target, default) = match element {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(node) => {
                (&node.binding, Some(&node.init))
            }
            _ => (element.to_assignment_target(), None),
        };
        Element {
            target: Target::assignment(target),
            default,
            span: element.span(),
        }
    }

    pub fn parameter(parameter: &'a FormalParameter<'a>) -> Element<'a> {
        Element {
            target: Target::binding(&parameter.pattern),
            default: parameter.initializer.as_deref(),
            span: parameter.span,
        }
    }

    pub fn has_expressions(&self) -> bool {
        self.default.is_some() || self.target.has_expressions()
    }

    /// The name that it gives a function that is its default. In parentheses, a target names nothing.
    pub fn name(&self) -> Option<&'a str> {
        match self.target {
            Target::Binding(id) => Some(id.name.as_str()),
            Target::Identifier(id) if id.span.start == self.span.start => Some(id.name.as_str()),
            _ => None,
        }
    }
}
