//! Removes nodes and phis that nothing needs.
//!
//! A guard stays even if its value is unused, so that lean code deoptimizes where observable code does.

use crate::graph::{Freedom, Graph, Motion, NodeId, StateWalk};

pub fn run(graph: &mut Graph) {
    sweep(graph, false);
}

/// For a time at which a guard may yet be hoisted, and so take the state in which its loop is entered.
pub fn run_early(graph: &mut Graph) {
    sweep(graph, true);
}

fn sweep(graph: &mut Graph, keeps_entry_states: bool) {
    let mut live = vec![false; graph.node_count()];
    let mut walk = StateWalk::new(graph);
    let mut work = Vec::new();
    let mut mark = |work: &mut Vec<NodeId>, value: NodeId| {
        if !std::mem::replace(&mut live[value.index()], true) {
            work.push(value);
        }
    };
    for &block in &graph.order {
        let entry_state = graph[block].entry_state.filter(|_| keeps_entry_states);
        walk.visit(graph, entry_state, |value| mark(&mut work, value));
        for &id in &graph[block].nodes {
            let node = &graph[id];
            let is_guard = node.state.is_some() || node.motion == Motion::Proven;
            if is_guard || node.op.effects().freedom == Freedom::Fixed {
                mark(&mut work, id);
            }
        }
    }
    while let Some(id) = work.pop() {
        (graph[id].inputs.iter()).for_each(|&input| mark(&mut work, input));
        walk.visit(graph, graph[id].state, |value| mark(&mut work, value));
    }
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        graph[block].phis.retain(|id| live[id.index()]);
        graph[block].nodes.retain(|id| live[id.index()]);
    }
}
