//! Spreading a plain object into one that has properties already, or leaving some of its own out.

use hotstep_layout::{CellKind, ElementsKind};

use crate::shape::Storage;
use crate::{Attributes, JsObject, Property, PropertyKey, Vm};

impl JsObject {
    /// Defines on an ordinary object that no script has seen the enumerable properties of `source` that are not
    /// `excluded`, if all are values under names. Else does nothing, and returns false.
    pub fn try_merge_from(self, vm: &mut Vm, source: JsObject, excluded: &[PropertyKey]) -> bool {
        let (traits, layout) = (source.traits(vm), source.layout(vm));
        if (traits.kind, traits.storage, traits.elements)
            != (CellKind::Object, Storage::Slots, ElementsKind::None)
            || layout.with_entries(|entries| {
                entries
                    .iter()
                    .any(|it| it.attributes.is_accessor() || it.key.is_symbol())
            })
        {
            return false;
        }
        for position in 0..layout.count.into() {
            let layout = source.layout(vm);
            let entry = layout.entry(position);
            if entry.attributes.is_enumerable() && !excluded.contains(&entry.key) {
                let value = source.read_slot(layout.slot(position));
                self.put_named(vm, entry.key, Property::data(value, Attributes::DEFAULT));
            }
        }
        true
    }
}
