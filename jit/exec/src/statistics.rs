//! Optional counts of where the engine's own time goes. Nothing that a run does depends on them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use hotstep_bytecode::BytecodeOffset;
use hotstep_codegen::Generic;
use hotstep_feedback::Site;
use hotstep_optimizer::PhaseStats;
use hotstep_runtime::Vm;

use crate::reader::describe_place;
use crate::{Jit, Options};

const LISTED_SITES: usize = 20;

pub(crate) struct Statistics {
    pub phases: Option<RefCell<PhaseStats>>,
    /// By site: its function's place in the executor's table, and its offset.
    slow_paths: Option<RefCell<BTreeMap<(u32, BytecodeOffset), u64>>>,
}

impl Statistics {
    pub fn new(options: Options) -> Statistics {
        Statistics {
            phases: options.phase_stats.then(RefCell::default),
            slow_paths: options.slow_path_stats.then(RefCell::default),
        }
    }
}

#[inline]
pub(crate) fn count_slow_path<'s>(vm: &Vm, site: &'s Site) -> &'s Site {
    #[cold]
    fn count(counts: &RefCell<BTreeMap<(u32, BytecodeOffset), u64>>, site: &Site) {
        let mut counts = counts.borrow_mut();
        *counts.entry((site.owner, site.offset)).or_default() += 1;
    }
    if let Some(counts) = &Jit::of(vm).statistics.slow_paths {
        count(counts, site);
    }
    site
}

impl Jit {
    pub(crate) fn print_statistics(&self, vm: &mut Vm) {
        let mut lines = Vec::new();
        if let Some(phases) = &self.statistics.phases {
            lines.extend(phases.borrow().to_string().lines().map(str::to_owned));
        }
        if let Some(counts) = &self.statistics.slow_paths {
            let (mut by_path, mut sites) = (BTreeMap::<_, u64>::new(), Vec::new());
            for (&(owner, offset), &count) in counts.borrow().iter() {
                let function = self.function(owner);
                let generic = Generic::of(function.bytecode().op(offset));
                let path = generic.map_or("Call", |generic| generic.path.name());
                *by_path.entry(path).or_default() += count;
                sites.push((count, path, function, offset));
            }
            let mut by_path = Vec::from_iter(by_path);
            by_path.sort_by_key(|&(_, count)| Reverse(count));
            sites.sort_by_key(|site| Reverse(site.0));
            lines.push(format!("{:>12}  slow path", "runs"));
            lines.extend(
                by_path
                    .iter()
                    .map(|(path, count)| format!("{count:>12}  {path}")),
            );
            lines.push(format!("{:>12}  busiest sites", "runs"));
            for (count, path, function, offset) in sites.iter().take(LISTED_SITES) {
                let span = function.bytecode().span(*offset);
                let place = describe_place(&function.script().source, span);
                let name = &function.header().display_name;
                lines.push(format!("{count:>12}  {path} in {name} ({place})"));
            }
        }
        (lines.iter()).for_each(|line| crate::trace_calls::print(vm, line));
    }
}
