//! Property descriptors as objects, which is how scripts pass and receive them.

use hotstep_layout::Value;

use crate::{Attributes, Descriptor, JsObject, JsResult, Property, ValueExt, Vm};

impl From<Property> for Descriptor {
    fn from(property: Property) -> Descriptor {
        match property.accessors() {
            Some(pair) => {
                Descriptor::accessor(Some(pair.getter), Some(pair.setter), property.attributes)
            }
            None => Descriptor::data(property.stored, property.attributes),
        }
    }
}

impl Descriptor {
    /// <https://tc39.es/ecma262/#sec-frompropertydescriptor>
    pub fn to_object(self, vm: &mut Vm) -> JsObject {
        let names = &vm.names;
        let fields = [
            (names.value, self.value),
            (names.writable, self.writable.map(Value::boolean)),
            (names.get, self.getter),
            (names.set, self.setter),
            (names.enumerable, self.enumerable.map(Value::boolean)),
            (names.configurable, self.configurable.map(Value::boolean)),
        ];
        let object = vm.new_object();
        for (key, value) in fields {
            if let Some(value) = value {
                object.define(vm, key, value, Attributes::DEFAULT);
            }
        }
        object
    }

    /// <https://tc39.es/ecma262/#sec-topropertydescriptor>
    pub fn from_value(vm: &mut Vm, value: Value) -> JsResult<Descriptor> {
        let Some(object) = value.as_object() else {
            let value = vm.describe(value);
            return Err(vm.type_error(format!("Property description must be an object: {value}")));
        };
        let field = |vm: &mut Vm, key| {
            object
                .has_property(vm, key)?
                .then(|| object.get(vm, key))
                .transpose()
        };
        let function = |vm: &mut Vm, key, what| match field(vm, key)? {
            Some(value) if !value.is_undefined() && !value.is_callable() => {
                let value = vm.describe(value);
                Err(vm.type_error(format!("{what} must be a function: {value}")))
            }
            function => Ok(function),
        };
        let descriptor = Descriptor {
            enumerable: field(vm, vm.names.enumerable)?.map(Value::to_boolean),
            configurable: field(vm, vm.names.configurable)?.map(Value::to_boolean),
            value: field(vm, vm.names.value)?,
            writable: field(vm, vm.names.writable)?.map(Value::to_boolean),
            getter: function(vm, vm.names.get, "Getter")?,
            setter: function(vm, vm.names.set, "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            return Err(vm.type_error("Invalid property descriptor. Cannot both specify accessors and a value or writable attribute"));
        }
        Ok(descriptor)
    }
}
