//! Builtins that become instructions. Once a guard of one has failed, what it cannot do is left to the real call.

use hotstep_codegen::{Helper, MathFunction};
use hotstep_feedback::{Seen, Types};
use hotstep_layout::cell::{object, table};
use hotstep_layout::{CellKind, ElementsKind, Intrinsic, Value};
use hotstep_records::{DeoptReason, Representation};
use smallvec::SmallVec;

use super::Builder;
use super::arithmetic::NUMBERS;
use super::calls::{Arguments, Call};
use crate::graph::{
    Accept, Checks, DoubleOp, Inputs, Int32Op, Location, NodeId, Op, Relation, Test, Type,
};

impl Builder<'_> {
    /// Returns whether it has built the call. If not, it has built nothing.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, call: &Call) -> bool {
        use Intrinsic::*;
        let Arguments::Listed(arguments) = &call.arguments else {
            return false;
        };
        if call.construct && intrinsic != ArrayConstructor {
            return false;
        }
        self.take_no_risk_twice();
        let result = match (intrinsic, &arguments[..]) {
            (FunctionCall, _) => return self.forward(call.receiver, arguments),
            (Call, [callee, rest @ ..]) => return self.forward(*callee, rest),
            (IteratesByIndex, &[method]) => return self.iterates_by_index(method),
            (ArgumentList, &[array, method, _]) => return self.argument_list(array, method),
            (ParentOf, &[object]) => return self.parent_of_constant(object),
            (GetSuper, &[receiver, key, parent]) => return self.get_super(receiver, key, parent),
            (FunctionApply, &[receiver, list]) => {
                let Some(arguments) = self.virtual_arguments(list) else {
                    return self.apply_short_array(call.receiver, receiver, list);
                };
                self.call(super::calls::Call {
                    callee: call.receiver,
                    receiver,
                    arguments,
                    construct: false,
                });
                return true;
            }
            (ArrayConstructor, [] | [_, _, ..]) if arguments.len() <= 16 => {
                self.new_array(arguments, None)
            }
            (ArrayConstructor, &[length]) if self.operand(length, 0).is_within(Types::INT32) => {
                let length = self.int32(length);
                self.require_natural(length);
                self.append(Op::Helper(Helper::NewArray), &[length], None)
            }
            (ArrayIsArray, &[value]) if self.snapshot.proof_of_no_proxy().is_none() => {
                self.add(Op::Test(Test::Kind(CellKind::Array).is(true)), &[value])
            }
            (MapGet | MapHas | SetHas, &[key]) => {
                let kind = if intrinsic == SetHas {
                    CellKind::Set
                } else {
                    CellKind::Map
                };
                let helper = if intrinsic == MapGet {
                    Helper::TableGet
                } else {
                    Helper::TableHas
                };
                self.require(
                    Test::Kind(kind).is(true),
                    &[call.receiver],
                    DeoptReason::WrongType,
                );
                self.append(Op::Helper(helper), &[call.receiver, key], None)
            }
            (NumberConstructor, &[value]) if self.operand(value, 0).types == Types::BIGINT => {
                return self.bigint_to_number(value);
            }
            (NumberConstructor, &[value]) if self.operand(value, 0).is_within(NUMBERS) => {
                self.require_type(value, Type::NUMBER);
                value
            }
            (StringConstructor, &[value]) if self.operand(value, 0).is_within(Types::STRING) => {
                self.require_type(value, Type::STRING);
                value
            }
            (BooleanConstructor, &[value, ..]) => {
                self.add(Op::Test(Test::Truthy.is(true)), &[value])
            }
            (Species, _) => call.receiver,
            (ObjectIs, &[left, right]) => return self.same_value([left, right]),
            (MapSize, _) => self.table_size(CellKind::Map, call.receiver),
            (SetSize, _) => self.table_size(CellKind::Set, call.receiver),
            (NewFrame, &[callee, slots]) => return self.new_frame(callee, slots),
            (StringStartsWith | StringEndsWith, &[affix]) => {
                return self.has_affix(call.receiver, affix, intrinsic == StringEndsWith);
            }
            (StringCodePointAt, &[index]) => {
                let code = self.character_at(call.receiver, index);
                let (past_first, count) = (self.offset_by(code, -0xD800), self.graph.int32(0x400));
                let starts_pair = Test::Uint32(Relation::Less);
                self.require(
                    starts_pair.is(false),
                    &[past_first, count],
                    DeoptReason::TooLarge,
                );
                code
            }
            (BigIntConstructor, &[value]) => return self.make_bigint(value),
            (BigIntAsIntN | BigIntAsUintN, &[bits, value]) => {
                return self.wrap_bigint(bits, value, intrinsic == BigIntAsIntN);
            }
            (NumberIsInteger, &[value]) => self.is_integer(value),
            (EnterGenerator, &[generator, sent]) => self.enter_generator(generator, sent),
            (Resume, &[frame]) => self.resume_coroutine(frame),
            (LeaveGenerator, &[generator, frame]) => self.leave_generator(generator, frame),
            (ArrayPush, &[value]) if self.require_writable_array(call.receiver) => {
                self.push(call.receiver, value)
            }
            (ArrayPop, []) if self.require_writable_array(call.receiver) => self.pop(call.receiver),
            (ArrayValues, []) => match self.snapshot.array_iterator() {
                Some(blueprint) if self.require_dense_array(call.receiver) => {
                    let zero = self.constant(Value::int32(0));
                    self.new_object(&blueprint, &[call.receiver, zero, zero])
                }
                _ => return false,
            },
            (StringCharCodeAt, &[index]) => self.character_at(call.receiver, index),
            (StringCharAt, &[index]) => {
                let code = self.character_at(call.receiver, index);
                self.single_character(code)
            }
            (StringFromCharCode, &[code]) => {
                let code = self.int32(code);
                self.single_character(code)
            }
            (StringFromCodePoint, &[code]) => {
                let inputs = [self.int32(code), self.graph.int32(0x1_0000)];
                self.require(
                    Test::Uint32(Relation::Less).is(true),
                    &inputs,
                    DeoptReason::TooLarge,
                );
                self.single_character(inputs[0])
            }
            (MathImul, &[left, right]) => {
                let inputs = [left, right].map(|value| self.truncate(value, Accept::Numbers));
                self.add(Op::Int32(Int32Op::Multiply, Checks::NONE), &inputs)
            }
            (MathClz32, &[value]) => {
                let bits = self.truncate(value, Accept::Numbers);
                self.add(Op::Int32(Int32Op::LeadingZeros, Checks::NONE), &[bits])
            }
            (MathTrunc, &[value]) => self.round(DoubleOp::Trunc, value),
            (MathFround, [_]) => self.on_doubles(Op::Double(DoubleOp::Fround), arguments),
            (MathAbs, [_]) => self.on_either(
                Op::Int32(Int32Op::Abs, Checks::EXACT),
                DoubleOp::Abs,
                arguments,
            ),
            (MathMin | MathMax, [first, rest @ ..]) if (1..8).contains(&rest.len()) => {
                let (whole, fractional) = match intrinsic {
                    MathMin => (Int32Op::Min, DoubleOp::Min),
                    _ => (Int32Op::Max, DoubleOp::Max),
                };
                rest.iter().fold(*first, |best, &next| {
                    self.on_either(Op::Int32(whole, Checks::NONE), fractional, &[best, next])
                })
            }
            (MathFloor, &[value]) => self.round(DoubleOp::Floor, value),
            (MathCeil, &[value]) => self.round(DoubleOp::Ceil, value),
            (MathRound, &[value]) => self.round(DoubleOp::Round, value),
            (MathSqrt, [_]) => self.on_doubles(Op::Double(DoubleOp::Sqrt), arguments),
            (MathPow, [_, _]) => self.on_doubles(Op::Math(MathFunction::Pow), arguments),
            (MathSin, [_]) => self.on_doubles(Op::Math(MathFunction::Sin), arguments),
            (MathCos, [_]) => self.on_doubles(Op::Math(MathFunction::Cos), arguments),
            (MathExp, [_]) => self.on_doubles(Op::Math(MathFunction::Exp), arguments),
            (MathLog, [_]) => self.on_doubles(Op::Math(MathFunction::Log), arguments),
            _ => return false,
        };
        self.finish(result);
        true
    }

    /// Calls `callee` with the first of `values` as its receiver.
    fn forward(&mut self, callee: NodeId, values: &[NodeId]) -> bool {
        let (receiver, rest) = values
            .split_first()
            .map_or((self.graph.undefined(), values), |(&first, rest)| {
                (first, rest)
            });
        let arguments = Arguments::Listed(Inputs::from_slice(rest));
        self.call(Call {
            callee,
            receiver,
            arguments,
            construct: false,
        });
        true
    }

    fn on_doubles(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let inputs: Inputs = arguments
            .iter()
            .map(|&value| self.double(value, Accept::Numbers))
            .collect();
        self.add(op, &inputs)
    }

    fn on_either(&mut self, whole: Op, fractional: DoubleOp, arguments: &[NodeId]) -> NodeId {
        let is_whole = |(index, &value): (usize, &NodeId)| match self.graph[value].representation {
            Representation::Int32 => true,
            Representation::Tagged => {
                self.operand(value, index).is_within(Types::INT32)
                    && self.frame().attempt.failures == 0
            }
            _ => false,
        };
        let may_fail = self.graph.can_fail(whole, arguments) && self.falls_back();
        if may_fail || !arguments.iter().enumerate().all(is_whole) {
            return self.on_doubles(Op::Double(fractional), arguments);
        }
        let inputs: Inputs = arguments.iter().map(|&value| self.int32(value)).collect();
        self.add(whole, &inputs)
    }

    fn round(&mut self, operator: DoubleOp, value: NodeId) -> NodeId {
        if self.graph[value].representation == Representation::Int32 {
            return value;
        }
        if (operator, self.graph[value].op) == (DoubleOp::Floor, Op::Double(DoubleOp::Divide))
            && let [left, right] = self.graph[value].inputs[..]
            && let Some(left) = self.graph.narrowed(left, Representation::Int32)
            && let Some(right) = self.graph.narrowed(right, Representation::Int32)
            && self.graph.bits32(right) > Some(0)
        {
            return self.add(
                Op::Int32(Int32Op::FloorDivide, Checks::NONE),
                &[left, right],
            );
        }
        let rounded = self.on_doubles(Op::Double(operator), &[value]);
        // What is rounded is mostly an index or a count, and is dear to use if it is held as a double.
        let has_been_large = self.site().has_seen(Seen::DOUBLE_RESULT);
        self.frame_mut().attempt.falls_back |= has_been_large;
        self.exactly_int32(rounded, true)
    }

    fn is_integer(&mut self, value: NodeId) -> NodeId {
        self.unless(Test::Is(Type::NUMBER).is(true), &[value], |builder| {
            builder.finish_with(Value::FALSE)
        });
        let number = self.double(value, Accept::Numbers);
        let whole = self.add(Op::Double(DoubleOp::Trunc), &[number]);
        // That of an infinity is NaN.
        let fraction = self.add(Op::Double(DoubleOp::Subtract), &[number, whole]);
        let zero = self.graph.double(0.0);
        self.add(
            Op::Test(Test::Double(Relation::Equal).is(true)),
            &[fraction, zero],
        )
    }

    /// It is strict equality, unless both are numbers.
    fn same_value(&mut self, inputs: [NodeId; 2]) -> bool {
        let both = self.type_of(inputs[0]) & self.type_of(inputs[1]);
        if both.intersects(Type::NUMBER) {
            let is_number = Test::Is(Type::NUMBER);
            self.unless(is_number.is(false), &inputs[..1], |builder| {
                builder.unless(is_number.is(true), &inputs[1..], |builder| {
                    builder.finish_with(Value::FALSE)
                });
                builder.frame_mut().attempt.falls_back = true;
                let inputs = inputs.map(|it| builder.int32(it));
                builder.finish_with_test(Test::Int32(Relation::Equal).is(true), &inputs);
            });
        }
        self.deep_equality(inputs, true);
        true
    }

    fn table_size(&mut self, kind: CellKind, table: NodeId) -> NodeId {
        self.require(Test::Kind(kind).is(true), &[table], DeoptReason::WrongType);
        let field = Location::Inline(object::FIELDS as u32 + 8 * table::SIZE);
        let size = self.load(field, &[table]);
        self.add(Op::Truncate(Accept::Numbers), &[size])
    }

    /// `startsWith` or `endsWith`, for a short constant.
    fn has_affix(&mut self, string: NodeId, affix: NodeId, is_suffix: bool) -> bool {
        const LONGEST: usize = 8;
        let affix = self.graph.value(affix);
        let Some(units) = affix.and_then(|it| self.snapshot.short_string(it, LONGEST)) else {
            return false;
        };
        self.require_type(string, Type::STRING);
        let count = units.len() as i32;
        let inputs = [
            self.graph.int32(count),
            self.load(Location::StringLength, &[string]),
        ];
        let mut others = vec![self.fork(Test::Int32(Relation::LessOrEqual).is(true), &inputs)];
        for (at, unit) in (0..).zip(units) {
            let index = match is_suffix {
                true => self.offset_by(inputs[1], at - count),
                false => self.graph.int32(at),
            };
            let codes = [
                self.character_code(string, index),
                self.graph.int32(unit.into()),
            ];
            others.push(self.fork(Test::Int32(Relation::Equal).is(true), &codes));
        }
        self.finish_with(Value::TRUE);
        self.wait_at_next();
        self.merge(others);
        self.finish_with(Value::FALSE);
        true
    }

    fn character_at(&mut self, string: NodeId, index: NodeId) -> NodeId {
        self.require_type(string, Type::STRING);
        let (index, length) = (
            self.int32(index),
            self.load(Location::StringLength, &[string]),
        );
        let index = self.index_below(index, length);
        self.character_code(string, index)
    }

    /// Requires the shapes that the receiver had when its method was loaded, if all are those of dense arrays.
    pub(super) fn require_dense_array(&mut self, array: NodeId) -> bool {
        let Some(hint) = self.environment.hint(array) else {
            return false;
        };
        let shapes = SmallVec::<[_; 4]>::from_slice(&self.graph[hint.shapes]);
        let are_dense = shapes.iter().all(|&shape| {
            self.snapshot.shape_kinds(shape) == Some((CellKind::Array, ElementsKind::Dense))
        });
        // Growing is a guard whatever else is, so after several failures it is left to the builtin.
        let applies = are_dense
            && self.frame().attempt.failures < super::MOST_FAILURES
            && self.snapshot.prototypes_have_no_elements();
        if applies {
            self.require_shapes(array, &shapes);
        }
        applies
    }

    fn require_writable_array(&mut self, array: NodeId) -> bool {
        let shapes = self
            .environment
            .hint(array)
            .map(|hint| &self.graph[hint.shapes]);
        let is_protected = |&shape| self.snapshot.protects_elements(shape);
        !shapes.into_iter().flatten().any(is_protected) && self.require_dense_array(array)
    }

    pub(super) fn push(&mut self, array: NodeId, value: NodeId) -> NodeId {
        let (_, length) = self.dense_elements(array);
        let first = self.add(Op::Lengthen { may_skip: false }, &[array, length]);
        self.store_element(None, [first, length, array, value]);
        self.admit_element([first, length, array, value]);
        self.offset_by(length, 1)
    }

    fn pop(&mut self, array: NodeId) -> NodeId {
        let (first, length) = self.dense_elements(array);
        let last = self.offset_by(length, -1);
        let last = self.index_below(last, length);
        let element = self.append(Op::LoadElement(None), &[first, last, array], None);
        let hole = self.constant(Value::EMPTY);
        self.store_element(None, [first, last, array, hole]);
        self.store(Location::Length, &[first, last, array]);
        self.add(Op::HoleToUndefined, &[element])
    }

    pub(super) fn offset_by(&mut self, length: NodeId, step: i32) -> NodeId {
        let step = self.graph.int32(step);
        self.add(Op::Int32(Int32Op::Add, Checks::NONE), &[length, step])
    }
}
