//! Storing indexed properties: densely where they are plain and close together, else in a table.
//!
//! Nothing here checks whether a change is allowed. A prototype never has dense elements, and an object that is not
//! extensible has them only if it is frozen. So generated code may fill a hole in any other that does.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;

use hotstep_heap::Heap;
use hotstep_layout::cell::{elements, header, object};
use hotstep_layout::{CellKind, DenseKind, ElementsKind, ShapeId, Value};

use super::table::{Home, Table};
use crate::cell::{self, WORD};
use crate::shape::Transition;
use crate::{
    Attributes, Integrity, JsObject, JsString, Property, PropertyKey, Rooted, TypedArray, ValueExt,
    Vm,
};

/// The longest that dense elements get.
pub(super) const MAX_DENSE: usize = 1 << 30;
/// The most holes that one store may add to dense elements, however many they have already.
const MAX_GAP: usize = 1024;
/// Once one index in this many is taken, dense elements are about as small as a table.
const DENSITY: usize = 8;

/// The capacity and length of the store that all objects without room share. It is only ever written with zero.
static NO_ROOM: AtomicU64 = AtomicU64::new(0);

/// Dense elements, by the address of element 0. It is stale once anything may have changed the object.
#[derive(Clone, Copy)]
pub(super) struct Dense(pub usize);

impl Dense {
    #[inline]
    pub fn len(self) -> usize {
        cell::load::<u32>(self.0.wrapping_add_signed(elements::LENGTH as isize)) as usize
    }

    #[inline]
    pub fn capacity(self) -> usize {
        cell::load::<u32>(self.0.wrapping_add_signed(elements::CAPACITY as isize)) as usize
    }

    #[inline]
    pub fn set_len(self, length: usize) {
        debug_assert!(length <= self.capacity());
        if self.capacity() > 0 {
            cell::store(
                self.0.wrapping_add_signed(elements::LENGTH as isize),
                length as u32,
            );
        }
    }

    #[inline]
    pub fn set_capacity(self, capacity: usize) {
        cell::store(
            self.0.wrapping_add_signed(elements::CAPACITY as isize),
            capacity as u32,
        );
    }

    /// Whether it should stay dense at `length`. The holes are counted only where a copy follows either way.
    #[inline]
    pub fn can_reach(self, length: usize) -> bool {
        let present = || self.items().iter().filter(|item| !item.is_empty()).count();
        length <= self.capacity()
            || length <= MAX_DENSE
                && (length <= self.len() + MAX_GAP || length <= DENSITY * present())
    }

    #[inline]
    pub fn items(self) -> &'static mut [Value] {
        cell::slice_mut(self.0, self.len())
    }

    #[inline]
    pub fn cells(self) -> &'static [Cell<Value>] {
        cell::slice(self.0, self.len())
    }
}

impl Vm {
    /// The address of element 0 of the store that objects without room share.
    #[inline]
    pub fn empty_elements() -> usize {
        NO_ROOM.as_ptr() as usize + WORD
    }
}

impl JsObject {
    /// The elements are dense.
    #[inline]
    pub(super) fn dense(self) -> Dense {
        Dense(self.0.load(object::ELEMENTS))
    }

    #[inline]
    pub(super) fn as_dense(self, vm: &Vm) -> Option<Dense> {
        (self.elements_kind(vm) == ElementsKind::Dense).then(|| self.dense())
    }

    /// Whether it has dense elements that must not change.
    #[inline]
    pub(super) fn has_frozen_dense(self, vm: &Vm) -> bool {
        let traits = self.traits(vm);
        traits.elements == ElementsKind::Dense && !traits.is_extensible
    }

    /// Those of each element, if they are dense or typed.
    #[inline]
    fn element_attributes(self, vm: &Vm) -> Attributes {
        match self.has_frozen_dense(vm) {
            true => Attributes::ENUMERABLE,
            false => Attributes::DEFAULT,
        }
    }

    #[inline]
    pub(crate) fn clear_dense(self) {
        self.set_dense_kind(DenseKind::ANY);
        self.0.store(object::ELEMENTS, Vm::empty_elements());
    }

    /// The elements are slow.
    #[inline]
    pub(super) fn sparse(self) -> Table {
        Table {
            owner: self,
            home: Home::Elements,
        }
    }

    /// Moves the dense elements to a store of at least `capacity`, which is not zero.
    pub(super) fn reallocate_dense(self, vm: &mut Vm, capacity: usize) -> Dense {
        let new = allocate_dense(vm, capacity);
        let old = self.dense();
        new.set_len(old.len());
        new.items().copy_from_slice(old.items());
        self.0.store(object::ELEMENTS, new.0);
        vm.barrier(self.0);
        if old.is_shared() {
            self.note_unshared(vm);
        }
        new
    }

    /// Makes the dense elements at least `length` long, in amortized constant time for each. The caller fills or admits the holes.
    #[inline]
    pub(super) fn extend_dense(self, vm: &mut Vm, length: usize) -> Dense {
        let mut dense = self.dense();
        if length > dense.capacity() {
            let old = dense.len();
            let roomy = if length <= old {
                old
            } else if old < 1024 {
                2 * old + 4
            } else {
                old + old / 2
            };
            dense = self.reallocate_dense(vm, roomy.min(MAX_DENSE).max(length));
        }
        if length > dense.len() {
            dense.set_len(length);
        }
        dense
    }

    /// Makes room for one more dense element, unless they are as long as they get.
    pub fn grow_dense(self, vm: &mut Vm) -> bool {
        let length = self.dense().len();
        if length < MAX_DENSE {
            self.extend_dense(vm, length + 1).set_len(length);
        }
        length < MAX_DENSE
    }

    pub(super) fn wrapped_string(self) -> Option<JsString> {
        self.wrapped()?.as_string()
    }

    #[inline]
    pub(super) fn own_element(self, vm: &mut Vm, index: u32) -> Option<Property> {
        let value = match self.elements_kind(vm) {
            ElementsKind::None => None,
            ElementsKind::Dense => self
                .dense()
                .items()
                .get(index as usize)
                .copied()
                .filter(|value| !value.is_empty()),
            ElementsKind::Typed(kind) => TypedArray::new(self, kind).get(vm, index as usize),
            ElementsKind::Slow => return self.own_slow_element(vm, index),
        };
        value.map(|value| Property::data(value, self.element_attributes(vm)))
    }

    fn own_slow_element(self, vm: &mut Vm, index: u32) -> Option<Property> {
        if let Some(unit) = self
            .wrapped_string()
            .and_then(|string| string.units(vm).get(index as usize))
        {
            return Some(Property::data(
                vm.string_from_unit(unit).value(),
                Attributes::ENUMERABLE,
            ));
        }
        Some(self.resolve_mapped(self.sparse().get(PropertyKey::index(index))?))
    }

    /// Adds or replaces an element of anything but a typed array. An array's length follows.
    pub(super) fn put_element(self, vm: &mut Vm, index: u32, property: Property) {
        self.materialize(vm);
        let traits = *self.traits(vm);
        let position = index as usize;
        if property.attributes == Attributes::DEFAULT && !traits.is_prototype {
            if traits.elements == ElementsKind::None && position < MAX_GAP {
                self.transition(vm, Transition::Elements(ElementsKind::Dense));
                self.clear_dense();
            } else if traits.elements == ElementsKind::Slow
                && self.sparse().is_full()
                && self.sparse().get(PropertyKey::index(index)).is_none()
            {
                self.try_become_dense(vm, position + 1);
            }
            if let Some(dense) = self.as_dense(vm)
                && dense.can_reach(position + 1)
            {
                if position > dense.len() {
                    self.admit_elements(vm, DenseKind::HOLEY);
                    self.extend_dense(vm, position + 1);
                }
                return self.put_dense(vm, position, property.stored);
            }
        }
        if self
            .wrapped_string()
            .is_some_and(|string| position < string.len())
        {
            return;
        }
        self.become_sparse(vm);
        let property = self.write_through_mapping(vm, index, property);
        self.sparse().put(vm, PropertyKey::index(index), property);
        if traits.kind == CellKind::Array && index >= self.slow_array_length() {
            self.set_slow_array_length(index + 1);
        }
        if traits.is_prototype {
            vm.note_indexed_prototype();
        }
    }

    /// The element exists, and is not a typed array's.
    pub(super) fn remove_element(self, vm: &mut Vm, index: u32) {
        match self.as_dense(vm) {
            Some(_) => self.put_dense(vm, index as usize, Value::EMPTY),
            None => self.sparse().remove(PropertyKey::index(index)),
        }
    }

    /// Lists the indices in ascending order.
    pub(super) fn push_indices(
        self,
        vm: &Vm,
        only_enumerable: bool,
        keys: &mut Rooted<PropertyKey>,
    ) {
        let key = |index: usize| PropertyKey::index(index as u32);
        match self.elements_kind(vm) {
            ElementsKind::None => {}
            ElementsKind::Dense => {
                let items = self.dense().items();
                keys.extend(
                    (0..items.len())
                        .filter(|&index| !items[index].is_empty())
                        .map(key),
                );
            }
            ElementsKind::Typed(kind) => {
                keys.extend((0..TypedArray::new(self, kind).len()).map(key))
            }
            ElementsKind::Slow => {
                keys.extend((0..self.wrapped_string().map_or(0, JsString::len)).map(key));
                let start = keys.len();
                let listed = self.sparse().iter().filter(|(_, property)| {
                    !only_enumerable || property.attributes.is_enumerable()
                });
                keys.extend(listed.map(|(key, _)| key));
                keys[start..].sort_unstable_by_key(|key| key.as_index());
            }
        }
    }

    /// False only if the object has no indexed property.
    pub(super) fn may_have_elements(self, vm: &Vm) -> bool {
        match self.elements_kind(vm) {
            ElementsKind::None => false,
            ElementsKind::Dense => self.dense().len() > 0,
            ElementsKind::Typed(_) => true,
            ElementsKind::Slow => {
                self.sparse().len() > 0
                    || self
                        .wrapped_string()
                        .is_some_and(|string| !string.is_empty())
            }
        }
    }

    /// Moves dense elements, or none, to a table.
    pub(super) fn become_sparse(self, vm: &mut Vm) {
        match self.elements_kind(vm) {
            ElementsKind::Slow | ElementsKind::Typed(_) => return,
            ElementsKind::None => {}
            ElementsKind::Dense => {
                let (items, attributes) = (self.own_dense(vm).cells(), self.element_attributes(vm));
                self.set_dense_kind(DenseKind::ANY);
                let present = || {
                    items
                        .iter()
                        .map(Cell::get)
                        .zip(0..)
                        .filter(|(value, _)| !value.is_empty())
                };
                match present().count() {
                    0 => self.0.store(object::ELEMENTS, 0_usize),
                    count => self.sparse().install(vm, count, |_| {
                        present().map(|(value, index)| {
                            (PropertyKey::index(index), Property::data(value, attributes))
                        })
                    }),
                }
                if self.kind() == CellKind::Array {
                    self.set_slow_array_length(items.len() as u32);
                }
            }
        }
        self.transition(vm, Transition::Elements(ElementsKind::Slow));
    }

    /// Moves a table that has filled up to dense elements of at least `length`.
    fn try_become_dense(self, vm: &mut Vm, mut length: usize) {
        if !self.traits(vm).is_extensible
            || self.0.has_flag(super::LENGTH_IS_READ_ONLY)
            || self.wrapped().is_some()
        {
            return;
        }
        if self.kind() == CellKind::Array {
            length = length.max(self.slow_array_length() as usize);
        }
        let table = self.sparse();
        let position = |key: PropertyKey| key.as_index().expect("elements have indices") as usize;
        for (key, property) in table.iter() {
            if property.attributes != Attributes::DEFAULT {
                return;
            }
            length = length.max(position(key) + 1);
        }
        if length > MAX_DENSE.min(DENSITY * table.len()) {
            return;
        }
        let dense = allocate_dense(vm, length);
        self.set_dense_kind(DenseKind::ANY);
        dense.set_len(length);
        table
            .iter()
            .for_each(|(key, property)| dense.items()[position(key)] = property.stored);
        self.0.store(object::ELEMENTS, dense.0);
        vm.barrier(self.0);
        // Going back, where that is possible, lets the object share its shape with those that were always dense.
        let parent = self.layout(vm).parent;
        if parent != ShapeId::NONE && vm.shapes.get(parent).traits.elements == ElementsKind::Dense {
            self.set_shape(parent);
        } else {
            self.transition(vm, Transition::Elements(ElementsKind::Dense));
        }
    }

    /// Before the object becomes a prototype.
    pub(super) fn guard_prototype_elements(self, vm: &mut Vm) {
        if self.elements_kind(vm) == ElementsKind::Dense {
            self.become_sparse(vm);
        }
        if self.may_have_elements(vm) || self.is_proxy() {
            vm.note_indexed_prototype();
        }
    }

    /// Seals or freezes the elements of an object that is not extensible.
    pub(super) fn restrict_elements(self, vm: &mut Vm, level: Integrity) {
        if self.elements_kind(vm) != ElementsKind::Slow {
            return;
        }
        let mut keys = vm.list();
        self.push_indices(vm, false, &mut keys);
        for index in keys.iter().filter_map(|key| key.as_index()) {
            let property = self
                .own_element(vm, index)
                .expect("the index was just listed");
            self.put_element(
                vm,
                index,
                Property {
                    attributes: property.attributes.restricted(level),
                    ..property
                },
            );
        }
    }
}

/// An empty store, which its owner must be given before the next allocation.
#[inline]
pub(super) fn allocate_dense(vm: &mut Vm, capacity: usize) -> Dense {
    let size = Heap::rounded_size(elements::FIRST as usize + WORD * capacity);
    let store = vm.allocate(size, header::word(ShapeId::NONE, CellKind::Elements, 0));
    let dense = Dense(store.field_address(elements::FIRST));
    dense.set_capacity((size - elements::FIRST as usize) / WORD);
    dense
}
