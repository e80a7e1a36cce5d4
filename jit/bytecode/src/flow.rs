//! A function's basic blocks and stack depths, found in one forward pass that also checks the bytecode's promises.

use crate::{Bytecode, BytecodeOffset, Op};

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Flow {
    depths: Vec<u32>,
    /// The first operation of each reachable block, in order. A block's number is its index here.
    pub block_starts: Vec<BytecodeOffset>,
    pub max_depth: u32,
}

impl Flow {
    pub fn of(bytecode: &Bytecode) -> Flow {
        let mut depths = vec![UNREACHABLE; bytecode.ops.len()];
        let mut starts_block = vec![false; bytecode.ops.len()];
        for start in bytecode
            .handlers
            .iter()
            .map(|handler| handler.target.index())
            .chain([0])
        {
            (depths[start], starts_block[start]) = (0, true);
        }
        let mut flow = Flow {
            depths: Vec::new(),
            block_starts: Vec::new(),
            max_depth: 0,
        };
        for (offset, op) in bytecode.iter() {
            let before = depths[offset.index()];
            if before == UNREACHABLE {
                continue;
            }
            if starts_block[offset.index()] || op == Op::LoopHeader {
                flow.block_starts.push(offset);
            }
            let (pops, pushes) = op.stack_effect();
            assert!(before >= pops, "{op:?} at {offset:?} pops too much");
            assert!(
                before == 0 || !(op.is_stop_point() || op == Op::LoopHeader),
                "{op:?} at {offset:?} has a stack"
            );
            let after = before - pops + pushes;
            flow.max_depth = flow.max_depth.max(after);
            let mut jumps = false;
            for to in bytecode.jump_targets(op) {
                assert_eq!(
                    to <= offset,
                    matches!(op, Op::JumpLoop(_)),
                    "{op:?} at {offset:?} goes the wrong way"
                );
                join(&mut depths[to.index()], after);
                (starts_block[to.index()], jumps) = (true, true);
            }
            if op.falls_through() {
                join(&mut depths[offset.next().index()], after);
                starts_block[offset.next().index()] |= jumps;
            }
        }
        Flow { depths, ..flow }
    }

    /// The depth of the expression stack before an operation, unless nothing reaches it.
    pub fn depth(&self, offset: BytecodeOffset) -> Option<u32> {
        Some(self.depths[offset.index()]).filter(|&depth| depth != UNREACHABLE)
    }

    /// The number of the block that holds a reachable operation.
    pub fn block_of(&self, offset: BytecodeOffset) -> usize {
        self.block_starts.partition_point(|&start| start <= offset) - 1
    }

    pub fn starts_block(&self, offset: BytecodeOffset) -> bool {
        self.block_starts.binary_search(&offset).is_ok()
    }

    /// Whether this is a conditional jump that the baseline fuses with the test before it.
    /// Baseline code can be entered at every other reachable operation, but for `Catch`.
    pub fn is_fused_jump(&self, bytecode: &Bytecode, offset: BytecodeOffset) -> bool {
        matches!(bytecode.op(offset), Op::JumpIfTrue(_) | Op::JumpIfFalse(_))
            && bytecode.ops[offset.index() - 1].is_test()
            && !self.starts_block(offset)
    }
}

fn join(known: &mut u32, depth: u32) {
    assert!(
        *known == UNREACHABLE || *known == depth,
        "stack depths disagree at a join"
    );
    *known = depth;
}
