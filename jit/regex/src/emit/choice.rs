//! Alternatives. The next unit rules most of them out, and one that no later one could stand in for is never left for
//! another. A choice in which that holds for all leaves nothing to backtrack into.

use hotstep_masm::Width::W32;
use hotstep_masm::{Access, Cond, Label, Mem, Test};

use super::{Emitter, Follow, Path, Registers};
use crate::Encoding;
use crate::first::First;
use crate::plan::Step;

/// From so many alternatives on, a table finds the first that can match.
const MIN_DISPATCHED: usize = 6;

impl<'a> Emitter<'a> {
    pub(super) fn choice(&mut self, whole: &Step, steps: &'a [Step], follow: Follow) {
        let Registers { position, temp, .. } = self.r;
        self.disturb();
        self.require(whole.min);
        self.unset(&whole.groups);
        let firsts: Vec<_> = steps.iter().map(|step| self.first(step, follow)).collect();
        let (mut later, mut has_rival) = (First::NOTHING, vec![false; steps.len()]);
        for (index, &first) in firsts.iter().enumerate().rev() {
            has_rival[index] = first.overlaps(later);
            later = later | first;
        }
        let (start, resume) = (self.new_slot(), self.new_slot());
        if has_rival.contains(&true) {
            self.store(start, position);
        }
        let (entry, first_slot, mut end_slot) = (self.path, self.next_slot, self.next_slot);
        let mut labels: Vec<_> = steps.iter().map(|_| self.masm.new_label()).collect();
        labels.push(entry.fail);
        self.dispatch(&firsts, &labels);

        let [done, done_for_good] = [(); 2].map(|()| self.masm.new_label());
        let mut can_resume = false;
        for (index, step) in steps.iter().enumerate() {
            let (next, is_last) = (labels[index + 1], index + 1 == steps.len());
            let undo = has_rival[index].then(|| self.masm.new_label());
            (self.path, self.next_slot) = (entry, first_slot);
            self.masm.bind(labels[index]);
            self.path.fail_disturbed = undo.unwrap_or(entry.fail);
            self.path.fail = next;
            if !is_last && step.leading_unit().is_none() {
                self.guard(firsts[index], next);
            }
            self.step(step, follow);
            self.settle();
            end_slot = end_slot.max(self.next_slot);
            if follow.is_final || self.path.fail == entry.fail {
                if !is_last {
                    self.masm.jump(done_for_good);
                }
            } else {
                can_resume = true;
                self.masm.label_address(temp, self.path.fail);
                self.store(resume, temp);
                self.masm.jump(done);
            }
            if let Some(undo) = undo {
                self.masm.bind(undo);
                self.load_position(start);
                self.unset(&step.groups);
                self.poll();
            }
        }
        self.masm.bind(done_for_good);
        (self.path, self.next_slot) = (entry, end_slot);
        let mut fail = entry.fail;
        if can_resume {
            self.masm.label_address(temp, fail);
            self.store(resume, temp);
            fail = self.out_of_line(move |e| e.masm.jump_to(e.at(resume)));
        }
        self.masm.bind(done);
        self.start_afresh(fail);
    }

    /// Jumps to the label of the first alternative that the next unit allows, or to the last label if none does.
    /// What is not Latin-1 falls through.
    fn dispatch(&mut self, firsts: &[First], labels: &[Label]) {
        let Registers {
            tables, character, ..
        } = self.r;
        let Path {
            checked, backward, ..
        } = self.path;
        if firsts.len() < MIN_DISPATCHED || backward {
            return;
        }
        let (mut table, mut targets) = ([0; 256], vec![labels[firsts.len()]]);
        let mut open = First {
            wide: false,
            end: false,
            ..First::ANYTHING
        };
        for (&first, &label) in firsts.iter().zip(labels) {
            if first.overlaps(open) {
                let Ok(target) = u8::try_from(targets.len()) else {
                    return;
                };
                (first & open)
                    .bytes()
                    .for_each(|byte| table[usize::from(byte)] = target);
                open.low = std::array::from_fn(|word| open.low[word] & !first.low[word]);
                targets.push(label);
            }
        }
        if targets.len() < MIN_DISPATCHED {
            return;
        }
        if checked == 0 {
            let at_end = self.lacks(1, false);
            self.masm.branch(at_end, labels[0]);
        }
        self.load_next();
        if self.encoding == Encoding::Utf16 {
            self.masm
                .branch(Test::cmp(Cond::Above, W32, character, 0xFF), labels[0]);
        }
        let table = self.add_table(&table);
        self.masm.load(
            Access::U8,
            character,
            Mem::indexed(tables, character, 0, table),
        );
        self.masm.jump_table(character, &targets);
    }
}
