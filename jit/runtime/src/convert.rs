//! The specification's type conversions: <https://tc39.es/ecma262/#sec-type-conversion>.

use hotstep_layout::{Value, to_int32};

use crate::{JsObject, JsResult, JsString, PropertyKey, ValueExt, Vm, string_to_number};

/// 2^53 - 1, the longest that an array-like object can be.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

// These have the specification's names, and convert their argument, not the `Vm`.
#[allow(clippy::wrong_self_convention)]
impl Vm {
    #[inline]
    pub fn to_primitive(&mut self, value: Value, hint: Hint) -> JsResult<Value> {
        match value.as_object() {
            Some(object) => self.object_to_primitive(object, hint),
            None => Ok(value),
        }
    }

    fn object_to_primitive(&mut self, object: JsObject, hint: Hint) -> JsResult<Value> {
        let Some(method) = self.get_method(object.value(), self.symbols.to_primitive)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        let hint = match hint {
            Hint::Default => self.names.default,
            Hint::Number => self.names.number,
            Hint::String => self.names.string,
        };
        let result = self.call(method.value(), object.value(), &[hint.to_word()])?;
        if result.is_object() {
            return Err(self.type_error("Cannot convert object to primitive value"));
        }
        Ok(result)
    }

    /// <https://tc39.es/ecma262/#sec-ordinarytoprimitive>
    pub fn ordinary_to_primitive(&mut self, object: JsObject, hint: Hint) -> JsResult<Value> {
        let mut methods = [self.names.value_of, self.names.to_string];
        if hint == Hint::String {
            methods.reverse();
        }
        for name in methods {
            let method = object.get(self, name)?;
            if method.is_callable() {
                let result = self.call(method, object.value(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(self.type_error("Cannot convert object to primitive value"))
    }

    #[inline]
    pub fn to_number(&mut self, value: Value) -> JsResult<f64> {
        match value.as_number() {
            Some(n) => Ok(n),
            None => self.other_to_number(value),
        }
    }

    fn other_to_number(&mut self, value: Value) -> JsResult<f64> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        Ok(match primitive {
            Value::UNDEFINED => f64::NAN,
            Value::NULL | Value::FALSE => 0.0,
            Value::TRUE => 1.0,
            _ if primitive.is_bigint() => {
                return Err(self.type_error("Cannot convert a BigInt value to a number"));
            }
            _ if primitive.is_symbol() => {
                return Err(self.type_error("Cannot convert a Symbol value to a number"));
            }
            _ => match primitive.as_string() {
                Some(string) => string_to_number(string.units(self)),
                None => primitive.as_number().expect("a primitive of a known type"),
            },
        })
    }

    #[inline]
    pub fn to_int32(&mut self, value: Value) -> JsResult<i32> {
        match value.as_int32() {
            Some(n) => Ok(n),
            None => self.to_number(value).map(to_int32),
        }
    }

    #[inline]
    pub fn to_uint32(&mut self, value: Value) -> JsResult<u32> {
        Ok(self.to_int32(value)? as u32)
    }

    /// ToIntegerOrInfinity: never NaN or -0.
    #[inline]
    pub fn to_integer(&mut self, value: Value) -> JsResult<f64> {
        if let Some(n) = value.as_int32() {
            return Ok(n.into());
        }
        let n = self.to_number(value)?;
        Ok(if n.is_nan() { 0.0 } else { n.trunc() + 0.0 })
    }

    #[inline]
    pub fn to_length(&mut self, value: Value) -> JsResult<u64> {
        if let Some(n) = value.as_int32() {
            return Ok(n.max(0) as u64);
        }
        Ok((self.to_integer(value)? as u64).min(MAX_SAFE_INTEGER))
    }

    /// A position in `0..=length` that counts from the end if it is negative, as `slice` takes them.
    #[inline]
    pub fn to_relative_index(
        &mut self,
        value: Value,
        length: u64,
        if_undefined: u64,
    ) -> JsResult<u64> {
        if value.is_undefined() {
            return Ok(if_undefined);
        }
        match value.as_int32() {
            Some(position @ 0..) => return Ok(length.min(position as u64)),
            Some(position) => return Ok(length.saturating_add_signed(position.into())),
            None => {}
        }
        let position = self.to_integer(value)?;
        Ok(if position < 0.0 {
            length.saturating_sub(-position as u64)
        } else {
            length.min(position as u64)
        })
    }

    #[inline]
    pub fn to_string(&mut self, value: Value) -> JsResult<JsString> {
        match value.as_string() {
            Some(string) => Ok(string),
            None => self.other_to_string(value),
        }
    }

    fn other_to_string(&mut self, value: Value) -> JsResult<JsString> {
        if let Some(n) = value.as_int32() {
            return Ok(self.int32_to_string(n));
        }
        let primitive = self.to_primitive(value, Hint::String)?;
        Ok(match primitive {
            Value::UNDEFINED => self.names.undefined.atom(),
            Value::NULL => self.names.null.atom(),
            Value::FALSE => self.names.false_.atom(),
            Value::TRUE => self.names.true_.atom(),
            _ if primitive.is_symbol() => {
                return Err(self.type_error("Cannot convert a Symbol value to a string"));
            }
            _ => match (primitive.as_number(), primitive.as_bigint()) {
                (Some(n), _) => self.number_to_string(n),
                (_, Some(n)) => self.string(&n.to_string()),
                _ => primitive.as_string().expect("a primitive of a known type"),
            },
        })
    }

    #[inline]
    pub fn to_property_key(&mut self, value: Value) -> JsResult<PropertyKey> {
        match value.as_string() {
            Some(string) => Ok(string.to_key(self)),
            None => self.other_to_property_key(value),
        }
    }

    fn other_to_property_key(&mut self, value: Value) -> JsResult<PropertyKey> {
        match value.as_exact_int32() {
            Some(index @ 0..) => Ok(PropertyKey::index(index as u32)),
            _ => {
                let primitive = self.to_primitive(value, Hint::String)?;
                match primitive.as_symbol() {
                    Some(symbol) => Ok(symbol.key()),
                    None => Ok(self.to_string(primitive)?.to_key(self)),
                }
            }
        }
    }

    #[inline]
    pub fn to_object(&mut self, value: Value) -> JsResult<JsObject> {
        match value.as_object() {
            Some(object) => Ok(object),
            None => match self.primitive_prototype(value) {
                Some(prototype) => Ok(self.new_wrapper(value, prototype)),
                None => Err(self.type_error("Cannot convert undefined or null to object")),
            },
        }
    }

    /// What a sloppy function sees as `this`.
    #[inline]
    pub fn to_sloppy_this(&mut self, this: Value) -> JsObject {
        this.as_object()
            .unwrap_or_else(|| match self.primitive_prototype(this) {
                Some(prototype) => self.new_wrapper(this, prototype),
                None => self.global_object(),
            })
    }
}
