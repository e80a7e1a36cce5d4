//! The moves on each edge: from the file that one block ends with to the one the next starts with.

use crate::Block;
use crate::liveness::Position;
use crate::scan::{Analysis, Decisions, Location, Transfer};
use crate::table::Table;

/// The transfers of all edges, by the block that they are emitted in.
pub(crate) struct Edges {
    /// At the end of a block with one successor.
    pub on_jump: Table<Transfer>,
    /// At the start of a successor of a branch.
    pub on_entry: Table<Transfer>,
}

impl Edges {
    pub fn new(analysis: &Analysis<'_>, decisions: &Decisions) -> Edges {
        let function = analysis.function;
        let (mut on_jump, mut on_entry) = (Vec::new(), Vec::new());
        for &from in function.blocks() {
            let successors = function.successors(from);
            for &to in successors {
                connect(analysis, decisions, from, to, |transfer| {
                    match successors.len() {
                        1 => on_jump.push((from.0, transfer)),
                        _ => on_entry.push((to.0, transfer)),
                    }
                });
            }
        }
        Edges {
            on_jump: Table::grouped(function.blocks.len(), &on_jump),
            on_entry: Table::grouped(function.blocks.len(), &on_entry),
        }
    }
}

/// A value that is at home on both sides needs nothing, so the work is bounded by the registers
/// and the parameters, however many values are live.
fn connect(
    analysis: &Analysis<'_>,
    decisions: &Decisions,
    source: Block,
    target: Block,
    mut add: impl FnMut(Transfer),
) {
    let function = analysis.function;
    let (exit, entry) = (decisions.exit(source), decisions.entry(target));
    for (register, value) in entry.iter() {
        let (from, to) = (exit.source(value), Location::Register(register));
        if from != to && (function.constant(value).is_some() || analysis.is_live_in(value, target))
        {
            add(Transfer { value, from, to });
        }
    }
    for register in (exit.occupied - exit.clean).iter() {
        let value = exit.value(register);
        if analysis.is_live_in(value, target) && entry.is_at_home(value) {
            add(Transfer {
                value,
                from: Location::Register(register),
                to: Location::Home(value),
            });
        }
    }
    let start = Position::early(function.first_inst(target));
    for (&value, &parameter) in function
        .arguments(source)
        .iter()
        .zip(function.parameters(target))
    {
        if !analysis.liveness.is_live(parameter, start) {
            continue;
        }
        let to = entry.source(parameter);
        let same_slot = analysis.bundles.leader(value) == analysis.bundles.leader(parameter);
        if !(to == Location::Home(parameter) && same_slot && exit.is_at_home(value)) {
            add(Transfer {
                value,
                from: exit.source(value),
                to,
            });
        }
    }
}
