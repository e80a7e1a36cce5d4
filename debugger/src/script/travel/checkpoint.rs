//! Leaving checkpoints behind while the script runs, and being one.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use hotstep_engine::Inspector;
use hotstep_replay::Position;

use super::log::Log;
use crate::process::channel::Channel;
use crate::process::family::{self, Pid, Usage};
use crate::time::protocol::{Job, Order, Report, Waiting};

/// The CPU time between two checkpoints is about this many times what one costs, within these bounds.
const THRIFT: u32 = 30;
const SHORTEST_GAP: Duration = Duration::from_millis(200);
const USUAL_GAP: Duration = Duration::from_millis(700);
/// For a run that writes all over a large heap, of which few checkpoints fit; and before the first, which a short run
/// would pay dearly for.
const LONGEST_GAP: Duration = Duration::from_millis(1300);
/// What it costs to copy a page on a write, as measured in a virtual machine.
const FAULT_COST: Duration = Duration::from_micros(4);

/// When this process last left a checkpoint, or was one.
#[derive(Default)]
pub struct Pace {
    last: Usage,
    fork_cost: Duration,
    has_waited: bool,
}

/// Tells for addresses within `all` whether most of their pages are this process's alone. Only those are worth
/// packing: another process keeps the rest in memory anyway.
fn own_pages(all: Range<usize>) -> Option<impl Fn(Range<usize>) -> bool> {
    /// In an entry of `/proc/PID/pagemap`.
    const EXCLUSIVE: u64 = 1 << 56;
    let size = rustix::param::page_size();
    let pages = move |it: Range<usize>| it.start / size..it.end.div_ceil(size);
    let all = pages(all);
    let mut entries = vec![[0; 8]; all.len()];
    let map = File::open("/proc/self/pagemap").ok()?;
    (map.read_exact_at(entries.as_flattened_mut(), 8 * all.start as u64)).ok()?;
    Some(move |addresses| {
        let is_own = |page: &usize| u64::from_ne_bytes(entries[page - all.start]) & EXCLUSIVE != 0;
        let pages = pages(addresses);
        2 * pages.clone().filter(is_own).count() >= pages.len()
    })
}

impl Pace {
    pub fn has_run_for(&self, time: Duration) -> bool {
        family::usage().time >= self.last.time + time.max(2 * self.fork_cost)
    }

    pub fn is_due(&self) -> bool {
        let faults = (family::usage().faults - self.last.faults).min(u32::MAX.into());
        let cost = self.fork_cost + FAULT_COST * faults as u32;
        let longest = match self.has_waited {
            true => (cost * THRIFT / 2).clamp(USUAL_GAP, LONGEST_GAP),
            false => LONGEST_GAP,
        };
        self.has_run_for((cost * THRIFT).clamp(SHORTEST_GAP, longest))
    }

    fn waiting(&self, pid: Pid, tick: u64) -> Waiting {
        let usage = family::usage();
        let faulted = (usage.faults - self.last.faults) * rustix::param::page_size() as u64;
        // A page that is given back and used again faults again.
        let copied_bytes = faulted.min(usage.peak_bytes);
        Waiting {
            pid,
            tick,
            copied_bytes,
        }
    }

    /// Forks a checkpoint. This returns a second time, and more, in each copy of that which is given a job.
    pub fn leave_checkpoint(&mut self, log: &Log, inspector: &mut Inspector) -> Option<Job> {
        family::sweep().for_each(drop);
        let (position, before) = (log.position(), family::usage());
        self.has_waited |= before.time >= LONGEST_GAP;
        // Without a checkpoint, going back only takes longer.
        let (near, far) = Channel::pair().ok()?;
        let Some(pid) = family::fork(far.as_fd()).ok()? else {
            drop(near);
            log.change_channel(far);
            return Some(self.wait(log, inspector, position));
        };
        log.report(
            &Report::Checkpoint(self.waiting(pid, inspector.clock())),
            Some(near.as_fd()),
        );
        self.last = family::usage();
        self.fork_cost = self.last.time - before.time;
        None
    }

    /// As [`Pace::leave_checkpoint`], but this process is the checkpoint.
    pub fn become_checkpoint(&mut self, log: &Log, inspector: &mut Inspector) -> Job {
        let (position, pid) = (log.position(), Pid(std::process::id() as i32));
        log.report(
            &Report::Prepared(self.waiting(pid, inspector.clock())),
            None,
        );
        self.wait(log, inspector, position)
    }

    fn wait(&mut self, log: &Log, inspector: &mut Inspector, position: Position) -> Job {
        family::set_timer(Duration::ZERO);
        // The reader of a pipe must see its end when the script closes it.
        drop(log.shared.system.borrow_mut().take_files());
        let mut heap = inspector.vm().sleep();
        loop {
            let report = match log.next_order() {
                (Order::Spawn(job), Some(channel)) => {
                    family::sweep().for_each(drop);
                    match family::fork(channel.as_fd()).transpose() {
                        Some(forked) => Report::Spawned(forked.map_err(|error| error.to_string())),
                        None => {
                            log.change_channel(channel.into());
                            drop(heap);
                            log.follow(&job, position);
                            (self.last, self.has_waited) = (Usage::default(), true);
                            return *job;
                        }
                    }
                }
                (Order::Shed, _) => {
                    if let Some(is_own) = own_pages(heap.shed()) {
                        heap.pack(is_own);
                    }
                    Report::Arrived
                }
                (Order::Reap(pid), _) => Report::Reaped(family::reap(pid)),
                _ => Report::Spawned(Err("too many files are open".to_owned())),
            };
            log.report(&report, None);
        }
    }
}
