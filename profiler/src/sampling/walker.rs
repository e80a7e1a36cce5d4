//! The one stack walker: from an interrupted thread's registers to return addresses.
//!
//! It runs in a signal handler, at any instruction, so it trusts no pointer: it reads only between
//! the stack pointer and the stack's top, and each frame must lie above the last.

use super::buffer::RawSample;
use std::ops::Range;

const WORD: usize = size_of::<usize>();

pub(super) struct Registers {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    /// The register in which a system call returns.
    pub result: usize,
    /// On an ISA that has one.
    pub link: Option<usize>,
}

impl Registers {
    #[cfg(target_arch = "x86_64")]
    pub fn of(context: &libc::ucontext_t) -> Registers {
        let get = |register: libc::c_int| context.uc_mcontext.gregs[register as usize] as usize;
        Registers {
            pc: get(libc::REG_RIP),
            sp: get(libc::REG_RSP),
            fp: get(libc::REG_RBP),
            result: get(libc::REG_RAX),
            link: None,
        }
    }

    #[cfg(target_arch = "aarch64")]
    pub fn of(context: &libc::ucontext_t) -> Registers {
        let machine = &context.uc_mcontext;
        Registers {
            pc: machine.pc as usize,
            sp: machine.sp as usize,
            fp: machine.regs[29] as usize,
            result: machine.regs[0] as usize,
            link: Some(machine.regs[30] as usize),
        }
    }
}

/// The part of the stack that is in use.
#[derive(Clone, Copy)]
struct LiveStack {
    low: usize,
    top: usize,
}

impl LiveStack {
    fn pair_at(self, address: usize) -> Option<[usize; 2]> {
        let inside = address >= self.low && address.checked_add(2 * WORD)? <= self.top;
        (inside && address.is_multiple_of(WORD)).then(|| {
            // SAFETY: both words are aligned and lie between the stack pointer and the top of the
            // stack, which the caller of `walk` promises to be readable.
            unsafe { std::ptr::with_exposed_provenance::<[usize; 2]>(address).read_volatile() }
        })
    }
}

/// The sample at `registers`, without its time, and the return addresses in its chain of frames.
///
/// # Safety
///
/// If the stack pointer is in `stack`, everything from there to its end must be readable for as
/// long as the iterator is used.
pub(super) unsafe fn walk(
    registers: &Registers,
    code: &Range<usize>,
    stack: &Range<usize>,
    exit_frame: usize,
) -> (RawSample, impl Iterator<Item = u64> + use<>) {
    let top = if stack.contains(&registers.sp) {
        stack.end
    } else {
        0
    };
    let mut live = LiveStack {
        low: registers.sp,
        top,
    };
    let mut sample = RawSample {
        pc: registers.pc as u64,
        ..RawSample::default()
    };
    let mut frame = exit_frame;
    if code.contains(&registers.pc) {
        let [first, second] = live.pair_at(registers.sp).unwrap_or_default();
        sample.unpushed_return = registers.link.unwrap_or(first) as u64;
        sample.pushed_return = second as u64;
        // At the edges of the entry stub the frame pointer is still Rust's, and may be anything.
        if registers.fp == 0 || live.pair_at(registers.fp).is_some() {
            frame = registers.fp;
        }
    }
    let chain = std::iter::from_fn(move || {
        let [caller, return_address] = live.pair_at(frame)?;
        live.low = frame + 2 * WORD;
        frame = caller;
        Some(return_address as u64)
    });
    (sample, chain)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: Range<usize> = 100..200;

    /// Walks a stack of two loose words and three frame records, which return to 1, 2 and 3.
    /// `links`, `fp` and `exit_frame` are in words from its start.
    fn chain(pc: usize, fp: usize, exit_frame: usize, links: [usize; 3]) -> Vec<u64> {
        let mut words = [0; 8];
        let base = words.as_ptr().expose_provenance();
        let at = |word: usize| base + word * WORD;
        words = [7, 8, at(links[0]), 1, at(links[1]), 2, at(links[2]), 3];
        let stack = std::hint::black_box(&words).as_ptr().expose_provenance()..at(words.len());
        let registers = Registers {
            pc,
            sp: base,
            fp: at(fp),
            result: 0,
            link: None,
        };
        // SAFETY: the range is that of `words`, which outlives the walk.
        let (sample, chain) = unsafe { walk(&registers, &CODE, &stack, at(exit_frame)) };
        let candidates = if CODE.contains(&pc) { (7, 8) } else { (0, 0) };
        assert_eq!((sample.unpushed_return, sample.pushed_return), candidates);
        chain.collect()
    }

    #[test]
    fn generated_code_starts_at_the_frame_pointer_and_rust_at_the_exit_frame() {
        assert_eq!(chain(150, 2, 4, [4, 6, 1000]), [1, 2, 3]);
        assert_eq!(chain(999, 2, 4, [4, 6, 1000]), [2, 3]);
        assert_eq!(chain(150, 1000, 4, [4, 6, 1000]), [2, 3]);
    }

    #[test]
    fn a_chain_that_loops_or_leaves_the_stack_ends() {
        assert_eq!(chain(150, 2, 0, [4, 2, 0]), [1, 2]);
        assert_eq!(chain(150, 2, 0, [2, 0, 0]), [1]);
        assert_eq!(chain(150, 2, 0, [7, 0, 0]), [1]);
    }
}
