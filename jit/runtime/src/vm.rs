//! The state of one JavaScript engine: its heap, its realm and the tables that the object model keeps.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use hotstep_heap::{Heap, HeapOptions};
use hotstep_layout::{Value, VmState};

use crate::assumptions::Watches;
use crate::chance::Chance;
use crate::globals::Globals;
use crate::iteration::NativeSteps;
use crate::key::Names;
use crate::lazy::Lazies;
use crate::number::NumberStrings;
use crate::object::Views;
use crate::object::WeakTargets;
use crate::realm::Realm;
use crate::rooted::RootedLists;
use crate::shape::Shapes;
use crate::string::atoms::Atoms;
use crate::symbol::{Registry, Symbols};
use crate::{Executor, FunctionTemplate, Host, JsResult, Throw};

/// Handles, templates and global cells are valid for as long as their `Vm` lives.
#[repr(C)]
pub struct Vm {
    /// First, because generated code's pinned register points at it.
    pub state: VmState,
    /// For the executor's own use.
    pub executor_data: *mut (),
    pub names: Names,
    pub symbols: Symbols,
    pub(crate) registry: Registry,
    pub(crate) lazies: Lazies,
    pub(crate) views: Views,
    pub(crate) heap: RefCell<Heap>,
    pub(crate) executor: Rc<dyn Executor>,
    pub(crate) host: Box<dyn Host>,
    pub(crate) chance: Chance,
    pub(crate) native_entry: usize,
    pub(crate) exception: Value,
    exit_code: Option<i32>,
    pub(crate) native_stack_limit: usize,
    /// False while the realm is being built, when the executor is not called and nothing is collected.
    pub(crate) is_ready: bool,
    pub(crate) may_collect: bool,
    pub(crate) realm: Realm,
    pub(crate) shapes: Shapes,
    pub(crate) atoms: Atoms,
    pub(crate) globals: Globals,
    pub(crate) watches: Watches,
    pub(crate) lists: RootedLists,
    pub(crate) weak_targets: WeakTargets,
    pub(crate) native_steps: NativeSteps,
    pub(crate) number_strings: NumberStrings,
    pub(crate) pinned: Vec<Value>,
    /// How many of `pinned` are old, and need no tracing in a minor collection.
    pub(crate) old_pinned: usize,
    pub(crate) array_sites: crate::object::ArraySites,
    pub(crate) templates: Vec<Rc<FunctionTemplate>>,
    pub(crate) closure_templates: rustc_hash::FxHashMap<usize, &'static FunctionTemplate>,
    extensions: Vec<(TypeId, Rc<dyn Any>)>,
}

impl Vm {
    /// A realm with its prototypes and its global object, but no builtin function.
    ///
    /// `native_entry` becomes the `entry` of every native function's template.
    pub fn new(
        options: HeapOptions,
        executor: Rc<dyn Executor>,
        native_entry: usize,
        host: Box<dyn Host>,
    ) -> io::Result<Box<Vm>> {
        let mut vm = Box::new(Vm {
            state: VmState::default(),
            executor_data: std::ptr::null_mut(),
            names: Names::PLACEHOLDER,
            symbols: Symbols::PLACEHOLDER,
            registry: Registry::default(),
            lazies: Lazies::default(),
            views: Views::default(),
            heap: RefCell::new(Heap::new(options)?),
            executor,
            host,
            chance: Chance::default(),
            native_entry,
            exception: Value::EMPTY,
            exit_code: None,
            native_stack_limit: 0,
            is_ready: false,
            may_collect: true,
            realm: Realm::placeholder(),
            shapes: Shapes::new(),
            atoms: Atoms::default(),
            globals: Globals::default(),
            watches: Watches::default(),
            lists: RootedLists::default(),
            weak_targets: WeakTargets::default(),
            native_steps: NativeSteps::default(),
            number_strings: NumberStrings::default(),
            pinned: Vec::new(),
            old_pinned: 0,
            array_sites: Default::default(),
            templates: Vec::new(),
            closure_templates: Default::default(),
            extensions: Vec::new(),
        });
        vm.intern_single_characters();
        vm.names = Names::new(&mut vm);
        vm.symbols = Symbols::new(&mut vm);
        vm.build_realm();
        vm.is_ready = true;
        Ok(vm)
    }

    /// It depends on when collections ran, so a script may learn it only through the host.
    pub fn heap_bytes(&self) -> usize {
        self.heap.borrow().used_bytes()
    }

    pub fn executor(&self) -> Rc<dyn Executor> {
        Rc::clone(&self.executor)
    }

    /// For a loop whose length a script chooses, and not its memory. A debugger may change anything here, as a call can.
    #[inline]
    pub fn poll(&mut self) {
        if self
            .state
            .stack_limit
            .load(std::sync::atomic::Ordering::Relaxed)
            == usize::MAX
        {
            self.executor().interrupted(self);
        }
    }

    /// Makes `exception` the pending exception.
    #[cold]
    pub fn throw(&mut self, exception: Value) -> Throw {
        self.exception = exception;
        Throw(())
    }

    /// Ends the script with an exception that no handler sees.
    pub fn exit(&mut self, code: i32) -> Throw {
        self.exit_code = Some(code);
        self.throw(Value::UNDEFINED)
    }

    /// What was passed to [`Vm::exit`].
    #[inline]
    pub fn exit_code(&self) -> Option<i32> {
        self.exit_code
    }

    /// Throws again if the script has been ended.
    #[inline]
    pub fn check_running(&mut self) -> JsResult<()> {
        self.exit_code.map_or(Ok(()), |code| Err(self.exit(code)))
    }

    /// The pending exception, or `Value::EMPTY`.
    pub fn exception(&self) -> Value {
        self.exception
    }

    /// Catches the pending exception.
    pub fn take_exception(&mut self) -> Value {
        std::mem::replace(&mut self.exception, Value::EMPTY)
    }

    /// Sets the address below which [`Vm::check_stack`] fails. Interrupts do not touch this one.
    pub fn set_native_stack_limit(&mut self, address: usize) {
        self.native_stack_limit = address;
    }

    /// Keeps `value` for as long as the `Vm` lives.
    pub fn pin(&mut self, value: Value) {
        self.pinned.push(value);
    }

    /// This `Vm`'s one `T`, for a builtin's own state. The collector does not look into it.
    #[inline(always)]
    pub fn extension<T: Default + 'static>(&mut self) -> Rc<T> {
        let found = self
            .extensions
            .iter()
            .find(|(id, _)| *id == TypeId::of::<T>())
            .and_then(|(_, extension)| Rc::clone(extension).downcast().ok());
        found.unwrap_or_else(|| self.add_extension())
    }

    #[cold]
    fn add_extension<T: Default + 'static>(&mut self) -> Rc<T> {
        let extension = Rc::new(T::default());
        self.extensions.push((TypeId::of::<T>(), extension.clone()));
        extension
    }
}
