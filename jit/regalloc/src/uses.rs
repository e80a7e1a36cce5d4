//! Look-ahead for the scan: how far off a value's next use is, and how far off the next call.
//!
//! A use here is one that profits from a register: not a state's, nor a call's from any place.
//! Distances are counted in instructions, with cold blocks taken to follow all the others.

use crate::cfg::Cfg;
use crate::table::Table;
use crate::{Block, Function, Inst, Kind, Operand, PReg, Policy, RegSet, VReg};

/// Added to a distance for each loop that must end before the use.
pub(crate) const LOOP_EXIT: u64 = 1 << 32;
/// The distance to a use that never comes.
pub(crate) const NEVER: u64 = 1 << 60;

/// Where a value is defined. A parameter is defined at its block's first instruction.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub block: Block,
    pub inst: Inst,
}

pub(crate) struct Uses<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// By value: the keys of its uses, rising.
    keys: Table<u32>,
    /// By value: none for a constant.
    pub definitions: Vec<Option<Definition>>,
    /// By value: the register of its first fixed use.
    pub wishes: Vec<Option<PReg>>,
    /// By instruction: the fixed registers of its operands, unless it is a call.
    pub fixed: Vec<RegSet>,
    /// By block: the furthest key reached from its start without a call, or `u32::MAX` if a back
    /// edge is reached.
    horizons: Vec<u32>,
}

/// Whether this use would rather find its value in a register.
pub(crate) fn wants_register(function: &Function, inst: Inst, value: VReg, policy: Policy) -> bool {
    policy != Policy::Any
        || (function.kind(inst) != Kind::Call && function.constant(value).is_none())
}

impl<'a> Uses<'a> {
    pub fn new(function: &'a Function, cfg: &'a Cfg) -> Uses<'a> {
        let mut uses = Uses {
            function,
            cfg,
            keys: Table::new(),
            definitions: vec![None; function.value_count()],
            wishes: vec![None; function.value_count()],
            fixed: vec![RegSet::EMPTY; function.inst_count()],
            horizons: vec![0; function.blocks.len()],
        };
        let mut keys = Vec::new();
        for cold in [false, true] {
            for &block in function
                .blocks()
                .iter()
                .filter(|&&b| function.is_cold(b) == cold)
            {
                uses.collect(block, &mut keys);
            }
        }
        uses.keys = Table::grouped(function.value_count(), &keys);
        for &block in &cfg.postorder {
            uses.horizons[block.index()] = uses.find_horizon(block);
        }
        uses
    }

    /// An instruction's place in the order that distances are measured in.
    fn key(&self, block: Block, inst: Inst) -> u32 {
        inst.0 + u32::from(self.function.is_cold(block)) * self.function.inst_count() as u32
    }

    fn define(&mut self, value: VReg, block: Block, inst: Inst) {
        let earlier = self.definitions[value.index()].replace(Definition { block, inst });
        assert!(
            earlier.is_none() && self.function.constant(value).is_none(),
            "{value:?} is defined twice"
        );
    }

    fn collect(&mut self, block: Block, keys: &mut Vec<(u32, u32)>) {
        let function = self.function;
        for &value in function.parameters(block) {
            self.define(value, block, function.first_inst(block));
        }
        for inst in function.insts(block) {
            for &operand in function.operands(inst) {
                let fixed = operand.fixed_register();
                if let Some(register) = fixed.filter(|_| function.kind(inst) != Kind::Call) {
                    self.fixed[inst.index()].insert(register);
                }
                match operand {
                    Operand::Def(value, _) => self.define(value, block, inst),
                    Operand::Use(value, policy, _) => {
                        if wants_register(function, inst, value, policy) {
                            keys.push((value.0, self.key(block, inst)));
                        }
                        self.wishes[value.index()] = self.wishes[value.index()].or(fixed);
                    }
                    Operand::Temp(_) | Operand::FixedTemp(_) => {}
                }
            }
        }
        let jump = self.key(block, function.terminator(block));
        let arguments = function.arguments(block).iter();
        keys.extend(
            arguments
                .filter(|&&v| function.constant(v).is_none())
                .map(|v| (v.0, jump)),
        );
    }

    fn find_horizon(&self, block: Block) -> u32 {
        let function = self.function;
        if let Some(call) = function
            .insts(block)
            .find(|&inst| function.kind(inst) == Kind::Call)
        {
            return self.key(block, call);
        }
        let mut horizon = self.key(block, function.terminator(block));
        for &to in function.successors(block) {
            if self.cfg.is_back_edge(block, to) {
                return u32::MAX;
            }
            if (function.is_cold(block) || !function.is_cold(to))
                && !self.cfg.leaves_loop(block, to)
            {
                horizon = horizon.max(self.horizons[to.index()]);
            }
        }
        horizon
    }

    /// Whether some likely path from the block's start gets round a loop without a call.
    pub fn is_call_free(&self, block: Block) -> bool {
        self.horizons[block.index()] == u32::MAX
    }

    /// Whether `value` is likely to be used, from the block's start, before a call or a loop exit.
    pub fn is_used_soon(&self, value: VReg, block: Block) -> bool {
        let first = self.function.first_inst(block);
        let reach = self.horizons[block.index()].saturating_sub(self.key(block, first));
        self.distance(value, block, first) <= u64::from(reach)
    }

    /// Whether `value` has a use in `block` at or after `inst`.
    pub fn is_used_in_block(&self, value: VReg, block: Block, inst: Inst) -> bool {
        let keys = &self.keys[value.index()];
        let next = keys.get(keys.partition_point(|&key| key < self.key(block, inst)));
        next.is_some_and(|&key| key <= self.key(block, self.function.terminator(block)))
    }

    /// The distance from `inst` to the next use at or after it, which may be round a back edge.
    pub fn distance(&self, value: VReg, block: Block, inst: Inst) -> u64 {
        let keys = &self.keys[value.index()];
        let here = self.key(block, inst);
        let from = |start: u32| keys.get(keys.partition_point(|&key| key < start)).copied();
        let next = from(here);
        let defined = self.definitions[value.index()].map(|at| self.key(at.block, at.inst));
        let mut exits = 0;
        for around in self.cfg.loops_of(block) {
            let start = self.key(around.header, self.function.first_inst(around.header));
            let end = self.key(around.header, Inst(around.end));
            if !(start..end).contains(&here) || next.is_some_and(|next| next < end) {
                break;
            }
            if !defined.is_some_and(|key| (start..end).contains(&key))
                && let Some(again) = from(start).filter(|&key| key < end)
            {
                return exits + u64::from(end - here) + u64::from(again - start);
            }
            exits += LOOP_EXIT;
        }
        next.map_or(NEVER, |next| exits + u64::from(next - here))
    }
}
