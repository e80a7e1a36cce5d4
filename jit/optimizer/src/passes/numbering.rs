//! Value numbering, with constant folding, load elimination, and removal of checks and branches whose answer is known.
//!
//! A guard that is certain to fail ends its block.
//!
//! It walks the dominator tree. Pure values, types and the answers of tests hold wherever their block dominates. What is
//! known of the heap flows along the edges instead, and a loop starts by forgetting what its body may change.

use hotstep_layout::{ShapeId, TypedArrayKind};
use hotstep_records::{DeoptReason, Representation};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Address, LoopEffects, Memory};
use crate::graph::{
    Accept, BlockId, Cfg, Condition, Freedom, Graph, Inputs, Location, Motion, NodeId, Op, Test,
    Type,
};

type Operands = [NodeId; 2];

fn operands(inputs: &[NodeId]) -> Operands {
    [0, 1].map(|index| inputs.get(index).copied().unwrap_or(NodeId::DEAD))
}

struct Numbering<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    loops: Vec<LoopEffects>,
    values: FxHashMap<(Op, Operands), NodeId>,
    answers: FxHashMap<(Test, Operands), (BlockId, bool)>,
    /// By node: what tests have left of its type.
    types: Vec<Type>,
    /// The types to restore on leaving the part of the tree that a block dominates.
    undo: Vec<(BlockId, NodeId, Type)>,
    /// By block: the heap at its end, once it has been found reachable.
    exits: Vec<Option<Memory>>,
    block: BlockId,
    memory: Memory,
    /// For the branch that ended the block.
    proof: Option<NodeId>,
}

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let mut pass = Numbering {
        cfg: &cfg,
        loops: LoopEffects::of(graph, &cfg),
        values: FxHashMap::default(),
        answers: FxHashMap::default(),
        types: vec![Type::ANY; graph.node_count()],
        undo: Vec::new(),
        exits: vec![None; graph.block_count()],
        block: BlockId::ENTRY,
        memory: Memory::default(),
        proof: None,
        graph,
    };
    for &block in &cfg.preorder {
        pass.visit_block(block);
    }
    graph.remove_unreachable_blocks();
    super::phis::run(graph);
}

impl Numbering<'_> {
    fn type_of(&self, id: NodeId) -> Type {
        self.graph[id].ty & self.types.get(id.index()).copied().unwrap_or(Type::ANY)
    }

    fn narrow(&mut self, id: NodeId, to: Type) {
        if self.graph.bits(id).is_none() {
            let old = self.types[id.index()];
            self.undo.push((self.block, id, old));
            self.types[id.index()] = old & to;
        }
    }

    fn visit_block(&mut self, block: BlockId) {
        while let Some((_, id, ty)) = self
            .undo
            .pop_if(|(scope, ..)| !self.cfg.dominates(*scope, block))
        {
            self.types[id.index()] = ty;
        }
        self.block = block;
        if block != BlockId::ENTRY && !self.enter(block) {
            return;
        }
        let mut nodes = std::mem::take(&mut self.graph[block].nodes);
        let mut goes_on = true;
        nodes.retain(|&id| {
            let stays = goes_on && self.visit(id);
            goes_on &= !(stays && self.graph[id].op.is_terminator());
            stays
        });
        self.graph[block].nodes = nodes;
        if let Some(proof) = self.proof.take() {
            self.graph.append(block, proof);
        }
        self.exits[block.index()] = Some(std::mem::take(&mut self.memory));
    }

    /// Gathers what the predecessors know, unless none of them reaches the block.
    fn enter(&mut self, block: BlockId) -> bool {
        let from = self.graph[block].predecessors.clone();
        let reaches = |&index: &usize| {
            self.exits[from[index].index()].is_some()
                && self.graph[from[index]].successors.contains(&block)
        };
        let edges: SmallVec<[usize; 4]> = (0..from.len()).filter(reaches).collect();
        let exit = |index: usize| {
            self.exits[from[index].index()]
                .as_ref()
                .expect("a visited block")
        };
        let Some(&first) = edges.first() else {
            return false;
        };
        self.memory = exit(first).clone();
        if let Some(id) = self.cfg.loop_at(block) {
            self.memory.forget_loop(self.graph, &self.loops[id.index()]);
            return true;
        }
        for &index in &edges[1..] {
            self.memory.meet(self.graph, exit(index));
        }
        let mut phis = std::mem::take(&mut self.graph[block].phis);
        phis.retain(|&phi| {
            self.graph.resolve_inputs(phi);
            let inputs = self.graph[phi].inputs.clone();
            if edges.iter().all(|&index| inputs[index] == inputs[first]) {
                self.graph.replace(phi, inputs[first]);
                return false;
            }
            let mut shapes = edges
                .iter()
                .map(|&index| exit(index).shapes_of(inputs[index]));
            if let Some(Some(set)) = shapes.next()
                && let Some(set) =
                    shapes.try_fold(set, |all, set| Some(self.graph.shape_union(all, set?)))
            {
                self.memory.note_shapes(phi, set);
            }
            true
        });
        self.graph[block].phis = phis;
        if let [parent] = from[..] {
            let branch = self.graph[self.graph.terminator(parent)].clone();
            if let Op::Branch(Condition { test, sense }) = branch.op {
                self.learn(
                    test,
                    &branch.inputs,
                    sense == (self.graph[parent].successors[0] == block),
                );
            }
        }
        true
    }

    /// Whether the node stays.
    fn visit(&mut self, id: NodeId) -> bool {
        self.graph.resolve_inputs(id);
        if self.graph[id].motion == Motion::Proven {
            return true;
        }
        let (mut op, mut inputs) = (
            self.graph[id].op,
            std::mem::take(&mut self.graph[id].inputs),
        );
        let was_guard = self.graph[id].state.is_some() && op.effects().freedom == Freedom::Movable;
        let simpler = self.graph.simplify(&mut op, &mut inputs);
        if was_guard && !self.graph.can_fail(op, &inputs) {
            self.graph[id].state = None;
        }
        let subject = match op {
            Op::Store { .. } => inputs.get(1),
            Op::StoreElement { .. } | Op::AdmitElement { .. } => inputs.get(3),
            _ => inputs.first(),
        };
        let known = subject.map_or(Type::ANY, |&subject| self.type_of(subject));
        let node = &mut self.graph[id];
        (node.op, node.inputs, node.known) = (op, inputs.clone(), known);
        let same = match op {
            _ if simpler.is_some() => simpler,
            Op::Check(condition, reason) => {
                let holds = self.decide(condition, &inputs);
                self.learn(condition.test, &inputs, condition.sense);
                if holds == Some(false) {
                    let node = &mut self.graph[id];
                    (node.op, node.inputs) = (Op::Exit(reason), Inputs::new());
                    self.graph[self.block].successors.clear();
                }
                return holds != Some(true) || self.graph.keep_as_proof(id);
            }
            Op::Branch(condition) => {
                if let Some(holds) = self.decide(condition, &inputs) {
                    let taken = condition.test.is(condition.sense == holds);
                    self.proof =
                        (self.graph).new_proof(Op::Check(taken, DeoptReason::WrongValue), id);
                    self.always_go(id, usize::from(!holds));
                }
                None
            }
            Op::Switch(table) => {
                if let Some(value) = self.graph.bits32(inputs[0]) {
                    let table = &self.graph.jump_tables[table as usize];
                    let target = table
                        .targets
                        .get(value.wrapping_sub(table.first) as u32 as usize);
                    self.always_go(id, target.map_or(0, |&target| target as usize));
                }
                None
            }
            Op::Test(condition) => match self.decide(condition, &inputs) {
                Some(holds) => Some(self.graph.boolean(holds)),
                None => self.number(id, op, &inputs),
            },
            _ => self.number(id, op, &inputs),
        };
        same.map(|same| self.graph.replace(id, same)).is_none()
    }

    fn always_go(&mut self, terminator: NodeId, successor: usize) {
        let node = &mut self.graph[terminator];
        (node.op, node.inputs) = (Op::Goto, Inputs::new());
        let successors = &mut self.graph[self.block].successors;
        *successors = SmallVec::from_slice(&[successors[successor]]);
    }

    /// Finds an earlier node with the same value, or notes what this one gives and changes.
    fn number(&mut self, id: NodeId, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let effects = op.effects();
        let checked_kind = match op {
            Op::CheckElements(kind) => Some((self.graph.int32(kind.flags().into()), None)),
            _ => None,
        };
        let address = |location| Address {
            location,
            base: inputs[0],
            index: match op {
                Op::LoadElement(kind) | Op::StoreElement { kind, .. } => {
                    // A checked index is the index.
                    let index = &self.graph[inputs[1]];
                    Some((
                        if index.op == Op::CheckBounds {
                            index.inputs[0]
                        } else {
                            inputs[1]
                        },
                        kind,
                    ))
                }
                _ => checked_kind,
            },
        };
        if let Some(location) = effects.reads {
            let address = address(location);
            let known = self.memory.value_at(address);
            self.memory.note_value(address, known.unwrap_or(id));
            return known;
        }
        match op {
            _ if effects.freedom == Freedom::Movable => return self.number_pure(id, op, inputs),
            Op::Store { location, .. } if location.is_immutable() => {
                self.values
                    .insert((Op::Load(location), operands(&inputs[..1])), inputs[1]);
            }
            Op::Store {
                location, fresh, ..
            } => self.store(address(location), fresh, Some(inputs[1])),
            Op::StoreElement { kind, fresh, .. } => {
                let reads_back = match kind {
                    None | Some(TypedArrayKind::Float64) => true,
                    Some(kind) => {
                        kind == TypedArrayKind::Int32
                            && self.graph[inputs[3]].representation == Representation::Int32
                    }
                };
                self.store(
                    address(Location::of_elements(kind.is_some())),
                    fresh,
                    reads_back.then_some(inputs[3]),
                );
            }
            _ => self.memory.forget(self.graph, effects.writes),
        }
        match op {
            Op::Transition { to, .. } => self.note_shape(inputs[0], to),
            Op::Allocate { header, ty, .. } if ty.is_within(Type::OBJECT) => {
                self.note_shape(id, ShapeId(header as u32))
            }
            Op::Lengthen { .. } => {
                let (location, base) = (Location::ElementsPointer, inputs[0]);
                self.memory.note_value(
                    Address {
                        location,
                        base,
                        index: None,
                    },
                    id,
                );
            }
            _ => {}
        }
        None
    }

    fn number_pure(&mut self, id: NodeId, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let earlier = self.values.entry((op, operands(inputs))).or_insert(id);
        if *earlier != id && self.cfg.dominates(self.graph[*earlier].block, self.block) {
            return Some(*earlier);
        }
        *earlier = id;
        match op {
            Op::ToInt32 { .. } | Op::ToDouble(Accept::Numbers) | Op::Truncate(Accept::Numbers) => {
                self.narrow(inputs[0], Type::NUMBER);
            }
            _ => {}
        }
        None
    }

    fn store(&mut self, address: Address, fresh: bool, value: Option<NodeId>) {
        if !fresh {
            self.memory.forget_address(self.graph, address);
        }
        if let Some(value) = value {
            self.memory.note_value(address, value);
        }
    }

    fn note_shape(&mut self, object: NodeId, shape: ShapeId) {
        let set = self.graph.shape_set([shape]);
        self.memory.note_shapes(object, set);
    }

    fn decide(&self, condition: Condition, inputs: &[NodeId]) -> Option<bool> {
        if let Some(holds) = self
            .graph
            .decide(condition, inputs, self.type_of(inputs[0]))
        {
            return Some(holds);
        }
        let answer = if let Test::Shape(wanted) = condition.test {
            let known = &self.graph[self.memory.shapes_of(inputs[0])?];
            match known
                .iter()
                .filter(|shape| self.graph[wanted].contains(shape))
                .count()
            {
                0 => false,
                count if count == known.len() => true,
                _ => return None,
            }
        } else if let Test::Template(wanted) = condition.test
            && let load = (Op::Load(Location::ClosureTemplate), operands(inputs))
            && let Some(template) = self.values.get(&load).and_then(|&it| self.graph.bits(it))
        {
            template == wanted as u64
        } else {
            let &(block, answer) = self.answers.get(&(condition.test, operands(inputs)))?;
            self.cfg.dominates(block, self.block).then_some(answer)?
        };
        Some(answer == condition.sense)
    }

    fn learn(&mut self, test: Test, inputs: &[NodeId], answer: bool) {
        let possible = match (test, answer) {
            (Test::Is(ty), true) => ty,
            (Test::Is(ty), false) => Type::ANY - ty,
            (Test::Shape(_) | Test::Kind(_) | Test::InheritsFrom(_), true) => Type::OBJECT,
            (Test::IsInt32, true) => Type::NUMBER,
            (Test::Truthy, true) => Type::ANY - Type::NULLISH,
            (Test::Truthy, false) => Type::ANY - Type::OBJECT - Type::SYMBOL,
            (Test::SameBits, true) => self.type_of(inputs[1]),
            (Test::SameBits, false) if self.graph.bits(inputs[1]).is_some() => {
                Type::ANY - (self.graph[inputs[1]].ty & Type::NULLISH)
            }
            _ => Type::ANY,
        };
        if possible != Type::ANY {
            self.narrow(inputs[0], possible);
        }
        if let Test::Shape(tested) = test {
            let set = match self.memory.shapes_of(inputs[0]) {
                Some(known) => {
                    let shapes = self.graph[known].iter().copied();
                    let left: SmallVec<[_; 8]> = shapes
                        .filter(|shape| self.graph[tested].contains(shape) == answer)
                        .collect();
                    self.graph.shape_set(left)
                }
                None if answer => tested,
                None => return,
            };
            self.memory.note_shapes(inputs[0], set);
        } else if !test.reads_heap() && !matches!(test, Test::Is(_)) {
            let known = self
                .answers
                .entry((test, operands(inputs)))
                .or_insert((self.block, answer));
            if !self.cfg.dominates(known.0, self.block) {
                *known = (self.block, answer);
            }
        }
    }
}
