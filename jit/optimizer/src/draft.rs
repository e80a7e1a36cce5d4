//! A graph as it was built, kept so that a tool can see what each pass made of it.

use hotstep_records::{CodeOffset, CodeRecord, Origin};
use rustc_hash::FxHashMap;

use crate::Pass;
use crate::graph::{Graph, NodeId};

/// Where the instructions of each node begin. Empty unless the code has comments.
pub(crate) type NodeStarts = Vec<(CodeOffset, NodeId)>;

pub(crate) fn name_nodes(record: &mut CodeRecord, graph: &Graph, starts: &NodeStarts) {
    let names = starts
        .iter()
        .map(|&(at, id)| (at, graph.describe(id).into()));
    record.comments.extend(names);
    record.comments.sort_by_key(|&(at, _)| at);
}

pub struct Draft {
    graph: Graph,
    observable: bool,
    starts: NodeStarts,
}

pub struct GraphLine {
    pub text: String,
    /// None for a block's label.
    pub origin: Option<Origin>,
    /// That of the node's instructions, if it lasts through all passes and has any.
    pub start: Option<CodeOffset>,
}

impl Draft {
    pub(crate) fn new(graph: Graph, observable: bool, starts: NodeStarts) -> Draft {
        Draft {
            graph,
            observable,
            starts,
        }
    }

    fn after(&self, passes: usize) -> Graph {
        let mut graph = self.graph.clone();
        for pass in Pass::ALL.into_iter().take(passes) {
            pass.run(&mut graph, self.observable);
        }
        graph
    }

    /// Adds the comments that `late_comments` has left out of the code that was made from it.
    pub fn name_nodes(&self, record: &mut CodeRecord) {
        name_nodes(record, &self.after(Pass::ALL.len()), &self.starts);
    }

    pub fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    /// The graph after so many passes.
    pub fn lines(&self, passes: usize) -> Vec<GraphLine> {
        let graph = self.after(passes);
        let starts: FxHashMap<_, _> = self.starts.iter().rev().map(|&(at, id)| (id, at)).collect();
        let nodes = graph.order.iter().flat_map(|&id| {
            let nodes = graph[id].phis.iter().chain(&graph[id].nodes);
            [None].into_iter().chain(nodes.copied().map(Some))
        });
        // The text has a line for each block, and one for each of its nodes.
        let text = graph.to_string();
        let lines = text.lines().zip(nodes).map(|(text, node)| GraphLine {
            text: text.to_owned(),
            origin: node.map(|node| graph[node].origin),
            start: node.and_then(|node| starts.get(&node).copied()),
        });
        lines.collect()
    }
}
