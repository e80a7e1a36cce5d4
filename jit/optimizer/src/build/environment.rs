//! The builder's model of one virtual frame at one point: the node in each slot, and what it has learnt on the way.

use hotstep_bytecode::Slot;
use hotstep_records::CHUNK_SLOTS;
use smallvec::SmallVec;

use crate::graph::{BlockId, ChunkId, FrameState, Graph, NodeId, ShapeSet, StateId};

/// The shapes that an object was last seen with. They only guide choices: whatever relies on them is still guarded.
#[derive(Clone, Copy)]
pub struct ShapeHint {
    pub object: NodeId,
    pub shapes: ShapeSet,
    /// Nothing that could have changed them has run since.
    pub is_current: bool,
}

const MOST_HINTS: usize = 12;

#[derive(Clone, Default)]
pub struct Environment {
    slots: Vec<NodeId>,
    /// The chunks of the last state, but for those whose slots have changed since.
    chunks: Vec<Option<ChunkId>>,
    pub hints: SmallVec<[ShapeHint; 4]>,
    /// A state from which the baseline can redo all that has happened since.
    pub checkpoint: Option<StateId>,
    pub frequency: f32,
    pub cold: bool,
}

/// A block that has no terminator yet, and the frame at its end.
pub struct Edge {
    pub block: BlockId,
    pub environment: Environment,
}

impl Environment {
    pub fn len(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn get(&self, Slot(slot): Slot) -> NodeId {
        self.slots[slot as usize]
    }

    pub fn set(&mut self, Slot(slot): Slot, value: NodeId) {
        if std::mem::replace(&mut self.slots[slot as usize], value) != value {
            self.touch(slot as usize);
        }
    }

    fn touch(&mut self, slot: usize) {
        if let Some(chunk) = self.chunks.get_mut(slot / CHUNK_SLOTS) {
            *chunk = None;
        }
    }

    pub fn push(&mut self, value: NodeId) {
        self.touch(self.slots.len());
        self.slots.push(value);
    }

    pub fn pop(&mut self) -> NodeId {
        self.touch(self.slots.len() - 1);
        self.slots.pop().expect("an entry on the stack")
    }

    pub fn truncate(&mut self, len: u32) {
        while self.len() > len {
            self.pop();
        }
    }

    /// The slot of the entry that has so many above it.
    pub fn stack_slot(&self, above: u32) -> Slot {
        Slot(self.len() - 1 - above)
    }

    pub fn peek(&self, above: u32) -> NodeId {
        self.get(self.stack_slot(above))
    }

    /// The last `count` entries, in the order in which they were pushed.
    pub fn top(&self, count: u32) -> &[NodeId] {
        &self.slots[self.slots.len() - count as usize..]
    }

    /// Takes over the slots of another frame, and keeps what it has learnt.
    pub fn switch_to(&mut self, frame: &Environment) {
        self.slots.clone_from(&frame.slots);
        self.chunks.clone_from(&frame.chunks);
        (self.checkpoint, self.frequency) = (None, frame.frequency);
    }

    pub fn capture(&mut self, graph: &mut Graph, state: FrameState) -> StateId {
        self.chunks
            .resize(self.slots.len().div_ceil(CHUNK_SLOTS), None);
        for (chunk, slots) in self.chunks.iter_mut().zip(self.slots.chunks(CHUNK_SLOTS)) {
            chunk.get_or_insert_with(|| graph.new_chunk(slots));
        }
        graph.new_state(state, self.chunks.iter().flatten().copied())
    }

    pub fn hint(&self, object: NodeId) -> Option<ShapeHint> {
        self.hints
            .iter()
            .copied()
            .find(|hint| hint.object == object)
    }

    pub fn note_shapes(&mut self, object: NodeId, shapes: ShapeSet) {
        self.hints.retain(|hint| hint.object != object);
        if self.hints.len() == MOST_HINTS {
            self.hints.remove(0);
        }
        self.hints.push(ShapeHint {
            object,
            shapes,
            is_current: true,
        });
    }

    pub fn age_hints(&mut self) {
        self.hints
            .iter_mut()
            .for_each(|hint| hint.is_current = false);
    }

    /// Keeps, of all but the slots, what holds on another path too.
    pub fn meet(&mut self, graph: &mut Graph, other: &Environment) {
        self.hints.retain(|hint| {
            let Some(theirs) = other.hint(hint.object) else {
                return false;
            };
            hint.shapes = graph.shape_union(hint.shapes, theirs.shapes);
            hint.is_current &= theirs.is_current;
            true
        });
        if self.checkpoint != other.checkpoint {
            self.checkpoint = None;
        }
        self.frequency = self.frequency.max(other.frequency);
        self.cold &= other.cold;
    }
}
