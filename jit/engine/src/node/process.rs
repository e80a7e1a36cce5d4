//! `process`: its arguments, its streams and its exit status.

use hotstep_exec::Jit;
use hotstep_runtime::{Args, Attributes, JsResult, Method, Stream, Value, ValueExt, Vm};

use super::{console, string_argument};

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
    let process = vm.define_namespace("process", &[Method::new("exit", 1, exit)]);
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

fn exit(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let code = if args.get(0).is_nullish() {
        exit_code(vm)
    } else {
        vm.to_int32(args.get(0))?
    };
    Err(Jit::of(vm).exit(vm, code))
}

fn write(vm: &mut Vm, stream: Stream, args: Args) -> JsResult<Value> {
    let text = string_argument(vm, args.get(0), "chunk")?.to_string();
    console::write(vm, stream, text.as_bytes())?;
    Ok(Value::TRUE)
}
