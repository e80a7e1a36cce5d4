//! Turns the graph's frame states into those of the code record, keeping what they share.

use hotstep_records::{
    self as records, ArgumentValues, Fpr, Gpr, OptimizedTables, Point, StateValue, ValueId,
};
use hotstep_regalloc::{Allocation, Class, Place};
use rustc_hash::FxHashMap;

use super::emit::slot_word;
use super::lower::Lowered;
use crate::graph::{ChunkId, Graph, NodeId, Op, StateId};

pub struct TableWriter<'g> {
    graph: &'g Graph,
    lowered: &'g Lowered,
    allocation: &'g Allocation,
    pub out: OptimizedTables,
    states: Vec<Option<records::StateId>>,
    chunks: Vec<Option<records::ChunkId>>,
    equal_chunks: FxHashMap<[ValueId; records::CHUNK_SLOTS], records::ChunkId>,
    values: Vec<Option<ValueId>>,
}

impl<'g> TableWriter<'g> {
    pub fn new(graph: &'g Graph, lowered: &'g Lowered, allocation: &'g Allocation) -> Self {
        TableWriter {
            graph,
            lowered,
            allocation,
            out: OptimizedTables::default(),
            states: vec![None; graph.state_count()],
            chunks: vec![None; graph.chunk_count()],
            equal_chunks: FxHashMap::default(),
            values: vec![None; graph.node_count()],
        }
    }

    pub fn state(&mut self, id: StateId) -> records::StateId {
        if let Some(written) = self.states[id.index()] {
            return written;
        }
        let state = self.graph.state(id);
        let state = records::FrameState {
            frame: state.frame,
            offset: state.offset,
            resume: state.resume,
            len: state.len,
            chunks: self
                .graph
                .state_chunks(id)
                .iter()
                .map(|&chunk| self.chunk(chunk))
                .collect(),
            caller: state.caller.map(|caller| self.state(caller)),
        };
        self.out.states.push(state);
        *self.states[id.index()].insert(records::StateId(self.out.states.len() as u32 - 1))
    }

    fn chunk(&mut self, id: ChunkId) -> records::ChunkId {
        if let Some(written) = self.chunks[id.index()] {
            return written;
        }
        let values = self.graph.chunk(id).map(|value| self.value(value));
        let written = *self.equal_chunks.entry(values).or_insert_with(|| {
            self.out.chunks.push(values);
            records::ChunkId(self.out.chunks.len() as u32 - 1)
        });
        *self.chunks[id.index()].insert(written)
    }

    fn value(&mut self, id: NodeId) -> ValueId {
        if let Some(written) = self.values[id.index()] {
            return written;
        }
        let node = &self.graph[id];
        let value = match node.op {
            Op::Dead => StateValue::Dead,
            Op::Recipe(operator) => StateValue::Computed {
                operator,
                operands: [0, 1].map(|index| self.value(node.inputs[index])),
            },
            Op::RemovedBigInt { is_signed } => StateValue::BigInt {
                bits: self.value(node.inputs[0]),
                is_signed,
            },
            Op::RemovedWideBigInt(operator) => StateValue::WideBigInt {
                operator,
                operands: [0, 1].map(|index| self.value(node.inputs[index])),
            },
            Op::Removed { header, bytes } => StateValue::Removed { header, bytes },
            Op::Contents(offsets) => {
                let inputs: Vec<ValueId> =
                    node.inputs.iter().map(|&input| self.value(input)).collect();
                let offsets = &self.graph.field_offsets[offsets as usize];
                let (fields, elements) = inputs[2..].split_at(offsets.len());
                StateValue::Contents(Box::new(records::Contents {
                    object: inputs[0],
                    shape: inputs[1],
                    fields: offsets
                        .iter()
                        .copied()
                        .zip(fields.iter().copied())
                        .collect(),
                    elements: elements.to_vec(),
                }))
            }
            Op::Arguments { in_caller, is_rest } => {
                let inputs: Vec<ValueId> =
                    node.inputs.iter().map(|&input| self.value(input)).collect();
                let values = match in_caller {
                    true => ArgumentValues::InCaller {
                        address: inputs[1],
                        count: inputs[2],
                    },
                    false => ArgumentValues::Listed(inputs[1..].to_vec()),
                };
                match is_rest {
                    true => StateValue::Rest(values),
                    false => StateValue::Arguments {
                        callee: inputs[0],
                        values,
                    },
                }
            }
            _ => self.held(id),
        };
        self.out.values.push(value);
        *self.values[id.index()].insert(ValueId(self.out.values.len() as u32 - 1))
    }

    fn held(&self, id: NodeId) -> StateValue {
        let register = self.lowered.registers[id.index()];
        // A node that renames a constant has that constant's bits.
        let constant = register
            .and_then(|register| self.lowered.function.constant(register))
            .map_or(id, |constant| NodeId(constant.0));
        if let Some(bits) = self.graph.bits(constant) {
            return StateValue::Constant(self.graph[id].read(bits).map_or(bits, |it| it.bits()));
        }
        let mut places: Vec<(Point, Option<records::Place>)> = Vec::new();
        for (range, place) in self
            .allocation
            .places(register.expect("a value that a state holds"))
        {
            let place = match place {
                Place::Register(register) if register.class() == Class::Float => {
                    records::Place::Fpr(Fpr(register.number()))
                }
                Place::Register(register) => records::Place::Gpr(Gpr(register.number())),
                Place::Slot(slot) => records::Place::Stack(8 * slot_word(self.lowered, slot)),
                Place::Constant(_) => unreachable!("constants have no places"),
            };
            places.pop_if(|(start, _)| start.0 == range.start.0);
            places.extend([
                (Point(range.start.0), Some(place)),
                (Point(range.end.0), None),
            ]);
        }
        StateValue::Live {
            representation: self.graph[id].representation,
            places,
        }
    }
}
