//! Builtins that are made when they are first needed, which keeps start-up short. No script can tell.
//!
//! ```text
//! pub const LAZY: Lazy = Lazy::new(install).globals(&["Map"]).classes(&[Class::Map, Class::MapIterator]);
//! vm.define_lazy(LAZY);
//! vm.define_lazy_privates(PRIVATES);
//! ```

use hotstep_layout::Value;
use rustc_hash::FxHashMap;

use crate::{Class, JsObject, Method, Vm};

/// A function that installs some builtins, and what it defines. Touching any of those runs it, once.
///
/// It runs no script, and finds the prototypes of its classes made.
#[derive(Clone, Copy)]
pub struct Lazy {
    install: fn(&mut Vm),
    globals: &'static [&'static str],
    classes: &'static [Class],
    privates: &'static [&'static str],
}

impl Lazy {
    pub const fn new(install: fn(&mut Vm)) -> Lazy {
        Lazy {
            install,
            globals: &[],
            classes: &[],
            privates: &[],
        }
    }

    /// What it defines with [`Vm::define_global`] or [`Vm::define_class`].
    pub const fn globals(self, globals: &'static [&'static str]) -> Lazy {
        Lazy { globals, ..self }
    }

    /// Those whose prototypes it fills. See [`Vm::class_prototype`].
    pub const fn classes(self, classes: &'static [Class]) -> Lazy {
        Lazy { classes, ..self }
    }

    /// What it defines with [`Vm::define_private`].
    pub const fn privates(self, privates: &'static [&'static str]) -> Lazy {
        Lazy { privates, ..self }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LazyId(usize);

#[derive(Default)]
pub(crate) struct Lazies {
    /// Each is taken when it starts to run.
    pending: Vec<Option<Lazy>>,
    private_tables: Vec<&'static [Method]>,
    /// Their values are pinned.
    privates: FxHashMap<&'static str, Value>,
}

impl Vm {
    pub fn define_lazy(&mut self, lazy: Lazy) {
        let id = LazyId(self.lazies.pending.len());
        self.lazies.pending.push(Some(lazy));
        for name in lazy.globals {
            let key = self.key(name);
            self.reserve_global_property(key, id);
        }
    }

    /// For an `install` that defines one global and nothing else.
    pub fn define_lazy_global(&mut self, name: &str, install: fn(&mut Vm)) {
        let (id, key) = (LazyId(self.lazies.pending.len()), self.key(name));
        self.lazies.pending.push(Some(Lazy::new(install)));
        self.reserve_global_property(key, id);
    }

    /// Each row becomes the private of its name, when [`Vm::private`] is first asked for that.
    pub fn define_lazy_privates(&mut self, table: &'static [Method]) {
        self.lazies.private_tables.push(table);
    }

    pub fn define_private(&mut self, name: &'static str, value: Value) {
        self.pin(value);
        self.lazies.privates.insert(name, value);
    }

    /// A constant that no script can reach or change. Builtins written in JavaScript see it as the free name `name`,
    /// which starts with `$`.
    pub fn private(&mut self, name: &str) -> Option<Value> {
        if let Some(value) = self.built_private(name) {
            return Some(value);
        }
        let mut rows = self.lazies.private_tables.iter().copied().flatten();
        match rows.find(|method| method.name() == name) {
            Some(method) => {
                let function = self.new_function(method);
                self.define_private(method.name(), function.value());
            }
            None => self.install_where(|lazy| lazy.privates.contains(&name)),
        }
        self.built_private(name)
    }

    /// As [`Vm::private`], but none for one that has not been made yet.
    pub fn built_private(&self, name: &str) -> Option<Value> {
        self.lazies.privates.get(name).copied()
    }

    /// The prototype of any class, which is built if need be.
    #[inline]
    pub fn class_prototype(&mut self, class: Class) -> JsObject {
        self.built_prototype(class)
            .unwrap_or_else(|| self.build_class(class))
    }

    /// The original constructor of a class that has one, which is built if need be.
    #[inline]
    pub fn class_constructor(&mut self, class: Class) -> JsObject {
        self.class_prototype(class);
        self.constructor(class)
            .expect("the class has a constructor")
    }

    #[cold]
    fn build_class(&mut self, class: Class) -> JsObject {
        self.install_where(|lazy| lazy.classes.contains(&class));
        self.make_prototype(class)
    }

    fn install_where(&mut self, is_wanted: impl Fn(&Lazy) -> bool) {
        let mut pending = self.lazies.pending.iter();
        if let Some(index) = pending.position(|lazy| lazy.as_ref().is_some_and(&is_wanted)) {
            self.install_lazy(LazyId(index));
        }
    }

    #[cold]
    pub(crate) fn install_lazy(&mut self, id: LazyId) {
        if let Some(lazy) = self.lazies.pending[id.0].take() {
            for &class in lazy.classes {
                self.make_prototype(class);
            }
            (lazy.install)(self);
        }
    }
}
