//! Object patterns, spread properties, and functions that a computed key names.

use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, Method, PropertyKey, StringBuilder, Value,
    ValueExt, Vm,
};

use super::object;
use crate::object::enumerable_value;

pub const PRIVATES: &[Method] = &[
    Method::new("$copyProperties", 2, |vm, args| {
        copy_properties(vm, object(args.get(0)), args.get(1), &[])
    }),
    Method::new("$restProperties", 2, rest_properties),
    Method::new("$notDestructurable", 3, not_destructurable),
    Method::new("$nameFunction", 3, name_function),
];

/// <https://tc39.es/ecma262/#sec-copydataproperties>, to an object that no script has seen yet.
fn copy_properties(
    vm: &mut Vm,
    target: JsObject,
    source: Value,
    excluded: &[PropertyKey],
) -> JsResult<Value> {
    if source.is_nullish() {
        return Ok(target.value());
    }
    let source = vm.to_object(source)?;
    if excluded.is_empty() && target.try_copy_from(vm, source)
        || target.try_merge_from(vm, source, excluded)
    {
        return Ok(target.value());
    }
    for &key in source
        .own_keys(vm)?
        .iter()
        .filter(|key| !excluded.contains(key))
    {
        if let Some(value) = enumerable_value(vm, source, key)? {
            target.define(vm, key, value, Attributes::DEFAULT);
        }
    }
    Ok(target.value())
}

/// `(source, keys)`, where the keys are those that the pattern has read.
fn rest_properties(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (keys, mut excluded) = (object(args.get(1)), vm.list());
    for index in 0..keys.array_length(vm) {
        let key = keys.get_index(vm, index)?;
        excluded.push(vm.to_property_key(key)?);
    }
    let rest = vm.new_object();
    copy_properties(vm, rest, args.get(0), &excluded)
}

/// `(value, property, text)`: the error for a nullish value. The first property's name and its source may be unknown.
fn not_destructurable(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let value = vm.describe(args.get(0));
    let text = match args.get(2).as_string() {
        Some(text) => text.to_string(),
        None if args.get(0).is_null() => "object null".to_owned(),
        None => value.clone(),
    };
    let property = args
        .get(1)
        .as_string()
        .map(|name| format!("property '{name}' of "));
    let message = vm.string(&format!(
        "Cannot destructure {}'{text}' as it is {value}.",
        property.unwrap_or_default()
    ));
    Ok(vm
        .new_error(vm.prototype(Class::TypeError), Some(message))
        .value())
}

/// `(function, key, prefix)`: <https://tc39.es/ecma262/#sec-setfunctionname>
fn name_function(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (key, prefix) = (vm.to_property_key(args.get(1))?, vm.to_string(args.get(2))?);
    let mut name = StringBuilder::new();
    name.push_string(vm, prefix);
    match key.as_symbol().map(|symbol| symbol.description()) {
        Some(Some(description)) => {
            name.push_str("[");
            name.push_string(vm, description);
            name.push_str("]");
        }
        Some(None) => {}
        None => {
            let text = key.to_js_string(vm);
            name.push_string(vm, text);
        }
    }
    let name = name.finish(vm)?.value();
    object(args.get(0)).define(vm, vm.names.name, name, Attributes::CONFIGURABLE);
    Ok(Value::UNDEFINED)
}
