//! Chooses the register file that a block starts with, so that its hot edges need few moves.

use super::{RegisterFile, Scan};
use crate::liveness::Position;
use crate::{Block, PReg, VReg};
use smallvec::SmallVec;

impl Scan<'_> {
    pub(super) fn enter(&mut self, block: Block) {
        self.block = block;
        let mut loops = self.analysis.cfg.loops_of(block).peekable();
        let headed = loops.next_if(|inner| inner.header == block);
        let outer = loops
            .next()
            .and_then(|outer| self.out.entries[outer.header.index()].clone());
        self.loop_file = outer.unwrap_or(RegisterFile::EMPTY);

        let sources = self.sources();
        self.inherit(&sources);
        match headed {
            Some(headed) => {
                self.enter_loop(headed, &sources);
                self.loop_file = self.file.clone();
            }
            None => self.place_parameters(&sources),
        }
        self.out.entries[block.index()] = Some(self.file.clone());
    }

    /// The scanned predecessors that matter, with the one to follow first.
    fn sources(&self) -> SmallVec<[Block; 4]> {
        let cfg = self.analysis.cfg;
        let predecessors = cfg.predecessors(self.block).iter().copied();
        let mut sources: SmallVec<[Block; 4]> = predecessors
            .filter(|from| self.out.exits[from.index()].is_some())
            .collect();
        let is_cold = |block| self.analysis.function.is_cold(block);
        if !sources.iter().all(|&from| is_cold(from)) {
            sources.retain(|from| !is_cold(*from));
        }
        // Among the likely ones, follow the one that lost least to calls.
        let top = sources
            .iter()
            .map(|&from| cfg.frequency(from))
            .fold(0.0, f64::max);
        let merit = |from| {
            (
                cfg.frequency(from) * 4.0 >= top,
                self.out.exit(from).occupied.len(),
            )
        };
        if let Some(best) = (0..sources.len()).max_by_key(|&index| merit(sources[index])) {
            sources.swap(0, best);
        }
        sources
    }

    /// Takes over the first source's registers. A value that another source has at home keeps its
    /// register only if the reload on that edge will be of use.
    fn inherit(&mut self, sources: &[Block]) {
        self.file = RegisterFile::EMPTY;
        let Some(&first) = sources.first() else {
            return;
        };
        let uses = self.analysis.uses;
        for (register, value) in self.out.exit(first).iter() {
            let expected = || self.loop_file.find(value).is_some();
            let flows_in = match self.is_constant(value) {
                true => expected(),
                false => self.analysis.is_live_in(value, self.block),
            };
            let exits = || sources.iter().map(|&from| self.out.exit(from));
            if flows_in
                && (sources.len() == 1
                    || exits().all(|exit| exit.find(value).is_some())
                    || uses.is_used_soon(value, self.block)
                    || (uses.is_call_free(self.block) && expected()))
            {
                self.file
                    .put(register, value, exits().all(|exit| exit.is_at_home(value)));
            }
        }
    }

    /// The parameters that are used, with their indices, the one needed soonest first.
    pub(super) fn parameters_by_urgency(&self) -> Vec<(usize, VReg)> {
        let function = self.analysis.function;
        let first = function.first_inst(self.block);
        let parameters = function.parameters(self.block).iter().copied().enumerate();
        let mut live: Vec<_> = parameters
            .filter(|&(_, value)| {
                self.analysis
                    .liveness
                    .is_live(value, Position::early(first))
            })
            .collect();
        live.sort_by_cached_key(|&(_, value)| self.cheapness(value, first, false));
        live
    }

    /// The register in which `from` has the argument for parameter `index`.
    pub(super) fn argument_register(&self, from: Block, index: usize) -> Option<PReg> {
        self.out
            .exit(from)
            .find(self.analysis.function.arguments(from)[index])
    }

    fn place_parameters(&mut self, sources: &[Block]) {
        let function = self.analysis.function;
        let first = function.first_inst(self.block);
        let mut parameters = self.parameters_by_urgency();
        parameters.retain(|&(index, value)| {
            let at_hand = |&from: &Block| {
                self.argument_register(from, index).is_some()
                    || self.is_constant(function.arguments(from)[index])
            };
            sources.iter().all(at_hand) || self.analysis.uses.is_used_soon(value, self.block)
        });
        // First those that can stay where an argument is, so that no other takes that register.
        for only_in_place in [true, false] {
            parameters.retain(|&(index, value)| {
                let allowed = self.registers_for(value);
                let free = allowed - self.file.occupied;
                let mut arguments = sources
                    .iter()
                    .filter_map(|&b| self.argument_register(b, index));
                let hint = arguments.find(|&register| free.contains(register));
                let register = match only_in_place && hint.is_none() {
                    true => None,
                    false => self.choose_if_worthwhile(value, first, allowed, hint),
                };
                if let Some(register) = register {
                    self.assign(register, value, false);
                }
                register.is_none()
            });
        }
    }
}

impl super::Analysis<'_> {
    /// Whether the value lives on into the block, as opposed to being dead or its parameter.
    pub(crate) fn is_live_in(&self, value: VReg, block: Block) -> bool {
        self.liveness
            .is_live(value, Position::early(self.function.first_inst(block)))
            && self.uses.definitions[value.index()].is_some_and(|at| at.block != block)
    }
}
