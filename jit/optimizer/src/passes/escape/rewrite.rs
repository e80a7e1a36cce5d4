//! Removes the objects that do not escape: follows the value of each field through the blocks, and gives frame states
//! the contents of the objects that they reach.

use std::cell::OnceCell;
use std::rc::Rc;

use hotstep_layout::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::uses::{Access, Object, ObjectId, Objects, Place};
use crate::graph::{
    BlockId, Cfg, Graph, Inputs, Motion, NodeId, Op, Relation, StateId, Test, Type,
};

type ObjectList = SmallVec<[ObjectId; 4]>;

/// The value of each of an object's fields, at some points.
struct Version {
    values: Vec<NodeId>,
    /// The same, for frame states.
    contents: OnceCell<NodeId>,
}

fn version(values: Vec<NodeId>) -> Rc<Version> {
    Rc::new(Version {
        values,
        contents: OnceCell::new(),
    })
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    objects: &'a Objects,
    /// The removed objects that each chunk, and each state with its callers, names.
    in_chunks: Vec<Option<ObjectList>>,
    in_states: Vec<Option<ObjectList>>,
    /// By object. One whose fields do not vary keeps the version that it had at the end of its own block.
    current: Vec<Rc<Version>>,
    at_ends: FxHashMap<(BlockId, ObjectId), Rc<Version>>,
    /// The phis of loops, which wait for a field's value on the back edge.
    open_phis: Vec<(NodeId, ObjectId, usize)>,
    extended: FxHashMap<(StateId, Inputs), StateId>,
}

pub fn run(graph: &mut Graph, objects: &Objects) {
    let cfg = Cfg::of(graph);
    let empty = graph.tagged(Value::EMPTY, Type::EMPTY);
    let blank = |object: &Object| {
        let mut values = vec![empty; object.fields.len()];
        values[0] = graph.int32(object.header as i32);
        version(values)
    };
    let mut pass = Rewriter {
        current: objects.all.iter().map(blank).collect(),
        in_chunks: vec![None; graph.chunk_count()],
        in_states: vec![None; graph.state_count()],
        graph,
        objects,
        at_ends: FxHashMap::default(),
        open_phis: Vec::new(),
        extended: FxHashMap::default(),
    };
    let followed = pass.varying_objects();
    for block in pass.graph.order.clone() {
        let is_loop = cfg.loop_at(block).is_some();
        for &object in &followed[block.index()] {
            if objects.all[object.index()].home != block {
                pass.merge(block, object, is_loop);
            }
        }
        pass.visit_block(block);
        for &object in &followed[block.index()] {
            (pass.at_ends).insert((block, object), pass.current[object.index()].clone());
        }
    }
    for &(phi, object, field) in &pass.open_phis {
        let back_edge = pass.graph[pass.graph[phi].block].predecessors[1];
        let value = pass.at_ends[&(back_edge, object)].values[field];
        pass.graph[phi].inputs.push(value);
    }
    for object in objects.all.iter().filter(|object| !object.escapes) {
        let (header, bytes) = (object.header, object.bytes);
        graph[object.allocation].op = Op::Removed { header, bytes };
    }
    graph.apply_replacements();
}

fn add(list: &mut ObjectList, objects: impl IntoIterator<Item = ObjectId>) {
    for object in objects {
        if !list.contains(&object) {
            list.push(object);
        }
    }
}

impl Rewriter<'_> {
    fn named_by(&mut self, state: StateId) -> ObjectList {
        if let Some(named) = &self.in_states[state.index()] {
            return named.clone();
        }
        let caller = self.graph.state(state).caller;
        let mut named = caller.map_or_else(ObjectList::new, |caller| self.named_by(caller));
        let (graph, objects) = (&*self.graph, self.objects);
        for &chunk in graph.state_chunks(state) {
            let in_chunk = self.in_chunks[chunk.index()].get_or_insert_with(|| {
                let mut list = ObjectList::new();
                for &value in graph.chunk(chunk) {
                    graph.visit_held(value, &mut |held| add(&mut list, objects.removed(held)));
                }
                list
            });
            add(&mut named, in_chunk.iter().copied());
        }
        self.in_states[state.index()].insert(named).clone()
    }

    /// The header of the loop that a block is the preheader of.
    fn loop_after(&self, block: BlockId) -> Option<BlockId> {
        let &next = self.graph[block].successors.first()?;
        let header = &self.graph[next];
        (header.entry_state.is_some() && header.predecessors[0] == block).then_some(next)
    }

    /// By block: the objects with varying fields that it allocates, or that are live at its start.
    fn varying_objects(&mut self) -> Vec<ObjectList> {
        let all = &self.objects.all;
        let varies = |it: &Object| !it.escapes && it.fields.iter().any(|field| field.varies);
        let mut followed = vec![ObjectList::new(); self.graph.block_count()];
        if !all.iter().any(varies) {
            return followed;
        }
        let mut uses = vec![Vec::new(); all.len()];
        for block in self.graph.order.clone() {
            let mut used = ObjectList::new();
            let header = self.loop_after(block);
            let mut states = Vec::from_iter(header.and_then(|it| self.graph[it].entry_state));
            for &id in &self.graph[block].nodes {
                let inputs = self.graph[id].inputs.iter();
                add(&mut used, inputs.filter_map(|&it| self.objects.removed(it)));
                states.extend(self.graph[id].state);
            }
            states.dedup();
            for state in states {
                let mut named = self.named_by(state);
                let mut next = 0;
                while let Some(holder) = named.get(next).map(|it| &all[it.index()]) {
                    // In its own block, a holder may come before what it is to hold.
                    let held = holder.holds.iter().map(|&(held, _)| held);
                    add(&mut named, held.filter(|it| !all[it.index()].escapes));
                    next += 1;
                }
                add(&mut used, named);
            }
            used.iter().for_each(|it| uses[it.index()].push(block));
        }
        for (index, mut work) in uses.into_iter().enumerate() {
            let (id, object) = (ObjectId(index as u32), &all[index]);
            if !varies(object) {
                continue;
            }
            followed[object.home.index()].push(id);
            while let Some(block) = work.pop() {
                if followed[block.index()].last() != Some(&id) {
                    followed[block.index()].push(id);
                    work.extend(&self.graph[block].predecessors);
                }
            }
        }
        followed
    }

    fn merge(&mut self, block: BlockId, id: ObjectId, is_loop: bool) {
        let from = &self.graph[block].predecessors;
        let forward = if is_loop { &from[..1] } else { &from[..] };
        let incoming: SmallVec<[Rc<Version>; 2]> = (forward.iter())
            .map(|&from| self.at_ends[&(from, id)].clone())
            .collect();
        if !is_loop && incoming.iter().all(|it| Rc::ptr_eq(it, &incoming[0])) {
            self.current[id.index()] = incoming[0].clone();
            return;
        }
        let object = &self.objects.all[id.index()];
        let mut values = incoming[0].values.clone();
        for (index, field) in object.fields.iter().enumerate() {
            let inputs: Inputs = incoming.iter().map(|it| it.values[index]).collect();
            if field.varies && (is_loop || inputs.iter().any(|&input| input != inputs[0])) {
                let origin = self.graph[object.allocation].origin;
                values[index] = self.graph.new_node(Op::Phi, &inputs, block, origin);
                self.graph[block].phis.push(values[index]);
                (self.open_phis).extend(is_loop.then_some((values[index], id, index)));
            }
        }
        self.current[id.index()] = version(values);
    }

    fn visit_block(&mut self, block: BlockId) {
        let mut nodes = std::mem::take(&mut self.graph[block].nodes);
        nodes.retain(|&id| {
            let stays = self.visit(id);
            if let Some(state) = self.graph[id].state.filter(|_| stays) {
                self.graph[id].state = Some(self.extend(state));
            }
            stays
        });
        self.graph[block].nodes = nodes;
        if let Some(header) = self.loop_after(block) {
            self.graph[header].entry_state =
                self.graph[header].entry_state.map(|it| self.extend(it));
        }
    }

    /// Whether the node stays.
    fn visit(&mut self, id: NodeId) -> bool {
        let (objects, node) = (self.objects, &self.graph[id]);
        if node.inputs.iter().all(|&it| objects.removed(it).is_none()) {
            return objects.removed(id).is_none();
        }
        if node.motion == Motion::Proven {
            return false;
        }
        let (subject, access) = (objects.access(self.graph, id)).expect("a use that is no escape");
        let object = &objects.all[subject.index()];
        let field = |place| object.position(place).expect("every access was noted");
        let values = &self.current[subject.index()].values;
        let (place, value) = match access {
            Access::Write(place, input) => {
                let stored = self.graph.resolve(node.inputs[input]);
                (place, self.graph.unwrapped(stored))
            }
            Access::Reshape(shape) => (Place::Shape, self.graph.int32(shape.0 as i32)),
            Access::Read(place) => {
                self.graph.replace(id, values[field(place)]);
                return false;
            }
            Access::ReadLength => {
                let length = self.graph.int32(object.length);
                self.graph.replace(id, length);
                return false;
            }
            Access::TestShape(Some(shape)) => {
                let inputs = [values[0], self.graph.int32(shape.0 as i32)];
                return self.test_equality(id, inputs);
            }
            Access::TestShape(None) | Access::Compare { .. } => {
                let is_true = matches!(access, Access::Compare { is_same: true });
                let inputs = [1, is_true.into()].map(|number| self.graph.int32(number));
                return self.test_equality(id, inputs);
            }
            Access::Plumbing => return false,
        };
        let mut values = values.clone();
        values[field(place)] = value;
        self.current[subject.index()] = version(values);
        false
    }

    /// Makes a test one of two int32s, which value numbering mostly decides.
    fn test_equality(&mut self, id: NodeId, inputs: [NodeId; 2]) -> bool {
        let node = &mut self.graph[id];
        let sense = node.op.condition().expect("a test").sense;
        node.op = node
            .op
            .with_condition(Test::Int32(Relation::Equal).is(sense));
        node.inputs = Inputs::from_slice(&inputs);
        true
    }

    /// The state, with the present contents of each removed object that it reaches.
    fn extend(&mut self, state: StateId) -> StateId {
        let mut reached = self.named_by(state);
        let mut listed = Inputs::new();
        while let Some(&id) = reached.get(listed.len()) {
            let now = self.current[id.index()].clone();
            add(
                &mut reached,
                now.values.iter().filter_map(|&it| self.objects.removed(it)),
            );
            listed.push(*now.contents.get_or_init(|| self.contents(id, &now.values)));
        }
        if listed.is_empty() {
            return state;
        }
        let entry = self.extended.entry((state, listed));
        *entry.or_insert_with_key(|(_, listed)| self.graph.extend_state(state, listed))
    }

    fn contents(&mut self, id: ObjectId, values: &[NodeId]) -> NodeId {
        let object = &self.objects.all[id.index()];
        let offsets = object.fields.iter().filter_map(|field| match field.place {
            Place::At(location) => Some(location.offset()),
            Place::Shape | Place::Element(_) => None,
        });
        self.graph.field_offsets.push(offsets.collect());
        let op = Op::Contents(self.graph.field_offsets.len() as u32 - 1);
        let mut inputs = Inputs::from_slice(&[object.allocation]);
        inputs.extend_from_slice(values);
        let origin = self.graph[object.allocation].origin;
        self.graph.new_node(op, &inputs, object.home, origin)
    }
}
