//! The signals of the debugger's processes.
//!
//! A signal that ends a process first gives the terminal back and ends the process's child.
//!
//! Ctrl-C is the front end's to handle. It passes it through the director to the script's process with the number of the command in
//! progress, so that one that comes late cannot hit the next command, and one that comes early is not lost.

use std::ffi::c_void;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use hotstep_engine::{Engine, Interrupt, Program};
use libc::c_int;

const INTERRUPT: c_int = libc::SIGUSR1;
pub(super) const FATAL: [c_int; 3] = [libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// In the director, the process that the user sees. 0 for none.
static RELAY: AtomicI32 = AtomicI32::new(0);
static HEEDS_TIMER: AtomicBool = AtomicBool::new(false);
static HAS_TIMED_OUT: AtomicBool = AtomicBool::new(false);
/// 0 for none.
static CHILD: AtomicI32 = AtomicI32::new(0);
/// The commands sent or received so far. Starting the script is the first.
static COMMAND: AtomicUsize = AtomicUsize::new(1);
static INTERRUPTED_COMMAND: AtomicUsize = AtomicUsize::new(0);
static ENGINE: OnceLock<Interrupt> = OnceLock::new();

static TERMINAL: OnceLock<(libc::termios, &'static str)> = OnceLock::new();
static OWNS_TERMINAL: AtomicBool = AtomicBool::new(false);

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// For the front end, before it forks. Children inherit the handlers.
pub fn install() {
    for signal in FATAL {
        handle(signal, on_fatal);
    }
    handle(libc::SIGINT, on_control_c);
    handle(INTERRUPT, on_interrupt);
    // SAFETY: no handler is passed. If this were inherited as ignored, a child's status would be lost.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

pub(super) fn handle(signal: c_int, handler: Handler) {
    // SAFETY: zeros are a valid `sigaction`, and each handler here does only what is safe in one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        // On the signal stack, if there is one: JIT code may be near the end of its own.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

pub(super) fn become_child() {
    OWNS_TERMINAL.store(false, Relaxed);
    // SAFETY: no handler is passed.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
}

/// For a process in which Ctrl-C is no command to a debugger.
pub fn die_of_control_c() {
    handle(libc::SIGINT, on_fatal);
}

pub(super) fn set_child(pid: Option<libc::pid_t>) {
    CHILD.store(pid.unwrap_or(0), Relaxed);
}

fn child() -> Option<libc::pid_t> {
    Some(CHILD.load(Relaxed)).filter(|&pid| pid != 0)
}

/// Remembers the modes of the terminal on standard input. A fatal signal restores them, and writes `reset`.
pub fn guard_terminal(reset: &'static str) {
    let mut modes = MaybeUninit::uninit();
    // SAFETY: `modes` is a valid place, and is read only if the call filled it.
    unsafe {
        if libc::tcgetattr(libc::STDIN_FILENO, modes.as_mut_ptr()) == 0 {
            TERMINAL.get_or_init(|| (modes.assume_init(), reset));
            OWNS_TERMINAL.store(true, Relaxed);
        }
    }
}

extern "C" fn on_fatal(signal: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    if let Some((modes, reset)) = TERMINAL.get().filter(|_| OWNS_TERMINAL.load(Relaxed)) {
        // SAFETY: both pointers are to statics, and both calls are safe in a handler.
        unsafe {
            libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, modes);
            libc::write(libc::STDOUT_FILENO, reset.as_ptr().cast(), reset.len());
        }
    }
    end_child();
    die_of(signal);
}

/// Safe in a signal handler.
pub(super) fn end_child() {
    if let Some(pid) = child() {
        super::terminate(pid);
    }
}

/// Safe in a signal handler.
pub(super) fn die_of(signal: c_int) {
    // SAFETY: zeros are a valid set, and the pointer is to a local.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
    }
}

/// For a copy that the director has forked.
pub(super) fn become_copy() {
    RELAY.store(0, Relaxed);
    FATAL
        .into_iter()
        .for_each(|signal| handle(signal, on_fatal));
}

pub fn relay_interrupts_to(pid: super::family::Pid) {
    RELAY.store(pid.0, Relaxed);
}

pub fn command_number() -> usize {
    COMMAND.load(Relaxed)
}

/// For a process that takes over a command which another has received.
pub fn set_command_number(number: usize) {
    COMMAND.store(number, Relaxed);
}

/// Both sides call this once for each command, so that their numbers agree.
pub fn begin_command() {
    COMMAND.fetch_add(1, Relaxed);
}

/// For the front end. Safe in a signal handler.
pub fn interrupt_child() {
    send_interrupt(CHILD.load(Relaxed), COMMAND.load(Relaxed));
}

fn send_interrupt(pid: libc::pid_t, command: usize) {
    if pid != 0 {
        let sival_ptr = ptr::without_provenance_mut(command);
        // SAFETY: the pointer is only a number, and the pid is that of a process that has not been waited for.
        unsafe { libc::sigqueue(pid, INTERRUPT, libc::sigval { sival_ptr }) };
    }
}

extern "C" fn on_control_c(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    interrupt_child();
}

/// For the script's process. The engine's observer hears of every interrupt, also of those that came late.
pub fn run_interruptibly(engine: Engine, program: &Program) -> i32 {
    let mut engine = ManuallyDrop::new(engine);
    ENGINE.get_or_init(|| engine.interrupt());
    engine.run(program)
}

extern "C" fn on_interrupt(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: with `SA_SIGINFO` the kernel passes a valid `info`, and any bits are a valid number.
    let command = unsafe { (*info).si_value() }.sival_ptr.addr();
    INTERRUPTED_COMMAND.store(command, Relaxed);
    send_interrupt(RELAY.load(Relaxed), command);
    interrupt_engine();
}

/// The timer must not disturb a script that is stopped, or that steps by instructions.
pub fn heed_timer(heeds: bool) {
    HEEDS_TIMER.store(heeds, Relaxed);
}

/// Safe in a signal handler.
pub(super) fn note_timer() {
    if HEEDS_TIMER.load(Relaxed) {
        HAS_TIMED_OUT.store(true, Relaxed);
        interrupt_engine();
    }
}

/// Whether the timer has fired since this was last asked.
pub fn take_timer() -> bool {
    HAS_TIMED_OUT.swap(false, Relaxed)
}

/// Safe in a signal handler.
pub fn interrupt_engine() {
    if let Some(engine) = ENGINE.get() {
        // SAFETY: `run_interruptibly` never drops the engine.
        unsafe { engine.request() };
    }
}

/// For the script's process: whether the user wants the command in progress to end.
pub fn is_interrupted() -> bool {
    INTERRUPTED_COMMAND.load(Relaxed) == COMMAND.load(Relaxed)
}

/// For the script's process, once it has obeyed.
pub fn forget_interrupt() {
    INTERRUPTED_COMMAND.store(0, Relaxed);
}

/// Holds signals back until it is dropped.
pub(super) struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn all() -> Blocked {
        // SAFETY: zeros are a valid set, and the pointers are to locals.
        unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_BLOCK, &all, &mut before);
            Blocked(before)
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is one that `sigprocmask` filled.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

pub(super) fn name(signal: c_int) -> String {
    let name = match signal {
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGHUP => "SIGHUP",
        libc::SIGILL => "SIGILL",
        libc::SIGKILL => "SIGKILL",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGXCPU => "SIGXCPU",
        _ => return format!("signal {signal}"),
    };
    name.to_owned()
}
