//! Taking samples: a source raises a signal, whose handler walks the stack into a buffer.
//!
//! Signals belong to the process, so it can take one profile at a time, on its only thread.

mod buffer;
mod events;
pub(crate) mod signals;
mod source;
pub(crate) mod totals;
mod walker;

pub(crate) use buffer::RawSample;
pub use events::SampleEvent;
pub use source::SampleSource;
pub(crate) use source::{Trigger, build, explain, kernel_setting};

use hotstep_runtime::{Activity, FunctionTemplate};

/// Starts the signals: from `event` if it works, else from `best` or the first source after it that does.
pub(crate) fn start(
    best: SampleSource,
    event: Option<SampleEvent>,
    rate: u32,
) -> std::io::Result<Trigger> {
    signals::install_sampling();
    signals::install_endings();
    Trigger::start(best, event, rate)
}

/// The name of the source whose samples stand for memory.
pub(crate) const ALLOCATED_BYTES: &str = "allocated bytes";

pub(crate) fn start_for_allocations() -> Trigger {
    signals::install_sampling();
    signals::install_endings();
    Trigger::of_allocations()
}

/// The name of the builtin that a sample's activity stands for.
///
/// # Safety
///
/// `activity` is none of the constants, and the engine that it was read from is still alive.
pub(crate) unsafe fn builtin_name(activity: Activity) -> String {
    // SAFETY: any other activity is the address of a template, which lives as long as its engine.
    let template = unsafe { &*std::ptr::with_exposed_provenance::<FunctionTemplate>(activity.0) };
    template.name.to_string()
}
