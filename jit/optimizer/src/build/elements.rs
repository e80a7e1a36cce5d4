//! Loads and stores by index: dense elements, typed arrays, strings and `arguments`.

use hotstep_codegen::Helper;
use hotstep_feedback::{Action, Seen, Types};
use hotstep_layout::{DenseKind, TypedArrayKind, Value};
use hotstep_records::{DeoptReason, Representation};

use super::Builder;
use super::arithmetic::Operand;
use super::calls::Arguments;
use super::properties::Access;
use crate::graph::{
    Checks, Int32Op, Location, NodeId, Op, Relation, Test, Type, element_representation,
};

impl Builder<'_> {
    pub(super) fn access_element(&mut self, access: Access, action: Action) {
        let (object, index) = (access.receiver, access.key.expect("an index"));
        let result = match (action, access.value) {
            (Action::DenseElement, None) => self.load_dense(object, index),
            (Action::DenseElement, Some(value)) => self.store_dense(object, index, value),
            (Action::TypedElement { kind }, value) if kind.holds_bigints() => {
                self.access_bigint(kind, object, index, value)
            }
            (Action::TypedElement { kind }, None) => self.load_typed(kind, object, index),
            (Action::TypedElement { kind }, Some(value)) => {
                self.store_typed(kind, object, index, value)
            }
            _ => {
                let length = self.load(Location::StringLength, &[object]);
                let index = self.index_or_undefined(index, length, false);
                let code = self.character_code(object, index);
                self.single_character(code)
            }
        };
        self.finish(result);
    }

    /// The address of element 0, and the length.
    pub(super) fn dense_elements(&mut self, object: NodeId) -> (NodeId, NodeId) {
        let first = self.load(Location::ElementsPointer, &[object]);
        (first, self.load(Location::Length, &[first, object]))
    }

    pub(super) fn typed_elements(&mut self, array: NodeId) -> (NodeId, NodeId) {
        match self
            .graph
            .value(array)
            .and_then(|array| self.snapshot.typed_array(array))
        {
            Some(view) => (
                self.graph.word(view.data),
                self.graph.int32(view.length as i32),
            ),
            None => (
                self.load(Location::TypedData, &[array]),
                self.load(Location::TypedLength, &[array]),
            ),
        }
    }

    pub(super) fn index_below(&mut self, index: NodeId, length: NodeId) -> NodeId {
        if self.falls_back() {
            self.require(
                Test::Uint32(Relation::Less).is(true),
                &[index, length],
                DeoptReason::OutOfBounds,
            );
            return index;
        }
        self.add(Op::CheckBounds, &[index, length])
    }

    /// As [`Self::index_below`], but if the site has seen an index out of bounds, that gives `undefined`.
    /// Unless the object `is_typed`, a negative index is the name of a property.
    pub(super) fn index_or_undefined(
        &mut self,
        index: NodeId,
        length: NodeId,
        is_typed: bool,
    ) -> NodeId {
        if !self.site().has_seen(Seen::OUT_OF_BOUNDS) {
            return self.index_below(index, length);
        }
        self.unless(
            Test::Uint32(Relation::Less).is(true),
            &[index, length],
            |builder| {
                if !is_typed {
                    builder.require_natural(index);
                }
                builder.environment.cold = true;
                builder.finish_with(Value::UNDEFINED);
            },
        );
        index
    }

    pub(super) fn require_natural(&mut self, number: NodeId) {
        let (is_natural, zero) = (Test::Int32(Relation::Less).is(false), self.graph.int32(0));
        self.require(is_natural, &[number, zero], DeoptReason::Negative);
    }

    fn load_dense(&mut self, object: NodeId, index: NodeId) -> NodeId {
        let (first, length) = self.dense_elements(object);
        let index = self.index_or_undefined(index, length, false);
        let kind = self.expected_kind(index);
        if kind.is_numeric() {
            self.add(Op::CheckElements(kind), &[object]);
        }
        let element = self.append(Op::LoadElement(None), &[first, index, object], None);
        if self.site().has_seen(Seen::HOLE) {
            return self.add(Op::HoleToUndefined, &[element]);
        }
        if kind.is_numeric() {
            let hole = if kind.has_holes() {
                Type::EMPTY
            } else {
                Type::NONE
            };
            self.graph[element].ty = Type::NUMBER | hole;
        }
        self.require_no_hole(element);
        match kind.has_doubles() {
            true => element,
            false => self.add(Op::Unbox, &[element]),
        }
    }

    /// The kind to check for, in place of each element. That pays only in a loop, which the check can leave.
    fn expected_kind(&self, index: NodeId) -> DenseKind {
        let (site, index) = (self.site(), &self.graph[index]);
        let is_fixed = |id: &NodeId| self.graph.bits(*id).is_some();
        let pays = self.frames.iter().any(|frame| !frame.loops.is_empty())
            && !matches!(index.op, Op::Constant(_))
            && !(index.op == Op::CheckBounds && is_fixed(&index.inputs[0]));
        let is_risky =
            self.falls_back() || self.frame().attempt.failures > 0 || site.has_seen(Seen::HOLE);
        match site.elements.get() {
            kind if pays && !is_risky && kind.is_numeric() => kind,
            _ => DenseKind::ANY,
        }
    }

    /// `index in array`, which the methods of arrays ask of each element. Anything but `true` takes the slow path.
    pub(super) fn has_element(&mut self) {
        let (key, array) = (self.peek(1), self.peek(0));
        self.take_no_risk_twice();
        if let Some(arguments) = self.virtual_arguments(array).filter(|_| !self.falls_back()) {
            let (index, count) = (self.int32(key), self.argument_count(&arguments));
            self.index_below(index, count);
            return self.finish_with(Value::TRUE);
        }
        if !self.type_of(key).intersects(Type::NUMBER) || !self.require_dense_array(array) {
            return self.generic();
        }
        let (index, (first, length)) = (self.int32(key), self.dense_elements(array));
        let index = self.index_below(index, length);
        let element = self.append(Op::LoadElement(None), &[first, index, array], None);
        self.require_no_hole(element);
        self.finish_with(Value::TRUE);
    }

    pub(super) fn require_no_hole(&mut self, element: NodeId) {
        self.require(
            Test::Is(Type::EMPTY).is(false),
            &[element],
            DeoptReason::Hole,
        );
    }

    fn store_dense(&mut self, object: NodeId, mut index: NodeId, value: NodeId) -> NodeId {
        let mut first;
        if self.site().has_seen(Seen::OUT_OF_BOUNDS) {
            // The feedback does not tell appending from storing far past the end.
            self.take_no_risk_twice();
            if self.falls_back() {
                first = self.load(Location::ElementsPointer, &[object]);
                let capacity = self.load(Location::Capacity, &[first, object]);
                self.index_below(index, capacity);
            }
            first = self.add(Op::Lengthen { may_skip: true }, &[object, index]);
        } else {
            let length;
            (first, length) = self.dense_elements(object);
            index = self.index_below(index, length);
            if !self.snapshot.prototypes_have_no_elements() {
                let old = self.append(Op::LoadElement(None), &[first, index, object], None);
                self.require_no_hole(old);
            }
        }
        self.store_element(None, [first, index, object, value]);
        self.admit_element([first, index, object, value]);
        value
    }

    pub(super) fn admit_element(&mut self, inputs: [NodeId; 4]) {
        self.add(Op::AdmitElement { is_number: false }, &inputs);
    }

    pub(super) fn store_element(&mut self, kind: Option<TypedArrayKind>, inputs: [NodeId; 4]) {
        self.append(
            Op::StoreElement {
                kind,
                fresh: false,
                barrier: kind.is_none(),
            },
            &inputs,
            None,
        );
    }

    fn load_typed(&mut self, kind: TypedArrayKind, array: NodeId, index: NodeId) -> NodeId {
        let (data, length) = self.typed_elements(array);
        let index = self.index_or_undefined(index, length, true);
        let element = self.append(Op::LoadElement(Some(kind)), &[data, index, array], None);
        let has_been_small =
            !self.site().has_seen(Seen::DOUBLE_RESULT) && self.frame().attempt.failures == 0;
        if kind == TypedArrayKind::Uint32 && has_been_small {
            return self.exactly_int32(element, true);
        }
        element
    }

    fn store_typed(
        &mut self,
        kind: TypedArrayKind,
        array: NodeId,
        index: NodeId,
        value: NodeId,
    ) -> NodeId {
        // The stub stores numbers without recording them.
        let Operand { types, .. } = self.operand(value, 1);
        let operand = Operand {
            value,
            types: types | Types::DOUBLE,
        };
        self.take_no_risk_twice();
        let stored = if element_representation(Some(kind)) == Representation::Double {
            self.operand_as_double(operand)
        } else if kind != TypedArrayKind::Uint8Clamped {
            self.operand_bits(operand)
        } else if self.graph[value].representation == Representation::Int32 {
            [(Int32Op::Max, 0), (Int32Op::Min, 255)].into_iter().fold(
                value,
                |value, (operator, bound)| {
                    let bound = self.graph.int32(bound);
                    self.add(Op::Int32(operator, Checks::NONE), &[value, bound])
                },
            )
        } else {
            let double = self.operand_as_double(operand);
            self.add(Op::ClampDouble, &[double])
        };
        let (data, length) = self.typed_elements(array);
        let index = self.index_or_undefined(index, length, true);
        self.store_element(Some(kind), [data, index, array, stored]);
        value
    }

    pub(super) fn character_code(&mut self, string: NodeId, index: NodeId) -> NodeId {
        let flat = self.add(Op::Flatten, &[string]);
        self.add(Op::CharacterCode, &[flat, index])
    }

    pub(super) fn single_character(&mut self, code: NodeId) -> NodeId {
        self.take_no_risk_twice();
        let limit = self.graph.int32(256);
        if self.falls_back() {
            self.unless(
                Test::Uint32(Relation::Less).is(true),
                &[code, limit],
                |builder| {
                    let wide = builder.append(Op::Helper(Helper::Character), &[code], None);
                    builder.finish(wide);
                },
            );
            return self.add(Op::SingleCharacter, &[code]);
        }
        self.require(
            Test::Uint32(Relation::Less).is(true),
            &[code, limit],
            DeoptReason::TooLarge,
        );
        self.add(Op::SingleCharacter, &[code])
    }

    pub(super) fn argument_count(&mut self, arguments: &Arguments) -> NodeId {
        match *arguments {
            Arguments::Listed(ref values) => self.graph.int32(values.len() as i32),
            Arguments::InCaller { count, .. } => count,
        }
    }

    /// An element of an `arguments` object or a rest array that has not been allocated.
    pub(super) fn load_argument(&mut self, arguments: &Arguments, key: NodeId) {
        let (index, count) = (self.int32(key), self.argument_count(arguments));
        if self.site().has_seen(Seen::OUT_OF_BOUNDS) && !self.snapshot.prototypes_have_no_elements()
        {
            return self.generic();
        }
        let index = self.index_or_undefined(index, count, false);
        let value = match *arguments {
            Arguments::InCaller { address, .. } => self.add(Op::LoadArgument, &[address, index]),
            Arguments::Listed(ref values) => {
                let Some((&last, others)) = values.split_last() else {
                    return self.finish_with(Value::UNDEFINED);
                };
                match self.graph.bits32(index) {
                    Some(index) => values.get(index as usize).copied().unwrap_or(last),
                    None => {
                        for (position, &value) in (0..).zip(others) {
                            let position = self.graph.int32(position);
                            self.unless(
                                Test::Int32(Relation::Equal).is(false),
                                &[index, position],
                                |builder| builder.finish(value),
                            );
                        }
                        last
                    }
                }
            }
        };
        self.finish(value);
    }
}
