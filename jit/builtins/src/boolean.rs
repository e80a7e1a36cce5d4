//! `Boolean` and its prototype.

use hotstep_runtime::{Args, Class, JsObject, JsResult, Method, Value, ValueExt, Vm};

const METHODS: &[Method] = &[
    Method::new("toString", 0, to_string),
    Method::new("valueOf", 0, |vm, args| this_boolean(vm, args, "valueOf")),
];

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Boolean,
        Method::new("Boolean", 1, construct)
            .intrinsic(hotstep_layout::Intrinsic::BooleanConstructor),
        &[],
        METHODS,
    );
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let boolean = Value::boolean(args.get(0).to_boolean());
    if !args.is_construct() {
        return Ok(boolean);
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::Boolean)?;
    Ok(vm.new_wrapper(boolean, prototype).value())
}

fn this_boolean(vm: &mut Vm, args: Args, method: &str) -> JsResult<Value> {
    let primitive = args
        .this
        .as_object()
        .and_then(JsObject::wrapped)
        .unwrap_or(args.this);
    match primitive.as_boolean() {
        Some(_) => Ok(primitive),
        None => Err(vm.type_error(format!(
            "Boolean.prototype.{method} requires that 'this' be a Boolean"
        ))),
    }
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let boolean = this_boolean(vm, args, "toString")?;
    Ok(vm.to_string(boolean)?.value())
}
