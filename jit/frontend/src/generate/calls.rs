//! Members and calls, which may be the links of an optional chain.

use hotstep_bytecode::{CompareOp, Constant, ErrorClass, Op, TypeName};
use oxc_ast::ast::{
    Argument, CallExpression, ChainElement, ChainExpression, Expression, MemberExpression,
    NewExpression, SpreadElement, TaggedTemplateExpression,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::expressions::key_of;
use super::literals::Item;
use super::variables::Access;
use crate::analysis::{Mapping, Name};
use crate::syntax::{
    Key, applied_arguments, is_call_intrinsic, is_direct_eval, literal_text, utf16,
};

/// The longest list of arguments that [`Generator::forward`] unpacks.
const MOST_FORWARDED: u16 = 4;

/// The optional chain that an expression is a link of.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    /// Where `?.` goes on a nullish value, with nothing of the chain on the stack.
    exit: Label,
    /// How many entries later links have already pushed.
    pushed: u32,
}

impl<'a> Generator<'a, '_> {
    pub(super) fn chain(&mut self, node: &'a ChainExpression<'a>, access: Access) {
        let (exit, done, span) = (self.code.label(), self.code.label(), node.span);
        let chain = Some(Chain { exit, pushed: 0 });
        match &node.expression {
            ChainElement::CallExpression(call) => {
                self.plain_value(access, span, chain, |this, chain| this.call(call, chain));
            }
            element => self.member(element.to_member_expression(), access, chain),
        }
        self.code.jump(done, span);
        self.code.bind(exit);
        match access {
            Access::Callee => self.emit_all([Op::Undefined, Op::Undefined], span),
            Access::Delete => self.emit(Op::Boolean(true), span),
            Access::Value | Access::TypeOf => self.emit(Op::Undefined, span),
        }
        self.code.bind(done);
    }

    /// Evaluates an expression for a use in which it matters whether it is a reference.
    pub(super) fn access(
        &mut self,
        expression: &'a Expression<'a>,
        access: Access,
        chain: Option<Chain>,
    ) {
        let span = expression.span();
        match expression {
            Expression::Identifier(node) if access != Access::Value => {
                self.read_name(Name::used(node), access);
            }
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                self.member(expression.to_member_expression(), access, chain);
            }
            Expression::ChainExpression(node) => self.chain(node, access),
            Expression::CallExpression(call) => {
                self.plain_value(access, span, chain, |this, chain| this.call(call, chain));
            }
            _ => self.plain_value(access, span, chain, |this, _| this.value(expression)),
        }
    }

    /// What is no reference is called without a receiver, and deleted with success.
    fn plain_value(
        &mut self,
        access: Access,
        span: Span,
        mut chain: Option<Chain>,
        push_value: impl FnOnce(&mut Self, Option<Chain>),
    ) {
        if access == Access::Callee {
            self.emit(Op::Undefined, span);
            chain.iter_mut().for_each(|chain| chain.pushed += 1);
        }
        push_value(self, chain);
        if access == Access::Delete {
            self.emit_all([Op::Pop, Op::Boolean(true)], span);
        }
    }

    /// Leaves the chain if the top of this link's `entries` is nullish.
    fn leave_if_nullish(&mut self, chain: Option<Chain>, entries: u32, span: Span) {
        let chain = chain.expect("`?.` is inside a chain");
        let present = self.code.label();
        self.jump_if_nullish(Op::Pick(0), false, present, span);
        self.pop(chain.pushed + entries, span);
        self.code.jump(chain.exit, span);
        self.code.bind(present);
    }

    pub(super) fn member(
        &mut self,
        member: &'a MemberExpression<'a>,
        access: Access,
        chain: Option<Chain>,
    ) {
        let span = member.span();
        if member.object().is_super() {
            return self.super_member(member, access);
        }
        self.access(member.object(), Access::Value, chain);
        if member.optional() {
            self.leave_if_nullish(chain, 1, span);
        }
        if access == Access::Callee {
            self.emit(Op::Pick(0), span);
        }
        if let MemberExpression::PrivateFieldExpression(node) = member {
            return self.load_private(&node.field, span);
        }
        match key_of(member) {
            Key::Name(name) if access != Access::Delete => {
                return self.emit_named(Op::GetNamed, name, span);
            }
            Key::Name(name) => self.emit_named(Op::Constant, name, span),
            Key::Computed(key) => self.value(key),
        }
        match access {
            Access::Delete => self.emit(Op::Delete, span),
            _ => self.emit(Op::GetKeyed, span),
        }
    }

    /// Pushes the arguments and gives their number; or, if one is spread, an array of them.
    pub(super) fn arguments(&mut self, arguments: &'a [Argument<'a>], span: Span) -> Option<u16> {
        if !arguments.iter().any(Argument::is_spread) {
            arguments
                .iter()
                .for_each(|argument| self.value(argument.to_expression()));
            return Some(arguments.len() as u16);
        }
        if let [Argument::SpreadElement(spread)] = arguments {
            self.begin_private("$argumentList", spread.span);
            self.spread_operands(spread);
            self.emit(Op::Call(3), spread.argument.span());
            return None;
        }
        let items = arguments.iter().map(|argument| match argument {
            Argument::SpreadElement(spread) => Item::Spread(spread),
            _ => Item::Value(argument.to_expression()),
        });
        self.list(items, span);
        None
    }

    /// `→ iterable method text`
    pub(super) fn spread_operands(&mut self, spread: &'a SpreadElement<'a>) {
        self.value(&spread.argument);
        self.iterator_method(Op::Pick(0), "$iterator", spread.span);
        let quoted = self.text(self.quote(spread.argument.span()));
        self.emit(quoted, spread.span);
    }

    /// `first callee list → result`. A short list is passed by an ordinary `call`, which can be inlined.
    ///
    /// `pass_list` takes the same operands for a longer one.
    pub(super) fn forward(
        &mut self,
        call: fn(u16) -> Op,
        span: Span,
        pass_list: impl FnOnce(&mut Self),
    ) {
        let (list, many, done) = (self.stash(span), self.code.label(), self.code.label());
        let counts: Vec<_> = (0..=MOST_FORWARDED).map(|_| self.code.label()).collect();
        self.emit(Op::GetLocal(list), span);
        self.emit_named(Op::GetNamed, "length", span);
        self.code.switch(0, &counts, many, span);
        for (count, label) in (0..).zip(counts) {
            self.code.bind(label);
            for index in 0..i32::from(count) {
                self.emit_all([Op::GetLocal(list), Op::Int32(index), Op::GetKeyed], span);
            }
            self.emit(call(count), span);
            self.code.jump(done, span);
        }
        self.code.bind(many);
        self.emit(Op::GetLocal(list), span);
        pass_list(self);
        self.code.bind(done);
        self.next_temporary = list.0;
    }

    pub(super) fn call(&mut self, call: &'a CallExpression<'a>, chain: Option<Chain>) {
        if call.callee.is_super() {
            return self.super_call(call);
        }
        let mut arguments = &call.arguments[..];
        if self.analysis.is_builtin && is_call_intrinsic(call) {
            self.value(arguments[1].to_expression());
            self.value(arguments[0].to_expression());
            arguments = &arguments[2..];
        } else {
            self.access(&call.callee, Access::Callee, chain);
        }
        if call.optional {
            self.leave_if_nullish(chain, 2, call.span);
        }
        let Some(count) = self.arguments(arguments, call.span) else {
            return self.spread_call(call);
        };
        if is_direct_eval(call) {
            // The first copy is of the callee; that puts the first argument at the same depth.
            let (pick, put) = (Op::Pick(count.into()), Op::Put(count.into()));
            self.emit_all([pick, pick, Op::ResolveEval, put], call.span);
        }
        if self.function.mapping == Mapping::BeforeForeignApply && applied_arguments(call).is_some()
        {
            self.map_unless_builtin_apply(call.span);
        }
        self.emit(Op::Call(count), call.span);
    }

    /// `receiver callee this list`, which stay.
    fn map_unless_builtin_apply(&mut self, span: Span) {
        let (apply, done) = (self.code.private("$apply"), self.code.label());
        let is_same = Op::Compare(CompareOp::StrictEqual);
        self.emit_all([Op::Pick(2), Op::Constant(apply), is_same], span);
        self.code.jump_if(true, done, span);
        self.read_variable(self.function.arguments.expect("it is mapped"), span);
        self.map_arguments(span);
        self.code.bind(done);
    }

    /// `receiver callee array → result`
    fn spread_call(&mut self, call: &'a CallExpression<'a>) {
        let (is_callable, span) = (self.code.label(), call.span);
        if is_direct_eval(call) {
            self.emit_all([Op::Pick(1), Op::Pick(1), Op::Int32(0), Op::GetKeyed], span);
            self.emit_all([Op::ResolveEval, Op::Put(1)], span);
        }
        self.jump_if_type(Op::Pick(1), TypeName::Function, true, is_callable, span);
        let message = format!("{} is not a function", self.quote(call.callee.span()));
        self.throw_error(ErrorClass::Type, &message, span);
        self.code.bind(is_callable);
        self.forward(Op::Call, span, |this| {
            let apply = Op::Constant(this.code.private("$applyList"));
            this.emit_all(
                [Op::Pick(1), apply, Op::Pick(4), Op::Pick(3), Op::Call(2)],
                span,
            );
            this.drop_below(3, span);
        });
    }

    pub(super) fn construct(&mut self, node: &'a NewExpression<'a>) {
        let span = node.span;
        self.emit(Op::Undefined, span);
        self.value(&node.callee);
        match self.arguments(&node.arguments, span) {
            Some(count) => self.emit(Op::New(count), span),
            None => self.forward(Op::New, span, |this| {
                this.call_private(
                    "$constructList",
                    &[Op::Pick(1), Op::Pick(1), Op::Pick(0)],
                    span,
                );
                this.drop_below(3, span);
            }),
        }
    }

    pub(super) fn tagged_template(&mut self, node: &'a TaggedTemplateExpression<'a>) {
        self.access(&node.tag, Access::Callee, None);
        let parts = node.quasi.quasis.iter().map(|part| {
            let cooked = part
                .value
                .cooked
                .map(|text| literal_text(&text, part.lone_surrogates));
            (cooked, utf16(&part.value.raw))
        });
        let strings = self.code.constant(Constant::Template(parts.collect()));
        self.emit(Op::Constant(strings), node.quasi.span);
        node.quasi
            .expressions
            .iter()
            .for_each(|expression| self.value(expression));
        self.emit(Op::Call(node.quasi.quasis.len() as u16), node.span);
    }
}
