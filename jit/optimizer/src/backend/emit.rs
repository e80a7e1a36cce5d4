//! Walks the allocated instructions, and emits their moves, control flow and exits.

use hotstep_codegen::{Emitter, SafepointTag, Stub, Tables, is_out_of_bounds};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Fpr, Gpr, Label, Mem, Operand};
use hotstep_records::{CodeKind, CodeOffset, DeoptReason, Exit, Point, Safepoint};
use hotstep_regalloc::{Allocation, Block, Class, Inst, Move, Place, SpillSlot};

use super::lower::{Lowered, Step, outgoing_arguments};
use super::tables::TableWriter;
use crate::Request;
use crate::draft::NodeStarts;
use crate::graph::{BlockId, Graph, Motion, Node, NodeId, Op, PROLOGUE};

/// The stack has more room than this beyond its limit.
const LARGEST_UNCHECKED_FRAME: u32 = 1024;

pub struct Generator<'g, 'm, 'a> {
    pub e: &'g mut Emitter<'m, 'a>,
    pub graph: &'g Graph,
    pub request: &'g Request<'g>,
    pub lowered: &'g Lowered,
    pub allocation: &'g Allocation,
    tables: TableWriter<'g>,
    labels: Vec<Label>,
    destinations: Vec<BlockId>,
    /// Each exit's entry in the jump table.
    exit_labels: Vec<Label>,
    /// By safepoint tag.
    safepoints: Vec<(Inst, Option<u32>, Option<Label>)>,
    /// The block that is being emitted, and the one after it.
    block: BlockId,
    next: Option<BlockId>,
    inst: Inst,
    pub node: NodeId,
    /// Where the instruction starts, and how many exits there were then.
    start: (CodeOffset, usize),
    starts: NodeStarts,
}

pub fn emit(
    e: &mut Emitter,
    graph: &Graph,
    request: &Request,
    lowered: &Lowered,
    allocation: &Allocation,
) -> (Tables, NodeStarts) {
    let mut generator = Generator {
        labels: (0..graph.block_count()).map(|_| e.new_label()).collect(),
        destinations: destinations(graph, lowered, allocation),
        e,
        graph,
        request,
        lowered,
        allocation,
        tables: TableWriter::new(graph, lowered, allocation),
        exit_labels: Vec::new(),
        safepoints: Vec::new(),
        block: BlockId::ENTRY,
        next: None,
        inst: Inst(0),
        node: NodeId::DEAD,
        start: (CodeOffset(0), 0),
        starts: Vec::new(),
    };
    let mut emitted = graph
        .order
        .iter()
        .copied()
        .filter(|&block| generator.destination(block) == block)
        .collect::<Vec<_>>()
        .into_iter()
        .skip(1);
    for &block in &graph.order {
        if generator.destination(block) == block {
            (generator.block, generator.next) = (block, emitted.next());
            generator.emit_block();
        } else {
            generator.tables.out.points.push(generator.e.offset());
        }
    }
    let starts = std::mem::take(&mut generator.starts);
    (generator.finish(), starts)
}

/// By block: where a jump to it may go instead, because it only jumps on.
fn destinations(graph: &Graph, lowered: &Lowered, allocation: &Allocation) -> Vec<BlockId> {
    let mut destinations: Vec<_> = (0..graph.block_count() as u32).map(BlockId).collect();
    for &block in &graph.order[1..] {
        if let [only] = graph[block].nodes[..]
            && graph[only].op == Op::Goto
            && (allocation.moves_before(lowered.function.first_inst(Block(block.0)))).is_empty()
            && allocation.moves_on_jump(Block(block.0)).is_empty()
        {
            destinations[block.index()] = graph[block].successors[0];
        }
    }
    // Most jumps go forwards, and so meet a finished entry. Every loop has a poll or a branch, so this ends.
    for &block in graph.order.iter().rev() {
        while let next = destinations[block.index()]
            && next != destinations[next.index()]
        {
            destinations[block.index()] = destinations[next.index()];
        }
    }
    destinations
}

/// Where a spill slot is, in words above the stack pointer.
pub fn slot_word(lowered: &Lowered, slot: SpillSlot) -> u32 {
    lowered.outgoing + slot.0
}

impl<'g> Generator<'g, '_, '_> {
    fn frame_size(&self) -> u32 {
        (8 * (self.lowered.outgoing + self.allocation.slot_count())).next_multiple_of(16)
    }

    fn destination(&self, block: BlockId) -> BlockId {
        self.destinations[block.index()]
    }

    fn emit_block(&mut self) {
        self.e.bind(self.labels[self.block.index()]);
        let mut is_second_of_pair = false;
        for inst in self.lowered.function.insts(Block(self.block.0)) {
            let step = self.lowered.steps[inst.index()];
            if let Step::Node(id) | Step::Argument(_, id) = step {
                self.node = id;
                self.e.set_origin(self.graph[id].origin);
            }
            self.moves(self.allocation.moves_before(inst));
            (self.inst, self.start) = (inst, (self.e.offset(), self.exit_labels.len()));
            self.tables.out.points.push(self.e.offset());
            if let Step::Node(id) = step
                && self.request.options.comments
                && self.graph[id].op != Op::Goto
            {
                self.starts.push((self.e.offset(), id));
            }
            if std::mem::take(&mut is_second_of_pair) {
                continue;
            }
            is_second_of_pair = self.emit_pair(inst).is_some();
            match step {
                _ if is_second_of_pair => {}
                Step::Prologue => self.prologue(),
                Step::Argument(index, _) => {
                    let (to, argument) = (self.stack(index), self.operand(0));
                    self.e.store(Access::U64, to, argument);
                }
                Step::Node(id) => self.emit_node(&self.graph[id]),
            }
        }
        if self.graph[self.graph.terminator(self.block)].op == Op::Catching {
            self.go_to(0);
        }
    }

    fn prologue(&mut self) {
        let frame_size = self.frame_size();
        if self.request.osr.is_some() {
            self.e.comment("on-stack replacement");
            self.e.enter_frame(frame_size);
        } else if self.graph.is_leaf && frame_size <= LARGEST_UNCHECKED_FRAME {
            self.e.comment("prologue");
            self.e.enter_frame(frame_size);
        } else {
            self.e
                .prologue(frame_size, !self.request.function.is_builtin);
        }
    }

    fn emit_node(&mut self, node: &'g Node) {
        if self.graph.can_fail(node.op, &node.inputs)
            && !matches!(node.op, Op::Exit(_) | Op::Spend { .. })
            && self.e.options.count_guards
            && node.motion != Motion::Proven
        {
            let forced = self.exit(DeoptReason::Forced);
            self.e.count_guard(forced);
        }
        match node.op {
            Op::Goto => {
                self.moves(self.allocation.moves_on_jump(Block(self.block.0)));
                self.go_to(0);
            }
            Op::Branch(condition) => {
                // Jump to the one that does not come next.
                let [holds, fails] =
                    [0, 1].map(|index| self.destination(self.graph[self.block].successors[index]));
                let falls_to_first = self.next == Some(holds)
                    || (self.next != Some(fails) && self.graph[fails].cold);
                let target = self.successor_label(usize::from(falls_to_first));
                self.branch_if(condition.test, condition.sense != falls_to_first, target);
                self.go_to(usize::from(!falls_to_first));
            }
            Op::Switch(table) => {
                let (table, value, index) = (
                    &self.graph.jump_tables[table as usize],
                    self.gpr(0),
                    self.gpr(1),
                );
                let targets: Vec<Label> = table
                    .targets
                    .iter()
                    .map(|&target| self.successor_label(target as usize))
                    .collect();
                let default = self.successor_label(0);
                self.e.sub(W32, index, value, table.first);
                self.e
                    .branch(is_out_of_bounds(index, targets.len()), default);
                self.e.jump_table(index, &targets);
            }
            Op::Return => self.e.epilogue(),
            Op::Exit(reason) => {
                let exit = self.exit(reason);
                self.e.jump(exit);
            }
            Op::Unreachable => self.e.trap(),
            Op::Check(condition, reason) => {
                let exit = self.exit(reason);
                self.branch_if(condition.test, !condition.sense, exit);
            }
            Op::Test(condition) => self.materialize(condition),
            Op::Select(condition) => self.select(condition),
            Op::Exception => {}
            Op::Incoming(_) => self
                .e
                .pad_arguments(self.request.function.bytecode.parameter_count),
            Op::Stop => {
                let tag = self.safepoint();
                self.e.stop_site(
                    node.origin.frame,
                    node.origin.offset.expect("a stop point"),
                    tag,
                );
            }
            Op::Tick => self.e.tick(1),
            Op::Poll => {
                let (resume, tag) = (self.e.new_label(), self.safepoint());
                self.e.poll(resume, tag);
                self.e.bind(resume);
            }
            Op::Count(counter) => {
                let temp = self.gpr(0);
                self.e.count_block(counter, temp);
            }
            Op::Spend { budget, cost } => {
                let (temp, exit) = (self.gpr(0), self.exit(DeoptReason::WarmedUp));
                self.e.spend_budget(budget, cost, temp, exit);
            }
            Op::Call { .. } | Op::Slow { .. } | Op::Helper(_) | Op::Math(_) => self.call(node),
            Op::Box
            | Op::ToInt32 { .. }
            | Op::ToDouble(_)
            | Op::Truncate(_)
            | Op::CaseIndex(_)
            | Op::Unbox
            | Op::ClampDouble
            | Op::Int32(..)
            | Op::Double(_) => self.number(node),
            Op::Word(_) | Op::Widen { .. } | Op::Narrow | Op::NewBigInt { .. } | Op::BigIntBits => {
                self.bigint(node)
            }
            _ => self.memory(node),
        }
    }

    fn successor_label(&self, index: usize) -> Label {
        self.labels[self
            .destination(self.graph[self.block].successors[index])
            .index()]
    }

    fn go_to(&mut self, successor: usize) {
        let target = self.destination(self.graph[self.block].successors[successor]);
        if self.next != Some(target) {
            self.e.jump(self.labels[target.index()]);
        }
    }

    /// A word of the frame.
    pub fn stack(&self, word: u32) -> Mem {
        Mem::at(self.e.abi.sp, 8 * word as i32)
    }

    fn constant_bits(&self, id: hotstep_regalloc::ConstantId) -> u64 {
        self.graph.bits(NodeId(id.0)).expect("a constant")
    }

    pub fn place(&self, place: Place) -> Operand {
        match place {
            Place::Register(register) => Gpr(register.number()).into(),
            Place::Slot(slot) => self.stack(slot_word(self.lowered, slot)).into(),
            Place::Constant(id) => self.constant_bits(id).into(),
        }
    }

    fn moves(&mut self, moves: &[Move]) {
        for &Move { from, to, class } in moves {
            let (source, fpr) = (self.place(from), |place: Place| {
                Fpr(place.register().number())
            });
            match (class, source, self.place(to)) {
                (Class::Float, Operand::Reg(_), Operand::Reg(_)) => self.e.fmov(fpr(to), fpr(from)),
                (Class::Float, Operand::Mem(slot), Operand::Reg(_)) => {
                    self.e.load_f64(fpr(to), slot)
                }
                (Class::Float, Operand::Imm(bits), Operand::Reg(_)) => {
                    self.e.fconst(fpr(to), f64::from_bits(bits as u64))
                }
                (Class::Float, Operand::Reg(_), Operand::Mem(slot)) => {
                    self.e.store_f64(slot, fpr(from))
                }
                (_, _, Operand::Mem(slot)) => self.e.store(Access::U64, slot, source),
                (_, _, Operand::Reg(register)) => self.e.mov(W64, register, source),
                (_, _, Operand::Imm(_)) => unreachable!("a move to a constant"),
            }
        }
    }

    /// An operand of the current instruction: its inputs come first, then its temporaries.
    pub fn operand(&self, index: usize) -> Operand {
        self.place(self.allocation.operands(self.inst)[index])
    }

    pub fn gpr(&self, index: usize) -> Gpr {
        Gpr(self.allocation.operands(self.inst)[index]
            .register()
            .number())
    }

    pub fn fpr(&self, index: usize) -> Fpr {
        Fpr(self.gpr(index).0)
    }

    pub fn result(&self) -> Gpr {
        self.gpr(self.allocation.operands(self.inst).len() - 1)
    }

    pub fn float_result(&self) -> Fpr {
        Fpr(self.result().0)
    }

    /// The label that leaves the code from the current instruction.
    pub fn exit(&mut self, reason: DeoptReason) -> Label {
        if self.graph[self.node].motion == Motion::Proven {
            return self.e.out_of_line("a pass was wrong", |e| e.trap());
        }
        let index = self.exit_index(reason);
        self.exit_labels[index]
    }

    fn exit_index(&mut self, reason: DeoptReason) -> usize {
        let (at, first) = self.start;
        if let Some(found) = self.tables.out.exits[first..]
            .iter()
            .position(|exit| exit.reason == reason)
        {
            return first + found;
        }
        let node = &self.graph[self.node];
        let state = self
            .tables
            .state(node.state.expect("a node that can leave the code"));
        self.tables.out.exits.push(Exit {
            at,
            reason,
            point: Point(self.inst.0),
            node: self.node.0,
            origin: node.origin,
            hoisted: node.motion == Motion::Hoisted,
            state,
        });
        self.exit_labels.push(self.e.new_label());
        self.exit_labels.len() - 1
    }

    /// The tag for a call that the current instruction makes. A guard's state is not that of a call.
    pub fn safepoint(&mut self) -> SafepointTag {
        let (graph, node) = (self.graph, &self.graph[self.node]);
        let is_lazy = node.state.is_some() && !graph.can_fail(node.op, &node.inputs);
        let exit = is_lazy.then(|| self.exit_index(DeoptReason::AssumptionBroken) as u32);
        let catches = matches!(graph[self.block].nodes[..], [.., call, last] if call == self.node && graph[last].op == Op::Catching);
        let handler = catches.then(|| self.successor_label(1));
        self.safepoints.push((self.inst, exit, handler));
        SafepointTag(self.safepoints.len() as u32 - 1)
    }

    fn finish(mut self) -> Tables {
        for emitted in self.e.emit_out_of_line() {
            let (inst, exit, handler) = self.safepoints[emitted.tag.0 as usize];
            let Step::Node(id) = self.lowered.steps[inst.index()] else {
                unreachable!("only nodes make calls");
            };
            let live = self
                .allocation
                .safepoint(inst)
                .expect("an instruction that may collect");
            let spilled = live
                .pointer_slots()
                .map(|slot| slot_word(self.lowered, slot));
            if let Some(exit) = exit {
                self.tables.out.exits[exit as usize].at = emitted.at;
            }
            self.tables.out.safepoints.push(Safepoint {
                at: emitted.at,
                pointers: (0..outgoing_arguments(&self.graph[id]).len() as u32)
                    .chain(spilled)
                    .collect(),
                exit,
                handler: handler.and_then(|label| self.e.label_offset(label)),
            });
        }
        self.e.comment("deopt jump table");
        self.tables.out.jump_table = self.e.offset();
        for (exit, &label) in self.tables.out.exits.iter().zip(&self.exit_labels) {
            self.e.set_origin(exit.origin);
            self.e.bind(label);
            self.e.call_routine(Stub::Deopt);
        }
        // A return address must lie inside the code, even that of the last call.
        self.e.set_origin(PROLOGUE);
        self.e.trap();
        self.tables.out.osr_entry = self.request.osr;
        Tables {
            frame_size: self.frame_size(),
            frames: self.graph.frames.clone(),
            kind: CodeKind::Optimized(Box::new(self.tables.out)),
        }
    }
}
