//! Locals, contexts, globals and the receiver.

use hotstep_bytecode::{ConstantIndex, ContextSlot, ScopeKind, Slot};
use hotstep_feedback::{Global, Types};
use hotstep_layout::cell::context;
use hotstep_records::DeoptReason;

use super::Builder;
use crate::graph::{Location, NodeId, Op, Test, Type};

impl Builder<'_> {
    pub(super) fn get_local(&mut self, slot: Slot) {
        self.environment.push(self.environment.get(slot));
        self.forget_if_dead(slot);
    }

    pub(super) fn set_local(&mut self, slot: Slot) {
        let value = self.environment.pop();
        self.environment.set(slot, value);
        if self.frame().analysis.carries(self.offset()) {
            self.graph.carried.push(value);
        }
        self.forget_if_dead(slot);
        // An older state would show the variable's old value.
        self.environment.checkpoint = None;
    }

    fn forget_if_dead(&mut self, slot: Slot) {
        if self.frame().analysis.ends_life(self.offset()) {
            self.environment.set(slot, NodeId::DEAD);
        }
    }

    pub(super) fn load(&mut self, location: Location, inputs: &[NodeId]) -> NodeId {
        self.append(Op::Load(location), inputs, None)
    }

    /// Overwrites a value, with a barrier.
    pub(super) fn store(&mut self, location: Location, inputs: &[NodeId]) {
        let barrier = !matches!(location, Location::Global(_) | Location::Length);
        self.append(
            Op::Store {
                location,
                fresh: false,
                barrier,
            },
            inputs,
            None,
        );
    }

    /// Fills a field of the cell that was allocated last.
    pub(super) fn initialize(&mut self, location: Location, inputs: &[NodeId]) {
        self.append(
            Op::Store {
                location,
                fresh: true,
                barrier: false,
            },
            inputs,
            None,
        );
    }

    pub(super) fn context_of(&mut self, closure: NodeId) -> NodeId {
        if let Some(&(_, context)) = self.closures.get(&closure) {
            return context;
        }
        match self.graph.value(closure) {
            Some(closure) => {
                let context = self.snapshot.closure_context(closure);
                self.constant(context)
            }
            None => self.load(Location::ClosureContext, &[closure]),
        }
    }

    pub(super) fn parent_of(&mut self, context: NodeId) -> NodeId {
        if let Some(&parent) = self.parents.get(&context) {
            return parent;
        }
        match self.graph.value(context) {
            Some(context) => {
                let parent = self.snapshot.context_parent(context);
                self.constant(parent)
            }
            None => self.load(Location::ContextParent, &[context]),
        }
    }

    /// The context so many levels out. Beyond the function's own, the way starts at the closure's, which is more often a
    /// constant than the context slot is.
    fn context_at(&mut self, depth: u16) -> NodeId {
        let mut own = 0;
        for scope in self
            .frame()
            .function
            .bytecode
            .scope_at(self.offset())
            .into_iter()
            .flat_map(|scope| scope.chain())
        {
            own += u16::from(scope.has_context);
            if scope.kind != ScopeKind::Block {
                break;
            }
        }
        let (start, steps) = match depth.checked_sub(own) {
            Some(steps) => (self.frame().outer_context, steps),
            None => (self.environment.get(Slot::CONTEXT), depth),
        };
        (0..steps).fold(start, |context, _| self.parent_of(context))
    }

    pub(super) fn get_context(&mut self, slot: ContextSlot) {
        let context = self.context_at(slot.depth);
        let settled = self.graph.value(context).filter(|_| slot.assigned_once);
        let value =
            match settled.and_then(|context| self.snapshot.context_constant(context, slot.index)) {
                Some(value) => self.constant(value),
                None => self.load(Location::Context(slot.index), &[context]),
            };
        self.finish(value);
    }

    pub(super) fn set_context(&mut self, slot: ContextSlot) {
        let (context, value) = (self.context_at(slot.depth), self.environment.pop());
        self.store(Location::Context(slot.index), &[context, value]);
    }

    pub(super) fn get_field(&mut self, index: u32) {
        let value = self.load(Location::Context(index), &[self.peek(0)]);
        self.finish(value);
    }

    pub(super) fn set_field(&mut self, index: u32) {
        let (value, cell) = (self.environment.pop(), self.environment.pop());
        self.store(Location::Context(index), &[cell, value]);
    }

    pub(super) fn push_context(&mut self, slots: u32) {
        let parent = self.environment.get(Slot::CONTEXT);
        let new = self.allocate(
            context::header(slots),
            context::slot(slots) as u32,
            Type::PLAIN,
        );
        self.initialize(Location::ContextParent, &[new, parent]);
        self.parents.insert(new, parent);
        self.environment.set(Slot::CONTEXT, new);
        self.environment.checkpoint = None;
    }

    pub(super) fn check_initialized(&mut self) {
        self.take_no_risk_twice();
        self.require(
            Test::Is(Type::EMPTY).is(false),
            &[self.peek(0)],
            DeoptReason::Uninitialized,
        );
    }

    pub(super) fn coerce_receiver(&mut self) {
        let receiver = self.peek(0);
        if self.type_of(receiver).is_within(Type::NULLISH) {
            let global = self.snapshot.global_object();
            return self.finish_with(global);
        }
        if !self.type_of(receiver).intersects(Type::OBJECT) {
            return self.generic();
        }
        // Only the slow path records types, and it sees no objects.
        let seen = self.site().types[0].get();
        if seen.intersects(Types::UNDEFINED | Types::NULL) {
            let global = self.snapshot.global_object();
            self.unless(Test::Is(Type::NULLISH).is(false), &[receiver], |builder| {
                builder.finish_with(global)
            });
        }
        self.frame_mut().attempt.falls_back |= !seen.is_within(Types::UNDEFINED | Types::NULL);
        self.take_no_risk_twice();
        self.require_type(receiver, Type::OBJECT);
    }

    pub(super) fn get_global(&mut self, name: ConstantIndex) {
        match self.snapshot.global(&self.function(), name) {
            Global::Constant(value) => self.finish_with(value),
            Global::Mutable(cell) => {
                let address = self.graph.word(cell);
                let value = self.load(Location::Global(cell), &[address]);
                self.finish(value);
            }
            Global::Slow if self.frame().is_unexplored => self.await_feedback(),
            Global::Slow => self.generic(),
        }
    }

    /// `globalThis.name`, or an assignment of `value` to it. Returns whether it has built that.
    pub(super) fn access_global_property(
        &mut self,
        name: ConstantIndex,
        value: Option<NodeId>,
    ) -> bool {
        let Some(receiver) = self.graph.value(self.peek(u32::from(value.is_some()))) else {
            return false;
        };
        let result = match (
            self.snapshot
                .global_property(receiver, &self.function(), name),
            value,
        ) {
            (Global::Constant(constant), None) => self.constant(constant),
            (Global::Mutable(cell), None) => {
                let address = self.graph.word(cell);
                self.load(Location::Global(cell), &[address])
            }
            (Global::Mutable(cell), Some(value)) => {
                let address = self.graph.word(cell);
                self.store(Location::Global(cell), &[address, value]);
                value
            }
            _ => return false,
        };
        self.finish(result);
        true
    }

    pub(super) fn set_global(&mut self, name: ConstantIndex) {
        let Global::Mutable(cell) = self.snapshot.global(&self.function(), name) else {
            return self.generic();
        };
        let (address, value) = (self.graph.word(cell), self.environment.pop());
        self.store(Location::Global(cell), &[address, value]);
    }
}
