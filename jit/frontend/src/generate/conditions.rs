//! Conditions become jumps, never booleans that are tested again.

use hotstep_bytecode::{Op, TypeName};
use oxc_ast::ast::{
    BinaryExpression, BinaryOperator, ConditionalExpression, Expression, LogicalExpression,
    LogicalOperator, UnaryOperator,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::expressions::Want;
use super::literals::Folded;
use super::variables::Access;

fn type_name(expression: &Expression) -> Option<TypeName> {
    let Expression::StringLiteral(string) = expression else {
        return None;
    };
    Some(match string.value.as_str() {
        "undefined" => TypeName::Undefined,
        "boolean" => TypeName::Boolean,
        "number" => TypeName::Number,
        "string" => TypeName::String,
        "symbol" => TypeName::Symbol,
        "bigint" => TypeName::BigInt,
        "function" => TypeName::Function,
        "object" => TypeName::Object,
        _ => return None,
    })
}

impl<'a> Generator<'a, '_> {
    /// Jumps to `target` if the condition's truth is `when`, and otherwise falls through.
    pub(super) fn branch(&mut self, condition: &'a Expression<'a>, when: bool, target: Label) {
        let span = condition.span();
        if let Some(constant) = self.fold(condition) {
            if constant.is_truthy() == when {
                self.code.jump(target, span);
            }
            return;
        }
        match condition {
            Expression::UnaryExpression(node) if node.operator == UnaryOperator::LogicalNot => {
                self.branch(&node.argument, !when, target);
            }
            Expression::LogicalExpression(node) if node.operator != LogicalOperator::Coalesce => {
                let decisive = node.operator == LogicalOperator::Or;
                let skip = self.code.label();
                let decided = if decisive == when { target } else { skip };
                self.branch(&node.left, decisive, decided);
                self.branch(&node.right, when, target);
                self.code.bind(skip);
            }
            Expression::ConditionalExpression(node) => {
                self.conditional(node, |this, arm| this.branch(arm, when, target));
            }
            Expression::SequenceExpression(node) => {
                let last = self.all_but_last(&node.expressions);
                self.branch(last, when, target);
            }
            Expression::BinaryExpression(node) => {
                let is_negated = self.binary(node);
                self.code.jump_if(when != is_negated, target, span);
            }
            _ => {
                self.value(condition);
                self.code.jump_if(when, target, span);
            }
        }
    }

    pub(super) fn conditional(
        &mut self,
        node: &'a ConditionalExpression<'a>,
        generate_arm: impl Fn(&mut Self, &'a Expression<'a>),
    ) {
        let (alternate, done) = (self.code.label(), self.code.label());
        self.branch(&node.test, false, alternate);
        generate_arm(self, &node.consequent);
        self.code.jump(done, node.span);
        self.code.bind(alternate);
        generate_arm(self, &node.alternate);
        self.code.bind(done);
    }

    /// `left →`, or a jump to `skip` if the left operand decides, which then stays if it is wanted.
    pub(super) fn short_circuit(
        &mut self,
        operator: LogicalOperator,
        want: Want,
        skip: Label,
        span: Span,
    ) {
        if want == Want::Value {
            self.emit(Op::Pick(0), span);
        }
        if operator == LogicalOperator::Coalesce {
            self.emit(Op::IsNullish, span);
        }
        self.code
            .jump_if(operator == LogicalOperator::Or, skip, span);
        if want == Want::Value {
            self.emit(Op::Pop, span);
        }
    }

    pub(super) fn logical(&mut self, node: &'a LogicalExpression<'a>, want: Want) {
        let skip = self.code.label();
        if want == Want::Effect && node.operator != LogicalOperator::Coalesce {
            self.branch(&node.left, node.operator == LogicalOperator::Or, skip);
        } else {
            self.left_operands(node, want, skip);
        }
        self.expression(&node.right, want);
        self.code.bind(skip);
    }

    /// In `a && b && c`, an operand that decides goes straight to the end.
    fn left_operands(&mut self, node: &'a LogicalExpression<'a>, want: Want, skip: Label) {
        match &node.left {
            Expression::LogicalExpression(left) if left.operator == node.operator => {
                self.left_operands(left, want, skip);
                self.value(&left.right);
            }
            left => self.value(left),
        }
        self.short_circuit(node.operator, want, skip, node.span);
    }

    /// Generates `typeof x === "type"` or `x == null` as one test, and says whether its result must be negated.
    pub(super) fn quick_test(&mut self, node: &'a BinaryExpression<'a>) -> Option<bool> {
        let (is_loose, is_negated) = match node.operator {
            BinaryOperator::Equality => (true, false),
            BinaryOperator::Inequality => (true, true),
            BinaryOperator::StrictEquality => (false, false),
            BinaryOperator::StrictInequality => (false, true),
            _ => return None,
        };
        for (operand, other) in [(&node.left, &node.right), (&node.right, &node.left)] {
            if let Expression::UnaryExpression(unary) = operand
                && unary.operator == UnaryOperator::Typeof
                && let Some(name) = type_name(other)
            {
                self.access(&unary.argument, Access::TypeOf, None);
                self.emit(Op::TypeOfIs(name), node.span);
                return Some(is_negated);
            }
            if is_loose && matches!(self.fold(other), Some(Folded::Null | Folded::Undefined)) {
                self.value(operand);
                self.emit(Op::IsNullish, node.span);
                return Some(is_negated);
            }
        }
        None
    }
}
