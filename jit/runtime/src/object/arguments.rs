//! Arguments objects. They start dense, from a ready shape; mapping one to its parameters makes its elements slow.

use hotstep_layout::Value;

use crate::{Attributes, Context, JsObject, Original, Property, PropertyKey, Vm};

impl Vm {
    /// An unmapped arguments object. `callee` is none in strict code, where reading that property throws.
    pub fn new_arguments(&mut self, callee: Option<JsObject>, values: &[Value]) -> JsObject {
        let (shape, callee) = match callee {
            Some(callee) => (self.realm.sloppy_arguments_shape, callee.value()),
            None => (
                self.realm.strict_arguments_shape,
                self.realm.throwing_accessors,
            ),
        };
        let arguments = self.allocate_object(shape);
        let iterator = self.original(Original::ArrayValues);
        for (position, value) in [Value::int32(values.len() as i32), callee, iterator]
            .into_iter()
            .enumerate()
        {
            arguments.write_slot(self, self.shapes.get(shape).slot(position), value);
        }
        arguments.give_dense(self, values.len());
        arguments.dense().set_len(values.len());
        arguments.dense().items().copy_from_slice(values);
        arguments
    }

    /// Makes the elements of an unchanged arguments object aliases of the parameters. A second call does nothing.
    ///
    /// `slots` has the context slot of each parameter in order; none for one that a later one of its name hides.
    pub fn map_arguments(&mut self, arguments: JsObject, context: Context, slots: &[Option<u32>]) {
        if !arguments.field(0).is_empty() {
            return;
        }
        arguments.set_field(self, 0, context.value());
        let count = arguments.dense().len();
        if slots.iter().take(count).all(Option::is_none) {
            return;
        }
        arguments.become_sparse(self);
        for (slot, index) in slots.iter().take(count).zip(0..) {
            if let Some(slot) = *slot {
                let alias = Property::data(
                    Value::int32(slot as i32),
                    Attributes::DEFAULT | Attributes::MAPPED,
                );
                arguments
                    .sparse()
                    .put(self, PropertyKey::index(index), alias);
            }
        }
    }
}

impl JsObject {
    fn mapping(self, stored: Property) -> Option<(Context, u32)> {
        stored.attributes.has(Attributes::MAPPED).then(|| {
            let context =
                Context::from_value(self.field(0)).expect("mapped arguments have a context");
            (context, stored.stored.bits() as u32)
        })
    }

    /// What a script sees of an entry in the table of elements.
    pub(super) fn resolve_mapped(self, stored: Property) -> Property {
        match self.mapping(stored) {
            Some((context, slot)) => Property::data(
                context.get(slot),
                stored.attributes.with(Attributes::MAPPED, false),
            ),
            None => stored,
        }
    }

    /// Updates the parameter that element `index` aliases, if any, and returns the entry for the table of elements.
    pub(super) fn write_through_mapping(
        self,
        vm: &mut Vm,
        index: u32,
        property: Property,
    ) -> Property {
        let stored = self.sparse().get(PropertyKey::index(index));
        let (Some((context, slot)), Some(value)) = (
            stored.and_then(|stored| self.mapping(stored)),
            property.value(),
        ) else {
            return property;
        };
        context.set(vm, slot, value);
        if property.attributes.is_writable() {
            Property::data(
                Value::int32(slot as i32),
                property.attributes | Attributes::MAPPED,
            )
        } else {
            property
        }
    }
}
