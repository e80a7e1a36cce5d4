//! The iterator protocol, and `for … of` with or without `await`.
//!
//! A loop calls `next` itself, so that the optimizer can inline it. An array whose iteration no script has touched
//! needs no iterator: the loop counts.

use hotstep_bytecode::{CompareOp, ErrorClass, Op, Slot, TypeName, UnaryOp};
use oxc_ast::ast::ForOfStatement;
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::control::{Outcome, THREW};
use super::emitter::Label;
use super::statements::head;
use crate::analysis::ScopeId;

#[derive(Clone, Copy)]
pub(super) struct IteratorRecord {
    pub object: Slot,
    pub next: Slot,
    pub is_async: bool,
}

impl<'a> Generator<'a, '_> {
    /// `→ method`, by a private that is a symbol. For a nullish `iterable` that is nullish too.
    pub(super) fn iterator_method(&mut self, iterable: Op, symbol: &'static str, span: Span) {
        let (done, symbol) = (self.code.label(), self.code.private(symbol));
        self.emit(iterable, span);
        self.jump_if_nullish(Op::Pick(0), true, done, span);
        self.emit(Op::GetNamed(symbol), span);
        self.code.bind(done);
    }

    /// `count →`; jumps if the array has fewer elements. This agrees with ToLength for any `length`.
    pub(super) fn jump_unless_within(&mut self, array: Slot, target: Label, span: Span) {
        self.emit(Op::GetLocal(array), span);
        self.emit_named(Op::GetNamed, "length", span);
        self.emit_all(
            [
                Op::Unary(UnaryOp::ToNumber),
                Op::Compare(CompareOp::LessOrEqual),
            ],
            span,
        );
        self.code.jump_if(false, target, span);
    }

    /// `value → value`; has `check` throw unless that is an object.
    pub(super) fn expect_object(&mut self, check: &'static str, span: Span) {
        let (is_unusual, is_object) = (self.code.label(), self.code.label());
        self.jump_if_type(Op::Pick(0), TypeName::Object, false, is_unusual, span);
        self.jump_if_nullish(Op::Pick(0), false, is_object, span);
        self.code.bind(is_unusual);
        self.run_private(check, &[Op::Pick(0)], span);
        self.code.bind(is_object);
    }

    /// `iterable →`, which the record has as its `object` until it is opened.
    pub(super) fn new_record(&mut self, is_async: bool, span: Span) -> IteratorRecord {
        IteratorRecord {
            object: self.stash(span),
            next: self.temporary(),
            is_async,
        }
    }

    /// GetIterator. `span` is the iterable's.
    pub(super) fn open(&mut self, record: IteratorRecord, span: Span) {
        if !record.is_async {
            self.iterator_method(Op::GetLocal(record.object), "$iterator", span);
            return self.open_with(record, span);
        }
        let (has_method, done) = (self.code.label(), self.code.label());
        self.iterator_method(Op::GetLocal(record.object), "$asyncIterator", span);
        self.jump_if_nullish(Op::Pick(0), false, has_method, span);
        self.emit(Op::Pop, span);
        self.iterator_method(Op::GetLocal(record.object), "$iterator", span);
        self.open_with(record, span);
        self.call_private(
            "$asyncFromSync",
            &[Op::GetLocal(record.object), Op::GetLocal(record.next)],
            span,
        );
        self.fill(record, span);
        self.code.jump(done, span);
        self.code.bind(has_method);
        self.open_with(record, span);
        self.code.bind(done);
    }

    /// `method →`
    fn open_with(&mut self, record: IteratorRecord, span: Span) {
        let is_callable = self.code.label();
        self.emit(Op::SetLocal(record.next), span);
        self.jump_if_type(
            Op::GetLocal(record.next),
            TypeName::Function,
            true,
            is_callable,
            span,
        );
        let adjective = if record.is_async {
            "async iterable"
        } else {
            "iterable"
        };
        self.throw_error(
            ErrorClass::Type,
            &format!("{} is not {adjective}", self.quote(span)),
            span,
        );
        self.code.bind(is_callable);
        self.emit_all(
            [
                Op::GetLocal(record.object),
                Op::GetLocal(record.next),
                Op::Call(0),
            ],
            span,
        );
        self.expect_object("$expectIterator", span);
        self.fill(record, span);
    }

    /// `iterator →`
    fn fill(&mut self, record: IteratorRecord, span: Span) {
        self.emit_all(
            [Op::SetLocal(record.object), Op::GetLocal(record.object)],
            span,
        );
        self.emit_named(Op::GetNamed, "next", span);
        self.emit(Op::SetLocal(record.next), span);
    }

    /// `→ iterator method`, or a jump, with the stack as it was, if it has none of that name.
    pub(super) fn optional_method(
        &mut self,
        record: IteratorRecord,
        name: &'a str,
        missing: Label,
        span: Span,
    ) {
        let is_present = self.code.label();
        self.emit_all([Op::GetLocal(record.object), Op::Pick(0)], span);
        self.emit_named(Op::GetNamed, name, span);
        self.jump_if_nullish(Op::Pick(0), false, is_present, span);
        self.pop(2, span);
        self.code.jump(missing, span);
        self.code.bind(is_present);
    }

    /// `returned → result`, for what one of the iterator's methods returned.
    pub(super) fn iterator_result(&mut self, record: IteratorRecord, span: Span) {
        if record.is_async {
            self.await_(span);
        }
        self.expect_object("$expectIteratorResult", span);
    }

    /// IteratorClose, or AsyncIteratorClose.
    pub(super) fn close(&mut self, record: IteratorRecord, span: Span) {
        let done = self.code.label();
        self.optional_method(record, "return", done, span);
        self.emit(Op::Call(0), span);
        self.iterator_result(record, span);
        self.emit(Op::Pop, span);
        self.code.bind(done);
    }

    /// After an exception, nothing that closing throws counts.
    fn close_after(&mut self, record: IteratorRecord, outcome: Outcome, span: Span) {
        let done = self.code.label();
        self.jump_if_nullish(Op::GetLocal(record.object), true, done, span);
        let start = self.code.offset();
        self.close(record, span);
        let range = (start, self.code.offset());
        self.code.jump(done, span);
        self.begin_handler(range, true, None, span);
        let is_ignored = self.code.label();
        self.jump_if_is(outcome.token, THREW, true, is_ignored, span);
        self.emit(Op::Rethrow, span);
        self.code.bind(is_ignored);
        self.emit(Op::Pop, span);
        self.code.bind(done);
    }

    /// Opens a record that is not async. For an array that is read by `index`, `object` is `undefined` and `next` the array.
    fn open_or_count(&mut self, record: IteratorRecord, index: Slot, span: Span) {
        let (generic, done) = (self.code.label(), self.code.label());
        self.emit_all([Op::Int32(0), Op::SetLocal(index)], span);
        self.iterator_method(Op::GetLocal(record.object), "$iterator", span);
        self.call_private("$iteratesByIndex", &[Op::Pick(0)], span);
        self.code.jump_if(false, generic, span);
        self.emit_all(
            [
                Op::Pop,
                Op::GetLocal(record.object),
                Op::SetLocal(record.next),
            ],
            span,
        );
        self.emit_all([Op::Undefined, Op::SetLocal(record.object)], span);
        self.code.jump(done, span);
        self.code.bind(generic);
        self.open_with(record, span);
        self.code.bind(done);
    }

    /// `→ item`, or a jump to `done`.
    fn next_item(&mut self, record: IteratorRecord, index: Option<Slot>, done: Label, span: Span) {
        let [generic, has_more, has_item] = [(); 3].map(|()| self.code.label());
        if let Some(index) = index {
            let successor = [Op::GetLocal(index), Op::Unary(UnaryOp::Increment)];
            self.jump_if_nullish(Op::GetLocal(record.object), false, generic, span);
            self.emit_all(successor, span);
            self.jump_unless_within(record.next, done, span);
            self.emit_all(
                [Op::GetLocal(record.next), Op::GetLocal(index), Op::GetKeyed],
                span,
            );
            self.emit_all(successor, span);
            self.emit(Op::SetLocal(index), span);
            self.code.jump(has_item, span);
        }
        self.code.bind(generic);
        self.emit_all(
            [
                Op::GetLocal(record.object),
                Op::GetLocal(record.next),
                Op::Call(0),
            ],
            span,
        );
        self.iterator_result(record, span);
        self.emit(Op::Pick(0), span);
        self.emit_named(Op::GetNamed, "done", span);
        self.code.jump_if(false, has_more, span);
        self.emit(Op::Pop, span);
        self.code.jump(done, span);
        self.code.bind(has_more);
        self.emit_named(Op::GetNamed, "value", span);
        self.code.bind(has_item);
    }

    pub(super) fn for_of(&mut self, node: &'a ForOfStatement<'a>) {
        let (scope, span, subject) = (
            ScopeId::of(&node.scope_id),
            head(node.span, &node.right),
            node.right.span(),
        );
        self.stop_point(span);
        self.clear_completion(span);
        self.loop_subject(&node.right, scope, span);
        let record = self.new_record(node.r#await, subject);
        let index = (!record.is_async).then(|| self.temporary());
        match index {
            Some(index) => self.open_or_count(record, index, subject),
            None => self.open(record, subject),
        }
        let (context, done) = (self.save_context(span), self.begin_switch());
        let mut range = Default::default();
        let finally = self.guarded_loop(|this, next| {
            let header = this.loop_header(span);
            this.stop_point(node.left.span());
            this.next_item(record, index, done, subject);
            let start = this.code.offset();
            this.iteration(&node.left, &node.body, scope, span);
            range = (start, this.code.offset());
            this.code.bind(next);
            this.loop_end(header, span);
        });
        self.finish(finally, range, context, span, |this, outcome| {
            this.close_after(record, outcome, subject)
        });
        self.end_breakable(done);
    }
}
