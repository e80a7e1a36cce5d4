//! Values to JSON text.

use std::fmt::Write;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, JsObject, JsResult, JsString, PropertyKey, Rooted, StringBuilder, Units, Value, ValueExt,
    Vm,
};
use rustc_hash::FxHashSet;

use super::root_holder;
use crate::string::code_point_at;

pub const CIRCULAR: &str = "Converting circular structure to JSON";
const MAX_GAP: usize = 10;

#[derive(Default)]
struct Writer<'a> {
    text: StringBuilder,
    replacer: Option<Value>,
    allowed_keys: Option<&'a [PropertyKey]>,
    gap: Vec<u16>,
    /// The objects that are being written. The frames that write them keep them alive.
    open: FxHashSet<JsObject>,
}

pub fn stringify(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let list = args.get(1).as_kind(CellKind::Array);
    let allowed_keys = list.map(|list| allowed_keys(vm, list)).transpose()?;
    let writer = Writer {
        replacer: Some(args.get(1)).filter(|replacer| replacer.is_callable()),
        allowed_keys: allowed_keys.as_deref(),
        gap: gap(vm, args.get(2))?,
        ..Writer::default()
    };
    writer.finish(vm, args.get(0))
}

/// The text, or `undefined`.
pub fn stringify_value(vm: &mut Vm, value: Value) -> JsResult<Value> {
    Writer::default().finish(vm, value)
}

fn wrapped(value: Value) -> Option<Value> {
    value.as_object()?.wrapped()
}

/// A boxed number or string converts by its methods.
fn unwrap(vm: &mut Vm, value: Value) -> JsResult<Value> {
    match wrapped(value) {
        Some(inner) if inner.is_number() => vm.to_number(value).map(Value::number),
        Some(inner) if inner.is_string() => vm.to_string(value).map(JsString::value),
        inner => Ok(inner.unwrap_or(value)),
    }
}

fn allowed_keys(vm: &mut Vm, list: JsObject) -> JsResult<Rooted<PropertyKey>> {
    let (mut keys, mut seen) = (vm.list(), FxHashSet::default());
    for index in 0..list.array_length(vm) {
        let item = list.get_index(vm, index)?;
        let inner = wrapped(item).unwrap_or(item);
        if inner.is_number() || inner.is_string() {
            keys.extend(Some(vm.to_property_key(item)?).filter(|&key| seen.insert(key)));
        }
    }
    Ok(keys)
}

fn gap(vm: &mut Vm, space: Value) -> JsResult<Vec<u16>> {
    let space = unwrap(vm, space)?;
    Ok(match space.as_string() {
        Some(text) => text.units(vm).iter().take(MAX_GAP).collect(),
        None => vec![b' '.into(); (space.as_number().unwrap_or(0.0) as usize).min(MAX_GAP)],
    })
}

impl Writer<'_> {
    fn finish(mut self, vm: &mut Vm, value: Value) -> JsResult<Value> {
        let holder = root_holder(vm, value);
        let Some(value) = self.member(vm, holder, vm.names.empty)? else {
            return Ok(Value::UNDEFINED);
        };
        self.value(vm, value)?;
        Ok(self.text.finish(vm)?.value())
    }

    fn put(&mut self, byte: u8) {
        self.text.push_unit(byte.into());
    }

    /// What stands for a property in the text, unless it is left out.
    fn member(&self, vm: &mut Vm, holder: JsObject, key: PropertyKey) -> JsResult<Option<Value>> {
        let value = self.converted_member(vm, holder, key)?;
        Ok((!value.is_undefined() && !value.is_callable()).then_some(value))
    }

    fn converted_member(&self, vm: &mut Vm, holder: JsObject, key: PropertyKey) -> JsResult<Value> {
        let mut value = holder.get(vm, key)?;
        if let Some(object) = value.as_object() {
            let to_json = object.get(vm, vm.names.to_json)?;
            if to_json.is_callable() {
                let name = key.to_js_string(vm);
                value = vm.call(to_json, value, &[name.value()])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = key.to_js_string(vm);
            value = vm.call(replacer, holder.value(), &[name.value(), value])?;
        }
        unwrap(vm, value)
    }

    fn value(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        if let Some(object) = value.as_object() {
            return self.object(vm, object);
        }
        if let Some(string) = value.as_string() {
            self.quote(string.units(vm));
        } else if value.as_number().is_some_and(|n| !n.is_finite()) {
            self.text.push_str("null");
        } else {
            let text = vm.to_string(value)?;
            self.text.push_string(vm, text);
        }
        Ok(())
    }

    fn quote(&mut self, mut rest: Units) {
        self.put(b'"');
        let is_special = |unit: u16| matches!(unit, ..0x20 | 0x22 | 0x5C | 0xD800..0xE000);
        while let Some(at) = rest.iter().position(is_special) {
            let is_pair = code_point_at(rest, at) > 0xFFFF;
            let next = at + 1 + usize::from(is_pair);
            self.text
                .push_units(rest.slice(0..if is_pair { next } else { at }));
            match rest.at(at) {
                _ if is_pair => {}
                0x08 => self.text.push_str("\\b"),
                0x09 => self.text.push_str("\\t"),
                0x0A => self.text.push_str("\\n"),
                0x0C => self.text.push_str("\\f"),
                0x0D => self.text.push_str("\\r"),
                0x22 => self.text.push_str("\\\""),
                0x5C => self.text.push_str("\\\\"),
                unit => _ = write!(self.text, "\\u{unit:04x}"),
            }
            rest = rest.slice(next..rest.len());
        }
        self.text.push_units(rest);
        self.put(b'"');
    }

    fn new_line(&mut self) {
        if !self.gap.is_empty() {
            self.put(b'\n');
            for _ in 0..self.open.len() {
                self.text.push_units(Units::Wide(&self.gap));
            }
        }
    }

    /// Writes what comes before a member of the container whose text so far ends at `start`.
    fn separate(&mut self, vm: &mut Vm, start: usize) -> JsResult<()> {
        if self.text.len() > start {
            self.put(b',');
        }
        self.new_line();
        vm.check_string_length(if self.text.is_too_long() {
            usize::MAX
        } else {
            0
        })
    }

    fn object(&mut self, vm: &mut Vm, object: JsObject) -> JsResult<()> {
        vm.check_stack()?;
        if !self.open.insert(object) {
            return Err(vm.type_error(CIRCULAR));
        }
        let is_array = object.kind() == CellKind::Array;
        self.put(if is_array { b'[' } else { b'{' });
        let start = self.text.len();
        if is_array {
            for index in 0..object.array_length(vm) {
                self.separate(vm, start)?;
                let element = self.member(vm, object, PropertyKey::index(index))?;
                self.value(vm, element.unwrap_or(Value::NULL))?;
            }
        } else if let Some(keys) = self.allowed_keys {
            self.properties(vm, object, keys)?;
        } else {
            let keys = object.enumerable_own_keys(vm)?;
            self.properties(vm, object, &keys)?;
        }
        self.open.remove(&object);
        if self.text.len() > start {
            self.new_line();
        }
        self.put(if is_array { b']' } else { b'}' });
        Ok(())
    }

    fn properties(&mut self, vm: &mut Vm, object: JsObject, keys: &[PropertyKey]) -> JsResult<()> {
        let start = self.text.len();
        for &key in keys {
            let Some(value) = self.member(vm, object, key)? else {
                continue;
            };
            self.separate(vm, start)?;
            self.quote(key.to_js_string(vm).units(vm));
            self.put(b':');
            if !self.gap.is_empty() {
                self.put(b' ');
            }
            self.value(vm, value)?;
        }
        Ok(())
    }
}
