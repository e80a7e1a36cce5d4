//! Decides which transient sources and patterns a trace names, so that a run that makes them for ever stays flat.
//!
//! Each is named at its first mention (a sample, a compilation, a deopt) until many that were named have been freed.
//! From then on it takes 2 mentions, then 4, and so on. So what is hot gets its name at any point of a run, and the
//! number of dead names grows only with the logarithm of their heat.

use hotstep_bytecode::SourceId;
use hotstep_records::CodeId;
use rustc_hash::FxHashMap;

/// The name that stands for all code that was not admitted.
pub const SHORT_LIVED_CODE: &str = "(short-lived code)";

/// So many bytes of dead text double the mentions that it takes.
const STEP: usize = 8 << 20;
/// What a report keeps for a name however short its text, in bytes of text.
const OVERHEAD: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Candidate {
    Source(SourceId),
    Pattern(CodeId),
}

#[derive(Default)]
pub(crate) struct Admission {
    /// Of those that are alive.
    mentions: FxHashMap<Candidate, u64>,
    /// The weight of those that were named, and are dead.
    dead: usize,
}

impl Admission {
    /// Counts a mention of one that has no name yet.
    pub fn admits(&mut self, candidate: Candidate) -> bool {
        let mentions = self.mentions.entry(candidate).or_default();
        *mentions += 1;
        mentions.ilog2() as usize >= self.dead / STEP
    }

    /// `named` is its size, if the trace has it.
    pub fn bury(&mut self, candidate: Candidate, named: Option<usize>) {
        self.mentions.remove(&candidate);
        self.dead += named.map_or(0, |bytes| bytes + OVERHEAD);
    }
}
