//! Leaving statements early: `break`, `continue`, `return`, and the `try` statements that they pass through.
//!
//! A `finally` block is generated once. Each way into it stores a token, and its end jumps by that token.

use hotstep_bytecode::{BytecodeOffset, CompareOp, Coroutine, Op, Slot};
use oxc_ast::ast::{
    BlockStatement, BreakStatement, ContinueStatement, LabelIdentifier, ReturnStatement,
    TryStatement,
};
use oxc_span::Span;

use super::Generator;
use super::emitter::Label;
use super::patterns::Mode;
use crate::analysis::ScopeId;
use crate::pattern::Target;

const FELL_THROUGH: i32 = 0;
pub(super) const THREW: i32 = 1;
/// The token of a [`Finally`]'s first exit.
const FIRST_EXIT: i32 = 2;

/// A statement around the current one that a jump can end at or must pass through.
pub(super) enum Control<'a> {
    Breakable(Breakable<'a>),
    Finally(Finally),
}

pub(super) struct Breakable<'a> {
    labels: Vec<&'a str>,
    /// Whether a `break` needs no label to end it.
    is_implicit: bool,
    scope: ScopeId,
    done: Option<Label>,
    next: Option<Label>,
}

pub(super) struct Finally {
    scope: ScopeId,
    entry: Label,
    outcome: Outcome,
    exits: Vec<Exit>,
}

/// How the code that a `finally` protects has ended.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub token: Slot,
    /// The exception, or the value to return.
    pub value: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// Of the value on the stack.
    Return,
    /// To a label of the control at this index.
    Jump {
        control: usize,
        scope: ScopeId,
        label: Label,
    },
}

impl<'a> Generator<'a, '_> {
    fn begin_breakable(&mut self, is_implicit: bool, next: Option<Label>) -> Label {
        let done = self.code.label();
        self.controls.push(Control::Breakable(Breakable {
            labels: std::mem::take(&mut self.labels),
            is_implicit,
            scope: self.scope,
            done: Some(done),
            next,
        }));
        done
    }

    pub(super) fn begin_labeled(&mut self) -> Label {
        self.begin_breakable(false, None)
    }

    pub(super) fn begin_switch(&mut self) -> Label {
        self.begin_breakable(true, None)
    }

    /// Gives the labels of `break` and of `continue`.
    pub(super) fn begin_loop(&mut self) -> (Label, Label) {
        let next = self.code.label();
        (self.begin_breakable(true, Some(next)), next)
    }

    /// For a loop that has work to do when it is left, which `continue` skips and `break` does not.
    ///
    /// `iteration` gets the label of `continue`. It is left by the `finally` that this gives.
    pub(super) fn guarded_loop(&mut self, iteration: impl FnOnce(&mut Self, Label)) -> Finally {
        let Some(Control::Breakable(Breakable { labels, .. })) = self.controls.last() else {
            unreachable!("`break` has its target");
        };
        let (labels, next) = (labels.clone(), self.code.label());
        self.begin_finally();
        self.controls.push(Control::Breakable(Breakable {
            labels,
            is_implicit: true,
            scope: self.scope,
            done: None,
            next: Some(next),
        }));
        iteration(self, next);
        self.controls.pop();
        self.end_finally()
    }

    pub(super) fn end_breakable(&mut self, done: Label) {
        self.controls.pop();
        self.code.bind(done);
    }

    pub(super) fn break_statement(&mut self, node: &BreakStatement) {
        self.jump_out(node.label.as_ref(), node.span, |target| target.done);
    }

    pub(super) fn continue_statement(&mut self, node: &ContinueStatement) {
        self.jump_out(node.label.as_ref(), node.span, |target| target.next);
    }

    fn jump_out(
        &mut self,
        name: Option<&LabelIdentifier>,
        span: Span,
        label_of: fn(&Breakable) -> Option<Label>,
    ) {
        let mut controls = self.controls.iter().enumerate().rev();
        let exit = controls.find_map(|(control, target)| {
            let Control::Breakable(target) = target else {
                return None;
            };
            let is_named = |name: &LabelIdentifier| target.labels.contains(&name.name.as_str());
            let label = label_of(target).filter(|_| name.map_or(target.is_implicit, is_named))?;
            Some(Exit::Jump {
                control,
                scope: target.scope,
                label,
            })
        });
        self.stop_point(span);
        self.exit(exit.expect("oxc checks the targets of jumps"), span);
    }

    pub(super) fn return_statement(&mut self, node: &'a ReturnStatement<'a>) {
        self.stop_point(node.span);
        self.value_or_undefined(node.argument.as_ref(), node.span);
        if node.argument.is_some() && self.header.coroutine == Some(Coroutine::AsyncGenerator) {
            self.await_(node.span);
        }
        self.return_(node.span);
    }

    /// `value →`
    pub(super) fn return_(&mut self, span: Span) {
        self.exit(Exit::Return, span);
    }

    /// Goes to the exit's target, or to the innermost `finally` on the way, which takes it from there.
    fn exit(&mut self, exit: Exit, span: Span) {
        let outermost = match exit {
            Exit::Return => 0,
            Exit::Jump { control, .. } => control,
        };
        let mut crossed = self.controls[outermost..].iter_mut().rev();
        let finally = crossed.find_map(|control| match control {
            Control::Finally(finally) => Some(finally),
            Control::Breakable(_) => None,
        });
        let (scope, label) = match (finally, exit) {
            (None, Exit::Return) => return self.leave(span),
            (None, Exit::Jump { scope, label, .. }) => (scope, label),
            (Some(finally), _) => {
                let known = finally.exits.iter().position(|&other| other == exit);
                let index = known.unwrap_or_else(|| {
                    finally.exits.push(exit);
                    finally.exits.len() - 1
                });
                if exit == Exit::Return {
                    self.code.emit(Op::SetLocal(finally.outcome.value), span);
                }
                self.code.emit(Op::Int32(FIRST_EXIT + index as i32), span);
                self.code.emit(Op::SetLocal(finally.outcome.token), span);
                (finally.scope, finally.entry)
            }
        };
        self.jump_out_to(scope, label, span);
    }

    pub(super) fn try_statement(&mut self, node: &'a TryStatement<'a>) {
        self.clear_completion(node.span);
        let context = self.save_context(node.span);
        match &node.finalizer {
            Some(finalizer) => self.protect(
                context,
                finalizer.span,
                |this| this.try_catch(node, context),
                |this, _| this.finalizer(finalizer),
            ),
            None => self.try_catch(node, context),
        }
    }

    /// Keeps the context for a handler, if it can change.
    pub(super) fn save_context(&mut self, span: Span) -> Option<Slot> {
        self.function.has_block_contexts.then(|| {
            self.emit(Op::GetLocal(Slot::CONTEXT), span);
            self.stash(span)
        })
    }

    /// Runs `handle`, with the exception on the stack, if `attempt` throws. That pushes no context, and leaves no stack.
    pub(super) fn catching(
        &mut self,
        span: Span,
        attempt: impl FnOnce(&mut Self),
        handle: impl FnOnce(&mut Self),
    ) {
        let (start, done) = (self.code.offset(), self.code.label());
        attempt(self);
        let range = (start, self.code.offset());
        self.code.jump(done, span);
        self.begin_handler(range, false, None, span);
        handle(self);
        self.code.bind(done);
    }

    /// `→ exception`, in the scope of the `try` statement. `context` has its context, if that can have changed.
    pub(super) fn begin_handler(
        &mut self,
        range: (BytecodeOffset, BytecodeOffset),
        is_finally: bool,
        context: Option<Slot>,
        span: Span,
    ) {
        let Some(context) = context else {
            return self.code.begin_handler(range, is_finally, span);
        };
        self.hide_variables(None);
        self.code.begin_handler(range, is_finally, span);
        self.emit_all([Op::GetLocal(context), Op::SetLocal(Slot::CONTEXT)], span);
        self.set_scope(self.scope);
    }

    fn try_catch(&mut self, node: &'a TryStatement<'a>, context: Option<Slot>) {
        let start = self.code.offset();
        self.block(&node.block);
        let Some(clause) = &node.handler else { return };
        let (range, done) = ((start, self.code.offset()), self.code.label());
        self.code.jump(done, node.block.span);
        self.begin_handler(range, false, context, clause.span);
        let scope = ScopeId::of(&clause.scope_id);
        self.enter_scope(scope, clause.span);
        match &clause.param {
            Some(parameter) if parameter.pattern.is_binding_identifier() => {}
            Some(parameter) => self.bind(
                &Target::binding(&parameter.pattern),
                Mode::Initialize,
                None,
                parameter.span,
            ),
            None => self.emit(Op::Pop, clause.span),
        }
        self.clear_completion(clause.span);
        self.block(&clause.body);
        self.leave_scope(scope, clause.span);
        self.code.bind(done);
    }

    fn begin_finally(&mut self) {
        let outcome = Outcome {
            token: self.temporary(),
            value: self.temporary(),
        };
        let entry = self.code.label();
        self.controls.push(Control::Finally(Finally {
            scope: self.scope,
            entry,
            outcome,
            exits: Vec::new(),
        }));
    }

    fn end_finally(&mut self) -> Finally {
        match self.controls.pop() {
            Some(Control::Finally(finally)) => finally,
            _ => unreachable!("controls nest"),
        }
    }

    /// Runs `cleanup` however `body` ends, which leaves the stack empty. `cleanup` may make the outcome an exception.
    pub(super) fn protect(
        &mut self,
        context: Option<Slot>,
        span: Span,
        body: impl FnOnce(&mut Self),
        cleanup: impl FnOnce(&mut Self, Outcome),
    ) {
        let start = self.code.offset();
        self.begin_finally();
        body(self);
        let finally = self.end_finally();
        self.finish(finally, (start, self.code.offset()), context, span, cleanup);
    }

    /// Generates the `finally` block itself, for exceptions from `range`, for its exits, and for the code before.
    pub(super) fn finish(
        &mut self,
        Finally {
            entry,
            outcome,
            exits,
            ..
        }: Finally,
        range: (BytecodeOffset, BytecodeOffset),
        context: Option<Slot>,
        span: Span,
        cleanup: impl FnOnce(&mut Self, Outcome),
    ) {
        let (Outcome { token, value }, falls_through) = (outcome, self.code.is_reachable());
        self.emit_all([Op::Int32(FELL_THROUGH), Op::SetLocal(token)], span);
        self.code.jump(entry, span);
        self.begin_handler(range, true, context, span);
        let note_throw = [Op::SetLocal(value), Op::Int32(THREW), Op::SetLocal(token)];
        self.emit_all(note_throw, span);
        self.code.bind(entry);
        cleanup(self, outcome);

        let (threw, done) = (self.code.label(), self.code.label());
        let targets: Vec<_> = exits.iter().map(|_| self.code.label()).collect();
        self.emit(Op::GetLocal(token), span);
        if falls_through && exits.is_empty() {
            self.code.jump_if(false, done, span);
        } else {
            let first = if falls_through { done } else { threw };
            let table = [&[first, threw], &targets[..]].concat();
            self.code.switch(FELL_THROUGH, &table, threw, span);
        }
        self.code.bind(threw);
        self.emit_all([Op::GetLocal(value), Op::Rethrow], span);
        for (exit, target) in exits.into_iter().zip(targets) {
            self.code.bind(target);
            if exit == Exit::Return {
                self.emit(Op::GetLocal(value), span);
            }
            self.exit(exit, span);
        }
        self.code.bind(done);
    }

    /// Jumps if the int32 in `slot` is `value`, or if it is not.
    pub(super) fn jump_if_is(
        &mut self,
        slot: Slot,
        value: i32,
        when: bool,
        target: Label,
        span: Span,
    ) {
        self.emit_all(
            [
                Op::GetLocal(slot),
                Op::Int32(value),
                Op::Compare(CompareOp::StrictEqual),
            ],
            span,
        );
        self.code.jump_if(when, target, span);
    }

    /// A `finally` block that runs to its end leaves the completion value as it was.
    fn finalizer(&mut self, block: &'a BlockStatement<'a>) {
        let Some(completion) = self.completion else {
            return self.block(block);
        };
        let saved = self.temporary();
        self.emit_all([Op::GetLocal(completion), Op::SetLocal(saved)], block.span);
        self.clear_completion(block.span);
        self.block(block);
        self.emit_all([Op::GetLocal(saved), Op::SetLocal(completion)], block.span);
    }
}
