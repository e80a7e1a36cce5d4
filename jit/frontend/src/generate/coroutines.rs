//! Suspending and resuming, for `yield`, `await` and modules, as [`hotstep_bytecode::coroutine`] describes.
//!
//! Each place that suspends is a numbered *point*. The slot `point` holds the number from the resumption until the
//! dispatch has reached that place, and [`RUNNING`] otherwise, so that a loop's header lets an ordinary iteration pass.

use std::ops::Range;

use hotstep_bytecode::coroutine::{Resumption, Suspension, field};
use hotstep_bytecode::{BytecodeOffset, CompareOp, Coroutine, ErrorClass, Op, Slot};
use oxc_ast::ast::YieldExpression;
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::iteration::IteratorRecord;

const RUNNING: i32 = -1;

/// What a run of the generator found out about a coroutine.
#[derive(Default)]
pub(super) struct Plan {
    points: usize,
    /// For each loop, in the order of their headers, the points inside it.
    loops: Vec<Range<usize>>,
    /// The slots below this are in use at some point.
    saved_slots: u32,
}

pub(super) struct Suspensions {
    /// The saved frame, and what the function returns when it suspends. Neither is saved.
    frame: Slot,
    result: Slot,
    point: Slot,
    save: Label,
    plan: Plan,
    found: Plan,
    /// For each point of the plan, where the latest dispatch sends it.
    routes: Vec<Label>,
    /// The loops that are being generated, as indices of `found.loops`.
    open_loops: Vec<usize>,
}

impl Suspensions {
    /// Each with its field in the saved frame.
    fn saved(&self) -> impl Iterator<Item = (u32, Slot)> + use<> {
        let unsaved = [self.frame, self.result];
        let slots = (Slot::RECEIVER.0..self.plan.saved_slots).map(Slot);
        (field::FIRST_FREE..).zip(slots.filter(move |slot| !unsaved.contains(slot)))
    }
}

impl<'a> Generator<'a, '_> {
    fn suspensions(&mut self) -> &mut Suspensions {
        self.suspensions
            .as_mut()
            .expect("only a coroutine suspends")
    }

    fn saved_frame(&mut self) -> Op {
        Op::GetLocal(self.suspensions().frame)
    }

    pub(super) fn into_plan(mut self) -> Plan {
        std::mem::take(&mut self.suspensions().found)
    }

    /// The entry: a resumption restores the slots and dispatches, and a first call makes the saved frame.
    pub(super) fn begin_coroutine(&mut self, plan: Plan, span: Span) {
        let (frame, result, point) = (self.temporary(), self.temporary(), self.temporary());
        let (first_call, points) = (self.code.label(), 0..plan.points);
        let save = self.code.label();
        let routes = vec![save; plan.points];
        self.suspensions = Some(Suspensions {
            frame,
            result,
            point,
            save,
            plan,
            found: Plan::default(),
            routes,
            open_loops: Vec::new(),
        });
        self.frame.new_target = Some(frame);
        self.hide_variables(None);
        if !points.is_empty() {
            self.jump_if_nullish(Op::GetLocal(frame), true, first_call, span);
            for (field, slot) in self.suspensions().saved() {
                self.emit_all(
                    [Op::GetLocal(frame), Op::GetField(field), Op::SetLocal(slot)],
                    span,
                );
            }
            self.dispatch(points, None, span);
        }
        self.code.bind(first_call);
        let fields =
            Op::Int32((field::FIRST_FREE as usize + self.suspensions().saved().count()) as i32);
        self.call_private("$newFrame", &[Op::GetLocal(Slot::CALLEE), fields], span);
        self.emit_all(
            [Op::SetLocal(frame), Op::Int32(RUNNING), Op::SetLocal(point)],
            span,
        );
    }

    /// Sends each of these points on by a new route. `running` is for none of them, if that can be.
    fn dispatch(&mut self, points: Range<usize>, running: Option<Label>, span: Span) {
        let routes: Vec<_> = points.clone().map(|_| self.code.label()).collect();
        self.suspensions().routes[points.clone()].copy_from_slice(&routes);
        let point = self.suspensions().point;
        if let Some(running) = running {
            // Most iterations take this way, which is cheaper than a table.
            self.jump_if_is(point, RUNNING, true, running, span);
        }
        let (&last, others) = routes.split_last().expect("there is a point");
        if others.is_empty() {
            return self.code.jump(last, span);
        }
        self.emit(Op::GetLocal(point), span);
        self.code.switch(points.start as i32, others, last, span);
    }

    /// Starts a loop, which a resumption inside it enters here too. See [`Self::loop_end`].
    pub(super) fn loop_header(&mut self, span: Span) -> Option<BytecodeOffset> {
        let Some(suspensions) = &mut self.suspensions else {
            return self.code.begin_loop(span);
        };
        let Suspensions {
            plan,
            found,
            routes,
            open_loops,
            ..
        } = suspensions;
        let points = plan
            .loops
            .get(found.loops.len())
            .cloned()
            .unwrap_or_default();
        open_loops.push(found.loops.len());
        found.loops.push(found.points..found.points);
        if points.is_empty() {
            return self.code.begin_loop(span);
        }
        routes[points.clone()]
            .iter()
            .for_each(|&route| self.code.bind(route));
        // A resumption brings the context of a scope further in.
        self.hide_variables(None);
        let (header, running) = (self.code.begin_loop(span), self.code.label());
        self.dispatch(points, Some(running), span);
        self.code.bind(running);
        self.set_scope(self.scope);
        header
    }

    pub(super) fn loop_end(&mut self, header: Option<BytecodeOffset>, span: Span) {
        self.code.end_loop(header, span);
        if let Some(Suspensions {
            found, open_loops, ..
        }) = &mut self.suspensions
        {
            found.loops[open_loops.pop().expect("loops nest")].end = found.points;
        }
    }

    /// The end: what an async function throws from `start` on rejects its promise. Then the way out of every point.
    pub(super) fn end_coroutine(&mut self, start: BytecodeOffset, span: Span) {
        let Some(Suspensions {
            frame,
            result,
            save,
            ..
        }) = self.suspensions
        else {
            return;
        };
        self.hide_variables(None);
        if self.header.coroutine == Some(Coroutine::Async) {
            self.code
                .begin_handler((start, self.code.offset()), false, span);
            self.settle("$reject", span);
            self.emit(Op::Return, span);
        }
        self.code.bind(save);
        for (field, slot) in self.suspensions().saved() {
            self.emit_all(
                [Op::GetLocal(frame), Op::GetLocal(slot), Op::SetField(field)],
                span,
            );
        }
        self.emit_all([Op::GetLocal(result), Op::Return], span);
    }

    /// `value → promise`
    pub(super) fn settle(&mut self, how: &'static str, span: Span) {
        let frame = self.saved_frame();
        self.apply_private(how, &[frame, Op::Pick(0)], span);
    }

    /// `result →`; returns that, and goes on here when it is resumed. `resumed` runs with an empty stack.
    fn suspend(&mut self, why: Suspension, span: Span, resumed: impl FnOnce(&mut Self)) {
        if !self.code.is_reachable() {
            return;
        }
        let Suspensions {
            frame,
            result,
            point,
            save,
            ..
        } = *self.suspensions();
        self.emit(Op::SetLocal(result), span);
        let (spilled, in_use) = (self.spill(span), self.next_temporary);
        let Suspensions { found, routes, .. } = self.suspensions();
        let (number, route) = (found.points, routes.get(found.points).copied());
        (found.points, found.saved_slots) = (number + 1, found.saved_slots.max(in_use));
        self.emit_all(
            [
                Op::GetLocal(frame),
                Op::Int32(why as i32),
                Op::SetField(field::SUSPENSION),
            ],
            span,
        );
        self.emit_all([Op::Int32(number as i32), Op::SetLocal(point)], span);
        self.code.jump(save, span);
        match route {
            Some(route) => self.code.bind(route),
            None => self.code.revive(),
        }
        self.emit_all([Op::Int32(RUNNING), Op::SetLocal(point)], span);
        resumed(self);
        self.reload(spilled);
    }

    fn read_field(&mut self, field: u32, span: Span) {
        let frame = self.saved_frame();
        self.emit_all([frame, Op::GetField(field)], span);
    }

    /// Jumps if it was resumed that way.
    fn jump_if_resumed(&mut self, how: Resumption, target: Label, span: Span) {
        self.read_field(field::RESUMPTION, span);
        self.emit_all(
            [Op::Int32(how as i32), Op::Compare(CompareOp::StrictEqual)],
            span,
        );
        self.code.jump_if(true, target, span);
    }

    /// Goes on only after [`Resumption::Next`].
    fn obey(&mut self, may_return: bool, span: Span) {
        let (next, returns) = (self.code.label(), self.code.label());
        self.jump_if_resumed(Resumption::Next, next, span);
        self.read_field(field::SENT, span);
        if may_return {
            self.jump_if_resumed(Resumption::Return, returns, span);
        }
        self.emit(Op::Throw, span);
        if may_return {
            self.code.bind(returns);
            if self.is_async_generator() {
                self.await_(span);
            }
            self.return_(span);
        }
        self.code.bind(next);
    }

    fn is_async_generator(&self) -> bool {
        self.header.coroutine == Some(Coroutine::AsyncGenerator)
    }

    /// The first call of a generator returns what `maker` makes of the saved frame, and a module's that frame.
    pub(super) fn suspend_at_start(&mut self, maker: Option<&'static str>, span: Span) {
        let frame = self.saved_frame();
        match maker {
            Some(maker) => {
                self.call_private(maker, &[frame], span);
                self.suspend(Suspension::Yield, span, |this| this.obey(true, span));
            }
            None => {
                self.emit(frame, span);
                self.suspend(Suspension::Yield, span, |_| {});
            }
        }
    }

    /// `value → value`
    pub(super) fn await_(&mut self, span: Span) {
        let frame = self.saved_frame();
        self.apply_private("$await", &[frame, Op::Pick(0)], span);
        self.suspend(Suspension::Await, span, |this| this.obey(false, span));
        self.read_field(field::SENT, span);
    }

    pub(super) fn yield_expression(&mut self, node: &'a YieldExpression<'a>) {
        let span = node.span;
        self.value_or_undefined(node.argument.as_ref(), span);
        if let Some(iterable) = node.argument.as_ref().filter(|_| node.delegate) {
            let record = self.new_record(self.is_async_generator(), span);
            self.open(record, iterable.span());
            return self.delegate(record, span);
        }
        if self.is_async_generator() {
            self.await_(span);
        }
        self.suspend(Suspension::Yield, span, |this| this.obey(true, span));
        self.read_field(field::SENT, span);
    }

    /// `→ value`: `yield*`.
    fn delegate(&mut self, record: IteratorRecord, span: Span) {
        let (how, received) = (self.temporary(), self.temporary());
        let spilled = self.spill(span);
        let [has_more, returns, done] = [(); 3].map(|()| self.code.label());
        self.emit_all(
            [
                Op::Int32(Resumption::Next as i32),
                Op::SetLocal(how),
                Op::Undefined,
                Op::SetLocal(received),
            ],
            span,
        );
        let header = self.loop_header(span);
        self.inner_method(record, how, received, returns, span);
        self.emit_all([Op::GetLocal(received), Op::Call(1)], span);
        self.iterator_result(record, span);
        self.emit(Op::Pick(0), span);
        self.emit_named(Op::GetNamed, "done", span);
        self.code.jump_if(false, has_more, span);
        self.emit_named(Op::GetNamed, "value", span);
        self.emit(Op::SetLocal(received), span);
        self.jump_if_is(how, Resumption::Return as i32, true, returns, span);
        self.code.jump(done, span);

        self.code.bind(has_more);
        if record.is_async {
            self.emit_named(Op::GetNamed, "value", span);
        }
        self.suspend(
            if record.is_async {
                Suspension::Yield
            } else {
                Suspension::Delegate
            },
            span,
            |_| {},
        );
        for (field, slot) in [(field::RESUMPTION, how), (field::SENT, received)] {
            self.read_field(field, span);
            self.emit(Op::SetLocal(slot), span);
        }
        if record.is_async {
            let again = self.code.label();
            self.jump_if_is(how, Resumption::Return as i32, false, again, span);
            let rejected = [
                Op::SetLocal(received),
                Op::Int32(Resumption::Throw as i32),
                Op::SetLocal(how),
            ];
            self.catching(
                span,
                |this| this.await_slot(received, span),
                |this| this.emit_all(rejected, span),
            );
            self.code.bind(again);
        }
        self.loop_end(header, span);

        self.code.bind(returns);
        self.emit(Op::GetLocal(received), span);
        self.return_(span);
        self.code.bind(done);
        self.reload(spilled);
        self.emit(Op::GetLocal(received), span);
    }

    fn await_slot(&mut self, slot: Slot, span: Span) {
        self.emit(Op::GetLocal(slot), span);
        self.await_(span);
        self.emit(Op::SetLocal(slot), span);
    }

    /// `→ iterator method`, for passing on a resumption; or a jump to `returns` if there is no `return` to call.
    fn inner_method(
        &mut self,
        record: IteratorRecord,
        how: Slot,
        received: Slot,
        returns: Label,
        span: Span,
    ) {
        let [next, throw, no_throw, no_return, found] = [(); 5].map(|()| self.code.label());
        self.jump_if_is(how, Resumption::Next as i32, true, next, span);
        self.jump_if_is(how, Resumption::Throw as i32, true, throw, span);
        self.optional_method(record, "return", no_return, span);
        self.code.jump(found, span);
        self.code.bind(no_return);
        if record.is_async {
            self.await_slot(received, span);
        }
        self.code.jump(returns, span);
        self.code.bind(throw);
        self.optional_method(record, "throw", no_throw, span);
        self.code.jump(found, span);
        self.code.bind(no_throw);
        self.close(record, span);
        self.throw_error(
            ErrorClass::Type,
            "The iterator does not provide a 'throw' method.",
            span,
        );
        self.code.bind(next);
        self.emit_all(
            [Op::GetLocal(record.object), Op::GetLocal(record.next)],
            span,
        );
        self.code.bind(found);
    }
}
