//! Generator objects: <https://tc39.es/ecma262/#sec-generator-objects>.

use hotstep_bytecode::coroutine::{Resumption, Suspension};
use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{Args, Class, Context, JsResult, Lazy, Method, Value, ValueExt, Vm};

use super::{FRAME, GeneratorState, define_function_class, frame, prepare, run, suspension};
use crate::function::create_dynamically;

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::GeneratorFunction, Class::Generator]);

const METHODS: &[Method] = &[
    Method::script("next", 1, include_str!("js/next.js")),
    Method::new("return", 1, |vm, args| {
        step(vm, args, "return", Resumption::Return)
    }),
    Method::new("throw", 1, |vm, args| {
        step(vm, args, "throw", Resumption::Throw)
    }),
];

/// The steps of `next`, which is JavaScript so that its result need not be allocated.
const PRIVATES: &[Method] = &[
    Method::new("$enterGenerator", 2, |vm, args| {
        let frame = enter(vm, args, "next", Resumption::Next)?;
        Ok(frame.map_or(Value::UNDEFINED, Context::value))
    })
    .intrinsic(Intrinsic::EnterGenerator),
    Method::new("$resume", 1, |vm, args| run(vm, frame(args.get(0)))).intrinsic(Intrinsic::Resume),
    Method::new("$leaveGenerator", 2, |vm, args| {
        Ok(Value::int32(
            leave(vm, args.get(0), frame(args.get(1))) as i32
        ))
    })
    .intrinsic(Intrinsic::LeaveGenerator),
];

fn install(vm: &mut Vm) {
    vm.define_lazy_privates(PRIVATES);
    let construct = |vm: &mut Vm, args: Args| {
        create_dynamically(vm, args, "function*", Class::GeneratorFunction)
    };
    define_function_class(
        vm,
        Class::GeneratorFunction,
        Method::new("GeneratorFunction", 1, construct),
        Some(Class::Generator),
    );
    vm.define_methods(vm.prototype(Class::Generator), METHODS);
    vm.define_tag(vm.prototype(Class::Generator), "Generator");
}

fn step(vm: &mut Vm, args: Args, name: &str, how: Resumption) -> JsResult<Value> {
    let values = [args.this, args.get(0)];
    let operands = &hotstep_runtime::Invocation {
        values: &values,
        ..*args
    };
    let Some(frame) = enter(vm, operands, name, how)? else {
        return match how {
            Resumption::Throw => Err(vm.throw(args.get(0))),
            _ => Ok(vm.iterator_result(args.get(0), true)),
        };
    };
    let outcome = run(vm, frame);
    Ok(match leave(vm, args.this, frame) {
        Suspension::Delegate => outcome?,
        why => vm.iterator_result(outcome?, why == Suspension::Finished),
    })
}

/// `(generator, sent)`: readies its saved frame, unless it has nothing left to run.
fn enter(vm: &mut Vm, args: Args, name: &str, how: Resumption) -> JsResult<Option<Context>> {
    let Some(generator) = args.get(0).as_kind(CellKind::Generator) else {
        let receiver = vm.describe(args.get(0));
        return Err(vm.type_error(format!(
            "{name} method called on incompatible receiver {receiver}"
        )));
    };
    match (GeneratorState::of(generator), how) {
        (GeneratorState::Running, _) => Err(vm.type_error("Generator is already running")),
        (GeneratorState::Suspended, _) | (GeneratorState::Unstarted, Resumption::Next) => {
            GeneratorState::Running.store(vm, generator);
            let frame = frame(generator.field(FRAME));
            prepare(vm, frame, how, args.get(1));
            Ok(Some(frame))
        }
        (GeneratorState::Unstarted | GeneratorState::Closed, _) => {
            GeneratorState::Closed.store(vm, generator);
            Ok(None)
        }
    }
}

/// After it has returned or thrown. Says why.
fn leave(vm: &mut Vm, generator: Value, frame: Context) -> Suspension {
    let why = suspension(frame);
    let state = match why {
        Suspension::Finished => GeneratorState::Closed,
        _ => GeneratorState::Suspended,
    };
    state.store(vm, generator.as_object().expect("it was entered"));
    why
}
