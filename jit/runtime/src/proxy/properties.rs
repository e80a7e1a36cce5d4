//! The traps for one property, and the invariants that their answers must keep.

use hotstep_layout::Value;

use super::Proxy;
use crate::{
    Descriptor, JsObject, JsResult, Outcome, Property, PropertyKey, Refusal, ValueExt, Vm,
};

/// The own property, if it is not configurable.
#[inline]
fn fixed_property(vm: &mut Vm, target: JsObject, key: PropertyKey) -> JsResult<Option<Property>> {
    Ok(target
        .get_own_property(vm, key)?
        .filter(|own| !own.attributes.is_configurable()))
}

/// Whether a data property that is not configurable can never hold `value`.
fn excludes(vm: &mut Vm, fixed: Property, value: Value) -> bool {
    !fixed.attributes.is_writable() && fixed.value().is_some_and(|own| !vm.same_value(own, value))
}

impl Proxy {
    pub(crate) fn get_own_property(
        self,
        vm: &mut Vm,
        key: PropertyKey,
    ) -> JsResult<Option<Property>> {
        let trap = self.trap(vm, vm.names.get_own_property_descriptor)?;
        let Some(result) = trap.call_with_key(vm, key)? else {
            return trap.target.get_own_property(vm, key);
        };
        if !result.is_object() && !result.is_undefined() {
            return Err(trap.violation(
                vm,
                format!("trap returned neither object nor undefined for property '{key}'"),
            ));
        }
        let own = trap.target.get_own_property(vm, key)?;
        if result.is_undefined() {
            let which = match own {
                Some(own) if !own.attributes.is_configurable() => {
                    "is non-configurable in the proxy target"
                }
                Some(_) if !trap.target.is_extensible(vm)? => {
                    "exists in the non-extensible proxy target"
                }
                _ => return Ok(None),
            };
            return Err(trap.violation(
                vm,
                format!("trap returned undefined for property '{key}' which {which}"),
            ));
        }
        let is_extensible = trap.target.is_extensible(vm)?;
        let property = Descriptor::from_value(vm, result)?.apply(vm, None);
        let attributes = property.attributes;
        let problem = match own {
            _ if !own.map_or(is_extensible, |own| {
                Descriptor::from(property).is_compatible(vm, own)
            }) =>
            {
                format!(
                    "returned descriptor for property '{key}' that is incompatible with the existing property in the proxy target"
                )
            }
            _ if attributes.is_configurable() => return Ok(Some(property)),
            Some(own) if !own.attributes.is_configurable() => {
                if attributes.is_writable() || !own.attributes.is_writable() {
                    return Ok(Some(property));
                }
                format!(
                    "reported non-configurable and writable for property '{key}' which is non-configurable, non-writable in the proxy target"
                )
            }
            _ => format!(
                "reported non-configurability for property '{key}' which is either non-existent or configurable in the proxy target"
            ),
        };
        Err(trap.violation(vm, format!("trap {problem}")))
    }

    pub(crate) fn define_own_property(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<Outcome> {
        let trap = self.trap(vm, vm.names.define_property)?;
        if trap.function.is_none() {
            return trap.target.define_own_property(vm, key, descriptor);
        }
        let values = [
            trap.target.value(),
            key.to_value(vm),
            descriptor.to_object(vm).value(),
        ];
        if !trap.call(vm, &values)?.is_some_and(Value::to_boolean) {
            return Ok(Err(Refusal::DefineTrap));
        }
        let own = trap.target.get_own_property(vm, key)?;
        let is_extensible = trap.target.is_extensible(vm)?;
        let is_fixed = own.is_some_and(|own| !own.attributes.is_configurable());
        let problem = match own {
            None if !is_extensible => {
                format!("adding property '{key}'  to the non-extensible proxy target")
            }
            Some(own) if !descriptor.is_compatible(vm, own) => {
                format!(
                    "adding property '{key}'  that is incompatible with the existing property in the proxy target"
                )
            }
            _ if descriptor.configurable == Some(false) && !is_fixed => {
                format!(
                    "defining non-configurable property '{key}' which is either non-existent or configurable in the proxy target"
                )
            }
            Some(own)
                if is_fixed
                    && own.attributes.is_writable()
                    && descriptor.writable == Some(false) =>
            {
                format!(
                    "defining non-configurable property '{key}' which cannot be non-writable, unless there exists a corresponding non-configurable, non-writable own property of the target object."
                )
            }
            _ => return Ok(Ok(())),
        };
        Err(trap.violation(vm, format!("trap returned truish for {problem}")))
    }

    pub(crate) fn has_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        let trap = self.trap(vm, vm.names.has)?;
        match trap.call_with_key(vm, key)? {
            None => return trap.target.has_property(vm, key),
            Some(result) if result.to_boolean() => return Ok(true),
            Some(_) => {}
        }
        let problem = match trap.target.get_own_property(vm, key)? {
            Some(own) if !own.attributes.is_configurable() => {
                "which exists in the proxy target as non-configurable"
            }
            Some(_) if !trap.target.is_extensible(vm)? => "but the proxy target is not extensible",
            _ => return Ok(false),
        };
        Err(trap.violation(
            vm,
            format!("trap returned falsish for property '{key}' {problem}"),
        ))
    }

    pub(crate) fn get(self, vm: &mut Vm, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let trap = self.trap(vm, vm.names.get)?;
        if trap.function.is_none() {
            return trap.target.get_with_receiver(vm, key, receiver);
        }
        let values = [trap.target.value(), key.to_value(vm), receiver];
        let value = trap.call(vm, &values)?.unwrap_or(Value::UNDEFINED);
        let problem = match fixed_property(vm, trap.target, key)? {
            Some(own) if excludes(vm, own, value) => format!(
                "read-only and non-configurable data property on the proxy target but the proxy did not return its actual value (expected '{}' but got",
                vm.describe(own.stored)
            ),
            Some(own) if !value.is_undefined() && own.accessors().is_some_and(|pair| pair.getter.is_undefined()) => {
                "non-configurable accessor property on the proxy target and does not have a getter function, but the trap did not return 'undefined' (got".to_owned()
            }
            _ => return Ok(value),
        };
        let value = vm.describe(value);
        Err(trap.violation(vm, format!("property '{key}' is a {problem} '{value}')")))
    }

    pub(crate) fn set(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        value: Value,
        receiver: Value,
    ) -> JsResult<Outcome> {
        let trap = self.trap(vm, vm.names.set)?;
        if trap.function.is_none() {
            return trap.target.set_with_receiver(vm, key, value, receiver);
        }
        let values = [trap.target.value(), key.to_value(vm), value, receiver];
        if !trap.call(vm, &values)?.is_some_and(Value::to_boolean) {
            return Ok(Err(Refusal::SetTrap));
        }
        let problem = match fixed_property(vm, trap.target, key)? {
            Some(own) if excludes(vm, own, value) => "data property with a different value",
            Some(own)
                if own
                    .accessors()
                    .is_some_and(|pair| pair.setter.is_undefined()) =>
            {
                "accessor property without a setter"
            }
            _ => return Ok(Ok(())),
        };
        Err(trap.violation(vm, format!("trap returned truish for property '{key}' which exists in the proxy target as a non-configurable and non-writable {problem}")))
    }

    pub(crate) fn delete(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        let trap = self.trap(vm, vm.names.delete_property)?;
        match trap.call_with_key(vm, key)? {
            None => return trap.target.delete(vm, key),
            Some(result) if !result.to_boolean() => return Ok(false),
            Some(_) => {}
        }
        let problem = match trap.target.get_own_property(vm, key)? {
            Some(own) if !own.attributes.is_configurable() => {
                "which is non-configurable in the proxy target"
            }
            Some(_) if !trap.target.is_extensible(vm)? => "but the proxy target is non-extensible",
            _ => return Ok(true),
        };
        Err(trap.violation(
            vm,
            format!("trap returned truish for property '{key}' {problem}"),
        ))
    }
}
