//! Escape analysis: an object, array, context or closure that only this code ever looks into is not allocated.
//!
//! Its fields become values, with phis where paths meet. A frame state still names the object, and lists what it holds
//! at that point, so that the frame reader can make it. A cell that is stored in another on only some paths is left for
//! the next round, by when that one is gone.

mod rewrite;
mod uses;

use super::{Pass, dead_code, numbering, representation};
use crate::graph::{Graph, Op};

/// What one round folds may leave more for the next.
const MOST_ROUNDS: usize = 3;

pub fn run(graph: &mut Graph) {
    for _ in 0..MOST_ROUNDS {
        let mut nodes = graph.order.iter().flat_map(|&block| &graph[block].nodes);
        if !nodes.any(|&id| matches!(graph[id].op, Op::Allocate { .. })) {
            return;
        }
        // A phi that nothing needs would count as an escape.
        dead_code::run_early(graph);
        let objects = uses::Objects::of(graph);
        if objects.all.iter().all(|object| object.escapes) {
            return;
        }
        rewrite::run(graph, &objects);
        super::phis::run(graph);
        representation::run(graph);
        if graph.tuning.runs(Pass::Numbering) {
            numbering::run(graph);
        }
    }
}
