//! The passes, in the order in which they run. Builds with debug assertions verify the graph after each.

mod bigints;
mod bounds;
mod counting;
mod dead_code;
mod escape;
mod hoisting;
mod layout;
mod memory;
mod numbering;
mod phis;
mod ranges;
mod representation;
mod selects;
mod stack_checks;
mod stores;
mod true_values;
mod truncation;

use crate::graph::Graph;

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            pub const ALL: [Pass; [$($name),*].len()] = [$(Pass::$pass),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Pass::$pass => $name,)*
                }
            }
        }
    };
}

passes! {
    /// The builder does it, as it makes the graph.
    Inlining "inlining",
    Phis "phis",
    /// Turned off, it only boxes what must be boxed.
    Representation "representation",
    Numbering "numbering",
    Escape "escape",
    Truncation "truncation",
    Hoisting "hoisting",
    Bounds "bounds",
    StackChecks "stack-checks",
    Ranges "ranges",
    DeadCode "dead-code",
    BigInts "bigints",
    Selects "selects",
    Stores "stores",
    Layout "layout",
}

impl Pass {
    pub(crate) fn run(self, graph: &mut Graph, observable: bool) {
        match self {
            Pass::Representation => representation::run(graph),
            _ if !graph.tuning.runs(self) => {}
            Pass::Inlining => {}
            Pass::Phis => phis::run(graph),
            Pass::Numbering => numbering::run(graph),
            Pass::Escape => escape::run(graph),
            Pass::Truncation => truncation::run(graph),
            Pass::Hoisting => {
                // What came out of a loop may repeat what was before it, or tell more of the values inside.
                if hoisting::run(graph, observable) && graph.tuning.runs(Pass::Numbering) {
                    numbering::run(graph);
                }
            }
            Pass::Bounds => bounds::run(graph),
            Pass::Ranges => ranges::run(graph),
            Pass::StackChecks => stack_checks::run(graph, observable),
            Pass::DeadCode => dead_code::run(graph),
            Pass::BigInts => bigints::run(graph),
            Pass::Selects => selects::run(graph),
            Pass::Stores => stores::run(graph),
            Pass::Layout => layout::run(graph),
        }
        // The layout gives up the order that the verifier's dominators rely on.
        if cfg!(debug_assertions) && self != Pass::Layout {
            graph.verify(self.name(), self >= Pass::Representation);
        }
    }
}
