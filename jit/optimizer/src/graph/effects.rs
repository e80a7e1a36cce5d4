//! The one table of effects, and the alias classes that it speaks of. Two different [`Location`]s never overlap.

use hotstep_codegen::Helper;
use hotstep_layout::cell::{array, context, elements, function, object, string, typed_array};
use hotstep_layout::{GlobalCell, ShapeId};
use hotstep_records::Representation;

use super::{Op, Target, WordOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A named property, by its offset in the object.
    Inline(u32),
    /// A named property, by its offset in the overflow slots.
    Overflow(u32),
    Context(u32),
    /// A global cell, by its address.
    Global(usize),
    OverflowPointer,
    ElementsPointer,
    /// Of dense elements.
    Length,
    Capacity,
    Element,
    /// That the kind of dense elements is numeric or, without `doubles`, that of int32s.
    Kind {
        doubles: bool,
    },
    /// What is in any array buffer.
    Bytes,

    // These never change once they are written.
    ArraySite,
    TypedData,
    TypedLength,
    StringLength,
    ClosureContext,
    ClosureTemplate,
    ContextParent,
    /// One of [`super::Incoming::Parameters`].
    Parameter(u32),
}

impl Location {
    /// From the base of a load or a store.
    pub fn offset(self) -> i32 {
        match self {
            Location::Inline(offset) | Location::Overflow(offset) => offset as i32,
            Location::Context(index) => context::slot(index),
            Location::Global(_) => std::mem::offset_of!(GlobalCell, value) as i32,
            Location::OverflowPointer => object::OVERFLOW,
            Location::ElementsPointer | Location::TypedData => object::ELEMENTS,
            Location::Length => elements::LENGTH,
            Location::Capacity => elements::CAPACITY,
            Location::Element | Location::Bytes => 0,
            Location::Kind { .. } => hotstep_layout::cell::header::FLAGS,
            Location::ArraySite => array::SITE,
            Location::TypedLength => typed_array::LENGTH,
            Location::StringLength => string::LENGTH,
            Location::ClosureContext => function::CONTEXT,
            Location::ClosureTemplate => function::TEMPLATE,
            Location::ContextParent => context::PARENT,
            Location::Parameter(index) => 8 * index as i32,
        }
    }

    pub fn representation(self) -> Representation {
        use Location::*;
        match self {
            OverflowPointer | ElementsPointer | TypedData | ClosureTemplate => Representation::Word,
            Length | Capacity | TypedLength | StringLength => Representation::Int32,
            _ => Representation::Tagged,
        }
    }

    /// Whether the base is an address that is no value.
    pub fn has_bare_base(self) -> bool {
        use Location::*;
        matches!(
            self,
            Overflow(_) | Global(_) | Length | Capacity | Element | Bytes | Parameter(_)
        )
    }

    pub fn is_immutable(self) -> bool {
        use Location::*;
        matches!(
            self,
            StringLength | ClosureContext | ClosureTemplate | ContextParent | Parameter(_)
        )
    }

    pub fn of_elements(is_typed: bool) -> Location {
        if is_typed {
            Location::Bytes
        } else {
            Location::Element
        }
    }
}

/// What an operation may change of that which existed before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writes {
    Nothing,
    At(Location),
    /// An object of this shape gets another.
    Shape(ShapeId),
    /// Dense elements may come to hold doubles, or else anything. One may be encoded anew.
    Kind {
        stays_numeric: bool,
    },
    /// Dense elements get longer, and may move and get holes.
    Growth,
    Everything,
}

impl Writes {
    pub fn changes(self, location: Location) -> bool {
        match self {
            Writes::Nothing | Writes::Shape(_) => false,
            Writes::At(written) => written == location,
            Writes::Growth => matches!(
                location,
                Location::ElementsPointer
                    | Location::Length
                    | Location::Capacity
                    | Location::Kind { .. }
            ),
            Writes::Kind { stays_numeric } => match location {
                Location::Kind { doubles } => !(doubles && stays_numeric),
                _ => location == Location::Element,
            },
            Writes::Everything => !location.is_immutable(),
        }
    }
}

/// What the passes may do with an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    /// Share it, move it or, unless it is a guard, remove it, as far as what it reads allows.
    Movable,
    /// Only remove it if its result is unused.
    Removable,
    /// Nothing. A stop site is such, and since no store is ever moved or removed across one, it reads the whole heap.
    Fixed,
}

#[derive(Clone, Copy, Debug)]
pub struct Effects {
    pub freedom: Freedom,
    /// The mutable place that it reads. A shape test reads the shape of its input instead.
    pub reads: Option<Location>,
    pub writes: Writes,
    /// The collector may run.
    pub collects: bool,
}

impl Op {
    pub fn effects(self) -> Effects {
        use Freedom::*;
        let (freedom, reads, writes, collects) = match self {
            Op::Dead
            | Op::Constant(_)
            | Op::Arguments { .. }
            | Op::Recipe(_)
            | Op::Removed { .. }
            | Op::Contents(_)
            | Op::Select(_)
            | Op::LoadItem
            | Op::Phi
            | Op::Incoming(_) => (Removable, None, Writes::Nothing, false),
            // A division must stay below the test of its divisor.
            Op::RemovedBigInt { .. }
            | Op::RemovedWideBigInt(_)
            | Op::Word(WordOp::DivideUnsigned | WordOp::RemainderUnsigned) => {
                (Removable, None, Writes::Nothing, false)
            }
            Op::Word(_) | Op::Widen { .. } | Op::Narrow | Op::BigIntBits => {
                (Movable, None, Writes::Nothing, false)
            }
            Op::NewBigInt { .. } | Op::Helper(Helper::WideBigInt) => {
                (Removable, None, Writes::Nothing, true)
            }
            Op::Test(condition) if condition.test.reads_heap() => {
                (Removable, None, Writes::Nothing, false)
            }
            Op::Box
            | Op::ToInt32 { .. }
            | Op::ToDouble(_)
            | Op::Truncate(_)
            | Op::CaseIndex(_)
            | Op::HoleToUndefined
            | Op::Unbox
            | Op::Int32(..)
            | Op::Double(_)
            | Op::Math(_)
            | Op::Test(_)
            | Op::Check(..)
            | Op::CheckBounds
            | Op::ClampDouble
            | Op::LoadArgument
            | Op::SkipArguments(_)
            | Op::FirstElement
            | Op::CharacterCode
            | Op::SingleCharacter => (Movable, None, Writes::Nothing, false),
            Op::Flatten => (Movable, None, Writes::Nothing, true),
            Op::Load(location) => (
                Movable,
                Some(location).filter(|location| !location.is_immutable()),
                Writes::Nothing,
                false,
            ),
            Op::LoadElement(kind) => (
                Movable,
                Some(Location::of_elements(kind.is_some())),
                Writes::Nothing,
                false,
            ),
            Op::Store { fresh: true, .. } | Op::StoreElement { fresh: true, .. } => {
                (Fixed, None, Writes::Nothing, false)
            }
            Op::Store { location, .. } => (Fixed, None, Writes::At(location), false),
            Op::StoreElement { kind, .. } => (
                Fixed,
                None,
                Writes::At(Location::of_elements(kind.is_some())),
                false,
            ),
            Op::CheckElements(kind) => {
                let doubles = kind.has_doubles();
                (
                    Movable,
                    Some(Location::Kind { doubles }),
                    Writes::Nothing,
                    false,
                )
            }
            Op::AdmitElement { is_number } => (
                Fixed,
                None,
                Writes::Kind {
                    stays_numeric: is_number,
                },
                false,
            ),
            Op::Transition { from, .. } => (Fixed, None, Writes::Shape(from), false),
            Op::GrowOverflow(_) => (Fixed, None, Writes::At(Location::OverflowPointer), true),
            Op::Lengthen { .. } => (Fixed, None, Writes::Growth, true),
            Op::Allocate { .. }
            | Op::Helper(Helper::StrictEquals | Helper::NewArray | Helper::Character) => {
                (Removable, None, Writes::Nothing, true)
            }
            Op::Call {
                target: Target::Helper(_),
                ..
            }
            | Op::Slow { writes: false, .. }
            | Op::Helper(_)
            | Op::Stop
            | Op::Poll => (Fixed, None, Writes::Nothing, true),
            Op::Call { .. } | Op::Slow { .. } => (Fixed, None, Writes::Everything, true),
            Op::Exception
            | Op::Tick
            | Op::Count(_)
            | Op::Spend { .. }
            | Op::Goto
            | Op::Branch(_)
            | Op::Switch(_)
            | Op::Catching
            | Op::Return
            | Op::Exit(_)
            | Op::Unreachable => (Fixed, None, Writes::Nothing, false),
        };
        Effects {
            freedom,
            reads,
            writes,
            collects,
        }
    }
}
