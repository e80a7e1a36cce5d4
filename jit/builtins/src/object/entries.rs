//! The functions of `Object` that go through all of an object's keys.

use hotstep_runtime::{Args, JsObject, JsResult, Method, PropertyKey, Value, ValueExt, Vm};

use super::describe_own;

pub const STATICS: &[Method] = &[
    Method::new("assign", 2, assign),
    Method::new("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
    Method::new("getOwnPropertyNames", 1, |vm, args| {
        own_keys(vm, args, |key| !key.is_symbol())
    }),
    Method::new("getOwnPropertySymbols", 1, |vm, args| {
        own_keys(vm, args, PropertyKey::is_symbol)
    }),
    Method::new("keys", 1, |vm, args| {
        let object = vm.to_object(args.get(0))?;
        if let Some(keys) = object.plain_keys(vm) {
            return Ok(keys.value());
        }
        let keys = object.enumerable_own_keys(vm)?;
        Ok(array_of_keys(vm, &keys, |_| true))
    }),
    Method::new("entries", 1, |vm, args| {
        map_entries(vm, args, |vm, key, value| {
            let key = key.to_value(vm);
            vm.new_array(&[key, value]).value()
        })
    }),
    Method::new("fromEntries", 1, from_entries),
    Method::new("values", 1, |vm, args| {
        map_entries(vm, args, |_, _, value| value)
    }),
];

pub fn array_of_keys(
    vm: &mut Vm,
    keys: &[PropertyKey],
    is_wanted: impl Fn(PropertyKey) -> bool,
) -> Value {
    let wanted = keys.iter().copied().filter(|&key| is_wanted(key));
    let array = vm.new_array_with_capacity(wanted.clone().count());
    for key in wanted {
        let key = key.to_value(vm);
        array.dense_push(vm, key);
    }
    array.value()
}

fn own_keys(vm: &mut Vm, args: Args, is_wanted: fn(PropertyKey) -> bool) -> JsResult<Value> {
    let keys = vm.to_object(args.get(0))?.own_keys(vm)?;
    Ok(array_of_keys(vm, &keys, is_wanted))
}

/// The value of `key`, if it is an own enumerable property.
#[inline]
pub fn enumerable_value(
    vm: &mut Vm,
    object: JsObject,
    key: PropertyKey,
) -> JsResult<Option<Value>> {
    match object.get_own_property(vm, key)? {
        Some(own) if own.attributes.is_enumerable() => match own.value() {
            Some(value) if !object.is_proxy() => Ok(Some(value)),
            _ => object.get(vm, key).map(Some),
        },
        _ => Ok(None),
    }
}

fn assign(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = vm.to_object(args.get(0))?;
    for &source in args.rest(1).iter().filter(|source| !source.is_nullish()) {
        let source = vm.to_object(source)?;
        if target.try_copy_from(vm, source) {
            continue;
        }
        for &key in source.own_keys(vm)?.iter() {
            if let Some(value) = enumerable_value(vm, source, key)? {
                target.set(vm, key, value)?;
            }
        }
    }
    Ok(target.value())
}

#[inline(always)]
fn map_entries(
    vm: &mut Vm,
    args: Args,
    item: impl Fn(&mut Vm, PropertyKey, Value) -> Value,
) -> JsResult<Value> {
    let object = vm.to_object(args.get(0))?;
    if let Some(items) = object.map_plain_properties(vm, &item) {
        return Ok(items.value());
    }
    let keys = object.own_keys(vm)?;
    let array = vm.new_array_with_capacity(keys.len());
    for &key in keys.iter().filter(|key| !key.is_symbol()) {
        if let Some(value) = enumerable_value(vm, object, key)? {
            let item = item(vm, key, value);
            array.dense_push(vm, item);
        }
    }
    Ok(array.value())
}

fn get_own_property_descriptors(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, result) = (vm.to_object(args.get(0))?, vm.new_object());
    for &key in object.own_keys(vm)?.iter() {
        let descriptor = describe_own(vm, object, key)?;
        if !descriptor.is_undefined() {
            result.define_computed(vm, key, descriptor);
        }
    }
    Ok(result.value())
}

fn from_entries(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let result = vm.new_object();
    vm.iterate(args.get(0), |vm, entry| {
        let Some(entry) = entry.as_object() else {
            let entry = vm.describe(entry);
            return Err(vm.type_error(format!("Iterator value {entry} is not an entry object")));
        };
        let (key, value) = (entry.get_index(vm, 0)?, entry.get_index(vm, 1)?);
        let key = vm.to_property_key(key)?;
        result.define_computed(vm, key, value);
        Ok(())
    })?;
    Ok(result.value())
}
