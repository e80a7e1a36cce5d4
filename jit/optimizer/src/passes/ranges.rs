//! Range analysis: drops the guards of int32 arithmetic, and the bounds checks, that cannot fail. It also folds
//! constants that are added to an index into the address.
//!
//! One walk of the dominator tree gives each int32 an interval, which comparisons narrow where they dominate. A loop's
//! phi keeps one bound of its first value if checked steps only take it the other way.

use hotstep_layout::TypedArrayKind;
use hotstep_records::Representation;
use rustc_hash::FxHashMap;

use super::counting::split_offset;
use crate::graph::{
    Accept, BlockId, Cfg, Checks, Condition, Graph, Int32Op, Motion, NodeId, Op, Relation, Test,
};

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Range(i64, i64);

const MIN: i64 = i32::MIN as i64;
const MAX: i64 = i32::MAX as i64;
const FULL: Range = Range(MIN, MAX);

impl Range {
    fn contains(self, n: i64) -> bool {
        self.0 <= n && n <= self.1
    }

    fn fits(self) -> bool {
        MIN <= self.0 && self.1 <= MAX
    }

    fn meet(self, other: Range) -> Range {
        Range(self.0.max(other.0), self.1.min(other.1))
    }

    fn magnitude(self) -> i64 {
        self.0.abs().max(self.1.abs())
    }
}

struct Analysis<'a> {
    cfg: &'a Cfg,
    /// By node: its 32 bits, read as an int32.
    ranges: Vec<Range>,
    undo: Vec<(BlockId, NodeId, Range)>,
    /// Where one value is known to be less than another.
    less: FxHashMap<(NodeId, NodeId), BlockId>,
    block: BlockId,
}

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let mut analysis = Analysis {
        cfg: &cfg,
        ranges: vec![FULL; graph.node_count()],
        undo: Vec::new(),
        less: FxHashMap::default(),
        block: BlockId::ENTRY,
    };
    for &block in &cfg.preorder {
        analysis.enter(graph, block);
        for id in std::mem::take(&mut graph[block].nodes) {
            if analysis.visit(graph, id) {
                graph[block].nodes.push(id);
            }
        }
    }
    graph.apply_replacements();
}

impl Analysis<'_> {
    fn range(&self, graph: &Graph, id: NodeId) -> Range {
        graph
            .bits32(id)
            .map_or_else(|| self.ranges[id.index()], |n| Range(n.into(), n.into()))
    }

    fn narrow(&mut self, id: NodeId, to: Range) {
        let old = self.ranges[id.index()];
        let new = old.meet(to);
        // An empty range means code that cannot run, for which any range will do.
        if new.0 <= new.1 {
            self.undo.push((self.block, id, old));
            self.ranges[id.index()] = new;
        }
    }

    fn enter(&mut self, graph: &Graph, block: BlockId) {
        while let Some((_, id, range)) = self
            .undo
            .pop_if(|(scope, ..)| !self.cfg.dominates(*scope, block))
        {
            self.ranges[id.index()] = range;
        }
        self.block = block;
        for &phi in graph[block]
            .phis
            .iter()
            .filter(|&&phi| graph[phi].representation == Representation::Int32)
        {
            let inputs = &graph[phi].inputs;
            self.ranges[phi.index()] = if self.cfg.loop_at(block).is_some() {
                let first = self.range(graph, graph.resolve(inputs[0]));
                match steps(graph, inputs[1], phi, 4) {
                    Some(Range(0.., _)) => Range(first.0, MAX),
                    Some(Range(_, ..=0)) => Range(MIN, first.1),
                    _ => FULL,
                }
            } else {
                let ranges = inputs
                    .iter()
                    .map(|&input| self.range(graph, graph.resolve(input)));
                ranges
                    .reduce(|a, b| Range(a.0.min(b.0), a.1.max(b.1)))
                    .unwrap_or(FULL)
            };
        }
        if let [parent] = graph[block].predecessors[..]
            && let branch = &graph[graph.terminator(parent)]
            && let Op::Branch(Condition {
                test: Test::Int32(relation),
                sense,
            }) = branch.op
        {
            let holds = sense == (graph[parent].successors[0] == block);
            if let Some((low, high, gap)) = order(relation, holds, &branch.inputs) {
                self.learn_order(graph, low, high, gap);
            }
        }
    }

    /// An index that is a natural number plus a constant becomes that number, and the constant a part of the address.
    fn fold_offset(&self, graph: &mut Graph, access: NodeId) {
        let (base, offset) = split_offset(graph, graph[access].inputs[1], |it| it == Checks::NONE);
        if graph[base].representation == Representation::Int32 && self.range(graph, base).0 >= 0 {
            (graph[access].inputs[1], graph[access].displacement) = (base, offset);
        }
    }

    /// Learns that `low + gap <= high`.
    fn learn_order(&mut self, graph: &Graph, low: NodeId, high: NodeId, gap: i64) {
        let (below, above) = (self.range(graph, low), self.range(graph, high));
        self.narrow(low, Range(MIN, above.1 - gap));
        self.narrow(high, Range(below.0 + gap, MAX));
        if gap > 0 {
            self.less.insert((low, high), self.block);
        }
    }

    /// Whether the node stays.
    fn visit(&mut self, graph: &mut Graph, id: NodeId) -> bool {
        graph.resolve_inputs(id);
        match graph[id].op {
            _ if graph[id].motion == Motion::Proven => return true,
            Op::LoadElement(_) | Op::StoreElement { .. } => self.fold_offset(graph, id),
            Op::Check(
                Condition {
                    test: Test::Int32(relation),
                    sense,
                },
                _,
            ) => {
                if let Some((low, high, gap)) = order(relation, sense, &graph[id].inputs) {
                    let is_certain = self.range(graph, low).1 + gap <= self.range(graph, high).0;
                    self.learn_order(graph, low, high, gap);
                    return !is_certain || graph.keep_as_proof(id);
                }
            }
            _ => {}
        }
        let input = |index: usize| {
            graph[id]
                .inputs
                .get(index)
                .map_or(FULL, |&input| self.range(graph, input))
        };
        let (a, b) = (input(0), input(1));
        let is_unsigned = || graph[graph[id].inputs[0]].representation == Representation::Uint32;
        self.ranges[id.index()] = match graph[id].op {
            Op::Int32(operator, checks) => {
                let (range, needed) = arithmetic(operator, a, b);
                let left = Checks {
                    exact: checks.exact && needed.exact,
                    minus_zero: checks.minus_zero && needed.minus_zero,
                };
                if left != checks {
                    let dropped = Checks {
                        exact: checks.exact && !left.exact,
                        minus_zero: checks.minus_zero && !left.minus_zero,
                    };
                    // A division traps on what it does not check, so it can be verified only as a whole.
                    let divides = matches!(operator, Int32Op::Divide | Int32Op::Remainder);
                    if !divides || !left.exact {
                        let proof = graph.new_proof(Op::Int32(operator, dropped), id);
                        graph[self.block].nodes.extend(proof);
                    }
                }
                // Of a natural number, a quotient by a power of two is a shift, and a remainder a mask.
                let by_power = left == Checks::NONE
                    && a.0 >= 0
                    && b.0 == b.1
                    && b.0 > 0
                    && b.0.count_ones() == 1;
                let operator = match operator {
                    Int32Op::Divide if by_power => Int32Op::DivideUnsigned,
                    Int32Op::Remainder if by_power => Int32Op::RemainderUnsigned,
                    _ => operator,
                };
                graph.set_op(id, Op::Int32(operator, left));
                if range.fits() || checks.exact {
                    Range(range.0.clamp(MIN, MAX), range.1.clamp(MIN, MAX))
                } else {
                    FULL
                }
            }
            Op::CheckBounds => {
                let (index, length) = (graph[id].inputs[0], graph[id].inputs[1]);
                let is_less = self
                    .less
                    .get(&(index, length))
                    .is_some_and(|&block| self.cfg.dominates(block, self.block));
                if a.0 >= 0 && (is_less || a.1 < b.0) {
                    graph.replace(id, index);
                    return graph.keep_as_proof(id);
                }
                self.narrow(index, Range(0, b.1 - 1));
                self.range(graph, index)
            }
            Op::ToInt32 { .. } if is_unsigned() => {
                if a.0 >= 0 {
                    graph.set_op(id, Op::Truncate(Accept::Numbers));
                }
                Range(a.0.max(0), a.1.max(0))
            }
            Op::Truncate(_) if is_unsigned() => a,
            Op::Load(_) => Range(0, MAX),
            Op::CharacterCode | Op::LoadElement(Some(TypedArrayKind::Uint16)) => Range(0, 0xFFFF),
            Op::LoadElement(Some(TypedArrayKind::Uint8 | TypedArrayKind::Uint8Clamped)) => {
                Range(0, 0xFF)
            }
            Op::LoadElement(Some(TypedArrayKind::Int8)) => Range(-0x80, 0x7F),
            Op::LoadElement(Some(TypedArrayKind::Int16)) => Range(-0x8000, 0x7FFF),
            _ => FULL,
        };
        if graph[id].representation == Representation::Tagged {
            self.ranges[id.index()] = FULL;
        }
        true
    }
}

/// What a comparison with this answer says, as `low + gap <= high`.
fn order(relation: Relation, holds: bool, inputs: &[NodeId]) -> Option<(NodeId, NodeId, i64)> {
    let (a, b) = (inputs[0], inputs[1]);
    match (relation, holds) {
        (Relation::Less, true) => Some((a, b, 1)),
        (Relation::Less, false) => Some((b, a, 0)),
        (Relation::LessOrEqual, true) => Some((a, b, 0)),
        (Relation::LessOrEqual, false) => Some((b, a, 1)),
        (Relation::Equal, _) => None,
    }
}

/// By how much `value` exceeds `phi`, if it comes from it by a few checked additions of constants.
fn steps(graph: &Graph, value: NodeId, phi: NodeId, depth: u32) -> Option<Range> {
    if value == phi {
        return Some(Range(0, 0));
    }
    let (node, depth) = (&graph[value], depth.checked_sub(1)?);
    match node.op {
        Op::Int32(operator @ (Int32Op::Add | Int32Op::Subtract), Checks { exact: true, .. }) => {
            let step = i64::from(graph.bits32(node.inputs[1])?);
            let step = if operator == Int32Op::Add {
                step
            } else {
                -step
            };
            steps(graph, node.inputs[0], phi, depth)
                .map(|range| Range(range.0 + step, range.1 + step))
        }
        Op::Phi if node.inputs.len() == 2 => {
            let (a, b) = (
                steps(graph, node.inputs[0], phi, depth)?,
                steps(graph, node.inputs[1], phi, depth)?,
            );
            Some(Range(a.0.min(b.0), a.1.max(b.1)))
        }
        _ => None,
    }
}

/// The range of the true result, and the guards that it needs.
fn arithmetic(operator: Int32Op, a: Range, b: Range) -> (Range, Checks) {
    let shift = (b.0 == b.1).then_some(b.0 & 31);
    let mut needed = Checks::NONE;
    let range = match operator {
        Int32Op::Add => Range(a.0 + b.0, a.1 + b.1),
        Int32Op::Subtract => Range(a.0 - b.1, a.1 - b.0),
        Int32Op::Multiply => {
            needed.minus_zero = (a.contains(0) && b.0 < 0) || (b.contains(0) && a.0 < 0);
            let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
            corners
                .iter()
                .fold(Range(corners[0], corners[0]), |all, &n| {
                    Range(all.0.min(n), all.1.max(n))
                })
        }
        Int32Op::Divide => {
            (needed.exact, needed.minus_zero) = (true, a.contains(0) && b.0 < 0);
            Range(
                if a.0 >= 0 && b.0 >= 0 {
                    0
                } else {
                    -a.magnitude()
                },
                a.magnitude(),
            )
        }
        Int32Op::Remainder => {
            (needed.exact, needed.minus_zero) = (b.contains(0), a.0 < 0);
            let most = (b.magnitude() - 1).max(0);
            Range(if a.0 < 0 { -most } else { 0 }, most)
        }
        Int32Op::And if a.0 >= 0 || b.0 >= 0 => Range(
            0,
            [a, b]
                .iter()
                .filter(|side| side.0 >= 0)
                .fold(MAX, |most, side| most.min(side.1)),
        ),
        Int32Op::Or | Int32Op::Xor if a.0 >= 0 && b.0 >= 0 => {
            Range(0, (a.1.max(b.1) as u64 + 1).next_power_of_two() as i64 - 1)
        }
        Int32Op::ShiftLeft => shift.map_or(FULL, |by| Range(a.0 << by, a.1 << by)),
        Int32Op::ShiftRight => shift.map_or(Range(a.0.min(0), a.1.max(0)), |by| {
            Range(a.0 >> by, a.1 >> by)
        }),
        Int32Op::ShiftRightUnsigned if a.0 >= 0 => Range(0, a.1 >> shift.unwrap_or(0)),
        Int32Op::ShiftRightUnsigned => Range(0, i64::from(u32::MAX) >> shift.unwrap_or(0)),
        Int32Op::Min => Range(a.0.min(b.0), a.1.min(b.1)),
        Int32Op::Max => Range(a.0.max(b.0), a.1.max(b.1)),
        Int32Op::Abs => Range(0, a.magnitude()),
        Int32Op::LeadingZeros => Range(0, 32),
        Int32Op::FloorDivide if b.0 == b.1 => Range(a.0.div_euclid(b.0), a.1.div_euclid(b.0)),
        _ => FULL,
    };
    needed.exact |= !range.fits();
    (range, needed)
}
