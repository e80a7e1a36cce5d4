//! The operations of the graph, with the representations that each takes and gives. Inputs are listed in brackets.

use hotstep_codegen::{Helper, MathFunction, SlowPath};
use hotstep_layout::{CellKind, DenseKind, ShapeId, TypedArrayKind};
use hotstep_records::{DeoptReason, Representation};

use super::{Location, ShapeSet, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
}

/// A question about one or two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Int32(Relation),
    Uint32(Relation),
    Double(Relation),
    /// Of two words.
    Int64(Relation),
    Uint64(Relation),
    /// The input, a BigInt, fits a word of this kind.
    FitsWord {
        is_signed: bool,
    },
    SameBits,
    /// Comparing the bits does not tell whether two values are strictly equal.
    NeedsDeepEquality,
    Is(Type),
    /// A number that an int32 can hold, however it is encoded.
    IsInt32,
    Truthy,
    /// An object with one of these shapes.
    Shape(ShapeSet),
    /// An object of this kind.
    Kind(CellKind),
    /// The input, a function, has this template.
    Template(usize),
    /// [value, prototype], by the word that holds the address of the table of prototypes.
    InheritsFrom(usize),
}

/// A test, and the answer that makes the condition hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub test: Test,
    pub sense: bool,
}

impl Test {
    pub fn is(self, sense: bool) -> Condition {
        Condition { test: self, sense }
    }

    /// Whether the answer can change while the inputs stay the same.
    pub fn reads_heap(self) -> bool {
        matches!(
            self,
            Test::Shape(_) | Test::InheritsFrom(_) | Test::NeedsDeepEquality
        )
    }

    pub fn takes(self) -> Takes {
        match self {
            Test::Int32(_) | Test::Uint32(_) => Takes::Bits32,
            Test::Double(_) => Takes::Double,
            Test::Int64(_) | Test::Uint64(_) => Takes::Word,
            _ => Takes::Tagged,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int32Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    DivideUnsigned,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// The only one that gives a uint32.
    ShiftRightUnsigned,
    RotateRight,
    /// The quotient by a positive constant, rounded down.
    FloorDivide,
    Min,
    Max,
    /// Of one input, as is the next.
    Abs,
    LeadingZeros,
}

/// The guards of an int32 result. With none, it is ToInt32 of the true result; for a product, its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checks {
    /// The true result is a whole number in range.
    pub exact: bool,
    pub minus_zero: bool,
}

impl Checks {
    pub const NONE: Checks = Checks {
        exact: false,
        minus_zero: false,
    };
    pub const EXACT: Checks = Checks {
        exact: true,
        minus_zero: false,
    };
    pub const ALL: Checks = Checks {
        exact: true,
        minus_zero: true,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// The nearest that an `f32` can hold.
    Fround,
    /// As `Math.round` does.
    Round,
}

/// Arithmetic on 64 bits, which wraps. A count is taken modulo 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordOp {
    Add,
    Subtract,
    Multiply,
    /// By a divisor that is not zero, as is the next.
    DivideUnsigned,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    /// Of one input.
    LeadingZeros,
}

/// What a conversion to a number accepts. Anything else fails its guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accept {
    Numbers,
    /// Booleans, `null` and `undefined` too.
    Oddballs,
}

/// What is in a register when the code is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Incoming {
    Callee,
    Receiver,
    NewTarget,
    /// The address of the arguments as the caller passed them.
    Arguments,
    ArgumentCount,
    /// The address of a value for each parameter, or for each slot of a replaced frame. It is good until the first call.
    Parameters,
}

/// What is called with JavaScript's convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Any value, through the stub that records it at this site.
    Unknown(usize),
    Function,
    /// A function that has this template.
    Template(usize),
    Helper(Helper),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// In a frame state: a slot that nothing reads.
    Dead,
    /// Bits, to be read by the node's representation. Like `Dead` and `Arguments`, it is in no block.
    Constant(u64),
    /// An `arguments` object or a rest array that only frame states hold: [callee, address, count] or [callee, values…].
    Arguments {
        in_caller: bool,
        is_rest: bool,
    },
    /// What was an `Allocate`, and now only frame states hold. It is in no block.
    Removed {
        header: u64,
        bytes: u32,
    },
    /// [removed cell, shape, fields…, elements…], by an index into [`super::Graph::field_offsets`]. It is in no block.
    Contents(u32),
    Phi,
    /// A number that only frame states hold, and that their reader computes. It is in no block.
    Recipe(hotstep_records::Arithmetic),
    /// What was a `NewBigInt`, and now only frame states hold. It is in no block.
    RemovedBigInt {
        is_signed: bool,
    },
    /// Likewise, what was a call of [`Helper::WideBigInt`], with its two operands.
    RemovedWideBigInt(hotstep_records::WideOp),
    Incoming(Incoming),
    /// What a handler catches. It is first in its block.
    Exception,

    Box,
    /// The same number as an int32, from any representation. Without `minus_zero`, -0 gives 0. `is_result` says that
    /// the input is the operation's result and not its operand, which names the failure differently.
    ToInt32 {
        minus_zero: bool,
        is_result: bool,
    },
    ToDouble(Accept),
    /// The specification's ToInt32.
    Truncate(Accept),
    /// The int32 that is strictly equal to the input, or else this one.
    CaseIndex(i32),
    HoleToUndefined,
    /// A value from a field or an array of int32s → that number.
    Unbox,

    Int32(Int32Op, Checks),
    Double(DoubleOp),
    Math(MathFunction),
    Word(WordOp),
    /// An int32, or a uint32 `→` a word of the same value.
    Widen {
        is_signed: bool,
    },
    /// A word `→` its low half, as an int32.
    Narrow,
    /// A word `→` a BigInt.
    NewBigInt {
        is_signed: bool,
    },
    /// A BigInt `→` the low 64 bits of its two's complement.
    BigIntBits,
    Test(Condition),
    Check(Condition, DeoptReason),
    /// [left, right, the result if the condition holds for those, the result if not]
    Select(Condition),
    /// [index, length] → the index, which is below the length.
    CheckBounds,

    /// [base, owner?]. The owner is the cell that keeps alive a base which is a bare address.
    Load(Location),
    /// [base, value, owner?]. A `fresh` store is the first to its place, so it changes nothing that was loaded.
    Store {
        location: Location,
        fresh: bool,
        barrier: bool,
    },
    /// [base, index, owner]: a dense element, or with a kind, one of a typed array.
    LoadElement(Option<TypedArrayKind>),
    /// [base, index, owner, value]
    StoreElement {
        kind: Option<TypedArrayKind>,
        fresh: bool,
        barrier: bool,
    },
    /// [object]: its dense elements are within this kind, which is numeric.
    CheckElements(DenseKind),
    /// The inputs of the `StoreElement` before it, with the array as its owner. If the array's kind does not take the
    /// value, it encodes a whole number anew, or else widens the kind.
    AdmitElement {
        is_number: bool,
    },
    /// A double → what a `Uint8ClampedArray` stores for it.
    ClampDouble,
    /// [address, index]
    LoadArgument,
    /// [address] → that of the argument so many further on.
    SkipArguments(u32),
    /// [tuple, index]
    LoadItem,
    /// [object]
    Transition {
        from: ShapeId,
        to: ShapeId,
    },
    /// [object]: makes room for the overflow slots of this shape.
    GrowOverflow(ShapeId),
    /// [object, index] → its dense elements, whose length now exceeds the index. It fails on an index far past the end.
    /// Unless it `may_skip` some, the index is the length.
    Lengthen {
        may_skip: bool,
    },
    Allocate {
        header: u64,
        bytes: u32,
        ty: Type,
    },
    /// A new `Elements` cell → the address of element 0.
    FirstElement,
    /// A string → the same, which is no rope.
    Flatten,
    /// [flat string, index]
    CharacterCode,
    /// A Latin-1 code → its string.
    SingleCharacter,

    /// [callee, receiver, new.target, arguments…], or if `forwards`, [callee, receiver, new.target, address, count].
    Call {
        target: Target,
        forwards: bool,
    },
    /// An operation's slow path, with the address of its site. Unless it `writes`, it changes nothing that existed.
    Slow {
        path: SlowPath,
        site: usize,
        in_memory: bool,
        writes: bool,
    },
    Helper(Helper),

    Stop,
    Tick,
    /// On a back edge: serves interrupts and the clock's limit.
    Poll,
    /// Adds one to the counter at this address.
    Count(usize),
    /// Fails when the budget at this address is used up.
    Spend {
        budget: usize,
        cost: i32,
    },

    Goto,
    /// To the first successor if the condition holds.
    Branch(Condition),
    /// By an index into [`super::Graph::jump_tables`].
    Switch(u32),
    /// Follows a call: to the second successor if that throws.
    Catching,
    Return,
    Exit(DeoptReason),
    /// Follows a call that always throws.
    Unreachable,
}

/// The representation that an input must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Tagged,
    /// An int32, a uint32 or a boolean.
    Bits32,
    Double,
    Word,
    Any,
}

impl Takes {
    pub fn exactly(representation: Representation) -> Takes {
        match representation {
            Representation::Tagged => Takes::Tagged,
            Representation::Int32 | Representation::Uint32 | Representation::Boolean => {
                Takes::Bits32
            }
            Representation::Double => Takes::Double,
            Representation::Word => Takes::Word,
        }
    }
}

pub fn element_representation(kind: Option<TypedArrayKind>) -> Representation {
    match kind {
        None => Representation::Tagged,
        Some(TypedArrayKind::Float32 | TypedArrayKind::Float64) => Representation::Double,
        Some(TypedArrayKind::Uint32) => Representation::Uint32,
        Some(TypedArrayKind::BigInt64 | TypedArrayKind::BigUint64) => Representation::Word,
        Some(_) => Representation::Int32,
    }
}

impl Op {
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Goto | Branch(_) | Switch(_) | Catching | Return | Exit(_) | Unreachable
        )
    }

    pub fn is_floating(self) -> bool {
        matches!(
            self,
            Op::Dead
                | Op::Constant(_)
                | Op::Arguments { .. }
                | Op::Recipe(_)
                | Op::RemovedBigInt { .. }
                | Op::RemovedWideBigInt(_)
                | Op::Removed { .. }
                | Op::Contents(_)
        )
    }

    pub fn condition(self) -> Option<Condition> {
        match self {
            Op::Test(condition) | Op::Check(condition, _) | Op::Branch(condition) => {
                Some(condition)
            }
            _ => None,
        }
    }

    /// The same kind of operation, on another condition.
    pub fn with_condition(self, condition: Condition) -> Op {
        match self {
            Op::Test(_) => Op::Test(condition),
            Op::Check(_, reason) => Op::Check(condition, reason),
            Op::Branch(_) => Op::Branch(condition),
            _ => unreachable!("{self:?} has no condition"),
        }
    }

    /// What it gives, if anything. Phis, selects and constants have a representation of their own.
    pub fn result(self) -> Option<(Representation, Type)> {
        use Representation as R;
        let unboxed = |representation| match representation {
            R::Tagged => (R::Tagged, Type::ANY),
            R::Boolean => (R::Boolean, Type::BOOLEAN),
            R::Word => (R::Word, Type::NONE),
            _ => (representation, Type::NUMBER),
        };
        Some(match self {
            Op::Dead | Op::Constant(_) | Op::Phi | Op::Select(_) => unboxed(R::Tagged),
            Op::Arguments { .. }
            | Op::Removed { .. }
            | Op::Contents(_)
            | Op::Helper(Helper::NewArray) => (R::Tagged, Type::PLAIN),
            Op::Recipe(_) => (R::Double, Type::NUMBER),
            Op::NewBigInt { .. }
            | Op::RemovedBigInt { .. }
            | Op::RemovedWideBigInt(_)
            | Op::Helper(Helper::WideBigInt) => (R::Tagged, Type::BIGINT),
            Op::Word(_) | Op::Widen { .. } | Op::BigIntBits => unboxed(R::Word),
            Op::Narrow => unboxed(R::Int32),
            Op::Incoming(Incoming::Callee) => (R::Tagged, Type::FUNCTION),
            Op::Incoming(Incoming::Arguments | Incoming::Parameters)
            | Op::Lengthen { .. }
            | Op::SkipArguments(_)
            | Op::FirstElement => unboxed(R::Word),
            Op::Int32(Int32Op::ShiftRightUnsigned, _) => unboxed(R::Uint32),
            Op::Incoming(Incoming::ArgumentCount)
            | Op::ToInt32 { .. }
            | Op::Truncate(_)
            | Op::CaseIndex(_)
            | Op::Unbox
            | Op::Int32(..)
            | Op::CheckBounds
            | Op::ClampDouble
            | Op::CharacterCode => unboxed(R::Int32),
            Op::ToDouble(_) | Op::Double(_) | Op::Math(_) => unboxed(R::Double),
            Op::Test(_) => unboxed(R::Boolean),
            Op::Load(Location::Inline(_) | Location::Overflow(_) | Location::Global(_)) => {
                (R::Tagged, Type::VALUE)
            }
            Op::Load(location) => unboxed(location.representation()),
            Op::LoadElement(kind) => unboxed(element_representation(kind)),
            Op::Allocate { ty, .. } => (R::Tagged, ty),
            Op::Flatten
            | Op::SingleCharacter
            | Op::Helper(Helper::Concatenate | Helper::Character) => (R::Tagged, Type::STRING),
            Op::Helper(Helper::StrictEquals | Helper::TableHas) => (R::Tagged, Type::BOOLEAN),
            Op::Incoming(Incoming::Receiver | Incoming::NewTarget)
            | Op::Exception
            | Op::Box
            | Op::HoleToUndefined
            | Op::LoadArgument
            | Op::LoadItem
            | Op::Call { .. }
            | Op::Slow { .. }
            | Op::Helper(_) => (R::Tagged, Type::VALUE),
            _ => return None,
        })
    }

    /// What input number `index` must be. A phi takes its own representation.
    pub fn takes(self, index: usize) -> Takes {
        if let Some(condition) = self.condition() {
            return condition.test.takes();
        }
        match (self, index) {
            (
                Op::Phi
                | Op::Select(_)
                | Op::Arguments { .. }
                | Op::Recipe(_)
                | Op::Box
                | Op::ToInt32 { .. }
                | Op::ToDouble(_)
                | Op::Truncate(_)
                | Op::Unbox
                | Op::CaseIndex(_),
                _,
            ) => Takes::Any,
            (Op::Int32(..) | Op::CheckBounds | Op::SingleCharacter | Op::Switch(_), _) => {
                Takes::Bits32
            }
            (Op::Widen { .. }, _) => Takes::Bits32,
            (Op::Word(_) | Op::Narrow | Op::NewBigInt { .. }, _) => Takes::Word,
            (Op::Double(_) | Op::Math(_) | Op::ClampDouble, _) => Takes::Double,
            (Op::Load(location) | Op::Store { location, .. }, 0) if location.has_bare_base() => {
                Takes::Word
            }
            (Op::Store { location, .. }, 1) => Takes::exactly(location.representation()),
            (
                Op::LoadElement(_)
                | Op::StoreElement { .. }
                | Op::AdmitElement { .. }
                | Op::LoadArgument
                | Op::SkipArguments(_),
                0,
            ) => Takes::Word,
            (
                Op::LoadElement(_)
                | Op::StoreElement { .. }
                | Op::AdmitElement { .. }
                | Op::LoadArgument
                | Op::LoadItem
                | Op::Lengthen { .. }
                | Op::CharacterCode,
                1,
            ) => Takes::Bits32,
            (Op::StoreElement { kind, .. }, 3) => Takes::exactly(element_representation(kind)),
            (Op::Call { forwards: true, .. }, 3) | (Op::Incoming(_), 0) => Takes::Word,
            (Op::Call { forwards: true, .. }, 4) | (Op::Incoming(_), 1) => Takes::Bits32,
            _ => Takes::Tagged,
        }
    }
}
