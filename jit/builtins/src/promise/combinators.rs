//! `Promise.all`, `allSettled`, `any` and `race`, which differ only in the handlers that they give each promise.

use hotstep_runtime::{
    Args, Attributes, Class, Context, JsObject, JsResult, Method, Value, ValueExt, Vm,
};

use super::{Capability, Promise, caught};

/// The slots of what the handlers of one call share. It is the parent of each item's cell, whose one slot holds the
/// item's index until a handler has run.
const RESULTS: u32 = 0;
const REMAINING: u32 = 1;
/// The function to call when all results are in.
const FINISH: u32 = 2;
const COLLECTS_ERRORS: u32 = 3;

static KEEP: Method = Method::new("", 1, |vm, args| record(vm, args, |_| args.get(0)));
static DESCRIBE: [Method; 2] = [
    Method::new("", 1, |vm, args| {
        record(vm, args, |vm| {
            outcome(vm, "fulfilled", "value", args.get(0))
        })
    }),
    Method::new("", 1, |vm, args| {
        record(vm, args, |vm| {
            outcome(vm, "rejected", "reason", args.get(0))
        })
    }),
];

pub fn all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    combine(vm, args, [Some(&KEEP), None])
}

pub fn all_settled(vm: &mut Vm, args: Args) -> JsResult<Value> {
    combine(vm, args, [Some(&DESCRIBE[0]), Some(&DESCRIBE[1])])
}

pub fn any(vm: &mut Vm, args: Args) -> JsResult<Value> {
    combine(vm, args, [None, Some(&KEEP)])
}

pub fn race(vm: &mut Vm, args: Args) -> JsResult<Value> {
    combine(vm, args, [None, None])
}

/// A handler that is `None` settles the combined promise at once.
fn combine(vm: &mut Vm, args: Args, handlers: [Option<&'static Method>; 2]) -> JsResult<Value> {
    let [promise, resolve, reject] = Capability::with_functions(vm, args.this)?;
    let outcome = subscribe_to_each(vm, args, handlers, [resolve, reject]);
    if let Err(reason) = caught(vm, outcome) {
        vm.call(reject, Value::UNDEFINED, &[reason])?;
    }
    Ok(promise)
}

fn subscribe_to_each(
    vm: &mut Vm,
    args: Args,
    handlers: [Option<&'static Method>; 2],
    settlers: [Value; 2],
) -> JsResult<Value> {
    let resolve_key = vm.key("resolve");
    let to_promise = vm.get_property(args.this, resolve_key)?;
    if !to_promise.is_callable() {
        return Err(vm.type_error("Promise resolve or reject function is not callable"));
    }
    let (results, shared) = (vm.new_array(&[]), Context::new(vm, Value::UNDEFINED, 4));
    let is_plain = args.this == vm.class_constructor(Class::Promise).value();
    let collects_errors = handlers[0].is_none();
    shared.set(vm, RESULTS, results.value());
    shared.set(vm, REMAINING, Value::int32(1));
    shared.set(vm, FINISH, settlers[usize::from(collects_errors)]);
    shared.set(vm, COLLECTS_ERRORS, collects_errors.into());

    vm.iterate(args.get(0), |vm, item| {
        let cell = Context::new(vm, shared.value(), 1);
        cell.set(vm, 0, results.array_length(vm).into());
        results.dense_push(vm, Value::UNDEFINED);
        let next = vm.call(to_promise, args.this, &[item])?;
        let functions = [0, 1].map(|side| {
            handlers[side].map_or(settlers[side], |own| {
                vm.native_closure(own, cell.value()).value()
            })
        });
        count(vm, shared, 1);
        // The handlers of a plain promise never throw, so no script could tell what `then` returns.
        let then = vm.get_property(next, vm.names.then)?;
        match Promise::if_usual(vm, next, then).filter(|_| is_plain) {
            Some(next) => next.subscribe(vm, functions[0], functions[1], None),
            None => _ = vm.call(then, next, &functions)?,
        }
        Ok(())
    })?;
    if handlers.iter().all(Option::is_none) || count(vm, shared, -1) > 0 {
        return Ok(Value::UNDEFINED);
    }
    let result = final_result(vm, shared);
    if collects_errors {
        Err(vm.throw(result))
    } else {
        vm.call(settlers[0], Value::UNDEFINED, &[result])
    }
}

fn count(vm: &mut Vm, shared: Context, change: i32) -> i32 {
    let remaining = shared.get(REMAINING).as_int32().expect("it is a count") + change;
    shared.set(vm, REMAINING, remaining.into());
    remaining
}

fn results(shared: Context) -> JsObject {
    shared.get(RESULTS).as_object().expect("they are an array")
}

fn record(vm: &mut Vm, args: Args, result: impl FnOnce(&mut Vm) -> Value) -> JsResult<Value> {
    let cell = Context::from_value(args.callee.context()).expect("a handler has its item's cell");
    let shared = Context::from_value(cell.parent()).expect("an item's cell has a parent");
    let Some(index) = cell.get(0).as_int32().map(|index| index as usize) else {
        return Ok(Value::UNDEFINED);
    };
    cell.set(vm, 0, Value::UNDEFINED);
    let result = result(vm);
    results(shared).dense_fill(vm, index..index + 1, result);
    if count(vm, shared, -1) > 0 {
        return Ok(Value::UNDEFINED);
    }
    let result = final_result(vm, shared);
    vm.call(shared.get(FINISH), Value::UNDEFINED, &[result])
}

fn final_result(vm: &mut Vm, shared: Context) -> Value {
    if shared.get(COLLECTS_ERRORS) == Value::FALSE {
        return shared.get(RESULTS);
    }
    let (prototype, message) = (
        vm.class_prototype(Class::AggregateError),
        vm.string("All promises were rejected"),
    );
    let error = vm.new_error(prototype, Some(message));
    vm.define_value(error, "errors", shared.get(RESULTS), Attributes::HIDDEN);
    error.value()
}

fn outcome(vm: &mut Vm, status: &str, name: &str, value: Value) -> Value {
    let (object, status) = (vm.new_object(), vm.atom(status).value());
    vm.define_value(object, "status", status, Attributes::DEFAULT);
    vm.define_value(object, name, value, Attributes::DEFAULT);
    object.value()
}
