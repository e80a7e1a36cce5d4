//! What stands between an object's brackets: elements, entries, internal state and properties.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    ArrayBuffer, JsObject, JsResult, Property, PropertyKey, Rooted, TypedArray, Value, ValueExt,
};

use super::layout::{Outline, width};
use super::objects::Contents;
use super::primitives::Style;
use super::{Compact, Getters, Inspector, count};

/// How many prototypes `showHidden` looks into.
const MAX_PROTOTYPES: usize = 3;

fn note_rest(members: &mut Vec<String>, rest: usize) {
    if rest > 0 {
        members.push(format!("... {}", count(rest, "more item")));
    }
}

impl Inspector<'_> {
    /// The keys that are shown by name, and one more if there are too many.
    pub(super) fn keys(&mut self, object: JsObject) -> Rooted<PropertyKey> {
        let (only_enumerable, limit) = (
            !self.options.show_hidden,
            self.mode.max_properties.saturating_add(1),
        );
        let mut keys = self.vm.list();
        if !matches!(object.kind(), CellKind::Array | CellKind::TypedArray) {
            let start = object
                .wrapped()
                .and_then(Value::as_string)
                .map_or(0, |text| text.len());
            let indices = object.first_indices(self.vm, only_enumerable, start, limit);
            keys.extend(indices.into_iter().map(PropertyKey::index));
        } else if object.kind() == CellKind::Array && !only_enumerable {
            keys.push(self.vm.names.length);
        }
        keys.extend(
            object
                .first_names(self.vm, only_enumerable, limit)
                .iter()
                .copied(),
        );
        keys
    }

    /// For `showHidden`: what the object inherits from a script's own prototypes, apart from methods.
    pub(super) fn inherited_keys(&mut self, object: JsObject) -> Rooted<PropertyKey> {
        let mut keys = self.vm.list();
        if !self.options.show_hidden {
            return keys;
        }
        for holder in self.chain(object).into_iter().skip(1).take(MAX_PROTOTYPES) {
            if self.is_builtin_prototype(holder) {
                break;
            }
            for &key in holder.first_names(self.vm, false, usize::MAX).iter() {
                let is_method = self.vm.peek(object, key).is_some_and(Value::is_callable);
                if !is_method && object.own(self.vm, key).is_none() && !keys.contains(&key) {
                    keys.push(key);
                }
            }
        }
        keys
    }

    fn has_room(&self, members: &[String]) -> bool {
        members.len() < self.options.max_array_length && self.mode.budget > 0
    }

    pub(super) fn contents(
        &mut self,
        object: JsObject,
        contents: Contents,
        level: i64,
        outline: &mut Outline,
    ) -> JsResult<()> {
        let members = &mut outline.members;
        match contents {
            Contents::Nothing | Contents::Namespace => {}
            Contents::Elements(length) => {
                self.elements(object, length, level, members)?;
                if let Some(array) = TypedArray::from_value(self.vm, object.value())
                    .filter(|_| self.options.show_hidden)
                {
                    members.push(self.size("BYTES_PER_ELEMENT", 1 << array.kind().size_log2()));
                    members.push(self.size("length", length));
                    self.view_sizes(array, members);
                    let size = self.primitive(Value::number(array.buffer().bytes().len() as f64));
                    members.push(
                        self.internal("buffer", &format!("ArrayBuffer {{ [byteLength]: {size} }}")),
                    );
                }
            }
            Contents::Table(table) => {
                // A member's own `inspect` may change the table.
                let (mut entries, size) = (self.vm.list(), table.len());
                let shown = table.entries().take(self.options.max_array_length);
                entries.extend(shown.flat_map(|(key, value)| [key, value]));
                for entry in entries.chunks(2) {
                    if !self.has_room(members) {
                        break;
                    }
                    let mut text = self.nested(entry[0], level)?;
                    if object.kind() == CellKind::Map {
                        text = format!("{text} => {}", self.nested(entry[1], level)?);
                    }
                    members.push(text);
                }
                note_rest(members, size - members.len());
            }
            Contents::Iterator(remaining) => {
                for entry in remaining.items.chunks(1 + usize::from(remaining.are_pairs)) {
                    members.push(match *entry {
                        [key, value] => {
                            self.indented(2, |inspector| inspector.pair("", (key, value), level))?
                        }
                        _ => self.nested(entry[0], level)?,
                    });
                }
                note_rest(members, remaining.others);
            }
            Contents::Buffer(buffer) => {
                members.push(self.bytes(buffer));
                members.push(self.size("byteLength", buffer.bytes().len()));
            }
            Contents::DataView(view) => {
                self.view_sizes(view, members);
                let buffer = self.nested(view.buffer().object().value(), level)?;
                members.push(self.internal("buffer", &buffer));
            }
            Contents::Promise(promise) => members.push(match promise.settlement() {
                None => self.paint(Style::SPECIAL, "<pending>"),
                Some(Ok(value)) => self.nested(value, level)?,
                Some(Err(reason)) => {
                    self.paint(Style::SPECIAL, "<rejected>") + " " + &self.nested(reason, level)?
                }
            }),
            Contents::WeakTable => members.push(self.paint(Style::SPECIAL, "<items unknown>")),
        }
        Ok(())
    }

    fn internal(&self, name: &str, text: &str) -> String {
        format!("{}: {text}", self.paint(Style::STRING, format!("[{name}]")))
    }

    fn size(&mut self, name: &str, size: usize) -> String {
        let text = self.primitive(Value::number(size as f64));
        self.internal(name, &text)
    }

    fn view_sizes(&mut self, view: TypedArray, members: &mut Vec<String>) {
        members.push(self.size("byteLength", view.bytes().len()));
        members.push(self.size("byteOffset", view.byte_offset()));
    }

    fn bytes(&self, buffer: ArrayBuffer) -> String {
        if buffer.is_detached() {
            return self.paint(Style::SPECIAL, "(detached)");
        }
        let bytes = buffer.bytes();
        let shown = bytes.iter().take(self.options.max_array_length);
        let mut words: Vec<_> = shown.map(|byte| format!("{:02x}", byte.get())).collect();
        if words.len() < bytes.len() {
            words.push(format!(
                "... {}",
                count(bytes.len() - words.len(), "more byte")
            ));
        }
        format!(
            "{}: <{}>",
            self.paint(Style::SPECIAL, "[Uint8Contents]"),
            words.join(" ")
        )
    }

    fn elements(
        &mut self,
        object: JsObject,
        length: usize,
        level: i64,
        members: &mut Vec<String>,
    ) -> JsResult<()> {
        let present = object.first_indices(self.vm, false, 0, self.options.max_array_length);
        let (mut present, mut index) = (
            present.into_iter().map(|index| index as usize).peekable(),
            0,
        );
        while index < length && self.has_room(members) {
            if present.next_if_eq(&index).is_none() {
                let next = present.peek().copied().unwrap_or(length);
                let holes = format!("<{}>", count(next - index, "empty item"));
                members.push(self.paint(Style::UNDEFINED, holes));
                index = next;
                continue;
            }
            members.push(
                match object.own(self.vm, PropertyKey::index(index as u32)) {
                    Some(element) => self.property_value(object, element, level, 2)?,
                    None => self.primitive(Value::UNDEFINED),
                },
            );
            index += 1;
        }
        note_rest(members, length - index);
        Ok(())
    }

    pub(super) fn properties(
        &mut self,
        object: JsObject,
        keys: &[PropertyKey],
        level: i64,
        outline: &mut Outline,
    ) -> JsResult<()> {
        for (position, &key) in keys.iter().enumerate() {
            if position == self.mode.max_properties || self.mode.budget == 0 {
                outline.members.push("...".to_owned());
                break;
            }
            if let Some(property) = object.own(self.vm, key) {
                outline.members.push(self.property(
                    object,
                    key,
                    property,
                    level,
                    outline.is_list,
                )?);
            }
        }
        Ok(())
    }

    pub(super) fn property(
        &mut self,
        object: JsObject,
        key: PropertyKey,
        property: Property,
        level: i64,
        is_in_list: bool,
    ) -> JsResult<String> {
        let is_dense = self.options.compact == Compact::Dense && !is_in_list;
        let text = self.property_value(object, property, level, 2 + usize::from(is_dense))?;
        let name = self.key(key, property.attributes.is_enumerable());
        Ok(match is_dense && width(&text) > self.options.break_length {
            true => format!("{name}:{}   {text}", self.new_line()),
            false => format!("{name}: {text}"),
        })
    }

    fn property_value(
        &mut self,
        object: JsObject,
        property: Property,
        level: i64,
        indent: usize,
    ) -> JsResult<String> {
        let Some(accessors) = property.accessors() else {
            let value = property.value().unwrap_or(Value::UNDEFINED);
            return self.indented(indent, |inspector| inspector.value(value, level));
        };
        let (label, called_by) = match (
            accessors.getter.is_callable(),
            accessors.setter.is_callable(),
        ) {
            (true, true) => ("Getter/Setter", Getters::WithSetter),
            (true, false) => ("Getter", Getters::WithoutSetter),
            (false, true) => return Ok(self.paint(Style::SPECIAL, "[Setter]")),
            (false, false) => return Ok(self.primitive(Value::UNDEFINED)),
        };
        let plain = self.paint(Style::SPECIAL, format!("[{label}]"));
        if ![Getters::All, called_by].contains(&self.options.getters) {
            return Ok(plain);
        }
        let text = match self.vm.call(accessors.getter, object.value(), &[]) {
            Ok(value) if value.is_object() => {
                return Ok(plain + " " + &self.nested(value, level)?);
            }
            Ok(value) => self.nested(value, level)?,
            Err(_) => {
                let error = self.vm.take_exception();
                format!("<Inspection threw ({})>", self.nested(error, level)?)
            }
        };
        let open = self.paint(Style::SPECIAL, format!("[{label}:"));
        Ok(format!("{open} {text}{}", self.paint(Style::SPECIAL, "]")))
    }
}
