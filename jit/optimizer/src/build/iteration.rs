//! The steps of a `for-in`, and those of a generator's `next`. What is unusual is left to the operation's slow path.

use hotstep_bytecode::coroutine::{Resumption, Suspension, field};
use hotstep_layout::cell::{context, enumerator, generator, object};
use hotstep_layout::{CellKind, Value};
use hotstep_records::DeoptReason;

use super::Builder;
use crate::graph::{Accept, Condition, Location, NodeId, Op, Relation, Target, Test, Type};

const fn generator_field(number: u32) -> Location {
    Location::Inline(object::FIELDS as u32 + 8 * number)
}

impl Builder<'_> {
    fn slow_unless(&mut self, condition: Condition, inputs: &[NodeId]) {
        self.frame_mut().attempt.falls_back = true;
        self.require(condition, inputs, DeoptReason::WrongValue);
    }

    pub(super) fn for_in_next(&mut self) {
        let (state, Some(address)) = (self.peek(0), self.snapshot.removals()) else {
            return self.generic();
        };
        let cell = self.graph.word(address);
        let now = self.load(Location::Global(address), &[cell]);
        let at_start = self.load(Location::Context(enumerator::REMOVALS), &[state]);
        self.slow_unless(Test::SameBits.is(true), &[now, at_start]);
        let [position, count] = [enumerator::POSITION, enumerator::COUNT].map(|slot| {
            let number = self.load(Location::Context(slot), &[state]);
            self.add(Op::Truncate(Accept::Numbers), &[number])
        });
        let is_left = Test::Uint32(Relation::Less).is(true);
        self.unless(is_left, &[position, count], |builder| {
            builder.finish_with(Value::UNDEFINED)
        });
        let keys = self.load(Location::Context(enumerator::KEYS), &[state]);
        let key = self.append(Op::LoadItem, &[keys, position], None);
        self.graph[key].ty = Type::STRING;
        let next = self.offset_by(position, 1);
        self.store(Location::Context(enumerator::POSITION), &[state, next]);
        self.finish(key);
    }

    /// The saved frame of a new coroutine, unless it is large. Returns whether it has built the call.
    pub(super) fn new_frame(&mut self, callee: NodeId, slots: NodeId) -> bool {
        const MOST_SLOTS: i32 = 40;
        let slots = self.graph.value(slots).and_then(Value::as_int32);
        let Some(slots) = slots.filter(|&it| it <= MOST_SLOTS).map(i32::cast_unsigned) else {
            return false;
        };
        let frame = self.allocate(
            context::header(slots),
            context::slot(slots) as u32,
            Type::PLAIN,
        );
        let undefined = self.graph.undefined();
        self.initialize(Location::ContextParent, &[frame, undefined]);
        self.initialize(Location::Context(field::CALLEE), &[frame, callee]);
        for slot in field::RESUMPTION..slots {
            self.initialize(Location::Context(slot), &[frame, undefined]);
        }
        self.finish(frame);
        true
    }

    /// Gives the saved frame.
    pub(super) fn enter_generator(&mut self, object: NodeId, sent: NodeId) -> NodeId {
        self.slow_unless(Test::Kind(CellKind::Generator).is(true), &[object]);
        let state = self.load(generator_field(generator::STATE), &[object]);
        for unusual in [generator::RUNNING, generator::CLOSED] {
            let unusual = self.graph.int32(unusual);
            self.slow_unless(Test::SameBits.is(false), &[state, unusual]);
        }
        self.set_generator_state(object, generator::RUNNING);
        let frame = self.load(generator_field(generator::FRAME), &[object]);
        self.graph[frame].ty = Type::PLAIN;
        for (field, value) in [
            (field::RESUMPTION, self.graph.int32(Resumption::Next as i32)),
            (field::SENT, sent),
            (
                field::SUSPENSION,
                self.graph.int32(Suspension::Finished as i32),
            ),
        ] {
            self.store(Location::Context(field), &[frame, value]);
        }
        frame
    }

    pub(super) fn resume_coroutine(&mut self, frame: NodeId) -> NodeId {
        let callee = self.load(Location::Context(field::CALLEE), &[frame]);
        let (receiver, state) = (self.graph.undefined(), self.state_after(None));
        let op = Op::Call {
            target: Target::Function,
            forwards: false,
        };
        self.call_out(op, &[callee, receiver, frame], state)
    }

    /// Gives the reason why it has returned.
    pub(super) fn leave_generator(&mut self, object: NodeId, frame: NodeId) -> NodeId {
        let why = self.load(Location::Context(field::SUSPENSION), &[frame]);
        let finished = self.graph.int32(Suspension::Finished as i32);
        self.slow_unless(Test::SameBits.is(false), &[why, finished]);
        self.set_generator_state(object, generator::SUSPENDED);
        why
    }

    fn set_generator_state(&mut self, object: NodeId, state: i32) {
        let state = self.graph.int32(state);
        self.store(generator_field(generator::STATE), &[object, state]);
    }
}
