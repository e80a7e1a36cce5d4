//! The signal handlers, and the process-wide state that they share with the rest of the profiler.
//!
//! A handler touches only atomics and the stack, and makes only async-signal-safe calls. Whatever
//! needs more is left to the script's thread, which the handler asks the engine to interrupt.
//! The one exception is the end of a script that is stuck: see [`on_overdue`].

use super::buffer::{Buffer, RawSample};
use super::walker::{Registers, walk};
use hotstep_engine::{Engine, Interrupt, SamplingView};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicU64};

pub(super) const SAMPLE_SIGNAL: c_int = libc::SIGPROF;
/// The bytes that a sample of allocation stands for. It is prime, so as not to keep step with a loop.
pub(super) const ALLOCATION_PERIOD: u64 = 131_071;
/// The most time between two requests to drain the buffer and flush the trace, in nanoseconds.
const FLUSH_INTERVAL: u64 = 1_000_000_000;
/// After a signal that ends the run, a timer ticks this often, in microseconds.
const TICK: libc::suseconds_t = 10_000;
/// The engine has so many ticks to poll. After the limit the process dies, with or without a report.
const GRACE_TICKS: u64 = 30;
const LIMIT_TICKS: u64 = 1000;

pub(crate) static BUFFER: Buffer = Buffer::new();
static TARGET: AtomicPtr<Target> = AtomicPtr::new(null_mut());
static TAKEN: AtomicU64 = AtomicU64::new(0);
static NEXT_FLUSH: AtomicU64 = AtomicU64::new(0);
static NEXT_INTERRUPT: AtomicU64 = AtomicU64::new(u64::MAX);
static IN_PROFILER: AtomicBool = AtomicBool::new(false);
static ENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// Bytes that no sample stands for yet.
static ALLOCATED: AtomicU64 = AtomicU64::new(0);
static TICKS: AtomicU64 = AtomicU64::new(0);
/// For the timer: the CPU time that a sample stands for, and that which samples have paid for.
static CPU_PERIOD: AtomicI64 = AtomicI64::new(0);
static CPU_COVERED: AtomicI64 = AtomicI64::new(0);

struct Target {
    view: SamplingView,
    interrupt: Interrupt,
    /// Finishes the profile, and does not return.
    rescue: Box<dyn Fn()>,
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
pub(crate) fn cpu_time() -> u64 {
    clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// How many samples have been due.
pub(crate) fn taken() -> u64 {
    TAKEN.load(SeqCst)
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
///
/// `rescue` is called if a signal has asked the run to end and the engine does not poll.
pub(crate) fn watch<T>(
    engine: &mut Engine,
    rescue: Box<dyn Fn()>,
    work: impl FnOnce(&mut Engine) -> T,
) -> T {
    struct Unwatch;
    impl Drop for Unwatch {
        fn drop(&mut self) {
            TARGET.store(null_mut(), SeqCst);
        }
    }
    let mut target = Target {
        view: engine.sampling_view(),
        interrupt: engine.interrupt(),
        rescue,
    };
    let _unwatch = Unwatch;
    TARGET.store(&raw mut target, SeqCst);
    if ending_signal().is_some() {
        request_interrupt();
        start_ticking();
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
    if !has_run_long_enough() {
        return;
    }
    TAKEN.fetch_add(1, SeqCst);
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
    if is_due == Some(true) || time >= NEXT_FLUSH.load(SeqCst).min(NEXT_INTERRUPT.load(SeqCst)) {
        request_interrupt();
    }
}

extern "C" fn on_trap(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the signal's details to a handler that has `SA_SIGINFO`.
    match unsafe { (*info).si_code } {
        libc::TRAP_PERF => on_sample(signal, info, context),
        _ => die_of(signal),
    }
}

/// Takes a sample, here, for each [`ALLOCATION_PERIOD`] that `bytes` complete.
pub(crate) fn on_allocation(bytes: usize) {
    let total = ALLOCATED.load(SeqCst) + bytes as u64;
    ALLOCATED.store(total % ALLOCATION_PERIOD, SeqCst);
    for _ in 0..total / ALLOCATION_PERIOD {
        // These come in bursts, and none may be lost for coming too soon.
        BUFFER.unpause();
        // SAFETY: it has no preconditions.
        unsafe { libc::raise(SAMPLE_SIGNAL) };
    }
}

/// Has each sample from this [`wall_time`] on interrupt the engine.
pub(crate) fn schedule_interrupt(time: u64) {
    NEXT_INTERRUPT.store(time, SeqCst);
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
        && with_target(|_| ()).is_some()
    {
        request_interrupt();
        start_ticking();
    }
}

fn start_ticking() {
    // Blocked calls are not restarted, and a tick can interrupt the rescue that an earlier one began.
    let handler: Handler = on_overdue;
    set_action_with(
        libc::SIGALRM,
        Some(handler as libc::sighandler_t),
        libc::SA_NODEFER,
    );
    set_ticks(TICK);
}

fn set_ticks(tv_usec: libc::suseconds_t) {
    let every = libc::timeval { tv_sec: 0, tv_usec };
    let schedule = libc::itimerval {
        it_interval: every,
        it_value: every,
    };
    // SAFETY: the schedule is readable, and the old one is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &schedule, null_mut()) };
}

/// The script is stuck in one call. It will never run again, so the profile can be finished from
/// here, provided that neither the profiler nor the allocator was interrupted. The allocator is in
/// the C library, and makes no call that blocks.
extern "C" fn on_overdue(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    unsafe extern "C" {
        // The linker puts these around the executable's code.
        static __executable_start: u8;
        static etext: u8;
    }
    let ticks = TICKS.fetch_add(1, SeqCst);
    if ticks >= LIMIT_TICKS {
        die_of(ENDING_SIGNAL.load(SeqCst));
    }
    // SAFETY: the kernel passes the interrupted context to a handler that has `SA_SIGINFO`.
    let Registers { pc, result, .. } = Registers::of(unsafe { &*context.cast() });
    let own_code = (&raw const __executable_start).addr()..(&raw const etext).addr();
    let is_in_own_code = own_code.contains(&pc) && !cfg!(target_feature = "crt-static");
    let was_blocked = result as isize == -(libc::EINTR as isize);
    if ticks >= GRACE_TICKS && (is_in_own_code || was_blocked) && !IN_PROFILER.load(SeqCst) {
        with_target(|target| as_profiler(&target.rescue));
    }
}

/// The signal that has asked the run to end, if one has.
pub(crate) fn ending_signal() -> Option<i32> {
    Some(ENDING_SIGNAL.load(SeqCst)).filter(|&signal| signal != 0)
}

/// The profile is being finished in the usual way, however long that takes.
pub(crate) fn cancel_grace() {
    set_ticks(0);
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
    set_action_with(signal, action, libc::SA_RESTART)
}

fn set_action_with(
    signal: c_int,
    action: Option<libc::sighandler_t>,
    flags: c_int,
) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and an action is `SIG_DFL`, `SIG_IGN` or one of the
    // handlers here, which take the three arguments of `SA_SIGINFO`.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        new.sa_sigaction = action.unwrap_or_default();
        new.sa_flags = libc::SA_SIGINFO | flags;
        libc::sigaction(
            signal,
            action.map_or(std::ptr::null(), |_| &raw const new),
            &mut old,
        );
        old.sa_sigaction
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

fn set_handler(signal: c_int, handler: Handler) {
    set_action(signal, Some(handler as libc::sighandler_t));
}

/// The handlers stay for the rest of the process, since a last signal may still be on its way.
pub(crate) fn install_sampling() {
    set_handler(SAMPLE_SIGNAL, on_sample);
    set_handler(libc::SIGTRAP, on_trap);
    // SAFETY: `set` is initialized before it is read.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, SAMPLE_SIGNAL);
        libc::sigaddset(&mut set, libc::SIGTRAP);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
}

pub(super) fn install_endings() {
    set_handler(libc::SIGINT, on_ending);
    set_handler(libc::SIGTERM, on_ending);
    // Under `nohup` it stays ignored.
    if set_action(libc::SIGHUP, None) != libc::SIG_IGN {
        set_handler(libc::SIGHUP, on_ending);
    }
    // A trace that meets the limit on file size is a failed write, and not the script's death.
    set_action(libc::SIGXFSZ, Some(libc::SIG_IGN));
}
