//! What the library asks the host about the system, and the event loop about its turns.

use hotstep_exec::Jit;
use hotstep_runtime::{Fact, Fd, JsResult, Method, Reply, Request, Value, ValueExt, Vm};

use super::errors::system_error;
use super::{text, text_argument};
use crate::node::event_loop;

pub const NATIVES: &[Method] = &[
    Method::new("elapsed", 0, |vm, _| ask(vm, Request::Elapsed)),
    Method::new("architecture", 0, |vm, _| {
        ask(vm, Request::Tell(Fact::Architecture))
    }),
    Method::new("ids", 0, |vm, _| ask(vm, Request::Tell(Fact::Ids))),
    Method::new("systemNames", 0, |vm, _| {
        ask(vm, Request::Tell(Fact::SystemNames))
    }),
    Method::new("parallelism", 0, |vm, _| {
        ask(vm, Request::Tell(Fact::Parallelism))
    }),
    Method::new("cpuTime", 0, |vm, _| ask(vm, Request::Tell(Fact::CpuTime))),
    Method::new("variableNames", 0, |vm, _| {
        ask(vm, Request::Tell(Fact::VariableNames))
    }),
    Method::new("variable", 1, |vm, args| {
        let name = text_argument(vm, args, 0)?;
        ask(vm, Request::Variable { name })
    }),
    Method::new("memory", 0, |vm, _| {
        ask(
            vm,
            Request::Memory {
                heap_bytes: vm.heap_bytes() as u64,
            },
        )
    }),
    Method::new("umask", 1, |vm, args| {
        ask(
            vm,
            Request::CreationMask {
                new: args.get(0).as_exact_int32().map(|mask| mask as u32),
            },
        )
    }),
    Method::new("randomBytes", 1, |vm, args| {
        let count = vm.to_uint32(args.get(0))?;
        ask(vm, Request::RandomBytes { count })
    }),
    Method::new("terminalSize", 1, |vm, args| {
        let fd = Fd(vm.to_uint32(args.get(0))?);
        ask(vm, Request::TerminalSize { fd })
    }),
    // Whether reading would not block. It waits for as long as the event loop has nothing else to do.
    Method::new("awaitInput", 1, |vm, args| {
        let (fd, milliseconds) = (Fd(vm.to_uint32(args.get(0))?), event_loop::idle_time(vm));
        let is_ready = ask(vm, Request::AwaitInput { fd, milliseconds })?.to_boolean();
        Jit::of(vm).serve_interrupt(vm);
        Ok(is_ready.into())
    }),
    Method::new("nextTick", 1, event_loop::next_tick),
    Method::new("complete", 1, |vm, args| {
        event_loop::queue_completion(vm, args.get(0), args.rest(1));
        Ok(Value::UNDEFINED)
    }),
];

fn ask(vm: &mut Vm, request: Request) -> JsResult<Value> {
    match vm.host().ask(request) {
        Ok(reply) => reply_value(vm, reply),
        Err(error) => Err(system_error(vm, &error, "system", &[])),
    }
}

/// Bytes become an `ArrayBuffer`.
pub fn reply_value(vm: &mut Vm, reply: Reply) -> JsResult<Value> {
    Ok(match reply {
        Reply::Done => Value::UNDEFINED,
        Reply::Number(n) => Value::number(n),
        Reply::Text(text) => vm.string(&text).value(),
        Reply::Module { .. } | Reply::TimeZone { .. } => {
            unreachable!("the library does not ask for {reply:?}")
        }
        Reply::Bytes(bytes) => text::new_array_buffer(vm, &bytes)?,
        Reply::List(replies) => {
            let list = vm.new_array_with_capacity(replies.len());
            for reply in replies {
                let value = reply_value(vm, reply)?;
                list.dense_push(vm, value);
            }
            list.value()
        }
    })
}
