//! The `ownKeys` trap, and the operations that go through all the keys of a proxy.

use hotstep_layout::Value;
use rustc_hash::FxHashSet;

use super::Proxy;
use crate::{Descriptor, Integrity, JsResult, PropertyKey, Rooted, ValueExt, Vm};

impl Proxy {
    pub(crate) fn own_keys(self, vm: &mut Vm) -> JsResult<Rooted<PropertyKey>> {
        let trap = self.trap(vm, vm.names.own_keys)?;
        let Some(result) = trap.call(vm, &[trap.target.value()])? else {
            return trap.target.own_keys(vm);
        };
        let keys = keys_from_array_like(vm, result)?;
        let mut unchecked = FxHashSet::default();
        if !keys.iter().all(|&key| unchecked.insert(key)) {
            return Err(trap.violation(vm, "trap returned duplicate entries"));
        }
        let is_extensible = trap.target.is_extensible(vm)?;
        let (target_keys, mut missing) = (trap.target.own_keys(vm)?, None);
        for &key in target_keys.iter() {
            let own = trap.target.get_own_property(vm, key)?;
            let is_required =
                !is_extensible || own.is_some_and(|own| !own.attributes.is_configurable());
            if is_required && !unchecked.remove(&key) {
                missing.get_or_insert(key);
            }
        }
        if let Some(key) = missing {
            return Err(trap.violation(vm, format!("trap result did not include '{key}'")));
        }
        if !is_extensible && !unchecked.is_empty() {
            return Err(trap.violation(
                vm,
                "trap returned extra keys but proxy target is non-extensible",
            ));
        }
        Ok(keys)
    }

    pub(crate) fn enumerable_own_keys(self, vm: &mut Vm) -> JsResult<Rooted<PropertyKey>> {
        let mut keys = vm.list();
        for &key in self.own_keys(vm)?.iter() {
            if !key.is_symbol() && self.0.has_enumerable(vm, key)? {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// Seals or freezes the properties of a proxy that is not extensible.
    pub(crate) fn restrict(self, vm: &mut Vm, level: Integrity) -> JsResult<()> {
        for &key in self.own_keys(vm)?.iter() {
            let mut descriptor = Descriptor {
                configurable: Some(false),
                ..Descriptor::default()
            };
            if level == Integrity::Frozen {
                let Some(own) = self.get_own_property(vm, key)? else {
                    continue;
                };
                descriptor.writable = own.value().map(|_| false);
            }
            self.0.define_or_throw(vm, key, descriptor)?;
        }
        Ok(())
    }
}

fn keys_from_array_like(vm: &mut Vm, list: Value) -> JsResult<Rooted<PropertyKey>> {
    let Some(list) = list.as_object() else {
        return Err(vm.type_error("CreateListFromArrayLike called on non-object"));
    };
    let length = vm.length_of(list)?;
    let mut keys = vm.list();
    for index in 0..vm.check_array_length(length as f64)? {
        let item = list.get_index(vm, index)?;
        if !item.is_string() && !item.is_symbol() {
            let item = vm.describe(item);
            return Err(vm.type_error(format!("{item} is not a valid property name")));
        }
        keys.push(vm.to_property_key(item)?);
    }
    Ok(keys)
}
