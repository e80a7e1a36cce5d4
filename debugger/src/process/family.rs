//! The director and the copies of the script's process that it keeps.
//!
//! A copy outlives the process that forked it, so the director adopts orphans and waits for them all. It ends a copy by
//! hanging up its channel, which the kernel signals whatever the copy is doing; so its own death ends them too, and no
//! pid is ever killed. Where a process cannot adopt, as under qemu-user, each waits for its children instead.

use std::ffi::c_void;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::Duration;

use hotstep_messages::Exit;
use libc::{c_int, pid_t};
use serde::{Deserialize, Serialize};

use super::signals;

static IS_ADOPTED: AtomicBool = AtomicBool::new(false);
/// A copy's end of its channel.
static LIFELINE: AtomicI32 = AtomicI32::new(-1);
/// More than the highest descriptor that the director has for a channel, even if one has only just been opened.
static DESCRIPTORS: AtomicI32 = AtomicI32::new(SLACK);
const SLACK: c_int = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pid(pub pid_t);

pub fn become_director() {
    // SAFETY: it takes no pointers.
    let result = unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
    IS_ADOPTED.store(result == 0, Relaxed);
    for signal in signals::FATAL {
        signals::handle(signal, on_fatal);
    }
}

/// For the director, so that [`disband`] can close it.
pub fn register(channel: BorrowedFd<'_>) {
    DESCRIPTORS.fetch_max(channel.as_raw_fd() + SLACK, Relaxed);
}

fn close_from(first: c_int, end: c_int) {
    // SAFETY: no Rust code runs in this process again that could use them.
    (first..end).for_each(|fd| unsafe { _ = libc::close(fd) });
}

fn outlive_children() {
    // SAFETY: a null status is allowed.
    while unsafe { libc::wait(std::ptr::null_mut()) } > 0 {}
}

/// Ends every copy, and then the director: by that signal, or else with that code. Safe in a signal handler.
pub fn disband(code: c_int, signal: Option<c_int>) -> ! {
    std::mem::forget(signals::Blocked::all());
    close_from(libc::STDERR_FILENO + 1, DESCRIPTORS.load(Relaxed));
    outlive_children();
    if let Some(signal) = signal {
        signals::die_of(signal);
    }
    super::exit(code)
}

extern "C" fn on_fatal(signal: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    disband(128 + signal, Some(signal));
}

/// Copies this process, which must have no other thread. The copy gets `None`, and ends when `channel` is hung up.
pub fn fork(channel: BorrowedFd<'_>) -> io::Result<Option<Pid>> {
    let blocked = signals::Blocked::all();
    // SAFETY: with one thread, no lock is held in the copy that nothing will release.
    match unsafe { libc::fork() } {
        ..0 => return Err(io::Error::last_os_error()),
        0 => {}
        pid => return Ok(Some(Pid(pid))),
    }
    signals::become_copy();
    signals::handle(libc::SIGIO, on_channel);
    signals::handle(libc::SIGPROF, on_timer);
    let fd = channel.as_raw_fd();
    LIFELINE.store(fd, Relaxed);
    // SAFETY: they take no pointers, and `fd` is open. A hang-up from before this is found by the signal below.
    unsafe {
        libc::fcntl(fd, libc::F_SETOWN, libc::getpid());
        libc::fcntl(
            fd,
            libc::F_SETFL,
            libc::fcntl(fd, libc::F_GETFL) | libc::O_ASYNC,
        );
        libc::raise(libc::SIGIO);
    }
    drop(blocked);
    Ok(None)
}

extern "C" fn on_channel(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    let mut polled = libc::pollfd {
        fd: LIFELINE.load(Relaxed),
        events: libc::POLLRDHUP,
        revents: 0,
    };
    // SAFETY: the pointer is to one `pollfd`. With no timeout it does not fail, so `errno` is kept.
    if unsafe { libc::poll(&mut polled, 1, 0) } > 0 {
        leave();
    }
}

/// Ends a copy. Safe in a signal handler.
pub fn leave() -> ! {
    std::mem::forget(signals::Blocked::all());
    signals::end_child();
    if !IS_ADOPTED.load(Relaxed) {
        let lifeline = LIFELINE.load(Relaxed);
        close_from(lifeline, lifeline + 1);
        outlive_children();
    }
    super::exit(0)
}

extern "C" fn on_timer(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    signals::note_timer();
}

/// Has the engine interrupted after each `period` of this process's CPU time, or never if that is zero.
pub fn set_timer(period: Duration) {
    let every = libc::timeval {
        tv_sec: period.as_secs() as _,
        tv_usec: period.subsec_micros().into(),
    };
    let schedule = libc::itimerval {
        it_interval: every,
        it_value: every,
    };
    // SAFETY: the schedule is readable, and the old one is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &schedule, std::ptr::null_mut()) };
}

/// How much this process has used since its fork.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub time: Duration,
    /// Most of these copy a page that a checkpoint then has to itself.
    pub faults: u64,
    pub peak_bytes: u64,
}

pub fn usage() -> Usage {
    // SAFETY: zeros are a valid `rusage`, and the pointer is to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    Usage {
        time: time(usage.ru_utime) + time(usage.ru_stime),
        faults: usage.ru_minflt as u64,
        peak_bytes: (usage.ru_maxrss as u64) << 10,
    }
}

/// Waits for the children that have ended, and gives the wait status of each.
pub fn sweep() -> impl Iterator<Item = (Pid, c_int)> {
    std::iter::from_fn(|| {
        let mut status = 0;
        // SAFETY: `status` is a valid place for the result.
        let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
        (pid > 0).then_some((Pid(pid), status))
    })
}

/// The wait status of a process that is ending, if it is a child of this one.
pub fn reap(Pid(pid): Pid) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: `status` is a valid place for the result.
    (unsafe { libc::waitpid(pid, &mut status, 0) } == pid).then_some(status)
}

/// Has the director end as a copy with this wait status did.
pub fn disband_like(status: c_int) -> ! {
    let Exit { code, signal } = super::exit_of(status);
    disband(code, signal.map(|_| code - 128))
}
