//! The buffer between the signal handler and the rest of the profiler.
//!
//! Both run on one thread, so the handler is atomic as the rest sees it. It appends to one half
//! while the other is read. The halves are static: pages that no sample reaches cost nothing.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Words in each half: 25 s of samples 15 frames deep at 1 kHz, should the engine not poll.
const CAPACITY: usize = 1 << 19;
/// From this many words on, the buffer asks to be drained.
const DRAIN_AT: usize = CAPACITY / 16;
/// Each frame of a sample keeps the next away for this many nanoseconds, about ten times what it
/// costs to walk and to drain. So the script makes progress however deep it is, and at 1 kHz no
/// sample is lost below 20,000 frames.
const PAUSE_PER_FRAME: u64 = 50;
/// The depth of a sample's chain, and the fields of [`RawSample`].
const HEADER: usize = 6;

/// What the handler saw, before it is known which frame the pc was in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RawSample {
    /// `CLOCK_MONOTONIC`, in nanoseconds.
    pub time: u64,
    /// The engine's `Activity`, or [`RawSample::PROFILER`].
    pub activity: u64,
    pub pc: u64,
    /// The return address, if the code at `pc` has not pushed its frame record.
    pub unpushed_return: u64,
    /// The return address, if it has pushed the record but not pointed the frame pointer to it.
    pub pushed_return: u64,
}

impl RawSample {
    pub const PROFILER: u64 = u64::MAX;
}

struct Half {
    words: [AtomicU64; CAPACITY],
    length: AtomicUsize,
    /// Once a sample has not fitted, later ones are not even walked.
    full: AtomicBool,
}

pub(crate) struct Buffer {
    halves: [Half; 2],
    active: AtomicUsize,
    lost: AtomicU64,
    /// Samples before this time are lost.
    paused_until: AtomicU64,
}

impl Buffer {
    pub const fn new() -> Buffer {
        Buffer {
            halves: [const {
                Half {
                    words: [const { AtomicU64::new(0) }; CAPACITY],
                    length: AtomicUsize::new(0),
                    full: AtomicBool::new(false),
                }
            }; 2],
            active: AtomicUsize::new(0),
            lost: AtomicU64::new(0),
            paused_until: AtomicU64::new(0),
        }
    }

    /// Adds a sample or counts it as lost. Returns whether a drain is due. Async-signal-safe.
    pub fn push(&self, sample: &RawSample, chain: impl Iterator<Item = u64>) -> bool {
        if sample.time < self.paused_until.load(SeqCst) {
            self.lost.fetch_add(1, SeqCst);
            return false;
        }
        let half = &self.halves[self.active.load(SeqCst)];
        let start = half.length.load(SeqCst);
        let header = [
            0,
            sample.time,
            sample.activity,
            sample.pc,
            sample.unpushed_return,
            sample.pushed_return,
        ];
        let mut end = start;
        let fits = !half.full.load(SeqCst)
            && header.into_iter().chain(chain).all(|word| {
                end += 1;
                half.words
                    .get(end - 1)
                    .map(|place| place.store(word, Relaxed))
                    .is_some()
            });
        if fits {
            half.words[start].store((end - start - HEADER) as u64, Relaxed);
            half.length.store(end, SeqCst);
        } else {
            half.full.store(true, SeqCst);
            self.lost.fetch_add(1, SeqCst);
        }
        let walked = (end - start).saturating_sub(HEADER) as u64;
        self.paused_until
            .store(sample.time + walked * PAUSE_PER_FRAME, SeqCst);
        !fits || end >= DRAIN_AT
    }

    /// Lets the next sample in, however soon it comes.
    pub fn unpause(&self) {
        self.paused_until.store(0, SeqCst);
    }

    /// Hands out each sample with its chain of return addresses, innermost first. Returns how many
    /// were lost since the last drain.
    pub fn drain(&self, mut each: impl FnMut(&RawSample, &[u64])) -> u64 {
        let half = &self.halves[self.active.fetch_xor(1, SeqCst)];
        let length = half.length.swap(0, SeqCst);
        half.full.store(false, SeqCst);
        let mut words = half.words[..length].iter().map(|word| word.load(Relaxed));
        let mut chain = Vec::new();
        while words.len() > 0 {
            let [depth, time, activity, pc, unpushed_return, pushed_return] =
                [(); HEADER].map(|()| words.next().expect("a whole header"));
            chain.clear();
            chain.extend(words.by_ref().take(depth as usize));
            each(
                &RawSample {
                    time,
                    activity,
                    pc,
                    unpushed_return,
                    pushed_return,
                },
                &chain,
            );
        }
        self.lost.swap(0, SeqCst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_second(second: u64) -> RawSample {
        let time = second * 1_000_000_000;
        RawSample {
            time,
            activity: 1,
            pc: 2,
            unpushed_return: 3,
            pushed_return: 4,
        }
    }

    #[test]
    fn what_comes_too_soon_or_does_not_fit_is_counted_and_a_drain_makes_room() {
        static BUFFER: Buffer = Buffer::new();
        for start in [0, 10, 20] {
            assert!(!BUFFER.push(&at_second(start), 7..9));
            assert!(!BUFFER.push(&at_second(start), 7..9));
            assert!(BUFFER.push(&at_second(start + 1), 0..CAPACITY as u64));
            assert!(BUFFER.push(&at_second(start + 2), 7..9));
            let mut seen = Vec::new();
            let lost = BUFFER.drain(|sample, chain| seen.push((sample.clone(), chain.to_vec())));
            assert_eq!((seen, lost), (vec![(at_second(start), vec![7, 8])], 3));
        }
    }
}
