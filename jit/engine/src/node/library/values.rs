//! What the library needs to know of a value that no script could find out, and running a text as a script.

use hotstep_builtins::{InspectOptions, format_with_options, inspect_function, text_width};
use hotstep_exec::Jit;
use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Flavor, JsResult, Method, Value, ValueExt, Vm};

use super::text_argument;

pub const NATIVES: &[Method] = &[
    Method::new("kindOf", 1, |vm, args| {
        Ok(vm.atom(kind_of(args.get(0))).value())
    }),
    Method::new("unboxed", 1, |_, args| {
        Ok(args
            .get(0)
            .as_object()
            .and_then(|it| it.wrapped())
            .unwrap_or(Value::UNDEFINED))
    }),
    Method::new("evaluate", 2, |vm, args| {
        let (code, name) = (vm.to_string(args.get(0))?, text_argument(vm, args, 1)?);
        vm.executor().evaluate(vm, code, &name)
    }),
    Method::new("checkSyntax", 2, |vm, args| {
        let (code, name) = (text_argument(vm, args, 0)?, text_argument(vm, args, 1)?);
        Jit::of(vm)
            .check_script(vm, &name, code)
            .map(|()| Value::UNDEFINED)
    }),
    // The text of the call that the script is in.
    Method::new("callerText", 0, |vm, _| {
        let text = Jit::of(vm).running_expression(vm);
        Ok(text.map_or(Value::UNDEFINED, |text| vm.string(&text).value()))
    }),
    Method::getter("inspect", |vm, _| Ok(inspect_function(vm).value())),
    Method::new("format", 1, format),
    Method::new("width", 1, |vm, args| {
        Ok(Value::number(
            text_width(&text_argument(vm, args, 0)?) as f64
        ))
    }),
];

/// `(options, ...values)`
fn format(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let options = InspectOptions::current(vm)?.updated(vm, args.get(0))?;
    let text = format_with_options(vm, options, args.rest(1))?;
    vm.check_string_length(text.len())?;
    Ok(vm.string(&text).value())
}

/// The internal slots that an object has, by the name of the class that gives them. Empty for a primitive.
fn kind_of(value: Value) -> &'static str {
    let Some(object) = value.as_object() else {
        return "";
    };
    match object.kind() {
        _ if object.is_proxy() => "Proxy",
        CellKind::Function => match object.template().flavor {
            Flavor::Generator => "GeneratorFunction",
            Flavor::Async => "AsyncFunction",
            Flavor::AsyncGenerator => "AsyncGeneratorFunction",
            _ => "Function",
        },
        CellKind::Object => "Object",
        CellKind::Array => "Array",
        CellKind::Arguments => "Arguments",
        CellKind::TypedArray => "TypedArray",
        CellKind::ArrayBuffer => "ArrayBuffer",
        CellKind::DataView => "DataView",
        CellKind::Error => "Error",
        CellKind::Wrapper => "Boxed",
        CellKind::Date => "Date",
        CellKind::RegExp => "RegExp",
        CellKind::Map => "Map",
        CellKind::Set => "Set",
        CellKind::WeakMap => "WeakMap",
        CellKind::WeakSet => "WeakSet",
        CellKind::Promise => "Promise",
        CellKind::Generator | CellKind::AsyncGenerator => "Generator",
        _ => "Other",
    }
}
