//! `Error` and its kin.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, Descriptor, JsObject, JsResult, JsString, Lazy, Method, PropertyKey,
    Value, ValueExt, Vm,
};

use crate::call_site::prepared_stack;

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
        &[
            Method::new("captureStackTrace", 2, capture_stack_trace),
            Method::new("isError", 1, |_, args| {
                Ok(args.get(0).as_kind(CellKind::Error).is_some().into())
            }),
        ],
    );
    error.define(
        vm,
        vm.names.stack_trace_limit,
        DEFAULT_STACK_TRACE_LIMIT.into(),
        Attributes::DEFAULT,
    );
    for (class, constructor) in Class::NATIVE_ERRORS.into_iter().zip(NATIVE_ERRORS) {
        define(vm, class, constructor);
    }
    vm.define_lazy(
        Lazy::new(|vm| {
            _ = define(
                vm,
                Class::AggregateError,
                Method::new("AggregateError", 2, construct_aggregate),
            )
        })
        .globals(&["AggregateError"])
        .classes(&[Class::AggregateError]),
    );
    vm.define_lazy(
        Lazy::new(|vm| {
            _ = define(
                vm,
                Class::SuppressedError,
                Method::new("SuppressedError", 3, construct_suppressed),
            )
        })
        .globals(&["SuppressedError"])
        .classes(&[Class::SuppressedError]),
    );
}

fn define(vm: &mut Vm, class: Class, constructor: Method) -> JsObject {
    let function = vm.define_class(class, constructor, &[], &[]);
    if class != Class::Error {
        function
            .set_prototype_of(vm, vm.constructor(Class::Error))
            .expect("a function is ordinary");
    }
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
    Ok(create(vm, args, class, args.get(0), args.get(1))?.value())
}

fn construct_aggregate(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let error = create(vm, args, Class::AggregateError, args.get(1), args.get(2))?;
    let errors = vm.list_from_iterable(args.get(0))?;
    let errors = vm.new_array(&errors);
    vm.define_value(error, "errors", errors.value(), Attributes::HIDDEN);
    Ok(error.value())
}

fn construct_suppressed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let error = create(
        vm,
        args,
        Class::SuppressedError,
        args.get(2),
        Value::UNDEFINED,
    )?;
    vm.define_value(error, "error", args.get(0), Attributes::HIDDEN);
    vm.define_value(error, "suppressed", args.get(1), Attributes::HIDDEN);
    Ok(error.value())
}

fn create(
    vm: &mut Vm,
    args: Args,
    class: Class,
    message: Value,
    options: Value,
) -> JsResult<JsObject> {
    let prototype = vm.prototype_for_new(args.new_target, class)?;
    let message = (!message.is_undefined())
        .then(|| vm.to_string(message))
        .transpose()?;
    // The stack leaves out the constructors of subclasses.
    let subclass = args
        .new_target
        .as_function()
        .filter(|&target| target != args.callee && !target.is_proxy());
    let error = vm.new_error_below(prototype, message, subclass);
    if let Some(stack) = prepared_stack(vm, error, subclass)? {
        let stack = Descriptor::data(stack, Attributes::HIDDEN);
        let _ = error.define_own_property(vm, vm.names.stack, stack)?;
    }
    if let Some(options) = options.as_object()
        && options.has_property(vm, vm.names.cause)?
    {
        let cause = options.get(vm, vm.names.cause)?;
        error.define(vm, vm.names.cause, cause, Attributes::HIDDEN);
    }
    Ok(error)
}

fn capture_stack_trace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(target) = args.get(0).as_object() else {
        let target = vm.describe(args.get(0));
        return Err(vm.type_error(format!("Invalid argument {target}")));
    };
    let below = args.get(1).as_function();
    let stack = prepared_stack(vm, target, below)?.unwrap_or_else(|| vm.stack_text(target, below));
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
