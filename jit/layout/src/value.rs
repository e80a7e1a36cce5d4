//! A JavaScript value in 64 bits.
//!
//! | bits | meaning |
//! |---|---|
//! | `0000 pppp pppp pppp`, bit 1 clear | the address of a cell, unchanged, so that a conservative scan finds it |
//! | a small number with bit 1 set | `undefined`, `null` or a boolean |
//! | `0002 …` to `FFFC …` | a double, plus 2^49 |
//! | `FFFE 0000 iiii iiii` | an int32 |
//!
//! A whole number may be held as an int32 or as a double. Nothing that a script or the optimizer can see depends on
//! which: feedback looks at the number, not at its encoding.

use std::fmt;

/// Equality is that of the bits, not any of JavaScript's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    /// All set in an int32, some set in a double, none set otherwise. Subtracting it boxes a double.
    pub const NUMBER_TAG: u64 = 0xFFFE_0000_0000_0000;
    pub const OTHER_TAG: u64 = 2;
    pub const NOT_CELL_MASK: u64 = Self::NUMBER_TAG | Self::OTHER_TAG;
    /// The one bit in which `undefined` differs from `null`.
    pub const UNDEFINED_BIT: u64 = 8;

    /// A hole in an array, or a binding that is not initialized. Zeroed memory is full of it; scripts never see it.
    pub const EMPTY: Value = Value(0);
    pub const NULL: Value = Value(2);
    pub const FALSE: Value = Value(6);
    pub const TRUE: Value = Value(7);
    pub const UNDEFINED: Value = Value(10);
    /// Returned across the boundary between Rust and generated code when an exception is pending.
    pub const EXCEPTION: Value = Value(0x12);
    pub const NAN: Value = Value(0x7FF8_0000_0000_0000_u64.wrapping_sub(Self::NUMBER_TAG));

    #[inline]
    pub const fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub const fn int32(n: i32) -> Value {
        Value(Self::NUMBER_TAG | n as u32 as u64)
    }

    /// Boxes `n` as a double even if it is whole.
    #[inline]
    pub const fn double(n: f64) -> Value {
        // A NaN's payload could read as an int32 or an address.
        if n.is_nan() {
            Self::NAN
        } else {
            Value(n.to_bits().wrapping_sub(Self::NUMBER_TAG))
        }
    }

    /// Boxes `n` as an int32 where that loses nothing.
    #[inline]
    pub const fn number(n: f64) -> Value {
        match exact_int32(n) {
            Some(whole) => Self::int32(whole),
            None => Self::double(n),
        }
    }

    /// A length, an index or a count. Unlike [`Value::number`], it mostly converts to no double and back.
    #[inline]
    pub const fn natural(n: u64) -> Value {
        if n <= i32::MAX as u64 {
            Self::int32(n as i32)
        } else {
            Self::double(n as f64)
        }
    }

    /// What [`Value::natural`] was given.
    #[inline]
    pub fn as_natural(self) -> Option<u64> {
        match self.as_int32() {
            Some(n) => u64::try_from(n).ok(),
            None => self.as_number().map(|n| n as u64),
        }
    }

    #[inline]
    pub const fn boolean(b: bool) -> Value {
        Value(Self::FALSE.0 | b as u64)
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn is_undefined(self) -> bool {
        self.0 == Self::UNDEFINED.0
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == Self::NULL.0
    }

    #[inline]
    pub const fn is_nullish(self) -> bool {
        self.0 & !Self::UNDEFINED_BIT == Self::NULL.0
    }

    #[inline]
    pub const fn is_number(self) -> bool {
        self.0 & Self::NUMBER_TAG != 0
    }

    #[inline]
    pub const fn is_cell(self) -> bool {
        self.0 & Self::NOT_CELL_MASK == 0 && self.0 != 0
    }

    /// The number, if it is encoded as an int32. See also [`Value::as_exact_int32`].
    #[inline]
    pub const fn as_int32(self) -> Option<i32> {
        if self.0 >= Self::NUMBER_TAG {
            Some(self.0 as i32)
        } else {
            None
        }
    }

    /// The number, if an int32 can hold it, however it is encoded.
    #[inline]
    pub fn as_exact_int32(self) -> Option<i32> {
        self.as_int32().or_else(|| exact_int32(self.as_number()?))
    }

    /// The same value, as an int32 if it is a number that one can hold.
    #[inline]
    pub fn compact(self) -> Value {
        self.as_exact_int32().map_or(self, Value::int32)
    }

    #[inline]
    pub const fn as_number(self) -> Option<f64> {
        match self.as_int32() {
            Some(n) => Some(n as f64),
            None if self.is_number() => Some(f64::from_bits(self.0.wrapping_add(Self::NUMBER_TAG))),
            None => None,
        }
    }

    #[inline]
    pub const fn as_boolean(self) -> Option<bool> {
        if self.0 & !1 == Self::FALSE.0 {
            Some(self.0 & 1 == 1)
        } else {
            None
        }
    }
}

/// `n` as an int32, unless it is fractional, out of range or -0.
#[inline]
pub const fn exact_int32(n: f64) -> Option<i32> {
    // Adding 1.5 * 2^52 leaves a small whole number in the low bits. `as` would saturate, which takes twice as long.
    let whole = (n + 6_755_399_441_055_744.0).to_bits() as i32;
    if (whole as f64).to_bits() == n.to_bits() {
        Some(whole)
    } else {
        None
    }
}

/// <https://tc39.es/ecma262/#sec-toint32>
#[inline]
pub fn to_int32(n: f64) -> i32 {
    const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;
    const TWO_TO_32: f64 = 4_294_967_296.0;
    // `as` saturates, and turns NaN into 0.
    if n.abs() < TWO_TO_63 {
        n as i64 as i32
    } else {
        (n % TWO_TO_32) as i64 as i32
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(b: bool) -> Value {
        Value::boolean(b)
    }
}

impl From<i32> for Value {
    #[inline]
    fn from(n: i32) -> Value {
        Value::int32(n)
    }
}

impl From<u32> for Value {
    #[inline]
    fn from(n: u32) -> Value {
        i32::try_from(n).map_or_else(|_| Value::double(f64::from(n)), Value::int32)
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(n: f64) -> Value {
        Value::number(n)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::EMPTY => f.write_str("<empty>"),
            Value::EXCEPTION => f.write_str("<exception>"),
            Value::UNDEFINED => f.write_str("undefined"),
            Value::NULL => f.write_str("null"),
            Value::TRUE => f.write_str("true"),
            Value::FALSE => f.write_str("false"),
            _ => match self.as_number() {
                Some(n) => write!(f, "{n}"),
                None => write!(f, "<cell {:#x}>", self.0),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_survive_boxing() {
        for n in [
            0.0,
            -0.0,
            1.5,
            -1.0,
            2147483648.0,
            f64::MIN_POSITIVE,
            f64::INFINITY,
            f64::NEG_INFINITY,
        ] {
            let boxed = Value::number(n);
            assert_eq!(boxed.as_number().map(f64::to_bits), Some(n.to_bits()));
            assert!(!boxed.is_cell());
        }
        assert_eq!(Value::number(-0.0).as_exact_int32(), None);
        assert_eq!(Value::double(3.0).as_exact_int32(), Some(3));
    }

    #[test]
    fn no_nan_reads_as_an_address() {
        assert_eq!(
            Value::number(f64::from_bits(0xFFFE_0000_0000_1000)),
            Value::NAN
        );
    }

    #[test]
    fn to_int32_wraps() {
        let cases = [
            (4294967297.5, 1),
            (-1.9, -1),
            (2147483648.0, i32::MIN),
            (1e19, -1981284352),
            (f64::NAN, 0),
        ];
        for (n, expected) in cases {
            assert_eq!(to_int32(n), expected);
        }
    }
}
