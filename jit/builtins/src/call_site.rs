//! `Error.prepareStackTrace`, through which packages learn who called them.
//!
//! V8 calls it when `stack` is first read. Here a stack is made at once, so it is called then, and only for the errors that
//! scripts make.

use std::cell::Cell;

use hotstep_runtime::{Class, JsObject, JsResult, Method, Value, ValueExt, Vm};

const CLASS: &str = "$CallSite";

/// An error that the hook itself makes has the usual stack.
#[derive(Default)]
struct IsPreparing(Cell<bool>);

/// What the script's hook, if it has set one, makes of the frames below `below`.
pub fn prepared_stack(
    vm: &mut Vm,
    error: JsObject,
    below: Option<JsObject>,
) -> JsResult<Option<Value>> {
    let (constructor, key) = (
        vm.class_constructor(Class::Error),
        vm.key("prepareStackTrace"),
    );
    let Some(hook) = vm.peek(constructor, key).filter(|hook| hook.is_callable()) else {
        return Ok(None);
    };
    let is_preparing = vm.extension::<IsPreparing>();
    if is_preparing.0.replace(true) {
        return Ok(None);
    }
    let limit = vm
        .peek(constructor, vm.names.stack_trace_limit)
        .and_then(Value::as_number);
    let stack = call_sites(vm, limit.unwrap_or(0.0) as usize, below)
        .and_then(|sites| vm.call(hook, constructor.value(), &[error.value(), sites.value()]));
    is_preparing.0.set(false);
    // Under V8 the hook's exception would reach only a reader of the stack, never the error's maker.
    stack.map(Some).or_else(|_| {
        vm.check_running()?;
        vm.take_exception();
        Ok(None)
    })
}

fn call_sites(vm: &mut Vm, limit: usize, below: Option<JsObject>) -> JsResult<JsObject> {
    let class = match vm.built_private(CLASS) {
        Some(class) => class,
        None => {
            let factory = vm.new_function(&Method::script(CLASS, 0, include_str!("call_site.js")));
            let class = vm.call(factory.value(), Value::UNDEFINED, &[])?;
            vm.define_private(CLASS, class);
            class
        }
    };
    let sites = vm.new_array(&[]);
    for line in vm.executor().capture_stack(vm, limit, below) {
        let line = vm.string(&line).value();
        let site = vm.construct(class, &[line], class)?;
        sites.dense_push(vm, site);
    }
    Ok(sites)
}
