//! `Error` and its kin.

use hotstep_runtime::{
    Args, Attributes, Class, Descriptor, JsObject, JsResult, JsString, Method, PropertyKey, Value,
    ValueExt, Vm,
};

const DEFAULT_STACK_TRACE_LIMIT: i32 = 10;

/// In the order of `Class::NATIVE_ERRORS`.
const NATIVE_ERRORS: [Method; 6] = [
    Method::new("EvalError", 1, |vm, args| {
        construct(vm, args, Class::EvalError)
    }),
    Method::new("RangeError", 1, |vm, args| {
        construct(vm, args, Class::RangeError)
    }),
    Method::new("ReferenceError", 1, |vm, args| {
        construct(vm, args, Class::ReferenceError)
    }),
    Method::new("SyntaxError", 1, |vm, args| {
        construct(vm, args, Class::SyntaxError)
    }),
    Method::new("TypeError", 1, |vm, args| {
        construct(vm, args, Class::TypeError)
    }),
    Method::new("URIError", 1, |vm, args| {
        construct(vm, args, Class::UriError)
    }),
];

pub fn install(vm: &mut Vm) {
    let error = define(
        vm,
        Class::Error,
        Method::new("Error", 1, |vm, args| construct(vm, args, Class::Error)),
    );
    vm.define_methods(
        vm.prototype(Class::Error),
        &[Method::new("toString", 0, to_string)],
    );
    vm.define_methods(
        error,
        &[Method::new("captureStackTrace", 2, capture_stack_trace)],
    );
    error.define(
        vm,
        vm.names.stack_trace_limit,
        DEFAULT_STACK_TRACE_LIMIT.into(),
        Attributes::DEFAULT,
    );
    for (class, constructor) in Class::NATIVE_ERRORS.into_iter().zip(NATIVE_ERRORS) {
        define(vm, class, constructor)
            .set_prototype_of(vm, Some(error))
            .expect("a function is ordinary");
    }
}

fn define(vm: &mut Vm, class: Class, constructor: Method) -> JsObject {
    let function = vm.define_class(class, constructor, &[], &[]);
    let prototype = vm.prototype(class);
    let name = vm.atom(constructor.name());
    prototype.define(vm, vm.names.name, name.value(), Attributes::HIDDEN);
    prototype.define(
        vm,
        vm.names.message,
        vm.empty_string().value(),
        Attributes::HIDDEN,
    );
    function
}

fn construct(vm: &mut Vm, args: Args, class: Class) -> JsResult<Value> {
    let prototype = vm.prototype_for_new(args.new_target, class)?;
    let message = (!args.get(0).is_undefined())
        .then(|| vm.to_string(args.get(0)))
        .transpose()?;
    let error = vm.new_error(prototype, message);
    if let Some(options) = args.get(1).as_object()
        && options.has_property(vm, vm.names.cause)?
    {
        let cause = options.get(vm, vm.names.cause)?;
        error.define(vm, vm.names.cause, cause, Attributes::HIDDEN);
    }
    Ok(error.value())
}

fn capture_stack_trace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(target) = args.get(0).as_object() else {
        let target = vm.describe(args.get(0));
        return Err(vm.type_error(format!("Invalid argument {target}")));
    };
    let stack = vm.stack_text(target, args.get(1).as_function());
    target.define_or_throw(
        vm,
        vm.names.stack,
        Descriptor::data(stack, Attributes::HIDDEN),
    )?;
    Ok(Value::UNDEFINED)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(error) = args.this.as_object() else {
        let this = vm.describe(args.this);
        return Err(vm.type_error(format!(
            "Method Error.prototype.toString called on incompatible receiver {this}"
        )));
    };
    let name = text_of(vm, error, vm.names.name, "Error")?;
    let message = text_of(vm, error, vm.names.message, "")?;
    let separator = vm.string(if name.is_empty() || message.is_empty() {
        ""
    } else {
        ": "
    });
    Ok(name.concat(vm, separator)?.concat(vm, message)?.value())
}

fn text_of(vm: &mut Vm, error: JsObject, key: PropertyKey, default: &str) -> JsResult<JsString> {
    match error.get(vm, key)? {
        Value::UNDEFINED => Ok(vm.string(default)),
        value => vm.to_string(value),
    }
}
