//! Properties whose values come from a module that has not been loaded yet.
//!
//! Loading runs JavaScript, which a `Lazy` may not. So each is an accessor, which the first use turns into a value.

use hotstep_runtime::{
    Accessors, Args, Attributes, Descriptor, JsObject, JsResult, Lazy, Method, Tuple, Value, Vm,
};

use super::{member, text_argument};

/// Each module, and the globals that are its properties.
const SOURCES: &[(&str, &[&str])] = &[
    ("buffer", &["Buffer", "atob", "btoa"]),
    ("internal/encoding", &["TextEncoder", "TextDecoder"]),
    ("internal/web_url", &["URL", "URLSearchParams"]),
    ("internal/clone", &["structuredClone"]),
    ("perf_hooks", &["performance", "PerformanceObserver"]),
    (
        "internal/event_target",
        &[
            "AbortController",
            "AbortSignal",
            "Event",
            "CustomEvent",
            "EventTarget",
            "DOMException",
        ],
    ),
    ("crypto:globals", &["crypto"]),
    (
        "internal/unsupported",
        &[
            "fetch",
            "WebSocket",
            "Headers",
            "Request",
            "Response",
            "FormData",
            "Blob",
            "File",
            "ReadableStream",
            "WritableStream",
            "TransformStream",
            "MessageChannel",
            "MessagePort",
            "BroadcastChannel",
        ],
    ),
    ("internal/process", &["navigator"]),
];

const GLOBAL_COUNT: usize = 32;
const GLOBAL_NAMES: [&str; GLOBAL_COUNT] = {
    let (mut names, mut count, mut source) = ([""; GLOBAL_COUNT], 0, 0);
    while source < SOURCES.len() {
        let mut index = 0;
        while index < SOURCES[source].1.len() {
            names[count] = SOURCES[source].1[index];
            (count, index) = (count + 1, index + 1);
        }
        source += 1;
    }
    assert!(count == names.len());
    names
};

pub const GLOBALS: Lazy = Lazy::new(|vm| {
    for (module, names) in SOURCES {
        defer(vm, vm.global_object(), module, names, Attributes::HIDDEN);
    }
})
.globals(&GLOBAL_NAMES);

/// `defer(target, module, ...names)`
pub const NATIVES: &[Method] = &[Method::new("defer", 2, |vm, args| {
    let (target, module) = (vm.to_object(args.get(0))?, text_argument(vm, args, 1)?);
    for index in 2..args.len() {
        let name = text_argument(vm, args, index)?;
        defer(vm, target, &module, &[&name], Attributes::DEFAULT);
    }
    Ok(Value::UNDEFINED)
})];

const TARGET: usize = 0;
const MODULE: usize = 1;
const NAME: usize = 2;

/// Gives `target` the properties `names` of `module`. With `module` as `a:b`, they are those of its property `b`.
pub fn defer(vm: &mut Vm, target: JsObject, module: &str, names: &[&str], attributes: Attributes) {
    static GET: Method = Method::new("get", 0, get);
    static SET: Method = Method::new("set", 1, |vm, args| {
        let receiver = vm.to_sloppy_this(args.this);
        settle(vm, args, receiver, args.get(0))
    });
    let attributes = match attributes.is_enumerable() {
        true => Attributes::CONFIGURABLE | Attributes::ENUMERABLE,
        false => Attributes::CONFIGURABLE,
    };
    let module = vm.atom(module).value();
    for name in names {
        let (key, name) = (vm.key(name), vm.atom(name).value());
        let context = Tuple::new(vm, &[target.value(), module, name]).value();
        let [getter, setter] = [&GET, &SET].map(|half| vm.native_closure(half, context).value());
        target.define_accessor(vm, key, Accessors { getter, setter }, attributes);
    }
}

fn part(args: Args, index: usize) -> Value {
    Tuple::from_value(args.callee.context())
        .expect("it is the accessor's own")
        .items()[index]
}

fn get(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (module, name) = (
        vm.to_string(part(args, MODULE))?.to_string(),
        part(args, NAME),
    );
    let source = match module.split_once(':') {
        Some((module, property)) => member(vm, module, property)?,
        None => super::require(vm, &module)?,
    };
    let (value, target) = (
        vm.get_element(source, name)?,
        vm.to_object(part(args, TARGET))?,
    );
    settle(vm, args, target, value)
}

/// A frozen object keeps its accessor, which goes on working.
fn settle(vm: &mut Vm, args: Args, object: JsObject, value: Value) -> JsResult<Value> {
    let key = vm.to_property_key(part(args, NAME))?;
    let is_hidden = object
        .get_own_property(vm, key)?
        .is_some_and(|old| !old.attributes.is_enumerable());
    let attributes = if is_hidden {
        Attributes::HIDDEN
    } else {
        Attributes::DEFAULT
    };
    let _ = object.define_own_property(vm, key, Descriptor::data(value, attributes))?;
    Ok(value)
}
