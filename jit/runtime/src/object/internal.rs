//! The internal methods of objects, ordinary and exotic, and the abstract operations directly above them.
//!
//! Each internal method may run a proxy's trap. What says that it never runs a script sees a proxy as empty.

use hotstep_layout::{CellKind, ElementsKind, Value};

use super::LENGTH_IS_READ_ONLY;
use crate::assumptions::Resolved;
use crate::shape::{Storage, Traits, Transition};
use crate::{
    Accessors, Attributes, Class, Descriptor, Integrity, JsObject, JsResult, Outcome, Property,
    PropertyKey, Proxy, Refusal, Rooted, TypedArray, ValueExt, Vm,
};

impl JsObject {
    #[inline]
    pub(crate) fn is_array_length(self, vm: &Vm, key: PropertyKey) -> bool {
        self.kind() == CellKind::Array && key == vm.names.length
    }

    /// The own property. Unlike [`JsObject::get_own_property`], this can never run a script.
    #[inline]
    pub fn own(self, vm: &mut Vm, key: PropertyKey) -> Option<Property> {
        match key.as_index() {
            Some(index) => self.own_element(vm, index),
            None if self.is_array_length(vm, key) => Some(self.length_property(vm)),
            None => self.own_named(vm, key),
        }
    }

    /// The own or inherited property. This can never run a script.
    #[inline]
    pub fn lookup(self, vm: &mut Vm, key: PropertyKey) -> Option<Property> {
        match self.resolve(vm, key) {
            Some(Resolved::Missing) => None,
            _ => self.search(vm, key).ok(),
        }
    }

    /// False only if reading `key` would find nothing and run nothing.
    #[inline]
    pub fn may_have(self, vm: &mut Vm, key: PropertyKey) -> bool {
        match self.resolve(vm, key) {
            Some(found) => !matches!(found, Resolved::Missing),
            None => !matches!(self.search(vm, key), Err(None)),
        }
    }

    /// The own or inherited property, or else the proxy, if any, that the search must go on in.
    #[inline]
    fn search(self, vm: &mut Vm, key: PropertyKey) -> Result<Property, Option<Proxy>> {
        let mut holder = self;
        loop {
            if let Some(property) = holder.own(vm, key) {
                return Ok(property);
            }
            if holder.typed_array_for(vm, key).is_some() || key.is_private() {
                return Err(None);
            }
            holder = holder.prototype(vm).ok_or(holder.as_proxy())?;
        }
    }

    #[inline]
    fn put(self, vm: &mut Vm, key: PropertyKey, property: Property) {
        match key.as_index() {
            Some(index) => self.put_element(vm, index, property),
            None => self.put_named(vm, key, property),
        }
    }

    /// Adds a property that the object does not have, if it may.
    fn add(self, vm: &mut Vm, key: PropertyKey, property: Property) -> Outcome {
        let is_past_fixed_length =
            |index| self.0.has_flag(LENGTH_IS_READ_ONLY) && index >= self.array_length(vm);
        if !self.traits(vm).is_extensible && !key.is_private()
            || key.as_index().is_some_and(is_past_fixed_length)
        {
            return Err(Refusal::NotExtensible);
        }
        self.put(vm, key, property);
        Ok(())
    }

    /// Adds or replaces a data property without any check, for an object that the caller is building.
    ///
    /// The key is neither an array's `length` nor a typed array's element.
    pub fn define(self, vm: &mut Vm, key: PropertyKey, value: Value, attributes: Attributes) {
        debug_assert!(!self.is_array_length(vm, key) && self.typed_array_for(vm, key).is_none());
        self.put(vm, key, Property::data(value, attributes));
    }

    /// As [`JsObject::define`], for a plain property whose key is data. An object with many becomes a dictionary.
    pub fn define_computed(self, vm: &mut Vm, key: PropertyKey, value: Value) {
        if key.as_string().is_some() {
            self.count_computed_add(vm);
        }
        self.define(vm, key, value, Attributes::DEFAULT);
    }

    /// As [`JsObject::define`], for an accessor property.
    pub fn define_accessor(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        accessors: Accessors,
        attributes: Attributes,
    ) {
        let property = Property::accessor(vm, accessors, attributes);
        self.put(vm, key, property);
    }

    #[inline]
    pub fn get_prototype_of(self, vm: &mut Vm) -> JsResult<Option<JsObject>> {
        match self.as_proxy() {
            Some(proxy) => proxy.get_prototype_of(vm),
            None => Ok(self.prototype(vm)),
        }
    }

    pub fn set_prototype_of(self, vm: &mut Vm, prototype: Option<JsObject>) -> JsResult<bool> {
        if let Some(proxy) = self.as_proxy() {
            return proxy.set_prototype_of(vm, prototype);
        }
        if prototype == self.prototype(vm) {
            return Ok(true);
        }
        // Walking for an object that is in no chain would make building a long one quadratic.
        let chain = std::iter::successors(prototype, |object| object.prototype(vm));
        let reach = if self.traits(vm).is_prototype {
            usize::MAX
        } else {
            1
        };
        let is_cyclic = chain.take(reach).any(|object| object == self);
        if !self.traits(vm).is_extensible || is_cyclic || self == vm.prototype(Class::Object) {
            return Ok(false);
        }
        self.materialize(vm);
        if let Some(prototype) = prototype {
            prototype.become_prototype(vm);
        }
        // Without a limit, an object that keeps changing its prototype would keep a chain of shapes without end.
        if self.traits(vm).storage == Storage::Slots && !self.has_edits_left(vm) {
            self.become_dictionary(vm);
        }
        match *self.traits(vm) {
            traits if traits.storage == Storage::Dictionary => self.set_shape(vm.root_shape(
                Traits {
                    prototype,
                    ..traits
                },
                0,
            )),
            _ => self.transition(vm, Transition::SetPrototype(prototype)),
        }
        if self.traits(vm).is_prototype {
            vm.watches.prototype_changes += 1;
        }
        vm.note_removal();
        vm.break_assumptions_about(self);
        Ok(true)
    }

    pub fn is_extensible(self, vm: &mut Vm) -> JsResult<bool> {
        match self.as_proxy() {
            Some(proxy) => proxy.is_extensible(vm),
            None => Ok(self.traits(vm).is_extensible),
        }
    }

    pub fn prevent_extensions_or_throw(self, vm: &mut Vm) -> JsResult<()> {
        if self.prevent_extensions(vm)? {
            return Ok(());
        }
        Err(vm.type_error(if self.is_proxy() {
            "'preventExtensions' on proxy: trap returned falsish"
        } else {
            "Cannot prevent extensions"
        }))
    }

    pub fn prevent_extensions(self, vm: &mut Vm) -> JsResult<bool> {
        if let Some(proxy) = self.as_proxy() {
            return proxy.prevent_extensions(vm);
        }
        // It could gain elements at any time.
        if TypedArray::from_value(vm, self.value())
            .is_some_and(|array| array.buffer().max_length().is_some())
        {
            return Ok(false);
        }
        if self.traits(vm).is_extensible {
            self.materialize(vm);
            if self.elements_kind(vm) == ElementsKind::Dense {
                self.become_sparse(vm);
            }
            self.transition(vm, Transition::PreventExtensions);
        }
        Ok(true)
    }

    #[inline]
    pub fn get_own_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Option<Property>> {
        match self.proxy_for(key) {
            Some(proxy) => proxy.get_own_property(vm, key),
            None => Ok(self.own(vm, key)),
        }
    }

    pub fn define_own_property(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<Outcome> {
        if let Some(proxy) = self.proxy_for(key) {
            return proxy.define_own_property(vm, key, descriptor);
        }
        if self.is_array_length(vm, key) {
            return self.define_length(vm, descriptor);
        }
        if let Some(array) = self.typed_array_for(vm, key) {
            return define_typed_element(vm, array, key, descriptor);
        }
        let current = self.own(vm, key);
        if current.is_some_and(|current| !descriptor.is_compatible(vm, current)) {
            return Ok(Err(Refusal::Redefine));
        }
        let property = descriptor.apply(vm, current);
        if current.is_none() {
            return Ok(self.add(vm, key, property));
        }
        self.put(vm, key, property);
        Ok(Ok(()))
    }

    #[inline]
    pub fn has_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        if let Some(found) = self.resolve(vm, key) {
            return Ok(!matches!(found, Resolved::Missing));
        }
        match self.search(vm, key) {
            Err(Some(proxy)) => proxy.has_property(vm, key),
            found => Ok(found.is_ok()),
        }
    }

    /// `[[Get]]`
    pub fn get_with_receiver(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        receiver: Value,
    ) -> JsResult<Value> {
        match self.resolve(vm, key) {
            Some(Resolved::Value(value)) => Ok(value),
            Some(Resolved::Missing | Resolved::Getter(Value::UNDEFINED)) => Ok(Value::UNDEFINED),
            Some(Resolved::Getter(getter)) => vm.call(getter, receiver, &[]),
            None => self.search_and_get(vm, key, receiver),
        }
    }

    #[inline(never)]
    fn search_and_get(self, vm: &mut Vm, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let property = match self.search(vm, key) {
            Ok(property) => property,
            Err(Some(proxy)) => return proxy.get(vm, key, receiver),
            Err(None) if key.is_private() => return Err(vm.undeclared_private(key, receiver)),
            Err(None) => return Ok(Value::UNDEFINED),
        };
        match property.accessors() {
            None => Ok(property.stored),
            Some(Accessors {
                getter: Value::UNDEFINED,
                ..
            }) => Ok(Value::UNDEFINED),
            Some(Accessors { getter, .. }) => vm.call(getter, receiver, &[]),
        }
    }

    /// `[[Set]]`
    #[inline]
    pub fn set_with_receiver(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        value: Value,
        receiver: Value,
    ) -> JsResult<Outcome> {
        self.assign(vm, key, value, receiver, false)
    }

    /// `is_computed` tells that the key was not in the program's text.
    pub(super) fn assign(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        value: Value,
        receiver: Value,
        is_computed: bool,
    ) -> JsResult<Outcome> {
        let mut next = Some(self);
        while let Some(holder) = next {
            let is_receiver = holder.value() == receiver;
            let own = holder.own(vm, key);
            if let Some(array) = holder.typed_array_for(vm, key) {
                if is_receiver {
                    array.set(vm, key.as_index().unwrap_or(u32::MAX) as usize, value)?;
                }
                if is_receiver || own.is_none() {
                    return Ok(Ok(()));
                }
            }
            let Some(property) = own else {
                if let Some(proxy) = holder.proxy_for(key) {
                    return proxy.set(vm, key, value, receiver);
                }
                next = holder.prototype(vm).filter(|_| !key.is_private());
                continue;
            };
            match property.accessors() {
                Some(Accessors {
                    setter: Value::UNDEFINED,
                    ..
                }) => return Ok(Err(Refusal::NoSetter)),
                Some(Accessors { setter, .. }) => {
                    return vm.call(setter, receiver, &[value]).map(|_| Ok(()));
                }
                None if !property.attributes.is_writable() => return Ok(Err(Refusal::ReadOnly)),
                None if is_receiver && !holder.is_array_length(vm, key) => {
                    holder.put(vm, key, Property::data(value, property.attributes));
                    return Ok(Ok(()));
                }
                None => break,
            }
        }
        let Some(target) = receiver.as_object() else {
            return Ok(Err(Refusal::Primitive));
        };
        if target == self && next != Some(self) {
            if is_computed && key.as_string().is_some() {
                self.count_computed_add(vm);
            }
            return Ok(self.add(vm, key, Property::data(value, Attributes::DEFAULT)));
        }
        match target.get_own_property(vm, key)? {
            Some(existing) if !existing.attributes.is_writable() => Ok(Err(Refusal::ReadOnly)),
            Some(_) => target.define_own_property(
                vm,
                key,
                Descriptor {
                    value: Some(value),
                    ..Descriptor::default()
                },
            ),
            None => {
                target.define_own_property(vm, key, Descriptor::data(value, Attributes::DEFAULT))
            }
        }
    }

    /// `[[Delete]]`
    pub fn delete(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        let Some(property) = self.own(vm, key) else {
            return self
                .proxy_for(key)
                .map_or(Ok(true), |proxy| proxy.delete(vm, key));
        };
        if !property.attributes.is_configurable() || self.typed_array_for(vm, key).is_some() {
            return Ok(false);
        }
        match key.as_index() {
            Some(index) => self.remove_element(vm, index),
            None => self.remove_named(vm, key),
        }
        Ok(true)
    }

    /// `[[OwnPropertyKeys]]`: the indices in ascending order, then the names and then the symbols, each in the order
    /// of their creation.
    pub fn own_keys(self, vm: &mut Vm) -> JsResult<Rooted<PropertyKey>> {
        match self.as_proxy() {
            Some(proxy) => proxy.own_keys(vm),
            None => Ok(self.list_keys(vm, false)),
        }
    }

    /// The keys that `Object.keys` lists.
    pub fn enumerable_own_keys(self, vm: &mut Vm) -> JsResult<Rooted<PropertyKey>> {
        match self.as_proxy() {
            Some(proxy) => proxy.enumerable_own_keys(vm),
            None => Ok(self.list_keys(vm, true)),
        }
    }

    /// Those of them that are not indices, however many elements there are. This can never run a script.
    pub fn enumerable_names(self, vm: &mut Vm) -> Rooted<PropertyKey> {
        let mut keys = vm.list();
        self.push_names(vm, true, &mut keys);
        keys
    }

    pub(super) fn list_keys(self, vm: &mut Vm, only_enumerable: bool) -> Rooted<PropertyKey> {
        let mut keys = vm.list();
        self.push_indices(vm, only_enumerable, &mut keys);
        if self.kind() == CellKind::Array && !only_enumerable {
            keys.push(vm.names.length);
        }
        self.push_names(vm, only_enumerable, &mut keys);
        if !only_enumerable {
            self.push_symbols(vm, false, &mut keys);
        }
        keys
    }

    #[inline]
    pub fn get(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Value> {
        self.get_with_receiver(vm, key, self.value())
    }

    /// `index` is below `u32::MAX`.
    #[inline]
    pub fn get_index(self, vm: &mut Vm, index: u32) -> JsResult<Value> {
        match self
            .as_dense(vm)
            .and_then(|dense| dense.items().get(index as usize).copied())
        {
            Some(value) if !value.is_empty() => Ok(value),
            _ => match self.own_element(vm, index).and_then(Property::value) {
                Some(value) => Ok(value),
                None => self.get(vm, PropertyKey::index(index)),
            },
        }
    }

    /// Assigns as strict code does.
    pub fn set(self, vm: &mut Vm, key: PropertyKey, value: Value) -> JsResult<()> {
        vm.set_property(self.value(), key, value, true)
    }

    #[inline]
    pub fn has_own_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        Ok(self.get_own_property(vm, key)?.is_some())
    }

    /// Whether it has `key` as an own enumerable property.
    #[inline]
    pub fn has_enumerable(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        Ok(self
            .get_own_property(vm, key)?
            .is_some_and(|own| own.attributes.is_enumerable()))
    }

    pub fn define_or_throw(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<()> {
        self.define_own_property(vm, key, descriptor)?
            .map_err(|refusal| match refusal {
                Refusal::NotExtensible => vm.type_error(format!(
                    "Cannot define property {key}, object is not extensible"
                )),
                _ => vm.refused(refusal, self.value(), key),
            })
    }

    /// <https://tc39.es/ecma262/#sec-createdatapropertyorthrow>
    pub fn create_data_property(self, vm: &mut Vm, key: PropertyKey, value: Value) -> JsResult<()> {
        match key.as_index() {
            Some(index) if self.as_dense(vm).is_some() && !self.has_frozen_dense(vm) => {
                self.put_element(vm, index, Property::data(value, Attributes::DEFAULT));
                Ok(())
            }
            _ => self.define_or_throw(vm, key, Descriptor::data(value, Attributes::DEFAULT)),
        }
    }

    pub fn delete_or_throw(self, vm: &mut Vm, key: PropertyKey) -> JsResult<()> {
        if self.delete(vm, key)? {
            Ok(())
        } else {
            let refusal = if self.is_proxy() {
                Refusal::DeleteTrap
            } else {
                Refusal::Delete
            };
            Err(vm.refused(refusal, self.value(), key))
        }
    }

    /// `Object.seal` and `Object.freeze`.
    pub fn set_integrity(self, vm: &mut Vm, level: Integrity) -> JsResult<()> {
        // That alone freezes dense elements.
        if level == Integrity::Frozen && self.as_dense(vm).is_some() && !self.has_frozen_dense(vm) {
            self.materialize(vm);
            self.transition(vm, Transition::PreventExtensions);
        }
        self.prevent_extensions_or_throw(vm)?;
        if let Some(proxy) = self.as_proxy() {
            return proxy.restrict(vm, level);
        }
        if TypedArray::from_value(vm, self.value()).is_some_and(|array| !array.is_empty()) {
            let verb = if level == Integrity::Frozen {
                "freeze"
            } else {
                "seal"
            };
            return Err(vm.type_error(format!("Cannot {verb} array buffer views with elements")));
        }
        self.restrict_elements(vm, level);
        self.restrict_named(vm, level);
        if self.kind() == CellKind::Array && level == Integrity::Frozen {
            self.freeze_length(vm);
        }
        Ok(())
    }

    /// `Object.isSealed` and `Object.isFrozen`.
    pub fn has_integrity(self, vm: &mut Vm, level: Integrity) -> JsResult<bool> {
        if self.is_extensible(vm)? {
            return Ok(false);
        }
        let keys = if self.has_frozen_dense(vm) {
            let mut keys = vm.list();
            self.push_names(vm, false, &mut keys);
            self.push_symbols(vm, false, &mut keys);
            keys
        } else {
            self.own_keys(vm)?
        };
        for &key in keys.iter() {
            if self
                .get_own_property(vm, key)?
                .is_some_and(|own| own.attributes.restricted(level) != own.attributes)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn define_typed_element(
    vm: &mut Vm,
    array: TypedArray,
    key: PropertyKey,
    descriptor: Descriptor,
) -> JsResult<Outcome> {
    let Some(index) = key
        .as_index()
        .map(|index| index as usize)
        .filter(|&index| index < array.len())
    else {
        return Ok(Err(Refusal::InvalidTypedIndex));
    };
    if descriptor.is_accessor()
        || [
            descriptor.writable,
            descriptor.enumerable,
            descriptor.configurable,
        ]
        .contains(&Some(false))
    {
        return Ok(Err(Refusal::Redefine));
    }
    if let Some(value) = descriptor.value {
        array.set(vm, index, value)?;
    }
    Ok(Ok(()))
}
