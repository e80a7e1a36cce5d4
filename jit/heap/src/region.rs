//! The one range of addresses that holds every cell.
//!
//! It is reserved without access, which no limit on data counts, and made writable from the bottom up.

use std::io;
use std::ops::Range;

use crate::MIB;

/// A multiple of every page size. Huge pages are not asked for: they did not speed up marking, and in a virtual
/// machine, clearing them took five times as long.
const STEP: usize = 2 * MIB;

/// The most writable memory that the process may have, if it has such a limit.
pub(crate) fn data_limit() -> Option<usize> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` can be written.
    let known = unsafe { libc::getrlimit(libc::RLIMIT_DATA, &mut limit) } == 0;
    (known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

pub(crate) struct Region {
    mapping: usize,
    pub base: usize,
    size: usize,
    committed: usize,
    page: usize,
}

impl Region {
    /// Reserves `wanted` bytes, or as many as the address space allows.
    pub fn reserve(wanted: usize) -> io::Result<Region> {
        let mut size = wanted.next_multiple_of(STEP);
        loop {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
            // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
            let mapping = unsafe {
                libc::mmap(
                    std::ptr::null_mut(),
                    size + STEP,
                    libc::PROT_NONE,
                    flags,
                    -1,
                    0,
                )
            };
            if mapping != libc::MAP_FAILED {
                let mapping = mapping as usize;
                // SAFETY: `sysconf` has no preconditions.
                let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
                return Ok(Region {
                    mapping,
                    base: mapping.next_multiple_of(STEP),
                    size,
                    committed: 0,
                    page,
                });
            }
            if size <= 16 * MIB {
                return Err(io::Error::last_os_error());
            }
            size = (size / 2).next_multiple_of(STEP);
        }
    }

    /// Makes the first `bytes` writable. False if the reservation or the system has no more.
    pub fn commit(&mut self, bytes: usize) -> bool {
        if bytes <= self.committed {
            return true;
        }
        let end = bytes.next_multiple_of(STEP);
        if end > self.size {
            return false;
        }
        let start = (self.base + self.committed) as *mut libc::c_void;
        let length = end - self.committed;
        // SAFETY: the range lies in our reservation, and holds no cell yet.
        if unsafe { libc::mprotect(start, length, libc::PROT_READ | libc::PROT_WRITE) } != 0 {
            return false;
        }
        self.committed = end;
        true
    }

    /// Gives back the whole pages among the unused `offsets`, and returns the part that now reads as zero.
    pub fn discard(&mut self, offsets: Range<usize>) -> Range<usize> {
        let start = offsets.start.next_multiple_of(self.page);
        let end = offsets.end / self.page * self.page;
        let address = (self.base + start) as *mut libc::c_void;
        // SAFETY: the range is committed, and the caller has no cell in it.
        let done =
            start < end && unsafe { libc::madvise(address, end - start, libc::MADV_DONTNEED) } == 0;
        if done { start..end } else { 0..0 }
    }

    /// Overwrites the unused `offsets`.
    pub fn fill(&mut self, offsets: Range<usize>, byte: u8) {
        assert!(offsets.end <= self.committed);
        // SAFETY: the range is committed, and the caller has no cell in it.
        unsafe {
            std::ptr::write_bytes((self.base + offsets.start) as *mut u8, byte, offsets.len())
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and cells do not outlive their heap.
        unsafe { libc::munmap(self.mapping as *mut libc::c_void, self.size + STEP) };
    }
}
