//! Field representations: the kind of value that each property of plain objects has held so far.
//!
//! Shapes are collected, and no decision of the JIT may depend on when. So a kind is kept apart from them, under the
//! names that lead to its field: the constructor's, then each property's in turn. Names with one hash share a kind.

use std::fmt;
use std::hash::{Hash, Hasher};

use hotstep_layout::{FieldId, FieldKind, PropertySlot, ShapeId, Value};
use rustc_hash::FxHashMap;

use super::Entry;
use crate::{Assumption, JsObject, PropertyKey, Vm};

/// Later properties are not tracked. Objects that have so many are mostly tables.
pub(super) const MOST_TRACKED: u16 = 64;

pub(crate) struct Fields {
    /// By field. Generated code finds it through `VmState::field_kinds`.
    kinds: Vec<FieldKind>,
    /// By the field before, and the hash of a name.
    successors: FxHashMap<(FieldId, u32), FieldId>,
}

impl Default for Fields {
    fn default() -> Fields {
        Fields {
            kinds: vec![FieldKind::Any],
            successors: FxHashMap::default(),
        }
    }
}

/// That a field keeps its kind. Only the field identifies it; the rest is for saying so.
#[derive(Clone, Copy, Debug, Eq)]
pub struct SteadyField {
    field: FieldId,
    pub(crate) key: PropertyKey,
    kind: FieldKind,
}

impl PartialEq for SteadyField {
    fn eq(&self, other: &SteadyField) -> bool {
        self.field == other.field
    }
}

impl Hash for SteadyField {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.field.hash(state);
    }
}

impl fmt::Display for SteadyField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held = match self.kind {
            FieldKind::Int32 => "int32s",
            FieldKind::Number => "numbers",
            _ => "objects and strings",
        };
        write!(f, "the field '{}' holds only {held}", self.key)
    }
}

impl Vm {
    /// The field that follows another under a name with this hash. A root follows [`FieldId::UNTRACKED`].
    pub(super) fn next_field(&mut self, last: FieldId, hash: u32) -> FieldId {
        let Fields { kinds, successors } = &mut self.shapes.fields;
        let field = match u16::try_from(kinds.len()) {
            Ok(new) => *successors.entry((last, hash)).or_insert_with(|| {
                kinds.push(FieldKind::Unset);
                FieldId(new)
            }),
            Err(_) => (successors.get(&(last, hash)).copied()).unwrap_or(FieldId::UNTRACKED),
        };
        self.state.field_kinds.set(kinds.as_ptr() as usize);
        field
    }

    /// [`FieldId::UNTRACKED`] unless the shape has such a property.
    pub fn shape_field(&mut self, shape: ShapeId, key: PropertyKey) -> FieldId {
        let found = (shape >= ShapeId::FIRST_OBJECT).then(|| self.shapes.find(shape, key));
        found.flatten().map_or(FieldId::UNTRACKED, |found| {
            self.shapes.get(shape).entry(found.position.into()).field
        })
    }

    /// The shape has a property there.
    #[inline]
    pub fn slot_field(&self, shape: ShapeId, slot: PropertySlot) -> FieldId {
        let shape = self.shapes.get(shape);
        shape.entry(shape.position(slot)).field
    }

    #[inline]
    pub fn field_kind(&self, field: FieldId) -> FieldKind {
        self.shapes.fields.kinds[usize::from(field.0)]
    }

    /// Watches that a field keeps its kind, if that tells anything.
    pub fn watch_field(&mut self, field: FieldId, key: PropertyKey) -> Option<Assumption> {
        let kind = self.field_kind(field);
        (!matches!(kind, FieldKind::Unset | FieldKind::Any))
            .then(|| self.watch(Assumption::Field(SteadyField { field, key, kind })))
    }

    #[inline]
    fn field_takes(&self, field: FieldId, value: Value) -> bool {
        FieldKind::of(value).is_within(self.field_kind(field))
    }
}

impl JsObject {
    /// Must follow every store in a slot.
    #[inline]
    pub(crate) fn admit_slot(self, vm: &mut Vm, slot: PropertySlot) {
        if !vm.field_takes(vm.slot_field(self.shape(), slot), self.read_slot(slot)) {
            self.widen_field(vm, slot);
        }
    }

    /// Whether each property is of its field's kind.
    #[inline]
    pub(crate) fn fits_fields(self, vm: &Vm) -> bool {
        let shape = self.layout(vm);
        shape.with_entries(|entries| {
            let fits = |(position, entry): (usize, &Entry)| {
                vm.field_takes(entry.field, self.read_slot(shape.slot(position)))
            };
            entries.iter().enumerate().all(fits)
        })
    }

    /// For after all its slots were filled.
    #[inline]
    pub(crate) fn admit_slots(self, vm: &mut Vm) {
        if !self.fits_fields(vm) {
            for position in 0..self.layout(vm).count.into() {
                self.admit_slot(vm, self.layout(vm).slot(position));
            }
        }
    }

    #[cold]
    fn widen_field(self, vm: &mut Vm, slot: PropertySlot) {
        let (shape, value) = (self.layout(vm), self.read_slot(slot).compact());
        let Entry { field, key, .. } = shape.entry(shape.position(slot));
        crate::cell::store(self.slot_address(slot), value);
        if !vm.field_takes(field, value) {
            let kind = vm.field_kind(field);
            vm.shapes.fields.kinds[usize::from(field.0)] = kind.join(FieldKind::of(value));
            vm.break_assumption(Assumption::Field(SteadyField { field, key, kind }));
        }
    }
}
