//! The operators on BigInts. One whose result would be too big throws before it computes anything long.

use dashu_int::{IBig, UBig};

use super::{JsBigInt, MAX_BITS, too_big};
use crate::{JsResult, Vm};

// They take the `Vm` and may throw, so they cannot be the traits of these names.
#[allow(clippy::should_implement_trait)]
impl JsBigInt {
    /// `small` is given numbers of at most 126 bits and a sign.
    #[inline(always)]
    fn combine(
        self,
        vm: &mut Vm,
        other: JsBigInt,
        small: impl FnOnce(i128, i128) -> i128,
        big: fn(IBig, IBig) -> IBig,
    ) -> JsResult<JsBigInt> {
        match self.medium().zip(other.medium()) {
            Some((x, y)) => Ok(JsBigInt::from_i128(vm, small(x, y))),
            None => self.combine_big(vm, other, big),
        }
    }

    #[inline(never)]
    fn combine_big(
        self,
        vm: &mut Vm,
        other: JsBigInt,
        big: fn(IBig, IBig) -> IBig,
    ) -> JsResult<JsBigInt> {
        JsBigInt::from_big(vm, &big(self.to_big(), other.to_big()))
    }

    #[inline]
    pub fn add(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        self.combine(vm, other, |x, y| x + y, |x, y| x + y)
    }

    #[inline]
    pub fn subtract(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        self.combine(vm, other, |x, y| x - y, |x, y| x - y)
    }

    #[inline]
    pub fn multiply(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        if let (&[x], &[y]) = (self.limbs(), other.limbs()) {
            let is_negative = self.is_negative() != other.is_negative();
            return Ok(JsBigInt::from_magnitude(
                vm,
                is_negative,
                u128::from(x) * u128::from(y),
            ));
        }
        if self.bit_length() + other.bit_length() > MAX_BITS + 1 {
            return Err(too_big(vm));
        }
        self.combine_big(vm, other, |x, y| x * y)
    }

    pub fn divide(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        other.check_divisor(vm)?;
        self.combine(vm, other, |x, y| x / y, |x, y| x / y)
    }

    #[inline]
    pub fn remainder(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        other.check_divisor(vm)?;
        // A division of 128 bits is a call.
        if let (&[x], &[y]) = (self.limbs(), other.limbs()) {
            return Ok(JsBigInt::from_magnitude(
                vm,
                self.is_negative(),
                (x % y).into(),
            ));
        }
        self.combine(vm, other, |x, y| x % y, |x, y| x % y)
    }

    fn check_divisor(self, vm: &mut Vm) -> JsResult<()> {
        if self.is_zero() {
            Err(vm.range_error("Division by zero"))
        } else {
            Ok(())
        }
    }

    pub fn power(self, vm: &mut Vm, exponent: JsBigInt) -> JsResult<JsBigInt> {
        if exponent.is_negative() {
            return Err(vm.range_error("Exponent must be positive"));
        }
        let count = match self.bit_length() {
            // For 0, 1 and -1, only whether the exponent is zero, odd or even matters.
            0 | 1 if !exponent.is_zero() => 2 - exponent.low_bits() % 2,
            _ => exponent.magnitude_as_count(),
        };
        if self.bit_length().saturating_sub(1).saturating_mul(count) >= MAX_BITS {
            return Err(too_big(vm));
        }
        JsBigInt::from_big(vm, &self.to_big().pow(count as usize))
    }

    #[inline]
    pub fn and(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        // A mask of one limb needs only the low end of a long number.
        if let (&[mask], false) = (other.limbs(), other.is_negative()) {
            return Ok(JsBigInt::from_i128(vm, (self.low_bits() & mask).into()));
        }
        self.combine(vm, other, |x, y| x & y, |x, y| x & y)
    }

    #[inline]
    pub fn or(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        self.combine(vm, other, |x, y| x | y, |x, y| x | y)
    }

    #[inline]
    pub fn xor(self, vm: &mut Vm, other: JsBigInt) -> JsResult<JsBigInt> {
        self.combine(vm, other, |x, y| x ^ y, |x, y| x ^ y)
    }

    pub fn shift_left(self, vm: &mut Vm, count: JsBigInt) -> JsResult<JsBigInt> {
        self.shift(vm, !count.is_negative(), count.magnitude_as_count())
    }

    pub fn shift_right(self, vm: &mut Vm, count: JsBigInt) -> JsResult<JsBigInt> {
        self.shift(vm, count.is_negative(), count.magnitude_as_count())
    }

    fn magnitude_as_count(self) -> u64 {
        self.small()
            .map_or(u64::MAX, |small| small.unsigned_abs() as u64)
    }

    fn shift(self, vm: &mut Vm, is_left: bool, count: u64) -> JsResult<JsBigInt> {
        let result = match (self.medium(), is_left) {
            (Some(0), _) => return Ok(self),
            (Some(small), false) => return Ok(JsBigInt::from_i128(vm, small >> count.min(127))),
            (Some(small), true) if count < 127 - self.bit_length() => {
                return Ok(JsBigInt::from_i128(vm, small << count));
            }
            (_, true) if count > MAX_BITS.saturating_sub(self.bit_length()) => {
                return Err(too_big(vm));
            }
            (_, true) => self.to_big() << count as usize,
            (_, false) => self.to_big() >> count.min(self.bit_length()) as usize,
        };
        JsBigInt::from_big(vm, &result)
    }

    pub fn negate(self, vm: &mut Vm) -> JsBigInt {
        JsBigInt::new(vm, !self.is_negative(), self.limbs())
    }

    /// `BigInt.asIntN`, or unless `is_signed`, `BigInt.asUintN`.
    #[inline]
    pub fn wrap(self, vm: &mut Vm, bits: u64, is_signed: bool) -> JsResult<JsBigInt> {
        if bits > self.bit_length() && (is_signed || !self.is_negative()) {
            return Ok(self);
        }
        if bits <= 64 {
            let (unused, low) = (128 - bits as u32, u128::from(self.low_bits()));
            let top = low.checked_shl(unused).unwrap_or(0);
            let n = if is_signed {
                (top as i128).wrapping_shr(unused)
            } else {
                top.wrapping_shr(unused) as i128
            };
            return Ok(JsBigInt::from_i128(vm, n));
        }
        if bits > MAX_BITS {
            return Err(too_big(vm));
        }
        let mask = IBig::from(UBig::ones(bits as usize));
        let half = if is_signed {
            IBig::ONE << (bits as usize - 1)
        } else {
            IBig::ZERO
        };
        JsBigInt::from_big(vm, &(((self.to_big() + &half) & mask) - half))
    }
}
