//! The operators that do more than convert their operands to numbers.

use std::cmp::Ordering;

use hotstep_layout::Value;

use crate::{Hint, JsBigInt, JsObject, JsResult, JsString, Original, ValueExt, Vm};

#[derive(Clone, Copy, Debug)]
pub enum Numerics {
    Numbers(f64, f64),
    BigInts(JsBigInt, JsBigInt),
}

impl Vm {
    /// `left + right`
    pub fn add(&mut self, left: Value, right: Value) -> JsResult<Value> {
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(left.concat(self, right)?.value());
        }
        let left = self.to_primitive(left, Hint::Default)?;
        let right = self.to_primitive(right, Hint::Default)?;
        if left.is_string() || right.is_string() {
            let left = self.to_string(left)?;
            let right = self.to_string(right)?;
            return Ok(left.concat(self, right)?.value());
        }
        Ok(match self.to_numerics(left, right)? {
            Numerics::Numbers(x, y) => Value::number(x + y),
            Numerics::BigInts(x, y) => x.add(self, y)?.value(),
        })
    }

    /// The operands of an arithmetic operator, which must be of one type.
    #[inline]
    #[allow(clippy::wrong_self_convention)]
    pub fn to_numerics(&mut self, left: Value, right: Value) -> JsResult<Numerics> {
        let (left, right) = (self.to_numeric(left)?, self.to_numeric(right)?);
        let numbers = left.as_number().zip(right.as_number());
        let bigints = || Some(Numerics::BigInts(left.as_bigint()?, right.as_bigint()?));
        numbers
            .map(|(x, y)| Numerics::Numbers(x, y))
            .or_else(bigints)
            .ok_or_else(|| {
                self.type_error("Cannot mix BigInt and other types, use explicit conversions")
            })
    }

    /// `left === right`
    #[inline]
    pub fn strict_equals(&mut self, left: Value, right: Value) -> bool {
        if let Some(left) = left.as_number() {
            return right.as_number() == Some(left);
        }
        left == right
            || left
                .as_string()
                .zip(right.as_string())
                .is_some_and(|(left, right)| left.equals(self, right))
            || left
                .as_bigint()
                .is_some_and(|left| Some(left) == right.as_bigint())
    }

    /// <https://tc39.es/ecma262/#sec-samevalue>
    pub fn same_value(&mut self, left: Value, right: Value) -> bool {
        match (left.as_number(), right.as_number()) {
            (Some(left), Some(right)) => Value::double(left) == Value::double(right),
            _ => self.strict_equals(left, right),
        }
    }

    /// <https://tc39.es/ecma262/#sec-samevaluezero>
    pub fn same_value_zero(&mut self, left: Value, right: Value) -> bool {
        self.strict_equals(left, right)
            || [left, right]
                .iter()
                .all(|value| value.as_number().is_some_and(f64::is_nan))
    }

    /// `left == right`
    pub fn loose_equals(&mut self, left: Value, right: Value) -> JsResult<bool> {
        if left.is_nullish() || right.is_nullish() {
            return Ok(left.is_nullish() && right.is_nullish());
        }
        if left.is_object() && right.is_object() {
            return Ok(left == right);
        }
        let left = self.to_primitive(left, Hint::Default)?;
        let right = self.to_primitive(right, Hint::Default)?;
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(left.equals(self, right));
        }
        if left.is_symbol() || right.is_symbol() {
            return Ok(left == right);
        }
        Ok(!left.is_nullish()
            && !right.is_nullish()
            && self.compare_numerically(left, right)? == Some(Ordering::Equal))
    }

    /// The order behind `<`, `<=`, `>` and `>=`; none if an operand is NaN. `left` is converted first.
    pub fn compare(&mut self, left: Value, right: Value) -> JsResult<Option<Ordering>> {
        let left = self.to_primitive(left, Hint::Number)?;
        let right = self.to_primitive(right, Hint::Number)?;
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(Some(left.units(self).cmp(&right.units(self))));
        }
        self.compare_numerically(left, right)
    }

    /// Of two primitives that are not both strings.
    fn compare_numerically(&mut self, left: Value, right: Value) -> JsResult<Option<Ordering>> {
        Ok(match (left.as_bigint(), right.as_bigint()) {
            (None, None) => self.to_number(left)?.partial_cmp(&self.to_number(right)?),
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            (Some(left), None) => match right.as_string() {
                Some(text) => JsBigInt::parse(self, text)?.map(|right| left.cmp(&right)),
                None => left.compare_with_number(self.to_number(right)?),
            },
            (None, Some(_)) => self
                .compare_numerically(right, left)?
                .map(Ordering::reverse),
        })
    }

    /// `typeof value`, as an atom.
    pub fn type_of(&self, value: Value) -> JsString {
        let name = match value {
            Value::UNDEFINED => self.names.undefined,
            Value::TRUE | Value::FALSE => self.names.boolean,
            _ if value.is_number() => self.names.number,
            _ if value.is_string() => self.names.string,
            _ if value.is_callable() => self.names.function,
            _ if value.is_symbol() => self.names.symbol,
            _ if value.is_bigint() => self.names.bigint,
            _ => self.names.object,
        };
        name.atom()
    }

    /// `value instanceof target`
    pub fn instance_of(&mut self, value: Value, target: Value) -> JsResult<bool> {
        let Some(object) = target.as_object() else {
            return Err(self.type_error("Right-hand side of 'instanceof' is not an object"));
        };
        match self.get_method(target, self.symbols.has_instance)? {
            Some(method) if method.value() != self.original(Original::HasInstance) => {
                Ok(self.call(method.value(), target, &[value])?.to_boolean())
            }
            None if !target.is_callable() => {
                Err(self.type_error("Right-hand side of 'instanceof' is not callable"))
            }
            _ => self.ordinary_has_instance(object.value(), value),
        }
    }

    /// <https://tc39.es/ecma262/#sec-ordinaryhasinstance>
    pub fn ordinary_has_instance(&mut self, target: Value, value: Value) -> JsResult<bool> {
        let Some(function) = target.as_function() else {
            return Ok(false);
        };
        if let Some(target) = function.bound_target() {
            self.check_stack()?;
            return self.instance_of(value, target.value());
        }
        let Some(object) = value.as_object() else {
            return Ok(false);
        };
        let prototype = function.get(self, self.names.prototype)?;
        match prototype.as_object() {
            Some(prototype) => self.inherits_from(object, prototype),
            None => {
                let prototype = self.describe(prototype);
                Err(self.type_error(format!(
                    "Function has non-object prototype '{prototype}' in instanceof check"
                )))
            }
        }
    }

    /// Whether `prototype` is in the chain above `object`.
    #[inline]
    pub fn inherits_from(&mut self, mut object: JsObject, prototype: JsObject) -> JsResult<bool> {
        let mut proxies = 0;
        while let Some(parent) = self.next_in_chain(object, &mut proxies)? {
            if parent == prototype {
                return Ok(true);
            }
            object = parent;
        }
        Ok(false)
    }

    /// One step up a chain of prototypes, which proxies can make endless. `proxies` counts those passed so far.
    #[inline]
    pub fn next_in_chain(
        &mut self,
        object: JsObject,
        proxies: &mut u32,
    ) -> JsResult<Option<JsObject>> {
        /// As in V8.
        const MAX_PROXIES: u32 = 100 * 1024;
        *proxies += u32::from(object.is_proxy());
        if *proxies > MAX_PROXIES {
            return Err(self.stack_overflow());
        }
        object.get_prototype_of(self)
    }

    /// `key in target`
    pub fn has_in(&mut self, key: Value, target: Value) -> JsResult<bool> {
        let Some(object) = target.as_object() else {
            let (key, target) = (self.describe(key), self.describe(target));
            return Err(self.type_error(format!(
                "Cannot use 'in' operator to search for '{key}' in {target}"
            )));
        };
        if let Some((items, index)) = object.dense_elements(self).zip(key.as_int32())
            && items
                .get(index as usize)
                .is_some_and(|item| !item.get().is_empty())
        {
            return Ok(true);
        }
        let key = self.to_property_key(key)?;
        object.has_property(self, key)
    }
}
