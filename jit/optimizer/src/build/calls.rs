//! Calls and constructions: finding out the callee, then calling it as directly as that allows.

use hotstep_bytecode::{FunctionKind, Op as Code};
use hotstep_codegen::SlowPath;
use hotstep_feedback::{Callee, Seen};
use hotstep_layout::Value;
use hotstep_records::{DeoptReason, Resume};

use super::Builder;
use crate::graph::{Inputs, NodeId, Op, Relation, Target, Test, Type};

/// How many constants a callee may be for each to get a call of its own.
const MOST_TARGETS: usize = 4;
const LONGEST_APPLIED: usize = 3;

#[derive(Clone)]
pub(super) enum Arguments {
    Listed(Inputs),
    /// Those that this code was called with.
    InCaller {
        address: NodeId,
        count: NodeId,
    },
}

impl Arguments {
    /// Returns whether they are in the caller.
    pub fn append_to(&self, inputs: &mut Inputs) -> bool {
        match *self {
            Arguments::Listed(ref values) => inputs.extend_from_slice(values),
            Arguments::InCaller { address, count } => inputs.extend([address, count]),
        }
        matches!(self, Arguments::InCaller { .. })
    }
}

/// A call whose result is that of the current operation.
#[derive(Clone)]
pub(super) struct Call {
    pub callee: NodeId,
    pub receiver: NodeId,
    pub arguments: Arguments,
    pub construct: bool,
}

impl Builder<'_> {
    fn call_on_stack(&self, count: u16, construct: bool) -> Call {
        let count = u32::from(count);
        Call {
            callee: self.peek(count),
            receiver: self.peek(count + 1),
            arguments: Arguments::Listed(Inputs::from_slice(self.environment.top(count))),
            construct,
        }
    }

    /// Calls whatever is on the stack, through the stub that gathers feedback.
    pub(super) fn generic_call(&mut self) {
        let call = match self.code() {
            Code::Call(count) => self.call_on_stack(count, false),
            Code::New(count) | Code::Construct(count) => self.call_on_stack(count, true),
            code => unreachable!("{code:?} has a slow path"),
        };
        let call = if call.construct {
            Call {
                receiver: self.create_receiver(&call),
                ..call
            }
        } else {
            call
        };
        self.call_target(Target::Unknown(self.site().address()), &call);
    }

    pub(super) fn call_operation(&mut self, count: u16, construct: bool) {
        let call = self.call_on_stack(count, construct);
        // Inlining can make the callee a constant that is no function, whatever the site has seen.
        if self.graph.value(call.callee).is_some() || self.known_callee(call.callee).is_some() {
            return self.call(call);
        }
        if let Some(constants) = self.possible_callees(call.callee) {
            let (&last, others) = constants.split_last().expect("a phi has inputs");
            for &callee in others {
                self.unless(
                    Test::SameBits.is(false),
                    &[call.callee, callee],
                    |builder| {
                        builder.call(Call {
                            callee,
                            ..call.clone()
                        })
                    },
                );
            }
            return self.call(Call {
                callee: last,
                ..call
            });
        }
        if self.site().has_seen(Seen::MEGAMORPHIC) {
            return self.call(call);
        }
        let Some(target) = self
            .site_target()
            .filter(|&target| self.type_of(target) == Type::FUNCTION)
        else {
            return self.await_feedback();
        };
        if !self.site().has_seen(Seen::MANY_CLOSURES) {
            self.require(
                Test::SameBits.is(true),
                &[call.callee, target],
                DeoptReason::WrongCallee,
            );
            return self.call(Call {
                callee: target,
                ..call
            });
        }
        let callee = self.known_callee(target).expect("a function");
        self.require(
            Test::Is(Type::FUNCTION).is(true),
            &[call.callee],
            DeoptReason::WrongCallee,
        );
        self.require(
            Test::Template(callee.template).is(true),
            &[call.callee],
            DeoptReason::WrongCallee,
        );
        self.call_known(
            call,
            &Callee {
                intrinsic: None,
                ..callee
            },
        );
    }

    /// The getter in `pair` is taken to be `usual`; after a failure, a closure of the same function; then, anything.
    pub(super) fn call_own_getter(&mut self, receiver: NodeId, pair: NodeId, usual: Value) {
        let (first, usual) = (self.graph.int32(0), self.constant(usual));
        let callee = self.append(Op::LoadItem, &[pair, first], None);
        let call = Call {
            callee,
            receiver,
            arguments: Arguments::Listed(Inputs::new()),
            construct: false,
        };
        let (reason, expected) = (DeoptReason::WrongCallee, self.known_callee(usual));
        match (self.frame().attempt.failures, expected) {
            (0, _) if !self.falls_back() => {
                self.require(Test::SameBits.is(true), &[callee, usual], reason);
                self.call(Call {
                    callee: usual,
                    ..call
                });
            }
            (0 | 1, Some(expected)) if expected.script.is_some() => {
                self.require(Test::Is(Type::FUNCTION).is(true), &[callee], reason);
                self.require(
                    Test::Template(expected.template).is(true),
                    &[callee],
                    reason,
                );
                self.call_known(call, &expected);
            }
            _ => self.call(call),
        }
    }

    fn known_callee(&mut self, function: NodeId) -> Option<Callee> {
        match self.closures.get(&function) {
            Some((callee, _)) => Some(callee.clone()),
            None => self.snapshot.callee(self.graph.value(function)?),
        }
    }

    /// The functions that a phi chooses among, if they are a few constants.
    fn possible_callees(&self, callee: NodeId) -> Option<Inputs> {
        let node = &self.graph[callee];
        let mut constants = node.inputs.clone();
        constants.sort_unstable();
        constants.dedup();
        let are_constants = constants
            .iter()
            .all(|&input| self.graph.bits(input).is_some());
        (node.op == Op::Phi
            && node.ty == Type::FUNCTION
            && are_constants
            && constants.len() <= MOST_TARGETS)
            .then_some(constants)
    }

    /// The call that a constant bound function makes.
    fn unbound(&mut self, call: &Call) -> Option<Call> {
        let Arguments::Listed(arguments) = &call.arguments else {
            return None;
        };
        let parts = self
            .snapshot
            .bound(self.graph.value(call.callee).filter(|_| !call.construct)?)?;
        let parts: Inputs = parts.into_iter().map(|part| self.constant(part)).collect();
        let arguments = Arguments::Listed(parts[2..].iter().chain(arguments).copied().collect());
        Some(Call {
            callee: parts[0],
            receiver: parts[1],
            arguments,
            construct: false,
        })
    }

    pub(super) fn call(&mut self, mut call: Call) {
        while let Some(unbound) = self.unbound(&call) {
            call = unbound;
        }
        if let Some(callee) = self.known_callee(call.callee) {
            return self.call_known(call, &callee);
        }
        if call.construct {
            call.receiver = self.create_receiver(&call);
        } else {
            self.require(
                Test::Is(Type::FUNCTION).is(true),
                &[call.callee],
                DeoptReason::WrongCallee,
            );
        }
        self.call_target(Target::Function, &call);
    }

    /// `apply` with an array of a few elements is an ordinary call. Any other list is left to the builtin.
    pub(super) fn apply_short_array(
        &mut self,
        callee: NodeId,
        receiver: NodeId,
        list: NodeId,
    ) -> bool {
        if !self.snapshot.prototypes_have_no_elements() {
            return false;
        }
        self.frame_mut().attempt.falls_back = true;
        let (array, _) = self.snapshot.array();
        self.require_type(callee, Type::FUNCTION);
        self.require_shapes(list, &[array.shape]);
        let (first, length) = self.dense_elements(list);
        let mut values = Inputs::new();
        loop {
            let count = self.graph.int32(values.len() as i32);
            let call = Call {
                callee,
                receiver,
                arguments: Arguments::Listed(values.clone()),
                construct: false,
            };
            let (ends_here, inputs) = (Test::Int32(Relation::Equal), [length, count]);
            if values.len() == LONGEST_APPLIED {
                self.require(ends_here.is(true), &inputs, DeoptReason::TooLarge);
                self.call_target(Target::Function, &call);
                return true;
            }
            self.unless(ends_here.is(false), &inputs, |builder| {
                builder.call_target(Target::Function, &call)
            });
            let element = self.append(Op::LoadElement(None), &[first, count, list], None);
            values.push(self.add(Op::HoleToUndefined, &[element]));
        }
    }

    fn call_known(&mut self, mut call: Call, callee: &Callee) {
        if callee
            .intrinsic
            .filter(|_| !matches!(self.code(), Code::Construct(_)))
            .is_some_and(|intrinsic| self.intrinsic(intrinsic, &call))
        {
            return;
        }
        let kind = callee
            .script
            .as_ref()
            .map(|function| function.bytecode.header.kind);
        if call.construct && kind == Some(FunctionKind::DerivedConstructor) {
            call.receiver = self.graph.undefined();
        } else if call.construct {
            let new_target = self.new_target(&call);
            let blueprint = self
                .graph
                .value(new_target)
                .filter(|_| callee.is_constructor && callee.script.is_some());
            call.receiver =
                match blueprint.and_then(|constructor| self.snapshot.instance(constructor)) {
                    Some(blueprint) => self.allocate_object(&blueprint, Type::PLAIN),
                    None => self.create_receiver(&call),
                };
        }
        match (&callee.script, &call.arguments) {
            (Some(function), Arguments::Listed(arguments)) if self.should_inline(function) => {
                self.inline(function, &call, arguments)
            }
            _ => self.call_target(Target::Template(callee.template), &call),
        }
    }

    /// Until the receiver is made, a `super(…)` has its own on the stack, in the receiver's place.
    pub(super) fn new_target(&mut self, call: &Call) -> NodeId {
        match self.code() {
            Code::Construct(count) if call.construct => self.peek(u32::from(count) + 1),
            _ if call.construct => call.callee,
            _ => self.graph.undefined(),
        }
    }

    fn create_receiver(&mut self, call: &Call) -> NodeId {
        let new_target = self.new_target(call);
        let (site, state) = (self.site().address(), self.state(self.offset(), Resume::At));
        let op = Op::Slow {
            path: SlowPath::CreateReceiver,
            site,
            in_memory: false,
            writes: new_target != call.callee,
        };
        let receiver = self.call_out(op, &[call.callee, new_target], state);
        self.graph[receiver].ty = Type::PLAIN | Type::UNDEFINED;
        receiver
    }

    fn call_target(&mut self, target: Target, call: &Call) {
        let new_target = self.new_target(call);
        let mut inputs = Inputs::from_slice(&[call.callee, call.receiver, new_target]);
        let forwards = call.arguments.append_to(&mut inputs);
        let state = self.state_after(call.construct.then_some(call.receiver));
        let result = self.call_out(Op::Call { target, forwards }, &inputs, state);
        self.finish_call(call, result);
    }

    pub(super) fn finish_call(&mut self, call: &Call, result: NodeId) {
        if !call.construct {
            return self.finish(result);
        }
        match self.decide(Test::Is(Type::OBJECT).is(true), &[result]) {
            Some(is_object) => self.finish(if is_object { result } else { call.receiver }),
            None => {
                self.unless(Test::Is(Type::OBJECT).is(false), &[result], |builder| {
                    builder.finish(result)
                });
                self.finish(call.receiver);
            }
        }
    }
}
