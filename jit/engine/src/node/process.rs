//! `process`: its arguments, its streams and its exit status.

use hotstep_exec::Jit;
use hotstep_runtime::{Args, Attributes, JsResult, Method, Stream, Value, ValueExt, Vm};

use super::{console, event_loop, string_argument};

const PROCESS: &str = "$process";
const STREAMS: [(&str, Method); 2] = [
    (
        "stdout",
        Method::new("write", 1, |vm, args| write(vm, Stream::Stdout, args)),
    ),
    (
        "stderr",
        Method::new("write", 1, |vm, args| write(vm, Stream::Stderr, args)),
    ),
];

pub fn install(vm: &mut Vm) {
    let process = vm.define_namespace(
        "process",
        &[
            Method::new("exit", 1, exit),
            Method::new("nextTick", 1, event_loop::next_tick),
        ],
    );
    vm.define_private(PROCESS, process.value());
    let argv = vm.new_array(&[]);
    for argument in vm.host().argv() {
        let argument = vm.string(&argument).value();
        argv.dense_push(vm, argument);
    }
    vm.define_value(process, "argv", argv.value(), Attributes::DEFAULT);
    for (name, write) in STREAMS {
        let stream = vm.new_object();
        vm.define_methods(stream, &[write]);
        vm.define_value(process, name, stream.value(), Attributes::DEFAULT);
    }
}

/// What the script left in `process.exitCode`.
pub fn exit_code(vm: &mut Vm) -> i32 {
    let (process, key) = (
        vm.private(PROCESS).and_then(Value::as_object),
        vm.key("exitCode"),
    );
    process
        .and_then(|process| vm.peek(process, key)?.as_exact_int32())
        .unwrap_or(0)
}

pub fn set_exit_code(vm: &mut Vm, code: i32) {
    let process = vm
        .private(PROCESS)
        .and_then(Value::as_object)
        .expect("it is installed");
    vm.define_value(process, "exitCode", code.into(), Attributes::DEFAULT);
}

/// Calls the listeners of one of the process's events, and says whether there were any.
pub fn emit(vm: &mut Vm, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let (process, key) = (
        vm.private(PROCESS).expect("it is installed"),
        vm.key("emit"),
    );
    let Some(emit) = vm.get_method(process, key)? else {
        return Ok(false);
    };
    let mut all = vm.list();
    all.push(vm.string(event).value());
    all.extend(arguments.iter().copied());
    Ok(vm.call(emit.value(), process, &all)?.to_boolean())
}

/// Emits `exit`, the first time.
pub fn announce_exit(vm: &mut Vm) -> JsResult<()> {
    #[derive(Default)]
    struct IsExiting(std::cell::Cell<bool>);
    if vm.extension::<IsExiting>().0.replace(true) {
        return Ok(());
    }
    let code = exit_code(vm).into();
    emit(vm, "exit", &[code]).map(drop)
}

fn exit(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.get(0).is_nullish() {
        let code = vm.to_int32(args.get(0))?;
        set_exit_code(vm, code);
    }
    announce_exit(vm)?;
    let code = exit_code(vm);
    Err(Jit::of(vm).exit(vm, code))
}

fn write(vm: &mut Vm, stream: Stream, args: Args) -> JsResult<Value> {
    let text = string_argument(vm, args.get(0), "chunk")?.to_string();
    console::write(vm, stream, text.as_bytes())?;
    Ok(Value::TRUE)
}
