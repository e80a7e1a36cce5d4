//! Collects operations, constants and labels. It drops what nothing reaches, so no caller need think of dead code.

use std::ops::Range;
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
    depth: u32,
}

/// The slots of a function, and those that its entry fills.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub parameter_count: u32,
    pub slot_count: u32,
    pub arguments: Option<Slot>,
    pub rest: Option<Slot>,
    pub new_target: Option<Slot>,
}

#[derive(Default)]
pub struct Emitter<'a> {
    ops: Vec<Op>,
    spans: Vec<hotstep_bytecode::Span>,
    constants: Vec<Constant>,
    strings: FxHashMap<&'a str, ConstantIndex>,
    privates: FxHashMap<&'static str, ConstantIndex>,
    labels: Vec<LabelState>,
    depth: u32,
    /// By depth, what pushed each entry of the expression stack last.
    producers: Vec<Span>,
    switches: Vec<SwitchTable>,
    handlers: Vec<Handler>,
    strict_ranges: Vec<Range<BytecodeOffset>>,
    scopes: Vec<(BytecodeOffset, Option<Rc<Scope>>)>,
    is_dead: bool,
}

impl<'a> Emitter<'a> {
    pub fn has_stop_point(&self) -> bool {
        self.ops.iter().any(|op| op.is_stop_point())
    }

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
            let (pops, pushes) = op.stack_effect();
            self.depth = self.depth - pops + pushes;
            if pushes > 0 {
                self.producers
                    .resize(self.producers.len().max(self.depth as usize), span);
                self.producers[self.depth as usize - 1] = span;
            }
        }
    }

    /// For each entry of the expression stack, from the bottom, the span of what pushed it.
    pub fn stack(&self) -> &[Span] {
        &self.producers[..if self.is_dead { 0 } else { self.depth as usize }]
    }

    pub fn private(&mut self, name: &'static str) -> ConstantIndex {
        *self.privates.entry(name).or_insert_with(|| {
            self.constants.push(Constant::Private(name));
            ConstantIndex(self.constants.len() as u32 - 1)
        })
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
        if state.is_used {
            (self.is_dead, self.depth) = (false, state.depth);
        }
    }

    /// Makes what follows reachable, with an empty stack, though no jump leads there yet.
    pub fn revive(&mut self) {
        (self.is_dead, self.depth) = (false, 0);
    }

    /// For a jump that first pops this many entries.
    fn refer(&mut self, label: Label, pops: u32) -> BytecodeOffset {
        if !self.is_dead {
            let state = &mut self.labels[label.0 as usize];
            (state.is_used, state.depth) = (true, self.depth - pops);
        }
        BytecodeOffset(label.0)
    }

    pub fn jump(&mut self, label: Label, span: Span) {
        let target = self.refer(label, 0);
        self.emit(Op::Jump(target), span);
    }

    pub fn jump_if(&mut self, when: bool, label: Label, span: Span) {
        let op = if when {
            Op::JumpIfTrue
        } else {
            Op::JumpIfFalse
        };
        let target = self.refer(label, 1);
        self.emit(op(target), span);
    }

    pub fn switch(&mut self, first: i32, targets: &[Label], default: Label, span: Span) {
        if self.is_dead {
            return;
        }
        let table = SwitchTable {
            first,
            targets: targets.iter().map(|&label| self.refer(label, 1)).collect(),
            default: self.refer(default, 1),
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
            self.revive();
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
            self.revive();
            self.emit(Op::Catch, span);
        }
    }

    pub fn make_strict_since(&mut self, start: BytecodeOffset) {
        self.strict_ranges.push(start..self.offset());
    }

    /// Sets the scope of the operations that follow.
    pub fn set_scope(&mut self, scope: Rc<Scope>) {
        let offset = self.offset();
        self.scopes.pop_if(|(start, _)| *start == offset);
        if !matches!(self.scopes.last(), Some((_, Some(last))) if Rc::ptr_eq(last, &scope)) {
            self.scopes.push((offset, Some(scope)));
        }
    }

    pub fn finish(mut self, header: FunctionHeader, frame: Frame) -> Bytecode {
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
        self.constants.shrink_to_fit();
        self.scopes.shrink_to_fit();
        Bytecode {
            header,
            parameter_count: frame.parameter_count,
            slot_count: frame.slot_count,
            arguments: frame.arguments,
            rest: frame.rest,
            new_target: frame.new_target,
            ops: self.ops,
            spans: self.spans.into(),
            constants: self.constants,
            switches: self.switches,
            strict_ranges: self.strict_ranges,
            handlers: self.handlers,
            scopes: self.scopes,
        }
    }
}
