//! Translates the cases of an inline cache: a test of the receiver's shape for each action, then the action.

use hotstep_bytecode::{Constant, ConstantIndex};
use hotstep_feedback::{Action, Case, Seen};
use hotstep_layout::{FieldId, FieldKind, ShapeId, Value};
use hotstep_records::DeoptReason;
use smallvec::SmallVec;

use super::Builder;
use super::calls::{Arguments, Call};
use crate::graph::{Inputs, Location, NodeId, Op, Test, Type};

/// The cases that share a key and an action.
struct Group {
    key: Value,
    action: Action,
    /// Of the field that it loads or stores.
    kind: FieldKind,
    shapes: SmallVec<[ShapeId; 4]>,
}

/// The operands of a load or a store.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub receiver: NodeId,
    /// If it is computed.
    pub key: Option<NodeId>,
    /// If it is stored.
    pub value: Option<NodeId>,
}

/// The primitives that a shape stands for; `None` for an object's.
fn primitive_type(shape: ShapeId) -> Option<Type> {
    match shape {
        ShapeId::STRING => Some(Type::STRING),
        ShapeId::SYMBOL => Some(Type::SYMBOL),
        ShapeId::BIGINT => Some(Type::BIGINT),
        ShapeId::NUMBER => Some(Type::NUMBER),
        ShapeId::BOOLEAN => Some(Type::BOOLEAN),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn get_named(&mut self, name: ConstantIndex) {
        let receiver = self.peek(0);
        if let Some(arguments) = self.virtual_arguments(receiver)
            && matches!(self.frame().function.bytecode.constant(name), Constant::String(text) if text.iter().copied().eq("length".encode_utf16()))
        {
            let length = self.argument_count(&arguments);
            return self.finish(length);
        }
        if self.is_virtual_rest(receiver)
            && let (array, _) = self.snapshot.array()
            && let key = self.frame().function.constants[name.0 as usize]
            && let Some(Action::Constant { value }) = self.snapshot.load_action(array.shape, key)
        {
            return self.finish_with(value);
        }
        self.access(
            Access {
                receiver,
                key: None,
                value: None,
            },
            Some(name),
        );
    }

    pub(super) fn set_named(&mut self, name: ConstantIndex) {
        self.access(
            Access {
                receiver: self.peek(1),
                key: None,
                value: Some(self.peek(0)),
            },
            Some(name),
        );
    }

    pub(super) fn get_keyed(&mut self) {
        let (receiver, key) = (self.peek(1), self.peek(0));
        match self.virtual_arguments(receiver) {
            Some(arguments) if self.frame().attempt.failures == 0 && !self.falls_back() => {
                self.load_argument(&arguments, key)
            }
            _ => self.access(
                Access {
                    receiver,
                    key: Some(key),
                    value: None,
                },
                None,
            ),
        }
    }

    pub(super) fn set_keyed(&mut self) {
        self.access(
            Access {
                receiver: self.peek(2),
                key: Some(self.peek(1)),
                value: Some(self.peek(0)),
            },
            None,
        );
    }

    pub(super) fn prepare_key(&mut self) {
        let key = self.peek(0);
        self.take_no_risk_twice();
        self.require(
            Test::Is(Type::OBJECT).is(false),
            &[key],
            DeoptReason::WrongType,
        );
        self.finish(key);
    }

    fn access(&mut self, access: Access, name: Option<ConstantIndex>) {
        let mut cases = self.snapshot.cases(&self.function(), self.offset());
        let has_feedback = !cases.is_empty();
        let name = name.map(|name| self.frame().function.constants[name.0 as usize]);
        if let Some(fitting) = self.cases_for_known_shapes(access, name, &cases) {
            cases = fitting;
            let attempt = &mut self.frame_mut().attempt;
            attempt.falls_back = attempt.failures > 0;
        } else if self.site().has_seen(Seen::MEGAMORPHIC) && access.key.is_some() {
            // The few names that a dictionary happened to see first say nothing of the next ones.
            cases.retain(|case| case.key.is_empty());
        }
        let ty = self.type_of(access.receiver);
        let mut groups = Vec::<Group>::new();
        for case in cases
            .iter()
            .filter(|case| ty.intersects(primitive_type(case.shape).unwrap_or(Type::OBJECT)))
        {
            let key = if access.key.is_some() {
                case.key
            } else {
                Value::EMPTY
            };
            let kind = self.field_kind(access, case);
            let can_share = |group: &&mut Group| {
                (group.key, group.action) == (key, case.action)
                    && (access.value.is_none() || group.kind == kind)
                    && primitive_type(group.shapes[0])
                        .or(primitive_type(case.shape))
                        .is_none()
                    && case.action.new_shape().is_none()
            };
            match groups.iter_mut().find(can_share) {
                Some(group) => {
                    group.shapes.push(case.shape);
                    group.kind = group.kind.join(kind);
                }
                None => groups.push(Group {
                    key,
                    action: case.action,
                    kind,
                    shapes: SmallVec::from_slice(&[case.shape]),
                }),
            }
        }
        match groups.is_empty() {
            true if has_feedback => self.generic(),
            true => self.await_feedback(),
            false => self.dispatch(access, &groups),
        }
    }

    fn field_kind(&mut self, access: Access, case: &Case) -> FieldKind {
        match (case.action.slot(), access.value) {
            (None, _) => FieldKind::Any,
            (Some(_), None) => self.snapshot.loaded_kind(case.shape, case.key),
            (Some(slot), Some(_)) => {
                let shape = case.action.new_shape().unwrap_or(case.shape);
                self.snapshot.storable_kind(shape, slot)
            }
        }
    }

    /// Requires that a field takes a value, and gives it as it must be stored.
    pub(super) fn fit_to_field(&mut self, value: NodeId, kind: FieldKind) -> NodeId {
        match kind {
            FieldKind::Int32 => return self.int32(value),
            FieldKind::Number => self.require_type(value, Type::NUMBER),
            FieldKind::Cell => self.require_type(value, Type::CELL),
            FieldKind::Unset => self.require_type(value, Type::NONE),
            FieldKind::Any => {}
        }
        value
    }

    /// Uses what is known of the field that a value was loaded from.
    fn as_field(&mut self, loaded: NodeId, kind: FieldKind) -> NodeId {
        self.graph[loaded].ty = match kind {
            FieldKind::Int32 | FieldKind::Number => Type::NUMBER,
            FieldKind::Cell => Type::CELL,
            FieldKind::Unset | FieldKind::Any => Type::VALUE,
        };
        match kind {
            FieldKind::Int32 => self.add(Op::Unbox, &[loaded]),
            _ => loaded,
        }
    }

    /// The cases for the shapes that the receiver has just been seen with, which an inlined function's own feedback
    /// cannot know.
    fn cases_for_known_shapes(
        &mut self,
        access: Access,
        name: Option<Value>,
        cases: &[Case],
    ) -> Option<Vec<Case>> {
        let shapes: SmallVec<[ShapeId; 4]> = match (
            self.environment.hint(access.receiver),
            self.graph.value(access.receiver),
        ) {
            (Some(hint), _) if hint.is_current => SmallVec::from_slice(&self.graph[hint.shapes]),
            (_, Some(constant))
                if cases.len() != 1 && self.type_of(access.receiver).is_within(Type::OBJECT) =>
            {
                SmallVec::from_slice(&[self.snapshot.current_shape(constant)?])
            }
            _ => return None,
        };
        let Some(key) = name else {
            let fitting: Vec<Case> = cases
                .iter()
                .copied()
                .filter(|case| shapes.contains(&case.shape))
                .collect();
            return (!fitting.is_empty() && !self.falls_back()).then_some(fitting);
        };
        let case_for = |shape: ShapeId| {
            let action = match cases.iter().find(|case| case.shape == shape) {
                Some(case) => case.action,
                // A definition does what an assignment does only if that adds the property.
                None if matches!(self.code(), hotstep_bytecode::Op::DefineNamed(_)) => {
                    let action = self.snapshot.store_action(shape, key);
                    action.filter(|action| action.new_shape().is_some())?
                }
                None if access.value.is_some() => self.snapshot.store_action(shape, key)?,
                None => self.snapshot.load_action(shape, key)?,
            };
            Some(Case {
                shape,
                field: FieldId::UNTRACKED,
                key,
                action,
            })
        };
        shapes.into_iter().map(case_for).collect()
    }

    fn dispatch(&mut self, mut access: Access, groups: &[Group]) {
        let has_names = groups.iter().any(|group| !group.key.is_empty());
        if !has_names {
            access.key = access.key.map(|key| self.int32(key));
        }
        let falls_back = self.falls_back();
        if groups.len() > 1
            && groups
                .iter()
                .all(|group| primitive_type(group.shapes[0]).is_none())
        {
            self.require(
                Test::Is(Type::CELL).is(true),
                &[access.receiver],
                DeoptReason::WrongShape,
            );
        }
        for (index, group) in groups.iter().enumerate() {
            // What misses any group but the last goes on to the next.
            let is_last = index + 1 == groups.len();
            let attempt = &mut self.frame_mut().attempt;
            let earlier_misses = attempt.misses.len();
            attempt.falls_back = falls_back || !is_last;
            let key = self.select(access, group);
            let attempt = &mut self.frame_mut().attempt;
            attempt.falls_back = falls_back;
            let others = if is_last {
                Vec::new()
            } else {
                attempt.misses.split_off(earlier_misses)
            };
            self.perform(Access { key, ..access }, group);
            if others.is_empty() {
                break;
            }
            self.wait_at_next();
            self.merge(others);
        }
    }

    /// Requires the guards of a group. Gives the key as an int32, if it is an index.
    fn select(&mut self, access: Access, group: &Group) -> Option<NodeId> {
        match primitive_type(group.shapes[0]) {
            Some(ty) => self.require_type(access.receiver, ty),
            None if self.is_constant_for(access.receiver, group.action) => {}
            None => self.require_shapes(access.receiver, &group.shapes),
        }
        let key = access.key?;
        if group.key.is_empty() {
            return Some(self.int32(key));
        }
        let name = self.constant(group.key);
        self.require(
            Test::SameBits.is(true),
            &[key, name],
            DeoptReason::WrongValue,
        );
        None
    }

    /// Whether the action is on the elements of a constant typed array, which stay as they are whatever its shape.
    fn is_constant_for(&mut self, receiver: NodeId, action: Action) -> bool {
        let (Action::TypedElement { kind }, Some(array)) = (action, self.graph.value(receiver))
        else {
            return false;
        };
        self.snapshot
            .typed_array(array)
            .is_some_and(|view| view.kind == kind)
    }

    pub(super) fn require_shapes(&mut self, object: NodeId, shapes: &[ShapeId]) {
        let shapes = self.graph.shape_set(shapes.iter().copied());
        self.require(
            Test::Shape(shapes).is(true),
            &[object],
            DeoptReason::WrongShape,
        );
        self.environment.note_shapes(object, shapes);
    }

    fn perform(&mut self, access: Access, group: &Group) {
        let Access {
            receiver, value, ..
        } = access;
        let result = match (group.action, value) {
            (Action::DenseElement | Action::TypedElement { .. } | Action::StringCharacter, _) => {
                return self.access_element(access, group.action);
            }
            (Action::Accessor { function }, _) => {
                let callee = self.constant(function);
                let arguments = Arguments::Listed(Inputs::from_iter(value));
                return self.call(Call {
                    callee,
                    receiver,
                    arguments,
                    construct: false,
                });
            }
            (Action::InlineGetter { offset, usual }, _) => {
                let pair = self.load(Location::Inline(offset), &[receiver]);
                return self.call_own_getter(receiver, pair, usual);
            }
            (Action::OverflowGetter { offset, usual }, _) => {
                let pair = self.load_overflow(receiver, offset);
                return self.call_own_getter(receiver, pair, usual);
            }
            (action, Some(value)) => {
                let stored = self.fit_to_field(value, group.kind);
                self.store_property(receiver, group.shapes[0], action, stored);
                value
            }
            (Action::Inline { offset }, None) => {
                let loaded = self.load(Location::Inline(offset), &[receiver]);
                self.as_field(loaded, group.kind)
            }
            (Action::Overflow { offset }, None) => {
                let loaded = self.load_overflow(receiver, offset);
                self.as_field(loaded, group.kind)
            }
            (Action::Constant { value }, None) => self.constant(value),
            (Action::HolderInline { holder, .. }, None)
                if self.snapshot.cell_kind(holder) == Some(hotstep_layout::CellKind::Context) =>
            {
                let export = self.constant(holder);
                self.load(Location::Context(0), &[export])
            }
            (Action::HolderInline { offset, holder }, None) => {
                let holder = self.constant(holder);
                self.load(Location::Inline(offset), &[holder])
            }
            (Action::HolderOverflow { offset, holder }, None) => {
                let holder = self.constant(holder);
                self.load_overflow(holder, offset)
            }
            (Action::ArrayLength, None) => self.dense_elements(receiver).1,
            (Action::StringLength, None) => self.load(Location::StringLength, &[receiver]),
            (Action::TypedArrayLength, None) => self.typed_elements(receiver).1,
            (action, None) => unreachable!("{action:?} is no load"),
        };
        self.finish(result);
    }

    fn load_overflow(&mut self, object: NodeId, offset: u32) -> NodeId {
        let slots = self.load(Location::OverflowPointer, &[object]);
        self.load(Location::Overflow(offset), &[slots, object])
    }

    fn store_property(&mut self, object: NodeId, from: ShapeId, action: Action, value: NodeId) {
        if let Action::GrowAndAdd { shape, .. } = action {
            self.append(Op::GrowOverflow(shape), &[object], None);
        }
        let (location, inputs) = match action {
            Action::Inline { offset } | Action::AddInline { offset, .. } => (
                Location::Inline(offset),
                Inputs::from_slice(&[object, value]),
            ),
            Action::Overflow { offset }
            | Action::AddOverflow { offset, .. }
            | Action::GrowAndAdd { offset, .. } => {
                let slots = self.load(Location::OverflowPointer, &[object]);
                (
                    Location::Overflow(offset),
                    Inputs::from_slice(&[slots, value, object]),
                )
            }
            _ => unreachable!("{action:?} is no store"),
        };
        let added = action.new_shape();
        self.append(
            Op::Store {
                location,
                fresh: added.is_some(),
                barrier: true,
            },
            &inputs,
            None,
        );
        if let Some(to) = added {
            self.append(Op::Transition { from, to }, &[object], None);
            let shapes = self.graph.shape_set([to]);
            self.environment.note_shapes(object, shapes);
        }
    }
}
