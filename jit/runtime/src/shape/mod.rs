//! Shapes: what objects with the same prototype, kind of elements, keys and attributes share.
//!
//! A `ShapeId` keeps its meaning for as long as it is traced. Equal histories lead to the same shape, except for
//! objects that serve as prototypes: each has a shape of its own, and takes a new one at each change.

mod collect;
mod fields;
mod properties;
mod transition;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotstep_layout::cell::object;
use hotstep_layout::{CellKind, ElementsKind, FieldId, PropertySlot, ShapeId, Value};
use rustc_hash::FxHashMap;

use fields::Fields;
pub use fields::SteadyField;
use properties::PropertyList;
pub(crate) use properties::{Entry, Overwrites};
pub(crate) use transition::Transition;

use crate::cell::WORD;
use crate::object::inline_slots_start;
use crate::{Attributes, JsObject, PropertyKey, Tuple, Vm};

/// An object with more properties becomes a dictionary.
pub(crate) const MAX_PROPERTIES: usize = 2048;
/// The inline slots of the biggest plain object that has a size class.
pub(crate) const MAX_INLINE_SLOTS: u16 = 61;
const LOOKUP_CACHE_BITS: u32 = 11;

/// The traits of a shape that do not depend on its properties.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Traits {
    pub prototype: Option<JsObject>,
    pub kind: CellKind,
    pub elements: ElementsKind,
    pub storage: Storage,
    pub is_extensible: bool,
    pub is_prototype: bool,
    /// The dense elements are those of a literal's model, until they are written to.
    pub shares_elements: bool,
}

impl Traits {
    pub fn new(kind: CellKind, prototype: Option<JsObject>) -> Traits {
        let elements = if matches!(kind, CellKind::Array | CellKind::Arguments) {
            ElementsKind::Dense
        } else {
            ElementsKind::None
        };
        Traits {
            prototype,
            kind,
            elements,
            storage: Storage::Slots,
            is_extensible: true,
            is_prototype: false,
            shares_elements: false,
        }
    }
}

/// Where an object keeps its named properties.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    Slots,
    /// A function that has not made its `length`, `name` and `prototype` yet, and has no other property.
    Lazy,
    /// A hash table, in place of the overflow slots.
    Dictionary,
    /// The global cells.
    Global,
}

/// The inline room of a tree of shapes. Slack tracking shrinks it, but never below what any of them uses, so no
/// shape's layout changes.
pub(crate) struct InlineRoom {
    pub capacity: Cell<u16>,
    pub most_used: Cell<u16>,
    /// How many more instances a constructor makes before the capacity is settled.
    pub trial_instances: Cell<u8>,
}

impl InlineRoom {
    pub fn new(capacity: u16, trial_instances: u8) -> Rc<InlineRoom> {
        Rc::new(InlineRoom {
            capacity: capacity.into(),
            most_used: 0.into(),
            trial_instances: trial_instances.into(),
        })
    }
}

pub(crate) struct Shape {
    pub traits: Traits,
    pub count: u16,
    /// How many deletions and changes of attributes led here. Each copies the list.
    pub edits: u8,
    /// Whether this is `parent` and one more property.
    pub extends_parent: bool,
    pub parent: ShapeId,
    pub room: Rc<InlineRoom>,
    /// What the next property's field follows. None is tracked after an untracked one.
    last_field: FieldId,
    list: Rc<RefCell<PropertyList>>,
    /// The keys of a `for-in`, and the count of changes to prototypes at which they were listed.
    pub enumeration: Option<(Tuple, u64)>,
    origin: u64,
}

impl Shape {
    #[inline]
    pub fn slot(&self, position: usize) -> PropertySlot {
        match position.checked_sub(self.room.capacity.get().into()) {
            None => PropertySlot::Inline(
                inline_slots_start(self.traits.kind) + (WORD * position) as u32,
            ),
            Some(overflow) => PropertySlot::Overflow((WORD * (1 + overflow)) as u32),
        }
    }

    /// The reverse of [`Shape::slot`].
    #[inline]
    pub fn position(&self, slot: PropertySlot) -> usize {
        match slot {
            PropertySlot::Inline(offset) => {
                (offset - inline_slots_start(self.traits.kind)) as usize / WORD
            }
            PropertySlot::Overflow(offset) => {
                usize::from(self.room.capacity.get()) + offset as usize / WORD - 1
            }
        }
    }

    #[inline]
    pub fn overflow_count(&self) -> usize {
        self.count.saturating_sub(self.room.capacity.get()).into()
    }

    /// Whether the next property needs a bigger overflow store.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.count >= self.room.capacity.get()
            && self.overflow_count() == overflow_capacity(self.overflow_count())
    }

    #[inline]
    pub fn object_size(&self) -> u32 {
        (inline_slots_start(self.traits.kind) + WORD as u32 * u32::from(self.room.capacity.get()))
            .next_multiple_of(16)
    }

    #[inline]
    pub fn entry(&self, position: usize) -> Entry {
        self.list.borrow().entries[position]
    }

    #[inline]
    pub fn with_entries<T>(&self, read: impl FnOnce(&[Entry]) -> T) -> T {
        read(&self.list.borrow().entries[..self.count.into()])
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.count.into()).map(|position| self.entry(position))
    }

    pub fn set_overwrites(&self, position: usize, overwrites: Overwrites) {
        debug_assert!(self.traits.is_prototype);
        self.list.borrow_mut().entries[position].overwrites = overwrites;
    }
}

/// The least room that an overflow store with `count` slots in use has. With its header, it is a power of two.
#[inline]
pub(crate) fn overflow_capacity(count: usize) -> usize {
    if count == 0 {
        0
    } else {
        (count + 1).next_power_of_two().max(4) - 1
    }
}

/// Where a shape has a property.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub position: u16,
    pub attributes: Attributes,
}

#[derive(Clone, Copy)]
struct CachedLookup {
    key: PropertyKey,
    shape: ShapeId,
    /// `u16::MAX` if the shape has no such property.
    position: u16,
    attributes: Attributes,
}

impl CachedLookup {
    const EMPTY: CachedLookup = CachedLookup {
        key: PropertyKey::from_word(hotstep_layout::Value::EMPTY),
        shape: ShapeId::NONE,
        position: 0,
        attributes: Attributes::NONE,
    };
}

pub(crate) struct Shapes {
    all: Vec<Option<Shape>>,
    fields: Fields,
    /// Each shape's prototype or `null`, for generated code, which finds the table through the next field.
    prototypes: Vec<Value>,
    prototypes_address: usize,
    free: Vec<ShapeId>,
    /// Weak, like `transitions`. The number is the inline capacity.
    roots: FxHashMap<(Traits, u16), ShapeId>,
    /// The last of those that was asked for, by a few bits of its kind. Builtins ask for the same again and again.
    latest_roots: [Option<(Traits, u16, ShapeId)>; 16],
    transitions: FxHashMap<(ShapeId, Transition), ShapeId>,
    /// The shape, if any, of a copy of a shape's objects, and the count of changes to prototypes at which it was found.
    /// Emptied when shapes are freed.
    pub copies: FxHashMap<ShapeId, (Option<ShapeId>, u64)>,
    /// Emptied when shapes are freed. A key that dies sooner was absent, as is any key that takes its address.
    lookups: Box<[CachedLookup; 1 << LOOKUP_CACHE_BITS]>,
    /// Those that may refer to young cells.
    young: Vec<ShapeId>,
    /// The last few that were handed out. They are roots, so that a caller can allocate before it stores one.
    recent: [ShapeId; 8],
    next_recent: usize,
    full_collections: u32,
}

impl Shapes {
    pub fn new() -> Shapes {
        let mut all = Vec::with_capacity(1024);
        all.resize_with(ShapeId::FIRST_OBJECT.0 as usize, || None);
        Shapes {
            all,
            fields: Fields::default(),
            prototypes: Vec::new(),
            prototypes_address: 0,
            free: Vec::new(),
            roots: FxHashMap::default(),
            latest_roots: [None; 16],
            transitions: FxHashMap::default(),
            copies: FxHashMap::default(),
            lookups: Box::new([CachedLookup::EMPTY; _]),
            young: Vec::new(),
            recent: [ShapeId::NONE; _],
            next_recent: 0,
            full_collections: 0,
        }
    }

    #[inline]
    pub fn get(&self, id: ShapeId) -> &Shape {
        self.all[id.0 as usize].as_ref().expect("the shape is live")
    }

    #[inline]
    pub fn find(&mut self, shape: ShapeId, key: PropertyKey) -> Option<Found> {
        let hash =
            (key.to_word().bits() ^ u64::from(shape.0) << 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (hash >> (64 - LOOKUP_CACHE_BITS)) as usize;
        if self.lookups[index].key != key || self.lookups[index].shape != shape {
            self.lookups[index] = self.search(shape, key);
        }
        let CachedLookup {
            position,
            attributes,
            ..
        } = self.lookups[index];
        (position != u16::MAX).then_some(Found {
            position,
            attributes,
        })
    }

    #[inline(never)]
    fn search(&self, id: ShapeId, key: PropertyKey) -> CachedLookup {
        let shape = self.get(id);
        let mut list = shape.list.borrow_mut();
        let (position, attributes) = match list.position(key, shape.count.into()) {
            Some(position) => (position as u16, list.entries[position].attributes),
            None => (u16::MAX, Attributes::NONE),
        };
        CachedLookup {
            key,
            shape: id,
            position,
            attributes,
        }
    }

    pub fn cache_enumeration(&mut self, id: ShapeId, keys: Tuple, prototype_changes: u64) {
        self.all[id.0 as usize]
            .as_mut()
            .expect("the shape is live")
            .enumeration = Some((keys, prototype_changes));
        self.young.push(id);
    }

    #[inline]
    pub fn hand_out(&mut self, id: ShapeId) -> ShapeId {
        self.next_recent = (self.next_recent + 1) % self.recent.len();
        self.recent[self.next_recent] = id;
        id
    }
}

/// What compilers and debuggers can ask about the shape of an object.
impl Vm {
    /// The address of the word that holds the address of each shape's prototype or `null`, by `ShapeId`.
    pub fn prototype_table(&self) -> usize {
        &raw const self.shapes.prototypes_address as usize
    }

    /// `ElementsKind::Slow` for a primitive's shape.
    #[inline]
    pub fn shape_elements_kind(&self, shape: ShapeId) -> ElementsKind {
        if shape < ShapeId::FIRST_OBJECT {
            ElementsKind::Slow
        } else {
            self.shapes.get(shape).traits.elements
        }
    }

    #[inline]
    pub fn shape_cell_kind(&self, shape: ShapeId) -> CellKind {
        self.shapes.get(shape).traits.kind
    }

    /// The size of a new object of this shape: a multiple of 16 that has a size class.
    pub fn shape_object_size(&self, shape: ShapeId) -> u32 {
        self.shapes.get(shape).object_size()
    }

    /// What [`Executor::origin`](crate::Executor::origin) said when the shape was first made, or zero.
    pub fn shape_origin(&self, shape: ShapeId) -> u64 {
        self.shapes.get(shape).origin
    }

    /// Whether the shape says nothing about named properties.
    pub fn shape_is_dictionary(&self, shape: ShapeId) -> bool {
        matches!(
            self.shapes.get(shape).traits.storage,
            Storage::Dictionary | Storage::Global
        )
    }

    /// The named properties, in order.
    pub fn shape_properties(&self, shape: ShapeId) -> Vec<(PropertyKey, PropertySlot)> {
        let shape = self.shapes.get(shape);
        shape
            .entries()
            .enumerate()
            .map(|(position, entry)| (entry.key, shape.slot(position)))
            .collect()
    }
}

const _: () = assert!(
    object::FIELDS as usize + WORD * MAX_INLINE_SLOTS as usize == 16 * hotstep_layout::SIZE_CLASSES
);
