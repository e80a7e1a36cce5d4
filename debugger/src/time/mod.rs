//! Moving about in a run. The *director* is a process between the front end and the script's.
//!
//! Going back is forking a checkpoint and running forward on the log of inputs, in silence. So the director keeps
//! checkpoints, and sends copies of them on *errands*: to find the last place to stop, and then to land there. Of all
//! the copies, one is the one that the user sees. Only that one talks to the front end, and the director is idle until
//! it asks for something.

mod annals;
mod checkpoints;
mod commands;
mod crew;
mod decisions;
pub mod protocol;
mod search;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use hotstep_messages::{Message, Moment};
use hotstep_replay::Tape;
use hotstep_trace::Edit;
use rustc_hash::FxHashMap;

use self::annals::Annals;
use self::checkpoints::{Checkpoints, Copy};
use self::protocol::{Errand, Order, Report};
use crate::process::family::{self, Pid};
use crate::process::{self, signals};
use crate::script::{Launch, Shared};
use crate::wire;

/// How often, in its own CPU time, a running script notes where it is and considers a checkpoint.
pub const STRETCH: Duration = Duration::from_millis(20);

/// A recording's edits are checked when it is opened.
pub fn moment_of(edit: &Edit) -> Moment {
    edit.moment.parse().expect("an edit has a moment")
}

/// A copy that runs, and the checkpoint that forked it, if one did.
struct Runner {
    copy: Copy,
    parent: Option<Pid>,
}

struct Director {
    shared: Rc<Shared>,
    annals: Annals,
    checkpoints: Checkpoints,
    /// The one that the user sees. It is taken out while the director listens to it.
    visible: Option<Runner>,
    /// Those that the script had open where the run has come to, while no process is there. A new future has none.
    files: Option<Vec<(u32, File)>>,
    has_branched: bool,
    /// The wait statuses of children that ended lately.
    ended: FxHashMap<Pid, i32>,
}

/// The body of the director's process. `socket` leads to the front end.
pub fn direct(launch: Launch, socket: UnixStream) -> ! {
    family::become_director();
    match Director::start(launch, socket) {
        Ok(mut director) => director.serve(),
        Err(error) => {
            eprintln!("hotstep: cannot start the script: {error}");
            family::disband(1, None)
        }
    }
}

impl Director {
    fn start(launch: Launch, socket: UnixStream) -> io::Result<Director> {
        let recording = launch.recording.as_deref();
        let tape = recording.map_or_else(Tape::new, |it| it.tape.duplicate())?;
        let mut director = Director {
            annals: Annals::new(recording),
            checkpoints: Checkpoints::new(launch.checkpoint_bytes),
            shared: Rc::new(Shared::new(launch, socket, tape)?),
            visible: None,
            files: None,
            has_branched: false,
            ended: FxHashMap::default(),
        };
        let job = director.job(Errand::Begin, None, 0);
        let first = director.spawn(None, job).map_err(io::Error::other)?;
        director.show(first);
        Ok(director)
    }

    fn show(&mut self, runner: Runner) {
        signals::relay_interrupts_to(runner.copy.pid);
        self.visible = Some(runner);
    }

    fn serve(&mut self) -> ! {
        loop {
            let mut runner = self
                .visible
                .take()
                .expect("it is put back after each report");
            let report = self.listen(&mut runner, false);
            let runner = self.visible.insert(runner);
            let order = match report {
                Err(_) => self.die_with_visible(),
                Ok(Report::Request(request)) => match self.answer(*request) {
                    Some(order) => order,
                    None => continue,
                },
                Ok(Report::TakingOver) => match self.files.take() {
                    Some(files) => {
                        for (fd, file) in files {
                            // A process that has gone is noticed at the next read.
                            let _ =
                                (runner.copy.channel).send(&Order::File(fd), Some(file.as_fd()));
                        }
                        Order::Go
                    }
                    None => Order::Reopen,
                },
                Ok(Report::Editing {
                    edit,
                    edits,
                    decisions,
                }) => {
                    let tick = moment_of(&edit).tick;
                    self.checkpoints.retain(|it| it < tick);
                    let was_past = self.annals.branch(edit, edits, decisions);
                    self.files.take_if(|_| was_past);
                    self.has_branched = true;
                    Order::Edited(was_past)
                }
                Ok(Report::Forgetting) => {
                    self.checkpoints.retain(|_| false);
                    continue;
                }
                Ok(_) => unreachable!("the process that the user sees is on no errand"),
            };
            if let Some(runner) = &self.visible {
                let _ = runner.copy.channel.send(&order, None);
            }
        }
    }

    /// The front end learns how the script's process ended from how this one does.
    fn die_with_visible(&mut self) -> ! {
        let runner = self.visible.take().expect("it has just been heard from");
        match self.status_of(&runner) {
            Some(status) => family::disband_like(status),
            None => family::disband(1, None),
        }
    }

    fn tell(&self, message: &Message) {
        if wire::send(&self.shared.socket, message).is_err() {
            family::disband(0, None);
        }
    }

    fn describe_death(&mut self, runner: &Runner) -> String {
        let exit = self.status_of(runner).map(process::exit_of);
        let cause = exit.map(|it| it.signal.unwrap_or(format!("status {}", it.code)));
        format!(
            "the replay ended{}",
            cause.map_or(String::new(), |it| format!(" with {it}"))
        )
    }
}
