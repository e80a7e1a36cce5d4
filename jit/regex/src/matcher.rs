//! Entering a matcher's code, and serving its requests. The code takes a fixed few words of the native stack.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicUsize, compiler_fence};

use crate::compiler::Code;
use crate::emit::Needs;
use crate::frame::{MATCH, NO_MATCH, Saved, Slot, UNSET};
use crate::requests::Request;
use crate::{Encoding, LENGTH_LIMIT, Pattern, Subject, plan};

/// The backtrack stack's limit. A round of a loop that may have to be undone takes 16 bytes or more.
pub const MAX_STACK_BYTES: usize = 256 << 20;
const WORD: usize = size_of::<usize>();
/// In words. A stack that has grown beyond this is freed after its match.
const KEPT_STACK: usize = 1 << 16;

/// A match needed more than [`MAX_STACK_BYTES`].
#[derive(Debug, PartialEq, Eq)]
pub struct StackOverflow;

/// Whoever may interrupt a match, or sample it.
pub trait Watcher {
    /// A word that is set to `usize::MAX`, at any time, to ask for [`Watcher::interrupted`].
    fn alarm(&self) -> &AtomicUsize;

    /// The match goes on afterwards.
    fn interrupted(&mut self);

    /// Whether an alarm instead ends the match, as if its stack had overflowed.
    fn gives_up(&mut self) -> bool {
        false
    }

    /// Where a sampler finds the innermost frame record while Rust runs, if there is such a word.
    fn exit_frame(&self) -> Option<&AtomicUsize> {
        None
    }
}

pub struct Unwatched;

impl Watcher for Unwatched {
    fn alarm(&self) -> &AtomicUsize {
        static SILENT: AtomicUsize = AtomicUsize::new(0);
        &SILENT
    }

    fn interrupted(&mut self) {}
}

/// Memory for any matcher, kept between matches. Nothing in it affects a result.
#[derive(Default)]
pub struct Scratch {
    frame: Vec<isize>,
    stack: Vec<usize>,
}

/// A pattern's code for one encoding.
pub struct Matcher {
    code: Code,
    needs: Needs,
    encoding: Encoding,
    group_count: usize,
    has_pairs: bool,
}

struct Call<'a> {
    matcher: &'a Matcher,
    subject: Subject<'a>,
    stack: &'a mut Vec<usize>,
    watcher: &'a mut dyn Watcher,
}

type Entry = unsafe extern "C" fn(
    frame: *mut isize,
    end: *const u8,
    position: isize,
    tables: *const u8,
    stack: usize,
) -> usize;

#[inline]
fn bytes(subject: Subject<'_>) -> &[u8] {
    match subject {
        Subject::Latin1(units) => units,
        // SAFETY: the same memory, and any byte is a valid `u8`.
        Subject::Utf16(units) => unsafe {
            std::slice::from_raw_parts(units.as_ptr().cast(), 2 * units.len())
        },
    }
}

/// It holds until the watcher is next borrowed mutably.
#[inline]
fn alarm_address(watcher: &dyn Watcher) -> isize {
    watcher.alarm().as_ptr().expose_provenance() as isize
}

impl Matcher {
    pub(crate) fn new(code: Code, needs: Needs, pattern: &Pattern, encoding: Encoding) -> Matcher {
        let (group_count, has_pairs) = (pattern.group_count(), plan::has_pairs(pattern, encoding));
        Matcher {
            code,
            needs,
            encoding,
            group_count,
            has_pairs,
        }
    }

    /// Of its code and tables.
    pub fn bytes(&self) -> usize {
        self.code.size + self.needs.tables.len()
    }

    /// Tells the code where `stack` is, and returns its base.
    #[inline]
    fn describe(&self, stack: &mut [usize], frame: &mut [isize]) -> usize {
        let base = stack.as_mut_ptr().expose_provenance();
        let room = stack.len().saturating_sub(self.needs.largest_record);
        frame[Slot::STACK_BASE.0] = base as isize;
        frame[Slot::STACK_LIMIT.0] = (base + WORD * room) as isize;
        base
    }

    /// Where each group is in the first match from `start` on, or for a sticky pattern in the one that starts there.
    ///
    /// Under a Unicode flag, a start inside a surrogate pair moves back, as in V8.
    #[inline(always)]
    pub fn find<'s>(
        &self,
        subject: Subject,
        start: usize,
        scratch: &'s mut Scratch,
        watcher: &mut dyn Watcher,
    ) -> Result<Option<impl ExactSizeIterator<Item = Option<Range<usize>>> + use<'s>>, StackOverflow>
    {
        let length = subject.len();
        assert!(
            subject.encoding() == self.encoding
                && start <= length
                && length < LENGTH_LIMIT as usize
        );
        let start = start - usize::from(self.has_pairs && subject.pair_around(start).is_some());
        let Scratch { frame, stack } = scratch;
        if frame.len() < self.needs.slot_count {
            frame.resize(self.needs.slot_count, 0);
        }
        let base = self.describe(stack, frame);
        frame[Slot::START.0] = -(length as isize);
        frame[Slot::ALARM.0] = alarm_address(watcher);
        let mut call = Call {
            matcher: self,
            subject,
            stack,
            watcher,
        };
        frame[Slot::CALL.0] = (&raw mut call).expose_provenance() as isize;
        // SAFETY: `self.code` keeps alive what `emit` made for this ISA and encoding, which has the type `Entry`. It
        // reads only the subject, its tables and the alarm, and writes only `slot_count` words of the frame and the
        // stack as it was described. `tests/bounds.rs` checks the reads.
        let outcome = unsafe {
            let entry = std::mem::transmute::<usize, Entry>(self.code.address);
            let (end, position) = (
                bytes(subject).as_ptr_range().end,
                start as isize - length as isize,
            );
            entry(
                frame.as_mut_ptr(),
                end,
                position,
                self.needs.tables.as_ptr(),
                base,
            )
        };
        if stack.len() > KEPT_STACK {
            *stack = Vec::new();
        }
        match outcome {
            NO_MATCH => Ok(None),
            MATCH => {
                let bounds = &frame[Slot::group_start(0).0..][..2 * self.group_count];
                Ok(Some(
                    bounds
                        .chunks_exact(2)
                        .map(move |bounds| group(bounds, length)),
                ))
            }
            _ => Err(StackOverflow),
        }
    }
}

#[inline]
fn group(bounds: &[isize], length: usize) -> Option<Range<usize>> {
    (bounds[1] != UNSET)
        .then(|| length.wrapping_add_signed(bounds[0])..length.wrapping_add_signed(bounds[1]))
}

impl Call<'_> {
    fn attend(&mut self, frame: &mut [isize], top: &mut usize) -> bool {
        if self.watcher.alarm().load(Relaxed) == usize::MAX {
            if self.watcher.gives_up() {
                return false;
            }
            self.watcher.interrupted();
            // The watcher was free to move it.
            frame[Slot::ALARM.0] = alarm_address(self.watcher);
        }
        let used = (*top - frame[Slot::STACK_BASE.0] as usize) / WORD;
        let needed = used + self.matcher.needs.largest_record;
        if needed >= MAX_STACK_BYTES / WORD {
            return false;
        }
        if needed >= self.stack.len() {
            self.stack
                .resize((needed + 1).next_power_of_two().max(512), 0);
            *top = self.matcher.describe(self.stack, frame) + WORD * used;
        }
        true
    }

    /// Runs `work` so that a sampler sees it as called from `origin`.
    fn on_behalf_of<T>(&self, origin: usize, work: impl FnOnce() -> T) -> T {
        let Some(exit_frame) = self.watcher.exit_frame() else {
            return work();
        };
        let record = [exit_frame.load(Relaxed), origin];
        let address = std::hint::black_box(&record).as_ptr().expose_provenance();
        compiler_fence(SeqCst);
        exit_frame.store(address, Relaxed);
        compiler_fence(SeqCst);
        let result = work();
        compiler_fence(SeqCst);
        exit_frame.store(record[0], Relaxed);
        // The record must outlive its publication.
        compiler_fence(SeqCst);
        std::hint::black_box(&record);
        result
    }
}

/// Whether the request with this index is granted.
///
/// # Safety
/// Only a matcher's code calls it, within [`Matcher::find`].
pub(crate) unsafe extern "C" fn serve(saved: &mut Saved, request: usize) -> usize {
    // SAFETY: `find` stored the address of its `Call` in a frame of `slot_count` words, and uses neither until the
    // code returns.
    let (call, frame) = unsafe {
        let call = &mut *std::ptr::with_exposed_provenance_mut::<Call>(
            *saved.frame.add(Slot::CALL.0) as usize,
        );
        let frame = std::slice::from_raw_parts_mut(saved.frame, call.matcher.needs.slot_count);
        (call, frame)
    };
    let (subject, length) = (call.subject, call.subject.len());
    let position = length.wrapping_add_signed(saved.position);
    let reached = match &call.matcher.needs.requests[request] {
        Request::Attend => call.attend(frame, &mut saved.stack).then_some(position),
        Request::Scan(scanner) => {
            call.on_behalf_of(saved.origin, || scanner.next(bytes(subject), position))
        }
        Request::Reference(reference) => {
            let captured = group(&frame[Slot::group_start(reference.group).0..], length);
            call.on_behalf_of(saved.origin, || {
                reference.follow(subject, captured.unwrap_or_default(), position)
            })
        }
    };
    if let Some(reached) = reached {
        saved.position = reached as isize - length as isize;
    }
    reached.is_some().into()
}
