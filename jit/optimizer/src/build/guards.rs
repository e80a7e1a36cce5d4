//! Frame states, guards and conversions, and the calls that leave optimized code for a while.

use hotstep_bytecode::{BinaryOp, BytecodeOffset, Op as Code, Slot, UnaryOp};
use hotstep_codegen::{Generic, SlowPath};
use hotstep_records::{DeoptReason, Representation, Resume};

use super::Builder;
use crate::graph::{
    Accept, Condition, DoubleOp, FrameState, Inputs, Int32Op, NodeId, Op, StateId, Test, Type,
};

impl Builder<'_> {
    pub(super) fn state(&mut self, offset: BytecodeOffset, resume: Resume) -> StateId {
        let state = FrameState {
            frame: self.frame().id,
            offset,
            resume,
            len: self.environment.len(),
            caller: self.frame().caller,
        };
        self.environment.capture(&mut self.graph, state)
    }

    /// The state for a guard. An earlier one holds fewer intermediate results, which then need not be exact or kept.
    /// Someone who is watching gets the state of the very operation, unless that would pin down a sum.
    pub(super) fn checkpoint(&mut self) -> StateId {
        let offset = self.offset();
        if let Some(state) = self.environment.checkpoint
            && (!self.request.options.observable
                || self.graph.state(state).offset == offset
                || self.stack_holds_arithmetic())
        {
            return state;
        }
        let state = self.state(offset, Resume::At);
        *self.environment.checkpoint.insert(state)
    }

    fn stack_holds_arithmetic(&self) -> bool {
        let depth = self.environment.len() - self.frame().function.bytecode.slot_count;
        self.environment.top(depth).iter().any(|&value| {
            matches!(
                self.graph[value].op,
                Op::Int32(
                    Int32Op::Add | Int32Op::Subtract | Int32Op::Multiply | Int32Op::Remainder,
                    _
                ) | Op::Double(
                    DoubleOp::Add | DoubleOp::Subtract | DoubleOp::Multiply | DoubleOp::Divide
                ) | Op::Math(_)
                    | Op::ToInt32 {
                        is_result: true,
                        ..
                    }
            )
        })
    }

    /// The state after the current operation's call. `receiver` is the object that a `New` has made.
    pub(super) fn state_after(&mut self, receiver: Option<NodeId>) -> StateId {
        let operands = Inputs::from_slice(self.environment.top(self.code().stack_effect().0));
        let slots = (self.environment.len() - operands.len() as u32..).map(Slot);
        let kept = receiver.into_iter().chain(std::iter::repeat(NodeId::DEAD));
        slots
            .clone()
            .zip(kept)
            .take(operands.len())
            .for_each(|(slot, value)| self.environment.set(slot, value));
        let state = self.state(self.offset(), Resume::After);
        slots
            .zip(operands)
            .for_each(|(slot, value)| self.environment.set(slot, value));
        state
    }

    /// For a fast path that rests on more than the feedback says: once it has failed, it no longer deoptimizes.
    pub(super) fn take_no_risk_twice(&mut self) {
        let attempt = &mut self.frame_mut().attempt;
        attempt.falls_back |= attempt.failures > 0;
    }

    pub(super) fn falls_back(&self) -> bool {
        self.frame().attempt.falls_back
    }

    /// Goes on only where the condition holds. Elsewhere it deoptimizes, or takes the operation's slow path.
    pub(super) fn require(&mut self, condition: Condition, inputs: &[NodeId], reason: DeoptReason) {
        if self.decide(condition, inputs) == Some(true) {
            return;
        }
        if self.falls_back() {
            let miss = self.fork(condition, inputs);
            self.frame_mut().attempt.misses.push(miss);
        } else {
            self.add(Op::Check(condition, reason), inputs);
        }
    }

    pub(super) fn require_type(&mut self, value: NodeId, ty: Type) {
        let reason = match ty {
            Type::NUMBER => DeoptReason::NotANumber,
            Type::STRING => DeoptReason::NotAString,
            _ => DeoptReason::WrongType,
        };
        self.require(Test::Is(ty).is(true), &[value], reason);
    }

    pub(super) fn decide(&self, condition: Condition, inputs: &[NodeId]) -> Option<bool> {
        self.graph
            .decide(condition, inputs, self.type_of(inputs[0]))
    }

    pub(super) fn int32(&mut self, value: NodeId) -> NodeId {
        self.exactly_int32(value, false)
    }

    pub(super) fn exactly_int32(&mut self, value: NodeId, is_result: bool) -> NodeId {
        if self.falls_back() {
            self.require(Test::IsInt32.is(true), &[value], DeoptReason::NotAnInt32);
        }
        self.add(
            Op::ToInt32 {
                minus_zero: true,
                is_result,
            },
            &[value],
        )
    }

    pub(super) fn double(&mut self, value: NodeId, accept: Accept) -> NodeId {
        self.rule_out_failure(value, accept);
        self.add(Op::ToDouble(accept), &[value])
    }

    pub(super) fn truncate(&mut self, value: NodeId, accept: Accept) -> NodeId {
        self.rule_out_failure(value, accept);
        self.add(Op::Truncate(accept), &[value])
    }

    fn rule_out_failure(&mut self, value: NodeId, accept: Accept) {
        if self.falls_back() {
            let oddballs = if accept == Accept::Oddballs {
                Type::ODDBALL
            } else {
                Type::NONE
            };
            self.require_type(value, Type::NUMBER | oddballs);
        }
    }

    pub(super) fn is_tagged(&self, value: NodeId) -> bool {
        self.graph[value].representation == Representation::Tagged
    }

    pub(super) fn exit_without_feedback(&mut self) {
        let state = self.state(self.offset(), Resume::At);
        self.terminate(Op::Exit(DeoptReason::NoFeedback), &[], Some(state));
    }

    /// For an operation whose site is still empty, although its block has been entered.
    pub(super) fn await_feedback(&mut self) {
        if self.frame().attempt.failures == 0 && !self.falls_back() {
            self.exit_without_feedback();
        } else {
            self.generic();
        }
    }

    /// Appends a call that may throw or invalidate the code.
    pub(super) fn call_out(&mut self, op: Op, inputs: &[NodeId], state: StateId) -> NodeId {
        let call = self.append(op, inputs, Some(state));
        self.environment.checkpoint = None;
        self.catch_exceptions();
        call
    }

    /// Runs the whole operation through its slow path.
    pub(super) fn generic(&mut self) {
        let code = self.code();
        let Some(generic) = Generic::of(code) else {
            return self.generic_call();
        };
        let mut inputs = Inputs::from_slice(self.environment.top(code.stack_effect().0));
        let are_primitives = inputs
            .iter()
            .all(|&input| !self.type_of(input).intersects(Type::OBJECT));
        self.slow_path(generic, &mut inputs, are_primitives);
    }

    /// Likewise, for operands that have been checked to be primitives, so that converting them runs no script code.
    pub(super) fn generic_on_primitives(&mut self) {
        let code = self.code();
        let mut inputs = Inputs::from_slice(self.environment.top(code.stack_effect().0));
        self.slow_path(Generic::of(code).expect("an operator"), &mut inputs, true);
    }

    fn slow_path(&mut self, generic: Generic, inputs: &mut Inputs, are_primitives: bool) {
        use SlowPath::*;
        let Generic {
            path,
            in_memory,
            takes_context,
        } = generic;
        inputs.extend(takes_context.then(|| self.environment.get(Slot::CONTEXT)));
        let writes = match path {
            CheckInitialized | CoerceReceiver | ToObject | Closure | ObjectLiteral
            | ArrayLiteral | ConstantArray | RegExp | TypeOf => false,
            Binary | Unary | Compare | ToString => !are_primitives,
            _ => true,
        };
        let (site, state) = (self.site().address(), self.state_after(None));
        let result = self.call_out(
            Op::Slow {
                path,
                site,
                in_memory,
                writes,
            },
            inputs,
            state,
        );
        if matches!(path, Throw | ThrowError) {
            self.terminate(Op::Unreachable, &[], None);
            return;
        }
        let may_be_bigint = |&input| self.type_of(input).intersects(Type::BIGINT | Type::OBJECT);
        let numeric =
            if inputs.iter().all(may_be_bigint) && self.code() != Code::Unary(UnaryOp::ToNumber) {
                Type::NUMBER | Type::BIGINT
            } else {
                Type::NUMBER
            };
        self.graph[result].ty = match path {
            Compare | In | InstanceOf | Delete | DeleteGlobal | HasBinding => Type::BOOLEAN,
            TypeOf | ToString => Type::STRING,
            Binary if self.code() != Code::Binary(BinaryOp::Add) => numeric,
            Binary
                if inputs
                    .iter()
                    .any(|&input| self.type_of(input) == Type::STRING) =>
            {
                Type::STRING
            }
            Binary => numeric | Type::STRING,
            Unary => numeric,
            ObjectLiteral | ArrayLiteral | ConstantArray | RegExp => Type::PLAIN,
            Closure => Type::FUNCTION,
            CoerceReceiver | ToObject => Type::OBJECT,
            _ => Type::VALUE,
        };
        self.finish(result);
    }
}
