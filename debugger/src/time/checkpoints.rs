//! The copies of the script's process that wait at earlier points of the run, and the memory that they may take.
//!
//! They are dense near the present and evenly spread far from it, since a jump costs the time from the one before.

use super::annals::Annals;
use super::protocol::{Order, Report, Waiting};
use crate::process::channel::Channel;
use crate::process::family::Pid;

const MOST: usize = 96;
/// Within this many microseconds of the present, a gap weighs more the nearer it is.
const NEAR: u64 = 2_000_000;

/// A process, which ends when its channel does.
pub struct Copy {
    pub pid: Pid,
    pub channel: Channel,
}

pub struct Checkpoint {
    pub copy: Copy,
    pub tick: u64,
    has_shed: bool,
}

pub struct Checkpoints {
    /// By tick.
    all: Vec<Checkpoint>,
    budget: u64,
    /// At least what they take: the last measure, and what has been copied since.
    bytes: u64,
}

/// A line of `/proc/PID/smaps_rollup`, in bytes.
fn memory(Pid(pid): Pid, field: &str) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

impl Checkpoints {
    pub fn new(budget: u64) -> Checkpoints {
        Checkpoints {
            all: Vec::new(),
            budget,
            bytes: 0,
        }
    }

    /// The latest from which every moment of `tick` is still to come.
    pub fn before(&self, tick: u64) -> Option<u64> {
        let earlier = self.all.partition_point(|it| it.tick < tick);
        self.all[..earlier].last().map(|it| it.tick)
    }

    pub fn at(&mut self, tick: u64) -> Option<&mut Copy> {
        let found = self.all.iter_mut().find(|it| it.tick == tick);
        found.map(|it| &mut it.copy)
    }

    pub fn of(&mut self, pid: Pid) -> Option<&mut Copy> {
        let mut copies = self.all.iter_mut().map(|it| &mut it.copy);
        copies.find(|it| it.pid == pid)
    }

    pub fn retain(&mut self, keeps: impl Fn(u64) -> bool) {
        let dropped = self.all.extract_if(.., |it| !keeps(it.tick));
        dropped.for_each(|it| it.copy.channel.hang_up());
    }

    /// Adds one at the present, where `running` is, and drops others until all fit. It replaces one of the same tick.
    pub fn add(&mut self, waiting: Waiting, channel: Channel, running: Pid, annals: &Annals) {
        let Waiting { pid, tick, .. } = waiting;
        self.retain(|other| other != tick);
        let (index, copy) = (
            self.all.partition_point(|it| it.tick < tick),
            Copy { pid, channel },
        );
        self.all.insert(
            index,
            Checkpoint {
                copy,
                tick,
                has_shed: false,
            },
        );
        self.bytes += waiting.copied_bytes;
        // The new one shares all with the running script now, but will come to cost about as much as the last.
        let mut room = self.budget.saturating_sub(waiting.copied_bytes);
        let has_shed = self.all.iter().any(|it| it.has_shed);
        if self.bytes > room && !has_shed {
            self.bytes = self.measure(running).unwrap_or(self.bytes);
        }
        if self.bytes > room || has_shed {
            self.shed();
            let held = memory(pid, "Anonymous:").unwrap_or(u64::MAX);
            room = self.budget.saturating_sub(waiting.copied_bytes.min(held));
            if self.bytes > room {
                self.bytes = self.measure(running).unwrap_or(self.bytes);
            }
        }
        while self.all.len() > MOST || self.bytes > room {
            let Some(victim) = self.least_useful(tick, annals) else {
                break;
            };
            let own = memory(self.all[victim].copy.pid, "Private_Dirty:");
            self.bytes =
                (self.bytes).saturating_sub(own.unwrap_or(self.bytes / self.all.len() as u64));
            self.all.remove(victim).copy.channel.hang_up();
        }
    }

    /// Most of what a checkpoint has to itself is garbage. Collecting it takes time, so that waits for the need.
    fn shed(&mut self) {
        for checkpoint in self.all.iter_mut().filter(|it| !it.has_shed) {
            let channel = &mut checkpoint.copy.channel;
            checkpoint.has_shed =
                channel.send(&Order::Shed, None).is_ok() && channel.receive::<Report>().is_some();
        }
    }

    /// What they take beyond the memory that `running` needs anyway.
    fn measure(&self, running: Pid) -> Option<u64> {
        let pids = self
            .all
            .iter()
            .map(|it| it.copy.pid)
            .filter(|&it| it != running);
        let together: Option<u64> = pids.chain([running]).map(|pid| memory(pid, "Pss:")).sum();
        Some(together?.saturating_sub(memory(running, "Rss:")?))
    }

    /// The one whose loss leaves the gap that matters least. It is never that at `now`.
    fn least_useful(&self, now: u64, annals: &Annals) -> Option<usize> {
        let time = |index: usize| Some(annals.time_at(self.all.get(index)?.tick));
        let weight = |index: usize| {
            let before = index.checked_sub(1).and_then(time).unwrap_or(0);
            let after = time(index + 1).unwrap_or_else(|| annals.time_at(annals.frontier.tick));
            let distance = time(index).unwrap_or(0).abs_diff(annals.time_at(now));
            after.saturating_sub(before) as f64 / distance.clamp(1, NEAR) as f64
        };
        let others = (0..self.all.len()).filter(|&index| self.all[index].tick != now);
        others.min_by(|&a, &b| weight(a).total_cmp(&weight(b)))
    }
}
