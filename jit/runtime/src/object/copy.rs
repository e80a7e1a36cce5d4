//! Copying all the properties of a plain object at once, for spread, `Object.assign` and `Object.entries`.

use hotstep_layout::{CellKind, ElementsKind, ShapeId, Value};

use crate::shape::{Entry, Storage, Transition};
use crate::{Attributes, Class, JsObject, PropertyKey, Vm};

impl JsObject {
    /// Gives an empty `{}` the enumerable properties of `source`, if no script could tell how, nor whether they were
    /// assigned or defined. Else does nothing, and returns false.
    pub fn try_copy_from(self, vm: &mut Vm, source: JsObject) -> bool {
        if self.shape() != vm.realm.object_shape {
            return false;
        }
        let changes = vm.watches.prototype_changes;
        let shape = match vm.shapes.copies.get(&source.shape()) {
            Some(&(shape, found_at)) if found_at == changes => shape,
            _ => {
                let shape = source.shape_of_copy(vm);
                vm.shapes.copies.insert(source.shape(), (shape, changes));
                shape
            }
        };
        let Some(shape) = shape else {
            return false;
        };
        // The cache does not keep the shape through a collection.
        let shape = vm.shapes.hand_out(shape);
        let overflow = vm.shapes.get(shape).overflow_count();
        if overflow > 0 {
            self.replace_overflow(vm, 0, overflow);
        }
        self.set_shape(shape);
        let (from, to) = (source.layout(vm), self.layout(vm));
        for position in 0..to.count.into() {
            crate::cell::store(
                self.slot_address(to.slot(position)),
                source.read_slot(from.slot(position)),
            );
        }
        vm.barrier(self.0);
        self.admit_slots(vm);
        true
    }

    /// An array of its keys, if all its properties are enumerable values under names, which its shape lists.
    #[inline]
    pub fn plain_keys(self, vm: &mut Vm) -> Option<JsObject> {
        let traits = self.traits(vm);
        let is_plain = |entry: &Entry| {
            entry.attributes.is_enumerable()
                && !entry.attributes.is_accessor()
                && !entry.key.is_symbol()
        };
        if (traits.kind, traits.storage, traits.elements)
            != (CellKind::Object, Storage::Slots, ElementsKind::None)
            || !self
                .layout(vm)
                .with_entries(|entries| entries.iter().all(is_plain))
        {
            return None;
        }
        let count = self.layout(vm).count.into();
        let keys = vm.new_array_of_any(count);
        if count > 0 {
            let items = keys.extend_dense(vm, count).items();
            self.layout(vm).with_entries(|entries| {
                (items.iter_mut().zip(entries))
                    .for_each(|(item, entry)| *item = entry.key.to_word())
            });
            vm.barrier(keys.0);
        }
        Some(keys)
    }

    /// The same, with each key replaced by what `item` makes of it and its value. `item` must run no script.
    #[inline]
    pub fn map_plain_properties(
        self,
        vm: &mut Vm,
        item: impl Fn(&mut Vm, PropertyKey, Value) -> Value,
    ) -> Option<JsObject> {
        let array = self.plain_keys(vm)?;
        for (position, place) in array.dense().cells().iter().enumerate() {
            let value = self.read_slot(self.layout(vm).slot(position));
            place.set(item(vm, PropertyKey::from_word(place.get()), value));
            vm.barrier(array.0);
        }
        Some(array)
    }

    fn shape_of_copy(self, vm: &mut Vm) -> Option<ShapeId> {
        let traits = self.traits(vm);
        if (traits.kind, traits.storage, traits.elements)
            != (CellKind::Object, Storage::Slots, ElementsKind::None)
        {
            return None;
        }
        (0..self.layout(vm).count.into()).try_fold(vm.realm.object_shape, |shape, position| {
            let entry = self.layout(vm).entry(position);
            let inherited = vm.prototype(Class::Object).own(vm, entry.key);
            let is_plain = entry.attributes.is_enumerable()
                && !entry.attributes.is_accessor()
                && !entry.key.is_private()
                && inherited.is_none_or(|inherited| inherited.attributes.is_writable());
            is_plain.then(|| vm.next_shape(shape, Transition::Add(entry.key, Attributes::DEFAULT)))
        })
    }
}
