//! Keeps the true value of a number for frame states, once the code computes only its low bits or drops its zero's sign.
//!
//! A state gets a recipe. A phi that only states need cannot take one, so it gets the same computation in doubles, made
//! only when the result is seen to differ. That
//! way a variable that is live only for the debugger costs no guard that lean code is without.

use hotstep_codegen::MathFunction;
use hotstep_records::{Arithmetic, Representation};
use rustc_hash::FxHashMap;

use crate::graph::{Accept, BlockId, DoubleOp, Graph, Inputs, Int32Op, NodeId, Op, Relation, Test};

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
    let mut added = FxHashMap::<BlockId, Vec<BlockId>>::default();
    let mut origins = FxHashMap::default();
    for &phi in held_phis {
        for index in 0..graph[phi].inputs.len() {
            let value = source(graph, graph[phi].inputs[index]);
            let from = graph[graph[phi].block].predecessors[index];
            graph[phi].inputs[index] = match true_values.get(&value) {
                Some(&recipe) => match doubts(graph, value, &true_values) {
                    Some(doubts) => {
                        let first = *origins.get(&from).unwrap_or(&from);
                        let blocks = added.entry(first).or_default();
                        let (result, last) =
                            compute_if(graph, &doubts, [value, recipe], from, blocks);
                        origins.insert(last, first);
                        result
                    }
                    None => compute(graph, recipe, from, &mut FxHashMap::default()),
                },
                None => value,
            };
        }
    }
    let order = std::mem::take(&mut graph.order).into_iter();
    let with_added = |block| {
        [block]
            .into_iter()
            .chain(added.remove(&block).unwrap_or_default())
    };
    graph.order = order.flat_map(with_added).collect();
    super::representation::run(graph);
}

/// Tests of which one holds whenever an int32 differs from its true value, if a few such will do.
fn doubts(
    graph: &mut Graph,
    value: NodeId,
    true_values: &FxHashMap<NodeId, NodeId>,
) -> Option<Vec<(Test, [NodeId; 2])>> {
    const MOST_STEPS: usize = 16;
    let (mut doubts, mut steps, mut next) = (Vec::new(), vec![value], 0);
    let mut may_be_minus_zero = false;
    while let Some(&step) = steps.get(next).filter(|_| steps.len() <= MOST_STEPS) {
        let (Op::Int32(operator, _), &[left, right]) = (graph[step].op, &graph[step].inputs[..])
        else {
            return None;
        };
        match operator {
            Int32Op::Add | Int32Op::Subtract => {
                let subtracts = operator == Int32Op::Subtract;
                doubts.push((Test::Overflows { subtracts }, [left, right]));
            }
            _ => may_be_minus_zero = true,
        }
        steps.extend(
            [left, right]
                .into_iter()
                .filter(|it| true_values.contains_key(it)),
        );
        next += 1;
    }
    if may_be_minus_zero {
        doubts.push((Test::Int32(Relation::Equal), [value, graph.int32(0)]));
    }
    (next == steps.len()).then_some(doubts)
}

/// Goes on from a block that ends with a `Goto`: to the recipe if there is a doubt, and else to the value. Gives their
/// phi, and its block, which then ends with that `Goto`.
fn compute_if(
    graph: &mut Graph,
    doubts: &[(Test, [NodeId; 2])],
    [value, recipe]: [NodeId; 2],
    mut from: BlockId,
    added: &mut Vec<BlockId>,
) -> (NodeId, BlockId) {
    let (origin, frequency) = (graph[graph.terminator(from)].origin, graph[from].frequency);
    let (first, target) = (from, graph[from].successors.remove(0));
    let mut new_block = |graph: &mut Graph, predecessors: &[BlockId], cold: bool| {
        let block = graph.new_block();
        let goto = graph.new_node(Op::Goto, &[], block, origin);
        graph[block].nodes.push(goto);
        (graph[block].frequency, graph[block].cold) = (frequency, cold || graph[first].cold);
        predecessors
            .iter()
            .for_each(|&from| graph.link(from, block));
        added.push(block);
        block
    };
    let mut doubtful = Vec::new();
    for &(test, inputs) in doubts {
        let branch = graph.terminator(from);
        graph[branch].op = Op::Branch(test.is(true));
        graph[branch].inputs = Inputs::from_slice(&inputs);
        doubtful.push(new_block(graph, &[from], true));
        from = new_block(graph, &[from], false);
    }
    let slow = new_block(graph, &doubtful, true);
    let exact = compute(graph, recipe, slow, &mut FxHashMap::default());
    let last = new_block(graph, &[from, slow], false);
    let phi = graph.new_node(Op::Phi, &[value, exact], last, origin);
    graph[last].phis.push(phi);
    graph[last].successors.push(target);
    let edge = graph[target]
        .predecessors
        .iter_mut()
        .find(|it| **it == first);
    *edge.expect("the jump's edge") = last;
    (phi, last)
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
