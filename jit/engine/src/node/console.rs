//! `console`, and writing to the standard streams.

use hotstep_builtins::format_log;
use hotstep_exec::Jit;
use hotstep_runtime::{Args, JsResult, Method, Stream, Value, Vm};

const METHODS: &[Method] = &[
    Method::new("log", 0, to_stdout),
    Method::new("info", 0, to_stdout),
    Method::new("debug", 0, to_stdout),
    Method::new("warn", 0, to_stderr),
    Method::new("error", 0, to_stderr),
];

pub fn install(vm: &mut Vm) {
    vm.define_namespace("console", METHODS);
}

fn to_stdout(vm: &mut Vm, args: Args) -> JsResult<Value> {
    log(vm, Stream::Stdout, args)
}

fn to_stderr(vm: &mut Vm, args: Args) -> JsResult<Value> {
    log(vm, Stream::Stderr, args)
}

fn log(vm: &mut Vm, stream: Stream, args: Args) -> JsResult<Value> {
    let line = format_log(vm, args.values)? + "\n";
    write(vm, stream, line.as_bytes())?;
    Ok(Value::UNDEFINED)
}

/// Output that is lost ends the run with status 1: quietly if the reader has gone, as `head` does.
pub fn write(vm: &mut Vm, stream: Stream, bytes: &[u8]) -> JsResult<()> {
    vm.host().write(stream, bytes).map_err(|error| {
        if error.code != "EPIPE" {
            let message = format!(
                "hotstep: cannot write the script's output: {}\n",
                error.message
            );
            // There is nowhere else to say it.
            let _ = vm.host().write(Stream::Stderr, message.as_bytes());
        }
        Jit::of(vm).exit(vm, 1)
    })
}
