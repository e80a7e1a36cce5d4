//! The privates that the front end's bytecode calls for syntax that has no operation of its own.
//!
//! No script can reach them, so they trust their arguments to be what the front end passes.

mod classes;
mod iteration;
mod objects;

use hotstep_runtime::{JsObject, Lazy, Method, Value, ValueExt, Vm};

use crate::disposable;

const RESOURCES: &[Method] = &[
    Method::new("$disposerOf", 2, |vm, args| {
        disposable::disposer_of(vm, args.get(0), args.get(1).to_boolean())
    }),
    Method::new("$suppressedError", 2, |vm, args| {
        disposable::suppress(vm, args.get(0), args.get(1))
    }),
];

pub fn install(vm: &mut Vm) {
    for table in [
        iteration::PRIVATES,
        objects::PRIVATES,
        classes::PRIVATES,
        RESOURCES,
    ] {
        vm.define_lazy_privates(table);
    }
    vm.define_lazy(Lazy::new(define_symbols).privates(&["$iterator", "$asyncIterator"]));
}

fn define_symbols(vm: &mut Vm) {
    vm.define_private("$iterator", vm.symbols.iterator.to_word());
    vm.define_private("$asyncIterator", vm.symbols.async_iterator.to_word());
}

fn object(value: Value) -> JsObject {
    value.as_object().expect("the bytecode passes an object")
}
