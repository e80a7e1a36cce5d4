//! Module namespace objects: <https://tc39.es/ecma262/#sec-module-namespace-exotic-objects>.
//!
//! One is a proxy whose target is sealed and has a property for each export. Its traps read the cells, and copy what
//! they read to the target, which is what gets printed. Inline caches read the cells themselves.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use hotstep_bytecode::Text;
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, Context, Descriptor, Integrity, JsObject, JsResult, Method, PropertyKey,
    Proxy, Tuple, Units, Value, ValueExt, Vm,
};

use super::link::Resolution;
use super::{Module, Registry, new_cell};

static TRAPS: [Method; 5] = [
    Method::new("get", 3, |vm, args| {
        let (target, key) = refresh(vm, args)?;
        target.get(vm, key)
    }),
    Method::new("set", 4, |_, _| Ok(Value::FALSE)),
    Method::new("getOwnPropertyDescriptor", 2, |vm, args| {
        let (target, key) = refresh(vm, args)?;
        let property = target.own(vm, key);
        Ok(property.map_or(Value::UNDEFINED, |property| {
            Descriptor::from(property).to_object(vm).value()
        }))
    }),
    Method::new("defineProperty", 3, |vm, args| {
        let (target, key) = refresh(vm, args)?;
        let (descriptor, current) = (
            Descriptor::from_value(vm, args.get(2))?,
            target.get(vm, key)?,
        );
        let would_change = descriptor
            .value
            .is_some_and(|value| !vm.same_value(value, current))
            || descriptor.writable == Some(false);
        Ok(((key.as_symbol().is_some() || !would_change)
            && target.define_own_property(vm, key, descriptor)?.is_ok())
        .into())
    }),
    // Names that look like indices are in the order of their text too.
    Method::new("ownKeys", 1, |vm, args| {
        Ok(vm.new_array(&kept(args)[1..]).value())
    }),
];

/// An object that has each name's cell, then the keys in order.
fn kept(args: Args) -> &'static [Value] {
    Tuple::from_value(args.callee.context())
        .expect("a trap keeps a tuple")
        .items()
}

/// Brings the target's property up to date, or throws if its variable is not initialized.
fn refresh(vm: &mut Vm, args: Args) -> JsResult<(JsObject, PropertyKey)> {
    let (target, key) = (
        args.get(0).as_object().expect("a proxy has a target"),
        vm.to_property_key(args.get(1))?,
    );
    let cells = kept(args)[0].as_object().expect("a trap keeps the cells");
    if let Some(cell) = vm.peek(cells, key).and_then(Context::from_value) {
        if cell.get(0).is_empty() {
            return Err(vm.not_initialized(key));
        }
        target.set(vm, key, cell.get(0))?;
    }
    Ok((target, key))
}

fn exported_cells(
    vm: &mut Vm,
    module: &Module,
    only_if_complete: bool,
) -> Option<Vec<(Text, Context)>> {
    let mut names = BTreeSet::new();
    if !module.list_exports(vm, &mut names, &mut HashSet::new()) && only_if_complete {
        return None;
    }
    let resolved = names.into_iter().filter_map(|name| {
        match module.resolve_export(vm, &name, &mut HashSet::new()) {
            Resolution::Cell(cell) => Some((name, cell)),
            _ => None,
        }
    });
    Some(resolved.collect())
}

fn create(vm: &mut Vm, exports: &[(Text, Context)]) -> Value {
    let [target, cells, handler] = [(); 3].map(|()| vm.new_object_of(CellKind::Object, None));
    let mut kept = vm.list();
    kept.push(cells.value());
    for (name, cell) in exports {
        let key = vm.key_from_units(Units::Wide(name));
        cells.define(vm, key, cell.value(), Attributes::DEFAULT);
        target.define(vm, key, Value::UNDEFINED, Attributes::DEFAULT);
        kept.push(key.to_js_string(vm).value());
    }
    let tag = vm.atom("Module").value();
    target.define(vm, vm.symbols.to_string_tag, tag, Attributes::NONE);
    kept.push(vm.symbols.to_string_tag.to_word());
    target
        .set_integrity(vm, Integrity::Sealed)
        .expect("it is an ordinary object");
    let kept = Tuple::new(vm, &kept).value();
    for trap in &TRAPS {
        let function = vm.native_closure(trap, kept).value();
        vm.define_value(handler, trap.name(), function, Attributes::DEFAULT);
    }
    vm.pin(kept);
    vm.pin(target.value());
    vm.extension::<Targets>()
        .0
        .borrow_mut()
        .push((target, cells));
    Proxy::namespace(vm, target, handler, cells)
        .object()
        .value()
}

/// The targets that may be behind their cells, each with the object that has those.
#[derive(Default)]
struct Targets(std::cell::RefCell<Vec<(JsObject, JsObject)>>);

/// After a module has run: copies the values, so that printing a namespace shows them.
pub fn copy_values(vm: &mut Vm) {
    let targets = vm.extension::<Targets>();
    let mut behind = targets.0.take();
    behind.retain(|&(target, cells)| {
        let keys = cells.own_keys(vm).expect("it is an ordinary object");
        let is_behind = |&key: &PropertyKey| match vm
            .peek(cells, key)
            .and_then(Context::from_value)
            .map(|cell| cell.get(0))
        {
            Some(value) if !value.is_empty() => target.set(vm, key, value).is_err(),
            _ => true,
        };
        keys.iter().copied().filter(is_behind).count() > 0
    });
    targets.0.borrow_mut().extend(behind);
}

/// Makes the namespaces that were imported, as far as their names are known.
pub fn fill_cells(vm: &mut Vm, modules: &[Rc<Module>]) {
    let registry = vm.extension::<Registry>();
    let requested = modules
        .iter()
        .flat_map(|module| module.requested())
        .map(|id| registry.all.borrow()[id.0].clone());
    for module in requested {
        if let Some(cell) = module
            .namespace_cell
            .get()
            .filter(|cell| cell.get(0).is_empty())
            && let Some(exports) = exported_cells(vm, &module, true)
        {
            let namespace = create(vm, &exports);
            cell.set(vm, 0, namespace);
        }
    }
}

pub fn of(vm: &mut Vm, module: &Module) -> Value {
    let cell = *module.namespace_cell.get_or_init(|| new_cell(vm));
    if cell.get(0).is_empty() {
        let exports = exported_cells(vm, module, false).unwrap_or_default();
        let namespace = create(vm, &exports);
        cell.set(vm, 0, namespace);
        copy_values(vm);
    }
    cell.get(0)
}

/// As node does it: the export named `module.exports`; else the namespace, with `__esModule` if it has a default.
pub fn for_require(vm: &mut Vm, module: &Module) -> Value {
    let mut exports = exported_cells(vm, module, false).unwrap_or_default();
    let find = |wanted: &str| {
        exports
            .iter()
            .find(|(name, _)| name.iter().copied().eq(wanted.encode_utf16()))
            .map(|&(_, cell)| cell)
    };
    if let Some(cell) = find("module.exports") {
        return cell.get(0);
    }
    if find("default").is_none() || find("__esModule").is_some() {
        return of(vm, module);
    }
    let marker = new_cell(vm);
    marker.set(vm, 0, Value::TRUE);
    exports.push(("__esModule".encode_utf16().collect(), marker));
    exports.sort_by(|(one, _), (other, _)| one.cmp(other));
    let namespace = create(vm, &exports);
    copy_values(vm);
    namespace
}
