//! Testing whether the character in its register is in a set: by comparison, by a table of the first 256, or beyond
//! those by a bitmap in pages of 256.

use hotstep_masm::Width::W32;
use hotstep_masm::{Access, Cond, Label, Mem, Test};
use rustc_hash::FxHashMap;

use super::{Emitter, Registers};
use crate::first::First;
use crate::set::CharSet;

/// Up to so many ranges beyond Latin-1 are compared one by one.
const MAX_COMPARED: usize = 8;

/// What the tables already have, by offset.
#[derive(Default)]
pub struct Tables {
    /// A table of 256 bytes serves eight sets, each with one bit.
    bits: FxHashMap<[u64; 4], (i32, u8)>,
    last_bit: Option<(i32, u8)>,
    bitmaps: FxHashMap<CharSet, (i32, i32)>,
}

impl Emitter<'_> {
    /// Returns its offset.
    pub(super) fn add_table(&mut self, bytes: &[u8]) -> i32 {
        self.needs.tables.extend_from_slice(bytes);
        (self.needs.tables.len() - bytes.len()) as i32
    }

    fn table_bit(&mut self, low: [u64; 4]) -> (i32, u8) {
        if let Some(&known) = self.tables.bits.get(&low) {
            return known;
        }
        let (table, bit) = match self.tables.last_bit {
            Some((table, bit)) if bit < 0x80 => (table, bit << 1),
            _ => (self.add_table(&[0; 256]), 1),
        };
        let bytes = &mut self.needs.tables[table as usize..];
        First {
            low,
            ..First::NOTHING
        }
        .bytes()
        .for_each(|byte| bytes[usize::from(byte)] |= bit);
        self.tables.last_bit = Some((table, bit));
        self.tables.bits.insert(low, (table, bit));
        (table, bit)
    }

    /// The offsets of the distinct pages, and of an index that says for each page of Unicode up to the set's last which
    /// 32-bit word of those starts it.
    fn bitmap(&mut self, set: &CharSet, last: u32) -> (i32, i32) {
        if let Some(&known) = self.tables.bitmaps.get(set) {
            return known;
        }
        let (pages, mut index) = (self.needs.tables.len() as i32, Vec::new());
        let mut starts = FxHashMap::default();
        for base in (0..=last).step_by(256) {
            let next = 8 * starts.len() as u16;
            let start = *starts.entry(set.page(base)).or_insert_with_key(|page| {
                self.needs
                    .tables
                    .extend(page.iter().flat_map(|word| word.to_le_bytes()));
                next
            });
            index.extend(start.to_le_bytes());
        }
        let offsets = (pages, self.add_table(&index));
        self.tables.bitmaps.insert(set.clone(), offsets);
        offsets
    }

    pub(super) fn in_range(&mut self, (first, last): (u32, u32), max: u32) -> Test {
        let Registers {
            character, temp, ..
        } = self.r;
        if first == last {
            Test::eq(W32, character, first)
        } else if first == 0 {
            Test::cmp(Cond::BelowOrEqual, W32, character, last)
        } else if last == max {
            Test::cmp(Cond::AboveOrEqual, W32, character, first)
        } else {
            self.masm.sub(W32, temp, character, first);
            Test::cmp(Cond::BelowOrEqual, W32, temp, last - first)
        }
    }

    /// Branches if whether the unit is in `set` equals `when`.
    pub(super) fn branch_on_unit(&mut self, set: &CharSet, when: bool, target: Label) {
        self.branch_on_set(set, self.encoding.max_unit(), when, target);
    }

    /// The same, for a character that is at most `max`. It leaves `character` as it is.
    pub(super) fn branch_on_set(&mut self, set: &CharSet, max: u32, when: bool, target: Label) {
        let (inside, outside) = (set.within(0, max), set.complement().within(0, max));
        let (set, when) = match outside.ranges().len() < inside.ranges().len() {
            true => (outside, !when),
            false => (inside, when),
        };
        let done = self.masm.new_label();
        let (member, stranger) = if when { (target, done) } else { (done, target) };
        let test = match *set.ranges() {
            [] => Test::nonzero(W32, 0),
            [range] => self.in_range(range, max),
            _ => {
                if max > 0xFF {
                    let wide = self.beyond_latin1(set.within(0x100, max), max, member, stranger);
                    self.masm
                        .branch(Test::cmp(Cond::Above, W32, self.r.character, 0xFF), wide);
                }
                let (table, bit) = self.table_bit(set.page(0));
                Test::byte_any_bits(Mem::indexed(self.r.tables, self.r.character, 0, table), bit)
            }
        };
        self.masm
            .branch(if when { test } else { test.negated() }, target);
        self.masm.bind(done);
    }

    /// Where to go with a character that is not Latin-1.
    fn beyond_latin1(&mut self, set: CharSet, max: u32, member: Label, stranger: Label) -> Label {
        let Some(last) = set.last() else {
            return stranger;
        };
        if set.ranges() == [(0x100, max)] {
            return member;
        }
        self.out_of_line(move |e| {
            let Registers {
                tables,
                character,
                temp,
                spare,
                ..
            } = e.r;
            if set.ranges().len() <= MAX_COMPARED {
                for &range in set.ranges() {
                    let test = e.in_range(range, max);
                    e.masm.branch(test, member);
                }
            } else {
                let (pages, index) = e.bitmap(&set, last);
                e.masm
                    .branch(Test::cmp(Cond::Above, W32, character, last), stranger);
                e.masm.shr(W32, temp, character, 8);
                e.masm
                    .load(Access::U16, temp, Mem::indexed(tables, temp, 1, index));
                e.masm.shr(W32, spare, character, 5);
                e.masm.and(W32, spare, spare, 7);
                e.masm.add(W32, temp, temp, spare);
                e.masm
                    .load(Access::U32, temp, Mem::indexed(tables, temp, 2, pages));
                e.masm.shr(W32, temp, temp, character);
                e.masm.branch(Test::any_bits(W32, temp, 1), member);
            }
            e.masm.jump(stranger);
        })
    }
}
