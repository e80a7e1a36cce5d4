//! Making shapes: the roots of trees, and the steps from one shape to the next.

use std::cell::RefCell;
use std::rc::Rc;

use hotstep_layout::{CellKind, ElementsKind, FieldId, ShapeId, Value};

use super::fields::MOST_TRACKED;
use super::properties::{Entry, Overwrites, PropertyList};
use super::{InlineRoom, Shape, Storage, Traits};
use crate::{Attributes, Integrity, JsObject, PropertyKey, Units, ValueExt, Vm};

/// About what a shape and its entries in the tables take, without its list.
const SHAPE_BYTES: usize = 192;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Transition {
    Add(PropertyKey, Attributes),
    /// Of the property at a position.
    Reconfigure(u16, Attributes),
    /// Of the property at a position. Those after it move down.
    Remove(u16),
    Restrict(Integrity),
    Elements(ElementsKind),
    /// The new prototype is flagged as one already.
    SetPrototype(Option<JsObject>),
    PreventExtensions,
    BecomePrototype,
    /// Whether the dense elements are shared.
    Share(bool),
    /// From `Storage::Lazy` to slots.
    Materialize,
}

impl Vm {
    /// The shared shape without properties. Its prototype is flagged as one already.
    pub(crate) fn root_shape(&mut self, traits: Traits, inline_capacity: u16) -> ShapeId {
        if traits.is_prototype {
            return self.new_root_shape(traits, InlineRoom::new(inline_capacity, 0), "");
        }
        let latest = traits.kind as usize % self.shapes.latest_roots.len();
        if let Some((known, capacity, id)) = self.shapes.latest_roots[latest]
            && (known, capacity) == (traits, inline_capacity)
        {
            return self.shapes.hand_out(id);
        }
        if let Some(&id) = self.shapes.roots.get(&(traits, inline_capacity)) {
            self.shapes.latest_roots[latest] = Some((traits, inline_capacity, id));
            return self.shapes.hand_out(id);
        }
        let id = self.new_root_shape(traits, InlineRoom::new(inline_capacity, 0), "");
        self.shapes.roots.insert((traits, inline_capacity), id);
        id
    }

    /// A shape without properties that starts a tree of its own, for the constructor of this name if there is one.
    pub(crate) fn new_root_shape(
        &mut self,
        traits: Traits,
        room: Rc<InlineRoom>,
        name: &str,
    ) -> ShapeId {
        let last_field = if traits.kind == CellKind::Object && traits.storage == Storage::Slots {
            let hash = Units::Latin1(name.as_bytes()).hash();
            self.next_field(FieldId::UNTRACKED, hash ^ u32::from(room.capacity.get()))
        } else {
            FieldId::UNTRACKED
        };
        self.register_shape(Shape {
            traits,
            count: 0,
            edits: 0,
            extends_parent: false,
            parent: ShapeId::NONE,
            room,
            last_field,
            list: Rc::default(),
            enumeration: None,
            origin: 0,
        })
    }

    /// Allocates no cell.
    #[inline]
    pub(crate) fn next_shape(&mut self, from: ShapeId, transition: Transition) -> ShapeId {
        match self.shapes.transitions.get(&(from, transition)) {
            Some(&id) => self.shapes.hand_out(id),
            None => self.derive_shape(from, transition),
        }
    }

    #[inline(never)]
    fn derive_shape(&mut self, from: ShapeId, transition: Transition) -> ShapeId {
        let field = match transition {
            Transition::Add(key, Attributes::DEFAULT) => self.field_after(from, key),
            _ => FieldId::UNTRACKED,
        };
        let parent = self.shapes.get(from);
        let mut shape = Shape {
            extends_parent: false,
            parent: from,
            room: Rc::clone(&parent.room),
            list: Rc::clone(&parent.list),
            enumeration: None,
            ..*parent
        };
        match transition {
            Transition::Add(key, attributes) => shape.add(key, attributes, field),
            Transition::Reconfigure(position, attributes) => {
                shape.edit(|entries| entries[usize::from(position)].attributes = attributes);
            }
            Transition::Remove(position) => {
                shape.edit(|entries| _ = entries.remove(position.into()))
            }
            Transition::Restrict(level) => shape.edit(|entries| {
                entries
                    .iter_mut()
                    .filter(|entry| !entry.key.is_private())
                    .for_each(|entry| entry.attributes = entry.attributes.restricted(level));
            }),
            Transition::Elements(kind) => shape.traits.elements = kind,
            Transition::SetPrototype(prototype) => {
                shape.traits.prototype = prototype;
                shape.edits = shape.edits.saturating_add(1);
            }
            Transition::PreventExtensions => shape.traits.is_extensible = false,
            Transition::BecomePrototype => {
                shape.traits.is_prototype = true;
                // The methods that it gains must not count towards the size of its constructor's instances.
                shape.room = InlineRoom::new(shape.room.capacity.get(), 0);
                shape.edit(|_| ());
            }
            Transition::Share(shares) => shape.traits.shares_elements = shares,
            Transition::Materialize => shape.traits.storage = Storage::Slots,
        }
        let copied = if Rc::ptr_eq(&shape.list, &parent.list) {
            0
        } else {
            usize::from(shape.count)
        };
        self.heap
            .get_mut()
            .add_external_bytes(2 * copied * size_of::<Entry>());
        if shape.traits.is_prototype {
            shape.parent = ShapeId::NONE;
            shape.extends_parent = false;
            return self.register_shape(shape);
        }
        let id = self.register_shape(shape);
        self.shapes.transitions.insert((from, transition), id);
        id
    }

    fn field_after(&mut self, from: ShapeId, key: PropertyKey) -> FieldId {
        let shape = self.shapes.get(from);
        let last = shape.last_field;
        if last == FieldId::UNTRACKED || shape.traits.is_prototype || shape.count >= MOST_TRACKED {
            return FieldId::UNTRACKED;
        }
        let word = key.to_word();
        let name = word.as_string().or_else(|| word.as_symbol()?.description());
        let hash = name.map_or(0, |name| name.hash_if_flat());
        self.next_field(last, hash)
    }

    fn register_shape(&mut self, mut shape: Shape) -> ShapeId {
        shape.origin = if self.is_ready {
            self.executor.origin(self)
        } else {
            0
        };
        self.heap.get_mut().add_external_bytes(SHAPE_BYTES);
        let shapes = &mut self.shapes;
        let id = shapes.free.pop().unwrap_or_else(|| {
            shapes.all.push(None);
            ShapeId(shapes.all.len() as u32 - 1)
        });
        shapes.prototypes.resize(shapes.all.len(), Value::NULL);
        shapes.prototypes[id.0 as usize] =
            shape.traits.prototype.map_or(Value::NULL, JsObject::value);
        shapes.prototypes_address = shapes.prototypes.as_ptr() as usize;
        shapes.all[id.0 as usize] = Some(shape);
        shapes.young.push(id);
        shapes.hand_out(id)
    }
}

impl Shape {
    fn add(&mut self, key: PropertyKey, attributes: Attributes, field: FieldId) {
        if self.list.borrow().entries.len() != usize::from(self.count) {
            self.list = Rc::new(RefCell::new(PropertyList::new(self.entries().collect())));
        }
        self.list.borrow_mut().entries.push(Entry {
            key,
            attributes,
            overwrites: Overwrites::Never,
            field,
        });
        self.last_field = field;
        self.count += 1;
        self.extends_parent = true;
        let used = self.count.min(self.room.capacity.get());
        self.room.most_used.set(self.room.most_used.get().max(used));
    }

    fn edit(&mut self, change: impl FnOnce(&mut Vec<Entry>)) {
        let mut entries = self.entries().collect();
        change(&mut entries);
        self.count = entries.len() as u16;
        self.edits = self.edits.saturating_add(1);
        self.list = Rc::new(RefCell::new(PropertyList::new(entries)));
    }
}
