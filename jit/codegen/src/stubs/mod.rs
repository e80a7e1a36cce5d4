//! The routines that all compiled code shares. They are emitted once, as one piece of code, when an engine starts.

mod boundary;
mod calls;
mod intrinsics;
mod properties;

use hotstep_layout::Intrinsic;
use hotstep_masm::Label;
use hotstep_records::{CodeKind, CodeOffset};

pub use self::boundary::SavedRegisters;
pub use self::properties::{SHARED_CASES, shared_case_index};
use crate::{
    CodeOptions, Compiled, Emitter, Helper, MathFunction, Preserving, SlowPath, Stub, Tables,
    emit_code,
};

/// Anything that has an entry among the stubs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    SlowPath(SlowPath),
    Helper(Helper),
    Preserving(Preserving),
    Math(MathFunction),
    Stub(Stub),
}

macro_rules! routine_from {
    ($($variant:ident($kind:ty)),*) => {$(
        impl From<$kind> for Routine {
            fn from(routine: $kind) -> Routine {
                Routine::$variant(routine)
            }
        }
    )*};
}

routine_from!(
    SlowPath(SlowPath),
    Helper(Helper),
    Preserving(Preserving),
    Math(MathFunction),
    Stub(Stub)
);

impl Routine {
    const HELPERS: usize = SlowPath::ALL.len();
    const PRESERVING: usize = Self::HELPERS + Helper::ALL.len();
    const MATH: usize = Self::PRESERVING + Preserving::ALL.len();
    const STUBS: usize = Self::MATH + MathFunction::ALL.len();
    const COUNT: usize = Self::STUBS + Stub::ALL.len();

    fn index(self) -> usize {
        match self {
            Routine::SlowPath(path) => path as usize,
            Routine::Helper(helper) => Self::HELPERS + helper as usize,
            Routine::Preserving(routine) => Self::PRESERVING + routine as usize,
            Routine::Math(function) => Self::MATH + function as usize,
            Routine::Stub(stub) => Self::STUBS + stub as usize,
        }
    }
}

/// The Rust that stubs call on their own account. Each takes the VM first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// The registers of a call `→` its result.
    CallNative,
    /// callee: gives its template an entry.
    Compile,
    /// Throws on stack overflow; otherwise handles the interrupt.
    EntryGuard,
    /// The registers of a call, with the site for `new.target`: records the callee, or throws.
    CallMiss,
    /// Leaves a landing in `VmState::transfer`: the address and length of a stack image, and where it goes.
    /// The image starts with [`SavedRegisters`] and the record of the frame that holds them.
    Deopt,
    /// Likewise.
    Unwind,
    /// The image is in place, and its registers are about to be loaded.
    Landed,
}

/// The addresses that stubs are made with.
pub trait Linkage {
    fn slow_path(&self, path: SlowPath) -> usize;
    fn helper(&self, helper: Helper) -> usize;
    fn preserving(&self, routine: Preserving) -> usize;
    fn math(&self, function: MathFunction) -> usize;
    fn service(&self, service: Service) -> usize;
    /// Room for as many values as a function can have parameters.
    fn padded_arguments(&self) -> usize;
    /// The tables of [`SHARED_CASES`] cases that megamorphic loads and stores use.
    fn shared_cases(&self, stores: bool) -> usize;
}

/// Where each routine is.
#[derive(Clone, Debug)]
pub struct Stubs {
    base: usize,
    offsets: [u32; Routine::COUNT],
    intrinsics: Vec<(Intrinsic, u32)>,
}

/// All at address zero: enough to emit code that will not run.
impl Default for Stubs {
    fn default() -> Stubs {
        Stubs {
            base: 0,
            offsets: [0; Routine::COUNT],
            intrinsics: Vec::new(),
        }
    }
}

impl Stubs {
    /// The code refers to no address of its own. Once it is installed, tell [`Stubs::place`] where.
    pub fn generate(options: CodeOptions, linkage: &dyn Linkage) -> (Compiled, Stubs) {
        emit_code(options, &Stubs::default(), |e| {
            let labels = std::array::from_fn(|_| e.new_label());
            let mut writer = StubWriter {
                e,
                linkage,
                labels,
                stubs: Stubs::default(),
                names: Vec::new(),
            };
            writer.boundary_stubs();
            writer.call_stubs();
            writer.property_stubs();
            writer.intrinsic_stubs();
            writer.e.emit_out_of_line();
            (
                Tables {
                    frame_size: 0,
                    frames: Vec::new(),
                    kind: CodeKind::Stubs(writer.names),
                },
                writer.stubs,
            )
        })
    }

    pub fn place(&mut self, base: usize) {
        self.base = base;
    }

    pub fn address(&self, routine: impl Into<Routine>) -> usize {
        self.base + self.offsets[routine.into().index()] as usize
    }

    /// An entry that does a builtin's usual case without leaving generated code, if it has one.
    pub fn intrinsic_entry(&self, intrinsic: Intrinsic) -> Option<usize> {
        let (_, offset) = self
            .intrinsics
            .iter()
            .find(|&&(known, _)| known == intrinsic)?;
        Some(self.base + *offset as usize)
    }
}

struct StubWriter<'w, 'm, 'a> {
    e: &'w mut Emitter<'m, 'a>,
    linkage: &'w dyn Linkage,
    labels: [Label; Routine::COUNT],
    stubs: Stubs,
    names: Vec<(CodeOffset, String)>,
}

impl StubWriter<'_, '_, '_> {
    fn label(&self, routine: impl Into<Routine>) -> Label {
        self.labels[routine.into().index()]
    }

    /// Ends the stub before, and starts one that has no frame yet.
    fn start(&mut self, name: String) -> u32 {
        self.e.emit_out_of_line();
        self.e.align(16);
        self.e.set_unwind_rule(hotstep_masm::UnwindRule::NoFrame);
        self.names.push((self.e.offset(), name));
        self.e.offset().0
    }

    fn begin(&mut self, routine: impl Into<Routine>, name: &str) {
        let routine = routine.into();
        self.stubs.offsets[routine.index()] = self.start(name.to_owned());
        self.e.bind(self.labels[routine.index()]);
    }
}
