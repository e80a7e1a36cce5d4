//! What can be chosen about a run.

use std::num::NonZeroU64;

use hotstep_codegen::CodeOptions;
use hotstep_records::Isa;
use hotstep_runtime::HeapOptions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tiering {
    /// Never optimize.
    Baseline,
    /// Optimize what is hot.
    #[default]
    Auto,
    /// Optimize every function at its first call, and again, speculating, after a few.
    Eager,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub tiering: Tiering,
    /// Compile stop sites and the clock, and keep every variable readable.
    pub observable: bool,
    /// Nothing will stop the script, so observable code needs no stop sites. The JIT decides as if it had them.
    pub omits_stops: bool,
    /// Code records hold their machine code and positions.
    pub details: bool,
    /// They hold their positions, even without `details`.
    pub positions: bool,
    /// Events tell of operations that leave the fast paths.
    pub slow_sites: bool,
    /// Code records hold comments.
    pub comments: bool,
    /// Most are left out after all, since few are read: see [`crate::Inspector::with_comments`].
    pub late_comments: bool,
    /// The ISA of the code in events, if not this machine's. It is for listings: addresses and exits are not the real ones.
    pub recorded_isa: Option<Isa>,
    /// Make every Nth guard that runs fail.
    pub deopt_every: Option<NonZeroU64>,
    /// Describe each deopt on standard error.
    pub trace_deopt: bool,
    /// Describe each call and return on standard error.
    pub trace_calls: bool,
    pub tuning: hotstep_optimizer::Tuning,
    /// At the end, say on standard error what each phase of the optimizer took.
    pub phase_stats: bool,
    /// Likewise, how often each slow path ran.
    pub slow_path_stats: bool,
    pub heap: HeapOptions,
}

impl Options {
    pub(crate) fn code(&self) -> CodeOptions {
        CodeOptions {
            isa: Isa::HOST,
            observable: self.observable,
            omits_stops: self.omits_stops,
            positions: self.details || self.positions,
            comments: self.comments,
            late_comments: self.late_comments,
            trace_calls: self.trace_calls,
            count_guards: self.deopt_every.is_some(),
        }
    }
}
