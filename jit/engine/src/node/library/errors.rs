//! Errors as node makes them: with a `code`, and for a failed system call its number, name and paths.

use hotstep_builtins::{inspect, inspect_briefly};
use hotstep_runtime::{
    Args, Attributes, Class, HostError, JsObject, JsResult, Method, Throw, Value, ValueExt, Vm,
};

use super::text_argument;
use crate::host::ERRORS;

/// How much of a string an error shows.
const LONGEST_SHOWN: usize = 28;

/// Each gives the error, for the caller to throw.
pub const NATIVES: &[Method] = &[
    Method::new("error", 2, |vm, args| made(vm, args, Class::Error)),
    Method::new("typeError", 2, |vm, args| made(vm, args, Class::TypeError)),
    Method::new("rangeError", 2, |vm, args| {
        made(vm, args, Class::RangeError)
    }),
    Method::new("invalidType", 3, |vm, args| {
        let (name, expected) = (text_argument(vm, args, 0)?, text_argument(vm, args, 1)?);
        let _ = invalid_type(vm, &name, &expected, args.get(2));
        Ok(vm.take_exception())
    }),
    Method::new("systemErrors", 0, |vm, _| {
        let all = vm.new_array(&[]);
        for &(number, code, message) in ERRORS {
            let row = [
                number.into(),
                vm.string(code).value(),
                vm.string(message).value(),
            ];
            let row = vm.new_array(&row).value();
            all.dense_push(vm, row);
        }
        Ok(all.value())
    }),
];

fn made(vm: &mut Vm, args: Args, class: Class) -> JsResult<Value> {
    let (code, message) = (text_argument(vm, args, 0)?, text_argument(vm, args, 1)?);
    let _ = coded_error(vm, class, &code, &message);
    Ok(vm.take_exception())
}

fn pending(vm: &Vm) -> JsObject {
    vm.exception().as_object().expect("it was just made")
}

fn define_text(vm: &mut Vm, error: JsObject, name: &str, text: &str) {
    let text = vm.string(text).value();
    vm.define_value(error, name, text, Attributes::DEFAULT);
}

/// Throws an error that has a `code`. One of node's own, which start with `ERR_`, also shows after the error's name.
pub fn coded_error(vm: &mut Vm, class: Class, code: &str, message: &str) -> Throw {
    static TO_STRING: Method = Method::new("toString", 0, |vm, args| {
        let mut text = |name| {
            let key = vm.key(name);
            vm.get_property(args.this, key)
                .and_then(|value| vm.to_string(value))
                .map(|text| text.to_string())
        };
        let text = format!(
            "{} [{}]: {}",
            text("name")?,
            text("code")?,
            text("message")?
        );
        Ok(vm.string(&text).value())
    });
    let throw = vm.throw_error(class, message);
    let error = pending(vm);
    define_text(vm, error, "code", code);
    if code.starts_with("ERR_") {
        if let Some(stack) = vm.peek(error, vm.names.stack).and_then(Value::as_string) {
            let stack = vm.string(&stack.to_string().replacen(':', &format!(" [{code}]:"), 1));
            error.define(vm, vm.names.stack, stack.value(), Attributes::HIDDEN);
        }
        let to_string = vm.native_closure(&TO_STRING, Value::UNDEFINED).value();
        vm.define_value(error, "toString", to_string, Attributes::HIDDEN);
    }
    throw
}

/// `expected` is like `of type string`.
pub fn invalid_type(vm: &mut Vm, name: &str, expected: &str, value: Value) -> Throw {
    let subject = match name {
        _ if name.ends_with(" argument") => name.to_owned(),
        _ if name.contains('.') => format!("\"{name}\" property"),
        _ => format!("\"{name}\" argument"),
    };
    let message = format!(
        "The {subject} must be {expected}. Received {}",
        received(vm, value)
    );
    coded_error(vm, Class::TypeError, "ERR_INVALID_ARG_TYPE", &message)
}

fn received(vm: &mut Vm, value: Value) -> String {
    if let Some(function) = value.as_function() {
        let name = function
            .get(vm, vm.names.name)
            .ok()
            .and_then(Value::as_string);
        return format!("function {}", name.unwrap_or(vm.empty_string()));
    }
    if let Some(name) = value
        .as_object()
        .and_then(|object| vm.constructor_name(object))
    {
        return format!("an instance of {name}");
    }
    let kind = match value {
        _ if value.is_nullish() || value.is_object() => return inspect_briefly(vm, value),
        _ if value.is_number() => "number",
        _ if value.as_bigint().is_some() => "bigint",
        _ if value.as_symbol().is_some() => "symbol",
        _ if value.as_string().is_some() => "string",
        _ => "boolean",
    };
    let shown = match value.as_string().filter(|text| text.len() > LONGEST_SHOWN) {
        Some(text) => format!("'{}...'", text.substring(vm, 0, LONGEST_SHOWN - 3)),
        None => inspect(vm, value),
    };
    format!("type {kind} ({shown})")
}

/// `paths` are the call's source, and perhaps its destination.
pub fn system_error(vm: &mut Vm, cause: &HostError, call: &str, paths: &[&str]) -> Throw {
    let quoted: Vec<_> = paths.iter().map(|path| format!(" '{path}'")).collect();
    let message = format!(
        "{}: {}, {call}{}",
        cause.code,
        cause.message,
        quoted.join(" ->")
    );
    let throw = vm.throw_error(Class::Error, message);
    let error = pending(vm);
    if let Some(&(number, ..)) = ERRORS.iter().find(|known| known.1 == cause.code) {
        vm.define_value(error, "errno", (-number).into(), Attributes::DEFAULT);
    }
    define_text(vm, error, "code", &cause.code);
    define_text(vm, error, "syscall", call);
    for (name, path) in ["path", "dest"].into_iter().zip(paths) {
        define_text(vm, error, name, path);
    }
    throw
}
