//! `require('module')`, and the hook through which tools such as `@babel/register` compile what is required.
//!
//! A file is loaded without any of this unless a script has put a function of its own in `require.extensions`.

use hotstep_exec::strip_types;
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, Method, ModuleFormat, Value, ValueExt, Vm,
};

use super::common_js::{self, property};
use super::library::{self, kept};
use super::resolve::{Resolved, read_text, resolve, url_path};
use super::{coded_error, string_argument};

const PROTOTYPE: &str = "$modulePrototype";
const EXTENSIONS: &str = "$requireExtensions";
const OWN_EXTENSIONS: [&str; 3] = [".js", ".json", ".node"];

static LOAD: Method = Method::new("load", 2, load);

const METHODS: &[Method] = &[
    Method::new("require", 1, |vm, args| {
        common_js::require_from(vm, args.this, args.get(0))
    }),
    Method::new("_compile", 2, |vm, args| {
        let module = vm.to_object(args.this)?;
        let (text, path) = (
            text(vm, args.get(0), "content")?,
            text_or_empty(vm, args.get(1))?,
        );
        let parsed = common_js::parse_text(vm, &path, text, ModuleFormat::Undecided)?;
        common_js::run(vm, module, &path, Ok(parsed))
    }),
];

const STATICS: &[Method] = &[
    Method::new("createRequire", 1, create_require),
    Method::new("stripTypeScriptTypes", 1, |vm, args| {
        match strip_types(&text(vm, args.get(0), "code")?) {
            Ok(text) => Ok(vm.string(&text).value()),
            Err(error) => {
                let code = error.code.unwrap_or("ERR_INVALID_TYPESCRIPT_SYNTAX");
                Err(coded_error(vm, Class::SyntaxError, code, &error.message))
            }
        }
    }),
    Method::new("isBuiltin", 1, |_, args| {
        let name = args.get(0).as_string().map(|name| name.to_string());
        Ok(name
            .is_some_and(|name| library::name_of(&name).is_some())
            .into())
    }),
    Method::new("_nodeModulePaths", 1, |vm, args| {
        let folder = text(vm, args.get(0), "from")?;
        Ok(common_js::search_paths(vm, &folder).value())
    }),
    Method::new("_resolveFilename", 2, |vm, args| {
        Ok(
            match common_js::resolve_from(vm, args.get(1), args.get(0))? {
                Resolved::Library(_) => args.get(0),
                Resolved::File { path, .. } => vm.string(&path).value(),
            },
        )
    }),
];

fn text(vm: &mut Vm, value: Value, name: &str) -> JsResult<String> {
    Ok(string_argument(vm, value, name)?.to_string())
}

fn text_or_empty(vm: &mut Vm, value: Value) -> JsResult<String> {
    match value.is_nullish() {
        true => Ok(String::new()),
        false => text(vm, value, "filename"),
    }
}

pub fn prototype(vm: &mut Vm) -> JsObject {
    kept(vm, PROTOTYPE, |vm| {
        let construct = Method::new("Module", 0, |vm, args| {
            let id = text_or_empty(vm, args.get(0))?;
            Ok(common_js::new_module(vm, &id, &id, args.get(1)).value())
        });
        let template = vm.native_template(&construct, true);
        let (prototype, constructor) =
            (vm.new_object(), vm.new_closure(template, Value::UNDEFINED));
        vm.define_methods(prototype, METHODS);
        vm.link_prototype(constructor, prototype);
        prototype
    })
}

/// `require.extensions`
pub fn extensions(vm: &mut Vm) -> JsObject {
    kept(vm, EXTENSIONS, |vm| {
        let extensions = vm.new_object_of(CellKind::Object, None);
        for name in OWN_EXTENSIONS {
            let load = vm.native_closure(&LOAD, extensions.value());
            vm.define_value(extensions, name, load.value(), Attributes::DEFAULT);
        }
        extensions
    })
}

/// What a hook falls back on. The hook may have replaced the module's `_compile`, to see the text first.
fn load(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (module, path) = (
        vm.to_object(args.get(0))?,
        text(vm, args.get(1), "filename")?,
    );
    if path.ends_with(".json") {
        let parsed = common_js::parse(vm, &path, ModuleFormat::Json)?;
        return common_js::run(vm, module, &path, Ok(parsed));
    }
    let text = read_text(vm, &path)?;
    vm.check_string_length(text.len())?;
    let (text, compile) = (
        vm.string(&text).value(),
        property(vm, module.value(), "_compile")?,
    );
    vm.call(compile, module.value(), &[text, args.get(1)])
}

/// The script's function for the longest extension of this file that has any, else for `.js`.
pub fn hook_for(vm: &mut Vm, path: &str) -> JsResult<Option<Value>> {
    let (extensions, name) = (
        extensions(vm).value(),
        path.rsplit('/').next().unwrap_or(path),
    );
    let endings = name.match_indices('.').filter(|&(at, _)| at > 0);
    for extension in endings.map(|(at, _)| &name[at..]).chain([".js"]) {
        if let Some(hook) = property(vm, extensions, extension)?.as_function() {
            return Ok(Some(hook.value()).filter(|_| hook.context() != extensions));
        }
    }
    Ok(None)
}

/// A file that has an extension of a script's, and that the specifier names without it.
pub fn find_by_added_extension(
    vm: &mut Vm,
    referrer: &str,
    specifier: &str,
) -> JsResult<Option<Resolved>> {
    let keys = extensions(vm).own_keys(vm)?;
    let names = keys
        .iter()
        .filter_map(|key| Some(key.as_string()?.to_string()));
    let added = Vec::from_iter(names.filter(|name| !OWN_EXTENSIONS.contains(&name.as_str())));
    for stem in [specifier.to_owned(), format!("{specifier}/index")] {
        for extension in &added {
            match resolve(vm, referrer, &format!("{stem}{extension}"), false) {
                Ok(found) => return Ok(Some(found)),
                Err(_) => _ = vm.take_exception(),
            }
        }
    }
    Ok(None)
}

fn create_require(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut path = url_path(&vm.to_string(args.get(0))?.to_string());
    if !path.starts_with('/') {
        let message = format!(
            "The argument 'filename' must be a file URL object, file URL string, or absolute path string. Received '{path}'"
        );
        return Err(coded_error(
            vm,
            Class::TypeError,
            "ERR_INVALID_ARG_VALUE",
            &message,
        ));
    }
    if path.ends_with('/') {
        path += "noop.js";
    }
    let module = common_js::new_module(vm, &path, &path, Value::UNDEFINED);
    Ok(common_js::new_require(vm, module))
}

pub fn module(vm: &mut Vm) -> JsResult<Value> {
    let prototype = prototype(vm).value();
    let constructor = property(vm, prototype, "constructor")?;
    let constructor = vm.to_object(constructor)?;
    let names = vm.new_array(&[]);
    for name in library::names() {
        let name = vm.string(name).value();
        names.dense_push(vm, name);
    }
    for method in STATICS {
        let function = vm.new_function(method).value();
        vm.define_value(constructor, method.name(), function, Attributes::DEFAULT);
    }
    for (name, value) in [
        ("builtinModules", names),
        ("_cache", common_js::cache(vm)),
        ("_extensions", extensions(vm)),
        ("Module", constructor),
    ] {
        vm.define_value(constructor, name, value.value(), Attributes::DEFAULT);
    }
    Ok(constructor.value())
}
