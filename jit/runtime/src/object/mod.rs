//! Objects: the handle, the fields of each kind, and making new ones.
//!
//! From the bottom up: `table`, `named` and `elements` store properties and check nothing; `internal` has the
//! specification's internal methods; `access` has the operators, which take any value.

mod access;
mod arguments;
mod array;
mod array_buffer;
mod copy;
mod dense_kinds;
mod descriptors;
mod elements;
mod enumerate;
mod holes;
mod internal;
mod merge;
mod named;
mod ordered;
mod preview;
mod table;
mod typed_array;
mod weak;

use hotstep_layout::cell::{array as array_layout, function, header, object};
use hotstep_layout::{CellKind, ElementsKind, ShapeId, Value};

pub use array_buffer::ArrayBuffer;
pub(crate) use array_buffer::Views;
pub use dense_kinds::ArraySite;
pub(crate) use dense_kinds::ArraySites;
pub use ordered::{Cursor, OrderedTable};
pub use typed_array::{TypedArray, decode_element, encode_element};
pub(crate) use weak::WeakTargets;
pub use weak::{WeakTable, WeakTarget};

use crate::cell::{RawCell, WORD};
use crate::shape::{MAX_INLINE_SLOTS, MAX_PROPERTIES, Shape, Traits, Transition};
use crate::{Attributes, PropertyKey, ValueExt, Vm};

/// Flag: some assumption about the object may be watched.
pub(crate) const WATCHED: u8 = 1;
/// Flag of an array with slow elements.
const LENGTH_IS_READ_ONLY: u8 = 2;
/// Flag of a function: its `prototype` changed while it was watched, and is not watched again.
pub(crate) const PROTOTYPE_VARIES: u8 = 4;
pub(crate) const IS_PROXY: u8 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct JsObject(pub(crate) RawCell);

#[inline]
pub(crate) const fn inline_slots_start(kind: CellKind) -> u32 {
    object::FIELDS as u32 + WORD as u32 * kind.field_count()
}

const _: () = assert!(inline_slots_start(CellKind::Function) == function::INLINE_SLOTS as u32);
const _: () = assert!(inline_slots_start(CellKind::Array) == array_layout::SIZE);

pub(crate) const fn default_inline_capacity(kind: CellKind) -> u16 {
    match kind {
        CellKind::Object => 5,
        CellKind::Error => 3,
        CellKind::Arguments => 4,
        CellKind::Function | CellKind::Wrapper => 2,
        CellKind::RegExp | CellKind::DataView => 1,
        _ => 0,
    }
}

impl JsObject {
    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    #[inline]
    pub fn kind(self) -> CellKind {
        self.0.kind()
    }

    #[inline]
    pub fn shape(self) -> ShapeId {
        self.0.shape()
    }

    #[inline]
    pub(crate) fn layout(self, vm: &Vm) -> &Shape {
        vm.shapes.get(self.shape())
    }

    #[inline]
    pub(crate) fn traits(self, vm: &Vm) -> &Traits {
        &self.layout(vm).traits
    }

    #[inline]
    pub fn elements_kind(self, vm: &Vm) -> ElementsKind {
        self.traits(vm).elements
    }

    /// The prototype that the shape holds. Unlike [`JsObject::get_prototype_of`], this can never run a script.
    #[inline]
    pub fn prototype(self, vm: &Vm) -> Option<JsObject> {
        self.traits(vm).prototype
    }

    #[inline]
    pub(crate) fn set_shape(self, shape: ShapeId) {
        self.0.store(header::SHAPE, shape);
    }

    #[inline]
    pub(crate) fn transition(self, vm: &mut Vm, transition: Transition) {
        self.set_shape(vm.next_shape(self.shape(), transition));
    }

    #[inline]
    fn field_offset(self, index: u32) -> i32 {
        assert!(
            index < self.kind().field_count(),
            "the kind has no such field"
        );
        object::FIELDS + (WORD as u32 * index) as i32
    }

    /// An internal field; `Value::EMPTY` until it is set.
    ///
    /// A `Wrapper` has one, its primitive. See [`CellKind::field_count`] for those that builtins use as they like.
    #[inline]
    pub fn field(self, index: u32) -> Value {
        self.0.load(self.field_offset(index))
    }

    #[inline]
    pub fn set_field(self, vm: &mut Vm, index: u32, value: Value) {
        self.0.store(self.field_offset(index), value);
        vm.barrier_for(self.0, value);
    }

    /// Gives an object without named properties those of `shape`, which differs from its own in nothing else.
    #[inline]
    pub fn give_properties(self, vm: &mut Vm, shape: ShapeId, values: &[Value]) {
        let layout = vm.shapes.get(shape);
        assert!(usize::from(layout.count) == values.len() && self.layout(vm).count == 0);
        let overflow = layout.overflow_count();
        if overflow > 0 {
            self.replace_overflow(vm, 0, overflow);
        }
        self.set_shape(shape);
        for (position, &value) in values.iter().enumerate() {
            self.write_slot(vm, vm.shapes.get(shape).slot(position), value);
        }
    }

    /// The primitive in a `Wrapper`.
    #[inline]
    pub fn wrapped(self) -> Option<Value> {
        (self.kind() == CellKind::Wrapper).then(|| self.field(0))
    }
}

impl From<JsObject> for Value {
    #[inline]
    fn from(object: JsObject) -> Value {
        object.value()
    }
}

impl Vm {
    /// `{}`
    #[inline]
    pub fn new_object(&mut self) -> JsObject {
        self.allocate_object(self.realm.object_shape)
    }

    /// An empty object. `kind` is not one whose fields this crate fills, such as `Function` or `TypedArray`.
    pub fn new_object_of(&mut self, kind: CellKind, prototype: Option<JsObject>) -> JsObject {
        let shape = self.empty_shape(Traits::new(kind, prototype));
        let object = self.allocate_object(shape);
        if kind == CellKind::Array {
            object.clear_dense();
        }
        object
    }

    /// Boxes a primitive.
    pub fn new_wrapper(&mut self, primitive: Value, prototype: JsObject) -> JsObject {
        let wrapper = self.new_object_of(CellKind::Wrapper, Some(prototype));
        wrapper.set_field(self, 0, primitive);
        if let Some(string) = primitive.as_string() {
            wrapper.transition(self, Transition::Elements(ElementsKind::Slow));
            wrapper.define(
                self,
                self.names.length,
                Value::int32(string.len() as i32),
                Attributes::NONE,
            );
        }
        wrapper
    }

    pub(crate) fn empty_shape(&mut self, traits: Traits) -> ShapeId {
        if let Some(prototype) = traits.prototype {
            prototype.become_prototype(self);
        }
        self.root_shape(traits, default_inline_capacity(traits.kind))
    }

    /// An object whose fields and slots are zero.
    #[inline]
    pub(crate) fn allocate_object(&mut self, id: ShapeId) -> JsObject {
        let shape = self.shapes.get(id);
        let (size, kind) = (shape.object_size(), shape.traits.kind);
        JsObject(self.allocate(size as usize, header::word(id, kind, 0)))
    }

    /// The shape of an object literal with these plain properties, which the caller must trace.
    ///
    /// None if a key repeats or is an index, or if there are too many. Up to 61 properties are all inline.
    pub fn literal_shape(&mut self, keys: &[PropertyKey]) -> Option<ShapeId> {
        if keys.is_empty() {
            return Some(self.realm.object_shape);
        }
        if keys.len() > MAX_PROPERTIES {
            return None;
        }
        // An odd count fills the cell.
        let capacity = (keys.len() as u16 | 1).min(MAX_INLINE_SLOTS);
        let root = self.root_shape(self.shapes.get(self.realm.object_shape).traits, capacity);
        keys.iter().try_fold(root, |shape, &key| {
            let is_new = key.as_index().is_none() && self.shapes.find(shape, key).is_none();
            is_new.then(|| self.next_shape(shape, Transition::Add(key, Attributes::DEFAULT)))
        })
    }

    /// A plain object of a shape without elements, with a value for each property in order.
    pub fn new_object_with(&mut self, shape: ShapeId, values: &[Value]) -> JsObject {
        let layout = self.shapes.get(shape);
        assert!(
            usize::from(layout.count) == values.len()
                && layout.traits.elements == ElementsKind::None
        );
        let overflow = layout.overflow_count();
        let object = self.allocate_object(shape);
        if overflow > 0 {
            object.replace_overflow(self, 0, overflow);
        }
        let layout = self.shapes.get(shape);
        for (position, &value) in values.iter().enumerate() {
            crate::cell::store(object.slot_address(layout.slot(position)), value);
        }
        object.admit_slots(self);
        object
    }
}
