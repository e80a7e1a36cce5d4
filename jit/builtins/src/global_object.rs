//! The global object's constants, and `eval`.

use hotstep_runtime::{Args, Attributes, JsResult, Method, Value, ValueExt, Vm};

const EVAL: &str = "$eval";

pub fn install(vm: &mut Vm) {
    let global = vm.global_object();
    vm.define_value(global, "undefined", Value::UNDEFINED, Attributes::NONE);
    vm.define_constants(global, &[("NaN", f64::NAN), ("Infinity", f64::INFINITY)]);
    vm.define_global("globalThis", global.value());
    let eval = vm
        .new_function(&Method::new("eval", 1, indirect_eval))
        .value();
    vm.define_global("eval", eval);
    vm.define_private(EVAL, eval);
}

/// The `eval` that was installed. A call of the name `eval` is direct only if the callee is this one.
pub fn original_eval(vm: &Vm) -> Value {
    vm.built_private(EVAL).expect("the builtins are installed")
}

fn indirect_eval(vm: &mut Vm, args: Args) -> JsResult<Value> {
    match args.get(0).as_string() {
        Some(source) => vm.executor().evaluate_indirectly(vm, source),
        None => Ok(args.get(0)),
    }
}
