//! Storing named properties, in slots or in a dictionary, and telling the watchers of prototypes about it.
//!
//! Nothing here checks whether a change is allowed.

use hotstep_layout::cell::{header, object};
use hotstep_layout::{CellKind, PropertySlot, ShapeId, Value};

use super::table::{Home, Table};
use crate::cell::{self, WORD};
use crate::shape::{
    Found, MAX_PROPERTIES, Overwrites, Storage, Traits, Transition, overflow_capacity,
};
use crate::{Assumption, Attributes, Integrity, JsObject, Property, PropertyKey, Rooted, Vm};

/// An object that deletes or reconfigures more often becomes a dictionary.
const MAX_EDITS: u8 = 8;
/// `u8`, the header's spare byte: how many properties were added under computed keys.
const COMPUTED_ADDS: i32 = 7;
/// A plain object that gains more properties under computed keys is being used as a map.
const MAX_COMPUTED_ADDS: u8 = 16;
/// The same byte in a dictionary: how often it was accessed by name since it last gained or lost a property.
const QUIET_ACCESSES: i32 = COMPUTED_ADDS;
/// After so many, it is being used as a record again, unless it has more properties than this.
const ACCESSES_OF_A_RECORD: u8 = 100;
const LARGEST_RECORD: usize = 128;

impl JsObject {
    #[inline]
    pub(crate) fn slot_address(self, slot: PropertySlot) -> usize {
        match slot {
            PropertySlot::Inline(offset) => self.0.address() + offset as usize,
            PropertySlot::Overflow(offset) => {
                self.0.load::<usize>(object::OVERFLOW) + offset as usize
            }
        }
    }

    /// `slot` comes from a plan for this object's shape.
    #[inline]
    pub fn read_slot(self, slot: PropertySlot) -> Value {
        cell::load(self.slot_address(slot))
    }

    /// `slot` comes from a store plan for this object's shape.
    #[inline]
    pub fn write_slot(self, vm: &mut Vm, slot: PropertySlot, value: Value) {
        cell::store(self.slot_address(slot), value);
        vm.barrier_for(self.0, value);
        self.admit_slot(vm, slot);
    }

    /// Makes room in the overflow store for one more property than the shape has. May collect.
    pub fn grow_overflow(self, vm: &mut Vm) {
        let count = self.layout(vm).overflow_count();
        self.replace_overflow(vm, count, count + 1);
    }

    /// Carries out a [`StorePlan::Add`](crate::StorePlan::Add) for this object's shape.
    #[inline]
    pub fn add_slot(
        self,
        vm: &mut Vm,
        shape: ShapeId,
        slot: PropertySlot,
        grow: bool,
        value: Value,
    ) {
        if grow {
            self.grow_overflow(vm);
        }
        self.set_shape(shape);
        self.write_slot(vm, slot, value);
    }

    pub(super) fn replace_overflow(self, vm: &mut Vm, keep: usize, count: usize) {
        let header = header::word(ShapeId::NONE, CellKind::Values, 0);
        let store = vm.allocate(WORD * (1 + overflow_capacity(count)), header);
        if keep > 0 {
            let old = cell::slice::<Value>(self.0.load::<usize>(object::OVERFLOW) + WORD, keep);
            cell::slice_mut(store.address() + WORD, keep).copy_from_slice(old);
        }
        self.0.store(object::OVERFLOW, store);
        vm.barrier(self.0);
    }

    #[inline]
    pub(super) fn dictionary(self) -> Table {
        Table {
            owner: self,
            home: Home::Overflow,
        }
    }

    #[inline]
    fn slot_property(self, vm: &Vm, position: usize, attributes: Attributes) -> Property {
        Property {
            stored: self.read_slot(self.layout(vm).slot(position)),
            attributes,
        }
    }

    /// An array's `length` is not among these.
    #[inline]
    pub(super) fn own_named(self, vm: &mut Vm, key: PropertyKey) -> Option<Property> {
        match self.traits(vm).storage {
            Storage::Slots => {}
            Storage::Lazy => self.materialize_for(vm, key),
            Storage::Dictionary => return self.dictionary().get(key),
            Storage::Global => return vm.global_property(key),
        }
        let found = vm.shapes.find(self.shape(), key)?;
        Some(self.slot_property(vm, found.position.into(), found.attributes))
    }

    /// Lists the names, in order; with `only_enumerable`, those that `Object.keys` shows.
    pub(super) fn push_names(
        self,
        vm: &mut Vm,
        only_enumerable: bool,
        keys: &mut Rooted<PropertyKey>,
    ) {
        if !only_enumerable {
            self.materialize(vm);
        }
        self.push_keys_where(vm, only_enumerable, keys, |key| !key.is_symbol());
    }

    pub(super) fn push_symbols(
        self,
        vm: &Vm,
        only_enumerable: bool,
        keys: &mut Rooted<PropertyKey>,
    ) {
        self.push_keys_where(vm, only_enumerable, keys, |key| {
            key.is_symbol() && !key.is_private()
        });
    }

    fn push_keys_where(
        self,
        vm: &Vm,
        only_enumerable: bool,
        keys: &mut Rooted<PropertyKey>,
        is_wanted: impl Fn(PropertyKey) -> bool,
    ) {
        let mut push = |key, attributes: Attributes| {
            if (!only_enumerable || attributes.is_enumerable()) && is_wanted(key) {
                keys.push(key);
            }
        };
        match self.traits(vm).storage {
            Storage::Slots | Storage::Lazy => self
                .layout(vm)
                .entries()
                .for_each(|entry| push(entry.key, entry.attributes)),
            Storage::Dictionary => self
                .dictionary()
                .iter()
                .for_each(|(key, property)| push(key, property.attributes)),
            Storage::Global => vm
                .global_properties()
                .into_iter()
                .for_each(|(key, attributes)| push(key, attributes)),
        }
    }

    /// Adds or replaces a property.
    pub(super) fn put_named(self, vm: &mut Vm, key: PropertyKey, property: Property) {
        self.materialize(vm);
        match self.traits(vm).storage {
            Storage::Slots | Storage::Lazy => match vm.shapes.find(self.shape(), key) {
                Some(found) => self.replace_in_slot(vm, key, found, property),
                None => self.add_to_slots(vm, key, property),
            },
            Storage::Dictionary => {
                let count = self.dictionary().len();
                self.dictionary().put(vm, key, property);
                if self.dictionary().len() != count {
                    self.0.store(QUIET_ACCESSES, 0_u8);
                }
                self.property_changed(vm, key);
            }
            Storage::Global => vm.put_global_property(key, property),
        }
        if self.kind() == CellKind::Function && key == vm.names.prototype {
            self.prototype_property_changed(vm);
        }
    }

    fn add_to_slots(self, vm: &mut Vm, key: PropertyKey, property: Property) {
        let shape = self.layout(vm);
        if usize::from(shape.count) == MAX_PROPERTIES {
            self.become_dictionary(vm);
            return self.put_named(vm, key, property);
        }
        let (slot, grow) = (shape.slot(shape.count.into()), shape.is_full());
        let next = vm.next_shape(self.shape(), Transition::Add(key, property.attributes));
        self.add_slot(vm, next, slot, grow, property.stored);
        self.property_changed(vm, key);
    }

    fn replace_in_slot(self, vm: &mut Vm, key: PropertyKey, found: Found, property: Property) {
        let shape = self.layout(vm);
        let (slot, is_prototype) = (shape.slot(found.position.into()), shape.traits.is_prototype);
        // A prototype's shape also stands for its accessors.
        if property.attributes == found.attributes
            && !(is_prototype && found.attributes.is_accessor())
        {
            self.write_slot(vm, slot, property.stored);
            if is_prototype {
                self.note_overwrite(vm, key, found.position.into());
            }
        } else if self.has_edits_left(vm) {
            self.transition(
                vm,
                Transition::Reconfigure(found.position, property.attributes),
            );
            self.write_slot(vm, slot, property.stored);
            self.property_changed(vm, key);
        } else {
            self.become_dictionary(vm);
            self.put_named(vm, key, property);
        }
    }

    fn note_overwrite(self, vm: &mut Vm, key: PropertyKey, position: usize) {
        let assumption = Assumption::Property { holder: self, key };
        let overwrites = match self.layout(vm).entry(position).overwrites {
            Overwrites::Mutable => return,
            Overwrites::Never if !vm.is_watched(assumption) => Overwrites::OnceUnwatched,
            Overwrites::Never | Overwrites::OnceUnwatched => Overwrites::Mutable,
        };
        self.layout(vm).set_overwrites(position, overwrites);
        vm.break_assumption(assumption);
    }

    /// A prototype stays cacheable whatever it costs.
    pub(super) fn has_edits_left(self, vm: &Vm) -> bool {
        let shape = self.layout(vm);
        shape.edits < MAX_EDITS || shape.traits.is_prototype
    }

    /// After a property was added, removed or reconfigured.
    #[inline]
    pub(crate) fn property_changed(self, vm: &mut Vm, key: PropertyKey) {
        if self.traits(vm).is_prototype {
            vm.watches.prototype_changes += 1;
        }
        if self.0.has_flag(super::WATCHED) {
            vm.break_assumption(Assumption::Property { holder: self, key });
        }
    }

    /// The property exists.
    pub(super) fn remove_named(self, vm: &mut Vm, key: PropertyKey) {
        vm.note_removal();
        match self.traits(vm).storage {
            Storage::Slots | Storage::Lazy => self.remove_from_slots(vm, key),
            Storage::Dictionary => {
                self.0.store(QUIET_ACCESSES, 0_u8);
                self.dictionary().remove(key);
            }
            Storage::Global => vm.remove_global_property(key),
        }
        self.property_changed(vm, key);
    }

    fn remove_from_slots(self, vm: &mut Vm, key: PropertyKey) {
        let position = vm
            .shapes
            .find(self.shape(), key)
            .expect("the property exists")
            .position;
        let shape = self.layout(vm);
        let last = shape.count - 1;
        let undoes_add = position == last && shape.extends_parent;
        if !undoes_add && !self.has_edits_left(vm) {
            self.become_dictionary(vm);
            return self.dictionary().remove(key);
        }
        for to in usize::from(position)..last.into() {
            cell::store(
                self.slot_address(shape.slot(to)),
                self.read_slot(shape.slot(to + 1)),
            );
        }
        cell::store(self.slot_address(shape.slot(last.into())), Value::EMPTY);
        if undoes_add {
            self.set_shape(shape.parent);
        } else {
            self.transition(vm, Transition::Remove(position));
        }
        if position != last {
            vm.break_assumptions_about(self);
        }
    }

    /// Seals or freezes the named properties.
    pub(super) fn restrict_named(self, vm: &mut Vm, level: Integrity) {
        self.materialize(vm);
        if self.traits(vm).storage == Storage::Slots {
            if self.layout(vm).entries().any(|entry| {
                !entry.key.is_private() && entry.attributes.restricted(level) != entry.attributes
            }) {
                self.transition(vm, Transition::Restrict(level));
                vm.break_assumptions_about(self);
            }
            return;
        }
        let mut keys = vm.list();
        self.push_names(vm, false, &mut keys);
        self.push_symbols(vm, false, &mut keys);
        for &key in keys.iter() {
            let property = self.own_named(vm, key).expect("the key was just listed");
            self.put_named(
                vm,
                key,
                Property {
                    attributes: property.attributes.restricted(level),
                    ..property
                },
            );
        }
    }

    /// Before a property is added under a computed key.
    pub(super) fn count_computed_add(self, vm: &mut Vm) {
        let traits = self.traits(vm);
        if traits.kind == CellKind::Object
            && traits.storage == Storage::Slots
            && !traits.is_prototype
        {
            match self.0.load::<u8>(COMPUTED_ADDS) {
                MAX_COMPUTED_ADDS => self.become_dictionary(vm),
                adds => self.0.store(COMPUTED_ADDS, adds + 1),
            }
        }
    }

    /// For a plain object that was filled unchecked. One that does not fit its fields becomes a dictionary, since it
    /// may be only a debugger's copy, which must widen nothing.
    pub(crate) fn settle_fields(self, vm: &mut Vm) {
        if !self.fits_fields(vm) {
            self.become_dictionary(vm);
        }
    }

    /// The object keeps its properties in slots.
    pub(super) fn become_dictionary(self, vm: &mut Vm) {
        let count = usize::from(self.layout(vm).count);
        self.dictionary().install(vm, count, |vm| {
            let entries = self.layout(vm).entries().enumerate();
            let properties = entries.map(|(position, entry)| {
                (
                    entry.key,
                    self.slot_property(vm, position, entry.attributes),
                )
            });
            properties.collect::<Vec<_>>()
        });
        let shape = self.layout(vm);
        for position in 0..count - shape.overflow_count() {
            cell::store(self.slot_address(shape.slot(position)), Value::EMPTY);
        }
        let traits = Traits {
            storage: Storage::Dictionary,
            ..shape.traits
        };
        self.set_shape(vm.root_shape(traits, 0));
        vm.break_assumptions_about(self);
    }

    /// Flags the object as one that others inherit from, which gives it a shape of its own.
    #[inline]
    pub(crate) fn become_prototype(self, vm: &mut Vm) {
        if !self.traits(vm).is_prototype {
            self.convert_to_prototype(vm);
        }
    }

    fn convert_to_prototype(self, vm: &mut Vm) {
        self.materialize(vm);
        self.guard_prototype_elements(vm);
        let count = self.dictionary_len(vm);
        if count.is_none_or(|count| count > MAX_PROPERTIES) || self.is_proxy() {
            return self.transition(vm, Transition::BecomePrototype);
        }
        // A table of methods that was filled under computed keys is worth caching after all.
        self.leave_dictionary(vm, true);
    }

    /// Whether it is a plain object that is being used as a map, and that nothing inherits from.
    #[inline]
    pub fn is_plain_dictionary(self, vm: &Vm) -> bool {
        let traits = self.traits(vm);
        traits.storage == Storage::Dictionary
            && traits.kind == CellKind::Object
            && !traits.is_prototype
    }

    /// A plain dictionary's own data property, by a key that is no index.
    #[inline]
    pub fn dictionary_value(self, key: PropertyKey) -> Option<Value> {
        self.dictionary().get(key)?.value()
    }

    /// Assigns to such a property, if it exists and is an ordinary one.
    #[inline]
    pub fn overwrite_in_dictionary(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        value: Value,
    ) -> Option<()> {
        self.dictionary().overwrite(vm, key, value)
    }

    /// For a load or a store by a name in the source. A dictionary whose keys have settled gets a shape again.
    pub fn count_named_access(self, vm: &mut Vm) {
        if self.is_plain_dictionary(vm) && self.dictionary().len() <= LARGEST_RECORD {
            let accesses = self.0.load::<u8>(QUIET_ACCESSES) + 1;
            self.0
                .store(QUIET_ACCESSES, accesses % ACCESSES_OF_A_RECORD);
            if accesses == ACCESSES_OF_A_RECORD {
                self.leave_dictionary(vm, false);
            }
        }
    }

    fn leave_dictionary(self, vm: &mut Vm, is_prototype: bool) {
        let traits = *self.traits(vm);
        let (mut keys, mut values) = (vm.list(), vm.list());
        let mut attributes = Vec::new();
        for (key, property) in self.dictionary().iter() {
            keys.push(key);
            values.push(property.stored);
            attributes.push(property.attributes);
        }
        self.set_shape(vm.root_shape(
            Traits {
                storage: Storage::Slots,
                is_prototype,
                ..traits
            },
            0,
        ));
        self.0.store(object::OVERFLOW, 0_usize);
        for ((&key, &stored), attributes) in keys.iter().zip(values.iter()).zip(attributes) {
            self.add_to_slots(vm, key, Property { stored, attributes });
        }
    }

    fn dictionary_len(self, vm: &Vm) -> Option<usize> {
        (self.traits(vm).storage == Storage::Dictionary).then(|| self.dictionary().len())
    }
}
