//! Looking inside a value for a tool. Nothing here runs a getter, a proxy's trap or any other code of the script.

use std::ops::Range;

use hotstep_layout::{CellKind, Value};
use hotstep_runtime::{JsObject, OrderedTable, Property, PropertyKey, TypedArray, ValueExt};

use crate::Inspector;

/// Something inside an object. Its value stays alive as long as the inspector.
pub struct Member {
    pub name: String,
    /// Whether `object[name]` reads it, as it does not a symbol's, a private field or an entry of a `Map`.
    pub is_property: bool,
    /// Or why there is none.
    pub value: Result<Value, &'static str>,
}

fn value_of(property: Property) -> Result<Value, &'static str> {
    property.value().ok_or("an accessor")
}

impl Inspector<'_> {
    /// The length of an array, be it typed or not.
    pub fn item_count(&self, value: Value) -> Option<u32> {
        let typed = TypedArray::from_value(self.vm, value).map(|array| array.len() as u32);
        typed.or_else(|| Some(value.as_kind(CellKind::Array)?.array_length(self.vm)))
    }

    /// Those of an array's items in this range that are no holes.
    pub fn items(&mut self, array: JsObject, range: Range<u32>) -> Vec<Member> {
        let end = range.end.min(self.item_count(array.value()).unwrap_or(0));
        let mut items = Vec::new();
        for index in range.start..end {
            let key = self.vm.integer_key(index.into());
            if let Some(property) = array.own(self.vm, key) {
                items.push(self.member(index.to_string(), true, value_of(property)));
            }
        }
        items
    }

    /// All but an array's items: at most `limit` properties, as many entries, then what the specification calls slots.
    pub fn members(&mut self, object: JsObject, limit: usize) -> Vec<Member> {
        if let Some(proxy) = object.as_proxy() {
            let parts = [
                ("[[Target]]", proxy.target()),
                ("[[Handler]]", proxy.handler()),
            ];
            let parts = parts
                .map(|(name, part)| (name.to_owned(), part.map(JsObject::value).ok_or("revoked")));
            return parts
                .map(|(name, part)| self.member(name, false, part))
                .into();
        }
        let (keys, mut members) = (self.named_keys(object), Vec::new());
        if object.has_lazy_properties(self.vm) {
            let (template, name) = (object.template(), self.vm.string(&object.template().name));
            members.push(self.member("length".to_owned(), true, Ok(template.length.into())));
            members.push(self.member("name".to_owned(), true, Ok(name.value())));
        }
        for &key in keys.iter().take(limit) {
            if let Some(property) = object.own(self.vm, key) {
                members.push(self.member(key.to_string(), !key.is_symbol(), value_of(property)));
            }
        }
        let table = OrderedTable::from_value(object.value());
        for (index, (key, value)) in table
            .iter()
            .flat_map(|table| table.entries())
            .take(limit)
            .enumerate()
        {
            members.push(self.member(format!("[[Key {index}]]"), false, Ok(key)));
            if object.kind() == CellKind::Map {
                members.push(self.member(format!("[[Value {index}]]"), false, Ok(value)));
            }
        }
        if keys.len().max(table.map_or(0, OrderedTable::len)) > limit {
            members.push(self.member("…".to_owned(), false, Err("there are more")));
        }
        let prototype = object
            .prototype(self.vm)
            .map_or(Value::NULL, JsObject::value);
        members.push(self.member("[[Prototype]]".to_owned(), false, Ok(prototype)));
        members
    }

    fn named_keys(&mut self, object: JsObject) -> hotstep_runtime::Rooted<PropertyKey> {
        let mut keys = match self.item_count(object.value()) {
            // Listing them would make them, and so change its shape.
            _ if object.has_lazy_properties(self.vm) => self.vm.list(),
            Some(_) => object.enumerable_names(self.vm),
            None => object.own_keys(self.vm).expect("only a proxy can refuse"),
        };
        if object.kind() == CellKind::Array {
            keys.push(self.vm.names.length);
        }
        let all = self
            .vm
            .shape_properties(object.shape())
            .into_iter()
            .map(|(key, _)| key);
        keys.extend(all.filter(|key| key.is_private() && key.to_string().starts_with('#')));
        keys
    }

    fn member(
        &mut self,
        name: String,
        is_property: bool,
        value: Result<Value, &'static str>,
    ) -> Member {
        self.handed_out.extend(value.ok());
        Member {
            name,
            is_property,
            value,
        }
    }
}
