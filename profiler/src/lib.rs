//! Sampling, symbols and reports.
//!
//! [`profile`] runs a script: `sampling` captures raw stacks, `stacks` completes and names them, and
//! `recorder` writes them to a trace among the engine's events. A [`Report`] is counted from the same
//! records, during the run or later from the trace, on any machine. A [`Profile`] adds what only
//! a trace can give, for the call tree, annotated code and each [`Export`].

mod address_map;
mod doctor;
mod excerpts;
mod export;
mod foreign;
mod inputs;
mod perf_files;
mod recorder;
mod report;
mod sampling;
mod session;
mod stacks;
mod symbols;

pub use doctor::doctor;
pub use export::Export;
pub use foreign::{Target, profile_other};
pub use hotstep_trace::ReadError;
pub use perf_files::PerfFiles;
pub use report::*;
pub use sampling::{SampleEvent, SampleSource};
pub use session::{Profiled, Settings, profile};
