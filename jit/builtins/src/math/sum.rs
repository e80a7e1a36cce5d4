//! `Math.sumPrecise`: the exact sum, in fixed point, rounded once.

use hotstep_runtime::{Args, JsResult, Value, Vm};

const LIMB_BITS: usize = 32;
/// From the least subnormal up, with room for 2^53 of the largest number.
const LIMBS: usize = (2098 + 53) / LIMB_BITS + 2;
const FRACTION_BITS: u32 = 52;

/// A multiple of 2^-1074. Carries are left in the limbs until the end.
struct Sum([i128; LIMBS]);

impl Sum {
    fn add(&mut self, n: f64) {
        let bits = n.abs().to_bits();
        let shift = (bits >> FRACTION_BITS).saturating_sub(1);
        let significand = i128::from(bits - (shift << FRACTION_BITS));
        let (limb, term) = (
            shift as usize / LIMB_BITS,
            significand << (shift as usize % LIMB_BITS),
        );
        let sign = if n < 0.0 { -1 } else { 1 };
        self.0[limb] += sign * i128::from(term as u32);
        self.0[limb + 1] += sign * (term >> LIMB_BITS);
    }

    /// Leaves all but the last limb with 32 bits.
    fn carry(&mut self) {
        for limb in 0..LIMBS - 1 {
            self.0[limb + 1] += self.0[limb] >> LIMB_BITS;
            self.0[limb] = (self.0[limb] as u32).into();
        }
    }

    fn rounded(mut self) -> f64 {
        self.carry();
        if self.0[LIMBS - 1] < 0 {
            return -Sum(self.0.map(|limb| -limb)).rounded();
        }
        let top = self.0.iter().rposition(|&limb| limb != 0).unwrap_or(0);
        let (below, leading) = self.0[..=top].split_at(top.saturating_sub(2));
        // Three limbs have over 64 bits, so the lowest can stand for all that is below them.
        let leading = leading
            .iter()
            .rfold(0, |bits, limb| bits << LIMB_BITS | limb);
        let is_inexact = below.iter().any(|&limb| limb != 0);
        libm::scalbn(
            (leading | i128::from(is_inexact)) as f64,
            (below.len() * LIMB_BITS) as i32 - 1074,
        )
    }
}

pub fn sum_precise(vm: &mut Vm, args: Args) -> JsResult<Value> {
    // `others` sums what is not finite, and stays -0 while every term is.
    let (mut sum, mut others) = (Sum([0; LIMBS]), -0.0);
    vm.iterate(args.get(0), |vm, item| {
        let Some(n) = item.as_number() else {
            let item = vm.describe(item);
            return Err(vm.type_error(format!("{item} is not a number")));
        };
        if n.is_finite() && n != 0.0 {
            sum.add(n);
            others += 0.0;
        } else {
            others += n;
        }
        Ok(())
    })?;
    let is_decided = !f64::is_finite(others) || f64::is_sign_negative(others);
    Ok(Value::number(if is_decided {
        others
    } else {
        sum.rounded()
    }))
}
