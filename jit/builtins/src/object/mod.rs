//! `Object` and its prototype.

mod entries;
mod to_string;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, Descriptor, Integrity, JsObject, JsResult, Method, PropertyKey, Value,
    ValueExt, Vm,
};

pub use entries::{array_of_keys, enumerable_value};
pub use to_string::to_string;

const STATICS: &[Method] = &[
    Method::new("getOwnPropertyDescriptor", 2, get_own_property_descriptor),
    Method::new("hasOwn", 2, |vm, args| {
        let (object, key) = (vm.to_object(args.get(0))?, vm.to_property_key(args.get(1))?);
        Ok(object.has_own_property(vm, key)?.into())
    }),
    Method::new("is", 2, |vm, args| {
        Ok(vm.same_value(args.get(0), args.get(1)).into())
    })
    .intrinsic(hotstep_layout::Intrinsic::ObjectIs),
    Method::new("preventExtensions", 1, prevent_extensions),
    Method::new("seal", 1, |vm, args| {
        set_integrity(vm, args.get(0), Integrity::Sealed)
    }),
    Method::new("create", 2, create),
    Method::new("defineProperties", 2, define_properties),
    Method::new("defineProperty", 3, define_property),
    Method::new("freeze", 1, |vm, args| {
        set_integrity(vm, args.get(0), Integrity::Frozen)
    }),
    Method::new("getPrototypeOf", 1, |vm, args| {
        prototype_of(vm, args.get(0))
    }),
    Method::new("setPrototypeOf", 2, set_prototype_of),
    Method::new("isExtensible", 1, is_extensible),
    Method::new("isFrozen", 1, |vm, args| {
        has_integrity(vm, args.get(0), Integrity::Frozen)
    }),
    Method::new("isSealed", 1, |vm, args| {
        has_integrity(vm, args.get(0), Integrity::Sealed)
    }),
];

const METHODS: &[Method] = &[
    Method::new("__defineGetter__", 2, |vm, args| {
        define_half(vm, args, Half::Getter)
    }),
    Method::new("__defineSetter__", 2, |vm, args| {
        define_half(vm, args, Half::Setter)
    }),
    Method::new("hasOwnProperty", 1, has_own_property),
    Method::new("__lookupGetter__", 1, |vm, args| {
        lookup_half(vm, args, Half::Getter)
    }),
    Method::new("__lookupSetter__", 1, |vm, args| {
        lookup_half(vm, args, Half::Setter)
    }),
    Method::new("isPrototypeOf", 1, is_prototype_of),
    Method::new("propertyIsEnumerable", 1, property_is_enumerable),
    Method::new("toString", 0, |vm, args| to_string(vm, args.this)),
    Method::new("valueOf", 0, |vm, args| {
        Ok(vm.to_object(args.this)?.value())
    }),
    Method::accessor(
        "__proto__",
        |vm, args| prototype_of(vm, args.this),
        set_proto,
    ),
    Method::new("toLocaleString", 0, |vm, args| {
        invoke(vm, args.this, vm.names.to_string)
    }),
];

pub fn install(vm: &mut Vm) {
    let object = vm.define_class(
        Class::Object,
        Method::new("Object", 1, construct),
        STATICS,
        METHODS,
    );
    vm.define_methods(object, entries::STATICS);
}

/// Calls the method `name` of `receiver` without arguments.
pub fn invoke(vm: &mut Vm, receiver: Value, name: PropertyKey) -> JsResult<Value> {
    let method = vm.get_property(receiver, name)?;
    vm.call(method, receiver, &[])
}

/// Throws if `value` is `undefined` or `null`.
pub fn require_coercible(
    vm: &mut Vm,
    value: Value,
    method: impl std::fmt::Display,
) -> JsResult<()> {
    if value.is_nullish() {
        Err(vm.type_error(format!("{method} called on null or undefined")))
    } else {
        Ok(())
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() && args.new_target != args.callee.value() {
        let prototype = vm.prototype_for_new(args.new_target, Class::Object)?;
        return Ok(vm.new_object_of(CellKind::Object, Some(prototype)).value());
    }
    let value = args.get(0);
    Ok(if value.is_nullish() {
        vm.new_object()
    } else {
        vm.to_object(value)?
    }
    .value())
}

fn get_own_property_descriptor(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = vm.to_object(args.get(0))?;
    let key = vm.to_property_key(args.get(1))?;
    describe_own(vm, object, key)
}

/// The descriptor of an own property, or `undefined`.
pub fn describe_own(vm: &mut Vm, object: JsObject, key: PropertyKey) -> JsResult<Value> {
    Ok(object
        .get_own_property(vm, key)?
        .map_or(Value::UNDEFINED, |own| {
            Descriptor::from(own).to_object(vm).value()
        }))
}

fn prevent_extensions(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(object) = args.get(0).as_object() {
        object.prevent_extensions_or_throw(vm)?;
    }
    Ok(args.get(0))
}

fn is_extensible(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok(args
        .get(0)
        .as_object()
        .map_or(Ok(false), |object| object.is_extensible(vm))?
        .into())
}

fn set_integrity(vm: &mut Vm, value: Value, level: Integrity) -> JsResult<Value> {
    if let Some(object) = value.as_object() {
        object.set_integrity(vm, level)?;
    }
    Ok(value)
}

fn has_integrity(vm: &mut Vm, value: Value, level: Integrity) -> JsResult<Value> {
    Ok(value
        .as_object()
        .map_or(Ok(true), |object| object.has_integrity(vm, level))?
        .into())
}

pub fn to_prototype(vm: &mut Vm, value: Value) -> JsResult<Option<JsObject>> {
    if value.is_null() || value.is_object() {
        return Ok(value.as_object());
    }
    let value = vm.describe(value);
    Err(vm.type_error(format!(
        "Object prototype may only be an Object or null: {value}"
    )))
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = to_prototype(vm, args.get(0))?;
    let object = vm.new_object_of(CellKind::Object, prototype);
    if !args.get(1).is_undefined() {
        define_all(vm, object, args.get(1))?;
    }
    Ok(object.value())
}

fn target_of(vm: &mut Vm, args: Args, method: &str) -> JsResult<JsObject> {
    args.get(0)
        .as_object()
        .ok_or_else(|| vm.type_error(format!("Object.{method} called on non-object")))
}

fn define_properties(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = target_of(vm, args, "defineProperties")?;
    define_all(vm, target, args.get(1))?;
    Ok(target.value())
}

fn define_all(vm: &mut Vm, target: JsObject, properties: Value) -> JsResult<()> {
    let properties = vm.to_object(properties)?;
    let keys = properties.own_keys(vm)?;
    let mut descriptors = Vec::new();
    let mut kept_alive = vm.list();
    for &key in keys.iter() {
        if let Some(description) = enumerable_value(vm, properties, key)? {
            let descriptor = Descriptor::from_value(vm, description)?;
            kept_alive.extend(
                [descriptor.value, descriptor.getter, descriptor.setter]
                    .into_iter()
                    .flatten(),
            );
            descriptors.push((key, descriptor));
        }
    }
    descriptors
        .into_iter()
        .try_for_each(|(key, descriptor)| target.define_or_throw(vm, key, descriptor))
}

fn define_property(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = target_of(vm, args, "defineProperty")?;
    let key = vm.to_property_key(args.get(1))?;
    let descriptor = Descriptor::from_value(vm, args.get(2))?;
    target.define_or_throw(vm, key, descriptor)?;
    Ok(target.value())
}

fn prototype_of(vm: &mut Vm, value: Value) -> JsResult<Value> {
    Ok(vm
        .to_object(value)?
        .get_prototype_of(vm)?
        .map_or(Value::NULL, JsObject::value))
}

fn set_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_coercible(vm, args.get(0), "Object.setPrototypeOf")?;
    let prototype = to_prototype(vm, args.get(1))?;
    change_prototype(vm, args.get(0), prototype)?;
    Ok(args.get(0))
}

fn set_proto(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_coercible(vm, args.this, "set Object.prototype.__proto__")?;
    let prototype = args.get(0);
    if prototype.is_null() || prototype.is_object() {
        change_prototype(vm, args.this, prototype.as_object())?;
    }
    Ok(Value::UNDEFINED)
}

fn change_prototype(vm: &mut Vm, target: Value, prototype: Option<JsObject>) -> JsResult<()> {
    let Some(object) = target.as_object() else {
        return Ok(());
    };
    if object.set_prototype_of(vm, prototype)? {
        return Ok(());
    }
    let message = if object == vm.prototype(Class::Object) {
        "Immutable prototype object 'Object.prototype' cannot have their prototype set".to_owned()
    } else if object.is_proxy() {
        "'setPrototypeOf' on proxy: trap returned falsish for property 'undefined'".to_owned()
    } else if object.is_extensible(vm)? {
        "Cyclic __proto__ value".to_owned()
    } else {
        format!("{} is not extensible", vm.describe(target))
    };
    Err(vm.type_error(message))
}

#[derive(Clone, Copy, Debug)]
enum Half {
    Getter,
    Setter,
}

fn define_half(vm: &mut Vm, args: Args, half: Half) -> JsResult<Value> {
    let object = vm.to_object(args.this)?;
    let function = args.get(1);
    if !function.is_callable() {
        return Err(vm.type_error(format!(
            "Object.prototype.__define{half:?}__: Expecting function"
        )));
    }
    let key = vm.to_property_key(args.get(0))?;
    let descriptor = match half {
        Half::Getter => Descriptor::accessor(Some(function), None, Attributes::DEFAULT),
        Half::Setter => Descriptor::accessor(None, Some(function), Attributes::DEFAULT),
    };
    object.define_or_throw(vm, key, descriptor)?;
    Ok(Value::UNDEFINED)
}

fn lookup_half(vm: &mut Vm, args: Args, half: Half) -> JsResult<Value> {
    let object = vm.to_object(args.this)?;
    let key = vm.to_property_key(args.get(0))?;
    let (mut next, mut proxies) = (Some(object), 0);
    while let Some(holder) = next {
        if let Some(own) = holder.get_own_property(vm, key)? {
            return Ok(own
                .accessors()
                .map_or(Value::UNDEFINED, |accessors| match half {
                    Half::Getter => accessors.getter,
                    Half::Setter => accessors.setter,
                }));
        }
        next = vm.next_in_chain(holder, &mut proxies)?;
    }
    Ok(Value::UNDEFINED)
}

fn has_own_property(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let key = vm.to_property_key(args.get(0))?;
    Ok(vm.to_object(args.this)?.has_own_property(vm, key)?.into())
}

fn is_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(object) = args.get(0).as_object() else {
        return Ok(Value::FALSE);
    };
    let prototype = vm.to_object(args.this)?;
    Ok(vm.inherits_from(object, prototype)?.into())
}

fn property_is_enumerable(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let key = vm.to_property_key(args.get(0))?;
    let object = vm.to_object(args.this)?;
    Ok(object.has_enumerable(vm, key)?.into())
}
