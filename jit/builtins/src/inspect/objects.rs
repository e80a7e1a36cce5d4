//! How each kind of object is shown: what stands before its brackets, and what between them besides its properties.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    ArrayBuffer, Class, JsObject, JsResult, OrderedTable, PropertyKey, Rooted, TypedArray, ValueExt,
};

use super::layout::Outline;
use super::names::Name;
use super::primitives::Style;
use super::{Compact, Inspector};
use crate::collections::{Remaining, remaining_entries};
use crate::date::Date;
use crate::promise::Promise;
use crate::regexp::RegExp;

/// About where node's stack ends. Each level copies the indented text of those inside it, which takes cubic time.
const MAX_DEPTH: usize = 1000;

/// What an object holds besides the properties that are shown by name.
pub enum Contents {
    Nothing,
    Elements(usize),
    Table(OrderedTable),
    Iterator(Remaining),
    Buffer(ArrayBuffer),
    DataView(TypedArray),
    Promise(Promise),
    WeakTable,
    /// Its exports are its properties.
    Namespace,
}

/// The name of an object's class, for when it has lost its prototype.
fn kind_name(object: JsObject) -> String {
    match object.kind() {
        kind @ (CellKind::Array
        | CellKind::Function
        | CellKind::Map
        | CellKind::Set
        | CellKind::Date
        | CellKind::Error) => format!("{kind:?}"),
        _ => "Object".to_owned(),
    }
}

impl Inspector<'_> {
    pub(super) fn object(&mut self, object: JsObject, level: i64) -> JsResult<String> {
        let name = self.name(object, level);
        let mut keys = self.keys(object);
        let inherited = self.inherited_keys(object);
        let (mut outline, contents, style) = self.outline(object, &name, &mut keys);
        let is_empty = match contents {
            Contents::Nothing => true,
            Contents::Elements(length) => {
                length == 0 && !(self.options.show_hidden && object.kind() == CellKind::TypedArray)
            }
            Contents::Table(table) => table.is_empty(),
            _ => false,
        };
        self.spend(&outline.base);
        if is_empty && keys.is_empty() && inherited.is_empty() {
            return Ok(match style {
                Some(style) => self.paint(style, outline.base),
                None if outline.is_list => outline.prefix + "[]",
                None if outline.base.is_empty() => outline.prefix + "{}",
                None => outline.base,
            });
        }
        let title = || name.prefix(&kind_name(object), "").trim_end().to_owned();
        if level > self.options.depth || self.mode.budget == 0 {
            return Ok(match name.constructor {
                _ if object.kind() == CellKind::RegExp => outline.base,
                Some(_) => self.paint(Style::SPECIAL, format!("[{}]", title())),
                None => self.paint(Style::SPECIAL, title()),
            });
        }
        let is_short = self.mode.runs_scripts && self.vm.check_stack().is_err();
        if is_short {
            self.vm.take_exception();
        }
        if is_short || self.open.len() >= MAX_DEPTH {
            let reason = "Inspection interrupted prematurely. Maximum call stack size exceeded.";
            return Ok(self.paint(Style::SPECIAL, format!("[{}: {reason}]", title())));
        }
        let level = level + 1;
        self.last_level = level;
        self.open.push(object);
        let filled = self.fill(object, contents, (&keys, &inherited), level, &mut outline);
        self.open.pop();
        filled?;
        if let Some(number) = self.reference_number(object) {
            let reference = self.paint(Style::SPECIAL, format!("<ref *{number}>"));
            match self.options.compact {
                Compact::Dense => outline.prefix = format!("{reference} {}", outline.prefix),
                _ if outline.base.is_empty() => outline.base = reference,
                _ => outline.base = format!("{reference} {}", outline.base),
            }
        }
        Ok(self.lay_out(outline, level))
    }

    fn fill(
        &mut self,
        object: JsObject,
        contents: Contents,
        (keys, inherited): (&[PropertyKey], &[PropertyKey]),
        level: i64,
        outline: &mut Outline,
    ) -> JsResult<()> {
        self.contents(object, contents, level, outline)?;
        let first_sorted = if outline.is_list {
            outline.members.len()
        } else {
            0
        };
        self.properties(object, keys, level, outline)?;
        for &key in inherited {
            if let Some(property) = object.lookup(self.vm, key) {
                let text = self.property(object, key, property, level, false)?;
                outline.members.push(self.paint(Style::INHERITED, text));
            }
        }
        if outline.is_list {
            outline.is_numeric = (0..outline.members.len()).all(|index| {
                let element = self.vm.peek(object, PropertyKey::index(index as u32));
                element.is_some_and(|element| element.is_number() || element.is_bigint())
            });
        }
        if self.options.sorted {
            self.sort(&mut outline.members[first_sorted..])?;
        }
        Ok(())
    }

    fn sort(&mut self, members: &mut [String]) -> JsResult<()> {
        let Some(comparator) = self.options.comparator else {
            members.sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
            return Ok(());
        };
        let array = self.vm.new_array_with_capacity(members.len());
        for member in members.iter() {
            let text = self.vm.string(member);
            array.dense_push(self.vm, text.value());
        }
        let key = self.vm.key("sort");
        let sort = self.vm.prototype(Class::Array).get(self.vm, key)?;
        self.vm.call(sort, array.value(), &[comparator.value()])?;
        for (index, member) in (0..).zip(members) {
            let text = array.get_index(self.vm, index)?;
            *member = self.vm.describe(text);
        }
        Ok(())
    }

    /// All but the members, and the style that the base has when it stands alone.
    fn outline(
        &mut self,
        object: JsObject,
        name: &Name,
        keys: &mut Rooted<PropertyKey>,
    ) -> (Outline, Contents, Option<Style>) {
        let (mut outline, value) = (Outline::default(), object.value());
        let mut style = None;
        if let Some((prefix, contents)) = self.container(object, name) {
            outline.prefix = prefix;
            outline.is_list = matches!(contents, Contents::Elements(_));
            return (outline, contents, None);
        } else if let Some(regexp) = RegExp::from_value(value) {
            let text = name.unusual_prefix("RegExp", "") + &regexp.text(self.vm);
            outline.base = self.paint(Style::REGEXP, text);
        } else if let Some(date) = Date::from_value(value) {
            let text = date.iso_text();
            outline.base =
                name.unusual_prefix("Date", "") + text.as_deref().unwrap_or("Invalid Date");
            style = Some(Style::DATE);
        } else if let Some(primitive) = object.wrapped() {
            let (text, own_style) = self.boxed(primitive, name);
            (outline.base, style) = (text, Some(own_style));
        } else if value.is_callable() {
            (outline.base, style) = (self.function(object, name), Some(Style::SPECIAL));
        } else if self.is_error(object) && !name.is("Object") {
            outline.base = self.error(object, name, keys);
        } else if object.kind() == CellKind::Arguments && name.is("Object") {
            outline.prefix = "[Arguments] ".to_owned();
        } else {
            outline.prefix = name.unusual_prefix("Object", "");
        }
        (outline, Contents::Nothing, style)
    }

    /// The prefix and the contents of an object that has any.
    fn container(&mut self, object: JsObject, name: &Name) -> Option<(String, Contents)> {
        let (value, kind) = (object.value(), object.kind());
        let prefix = |size: &str| name.prefix(&format!("{kind:?}"), size);
        let sized = |size: usize| format!("({size})");
        Some(match kind {
            CellKind::Array => {
                let length = object.array_length(self.vm) as usize;
                (
                    name.unusual_prefix("Array", &sized(length)),
                    Contents::Elements(length),
                )
            }
            CellKind::TypedArray => {
                let length = TypedArray::from_value(self.vm, value)?.len();
                (
                    name.prefix(&name.tag, &sized(length)),
                    Contents::Elements(length),
                )
            }
            CellKind::Map | CellKind::Set => {
                let table = OrderedTable::from_value(value)?;
                (prefix(&sized(table.len())), Contents::Table(table))
            }
            CellKind::ArrayBuffer => (
                prefix(""),
                Contents::Buffer(ArrayBuffer::from_value(value)?),
            ),
            CellKind::DataView => (
                prefix(""),
                Contents::DataView(TypedArray::behind_data_view(self.vm, value)?),
            ),
            CellKind::Promise => (prefix(""), Contents::Promise(Promise::from_value(value)?)),
            CellKind::WeakMap | CellKind::WeakSet => (prefix(""), Contents::WeakTable),
            _ if self.is_namespace(object) => (name.prefix("Module", ""), Contents::Namespace),
            _ if name.tag.ends_with(" Iterator") => {
                let remaining = remaining_entries(self.vm, object, self.options.max_array_length)?;
                let tag = match remaining.are_pairs {
                    true => name.tag.replace("Iterator", "Entries"),
                    false => name.tag.clone(),
                };
                (format!("[{tag}] "), Contents::Iterator(remaining))
            }
            _ => return None,
        })
    }
}
