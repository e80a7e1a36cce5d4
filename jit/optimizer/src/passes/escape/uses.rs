//! Finds what each node does to the cells that the code allocates, and so which of them escape.

use hotstep_layout::{CellKind, ShapeId};
use smallvec::SmallVec;

use crate::graph::{BlockId, Graph, Location, Motion, NodeId, Op, Test, Type, ids};

/// Each may be listed in every frame state, so their number is bounded.
const MOST_REMOVED: usize = 128;

ids! {
    ObjectId "object",
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Shape,
    At(Location),
    Element(i32),
}

pub struct Field {
    pub place: Place,
    /// It is written outside the block that allocates the object.
    pub varies: bool,
    /// The object that was stored in it last, as far as the nodes have been seen.
    holding: Option<ObjectId>,
}

/// An allocation. That of an array includes its elements, which are a cell of their own.
pub struct Object {
    pub allocation: NodeId,
    pub header: u64,
    pub bytes: u32,
    pub home: BlockId,
    /// The shape is first, and elements are in their order.
    pub fields: Vec<Field>,
    /// All that it can have.
    pub shapes: SmallVec<[ShapeId; 4]>,
    /// Of an array.
    pub length: i32,
    /// The others that are stored in it, each with the field.
    pub holds: Vec<(ObjectId, usize)>,
    pub escapes: bool,
}

/// What a node does to an object.
#[derive(Clone, Copy)]
pub enum Access {
    Read(Place),
    /// With the index of the input that is stored.
    Write(Place, usize),
    Reshape(ShapeId),
    ReadLength,
    /// The one shape among the object's for which the node's test is true, if any.
    TestShape(Option<ShapeId>),
    /// It compares the object with itself, or else with a value that cannot be the same.
    Compare {
        is_same: bool,
    },
    /// It only serves the other accesses.
    Plumbing,
}

pub struct Objects {
    pub all: Vec<Object>,
    /// By node: the object that it is, or whose elements it leads to.
    parts: Vec<Option<ObjectId>>,
}

impl Object {
    fn is(&self, kind: CellKind) -> bool {
        crate::graph::is_header_of(self.header, kind)
    }

    /// Code that cannot run may take a cell for one of another kind.
    fn has(&self, location: Location) -> bool {
        let kind = match location {
            Location::Inline(_) => CellKind::Object,
            Location::Context(_) | Location::ContextParent => CellKind::Context,
            Location::ClosureContext | Location::ClosureTemplate => CellKind::Function,
            _ => return false,
        };
        self.is(kind) && location.offset() < self.bytes as i32
    }

    pub fn position(&self, place: Place) -> Option<usize> {
        self.fields.iter().position(|field| field.place == place)
    }

    fn field(&mut self, place: Place) -> usize {
        self.position(place).unwrap_or_else(|| {
            self.fields.push(Field {
                place,
                varies: false,
                holding: None,
            });
            self.fields.len() - 1
        })
    }

    fn note_write(&mut self, place: Place, block: BlockId) -> usize {
        let field = self.field(place);

        self.fields[field].varies |= block != self.home;
        field
    }
}

impl Objects {
    pub fn of(graph: &Graph) -> Objects {
        let mut objects = Objects {
            all: Vec::new(),
            parts: vec![None; graph.node_count()],
        };
        let blocks = graph.order.iter().map(|&block| &graph[block]);
        let nodes = blocks.flat_map(|block| block.phis.iter().chain(&block.nodes));
        nodes.clone().for_each(|&id| objects.find_parts(graph, id));
        nodes
            .clone()
            .for_each(|&id| objects.follow_loads(graph, id));
        nodes.for_each(|&id| objects.note_uses(graph, id));
        objects.spread_escapes();
        let staying = objects.all.iter_mut().filter(|object| !object.escapes);
        staying.skip(MOST_REMOVED).for_each(|it| it.escapes = true);
        objects.spread_escapes();
        objects
    }

    pub fn part(&self, node: NodeId) -> Option<ObjectId> {
        self.parts.get(node.index()).copied().flatten()
    }

    /// The object that a node is a part of, if that is to be removed.
    pub fn removed(&self, node: NodeId) -> Option<ObjectId> {
        self.part(node).filter(|id| !self.all[id.index()].escapes)
    }

    fn find_parts(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph[id];
        let subject = node.inputs.first().and_then(|&input| self.part(input));
        match (node.op, subject) {
            (Op::Allocate { header, bytes, .. }, _) => {
                let mut object = Object {
                    allocation: id,
                    header,
                    bytes,
                    home: node.block,
                    fields: Vec::new(),
                    shapes: SmallVec::from_slice(&[ShapeId(header as u32)]),
                    length: 0,
                    holds: Vec::new(),
                    escapes: false,
                };
                if !object.is(CellKind::Elements) {
                    object.field(Place::Shape);
                    self.parts[id.index()] = Some(ObjectId(self.all.len() as u32));
                    self.all.push(object);
                }
            }
            (
                Op::Store {
                    location: Location::ElementsPointer,
                    ..
                },
                Some(_),
            ) if graph[node.inputs[1]].op == Op::FirstElement => {
                (node.inputs[1..].iter()).for_each(|input| self.parts[input.index()] = subject);
            }
            _ => {}
        }
    }

    /// A load of what was stored is that object too. It can be wrong only about objects that escape.
    fn follow_loads(&mut self, graph: &Graph, id: NodeId) {
        let (node, Some((subject, access))) = (&graph[id], self.access(graph, id)) else {
            return;
        };
        let stored = match access {
            Access::Write(_, input) => self.part(node.inputs[input]),
            _ => None,
        };
        let object = &mut self.all[subject.index()];
        match (access, node.op) {
            (Access::Read(place), _) => {
                let field = object.field(place);
                self.parts[id.index()] = object.fields[field].holding;
            }
            (Access::Write(place, _), _) => {
                let field = object.note_write(place, node.block);
                object.fields[field].holding = stored;
                object.holds.extend(stored.map(|held| (held, field)));
            }
            (Access::Reshape(shape), _) => {
                object.note_write(Place::Shape, node.block);
                object.shapes.push(shape);
            }
            (Access::Plumbing, Op::Load(_)) => self.parts[id.index()] = Some(subject),
            (
                Access::Plumbing,
                Op::Store {
                    location: Location::Length,
                    ..
                },
            ) => {
                object.length = graph.bits32(node.inputs[1]).expect("a literal's length");
            }
            _ => {}
        }
    }

    /// The object that a node looks into or changes, and how, if it could do without the cell.
    pub fn access(&self, graph: &Graph, id: NodeId) -> Option<(ObjectId, Access)> {
        let node = &graph[id];
        let test = node.op.condition().map(|condition| condition.test);
        if test == Some(Test::SameBits) {
            let [left, right] = [0, 1].map(|side| self.part(node.inputs[side]));
            let is_same = left == right;
            return Some((left.or(right)?, Access::Compare { is_same }));
        }
        // A bare address comes with its owner.
        let owner = match node.op {
            Op::Load(location) if location.has_bare_base() => 1,
            Op::Store { location, .. } if location.has_bare_base() => 2,
            Op::LoadElement(_) | Op::StoreElement { .. } | Op::AdmitElement { .. } => 2,
            _ => 0,
        };
        let subject = self.part(*node.inputs.get(owner)?)?;
        let object = &self.all[subject.index()];
        let is_array = object.is(CellKind::Array);
        let element = || {
            let index = &graph[node.inputs[1]];
            let index = match index.op {
                Op::CheckBounds => graph.bits32(index.inputs[0])?,
                _ => graph.bits32(node.inputs[1])?,
            };
            (0..object.length)
                .contains(&index)
                .then_some(Place::Element(index))
        };
        let access = match node.op {
            Op::Load(location) if object.has(location) => Access::Read(Place::At(location)),
            Op::Store { location, .. } if object.has(location) => {
                Access::Write(Place::At(location), 1)
            }
            Op::Load(Location::Length) if is_array => Access::ReadLength,
            Op::LoadElement(None) => Access::Read(element()?),
            Op::StoreElement { kind: None, .. } => Access::Write(element()?, 3),
            // These are the shared elements of a literal.
            Op::Store {
                location: Location::ElementsPointer,
                ..
            } if graph[node.inputs[2]].ty == Type::PLAIN => return None,
            Op::FirstElement
            | Op::AdmitElement { .. }
            | Op::Load(Location::ElementsPointer)
            | Op::Store {
                location:
                    Location::ElementsPointer
                    | Location::Length
                    | Location::Capacity
                    | Location::ArraySite,
                fresh: true,
                ..
            } if is_array => Access::Plumbing,
            Op::Transition { to, .. } if object.is(CellKind::Object) => Access::Reshape(to),
            _ => {
                let Test::Shape(wanted) = test? else {
                    return None;
                };
                let mut fitting = (graph[wanted].iter()).filter(|it| object.shapes.contains(it));
                let shape = fitting.next().copied();
                fitting
                    .next()
                    .is_none()
                    .then_some(Access::TestShape(shape))?
            }
        };
        Some((subject, access))
    }

    fn note_uses(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph[id];
        if node.motion == Motion::Proven || node.inputs.iter().all(|&it| self.part(it).is_none()) {
            return;
        }
        let access = self.access(graph, id);
        for (index, &input) in node.inputs.iter().enumerate() {
            if let Some(used) = self.part(input) {
                self.all[used.index()].escapes |= match access {
                    Some((_, Access::Compare { .. })) => false,
                    Some((_, Access::Write(_, stored))) if stored == index => false,
                    // Only the store before it decides whether the value escapes.
                    _ if matches!(node.op, Op::AdmitElement { .. }) && index == 3 => false,
                    Some((subject, _)) => subject != used,
                    None => true,
                };
            }
        }
    }

    /// What is stored in an object escapes with it. So does what would need a phi.
    fn spread_escapes(&mut self) {
        let mut work: Vec<usize> = (0..self.all.len()).collect();
        while let Some(holder) = work.pop() {
            for at in 0..self.all[holder].holds.len() {
                let (held, field) = self.all[holder].holds[at];
                if (self.all[holder].escapes || self.all[holder].fields[field].varies)
                    && !std::mem::replace(&mut self.all[held.index()].escapes, true)
                {
                    work.push(held.index());
                }
            }
        }
    }
}
