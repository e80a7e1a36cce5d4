//! The events that can be sampled or counted, and the counters that each takes.

use perf_event::Builder;
use perf_event::events::{Dynamic, Hardware, Software};
use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleEvent {
    Cycles,
    Instructions,
    CacheMisses,
    BranchMisses,
    PageFaults,
}

impl SampleEvent {
    pub const ALL: [SampleEvent; 5] = [
        Self::Cycles,
        Self::Instructions,
        Self::CacheMisses,
        Self::BranchMisses,
        Self::PageFaults,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::CacheMisses => "cache-misses",
            Self::BranchMisses => "branch-misses",
            Self::PageFaults => "page-faults",
        }
    }

    /// How many events a sample stands for. At a rate, samples would follow time and not the event.
    /// Each is prime, so as not to keep step with a loop.
    pub(super) fn period(self) -> Option<u64> {
        match self {
            Self::Cycles => None,
            Self::Instructions => Some(2_000_003),
            Self::CacheMisses | Self::BranchMisses => Some(10_007),
            Self::PageFaults => Some(13),
        }
    }

    /// One for each kind of core, since each counts only while the thread is on its own kind.
    pub(super) fn builders(self) -> Vec<Builder<'static>> {
        let (generic, arm_name, other_name) = match self {
            Self::Cycles => (Hardware::CPU_CYCLES, "cpu_cycles", "cpu-cycles"),
            Self::Instructions => (Hardware::INSTRUCTIONS, "inst_retired", self.name()),
            Self::CacheMisses => (Hardware::CACHE_MISSES, "l1d_cache_refill", self.name()),
            Self::BranchMisses => (Hardware::BRANCH_MISSES, "br_mis_pred", self.name()),
            Self::PageFaults => return vec![Builder::new(Software::PAGE_FAULTS)],
        };
        let event_of = |pmu: &Path| {
            let mut builder = Dynamic::builder(pmu).ok()?;
            [arm_name, other_name]
                .iter()
                .find(|name| builder.event(name).is_ok())?;
            builder.build().ok()
        };
        let devices = fs::read_dir("/sys/bus/event_source/devices")
            .into_iter()
            .flatten()
            .flatten();
        let cores = devices
            .map(|device| device.path())
            .filter(|pmu| pmu.join("cpus").exists());
        let clusters: Vec<Dynamic> = cores.filter_map(|pmu| event_of(&pmu)).collect();
        match clusters.len() {
            0 | 1 => vec![Builder::new(generic)],
            _ => clusters.into_iter().map(Builder::new).collect(),
        }
    }
}
