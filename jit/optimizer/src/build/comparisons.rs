//! Equality, ordering and `instanceof`.

use hotstep_bytecode::CompareOp;
use hotstep_codegen::Helper;
use hotstep_feedback::{Action, Seen, Types};
use hotstep_layout::Value;
use hotstep_records::{DeoptReason, Representation};

use super::Builder;
use super::arithmetic::{NUMBERS, ODDBALLS, Operand};
use crate::graph::{Condition, Location, NodeId, Op, Relation, Test, Type};

impl Builder<'_> {
    pub(super) fn finish_with_test(&mut self, condition: Condition, inputs: &[NodeId]) {
        let answer = self.add(Op::Test(condition), inputs);
        self.finish(answer);
    }

    pub(super) fn compare(&mut self, operator: CompareOp) {
        let (left, right) = (self.operand(self.peek(1), 0), self.operand(self.peek(0), 1));
        match operator {
            CompareOp::StrictEqual => self.strict_equality(left, right, true),
            CompareOp::StrictNotEqual => self.strict_equality(left, right, false),
            CompareOp::Equal => self.loose_equality(left, right, true),
            CompareOp::NotEqual => self.loose_equality(left, right, false),
            CompareOp::Less => self.ordering(Relation::Less, left, right),
            CompareOp::LessOrEqual => self.ordering(Relation::LessOrEqual, left, right),
            CompareOp::Greater => self.ordering(Relation::Less, right, left),
            CompareOp::GreaterOrEqual => self.ordering(Relation::LessOrEqual, right, left),
        }
    }

    fn ordering(&mut self, relation: Relation, left: Operand, right: Operand) {
        if left.is_numeric() && right.is_numeric() {
            self.compare_numbers(relation, left, right, true);
        } else if (left.types | right.types) == Types::STRING {
            self.take_no_risk_twice();
            self.require_type(left.value, Type::STRING);
            self.require_type(right.value, Type::STRING);
            self.order_strings(relation, [left.value, right.value]);
        } else {
            self.generic();
        }
    }

    /// Mostly they are one and the same, or their first characters differ.
    fn order_strings(&mut self, relation: Relation, strings: [NodeId; 2]) {
        let codes = strings
            .map(|it| (self.graph[it].op == Op::SingleCharacter).then(|| self.graph[it].inputs[0]));
        self.unless(Test::SameBits.is(false), &strings, |builder| {
            builder.finish_with(Value::boolean(relation == Relation::LessOrEqual))
        });
        let (zero, differs) = (self.graph.int32(0), Test::Int32(Relation::Equal).is(false));
        let mut others = Vec::new();
        let codes = [0, 1].map(|side| {
            codes[side].unwrap_or_else(|| {
                let length = self.load(Location::StringLength, &[strings[side]]);
                others.push(self.fork(differs, &[length, zero]));
                self.character_code(strings[side], zero)
            })
        });
        others.push(self.fork(differs, &codes));
        self.finish_with_test(Test::Int32(relation).is(true), &codes);
        self.wait_at_next();
        self.merge(others);
        self.generic_on_primitives();
    }

    /// The uint32 that a value is, if it is one.
    fn as_uint32(&self, value: NodeId) -> Option<NodeId> {
        let node = &self.graph[value];
        let unsigned = if matches!(node.op, Op::ToInt32 { .. }) {
            node.inputs[0]
        } else {
            value
        };
        (self.graph[unsigned].representation == Representation::Uint32).then_some(unsigned)
    }

    fn compare_numbers(&mut self, relation: Relation, left: Operand, right: Operand, sense: bool) {
        let unsigned = [left, right].map(|operand| {
            let is_natural = self.graph[operand.value].representation == Representation::Int32
                && self.graph.bits32(operand.value) >= Some(0);
            self.as_uint32(operand.value)
                .or(is_natural.then_some(operand.value))
        });
        let is_double =
            |operand: Operand| self.graph[operand.value].representation == Representation::Double;
        if let [Some(left), Some(right)] = unsigned {
            self.finish_with_test(Test::Uint32(relation).is(sense), &[left, right]);
        } else if (left.types | right.types) == Types::INT32
            && !is_double(left)
            && !is_double(right)
        {
            let inputs = [self.int32(left.value), self.int32(right.value)];
            self.finish_with_test(Test::Int32(relation).is(sense), &inputs);
        } else {
            let inputs = [self.operand_as_double(left), self.operand_as_double(right)];
            self.finish_with_test(Test::Double(relation).is(sense), &inputs);
        }
    }

    fn strict_equality(&mut self, left: Operand, right: Operand, sense: bool) {
        let (inputs, same) = ([left.value, right.value], Test::SameBits.is(sense));
        if self.decide(Test::NeedsDeepEquality.is(true), &inputs) == Some(false) {
            return self.finish_with_test(same, &inputs);
        }
        if (left.types | right.types).is_within(NUMBERS) && !self.falls_back() {
            return self.compare_numbers(Relation::Equal, left, right, sense);
        }
        let has_identity =
            |operand: &Operand| operand.is_within(Types::OBJECT | Types::SYMBOL | ODDBALLS);
        if let Some(operand) = [right, left].into_iter().find(has_identity)
            && self.frame().attempt.failures == 0
        {
            self.require(
                Test::Is(Type::WITHOUT_IDENTITY).is(false),
                &[operand.value],
                DeoptReason::WrongType,
            );
            return self.finish_with_test(same, &inputs);
        }
        self.deep_equality(inputs, sense);
    }

    /// Strict equality of any two values.
    pub(super) fn deep_equality(&mut self, inputs: [NodeId; 2], sense: bool) {
        self.unless(Test::NeedsDeepEquality.is(false), &inputs, |builder| {
            builder.environment.cold = true;
            let answer = builder.append(Op::Helper(Helper::StrictEquals), &inputs, None);
            let expected = builder.constant(Value::boolean(sense));
            builder.finish_with_test(Test::SameBits.is(true), &[answer, expected]);
        });
        self.finish_with_test(Test::SameBits.is(sense), &inputs);
    }

    fn loose_equality(&mut self, left: Operand, right: Operand, sense: bool) {
        let (inputs, both) = ([left.value, right.value], left.types | right.types);
        if both.is_within(NUMBERS) {
            return self.compare_numbers(Relation::Equal, left, right, sense);
        }
        // That int32s have been compared here as well would not show in the feedback.
        self.take_no_risk_twice();
        let classes = [
            (Types::STRING, Type::STRING),
            (Types::BOOLEAN, Type::BOOLEAN),
            (Types::OBJECT, Type::OBJECT),
            (Types::OBJECT | Types::NULL, Type::OBJECT | Type::NULL),
            (
                Types::OBJECT | Types::NULL | Types::UNDEFINED,
                Type::OBJECT | Type::NULLISH,
            ),
            (NUMBERS | Types::BOOLEAN, Type::NUMBER | Type::BOOLEAN),
        ];
        let Some((_, ty)) = classes
            .into_iter()
            .find(|&(types, _)| both.is_within(types))
        else {
            return self.mixed_equality(left, right, sense);
        };
        inputs
            .iter()
            .for_each(|&input| self.require_type(input, ty));
        if ty == Type::STRING {
            return self.deep_equality(inputs, sense);
        }
        if ty.intersects(Type::NUMBER) {
            let [left, right] = [left, right].map(|operand| Operand {
                types: both,
                ..operand
            });
            return self.compare_numbers(Relation::Equal, left, right, sense);
        }
        if ty.intersects(Type::UNDEFINED) {
            self.unless(
                Test::Is(Type::NULLISH).is(false),
                &[left.value],
                |builder| {
                    builder.finish_with_test(Test::Is(Type::NULLISH).is(sense), &[right.value]);
                },
            );
        }
        self.finish_with_test(Test::SameBits.is(sense), &inputs);
    }

    /// Loose equality where the types vary. Operands that are both numbers or both strings still avoid the slow path.
    fn mixed_equality(&mut self, left: Operand, right: Operand, sense: bool) {
        let inputs = [left.value, right.value];
        let shared = Types(left.types.0 & right.types.0);
        let ty = match () {
            _ if shared.intersects(Types::STRING) => Type::STRING,
            _ if shared.intersects(NUMBERS) => Type::NUMBER,
            _ if shared.intersects(Types::OBJECT) => Type::OBJECT,
            _ => return self.generic(),
        };
        self.frame_mut().attempt.falls_back = true;
        inputs
            .iter()
            .for_each(|&input| self.require_type(input, ty));
        self.deep_equality(inputs, sense);
    }

    /// `name in object`, if the site has seen only one name. Returns whether it has built that.
    pub(super) fn has_name(&mut self) -> bool {
        let cases = self.snapshot.cases(&self.function(), self.offset());
        let Some(name) = cases.first().map(|case| case.key) else {
            return false;
        };
        if cases.iter().any(|case| case.key != name) {
            return false;
        }
        let (object, names) = (self.peek(0), [self.peek(1), self.constant(name)]);
        self.require(Test::SameBits.is(true), &names, DeoptReason::WrongValue);
        let missing = Action::Constant {
            value: Value::UNDEFINED,
        };
        let [with, without] = [true, false].map(|has| {
            let cases = cases.iter().filter(|case| (case.action != missing) == has);
            cases.map(|case| case.shape).collect::<Vec<_>>()
        });
        if !with.is_empty() && !without.is_empty() {
            let lacks_it = Test::Shape(self.graph.shape_set(without.iter().copied()));
            self.unless(lacks_it.is(false), &[object], |builder| {
                builder.finish_with(Value::FALSE)
            });
        }
        self.require_shapes(object, if with.is_empty() { &without } else { &with });
        self.finish_with(Value::boolean(!with.is_empty()));
        true
    }

    pub(super) fn instance_of(&mut self) {
        let (value, constructor) = (self.peek(1), self.peek(0));
        let expected = match self.graph.value(constructor) {
            Some(_) => Some(constructor),
            None if self
                .site()
                .has_seen(Seen::MEGAMORPHIC | Seen::MANY_CLOSURES) =>
            {
                None
            }
            None => self.site_target(),
        };
        let prototype = expected.and_then(|expected| {
            self.snapshot
                .instance_prototype(self.graph.value(expected)?)
        });
        let (Some(expected), Some(prototype)) = (expected, prototype) else {
            return self.generic();
        };
        self.take_no_risk_twice();
        self.require(
            Test::SameBits.is(true),
            &[constructor, expected],
            DeoptReason::WrongValue,
        );
        let (table, prototype) = (self.snapshot.prototype_table(), self.constant(prototype));
        if let Some(root) = self.snapshot.proof_of_no_proxy() {
            let root = self.constant(root);
            self.unless(Test::Is(Type::OBJECT).is(true), &[value], |builder| {
                builder.finish_with(Value::FALSE)
            });
            self.unless(
                Test::InheritsFrom(table).is(true),
                &[value, root],
                Self::generic,
            );
        }
        self.finish_with_test(Test::InheritsFrom(table).is(true), &[value, prototype]);
    }
}
