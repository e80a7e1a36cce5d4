//! The memory that code runs from: one fixed reservation, never writable and executable at once.
//!
//! Every write goes through [`CodeArena::write_all`], which also keeps the instruction cache right.

#![allow(unsafe_code)]

use std::ops::Range;
use std::{fmt, io, ptr, slice};

use dynasmrt::cache_control;

use crate::Assembled;
use crate::free_list::FreeList;

/// As far as AArch64's `bl` reaches, so any code can call any other directly.
pub const ARENA_SIZE: usize = 128 << 20;

/// Every block starts at a multiple of this.
pub const CODE_ALIGNMENT: usize = 32;

const RUNNABLE: i32 = libc::PROT_READ | libc::PROT_EXEC;
const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;

#[derive(Debug)]
pub enum ArenaError {
    Full { requested: usize, in_use: usize },
    Reserve(io::Error),
}

impl fmt::Display for ArenaError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ArenaError::Full { requested, in_use } => write!(
                f,
                "out of memory for machine code: no room for {requested} more bytes, with {in_use} of {ARENA_SIZE} in use"
            ),
            ArenaError::Reserve(error) => write!(
                f,
                "cannot reserve executable memory for machine code: {error}"
            ),
        }
    }
}

impl std::error::Error for ArenaError {}

/// Part of an arena. It stays allocated until given to [`CodeArena::free`].
#[derive(Debug, PartialEq, Eq)]
pub struct CodeBlock {
    address: usize,
    size: usize,
}

impl CodeBlock {
    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn range(&self) -> Range<usize> {
        self.address..self.address + self.size
    }
}

/// Only the thread that runs the code may write it: pages cannot run while they are being written.
pub struct CodeArena {
    base: usize,
    page_size: usize,
    free: FreeList,
    in_use: usize,
}

impl CodeArena {
    /// Reserves addresses only. Pages cost memory once they are written.
    pub fn new() -> Result<CodeArena, ArenaError> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping, at an address of the kernel's choice, overlaps nothing.
        let base = unsafe { libc::mmap(ptr::null_mut(), ARENA_SIZE, RUNNABLE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(ArenaError::Reserve(io::Error::last_os_error()));
        }
        // SAFETY: `sysconf` has no preconditions.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let base = base as usize;
        Ok(CodeArena {
            base,
            page_size,
            free: FreeList::new(base, ARENA_SIZE),
            in_use: 0,
        })
    }

    /// Every address that code can ever have.
    pub fn range(&self) -> Range<usize> {
        self.base..self.base + ARENA_SIZE
    }

    pub fn bytes_in_use(&self) -> usize {
        self.in_use
    }

    pub fn allocate(&mut self, size: usize) -> Result<CodeBlock, ArenaError> {
        let full = ArenaError::Full {
            requested: size,
            in_use: self.in_use,
        };
        let address = self.free.take(footprint(size)).ok_or(full)?;
        self.in_use += footprint(size);
        Ok(CodeBlock { address, size })
    }

    pub fn free(&mut self, block: CodeBlock) {
        self.check(&block.range());
        self.in_use -= footprint(block.size);
        self.free.give(block.address, footprint(block.size));
    }

    /// Allocates, links and writes `code`.
    pub fn install(&mut self, code: &Assembled) -> Result<CodeBlock, ArenaError> {
        let block = self.allocate(code.len())?;
        self.write(block.address, &code.link(block.address));
        Ok(block)
    }

    pub fn read(&self, range: Range<usize>) -> &[u8] {
        self.check(&range);
        // SAFETY: the whole arena is always readable, and writing it takes `&mut self`.
        unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) }
    }

    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        self.write_all(&[(address, bytes)]);
    }

    /// Writes each `(address, bytes)`, all under one change of protection.
    pub fn write_all(&mut self, patches: &[(usize, impl AsRef<[u8]>)]) {
        let patches = || {
            patches
                .iter()
                .map(|(address, bytes)| (*address, bytes.as_ref()))
        };
        let ranges =
            || patches().map(|(address, bytes)| address..address.saturating_add(bytes.len()));
        let Some(span) = ranges().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
            return;
        };
        self.check(&span);
        self.protect(&span, WRITABLE);
        for (address, bytes) in patches() {
            assert!(span.start <= address && address.saturating_add(bytes.len()) <= span.end);
            // SAFETY: the range lies in pages of this arena that are writable now, and `&mut self`
            // proves that nothing, `bytes` included, borrows them.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) };
        }
        self.protect(&span, RUNNABLE);
        for range in ranges() {
            cache_control::synchronize_icache(self.read(range));
        }
        cache_control::prepare_for_execution(self.read(span));
    }

    fn check(&self, range: &Range<usize>) {
        let arena = self.range();
        assert!(
            arena.start <= range.start && range.end <= arena.end,
            "{range:#x?} is outside the code arena"
        );
    }

    fn protect(&mut self, span: &Range<usize>, protection: i32) {
        let start = span.start - span.start % self.page_size;
        let end = span.end.next_multiple_of(self.page_size);
        // SAFETY: the caller checked `span`, the arena is a whole number of pages, and they stay readable.
        let status = unsafe { libc::mprotect(start as *mut _, end - start, protection) };
        assert!(
            status == 0,
            "cannot change the protection of machine code: {}",
            io::Error::last_os_error()
        );
    }
}

/// Rounds up past the end, so that the return address of a final call is never another block's start.
fn footprint(size: usize) -> usize {
    (size.min(ARENA_SIZE) + 1).next_multiple_of(CODE_ALIGNMENT)
}

impl Drop for CodeArena {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it any more.
        unsafe { libc::munmap(self.base as *mut _, ARENA_SIZE) };
    }
}
