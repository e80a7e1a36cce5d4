//! `Proxy`. What a proxy does is in the runtime.

use hotstep_runtime::{Args, Attributes, JsObject, JsResult, Method, Proxy, Value, ValueExt, Vm};

use crate::typed::require_new;

/// A function whose template each `revoke` shares.
const REVOKER: &str = "$revoke";

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("Proxy", 2, |vm, args| {
        require_new(vm, args)?;
        Ok(create(vm, args)?.object().value())
    });
    let template = vm.native_template(&constructor, true);
    let constructor = vm.new_closure(template, Value::UNDEFINED);
    vm.define_methods(constructor, &[Method::new("revocable", 2, revocable)]);
    vm.define_global("Proxy", constructor.value());
    let revoker = vm.new_function(&Method::new("", 0, revoke));
    vm.define_private(REVOKER, revoker.value());
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Proxy> {
    match args.get(0).as_object().zip(args.get(1).as_object()) {
        Some((target, handler)) => Ok(Proxy::new(vm, target, handler)),
        None => Err(vm.type_error("Cannot create proxy with a non-object as target or handler")),
    }
}

fn revocable(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let proxy = create(vm, args)?.object().value();
    let model = vm
        .private(REVOKER)
        .and_then(Value::as_function)
        .expect("it is installed with `Proxy`");
    let revoke = vm.new_closure(model.template(), proxy);
    let result = vm.new_object();
    vm.define_value(result, "proxy", proxy, Attributes::DEFAULT);
    vm.define_value(result, "revoke", revoke.value(), Attributes::DEFAULT);
    Ok(result.value())
}

fn revoke(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let proxy = args
        .callee
        .context()
        .as_object()
        .and_then(JsObject::as_proxy);
    proxy.expect("a revoker keeps its proxy").revoke(vm);
    Ok(Value::UNDEFINED)
}
