//! Recognizes loops that count up to a limit which they do not change.

use crate::graph::{BlockId, Cfg, Checks, Graph, Int32Op, LoopId, NodeId, Op, Relation, Test};

/// Small enough that no sum of a few overflows.
const LARGEST_OFFSET: u32 = 1 << 16;

pub struct CountedLoop {
    /// A phi of the header, which each iteration makes larger.
    pub counter: NodeId,
    pub first: NodeId,
    /// In the blocks that `body` dominates, `counter <= limit + slack`.
    pub limit: NodeId,
    pub slack: i32,
    pub body: BlockId,
    /// Where it goes once it has reached the limit.
    pub exit: BlockId,
}

/// A value as another plus a small constant, if `is_exact` accepts the checks of that addition.
pub fn split_offset(graph: &Graph, value: NodeId, is_exact: fn(Checks) -> bool) -> (NodeId, i32) {
    let node = &graph[value];
    let sign = match node.op {
        Op::Int32(Int32Op::Add, checks) if is_exact(checks) => 1,
        Op::Int32(Int32Op::Subtract, checks) if is_exact(checks) => -1,
        _ => return (value, 0),
    };
    match graph.bits32(node.inputs[1]) {
        Some(offset) if offset.unsigned_abs() < LARGEST_OFFSET => (node.inputs[0], sign * offset),
        _ => (value, 0),
    }
}

/// Likewise, for a sum that cannot have wrapped. A checked index is the index.
pub fn split_checked(graph: &Graph, mut value: NodeId) -> (NodeId, i32) {
    while graph[value].op == Op::CheckBounds {
        value = graph[value].inputs[0];
    }
    split_offset(graph, value, |checks| checks.exact)
}

impl CountedLoop {
    pub fn of(graph: &Graph, cfg: &Cfg, id: LoopId) -> Option<CountedLoop> {
        let header = cfg.loops[id.index()].header;
        let mut block = header;
        while let [next] = graph[block].successors[..]
            && graph[next].predecessors.len() == 1
        {
            block = next;
        }
        let branch = &graph[graph.terminator(block)];
        let (Op::Branch(condition), &[yes, no]) = (branch.op, &graph[block].successors[..]) else {
            return None;
        };
        let (body, exit) = if cfg.is_in_loop(yes, id) {
            (yes, no)
        } else {
            (no, yes)
        };
        let holds = condition.sense == (body == yes);
        let is_strict = match condition.test {
            Test::Int32(Relation::Less) => holds,
            Test::Int32(Relation::LessOrEqual) => !holds,
            _ => return None,
        };
        let [compared, limit] = [!holds, holds].map(|side| branch.inputs[usize::from(side)]);
        let (counter, offset) = split_checked(graph, compared);
        let phi = &graph[counter];
        if phi.op != Op::Phi || phi.block != header {
            return None;
        }
        let (base, step) = split_checked(graph, phi.inputs[1]);
        let is_inside = |block| cfg.is_in_loop(block, id);
        let counts = base == counter && step > 0;
        (counts && !is_inside(exit) && !is_inside(graph[limit].block)).then_some(CountedLoop {
            counter,
            first: phi.inputs[0],
            limit,
            slack: -offset - i32::from(is_strict),
            body,
            exit,
        })
    }
}
