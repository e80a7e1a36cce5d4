//! `parseInt` and `parseFloat`, which read the longest prefix that is a number.

use hotstep_runtime::{Units, is_white_space, parse_binary_radix};
use smallvec::SmallVec;

/// The sign after any white space, and then the leading ASCII characters that are `wanted`.
fn signed_prefix(text: Units, wanted: impl Fn(&u8) -> bool) -> (f64, SmallVec<[u8; 32]>) {
    let units = text.iter().skip_while(|&unit| is_white_space(unit));
    let mut bytes = units.map_while(|unit| u8::try_from(unit).ok()).peekable();
    let sign = match bytes.next_if(|byte| matches!(byte, b'+' | b'-')) {
        Some(b'-') => -1.0,
        _ => 1.0,
    };
    (sign, bytes.take_while(wanted).collect())
}

fn decimal(text: &[u8]) -> Option<f64> {
    std::str::from_utf8(text).ok()?.parse().ok()
}

/// A `radix` of 0 means 10, or 16 after `0x`.
pub fn parse_int(text: Units, radix: i32) -> f64 {
    if let (0 | 10, Units::Latin1(bytes @ [b'1'..=b'9', ..])) = (radix, text) {
        let digits = &bytes[..bytes
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()];
        if digits.len() <= f64::DIGITS as usize {
            return digits
                .iter()
                .fold(0, |n, digit| 10 * n + i64::from(digit - b'0')) as f64;
        }
    }
    let (sign, prefix) = signed_prefix(text, u8::is_ascii_alphanumeric);
    let (radix, rest) = match (radix, &prefix[..]) {
        (0 | 16, [b'0', b'x' | b'X', rest @ ..]) => (16, rest),
        (0, rest) => (10, rest),
        (2..=36, rest) => (radix as u32, rest),
        _ => return f64::NAN,
    };
    let values = rest
        .iter()
        .map_while(|&byte| char::from(byte).to_digit(radix));
    let digits = &rest[..values.clone().count()];
    let magnitude = match radix {
        10 => decimal(digits),
        _ if radix.is_power_of_two() => parse_binary_radix(digits, radix.ilog2()),
        _ => values
            .map(f64::from)
            .reduce(|n, digit| n * f64::from(radix) + digit),
    };
    magnitude.map_or(f64::NAN, |magnitude| sign * magnitude)
}

pub fn parse_float(text: Units) -> f64 {
    if let Units::Latin1(bytes @ [b'0'..=b'9', ..]) = text
        && let Some(whole_text) = decimal(bytes)
    {
        return whole_text;
    }
    let (sign, text) = signed_prefix(text, |byte| {
        byte.is_ascii_digit() || b"+-.eEInfity".contains(byte)
    });
    if text.starts_with(b"Infinity") {
        return sign * f64::INFINITY;
    }
    let after_digits =
        |at: usize| at + text[at..].iter().take_while(|b| b.is_ascii_digit()).count();
    let mut end = after_digits(0);
    if text.get(end) == Some(&b'.') {
        end = after_digits(end + 1);
    }
    if let Some(b'e' | b'E') = text.get(end) {
        let start = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if after_digits(start) > start {
            end = after_digits(start);
        }
    }
    decimal(&text[..end]).map_or(f64::NAN, |magnitude| sign * magnitude)
}
