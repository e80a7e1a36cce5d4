//! Conversions to and from BigInts.

use dashu_int::{IBig, UBig};
use hotstep_layout::Value;

use super::JsBigInt;
use crate::{Class, Hint, JsResult, JsString, ValueExt, Vm, format_number, is_white_space};

pub(super) fn big_from_whole(n: f64) -> IBig {
    IBig::try_from(n).expect("the number is whole")
}

impl JsBigInt {
    /// The nearest number.
    pub fn to_f64(self) -> f64 {
        self.small()
            .map_or_else(|| self.to_big().to_f64().value(), |small| small as f64)
    }

    /// `radix` is from 2 to 36.
    pub fn to_string_in(self, radix: u8) -> String {
        self.to_big().in_radix(radix).to_string()
    }

    /// <https://tc39.es/ecma262/#sec-numbertobigint>
    pub fn from_number(vm: &mut Vm, n: f64) -> JsResult<JsBigInt> {
        if n.fract() != 0.0 {
            let n = format_number(n);
            return Err(vm.range_error(format!(
                "The number {n} cannot be converted to a BigInt because it is not an integer"
            )));
        }
        if n.abs() < i64::MAX as f64 {
            Ok(JsBigInt::from_i128(vm, (n as i64).into()))
        } else {
            JsBigInt::from_big(vm, &big_from_whole(n))
        }
    }

    /// <https://tc39.es/ecma262/#sec-stringtobigint>; none if it is no such text.
    pub fn parse(vm: &mut Vm, text: JsString) -> JsResult<Option<JsBigInt>> {
        let text = text.units(vm).to_string_lossy();
        let text = text.trim_matches(|c| u16::try_from(c).is_ok_and(is_white_space));
        let (is_negative, radix, digits) = match text.as_bytes() {
            [] => (false, 10, "0"),
            [b'0', b'x' | b'X', ..] => (false, 16, &text[2..]),
            [b'0', b'o' | b'O', ..] => (false, 8, &text[2..]),
            [b'0', b'b' | b'B', ..] => (false, 2, &text[2..]),
            [sign @ (b'+' | b'-'), ..] => (*sign == b'-', 10, &text[1..]),
            _ => (false, 10, text),
        };
        // The library would also take underscores and a second sign.
        let are_digits = digits.chars().all(|c| c.is_digit(radix));
        let magnitude = are_digits
            .then(|| UBig::from_str_radix(digits, radix).ok())
            .flatten();
        magnitude
            .map(|magnitude| {
                JsBigInt::from_big(vm, &IBig::from_parts(is_negative.into(), magnitude))
            })
            .transpose()
    }
}

// These have the specification's names, and convert their argument, not the `Vm`.
#[allow(clippy::wrong_self_convention)]
impl Vm {
    /// The value of a literal, from its decimal digits.
    pub fn bigint_from_digits(&mut self, digits: &str) -> Value {
        let magnitude = UBig::from_str_radix(digits, 10).expect("the parser checked them");
        JsBigInt::new(self, false, magnitude.as_words()).value()
    }

    /// A number or a BigInt.
    #[inline]
    pub fn to_numeric(&mut self, value: Value) -> JsResult<Value> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        if primitive.is_number() || primitive.is_bigint() {
            Ok(primitive)
        } else {
            self.to_number(primitive).map(Value::number)
        }
    }

    /// <https://tc39.es/ecma262/#sec-tobigint>
    #[inline]
    pub fn to_bigint(&mut self, value: Value) -> JsResult<JsBigInt> {
        value
            .as_bigint()
            .map_or_else(|| self.other_to_bigint(value), Ok)
    }

    fn other_to_bigint(&mut self, value: Value) -> JsResult<JsBigInt> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        let (converted, error) = match (primitive.as_boolean(), primitive.as_string()) {
            (Some(boolean), _) => return Ok(JsBigInt::from_i128(self, boolean.into())),
            (_, Some(text)) => (JsBigInt::parse(self, text)?, Class::SyntaxError),
            _ => (primitive.as_bigint(), Class::TypeError),
        };
        converted.ok_or_else(|| {
            let value = self.describe(primitive);
            self.throw_error(error, format!("Cannot convert {value} to a BigInt"))
        })
    }
}
