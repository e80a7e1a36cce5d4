//! The signal handlers, and the process-wide state that they share with the rest of the profiler.
//!
//! A handler touches only atomics and the stack, and makes only async-signal-safe calls. Whatever
//! needs more is left to the script's thread, which the handler asks the engine to interrupt.

use super::buffer::{Buffer, RawSample};
use super::walker::{Registers, walk};
use hotstep_engine::{Engine, Interrupt, SamplingView};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicU64};

pub(super) const SAMPLE_SIGNAL: c_int = libc::SIGPROF;
/// The most time between two requests to drain the buffer and flush the trace, in nanoseconds.
const FLUSH_INTERVAL: u64 = 1_000_000_000;
/// How long a signal that ends the run waits for the engine to poll.
const GRACE_SECONDS: u32 = 2;

pub(crate) static BUFFER: Buffer = Buffer::new();
static TARGET: AtomicPtr<Target> = AtomicPtr::new(null_mut());
static RECEIVED: AtomicU64 = AtomicU64::new(0);
static NEXT_FLUSH: AtomicU64 = AtomicU64::new(0);
static IN_PROFILER: AtomicBool = AtomicBool::new(false);
static ENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// For the timer: the CPU time that a sample stands for, and that which samples have paid for.
static CPU_PERIOD: AtomicI64 = AtomicI64::new(0);
static CPU_COVERED: AtomicI64 = AtomicI64::new(0);

struct Target {
    view: SamplingView,
    interrupt: Interrupt,
}

fn clock(id: libc::clockid_t) -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable. The call cannot fail for these clocks, so `errno` is kept.
    unsafe { libc::clock_gettime(id, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// In nanoseconds.
pub(crate) fn wall_time() -> u64 {
    clock(libc::CLOCK_MONOTONIC)
}

/// This thread's, in nanoseconds.
pub(super) fn cpu_time() -> u64 {
    clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// How many sampling signals have come.
pub(super) fn received() -> u64 {
    RECEIVED.load(SeqCst)
}

/// From now on, takes at most one sample for each `period` of CPU time; any number if it is zero.
pub(super) fn require_cpu_time(period: u64) {
    CPU_COVERED.store(cpu_time() as i64, SeqCst);
    CPU_PERIOD.store(period as i64, SeqCst);
}

fn has_run_long_enough() -> bool {
    let period = CPU_PERIOD.load(SeqCst);
    if period == 0 {
        return true;
    }
    let now = cpu_time() as i64;
    // A timer that cannot keep up must not pay its debt with samples of a sleeping thread.
    let covered = CPU_COVERED.load(SeqCst).max(now - 2 * period);
    let is_due = now - covered >= period / 2;
    CPU_COVERED.store(covered + if is_due { period } else { 0 }, SeqCst);
    is_due
}

/// Runs `work`, whose samples are marked as the profiler's own.
pub(crate) fn as_profiler<T>(work: impl FnOnce() -> T) -> T {
    let outer = IN_PROFILER.swap(true, SeqCst);
    let result = work();
    IN_PROFILER.store(outer, SeqCst);
    result
}

/// Runs `work` while samples walk the stack of `engine`, and signals can interrupt it.
pub(crate) fn watch<T>(engine: &mut Engine, work: impl FnOnce(&mut Engine) -> T) -> T {
    struct Unwatch;
    impl Drop for Unwatch {
        fn drop(&mut self) {
            TARGET.store(null_mut(), SeqCst);
        }
    }
    let mut target = Target {
        view: engine.sampling_view(),
        interrupt: engine.interrupt(),
    };
    let _unwatch = Unwatch;
    TARGET.store(&raw mut target, SeqCst);
    if ending_signal().is_some() {
        request_interrupt();
    }
    work(engine)
}

fn with_target<T>(work: impl FnOnce(&Target) -> T) -> Option<T> {
    // SAFETY: `watch` clears the pointer before the target goes, on the thread that handlers run on.
    unsafe { TARGET.load(SeqCst).as_ref() }.map(work)
}

fn request_interrupt() {
    // SAFETY: the engine is alive for as long as it is watched.
    with_target(|target| unsafe { target.interrupt.request() });
}

extern "C" fn on_sample(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    RECEIVED.fetch_add(1, SeqCst);
    if !has_run_long_enough() {
        return;
    }
    let time = wall_time();
    // SAFETY: the kernel passes the interrupted context to a handler that has `SA_SIGINFO`.
    let registers = Registers::of(unsafe { &*context.cast() });
    let is_due = with_target(|Target { view, .. }| {
        // SAFETY: the engine is alive while it is watched, and only atomic fields are borrowed.
        // Its stack is mapped from any stack pointer in it to its end.
        let (activity, (sample, chain)) = unsafe {
            let exit_frame = (*view.state).exit_frame.load(Relaxed);
            let activity = (*view.state).activity.load(Relaxed) as u64;
            (
                activity,
                walk(&registers, &view.code, &view.stack, exit_frame),
            )
        };
        let activity = if IN_PROFILER.load(SeqCst) {
            RawSample::PROFILER
        } else {
            activity
        };
        BUFFER.push(
            &RawSample {
                time,
                activity,
                ..sample
            },
            chain,
        )
    });
    if is_due == Some(true) || time >= NEXT_FLUSH.load(SeqCst) {
        request_interrupt();
    }
}

/// Whether it is time to flush the trace. If so, the next flush is scheduled.
pub(crate) fn take_due_flush(now: u64) -> bool {
    let is_due = now >= NEXT_FLUSH.load(SeqCst);
    if is_due {
        NEXT_FLUSH.store(now + FLUSH_INTERVAL, SeqCst);
    }
    is_due
}

extern "C" fn on_ending(signal: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    // A repeat is no reason to give up the profile: `timeout` signals the process and its group.
    if ENDING_SIGNAL
        .compare_exchange(0, signal, SeqCst, SeqCst)
        .is_ok()
    {
        request_interrupt();
        set_handler(libc::SIGALRM, on_grace_over);
        // SAFETY: it has no preconditions.
        unsafe { libc::alarm(GRACE_SECONDS) };
    }
}

extern "C" fn on_grace_over(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    let message =
        b"hotstep: the script is stuck in one call, so the trace ends at its last flush\n";
    // SAFETY: the bytes are readable.
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    die_of(ENDING_SIGNAL.load(SeqCst));
}

/// The signal that has asked the run to end, if one has.
pub(crate) fn ending_signal() -> Option<i32> {
    Some(ENDING_SIGNAL.load(SeqCst)).filter(|&signal| signal != 0)
}

/// The profile is being finished, however long that takes.
pub(crate) fn cancel_grace() {
    // SAFETY: it has no preconditions.
    unsafe { libc::alarm(0) };
}

/// Ends the process as the signal would have without a profiler, so that a shell sees it.
pub(crate) fn die_of(signal: i32) -> ! {
    set_action(signal, Some(libc::SIG_DFL));
    // SAFETY: they have no preconditions.
    unsafe {
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

/// Returns the action that the signal had.
fn set_action(signal: c_int, action: Option<libc::sighandler_t>) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and an action is `SIG_DFL`, `SIG_IGN` or one of the
    // handlers here, which take the three arguments of `SA_SIGINFO`.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        new.sa_sigaction = action.unwrap_or_default();
        new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(
            signal,
            action.map_or(std::ptr::null(), |_| &raw const new),
            &mut old,
        );
        old.sa_sigaction
    }
}

fn set_handler(signal: c_int, handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)) {
    set_action(signal, Some(handler as libc::sighandler_t));
}

/// The handlers stay for the rest of the process, since a last signal may still be on its way.
pub(super) fn install() {
    set_handler(SAMPLE_SIGNAL, on_sample);
    // SAFETY: `set` is initialized before it is read.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, SAMPLE_SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
    set_handler(libc::SIGINT, on_ending);
    set_handler(libc::SIGTERM, on_ending);
    // Under `nohup` it stays ignored.
    if set_action(libc::SIGHUP, None) != libc::SIG_IGN {
        set_handler(libc::SIGHUP, on_ending);
    }
    // A trace that meets the limit on file size is a failed write, and not the script's death.
    set_action(libc::SIGXFSZ, Some(libc::SIG_IGN));
}
