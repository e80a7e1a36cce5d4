//! Frame states. Their slots are kept in chunks, which states share as long as no slot in them changes.

use std::ops::Range;

use hotstep_bytecode::BytecodeOffset;
use hotstep_records::{CHUNK_SLOTS, InlineId, Resume};

use super::{Graph, NodeId, Op, ids};

ids! {
    StateId "s",
    ChunkId "c",
}

#[derive(Clone, Copy, Debug)]
pub struct FrameState {
    pub frame: InlineId,
    pub offset: BytecodeOffset,
    pub resume: Resume,
    pub len: u32,
    pub caller: Option<StateId>,
}

#[derive(Clone, Default)]
pub(super) struct States {
    states: Vec<(FrameState, Range<u32>)>,
    chunk_lists: Vec<ChunkId>,
    chunks: Vec<[NodeId; CHUNK_SLOTS]>,
}

impl States {
    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        self.chunks.as_flattened_mut().iter_mut()
    }
}

impl Graph {
    /// A chunk of up to [`CHUNK_SLOTS`] values.
    pub fn new_chunk(&mut self, slots: &[NodeId]) -> ChunkId {
        let mut chunk = [NodeId::DEAD; CHUNK_SLOTS];
        chunk[..slots.len()].copy_from_slice(slots);
        self.states.chunks.push(chunk);
        ChunkId(self.states.chunks.len() as u32 - 1)
    }

    pub fn new_state(
        &mut self,
        state: FrameState,
        chunks: impl Iterator<Item = ChunkId>,
    ) -> StateId {
        let states = &mut self.states;
        let start = states.chunk_lists.len() as u32;
        states.chunk_lists.extend(chunks);
        states
            .states
            .push((state, start..states.chunk_lists.len() as u32));
        StateId(states.states.len() as u32 - 1)
    }

    /// The same state with more values, which are in no slot.
    pub fn extend_state(&mut self, id: StateId, values: &[NodeId]) -> StateId {
        let mut chunks = self.state_chunks(id).to_vec();
        chunks.extend(values.chunks(CHUNK_SLOTS).map(|it| self.new_chunk(it)));
        self.new_state(self.state(id), chunks.into_iter())
    }

    pub fn state(&self, id: StateId) -> FrameState {
        self.states.states[id.index()].0
    }

    pub fn state_chunks(&self, id: StateId) -> &[ChunkId] {
        let range = &self.states.states[id.index()].1;
        &self.states.chunk_lists[range.start as usize..range.end as usize]
    }

    pub fn chunk(&self, id: ChunkId) -> &[NodeId; CHUNK_SLOTS] {
        &self.states.chunks[id.index()]
    }

    /// Visits the nodes in blocks that a state needs in order to give `value`.
    pub fn visit_held(&self, value: NodeId, visit: &mut impl FnMut(NodeId)) {
        if self[value].op.is_floating() {
            self[value]
                .inputs
                .iter()
                .for_each(|&input| self.visit_held(input, visit));
        } else {
            visit(value);
        }
    }

    /// Also in the objects that only states hold.
    pub fn replace_in_states(&mut self, replacement: impl Fn(NodeId) -> NodeId) {
        let arguments = self
            .nodes
            .iter_mut()
            .filter(|node| matches!(node.op, Op::Arguments { .. } | Op::Contents(_)));
        for value in arguments
            .flat_map(|node| &mut node.inputs)
            .chain(self.states.slots_mut())
        {
            *value = replacement(*value);
        }
    }

    pub fn state_count(&self) -> usize {
        self.states.states.len()
    }

    pub fn chunk_count(&self) -> usize {
        self.states.chunks.len()
    }
}

/// Visits the values of many states in time that is linear in their shared size: each chunk only once.
pub struct StateWalk {
    states: Vec<bool>,
    chunks: Vec<bool>,
}

impl StateWalk {
    pub fn new(graph: &Graph) -> StateWalk {
        StateWalk {
            states: vec![false; graph.state_count()],
            chunks: vec![false; graph.chunk_count()],
        }
    }

    /// Calls `visit` on the values of a state and its callers, but for those in chunks that were visited before.
    pub fn visit(
        &mut self,
        graph: &Graph,
        mut state: Option<StateId>,
        mut visit: impl FnMut(NodeId),
    ) {
        while let Some(id) = state
            && !std::mem::replace(&mut self.states[id.index()], true)
        {
            for &chunk in graph.state_chunks(id) {
                if !std::mem::replace(&mut self.chunks[chunk.index()], true) {
                    graph.chunk(chunk).iter().copied().for_each(&mut visit);
                }
            }
            state = graph.state(id).caller;
        }
    }
}
