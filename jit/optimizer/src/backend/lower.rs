//! Gives the allocator an instruction for each node, with a policy for each operand.
//!
//! An instruction's operands are the node's inputs in order, then its temporaries, then its result. A node that only
//! renames its input shares that input's virtual register.

use hotstep_codegen::Abi;
use hotstep_layout::TypedArrayKind;
use hotstep_records::Representation;
use hotstep_regalloc::{
    Block, Class, ConstantId, Function, Kind, Operand, PReg, Policy, State, Timing, VReg,
};
use smallvec::SmallVec;

use crate::Request;
use crate::graph::{
    Accept, BlockId, DoubleOp, Graph, Incoming, Int32Op, Location, Motion, Node, NodeId, Op,
    StateId, Test,
};

/// What an instruction does.
#[derive(Clone, Copy)]
pub enum Step {
    /// Builds the frame, and defines what comes in registers.
    Prologue,
    Node(NodeId),
    /// Stores its operand as the outgoing argument of this number, for this call.
    Argument(u32, NodeId),
}

pub struct Lowered {
    pub function: Function,
    /// By instruction.
    pub steps: Vec<Step>,
    /// By node.
    pub registers: Vec<Option<VReg>>,
    /// The words at the bottom of the frame, in which calls pass their arguments.
    pub outgoing: u32,
}

struct Lowering<'a> {
    graph: &'a Graph,
    abi: &'static Abi,
    floats: &'static hotstep_masm::Registers,
    out: Lowered,
    states: Vec<Option<State>>,
    chunks: Vec<Option<State>>,
    operands: SmallVec<[Operand; 8]>,
}

pub fn lower(graph: &Graph, request: &Request) -> Lowered {
    let mut lowering = Lowering {
        graph,
        abi: Abi::of(request.options.isa),
        floats: hotstep_masm::Registers::of(request.options.isa),
        out: Lowered {
            function: Function::new(),
            steps: Vec::new(),
            registers: vec![None; graph.node_count()],
            outgoing: 0,
        },
        states: vec![None; graph.state_count()],
        chunks: vec![None; graph.chunk_count()],
        operands: SmallVec::new(),
    };
    // Both kinds of block have the same numbers.
    (0..graph.block_count()).for_each(|_| _ = lowering.out.function.new_block());
    graph.order.iter().for_each(|&block| lowering.block(block));
    lowering.out
}

/// The inputs of a call that it passes in memory.
pub fn outgoing_arguments(node: &Node) -> &[NodeId] {
    match node.op {
        Op::Call {
            forwards: false, ..
        } => &node.inputs[3..],
        Op::Slow {
            in_memory: true, ..
        } => &node.inputs,
        _ => &[],
    }
}

/// Whether a node's bits are those of its first input.
fn is_renaming(graph: &Graph, node: &Node) -> bool {
    match node.op {
        Op::CheckBounds | Op::Flatten => true,
        Op::Truncate(Accept::Oddballs)
            if graph[node.inputs[0]].representation == Representation::Boolean =>
        {
            true
        }
        Op::Truncate(_) | Op::ToInt32 { .. } | Op::Unbox => matches!(
            graph[node.inputs[0]].representation,
            Representation::Int32 | Representation::Uint32
        ),
        Op::Int32(Int32Op::Or, _) => graph.bits32(node.inputs[1]) == Some(0),
        Op::Int32(Int32Op::ShiftRight | Int32Op::ShiftRightUnsigned, _) => graph
            .bits32(node.inputs[1])
            .is_some_and(|count| count & 31 == 0),
        _ => false,
    }
}

fn general(register: hotstep_masm::Gpr) -> PReg {
    PReg::general(register.0)
}

impl Lowering<'_> {
    fn register(&mut self, id: NodeId) -> VReg {
        if let Some(register) = self.out.registers[id.index()] {
            return register;
        }
        let node = &self.graph[id];
        let class = if node.representation == Representation::Double {
            Class::Float
        } else {
            Class::General
        };
        let register = match node.op {
            Op::Constant(_) => self.out.function.new_constant(class, ConstantId(id.0)),
            _ if is_renaming(self.graph, node) => self.register(node.inputs[0]),
            _ => self
                .out
                .function
                .new_value(class, node.representation == Representation::Tagged),
        };
        *self.out.registers[id.index()].insert(register)
    }

    fn state(&mut self, id: StateId) -> State {
        if let Some(state) = self.states[id.index()] {
            return state;
        }
        let graph = self.graph;
        let mut links = SmallVec::<[State; 8]>::from_iter(
            graph.state(id).caller.map(|caller| self.state(caller)),
        );
        for &chunk in graph.state_chunks(id) {
            if self.chunks[chunk.index()].is_none() {
                let mut held = SmallVec::<[VReg; 8]>::new();
                for &value in graph.chunk(chunk) {
                    graph.visit_held(value, &mut |value| held.push(self.register(value)));
                }
                self.chunks[chunk.index()] = Some(self.out.function.new_state(&held, &[]));
            }
            links.extend(
                self.chunks[chunk.index()]
                    .filter(|&state| !self.out.function.state_values(state).is_empty()),
            );
        }
        *self.states[id.index()].insert(self.out.function.new_state(&[], &links))
    }

    fn push(&mut self, step: Step, kind: Kind, state: Option<StateId>) {
        let state = state.map(|state| self.state(state));
        self.out
            .function
            .push(kind, &self.operands, state.as_slice());
        self.out.steps.push(step);
        self.operands.clear();
    }

    fn block(&mut self, id: BlockId) {
        let graph = self.graph;
        let block = &graph[id];
        let parameters: Vec<VReg> = block.phis.iter().map(|&phi| self.register(phi)).collect();
        self.out
            .function
            .start_block(Block(id.0), &parameters, block.cold);
        if id == BlockId::ENTRY {
            self.prologue(&block.nodes);
        }
        block.nodes.iter().for_each(|&node| self.node(node));
        if let [target] = block.successors[..] {
            let index = graph[target]
                .predecessors
                .iter()
                .position(|&from| from == id)
                .expect("an edge");
            let arguments: Vec<VReg> = graph[target]
                .phis
                .iter()
                .map(|&phi| self.register(graph[phi].inputs[index]))
                .collect();
            self.out.function.end_with_jump(Block(target.0), &arguments);
        } else {
            let successors: SmallVec<[Block; 2]> =
                block.successors.iter().map(|next| Block(next.0)).collect();
            self.out.function.end_with_branch(&successors);
        }
    }

    fn prologue(&mut self, nodes: &[NodeId]) {
        for &id in nodes {
            let register = match self.graph[id].op {
                Op::Incoming(Incoming::Callee) => self.abi.callee(),
                Op::Incoming(Incoming::Receiver) => self.abi.receiver(),
                Op::Incoming(Incoming::NewTarget) => self.abi.new_target(),
                Op::Incoming(Incoming::Arguments) => self.abi.argument_address(),
                Op::Incoming(Incoming::ArgumentCount) => self.abi.argument_count(),
                _ => continue,
            };
            self.define(id, Policy::Fixed(general(register)));
        }
        self.push(Step::Prologue, Kind::Plain, None);
    }

    fn take(&mut self, input: NodeId, policy: Policy, timing: Timing) {
        let register = self.register(input);
        self.operands.push(Operand::Use(register, policy, timing));
    }

    fn take_in_register(&mut self, input: NodeId, timing: Timing) {
        self.take(input, Policy::Register, timing);
    }

    /// In a register, unless it is a constant, which becomes an immediate.
    fn take_or_embed(&mut self, input: NodeId, timing: Timing) {
        let is_constant = self.graph.bits(input).is_some();
        self.take(
            input,
            if is_constant {
                Policy::Any
            } else {
                Policy::Register
            },
            timing,
        );
    }

    fn take_anywhere(&mut self, input: NodeId, timing: Timing) {
        self.take(input, Policy::Any, timing);
    }

    fn take_fixed(&mut self, inputs: &[NodeId], registers: impl IntoIterator<Item = PReg>) {
        inputs.iter().zip(registers).for_each(|(&input, register)| {
            self.take(input, Policy::Fixed(register), Timing::AtStart)
        });
    }

    fn temporary(&mut self, class: Class) {
        self.operands.push(Operand::Temp(class));
    }

    fn define(&mut self, id: NodeId, policy: Policy) {
        let register = self.register(id);
        self.operands.push(Operand::Def(register, policy));
    }

    fn node(&mut self, id: NodeId) {
        let graph = self.graph;
        let node = &graph[id];
        let (kind, result) = match node.op {
            Op::Incoming(Incoming::Parameters) => {
                let address = general(self.abi.argument_address());
                self.take(node.inputs[0], Policy::Fixed(address), Timing::AtStart);
                self.take(
                    node.inputs[1],
                    Policy::Fixed(general(self.abi.argument_count())),
                    Timing::Through,
                );
                self.operands.extend(
                    self.abi.spare[1..]
                        .iter()
                        .map(|&register| Operand::FixedTemp(general(register))),
                );
                (Kind::Plain, Policy::Fixed(address))
            }
            Op::Incoming(_) => return,
            // The call before it is the terminator.
            Op::Catching => return,
            _ if is_renaming(graph, node)
                && node.state.is_none()
                && node.op != Op::Flatten
                && node.motion != Motion::Proven =>
            {
                return;
            }
            Op::Call { .. } | Op::Slow { .. } | Op::Helper(_) | Op::Math(_) => {
                (Kind::Call, self.call(id))
            }
            Op::Exception => (Kind::Plain, Policy::Fixed(general(self.abi.result))),
            op => (
                if op.effects().collects {
                    Kind::Safepoint
                } else {
                    Kind::Plain
                },
                self.plain(node),
            ),
        };
        if node.op.result().is_some() && !is_renaming(graph, node) {
            self.define(id, result);
        }
        self.push(Step::Node(id), kind, node.state);
    }

    fn call(&mut self, id: NodeId) -> Policy {
        let (node, abi) = (&self.graph[id], self.abi);
        let outgoing = outgoing_arguments(node);
        for (index, &argument) in (0..).zip(outgoing) {
            self.take_anywhere(argument, Timing::AtStart);
            self.push(Step::Argument(index, id), Kind::Plain, None);
        }
        self.out.outgoing = self.out.outgoing.max(outgoing.len() as u32);
        let inputs = &node.inputs[..node.inputs.len() - outgoing.len()];
        match node.op {
            Op::Math(_) => {
                self.take_fixed(
                    inputs,
                    self.floats
                        .c_float_arguments
                        .iter()
                        .map(|fpr| PReg::float(fpr.0)),
                );
                return Policy::Fixed(PReg::float(self.floats.c_float_result.0));
            }
            Op::Call { .. } => {
                let registers = [
                    abi.callee(),
                    abi.receiver(),
                    abi.new_target(),
                    abi.argument_address(),
                    abi.argument_count(),
                ];
                self.take_fixed(inputs, registers.map(general));
            }
            Op::Slow { .. } => self.take_fixed(
                inputs,
                (0..inputs.len()).map(|index| general(abi.operand(index))),
            ),
            _ => self.take_fixed(inputs, abi.arguments[1..].iter().copied().map(general)),
        }
        Policy::Fixed(general(abi.result))
    }

    /// Adds the inputs and temporaries of a node that is no call, and returns the policy for its result.
    fn plain(&mut self, node: &Node) -> Policy {
        use Timing::{AtStart, Through};
        let inputs = &node.inputs[..];
        let first = || self.graph[inputs[0]].representation;
        match node.op {
            Op::Test(condition) | Op::Check(condition, _) | Op::Branch(condition) => {
                self.test(condition.test, node)
            }
            Op::Select(condition) => {
                if matches!(condition.test, Test::Double(_)) {
                    inputs[..2]
                        .iter()
                        .for_each(|&it| self.take_in_register(it, AtStart));
                } else {
                    self.test(condition.test, node);
                }
                inputs[2..]
                    .iter()
                    .for_each(|&it| self.take_or_embed(it, AtStart));
            }
            Op::Box => {
                let needs_temporary = first() == Representation::Uint32;
                self.take_in_register(inputs[0], AtStart);
                if needs_temporary {
                    self.temporary(Class::Float);
                }
            }
            Op::ToInt32 { .. } | Op::Truncate(_) | Op::CaseIndex(_) => {
                let is_tagged = first() == Representation::Tagged;
                // The exact conversion restores its input when it fails; the others cannot fail once they write.
                self.take_in_register(inputs[0], AtStart);
                if is_tagged {
                    self.temporary(Class::Float);
                }
            }
            Op::ToDouble(_) => {
                let is_tagged = first() == Representation::Tagged;
                self.take_in_register(inputs[0], AtStart);
                if is_tagged {
                    self.temporary(Class::General);
                }
            }
            Op::Int32(operator, checks) => {
                use Int32Op::*;
                let rereads = match operator {
                    Multiply => checks.minus_zero,
                    Divide | Remainder | DivideUnsigned | RemainderUnsigned | FloorDivide | Abs => {
                        true
                    }
                    _ => false,
                };
                let timing = if rereads { Through } else { AtStart };
                self.take_in_register(inputs[0], timing);
                inputs[1..]
                    .iter()
                    .for_each(|&right| self.take_anywhere(right, timing));
                if operator == FloorDivide {
                    self.temporary(Class::General);
                }
                return if rereads {
                    Policy::Register
                } else {
                    Policy::SameAsInput(0)
                };
            }
            Op::Double(operator) => {
                let rereads = matches!(operator, DoubleOp::Min | DoubleOp::Max | DoubleOp::Round);
                inputs.iter().for_each(|&input| {
                    self.take_in_register(input, if rereads { Through } else { AtStart })
                });
                if operator == DoubleOp::Round {
                    self.temporary(Class::Float);
                }
                return if rereads {
                    Policy::Register
                } else {
                    Policy::SameAsInput(0)
                };
            }
            Op::Word(_) => {
                self.take_in_register(inputs[0], AtStart);
                inputs[1..]
                    .iter()
                    .for_each(|&right| self.take_anywhere(right, AtStart));
                return Policy::SameAsInput(0);
            }
            Op::Widen { .. } | Op::Narrow => self.take_in_register(inputs[0], AtStart),
            Op::BigIntBits => self.take_in_register(inputs[0], Through),
            Op::NewBigInt { .. } => {
                self.take_in_register(inputs[0], Through);
                self.temporary(Class::General);
            }
            Op::ClampDouble => {
                self.take_in_register(inputs[0], Through);
                self.temporary(Class::Float);
            }
            Op::CheckBounds => {
                self.take_or_embed(inputs[0], AtStart);
                self.take_anywhere(inputs[1], AtStart);
            }
            Op::Load(_) => {
                self.take_in_register(inputs[0], AtStart);
                inputs[1..]
                    .iter()
                    .for_each(|&owner| self.take_anywhere(owner, AtStart));
            }
            Op::Store {
                barrier, location, ..
            } => {
                self.take_in_register(inputs[0], Through);
                self.take_or_embed(inputs[1], Through);
                let policy = if barrier && location != Location::ElementsPointer {
                    Policy::Register
                } else {
                    Policy::Any
                };
                inputs[2..]
                    .iter()
                    .for_each(|&owner| self.take(owner, policy, Through));
            }
            Op::LoadElement(_) | Op::LoadArgument | Op::LoadItem => {
                self.take_in_register(inputs[0], AtStart);
                self.take_index(inputs[1], AtStart);
                inputs[2..]
                    .iter()
                    .for_each(|&owner| self.take_anywhere(owner, AtStart));
            }
            Op::StoreElement { kind, barrier, .. } => {
                self.take_in_register(inputs[0], Through);
                self.take_index(inputs[1], Through);
                self.take(
                    inputs[2],
                    if barrier {
                        Policy::Register
                    } else {
                        Policy::Any
                    },
                    Through,
                );
                match kind {
                    Some(TypedArrayKind::Float32 | TypedArrayKind::Float64) => {
                        self.take_in_register(inputs[3], Through)
                    }
                    _ => self.take_or_embed(inputs[3], Through),
                }
            }
            Op::AdmitElement { .. } => {
                self.take_in_register(inputs[0], Through);
                self.take_index(inputs[1], Through);
                self.take_in_register(inputs[2], Through);
                self.take_in_register(inputs[3], Through);
                self.temporary(Class::General);
                self.temporary(Class::Float);
            }
            Op::Lengthen { .. } | Op::CharacterCode => {
                inputs
                    .iter()
                    .for_each(|&input| self.take_in_register(input, Through));
                if node.op != Op::CharacterCode {
                    self.temporary(Class::General);
                }
            }
            Op::Transition { .. } | Op::GrowOverflow(_) | Op::Flatten | Op::CheckElements(_) => {
                self.take_in_register(inputs[0], Through)
            }
            Op::HoleToUndefined
            | Op::Unbox
            | Op::FirstElement
            | Op::SkipArguments(_)
            | Op::SingleCharacter => self.take_in_register(inputs[0], AtStart),
            Op::Switch(_) => {
                self.take_in_register(inputs[0], Through);
                self.temporary(Class::General);
            }
            Op::Return => self.take_fixed(inputs, [general(self.abi.result)]),
            Op::Allocate { .. } | Op::Count(_) | Op::Spend { .. } => self.temporary(Class::General),
            _ => {}
        }
        Policy::Register
    }

    /// A small constant becomes a displacement.
    fn take_index(&mut self, index: NodeId, timing: Timing) {
        let register = self.register(index);
        let constant = self
            .out
            .function
            .constant(register)
            .and_then(|id| self.graph.bits32(NodeId(id.0)));
        let fits = constant.is_some_and(|index| (0..1 << 27).contains(&index));
        self.take(
            index,
            if fits { Policy::Any } else { Policy::Register },
            timing,
        );
    }

    fn test(&mut self, test: Test, node: &Node) {
        let inputs = &node.inputs[..];
        match test {
            Test::Int32(_)
            | Test::Uint32(_)
            | Test::Int64(_)
            | Test::Uint64(_)
            | Test::SameBits => {
                self.take_or_embed(inputs[0], Timing::AtStart);
                self.take_anywhere(inputs[1], Timing::AtStart);
            }
            Test::InheritsFrom(_) => {
                self.take_in_register(inputs[0], Timing::Through);
                self.take_in_register(inputs[1], Timing::Through);
                self.temporary(Class::General);
            }
            _ => inputs
                .iter()
                .for_each(|&input| self.take_in_register(input, Timing::Through)),
        }
        if super::conditions::needs_temporary(self.graph, test, node.known) {
            self.temporary(Class::General);
        }
        if test == Test::IsInt32 {
            self.temporary(Class::Float);
        }
    }
}
