//! Moves what does not change out of loops, guards included, from the innermost loop outwards.
//!
//! A load is safe only after the tests on its base. So once a test stays in the loop, whatever else looks into the
//! tested value stays too. A hoisted guard keeps its origin, and takes the state in which the loop is entered.

use crate::graph::{BlockId, Cfg, Freedom, Graph, LoopId, Motion, NodeId, Op, Takes, Test, Type};

use super::memory::LoopEffects;

/// A guard that runs on a smaller share of the iterations is not worth the risk of failing for nothing.
const LEAST_GUARD_SHARE: f32 = 0.2;

struct Hoisting<'a> {
    cfg: &'a Cfg,
    id: LoopId,
    header: BlockId,
    effects: &'a LoopEffects,
    observable: bool,
    /// By node: the latest loop that was found to test it.
    tested: &'a mut [Option<LoopId>],
}

/// Returns whether anything moved.
pub fn run(graph: &mut Graph, observable: bool) -> bool {
    let cfg = Cfg::of(graph);
    let effects = LoopEffects::of(graph, &cfg);
    let mut bodies = vec![Vec::new(); cfg.loops.len()];
    for &block in &graph.order {
        cfg.loops_around(block)
            .for_each(|id| bodies[id.index()].push(block));
    }
    let mut tested = vec![None; graph.node_count()];
    let mut moved = false;
    for (index, body) in bodies.iter().enumerate() {
        let mut pass = Hoisting {
            cfg: &cfg,
            id: LoopId(index as u32),
            header: cfg.loops[index].header,
            effects: &effects[index],
            observable,
            tested: &mut tested,
        };
        for &block in body {
            moved |= pass.visit(graph, block);
        }
    }
    moved
}

impl Hoisting<'_> {
    fn visit(&mut self, graph: &mut Graph, block: BlockId) -> bool {
        let preheader = graph[self.header].predecessors[0];
        let is_worthwhile = self.cfg.innermost_loop(block) == Some(self.id)
            && !graph[block].cold
            && graph[block].frequency >= graph[preheader].frequency * 0.5;
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        let before = nodes.len();
        nodes.retain(|&id| {
            if !is_worthwhile || !self.can_move(graph, id) {
                self.note_test(graph, id);
                return true;
            }
            graph[id].known = Type::ANY;
            if graph[id].state.is_some() {
                (graph[id].state, graph[id].motion) =
                    (graph[self.header].entry_state, Motion::Hoisted);
            }
            graph.append(preheader, id);
            false
        });
        let moved = nodes.len() != before;
        graph[block].nodes = nodes;
        moved
    }

    fn note_test(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph[id];
        let is_numeric = |test: Test| test.takes() != Takes::Tagged;
        let tells_of_input = match node.op {
            Op::Check(condition, _) | Op::Branch(condition) => !is_numeric(condition.test),
            op => matches!(op, Op::Transition { .. } | Op::CheckElements(_)),
        };
        if tells_of_input && node.motion != Motion::Proven {
            self.tested[node.inputs[0].index()] = Some(self.id);
        }
    }

    fn can_move(&self, graph: &Graph, id: NodeId) -> bool {
        let node = &graph[id];
        let effects = node.op.effects();
        let is_invariant = |&input: &NodeId| {
            self.tested[input.index()] != Some(self.id)
                && !self.cfg.is_in_loop(graph[input].block, self.id)
        };
        if effects.freedom != Freedom::Movable
            || node.motion == Motion::Proven
            || !node.inputs.iter().all(is_invariant)
            || effects
                .reads
                .is_some_and(|location| self.effects.changes(location))
        {
            return false;
        }
        let is_rare =
            graph[node.block].frequency < graph[self.header].frequency * LEAST_GUARD_SHARE;
        if node.state.is_some() && (node.motion == Motion::Forbidden || is_rare) {
            return false;
        }
        match node.op {
            // Someone who steps through the loop must meet an overflow at its own expression.
            Op::Int32(..)
            | Op::ToInt32 {
                is_result: true, ..
            } => !(self.observable && node.state.is_some()),
            Op::Check(condition, _) => match condition.test {
                Test::Shape(shapes) => !self.effects.changes_shapes(&graph[shapes]),
                test => !test.reads_heap(),
            },
            // Only an index that is the result of its check cannot outrun that check.
            Op::LoadElement(_) | Op::LoadArgument | Op::CharacterCode => {
                graph[node.inputs[1]].op == Op::CheckBounds
                    || node.inputs.iter().all(|&input| graph.bits(input).is_some())
            }
            Op::SingleCharacter => false,
            _ => true,
        }
    }
}
