//! The modules and globals that come with node. Each is made when it is first used.
//!
//! Most are a factory in `js/`, which is called with the builtin globals, a `require` that also knows the internal
//! modules, and the functions written in Rust. A factory is a builtin: it names no global, and has no stop points.

mod deferred;
pub mod errors;
pub mod fs;
mod hashes;
mod system;
pub mod text;
mod url;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;

pub use deferred::{GLOBALS, defer};
use hotstep_runtime::{
    Accessors, Args, Attributes, JsObject, JsResult, Method, Value, ValueExt, Vm,
};

use super::{console, module_class, process};

enum Recipe {
    Factory(&'static str),
    Native(fn(&mut Vm) -> JsResult<Value>),
    /// A property of another module.
    Member(&'static str, &'static str),
}

use Recipe::{Factory, Member, Native};

const INTERNAL: &str = "internal/";

const MODULES: &[(&str, Recipe)] = &[
    ("assert", Factory(include_str!("js/assert.js"))),
    ("assert/strict", Member("assert", "strict")),
    ("buffer", Factory(include_str!("js/buffer.js"))),
    ("console", Native(|vm| Ok(console::object(vm).value()))),
    ("constants", Member("internal/constants", "all")),
    ("crypto", Factory(include_str!("js/crypto.js"))),
    (
        "diagnostics_channel",
        Factory(include_str!("js/diagnostics_channel.js")),
    ),
    ("events", Factory(include_str!("js/events.js"))),
    ("fs", Factory(include_str!("js/fs.js"))),
    ("fs/promises", Factory(include_str!("js/fs_promises.js"))),
    ("module", Native(module_class::module)),
    ("os", Factory(include_str!("js/os.js"))),
    ("path", Factory(include_str!("js/path.js"))),
    ("path/posix", Member("path", "posix")),
    ("perf_hooks", Factory(include_str!("js/perf_hooks.js"))),
    ("process", Native(|vm| Ok(process::object(vm).value()))),
    ("querystring", Factory(include_str!("js/querystring.js"))),
    ("readline", Factory(include_str!("js/readline.js"))),
    ("readline/promises", Member("readline", "promises")),
    ("stream", Factory(include_str!("js/stream.js"))),
    ("stream/consumers", Member("internal/pipeline", "consumers")),
    ("stream/promises", Member("stream", "promises")),
    (
        "string_decoder",
        Factory(include_str!("js/string_decoder.js")),
    ),
    ("timers", Factory(include_str!("js/timers.js"))),
    ("timers/promises", Member("timers", "promises")),
    ("tty", Factory(include_str!("js/tty.js"))),
    ("url", Factory(include_str!("js/url.js"))),
    ("util", Factory(include_str!("js/util.js"))),
    ("util/types", Factory(include_str!("js/types.js"))),
    ("vm", Factory(include_str!("js/vm.js"))),
    (
        "internal/assertion_error",
        Factory(include_str!("js/assertion_error.js")),
    ),
    ("internal/checks", Factory(include_str!("js/checks.js"))),
    ("internal/clone", Factory(include_str!("js/clone.js"))),
    ("internal/console", Factory(include_str!("js/console.js"))),
    (
        "internal/constants",
        Factory(include_str!("js/constants.js")),
    ),
    ("internal/encoding", Factory(include_str!("js/encoding.js"))),
    ("internal/env", Factory(include_str!("js/env.js"))),
    ("internal/equality", Factory(include_str!("js/equality.js"))),
    (
        "internal/event_target",
        Factory(include_str!("js/event_target.js")),
    ),
    (
        "internal/fs_streams",
        Factory(include_str!("js/fs_streams.js")),
    ),
    ("internal/fs_trees", Factory(include_str!("js/fs_trees.js"))),
    (
        "internal/parse_args",
        Factory(include_str!("js/parse_args.js")),
    ),
    ("internal/pipeline", Factory(include_str!("js/pipeline.js"))),
    ("internal/process", Factory(include_str!("js/process.js"))),
    ("internal/readable", Factory(include_str!("js/readable.js"))),
    (
        "internal/stream_base",
        Factory(include_str!("js/stream_base.js")),
    ),
    (
        "internal/unsupported",
        Factory(include_str!("js/unsupported.js")),
    ),
    ("internal/web_url", Factory(include_str!("js/web_url.js"))),
    ("internal/writable", Factory(include_str!("js/writable.js"))),
];

/// These can be required, but their functions throw. Each is a property of `internal/unsupported`.
const UNSUPPORTED: &[&str] = &[
    "async_hooks",
    "child_process",
    "cluster",
    "dgram",
    "dns",
    "dns/promises",
    "domain",
    "http",
    "http2",
    "https",
    "inspector",
    "inspector/promises",
    "net",
    "path/win32",
    "punycode",
    "repl",
    "stream/web",
    "tls",
    "trace_events",
    "v8",
    "wasi",
    "worker_threads",
    "zlib",
];

const NATIVES: &[&[Method]] = &[
    console::NATIVES,
    deferred::NATIVES,
    errors::NATIVES,
    fs::NATIVES,
    hashes::NATIVES,
    process::NATIVES,
    system::NATIVES,
    text::NATIVES,
    url::NATIVES,
    values::NATIVES,
];

/// The values are pinned.
#[derive(Default)]
struct Loaded(RefCell<BTreeMap<String, Value>>);

pub fn names() -> impl Iterator<Item = &'static str> {
    let supported = MODULES
        .iter()
        .map(|&(name, _)| name)
        .filter(|name| !name.starts_with(INTERNAL));
    supported.chain(UNSUPPORTED.iter().copied())
}

/// The name without `node:`, if the specifier is that of such a module.
pub fn name_of(specifier: &str) -> Option<&'static str> {
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    names().find(|&known| known == name)
}

/// `name` is one of [`names`], or that of an internal module.
pub fn require(vm: &mut Vm, name: &str) -> JsResult<Value> {
    let loaded = vm.extension::<Loaded>();
    if let Some(&module) = loaded.0.borrow().get(name) {
        return Ok(module);
    }
    let module = match MODULES.iter().find(|&&(known, _)| known == name) {
        Some((_, Factory(source))) => run_factory(vm, source)?,
        Some((_, Native(make))) => make(vm)?,
        Some((_, Member(owner, name))) => member(vm, owner, name)?,
        None => {
            assert!(UNSUPPORTED.contains(&name), "no module is named {name}");
            member(vm, "internal/unsupported", name)?
        }
    };
    vm.pin(module);
    loaded.0.borrow_mut().insert(name.to_owned(), module);
    Ok(module)
}

pub fn member(vm: &mut Vm, module: &str, name: &str) -> JsResult<Value> {
    let (module, key) = (require(vm, module)?, vm.key(name));
    vm.get_property(module, key)
}

fn run_factory(vm: &mut Vm, source: &'static str) -> JsResult<Value> {
    static REQUIRE: Method = Method::new("require", 1, |vm, args| {
        let name = text_argument(vm, args, 0)?;
        require(vm, &name)
    });
    let natives = kept(vm, "$natives", |vm| {
        let natives = vm.new_object();
        NATIVES
            .iter()
            .for_each(|table| vm.define_methods(natives, table));
        natives
    });
    let factory = vm.new_function(&Method::script("$load", 3, source));
    let require = vm.native_closure(&REQUIRE, Value::UNDEFINED);
    let builtins = kept(vm, "$builtins", builtin_globals);
    let arguments = [builtins, require, natives].map(JsObject::value);
    vm.call(factory.value(), Value::UNDEFINED, &arguments)
}

/// A script may replace `Promise` or `Date` before a module loads. Each is a getter, so that the unused stay unmade.
fn builtin_globals(vm: &mut Vm) -> JsObject {
    static GET: Method = Method::new("get", 0, |vm, args| {
        let key = vm.to_property_key(args.callee.context())?;
        Ok(vm.builtin_global(key).unwrap_or(Value::UNDEFINED))
    });
    let builtins = vm.new_object();
    for key in vm.builtin_global_names() {
        let name = key.to_value(vm);
        let accessors = Accessors {
            getter: vm.native_closure(&GET, name).value(),
            setter: Value::UNDEFINED,
        };
        builtins.define_accessor(vm, key, accessors, Attributes::NONE);
    }
    builtins
}

/// The object that is the private of this name, made now if need be.
pub fn kept(
    vm: &mut Vm,
    private: &'static str,
    make: impl FnOnce(&mut Vm) -> JsObject,
) -> JsObject {
    vm.built_private(private)
        .and_then(Value::as_object)
        .unwrap_or_else(|| {
            let object = make(vm);
            vm.define_private(private, object.value());
            object
        })
}

fn text_argument(vm: &mut Vm, args: Args, index: usize) -> JsResult<String> {
    Ok(vm.to_string(args.get(index))?.to_string())
}
