//! Filling a frame: on a call, on replacement of a baseline frame, and on an inlined call. And leaving it.

use hotstep_bytecode::{BytecodeOffset, FunctionId, Slot};
use hotstep_codegen::Helper;
use hotstep_feedback::Feedback;
use hotstep_records::Resume;

use super::Builder;
use super::calls::Arguments;
use super::literals::LONGEST_INLINE_ARRAY;
use crate::graph::{Checks, Incoming, Inputs, Int32Op, Location, NodeId, Op, Target, Type};

impl Builder<'_> {
    pub(super) fn build_root(&mut self) {
        let function = &self.request.function;
        self.environment.frequency = 1.0;
        self.push_frame(function, None);
        let sole_closure = self
            .request
            .speculate
            .then(|| self.snapshot.sole_closure(function))
            .flatten();
        let sole_closure = sole_closure.map(|closure| self.constant(closure));
        match self.request.osr {
            Some(_) => self.take_over_frame(sole_closure),
            None => self.enter_by_call(sole_closure),
        }
        self.walk_function(self.request.osr.unwrap_or_default());
    }

    pub(super) fn walk_function(&mut self, start: BytecodeOffset) {
        self.walk(
            start,
            BytecodeOffset(self.frame().function.bytecode.ops.len() as u32),
        );
    }

    fn incoming(&mut self, incoming: Incoming, inputs: &[NodeId]) -> NodeId {
        self.append(Op::Incoming(incoming), inputs, None)
    }

    fn load_parameters(&mut self, address: NodeId, count: u32) -> Vec<NodeId> {
        (0..count)
            .map(|index| self.append(Op::Load(Location::Parameter(index)), &[address], None))
            .collect()
    }

    fn take_over_frame(&mut self, sole_closure: Option<NodeId>) {
        let address = self.incoming(Incoming::Arguments, &[]);
        for value in self.load_parameters(address, self.request.function.bytecode.slot_count) {
            self.environment.push(value);
        }
        let callee = sole_closure.unwrap_or(self.environment.get(Slot::CALLEE));
        self.environment.set(Slot::CALLEE, callee);
        self.frame_mut().outer_context = self.context_of(callee);
    }

    fn enter_by_call(&mut self, sole_closure: Option<NodeId>) {
        let bytecode = &self.request.function.bytecode;
        let [callee, receiver, address, count] = [
            Incoming::Callee,
            Incoming::Receiver,
            Incoming::Arguments,
            Incoming::ArgumentCount,
        ]
        .map(|incoming| self.incoming(incoming, &[]));
        let new_target = match bytecode.new_target {
            Some(_) => self.incoming(Incoming::NewTarget, &[]),
            None => self.graph.undefined(),
        };
        let padded = self.incoming(Incoming::Parameters, &[address, count]);
        let parameters = self.load_parameters(padded, bytecode.parameter_count);
        parameters
            .iter()
            .for_each(|&parameter| self.graph[parameter].ty = Type::VALUE);
        let (callee, arguments) = (
            sole_closure.unwrap_or(callee),
            Arguments::InCaller { address, count },
        );
        if self.request.options.trace_calls {
            self.call_helper_on_arguments(Helper::TraceEntry, callee, receiver, &arguments);
        }
        self.fill_frame(callee, receiver, new_target, &parameters, &arguments);
        if !self.request.speculate {
            let state = self.state(BytecodeOffset(0), Resume::At);
            self.spend(Feedback::call_cost(bytecode.ops.len()), state);
        }
    }

    /// Gives the empty environment the slots with which the current frame starts.
    pub(super) fn fill_frame(
        &mut self,
        callee: NodeId,
        receiver: NodeId,
        new_target: NodeId,
        parameters: &[NodeId],
        arguments: &Arguments,
    ) {
        let function = self.function();
        let (bytecode, context, undefined) = (
            &function.bytecode,
            self.context_of(callee),
            self.graph.undefined(),
        );
        self.frame_mut().outer_context = context;
        let parameters = parameters
            .iter()
            .copied()
            .take(bytecode.parameter_count as usize);
        let slots = [callee, receiver, context]
            .into_iter()
            .chain(parameters)
            .chain(std::iter::repeat(undefined));
        slots
            .take(bytecode.slot_count as usize)
            .for_each(|value| self.environment.push(value));
        if let Some(slot) = bytecode.new_target {
            self.environment.set(slot, new_target);
        }
        let may_be_virtual = self.request.speculate
            && self.request.tuning.runs(crate::Pass::Escape)
            && !self.escaping.contains(&function.id);
        if let Some(slot) = bytecode.rest {
            let rest = self.rest_array(callee, arguments, may_be_virtual);
            self.environment.set(slot, rest);
        }
        let Some(slot) = bytecode.arguments else {
            return;
        };
        let object = if may_be_virtual {
            self.new_virtual_list(callee, arguments, false)
        } else {
            self.call_helper_on_arguments(Helper::CreateArguments, callee, undefined, arguments)
        };
        self.graph[object].ty = Type::PLAIN;
        self.environment.set(slot, object);
    }

    fn rest_array(&mut self, callee: NodeId, arguments: &Arguments, is_virtual: bool) -> NodeId {
        let named = self.frame().function.bytecode.parameter_count;
        let skipped = self.graph.int32(named as i32);
        let rest = match *arguments {
            Arguments::Listed(ref values) => {
                let values = values.get(named as usize..).unwrap_or_default();
                if !is_virtual && values.len() <= LONGEST_INLINE_ARRAY.into() {
                    return self.new_array(values, None);
                }
                Arguments::Listed(Inputs::from_slice(values))
            }
            Arguments::InCaller { address, count } if is_virtual && named > 0 => {
                let (left, zero) = (self.offset_by(count, -(named as i32)), self.graph.int32(0));
                Arguments::InCaller {
                    address: self.add(Op::SkipArguments(named), &[address]),
                    count: self.add(Op::Int32(Int32Op::Max, Checks::NONE), &[left, zero]),
                }
            }
            Arguments::InCaller { .. } => arguments.clone(),
        };
        if is_virtual {
            return self.new_virtual_list(callee, &rest, true);
        }
        let array = self.call_helper_on_arguments(Helper::CreateRest, callee, skipped, arguments);
        self.graph[array].ty = Type::PLAIN;
        array
    }

    fn new_virtual_list(&mut self, callee: NodeId, values: &Arguments, is_rest: bool) -> NodeId {
        let mut inputs = Inputs::from_slice(&[callee]);
        let in_caller = values.append_to(&mut inputs);
        let (op, block) = (
            Op::Arguments { in_caller, is_rest },
            self.block.expect("reachable code"),
        );
        let list = self.graph.new_node(op, &inputs, block, self.origin());
        self.virtual_arguments
            .insert(list, self.frame().function.id);
        list
    }

    pub(super) fn is_virtual_rest(&self, value: NodeId) -> bool {
        matches!(self.graph[value].op, Op::Arguments { is_rest: true, .. })
    }

    fn call_helper_on_arguments(
        &mut self,
        helper: Helper,
        callee: NodeId,
        receiver: NodeId,
        arguments: &Arguments,
    ) -> NodeId {
        let mut inputs = Inputs::from_slice(&[callee, receiver, self.graph.undefined()]);
        let forwards = arguments.append_to(&mut inputs);
        self.append(
            Op::Call {
                target: Target::Helper(helper),
                forwards,
            },
            &inputs,
            None,
        )
    }

    /// What an `arguments` object or a rest array that has not been allocated holds.
    pub(super) fn virtual_arguments(&self, object: NodeId) -> Option<Arguments> {
        let node = &self.graph[object];
        match node.op {
            Op::Arguments {
                in_caller: true, ..
            } => Some(Arguments::InCaller {
                address: node.inputs[1],
                count: node.inputs[2],
            }),
            Op::Arguments {
                in_caller: false, ..
            } => Some(Arguments::Listed(Inputs::from_slice(&node.inputs[1..]))),
            _ => None,
        }
    }

    /// The functions whose virtual `arguments` object some node takes as an input.
    pub(super) fn escaped_arguments(&self) -> Vec<FunctionId> {
        if self.virtual_arguments.is_empty() {
            return Vec::new();
        }
        let inputs =
            (0..self.graph.node_count() as u32).flat_map(|id| &self.graph[NodeId(id)].inputs);
        inputs
            .filter_map(|input| self.virtual_arguments.get(input).copied())
            .collect()
    }

    pub(super) fn return_(&mut self) {
        if self.frames.len() > 1 {
            let edge = self.leave().expect("reachable code");
            return self.frame_mut().returns.push(edge);
        }
        let mut result = self.peek(0);
        if self.request.options.trace_calls {
            result = self.append(Op::Helper(Helper::TraceReturn), &[result], None);
        }
        self.terminate(Op::Return, &[result], None);
    }
}
