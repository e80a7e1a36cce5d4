//! Checks the graph's invariants, and panics on the first that is broken.

use super::{BlockId, Cfg, Graph, NodeId, Op, StateWalk, Takes};

const UNPLACED: u32 = u32::MAX;

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    /// Each node's index in its block, counting the phis.
    positions: Vec<u32>,
    pass: &'a str,
}

impl Graph {
    /// `has_representations` says that every input must by now have the representation that its user takes.
    pub fn verify(&self, pass: &str, has_representations: bool) {
        let mut verifier = Verifier {
            graph: self,
            cfg: Cfg::of(self),
            positions: vec![UNPLACED; self.node_count()],
            pass,
        };
        for &block in &self.order {
            for (position, &id) in (0..).zip(self[block].phis.iter().chain(&self[block].nodes)) {
                let is_new =
                    std::mem::replace(&mut verifier.positions[id.index()], position) == UNPLACED;
                verifier.expect(
                    is_new && self[id].block == block,
                    id,
                    "is in the wrong block",
                );
            }
        }
        // A chunk is checked at its first use only, which keeps this linear.
        let mut walk = StateWalk::new(self);
        for &block in &self.order {
            verifier.edges(block);
            for &id in self[block].phis.iter().chain(&self[block].nodes) {
                verifier.node(id, has_representations);
                walk.visit(self, self[id].state, |value| {
                    verifier.reaches(value, id, block, verifier.positions[id.index()])
                });
            }
        }
    }
}

impl Verifier<'_> {
    fn expect(&self, holds: bool, id: NodeId, complaint: &str) {
        assert!(
            holds,
            "after {}, {id:?} `{}` {complaint}\n{}",
            self.pass,
            self.graph.describe(id),
            self.graph
        );
    }

    fn edges(&self, block: BlockId) {
        let graph = self.graph;
        let (last, successors) = (graph.terminator(block), &graph[block].successors);
        let count_fits = match graph[last].op {
            Op::Goto => successors.len() == 1,
            Op::Branch(_) | Op::Catching => successors.len() == 2,
            Op::Switch(_) => successors.len() > 1,
            op => op.is_terminator() && successors.is_empty(),
        };
        self.expect(count_fits, last, "has the wrong number of successors");
        for &next in successors {
            let from = &graph[next].predecessors;
            self.expect(
                from.contains(&block),
                last,
                "is no predecessor of its successor",
            );
            self.expect(
                successors.len() == 1 || from.len() == 1,
                last,
                "has a critical edge",
            );
        }
        if self.cfg.loop_at(block).is_some() {
            let from = &graph[block].predecessors;
            self.expect(
                from.len() == 2 && self.cfg.dominates(block, from[1]),
                last,
                "is in an irreducible loop",
            );
        }
    }

    fn node(&self, id: NodeId, has_representations: bool) {
        let graph = self.graph;
        let node = &graph[id];
        let from = &graph[node.block].predecessors;
        let is_phi = node.op == Op::Phi;
        self.expect(
            !is_phi || node.inputs.len() == from.len(),
            id,
            "has the wrong number of inputs",
        );
        self.expect(
            node.op.is_terminator() == (graph.terminator(node.block) == id),
            id,
            "is misplaced",
        );
        self.expect(
            node.state.is_some()
                || node.motion == super::Motion::Proven
                || !graph.can_fail(node.op, &node.inputs),
            id,
            "is a guard without a state",
        );
        for (index, &input) in node.inputs.iter().enumerate() {
            self.expect(input != NodeId::DEAD, id, "uses a dead slot");
            if is_phi {
                self.reaches(input, id, from[index], UNPLACED);
            } else {
                self.reaches(input, id, node.block, self.positions[id.index()]);
            }
            let fits = match node.op.takes(index) {
                _ if !has_representations => true,
                _ if is_phi => graph[input].representation == node.representation,
                takes => {
                    takes == Takes::Any || takes == Takes::exactly(graph[input].representation)
                }
            };
            self.expect(fits, id, "has an input of the wrong representation");
        }
    }

    /// Checks that `value` is defined before a position in a block.
    fn reaches(&self, value: NodeId, user: NodeId, block: BlockId, position: u32) {
        let node = &self.graph[value];
        if node.op.is_floating() {
            return node
                .inputs
                .iter()
                .for_each(|&input| self.reaches(input, user, block, position));
        }
        let defined = self.positions[value.index()];
        let is_earlier = if node.block == block {
            defined < position
        } else {
            self.cfg.dominates(node.block, block)
        };
        if defined == UNPLACED || !is_earlier {
            self.expect(false, user, &format!("is not dominated by {value:?}"));
        }
    }
}
