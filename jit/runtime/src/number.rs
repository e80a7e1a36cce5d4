//! Numbers to text and back.

use hotstep_heap::Tracer;
use hotstep_layout::exact_int32;

use crate::{JsString, Units, Vm, is_white_space};

const CACHED_STRINGS: usize = 512;

/// The strings of recently converted numbers, by the number's bits. It is a root, so what it holds does not depend
/// on collections.
pub(crate) struct NumberStrings(Box<[(u64, Option<JsString>); CACHED_STRINGS]>);

impl Default for NumberStrings {
    fn default() -> NumberStrings {
        NumberStrings(Box::new([(0, None); CACHED_STRINGS]))
    }
}

impl NumberStrings {
    pub fn trace(&self, tracer: &mut Tracer) {
        for string in self.0.iter().filter_map(|entry| entry.1) {
            tracer.value(string.value());
        }
    }
}

impl Vm {
    /// <https://tc39.es/ecma262/#sec-numeric-types-number-tostring>, in base 10.
    pub fn number_to_string(&mut self, n: f64) -> JsString {
        if let Some(whole) = exact_int32(n) {
            return self.int32_to_string(whole);
        }
        self.cached_string(n, n.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40)
    }

    #[inline]
    pub fn int32_to_string(&mut self, n: i32) -> JsString {
        self.cached_string(n.into(), n as u64)
    }

    #[inline]
    fn cached_string(&mut self, n: f64, hash: u64) -> JsString {
        let slot = hash as usize % CACHED_STRINGS;
        if let (bits, Some(string)) = self.number_strings.0[slot]
            && bits == n.to_bits()
        {
            return string;
        }
        self.format_and_cache(n, slot)
    }

    #[inline(never)]
    fn format_and_cache(&mut self, n: f64, slot: usize) -> JsString {
        let string = with_number_text(n, |text| self.string_from_units(Units::Latin1(text)));
        self.number_strings.0[slot] = (n.to_bits(), Some(string));
        string
    }
}

/// Calls `use_text` with what `String(n)` gives.
#[inline]
pub(crate) fn with_number_text<R>(n: f64, use_text: impl FnOnce(&[u8]) -> R) -> R {
    let (mut digits, mut buffer) = ([0; 11], ryu_js::Buffer::new());
    use_text(match exact_int32(n) {
        Some(whole) => format_int32(whole, &mut digits),
        None => buffer.format(n).as_bytes(),
    })
}

fn format_int32(n: i32, buffer: &mut [u8; 11]) -> &[u8] {
    let mut start = buffer.len();
    let mut rest = n.unsigned_abs();
    loop {
        start -= 1;
        buffer[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
        if rest == 0 {
            break;
        }
    }
    if n < 0 {
        start -= 1;
        buffer[start] = b'-';
    }
    &buffer[start..]
}

/// What `String(n)` gives.
pub fn format_number(n: f64) -> String {
    ryu_js::Buffer::new().format(n).to_owned()
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn string_to_number(units: Units) -> f64 {
    if let Some(index) = units.array_index() {
        return index.into();
    }
    let Some(start) = units.iter().position(|unit| !is_white_space(unit)) else {
        return 0.0;
    };
    let end = units
        .iter()
        .rposition(|unit| !is_white_space(unit))
        .map_or(start, |last| last + 1);
    match units.slice(start..end) {
        Units::Latin1(text) => parse_literal(text),
        wide => parse_literal(wide.to_string_lossy().as_bytes()),
    }
    .unwrap_or(f64::NAN)
}

fn parse_literal(text: &[u8]) -> Option<f64> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => parse_binary_radix(digits, 4),
        [b'0', b'o' | b'O', digits @ ..] => parse_binary_radix(digits, 3),
        [b'0', b'b' | b'B', digits @ ..] => parse_binary_radix(digits, 1),
        b"Infinity" | b"+Infinity" => Some(f64::INFINITY),
        b"-Infinity" => Some(f64::NEG_INFINITY),
        // Rust would also accept `inf` and `nan`.
        _ if text
            .iter()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E')) =>
        {
            std::str::from_utf8(text).ok()?.parse().ok()
        }
        _ => None,
    }
}

/// The correctly rounded value of ASCII `digits` in base 2^`bits_per_digit`; none if there are none or one is wrong.
pub fn parse_binary_radix(digits: &[u8], bits_per_digit: u32) -> Option<f64> {
    let mut leading = 0_u64;
    let mut scale = 1.0;
    for &digit in digits {
        let digit = u64::from(char::from(digit).to_digit(1 << bits_per_digit)?);
        if leading.leading_zeros() >= bits_per_digit {
            leading = leading << bits_per_digit | digit;
        } else {
            // The digits that do not fit only decide a tie.
            leading |= u64::from(digit != 0);
            scale *= f64::from(1 << bits_per_digit);
        }
    }
    (!digits.is_empty()).then_some(leading as f64 * scale)
}
