//! What `for await` and `yield*` make of an iterator that is not async:
//! <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>.

use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsIterator, JsResult, Lazy, Method, Value, ValueExt, Vm};

use crate::promise::Promise;

pub const LAZY: Lazy =
    Lazy::new(|vm| vm.define_methods(vm.prototype(Class::AsyncFromSyncIterator), METHODS))
        .classes(&[Class::AsyncFromSyncIterator]);

const METHODS: &[Method] = &[
    Method::new("next", 1, |vm, args| forward(vm, args, Request::Next)),
    Method::new("return", 1, |vm, args| forward(vm, args, Request::Return)),
    Method::new("throw", 1, |vm, args| forward(vm, args, Request::Throw)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Request {
    Next,
    Return,
    Throw,
}

pub fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = vm.class_prototype(Class::AsyncFromSyncIterator);
    let wrapper = vm.new_object_of(CellKind::AsyncFromSyncIterator, Some(prototype));
    (0..2).for_each(|index| wrapper.set_field(vm, index, args.get(index as usize)));
    Ok(wrapper.value())
}

fn inner(wrapper: Value) -> JsIterator {
    let wrapper = wrapper
        .as_kind(CellKind::AsyncFromSyncIterator)
        .expect("no script can reach these methods");
    JsIterator {
        object: wrapper
            .field(0)
            .as_object()
            .expect("an iterator is an object"),
        next: wrapper.field(1),
    }
}

fn forward(vm: &mut Vm, args: Args, request: Request) -> JsResult<Value> {
    let promise = Promise::new(vm);
    if try_forward(vm, args, request, promise).is_err() {
        let reason = vm.take_exception();
        promise.complete(vm, Err(reason));
    }
    Ok(promise.value())
}

fn try_forward(vm: &mut Vm, args: Args, request: Request, promise: Promise) -> JsResult<()> {
    static UNWRAP: Method = Method::new("", 1, |vm, args| {
        Ok(vm.iterator_result(args.get(0), args.callee.context().to_boolean()))
    });
    static CLOSE: Method = Method::new("", 1, |vm, args| {
        let throw = vm.throw(args.get(0));
        Err(inner(args.callee.context()).close_after(vm, throw))
    });
    let iterator = inner(args.this);
    let method = match request {
        Request::Next => Some(iterator.next),
        Request::Return => vm
            .get_method(iterator.object.value(), vm.names.return_)?
            .map(Value::from),
        Request::Throw => {
            let key = vm.key("throw");
            vm.get_method(iterator.object.value(), key)?
                .map(Value::from)
        }
    };
    let Some(method) = method else {
        if request == Request::Throw {
            iterator.close(vm)?;
            return Err(vm.type_error("The iterator does not provide a 'throw' method"));
        }
        let result = vm.iterator_result(args.get(0), true);
        promise.complete(vm, Ok(result));
        return Ok(());
    };
    let result = vm.call(
        method,
        iterator.object.value(),
        &args.values[..args.len().min(1)],
    )?;
    let result = vm.expect_iterator_result(result)?;
    let done = result.get(vm, vm.names.done)?.to_boolean();
    let value = result.get(vm, vm.names.value)?;
    let closes = !done && request != Request::Return;
    let awaited = Promise::awaiting(vm, value).map_err(|throw| {
        if closes {
            iterator.close_after(vm, throw)
        } else {
            throw
        }
    })?;
    let on_fulfilled = vm.native_closure(&UNWRAP, done.into()).value();
    let on_rejected = if closes {
        vm.native_closure(&CLOSE, args.this).value()
    } else {
        Value::UNDEFINED
    };
    awaited.subscribe(vm, on_fulfilled, on_rejected, Some(promise.into()));
    Ok(())
}
