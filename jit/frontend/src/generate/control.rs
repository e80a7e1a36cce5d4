//! Leaving statements early: `break`, `continue`, `return`, and the `try` statements that they pass through.
//!
//! A `finally` block is generated once. Each way into it stores a token, and its end jumps by that token.

use hotstep_bytecode::{BytecodeOffset, Op, Slot};
use oxc_ast::ast::{
    BlockStatement, BreakStatement, ContinueStatement, LabelIdentifier, ReturnStatement,
    TryStatement,
};
use oxc_span::Span;

use super::Generator;
use super::emitter::Label;
use crate::analysis::ScopeId;

const FELL_THROUGH: i32 = 0;
const THREW: i32 = 1;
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
    done: Label,
    next: Option<Label>,
}

pub(super) struct Finally {
    scope: ScopeId,
    entry: Label,
    token: Slot,
    /// The exception, or the value to return.
    value: Slot,
    exits: Vec<Exit>,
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
            done,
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

    pub(super) fn end_breakable(&mut self, done: Label) {
        self.controls.pop();
        self.code.bind(done);
    }

    pub(super) fn break_statement(&mut self, node: &BreakStatement) {
        self.jump_out(node.label.as_ref(), node.span, |target| Some(target.done));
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
        match &node.argument {
            Some(argument) => self.value(argument),
            None => self.emit(Op::Undefined, node.span),
        }
        self.exit(Exit::Return, node.span);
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
            (None, Exit::Return) => return self.emit(Op::Return, span),
            (None, Exit::Jump { scope, label, .. }) => (scope, label),
            (Some(finally), _) => {
                let known = finally.exits.iter().position(|&other| other == exit);
                let index = known.unwrap_or_else(|| {
                    finally.exits.push(exit);
                    finally.exits.len() - 1
                });
                if exit == Exit::Return {
                    self.code.emit(Op::SetLocal(finally.value), span);
                }
                self.code.emit(Op::Int32(FIRST_EXIT + index as i32), span);
                self.code.emit(Op::SetLocal(finally.token), span);
                (finally.scope, finally.entry)
            }
        };
        let current = self.scope;
        self.unwind_to(scope, span);
        self.code.jump(label, span);
        self.set_scope(current);
    }

    pub(super) fn try_statement(&mut self, node: &'a TryStatement<'a>) {
        self.clear_completion(node.span);
        let context = self.function.has_block_contexts.then(|| self.temporary());
        if let Some(context) = context {
            let save = [Op::GetLocal(Slot::CONTEXT), Op::SetLocal(context)];
            self.emit_all(save, node.span);
        }
        match &node.finalizer {
            Some(finalizer) => self.try_finally(node, finalizer, context),
            None => self.try_catch(node, context),
        }
    }

    /// `→ exception`, in the scope of the `try` statement. `context` has its context, if that can have changed.
    fn begin_handler(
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
        match scope {
            Some(_) => self.enter_scope(scope, clause.span),
            None => self.emit(Op::Pop, clause.span),
        }
        self.clear_completion(clause.span);
        self.block(&clause.body);
        self.leave_scope(scope, clause.span);
        self.code.bind(done);
    }

    fn try_finally(
        &mut self,
        node: &'a TryStatement<'a>,
        finalizer: &'a BlockStatement<'a>,
        context: Option<Slot>,
    ) {
        let (token, value, span) = (self.temporary(), self.temporary(), finalizer.span);
        let (start, entry) = (self.code.offset(), self.code.label());
        self.controls.push(Control::Finally(Finally {
            scope: self.scope,
            entry,
            token,
            value,
            exits: Vec::new(),
        }));
        self.try_catch(node, context);
        let Some(Control::Finally(Finally { exits, .. })) = self.controls.pop() else {
            unreachable!("controls nest");
        };
        let (range, falls_through) = ((start, self.code.offset()), self.code.is_reachable());
        self.emit_all([Op::Int32(FELL_THROUGH), Op::SetLocal(token)], span);
        self.code.jump(entry, span);
        self.begin_handler(range, true, context, span);
        let note_throw = [Op::SetLocal(value), Op::Int32(THREW), Op::SetLocal(token)];
        self.emit_all(note_throw, span);
        self.code.bind(entry);
        self.finalizer(finalizer);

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
