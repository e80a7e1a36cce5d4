//! Slots, the backtrack stack, and requests to Rust.

use std::mem::offset_of;
use std::ops::Range;

use hotstep_masm::Access::U64;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, Label, Mem, Operand, Test};

use super::{Emitter, Registers};
use crate::frame::{Saved, Slot, UNSET};
use crate::matcher::serve;
use crate::requests::Request;
use crate::syntax::Group;

/// The index of [`Request::Attend`].
const ATTEND: usize = 0;
/// More words than this are handled by a loop, so that code stays in proportion to its pattern.
const MAX_UNROLLED: usize = 16;

impl Emitter<'_> {
    pub(super) fn new_slot(&mut self) -> Slot {
        let slot = self.next_slot;
        self.next_slot.0 += 1;
        self.needs.slot_count = self.needs.slot_count.max(self.next_slot.0);
        slot
    }

    pub(super) fn at(&self, slot: Slot) -> Mem {
        Mem::at(self.r.frame, 8 * slot.0 as i32)
    }

    pub(super) fn store(&mut self, slot: Slot, value: impl Into<Operand>) {
        self.masm.store(U64, self.at(slot), value);
    }

    /// Stores the true position, plus `distance`.
    pub(super) fn store_position(&mut self, slot: Slot, distance: i32) {
        match self.path.offset + distance {
            0 => self.store(slot, self.r.position),
            offset => {
                self.masm.add(W64, self.r.temp, self.r.position, offset);
                self.store(slot, self.r.temp);
            }
        }
    }

    pub(super) fn load_position(&mut self, slot: Slot) {
        self.masm.load(U64, self.r.position, self.at(slot));
    }

    /// Emits `access` for `count` words, `stride` words apart. It gets a way from the first's address to the one at hand.
    fn for_words(
        &mut self,
        count: usize,
        stride: usize,
        access: impl Fn(&mut Self, &dyn Fn(Mem) -> Mem),
    ) {
        if count <= MAX_UNROLLED {
            return (0..count)
                .for_each(|word| access(self, &|first| first.offset((8 * stride * word) as i32)));
        }
        let index = self.r.spare;
        self.masm.mov(W32, index, count * stride);
        let next = self.masm.here();
        self.masm.sub(W32, index, index, stride);
        access(self, &|first| {
            Mem::indexed(first.base, index, 3, first.disp)
        });
        self.masm.branch(Test::nonzero(W32, index), next);
    }

    pub(super) fn unset(&mut self, groups: &Range<Group>) {
        let first = self.at(Slot::group_end(groups.start));
        self.for_words(groups.len(), 2, |e, word| {
            e.masm.store(U64, word(first), UNSET as i32)
        });
    }

    /// Copies ranges of slots to the top of the stack, or back from there, and says how many bytes they are.
    fn copy_record(&mut self, record: &[Range<Slot>], to_stack: bool) -> i32 {
        record.iter().fold(0, |bytes, slots| {
            let (slot, saved) = (self.at(slots.start), Mem::at(self.r.stack, bytes));
            let (from, to) = if to_stack {
                (slot, saved)
            } else {
                (saved, slot)
            };
            let count = slots.end.0 - slots.start.0;
            self.for_words(count, 1, |e, word| {
                e.masm.load(U64, e.r.temp, word(from));
                e.masm.store(U64, word(to), e.r.temp);
            });
            bytes + 8 * count as i32
        })
    }

    pub(super) fn push(&mut self, record: &[Range<Slot>]) {
        let roomy = self.masm.new_label();
        let full = self.out_of_line(move |e| {
            e.ask(ATTEND, Some(e.overflow));
            e.masm.jump(roomy);
        });
        let limit = self.at(Slot::STACK_LIMIT);
        self.masm.branch(
            Test::cmp(Cond::AboveOrEqual, W64, self.r.stack, limit),
            full,
        );
        self.masm.bind(roomy);
        let bytes = self.copy_record(record, true);
        self.masm.add(W64, self.r.stack, self.r.stack, bytes);
        self.needs.largest_record = self.needs.largest_record.max(bytes as usize / 8);
    }

    pub(super) fn pop(&mut self, record: &[Range<Slot>]) {
        let words: usize = record.iter().map(|slots| slots.end.0 - slots.start.0).sum();
        self.masm.sub(W64, self.r.stack, self.r.stack, 8 * words);
        self.copy_record(record, false);
    }

    /// Lets an interrupt in. Between two of these, code passes over the subject only a bounded number of times.
    pub(super) fn poll(&mut self) {
        let resume = self.masm.new_label();
        let alarmed = self.out_of_line(move |e| {
            e.ask(ATTEND, None);
            e.masm.jump(resume);
        });
        self.masm.load(U64, self.r.temp, self.at(Slot::ALARM));
        self.masm
            .branch(Test::eq(W64, Mem::at(self.r.temp, 0), -1), alarmed);
        self.masm.bind(resume);
    }

    /// The register must hold the true position.
    pub(super) fn request(&mut self, request: Request, refused: Label) {
        self.needs.requests.push(request);
        self.ask(self.needs.requests.len() - 1, Some(refused));
    }

    fn ask(&mut self, request: usize, refused: Option<Label>) {
        self.masm.mov(W32, self.r.character, request);
        self.masm.call_label(self.ask_rust);
        if let Some(refused) = refused {
            self.masm.branch(Test::zero(W32, self.r.character), refused);
        }
    }

    /// It takes a request's index in `character`, and leaves the answer there.
    pub(super) fn routine_that_asks_rust(&mut self) {
        let (
            all,
            Registers {
                frame,
                end,
                position,
                tables,
                stack,
                character,
                temp,
                ..
            },
        ) = (self.masm.registers(), self.r);
        let field = |offset: usize| Mem::at(all.sp, offset as i32);
        let kept = [
            (frame, offset_of!(Saved, frame)),
            (end, offset_of!(Saved, end)),
            (position, offset_of!(Saved, position)),
            (tables, offset_of!(Saved, tables)),
            (stack, offset_of!(Saved, stack)),
        ];
        self.masm.bind(self.ask_rust);
        self.masm.enter_frame(size_of::<Saved>() as u32);
        for (register, offset) in kept {
            self.masm.store(U64, field(offset), register);
        }
        self.masm.load(U64, temp, Mem::at(all.fp, 8));
        self.masm.store(U64, field(offset_of!(Saved, origin)), temp);
        self.masm.mov(W64, all.c_arguments[0], all.sp);
        self.masm.mov(W32, all.c_arguments[1], character);
        self.masm.call(serve as *const () as usize);
        self.masm.mov(W32, character, all.c_results[0]);
        for (register, offset) in kept {
            self.masm.load(U64, register, field(offset));
        }
        self.masm.leave_frame();
        self.masm.ret();
    }
}
