//! Loops that need no stack, since the start of a round can be found from its end: those over a character, or over
//! anything of one width that captures nothing.

use hotstep_masm::Width::W64;
use hotstep_masm::{Cond, Operand, Test};

use super::{Emitter, Follow, Registers};
use crate::LENGTH_LIMIT;
use crate::frame::Slot;
use crate::plan::{Kind, Step};
use crate::set::CharSet;
use crate::syntax::Quantifier;

pub fn is_run(Quantifier { min, max, greedy }: Quantifier, body: &Step) -> bool {
    match body.kind {
        Kind::CodePoint(_) => (min, max) == (0, None),
        _ => body.is_rigid() && (greedy || min == 0),
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn run(&mut self, quantifier: Quantifier, body: &'a Step, follow: Follow) {
        if !quantifier.greedy && follow.is_final {
            return;
        }
        self.settle();
        let fail = self.path.fail;
        self.start_afresh(fail);
        let reach = quantifier.max.map(|max| max.saturating_mul(body.min));
        let limit = reach
            .filter(|&reach| reach < LENGTH_LIMIT)
            .map(|reach| self.limit(reach));
        match quantifier.greedy {
            true => self.greedy_run(quantifier, body, limit, follow),
            false => self.lazy_run(body, limit, follow),
        }
    }

    /// The position of the subject's edge that lies ahead.
    pub(super) fn edge(&self) -> Operand {
        if self.path.backward {
            self.at(Slot::START).into()
        } else {
            0.into()
        }
    }

    /// The position that is `reach` ahead, or the edge if that is nearer.
    fn limit(&mut self, reach: u32) -> Operand {
        let (Registers { position, temp, .. }, limit) = (self.r, self.new_slot());
        let beyond = if self.path.backward {
            Cond::Less
        } else {
            Cond::Greater
        };
        self.masm.add(W64, temp, position, self.ahead(reach));
        self.masm.select(
            Test::cmp(beyond, W64, temp, self.edge()),
            temp,
            self.edge(),
            temp,
        );
        self.store(limit, temp);
        self.at(limit).into()
    }

    /// Moves over the units of `set`, up to `limit`.
    pub(super) fn skip_units(&mut self, set: &CharSet, limit: Operand) {
        let position = self.r.position;
        if set.ranges() == [(0, self.encoding.max_unit())] {
            return self.masm.mov(W64, position, limit);
        }
        let done = self.masm.new_label();
        self.masm.sub(W64, position, position, self.ahead(1));
        let next = self.masm.here();
        self.masm.add(W64, position, position, self.ahead(1));
        self.masm.branch(Test::eq(W64, position, limit), done);
        self.load_next();
        self.branch_on_unit(set, true, next);
        self.masm.bind(done);
    }

    /// One round of a run, which leaves the register true. A failure goes where the path says.
    fn round(&mut self, body: &'a Step, limit: Option<Operand>) {
        if let Some(limit) = limit {
            self.masm
                .branch(Test::eq(W64, self.r.position, limit), self.path.fail);
        }
        if body.has_loop {
            self.poll();
        }
        self.step(body, Follow::FINAL);
        self.settle();
    }

    fn greedy_run(
        &mut self,
        quantifier: Quantifier,
        body: &'a Step,
        limit: Option<Operand>,
        follow: Follow,
    ) {
        let (position, fail, Quantifier { min, max, .. }) =
            (self.r.position, self.path.fail, quantifier);
        // Giving a round back is futile if what follows cannot start as a round does.
        let gives_back =
            !follow.is_final && max != Some(min) && self.first(body, follow).overlaps(follow.next);
        let (floor, reached) = (self.new_slot(), self.new_slot());
        if gives_back || min > 0 {
            self.store_position(floor, self.ahead(min * body.min));
        }
        if let Kind::Unit(set) = &body.kind {
            self.skip_units(set, limit.unwrap_or(self.edge()));
        } else {
            let next = self.masm.here();
            self.store(reached, position);
            let fork = self.fork();
            self.round(body, limit);
            self.masm.jump(next);
            self.masm.bind(fork.disturbed);
            self.load_position(reached);
            self.masm.bind(fork.intact);
        }
        self.start_afresh(fail);
        if min > 0 {
            let short = if self.path.backward {
                Cond::Greater
            } else {
                Cond::Less
            };
            self.masm
                .branch(Test::cmp(short, W64, position, self.at(floor)), fail);
        }
        if !gives_back {
            return;
        }
        let resume = self.masm.here();
        self.store(reached, position);
        let give_back = self.out_of_line(move |e| {
            e.load_position(reached);
            e.poll();
            let again = e.masm.here();
            e.masm.branch(Test::eq(W64, position, e.at(floor)), fail);
            e.masm.sub(W64, position, position, e.ahead(body.min));
            e.path.checked = 1;
            e.guard(follow.next, again);
            if !body.is_rigid() {
                e.branch_if_inside_pair(again);
            }
            e.masm.jump(resume);
        });
        self.start_afresh(give_back);
    }

    fn lazy_run(&mut self, body: &'a Step, limit: Option<Operand>, follow: Follow) {
        let (reached, try_rest) = (self.new_slot(), self.masm.new_label());
        self.masm.jump(try_rest);
        let take_more = self.masm.here();
        self.load_position(reached);
        self.poll();
        let next = self.masm.here();
        self.round(body, limit);
        self.masm.bind(try_rest);
        self.start_afresh(take_more);
        self.guard(follow.next, next);
        self.store(reached, self.r.position);
    }
}
