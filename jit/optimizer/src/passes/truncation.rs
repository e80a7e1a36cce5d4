//! Computes in 32 bits what is only used in 32 bits, and drops the guards that no use can tell from their absence.
//!
//! First, a truncation of a double that was computed from integers is replaced by the same computation on int32s. The
//! double stays if anything else needs it. Then a backward pass finds how much of each int32 result is needed. A frame
//! state needs the true value, but can have it computed again from the operands. So a stop site, whose state holds more
//! than any in lean code, does not bring back a guard that lean code is without.

use hotstep_codegen::MathFunction;
use hotstep_records::Representation;

use super::true_values;
use crate::graph::{
    Accept, Checks, DoubleOp, Freedom, Graph, Inputs, Int32Op, NodeId, Op, StateWalk,
};

pub fn run(graph: &mut Graph) {
    narrow_doubles(graph);
    relax_guards(graph);
}

/// A double is exact up to here.
const EXACT_BITS: u32 = 53;
/// How many doubles one truncation may look through.
const MOST_TERMS: u32 = 24;

fn narrow_doubles(graph: &mut Graph) {
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        let mut nodes = Vec::with_capacity(graph[block].nodes.len());
        for id in std::mem::take(&mut graph[block].nodes) {
            let narrow = match graph[id].op {
                Op::Truncate(_) => {
                    let double = graph[id].inputs[0];
                    Narrowing {
                        graph,
                        user: id,
                        nodes: &mut nodes,
                    }
                    .truncate(double)
                }
                _ => None,
            };
            match narrow {
                Some(narrow) => graph.replace(id, narrow),
                None => nodes.push(id),
            }
        }
        graph[block].nodes = nodes;
    }
    graph.apply_replacements();
}

struct Narrowing<'a> {
    graph: &'a mut Graph,
    user: NodeId,
    nodes: &'a mut Vec<NodeId>,
}

impl Narrowing<'_> {
    fn truncate(&mut self, double: NodeId) -> Option<NodeId> {
        let (signed, unsigned) = match self.graph[double].op {
            Op::Double(DoubleOp::Divide) => (Int32Op::Divide, Int32Op::DivideUnsigned),
            Op::Math(MathFunction::Remainder) => (Int32Op::Remainder, Int32Op::RemainderUnsigned),
            Op::Double(_) => {
                self.magnitude(double, &mut { MOST_TERMS })?;
                return Some(self.low_bits(double));
            }
            _ => return None,
        };
        let inputs = self.graph[double].inputs.clone();
        [
            (Representation::Int32, signed),
            (Representation::Uint32, unsigned),
        ]
        .into_iter()
        .find_map(|(representation, operator)| {
            let left = self.graph.narrowed(inputs[0], representation)?;
            let right = self.graph.narrowed(inputs[1], representation)?;
            Some(self.add(operator, left, right))
        })
    }

    fn integer(&mut self, double: NodeId) -> Option<NodeId> {
        [Representation::Int32, Representation::Uint32]
            .into_iter()
            .find_map(|representation| self.graph.narrowed(double, representation))
    }

    /// If a double is a whole number that was computed without rounding, how many bits it may have.
    fn magnitude(&mut self, double: NodeId, budget: &mut u32) -> Option<u32> {
        *budget = budget.checked_sub(1)?;
        if self.integer(double).is_some() {
            let constant = self
                .graph
                .bits(double)
                .map(|bits| f64::from_bits(bits).abs() as u32);
            return Some(constant.map_or(32, |n| 32 - n.leading_zeros()));
        }
        let Op::Double(
            operator @ (DoubleOp::Add | DoubleOp::Subtract | DoubleOp::Multiply | DoubleOp::Negate),
        ) = self.graph[double].op
        else {
            return None;
        };
        let inputs = self.graph[double].inputs.clone();
        let left = self.magnitude(inputs[0], budget)?;
        let bits = match operator {
            DoubleOp::Negate => left,
            DoubleOp::Multiply => left + self.magnitude(inputs[1], budget)?,
            _ => left.max(self.magnitude(inputs[1], budget)?) + 1,
        };
        (bits <= EXACT_BITS).then_some(bits)
    }

    fn low_bits(&mut self, double: NodeId) -> NodeId {
        if let Some(integer) = self.integer(double) {
            return integer;
        }
        let (op, inputs) = (self.graph[double].op, self.graph[double].inputs.clone());
        let left = self.low_bits(inputs[0]);
        if op == Op::Double(DoubleOp::Negate) {
            let zero = self.graph.int32(0);
            return self.add(Int32Op::Subtract, zero, left);
        }
        let right = self.low_bits(inputs[1]);
        let operator = match op {
            Op::Double(DoubleOp::Add) => Int32Op::Add,
            Op::Double(DoubleOp::Subtract) => Int32Op::Subtract,
            _ => Int32Op::Multiply,
        };
        self.add(operator, left, right)
    }

    fn add(&mut self, operator: Int32Op, left: NodeId, right: NodeId) -> NodeId {
        let (mut op, mut inputs) = (
            Op::Int32(operator, Checks::NONE),
            Inputs::from_slice(&[left, right]),
        );
        self.graph
            .simplify(&mut op, &mut inputs)
            .unwrap_or_else(|| {
                let (block, origin) = (self.graph[self.user].block, self.graph[self.user].origin);
                let id = self.graph.new_node(op, &inputs, block, origin);
                self.nodes.push(id);
                id
            })
    }
}

/// A longer chain of wrapping sums could pass 2^53, where JavaScript rounds.
const LONGEST_CHAIN: u8 = 16;

/// How much of a number its uses need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    LowBits,
    AllButZeroSign,
    All,
}

fn relax_guards(graph: &mut Graph) {
    let mut needs = vec![Need::Nothing; graph.node_count()];
    let mut is_held = vec![false; graph.node_count()];
    for &value in &graph.carried {
        needs[true_values::source(graph, graph.resolve(value)).index()] = Need::All;
    }
    let (used_phis, held_phis) = true_values::partition_phis(graph);
    for &input in used_phis.iter().flat_map(|&phi| &graph[phi].inputs) {
        needs[input.index()] = Need::All;
    }
    for &input in held_phis.iter().flat_map(|&phi| &graph[phi].inputs) {
        let source = true_values::source(graph, input);
        is_held[source.index()] = true;
    }
    let mut depths = vec![0; graph.node_count()];
    let mut recipes = Vec::new();
    let mut walk = StateWalk::new(graph);
    for position in (0..graph.order.len()).rev() {
        let block = graph.order[position];
        for at in (0..graph[block].nodes.len()).rev() {
            let id = graph[block].nodes[at];
            let (op, inputs, depth) = (graph[id].op, graph[id].inputs.clone(), depths[id.index()]);
            let mut need = if depth < LONGEST_CHAIN {
                needs[id.index()]
            } else {
                Need::All
            };
            match relaxed(graph, id, need) {
                Some(relaxed) => {
                    graph.set_op(id, relaxed);
                    for input in &inputs {
                        is_held[input.index()] |= is_held[id.index()];
                        depths[input.index()] = depths[input.index()].max(depth + 1);
                    }
                    recipes.extend(is_held[id.index()].then_some((id, op)));
                }
                None if is_held[id.index()] => need = Need::All,
                None => {}
            }
            let node = &graph[id];
            if need == Need::Nothing
                && node.state.is_none()
                && node.op.effects().freedom != Freedom::Fixed
            {
                continue;
            }
            for (index, input) in inputs.iter().enumerate() {
                needs[input.index()] = needs[input.index()].max(input_need(graph, id, index, need));
            }
            walk.visit(graph, node.state, |value| {
                graph.visit_held(value, &mut |held| is_held[held.index()] = true)
            });
        }
    }
    true_values::hold(graph, &recipes, &held_phis);
}

/// The node's operation without the guards that its uses do not need, if it has any.
fn relaxed(graph: &Graph, id: NodeId, need: Need) -> Option<Op> {
    let ignores_zero_sign = matches!(need, Need::LowBits | Need::AllButZeroSign);
    let op = match graph[id].op {
        Op::Int32(operator @ (Int32Op::Add | Int32Op::Subtract), _) if need == Need::LowBits => {
            Op::Int32(operator, Checks::NONE)
        }
        Op::Int32(operator, checks) if ignores_zero_sign => Op::Int32(
            operator,
            Checks {
                minus_zero: false,
                ..checks
            },
        ),
        // That an unsigned result fits in an int32 is a choice of representation, so an unused one is no guard to keep.
        Op::ToInt32 {
            is_result: true, ..
        } if need <= Need::LowBits
            && graph[graph[id].inputs[0]].representation == Representation::Uint32 =>
        {
            Op::Truncate(Accept::Numbers)
        }
        Op::ToInt32 {
            is_result: true, ..
        } if ignores_zero_sign => Op::ToInt32 {
            minus_zero: false,
            is_result: true,
        },
        _ => return None,
    };
    (op != graph[id].op).then_some(op)
}

/// What a node needs of one input, given what is needed of the node.
fn input_need(graph: &Graph, id: NodeId, index: usize, need: Need) -> Need {
    use Int32Op::*;
    let node = &graph[id];
    let sign_is_ignored = matches!(need, Need::LowBits | Need::AllButZeroSign);
    let may_be_minus_zero = |input: NodeId| {
        matches!(
            graph[input].op,
            Op::Int32(Add | Subtract | Multiply | Divide | Remainder, _)
                | Op::ToInt32 {
                    is_result: true,
                    ..
                }
        )
    };
    match node.op {
        Op::Int32(
            And | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateRight
            | LeadingZeros,
            _,
        )
        | Op::Int32(Add | Subtract | Multiply, Checks::NONE) => Need::LowBits,
        Op::StoreElement { kind: Some(_), .. }
            if index == 3 && graph[node.inputs[3]].representation != Representation::Double =>
        {
            Need::LowBits
        }
        Op::Int32(Add | Subtract | Multiply, _) if sign_is_ignored => Need::AllButZeroSign,
        // A sum is -0 only if both terms are, and a difference only if its left is.
        Op::Int32(Add | Subtract, _) if index == 1 => Need::AllButZeroSign,
        Op::Int32(Add, _) if !may_be_minus_zero(node.inputs[1]) => Need::AllButZeroSign,
        Op::CheckBounds | Op::Switch(_) => Need::AllButZeroSign,
        op if op.condition().is_some() => Need::AllButZeroSign,
        _ => Need::All,
    }
}
