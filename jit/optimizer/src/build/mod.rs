//! Builds the graph from bytecode and feedback, in one walk through each function that it inlines.
//!
//! A slot holds a node of any representation; boxing is left to a pass. An operation's operands stay on the stack until it
//! is finished, so a guard can always resume at it. An operation that splits control leaves each of its ways waiting
//! at the next operation, where they merge like any jumps.

mod analysis;
mod arithmetic;
mod bigints;
mod calls;
mod comparisons;
mod control;
mod elements;
mod entry;
mod environment;
mod guards;
mod inlining;
mod intrinsics;
mod iteration;
mod literals;
mod properties;
mod syntax;
mod variables;

use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Op as Code, Slot};
use hotstep_codegen::Generic;
use hotstep_feedback::{Callee, Prepared, Seen, Site, Snapshot};
use hotstep_layout::{CellKind, Value};
use hotstep_records::{InlineFrame, InlineId, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use self::analysis::Analysis;
use self::control::OpenLoop;
use self::environment::{Edge, Environment};
use crate::Request;
use crate::graph::{BlockId, Graph, Inputs, Motion, NodeId, Op, StateId, Test, Type, Writes};

/// After so many failures, an operation gets no guards any more.
const MOST_FAILURES: u8 = 3;

/// One function whose bytecode is being walked.
struct Frame {
    function: Rc<Prepared>,
    analysis: Rc<Analysis>,
    id: InlineId,
    caller: Option<StateId>,
    /// The closure's context.
    outer_context: NodeId,
    /// Turns the function's block counts into frequencies.
    scale: f32,
    /// `None` in the prologue.
    offset: Option<BytecodeOffset>,
    /// The block that holds the current operation has never run.
    is_unexplored: bool,
    waiting: FxHashMap<BytecodeOffset, Vec<Edge>>,
    loops: FxHashMap<BytecodeOffset, OpenLoop>,
    /// Of an inlined function: each with the result on its stack.
    returns: Vec<Edge>,
    /// The frame's slots during a call that is being inlined.
    suspended: Environment,
    attempt: Attempt,
}

/// How the current operation's fast path deals with what it cannot do.
#[derive(Default)]
struct Attempt {
    failures: u8,
    /// It branches to the slow path instead of deoptimizing.
    falls_back: bool,
    misses: Vec<Edge>,
}

struct Builder<'a> {
    request: &'a Request<'a>,
    snapshot: &'a mut dyn Snapshot,
    graph: Graph,
    /// `None` where nothing reaches.
    block: Option<BlockId>,
    environment: Environment,
    frames: Vec<Frame>,
    analyses: FxHashMap<FunctionId, Rc<Analysis>>,
    /// The closures that this code allocates, with their contexts.
    closures: FxHashMap<NodeId, (Callee, NodeId)>,
    /// The contexts that this code allocates, with their parents.
    parents: FxHashMap<NodeId, NodeId>,
    /// The functions that need a real `arguments` object, or a real rest array.
    escaping: &'a FxHashSet<FunctionId>,
    virtual_arguments: FxHashMap<NodeId, FunctionId>,
    inlined_size: usize,
}

pub fn build(request: &Request, snapshot: &mut dyn Snapshot) -> Graph {
    // An `arguments` object is taken to be needless until some node turns out to use it.
    let mut escaping = FxHashSet::default();
    loop {
        let mut builder = Builder {
            request,
            snapshot,
            graph: Graph::new(request.tuning),
            block: Some(BlockId::ENTRY),
            environment: Environment::default(),
            frames: Vec::new(),
            analyses: FxHashMap::default(),
            closures: FxHashMap::default(),
            parents: FxHashMap::default(),
            escaping: &escaping,
            virtual_arguments: FxHashMap::default(),
            inlined_size: 0,
        };
        builder.build_root();
        let escaped = builder.escaped_arguments();
        if escaped.is_empty() {
            return builder.graph;
        }
        escaping.extend(escaped);
    }
}

impl Builder<'_> {
    fn frame(&self) -> &Frame {
        self.frames.last().expect("a function that is being walked")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("a function that is being walked")
    }

    fn push_frame(&mut self, function: &Rc<Prepared>, caller: Option<StateId>) {
        let observable = self.request.options.observable && !function.is_builtin;
        let analysis = self.analyses.entry(function.id);
        let analysis = analysis
            .or_insert_with(|| {
                Rc::new(Analysis::of(&function.bytecode, &function.flow, observable))
            })
            .clone();
        let call = caller.map(|_| self.origin());
        self.frames.push(Frame {
            function: function.clone(),
            analysis,
            id: InlineId(self.graph.frames.len() as u32),
            caller,
            outer_context: NodeId::DEAD,
            scale: self.environment.frequency
                / function.feedback.block_counts[0].get().max(1) as f32,
            offset: None,
            is_unexplored: false,
            waiting: FxHashMap::default(),
            loops: FxHashMap::default(),
            returns: Vec::new(),
            suspended: Environment::default(),
            attempt: Attempt::default(),
        });
        self.graph.frames.push(InlineFrame {
            function: function.id,
            call,
        });
    }

    fn function(&self) -> Rc<Prepared> {
        self.frame().function.clone()
    }

    fn offset(&self) -> BytecodeOffset {
        self.frame().offset.expect("an operation")
    }

    fn code(&self) -> Code {
        self.frame().function.bytecode.op(self.offset())
    }

    fn site(&self) -> &Site {
        self.frame()
            .function
            .feedback
            .site(self.offset())
            .expect("an operation with a site")
    }

    fn origin(&self) -> Origin {
        Origin {
            frame: self.frame().id,
            offset: self.frame().offset,
        }
    }

    fn peek(&self, above: u32) -> NodeId {
        self.environment.peek(above)
    }

    fn type_of(&self, id: NodeId) -> Type {
        self.graph[id].ty
    }

    /// Appends a node as it is.
    fn append(&mut self, op: Op, inputs: &[NodeId], state: Option<StateId>) -> NodeId {
        let block = self.block.expect("reachable code");
        let id = self.graph.new_node(op, inputs, block, self.origin());
        self.graph[id].state = state;
        if self.frame().attempt.failures > 0 || self.request.cautious {
            self.graph[id].motion = Motion::Forbidden;
        }
        self.graph[block].nodes.push(id);
        let effects = op.effects();
        if effects.writes != Writes::Nothing {
            self.environment.checkpoint = None;
        }
        if effects.writes == Writes::Everything {
            self.environment.age_hints();
        }
        id
    }

    /// Appends a node, with a state if it is a guard, unless it simplifies to one that exists.
    fn add(&mut self, mut op: Op, inputs: &[NodeId]) -> NodeId {
        let mut inputs = Inputs::from_slice(inputs);
        if let Some(simpler) = self.graph.simplify(&mut op, &mut inputs) {
            return simpler;
        }
        let state = self.graph.can_fail(op, &inputs).then(|| self.checkpoint());
        self.append(op, &inputs, state)
    }

    fn constant(&mut self, value: Value) -> NodeId {
        if let Some(number) = value.as_number() {
            return self.graph.number(number);
        }
        let ty = match value {
            Value::TRUE | Value::FALSE => return self.graph.boolean(value == Value::TRUE),
            Value::EMPTY => Type::EMPTY,
            Value::UNDEFINED => Type::UNDEFINED,
            Value::NULL => Type::NULL,
            _ => match self.snapshot.cell_kind(value) {
                Some(CellKind::String) => Type::STRING,
                Some(CellKind::Symbol) => Type::SYMBOL,
                Some(CellKind::BigInt) => Type::BIGINT,
                Some(CellKind::Function) => Type::FUNCTION,
                _ => Type::PLAIN,
            },
        };
        self.graph.tagged(value, ty)
    }

    /// The constant that the current site has as its target, if it has one.
    fn site_target(&mut self) -> Option<NodeId> {
        let target = Some(self.site().target.get()).filter(|target| !target.is_empty())?;
        self.snapshot.keep(target);
        Some(self.constant(target))
    }

    /// Replaces the current operation's operands by its result, if it has one.
    fn finish(&mut self, result: NodeId) {
        let (pops, pushes) = self.code().stack_effect();
        self.environment.truncate(self.environment.len() - pops);
        if pushes == 1 {
            self.environment.push(result);
        }
    }

    fn finish_with(&mut self, value: Value) {
        let result = self.constant(value);
        self.finish(result);
    }

    fn visit(&mut self, code: Code) {
        if Generic::has_site(code) && !matches!(code, Code::PushContext(_)) {
            return self.visit_site(code);
        }
        self.frame_mut().attempt.failures = 0;
        match code {
            Code::Statement | Code::Debugger => self.stop_point(),
            Code::Undefined => self.finish_with(Value::UNDEFINED),
            Code::Null => self.finish_with(Value::NULL),
            Code::Boolean(b) => self.finish_with(b.into()),
            Code::Empty => self.finish_with(Value::EMPTY),
            Code::Int32(n) => self.finish_with(n.into()),
            Code::Constant(index) => {
                self.finish_with(self.frame().function.constants[index.0 as usize])
            }
            Code::Pop => drop(self.environment.pop()),
            Code::Pick(above) => self.environment.push(self.peek(above)),
            Code::Put(above) => {
                let value = self.environment.pop();
                self.environment
                    .set(self.environment.stack_slot(above), value);
            }
            Code::GetLocal(slot) => self.get_local(slot),
            Code::SetLocal(slot) => self.set_local(slot),
            Code::GetContext(slot) => self.get_context(slot),
            Code::SetContext(slot) => self.set_context(slot),
            Code::GetField(index) => self.get_field(index),
            Code::SetField(index) => self.set_field(index),
            Code::PushContext(slots) => self.push_context(slots),
            Code::PopContext => {
                let parent = self.parent_of(self.environment.get(Slot::CONTEXT));
                self.environment.set(Slot::CONTEXT, parent);
            }
            Code::TypeOfIs(name) => {
                self.finish_with_test(Test::Is(Type::named(name)).is(true), &[self.peek(0)])
            }
            Code::IsNullish => {
                self.finish_with_test(Test::Is(Type::NULLISH).is(true), &[self.peek(0)])
            }
            Code::Not => self.finish_with_test(Test::Truthy.is(false), &[self.peek(0)]),
            Code::Jump(target) => self.wait_at(target),
            Code::JumpIfTrue(target) => self.jump_if(true, target),
            Code::JumpIfFalse(target) => self.jump_if(false, target),
            Code::Switch(table) => self.switch(table),
            Code::LoopHeader => self.loop_header(),
            Code::JumpLoop(header) => self.jump_loop(header),
            Code::Catch => self.tick(),
            Code::Return => self.return_(),
            _ => unreachable!("{code:?} has a site"),
        }
    }

    /// Builds an operation that has feedback: its fast paths, then its slow path if they lead to it.
    fn visit_site(&mut self, code: Code) {
        if !self.request.speculate {
            return self.generic();
        }
        let site = self.site();
        let (failures, is_megamorphic) = (site.failures.get(), site.has_seen(Seen::MEGAMORPHIC));
        let is_call = code.is_call();
        let falls_back = failures >= MOST_FAILURES
            || site.has_seen(Seen::GENERIC)
            || (is_megamorphic && !is_call);
        let attempt = &mut self.frame_mut().attempt;
        (attempt.failures, attempt.falls_back) = (failures, falls_back);
        match code {
            Code::CheckInitialized(_) => self.check_initialized(),
            Code::CoerceReceiver => self.coerce_receiver(),
            Code::GetGlobal(name) | Code::GetGlobalOrUndefined(name) => self.get_global(name),
            _ if self.frame().is_unexplored && failures < MOST_FAILURES => {
                self.exit_without_feedback()
            }
            Code::SetGlobal(name) => self.set_global(name),
            Code::GetNamed(name) if self.access_global_property(name, None) => {}
            Code::SetNamed(name) if self.access_global_property(name, Some(self.peek(0))) => {}
            Code::GetNamed(name) => self.get_named(name),
            Code::SetNamed(name) | Code::DefineNamed(name) => self.set_named(name),
            Code::GetKeyed => self.get_keyed(),
            Code::SetKeyed | Code::DefineKeyed => self.set_keyed(),
            Code::PrepareKey => self.prepare_key(),
            Code::InstanceOf => self.instance_of(),
            Code::In if self.has_name() => {}
            Code::In => self.has_element(),
            Code::ForInNext => self.for_in_next(),
            Code::AppendElements(1) if failures == 0 => {
                self.push(self.peek(1), self.peek(0));
                self.finish(self.peek(1));
            }
            Code::ConstantArray(_) => self.constant_array(),
            Code::Closure(index) => self.closure(index),
            Code::ObjectLiteral { count, .. } => self.object_literal(count),
            Code::ArrayLiteral(count) => self.array_literal(count),
            Code::Binary(_) | Code::Unary(_) | Code::Compare(_) if self.expects_bigints() => {
                self.bigint_operation()
            }
            Code::Binary(operator) => self.binary(operator),
            Code::Unary(operator) => self.unary(operator),
            Code::Compare(operator) => self.compare(operator),
            Code::ToString if self.type_of(self.peek(0)).is_within(Type::STRING) => {}
            Code::Call(count) => self.call_operation(count, false),
            Code::New(count) | Code::Construct(count) => self.call_operation(count, true),
            _ => self.generic(),
        }
        let misses = std::mem::take(&mut self.frame_mut().attempt.misses);
        if !misses.is_empty() {
            self.wait_at_next();
            self.merge(misses);
            self.environment.cold |= !is_megamorphic;
            self.generic();
        }
    }
}
