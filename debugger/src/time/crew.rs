//! Starting copies of the script's process, listening to them, and putting one in the place of another.

use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use super::checkpoints::{Checkpoints, Copy};
use super::protocol::{Errand, Job, Order, Report};
use super::{Director, Runner};
use crate::process::channel::Channel;
use crate::process::{self, family, signals};
use crate::script::{self, SavedPlan};

/// An interrupt ends a wait at once, unless it came just before the wait began.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// The tick of a checkpoint, or `None` for the beginning of the run.
pub type Base = Option<u64>;

fn cannot_fork(error: impl std::fmt::Display) -> String {
    format!("cannot copy the script's process: {error}")
}

impl Director {
    pub fn job(&self, errand: Errand, plan: Option<&SavedPlan>, after: u64) -> Job {
        Job {
            errand,
            after,
            plan: plan.cloned(),
            command_number: signals::command_number(),
            edits: self.annals.edits.clone(),
            has_branched: self.has_branched,
        }
    }

    pub fn spawn(&mut self, mut base: Base, job: Job) -> Result<Runner, String> {
        self.ended.clear();
        self.ended.extend(family::sweep());
        let (near, far) = Channel::pair().map_err(cannot_fork)?;
        while let Some(tick) = base {
            if let Some(checkpoint) = self.checkpoints.at(tick) {
                let order = Order::Spawn(Box::new(job.clone()));
                let sent = checkpoint.channel.send(&order, Some(far.as_fd()));
                if let (Ok(()), Some(Report::Spawned(pid))) = (sent, checkpoint.channel.receive()) {
                    let copy = Copy {
                        pid: pid.map_err(cannot_fork)?,
                        channel: near,
                    };
                    let parent = Some(checkpoint.pid);
                    return Ok(Runner { copy, parent });
                }
            }
            // It has been dropped, or killed. An earlier one only takes longer.
            self.checkpoints.retain(|other| other != tick);
            base = self.checkpoints.before(tick);
        }
        match family::fork(far.as_fd()).map_err(cannot_fork)? {
            Some(pid) => Ok(Runner {
                copy: Copy { pid, channel: near },
                parent: None,
            }),
            None => {
                // The other copies must see the end of their channels when the director closes them.
                (self.checkpoints, self.visible, self.files) = (Checkpoints::new(0), None, None);
                drop(near);
                script::serve(Rc::clone(&self.shared), far, job)
            }
        }
    }

    /// The next report that is not a checkpoint or news. Only an errand `is_interruptible`.
    pub fn listen(
        &mut self,
        runner: &mut Runner,
        is_interruptible: bool,
    ) -> Result<Report, Option<String>> {
        let Copy { pid, channel } = &mut runner.copy;
        loop {
            if is_interruptible && signals::is_interrupted() {
                return Err(Some("it was interrupted".to_owned()));
            }
            match channel.take() {
                Some(Report::Checkpoint(waiting)) => {
                    self.ended.clear();
                    self.ended.extend(family::sweep());
                    if let Some(file) = channel.take_file() {
                        self.checkpoints
                            .add(waiting, file.into(), *pid, &self.annals);
                    }
                }
                Some(Report::News(news)) => self.annals.learn(news),
                Some(Report::Failed(why)) => return Err(Some(why)),
                Some(report) => return Ok(report),
                None => {
                    let timeout = is_interruptible.then_some(LONGEST_WAIT);
                    if process::readable([Some(channel.as_fd())], timeout) == [true]
                        && !channel.fill()
                    {
                        return Err(None);
                    }
                }
            }
        }
    }

    /// The next report of a copy that is on an errand.
    pub fn hear(&mut self, runner: &mut Runner) -> Result<Report, String> {
        let report = self.listen(runner, true);
        report.map_err(|why| why.unwrap_or_else(|| self.describe_death(runner)))
    }

    /// Runs an errand up to its first report.
    pub fn send_on(&mut self, base: Base, job: Job) -> Result<(Runner, Report), String> {
        let mut runner = self.spawn(base, job)?;
        let report = self.hear(&mut runner)?;
        Ok((runner, report))
    }

    /// For a process whose channel has ended.
    pub fn status_of(&mut self, runner: &Runner) -> Option<i32> {
        let pid = runner.copy.pid;
        if let Some(parent) = runner.parent.and_then(|it| self.checkpoints.of(it))
            && parent.channel.send(&Order::Reap(pid), None).is_ok()
            && let Some(Report::Reaped(status)) = parent.channel.receive()
        {
            return status;
        }
        self.ended.remove(&pid).or_else(|| family::reap(pid))
    }

    /// `arrived` becomes the process that the user sees.
    pub fn hand_over(&mut self, arrived: Runner) {
        let mut old = self
            .visible
            .take()
            .expect("it has asked for this")
            .copy
            .channel;
        // One that has died has nothing to hand in.
        let _ = old.send(&Order::Leave, None);
        while let Some(report) = old.receive() {
            match report {
                Report::TakingOver => self.files = Some(Vec::new()),
                Report::File(fd) => {
                    let file = old.take_file().map(|file| (fd, file.into()));
                    self.files.get_or_insert_default().extend(file);
                }
                _ => break,
            }
        }
        old.hang_up();
        let _ = arrived.copy.channel.send(&Order::Go, None);
        self.show(arrived);
    }
}
