//! Global names. Each has one cell, which holds what the name means in a script: its lexical binding if it has one,
//! else the global object's property. The global object keeps all its named properties here.

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hotstep_heap::Tracer;
use hotstep_layout::{GlobalCell, GlobalState, Value};
use rustc_hash::FxHashMap;

use crate::lazy::LazyId;
use crate::{
    Assumption, Attributes, Class, Descriptor, JsResult, Property, PropertyKey, Throw, Vm,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    Var,
    Function,
    Let,
    Const,
}

/// What the next store does to a cell's state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum History {
    /// It has had no value, or only the `undefined` of a `var`: the next one is a constant.
    Unassigned,
    Assigned,
}

struct Binding {
    cell: GlobalCell,
    name: PropertyKey,
    /// `Let` or `Const`.
    lexical: Cell<Option<Declaration>>,
    /// Those of the global object's property, if it has one.
    attributes: Cell<Option<Attributes>>,
    /// What that property stores while the cell cannot: it is an accessor, or a lexical binding hides it.
    displaced: Cell<Value>,
    /// When the property was added.
    serial: Cell<u64>,
    history: Cell<History>,
    /// What makes the value of the property, until that has run.
    lazy: Cell<Option<LazyId>>,
    /// The builtin of this name, whatever a script has put in its place; or `Value::EMPTY`.
    builtin: Cell<Value>,
}

/// One global name. It is valid, and its cell stays in place, for as long as the `Vm` lives.
#[derive(Clone, Copy)]
pub struct Global(&'static Binding);

impl Global {
    #[inline]
    pub fn cell(self) -> &'static GlobalCell {
        &self.0.cell
    }

    pub fn name(self) -> PropertyKey {
        self.0.name
    }

    /// Whether a `let` or a `const` declares it.
    pub fn is_lexical(self) -> bool {
        self.0.lexical.get().is_some()
    }

    fn property_is_displaced(self) -> bool {
        self.is_lexical() || self.0.attributes.get().is_some_and(Attributes::is_accessor)
    }
}

impl PartialEq for Global {
    fn eq(&self, other: &Global) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Global {}

impl Hash for Global {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Global {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Global({})", self.name())
    }
}

#[derive(Default)]
pub(crate) struct Globals {
    by_name: FxHashMap<PropertyKey, Global>,
    bindings: Vec<Rc<Binding>>,
    serial: u64,
}

impl Globals {
    pub fn trace(&self, tracer: &mut Tracer) {
        for binding in &self.bindings {
            tracer.value(binding.name.to_word());
            tracer.value(binding.cell.value.get());
            tracer.value(binding.displaced.get());
            tracer.value(binding.builtin.get());
        }
    }
}

/// What scripts do with global names.
impl Vm {
    /// The cell for an identifier, declared or not.
    pub fn global(&mut self, name: PropertyKey) -> Global {
        *self.globals.by_name.entry(name).or_insert_with(|| {
            let binding = Rc::new(Binding {
                cell: GlobalCell {
                    value: Value::EMPTY.into(),
                    state: GlobalState::Slow.into(),
                },
                name,
                lexical: None.into(),
                attributes: None.into(),
                displaced: Value::EMPTY.into(),
                serial: 0.into(),
                history: History::Unassigned.into(),
                lazy: None.into(),
                builtin: Value::EMPTY.into(),
            });
            // SAFETY: the `Vm` keeps the binding in place until it is dropped, and no handle outlives the `Vm`.
            let global = Global(unsafe { &*Rc::as_ptr(&binding) });
            self.globals.bindings.push(binding);
            global
        })
    }

    /// Reads the name; throws a `ReferenceError` if it is not declared.
    #[inline]
    pub fn get_global(&mut self, global: Global) -> JsResult<Value> {
        self.read_global(global)?
            .ok_or_else(|| self.not_defined(global.name()))
    }

    /// Reads the name as `typeof` does: `undefined` if it is not declared.
    pub fn get_global_for_typeof(&mut self, global: Global) -> JsResult<Value> {
        Ok(self.read_global(global)?.unwrap_or(Value::UNDEFINED))
    }

    fn read_global(&mut self, global: Global) -> JsResult<Option<Value>> {
        if global.cell().state.get() != GlobalState::Slow {
            return Ok(Some(global.cell().value.get()));
        }
        if global.is_lexical() {
            return Err(self.not_initialized(global.name()));
        }
        let object = self.global_object();
        if object.has_property(self, global.name())? {
            object.get(self, global.name()).map(Some)
        } else {
            Ok(None)
        }
    }

    pub fn set_global(&mut self, global: Global, value: Value, strict: bool) -> JsResult<()> {
        let object = self.global_object();
        match (global.cell().state.get(), global.0.lexical.get()) {
            (GlobalState::Mutable, _) => global.cell().value.set(value),
            (GlobalState::Slow, Some(_)) => return Err(self.not_initialized(global.name())),
            (_, Some(Declaration::Const)) => return Err(self.assignment_to_constant()),
            (_, Some(_)) => self.store_in_cell(global, value, true),
            (_, None) if strict && !object.has_property(self, global.name())? => {
                return Err(self.not_defined(global.name()));
            }
            (_, None) => self.set_property(object.value(), global.name(), value, strict)?,
        }
        Ok(())
    }

    /// `delete name`, which only sloppy code can say.
    pub fn delete_global(&mut self, global: Global) -> JsResult<bool> {
        Ok(!global.is_lexical() && self.global_object().delete(self, global.name())?)
    }

    /// Throws if the name cannot be declared so. A script checks all its declarations before it makes any.
    pub fn check_global_declaration(
        &mut self,
        global: Global,
        declaration: Declaration,
    ) -> JsResult<()> {
        let name = global.name();
        let attributes = global.0.attributes.get();
        let is_fixed = attributes.is_some_and(|attributes| !attributes.is_configurable());
        let is_lexical = matches!(declaration, Declaration::Let | Declaration::Const);
        if global.is_lexical() || is_lexical && is_fixed {
            return Err(self.throw_error(
                Class::SyntaxError,
                format!("Identifier '{name}' has already been declared"),
            ));
        }
        if !is_lexical && attributes.is_none() && !self.global_object().is_extensible(self)? {
            return Err(self.type_error(format!(
                "Cannot add property {name}, object is not extensible"
            )));
        }
        if declaration == Declaration::Function
            && is_fixed
            && attributes != Some(Attributes::WRITABLE | Attributes::ENUMERABLE)
        {
            return Err(self.type_error(format!("Cannot redefine property: {name}")));
        }
        Ok(())
    }

    /// A `var` of global code, or with `deletable`, of `eval` code.
    pub fn declare_global_var(&mut self, global: Global, deletable: bool) -> JsResult<()> {
        self.check_global_declaration(global, Declaration::Var)?;
        if global.0.attributes.get().is_none() {
            let history = global.0.history.get();
            let attributes = Attributes::DEFAULT.with(Attributes::CONFIGURABLE, deletable);
            self.put_global_property(global.name(), Property::data(Value::UNDEFINED, attributes));
            global.0.history.set(history);
        }
        Ok(())
    }

    /// A function declaration of global code, or with `deletable`, of `eval` code.
    pub fn declare_global_function(
        &mut self,
        global: Global,
        function: Value,
        deletable: bool,
    ) -> JsResult<()> {
        self.check_global_declaration(global, Declaration::Function)?;
        let deletable = deletable
            && global
                .0
                .attributes
                .get()
                .is_none_or(Attributes::is_configurable);
        let attributes = Attributes::DEFAULT.with(Attributes::CONFIGURABLE, deletable);
        self.global_object().define_or_throw(
            self,
            global.name(),
            Descriptor::data(function, attributes),
        )
    }

    /// A `let` or a `const`, which stays in its temporal dead zone until [`Vm::initialize_global`].
    pub fn declare_global_lexical(&mut self, global: Global, is_const: bool) -> JsResult<()> {
        let declaration = if is_const {
            Declaration::Const
        } else {
            Declaration::Let
        };
        self.check_global_declaration(global, declaration)?;
        if !global.property_is_displaced() {
            global.0.displaced.set(global.cell().value.get());
        }
        global.0.lexical.set(Some(declaration));
        self.empty_cell(global);
        self.global_object().property_changed(self, global.name());
        Ok(())
    }

    pub fn initialize_global(&mut self, global: Global, value: Value) {
        self.store_in_cell(
            global,
            value,
            global.0.lexical.get() != Some(Declaration::Const),
        );
    }

    #[cold]
    pub fn not_defined(&mut self, name: impl fmt::Display) -> Throw {
        self.throw_error(Class::ReferenceError, format!("{name} is not defined"))
    }

    #[cold]
    pub fn not_initialized(&mut self, name: impl fmt::Display) -> Throw {
        self.throw_error(
            Class::ReferenceError,
            format!("Cannot access '{name}' before initialization"),
        )
    }

    #[cold]
    pub fn assignment_to_constant(&mut self) -> Throw {
        self.type_error("Assignment to constant variable.")
    }

    fn store_in_cell(&mut self, global: Global, value: Value, is_writable: bool) {
        let is_first = global.0.history.replace(History::Assigned) == History::Unassigned;
        let state = if is_writable && !is_first {
            GlobalState::Mutable
        } else {
            GlobalState::Constant
        };
        global.cell().value.set(value);
        if (global.cell().state.replace(state), state)
            != (GlobalState::Mutable, GlobalState::Mutable)
        {
            self.break_assumption(Assumption::Global(global));
        }
    }

    fn empty_cell(&mut self, global: Global) {
        global.cell().value.set(Value::EMPTY);
        global.cell().state.set(GlobalState::Slow);
        self.break_assumption(Assumption::Global(global));
    }
}

/// The global object's storage.
impl Vm {
    /// Adds a property whose value `lazy` defines when it is first looked at.
    pub(crate) fn reserve_global_property(&mut self, key: PropertyKey, lazy: LazyId) {
        let global = self.global(key);
        self.globals.serial += 1;
        global.0.serial.set(self.globals.serial);
        global.0.attributes.set(Some(Attributes::HIDDEN));
        global.0.lazy.set(Some(lazy));
    }

    pub(crate) fn put_builtin_global(&mut self, key: PropertyKey, value: Value) {
        self.global(key).0.builtin.set(value);
        (self.global_object()).define(self, key, value, Attributes::HIDDEN);
    }

    /// What [`Vm::define_global`] gives this name, even if a script has since replaced or deleted it.
    pub fn builtin_global(&mut self, key: PropertyKey) -> Option<Value> {
        self.global_property(key);
        let value = self.globals.by_name.get(&key)?.0.builtin.get();
        (!value.is_empty()).then_some(value)
    }

    /// The names that may have a [`Vm::builtin_global`].
    pub fn builtin_global_names(&self) -> Vec<PropertyKey> {
        (self.globals.bindings.iter())
            .filter(|binding| binding.lazy.get().is_some() || !binding.builtin.get().is_empty())
            .map(|binding| binding.name)
            .collect()
    }

    pub(crate) fn global_property(&mut self, key: PropertyKey) -> Option<Property> {
        let global = *self.globals.by_name.get(&key)?;
        if let Some(lazy) = global.0.lazy.get() {
            self.install_lazy(lazy);
            assert!(
                global.0.lazy.get().is_none(),
                "nothing defined the lazy global {key}"
            );
        }
        let stored = if global.property_is_displaced() {
            &global.0.displaced
        } else {
            &global.cell().value
        };
        Some(Property {
            stored: stored.get(),
            attributes: global.0.attributes.get()?,
        })
    }

    /// The cell, if it holds the value of the global object's property.
    pub(crate) fn cell_of_global_property(&self, key: PropertyKey) -> Option<Global> {
        let global = *self.globals.by_name.get(&key)?;
        (global.0.attributes.get().is_some()
            && global.0.lazy.get().is_none()
            && !global.property_is_displaced())
        .then_some(global)
    }

    /// In the order of their creation.
    pub(crate) fn global_properties(&self) -> Vec<(PropertyKey, Attributes)> {
        let mut bindings: Vec<_> = self.globals.bindings.iter().collect();
        bindings.sort_by_key(|binding| binding.serial.get());
        bindings
            .into_iter()
            .filter_map(|binding| Some((binding.name, binding.attributes.get()?)))
            .collect()
    }

    pub(crate) fn put_global_property(&mut self, key: PropertyKey, property: Property) {
        let global = self.global(key);
        global.0.lazy.set(None);
        let old = global.0.attributes.replace(Some(property.attributes));
        if old.is_none() {
            self.globals.serial += 1;
            global.0.serial.set(self.globals.serial);
        }
        if global.property_is_displaced() {
            global.0.displaced.set(property.stored);
            if !global.is_lexical() {
                self.empty_cell(global);
            }
        } else {
            self.store_in_cell(global, property.stored, property.attributes.is_writable());
        }
        if old != Some(property.attributes) {
            self.global_object().property_changed(self, key);
        }
    }

    pub(crate) fn remove_global_property(&mut self, key: PropertyKey) {
        let global = self.global(key);
        global.0.attributes.set(None);
        global.0.displaced.set(Value::EMPTY);
        if !global.is_lexical() {
            self.empty_cell(global);
        }
    }
}
