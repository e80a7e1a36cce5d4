//! The run-time side of generators and async functions. [`hotstep_bytecode::coroutine`] describes the protocol.

mod async_generator;
mod from_sync;
mod generator;

use hotstep_bytecode::coroutine::{Resumption, Suspension, field};
use hotstep_layout::CellKind;
use hotstep_layout::cell::generator::{CLOSED, FRAME, RUNNING, STATE, SUSPENDED, UNSTARTED};
use hotstep_runtime::{
    Args, Attributes, Class, Context, Flavor, JsObject, JsResult, Lazy, Method, Value, ValueExt, Vm,
};

use crate::function::create_dynamically;
use crate::promise::Promise;

const PRIVATES: &[Method] = &[
    Method::new("$newFrame", 2, |vm, args| {
        let frame = Context::new(
            vm,
            Value::UNDEFINED,
            args.get(1).as_exact_int32().expect("it is a count") as u32,
        );
        frame.set(vm, field::CALLEE, args.get(0));
        // Optimized code may check a field before a loop, ahead of the resumption that sets it.
        (field::RESUMPTION..frame.slot_count()).for_each(|at| frame.set(vm, at, Value::UNDEFINED));
        Ok(frame.value())
    })
    .intrinsic(hotstep_layout::Intrinsic::NewFrame),
    Method::new("$newGenerator", 1, new_generator),
    Method::new("$await", 2, |vm, args| {
        Promise::wake_later(vm, frame(args.get(0)), args.get(1))?;
        Ok(owner(vm, frame(args.get(0))))
    }),
    Method::new("$resolve", 2, |vm, args| finish(vm, args, Ok(args.get(1)))),
    Method::new("$reject", 2, |vm, args| finish(vm, args, Err(args.get(1)))),
    Method::new("$asyncFromSync", 2, from_sync::create),
];

pub(crate) fn install(vm: &mut Vm) {
    vm.define_lazy_privates(PRIVATES);
    vm.define_lazy(generator::LAZY);
    vm.define_lazy(async_generator::LAZY);
    vm.define_lazy(async_generator::ITERATOR);
    vm.define_lazy(from_sync::LAZY);
    vm.define_lazy(Lazy::new(install_async_function).classes(&[Class::AsyncFunction]));
}

fn install_async_function(vm: &mut Vm) {
    let construct = |vm: &mut Vm, args: Args| {
        create_dynamically(vm, args, "async function", Class::AsyncFunction)
    };
    define_function_class(
        vm,
        Class::AsyncFunction,
        Method::new("AsyncFunction", 1, construct),
        None,
    );
}

/// A kind of function: its constructor, and the prototype of the generators that such functions make.
fn define_function_class(vm: &mut Vm, class: Class, constructor: Method, instances: Option<Class>) {
    let prototype = vm.prototype(class);
    if let Some(instances) = instances.map(|class| vm.prototype(class)) {
        prototype.define(
            vm,
            vm.names.prototype,
            instances.value(),
            Attributes::CONFIGURABLE,
        );
        instances.define(
            vm,
            vm.names.constructor,
            prototype.value(),
            Attributes::CONFIGURABLE,
        );
    }
    let function = vm.define_hidden_class(class, constructor, &[], &[]);
    function
        .set_prototype_of(vm, vm.constructor(Class::Function))
        .expect("it is an ordinary function");
    prototype.define(
        vm,
        vm.names.constructor,
        function.value(),
        Attributes::CONFIGURABLE,
    );
    vm.define_tag(prototype, constructor.name());
}

fn frame(value: Value) -> Context {
    Context::from_value(value).expect("a saved frame is a context")
}

/// The generator, or else the promise, which is made when it is first needed.
fn owner(vm: &mut Vm, frame: Context) -> Value {
    if frame.get(field::OWNER).is_empty() {
        let promise = Promise::new(vm).value();
        frame.set(vm, field::OWNER, promise);
    }
    frame.get(field::OWNER)
}

fn finish(vm: &mut Vm, args: Args, settlement: Result<Value, Value>) -> JsResult<Value> {
    let promise = owner(vm, frame(args.get(0)));
    Promise::from_value(promise)
        .expect("an async function owns a promise")
        .complete(vm, settlement);
    Ok(promise)
}

fn new_generator(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let frame = frame(args.get(0));
    let callee = frame
        .get(field::CALLEE)
        .as_function()
        .expect("`$newFrame` stored it");
    let (kind, class) = match callee.template().flavor {
        Flavor::AsyncGenerator => (CellKind::AsyncGenerator, Class::AsyncGenerator),
        _ => (CellKind::Generator, Class::Generator),
    };
    let prototype = vm.prototype_for_new(callee.value(), class)?;
    let generator = vm.new_object_of(kind, Some(prototype));
    generator.set_field(vm, FRAME, frame.value());
    frame.set(vm, field::OWNER, generator.value());
    Ok(generator.value())
}

/// Runs a coroutine up to its next suspension. Gives what it returned, and why.
pub fn resume(
    vm: &mut Vm,
    frame: Context,
    how: Resumption,
    sent: Value,
) -> JsResult<(Value, Suspension)> {
    prepare(vm, frame, how, sent);
    Ok((run(vm, frame)?, suspension(frame)))
}

fn prepare(vm: &mut Vm, frame: Context, how: Resumption, sent: Value) {
    frame.set(vm, field::RESUMPTION, Value::int32(how as i32));
    frame.set(vm, field::SENT, sent);
    frame.set(
        vm,
        field::SUSPENSION,
        Value::int32(Suspension::Finished as i32),
    );
}

fn run(vm: &mut Vm, frame: Context) -> JsResult<Value> {
    let callee = frame
        .get(field::CALLEE)
        .as_function()
        .expect("`$newFrame` stored it");
    let args = &hotstep_runtime::Invocation {
        callee,
        this: Value::UNDEFINED,
        new_target: frame.value(),
        values: &[],
    };
    vm.executor().call(vm, args)
}

fn suspension(frame: Context) -> Suspension {
    let why = frame.get(field::SUSPENSION).as_exact_int32();
    let why = [Suspension::Yield, Suspension::Delegate, Suspension::Await]
        .into_iter()
        .find(|&it| Some(it as i32) == why);
    why.unwrap_or(Suspension::Finished)
}

/// What it awaited is settled.
pub(crate) fn wake(vm: &mut Vm, frame: Context, how: Resumption, sent: Value) -> JsResult<()> {
    match frame.get(field::OWNER).as_kind(CellKind::AsyncGenerator) {
        Some(generator) => {
            async_generator::wake(vm, generator, how, sent);
            Ok(())
        }
        None => resume(vm, frame, how, sent).map(drop),
    }
}

/// Where a generator of either kind stands. A new one has no state yet, which counts as `Unstarted`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum GeneratorState {
    Unstarted = UNSTARTED,
    Suspended = SUSPENDED,
    Running = RUNNING,
    Closed = CLOSED,
}

impl GeneratorState {
    pub fn of(generator: JsObject) -> GeneratorState {
        use GeneratorState::*;
        [Unstarted, Suspended, Running, Closed]
            [generator.field(STATE).as_int32().unwrap_or(0) as usize]
    }

    fn store(self, vm: &mut Vm, generator: JsObject) {
        generator.set_field(vm, STATE, Value::int32(self as i32));
        if self == GeneratorState::Closed {
            generator.set_field(vm, FRAME, Value::UNDEFINED);
        }
    }
}
