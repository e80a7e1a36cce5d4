//! The SSA graph: nodes in basic blocks, and the frame states that they carry.
//!
//! No edge is critical. A loop header has two predecessors: its preheader, then its back edge.

mod cfg;
mod effects;
mod fold;
mod op;
mod print;
mod state;
mod types;
mod verify;

use std::ops::{Index, IndexMut};

pub use cfg::{Cfg, LoopId};
pub use effects::{Freedom, Location, Writes};
use hotstep_layout::{ShapeId, Value};
use hotstep_records::{InlineFrame, InlineId, Origin, Representation};
pub use op::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use state::{ChunkId, FrameState, StateId, StateWalk};
pub use types::Type;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}
pub(crate) use ids;

ids! {
    NodeId "v",
    BlockId "b",
    /// A sorted list of shapes. Equal lists have the same number.
    ShapeSet "shapes",
}

impl NodeId {
    pub const DEAD: NodeId = NodeId(0);
}

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);
}

pub type Inputs = SmallVec<[NodeId; 4]>;

/// Whether a guard may run earlier than its operation would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Allowed,
    /// A guard of its operation has failed before.
    Forbidden,
    Hoisted,
    /// It cannot fail, and has no state. It is made only to test that: see [`crate::Tuning::verifies_proofs`].
    Proven,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub inputs: Inputs,
    pub representation: Representation,
    /// What it may be anywhere.
    pub ty: Type,
    /// What its first input may be here. For a store, what the value may be.
    pub known: Type,
    pub block: BlockId,
    pub origin: Origin,
    /// Where the baseline goes on if the guard fails, or if the code is invalidated during the call.
    pub state: Option<StateId>,
    pub motion: Motion,
    /// Of an access to an element: what is added to its index.
    pub displacement: i32,
}

impl Node {
    /// What a script sees if the node has these bits.
    pub fn read(&self, bits: u64) -> Option<Value> {
        Some(match self.representation {
            Representation::Tagged => Value::from_bits(bits),
            Representation::Int32 => Value::int32(bits as i32),
            Representation::Uint32 => Value::from(bits as u32),
            Representation::Boolean => Value::boolean(bits != 0),
            Representation::Double => Value::number(f64::from_bits(bits)),
            Representation::Word => return None,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<NodeId>,
    /// The last is the terminator.
    pub nodes: Vec<NodeId>,
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub successors: SmallVec<[BlockId; 2]>,
    /// How often it runs for each entry of the code.
    pub frequency: f32,
    pub cold: bool,
    /// Of a loop header: the state at the end of its preheader.
    pub entry_state: Option<StateId>,
}

/// The value `first + i` goes to the successor numbered `targets[i]`, and any other to the first.
#[derive(Clone, Debug)]
pub struct JumpTable {
    pub first: i32,
    pub targets: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// What each node has been replaced by; itself, if by nothing.
    replacements: Vec<NodeId>,
    has_new_replacements: bool,
    blocks: Vec<Block>,
    /// The reachable blocks, each after its forward predecessors until the final layout.
    pub order: Vec<BlockId>,
    pub frames: Vec<InlineFrame>,
    pub jump_tables: Vec<JumpTable>,
    /// For each [`Op::Contents`], where its fields lie.
    pub field_offsets: Vec<Vec<i32>>,
    /// What was assigned in a loop to a variable that is in scope at its header, where a debugger could show it.
    pub carried: Vec<NodeId>,
    /// For a branch on a value's truth: the types, other than booleans, that it has met.
    pub truths: FxHashMap<NodeId, hotstep_feedback::Types>,
    pub tuning: crate::Tuning,
    /// The prologue need not check the stack.
    pub is_leaf: bool,
    states: state::States,
    constants: FxHashMap<(u64, Representation), NodeId>,
    shape_sets: Vec<SmallVec<[ShapeId; 4]>>,
    shape_set_numbers: FxHashMap<SmallVec<[ShapeId; 4]>, ShapeSet>,
}

/// Whether a cell with this first word is of that kind.
pub fn is_header_of(word: u64, kind: hotstep_layout::CellKind) -> bool {
    (word >> (8 * hotstep_layout::cell::header::KIND)) as u8 == kind as u8
}

pub const PROLOGUE: Origin = Origin {
    frame: InlineId::ROOT,
    offset: None,
};

impl Graph {
    pub fn new(tuning: crate::Tuning) -> Graph {
        let mut graph = Graph {
            tuning,
            ..Graph::default()
        };
        graph.new_block();
        graph.new_node(Op::Dead, &[], BlockId::ENTRY, PROLOGUE);
        graph
    }

    /// For after the last pass, which must have seen them.
    pub fn remove_stops(&mut self) {
        for block in self.order.clone() {
            let mut nodes = std::mem::take(&mut self[block].nodes);
            nodes.retain(|&id| self[id].op != Op::Stop);
            self[block].nodes = nodes;
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many nodes are in blocks.
    pub fn size(&self) -> usize {
        let blocks = self.order.iter().map(|&block| &self[block]);
        blocks.map(|it| it.phis.len() + it.nodes.len()).sum()
    }

    /// For a guard that cannot fail. Returns whether it stays in its block all the same.
    pub fn keep_as_proof(&mut self, guard: NodeId) -> bool {
        let node = &mut self[guard];
        (node.state, node.motion, node.known) = (None, Motion::Proven, Type::ANY);
        self.tuning.verifies_proofs
    }

    /// If proofs are verified, a guard like `op` on the inputs of a node, for the caller to put before that.
    pub fn new_proof(&mut self, op: Op, like: NodeId) -> Option<NodeId> {
        self.tuning.verifies_proofs.then(|| {
            let Node {
                inputs,
                block,
                origin,
                ..
            } = self[like].clone();
            let proof = self.new_node(op, &inputs, block, origin);
            self.keep_as_proof(proof);
            proof
        })
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// A node that the caller has yet to put in its block's list.
    pub fn new_node(
        &mut self,
        op: Op,
        inputs: &[NodeId],
        block: BlockId,
        origin: Origin,
    ) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let (representation, ty) = op.result().unwrap_or((Representation::Word, Type::NONE));
        self.nodes.push(Node {
            op,
            inputs: Inputs::from_slice(inputs),
            representation,
            ty: if op == Op::Box {
                self[inputs[0]].ty
            } else {
                ty
            },
            known: Type::ANY,
            block,
            origin,
            state: None,
            motion: Motion::Allowed,
            displacement: 0,
        });
        self.replacements.push(id);
        id
    }

    pub fn terminator(&self, block: BlockId) -> NodeId {
        *self[block].nodes.last().expect("a finished block")
    }

    /// Puts a node last in a block that ends with a `Goto`.
    pub fn append(&mut self, block: BlockId, node: NodeId) {
        self[node].block = block;
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - 1, node);
    }

    pub fn link(&mut self, from: BlockId, to: BlockId) {
        self[from].successors.push(to);
        self[to].predecessors.push(from);
    }

    fn constant(&mut self, bits: u64, representation: Representation, ty: Type) -> NodeId {
        if let Some(&id) = self.constants.get(&(bits, representation)) {
            return id;
        }
        let id = self.new_node(Op::Constant(bits), &[], BlockId::ENTRY, PROLOGUE);
        (self[id].representation, self[id].ty) = (representation, ty);
        self.constants.insert((bits, representation), id);
        id
    }

    pub fn tagged(&mut self, value: Value, ty: Type) -> NodeId {
        self.constant(value.bits(), Representation::Tagged, ty)
    }

    pub fn undefined(&mut self) -> NodeId {
        self.tagged(Value::UNDEFINED, Type::UNDEFINED)
    }

    pub fn int32(&mut self, n: i32) -> NodeId {
        self.constant(u64::from(n as u32), Representation::Int32, Type::NUMBER)
    }

    pub fn uint32(&mut self, n: u32) -> NodeId {
        self.constant(u64::from(n), Representation::Uint32, Type::NUMBER)
    }

    pub fn double(&mut self, n: f64) -> NodeId {
        // The NaN that folding gives would depend on the host.
        let n = if n.is_nan() { f64::NAN } else { n };
        self.constant(n.to_bits(), Representation::Double, Type::NUMBER)
    }

    pub fn number(&mut self, n: f64) -> NodeId {
        match hotstep_layout::exact_int32(n) {
            Some(whole) => self.int32(whole),
            None => self.double(n),
        }
    }

    pub fn boolean(&mut self, b: bool) -> NodeId {
        self.constant(u64::from(b), Representation::Boolean, Type::BOOLEAN)
    }

    pub fn word(&mut self, address: usize) -> NodeId {
        self.constant(address as u64, Representation::Word, Type::NONE)
    }

    pub fn bits(&self, id: NodeId) -> Option<u64> {
        match self[id].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant as a script sees it.
    pub fn value(&self, id: NodeId) -> Option<Value> {
        self[id].read(self.bits(id)?)
    }

    /// The bits of a constant that has 32.
    pub fn bits32(&self, id: NodeId) -> Option<i32> {
        let bits = self.bits(id)?;
        (Takes::exactly(self[id].representation) == Takes::Bits32).then_some(bits as i32)
    }

    pub fn shape_set(&mut self, shapes: impl IntoIterator<Item = ShapeId>) -> ShapeSet {
        let mut shapes: SmallVec<[ShapeId; 4]> = shapes.into_iter().collect();
        shapes.sort_unstable();
        shapes.dedup();
        *self
            .shape_set_numbers
            .entry(shapes)
            .or_insert_with_key(|shapes| {
                self.shape_sets.push(shapes.clone());
                ShapeSet(self.shape_sets.len() as u32 - 1)
            })
    }

    pub fn shape_union(&mut self, a: ShapeSet, b: ShapeSet) -> ShapeSet {
        if a == b {
            return a;
        }
        let both: SmallVec<[ShapeId; 8]> = self[a].iter().chain(&self[b]).copied().collect();
        self.shape_set(both)
    }

    /// Makes all uses of `old` mean `new`, as of [`Graph::apply_replacements`]. The caller takes `old` out of its block.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        self.replacements[old.index()] = new;
        self.has_new_replacements = true;
    }

    pub fn resolve(&self, mut id: NodeId) -> NodeId {
        while self.replacements[id.index()] != id {
            id = self.replacements[id.index()];
        }
        id
    }

    pub fn resolve_inputs(&mut self, id: NodeId) {
        for index in 0..self[id].inputs.len() {
            self[id].inputs[index] = self.resolve(self[id].inputs[index]);
        }
    }

    pub fn apply_replacements(&mut self) {
        if !std::mem::take(&mut self.has_new_replacements) {
            return;
        }
        // Flattening first keeps long chains from costing their length at each use.
        for index in 0..self.nodes.len() {
            let last = self.resolve(NodeId(index as u32));
            let mut at = NodeId(index as u32);
            while at != last {
                at = std::mem::replace(&mut self.replacements[at.index()], last);
            }
        }
        for input in self.nodes.iter_mut().flat_map(|node| &mut node.inputs) {
            *input = self.replacements[input.index()];
        }
        for index in 0..self.nodes.len() {
            if matches!(self.nodes[index].op, Op::Contents(_)) {
                let inputs = self.nodes[index].inputs.iter();
                self.nodes[index].inputs = inputs.map(|&input| self.unboxed(input)).collect();
            }
        }
        for slot in self.states.slots_mut() {
            let value = self.replacements[slot.index()];
            // Whoever reads a state does the boxing.
            let node = &self.nodes[value.index()];
            *slot = if node.op == Op::Box {
                node.inputs[0]
            } else {
                value
            };
        }
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl IndexMut<BlockId> for Graph {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}

impl Index<ShapeSet> for Graph {
    type Output = [ShapeId];

    fn index(&self, id: ShapeSet) -> &[ShapeId] {
        &self.shape_sets[id.index()]
    }
}
