//! Running compiled code: tiers, slow paths, unwinding, deoptimization and the frame reader.
//!
//! This crate joins the compilers, which never touch the heap, to the runtime, which knows no compiler. It knows no
//! debugger, profiler or terminal: those are [`Observer`]s.

#![deny(unsafe_code)]

mod bindings;
mod boundary;
mod caches;
mod code;
mod coroutines;
mod declarations;
mod deopt;
mod evaluate;
mod executor;
mod exhaustion;
mod explain;
mod fingerprint;
mod foreign;
mod function;
mod inspector;
mod instruction;
mod interrupts;
mod jit;
mod landing;
mod members;
mod modules;
mod observer;
mod options;
mod originals;
mod patterns;
mod quiet;
mod reader;
mod recall;
mod reclaim;
mod removed;
mod roots;
mod scripts;
mod slow;
mod slow_sites;
mod snapshot;
mod stack;
mod stack_text;
mod statistics;
mod stops;
mod study;
mod thunks;
mod tiering;
mod trace_calls;
mod trap_handler;
mod traps;
mod unwind;
mod writes;

pub use bindings::{Binding, Vigil};
pub use boundary::Interrupt;
pub use coroutines::Suspendable;
pub use declarations::Declaration;
pub use evaluate::Completion;
pub use exhaustion::Allocator;
pub use fingerprint::Variables;
pub use hotstep_frontend::{is_typescript, strip_types};
pub use hotstep_optimizer::{Pass, Tuning};
pub use inspector::{FrameSlot, Inspector, Register, SlotKind};
pub use jit::{Jit, Machine, SamplingView};
pub use members::Member;
pub use modules::Loaded;
pub use observer::Observer;
pub use options::{Options, Tiering};
pub use originals::Original;
pub use quiet::{Formula, Halt};
pub use reader::{Location, VirtualFrame};
pub use stops::{StopFilter, StopPoint};
pub use study::SiteReport;
pub use thunks::Gate;
