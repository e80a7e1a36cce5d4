//! Allocating objects, arrays and closures inline.

use hotstep_bytecode::{FunctionIndex, Slot};
use hotstep_feedback::{ArrayAdvice, Blueprint, SharedElements};
use hotstep_layout::cell::{elements, header};
use hotstep_layout::{CellKind, DenseKind, PropertySlot, ShapeId};

use super::Builder;
use crate::graph::{Inputs, Location, NodeId, Op, Type};

/// A longer array literal is cheaper to leave to the runtime.
pub(super) const LONGEST_INLINE_ARRAY: u16 = 32;

impl Builder<'_> {
    pub(super) fn allocate(&mut self, header: u64, bytes: u32, ty: Type) -> NodeId {
        self.append(Op::Allocate { header, bytes, ty }, &[], None)
    }

    pub(super) fn allocate_object(&mut self, blueprint: &Blueprint, ty: Type) -> NodeId {
        let object = self.allocate(blueprint.header, blueprint.bytes, ty);
        let shapes = self.graph.shape_set([blueprint.shape]);
        self.environment.note_shapes(object, shapes);
        object
    }

    pub(super) fn closure(&mut self, index: FunctionIndex) {
        let Some((blueprint, callee)) = self.snapshot.closure(&self.function(), index) else {
            return self.generic();
        };
        let (template, context) = (
            self.graph.word(callee.template),
            self.environment.get(Slot::CONTEXT),
        );
        let closure = self.allocate_object(&blueprint, Type::FUNCTION);
        self.initialize(Location::ClosureTemplate, &[closure, template]);
        self.initialize(Location::ClosureContext, &[closure, context]);
        self.closures.insert(closure, (callee, context));
        self.finish(closure);
    }

    pub(super) fn object_literal(&mut self, count: u16) {
        let Some(blueprint) = self
            .snapshot
            .object_literal(&self.function(), self.offset())
        else {
            return self.generic();
        };
        let values = Inputs::from_slice(self.environment.top(count.into()));
        let object = self.new_object(&blueprint, &values);
        self.finish(object);
    }

    pub(super) fn new_object(&mut self, blueprint: &Blueprint, values: &[NodeId]) -> NodeId {
        let fitted = blueprint.slots.iter().zip(values).map(|(&slot, &value)| {
            let kind = self.snapshot.storable_kind(blueprint.shape, slot);
            self.fit_to_field(value, kind)
        });
        let values: Inputs = fitted.collect();
        let object = self.allocate_object(blueprint, Type::PLAIN);
        for (slot, value) in blueprint.slots.iter().zip(values) {
            let &PropertySlot::Inline(offset) = slot else {
                unreachable!("a literal's blueprint has only inline slots");
            };
            self.initialize(Location::Inline(offset), &[object, value]);
        }
        object
    }

    pub(super) fn array_literal(&mut self, count: u16) {
        if count > LONGEST_INLINE_ARRAY {
            return self.generic();
        }
        let values = Inputs::from_slice(self.environment.top(count.into()));
        let advice = self.array_advice();
        let array = self.new_array(&values, advice);
        self.finish(array);
    }

    fn array_advice(&mut self) -> Option<ArrayAdvice> {
        let function = self.function();
        self.snapshot
            .array_advice(function.feedback.site(self.offset())?)
    }

    pub(super) fn constant_array(&mut self) {
        let advice = self.array_advice();
        if let Some(
            advice @ ArrayAdvice {
                shared:
                    Some(SharedElements {
                        shape,
                        first,
                        owner,
                    }),
                ..
            },
        ) = advice
        {
            let (first, owner) = (self.graph.word(first), self.constant(owner));
            let array = self.allocate_array(shape, advice.kind, first, owner);
            self.remember_site(array, advice);
            return self.finish(array);
        }
        let function = self.function();
        let site = function
            .feedback
            .site(self.offset())
            .expect("a literal's site");
        let Some(values) = self
            .snapshot
            .constant_array(site, LONGEST_INLINE_ARRAY.into())
        else {
            return self.generic();
        };
        let values: Inputs = values.into_iter().map(|it| self.constant(it)).collect();
        let array = self.new_array(&values, advice);
        self.finish(array);
    }

    pub(super) fn new_array(&mut self, values: &[NodeId], advice: Option<ArrayAdvice>) -> NodeId {
        let (blueprint, no_room) = self.snapshot.array();
        // The elements come first, so that each cell is filled while it is the youngest.
        let (first, owner) = match values {
            [] => (self.graph.word(no_room), self.graph.undefined()),
            _ => self.new_elements(values),
        };
        let kind_of = |&value: &NodeId| match self.type_of(value) {
            Type::EMPTY => DenseKind::HOLEY,
            ty if ty.intersects(Type::NUMBER) && !ty.intersects(Type::EMPTY) => DenseKind::INT32,
            _ => DenseKind::ANY,
        };
        let learnt = advice.map_or(DenseKind::INT32, |it| it.kind);
        let kind = values.iter().map(kind_of).fold(learnt, |all, it| all | it);
        let array = self.allocate_array(blueprint.shape, kind, first, owner);
        if !kind.is_numeric() {
            return array;
        }
        if let Some(advice) = advice {
            self.remember_site(array, advice);
        }
        for (index, &value) in (0..).zip(values) {
            let constant = self.graph.value(value);
            if !constant.is_some_and(|it| DenseKind::of(it).is_within(kind)) {
                let index = self.graph.int32(index);
                self.admit_element([first, index, array, value]);
            }
        }
        array
    }

    fn allocate_array(
        &mut self,
        shape: ShapeId,
        kind: DenseKind,
        first: NodeId,
        owner: NodeId,
    ) -> NodeId {
        let blueprint = Blueprint {
            shape,
            header: header::word(shape, CellKind::Array, kind.flags()),
            ..self.snapshot.array().0
        };
        let array = self.allocate_object(&blueprint, Type::PLAIN);
        self.initialize(Location::ElementsPointer, &[array, first, owner]);
        array
    }

    fn remember_site(&mut self, array: NodeId, advice: ArrayAdvice) {
        let tag = self.constant(advice.tag);
        self.initialize(Location::ArraySite, &[array, tag]);
    }

    /// The address of element 0, and its cell.
    fn new_elements(&mut self, values: &[NodeId]) -> (NodeId, NodeId) {
        let capacity = values.len().next_multiple_of(2) as i32;
        let header = header::word(ShapeId::NONE, CellKind::Elements, 0);
        let cell = self.allocate(header, (elements::FIRST + 8 * capacity) as u32, Type::CELL);
        let first = self.append(Op::FirstElement, &[cell], None);
        for (location, count) in [
            (Location::Capacity, capacity),
            (Location::Length, values.len() as i32),
        ] {
            let count = self.graph.int32(count);
            self.initialize(location, &[first, count, cell]);
        }
        for (index, &value) in (0..).zip(values) {
            let index = self.graph.int32(index);
            self.append(
                Op::StoreElement {
                    kind: None,
                    fresh: true,
                    barrier: false,
                },
                &[first, index, cell, value],
                None,
            );
        }
        (first, cell)
    }
}
