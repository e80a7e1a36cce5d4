//! The walk through a function: branches, merges, loops and handlers.

use hotstep_bytecode::{Bytecode, BytecodeOffset, Op as Code, Slot};
use hotstep_feedback::Feedback;
use hotstep_records::{Representation, Resume};
use rustc_hash::FxHashMap;

use super::Builder;
use super::environment::{Edge, Environment};
use crate::graph::{BlockId, Condition, Inputs, JumpTable, NodeId, Op, StateId, Test, Type};

/// How many operations may be built once for each of several ways, to reach a call whose callee then is a constant.
const LONGEST_SPLIT: u32 = 16;

/// How many ways may each take their own result object apart, and within how many operations.
const MOST_RESULTS: usize = 4;
const LONGEST_UNPACKING: usize = 28;

/// If the code from `start` on branches on a property of the object on the stack and then loads another, as is done with
/// an iterator's result: the offset after that.
fn end_of_unpacking(bytecode: &Bytecode, start: BytecodeOffset) -> Option<BytecodeOffset> {
    let is_plain = |code: &&Code| {
        !matches!(
            code,
            Code::LoopHeader | Code::JumpLoop(_) | Code::SetLocal(_)
        )
    };
    let ops = &bytecode.ops[start.index()..];
    let ops = &ops[..ops
        .iter()
        .take(LONGEST_UNPACKING)
        .take_while(is_plain)
        .count()];
    let test = ops.windows(3).position(|ops| {
        matches!(
            ops,
            [Code::Pick(0), Code::GetNamed(_), Code::JumpIfFalse(_)]
        )
    })?;
    let Code::JumpIfFalse(load) = ops[test + 2] else {
        return None;
    };
    matches!(ops.get(load.index() - start.index())?, Code::GetNamed(_)).then_some(load.next())
}

pub(super) struct OpenLoop {
    header: BlockId,
    phis: Vec<(Slot, NodeId)>,
}

impl Builder<'_> {
    /// Builds the operations from `offset` up to `end`.
    pub(super) fn walk(&mut self, mut offset: BytecodeOffset, end: BytecodeOffset) {
        let function = self.function();
        while offset < end {
            self.frame_mut().offset = Some(offset);
            let code = function.bytecode.op(offset);
            if let Some(mut edges) = self.frame_mut().waiting.remove(&offset) {
                edges.extend(self.leave());
                if let Some(until) = self.split_until(&edges).filter(|&until| until <= end) {
                    for edge in edges {
                        self.resume(edge);
                        self.walk(offset, until);
                        self.wait_at(until);
                    }
                    offset = until;
                    continue;
                }
                edges.iter_mut().for_each(|edge| {
                    forget_dead_slots(
                        self.frames.last().expect("a frame"),
                        offset,
                        &mut edge.environment,
                    )
                });
                self.merge(edges);
            }
            if self.block.is_some() {
                self.enter_bytecode_block();
                // On-stack replacement starts inside its outer loops. The rest of each is built first, then all of it.
                if let Code::JumpLoop(header) = code
                    && !self.frame().loops.contains_key(&header)
                {
                    self.end_iteration(header);
                    offset = header;
                    continue;
                }
                self.visit(code);
            }
            offset = offset.next();
        }
    }

    fn enter_bytecode_block(&mut self) {
        let (offset, frame) = (self.offset(), self.frames.last_mut().expect("a frame"));
        let Some(block) = frame.analysis.block_started_by(offset) else {
            return;
        };
        forget_dead_slots(frame, offset, &mut self.environment);
        let count = &frame.function.feedback.block_counts[block];
        if self.request.speculate {
            frame.is_unexplored = count.get() == 0;
            (self.environment.frequency, self.environment.cold) =
                (count.get() as f32 * frame.scale, frame.is_unexplored);
        } else if frame.function.bytecode.op(offset) != Code::LoopHeader {
            self.count_block();
        }
    }

    fn count_block(&mut self) {
        let frame = self.frame();
        let count =
            &frame.function.feedback.block_counts[frame.function.flow.block_of(self.offset())];
        self.append(Op::Count(count.as_ptr() as usize), &[], None);
    }

    /// If the ways that meet here should rather stay apart for a few operations, the first one after those.
    /// That spares testing again what they have just found out: a boolean's value, or which method is to be called.
    /// And an iterator's result need not be allocated if it is never one of several.
    fn split_until(&self, edges: &[Edge]) -> Option<BytecodeOffset> {
        let frame = self.frame();
        let (bytecode, start) = (&frame.function.bytecode, self.offset());
        if edges.len() < 2
            || !self.request.speculate
            || edges[0].environment.len() == bytecode.slot_count
        {
            return None;
        }
        let tops = || {
            edges
                .iter()
                .map(|edge| &self.graph[edge.environment.peek(0)])
        };
        if edges.len() <= MOST_RESULTS
            && tops().any(|top| matches!(top.op, Op::Allocate { .. }))
            && let Some(end) = match bytecode.op(start) {
                Code::Return => Some(start.next()).filter(|_| self.frames.len() > 1),
                _ => end_of_unpacking(bytecode, start),
            }
        {
            return Some(end);
        }
        let is_known = tops().any(|top| matches!(top.op, Op::Constant(_) | Op::Test(_)));
        let are_methods = edges.len() <= 6
            && tops()
                .filter(|top| matches!(top.op, Op::Constant(_)) && top.ty == Type::FUNCTION)
                .count()
                + 1
                >= edges.len();
        let (mut above, mut is_test) = (0, is_known);
        for offset in (start.0..start.0 + LONGEST_SPLIT).map(BytecodeOffset) {
            if offset != start && frame.analysis.block_started_by(offset).is_some() {
                return None;
            }
            match bytecode.op(offset) {
                Code::JumpIfTrue(_) | Code::JumpIfFalse(_) if is_test => {
                    return Some(offset.next());
                }
                Code::Not | Code::IsNullish | Code::Pick(0) if is_test => {}
                Code::Call(count) if are_methods && u32::from(count) == above => {
                    return Some(offset.next());
                }
                code @ (Code::Undefined
                | Code::Null
                | Code::Boolean(_)
                | Code::Int32(_)
                | Code::Constant(_)
                | Code::GetLocal(_)
                | Code::GetContext(_)
                | Code::GetGlobal(_)
                | Code::GetNamed(_)
                | Code::Binary(_))
                    if are_methods =>
                {
                    let (pops, pushes) = code.stack_effect();
                    (above, is_test) = (above.checked_sub(pops)? + pushes, false);
                }
                _ => return None,
            }
        }
        None
    }

    /// Takes the current block away, unfinished.
    pub(super) fn leave(&mut self) -> Option<Edge> {
        Some(Edge {
            block: self.block.take()?,
            environment: std::mem::take(&mut self.environment),
        })
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        debug_assert!(self.block.is_none(), "a block was left unfinished");
        (self.block, self.environment) = (Some(edge.block), edge.environment);
    }

    pub(super) fn wait_at(&mut self, target: BytecodeOffset) {
        if let Some(edge) = self.leave() {
            self.frame_mut()
                .waiting
                .entry(target)
                .or_default()
                .push(edge);
        }
    }

    /// Ends one way through the current operation.
    pub(super) fn wait_at_next(&mut self) {
        self.wait_at(self.offset().next());
    }

    /// Finishes the current block. The environment stays, for its successors.
    pub(super) fn terminate(
        &mut self,
        op: Op,
        inputs: &[NodeId],
        state: Option<StateId>,
    ) -> BlockId {
        self.append(op, inputs, state);
        let block = self.block.take().expect("reachable code");
        (self.graph[block].frequency, self.graph[block].cold) =
            (self.environment.frequency, self.environment.cold);
        self.graph.order.push(block);
        block
    }

    fn successor(&mut self, from: BlockId) -> BlockId {
        let block = self.graph.new_block();
        self.graph.link(from, block);
        block
    }

    fn edge_from(&mut self, from: BlockId) -> Edge {
        Edge {
            block: self.successor(from),
            environment: self.environment.clone(),
        }
    }

    /// Goes on where the condition holds, and returns the other way.
    pub(super) fn fork(&mut self, condition: Condition, inputs: &[NodeId]) -> Edge {
        let mut inputs = Inputs::from_slice(inputs);
        let condition = self.graph.simplify_condition(condition, &mut inputs);
        let from = self.terminate(Op::Branch(condition), &inputs, None);
        self.block = Some(self.successor(from));
        self.edge_from(from)
    }

    /// Builds `unusual`, which must finish the operation, for where the condition fails. Then goes on where it holds.
    pub(super) fn unless(
        &mut self,
        condition: Condition,
        inputs: &[NodeId],
        unusual: impl FnOnce(&mut Self),
    ) {
        let other = self.fork(condition, inputs);
        let usual = self.leave().expect("the way on which the condition holds");
        self.resume(other);
        unusual(self);
        self.wait_at_next();
        self.resume(usual);
    }

    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() == 1 {
            return self.resume(edges.remove(0));
        }
        let block = self.graph.new_block();
        let mut environments = Vec::with_capacity(edges.len());
        // The last to arrive ends last, so that it can fall through.
        for edge in edges {
            self.resume(edge);
            let from = self.terminate(Op::Goto, &[], None);
            self.graph.link(from, block);
            environments.push(std::mem::take(&mut self.environment));
        }
        let mut merged = environments[0].clone();
        environments[1..]
            .iter()
            .for_each(|other| merged.meet(&mut self.graph, other));
        let mut phis = FxHashMap::default();
        for slot in (0..merged.len()).map(Slot) {
            let first = merged.get(slot);
            if environments
                .iter()
                .all(|environment| environment.get(slot) == first)
            {
                continue;
            }
            let inputs: Inputs = environments
                .iter()
                .map(|environment| environment.get(slot))
                .collect();
            let is_dead = inputs.contains(&NodeId::DEAD);
            let value = if is_dead {
                NodeId::DEAD
            } else {
                *phis
                    .entry(inputs)
                    .or_insert_with_key(|inputs| self.complete_phi(block, inputs))
            };
            merged.set(slot, value);
        }
        self.resume(Edge {
            block,
            environment: merged,
        });
    }

    fn new_phi(&mut self, block: BlockId, inputs: &[NodeId]) -> NodeId {
        let phi = self.graph.new_node(Op::Phi, inputs, block, self.origin());
        self.graph[block].phis.push(phi);
        phi
    }

    /// A phi whose inputs are all known, and so its type.
    fn complete_phi(&mut self, block: BlockId, inputs: &[NodeId]) -> NodeId {
        let phi = self.new_phi(block, inputs);
        self.graph[phi].ty = inputs
            .iter()
            .fold(Type::NONE, |ty, &input| ty | self.type_of(input));
        let representation = self.graph[inputs[0]].representation;
        if inputs
            .iter()
            .all(|&input| self.graph[input].representation == representation)
        {
            self.graph[phi].representation = representation;
        }
        phi
    }

    pub(super) fn jump_if(&mut self, sense: bool, target: BytecodeOffset) {
        let mut inputs = Inputs::from_slice(&[self.environment.pop()]);
        let mut stays = self
            .graph
            .simplify_condition(Test::Truthy.is(!sense), &mut inputs);
        // A test that reads the heap can be repeated only right after itself.
        if let (Test::Int32(_), &Op::Test(tested)) = (stays.test, &self.graph[inputs[0]].op)
            && tested.test.reads_heap()
            && self
                .block
                .is_some_and(|block| self.graph[block].nodes.last() == Some(&inputs[0]))
        {
            (stays, inputs) = (
                tested.test.is(tested.sense != sense),
                self.graph[inputs[0]].inputs.clone(),
            );
        }
        match self.decide(stays, &inputs) {
            Some(true) => {}
            Some(false) => self.wait_at(target),
            None => {
                let (from, function) = (self.block.expect("reachable code"), self.function());
                let jumps = self.fork(stays, &inputs);
                if stays.test == Test::Truthy && self.request.speculate {
                    let met = &function.feedback.truths[function.flow.block_of(self.offset())];
                    (self.graph.truths).insert(self.graph.terminator(from), met.get());
                }
                self.frame_mut()
                    .waiting
                    .entry(target)
                    .or_default()
                    .push(jumps);
            }
        }
    }

    pub(super) fn switch(&mut self, table: u32) {
        let function = self.function();
        let table = &function.bytecode.switches[table as usize];
        let value = self.environment.pop();
        if let Some(constant) = self.graph.value(value).and_then(|it| it.as_int32()) {
            let target = table
                .targets
                .get(constant.wrapping_sub(table.first) as u32 as usize);
            return self.wait_at(*target.unwrap_or(&table.default));
        }
        let mut distinct = vec![table.default];
        let mut numbers = FxHashMap::from_iter([(table.default, 0)]);
        let mut number = |&target: &BytecodeOffset| {
            *numbers.entry(target).or_insert_with(|| {
                distinct.push(target);
                distinct.len() as u32 - 1
            })
        };
        let targets = table.targets.iter().map(&mut number).collect();
        if distinct.len() == 1 || self.graph[value].representation == Representation::Boolean {
            return self.wait_at(table.default);
        }
        let index = self.add(Op::CaseIndex(table.first.wrapping_sub(1)), &[value]);
        self.graph.jump_tables.push(JumpTable {
            first: table.first,
            targets,
        });
        let from = self.terminate(
            Op::Switch(self.graph.jump_tables.len() as u32 - 1),
            &[index],
            None,
        );
        for target in distinct {
            let edge = self.edge_from(from);
            self.frame_mut()
                .waiting
                .entry(target)
                .or_default()
                .push(edge);
        }
    }

    pub(super) fn loop_header(&mut self) {
        let (offset, analysis) = (self.offset(), self.frame().analysis.clone());
        let entry_state = self.state(offset, Resume::At);
        let preheader = self.terminate(Op::Goto, &[], None);
        self.graph[preheader].frequency = self.entry_frequency();
        let header = self.successor(preheader);
        self.graph[header].entry_state = Some(entry_state);
        let is_assigned = analysis.is_assigned_in_loop(offset);
        let mut phis = Vec::new();
        for slot in (0..self.environment.len()).map(Slot) {
            let first = self.environment.get(slot);
            if first != NodeId::DEAD && is_assigned(slot) {
                let phi = self.new_phi(header, &[first]);
                self.environment.set(slot, phi);
                phis.push((slot, phi));
            }
        }
        self.frame_mut()
            .loops
            .insert(offset, OpenLoop { header, phis });
        (self.block, self.environment.checkpoint) = (Some(header), None);
        self.environment.age_hints();
        if !self.request.speculate {
            self.count_block();
        }
    }

    /// How often the loop that starts here is entered: about as often as the block before it.
    fn entry_frequency(&self) -> f32 {
        let frame = self.frame();
        let before = frame.function.flow.block_of(self.offset()).checked_sub(1);
        let count = before.map_or(1, |block| frame.function.feedback.block_counts[block].get());
        (count as f32 * frame.scale).min(self.environment.frequency)
    }

    pub(super) fn jump_loop(&mut self, header: BytecodeOffset) {
        self.end_iteration(header);
        let OpenLoop { header, phis } = self
            .frame_mut()
            .loops
            .remove(&header)
            .expect("an open loop");
        for (slot, phi) in phis {
            self.graph[phi].inputs.push(self.environment.get(slot));
        }
        let from = self.terminate(Op::Goto, &[], None);
        self.graph.link(from, header);
    }

    fn end_iteration(&mut self, header: BytecodeOffset) {
        forget_dead_slots(
            self.frames.last().expect("a frame"),
            header,
            &mut self.environment,
        );
        self.tick();
        let state = self.state(header, Resume::At);
        self.append(Op::Poll, &[], Some(state));
        self.environment.checkpoint = None;
        self.spend(Feedback::loop_cost(header, self.offset()), state);
    }

    /// Code that does not speculate uses up the budget as the baseline does.
    pub(super) fn spend(&mut self, cost: i32, state: StateId) {
        if !self.request.speculate {
            let budget = self.frame().function.feedback.budget.as_ptr() as usize;
            self.append(Op::Spend { budget, cost }, &[], Some(state));
        }
    }

    pub(super) fn is_observed(&self) -> bool {
        self.request.options.observable && !self.frame().function.is_builtin
    }

    pub(super) fn tick(&mut self) {
        if self.is_observed() {
            self.append(Op::Tick, &[], None);
        }
        self.environment.checkpoint = None;
    }

    pub(super) fn stop_point(&mut self) {
        if self.is_observed() {
            let state = self.state(self.offset(), Resume::At);
            self.append(Op::Stop, &[], Some(state));
        }
        self.environment.checkpoint = None;
    }

    /// Gives the call that was just appended an edge to the nearest handler, if that has ever run.
    pub(super) fn catch_exceptions(&mut self) {
        let mut frames = self.frames.iter().enumerate().rev();
        let Some((depth, handler)) = frames.find_map(|(depth, frame)| {
            Some((depth, frame.function.bytecode.handler_at(frame.offset?)?))
        }) else {
            return;
        };
        let function = self.frames[depth].function.clone();
        if self.request.speculate
            && function.feedback.block_counts[function.flow.block_of(handler.target)].get() == 0
        {
            return;
        }
        let from = self.terminate(Op::Catching, &[], None);
        let returned = self.edge_from(from);
        self.block = Some(self.successor(from));
        if depth + 1 < self.frames.len() {
            self.environment.switch_to(&self.frames[depth].suspended);
        }
        self.environment.truncate(function.bytecode.slot_count);
        let exception = self.append(Op::Exception, &[], None);
        self.environment.push(exception);
        self.environment.cold = true;
        let thrown = self.leave().expect("the exception's way");
        self.frames[depth]
            .waiting
            .entry(handler.target)
            .or_default()
            .push(thrown);
        self.resume(returned);
    }
}

fn forget_dead_slots(frame: &super::Frame, offset: BytecodeOffset, environment: &mut Environment) {
    if let Some(live) = frame
        .analysis
        .block_started_by(offset)
        .map(|block| frame.analysis.live_in(block))
    {
        let slots = (0..frame.function.bytecode.slot_count).map(Slot);
        slots
            .filter(|&slot| !live.contains(slot))
            .for_each(|slot| environment.set(slot, NodeId::DEAD));
    }
}
