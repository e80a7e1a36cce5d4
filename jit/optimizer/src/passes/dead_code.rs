//! Removes nodes and phis that nothing needs.
//!
//! A guard stays even if its value is unused, so that lean code deoptimizes where observable code does.

use crate::graph::{Freedom, Graph, StateWalk};

pub fn run(graph: &mut Graph) {
    let mut live = vec![false; graph.node_count()];
    let mut walk = StateWalk::new(graph);
    let nodes = graph
        .order
        .iter()
        .flat_map(|&block| graph[block].nodes.iter().copied());
    let mut work: Vec<_> = nodes
        .filter(|&id| graph[id].state.is_some() || graph[id].op.effects().freedom == Freedom::Fixed)
        .collect();
    work.iter().for_each(|id| live[id.index()] = true);
    while let Some(id) = work.pop() {
        let mut mark = |value: crate::graph::NodeId| {
            if !std::mem::replace(&mut live[value.index()], true) {
                work.push(value);
            }
        };
        graph[id].inputs.iter().copied().for_each(&mut mark);
        walk.visit(graph, graph[id].state, mark);
    }
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        graph[block].phis.retain(|id| live[id.index()]);
        graph[block].nodes.retain(|id| live[id.index()]);
    }
}
