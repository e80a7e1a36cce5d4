//! The last resort when memory or the stack runs out in Rust: a message and status 1, in place of a signal.
//!
//! The heap and the stack have limits of their own, which scripts meet first. This is for what those do not count,
//! such as a syntax tree, a queue of timers, or nesting that the front end's estimate has missed.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// How far from the stack's end a frame that overflows it can touch: a guard page, of the largest size.
const GUARD: usize = 64 << 10;

/// That of the latest machine.
static STACK_END: AtomicUsize = AtomicUsize::new(0);
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

/// It allocates nothing, and can be called in a signal handler.
#[cold]
fn give_up(message: &str) -> ! {
    // SAFETY: the text can be read, and neither call needs anything of the process's state.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1)
    }
}

/// For `#[global_allocator]`: the system's, which ends the process in good order if it has no more.
pub struct Allocator;

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        give_up("hotstep: out of memory: the system gives this process no more\n");
    }
    memory
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// `end` is the lowest address of the scripts' stack. The handler runs on the spare stack that Rust gives each thread.
pub(crate) fn watch_stack(end: usize) {
    STACK_END.store(end, Relaxed);
    EARLIER_HANDLER.get_or_init(|| {
        // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &action, &mut earlier);
            earlier
        }
    });
}

/// Any other fault is left to the earlier handler: the instruction runs again, and faults again.
extern "C" fn on_fault(signal: i32, details: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes the details of a fault.
    let (address, is_sent) = unsafe { ((*details).si_addr() as usize, (*details).si_code <= 0) };
    if !is_sent && address.abs_diff(STACK_END.load(Relaxed)) <= GUARD {
        give_up("hotstep: out of stack: code or data is nested too deeply\n");
    }
    // SAFETY: the action is one that the process had, or the default.
    unsafe {
        match EARLIER_HANDLER.get().filter(|_| !is_sent) {
            Some(earlier) => _ = libc::sigaction(signal, earlier, std::ptr::null_mut()),
            None => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}
