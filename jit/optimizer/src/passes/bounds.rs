//! Replaces the bounds checks of a counted loop by checks of the counter's two ends, before the loop.
//!
//! Only a check that every iteration makes is hoisted, and only if the loop has no other way out. So the new guards fail
//! when the old one was going to.

use hotstep_records::DeoptReason;

use super::counting::{CountedLoop, split_checked};
use crate::graph::{
    BlockId, Cfg, Checks, Graph, Int32Op, LoopId, Motion, NodeId, Op, Relation, Test,
};
use rustc_hash::FxHashMap;

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let ids = (0..cfg.loops.len() as u32).map(LoopId);
    let loops: Vec<_> = ids.map(|id| CountedLoop::of(graph, &cfg, id)).collect();
    if loops.iter().all(Option::is_none) {
        return;
    }
    let leaves_early = early_exits(graph, &cfg, &loops);
    let mut hoisted = FxHashMap::default();
    for block in graph.order.clone() {
        let Some(id) = cfg.innermost_loop(block) else {
            continue;
        };
        let Some(counted) = &loops[id.index()] else {
            continue;
        };
        let header = cfg.loops[id.index()].header;
        let may_hoist =
            !leaves_early[id.index()] && cfg.dominates(block, graph[header].predecessors[1]);
        if !cfg.dominates(counted.body, block) {
            continue;
        }
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&check| {
            let node = &graph[check];
            if node.op != Op::CheckBounds || node.motion == Motion::Proven {
                return true;
            }
            let (index, length) = (node.inputs[0], node.inputs[1]);
            let (counter, offset) = split_checked(graph, index);
            if counter != counted.counter || cfg.is_in_loop(graph[length].block, id) {
                return true;
            }
            // What must hold before the loop, each as `low + gap <= high`.
            let ends = [
                (graph.int32(-offset), 0, counted.first),
                (counted.limit, counted.slack + offset + 1, length),
            ];
            let answers = ends.map(|(low, gap, high)| is_at_most(graph, low, gap, high));
            let may_move = may_hoist && graph[check].motion == Motion::Allowed;
            if !answers.iter().all(|answer| answer.unwrap_or(may_move)) {
                return true;
            }
            for (end, _) in ends.into_iter().zip(answers).filter(|it| it.1.is_none()) {
                let entry = hoisted.entry((header, end));
                entry.or_insert_with(|| guard_before(graph, header, check, end));
            }
            graph.replace(check, index);
            graph.keep_as_proof(check)
        });
        graph[block].nodes = nodes;
    }
    graph.apply_replacements();
}

/// By loop: whether it can be left before its limit, other than by a deopt.
fn early_exits(graph: &Graph, cfg: &Cfg, loops: &[Option<CountedLoop>]) -> Vec<bool> {
    let mut leaves_early = vec![false; loops.len()];
    for &block in &graph.order {
        for &next in &graph[block].successors {
            let left = cfg.loops_around(block);
            for id in left.take_while(|&id| !cfg.is_in_loop(next, id)) {
                let is_usual = loops[id.index()].as_ref().is_some_and(|it| it.exit == next);
                let deopts = matches!(graph[graph.terminator(next)].op, Op::Exit(_));
                leaves_early[id.index()] |= !is_usual && !deopts;
            }
        }
    }
    leaves_early
}

/// Whether `low + gap <= high`, if that is certain.
fn is_at_most(graph: &Graph, low: NodeId, gap: i32, high: NodeId) -> Option<bool> {
    let (base, offset) = split_checked(graph, low);
    if base == high {
        return Some(offset + gap <= 0);
    }
    let [low, high] = [graph.bits32(low)?, graph.bits32(high)?].map(i64::from);
    Some(low + i64::from(gap) <= high)
}

fn guard_before(
    graph: &mut Graph,
    header: BlockId,
    check: NodeId,
    (low, gap, high): (NodeId, i32, NodeId),
) {
    let (preheader, origin) = (graph[header].predecessors[0], graph[check].origin);
    let mut inputs = [low, high];
    // The gap is taken from one side. A length cannot wrap then, and a limit that does makes the guard fail.
    if gap != 0 {
        let side = usize::from(gap > 0);
        let operands = [inputs[side], graph.int32(gap.abs())];
        let op = Op::Int32(Int32Op::Subtract, Checks::NONE);
        inputs[side] = graph.new_node(op, &operands, preheader, origin);
        graph.append(preheader, inputs[side]);
    }
    let in_order = Test::Int32(Relation::LessOrEqual).is(true);
    let op = Op::Check(in_order, DeoptReason::OutOfBounds);
    let guard = graph.new_node(op, &inputs, preheader, origin);
    (graph[guard].state, graph[guard].motion) = (graph[header].entry_state, Motion::Hoisted);
    graph.append(preheader, guard);
}
