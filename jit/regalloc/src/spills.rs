//! Decides where each value is stored to its slot.
//!
//! The scan stores a value where it loses its register, on each such path. Since a value never
//! changes, one store right after the definition can replace them all, and does unless it would
//! run more often. So a value that only cold code or a loop's exit evicts is stored only there.

use crate::edges::Edges;
use crate::scan::{Analysis, Decisions, Location, Transfer};
use crate::table::Table;
use crate::{Block, Inst, Operand, VReg};

pub(crate) struct Spills {
    /// By value: whether it needs a slot.
    pub spilled: Vec<bool>,
    /// By value: whether it is stored right after its definition, and nowhere else.
    pub at_definition: Vec<bool>,
    /// By instruction: such stores before it.
    pub stores: Table<Transfer>,
}

impl Spills {
    pub fn new(analysis: &Analysis<'_>, decisions: &Decisions, edges: &Edges) -> Spills {
        let Analysis { function, cfg, .. } = analysis;
        let mut spilled = vec![false; function.value_count()];
        let mut store_frequency = vec![0.0; function.value_count()];
        for &block in function.blocks() {
            let before = function
                .insts(block)
                .map(|inst| &decisions.transfers[inst.index()]);
            let on_edges = [
                &edges.on_entry[block.index()],
                &edges.on_jump[block.index()],
            ];
            for transfer in before.chain(on_edges).flatten() {
                if transfer.to == Location::Home(transfer.value) {
                    store_frequency[transfer.value.index()] += cfg.frequency(block);
                }
            }
        }

        let mut at_definition = vec![false; function.value_count()];
        let mut stores = Vec::new();
        let mut decide = |value: VReg, from: Location, block: Block, next: Inst| {
            let (to, frequency) = (Location::Home(value), store_frequency[value.index()]);
            spilled[value.index()] = from == to || frequency > 0.0;
            // The margin absorbs rounding, and the share of the cold branches on the way.
            let cheaper = cfg.frequency(block) * 0.95 <= frequency;
            if from == to || (cheaper && next <= function.terminator(block)) {
                at_definition[value.index()] = true;
                stores.push((next.0, Transfer { value, from, to }));
            }
        };
        for &block in function.blocks() {
            for &value in function.parameters(block) {
                if !analysis.liveness.ranges(value).is_empty() {
                    let from = decisions.entry(block).source(value);
                    decide(value, from, block, function.first_inst(block));
                }
            }
            for inst in function.insts(block) {
                let operands = function.operands(inst).iter();
                for (&operand, &from) in operands.zip(&decisions.operands[inst.index()]) {
                    if let Operand::Def(value, _) = operand {
                        decide(value, from, block, Inst(inst.0 + 1));
                    }
                }
            }
        }
        stores.retain(|(_, store)| store.from != store.to);
        Spills {
            spilled,
            at_definition,
            stores: Table::grouped(function.inst_count(), &stores),
        }
    }
}
