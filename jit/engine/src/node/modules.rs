//! The main module, `require`, and the `vm` module.

use std::path::Path;

use hotstep_exec::Jit;
use hotstep_runtime::{Args, Attributes, Class, JsResult, Method, Value, ValueExt, Vm};

use super::{coded_error, fs, string_argument};

/// Each with the private name under which it is kept once it has been required.
const MODULES: [(&str, &str, &[Method]); 2] = [
    ("fs", "$fs", fs::METHODS),
    (
        "vm",
        "$vm",
        &[Method::new("runInThisContext", 2, run_in_this_context)],
    ),
];

pub fn run_main(vm: &mut Vm, path: &str) -> JsResult<()> {
    let text = String::from_utf8_lossy(&fs::read(vm, path)?).into_owned();
    let text = text
        .strip_prefix('\u{FEFF}')
        .map(str::to_owned)
        .unwrap_or(text);
    let parameters = ["exports", "require", "module", "__filename", "__dirname"];
    let body = Jit::of(vm).load_module(vm, path, text, &parameters)?;

    let (exports, module) = (vm.new_object().value(), vm.new_object());
    let require = vm.new_function(&Method::new("require", 1, require));
    let filename = vm.string(path).value();
    let dirname = vm
        .string(
            &Path::new(path)
                .parent()
                .unwrap_or(Path::new("/"))
                .to_string_lossy(),
        )
        .value();
    vm.define_value(module, "exports", exports, Attributes::DEFAULT);
    vm.define_value(module, "filename", filename, Attributes::DEFAULT);
    vm.define_value(require, "main", module.value(), Attributes::DEFAULT);
    vm.call(
        body,
        exports,
        &[exports, require.value(), module.value(), filename, dirname],
    )
    .map(drop)
}

fn require(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let request = string_argument(vm, args.get(0), "id")?.to_string();
    let name = request.strip_prefix("node:").unwrap_or(&request);
    let Some((_, private, methods)) = MODULES.into_iter().find(|&(known, ..)| known == name) else {
        let message = format!("Cannot find module '{request}': only 'fs' and 'vm' can be required");
        return Err(coded_error(vm, Class::Error, "MODULE_NOT_FOUND", &message));
    };
    Ok(vm.private(private).unwrap_or_else(|| {
        let module = vm.new_object();
        vm.define_methods(module, methods);
        vm.define_private(private, module.value());
        module.value()
    }))
}

fn run_in_this_context(vm: &mut Vm, args: Args) -> JsResult<Value> {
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
