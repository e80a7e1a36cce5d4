//! The executor's state, and the machine that it makes together with a `Vm` and a stack.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::ops::Range;
use std::rc::Rc;

use corosensei::stack::{DefaultStack, Stack};
use hotstep_bytecode::{Source, Span};
use hotstep_codegen::{Abi, CodeOptions, Stub, Stubs};
use hotstep_layout::{Value, VmState};
use hotstep_records::{Event, Isa};
use hotstep_runtime::{Host, Vm};

use crate::boundary::{self, Interrupt};
use crate::caches::Caches;
use crate::code::{CodeSpace, Embedded};
use crate::foreign::Foreign;
use crate::function::Functions;
use crate::interrupts::{Limits, whole_stack};
use crate::landing::Landing;
use crate::scripts::Scripts;
use crate::stack::Spot;
use crate::stops::StopFilter;
use crate::writes::Writes;
use crate::{Inspector, Observer, Options};

pub(crate) const ABI: &Abi = Abi::of(Isa::HOST);

/// No `RefCell` here stays borrowed while anything allocates in the heap, runs a script or calls an observer.
pub struct Jit {
    pub(crate) options: Options,
    pub(crate) code_options: CodeOptions,
    pub(crate) observer: Option<Rc<dyn Observer>>,
    pub(crate) stubs: OnceCell<Stubs>,
    pub(crate) foreign: OnceCell<Foreign>,
    pub(crate) code: RefCell<CodeSpace>,
    /// By the number in their templates and sites.
    pub(crate) functions: RefCell<Functions>,
    pub(crate) scripts: Scripts,
    pub(crate) ageing: RefCell<crate::reclaim::Ageing>,
    pub(crate) caches: Caches,
    /// What was stored in feedback or code since the last collection, which a minor one traces instead of all of those.
    pub(crate) young_roots: RefCell<Vec<Value>>,
    pub(crate) stop_filter: RefCell<StopFilter>,
    pub(crate) quiet: crate::quiet::Quiet,
    pub(crate) thunks: crate::thunks::Thunks,
    pub(crate) traps: crate::traps::Traps,
    pub(crate) drafts: crate::study::Drafts,
    pub(crate) stack: Range<usize>,
    pub(crate) limits: Limits,
    clock: OnceCell<boundary::Clock>,
    /// Frames that are between two safepoints, by frame pointer: being deoptimized, or just rebuilt.
    pub(crate) paused: RefCell<Vec<(usize, Spot)>>,
    pub(crate) landing: RefCell<Landing>,
    pub(crate) statistics: crate::statistics::Statistics,
    pub(crate) writes: Writes,
    pub(crate) recall: crate::recall::Recall,
    pub(crate) removed: crate::removed::RemovedObjects,
    /// A copy of a baseline frame, on its way into optimized code.
    pub(crate) osr_slots: RefCell<Vec<Value>>,
    pub(crate) padded_arguments: Box<[Cell<u64>]>,
    /// The pending exception's bits, and where it was thrown.
    pub(crate) thrown_at: RefCell<Option<(Value, Rc<Source>, Span)>>,
}

impl Jit {
    /// The executor of a `Vm` that a [`Machine`] made.
    pub fn of(vm: &Vm) -> &'static Jit {
        boundary::jit_of(vm)
    }

    pub(crate) fn stubs(&self) -> &Stubs {
        self.stubs.get().expect("stubs are made first")
    }

    /// `event` runs only if someone listens.
    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        if let Some(observer) = &self.observer {
            observer.event_at(self.clock.get().map_or(0, |it| it.read()), &event());
        }
    }

    pub(crate) fn notify(&self, vm: &mut Vm, hook: impl FnOnce(&dyn Observer, &mut Inspector)) {
        if let Some(observer) = &self.observer {
            vm.looking(|vm| {
                self.reading_frames(vm, |vm| hook(&**observer, &mut Inspector::new(vm)))
            });
        }
    }

    /// For the event loop: the main module or a callback has returned.
    pub fn report_idle(&self, vm: &mut Vm) {
        self.notify(vm, |observer, inspector| observer.idle(inspector));
    }

    /// For the host: the run is over.
    pub fn report_end(&self, vm: &mut Vm, status: i32) {
        self.print_statistics(vm);
        self.notify(vm, |observer, inspector| observer.ended(inspector, status));
    }

    /// For the host: the pending exception ends the run.
    pub fn report_uncaught(&self, vm: &Vm) {
        if let Some(observer) = &self.observer {
            observer.uncaught(vm.exception());
        }
    }

    /// Must accompany each store of a value outside the heap.
    pub(crate) fn root(&self, value: Value) -> Value {
        if value.is_cell() {
            self.young_roots.borrow_mut().push(value);
        }
        value
    }

    /// The expression that threw the latest exception, or the place of a syntax error.
    pub fn thrown_at(&self) -> Option<(Rc<Source>, Span)> {
        self.thrown_at
            .borrow()
            .clone()
            .map(|(_, source, span)| (source, span))
    }

    /// For a limit that leaves no way to throw.
    pub(crate) fn abort(&self, vm: &mut Vm, message: &str) -> ! {
        vm.host().give_up(message);
        if let Some(observer) = &self.observer {
            observer.aborting(message);
        }
        std::process::exit(1)
    }
}

/// What a sampler's signal handler needs to walk the stack. It is valid while the [`Machine`] lives.
#[derive(Clone, Debug)]
pub struct SamplingView {
    /// Every address that generated code can have.
    pub code: Range<usize>,
    /// The stack on which scripts run.
    pub stack: Range<usize>,
    pub state: *const VmState,
}

/// A `Vm` that can run scripts, and the stack that they run on.
pub struct Machine {
    vm: Box<Vm>,
    jit: Rc<Jit>,
    stack: DefaultStack,
}

impl Machine {
    pub fn new(
        options: Options,
        host: Box<dyn Host>,
        observer: Option<Rc<dyn Observer>>,
    ) -> io::Result<Machine> {
        let stack = DefaultStack::new(whole_stack(options.observable))?;
        crate::exhaustion::watch_stack(stack.limit().get());
        let jit = Rc::new(Jit {
            options,
            code_options: options.code(),
            observer,
            stubs: OnceCell::new(),
            foreign: OnceCell::new(),
            code: RefCell::new(CodeSpace::new().map_err(io::Error::other)?),
            functions: RefCell::default(),
            scripts: Scripts::default(),
            ageing: RefCell::default(),
            caches: Caches::default(),
            young_roots: RefCell::default(),
            stop_filter: RefCell::default(),
            quiet: Default::default(),
            thunks: Default::default(),
            traps: Default::default(),
            drafts: Default::default(),
            stack: stack.limit().get()..stack.base().get(),
            limits: Limits::default(),
            clock: OnceCell::new(),
            paused: RefCell::default(),
            landing: RefCell::default(),
            statistics: crate::statistics::Statistics::new(options),
            writes: Writes::default(),
            recall: Default::default(),
            removed: Default::default(),
            osr_slots: RefCell::default(),
            padded_arguments: boundary::zeroed_words(usize::from(u16::MAX)),
            thrown_at: RefCell::default(),
        });
        let (compiled, mut stubs) = Stubs::generate(jit.code_options, &*jit);
        let foreign = options
            .recorded_isa
            .filter(|&isa| isa != Isa::HOST)
            .map(|isa| {
                let (foreign, compiled) = Foreign::new(&jit, isa);
                jit.foreign.get_or_init(|| foreign);
                compiled
            });
        stubs.place(
            jit.install(compiled, foreign, Embedded::default())
                .map_err(io::Error::other)?
                .address(),
        );
        let native_entry = jit.stubs.get_or_init(|| stubs).address(Stub::Native);

        let mut vm = Vm::new(options.heap, jit.clone(), native_entry, host)?;
        vm.executor_data = Rc::as_ptr(&jit) as *mut ();
        crate::patterns::watch(&mut vm, Rc::downgrade(&jit));
        jit.clock.get_or_init(|| boundary::Clock::of(&vm));
        jit.publish_limits(&mut vm);
        vm.state
            .guard_countdown
            .set(options.deopt_every.map_or(0, |every| every.get()));
        Ok(Machine { vm, jit, stack })
    }

    /// The only way to the `Vm`. The collector scans this stack alone, so no handle may be kept outside `work`.
    pub fn enter<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        corosensei::on_stack(&mut self.stack, || work(&mut self.vm))
    }

    pub fn interrupt(&self) -> Interrupt {
        Interrupt::new(&self.vm.state)
    }

    pub fn sampling_view(&self) -> SamplingView {
        SamplingView {
            code: self.jit.code.borrow().range(),
            stack: self.jit.stack.clone(),
            state: &self.vm.state,
        }
    }
}
