//! What has been stored in a field, or in the dense elements of one object.
//!
//! Storage is boxed whatever its kind, so a kind widens in place: nothing is converted, and no shape is outdated. A place
//! of int32s holds them encoded as such: a whole number that comes as a double is encoded anew, and widens nothing.

use std::ops::BitOr;

use crate::Value;

/// The kind of an object's dense elements. It is kept among the flags of its header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct DenseKind(u8);

impl DenseKind {
    /// Without holes, as are the next two.
    pub const INT32: DenseKind = DenseKind(0);
    pub const NUMBER: DenseKind = DenseKind(Self::DOUBLE_BIT);
    pub const VALUE: DenseKind = DenseKind(Self::DOUBLE_BIT | Self::OTHER_BIT);
    /// Int32s and holes.
    pub const HOLEY: DenseKind = DenseKind(Self::HOLE_BIT);
    pub const ANY: DenseKind = DenseKind(Self::VALUE.0 | Self::HOLE_BIT);

    pub const DOUBLE_BIT: u8 = 16;
    pub const OTHER_BIT: u8 = 32;
    pub const HOLE_BIT: u8 = 64;

    #[inline]
    pub const fn of(value: Value) -> DenseKind {
        match value {
            _ if value.as_int32().is_some() => Self::INT32,
            _ if value.is_number() => Self::NUMBER,
            Value::EMPTY => Self::HOLEY,
            _ => Self::VALUE,
        }
    }

    /// It stops looking at the first value that is no number, since nothing is gained from such a kind.
    #[inline]
    pub fn of_all(values: &[Value]) -> DenseKind {
        let widen = |all, &value| Some(all | Self::of(value)).filter(|it: &Self| it.is_numeric());
        (values.iter().try_fold(Self::INT32, widen)).unwrap_or(Self::ANY)
    }

    #[inline]
    pub const fn from_flags(flags: u8) -> DenseKind {
        DenseKind(flags & Self::ANY.0)
    }

    #[inline]
    pub const fn flags(self) -> u8 {
        self.0
    }

    #[inline]
    pub const fn is_within(self, other: DenseKind) -> bool {
        self.0 & !other.0 == 0
    }

    #[inline]
    pub const fn is_numeric(self) -> bool {
        self.0 & Self::OTHER_BIT == 0
    }

    pub const fn has_doubles(self) -> bool {
        self.0 & Self::DOUBLE_BIT != 0
    }

    pub const fn has_holes(self) -> bool {
        self.0 & Self::HOLE_BIT != 0
    }
}

impl BitOr for DenseKind {
    type Output = DenseKind;

    #[inline]
    fn bitor(self, other: DenseKind) -> DenseKind {
        DenseKind(self.0 | other.0)
    }
}

/// One named property of all the objects that were built in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct FieldId(pub u16);

impl FieldId {
    /// Its kind is [`FieldKind::Any`].
    pub const UNTRACKED: FieldId = FieldId(0);
}

/// A field's representation. Its bits are the classes of values that fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum FieldKind {
    /// Nothing has been stored yet.
    Unset = 0,
    Int32 = Self::INT32_BIT,
    Number = Self::INT32_BIT | Self::DOUBLE_BIT,
    /// An object, a string, a symbol or a BigInt.
    Cell = Self::CELL_BIT,
    Any = Self::INT32_BIT | Self::DOUBLE_BIT | Self::CELL_BIT | Self::OTHER_BIT,
}

impl FieldKind {
    pub const INT32_BIT: u8 = 1;
    pub const DOUBLE_BIT: u8 = 2;
    pub const CELL_BIT: u8 = 4;
    pub const OTHER_BIT: u8 = 8;

    #[inline]
    pub const fn of(value: Value) -> FieldKind {
        match value {
            _ if value.as_int32().is_some() => Self::Int32,
            _ if value.is_number() => Self::Number,
            _ if value.is_cell() => Self::Cell,
            _ => Self::Any,
        }
    }

    #[inline]
    pub const fn is_within(self, other: FieldKind) -> bool {
        self as u8 & !(other as u8) == 0
    }

    pub const fn join(self, other: FieldKind) -> FieldKind {
        match self {
            _ if self.is_within(other) => other,
            _ if other.is_within(self) => self,
            _ => Self::Any,
        }
    }
}
