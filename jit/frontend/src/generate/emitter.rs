//! Collects operations, constants and labels. It drops what nothing reaches, so no caller need think of dead code.

use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, BytecodeOffset, Constant, ConstantIndex, FunctionHeader, Handler, Op, Scope, Slot,
    SwitchTable,
};
use oxc_span::Span;
use rustc_hash::FxHashMap;

use crate::syntax::{convert_span, utf16};

/// The target of forward jumps. Until [`Emitter::finish`], a jump holds its label's number in place of an offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, Default)]
struct LabelState {
    is_used: bool,
    offset: BytecodeOffset,
}

#[derive(Default)]
pub struct Emitter<'a> {
    ops: Vec<Op>,
    spans: Vec<hotstep_bytecode::Span>,
    constants: Vec<Constant>,
    strings: FxHashMap<&'a str, ConstantIndex>,
    labels: Vec<LabelState>,
    switches: Vec<SwitchTable>,
    handlers: Vec<Handler>,
    scopes: Vec<(BytecodeOffset, Option<Rc<Scope>>)>,
    is_dead: bool,
}

impl<'a> Emitter<'a> {
    pub fn offset(&self) -> BytecodeOffset {
        BytecodeOffset(self.ops.len() as u32)
    }

    pub fn is_reachable(&self) -> bool {
        !self.is_dead
    }

    pub fn emit(&mut self, op: Op, span: Span) {
        if !self.is_dead {
            self.ops.push(op);
            self.spans.push(convert_span(span));
            self.is_dead = !op.falls_through();
        }
    }

    pub fn constant(&mut self, constant: Constant) -> ConstantIndex {
        self.constants.push(constant);
        ConstantIndex(self.constants.len() as u32 - 1)
    }

    pub fn string(&mut self, text: &'a str) -> ConstantIndex {
        *self.strings.entry(text).or_insert_with(|| {
            self.constants.push(Constant::String(utf16(text)));
            ConstantIndex(self.constants.len() as u32 - 1)
        })
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let offset = self.offset();
        let state = &mut self.labels[label.0 as usize];
        state.offset = offset;
        self.is_dead &= !state.is_used;
    }

    fn refer(&mut self, label: Label) -> BytecodeOffset {
        self.labels[label.0 as usize].is_used |= !self.is_dead;
        BytecodeOffset(label.0)
    }

    pub fn jump(&mut self, label: Label, span: Span) {
        let target = self.refer(label);
        self.emit(Op::Jump(target), span);
    }

    pub fn jump_if(&mut self, when: bool, label: Label, span: Span) {
        let op = if when {
            Op::JumpIfTrue
        } else {
            Op::JumpIfFalse
        };
        let target = self.refer(label);
        self.emit(op(target), span);
    }

    pub fn switch(&mut self, first: i32, targets: &[Label], default: Label, span: Span) {
        if self.is_dead {
            return;
        }
        let table = SwitchTable {
            first,
            targets: targets.iter().map(|&label| self.refer(label)).collect(),
            default: self.refer(default),
        };
        self.switches.push(table);
        self.emit(Op::Switch(self.switches.len() as u32 - 1), span);
    }

    /// Gives no header if nothing reaches the loop.
    pub fn begin_loop(&mut self, span: Span) -> Option<BytecodeOffset> {
        let header = self.is_reachable().then(|| self.offset());
        self.emit(Op::LoopHeader, span);
        header
    }

    /// The jump marks the loop's extent, so it stays even if nothing reaches it.
    pub fn end_loop(&mut self, header: Option<BytecodeOffset>, span: Span) {
        if let Some(header) = header {
            self.is_dead = false;
            self.emit(Op::JumpLoop(header), span);
        }
    }

    /// Starts a handler for `start..end`, which stays unreachable if that is empty.
    pub fn begin_handler(
        &mut self,
        (start, end): (BytecodeOffset, BytecodeOffset),
        is_finally: bool,
        span: Span,
    ) {
        assert!(self.is_dead, "code falls into a handler");
        if start < end {
            self.handlers.push(Handler {
                start,
                end,
                target: self.offset(),
                is_finally,
            });
            self.is_dead = false;
            self.emit(Op::Catch, span);
        }
    }

    /// Sets the scope of the operations that follow.
    pub fn set_scope(&mut self, scope: Rc<Scope>) {
        let offset = self.offset();
        self.scopes.pop_if(|(start, _)| *start == offset);
        if !matches!(self.scopes.last(), Some((_, Some(last))) if Rc::ptr_eq(last, &scope)) {
            self.scopes.push((offset, Some(scope)));
        }
    }

    pub fn finish(
        mut self,
        header: FunctionHeader,
        parameter_count: u32,
        slot_count: u32,
        arguments: Option<Slot>,
    ) -> Bytecode {
        let patch = |target: &mut BytecodeOffset| *target = self.labels[target.index()].offset;
        for op in &mut self.ops {
            if let Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) = op {
                patch(target);
            }
        }
        for table in &mut self.switches {
            table.targets.iter_mut().for_each(patch);
            patch(&mut table.default);
        }
        let end = self.offset();
        self.scopes.pop_if(|(start, _)| *start == end);
        self.ops.shrink_to_fit();
        Bytecode {
            header,
            parameter_count,
            slot_count,
            arguments,
            rest: None,
            new_target: None,
            ops: self.ops,
            spans: self.spans.into(),
            constants: self.constants,
            switches: self.switches,
            handlers: self.handlers,
            scopes: self.scopes,
        }
    }
}
