//! `DisposableStack` and `AsyncDisposableStack`.
//!
//! A stack's one field is empty once it is disposed. Until then it is a list with three places for each resource: a
//! function or `undefined`, a value, and how the one is called on the other.

use hotstep_layout::CellKind::{self, AsyncDisposableStack, DisposableStack};
use hotstep_runtime::{Args, Class, JsObject, JsResult, Lazy, Method, Value, ValueExt, Vm};

use crate::iterator::{incompatible, prototype_for_required_new, this_of_kind};
use crate::promise::{Promise, caught};

const AS_RECEIVER: Value = Value::int32(0);
const AS_ARGUMENT: Value = Value::int32(1);
/// A `Symbol.dispose` method in an asynchronous stack: what it returns is not awaited.
const AS_RECEIVER_AT_ONCE: Value = Value::int32(2);

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["DisposableStack", "AsyncDisposableStack"])
    .classes(&[Class::DisposableStack, Class::AsyncDisposableStack]);

macro_rules! methods {
    ($kind:ident, $dispose:expr) => {
        &[
            Method::new("use", 1, |vm, args| add_disposable(vm, args, $kind)),
            $dispose,
            Method::new("adopt", 2, |vm, args| {
                add_callback(vm, args, $kind, [args.get(1), args.get(0), AS_ARGUMENT])
                    .map(|()| args.get(0))
            }),
            Method::new("defer", 1, |vm, args| {
                add_callback(
                    vm,
                    args,
                    $kind,
                    [args.get(0), Value::UNDEFINED, AS_RECEIVER],
                )
                .map(|()| Value::UNDEFINED)
            }),
            Method::new("move", 0, |vm, args| {
                let (stack, resources) = this_pending(vm, args, $kind)?;
                stack.set_field(vm, 0, Value::EMPTY);
                Ok(create(vm, $kind, vm.prototype(Class::$kind), resources))
            }),
            Method::getter("disposed", |vm, args| {
                Ok(this_of_kind(vm, args, $kind)?.field(0).is_empty().into())
            }),
        ]
    };
}

const METHODS: &[Method] = methods!(DisposableStack, Method::new("dispose", 0, dispose));
const ASYNC_METHODS: &[Method] = methods!(
    AsyncDisposableStack,
    Method::script("disposeAsync", 0, include_str!("dispose_async.js"))
);

const PRIVATES: &[Method] = &[
    Method::new("$takeResources", 1, |vm, args| {
        match args.get(0).as_kind(AsyncDisposableStack) {
            Some(stack) => Ok(take(vm, stack).value()),
            None => Err(incompatible(
                vm,
                "AsyncDisposableStack",
                "disposeAsync",
                args.get(0),
            )),
        }
    }),
    Method::new("$release", 3, |vm, args| {
        release(vm, [0, 1, 2].map(|index| args.get(index)))
    }),
    Method::new("$suppress", 2, |vm, args| {
        suppress(vm, args.get(0), args.get(1))
    }),
];

fn install(vm: &mut Vm) {
    let plain = Method::new("DisposableStack", 0, |vm, args| {
        construct(vm, args, Class::DisposableStack, DisposableStack)
    });
    let asynchronous = Method::new("AsyncDisposableStack", 0, |vm, args| {
        construct(vm, args, Class::AsyncDisposableStack, AsyncDisposableStack)
    });
    for (class, constructor, methods, alias, name) in [
        (
            Class::DisposableStack,
            plain,
            METHODS,
            "[Symbol.dispose]",
            "dispose",
        ),
        (
            Class::AsyncDisposableStack,
            asynchronous,
            ASYNC_METHODS,
            "[Symbol.asyncDispose]",
            "disposeAsync",
        ),
    ] {
        vm.define_class(class, constructor, &[], methods);
        vm.define_tag(vm.prototype(class), constructor.name());
        vm.define_alias(vm.prototype(class), alias, name);
    }
    vm.define_lazy_privates(PRIVATES);
}

fn construct(vm: &mut Vm, args: Args, class: Class, kind: CellKind) -> JsResult<Value> {
    let prototype = prototype_for_required_new(vm, args, class)?;
    let resources = vm.new_list(0);
    Ok(create(vm, kind, prototype, resources))
}

fn create(vm: &mut Vm, kind: CellKind, prototype: JsObject, resources: JsObject) -> Value {
    let stack = vm.new_object_of(kind, Some(prototype));
    stack.set_field(vm, 0, resources.value());
    stack.value()
}

/// The receiver, which is not disposed yet, and its list.
fn this_pending(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<(JsObject, JsObject)> {
    let stack = this_of_kind(vm, args, kind)?;
    let resources = stack.field(0).as_object().ok_or_else(|| {
        let name = &args.callee.template().name;
        vm.throw_error(
            Class::ReferenceError,
            format!("Cannot call {kind:?}.prototype.{name} on an already-disposed DisposableStack"),
        )
    })?;
    Ok((stack, resources))
}

fn push(vm: &mut Vm, resources: JsObject, resource: [Value; 3]) {
    resource
        .into_iter()
        .for_each(|part| resources.dense_push(vm, part));
}

fn add_callback(vm: &mut Vm, args: Args, kind: CellKind, resource: [Value; 3]) -> JsResult<()> {
    let (_, resources) = this_pending(vm, args, kind)?;
    vm.expect_function(resource[0])?;
    push(vm, resources, resource);
    Ok(())
}

fn add_disposable(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    let ((_, resources), value) = (this_pending(vm, args, kind)?, args.get(0));
    let resource = resource_for(vm, value, kind)?;
    push(vm, resources, resource);
    Ok(value)
}

/// For `using`: what to call on `value`. For nothing to dispose of it is `undefined`, or `null` if that is still awaited.
pub(crate) fn disposer_of(vm: &mut Vm, value: Value, is_async: bool) -> JsResult<Value> {
    let kind = if is_async {
        AsyncDisposableStack
    } else {
        DisposableStack
    };
    match resource_for(vm, value, kind)? {
        [Value::UNDEFINED, ..] if is_async => Ok(Value::NULL),
        [method, _, AS_RECEIVER] => Ok(method),
        resource => {
            vm.class_prototype(Class::AsyncDisposableStack);
            let release = vm
                .private("$release")
                .and_then(ValueExt::as_function)
                .expect("it is installed");
            Ok(vm
                .new_bound_function(release, Value::UNDEFINED, &resource)?
                .value())
        }
    }
}

fn resource_for(vm: &mut Vm, value: Value, kind: CellKind) -> JsResult<[Value; 3]> {
    let (dispose, async_dispose) = (vm.symbols.dispose, vm.symbols.async_dispose);
    let choices: &[_] = match kind {
        DisposableStack => &[(dispose, AS_RECEIVER)],
        _ => &[(async_dispose, AS_RECEIVER), (dispose, AS_RECEIVER_AT_ONCE)],
    };
    if value.is_nullish() {
        return Ok([Value::UNDEFINED, value, AS_RECEIVER]);
    }
    if !value.is_object() {
        return Err(vm.type_error("An object is expected with `using` declarations"));
    }
    for &(key, manner) in choices {
        if let Some(method) = vm.get_method(value, key)? {
            return Ok([method.value(), value, manner]);
        }
    }
    Err(vm.type_error(format!("{dispose} is not a function")))
}

/// Marks the stack as disposed, and gives what it had.
fn take(vm: &mut Vm, stack: JsObject) -> JsObject {
    let resources = stack.field(0).as_object();
    stack.set_field(vm, 0, Value::EMPTY);
    resources.unwrap_or_else(|| vm.new_list(0))
}

fn release(vm: &mut Vm, [function, value, manner]: [Value; 3]) -> JsResult<Value> {
    match manner {
        _ if function.is_undefined() => Ok(Value::UNDEFINED),
        AS_RECEIVER => vm.call(function, value, &[]),
        AS_ARGUMENT => vm.call(function, Value::UNDEFINED, &[value]),
        _ => {
            let outcome = vm.call(function, value, &[]).map(|_| Value::UNDEFINED);
            let settlement = caught(vm, outcome);
            Ok(Promise::settled(vm, settlement).value())
        }
    }
}

pub(crate) fn suppress(vm: &mut Vm, error: Value, suppressed: Value) -> JsResult<Value> {
    let class = vm.class_constructor(Class::SuppressedError).value();
    let message = vm.string("An error was suppressed during disposal").value();
    vm.construct(class, &[error, suppressed, message], class)
}

fn dispose(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let stack = this_of_kind(vm, args, DisposableStack)?;
    let (resources, mut error) = (take(vm, stack), None);
    let parts = resources.dense_elements(vm).expect("a list is dense");
    for resource in parts.chunks_exact(3).rev() {
        let outcome = release(vm, [0, 1, 2].map(|part| resource[part].get()));
        if let Err(thrown) = caught(vm, outcome) {
            error = Some(error.map_or(Ok(thrown), |earlier| suppress(vm, thrown, earlier))?);
        }
    }
    error.map_or(Ok(Value::UNDEFINED), |error| Err(vm.throw(error)))
}
