//! `Promise` and its prototype, and promises for builtins written in Rust.

mod combinators;
mod jobs;
mod settle;

use hotstep_runtime::{
    Args, Attributes, Class, JsResult, Lazy, Method, Original, Tuple, Value, ValueExt, Vm,
};

pub use self::jobs::{enqueue_job, run_jobs};
pub use self::settle::{Capability, Promise, Settlement, caught, take_unhandled_rejections};

pub(crate) const LAZY: Lazy = Lazy::new(install)
    .globals(&["Promise"])
    .classes(&[Class::Promise]);

const STATICS: &[Method] = &[
    Method::new("all", 1, combinators::all),
    Method::new("allSettled", 1, combinators::all_settled),
    Method::new("any", 1, combinators::any),
    Method::new("resolve", 1, |vm, args| {
        expect_constructor(vm, args, "PromiseResolve")?;
        promise_resolve(vm, args.this, args.get(0))
    }),
    Method::new("withResolvers", 0, with_resolvers),
    Method::new("race", 1, combinators::race),
    Method::new("reject", 1, |vm, args| {
        completed(vm, args.this, |_| Err(args.get(0)))
    }),
    Method::new("try", 1, |vm, args| {
        expect_constructor(vm, args, "Promise.try")?;
        completed(vm, args.this, |vm| {
            let outcome = vm.call(args.get(0), Value::UNDEFINED, args.rest(1));
            caught(vm, outcome)
        })
    }),
    Method::SPECIES,
];

const METHODS: &[Method] = &[
    Method::new("then", 2, then),
    Method::new("catch", 1, |vm, args| {
        invoke_then(vm, args.this, &[Value::UNDEFINED, args.get(0)])
    }),
    Method::new("finally", 1, finally),
];

fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Promise,
        Method::new("Promise", 1, construct),
        STATICS,
        METHODS,
    );
    vm.define_tag(vm.prototype(Class::Promise), "Promise");
    let prototype = vm.prototype(Class::Promise);
    let then = vm.peek(prototype, vm.names.then);
    vm.set_original(Original::PromiseThen, then.expect("it was just defined"));
    let model = Promise::with_prototype(vm, prototype);
    vm.set_original(Original::PromiseModel, model.value());
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.is_construct() {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    }
    if !args.get(0).is_callable() {
        let resolver = vm.describe(args.get(0));
        return Err(vm.type_error(format!("Promise resolver {resolver} is not a function")));
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::Promise)?;
    let promise = match prototype == vm.prototype(Class::Promise) {
        true => Promise::new(vm),
        false => Promise::with_prototype(vm, prototype),
    };
    let functions = promise.resolving_functions(vm);
    let outcome = vm.call(args.get(0), Value::UNDEFINED, &functions);
    if let Err(reason) = caught(vm, outcome) {
        vm.call(functions[1], Value::UNDEFINED, &[reason])?;
    }
    Ok(promise.value())
}

fn expect_constructor(vm: &mut Vm, args: Args, method: &str) -> JsResult<()> {
    if args.this.is_object() {
        Ok(())
    } else {
        Err(vm.type_error(format!("{method} called on non-object")))
    }
}

/// A new promise of `constructor`'s, completed with what `settlement` then gives.
fn completed(
    vm: &mut Vm,
    constructor: Value,
    settlement: impl FnOnce(&mut Vm) -> Settlement,
) -> JsResult<Value> {
    let capability = Capability::new(vm, constructor)?;
    let settlement = settlement(vm);
    capability.complete(vm, settlement)?;
    Ok(capability.promise())
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
fn promise_resolve(vm: &mut Vm, constructor: Value, value: Value) -> JsResult<Value> {
    if let Some(promise) = Promise::from_value(value)
        && promise.object().get(vm, vm.names.constructor)? == constructor
    {
        return Ok(value);
    }
    completed(vm, constructor, |_| Ok(value))
}

impl Promise {
    /// The promise, if calling `then` on it would run no script, and only subscribe to it.
    fn if_usual(vm: &mut Vm, value: Value, then: Value) -> Option<Promise> {
        let constructor = vm.class_constructor(Class::Promise);
        Promise::from_value(value).filter(|promise| {
            then == vm.original(Original::PromiseThen)
                && promise.object().has_species(vm, constructor)
        })
    }

    /// What `await value` waits for.
    pub fn awaiting(vm: &mut Vm, value: Value) -> JsResult<Promise> {
        let constructor = vm.class_constructor(Class::Promise).value();
        Ok(
            Promise::from_value(promise_resolve(vm, constructor, value)?)
                .expect("`Promise` makes promises"),
        )
    }
}

fn with_resolvers(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (parts, result) = (Capability::with_functions(vm, args.this)?, vm.new_object());
    for (name, value) in ["promise", "resolve", "reject"].into_iter().zip(parts) {
        vm.define_value(result, name, value, Attributes::DEFAULT);
    }
    Ok(result.value())
}

fn then(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(promise) = Promise::from_value(args.this) else {
        let receiver = vm.describe(args.this);
        return Err(vm.type_error(format!(
            "Method Promise.prototype.then called on incompatible receiver {receiver}"
        )));
    };
    let constructor = vm.species_constructor(promise.object(), Class::Promise)?;
    let capability = Capability::new(vm, constructor.value())?;
    promise.subscribe(vm, args.get(0), args.get(1), Some(capability));
    Ok(capability.promise())
}

fn invoke_then(vm: &mut Vm, thenable: Value, handlers: &[Value]) -> JsResult<Value> {
    let then = vm.get_property(thenable, vm.names.then)?;
    vm.call(then, thenable, handlers)
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
fn finally(vm: &mut Vm, args: Args) -> JsResult<Value> {
    static HANDLERS: [Method; 2] = [
        Method::new("", 1, |vm, args| run_finally(vm, args, &RESTORERS[0])),
        Method::new("", 1, |vm, args| run_finally(vm, args, &RESTORERS[1])),
    ];
    static RESTORERS: [Method; 2] = [
        Method::new("", 0, |_, args| Ok(args.callee.context())),
        Method::new("", 0, |vm, args| Err(vm.throw(args.callee.context()))),
    ];
    expect_constructor(vm, args, "Promise.prototype.finally")?;
    let constructor = vm.species_constructor(
        args.this.as_object().expect("it was checked"),
        Class::Promise,
    )?;
    let mut handlers = [args.get(0); 2];
    if args.get(0).is_callable() {
        let kept = Tuple::new(vm, &[args.get(0), constructor.value()]).value();
        handlers = [0, 1].map(|index| vm.native_closure(&HANDLERS[index], kept).value());
    }
    invoke_then(vm, args.this, &handlers)
}

fn run_finally(vm: &mut Vm, args: Args, restorer: &'static Method) -> JsResult<Value> {
    let kept = Tuple::from_value(args.callee.context())
        .expect("`finally` made it")
        .items();
    let result = vm.call(kept[0], Value::UNDEFINED, &[])?;
    let promise = promise_resolve(vm, kept[1], result)?;
    let restore = vm.native_closure(restorer, args.get(0)).value();
    invoke_then(vm, promise, &[restore])
}
