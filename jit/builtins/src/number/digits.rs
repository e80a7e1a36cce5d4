//! The digits of a finite number's magnitude. Rust's formatter rounds ties to even and JavaScript's up, so rounding
//! is done here, on the exact digits.

use smallvec::SmallVec;

/// Up to this many digits, different decimals are different numbers.
const SURE_DIGITS: i32 = f64::DIGITS as i32;

/// `d.ddd` times ten to the `exponent`.
#[derive(Clone)]
pub struct Decimal {
    digits: SmallVec<[u8; 32]>,
    exponent: i32,
}

impl Decimal {
    /// The text may have a point and an exponent.
    fn parse(text: &str) -> Decimal {
        let text = text.as_bytes();
        let end = text
            .iter()
            .position(|&byte| byte == b'e')
            .unwrap_or(text.len());
        let power = std::str::from_utf8(text.get(end + 1..).unwrap_or_default());
        let power = power.ok().and_then(|power| power.parse().ok()).unwrap_or(0);
        let point = text.iter().position(|&byte| byte == b'.').unwrap_or(end);
        let Some(first) = text[..end]
            .iter()
            .position(|byte| matches!(byte, b'1'..=b'9'))
        else {
            return Decimal::whole("0");
        };
        let mut digits = SmallVec::from_slice(&text[first..end]);
        let is_whole_first = first < point;
        if is_whole_first && point < end {
            digits.remove(point - first);
        }
        while digits.last() == Some(&b'0') {
            digits.pop();
        }
        Decimal {
            digits,
            exponent: power + point as i32 - first as i32 - i32::from(is_whole_first),
        }
    }

    /// The fewest digits that identify the number.
    pub fn shortest(n: f64) -> Decimal {
        Decimal::parse(ryu_js::Buffer::new().format_finite(n.abs()))
    }

    /// Digits that round as the exact ones do, to the count that `count` gives for their exponent.
    pub fn for_rounding(n: f64, count: impl Fn(i32) -> i32) -> Decimal {
        // No other decimal that short lies between a number and its shortest digits, so only a tie can mislead.
        let shortest = Decimal::shortest(n);
        let count = count(shortest.exponent);
        let is_tie =
            shortest.digits.len() as i32 == count + 1 && shortest.digits.last() == Some(&b'5');
        if count < SURE_DIGITS && !is_tie && !n.is_subnormal() {
            return shortest;
        }
        // The significand has 16 digits, and each doubling or halving adds at most one.
        let shifts = (libm::frexp(n).1 - 53).unsigned_abs() as usize;
        Decimal::parse(&format!("{:.*e}", 16 + shifts, n.abs()))
    }

    /// From the text of an integer.
    pub fn whole(text: &str) -> Decimal {
        let digits: SmallVec<_> = text.bytes().filter(u8::is_ascii_digit).collect();
        let exponent = digits.len() as i32 - 1;
        Decimal { digits, exponent }
    }

    /// Times ten to the `power`.
    pub fn scaled(mut self, power: i32) -> Decimal {
        if self.digits[..] != *b"0" {
            self.exponent += power;
        }
        self
    }

    pub fn exponent(&self) -> i32 {
        self.exponent
    }

    /// With `count` significant digits, which may be none or fewer.
    pub fn rounded(mut self, count: i32) -> Decimal {
        let Ok(count) = usize::try_from(count) else {
            self.digits.clear();
            return self;
        };
        let goes_up = self.digits.get(count).is_some_and(|&next| next >= b'5');
        self.digits.resize(count, b'0');
        if goes_up {
            let last = self.digits.iter().rposition(|&digit| digit != b'9');
            self.digits[last.map_or(0, |last| last + 1)..].fill(b'0');
            match last {
                Some(last) => self.digits[last] += 1,
                None => {
                    self.digits.insert(0, b'1');
                    self.digits.truncate(count.max(1));
                    self.exponent += 1;
                }
            }
        }
        self
    }

    fn digit(&self, power: i32) -> char {
        let index = usize::try_from(self.exponent - power).ok();
        char::from(*index.and_then(|at| self.digits.get(at)).unwrap_or(&b'0'))
    }

    pub fn fixed(self, places: i32) -> String {
        let count = self.exponent + 1 + places;
        let rounded = self.rounded(count);
        let mut text = String::with_capacity(32);
        for power in (-places..=rounded.exponent.max(0)).rev() {
            if power == -1 {
                text.push('.');
            }
            text.push(rounded.digit(power));
        }
        text
    }

    pub fn exponential(&self) -> String {
        let mut text: String = self.digits.iter().copied().map(char::from).collect();
        if text.len() > 1 {
            text.insert(1, '.');
        }
        format!("{text}e{:+}", self.exponent)
    }
}

/// As V8 writes it: fraction digits until they identify the number, and zeros for whole digits beyond 53 bits.
pub fn in_radix(magnitude: f64, radix: u32) -> String {
    let letter = |digit| char::from_digit(digit, radix).expect("a digit is below the radix");
    if f64::from(magnitude as u32) == magnitude {
        let rests = std::iter::successors(Some(magnitude as u32), |rest| {
            Some(rest / radix).filter(|&rest| rest > 0)
        });
        let digits: SmallVec<[u32; 32]> = rests.map(|rest| rest % radix).collect();
        return digits.into_iter().rev().map(letter).collect();
    }
    let base = f64::from(radix);
    let (mut whole, mut fraction) = (magnitude.floor(), magnitude.fract());
    let mut tolerance = (0.5 * (magnitude.next_up() - magnitude)).max(f64::from_bits(1));
    let mut fraction_digits = Vec::new();
    while fraction >= tolerance {
        (fraction, tolerance) = (fraction * base, tolerance * base);
        let digit = fraction as u32;
        fraction_digits.push(digit);
        fraction -= f64::from(digit);
        let is_nearer_above = fraction > 0.5 || (fraction == 0.5 && digit % 2 == 1);
        if is_nearer_above && fraction + tolerance > 1.0 {
            while fraction_digits.pop_if(|last| *last + 1 == radix).is_some() {}
            match fraction_digits.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }
    let mut whole_digits = Vec::new();
    while whole / base >= (1_u64 << 53) as f64 {
        whole /= base;
        whole_digits.push(0);
    }
    while whole > 0.0 || whole_digits.is_empty() {
        let digit = whole % base;
        whole_digits.push(digit as u32);
        whole = (whole - digit) / base;
    }
    let point = (!fraction_digits.is_empty()).then_some('.');
    let whole_digits = whole_digits.into_iter().rev().map(letter);
    whole_digits
        .chain(point)
        .chain(fraction_digits.into_iter().map(letter))
        .collect()
}

/// A whole number, which may have a sign, in groups of three.
pub fn group_digits(whole: &str, separator: char) -> String {
    let mut text = String::new();
    for (position, digit) in whole.char_indices() {
        let left = whole.len() - position - 1;
        text.push(digit);
        if digit != '-' && left > 0 && left.is_multiple_of(3) {
            text.push(separator);
        }
    }
    text
}
