//! Running compiled code: tiers, slow paths, unwinding, deoptimization and the frame reader.
//!
//! This crate joins the compilers, which never touch the heap, to the runtime, which knows no compiler. It knows no
//! debugger, profiler or terminal: those are [`Observer`]s.

#![deny(unsafe_code)]

mod boundary;
mod caches;
mod code;
mod deopt;
mod executor;
mod foreign;
mod function;
mod inspector;
mod jit;
mod landing;
mod modules;
mod observer;
mod options;
mod reader;
mod roots;
mod scripts;
mod slow;
mod snapshot;
mod stack;
mod stack_text;
mod stops;
mod tiering;
mod trace_calls;
mod unwind;

pub use boundary::Interrupt;
pub use inspector::{FrameSlot, Inspector, SlotKind};
pub use jit::{Jit, Machine, SamplingView};
pub use modules::Loaded;
pub use observer::Observer;
pub use options::{Options, Tiering};
pub use reader::{Location, VirtualFrame};
pub use stops::{StopFilter, StopPoint};
