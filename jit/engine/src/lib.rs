//! The JavaScript engine, assembled, with the part of node that it offers.
//!
//! ```no_run
//! use hotstep_engine::{Engine, Options, Program, SystemHost};
//!
//! let program = Program::new("script.js".as_ref(), &[])?;
//! let mut engine = Engine::new(Options::default(), Box::new(SystemHost::new(&program)), None)?;
//! std::process::exit(engine.run(&program));
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod esm;
mod host;
mod node;
mod program;
mod uncaught;

use std::io;
use std::rc::Rc;

pub use host::SystemHost;
pub use hotstep_builtins::{inspect, inspect_briefly};
use hotstep_exec::Machine;
pub use hotstep_exec::{Allocator, Pass, Tuning};
pub use hotstep_exec::{
    Binding, Completion, Declaration, Formula, FrameSlot, Gate, Halt, Inspector, Interrupt,
    Location, Member, Observer, Options, Original, Register, SamplingView, SlotKind, StopFilter,
    StopPoint, Suspendable, Tiering, Variables, Vigil, VirtualFrame,
};
pub use hotstep_layout::CellKind;
pub use hotstep_runtime::{
    Asker, Fact, Fd, FileRequest, HeapOptions, Host, HostError, ModuleFormat, Outlook, Reply,
    Request, Rooted, Shortage, Stream, Target, Value, ValueExt, Vm,
};

pub use program::Program;

pub struct Engine {
    machine: Machine,
}

impl Engine {
    /// Fails only if the system refuses memory.
    pub fn new(
        options: Options,
        host: Box<dyn Host>,
        observer: Option<Rc<dyn Observer>>,
    ) -> io::Result<Engine> {
        let mut machine = Machine::new(options, host, observer)?;
        machine.enter(|vm| {
            hotstep_builtins::install(vm);
            node::install(vm);
        });
        Ok(Engine { machine })
    }

    /// Runs a file as node would, and gives the exit status. An uncaught exception is reported through the host.
    pub fn run(&mut self, program: &Program) -> i32 {
        self.machine.enter(|vm| {
            vm.consult_host();
            let status = node::run(vm, program.path());
            hotstep_exec::Jit::of(vm).report_end(vm, status);
            status
        })
    }

    pub fn interrupt(&self) -> Interrupt {
        self.machine.interrupt()
    }

    /// `meter` is told of bytes as they are allocated, and must not touch the engine.
    pub fn meter_allocations(&mut self, meter: fn(usize)) {
        self.machine.enter(|vm| vm.meter_allocations(meter));
    }

    pub fn sampling_view(&self) -> SamplingView {
        self.machine.sampling_view()
    }
}
