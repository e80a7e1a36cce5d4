//! Expressions, for their value or only for their effect.

use hotstep_bytecode::{BinaryOp, CompareOp, Constant, Op, UnaryOp};
use oxc_ast::ast::{
    BinaryExpression, BinaryOperator, Expression, MemberExpression, UnaryExpression, UnaryOperator,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::variables::Access;
use crate::analysis::{Name, function_of};
use crate::syntax::{Key, string_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Value,
    /// Nothing stays on the stack.
    Effect,
}

pub(super) fn key_of<'a>(member: &'a MemberExpression<'a>) -> Key<'a> {
    match member {
        MemberExpression::StaticMemberExpression(node) => Key::Name(node.property.name.as_str()),
        MemberExpression::ComputedMemberExpression(node) => {
            string_name(&node.expression).map_or(Key::Computed(&node.expression), Key::Name)
        }
        MemberExpression::PrivateFieldExpression(_) => unreachable!("a private name is no key"),
    }
}

pub(super) fn binary_op(operator: BinaryOperator) -> Op {
    match operator {
        BinaryOperator::Equality => Op::Compare(CompareOp::Equal),
        BinaryOperator::Inequality => Op::Compare(CompareOp::NotEqual),
        BinaryOperator::StrictEquality => Op::Compare(CompareOp::StrictEqual),
        BinaryOperator::StrictInequality => Op::Compare(CompareOp::StrictNotEqual),
        BinaryOperator::LessThan => Op::Compare(CompareOp::Less),
        BinaryOperator::LessEqualThan => Op::Compare(CompareOp::LessOrEqual),
        BinaryOperator::GreaterThan => Op::Compare(CompareOp::Greater),
        BinaryOperator::GreaterEqualThan => Op::Compare(CompareOp::GreaterOrEqual),
        BinaryOperator::Addition => Op::Binary(BinaryOp::Add),
        BinaryOperator::Subtraction => Op::Binary(BinaryOp::Subtract),
        BinaryOperator::Multiplication => Op::Binary(BinaryOp::Multiply),
        BinaryOperator::Division => Op::Binary(BinaryOp::Divide),
        BinaryOperator::Remainder => Op::Binary(BinaryOp::Remainder),
        BinaryOperator::ShiftLeft => Op::Binary(BinaryOp::ShiftLeft),
        BinaryOperator::ShiftRight => Op::Binary(BinaryOp::ShiftRight),
        BinaryOperator::ShiftRightZeroFill => Op::Binary(BinaryOp::ShiftRightUnsigned),
        BinaryOperator::BitwiseOR => Op::Binary(BinaryOp::BitOr),
        BinaryOperator::BitwiseXOR => Op::Binary(BinaryOp::BitXor),
        BinaryOperator::BitwiseAnd => Op::Binary(BinaryOp::BitAnd),
        BinaryOperator::In => Op::In,
        BinaryOperator::Instanceof => Op::InstanceOf,
        BinaryOperator::Exponential => Op::Binary(BinaryOp::Exponent),
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn value(&mut self, expression: &'a Expression<'a>) {
        self.expression(expression, Want::Value);
    }

    pub(super) fn effect(&mut self, expression: &'a Expression<'a>) {
        self.expression(expression, Want::Effect);
    }

    pub(super) fn expression(&mut self, expression: &'a Expression<'a>, want: Want) {
        let span = expression.span();
        if let Some(constant) = self.fold(expression) {
            if want == Want::Value {
                self.folded(constant, span);
            }
            return;
        }
        match expression {
            Expression::AssignmentExpression(node) => return self.assignment(node, want),
            Expression::UpdateExpression(node) => return self.update(node, want),
            Expression::LogicalExpression(node) => return self.logical(node, want),
            Expression::ConditionalExpression(node) => {
                return self.conditional(node, |this, arm| this.expression(arm, want));
            }
            Expression::SequenceExpression(node) => {
                let last = self.all_but_last(&node.expressions);
                return self.expression(last, want);
            }
            Expression::UnaryExpression(node)
                if want == Want::Effect && (node.operator.is_void() || node.operator.is_not()) =>
            {
                return self.effect(&node.argument);
            }
            Expression::UnaryExpression(node) => self.unary(node),
            Expression::BinaryExpression(node) => {
                if self.binary(node) {
                    self.emit(Op::Not, span);
                }
            }
            Expression::Identifier(node) => self.read_name(Name::used(node), Access::Value),
            Expression::ThisExpression(_) => self.this(span),
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                self.member(expression.to_member_expression(), Access::Value, None);
            }
            Expression::CallExpression(node) => self.call(node, None),
            Expression::NewExpression(node) => self.construct(node),
            Expression::ChainExpression(node) => self.chain(node, Access::Value),
            Expression::FunctionExpression(node) => {
                self.emit(Op::Closure(function_of(&node.scope_id)), span);
            }
            Expression::ArrowFunctionExpression(node) => {
                self.emit(Op::Closure(function_of(&node.scope_id)), span);
            }
            Expression::ObjectExpression(node) => self.object(node),
            Expression::ArrayExpression(node) => self.array(node),
            Expression::TemplateLiteral(node) => self.template(node),
            Expression::RegExpLiteral(node) => self.regexp(node),
            _ => self.rare_expression(expression),
        }
        if want == Want::Effect {
            self.emit(Op::Pop, span);
        }
    }

    /// Apart from the others, to keep the frames of deep recursion small.
    #[inline(never)]
    fn rare_expression(&mut self, expression: &'a Expression<'a>) {
        let (span, source) = (
            expression.span(),
            Op::Int32(self.analysis.source.id.0 as i32),
        );
        match expression {
            Expression::BigIntLiteral(node) => {
                let index = self
                    .code
                    .constant(Constant::BigInt(node.value.as_str().into()));
                self.emit(Op::Constant(index), span);
            }
            Expression::ClassExpression(node) => self.class(node, None),
            Expression::TaggedTemplateExpression(node) => self.tagged_template(node),
            Expression::PrivateInExpression(node) => {
                self.read_variable(self.private_name(&node.left).symbol, node.left.span);
                self.value(&node.right);
                self.emit(Op::In, span);
            }
            Expression::MetaProperty(node) if node.meta.name == "new" => self.new_target(span),
            Expression::MetaProperty(_) => self.call_private("$importMeta", &[source], span),
            Expression::ImportExpression(node) => {
                self.begin_private("$import", span);
                self.emit(source, span);
                self.value(&node.source);
                self.value_or_undefined(node.options.as_ref(), span);
                self.emit(Op::Call(3), span);
            }
            Expression::AwaitExpression(node) => {
                self.value(&node.argument);
                self.await_(span);
            }
            Expression::YieldExpression(node) => self.yield_expression(node),
            _ => unreachable!("the resolver refuses it"),
        }
    }

    pub(super) fn value_or_undefined(
        &mut self,
        expression: Option<&'a Expression<'a>>,
        span: Span,
    ) {
        match expression {
            Some(expression) => self.value(expression),
            None => self.emit(Op::Undefined, span),
        }
    }

    /// Evaluates a sequence up to its last expression, and gives that.
    pub(super) fn all_but_last(&mut self, sequence: &'a [Expression<'a>]) -> &'a Expression<'a> {
        let (last, others) = sequence.split_last().expect("a sequence is not empty");
        others.iter().for_each(|other| self.effect(other));
        last
    }

    /// Says whether the result is a boolean that must still be negated.
    pub(super) fn binary(&mut self, node: &'a BinaryExpression<'a>) -> bool {
        self.quick_test(node).unwrap_or_else(|| {
            self.value(&node.left);
            self.value(&node.right);
            self.emit(binary_op(node.operator), node.span);
            false
        })
    }

    fn unary(&mut self, node: &'a UnaryExpression<'a>) {
        let (access, op) = match node.operator {
            UnaryOperator::Delete => return self.access(&node.argument, Access::Delete, None),
            UnaryOperator::Void => {
                self.effect(&node.argument);
                return self.emit(Op::Undefined, node.span);
            }
            UnaryOperator::Typeof => (Access::TypeOf, Op::TypeOf),
            UnaryOperator::LogicalNot => (Access::Value, Op::Not),
            UnaryOperator::UnaryPlus => (Access::Value, Op::Unary(UnaryOp::ToNumber)),
            UnaryOperator::UnaryNegation => (Access::Value, Op::Unary(UnaryOp::Negate)),
            UnaryOperator::BitwiseNot => (Access::Value, Op::Unary(UnaryOp::BitNot)),
        };
        self.access(&node.argument, access, None);
        self.emit(op, node.span);
    }
}
