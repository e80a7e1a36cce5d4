//! A graph as it was built, kept so that a tool can see what each pass made of it.

use hotstep_records::Origin;

use crate::Pass;
use crate::graph::Graph;

pub struct Draft {
    graph: Graph,
    observable: bool,
}

pub struct GraphLine {
    pub text: String,
    /// None for a block's label.
    pub origin: Option<Origin>,
}

impl Draft {
    pub(crate) fn of(graph: &Graph, observable: bool) -> Draft {
        let graph = graph.clone();
        Draft { graph, observable }
    }

    pub fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    /// The graph after so many passes.
    pub fn lines(&self, passes: usize) -> Vec<GraphLine> {
        let mut graph = self.graph.clone();
        for pass in Pass::ALL.into_iter().take(passes) {
            pass.run(&mut graph, self.observable);
        }
        let origins = graph.order.iter().flat_map(|&id| {
            let nodes = graph[id].phis.iter().chain(&graph[id].nodes);
            [None]
                .into_iter()
                .chain(nodes.map(|&node| Some(graph[node].origin)))
        });
        // The text has a line for each block, and one for each of its nodes.
        let text = graph.to_string();
        let lines = text.lines().zip(origins).map(|(text, origin)| GraphLine {
            text: text.to_owned(),
            origin,
        });
        lines.collect()
    }
}
