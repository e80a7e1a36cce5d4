//! Assignments and updates. A target is evaluated once, to a [`Place`] whose operands wait on the stack.

use hotstep_bytecode::{Op, UnaryOp};
use oxc_ast::ast::{
    AssignmentExpression, Expression, LogicalOperator, MemberExpression, PrivateIdentifier,
    SimpleAssignmentTarget, UpdateExpression, UpdateOperator,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::expressions::{Want, binary_op, key_of};
use super::patterns::Mode;
use super::variables::Access;
use crate::analysis::Name;
use crate::pattern::Target;
use crate::syntax::Key;

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Static(Name<'a>),
    /// A `let`, a `const` or a parameter that gets its first value.
    Declared(Name<'a>),
    /// `base`: the object that binds the name, or `undefined`.
    Dynamic(Name<'a>),
    /// `object`
    Named(&'a str),
    /// `object key`
    Keyed,
    /// `object`, for a private method or accessor.
    Private(&'a PrivateIdentifier<'a>),
    /// `this key parent`
    Super,
}

impl Place<'_> {
    /// How many entries it has on the stack.
    fn width(self) -> u32 {
        match self {
            Place::Static(_) | Place::Declared(_) => 0,
            Place::Dynamic(_) | Place::Named(_) | Place::Private(_) => 1,
            Place::Keyed => 2,
            Place::Super => 3,
        }
    }
}

/// Whether the value is never an object, so that converting it to a key twice cannot show.
fn is_primitive(key: &Expression) -> bool {
    matches!(
        key,
        Expression::NumericLiteral(_)
            | Expression::StringLiteral(_)
            | Expression::BinaryExpression(_)
            | Expression::UnaryExpression(_)
            | Expression::UpdateExpression(_)
    )
}

impl<'a> Generator<'a, '_> {
    pub(super) fn name_place(&mut self, name: Name<'a>) -> Place<'a> {
        if !self.is_dynamic(name) {
            return Place::Static(name);
        }
        self.find_base(name);
        Place::Dynamic(name)
    }

    pub(super) fn member_place(
        &mut self,
        member: &'a MemberExpression<'a>,
        is_read: bool,
    ) -> Place<'a> {
        if member.object().is_super() {
            self.super_reference(member);
            if is_read && matches!(key_of(member), Key::Computed(_)) {
                self.emit_all(
                    [Op::Pick(0), Op::Pick(2), Op::PrepareKey, Op::Put(1)],
                    member.span(),
                );
            }
            return Place::Super;
        }
        self.value(member.object());
        if let MemberExpression::PrivateFieldExpression(node) = member {
            return self.private_place(&node.field);
        }
        match key_of(member) {
            Key::Name(name) => return Place::Named(name),
            Key::Computed(key) if is_read && !is_primitive(key) => {
                self.emit(Op::Pick(0), member.span());
                self.value(key);
                self.emit(Op::PrepareKey, member.span());
            }
            Key::Computed(key) => self.value(key),
        }
        Place::Keyed
    }

    /// If the result is wanted, an entry for [`Self::keep`] goes below the place's operands.
    fn place(
        &mut self,
        target: &'a SimpleAssignmentTarget<'a>,
        is_read: bool,
        want: Want,
    ) -> Place<'a> {
        let name = match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(node) => Some(Name::used(node)),
            _ => None,
        };
        if want == Want::Value && name.is_none_or(|name| self.is_dynamic(name)) {
            self.emit(Op::Undefined, target.span());
        }
        match name {
            Some(name) => self.name_place(name),
            None => self.member_place(target.to_member_expression(), is_read),
        }
    }

    /// Copies the top of the stack to below the place's operands, as the expression's result.
    fn keep(&mut self, place: Place, want: Want, span: Span) {
        if want == Want::Value {
            self.emit(Op::Pick(0), span);
            if place.width() > 0 {
                self.emit(Op::Put(place.width() + 1), span);
            }
        }
    }

    /// Generates `bound` for a base, this deep in the stack, that is an object, and `unbound` for `undefined`.
    fn on_base(
        &mut self,
        depth: u32,
        span: Span,
        bound: impl FnOnce(&mut Self),
        unbound: impl FnOnce(&mut Self),
    ) {
        let (is_unbound, done) = (self.code.label(), self.code.label());
        self.emit_all([Op::Pick(depth), Op::IsNullish], span);
        self.code.jump_if(true, is_unbound, span);
        bound(self);
        self.code.jump(done, span);
        self.code.bind(is_unbound);
        unbound(self);
        self.code.bind(done);
    }

    /// `operands → operands value`
    fn load(&mut self, place: Place<'a>, span: Span) {
        match place {
            Place::Static(name) | Place::Declared(name) => self.read_static(name, Access::Value),
            Place::Private(name) => {
                self.emit(Op::Pick(0), span);
                self.load_private(name, span);
            }
            Place::Super => {
                self.call_private("$getSuper", &[Op::Pick(2), Op::Pick(1), Op::Pick(0)], span)
            }
            Place::Dynamic(name) => self.on_base(
                0,
                span,
                |this| {
                    this.emit(Op::Pick(0), span);
                    this.read_binding(name);
                },
                |this| this.read_static(name, Access::Value),
            ),
            Place::Named(name) => {
                self.emit(Op::Pick(0), span);
                self.emit_named(Op::GetNamed, name, span);
            }
            Place::Keyed => self.emit_all([Op::Pick(1), Op::Pick(1), Op::GetKeyed], span),
        }
    }

    /// `operands value →`
    pub(super) fn store(&mut self, place: Place<'a>, span: Span) {
        match place {
            Place::Static(name) => self.write_static(name, span),
            Place::Declared(name) => self.initialize(name, span),
            Place::Private(name) => self.store_private(name, span),
            Place::Super => {
                let strict = Op::Boolean(self.is_strict);
                self.call_private(
                    "$setSuper",
                    &[Op::Pick(3), Op::Pick(2), Op::Pick(1), Op::Pick(0), strict],
                    span,
                );
                self.pop(5, span);
            }
            Place::Dynamic(name) => self.on_base(
                1,
                span,
                |this| this.write_binding(name, span),
                |this| {
                    this.write_static(name, span);
                    this.emit(Op::Pop, span);
                },
            ),
            Place::Named(name) => self.emit_named(Op::SetNamed, name, span),
            Place::Keyed => self.emit(Op::SetKeyed, span),
        }
    }

    /// `value operands →`, for a value that was there before the target was evaluated.
    pub(super) fn store_from_below(&mut self, place: Place<'a>, span: Span) {
        if place.width() == 0 {
            return self.store(place, span);
        }
        self.emit(Op::Pick(place.width()), span);
        self.store(place, span);
        self.emit(Op::Pop, span);
    }

    pub(super) fn assignment(&mut self, node: &'a AssignmentExpression<'a>, want: Want) {
        let Some(target) = node.left.as_simple_assignment_target() else {
            self.value(&node.right);
            if want == Want::Value {
                self.emit(Op::Pick(0), node.span);
            }
            return self.bind(
                &Target::assignment(&node.left),
                Mode::Assign,
                Some(node.right.span()),
                node.span,
            );
        };
        let place = self.place(target, !node.operator.is_assign(), want);
        if !node.operator.is_assign() {
            self.load(place, target.span());
        }
        if let Some(operator) = node.operator.to_logical_operator() {
            return self.logical_assignment(node, operator, place, want);
        }
        self.value(&node.right);
        if let Some(operator) = node.operator.to_binary_operator() {
            self.emit(binary_op(operator), node.span);
        }
        self.keep(place, want, node.span);
        self.store(place, node.span);
    }

    fn logical_assignment(
        &mut self,
        node: &'a AssignmentExpression<'a>,
        operator: LogicalOperator,
        place: Place<'a>,
        want: Want,
    ) {
        let (skip, done, span) = (self.code.label(), self.code.label(), node.span);
        self.short_circuit(operator, want, skip, span);
        self.value(&node.right);
        self.keep(place, want, span);
        self.store(place, span);
        if place.width() == 0 {
            return self.code.bind(skip);
        }
        self.code.jump(done, span);
        self.code.bind(skip);
        if want == Want::Value {
            self.emit(Op::Put(place.width()), span);
        }
        self.pop(place.width(), span);
        self.code.bind(done);
    }

    pub(super) fn update(&mut self, node: &'a UpdateExpression<'a>, want: Want) {
        let place = self.place(&node.argument, true, want);
        self.load(place, node.argument.span());
        if !node.prefix && want == Want::Value {
            self.emit(Op::Unary(UnaryOp::ToNumeric), node.span);
            self.keep(place, want, node.span);
        }
        let step = match node.operator {
            UpdateOperator::Increment => UnaryOp::Increment,
            UpdateOperator::Decrement => UnaryOp::Decrement,
        };
        self.emit(Op::Unary(step), node.span);
        if node.prefix {
            self.keep(place, want, node.span);
        }
        self.store(place, node.span);
    }
}
