//! Async generator objects, which serve a queue of requests: <https://tc39.es/ecma262/#sec-asyncgenerator-objects>.

use hotstep_bytecode::coroutine::{Resumption, Suspension};
use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsObject, JsResult, Lazy, Method, Tuple, Value, ValueExt, Vm};

use super::{FRAME, GeneratorState, define_function_class, frame, resume};
use crate::function::create_dynamically;
use crate::promise::{Promise, Settlement, caught};

pub const LAZY: Lazy =
    Lazy::new(install).classes(&[Class::AsyncGeneratorFunction, Class::AsyncGenerator]);
pub const ITERATOR: Lazy =
    Lazy::new(|vm| vm.define_methods(vm.prototype(Class::AsyncIterator), ITERATOR_METHODS))
        .classes(&[Class::AsyncIterator]);

/// An array of tuples: a promise, a `Resumption` and its value. The first is being served.
const QUEUE: u32 = 2;
/// Whether a request is being served, even if that waits for a promise.
const IS_BUSY: u32 = 3;

const METHODS: &[Method] = &[
    Method::new("next", 1, |vm, args| {
        request(vm, args, "next", Resumption::Next)
    }),
    Method::new("return", 1, |vm, args| {
        request(vm, args, "return", Resumption::Return)
    }),
    Method::new("throw", 1, |vm, args| {
        request(vm, args, "throw", Resumption::Throw)
    }),
];

const ITERATOR_METHODS: &[Method] = &[
    Method::new("[Symbol.asyncIterator]", 0, |_, args| Ok(args.this)),
    Method::new("[Symbol.asyncDispose]", 0, dispose),
];

fn install(vm: &mut Vm) {
    let construct = |vm: &mut Vm, args: Args| {
        create_dynamically(vm, args, "async function*", Class::AsyncGeneratorFunction)
    };
    let constructor = Method::new("AsyncGeneratorFunction", 1, construct);
    define_function_class(
        vm,
        Class::AsyncGeneratorFunction,
        constructor,
        Some(Class::AsyncGenerator),
    );
    vm.define_methods(vm.prototype(Class::AsyncGenerator), METHODS);
    vm.define_tag(vm.prototype(Class::AsyncGenerator), "AsyncGenerator");
}

/// <https://tc39.es/proposal-explicit-resource-management/#sec-%25asynciteratorprototype%25-%40%40asyncdispose>
fn dispose(vm: &mut Vm, args: Args) -> JsResult<Value> {
    static DISCARD: Method = Method::new("", 1, |_, _| Ok(Value::UNDEFINED));
    let promise = Promise::new(vm);
    let returned = vm
        .get_method(args.this, vm.names.return_)
        .and_then(|method| {
            let result = method
                .map(|method| vm.call(method.value(), args.this, &[]))
                .transpose()?;
            result
                .map(|result| Promise::awaiting(vm, result))
                .transpose()
        });
    match returned {
        Ok(Some(returned)) => {
            let discard = vm.native_closure(&DISCARD, Value::UNDEFINED).value();
            returned.subscribe(vm, discard, Value::UNDEFINED, Some(promise.into()));
        }
        outcome => {
            let settlement = caught(vm, outcome.map(|_| Value::UNDEFINED));
            promise.complete(vm, settlement);
        }
    }
    Ok(promise.value())
}

#[inline]
fn queue(vm: &mut Vm, generator: JsObject) -> JsObject {
    generator.field(QUEUE).as_object().unwrap_or_else(|| {
        let queue = vm.new_array(&[]);
        generator.set_field(vm, QUEUE, queue.value());
        queue
    })
}

fn request(vm: &mut Vm, args: Args, name: &str, how: Resumption) -> JsResult<Value> {
    let Some(generator) = args.this.as_kind(CellKind::AsyncGenerator) else {
        let receiver = vm.describe(args.this);
        let error = Err(vm.type_error(format!(
            "{name} method called on incompatible receiver {receiver}"
        )));
        let settlement = caught(vm, error);
        return Ok(Promise::settled(vm, settlement).value());
    };
    let promise = Promise::new(vm).value();
    let entry = Tuple::new(vm, &[promise, Value::int32(how as i32), args.get(0)]).value();
    queue(vm, generator).dense_push(vm, entry);
    if generator.field(IS_BUSY) != Value::TRUE {
        serve(vm, generator);
    }
    Ok(promise)
}

/// Serves requests until there are none, or one has to wait.
fn serve(vm: &mut Vm, generator: JsObject) {
    static RETURNED: [Method; 2] = [
        Method::new("", 1, |vm, args| returned(vm, args, Ok(args.get(0)))),
        Method::new("", 1, |vm, args| returned(vm, args, Err(args.get(0)))),
    ];
    generator.set_field(vm, IS_BUSY, Value::TRUE);
    while let Some(first) = queue(vm, generator)
        .dense_elements(vm)
        .and_then(|requests| requests.first())
    {
        let request = Tuple::from_value(first.get())
            .expect("a request is a tuple")
            .items();
        let how = [Resumption::Next, Resumption::Throw, Resumption::Return]
            [request[1].as_int32().unwrap_or(0) as usize];
        let state = GeneratorState::of(generator);
        if state == GeneratorState::Suspended
            || (state, how) == (GeneratorState::Unstarted, Resumption::Next)
        {
            if !run(vm, generator, how, request[2]) {
                return;
            }
            continue;
        }
        GeneratorState::Closed.store(vm, generator);
        let settlement = match how {
            Resumption::Next => Ok(Value::UNDEFINED),
            Resumption::Throw => Err(request[2]),
            Resumption::Return => match Promise::awaiting(vm, request[2]) {
                Ok(promise) => {
                    return promise.then_natively(vm, &RETURNED, generator.value(), None);
                }
                Err(_) => Err(vm.take_exception()),
            },
        };
        answer(vm, generator, settlement, true);
    }
    generator.set_field(vm, IS_BUSY, Value::FALSE);
}

fn returned(vm: &mut Vm, args: Args, settlement: Settlement) -> JsResult<Value> {
    let generator = args
        .callee
        .context()
        .as_object()
        .expect("the handler keeps its generator");
    answer(vm, generator, settlement, true);
    serve(vm, generator);
    Ok(Value::UNDEFINED)
}

pub fn wake(vm: &mut Vm, generator: JsObject, how: Resumption, sent: Value) {
    if run(vm, generator, how, sent) {
        serve(vm, generator);
    }
}

/// Runs the body. True if that answered the first request, false if it awaits.
fn run(vm: &mut Vm, generator: JsObject, how: Resumption, sent: Value) -> bool {
    GeneratorState::Running.store(vm, generator);
    let (settlement, is_over) = match resume(vm, frame(generator.field(FRAME)), how, sent) {
        Ok((_, Suspension::Await)) => return false,
        Ok((value, why)) => (Ok(value), why == Suspension::Finished),
        Err(_) => (Err(vm.take_exception()), true),
    };
    if is_over {
        GeneratorState::Closed
    } else {
        GeneratorState::Suspended
    }
    .store(vm, generator);
    answer(vm, generator, settlement, is_over);
    true
}

fn answer(vm: &mut Vm, generator: JsObject, settlement: Settlement, done: bool) {
    let request = queue(vm, generator)
        .dense_shift(vm)
        .and_then(Tuple::from_value)
        .expect("a request is being served");
    let settlement = settlement.map(|value| vm.iterator_result(value, done));
    Promise::from_value(request.items()[0])
        .expect("a request has a promise")
        .complete(vm, settlement);
}
