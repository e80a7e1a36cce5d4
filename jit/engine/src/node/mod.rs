//! The part of node that scripts get: `console`, `process`, and `require` for a few modules.

mod console;
mod fs;
mod modules;
mod process;

use hotstep_runtime::{Attributes, Class, JsResult, JsString, Throw, Value, ValueExt, Vm};

pub use self::modules::run_main;
pub use self::process::exit_code;

pub fn install(vm: &mut Vm) {
    vm.define_global("global", vm.global_object().value());
    console::install(vm);
    process::install(vm);
}

/// Throws an error that has a `code`, as node's do.
fn coded_error(vm: &mut Vm, class: Class, code: &str, message: &str) -> Throw {
    let throw = vm.throw_error(class, message);
    let (error, code) = (
        vm.exception().as_object().expect("it was just made"),
        vm.string(code).value(),
    );
    vm.define_value(error, "code", code, Attributes::DEFAULT);
    throw
}

fn string_argument(vm: &mut Vm, value: Value, name: &str) -> JsResult<JsString> {
    value.as_string().ok_or_else(|| {
        let message = format!(
            "The \"{name}\" argument must be of type string. Received {}",
            vm.describe(value)
        );
        coded_error(vm, Class::TypeError, "ERR_INVALID_ARG_TYPE", &message)
    })
}
