//! Profiles another process, with all its threads and the processes that it starts.
//!
//! The kernel walks its frame pointers. A JIT may hold back what it writes about its code until it
//! exits, so `capture` spools the kernel's records to a file, and `resolve` names them afterwards.

mod capture;
mod jit_symbols;
mod originals;
mod resolve;

use crate::recorder::Sink;
use crate::sampling::{self, SampleSource, signals};
use crate::session::{Profiled, Settings, context, create_trace, start_record};
use capture::Capture;
use hotstep_trace::Ending;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, io};

/// How often the kernel's buffers are emptied.
const TICK: Duration = Duration::from_millis(10);
/// How long a command may take to end after a signal, and so to write out its symbols.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub enum Target {
    /// A program and its arguments.
    Command(Vec<OsString>),
    Process(u32),
}

fn spawn(words: &[OsString]) -> io::Result<Child> {
    let mut command = Command::new(&words[0]);
    // SAFETY: `signal` is async-signal-safe. It undoes what the profiler set for its own sake.
    unsafe {
        command.args(&words[1..]).pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
            Ok(())
        })
    };
    command
        .spawn()
        .map_err(|error| context(&format!("cannot run {}", words[0].display()), error))
}

/// A process that has ended, but has not been waited for, is not running.
fn is_running(pid: u32) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_ok_and(|stat| {
        stat.rsplit_once(") ")
            .is_some_and(|(_, rest)| !rest.starts_with('Z'))
    })
}

/// Until the command ends. A signal that ends the profile is passed on to it.
fn follow_child(capture: &mut Capture, child: &mut Child) -> io::Result<Ending> {
    let (mut signalled, mut was_passed_on) = (None, false);
    loop {
        capture.drain();
        if let Some(status) = child.try_wait()? {
            return Ok(match (status.code(), status.signal()) {
                (Some(status), _) => Ending::Exited { status },
                (None, signal) => Ending::Signalled {
                    signal: signal.unwrap_or_default(),
                },
            });
        }
        if let Some(signal) = signals::ending_signal() {
            // One from the terminal has reached the command too, which should not get it twice at once.
            let waited = signalled.get_or_insert_with(Instant::now).elapsed();
            if waited > PATIENCE {
                return Ok(Ending::Signalled { signal });
            } else if waited > PATIENCE / 10 && !std::mem::replace(&mut was_passed_on, true) {
                // SAFETY: the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            }
        }
        std::thread::sleep(TICK);
    }
}

/// Until the process ends, or a signal ends the profile. The process is left running.
fn follow_process(capture: &mut Capture, pid: u32) -> Ending {
    while is_running(pid) && signals::ending_signal().is_none() {
        capture.drain();
        std::thread::sleep(TICK);
    }
    Ending::Exited { status: 0 }
}

/// Samples `target`, and returns the status to exit with: a command's own, and 0 for a process.
///
/// Like [`profile`](crate::profile), it takes over the signals of this process.
pub fn profile_other(
    target: &Target,
    settings: &Settings,
    present: impl FnOnce(Profiled),
) -> io::Result<i32> {
    let command: Vec<String> = match target {
        Target::Command(words) => words
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect(),
        Target::Process(pid) => {
            let line = fs::read(format!("/proc/{pid}/cmdline"));
            let line = line.map_err(|_| io::Error::other(format!("there is no process {pid}")))?;
            String::from_utf8_lossy(&line)
                .split_terminator('\0')
                .map(String::from)
                .collect()
        }
    };
    // What works on this process works on another.
    let trigger = sampling::start(settings.source, None, settings.rate)
        .map_err(|it| context("cannot sample", it))?;
    let (source, mut start) = (trigger.source, start_record(command, &trigger));
    drop(trigger);
    if source == SampleSource::Timer {
        let why: String = start.notes.iter().map(|note| format!("; {note}")).collect();
        return Err(io::Error::other(format!(
            "the timer cannot sample another process{why} (see `hotstep doctor`)"
        )));
    }
    let mut capture = Capture::open(target, source, start.rate)?;
    let name = start.command.first().map_or("process", |name| name);
    let (file, trace) = create_trace(settings, name.as_ref())?;

    let origin = signals::wall_time();
    let ending = match target {
        Target::Command(words) => {
            // No trace is left of a command that never ran.
            let discard = |_: &io::Error| _ = trace.is_file().then(|| fs::remove_file(&trace));
            follow_child(&mut capture, &mut spawn(words).inspect_err(discard)?)?
        }
        Target::Process(pid) => follow_process(&mut capture, *pid),
    };
    let spool = capture.finish();
    let mut resolver = resolve::Resolver::new(origin);
    resolver.find_symbols(spool.read()?);
    start.notes.extend(
        spool
            .error
            .iter()
            .map(|error| format!("later samples could not be kept: {error}")),
    );
    let mut sink = Sink::new(file, start);
    resolver.run(spool.read()?, &mut sink);
    let (report, written) = sink.finish(resolver.now(), ending);
    present(Profiled {
        report,
        trace,
        written,
    });
    Ok(match ending {
        Ending::Exited { status } => status,
        Ending::Signalled { signal } => 128 + signal,
    })
}
