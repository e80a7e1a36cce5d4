//! The privates of `for … of`, array patterns, spread and `super`, which mostly have answers that can be assumed.
//!
//! Each returns whether it has built the call. If not, it has built nothing.

use hotstep_feedback::Action;
use hotstep_layout::{Intrinsic, Value};

use super::Builder;
use super::calls::{Arguments, Call};
use crate::graph::{Inputs, NodeId, Test};

impl Builder<'_> {
    pub(super) fn iterates_by_index(&mut self, method: NodeId) -> bool {
        let callee = self
            .graph
            .value(method)
            .and_then(|it| self.snapshot.callee(it));
        if callee.is_some_and(|callee| callee.intrinsic != Some(Intrinsic::ArrayValues)) {
            self.finish_with(Value::FALSE);
            return true;
        }
        let Some(values) = self.snapshot.counting_method() else {
            return false;
        };
        if let Some(method) = self.graph.value(method) {
            self.finish_with(Value::boolean(method == values));
            return true;
        }
        let values = self.constant(values);
        self.unless(Test::SameBits.is(false), &[method, values], |builder| {
            builder.finish_with(Value::boolean(true))
        });
        self.finish_with(Value::boolean(false));
        true
    }

    pub(super) fn argument_list(&mut self, array: NodeId, method: NodeId) -> bool {
        let method = self.graph.value(method);
        let is_itself = method.is_some()
            && method == self.snapshot.counting_method()
            && (self.is_virtual_rest(array) || self.require_dense_array(array));
        if is_itself {
            self.finish(array);
        }
        is_itself
    }

    pub(super) fn parent_of_constant(&mut self, object: NodeId) -> bool {
        let object = self.graph.value(object);
        let parent = object.and_then(|object| self.snapshot.parent(object));
        parent.map(|parent| self.finish_with(parent)).is_some()
    }

    pub(super) fn get_super(&mut self, receiver: NodeId, key: NodeId, parent: NodeId) -> bool {
        let constants = self.graph.value(parent).zip(self.graph.value(key));
        match constants.and_then(|(parent, key)| self.snapshot.inherited(parent, key)) {
            Some(Action::Constant { value }) => self.finish_with(value),
            Some(Action::Accessor { function }) => {
                let callee = self.constant(function);
                self.call(Call {
                    callee,
                    receiver,
                    arguments: Arguments::Listed(Inputs::new()),
                    construct: false,
                });
            }
            _ => return false,
        }
        true
    }
}
