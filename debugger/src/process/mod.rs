//! Processes, made by `fork` alone. All of this crate's `unsafe` is in this folder.
//!
//! The front end has one child, the director, whose `family` are the copies of the script's process. Each of those has
//! at times a throwaway copy of its own. All are single-threaded. A parent ends a [`Child`] and waits for it before it
//! ends itself; if it is killed outright, the kernel tells the child, which does the same.

pub mod channel;
pub mod family;
pub mod gdb;
pub mod signals;

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use hotstep_messages::Exit;

/// The status of a Rust program that panicked.
const PANICKED: i32 = 101;

/// Dropping it ends the process and waits for it.
pub struct Child {
    pid: Option<libc::pid_t>,
}

/// Runs `body` in a copy of this process, which must have no other thread. The copy ends with the body.
pub fn fork(body: impl FnOnce()) -> io::Result<Child> {
    if let Some(child) = split()? {
        return Ok(child);
    }
    let panicked = catch_unwind(AssertUnwindSafe(body)).is_err();
    exit(if panicked { PANICKED } else { 0 })
}

/// Copies this process, which must have no other thread. The copy gets `None`, and must end with [`exit`].
pub fn split() -> io::Result<Option<Child>> {
    // Until both sides know who they are, a signal would find a child that is not recorded.
    let blocked = signals::Blocked::all();
    // SAFETY: these calls take no pointers. With one thread, no lock is held in the copy that nothing will release.
    let (parent, pid) = unsafe { (libc::getpid(), libc::fork()) };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    if pid > 0 {
        signals::set_child(Some(pid));
        return Ok(Some(Child { pid: Some(pid) }));
    }
    signals::become_child();
    // SAFETY: these calls take no pointers.
    let is_orphan = unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
        libc::getppid() != parent
    };
    drop(blocked);
    if is_orphan {
        exit(0);
    }
    Ok(None)
}

/// Ends a child, without flushing or dropping anything that is its parent's.
pub fn exit(code: i32) -> ! {
    // SAFETY: it takes no pointers.
    unsafe { libc::_exit(code) }
}

impl Child {
    /// Waits for the process to end by itself.
    pub fn wait(mut self) -> Exit {
        exit_of(reap(
            self.pid
                .take()
                .expect("only `wait` and `drop` take the pid"),
        ))
    }
}

pub fn exit_of(status: libc::c_int) -> Exit {
    if !libc::WIFSIGNALED(status) {
        return Exit {
            code: libc::WEXITSTATUS(status),
            signal: None,
        };
    }
    let signal = libc::WTERMSIG(status);
    Exit {
        code: 128 + signal,
        signal: Some(signals::name(signal)),
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            terminate(pid);
        }
    }
}

/// Safe in a signal handler.
fn terminate(pid: libc::pid_t) {
    // SAFETY: no pointers are passed. The child has not been waited for, so the pid is still its own.
    unsafe {
        libc::kill(pid, libc::SIGTERM);
        libc::kill(pid, libc::SIGCONT);
    }
    reap(pid);
}

/// Returns the wait status. The child is ending, so signals are not held back for long.
fn reap(pid: libc::pid_t) -> libc::c_int {
    // No handler may use the pid once it is free for another process.
    let _blocked = signals::Blocked::all();
    let mut status = 0;
    // SAFETY: `status` is a valid place for the result.
    unsafe { libc::waitpid(pid, &mut status, 0) };
    signals::set_child(None);
    status
}

/// Makes `standard`, one of the three standard streams, refer to `file`.
pub fn redirect(standard: RawFd, file: BorrowedFd<'_>) {
    // SAFETY: `file` is open, and no Rust object owns a standard stream.
    let result = unsafe { libc::dup2(file.as_raw_fd(), standard) };
    assert!(result >= 0, "dup2: {}", io::Error::last_os_error());
}

/// Waits until a read from one of `files` would not block, and says from which. A signal ends the wait too.
pub fn readable<const N: usize>(
    files: [Option<BorrowedFd<'_>>; N],
    timeout: Option<Duration>,
) -> [bool; N] {
    let mut polled = files.map(|file| libc::pollfd {
        fd: file.map_or(-1, |file| file.as_raw_fd()),
        events: libc::POLLIN,
        revents: 0,
    });
    let timeout = timeout.map_or(-1, |timeout| {
        timeout.as_micros().div_ceil(1000) as libc::c_int
    });
    // SAFETY: the pointer and the length are those of `polled`.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, timeout) };
    polled.map(|file| file.revents != 0)
}
