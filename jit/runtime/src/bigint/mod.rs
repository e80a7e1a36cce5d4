//! BigInts: a sign, and a magnitude in 64-bit limbs, least significant first.
//!
//! The top limb is never zero and zero is never negative, so equal numbers have equal limbs. Operands of up to two limbs are
//! computed on directly; longer ones go through `dashu_int`, whose multiplication, division and text are subquadratic.

mod arithmetic;
mod convert;

use std::cmp::Ordering;
use std::fmt;

use dashu_int::{IBig, Sign};
use hotstep_layout::cell::bigint::{self, NEGATIVE};
use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, ShapeId, Value};

use crate::cell::{self, RawCell, WORD};
use crate::{JsResult, Throw, Vm};

/// As in V8.
const MAX_BITS: u64 = 1 << 30;

/// `==` compares numbers, not addresses.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct JsBigInt(pub(crate) RawCell);

impl JsBigInt {
    /// `limbs` may end in zeros.
    #[inline]
    fn new(vm: &mut Vm, is_negative: bool, limbs: &[u64]) -> JsBigInt {
        let count = limbs
            .iter()
            .rposition(|&limb| limb != 0)
            .map_or(0, |top| top + 1);
        let flags = if is_negative && count > 0 {
            NEGATIVE
        } else {
            0
        };
        let header = header::word(ShapeId::BIGINT, CellKind::BigInt, flags);
        let cell = vm.allocate(bigint::LIMBS as usize + WORD * count.max(1), header);
        cell.store(bigint::LENGTH, count as u32);
        cell::slice_mut(cell.field_address(bigint::LIMBS), count).copy_from_slice(&limbs[..count]);
        JsBigInt(cell)
    }

    #[inline]
    pub fn from_i128(vm: &mut Vm, n: i128) -> JsBigInt {
        JsBigInt::from_magnitude(vm, n < 0, n.unsigned_abs())
    }

    #[inline]
    fn from_magnitude(vm: &mut Vm, is_negative: bool, magnitude: u128) -> JsBigInt {
        let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
        // With a fixed size, nothing calls `memcpy`.
        let count = u32::from(magnitude != 0) + u32::from(high != 0);
        let flags = if is_negative && count > 0 {
            NEGATIVE
        } else {
            0
        };
        let header = header::word(ShapeId::BIGINT, CellKind::BigInt, flags);
        let cell = vm.allocate(bigint::LIMBS as usize + 2 * WORD, header);
        cell.store(bigint::LENGTH, count);
        cell.store(bigint::LIMBS, [low, high]);
        JsBigInt(cell)
    }

    fn from_big(vm: &mut Vm, n: &IBig) -> JsResult<JsBigInt> {
        let (sign, limbs) = n.as_sign_words();
        if limbs.len() as u64 > MAX_BITS / 64 {
            return Err(too_big(vm));
        }
        Ok(JsBigInt::new(vm, sign == Sign::Negative, limbs))
    }

    fn to_big(self) -> IBig {
        IBig::from_sign_words(self.is_negative().into(), self.limbs())
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    /// The slice keeps the number alive.
    #[inline]
    pub fn limbs(self) -> &'static [u64] {
        cell::slice(
            self.0.field_address(bigint::LIMBS),
            self.0.load::<u32>(bigint::LENGTH) as usize,
        )
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        self.0.has_flag(NEGATIVE)
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.limbs().is_empty()
    }

    /// Of the magnitude.
    fn bit_length(self) -> u64 {
        let limbs = self.limbs();
        limbs.last().map_or(0, |top| {
            64 * limbs.len() as u64 - u64::from(top.leading_zeros())
        })
    }

    /// The number, if it has at most one limb.
    #[inline]
    pub fn small(self) -> Option<i128> {
        match *self.limbs() {
            [] => Some(0),
            [limb] if self.is_negative() => Some(-i128::from(limb)),
            [limb] => Some(limb.into()),
            _ => None,
        }
    }

    /// The number, if it is below 2<sup>126</sup>, so that a sum of two cannot overflow.
    #[inline]
    fn medium(self) -> Option<i128> {
        let magnitude = match *self.limbs() {
            [] => 0,
            [low] => i128::from(low),
            [low, high @ ..0x4000_0000_0000_0000] => i128::from(high) << 64 | i128::from(low),
            _ => return None,
        };
        Some(if self.is_negative() {
            -magnitude
        } else {
            magnitude
        })
    }

    /// The low 64 bits of the two's complement.
    #[inline]
    pub fn low_bits(self) -> u64 {
        let low = self.limbs().first().copied().unwrap_or(0);
        if self.is_negative() {
            low.wrapping_neg()
        } else {
            low
        }
    }

    /// None for NaN.
    pub fn compare_with_number(self, n: f64) -> Option<Ordering> {
        if !n.is_finite() {
            return 0.0.partial_cmp(&n);
        }
        let whole = n.trunc();
        let order = match self.small() {
            // The cast saturates, far beyond one limb.
            Some(small) => small.cmp(&(whole as i128)),
            None => self.to_big().cmp(&convert::big_from_whole(whole)),
        };
        Some(order.then(whole.partial_cmp(&n)?))
    }
}

#[cold]
fn too_big(vm: &mut Vm) -> Throw {
    vm.range_error("Maximum BigInt size exceeded")
}

impl PartialEq for JsBigInt {
    #[inline]
    fn eq(&self, other: &JsBigInt) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for JsBigInt {}

impl PartialOrd for JsBigInt {
    fn partial_cmp(&self, other: &JsBigInt) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for JsBigInt {
    #[inline]
    fn cmp(&self, other: &JsBigInt) -> Ordering {
        let (left, right) = (self.limbs(), other.limbs());
        let magnitudes = || {
            left.len()
                .cmp(&right.len())
                .then_with(|| left.iter().rev().cmp(right.iter().rev()))
        };
        match (self.is_negative(), other.is_negative()) {
            (false, false) => magnitudes(),
            (true, true) => magnitudes().reverse(),
            (left, right) => right.cmp(&left),
        }
    }
}

/// In decimal, without the `n`.
impl fmt::Display for JsBigInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.small() {
            Some(small) => small.fmt(f),
            None => self.to_big().fmt(f),
        }
    }
}
