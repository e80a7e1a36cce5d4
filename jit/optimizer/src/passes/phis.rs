//! Removes redundant phis: those whose inputs are all one value, or the phi itself.

use crate::graph::{Graph, NodeId};

pub fn run(graph: &mut Graph) {
    // Each round settles one more level of nested loops.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for position in 0..graph.order.len() {
            let block = graph.order[position];
            let mut phis = std::mem::take(&mut graph[block].phis);
            phis.retain(|&phi| {
                graph.resolve_inputs(phi);
                let Some(value) = sole_input(graph, phi) else {
                    return true;
                };
                graph.replace(phi, value);
                changed = true;
                false
            });
            graph[block].phis = phis;
        }
    }
    graph.apply_replacements();
}

fn sole_input(graph: &Graph, phi: NodeId) -> Option<NodeId> {
    let mut others = graph[phi]
        .inputs
        .iter()
        .copied()
        .filter(|&input| input != phi);
    let first = others.next()?;
    others.all(|input| input == first).then_some(first)
}
