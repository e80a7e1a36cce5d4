//! The operators that read, write and delete a property of any value: what runs when no inline cache applies.

use hotstep_layout::{ElementsKind, Value};

use crate::{JsResult, PropertyKey, Refusal, Throw, TypedArray, ValueExt, Vm};

impl Vm {
    /// `base.key`
    #[inline]
    pub fn get_property(&mut self, base: Value, key: PropertyKey) -> JsResult<Value> {
        match base.as_object() {
            Some(object) => object.get(self, key),
            None => self.get_from_primitive(base, key),
        }
    }

    fn get_from_primitive(&mut self, base: Value, key: PropertyKey) -> JsResult<Value> {
        if let Some(own) = self.string_property(base, key) {
            return Ok(own);
        }
        match self.primitive_prototype(base) {
            Some(prototype) => prototype.get_with_receiver(self, key, base),
            None => Err(self.nullish_base(base, &key.to_string(), false)),
        }
    }

    /// The length or a character, if `base` is a string and `key` names one.
    #[inline]
    fn string_property(&mut self, base: Value, key: PropertyKey) -> Option<Value> {
        let string = base.as_string()?;
        if key == self.names.length {
            return Some(Value::int32(string.len() as i32));
        }
        let index = key.as_index()?;
        let unit = string.units(self).get(index as usize)?;
        Some(self.string_from_unit(unit).value())
    }

    /// `base[key]`
    pub fn get_element(&mut self, base: Value, key: Value) -> JsResult<Value> {
        if let (Some(object), Some(index @ 0..)) = (base.as_object(), key.as_int32()) {
            return match TypedArray::from_value(self, base) {
                Some(array) => Ok(array.get(self, index as usize).unwrap_or(Value::UNDEFINED)),
                None => object.get_index(self, index as u32),
            };
        }
        if base.is_nullish() {
            let key = self.describe(key);
            return Err(self.nullish_base(base, &key, false));
        }
        let key = self.to_property_key(key)?;
        self.get_property(base, key)
    }

    /// `base.key = value`
    #[inline]
    pub fn set_property(
        &mut self,
        base: Value,
        key: PropertyKey,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        self.assign(base, key, value, strict, false)
    }

    /// `base[key] = value`
    pub fn set_element(
        &mut self,
        base: Value,
        key: Value,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        if let (Some(object), Some(index @ 0..)) = (base.as_object(), key.as_int32()) {
            let index = index as usize;
            match object.elements_kind(self) {
                ElementsKind::Dense
                    if index <= object.dense().len()
                        && !self.has_indexed_prototypes()
                        && !object.has_frozen_dense(self) =>
                {
                    object.put_dense(self, index, value);
                    return Ok(());
                }
                ElementsKind::Typed(kind) => {
                    return TypedArray::new(object, kind).set(self, index, value);
                }
                _ => {}
            }
        }
        if base.is_nullish() {
            let key = self.describe(key);
            return Err(self.nullish_base(base, &key, true));
        }
        let key = self.to_property_key(key)?;
        self.assign(base, key, value, strict, true)
    }

    fn assign(
        &mut self,
        base: Value,
        key: PropertyKey,
        value: Value,
        strict: bool,
        is_computed: bool,
    ) -> JsResult<()> {
        let Some(holder) = base.as_object().or_else(|| self.primitive_prototype(base)) else {
            return Err(self.nullish_base(base, &key.to_string(), true));
        };
        let outcome = match self.string_property(base, key) {
            Some(_) => Err(Refusal::ReadOnly),
            None => holder.assign(self, key, value, base, is_computed)?,
        };
        match outcome {
            Err(refusal) if strict => Err(self.refused(refusal, base, key)),
            _ => Ok(()),
        }
    }

    /// `delete base[key]`
    pub fn delete_element(&mut self, base: Value, key: Value, strict: bool) -> JsResult<bool> {
        let object = self.to_object(base)?;
        let key = self.to_property_key(key)?;
        if strict {
            object.delete_or_throw(self, key).map(|()| true)
        } else {
            object.delete(self, key)
        }
    }

    #[cold]
    fn nullish_base(&mut self, base: Value, key: &str, is_store: bool) -> Throw {
        let (verb, doing) = if is_store {
            ("set", "setting")
        } else {
            ("read", "reading")
        };
        self.type_error(format!(
            "Cannot {verb} properties of {base:?} ({doing} '{key}')"
        ))
    }
}
