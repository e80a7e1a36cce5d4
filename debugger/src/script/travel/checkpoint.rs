//! Leaving checkpoints behind while the script runs, and being one.

use std::os::fd::AsFd;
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
const LONGEST_GAP: Duration = Duration::from_millis(1300);
/// What it costs to copy a page on a write, as measured in a virtual machine.
const FAULT_COST: Duration = Duration::from_micros(4);

/// When this process last left a checkpoint, or was one.
#[derive(Default)]
pub struct Pace {
    last: Usage,
    fork_cost: Duration,
}

impl Pace {
    pub fn has_run_for(&self, time: Duration) -> bool {
        family::usage().time >= self.last.time + time.max(2 * self.fork_cost)
    }

    pub fn is_due(&self) -> bool {
        let faults = (family::usage().faults - self.last.faults).min(u32::MAX.into());
        let cost = self.fork_cost + FAULT_COST * faults as u32;
        self.has_run_for((cost * THRIFT).clamp(SHORTEST_GAP, LONGEST_GAP))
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
        loop {
            let report = match log.next_order() {
                (Order::Spawn(job), Some(channel)) => {
                    family::sweep().for_each(drop);
                    match family::fork(channel.as_fd()).transpose() {
                        Some(forked) => Report::Spawned(forked.map_err(|error| error.to_string())),
                        None => {
                            log.change_channel(channel.into());
                            log.follow(&job, position);
                            self.last = Usage::default();
                            return *job;
                        }
                    }
                }
                (Order::Shed, _) => {
                    inspector.vm().shed_memory();
                    Report::Arrived
                }
                (Order::Reap(pid), _) => Report::Reaped(family::reap(pid)),
                _ => Report::Spawned(Err("too many files are open".to_owned())),
            };
            log.report(&report, None);
        }
    }
}
