//! Where a chain of prototypes has a named property, for the loads that Rust makes, which have no inline cache.
//!
//! An entry holds until a prototype changes its keys or the collector runs. It depends on addresses and on collections,
//! but saves only time: a miss finds the same answer, and changes nothing else.

use hotstep_layout::{CellKind, PropertySlot, ShapeId, Value};

use crate::shape::Storage;
use crate::{Accessors, Attributes, JsObject, Property, PropertyKey, Vm};

const ENTRY_BITS: u32 = 7;

#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    Own(PropertySlot),
    Inherited(JsObject, PropertySlot),
    /// Only the general search can tell.
    Unknown,
}

#[derive(Clone, Copy)]
struct Entry {
    key: Value,
    stamp: u64,
    shape: ShapeId,
    /// Only whether they are an accessor's stays true: freezing a prototype does not count as a change.
    attributes: Attributes,
    place: Place,
}

pub(super) struct Lookups {
    entries: [Entry; 1 << ENTRY_BITS],
    collections: u64,
}

impl Default for Lookups {
    fn default() -> Lookups {
        let entry = Entry {
            key: Value::EMPTY,
            stamp: 0,
            shape: ShapeId::NONE,
            attributes: Attributes::NONE,
            place: Place::Unknown,
        };
        Lookups {
            entries: [entry; 1 << ENTRY_BITS],
            collections: 0,
        }
    }
}

impl Lookups {
    pub fn forget(&mut self) {
        self.collections += 1;
    }
}

/// What a load finds.
#[derive(Clone, Copy)]
pub(crate) enum Resolved {
    Missing,
    Value(Value),
    Getter(Value),
}

impl JsObject {
    /// None unless only shapes and slots are involved. This can never run a script.
    #[inline(always)]
    pub(crate) fn resolve(self, vm: &mut Vm, key: PropertyKey) -> Option<Resolved> {
        // Indices would push out the names.
        if key.as_index().is_some() {
            return None;
        }
        let (shape, word) = (self.shape(), key.to_word());
        let hash = (word.bits() ^ u64::from(shape.0) << 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (hash >> (64 - ENTRY_BITS)) as usize;
        let stamp = vm.watches.prototype_changes + vm.watches.lookups.collections;
        let entry = &vm.watches.lookups.entries[index];
        if (entry.key, entry.shape, entry.stamp) != (word, shape, stamp) {
            if self.traits(vm).storage != Storage::Slots {
                return None;
            }
            self.locate(vm, key, index, stamp);
        }
        let entry = &vm.watches.lookups.entries[index];
        let stored = match entry.place {
            Place::Nowhere => return Some(Resolved::Missing),
            Place::Own(slot) => self.read_slot(slot),
            Place::Inherited(holder, slot) => holder.read_slot(slot),
            Place::Unknown => return None,
        };
        let attributes = entry.attributes;
        Some(match (Property { stored, attributes }).accessors() {
            Some(Accessors { getter, .. }) => Resolved::Getter(getter),
            None => Resolved::Value(stored),
        })
    }

    #[inline(never)]
    fn locate(self, vm: &mut Vm, key: PropertyKey, index: usize, stamp: u64) {
        let (mut holder, mut attributes) = (self, Attributes::NONE);
        let place = loop {
            if holder.traits(vm).storage != Storage::Slots
                || holder.is_array_length(vm, key)
                || holder.kind() == CellKind::TypedArray
                    && holder.typed_array_for(vm, key).is_some()
            {
                break Place::Unknown;
            }
            if let Some(found) = vm.shapes.find(holder.shape(), key) {
                let slot = holder.layout(vm).slot(found.position.into());
                attributes = found.attributes;
                break match holder == self {
                    true => Place::Own(slot),
                    false => Place::Inherited(holder, slot),
                };
            }
            match holder.prototype(vm) {
                _ if key.is_private() => break Place::Unknown,
                Some(parent) => holder = parent,
                None => break Place::Nowhere,
            }
        };
        vm.watches.lookups.entries[index] = Entry {
            key: key.to_word(),
            stamp,
            shape: self.shape(),
            attributes,
            place,
        };
    }

    /// Whether `constructor` is sure to be its constructor, and its own species. This can never run a script.
    #[inline]
    pub fn has_species(self, vm: &mut Vm, constructor: JsObject) -> bool {
        let is_own_species = |getter: Value| {
            crate::ValueExt::as_function(getter).is_some_and(|it| {
                it.template().intrinsic == Some(hotstep_layout::Intrinsic::Species)
            })
        };
        matches!(self.resolve(vm, vm.names.constructor), Some(Resolved::Value(it)) if it == constructor.value())
            && matches!(constructor.resolve(vm, vm.symbols.species), Some(Resolved::Getter(it)) if is_own_species(it))
    }
}
