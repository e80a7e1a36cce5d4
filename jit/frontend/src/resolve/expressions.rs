//! Resolves expressions, in the order of the text.

use hotstep_bytecode::{Coroutine, FunctionKind, ScopeKind};
use hotstep_regex::{Flags, Pattern};
use oxc_ast::ast::{
    Argument, ArrayExpressionElement, AssignmentExpression, AssignmentTarget, CallExpression,
    ChainElement, Expression, IdentifierReference, MemberExpression, NewExpression,
    ObjectExpression, ObjectProperty, ObjectPropertyKind, PropertyKind, RegExpLiteral,
    SimpleAssignmentTarget, UnaryOperator,
};
use oxc_span::{GetSpan, Span};

use super::functions::{Naming, owner_name};
use super::receivers::misplaced_super;
use super::{Resolved, Resolver, unexpected};
use crate::SyntaxError;
use crate::analysis::{Role, VariableId, hidden, record_use};
use crate::pattern::Target;
use crate::syntax::{
    applied_arguments, first_method, function_name, is_direct_eval, method_of, sets_prototype,
    string_name,
};

/// A literal takes just what `new RegExp` does, which is more than oxc's own check allows.
fn check_pattern(node: &RegExpLiteral) -> Resolved {
    let (text, letters) = (&node.regex.pattern.text, node.regex.flags.to_string());
    let refuse = |message| SyntaxError::new(message, node.span);
    let flags = Flags::parse(letters.encode_utf16());
    let flags = flags.ok_or_else(|| refuse("Invalid regular expression flags".to_owned()))?;
    Pattern::check(&Vec::from_iter(text.encode_utf16()), flags).map_err(|why| {
        refuse(format!(
            "Invalid regular expression: /{text}/{letters}: {why}"
        ))
    })
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Resolved {
        match expression {
            Expression::BooleanLiteral(_)
            | Expression::NullLiteral(_)
            | Expression::NumericLiteral(_)
            | Expression::BigIntLiteral(_)
            | Expression::StringLiteral(_) => Ok(()),
            Expression::RegExpLiteral(node) => check_pattern(node),
            Expression::Identifier(node) => self.identifier(node, true).map(drop),
            Expression::ThisExpression(_) => {
                self.use_this();
                Ok(())
            }
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                self.member(expression.to_member_expression(), false)
            }
            Expression::CallExpression(node) => self.call(node),
            Expression::NewExpression(node) => {
                self.check_not_import(node)?;
                self.expression(&node.callee)?;
                self.arguments(&node.arguments, node.span)
            }
            Expression::ChainExpression(node) => match &node.expression {
                ChainElement::CallExpression(call) => self.call(call),
                ChainElement::TSNonNullExpression(node) => unexpected(node.span),
                element => self.member(element.to_member_expression(), true),
            },
            Expression::AssignmentExpression(node) => self.assignment(node),
            Expression::UpdateExpression(node) => self.target(&match &node.argument {
                SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => Target::Identifier(id),
                member => Target::Member(member),
            }),
            Expression::UnaryExpression(node) if node.operator == UnaryOperator::Delete => {
                self.reference(&node.argument)
            }
            Expression::UnaryExpression(node) => self.expression(&node.argument),
            Expression::BinaryExpression(node) => {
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
                    ArrayExpressionElement::SpreadElement(node) => self.expression(&node.argument),
                    _ => self.expression(element.to_expression()),
                })
            }
            Expression::ObjectExpression(node) => self.object(node),
            Expression::FunctionExpression(_)
            | Expression::ArrowFunctionExpression(_)
            | Expression::ClassExpression(_) => self.named_expression(expression, Naming::None),
            _ => self.rare_expression(expression),
        }
    }

    /// Apart from the others, to keep the frames of deep recursion small.
    #[inline(never)]
    fn rare_expression(&mut self, expression: &'a Expression<'a>) -> Resolved {
        match expression {
            Expression::TaggedTemplateExpression(node) => {
                if node.quasi.expressions.len() >= usize::from(u16::MAX) {
                    return Err(too_many_arguments(node.span));
                }
                self.reference(&node.tag)?;
                self.expressions(&node.quasi.expressions)
            }
            Expression::PrivateInExpression(node) => {
                self.private_name(&node.left)?;
                self.expression(&node.right)
            }
            Expression::MetaProperty(node) if node.meta.name == "new" => {
                self.use_new_target(node.span)
            }
            Expression::MetaProperty(_) => Ok(()),
            Expression::ImportExpression(node) if node.phase.is_none() => {
                self.expression(&node.source)?;
                self.optional(&node.options)
            }
            Expression::AwaitExpression(node) => {
                self.use_await(node.span)?;
                self.expression(&node.argument)
            }
            Expression::YieldExpression(node)
                if matches!(
                    self.header().coroutine,
                    Some(Coroutine::Generator | Coroutine::AsyncGenerator)
                ) =>
            {
                self.optional(&node.argument)
            }
            Expression::Super(node) => Err(misplaced_super(node.span)),
            _ => unexpected(expression.span()),
        }
    }

    /// oxc takes `new import(x).p` for `new (import(x).p)`.
    fn check_not_import(&self, node: &NewExpression) -> Resolved {
        let (mut first, start) = (&node.callee, node.callee.span().start);
        loop {
            first = match first {
                Expression::TaggedTemplateExpression(tagged) => &tagged.tag,
                _ if first.is_member_expression() => first.to_member_expression().object(),
                _ => break,
            };
        }
        let is_bare = || {
            !Span::new(node.span.start, start)
                .source_text(&self.analysis.source.text)
                .contains('(')
        };
        match first {
            Expression::ImportExpression(import) if import.span.start == start && is_bare() => {
                Err(SyntaxError::new("Cannot use new with import", import.span))
            }
            _ => Ok(()),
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
            Expression::FunctionExpression(node) => self.plain_function(node, naming).map(drop),
            Expression::ClassExpression(node) => self.class(node, naming),
            Expression::ArrowFunctionExpression(node) => self.arrow(node, naming),
            _ => self.expression(expression),
        }
    }

    /// `escapes` says whether the value, if it is the `arguments` object, could be written to through this use.
    pub(super) fn identifier(
        &mut self,
        identifier: &'a IdentifierReference<'a>,
        escapes: bool,
    ) -> Resolved<Option<VariableId>> {
        let variable = self.use_identifier(identifier.name.as_str(), escapes, identifier.span)?;
        record_use(variable, identifier);
        Ok(variable)
    }

    pub(super) fn use_identifier(
        &mut self,
        name: &'a str,
        escapes: bool,
        span: Span,
    ) -> Resolved<Option<VariableId>> {
        if name == "arguments" {
            if matches!(self.receiver().role, Role::Field | Role::StaticField) {
                let message = "'arguments' is not allowed in class field initializer or static initialization block";
                return Err(SyntaxError::new(message, span));
            }
            self.use_arguments(escapes);
        }
        self.use_name(name, span)
    }

    fn operand(&mut self, expression: &'a Expression<'a>, escapes: bool) -> Resolved {
        match expression {
            Expression::Identifier(node) => self.identifier(node, escapes).map(drop),
            Expression::Super(node) => self.super_property(node.span),
            _ => self.expression(expression),
        }
    }

    pub(super) fn member(&mut self, member: &'a MemberExpression<'a>, escapes: bool) -> Resolved {
        match member {
            MemberExpression::StaticMemberExpression(node) => {
                // Another name could find an inherited getter.
                let is_own = matches!(node.property.name.as_str(), "length" | "callee");
                self.operand(&node.object, escapes || !is_own)
            }
            MemberExpression::ComputedMemberExpression(node) => {
                self.operand(&node.object, escapes)?;
                self.expression(&node.expression)
            }
            MemberExpression::PrivateFieldExpression(node) => {
                self.expression(&node.object)?;
                self.private_name(&node.field)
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
        match &call.callee {
            Expression::Super(node) => self.super_call(node.span)?,
            callee => self.reference(callee)?,
        }
        if is_direct_eval(call) {
            self.direct_eval();
        }
        let function = self.position.function;
        if let Some(list) = applied_arguments(call)
            && self.position.receiver_function == Some(function)
        {
            self.analysis[function].applies_arguments = true;
            self.arguments(&call.arguments[..1], call.span)?;
            return self.identifier(list, false).map(drop);
        }
        self.arguments(&call.arguments, call.span)
    }

    fn arguments(&mut self, arguments: &'a [Argument<'a>], call: Span) -> Resolved {
        if arguments.len() > usize::from(u16::MAX) {
            return Err(too_many_arguments(call));
        }
        arguments.iter().try_for_each(|argument| match argument {
            Argument::SpreadElement(node) => self.expression(&node.argument),
            _ => self.expression(argument.to_expression()),
        })
    }

    fn assignment(&mut self, node: &'a AssignmentExpression<'a>) -> Resolved {
        self.target(&Target::assignment(&node.left))?;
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

    /// One with methods has a scope, for the variable that `super` needs.
    fn object(&mut self, node: &'a ObjectExpression<'a>) -> Resolved {
        let scope = first_method(node).map(|_| self.enter_scope(ScopeKind::Block, node.span.start));
        let home = scope.map(|_| self.declare_hidden(hidden::HOME));
        node.properties.iter().try_for_each(|kind| match kind {
            ObjectPropertyKind::ObjectProperty(property) => self.property(property),
            ObjectPropertyKind::SpreadProperty(spread) => self.expression(&spread.argument),
        })?;
        self.leave_block(scope);
        if let Some((scope, home)) = scope.zip(home)
            && !(self.analysis[home].captured || self.analysis[scope].seen_by_eval)
        {
            self.analysis[scope].variables.clear();
        }
        Ok(())
    }

    fn property(&mut self, property: &'a ObjectProperty<'a>) -> Resolved {
        if let Some(key) = property.key.as_expression() {
            self.expression(key)?;
        }
        if !property.value.is_anonymous_function_definition() || sets_prototype(property) {
            return self.expression(&property.value);
        }
        let name = function_name(&property.key).map(|key| match property.kind {
            PropertyKind::Init => key,
            PropertyKind::Get => format!("get {key}").into(),
            PropertyKind::Set => format!("set {key}").into(),
        });
        let computed;
        let naming = match &name {
            Some(name) => Naming::Named(name),
            None => {
                computed = self.computed_name(&property.key);
                Naming::Property {
                    owner: None,
                    property: &computed,
                }
            }
        };
        let Some(method) = method_of(property) else {
            return self.named_expression(&property.value, naming);
        };
        let header = self.new_header(FunctionKind::Method, naming, property.span);
        self.function(method, header, Role::Method, property.span)
            .map(drop)
    }
}

fn too_many_arguments(call: Span) -> SyntaxError {
    SyntaxError::new(
        "Too many arguments in function call (only 65535 allowed)",
        call,
    )
}
