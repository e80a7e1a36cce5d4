//! Sampling, symbols and reports.
//!
//! [`profile`] runs a script: `sampling` captures raw stacks, `stacks` completes and names them, and
//! `recorder` writes them to a trace among the engine's events. A [`Report`] is counted from the same
//! records, during the run or later from the trace, on any machine.

mod address_map;
mod recorder;
mod report;
mod sampling;
mod session;
mod stacks;
mod symbols;

pub use report::{Area, AreaRow, DeoptRow, FunctionRow, LineRow, NativeRow, Report, printable};
pub use sampling::SampleSource;
pub use session::{Profiled, Settings, profile};
