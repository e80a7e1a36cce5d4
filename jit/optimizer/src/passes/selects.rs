//! Turns a branch that only chooses between values into conditional selects, if it often goes either way.

use hotstep_records::Representation;

use crate::graph::{BlockId, Checks, Graph, Inputs, Int32Op, Op, Test};

/// A branch that takes one way less often than this is well predicted.
const LEAST_SHARE: f32 = 0.15;
/// Both ways are computed, and the comparison is made again for each select.
const MOST_NODES_IN_A_WAY: usize = 2;
const MOST_SELECTS: usize = 2;

pub fn run(graph: &mut Graph) {
    let mut has_changed = false;
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        if let Some(merge) = diamond(graph, block) {
            flatten(graph, block, merge);
            has_changed = true;
        }
    }
    if has_changed {
        graph.remove_unreachable_blocks();
    }
}

/// Where the two ways of a branch meet, if that is all that it takes to be replaced.
fn diamond(graph: &Graph, block: BlockId) -> Option<BlockId> {
    let Op::Branch(condition) = graph[graph.terminator(block)].op else {
        return None;
    };
    let is_comparison = matches!(
        condition.test,
        Test::Int32(_) | Test::Uint32(_) | Test::Double(_) | Test::SameBits
    );
    let [first, second] = [0, 1].map(|way: usize| {
        let way = &graph[graph[block].successors[way]];
        let (&last, nodes) = way.nodes.split_last()?;
        let is_cheap = nodes.len() <= MOST_NODES_IN_A_WAY
            && nodes.iter().all(|&id| is_harmless(graph[id].op))
            && way.phis.is_empty()
            && graph[last].op == Op::Goto;
        let is_common = !way.cold && way.frequency >= LEAST_SHARE * graph[block].frequency;
        (is_cheap && is_common).then(|| way.successors[0])
    });
    let merge = first.filter(|_| is_comparison && first == second)?;
    let phis = &graph[merge].phis;
    let fits = |&phi: &crate::graph::NodeId| graph[phi].representation != Representation::Double;
    (graph[merge].predecessors.len() == 2 && phis.len() <= MOST_SELECTS && phis.iter().all(fits))
        .then_some(merge)
}

fn is_harmless(op: Op) -> bool {
    use Int32Op::*;
    matches!(
        op,
        Op::Int32(
            Add | Subtract | And | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned,
            Checks::NONE
        )
    )
}

fn flatten(graph: &mut Graph, block: BlockId, merge: BlockId) {
    let (branch, ways) = (graph.terminator(block), graph[block].successors.clone());
    for &way in &ways {
        let count = graph[way].nodes.len() - 1;
        let nodes: Inputs = graph[way].nodes.drain(..count).collect();
        nodes.into_iter().for_each(|id| graph.append(block, id));
    }
    let condition = graph[branch].op.condition().expect("a branch");
    let compared = std::mem::take(&mut graph[branch].inputs);
    let is_crossed = graph[merge].predecessors[0] != ways[0];
    for phi in std::mem::take(&mut graph[merge].phis) {
        let origin = graph[branch].origin;
        let node = &mut graph[phi];
        if is_crossed {
            node.inputs.swap(0, 1);
        }
        node.inputs.insert_from_slice(0, &compared);
        (node.op, node.origin) = (Op::Select(condition), origin);
        graph.append(block, phi);
    }
    graph[branch].op = Op::Goto;
    graph[block].successors.clear();
    graph[merge].predecessors.clear();
    graph.link(block, merge);
}
