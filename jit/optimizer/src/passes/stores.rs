//! Removes the write barriers and shape stores that have no effect.
//!
//! A barrier is needless for a value that is no cell, and for an owner that was allocated since the collector could last
//! run. A shape is not stored if the next one replaces it before anything could look.

use crate::graph::{Freedom, Graph, Motion, NodeId, Op, Type};

pub fn run(graph: &mut Graph) {
    // By block: the cell that is certainly young at its end.
    let mut young_at_end = vec![None; graph.block_count()];
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        let incoming = graph[block]
            .predecessors
            .iter()
            .map(|from| young_at_end[from.index()]);
        let mut young = incoming
            .reduce(|a, b| if a == b { a } else { None })
            .flatten();
        let mut unseen_transition: Option<NodeId> = None;
        let mut overwritten = Vec::new();
        for at in 0..graph[block].nodes.len() {
            let id = graph[block].nodes[at];
            let node = &mut graph[id];
            let effects = node.op.effects();
            match &mut node.op {
                Op::Store { barrier, .. } | Op::StoreElement { barrier, .. } => {
                    let owner = node.inputs.get(2).unwrap_or(&node.inputs[0]);
                    *barrier &= node.known.intersects(Type::CELL) && young != Some(*owner);
                }
                Op::Transition { .. } => {
                    let object = node.inputs[0];
                    overwritten.extend(
                        unseen_transition
                            .replace(id)
                            .filter(|&earlier| graph[earlier].inputs[0] == object),
                    );
                }
                op => {
                    if effects.collects {
                        young = matches!(op, Op::Allocate { .. }).then_some(id);
                    }
                    if effects.collects
                        || effects.freedom != Freedom::Movable
                        || node.state.is_some()
                        || node.motion == Motion::Proven
                    {
                        unseen_transition = None;
                    }
                }
            }
        }
        graph[block]
            .nodes
            .retain(|id| overwritten.binary_search(id).is_err());
        young_at_end[block.index()] = young;
    }
}
