//! What is known of the heap at a point, and what each loop may change. Value numbering and hoisting use these.

use hotstep_layout::{ShapeId, TypedArrayKind};
use rustc_hash::FxHashSet;

use crate::graph::{BlockId, Cfg, Graph, Location, NodeId, Op, ShapeSet, Writes};

/// So many loads, and so many shapes, are remembered: the latest. This keeps the cost of a block constant.
const CAPACITY: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub location: Location,
    pub base: NodeId,
    /// Of an element.
    pub index: Option<(NodeId, Option<TypedArrayKind>)>,
}

#[derive(Clone, Default)]
pub struct Memory {
    values: Vec<(Address, NodeId)>,
    shapes: Vec<(NodeId, ShapeSet)>,
}

fn remember<K: PartialEq, V>(list: &mut Vec<(K, V)>, key: K, value: V) {
    list.retain(|(other, _)| *other != key);
    if list.len() == CAPACITY {
        list.remove(0);
    }
    list.push((key, value));
}

fn may_overlap(graph: &Graph, a: Address, b: Address) -> bool {
    let differ = |x: NodeId, y: NodeId| match (graph[x].op, graph[y].op) {
        (Op::Constant(x), Op::Constant(y)) => x != y,
        (Op::Allocate { .. }, Op::Allocate { .. } | Op::Constant(_) | Op::Incoming(_))
        | (Op::Constant(_) | Op::Incoming(_), Op::Allocate { .. }) => x != y,
        _ => false,
    };
    let indices_differ = || {
        a.index
            .zip(b.index)
            .is_some_and(|((x, _), (y, _))| differ(x, y))
    };
    // Different typed arrays can be views of one buffer.
    a.location == b.location
        && (a.location == Location::Bytes || !(differ(a.base, b.base) || indices_differ()))
}

impl Memory {
    pub fn value_at(&self, address: Address) -> Option<NodeId> {
        self.values
            .iter()
            .find(|(known, _)| *known == address)
            .map(|&(_, value)| value)
    }

    pub fn note_value(&mut self, address: Address, value: NodeId) {
        remember(&mut self.values, address, value);
    }

    pub fn shapes_of(&self, object: NodeId) -> Option<ShapeSet> {
        self.shapes
            .iter()
            .find(|&&(known, _)| known == object)
            .map(|&(_, shapes)| shapes)
    }

    pub fn note_shapes(&mut self, object: NodeId, shapes: ShapeSet) {
        remember(&mut self.shapes, object, shapes);
    }

    pub fn forget_address(&mut self, graph: &Graph, address: Address) {
        self.values
            .retain(|&(known, _)| !may_overlap(graph, known, address));
    }

    pub fn forget(&mut self, graph: &Graph, writes: Writes) {
        match writes {
            Writes::Nothing => {}
            Writes::Shape(shape) => self
                .shapes
                .retain(|&(_, shapes)| !graph[shapes].contains(&shape)),
            Writes::Everything => *self = Memory::default(),
            _ => self
                .values
                .retain(|(known, _)| !writes.changes(known.location)),
        }
    }

    pub fn forget_loop(&mut self, graph: &Graph, effects: &LoopEffects) {
        self.values
            .retain(|(known, _)| !effects.changes(known.location));
        self.shapes
            .retain(|&(_, shapes)| !effects.changes_shapes(&graph[shapes]));
    }

    /// Keeps what `other` knows too.
    pub fn meet(&mut self, graph: &mut Graph, other: &Memory) {
        self.values.retain(|entry| other.values.contains(entry));
        self.shapes.retain_mut(|(object, shapes)| {
            let theirs = other.shapes_of(*object);
            theirs
                .map(|theirs| *shapes = graph.shape_union(*shapes, theirs))
                .is_some()
        });
    }
}

#[derive(Clone, Default)]
pub struct LoopEffects(FxHashSet<Writes>);

impl LoopEffects {
    /// By loop.
    pub fn of(graph: &Graph, cfg: &Cfg) -> Vec<LoopEffects> {
        let mut all = vec![LoopEffects::default(); cfg.loops.len()];
        for &block in &graph.order {
            if let Some(id) = cfg.innermost_loop(block) {
                all[id.index()].add_block(graph, block);
            }
        }
        for (index, inner) in cfg.loops.iter().enumerate() {
            if let Some(parent) = inner.parent {
                let (inside, around) = all.split_at_mut(parent.index());
                around[0].0.extend(&inside[index].0);
            }
        }
        all
    }

    fn add_block(&mut self, graph: &Graph, block: BlockId) {
        let writes = graph[block]
            .nodes
            .iter()
            .map(|&id| graph[id].op.effects().writes);
        self.0
            .extend(writes.filter(|&writes| writes != Writes::Nothing));
    }

    pub fn changes(&self, location: Location) -> bool {
        let kinds = [
            Writes::Everything,
            Writes::Growth,
            Writes::Kind {
                stays_numeric: true,
            },
            Writes::Kind {
                stays_numeric: false,
            },
            Writes::At(location),
        ];
        kinds
            .iter()
            .any(|writes| writes.changes(location) && self.0.contains(writes))
    }

    pub fn changes_shapes(&self, shapes: &[ShapeId]) -> bool {
        self.0.contains(&Writes::Everything)
            || shapes
                .iter()
                .any(|&shape| self.0.contains(&Writes::Shape(shape)))
    }
}
