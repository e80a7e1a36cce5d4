//! The passes, in the order in which they run. Builds with debug assertions verify the graph after each.

mod dead_code;
mod hoisting;
mod layout;
mod memory;
mod numbering;
mod phis;
mod ranges;
mod representation;
mod stores;
mod truncation;

use crate::graph::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Phis,
    Representation,
    Numbering,
    Truncation,
    Hoisting,
    Ranges,
    DeadCode,
    Stores,
    Layout,
}

impl Pass {
    pub const ALL: [Pass; 9] = [
        Pass::Phis,
        Pass::Representation,
        Pass::Numbering,
        Pass::Truncation,
        Pass::Hoisting,
        Pass::Ranges,
        Pass::DeadCode,
        Pass::Stores,
        Pass::Layout,
    ];

    pub(crate) fn run(self, graph: &mut Graph, observable: bool) {
        match self {
            Pass::Phis => phis::run(graph),
            Pass::Representation => representation::run(graph),
            Pass::Numbering => numbering::run(graph),
            Pass::Truncation => truncation::run(graph),
            Pass::Hoisting => {
                // What came out of a loop may repeat what was before it, or tell more of the values inside.
                if hoisting::run(graph, observable) {
                    numbering::run(graph);
                }
            }
            Pass::Ranges => ranges::run(graph),
            Pass::DeadCode => dead_code::run(graph),
            Pass::Stores => stores::run(graph),
            Pass::Layout => layout::run(graph),
        }
        // The layout gives up the order that the verifier's dominators rely on.
        if cfg!(debug_assertions) && self != Pass::Layout {
            graph.verify(&format!("{self:?}"), self >= Pass::Representation);
        }
    }
}
