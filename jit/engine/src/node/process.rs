//! `process`: its arguments, its output streams and its exit status, which cost no JavaScript. The rest is deferred to
//! `js/process.js`.

use std::cell::Cell;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, Fd, JsObject, JsResult, Method, Reply, Request, Stream, Value,
    ValueExt, Vm,
};

use super::library::errors::invalid_type;
use super::library::{defer, kept, text};
use super::{coded_error, console, event_loop};

const PROCESS: &str = "$process";
const WRITE: &str = "$writeToStream";

/// The release of node whose behaviour the library follows.
const VERSION: &str = "v26.10.0";

const METHODS: &[Method] = &[
    Method::new("exit", 1, exit).attributes(Attributes::DEFAULT),
    Method::new("nextTick", 1, event_loop::next_tick).attributes(Attributes::DEFAULT),
    Method::accessor(
        "exitCode",
        |vm, _| {
            Ok(vm
                .extension::<Exit>()
                .code
                .get()
                .map_or(Value::UNDEFINED, Value::int32))
        },
        |vm, args| assign_exit_code(vm, args.get(0)),
    ),
];

const DEFERRED: &[&str] = &[
    "versions",
    "arch",
    "release",
    "config",
    "features",
    "pid",
    "ppid",
    "argv0",
    "execPath",
    "execArgv",
    "stdin",
    "cwd",
    "chdir",
    "umask",
    "uptime",
    "hrtime",
    "cpuUsage",
    "memoryUsage",
    "getuid",
    "getgid",
    "geteuid",
    "getegid",
    "emitWarning",
    "getBuiltinModule",
    "setSourceMapsEnabled",
    "kill",
    "abort",
    "binding",
    "dlopen",
];

const EMITTER_METHODS: &[&str] = &[
    "setMaxListeners",
    "getMaxListeners",
    "emit",
    "addListener",
    "on",
    "prependListener",
    "once",
    "prependOnceListener",
    "removeListener",
    "off",
    "removeAllListeners",
    "listeners",
    "rawListeners",
    "listenerCount",
    "eventNames",
];

const STREAM_METHODS: &[&str] = &["end", "cork", "uncork", "destroy", "setDefaultEncoding"];
const TERMINAL_METHODS: &[&str] = &[
    "getColorDepth",
    "hasColors",
    "getWindowSize",
    "cursorTo",
    "moveCursor",
    "clearLine",
    "clearScreenDown",
];

pub const NATIVES: &[Method] = &[
    Method::new("emitterPrototype", 0, |vm, _| {
        Ok(emitter_prototype(vm).value())
    }),
    Method::new("commandLine", 0, |vm, _| Ok(command_line(vm))),
];

#[derive(Default)]
struct Exit {
    code: Cell<Option<i32>>,
    is_announced: Cell<bool>,
}

pub fn install(vm: &mut Vm) {
    vm.define_lazy_global("process", |vm| {
        let process = object(vm).value();
        vm.define_global("process", process);
    });
}

/// `EventEmitter.prototype`, which `events` fills when it loads. So an emitter can exist before that.
fn emitter_prototype(vm: &mut Vm) -> JsObject {
    kept(vm, "$emitterPrototype", |vm| {
        let prototype = vm.new_object();
        defer(
            vm,
            prototype,
            "events:prototype",
            EMITTER_METHODS,
            Attributes::DEFAULT,
        );
        prototype
    })
}

/// An emitter with a prototype of its own.
fn new_emitter(vm: &mut Vm, class: &Method) -> (JsObject, JsObject) {
    let parent = emitter_prototype(vm);
    let (prototype, constructor) = (
        vm.new_object_of(CellKind::Object, Some(parent)),
        vm.new_function(class),
    );
    vm.link_prototype(constructor, prototype);
    (
        vm.new_object_of(CellKind::Object, Some(prototype)),
        prototype,
    )
}

fn command_line(vm: &mut Vm) -> Value {
    let words = vm.new_array(&[]);
    for word in vm.host().argv() {
        let word = vm.string(&word).value();
        words.dense_push(vm, word);
    }
    words.value()
}

pub fn object(vm: &mut Vm) -> JsObject {
    kept(vm, PROCESS, |vm| {
        let (process, _) = new_emitter(vm, &Method::new("process", 0, |_, _| Ok(Value::UNDEFINED)));
        let properties = [
            ("title", vm.string("node").value()),
            ("version", vm.string(VERSION).value()),
            ("platform", vm.string("linux").value()),
            ("argv", command_line(vm)),
            ("stdout", stream_object(vm, Stream::Stdout).value()),
            ("stderr", stream_object(vm, Stream::Stderr).value()),
        ];
        for (name, value) in properties {
            vm.define_value(process, name, value, Attributes::DEFAULT);
        }
        vm.define_methods(process, METHODS);
        vm.define_tag(process, "process");
        defer(vm, process, "internal/env", &["env"], Attributes::DEFAULT);
        defer(
            vm,
            process,
            "internal/process",
            DEFERRED,
            Attributes::DEFAULT,
        );
        process
    })
}

fn private_of(stream: Stream) -> &'static str {
    match stream {
        Stream::Stdout => "$stdout",
        Stream::Stderr => "$stderr",
    }
}

fn stream_object(vm: &mut Vm, stream: Stream) -> JsObject {
    static WRITE_TO: Method = Method::new("write", 3, write);
    let fd = Fd::from(stream);
    kept(vm, private_of(stream), |vm| {
        let (object, prototype) = new_emitter(
            vm,
            &Method::new("WriteStream", 0, |_, _| Ok(Value::UNDEFINED)),
        );
        let write = kept(vm, WRITE, |vm| {
            vm.native_closure(&WRITE_TO, Value::UNDEFINED)
        });
        vm.define_value(prototype, "write", write.value(), Attributes::DEFAULT);
        defer(
            vm,
            prototype,
            "tty:outputMethods",
            STREAM_METHODS,
            Attributes::DEFAULT,
        );
        let mut properties = vec![
            ("fd", Value::number(fd.0.into())),
            ("writable", Value::TRUE),
            ("_isStdio", Value::TRUE),
        ];
        if let Ok(Reply::List(size)) = vm.host().ask(Request::TerminalSize { fd })
            && let [Reply::Number(columns), Reply::Number(rows)] = size[..]
        {
            properties.extend([
                ("isTTY", Value::TRUE),
                ("columns", Value::number(columns)),
                ("rows", Value::number(rows)),
            ]);
            defer(
                vm,
                prototype,
                "tty:outputMethods",
                TERMINAL_METHODS,
                Attributes::DEFAULT,
            );
        }
        for (name, value) in properties {
            vm.define_value(object, name, value, Attributes::DEFAULT);
        }
        object
    })
}

/// The stream and the script's own `write`, if it has put one there to capture what `console` prints.
pub fn replaced_write(vm: &mut Vm, stream: Stream) -> JsResult<Option<(JsObject, Value)>> {
    let Some(object) = vm
        .built_private(private_of(stream))
        .and_then(Value::as_object)
    else {
        return Ok(None);
    };
    let key = vm.key("write");
    let write = object.get(vm, key)?;
    Ok((Some(write) != vm.built_private(WRITE)).then_some((object, write)))
}

/// `write(chunk, encoding?, callback?)`, which has written by the time that it returns.
fn write(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let is_stderr = Some(args.this) == vm.built_private(private_of(Stream::Stderr));
    let encoding = args
        .get(1)
        .as_string()
        .map_or(Value::UNDEFINED, Value::from);
    let bytes = text::data_bytes(vm, "chunk", args.get(0), encoding)?;
    console::write(
        vm,
        if is_stderr {
            Stream::Stderr
        } else {
            Stream::Stdout
        },
        &bytes,
    )?;
    if let Some(&callback) = args.rest(1).iter().find(|argument| argument.is_callable()) {
        event_loop::queue_tick(vm, callback, &[Value::NULL]);
    }
    Ok(Value::TRUE)
}

/// What the script left in `process.exitCode`.
pub fn exit_code(vm: &mut Vm) -> i32 {
    vm.extension::<Exit>().code.get().unwrap_or(0)
}

pub fn set_exit_code(vm: &mut Vm, code: i32) {
    vm.extension::<Exit>().code.set(Some(code));
}

fn assign_exit_code(vm: &mut Vm, value: Value) -> JsResult<Value> {
    if value.is_nullish() {
        vm.extension::<Exit>().code.set(None);
        return Ok(Value::UNDEFINED);
    }
    let code = match value.as_string() {
        Some(text) if !text.is_empty() => Some(vm.to_number(value)?).filter(|code| !code.is_nan()),
        _ => value.as_number(),
    };
    let code = code.ok_or_else(|| invalid_type(vm, "code", "of type number", value))?;
    if code.fract() != 0.0 {
        let message = format!(
            "The value of \"code\" is out of range. It must be an integer. Received {}",
            vm.describe(value)
        );
        return Err(coded_error(
            vm,
            Class::RangeError,
            "ERR_OUT_OF_RANGE",
            &message,
        ));
    }
    set_exit_code(vm, code as i64 as i32);
    Ok(Value::UNDEFINED)
}

/// Calls the listeners of one of the process's events, and says whether there were any.
pub fn emit(vm: &mut Vm, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let (process, key) = (
        vm.built_private(PROCESS).and_then(Value::as_object),
        vm.key("emit"),
    );
    // While `emit` is deferred, nothing can have added a listener.
    let emit = process
        .and_then(|process| vm.peek(process, key))
        .filter(|emit| emit.is_callable());
    let Some((process, emit)) = process.zip(emit) else {
        return Ok(false);
    };
    let mut all = vm.list();
    all.push(vm.string(event).value());
    all.extend(arguments.iter().copied());
    Ok(vm.call(emit, process.value(), &all)?.to_boolean())
}

/// Emits `exit`, the first time.
pub fn announce_exit(vm: &mut Vm) -> JsResult<()> {
    if vm.extension::<Exit>().is_announced.replace(true) {
        return Ok(());
    }
    let code = exit_code(vm).into();
    emit(vm, "exit", &[code]).map(drop)
}

fn exit(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.is_empty() {
        assign_exit_code(vm, args.get(0))?;
    }
    announce_exit(vm)?;
    let code = exit_code(vm);
    Err(vm.exit(code))
}
