//! The values that optimized frames had at their last frame state, for a tool that steps through single instructions.
//!
//! A register may be reused long before the statement ends, and a slow path or a jump between blocks has no places at
//! all. But a variable keeps its value until the bytecode writes it. So what was read at the last state is still true,
//! unless a way from that state's operation to the present one writes the slot.

use std::cell::RefCell;

use hotstep_bytecode::{Bytecode, BytecodeOffset, Home, Op, Slot};
use hotstep_layout::Value;
use hotstep_records::{CodeId, InlineId};
use hotstep_runtime::Rooted;
use rustc_hash::FxHashSet;

use crate::instruction::{Progress, writes};
use crate::stack::Spot;
use crate::{Inspector, Jit, VirtualFrame};

/// A virtual frame at a state. The innermost comes first.
struct Seen {
    inline: InlineId,
    offset: BytecodeOffset,
    /// Which slots had a value, and those values.
    slots: Vec<Slot>,
    values: Rooted,
}

#[derive(Default)]
pub(crate) struct Recall(RefCell<Option<(usize, CodeId, Vec<Seen>)>>);

/// The operations that may have run on the way from one to the other, which passes no stop point.
fn ops_between(bytecode: &Bytecode, from: BytecodeOffset, to: BytecodeOffset) -> Option<Vec<Op>> {
    // A loop's poll has the state of its header, and is part of the jump there.
    if bytecode.op(to) == Op::JumpLoop(from) {
        return Some(Vec::new());
    }
    let successors = |at: BytecodeOffset| {
        let op = bytecode.op(at);
        let goes_on = at == from || !op.is_stop_point();
        let next = op.falls_through().then(|| at.next());
        (bytecode.jump_targets(op).chain(next)).filter(move |_| goes_on)
    };
    let (mut reached, mut work, mut edges) = (FxHashSet::from_iter([from]), vec![from], Vec::new());
    while let Some(at) = work.pop() {
        for next in successors(at) {
            edges.push((next, at));
            work.extend(reached.insert(next).then_some(next));
        }
    }
    edges.sort_unstable();
    let (mut on_the_way, mut work) = (FxHashSet::from_iter([to]), vec![to]);
    while let Some(at) = work.pop() {
        let into = edges[edges.partition_point(|it| it.0 < at)..].iter();
        let before = into.take_while(|it| it.0 == at).map(|it| it.1);
        // A way that comes back to the state has passed it again.
        work.extend(before.filter(|&it| at != from && on_the_way.insert(it)));
    }
    (reached.contains(&to)).then(|| on_the_way.iter().map(|&at| bytecode.op(at)).collect())
}

/// Whether it could write to an object that the optimizer removed.
fn may_store(op: Op) -> bool {
    use Op::*;
    op.is_call()
        || matches!(
            op,
            SetNamed(_)
                | SetKeyed
                | DefineNamed(_)
                | DefineKeyed
                | SetContext(_)
                | SetField(_)
                | AppendElements(_)
                | Delete
        )
}

impl Jit {
    pub(crate) fn recalled(&self, frame: &VirtualFrame, slot: Slot) -> Option<Value> {
        let recall = self.recall.0.borrow();
        let (fp, code, frames) = recall.as_ref().filter(|_| frame.is_at_instruction())?;
        ((*fp, *code) == (frame.machine.fp, frame.code().id)).then_some(())?;
        let seen = frames.iter().find(|it| it.inline == frame.inline)?;
        let value = seen.values[seen.slots.iter().position(|&it| it == slot)?];
        let (bytecode, at) = (frame.function.bytecode(), frame.offset?);
        let ops = ops_between(bytecode, seen.offset, at)?;
        // A slot serves one scope after another.
        let owner = |at| {
            let mut scopes = bytecode.scope_at(at).into_iter().flat_map(|it| it.chain());
            let owner =
                scopes.find(|it| it.variables.iter().any(|it| it.home == Home::Frame(slot)));
            owner.map(std::ptr::from_ref)
        };
        let is_caller = frames[0].inline != frame.inline;
        let is_stale = writes(&ops, slot)
            || owner(seen.offset) != owner(at)
            || self.removed.contains(value) && (is_caller || ops.iter().any(|&op| may_store(op)));
        (!is_stale).then_some(value)
    }
}

impl Inspector<'_> {
    /// For a tool that is about to run one instruction. Before it runs more, it must [`Inspector::forget_values`].
    pub fn remember_values(&mut self) {
        let Some(machine) = self.jit.frames(self.vm).next() else {
            return self.forget_values();
        };
        let (key, frames) = (
            (machine.fp, machine.code.record.id),
            machine.virtual_frames(),
        );
        let is_at_state = match machine.spot {
            Spot::Instruction(progress) => matches!(progress, Progress::AtExit(_)),
            _ => machine.exit().is_some(),
        };
        // Another activation at the same address begins with its prologue.
        let is_entering = frames.last().is_none_or(|it| it.offset.is_none());
        (self.jit.recall.0.borrow_mut())
            .take_if(|it| (it.0, it.1) != key || is_entering || is_at_state);
        if is_at_state {
            let seen = frames.iter().filter_map(|frame| self.see(frame)).collect();
            self.jit.recall.0.replace(Some((key.0, key.1, seen)));
        }
    }

    fn see(&mut self, frame: &VirtualFrame) -> Option<Seen> {
        let (mut slots, mut values) = (Vec::new(), self.vm.list());
        for slot in (0..frame.function.bytecode().slot_count).map(Slot) {
            if let Some((value, _)) = self.jit.read(self.vm, frame, slot) {
                slots.push(slot);
                values.push(value);
            }
        }
        Some(Seen {
            inline: frame.inline,
            offset: frame.offset?,
            slots,
            values,
        })
    }

    pub fn forget_values(&mut self) {
        self.jit.recall.0.take();
    }
}
