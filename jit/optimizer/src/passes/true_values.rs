//! Keeps the true value of a number for frame states, once the code computes only its low bits or drops its zero's sign.
//!
//! A state gets a recipe. A phi that only states need cannot take one, so it gets the same computation in doubles. That
//! way a variable that is live only for the debugger costs no guard that lean code is without.
//!
//! Around a loop that would be dear, half as much again in Octane's crypto. So a number that a variable takes into the
//! next iteration keeps its guards in both kinds of code: see [`Graph::carried`].

use hotstep_codegen::MathFunction;
use hotstep_records::{Arithmetic, Representation};
use rustc_hash::FxHashMap;

use crate::graph::{Accept, BlockId, DoubleOp, Graph, Inputs, Int32Op, NodeId, Op};

/// The integer that a value is, if it only changes that one's representation.
pub fn source(graph: &Graph, mut value: NodeId) -> NodeId {
    while is_widening(graph, value) {
        value = graph[value].inputs[0];
    }
    value
}

fn is_widening(graph: &Graph, id: NodeId) -> bool {
    let node = &graph[id];
    matches!(node.op, Op::Box | Op::ToDouble(_))
        && matches!(
            graph[node.inputs[0]].representation,
            Representation::Int32 | Representation::Uint32 | Representation::Double
        )
}

/// The phis that the code computes with, and those that at most frame states need.
pub fn partition_phis(graph: &Graph) -> (Vec<NodeId>, Vec<NodeId>) {
    let mut is_used = vec![false; graph.node_count()];
    let nodes = graph.order.iter().flat_map(|&block| &graph[block].nodes);
    let inputs = nodes
        .filter(|&&id| !is_widening(graph, id))
        .flat_map(|&id| &graph[id].inputs);
    let mut work: Vec<NodeId> = inputs.copied().collect();
    while let Some(value) = work.pop() {
        let value = source(graph, value);
        if graph[value].op == Op::Phi && !std::mem::replace(&mut is_used[value.index()], true) {
            work.extend(&graph[value].inputs);
        }
    }
    let phis = graph.order.iter().flat_map(|&block| &graph[block].phis);
    phis.partition(|phi| is_used[phi.index()])
}

/// Each of `relaxed`, which are last first and come with the operations that they had, may now differ from the true value.
pub fn hold(graph: &mut Graph, relaxed: &[(NodeId, Op)], held_phis: &[NodeId]) {
    let mut true_values = FxHashMap::default();
    for &(id, op) in relaxed.iter().rev() {
        let inputs: Inputs = (graph[id].inputs.iter())
            .map(|input| *true_values.get(input).unwrap_or(input))
            .collect();
        let operator = match op {
            Op::Int32(Int32Op::Add, _) => Arithmetic::Add,
            Op::Int32(Int32Op::Subtract, _) => Arithmetic::Subtract,
            Op::Int32(Int32Op::Multiply, _) => Arithmetic::Multiply,
            Op::Int32(Int32Op::Divide, _) => Arithmetic::Divide,
            Op::Int32(Int32Op::Remainder, _) => Arithmetic::Remainder,
            _ => {
                true_values.insert(id, inputs[0]);
                continue;
            }
        };
        let (block, origin) = (graph[id].block, graph[id].origin);
        true_values.insert(
            id,
            graph.new_node(Op::Recipe(operator), &inputs, block, origin),
        );
    }
    if true_values.is_empty() {
        return;
    }
    graph.replace_in_states(|value| *true_values.get(&value).unwrap_or(&value));
    let mut inputs = held_phis.iter().flat_map(|&phi| &graph[phi].inputs);
    if !inputs.any(|&input| true_values.contains_key(&source(graph, input))) {
        return;
    }
    let mut computed = FxHashMap::default();
    for &phi in held_phis {
        for index in 0..graph[phi].inputs.len() {
            let value = source(graph, graph[phi].inputs[index]);
            let from = graph[graph[phi].block].predecessors[index];
            graph[phi].inputs[index] = match true_values.get(&value) {
                Some(&recipe) => compute(graph, recipe, from, &mut computed),
                None => value,
            };
        }
    }
    super::representation::run(graph);
}

/// A recipe's value as a double, at the end of a block.
fn compute(
    graph: &mut Graph,
    value: NodeId,
    block: BlockId,
    computed: &mut FxHashMap<(NodeId, BlockId), NodeId>,
) -> NodeId {
    if let Some(&known) = computed.get(&(value, block)) {
        return known;
    }
    let (op, inputs) = match graph[value].op {
        Op::Recipe(operator) => {
            let op = match operator {
                Arithmetic::Add => Op::Double(DoubleOp::Add),
                Arithmetic::Subtract => Op::Double(DoubleOp::Subtract),
                Arithmetic::Multiply => Op::Double(DoubleOp::Multiply),
                Arithmetic::Divide => Op::Double(DoubleOp::Divide),
                Arithmetic::Remainder => Op::Math(MathFunction::Remainder),
            };
            let inputs = graph[value].inputs.clone().into_iter();
            (
                op,
                inputs
                    .map(|it| compute(graph, it, block, computed))
                    .collect(),
            )
        }
        _ if graph[value].representation == Representation::Double => return value,
        _ => (Op::ToDouble(Accept::Numbers), Inputs::from_slice(&[value])),
    };
    let double = graph.new_node(op, &inputs, block, graph[graph.terminator(block)].origin);
    graph.append(block, double);
    computed.insert((value, block), double);
    double
}
