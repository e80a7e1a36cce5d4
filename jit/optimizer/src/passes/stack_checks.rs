//! Removes the comparisons with the stack limit that lean code can do without. They also serve interrupts.
//!
//! Code that calls no script cannot be part of a recursion, and an innermost loop with a small constant count ends soon.
//! Every other loop stays interruptible. Observable code keeps all, since it must stop at any given tick.

use super::counting::CountedLoop;
use crate::graph::{Cfg, Graph, LoopId, Op, Writes};

const MOST_ITERATIONS: i64 = 1024;

pub fn run(graph: &mut Graph, observable: bool) {
    if observable {
        return;
    }
    let mut nodes = graph.order.iter().flat_map(|&block| &graph[block].nodes);
    graph.is_leaf = nodes.all(|&id| graph[id].op.effects().writes != Writes::Everything);
    let cfg = Cfg::of(graph);
    let mut is_innermost = vec![true; cfg.loops.len()];
    let parents = cfg.loops.iter().filter_map(|inner| inner.parent);
    parents.for_each(|parent| is_innermost[parent.index()] = false);
    for index in (0..cfg.loops.len()).filter(|&index| is_innermost[index]) {
        let iterations = CountedLoop::of(graph, &cfg, LoopId(index as u32)).and_then(|it| {
            let [first, limit] = [graph.bits32(it.first)?, graph.bits32(it.limit)?].map(i64::from);
            Some(limit + i64::from(it.slack) - first + 1)
        });
        if iterations.is_some_and(|count| count <= MOST_ITERATIONS) {
            let back_edge = graph[cfg.loops[index].header].predecessors[1];
            let mut nodes = std::mem::take(&mut graph[back_edge].nodes);
            nodes.retain(|&id| graph[id].op != Op::Poll);
            graph[back_edge].nodes = nodes;
        }
    }
}
