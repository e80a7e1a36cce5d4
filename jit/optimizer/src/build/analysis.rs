//! What the builder must know of a function's bytecode ahead of time: which slots are live, and which each loop assigns.

use hotstep_bytecode::{Bytecode, BytecodeOffset, Flow, Op, Slot};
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
    /// By block: the slots that may be read before they are written. Empty if all slots count as live.
    live_in: Vec<SlotSet>,
    /// By operation: the slot that it gets or sets is dead after it.
    ends_life: Vec<bool>,
    /// By `LoopHeader`.
    assigned: FxHashMap<BytecodeOffset, SlotSet>,
}

impl Analysis {
    /// In observable code, no slot is ever dead.
    pub fn of(bytecode: &Bytecode, flow: &Flow, observable: bool) -> Analysis {
        let mut analysis = Analysis {
            block_started: vec![None; bytecode.ops.len()],
            live_in: Vec::new(),
            ends_life: vec![false; bytecode.ops.len()],
            assigned: assigned_in_loops(bytecode),
        };
        for (number, start) in (0..).zip(&flow.block_starts) {
            analysis.block_started[start.index()] = Some(number);
        }
        if !observable {
            analysis.live_in = vec![SlotSet::empty(bytecode); flow.block_starts.len()];
            let mut handlers = vec![None; bytecode.ops.len()];
            for handler in bytecode.handlers.iter().rev() {
                handlers[handler.start.index()..handler.end.index()].fill(Some(handler.target));
            }
            // Each round carries liveness around one more level of nested loops.
            while analysis.sweep(bytecode, flow, &handlers) && !analysis.assigned.is_empty() {}
        }
        analysis
    }

    /// One backward pass. Returns whether it found anything new.
    fn sweep(
        &mut self,
        bytecode: &Bytecode,
        flow: &Flow,
        handlers: &[Option<BytecodeOffset>],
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

    /// `None` if all slots are live.
    pub fn live_in(&self, block: usize) -> Option<&SlotSet> {
        self.live_in.get(block)
    }

    pub fn ends_life(&self, offset: BytecodeOffset) -> bool {
        self.ends_life[offset.index()]
    }

    pub fn is_assigned_in_loop(&self, header: BytecodeOffset) -> impl Fn(Slot) -> bool {
        let assigned = self.assigned.get(&header);
        move |slot| assigned.is_some_and(|assigned| assigned.contains(slot))
    }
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
