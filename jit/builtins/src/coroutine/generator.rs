//! Generator objects: <https://tc39.es/ecma262/#sec-generator-objects>.

use hotstep_bytecode::coroutine::{Resumption, Suspension};
use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsResult, Lazy, Method, Value, ValueExt, Vm};

use super::{FRAME, GeneratorState, define_function_class, frame, resume};
use crate::function::create_dynamically;

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::GeneratorFunction, Class::Generator]);

const METHODS: &[Method] = &[
    Method::new("next", 1, |vm, args| {
        step(vm, args, "next", Resumption::Next)
    }),
    Method::new("return", 1, |vm, args| {
        step(vm, args, "return", Resumption::Return)
    }),
    Method::new("throw", 1, |vm, args| {
        step(vm, args, "throw", Resumption::Throw)
    }),
];

fn install(vm: &mut Vm) {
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
    let Some(generator) = args.this.as_kind(CellKind::Generator) else {
        let receiver = vm.describe(args.this);
        return Err(vm.type_error(format!(
            "{name} method called on incompatible receiver {receiver}"
        )));
    };
    match (GeneratorState::of(generator), how) {
        (GeneratorState::Running, _) => return Err(vm.type_error("Generator is already running")),
        (GeneratorState::Suspended, _) | (GeneratorState::Unstarted, Resumption::Next) => {}
        (GeneratorState::Unstarted | GeneratorState::Closed, _) => {
            GeneratorState::Closed.store(vm, generator);
            return match how {
                Resumption::Next => Ok(vm.iterator_result(Value::UNDEFINED, true)),
                Resumption::Return => Ok(vm.iterator_result(args.get(0), true)),
                Resumption::Throw => Err(vm.throw(args.get(0))),
            };
        }
    }
    GeneratorState::Running.store(vm, generator);
    let outcome = resume(vm, frame(generator.field(FRAME)), how, args.get(0));
    let is_over = matches!(outcome, Err(_) | Ok((_, Suspension::Finished)));
    if is_over {
        GeneratorState::Closed
    } else {
        GeneratorState::Suspended
    }
    .store(vm, generator);
    let (value, why) = outcome?;
    Ok(if why == Suspension::Delegate {
        value
    } else {
        vm.iterator_result(value, is_over)
    })
}
