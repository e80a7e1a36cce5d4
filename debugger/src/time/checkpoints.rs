//! The copies of the script's process that wait at earlier points of the run, and the memory that they may take.
//!
//! They are dense near the present and evenly spread far from it, since a jump costs the time from the one before.

use std::os::fd::AsFd;
use std::time::Duration;

use super::annals::Annals;
use super::protocol::{Order, Report, Waiting};
use crate::process;
use crate::process::channel::Channel;
use crate::process::family::Pid;

const MOST: usize = 96;
/// Within this many microseconds of the present, a gap weighs more the nearer it is.
const NEAR: u64 = 2_000_000;
/// A checkpoint this near is about to be used, and shares most of its memory with the running script.
const AT_HAND: u64 = 100_000;

/// A process, which ends when its channel does.
pub struct Copy {
    pub pid: Pid,
    pub channel: Channel,
}

impl Copy {
    fn has_answered(&self) -> bool {
        process::readable([Some(self.channel.as_fd())], Some(Duration::ZERO)) == [true]
    }
}

pub struct Checkpoint {
    pub copy: Copy,
    pub tick: u64,
    bulk: Bulk,
}

#[derive(Clone, Copy, PartialEq)]
enum Bulk {
    /// It may have garbage, or pages of its own that are not packed.
    Whole,
    /// It has been told to shed, and has not answered yet.
    Shedding,
    Shed,
}

impl Checkpoint {
    fn settle(&mut self) -> &mut Copy {
        if self.bulk == Bulk::Shedding {
            // One that has died is found out when it is needed.
            self.copy.channel.receive::<Report>();
            self.bulk = Bulk::Shed;
        }
        &mut self.copy
    }
}

pub struct Checkpoints {
    /// By tick.
    all: Vec<Checkpoint>,
    budget: u64,
    /// At least what they take: the last measure, and what has been copied since.
    bytes: u64,
    /// Shedding takes time, so it begins only once half the budget is used.
    is_short: bool,
    /// Shedding has not been enough.
    is_full: bool,
}

/// A line of `/proc/PID/smaps_rollup`, in bytes.
fn memory(Pid(pid): Pid, field: &str) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

fn is_at_hand(tick: u64, now: u64, annals: &Annals) -> bool {
    annals.time_at(tick).abs_diff(annals.time_at(now)) <= AT_HAND
}

impl Checkpoints {
    pub fn new(budget: u64) -> Checkpoints {
        Checkpoints {
            all: Vec::new(),
            budget,
            bytes: 0,
            is_short: false,
            is_full: false,
        }
    }

    /// The latest from which every moment of `tick` is still to come.
    pub fn before(&self, tick: u64) -> Option<u64> {
        let earlier = self.all.partition_point(|it| it.tick < tick);
        self.all[..earlier].last().map(|it| it.tick)
    }

    pub fn at(&mut self, tick: u64) -> Option<&mut Copy> {
        let found = self.all.iter_mut().find(|it| it.tick == tick);
        found.map(Checkpoint::settle)
    }

    pub fn of(&mut self, pid: Pid) -> Option<&mut Copy> {
        let found = self.all.iter_mut().find(|it| it.copy.pid == pid);
        found.map(Checkpoint::settle)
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
                bulk: Bulk::Whole,
            },
        );
        self.bytes += waiting.copied_bytes;
        // The new one shares all with the running script now, but will come to cost about as much as the last.
        let held = || memory(pid, "Anonymous:").unwrap_or(u64::MAX);
        let mut room = self.budget.saturating_sub(waiting.copied_bytes);
        if !self.is_short && self.bytes > room / 2 {
            self.bytes = self.measure(running).unwrap_or(self.bytes);
            self.is_short = self.bytes > room / 2;
        }
        // One that is about to be dropped anyway need not shed first.
        if self.is_full
            && let Some(victim) = self.least_useful(tick, annals)
            && self.all[victim].bulk == Bulk::Whole
            && !is_at_hand(self.all[victim].tick, tick, annals)
        {
            self.remove(victim);
        }
        if self.is_short {
            self.shed(tick, annals);
        }
        if self.bytes > room {
            room = self.budget.saturating_sub(waiting.copied_bytes.min(held()));
            self.bytes = self.measure(running).unwrap_or(self.bytes);
        }
        if self.bytes > room && self.all.iter().any(|it| it.bulk == Bulk::Shedding) {
            self.all.iter_mut().for_each(|it| _ = it.settle());
            self.bytes = self.measure(running).unwrap_or(self.bytes);
        }
        self.is_full = self.bytes > room || self.is_full && self.bytes > room / 2;
        while self.all.len() > MOST || self.bytes > room {
            let Some(victim) = self.least_useful(tick, annals) else {
                break;
            };
            self.remove(victim);
        }
    }

    fn remove(&mut self, victim: usize) {
        let own = memory(self.all[victim].copy.pid, "Private_Dirty:");
        self.bytes = (self.bytes).saturating_sub(own.unwrap_or(self.bytes / self.all.len() as u64));
        self.all.remove(victim).copy.channel.hang_up();
        // What it shared with a neighbour may now be that one's alone.
        let neighbours = self
            .all
            .iter_mut()
            .take(victim + 1)
            .skip(victim.saturating_sub(1));
        for neighbour in neighbours.filter(|it| it.bulk == Bulk::Shed) {
            neighbour.bulk = Bulk::Whole;
        }
    }

    /// What a checkpoint has to itself is garbage, or packs well. Nobody waits for that to be done.
    fn shed(&mut self, now: u64, annals: &Annals) {
        for it in &mut self.all {
            if it.bulk == Bulk::Shedding && it.copy.has_answered() {
                it.settle();
            }
            if it.bulk == Bulk::Whole
                && !is_at_hand(it.tick, now, annals)
                && it.copy.channel.send(&Order::Shed, None).is_ok()
            {
                it.bulk = Bulk::Shedding;
            }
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
