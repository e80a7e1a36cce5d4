//! Resolves expressions, in the order of the text.

use std::borrow::Cow;

use hotstep_bytecode::FunctionKind;
use oxc_ast::ast::{
    Argument, ArrayExpressionElement, AssignmentExpression, AssignmentOperator, AssignmentTarget,
    BinaryOperator, CallExpression, ChainElement, Expression, IdentifierReference,
    MemberExpression, ObjectProperty, ObjectPropertyKind, PropertyKey, PropertyKind,
    SimpleAssignmentTarget, UnaryOperator,
};
use oxc_span::{GetSpan, Span};

use super::functions::{Naming, owner_name};
use super::{Resolved, Resolver, unsupported};
use crate::SyntaxError;
use crate::analysis::{VariableId, record_use};
use crate::syntax::{is_direct_eval, literal_text, sets_prototype, string_name};

impl<'a> Resolver<'a, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Resolved {
        match expression {
            Expression::BooleanLiteral(_)
            | Expression::NullLiteral(_)
            | Expression::NumericLiteral(_)
            | Expression::StringLiteral(_)
            | Expression::RegExpLiteral(_) => Ok(()),
            Expression::Identifier(node) => self.identifier(node, true).map(drop),
            Expression::ThisExpression(_) => {
                self.use_this();
                Ok(())
            }
            Expression::StaticMemberExpression(_) | Expression::ComputedMemberExpression(_) => {
                self.member(expression.to_member_expression(), false)
            }
            Expression::CallExpression(node) => self.call(node),
            Expression::NewExpression(node) => {
                self.expression(&node.callee)?;
                self.arguments(&node.arguments, node.span)
            }
            Expression::ChainExpression(node) => match &node.expression {
                ChainElement::CallExpression(call) => self.call(call),
                element => self.member(element.to_member_expression(), true),
            },
            Expression::AssignmentExpression(node) => self.assignment(node),
            Expression::UpdateExpression(node) => self.simple_target(&node.argument),
            Expression::UnaryExpression(node) if node.operator == UnaryOperator::Delete => {
                self.reference(&node.argument)
            }
            Expression::UnaryExpression(node) => self.expression(&node.argument),
            Expression::BinaryExpression(node) if node.operator != BinaryOperator::Exponential => {
                self.expression(&node.left)?;
                self.expression(&node.right)
            }
            Expression::LogicalExpression(node) => {
                self.expression(&node.left)?;
                self.expression(&node.right)
            }
            Expression::ConditionalExpression(node) => {
                self.expression(&node.test)?;
                self.expression(&node.consequent)?;
                self.expression(&node.alternate)
            }
            Expression::SequenceExpression(node) => self.expressions(&node.expressions),
            Expression::TemplateLiteral(node) => self.expressions(&node.expressions),
            Expression::ArrayExpression(node) => {
                node.elements.iter().try_for_each(|element| match element {
                    ArrayExpressionElement::Elision(_) => Ok(()),
                    ArrayExpressionElement::SpreadElement(node) => unsupported("Spread", node.span),
                    _ => self.expression(element.to_expression()),
                })
            }
            Expression::ObjectExpression(node) => {
                node.properties.iter().try_for_each(|kind| match kind {
                    ObjectPropertyKind::ObjectProperty(property) => self.property(property),
                    ObjectPropertyKind::SpreadProperty(node) => unsupported("Spread", node.span),
                })
            }
            Expression::FunctionExpression(_) | Expression::ArrowFunctionExpression(_) => {
                self.named_expression(expression, Naming::None)
            }
            _ => refuse(expression),
        }
    }

    fn expressions(&mut self, expressions: &'a [Expression<'a>]) -> Resolved {
        let mut expressions = expressions.iter();
        expressions.try_for_each(|expression| self.expression(expression))
    }

    pub(super) fn named_expression(
        &mut self,
        expression: &'a Expression<'a>,
        naming: Naming,
    ) -> Resolved {
        match expression {
            Expression::FunctionExpression(node) => self
                .function(node, FunctionKind::Ordinary, naming, node.span)
                .map(drop),
            Expression::ArrowFunctionExpression(node) => self.arrow(node, naming),
            _ => self.expression(expression),
        }
    }

    /// `escapes` says whether the value, if it is the `arguments` object, could be written to through this use.
    fn identifier(
        &mut self,
        identifier: &'a IdentifierReference<'a>,
        escapes: bool,
    ) -> Resolved<Option<VariableId>> {
        let name = identifier.name.as_str();
        if name == "arguments" {
            self.use_arguments(escapes);
        }
        let variable = self.use_name(name, identifier.span)?;
        record_use(variable, identifier);
        Ok(variable)
    }

    fn operand(&mut self, expression: &'a Expression<'a>, escapes: bool) -> Resolved {
        match expression {
            Expression::Identifier(node) => self.identifier(node, escapes).map(drop),
            _ => self.expression(expression),
        }
    }

    fn member(&mut self, member: &'a MemberExpression<'a>, escapes: bool) -> Resolved {
        match member {
            MemberExpression::StaticMemberExpression(node) => self.operand(&node.object, escapes),
            MemberExpression::ComputedMemberExpression(node) => {
                self.operand(&node.object, escapes)?;
                self.expression(&node.expression)
            }
            MemberExpression::PrivateFieldExpression(node) => {
                unsupported("A private name", node.span)
            }
        }
    }

    /// A callee or the operand of `delete`, where a member's object is more than read.
    fn reference(&mut self, expression: &'a Expression<'a>) -> Resolved {
        match expression.as_member_expression() {
            Some(member) => self.member(member, true),
            None => self.expression(expression),
        }
    }

    fn call(&mut self, call: &'a CallExpression<'a>) -> Resolved {
        self.reference(&call.callee)?;
        if is_direct_eval(call) {
            self.direct_eval();
        }
        if let Expression::StaticMemberExpression(callee) = &call.callee
            && callee.property.name == "apply"
            && let [_, Argument::Identifier(list)] = &call.arguments[..]
        {
            self.arguments(&call.arguments[..1], call.span)?;
            return self.identifier(list, false).map(drop);
        }
        self.arguments(&call.arguments, call.span)
    }

    fn arguments(&mut self, arguments: &'a [Argument<'a>], call: Span) -> Resolved {
        if arguments.len() > usize::from(u16::MAX) {
            let message = "Too many arguments in function call (only 65535 allowed)";
            return Err(SyntaxError::new(message, call));
        }
        arguments.iter().try_for_each(|argument| match argument {
            Argument::SpreadElement(node) => unsupported("Spread", node.span),
            _ => self.expression(argument.to_expression()),
        })
    }

    fn assignment(&mut self, node: &'a AssignmentExpression<'a>) -> Resolved {
        if node.operator == AssignmentOperator::Exponential {
            return unsupported("`**=`", node.span);
        }
        self.assignment_target(&node.left)?;
        let naming = match &node.left {
            _ if !(node.operator.is_assign() || node.operator.is_logical()) => Naming::None,
            // In parentheses, the target names nothing.
            AssignmentTarget::AssignmentTargetIdentifier(id)
                if id.span.start == node.span.start =>
            {
                Naming::Named(&id.name)
            }
            AssignmentTarget::StaticMemberExpression(member) => Naming::Property {
                owner: owner_name(&member.object),
                property: &member.property.name,
            },
            AssignmentTarget::ComputedMemberExpression(member) => string_name(&member.expression)
                .map_or(Naming::None, |property| Naming::Property {
                    owner: owner_name(&member.object),
                    property,
                }),
            _ => Naming::None,
        };
        self.named_expression(&node.right, naming)
    }

    pub(super) fn assignment_target(&mut self, target: &'a AssignmentTarget<'a>) -> Resolved {
        match target.as_simple_assignment_target() {
            Some(target) => self.simple_target(target),
            None => unsupported("Destructuring", target.span()),
        }
    }

    fn simple_target(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Resolved {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) = target {
            if let Some(variable) = self.identifier(identifier, true)? {
                self.note_write(variable);
            }
            return Ok(());
        }
        match target.as_member_expression() {
            Some(member) => self.member(member, true),
            None => Err(SyntaxError::new("Unexpected token", target.span())),
        }
    }

    fn property(&mut self, property: &'a ObjectProperty<'a>) -> Resolved {
        if let Some(key) = property.key.as_expression() {
            self.expression(key)?;
        }
        if !property.value.is_anonymous_function_definition() || sets_prototype(property) {
            return self.expression(&property.value);
        }
        let key = match &property.key {
            PropertyKey::StaticIdentifier(key) => Cow::from(key.name.as_str()),
            PropertyKey::StringLiteral(key) => {
                String::from_utf16_lossy(&literal_text(&key.value, key.lone_surrogates)).into()
            }
            PropertyKey::NumericLiteral(key) => {
                ryu_js::Buffer::new().format(key.value).to_owned().into()
            }
            key => return unsupported("A function named by a computed key", key.span()),
        };
        let name = match property.kind {
            PropertyKind::Init => key,
            PropertyKind::Get => format!("get {key}").into(),
            PropertyKind::Set => format!("set {key}").into(),
        };
        let naming = Naming::Named(&name);
        match &property.value {
            Expression::FunctionExpression(function)
                if property.method || property.kind != PropertyKind::Init =>
            {
                self.function(function, FunctionKind::Method, naming, property.span)
                    .map(drop)
            }
            value => self.named_expression(value, naming),
        }
    }
}

fn refuse(expression: &Expression) -> Resolved {
    let what = match expression {
        Expression::BinaryExpression(_) => "`**`",
        Expression::BigIntLiteral(_) => "BigInt",
        Expression::ClassExpression(_) => "A class",
        Expression::TaggedTemplateExpression(_) => "A tagged template",
        Expression::MetaProperty(node) if node.meta.name == "new" => "`new.target`",
        Expression::MetaProperty(_) => "`import.meta`",
        Expression::ImportExpression(_) => "`import()`",
        Expression::Super(_) => "`super`",
        Expression::AwaitExpression(_) => "`await`",
        Expression::YieldExpression(_) => "`yield`",
        Expression::PrivateFieldExpression(_) | Expression::PrivateInExpression(_) => {
            "A private name"
        }
        _ => return Err(SyntaxError::new("Unexpected token", expression.span())),
    };
    unsupported(what, expression.span())
}
