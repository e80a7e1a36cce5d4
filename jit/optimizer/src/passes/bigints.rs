//! Removes the BigInts that only frame states hold. The builder has taken from their words all that the code needs.
//!
//! Each node stays where the states name it, but leaves its block, and tells their reader how to make the number.

use hotstep_codegen::Helper;
use hotstep_records::WideOp;

use crate::graph::{Graph, NodeId, Op};

fn makes_bigint(op: Op) -> bool {
    matches!(op, Op::NewBigInt { .. } | Op::Helper(Helper::WideBigInt))
}

pub fn run(graph: &mut Graph) {
    let placed = || {
        let blocks = graph.order.iter().map(|&block| &graph[block]);
        blocks.flat_map(|block| block.phis.iter().chain(&block.nodes).copied())
    };
    let made: Vec<NodeId> = placed().filter(|&id| makes_bigint(graph[id].op)).collect();
    if made.is_empty() {
        return;
    }
    // The reader tells one call's `arguments` from the next by the bits of their values.
    let arguments = (0..graph.node_count() as u32)
        .map(NodeId)
        .filter(|&id| matches!(graph[id].op, Op::Arguments { .. }));
    let others = placed().filter(|&id| !makes_bigint(graph[id].op));
    let mut work: Vec<NodeId> = others.chain(arguments).collect();
    let mut is_used = vec![false; graph.node_count()];
    while let Some(user) = work.pop() {
        for &input in &graph[user].inputs {
            if makes_bigint(graph[input].op)
                && !std::mem::replace(&mut is_used[input.index()], true)
            {
                work.push(input);
            }
        }
    }
    for id in made.into_iter().filter(|id| !is_used[id.index()]) {
        graph[id].op = match graph[id].op {
            Op::NewBigInt { is_signed } => Op::RemovedBigInt { is_signed },
            _ => {
                let operator = graph.wide_operator(id).expect("it is one or the other");
                graph[id].inputs.truncate(2);
                Op::RemovedWideBigInt(operator)
            }
        };
    }
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&id| !graph[id].op.is_floating());
        graph[block].nodes = nodes;
    }
}

impl Graph {
    /// What a call of [`Helper::WideBigInt`] computes.
    pub fn wide_operator(&self, id: NodeId) -> Option<WideOp> {
        if self[id].op != Op::Helper(Helper::WideBigInt) {
            return None;
        }
        Some(WideOp::ALL[self.value(self[id].inputs[2])?.as_int32()? as usize])
    }
}
