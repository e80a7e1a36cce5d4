//! The keys of a `for-in`. Where the shape decides them, they are listed once and shared until a prototype changes.

use hotstep_layout::Value;
use rustc_hash::FxHashSet;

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
        if self.reaches_proxy(object) {
            return self.for_in_keys_through_proxies(object);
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

    fn reaches_proxy(&self, object: JsObject) -> bool {
        std::iter::successors(Some(object), |object| object.prototype(self)).any(JsObject::is_proxy)
    }

    fn for_in_keys_through_proxies(&mut self, object: JsObject) -> JsResult<Tuple> {
        let (mut strings, mut kept_alive) = (self.list(), self.list());
        let (mut visited, mut proxies, mut next) = (FxHashSet::default(), 0, Some(object));
        while let Some(holder) = next {
            for &key in holder.own_keys(self)?.iter() {
                if key.is_symbol() || visited.contains(&key) {
                    continue;
                }
                if let Some(own) = holder.get_own_property(self, key)? {
                    visited.insert(key);
                    kept_alive.push(key);
                    if own.attributes.is_enumerable() {
                        strings.push(key.to_value(self));
                    }
                }
            }
            next = self.next_in_chain(holder, &mut proxies)?;
        }
        Ok(Tuple::new(self, &strings))
    }

    /// Whether a `for-in` over `value` can lose a key only in ways that [`Vm::removals`] counts.
    pub fn for_in_counts_removals(&self, value: Value) -> bool {
        value.as_object().is_none_or(|object| {
            !object.may_have_elements(self)
                && !self.has_indexed_prototypes()
                && !self.reaches_proxy(object)
        })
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
        // As in V8, no `has` trap runs.
        Ok(object.lookup(self, key).is_some() || self.reaches_proxy(object))
    }
}
