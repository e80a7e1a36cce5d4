//! CommonJS: `require`, `module`, and the cache that they share.

use std::path::Path;

use hotstep_exec::{Jit, Loaded, is_typescript};
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, Method, ModuleFormat, Value, ValueExt, Vm,
};

use super::library::kept;
use super::resolve::{Resolved, folder_of, read_text, resolve};
use super::{coded_error, library, module_class, string_argument};
use crate::esm;

const PARAMETERS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];
const CACHE: &str = "$requireCache";
const MAIN: &str = "$mainModule";

/// What a file turns out to be once it is parsed.
pub enum Parsed {
    /// The function whose body it is.
    CommonJs(Value),
    Es(Loaded),
    Json(Value),
}

/// A file that nothing says the format of is CommonJS, unless only an ES module can have its syntax.
pub fn parse(vm: &mut Vm, path: &str, format: ModuleFormat) -> JsResult<Parsed> {
    if is_typescript(path) && path.contains("/node_modules/") {
        let message = format!(
            "Stripping types is currently unsupported for files under node_modules, for \"{path}\""
        );
        return Err(coded_error(
            vm,
            Class::Error,
            "ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING",
            &message,
        ));
    }
    let text = read_text(vm, path)?;
    parse_text(vm, path, text, format)
}

pub fn parse_text(vm: &mut Vm, path: &str, text: String, format: ModuleFormat) -> JsResult<Parsed> {
    let jit = Jit::of(vm);
    match format {
        ModuleFormat::Json => parse_json(vm, path, &text).map(Parsed::Json),
        ModuleFormat::Es => jit.load_es_module(vm, path, text).map(Parsed::Es),
        _ => match jit.load_module(
            vm,
            path,
            text,
            &PARAMETERS,
            format == ModuleFormat::Undecided,
        )? {
            Ok(body) => Ok(Parsed::CommonJs(body)),
            Err(module) => Ok(Parsed::Es(module)),
        },
    }
}

fn parse_json(vm: &mut Vm, path: &str, text: &str) -> JsResult<Value> {
    vm.check_string_length(text.len())?;
    let text = vm.string(text);
    hotstep_builtins::parse_json(vm, text).map_err(|_| {
        let error = vm.take_exception();
        let message = error
            .as_object()
            .and_then(|error| vm.peek(error, vm.names.message))
            .unwrap_or(error);
        let message = format!("{path}: {}", vm.describe(message));
        vm.throw_error(Class::SyntaxError, message)
    })
}

pub fn cache(vm: &mut Vm) -> JsObject {
    kept(vm, CACHE, |vm| vm.new_object_of(CellKind::Object, None))
}

pub fn is_cached(vm: &mut Vm, path: &str) -> bool {
    let (cache, key) = (cache(vm), vm.key(path));
    cache.own(vm, key).is_some()
}

pub fn property(vm: &mut Vm, object: Value, name: &str) -> JsResult<Value> {
    let key = vm.key(name);
    vm.get_property(object, key)
}

/// `module.paths`, for a module in this folder.
pub fn search_paths(vm: &mut Vm, folder: &str) -> JsObject {
    let paths = vm.new_array(&[]);
    for folder in Path::new(folder)
        .ancestors()
        .filter(|folder| !folder.ends_with("node_modules"))
    {
        let folder = vm.string(&folder.join("node_modules").to_string_lossy());
        paths.dense_push(vm, folder.value());
    }
    paths
}

pub fn new_module(vm: &mut Vm, id: &str, path: &str, parent: Value) -> JsObject {
    let prototype = module_class::prototype(vm);
    let module = vm.new_object_of(CellKind::Object, Some(prototype));
    let paths = search_paths(vm, &folder_of(path));
    let properties = [
        ("id", vm.string(id).value()),
        ("path", vm.string(&folder_of(path)).value()),
        ("exports", vm.new_object().value()),
        ("filename", vm.string(path).value()),
        ("loaded", Value::FALSE),
        ("children", vm.new_array(&[]).value()),
        ("paths", paths.value()),
    ];
    properties
        .into_iter()
        .for_each(|(name, value)| vm.define_value(module, name, value, Attributes::DEFAULT));
    vm.define_value(module, "parent", parent, Attributes::HIDDEN);
    module
}

/// The `require` of a module.
pub fn new_require(vm: &mut Vm, module: JsObject) -> Value {
    static REQUIRE: Method = Method::new("require", 1, |vm, args| {
        require_from(vm, args.callee.context(), args.get(0))
    });
    static RESOLVE: Method = Method::new("resolve", 2, require_resolve);
    let require = vm.native_closure(&REQUIRE, module.value());
    let properties = [
        (
            "resolve",
            vm.native_closure(&RESOLVE, module.value()).value(),
        ),
        ("main", vm.built_private(MAIN).unwrap_or(Value::UNDEFINED)),
        ("extensions", module_class::extensions(vm).value()),
        ("cache", cache(vm).value()),
    ];
    properties
        .into_iter()
        .for_each(|(name, value)| vm.define_value(require, name, value, Attributes::DEFAULT));
    require.value()
}

pub fn resolve_from(vm: &mut Vm, module: Value, specifier: Value) -> JsResult<Resolved> {
    let specifier = string_argument(vm, specifier, "id")?.to_string();
    let filename = property(vm, module, "filename")?;
    let filename = vm.to_string(filename)?.to_string();
    resolve(vm, &filename, &specifier, false).or_else(|_| {
        let error = vm.take_exception();
        module_class::find_by_added_extension(vm, &filename, &specifier)?
            .ok_or_else(|| vm.throw(error))
    })
}

fn require_resolve(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut origins = vm.list();
    origins.push(args.callee.context());
    let paths = if args.get(1).is_object() {
        property(vm, args.get(1), "paths")?
    } else {
        Value::UNDEFINED
    };
    if paths.is_object() {
        origins.truncate(0);
        for &folder in vm.list_from_array_like(paths)?.iter() {
            let file = format!("{}/_", vm.to_string(folder)?);
            origins.push(new_module(vm, &file, &file, Value::UNDEFINED).value());
        }
    }
    let last = origins.pop().unwrap_or(args.callee.context());
    let found = origins
        .iter()
        .find_map(|&origin| resolve_from(vm, origin, args.get(0)).ok());
    match found.map_or_else(|| resolve_from(vm, last, args.get(0)), Ok)? {
        Resolved::Library(_) => Ok(args.get(0)),
        Resolved::File { path, .. } => Ok(vm.string(&path).value()),
    }
}

pub fn require_from(vm: &mut Vm, parent: Value, specifier: Value) -> JsResult<Value> {
    match resolve_from(vm, parent, specifier)? {
        Resolved::Library(name) => library::require(vm, name),
        Resolved::File { path, format } => {
            if let Some(hook) = module_class::hook_for(vm, &path)? {
                return require_with(
                    vm,
                    &path,
                    parent,
                    |_| Ok(hook),
                    |vm, module, hook| {
                        let arguments = [module.value(), vm.string(&path).value()];
                        let extensions = module_class::extensions(vm).value();
                        vm.call(hook, extensions, &arguments)
                    },
                );
            }
            require_file(vm, &path, parent, |vm| match esm::find(vm, &path) {
                Some(module) => Ok(Err(module)),
                None => parse(vm, &path, format).map(Ok),
            })
        }
    }
}

/// The exports of a file, which is loaded unless it is in the cache. `parsed` may find it among the ES modules instead.
pub fn require_file(
    vm: &mut Vm,
    path: &str,
    parent: Value,
    parsed: impl FnOnce(&mut Vm) -> JsResult<Result<Parsed, esm::ModuleId>>,
) -> JsResult<Value> {
    require_with(vm, path, parent, parsed, |vm, module, parsed| {
        run(vm, module, path, parsed)
    })
}

/// What `prepare` gives is for `fill`, which gets the new module too.
fn require_with<T>(
    vm: &mut Vm,
    path: &str,
    parent: Value,
    prepare: impl FnOnce(&mut Vm) -> JsResult<T>,
    fill: impl FnOnce(&mut Vm, JsObject, T) -> JsResult<Value>,
) -> JsResult<Value> {
    let (cache, key) = (cache(vm), vm.key(path));
    let known = cache.get(vm, key)?;
    if known.is_object() {
        return property(vm, known, "exports");
    }
    let prepared = prepare(vm)?;
    let module = new_module(vm, if parent.is_null() { "." } else { path }, path, parent);
    if parent.is_null() {
        vm.define_private(MAIN, module.value());
    } else if parent.is_object()
        && let Some(children) = property(vm, parent, "children")?
            .as_object()
            .filter(|list| list.is_writable_array(vm))
    {
        children.dense_push(vm, module.value());
    }
    cache.set(vm, key, module.value())?;
    if let Err(throw) = fill(vm, module, prepared) {
        cache.delete(vm, key)?;
        return Err(throw);
    }
    vm.define_value(module, "loaded", Value::TRUE, Attributes::DEFAULT);
    property(vm, module.value(), "exports")
}

/// Gives what a CommonJS body returns.
pub fn run(
    vm: &mut Vm,
    module: JsObject,
    path: &str,
    parsed: Result<Parsed, esm::ModuleId>,
) -> JsResult<Value> {
    let exports = match parsed {
        Ok(Parsed::CommonJs(body)) => {
            let (exports, require) = (
                property(vm, module.value(), "exports")?,
                new_require(vm, module),
            );
            let (filename, dirname) =
                (vm.string(path).value(), vm.string(&folder_of(path)).value());
            return vm.call(
                body,
                exports,
                &[exports, require, module.value(), filename, dirname],
            );
        }
        Ok(Parsed::Json(value)) => value,
        Ok(Parsed::Es(loaded)) => {
            let id = esm::add(vm, path, loaded);
            esm::require(vm, id)?
        }
        Err(id) => esm::require(vm, id)?,
    };
    vm.define_value(module, "exports", exports, Attributes::DEFAULT);
    Ok(Value::UNDEFINED)
}
