//! The keys of a `for-in`. Where the shape decides them, they are listed once and shared until a prototype changes.

use hotstep_layout::Value;

use crate::shape::Storage;
use crate::{JsObject, JsResult, Tuple, ValueExt, Vm};

impl Vm {
    /// The strings that `for (key in value)` visits, unless they are deleted on the way.
    pub fn for_in_keys(&mut self, value: Value) -> JsResult<Tuple> {
        if value.is_nullish() {
            return Ok(Tuple::new(self, &[]));
        }
        let object = self.to_object(value)?;
        let is_cacheable = self.shape_decides_keys(object);
        if is_cacheable
            && let Some((keys, changes)) = object.layout(self).enumeration
            && changes == self.watches.prototype_changes
        {
            return Ok(keys);
        }
        let mut strings = self.list();
        let mut next = Some(object);
        while let Some(holder) = next {
            for &key in holder.list_keys(self, true).iter() {
                let mut nearer = object;
                while nearer != holder && nearer.own(self, key).is_none() {
                    nearer = nearer.prototype(self).expect("the holder is in the chain");
                }
                if nearer == holder {
                    strings.push(key.to_js_string(self).value());
                }
            }
            next = holder.prototype(self);
        }
        let keys = Tuple::new(self, &strings);
        if is_cacheable {
            self.shapes
                .cache_enumeration(object.shape(), keys, self.watches.prototype_changes);
        }
        Ok(keys)
    }

    fn shape_decides_keys(&self, object: JsObject) -> bool {
        object.traits(self).storage == Storage::Slots
            && !object.may_have_elements(self)
            && !self.has_indexed_prototypes()
    }

    /// Whether a `for-in` over `value` should still visit `key`, one of `keys`, which [`Vm::for_in_keys`] gave.
    #[inline]
    pub fn for_in_has(&mut self, value: Value, keys: Tuple, key: Value) -> JsResult<bool> {
        let Some(object) = value.as_object() else {
            return Ok(true);
        };
        if object.layout(self).enumeration == Some((keys, self.watches.prototype_changes)) {
            return Ok(true);
        }
        let key = self.to_property_key(key)?;
        object.has_property(self, key)
    }
}
