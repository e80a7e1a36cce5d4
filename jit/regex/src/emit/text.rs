//! Reading the subject: bounds, units several at a time, surrogate pairs, and references to groups.

use std::ops::RangeInclusive;

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Cond, Gpr, Label, Mem, Test};

use super::{Emitter, Registers};
use crate::Encoding;
use crate::case::Folding;
use crate::first::First;
use crate::frame::{Slot, UNSET};
use crate::requests::{Reference, Request};
use crate::set::{CharSet, LEADS, MAX_CODE_POINT, PAIR_BIAS, TRAILS};
use crate::syntax::Group;

impl Emitter<'_> {
    /// The address of the unit that is `distance` from a position.
    fn address(&self, position: Gpr, distance: i32) -> Mem {
        let shift = self.encoding.size_log2();
        Mem::indexed(self.r.end, position, shift, distance << shift)
    }

    fn load_at(&mut self, register: Gpr, address: Mem) {
        let access = match self.encoding {
            Encoding::Latin1 => Access::U8,
            Encoding::Utf16 => Access::U16,
        };
        self.masm.load(access, register, address);
    }

    /// Loads the unit that is `distance` from the true position. The one before that position is at -1.
    pub(super) fn load(&mut self, register: Gpr, distance: i32) {
        self.load_at(
            register,
            self.address(self.r.position, self.path.offset + distance),
        );
    }

    pub(super) fn load_next(&mut self) {
        self.load(self.r.character, -i32::from(self.path.backward));
    }

    /// Whether fewer than `count` units lie before the true position, or after it.
    pub(super) fn lacks(&mut self, count: u32, before: bool) -> Test {
        let Registers { position, temp, .. } = self.r;
        if !before {
            return Test::cmp(
                Cond::Greater,
                W64,
                position,
                -(self.path.offset + count as i32),
            );
        }
        let start = self.at(Slot::START);
        match self.path.offset - count as i32 {
            -1 => Test::cmp(Cond::LessOrEqual, W64, position, start),
            distance => {
                self.masm.add(W64, temp, position, distance);
                Test::cmp(Cond::Less, W64, temp, start)
            }
        }
    }

    /// Fails unless so many units are left.
    pub(super) fn require(&mut self, count: u32) {
        if self.path.checked < count {
            let lacks = self.lacks(count, self.path.backward);
            self.masm.branch(lacks, self.path.fail);
            self.path.checked = count;
        }
    }

    /// Goes to `otherwise` unless what comes next is among `next`. It takes nothing.
    pub(super) fn guard(&mut self, next: First, otherwise: Label) {
        if next.low == First::ANYTHING.low
            && next.end
            && (next.wide || self.encoding == Encoding::Latin1)
        {
            return;
        }
        let passed = self.masm.new_label();
        if self.path.checked == 0 {
            let at_end = self.lacks(1, false);
            self.masm
                .branch(at_end, if next.end { passed } else { otherwise });
            self.path.checked = u32::from(!next.end);
        }
        self.load_next();
        self.branch_on_unit(&next.units(), false, otherwise);
        self.masm.bind(passed);
    }

    /// One unit of each set. Characters, and pairs that differ in a bit as a letter's cases do, are compared a word at a time.
    pub(super) fn text(&mut self, sets: &[&CharSet]) {
        let (count, shift, character) = (sets.len(), self.encoding.size_log2(), self.r.character);
        self.require(count as u32);
        let mut in_memory = sets.to_vec();
        if self.path.backward {
            in_memory.reverse();
        }
        let (mut rest, mut distance) = (&in_memory[..], self.ahead(count as u32).min(0));
        while let Some(set) = rest.first() {
            let masked = || {
                rest.iter()
                    .take(8 >> shift)
                    .map_while(|set| set.as_masked())
            };
            let taken = 1 << masked().count().max(1).ilog2();
            if set.as_masked().is_some() {
                let (mut value, mut bits) = (0_u64, 0_u64);
                for (index, (unit, bit)) in masked().take(taken).enumerate() {
                    value |= u64::from(unit) << ((8 * index) << shift);
                    bits |= u64::from(bit) << ((8 * index) << shift);
                }
                let (access, width) = match taken << shift {
                    1 => (Access::U8, W32),
                    2 => (Access::U16, W32),
                    4 => (Access::U32, W32),
                    _ => (Access::U64, W64),
                };
                self.masm.load(
                    access,
                    character,
                    self.address(self.r.position, self.path.offset + distance),
                );
                if bits != 0 {
                    self.masm.or(width, character, character, bits);
                }
                self.masm
                    .branch(Test::ne(width, character, value), self.path.fail);
            } else if set.ranges() != [(0, self.encoding.max_unit())] {
                self.load(character, distance);
                self.branch_on_unit(set, false, self.path.fail);
            }
            (rest, distance) = (&rest[taken..], distance + taken as i32);
        }
        self.path.offset += self.ahead(count as u32);
        self.path.checked -= count as u32;
    }

    /// Whether `register` holds a lead, or a trail.
    fn is_surrogate(&mut self, register: Gpr, kind: RangeInclusive<u32>) -> Test {
        self.masm.shr(W32, self.r.temp, register, 10);
        Test::eq(W32, self.r.temp, kind.start() >> 10)
    }

    pub(super) fn code_point(&mut self, set: &CharSet) {
        let Registers {
            position,
            character,
            spare,
            ..
        } = self.r;
        let backward = self.path.backward;
        let (near, far) = if backward {
            (TRAILS, LEADS)
        } else {
            (LEADS, TRAILS)
        };
        self.settle();
        self.require(1);
        self.load_next();
        self.masm.add(W64, position, position, self.ahead(1));
        self.path.checked = 0;
        let whole = self.masm.new_label();
        let half = self.out_of_line(move |e| {
            let alone = e.lacks(1, backward);
            e.masm.branch(alone, whole);
            e.load(spare, -i32::from(backward));
            let completes = e.is_surrogate(spare, far);
            e.masm.branch(completes.negated(), whole);
            let lead = if backward { spare } else { character };
            e.masm.shl(W32, lead, lead, 10);
            e.masm.add(W32, character, character, spare);
            e.masm.sub(W32, character, character, PAIR_BIAS);
            e.masm.add(W64, position, position, e.ahead(1));
            e.masm.jump(whole);
        });
        let is_half = self.is_surrogate(character, near);
        self.masm.branch(is_half, half);
        self.masm.bind(whole);
        self.branch_on_set(set, MAX_CODE_POINT, false, self.path.fail);
    }

    pub(super) fn branch_if_inside_pair(&mut self, target: Label) {
        let (character, outside) = (self.r.character, self.masm.new_label());
        for (before, kind) in [(false, TRAILS), (true, LEADS)] {
            let at_edge = self.lacks(1, before);
            self.masm.branch(at_edge, outside);
            self.load(character, -i32::from(before));
            let is_half = self.is_surrogate(character, kind);
            self.masm.branch(is_half.negated(), outside);
        }
        self.masm.jump(target);
        self.masm.bind(outside);
    }

    pub(super) fn reference(&mut self, group: Group, folding: Option<Folding>) {
        if !self.is_closed[group as usize] {
            return;
        }
        self.has_references = true;
        self.settle();
        self.path.checked = 0;
        let (fail, backward, has_pairs) = (self.path.fail, self.path.backward, self.has_pairs);
        if folding.is_some() || has_pairs || backward {
            return self.request(
                Request::Reference(Reference {
                    group,
                    folding,
                    has_pairs,
                    backward,
                }),
                fail,
            );
        }
        let Registers {
            position,
            character,
            temp,
            spare: source,
            ..
        } = self.r;
        let (end, done) = (self.at(Slot::group_end(group)), self.masm.new_label());
        self.masm.branch(Test::eq(W64, end, UNSET as i32), done);
        self.masm
            .load(Access::U64, source, self.at(Slot::group_start(group)));
        let next = self.masm.here();
        self.masm.branch(Test::eq(W64, source, end), done);
        self.masm.branch(Test::zero(W64, position), fail);
        self.load_next();
        self.load_at(temp, self.address(source, 0));
        self.masm.branch(Test::ne(W32, character, temp), fail);
        self.masm.add(W64, source, source, 1);
        self.masm.add(W64, position, position, 1);
        self.masm.jump(next);
        self.masm.bind(done);
    }
}
