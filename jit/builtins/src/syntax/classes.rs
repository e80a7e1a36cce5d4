//! Defining classes, and `super`.

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{
    Args, Attributes, Class, Descriptor, JsObject, JsResult, JsSymbol, Method, Value, ValueExt, Vm,
};

use super::object;

pub const PRIVATES: &[Method] = &[
    Method::new("$defineClass", 2, define_class),
    Method::new("$defineMethod", 3, |vm, args| {
        define(vm, args, Descriptor::data(args.get(2), Attributes::HIDDEN))
    }),
    Method::new("$defineGetter", 3, |vm, args| {
        define(
            vm,
            args,
            Descriptor::accessor(Some(args.get(2)), None, Attributes::CONFIGURABLE),
        )
    }),
    Method::new("$defineSetter", 3, |vm, args| {
        define(
            vm,
            args,
            Descriptor::accessor(None, Some(args.get(2)), Attributes::CONFIGURABLE),
        )
    }),
    Method::new("$newPrivateName", 1, |vm, args| {
        let description = vm.to_string(args.get(0))?;
        Ok(JsSymbol::new_private(vm, description).value())
    }),
    // What has methods is no proxy, so this runs no script.
    Method::new("$parentOf", 1, |vm, args| {
        Ok(object(args.get(0))
            .prototype(vm)
            .map_or(Value::NULL, JsObject::value))
    })
    .intrinsic(Intrinsic::ParentOf),
    Method::new("$getSuper", 3, get_super).intrinsic(Intrinsic::GetSuper),
    Method::new("$setSuper", 5, set_super),
    Method::new("$expectInstance", 1, |vm, args| {
        match args.get(0).is_object() {
            true => Ok(Value::UNDEFINED),
            false => Err(vm.type_error("Derived constructors may only return object or undefined")),
        }
    }),
];

/// `(constructor, parent)`, with no second argument for a base class. Gives the new prototype.
fn define_class(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (constructor, parent) = (object(args.get(0)), args.get(1));
    let inherited = match parent.as_object() {
        _ if args.len() == 1 => Some(vm.prototype(Class::Object)),
        _ if parent.is_null() => None,
        Some(parent) if parent.is_constructor() => {
            let inherited = parent.get(vm, vm.names.prototype)?;
            if !inherited.is_object() && !inherited.is_null() {
                let inherited = vm.describe(inherited);
                return Err(vm.type_error(format!(
                    "Class extends value does not have valid prototype property {inherited}"
                )));
            }
            constructor.set_prototype_of(vm, Some(parent))?;
            inherited.as_object()
        }
        _ => {
            let parent = vm.describe(parent);
            return Err(vm.type_error(format!(
                "Class extends value {parent} is not a constructor or null"
            )));
        }
    };
    let prototype = vm.new_object_of(CellKind::Object, inherited);
    prototype.define(
        vm,
        vm.names.constructor,
        constructor.value(),
        Attributes::HIDDEN,
    );
    constructor.define(vm, vm.names.prototype, prototype.value(), Attributes::NONE);
    Ok(prototype.value())
}

/// `(target, key, function)`
fn define(vm: &mut Vm, args: Args, descriptor: Descriptor) -> JsResult<Value> {
    let (target, key) = (object(args.get(0)), vm.to_property_key(args.get(1))?);
    if key == vm.names.prototype && target.kind() == CellKind::Function {
        return Err(vm.type_error("Classes may not have a static property named 'prototype'"));
    }
    target.define_or_throw(vm, key, descriptor)?;
    Ok(Value::UNDEFINED)
}

/// `(this, key, parent)`
fn get_super(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(parent) = args.get(2).as_object() else {
        return vm.get_element(Value::NULL, args.get(1));
    };
    let key = vm.to_property_key(args.get(1))?;
    parent.get_with_receiver(vm, key, args.get(0))
}

/// `(this, key, parent, value, strict)`
fn set_super(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (this, value, strict) = (args.get(0), args.get(3), args.get(4).to_boolean());
    let Some(parent) = args.get(2).as_object() else {
        return vm
            .set_element(Value::NULL, args.get(1), value, strict)
            .map(|()| value);
    };
    let key = vm.to_property_key(args.get(1))?;
    match parent.set_with_receiver(vm, key, value, this)? {
        Err(refusal) if strict => Err(vm.refused(refusal, this, key)),
        _ => Ok(value),
    }
}
