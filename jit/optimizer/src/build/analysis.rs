//! What the builder must know of a function's bytecode ahead of time: which slots are live, and which each loop assigns.

use std::rc::Rc;

use hotstep_bytecode::{Bytecode, BytecodeOffset, Flow, Home, Op, Scope, ScopeKind, Slot};
use hotstep_codegen::Generic;
use rustc_hash::FxHashMap;

#[derive(Clone, PartialEq, Eq)]
pub struct SlotSet(Vec<u64>);

impl SlotSet {
    fn empty(bytecode: &Bytecode) -> SlotSet {
        SlotSet(vec![0; bytecode.slot_count.div_ceil(64) as usize])
    }

    pub fn contains(&self, Slot(slot): Slot) -> bool {
        self.0[slot as usize / 64] >> (slot % 64) & 1 != 0
    }

    fn set(&mut self, Slot(slot): Slot, is_member: bool) {
        let word = &mut self.0[slot as usize / 64];
        *word = *word & !(1 << (slot % 64)) | u64::from(is_member) << (slot % 64);
    }

    fn add_all(&mut self, other: &SlotSet) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, theirs)| *word |= theirs);
    }
}

pub struct Analysis {
    /// By operation: the number of the block that it starts.
    block_started: Vec<Option<u32>>,
    /// By block: the slots that may be read before they are written.
    live_in: Vec<SlotSet>,
    /// By operation: the slot that it gets or sets is dead after it.
    ends_life: Vec<bool>,
    /// By operation: it sets a variable that is in scope at the header of the loop around it.
    carries: Vec<bool>,
    /// By `LoopHeader`.
    assigned: FxHashMap<BytecodeOffset, SlotSet>,
}

impl Analysis {
    /// In observable code, a variable is also read wherever it is in scope and the script can wait for a tool.
    pub fn of(bytecode: &Bytecode, flow: &Flow, observable: bool) -> Analysis {
        let mut analysis = Analysis {
            block_started: vec![None; bytecode.ops.len()],
            live_in: Vec::new(),
            ends_life: vec![false; bytecode.ops.len()],
            carries: carrying_assignments(bytecode),
            assigned: assigned_in_loops(bytecode),
        };
        for (number, start) in (0..).zip(&flow.block_starts) {
            analysis.block_started[start.index()] = Some(number);
        }
        analysis.live_in = vec![SlotSet::empty(bytecode); flow.block_starts.len()];
        let mut handlers = vec![None; bytecode.ops.len()];
        for handler in bytecode.handlers.iter().rev() {
            handlers[handler.start.index()..handler.end.index()].fill(Some(handler.target));
        }
        // Each round carries liveness around one more level of nested loops.
        let shown = if observable {
            shown_slots(bytecode)
        } else {
            Vec::new()
        };
        while analysis.sweep(bytecode, flow, &handlers, &shown) && !analysis.assigned.is_empty() {}
        analysis
    }

    /// One backward pass. Returns whether it found anything new.
    fn sweep(
        &mut self,
        bytecode: &Bytecode,
        flow: &Flow,
        handlers: &[Option<BytecodeOffset>],
        mut shown: &[(BytecodeOffset, SlotSet)],
    ) -> bool {
        let mut changed = false;
        let mut live = SlotSet::empty(bytecode);
        for (index, &op) in bytecode.ops.iter().enumerate().rev() {
            if flow.depth(BytecodeOffset(index as u32)).is_none() {
                continue;
            }
            let live_at = |target: BytecodeOffset| {
                &self.live_in[self.block_started[target.index()].expect("a block") as usize]
            };
            if !op.falls_through() {
                live.0.fill(0);
            }
            bytecode
                .jump_targets(op)
                .for_each(|target| live.add_all(live_at(target)));
            live.set(Slot::CALLEE, true);
            // `Error.stack` names its class.
            live.set(Slot::RECEIVER, true);
            live.set(Slot::CONTEXT, true);
            if let Op::GetLocal(slot) | Op::SetLocal(slot) = op {
                self.ends_life[index] = !live.contains(slot);
                live.set(slot, op == Op::GetLocal(slot) || slot <= Slot::CONTEXT);
            }
            while shown.last().is_some_and(|(start, _)| start.index() > index) {
                shown.split_off_last();
            }
            let may_wait = op.is_stop_point() || op == Op::LoopHeader || Generic::has_site(op);
            if let Some((_, slots)) = shown.last().filter(|_| may_wait) {
                live.add_all(slots);
            }
            if let Some(handler) = handlers[index] {
                live.add_all(live_at(handler));
            }
            if let Some(block) = self.block_started[index]
                && self.live_in[block as usize] != live
            {
                self.live_in[block as usize].clone_from(&live);
                changed = true;
            }
        }
        changed
    }

    pub fn block_started_by(&self, offset: BytecodeOffset) -> Option<usize> {
        self.block_started[offset.index()].map(|block| block as usize)
    }

    pub fn live_in(&self, block: usize) -> &SlotSet {
        &self.live_in[block]
    }

    pub fn ends_life(&self, offset: BytecodeOffset) -> bool {
        self.ends_life[offset.index()]
    }

    pub fn carries(&self, offset: BytecodeOffset) -> bool {
        self.carries[offset.index()]
    }

    pub fn is_assigned_in_loop(&self, header: BytecodeOffset) -> impl Fn(Slot) -> bool {
        let assigned = self.assigned.get(&header);
        move |slot| assigned.is_some_and(|assigned| assigned.contains(slot))
    }
}

/// The slots that a tool can read in a scope.
fn slots_in_scope(bytecode: &Bytecode, scope: Option<&Rc<Scope>>) -> SlotSet {
    let mut slots = SlotSet::empty(bytecode);
    // A coroutine is known by its saved frame.
    (bytecode.new_target.iter()).for_each(|&slot| slots.set(slot, true));
    for scope in scope.iter().flat_map(|scope| scope.chain()) {
        for variable in &scope.variables {
            if let Home::Frame(slot) = variable.home {
                slots.set(slot, true);
            }
        }
        if scope.kind != ScopeKind::Block {
            break;
        }
    }
    slots
}

/// Those from each offset on at which the scope changes.
fn shown_slots(bytecode: &Bytecode) -> Vec<(BytecodeOffset, SlotSet)> {
    let mut by_scope = FxHashMap::default();
    let ranges = bytecode.scopes.iter().map(|(start, scope)| {
        let known = by_scope.entry(scope.as_ref().map(Rc::as_ptr));
        (
            *start,
            known
                .or_insert_with(|| slots_in_scope(bytecode, scope.as_ref()))
                .clone(),
        )
    });
    ranges.collect()
}

fn carrying_assignments(bytecode: &Bytecode) -> Vec<bool> {
    let mut open = Vec::new();
    let carries = bytecode.iter().map(|(offset, op)| {
        match op {
            Op::LoopHeader => open.push(slots_in_scope(bytecode, bytecode.scope_at(offset))),
            Op::JumpLoop(_) => drop(open.pop()),
            _ => {}
        }
        matches!((op, open.last()), (Op::SetLocal(slot), Some(slots)) if slots.contains(slot))
    });
    carries.collect()
}

fn assigned_in_loops(bytecode: &Bytecode) -> FxHashMap<BytecodeOffset, SlotSet> {
    let mut assigned = FxHashMap::default();
    let mut open: Vec<SlotSet> = Vec::new();
    for &op in &bytecode.ops {
        match (op, open.last_mut()) {
            (Op::LoopHeader, _) => open.push(SlotSet::empty(bytecode)),
            (Op::SetLocal(slot), Some(slots)) => slots.set(slot, true),
            (Op::PushContext(_) | Op::PopContext, Some(slots)) => slots.set(Slot::CONTEXT, true),
            (Op::JumpLoop(header), _) => {
                let slots = open.pop().expect("loops nest");
                if let Some(outer) = open.last_mut() {
                    outer.add_all(&slots);
                }
                assigned.insert(header, slots);
            }
            _ => {}
        }
    }
    assigned
}
