//! `Reflect`: the internal methods, as functions.

use hotstep_runtime::{
    Args, Descriptor, JsObject, JsResult, Method, PropertyKey, Value, ValueExt, Vm,
};

use crate::object::{array_of_keys, describe_own, to_prototype};

const METHODS: &[Method] = &[
    Method::new("defineProperty", 3, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        let descriptor = Descriptor::from_value(vm, args.get(2))?;
        Ok(target
            .define_own_property(vm, key, descriptor)?
            .is_ok()
            .into())
    }),
    Method::new("deleteProperty", 2, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        Ok(target.delete(vm, key)?.into())
    }),
    Method::new("apply", 3, |vm, args| {
        vm.expect_function(args.get(0))?;
        crate::function::call_with_list(vm, args.get(0), args.get(1), args.get(2))
    }),
    Method::new("construct", 2, construct),
    Method::new("get", 2, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        target.get_with_receiver(vm, key, or_target(args, 2))
    }),
    Method::new("getOwnPropertyDescriptor", 2, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        describe_own(vm, target, key)
    }),
    Method::new("getPrototypeOf", 1, |vm, args| {
        Ok(target(vm, args)?
            .get_prototype_of(vm)?
            .map_or(Value::NULL, JsObject::value))
    }),
    Method::new("has", 2, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        Ok(target.has_property(vm, key)?.into())
    }),
    Method::new("isExtensible", 1, |vm, args| {
        Ok(target(vm, args)?.is_extensible(vm)?.into())
    }),
    Method::new("ownKeys", 1, |vm, args| {
        let keys = target(vm, args)?.own_keys(vm)?;
        Ok(array_of_keys(vm, &keys, |_| true))
    }),
    Method::new("preventExtensions", 1, |vm, args| {
        Ok(target(vm, args)?.prevent_extensions(vm)?.into())
    }),
    Method::new("set", 3, |vm, args| {
        let (target, key) = target_and_key(vm, args)?;
        Ok(target
            .set_with_receiver(vm, key, args.get(2), or_target(args, 3))?
            .is_ok()
            .into())
    }),
    Method::new("setPrototypeOf", 2, |vm, args| {
        let (target, prototype) = (target(vm, args)?, to_prototype(vm, args.get(1))?);
        Ok(target.set_prototype_of(vm, prototype)?.into())
    }),
];

pub fn install(vm: &mut Vm) {
    vm.define_namespace("Reflect", METHODS);
}

#[inline]
fn target(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    args.get(0).as_object().ok_or_else(|| {
        let method = &args.callee.template().name;
        vm.type_error(format!("Reflect.{method} called on non-object"))
    })
}

#[inline]
fn target_and_key(vm: &mut Vm, args: Args) -> JsResult<(JsObject, PropertyKey)> {
    Ok((target(vm, args)?, vm.to_property_key(args.get(1))?))
}

/// An argument that is the first one if it is left out.
fn or_target(args: Args, index: usize) -> Value {
    args.values.get(index).copied().unwrap_or(args.get(0))
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (target, new_target) = (args.get(0), or_target(args, 2));
    for value in [target, new_target] {
        if !value.as_object().is_some_and(JsObject::is_constructor) {
            let value = vm.describe(value);
            return Err(vm.type_error(format!("{value} is not a constructor")));
        }
    }
    let values = vm.list_from_array_like(args.get(1))?;
    vm.construct(target, &values, new_target)
}
