//! Chooses a representation and a type for each phi, then makes every change of representation explicit.
//!
//! A phi starts with no representation and rises through int32 and double to tagged, as its inputs demand. A tagged
//! input counts as a number if a guard has already converted it. So does one that enters a loop whose body checks the
//! phi to be a number: that guard is then made before the loop.

use hotstep_records::Representation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::{Accept, BlockId, Cfg, Graph, Inputs, Motion, NodeId, Op, Takes, Type};

const TO_INT32: Op = Op::ToInt32 {
    minus_zero: true,
    is_result: false,
};

struct Inference {
    cfg: Cfg,
    phis: Vec<NodeId>,
    /// By node. `None` is the bottom of the lattice.
    chosen: Vec<Option<Representation>>,
    /// The guards that convert each tagged value to the same number.
    conversions: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
    /// For a phi, a guard that it reaches and that may run early.
    expectations: FxHashMap<NodeId, NodeId>,
}

pub fn run(graph: &mut Graph) {
    unwrap_phi_inputs(graph);
    let mut inference = Inference {
        cfg: Cfg::of(graph),
        phis: graph
            .order
            .iter()
            .flat_map(|&block| graph[block].phis.iter().copied())
            .collect(),
        chosen: (0..graph.node_count() as u32)
            .map(|id| Some(graph[NodeId(id)].representation))
            .collect(),
        conversions: FxHashMap::default(),
        expectations: FxHashMap::default(),
    };
    inference.find_guards(graph);
    inference.choose(graph);
    inference.convert_phi_inputs(graph);
    box_inputs(graph);
}

/// After other passes, a phi may have inputs that were boxed for no one else. And a natural constant can be a uint32.
fn unwrap_phi_inputs(graph: &mut Graph) {
    for position in 0..graph.order.len() {
        for phi in graph[graph.order[position]].phis.clone() {
            let inputs = std::mem::take(&mut graph[phi].inputs).into_iter();
            let mut inputs: Inputs = inputs.map(|input| graph.unwrapped(input)).collect();
            if inputs
                .iter()
                .any(|&it| graph[it].representation == Representation::Uint32)
            {
                for input in &mut inputs {
                    let number = graph.value(*input).and_then(|value| value.as_number());
                    if let Some(n) =
                        number.filter(|&n| f64::from(n as u32).to_bits() == n.to_bits())
                    {
                        *input = graph.uint32(n as u32);
                    }
                }
            }
            graph[phi].inputs = inputs;
        }
    }
}

fn join(a: Representation, b: Representation) -> Representation {
    use Representation::*;
    match (a, b) {
        _ if a == b => a,
        (Int32 | Uint32 | Double, Int32 | Uint32 | Double) => Double,
        _ => Tagged,
    }
}

impl Inference {
    fn find_guards(&mut self, graph: &Graph) {
        let mut work = Vec::new();
        for &block in &graph.order {
            for &id in &graph[block].nodes {
                let node = &graph[id];
                if node.op != TO_INT32 && node.op != Op::ToDouble(Accept::Numbers) {
                    continue;
                }
                // Only a few are kept, so that looking through them takes constant time.
                let known = self.conversions.entry(node.inputs[0]).or_default();
                if known.len() < 8 {
                    known.push(id);
                }
                if node.motion == Motion::Allowed && node.state.is_some() && !graph[block].cold {
                    work.push((node.inputs[0], id));
                }
            }
        }
        // Guards for int32 come off the list first, and the first to reach a phi stays.
        work.sort_by_key(|&(_, guard)| graph[guard].op == TO_INT32);
        while let Some((value, guard)) = work.pop() {
            if graph[value].op == Op::Phi && !self.expectations.contains_key(&value) {
                self.expectations.insert(value, guard);
                work.extend(graph[value].inputs.iter().map(|&input| (input, guard)));
            }
        }
    }

    /// A guard that has made a number of a tagged value by the end of a block.
    fn converted(&self, graph: &Graph, value: NodeId, block: BlockId) -> Option<NodeId> {
        let guards = self.conversions.get(&value)?.iter().copied();
        guards
            .filter(|&guard| self.cfg.dominates(graph[guard].block, block))
            .min_by_key(|&guard| graph[guard].op != TO_INT32)
    }

    /// The guard to copy before a loop, for a phi's tagged input.
    fn speculation(&self, graph: &Graph, phi: NodeId, index: usize) -> Option<NodeId> {
        let enters_loop = index == 0 && self.cfg.loop_at(graph[phi].block).is_some();
        let may_be_number = graph[graph[phi].inputs[index]].ty.intersects(Type::NUMBER);
        self.expectations
            .get(&phi)
            .copied()
            .filter(|_| enters_loop && may_be_number)
    }

    fn choose(&mut self, graph: &mut Graph) {
        for &phi in &self.phis {
            let stays_boxed = !graph.tuning.runs(super::Pass::Representation)
                && graph[phi].representation == Representation::Tagged;
            self.chosen[phi.index()] = stays_boxed.then_some(Representation::Tagged);
            graph[phi].ty = Type::NONE;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &phi in &self.phis {
                let before = (self.chosen[phi.index()], graph[phi].ty);
                let (mut representation, mut ty) = before;
                for (index, &input) in graph[phi].inputs.iter().enumerate() {
                    ty = ty | graph[input].ty;
                    let Some(mut offered) = self.chosen[input.index()] else {
                        continue;
                    };
                    let from = graph[graph[phi].block].predecessors[index];
                    if offered == Representation::Tagged
                        && let Some(guard) = self
                            .converted(graph, input, from)
                            .or(self.speculation(graph, phi, index))
                    {
                        offered = graph[guard].representation;
                    }
                    representation =
                        Some(representation.map_or(offered, |so_far| join(so_far, offered)));
                }
                changed |= before != (representation, ty);
                (self.chosen[phi.index()], graph[phi].ty) = (representation, ty);
            }
        }
        for &phi in &self.phis {
            graph[phi].representation =
                self.chosen[phi.index()].expect("a value that reaches the phi");
        }
    }

    fn convert_phi_inputs(&self, graph: &mut Graph) {
        for &phi in &self.phis {
            let (block, representation) = (graph[phi].block, graph[phi].representation);
            for index in 0..graph[phi].inputs.len() {
                let (mut value, from) =
                    (graph[phi].inputs[index], graph[block].predecessors[index]);
                let mut op = match representation {
                    _ if graph[value].representation == representation => continue,
                    Representation::Tagged => Op::Box,
                    Representation::Int32 => TO_INT32,
                    _ => Op::ToDouble(Accept::Numbers),
                };
                if op != Op::Box && graph[value].representation == Representation::Tagged {
                    value = self.converted(graph, value, from).unwrap_or(value);
                }
                let mut inputs = Inputs::from_slice(&[value]);
                graph[phi].inputs[index] =
                    graph.simplify(&mut op, &mut inputs).unwrap_or_else(|| {
                        let change =
                            graph.new_node(op, &inputs, from, graph[graph.terminator(from)].origin);
                        if graph.can_fail(op, &inputs) {
                            let guard = self
                                .speculation(graph, phi, index)
                                .expect("a guard that justified the choice");
                            graph[change].origin = graph[guard].origin;
                            graph[change].state = graph[block].entry_state;
                            graph[change].motion = Motion::Hoisted;
                        }
                        graph.append(from, change);
                        change
                    });
            }
        }
        for &phi in &self.phis {
            match graph[phi].representation {
                Representation::Int32 | Representation::Uint32 | Representation::Double => {
                    graph[phi].ty = Type::NUMBER
                }
                _ => {}
            }
        }
    }
}

fn box_inputs(graph: &mut Graph) {
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        let old = std::mem::take(&mut graph[block].nodes);
        let mut nodes = Vec::with_capacity(old.len() + old.len() / 4);
        for id in old {
            graph.resolve_inputs(id);
            if is_needless_conversion(graph, id) {
                continue;
            }
            for index in 0..graph[id].inputs.len() {
                let input = graph[id].inputs[index];
                if graph[input].representation == Representation::Tagged
                    || graph[id].op.takes(index) != Takes::Tagged
                {
                    continue;
                }
                let mut inputs = Inputs::from_slice(&[input]);
                graph[id].inputs[index] =
                    graph
                        .simplify(&mut Op::Box, &mut inputs)
                        .unwrap_or_else(|| {
                            let boxed = graph.new_node(Op::Box, &inputs, block, graph[id].origin);
                            nodes.push(boxed);
                            boxed
                        });
            }
            nodes.push(id);
        }
        graph[block].nodes = nodes;
    }
    graph.apply_replacements();
}

/// A conversion's input may just have got another representation. If that leaves nothing to do, it is replaced.
fn is_needless_conversion(graph: &mut Graph, id: NodeId) -> bool {
    let mut op = graph[id].op;
    if op.takes(0) != Takes::Any {
        return false;
    }
    let mut inputs = std::mem::take(&mut graph[id].inputs);
    let same = graph.simplify(&mut op, &mut inputs);
    graph[id].inputs = inputs;
    graph.set_op(id, op);
    same.map(|same| graph.replace(id, same)).is_some()
}
