//! `console`, and writing to the standard streams. Plain logging runs no JavaScript; the rest is in `js/console.js`.

use std::cell::Cell;

use hotstep_builtins::{InspectOptions, format_with_options};
use hotstep_runtime::{
    Args, Attributes, Fd, JsObject, JsResult, Method, Reply, Request, Stream, Value, ValueExt, Vm,
};

use super::{library, process};

const METHODS: &[Method] = &[
    Method::new("log", 0, to_stdout).attributes(Attributes::DEFAULT),
    Method::new("info", 0, to_stdout).attributes(Attributes::DEFAULT),
    Method::new("debug", 0, to_stdout).attributes(Attributes::DEFAULT),
    Method::new("warn", 0, to_stderr).attributes(Attributes::DEFAULT),
    Method::new("error", 0, to_stderr).attributes(Attributes::DEFAULT),
];

const DEFERRED: &[&str] = &[
    "dir",
    "time",
    "timeEnd",
    "timeLog",
    "trace",
    "assert",
    "clear",
    "count",
    "countReset",
    "group",
    "groupCollapsed",
    "groupEnd",
    "table",
    "dirxml",
    "Console",
    "profile",
    "profileEnd",
    "timeStamp",
];

pub const NATIVES: &[Method] = &[Method::new("indentConsole", 1, |vm, args| {
    let spaces = vm.to_length(args.get(0))? as usize;
    vm.extension::<Indentation>().0.set(spaces);
    Ok(Value::UNDEFINED)
})];

/// The spaces that the open groups add to each line.
#[derive(Default)]
struct Indentation(Cell<usize>);

pub fn install(vm: &mut Vm) {
    vm.define_lazy_global("console", |vm| {
        let console = object(vm).value();
        vm.define_global("console", console);
    });
}

pub fn object(vm: &mut Vm) -> JsObject {
    library::kept(vm, "$console", |vm| {
        let console = vm.new_object();
        vm.define_methods(console, METHODS);
        vm.define_tag(console, "console");
        library::defer(
            vm,
            console,
            "internal/console",
            DEFERRED,
            Attributes::DEFAULT,
        );
        console
    })
}

fn to_stdout(vm: &mut Vm, args: Args) -> JsResult<Value> {
    log(vm, Stream::Stdout, args)
}

fn to_stderr(vm: &mut Vm, args: Args) -> JsResult<Value> {
    log(vm, Stream::Stderr, args)
}

fn has_colors(vm: &mut Vm, stream: Stream) -> JsResult<bool> {
    #[derive(Default)]
    struct Known([Cell<Option<bool>>; 2]);
    let known = vm.extension::<Known>();
    let known = &known.0[stream as usize];
    if known.get().is_none() {
        let hints = [
            Request::TerminalSize {
                fd: Fd::from(stream),
            },
            Request::Variable {
                name: "FORCE_COLOR".to_owned(),
            },
        ];
        let may_have = hints
            .into_iter()
            .any(|hint| vm.host().ask(hint).is_ok_and(|reply| reply != Reply::Done));
        known.set(Some(
            may_have && {
                let (methods, key) = (
                    library::member(vm, "tty", "outputMethods")?,
                    vm.key("hasColors"),
                );
                let has_colors = vm.get_property(methods, key)?;
                vm.call(has_colors, methods, &[])?.to_boolean()
            },
        ));
    }
    Ok(known.get() == Some(true))
}

fn log(vm: &mut Vm, stream: Stream, args: Args) -> JsResult<Value> {
    let mut options = InspectOptions::current(vm)?;
    // Only what is not a string gets a colour.
    if args.values.iter().any(|value| value.as_string().is_none()) {
        options.colors |= has_colors(vm, stream)?;
    }
    let mut text = format_with_options(vm, options, args.values)?;
    if let spaces @ 1.. = vm.extension::<Indentation>().0.get() {
        let indentation = " ".repeat(spaces);
        text = format!(
            "{indentation}{}",
            text.replace('\n', &format!("\n{indentation}"))
        );
    }
    text.push('\n');
    match process::replaced_write(vm, stream)? {
        Some((stream, write)) => {
            vm.check_string_length(text.len())?;
            let text = vm.string(&text).value();
            vm.call(write, stream.value(), &[text])?;
        }
        None => write(vm, stream, text.as_bytes())?,
    }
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
        vm.exit(1)
    })
}
