//! The modules that come with node. Each is made when it is first required.

pub mod fs;

use hotstep_runtime::{JsResult, Method, Value, ValueExt, Vm};

use super::{common_js, string_argument};

type Make = fn(&mut Vm) -> JsResult<Value>;

/// Each name, after a `$`, is also that of the private that keeps the module.
const MODULES: &[(&str, Make)] = &[
    ("$fs", |vm| Ok(object_of(vm, fs::METHODS))),
    ("$module", common_js::module_module),
    ("$vm", |vm| {
        Ok(object_of(
            vm,
            &[Method::new("runInThisContext", 2, run_in_this_context)],
        ))
    }),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(private, _)| &private[1..])
}

/// The name without `node:`, if the specifier is that of such a module.
pub fn name_of(specifier: &str) -> Option<&'static str> {
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    names().find(|&known| known == name)
}

/// `name` is one of [`names`].
pub fn require(vm: &mut Vm, name: &str) -> JsResult<Value> {
    let &(private, make) = MODULES
        .iter()
        .find(|(private, _)| &private[1..] == name)
        .expect("the module is known");
    if let Some(module) = vm.built_private(private) {
        return Ok(module);
    }
    let module = make(vm)?;
    vm.define_private(private, module);
    Ok(module)
}

fn object_of(vm: &mut Vm, methods: &[Method]) -> Value {
    let module = vm.new_object();
    vm.define_methods(module, methods);
    module.value()
}

fn run_in_this_context(vm: &mut Vm, args: hotstep_runtime::Args) -> JsResult<Value> {
    let code = string_argument(vm, args.get(0), "code")?;
    let filename = match args.get(1).as_object() {
        Some(options) => {
            let key = vm.key("filename");
            options.get(vm, key)?
        }
        None => args.get(1),
    };
    let name = filename.as_string().map_or_else(
        || "evalmachine.<anonymous>".to_owned(),
        |name| name.to_string(),
    );
    vm.executor().evaluate(vm, code, &name)
}
