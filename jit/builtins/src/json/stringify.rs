//! Values to JSON text.

use std::fmt::Write;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, JsObject, JsResult, JsString, PropertyKey, Rooted, StringBuilder, Throw, Units, Value,
    ValueExt, Vm,
};
use rustc_hash::FxHashSet;

use crate::array::walk::Walk;

use super::{RAW_TEXT, root_holder};
use crate::string::code_point_at;

pub const CIRCULAR: &str = "Converting circular structure to JSON";
const MAX_GAP: usize = 10;

#[derive(Default)]
struct Writer<'a> {
    text: StringBuilder,
    replacer: Option<Value>,
    allowed_keys: Option<&'a [PropertyKey]>,
    gap: Vec<u16>,
    /// The objects that are being written, each with its key. The frames that write them keep them alive.
    open: Vec<(JsObject, PropertyKey)>,
}

pub fn stringify(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let is_list = vm.is_array(args.get(1))?;
    let list = args.get(1).as_object().filter(|_| is_list);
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
        inner => Ok(inner.filter(|inner| !inner.is_symbol()).unwrap_or(value)),
    }
}

fn allowed_keys(vm: &mut Vm, list: JsObject) -> JsResult<Rooted<PropertyKey>> {
    let (mut keys, mut seen) = (vm.list(), FxHashSet::default());
    let mut walk = Walk::over(list, 0..vm.length_of(list)?, false);
    while let Some([position]) = walk.next(vm) {
        let key = vm.integer_key(position);
        let item = list.get(vm, key)?;
        let inner = wrapped(item).unwrap_or(item);
        if inner.is_number() || inner.is_string() {
            keys.extend(Some(vm.to_string(item)?.to_key(vm)).filter(|&key| seen.insert(key)));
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
        self.text.reserve(256);
        let holder = root_holder(vm, value);
        let Some(value) = self.member(vm, holder, vm.names.empty)? else {
            return Ok(Value::UNDEFINED);
        };
        self.value(vm, vm.names.empty, value)?;
        Ok(self.text.finish(vm)?.value())
    }

    #[inline(always)]
    fn put(&mut self, byte: u8) {
        self.text.push_unit(byte.into());
    }

    /// What stands for a property in the text, unless it is left out.
    #[inline(always)]
    fn member(&self, vm: &mut Vm, holder: JsObject, key: PropertyKey) -> JsResult<Option<Value>> {
        let value = self.converted_member(vm, holder, key)?;
        Ok((!value.is_undefined() && !value.is_callable() && !value.is_symbol()).then_some(value))
    }

    #[inline(always)]
    fn converted_member(&self, vm: &mut Vm, holder: JsObject, key: PropertyKey) -> JsResult<Value> {
        let mut value = holder.get(vm, key)?;
        if value.is_object() || value.is_bigint() {
            let to_json = vm.get_property(value, vm.names.to_json)?;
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

    fn value(&mut self, vm: &mut Vm, key: PropertyKey, value: Value) -> JsResult<()> {
        if let Some(raw) = value.as_kind(CellKind::RawJson) {
            let key = vm.key(RAW_TEXT);
            let text = raw.get(vm, key)?.as_string().expect("it is frozen");
            self.text.push_string(vm, text);
        } else if let Some(object) = value.as_object() {
            return self.object(vm, key, object);
        } else if value.is_bigint() {
            return Err(vm.type_error("Do not know how to serialize a BigInt"));
        } else if let Some(string) = value.as_string() {
            self.quote(string.units(vm));
        } else if let Some(n) = value.as_number() {
            match n.is_finite() {
                true => self.text.push_number(n),
                false => self.text.push_str("null"),
            }
        } else {
            let text = vm.to_string(value)?;
            self.text.push_string(vm, text);
        }
        Ok(())
    }

    fn quote(&mut self, mut rest: Units) {
        self.put(b'"');
        let is_special = |unit: u16| matches!(unit, ..0x20 | 0x22 | 0x5C | 0xD800..0xE000);
        let next_special = |units: Units| match units {
            Units::Latin1(bytes) => bytes.iter().position(|&byte| is_special(byte.into())),
            Units::Wide(units) => units.iter().position(|&unit| is_special(unit)),
        };
        while let Some(at) = next_special(rest) {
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
    #[inline(always)]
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

    /// `key` leads back to the open object at `start`. Of a long way there, V8 names only the first and last steps.
    #[cold]
    fn circular(&self, vm: &mut Vm, start: usize, key: PropertyKey) -> Throw {
        let step = |key: PropertyKey| match key.as_index() {
            Some(index) => format!("index {index}"),
            None => format!("property '{key}'"),
        };
        let (mut message, circle) = (CIRCULAR.to_owned(), &self.open[start..]);
        for (position, &(object, key)) in circle.iter().enumerate() {
            let name = vm
                .constructor_name(object)
                .map_or("Object".to_owned(), |name| name.to_string());
            let object = format!("object with constructor '{name}'");
            if position == 0 {
                message += &format!("\n    --> starting at {object}");
            } else if position <= 2 || position + 1 == circle.len() {
                message += &format!("\n    |     {} -> {object}", step(key));
            } else if position == 3 {
                message += "\n    |     ...";
            }
        }
        vm.type_error(format!(
            "{message}\n    --- {} closes the circle",
            step(key)
        ))
    }

    fn object(&mut self, vm: &mut Vm, key: PropertyKey, object: JsObject) -> JsResult<()> {
        vm.check_stack()?;
        if let Some(start) = self.open.iter().position(|&(open, _)| open == object) {
            return Err(self.circular(vm, start, key));
        }
        self.open.push((object, key));
        let is_array = vm.is_array(object.value())?;
        self.put(if is_array { b'[' } else { b'{' });
        let start = self.text.len();
        if is_array {
            for position in 0..vm.length_of(object)? {
                self.separate(vm, start)?;
                let key = vm.integer_key(position);
                let element = self.member(vm, object, key)?;
                self.value(vm, key, element.unwrap_or(Value::NULL))?;
            }
        } else if let Some(keys) = self.allowed_keys {
            self.properties(vm, object, keys)?;
        } else {
            let keys = object.enumerable_own_keys(vm)?;
            self.properties(vm, object, &keys)?;
        }
        self.open.pop();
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
            self.value(vm, key, value)?;
        }
        Ok(())
    }
}
