//! Binding each import to the cell of the export that it names: <https://tc39.es/ecma262/#sec-resolveexport>.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use hotstep_bytecode::{Export, Import, Text};
use hotstep_exec::Jit;
use hotstep_runtime::{Class, Context, JsResult, ModuleFormat, Units, Value, ValueExt, Vm};

use super::{Body, Module, ModuleId, module, namespace, new_cell};
use crate::node::common_js::{Parsed, parse, require_file};
use crate::node::library;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    Cell(Context),
    /// A CommonJS module that has not run yet may turn out to have the name.
    Perhaps(ModuleId),
    Missing,
    Ambiguous,
}

pub fn is_default(name: &[u16]) -> bool {
    name.iter().copied().eq("default".encode_utf16())
}

pub fn link(vm: &mut Vm, modules: &[Rc<Module>]) -> JsResult<()> {
    for foreign in modules
        .iter()
        .filter(|module| matches!(module.body, Body::Library(_) | Body::Json(_)))
    {
        foreign.run_foreign(vm)?;
    }
    for own in modules {
        let Body::Source {
            loaded, context, ..
        } = &own.body
        else {
            continue;
        };
        for (_, export) in &loaded.interface().exports {
            if let Export::Indirect(import) = export {
                own.bind(vm, import)?;
            }
        }
        for (slot, import) in (0..).zip(&loaded.interface().cells) {
            if let Some(import) = import {
                let cell = own.bind(vm, import)?;
                context.set(vm, slot, cell.value());
            }
        }
    }
    for own in modules {
        own.is_linked.set(true);
        if let Body::Source {
            loaded,
            context,
            frame,
        } = &own.body
        {
            let closure = loaded.closure(vm, context.value());
            let saved = vm.call(closure, Value::UNDEFINED, &[])?;
            vm.pin(saved);
            frame.get_or_init(|| {
                Context::from_value(saved).expect("a module's first call gives its frame")
            });
        }
    }
    namespace::fill_cells(vm, modules);
    Ok(())
}

impl Module {
    fn bind(&self, vm: &mut Vm, import: &Import) -> JsResult<Context> {
        let problem = match self.follow(vm, import, &mut HashSet::new()) {
            Resolution::Cell(cell) => return Ok(cell),
            Resolution::Missing | Resolution::Perhaps(_) => "does not provide an export named",
            Resolution::Ambiguous => "contains conflicting star exports for name",
        };
        let Body::Source { loaded, .. } = &self.body else {
            unreachable!("only source text imports")
        };
        let specifier =
            String::from_utf16_lossy(&self.requests()[import.request as usize].specifier);
        let name = String::from_utf16_lossy(import.name.as_deref().unwrap_or_default());
        let message = format!("The requested module '{specifier}' {problem} '{name}'");
        Err(Jit::of(vm).syntax_error_at(vm, loaded.source(), import.span, &message))
    }

    fn follow(
        &self,
        vm: &mut Vm,
        import: &Import,
        visited: &mut HashSet<(ModuleId, Text)>,
    ) -> Resolution {
        let other = module(vm, self.requested()[import.request as usize]);
        match &import.name {
            Some(name) => match other.resolve_export(vm, name, visited) {
                Resolution::Perhaps(id) => Resolution::Cell(module(vm, id).foreign_cell(vm, name)),
                resolution => resolution,
            },
            None => Resolution::Cell(*other.namespace_cell.get_or_init(|| new_cell(vm))),
        }
    }

    pub(super) fn resolve_export(
        &self,
        vm: &mut Vm,
        name: &Text,
        visited: &mut HashSet<(ModuleId, Text)>,
    ) -> Resolution {
        let Body::Source {
            loaded, context, ..
        } = &self.body
        else {
            return match self.foreign_value.get() {
                Some(_) if self.foreign_export(vm, name).is_none() => Resolution::Missing,
                None if !is_default(name) => Resolution::Perhaps(self.id),
                _ => Resolution::Cell(self.foreign_cell(vm, name)),
            };
        };
        if !visited.insert((self.id, name.clone())) {
            return Resolution::Missing;
        }
        match loaded.export(name) {
            Some(&Export::Local(slot)) => {
                return Resolution::Cell(
                    Context::from_value(context.get(slot)).expect("it has its cells"),
                );
            }
            Some(Export::Indirect(import)) => return self.follow(vm, import, visited),
            None if is_default(name) => return Resolution::Missing,
            None => {}
        }
        let mut found = Resolution::Missing;
        for &request in &loaded.interface().star_exports {
            let other = module(vm, self.requested()[request as usize]);
            found = match (found, other.resolve_export(vm, name, visited)) {
                (_, Resolution::Ambiguous) => return Resolution::Ambiguous,
                (Resolution::Cell(one), Resolution::Cell(another)) if one != another => {
                    return Resolution::Ambiguous;
                }
                (Resolution::Missing, next) | (_, next @ Resolution::Cell(_)) => next,
                _ => found,
            };
        }
        found
    }

    /// Adds the names that it exports. False if a CommonJS module has to run before all are known.
    pub(super) fn list_exports(
        &self,
        vm: &mut Vm,
        names: &mut BTreeSet<Text>,
        visited: &mut HashSet<ModuleId>,
    ) -> bool {
        let is_root = visited.is_empty();
        if !visited.insert(self.id) {
            return true;
        }
        let wanted = |name: &Text| is_root || !is_default(name);
        let Body::Source { loaded, .. } = &self.body else {
            names.extend(self.foreign_names(vm).into_iter().filter(wanted));
            return self.foreign_value.get().is_some();
        };
        names.extend(
            loaded
                .interface()
                .exports
                .iter()
                .map(|(name, _)| name.clone())
                .filter(wanted),
        );
        let others = loaded
            .interface()
            .star_exports
            .iter()
            .map(|&request| self.requested()[request as usize]);
        others
            .filter(|&id| !module(vm, id).list_exports(vm, names, visited))
            .count()
            == 0
    }

    fn foreign_cell(&self, vm: &mut Vm, name: &Text) -> Context {
        let known = self.foreign_cells.borrow().get(name).copied();
        known.unwrap_or_else(|| {
            let (cell, value) = (new_cell(vm), self.foreign_export(vm, name));
            cell.set(vm, 0, value.unwrap_or(Value::UNDEFINED));
            self.foreign_cells.borrow_mut().insert(name.clone(), cell);
            cell
        })
    }

    /// Its value is the default export. Unless it is JSON, each own property of that is an export too.
    fn foreign_export(&self, vm: &mut Vm, name: &[u16]) -> Option<Value> {
        let value = self.foreign_value.get()?;
        if is_default(name) {
            return Some(value);
        }
        let (object, key) = (
            value
                .as_object()
                .filter(|_| !matches!(self.body, Body::Json(_)))?,
            vm.key_from_units(Units::Wide(name)),
        );
        object.own(vm, key)?;
        // As in node, a getter that throws leaves the export undefined.
        Some(object.get(vm, key).unwrap_or(Value::UNDEFINED))
    }

    fn foreign_names(&self, vm: &mut Vm) -> Vec<Text> {
        let object = self
            .foreign_value
            .get()
            .and_then(Value::as_object)
            .filter(|_| !matches!(self.body, Body::Json(_)));
        let keys = object.map(|object| object.enumerable_names(vm));
        let names = keys
            .iter()
            .flat_map(|keys| keys.iter())
            .map(|key| key.to_js_string(vm).units(vm).iter().collect());
        names.chain(["default".encode_utf16().collect()]).collect()
    }

    pub(super) fn run_foreign(&self, vm: &mut Vm) -> JsResult<()> {
        let value = match self.body {
            _ if self.foreign_value.get().is_some() => return Ok(()),
            Body::Library(name) => library::require(vm, name)?,
            Body::Json(value) => require_file(vm, &self.name, Value::UNDEFINED, |_| {
                Ok(Ok(Parsed::Json(value)))
            })?,
            Body::CommonJs(body) => {
                require_file(vm, &self.name, Value::UNDEFINED, |vm| match body {
                    Some(body) => Ok(Ok(Parsed::CommonJs(body))),
                    None => parse(vm, &self.name, ModuleFormat::Undecided).map(Ok),
                })?
            }
            Body::Source { .. } => unreachable!("it is not foreign"),
        };
        vm.pin(value);
        self.foreign_value.set(Some(value));
        let cells = self.foreign_cells.borrow().clone();
        for (name, cell) in cells {
            let Some(value) = self.foreign_export(vm, &name) else {
                let name = String::from_utf16_lossy(&name);
                let message = format!(
                    "Named export '{name}' not found. The requested module '{}' is a CommonJS module, which may not support all module.exports as named exports.",
                    self.name
                );
                return Err(vm.throw_error(Class::SyntaxError, message));
            };
            cell.set(vm, 0, value);
        }
        Ok(())
    }
}
