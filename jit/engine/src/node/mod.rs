//! The part of node that scripts get: its globals, its modules, its loaders and its event loop.

pub mod common_js;
mod console;
pub mod event_loop;
pub mod library;
mod module_class;
mod process;
pub mod resolve;
mod timers;

use hotstep_builtins::promise::Promise;
use hotstep_exec::Jit;
use hotstep_runtime::{JsResult, JsString, ModuleFormat, Stream, Value, ValueExt, Vm};

use self::common_js::Parsed;
pub use self::library::errors::coded_error;
use self::library::errors::invalid_type;
use self::resolve::Resolved;
use crate::{esm, uncaught};

/// The status with which node ends when nothing is left that could settle the main module's `await`.
const UNSETTLED_AWAIT: i32 = 13;

pub fn install(vm: &mut Vm) {
    vm.define_global("global", vm.global_object().value());
    vm.define_lazy_privates(esm::PRIVATES);
    vm.define_lazy(timers::LAZY);
    vm.define_lazy(library::GLOBALS);
    console::install(vm);
    process::install(vm);
}

/// Runs a program to its end, and gives its exit status.
pub fn run(vm: &mut Vm, path: &str) -> i32 {
    let mut main = None;
    let outcome = start(vm, path).map(|promise| main = promise);
    let mut outcome = event_loop::settle(vm, outcome).and_then(|()| event_loop::run(vm));
    if outcome.is_ok()
        && main.is_some_and(|promise| promise.settlement().is_none())
        && process::exit_code(vm) == 0
    {
        // There is nowhere else to say it.
        let _ = vm.host().write(
            Stream::Stderr,
            format!("Warning: Detected unsettled top-level await in {path}\n").as_bytes(),
        );
        process::set_exit_code(vm, UNSETTLED_AWAIT);
    }
    outcome = outcome.and_then(|()| process::announce_exit(vm));
    if outcome.is_err() && vm.exit_code().is_none() {
        Jit::of(vm).report_uncaught(vm);
        let report = uncaught::describe(vm);
        process::set_exit_code(vm, 1);
        // What a listener throws now would only hide the first error.
        let _ = process::announce_exit(vm);
        let _ = vm.host().write(Stream::Stderr, report.as_bytes());
    }
    vm.exit_code().unwrap_or_else(|| process::exit_code(vm))
}

/// Runs the main module. An ES module gives the promise of its end.
fn start(vm: &mut Vm, path: &str) -> JsResult<Option<Promise>> {
    // A pipe, such as /dev/stdin, is no file to the resolver.
    let format = match resolve::resolve(vm, path, path, false) {
        Ok(Resolved::File { format, .. }) => format,
        Err(throw) if path.ends_with(".js") => return Err(throw),
        _ => ModuleFormat::Undecided,
    };
    match common_js::parse(vm, path, format)? {
        Parsed::Es(loaded) => {
            let id = esm::add(vm, path, loaded);
            esm::run(vm, id).map(Some)
        }
        parsed => common_js::require_file(vm, path, Value::NULL, |_| Ok(Ok(parsed))).map(|_| None),
    }
}

fn string_argument(vm: &mut Vm, value: Value, name: &str) -> JsResult<JsString> {
    value
        .as_string()
        .ok_or_else(|| invalid_type(vm, name, "of type string", value))
}
