//! Steps that take nothing: anchors, word boundaries and lookarounds.

use hotstep_masm::Width::W64;
use hotstep_masm::{Access, Label};

use super::{Emitter, Follow, Path, Registers};
use crate::first::First;
use crate::frame::Slot;
use crate::plan::{Kind, Step};
use crate::set::CharSet;
use crate::syntax::{Assertion, Look};

/// Whether its code leaves the position's register, the groups and the stack alone.
fn only_reads(step: &Step) -> bool {
    match &step.kind {
        Kind::Unit(_) | Kind::Assertion(_) => true,
        Kind::Sequence(steps) => steps.iter().all(only_reads),
        _ => false,
    }
}

impl<'a> Emitter<'a> {
    /// Branches if whether there is a unit of `set` before the position, or after it, equals `when`.
    fn branch_on_neighbour(&mut self, before: bool, set: &CharSet, when: bool, target: Label) {
        let done = self.masm.new_label();
        if before != self.path.backward || self.path.checked == 0 {
            let at_edge = self.lacks(1, before);
            self.masm.branch(at_edge, if when { done } else { target });
        }
        self.load(self.r.character, -i32::from(before));
        self.branch_on_unit(set, when, target);
        self.masm.bind(done);
    }

    pub(super) fn assertion(&mut self, assertion: Assertion, follow: Follow) {
        let fail = self.path.fail;
        match assertion {
            Assertion::Start | Assertion::End => {
                let at_edge = self.lacks(1, assertion == Assertion::Start);
                self.masm.branch(at_edge.negated(), fail);
            }
            Assertion::LineStart | Assertion::LineEnd => {
                let others = CharSet::line_terminators().complement();
                self.branch_on_neighbour(assertion == Assertion::LineStart, &others, true, fail);
            }
            Assertion::WordBoundary { negated, folding } => {
                let word =
                    folding.map_or_else(CharSet::word, |folding| folding.close(&CharSet::word()));
                // If what follows insists on a word character, only the other side is in doubt.
                if !follow
                    .next
                    .overlaps(First::of(&word.complement()) | First::END)
                {
                    return self.branch_on_neighbour(true, &word, !negated, fail);
                }
                let (after_other, done) = (self.masm.new_label(), self.masm.new_label());
                self.branch_on_neighbour(true, &word, false, after_other);
                self.branch_on_neighbour(false, &word, !negated, fail);
                self.masm.jump(done);
                self.masm.bind(after_other);
                self.branch_on_neighbour(false, &word, negated, fail);
                self.masm.bind(done);
            }
        }
    }

    pub(super) fn look(&mut self, look: Look, body: &'a Step) {
        let Registers {
            position,
            stack,
            temp,
            ..
        } = self.r;
        let start = (!only_reads(body)).then(|| self.new_slot());
        if let Some(start) = start {
            self.store(start, position);
            self.disturb();
        }
        // The stack may move as it grows.
        let depth = body.has_loop.then(|| self.new_slot());
        if let Some(depth) = depth {
            self.masm.sub(W64, temp, stack, self.at(Slot::STACK_BASE));
            self.store(depth, temp);
        }
        let (outer, refuted) = (self.path, self.masm.new_label());
        let checked = if look.behind == outer.backward {
            outer.checked
        } else {
            0
        };
        let fail = if look.negated { refuted } else { outer.fail };
        self.path = Path {
            backward: look.behind,
            checked,
            fail,
            fail_disturbed: fail,
            ..outer
        };
        self.step(body, Follow::FINAL);
        self.path = outer;
        if let Some(depth) = depth {
            self.masm.load(Access::U64, stack, self.at(depth));
            self.masm.add(W64, stack, stack, self.at(Slot::STACK_BASE));
        }
        if look.negated {
            self.masm.jump(outer.fail);
            self.masm.bind(refuted);
            self.unset(&body.groups);
        }
        if let Some(start) = start {
            self.load_position(start);
        }
    }
}
