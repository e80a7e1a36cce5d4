//! Loops in general: <https://tc39.es/ecma262/#sec-runtime-semantics-repeatmatcher-abstract-operation>.
//!
//! Each round pushes what it will overwrite: the loop's slots, its body's, and the groups inside. When the round fails
//! for good it pops them, and the round before is again ready to be backtracked into.

use std::ops::Range;

use hotstep_masm::Width::W64;
use hotstep_masm::{Cond, Label, Test};

use super::{Emitter, Follow};
use crate::frame::Slot;
use crate::plan::Step;
use crate::syntax::Quantifier;

/// A loop whose body has been emitted.
struct Loop<'a> {
    quantifier: Quantifier,
    body: &'a Step,
    /// How many rounds have begun, and where the latest did.
    count: Slot,
    start: Slot,
    /// What a round pushes.
    record: Vec<Range<Slot>>,
    round: Label,
    round_failed: Label,
    /// Backtracks into the latest round.
    retry_round: Label,
    /// Where a failure went before the loop.
    fail: Label,
}

impl<'a> Emitter<'a> {
    pub(super) fn repeat(&mut self, quantifier: Quantifier, body: &'a Step, follow: Follow) {
        let Quantifier { min, greedy, .. } = quantifier;
        self.settle();
        let (count, start, fail) = (self.new_slot(), self.new_slot(), self.path.fail);
        let [decide, round_failed] = [(); 2].map(|()| self.masm.new_label());
        self.unset(&body.groups);
        self.store(count, 0);
        self.masm.jump(decide);

        let (round, first) = (self.masm.here(), self.first(body, Follow::FINAL));
        self.start_afresh(round_failed);
        let is_final = follow.is_final && min <= 1 && body.min > 0;
        self.step(
            body,
            Follow {
                next: first | follow.next,
                is_final,
            },
        );
        self.settle();
        let retry_round = self.path.fail;
        if body.min == 0 {
            let took_something = Test::ne(W64, self.r.position, self.at(start));
            self.masm.branch(took_something, decide);
            self.masm
                .branch(self.counted(count, Cond::Above, min), retry_round);
        }

        // If no round can end otherwise, and what follows cannot start as a round does, none is ever taken back.
        let is_possessive = greedy
            && body.min > 0
            && retry_round == round_failed
            && (is_final || !first.overlaps(follow.next));
        let groups = Slot::group_start(body.groups.start)..Slot::group_start(body.groups.end);
        let record = match is_possessive && body.groups.is_empty() {
            true => Vec::new(),
            false => vec![count..self.next_slot, groups],
        };
        let state = Loop {
            quantifier,
            body,
            count,
            start,
            record,
            round,
            round_failed,
            retry_round,
            fail,
        };
        self.masm.bind(decide);
        self.start_afresh(fail);
        let retry = match greedy {
            true => self.greedy_loop(&state),
            false => self.lazy_loop(&state, follow),
        };
        self.start_afresh(if follow.is_final { fail } else { retry });
    }

    fn counted(&self, count: Slot, cond: Cond, rounds: u32) -> Test {
        Test::cmp(cond, W64, self.at(count), rounds)
    }

    /// Begins a round, or goes to `otherwise` if none can begin.
    fn begin_round(&mut self, state: &Loop, otherwise: Label) {
        if let Some(max) = state.quantifier.max {
            self.masm
                .branch(self.counted(state.count, Cond::Equal, max), otherwise);
        }
        self.guard(self.first(state.body, Follow::FINAL), otherwise);
        self.path.checked = 0;
        if !state.record.is_empty() || state.body.has_loop {
            self.poll();
        }
        if !state.record.is_empty() {
            self.push(&state.record);
        }
        self.store(state.start, self.r.position);
        self.masm.add_to_memory(W64, self.at(state.count), 1);
        self.unset(&state.body.groups);
        self.masm.jump(state.round);
    }

    /// Backtracks into the latest round, or out of the loop if there is none.
    fn retreat(&mut self, state: &Loop) {
        self.masm
            .branch(self.counted(state.count, Cond::Equal, 0), state.fail);
        self.masm.jump(state.retry_round);
    }

    /// Returns where a failure of what follows goes.
    fn greedy_loop(&mut self, state: &Loop) -> Label {
        let (leave, mut retry) = (self.masm.new_label(), state.fail);
        self.begin_round(state, leave);
        if !state.record.is_empty() {
            retry = self.masm.here();
            self.retreat(state);
        }
        self.masm.bind(state.round_failed);
        self.load_position(state.start);
        if state.record.is_empty() {
            self.masm.add_to_memory(W64, self.at(state.count), -1);
        } else {
            self.pop(&state.record);
            self.poll();
        }
        self.masm.bind(leave);
        if state.quantifier.min > 0 {
            self.masm.branch(
                self.counted(state.count, Cond::Below, state.quantifier.min),
                retry,
            );
        }
        retry
    }

    fn lazy_loop(&mut self, state: &Loop, follow: Follow) -> Label {
        let [more, retreat, leave] = [(); 3].map(|()| self.masm.new_label());
        let reached = self.new_slot();
        if state.quantifier.min > 0 {
            self.masm.branch(
                self.counted(state.count, Cond::Below, state.quantifier.min),
                more,
            );
        }
        self.guard(follow.next, more);
        self.path.checked = 0;
        self.masm.jump(leave);
        let retry = self.masm.here();
        self.load_position(reached);
        self.masm.bind(more);
        self.begin_round(state, retreat);
        self.masm.bind(state.round_failed);
        self.pop(&state.record);
        self.masm.bind(retreat);
        self.retreat(state);
        self.masm.bind(leave);
        self.store(reached, self.r.position);
        retry
    }
}
