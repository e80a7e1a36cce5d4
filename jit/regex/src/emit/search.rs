//! The whole of a matcher: its entry, the loop over the places where a match may start, and its exits.

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, Label, Test};

use super::{Emitter, Follow, Registers};
use crate::frame::{MATCH, NO_MATCH, OVERFLOW, Slot};
use crate::plan::Step;
use crate::requests::Request;
use crate::scan::{self, Scanner, Window};
use crate::syntax::{Assertion, Group};
use crate::{Flags, LENGTH_LIMIT};

/// So many steps of the search take about as long as a call of a scanner.
const STEPS_PER_SCAN: i32 = 16;

impl<'a> Emitter<'a> {
    pub(super) fn matcher(&mut self, root: &'a Step, flags: Flags) {
        let no_match = self.path.fail;
        self.masm.enter_frame(0);
        if flags.has(Flags::STICKY) || scan::is_anchored(root, Assertion::Start) {
            self.attempt(root);
        } else {
            self.search(root);
        }
        self.masm.bind(no_match);
        self.exit(NO_MATCH);
        self.masm.bind(self.overflow);
        self.exit(OVERFLOW);
        while let Some((label, path, emit)) = self.cold.pop() {
            self.masm.bind(label);
            self.path = path;
            emit(self);
        }
        self.routine_that_asks_rust();
    }

    fn exit(&mut self, outcome: usize) {
        self.masm
            .mov(W32, self.masm.registers().c_results[0], outcome);
        self.masm.leave_frame();
        self.masm.ret();
    }

    /// Returns if the pattern matches right here.
    fn attempt(&mut self, root: &'a Step) {
        self.store_position(Slot::group_start(0), 0);
        self.step(root, Follow::FINAL);
        self.store_position(Slot::group_end(0), 0);
        // The plan has left out the groups that cannot match.
        for group in 1..self.is_closed.len() as Group {
            if !self.is_closed[group as usize] {
                self.unset(&(group..group + 1));
            }
        }
        self.exit(MATCH);
    }

    fn search(&mut self, root: &'a Step) {
        let (position, no_match) = (self.r.position, self.path.fail);
        if root.max < LENGTH_LIMIT && scan::is_anchored(root, Assertion::End) {
            let earliest = -(root.max as i32);
            self.masm.select(
                Test::cmp(Cond::Less, W64, position, earliest),
                position,
                earliest,
                position,
            );
        }
        let next_place = self.find_place(root, no_match);
        let fork = self.fork();
        self.path.checked = root.min;
        if self.has_pairs && root.first(Follow::FINAL.next).wide {
            self.branch_if_inside_pair(fork.intact);
        }
        self.attempt(root);

        self.masm.bind(fork.disturbed);
        self.start_afresh(no_match);
        self.load_position(Slot::group_start(0));
        self.poll();
        if let Some(set) = scan::leading_run(root).filter(|_| !self.has_references) {
            self.skip_units(set, self.edge());
        }
        self.masm.bind(fork.intact);
        self.masm.add(W64, position, position, 1);
        self.masm.jump(next_place);
    }

    /// Moves on to a place that has room for a match, and may start one. Returns where to go on after a failure.
    fn find_place(&mut self, root: &Step, no_match: Label) -> Label {
        let Registers {
            position,
            character,
            ..
        } = self.r;
        let Some((Window { last, width, units }, scanner)) = scan::choose(root, self.encoding)
        else {
            let (test, too_short) = (self.masm.here(), self.lacks(root.min, false));
            self.masm.branch(too_short, no_match);
            return test;
        };
        let patience = scanner.map(|scanner| (self.new_slot(), scanner));
        if let Some((slot, _)) = patience {
            self.store(slot, STEPS_PER_SCAN);
        }
        self.masm.sub(W64, position, position, width);
        let missed = self.masm.here();
        self.masm.add(W64, position, position, width);
        let (next_place, too_short) = (self.masm.here(), self.lacks(root.min, false));
        self.masm.branch(too_short, no_match);
        if let Some((slot, scanner)) = patience {
            self.scan_when_due(slot, scanner, next_place, no_match);
        }
        self.load(character, last as i32);
        self.branch_on_unit(&units.units(), false, missed);
        next_place
    }

    fn scan_when_due(&mut self, patience: Slot, scanner: Scanner, resume: Label, no_match: Label) {
        let scan = self.out_of_line(move |e| {
            e.request(Request::Scan(scanner), no_match);
            e.store(patience, STEPS_PER_SCAN);
            e.masm.jump(resume);
        });
        self.masm
            .add_to_memory_and_branch_if_negative(self.at(patience), -1, scan);
    }
}
