//! `Math.pow` and `**`. libm is a last digit off for one power in ten, even `10 ** -5`, so whole exponents are worked
//! out with twice the precision, and rounded once.

use std::ops::Range;

/// Beyond this, results that are in range have bases so close to 1 that libm is as good, and faster.
const MAX_EXPONENT: f64 = 1024.0;
/// Where neither half of a [`Double`] overflows or loses bits.
const SAFE: Range<f64> = 1e-290..1e290;

/// The unrounded sum of a number and a far smaller one.
#[derive(Clone, Copy)]
struct Double(f64, f64);

/// Dekker's: two numbers of 26 bits each. It needs no fused multiply-add, and so is the same on every ISA.
fn halves(x: f64) -> (f64, f64) {
    let scaled = x * f64::from((1 << 27) + 1);
    let high = scaled - (scaled - x);
    (high, x - high)
}

impl Double {
    fn times(self, other: Double) -> Double {
        let (product, (a, b), (c, d)) = (self.0 * other.0, halves(self.0), halves(other.0));
        let error =
            (a * c - product) + a * d + b * c + b * d + (self.0 * other.1 + self.1 * other.0);
        let high = product + error;
        Double(high, error - (high - product))
    }

    fn reciprocal(self) -> f64 {
        let guess = 1.0 / self.0;
        let Double(high, low) = self.times(Double(guess, 0.0));
        guess + guess * ((1.0 - high) - low)
    }
}

/// `count` is not 0.
fn whole_power(base: f64, count: u32) -> Double {
    let base = Double(base, 0.0);
    (0..count.ilog2()).rev().fold(base, |power, bit| {
        let square = power.times(power);
        if count >> bit & 1 == 1 {
            square.times(base)
        } else {
            square
        }
    })
}

/// Unlike C's, it gives NaN for 1 to a power that is not finite.
pub fn pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        return base * base;
    }
    let count = exponent.abs().min(MAX_EXPONENT) as u32;
    if count > 0 && f64::from(count) == exponent.abs() {
        let power = whole_power(base, count);
        if SAFE.contains(&power.0.abs()) {
            return if exponent < 0.0 {
                power.reciprocal()
            } else {
                power.0
            };
        }
    }
    if base.abs() == 1.0 && !exponent.is_finite() {
        return f64::NAN;
    }
    libm::pow(base, exponent)
}

#[cfg(test)]
mod tests {
    #[test]
    fn powers_of_ten_are_their_literals() {
        for exponent in -289..289 {
            assert_eq!(
                Ok(super::pow(10.0, exponent.into())),
                format!("1e{exponent}").parse()
            );
        }
    }
}
