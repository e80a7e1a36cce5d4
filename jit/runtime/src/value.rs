//! What can be told of a value without running or allocating anything.

use hotstep_layout::{CellKind, ShapeId, Value};

use crate::cell::RawCell;
use crate::{JsBigInt, JsObject, JsString, JsSymbol};

/// The methods of [`Value`] that look into cells.
pub trait ValueExt: Copy {
    fn cell_kind(self) -> Option<CellKind>;
    fn as_object(self) -> Option<JsObject>;
    fn as_string(self) -> Option<JsString>;
    fn as_symbol(self) -> Option<JsSymbol>;
    fn as_bigint(self) -> Option<JsBigInt>;
    /// The object, if it is of `kind`.
    fn as_kind(self, kind: CellKind) -> Option<JsObject>;
    /// What an inline cache compares. `ShapeId::NONE` for `undefined` and `null`.
    fn shape(self) -> ShapeId;
    fn to_boolean(self) -> bool;

    #[inline]
    fn as_function(self) -> Option<JsObject> {
        self.as_kind(CellKind::Function)
    }

    #[inline]
    fn is_object(self) -> bool {
        self.as_object().is_some()
    }

    #[inline]
    fn is_string(self) -> bool {
        self.as_string().is_some()
    }

    #[inline]
    fn is_symbol(self) -> bool {
        self.as_symbol().is_some()
    }

    #[inline]
    fn is_bigint(self) -> bool {
        self.as_bigint().is_some()
    }

    #[inline]
    fn is_callable(self) -> bool {
        self.as_function().is_some()
    }
}

impl ValueExt for Value {
    #[inline]
    fn cell_kind(self) -> Option<CellKind> {
        RawCell::of(self).map(RawCell::kind)
    }

    #[inline]
    fn as_object(self) -> Option<JsObject> {
        RawCell::of(self)
            .filter(|cell| cell.kind() >= CellKind::Object)
            .map(JsObject)
    }

    #[inline]
    fn as_string(self) -> Option<JsString> {
        RawCell::of(self)
            .filter(|cell| cell.kind() == CellKind::String)
            .map(JsString)
    }

    #[inline]
    fn as_symbol(self) -> Option<JsSymbol> {
        RawCell::of(self)
            .filter(|cell| cell.kind() == CellKind::Symbol)
            .map(JsSymbol)
    }

    #[inline]
    fn as_bigint(self) -> Option<JsBigInt> {
        RawCell::of(self)
            .filter(|cell| cell.kind() == CellKind::BigInt)
            .map(JsBigInt)
    }

    #[inline]
    fn as_kind(self, kind: CellKind) -> Option<JsObject> {
        debug_assert!(kind >= CellKind::Object);
        RawCell::of(self)
            .filter(|cell| cell.kind() == kind)
            .map(JsObject)
    }

    #[inline]
    fn shape(self) -> ShapeId {
        match RawCell::of(self) {
            Some(cell) => cell.shape(),
            None if self.is_number() => ShapeId::NUMBER,
            None if self.as_boolean().is_some() => ShapeId::BOOLEAN,
            None => ShapeId::NONE,
        }
    }

    #[inline]
    fn to_boolean(self) -> bool {
        if let Some(n) = self.as_number() {
            n != 0.0 && !n.is_nan()
        } else if let Some(string) = self.as_string() {
            !string.is_empty()
        } else if let Some(bigint) = self.as_bigint() {
            !bigint.is_zero()
        } else {
            self.is_cell() || self == Value::TRUE
        }
    }
}
