//! How each kind of object is shown.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    ArrayBuffer, JsObject, Property, PropertyKey, Rooted, TypedArray, Value, ValueExt,
};

use super::layout::{List, Outline};
use super::{Inspector, count};
use crate::date::Date;

use crate::regexp::RegExp;

const FRAME_START: &str = "\n    at ";

/// The constructor's name, or for want of one, the kind's.
fn prefix(constructor: Option<&str>, kind: &str, size: &str) -> String {
    match constructor {
        Some(name) => format!("{name}{size} "),
        None => format!("[{kind}{size}: null prototype] "),
    }
}

/// A prefix only where it says more than the brackets or the literal do.
fn unusual_prefix(constructor: Option<&str>, kind: &str, size: &str) -> String {
    if constructor == Some(kind) {
        String::new()
    } else {
        prefix(constructor, kind, size)
    }
}

impl Inspector<'_> {
    fn prototype_chain(&self, object: JsObject) -> Vec<JsObject> {
        std::iter::successors(object.prototype(self.vm), |next| next.prototype(self.vm)).collect()
    }

    fn text_property(&mut self, object: JsObject, key: PropertyKey) -> Option<String> {
        Some(self.vm.peek(object, key)?.as_string()?.to_string())
    }

    /// The name of the nearest `constructor` that the object is an instance of; none without a prototype.
    fn constructor_name(&mut self, object: JsObject) -> Option<String> {
        let chain = self.prototype_chain(object);
        let first = *chain.first()?;
        let name = [object].iter().chain(&chain).find_map(|holder| {
            let constructor = holder
                .own(self.vm, self.vm.names.constructor)?
                .value()?
                .as_function()?;
            let prototype = self
                .vm
                .peek(constructor, self.vm.names.prototype)?
                .as_object()?;
            let name = self.text_property(constructor, self.vm.names.name)?;
            (!name.is_empty() && chain.contains(&prototype)).then_some(name)
        });
        name.or_else(|| {
            let is_empty = first.enumerable_names(self.vm).is_empty();
            let prototype = match chain.len() {
                1 if is_empty => "[Object: null prototype] {}",
                1 => "[Object: null prototype]",
                _ => "Complex prototype",
            };
            Some(format!("Object <{prototype}>"))
        })
    }

    pub(super) fn object(&mut self, object: JsObject) -> String {
        let constructor = self.constructor_name(object);
        let constructor = constructor.as_deref();
        let mut keys = self.keys(object);
        let mut outline = self.outline(object, constructor);
        if object.kind() == CellKind::Error {
            keys = self.error_keys(object, &keys, &outline.base);
        }
        let length = self.list_length(object);
        if keys.is_empty() && length.unwrap_or(0) == 0 && outline.members.is_empty() {
            return match length {
                Some(_) => outline.prefix + "[]",
                None if outline.base.is_empty() => outline.prefix + "{}",
                None => outline.base,
            };
        }
        if self.open.len() > self.options.depth {
            let kind = if length.is_some() { "Array" } else { "Object" };
            return match constructor {
                _ if object.kind() == CellKind::RegExp => outline.base,
                Some(name) => format!("[{name}]"),
                None => prefix(None, kind, "").trim_end().to_owned(),
            };
        }
        self.last_level = self.open.len();
        self.open.push(object);
        if let Some(length) = length {
            let mut list = self.items(object, length, &mut outline.members);
            list.is_numeric &= keys.is_empty();
            outline.list = Some(list);
        }
        self.properties(object, &keys, &mut outline.members);
        self.open.pop();
        if let Some(number) = self.reference_number(object) {
            outline.base = format!("<ref *{number}> {}", outline.base)
                .trim_end()
                .to_owned();
        }
        self.lay_out(outline)
    }

    fn list_length(&self, object: JsObject) -> Option<usize> {
        match object.kind() {
            CellKind::Array => Some(object.array_length(self.vm) as usize),
            _ => TypedArray::from_value(self.vm, object.value()).map(TypedArray::len),
        }
    }

    /// The keys that are shown by name.
    fn keys(&mut self, object: JsObject) -> Rooted<PropertyKey> {
        if self.list_length(object).is_some() || object.wrapped().is_some_and(Value::is_string) {
            return object.enumerable_names(self.vm);
        }
        object
            .enumerable_own_keys(self.vm)
            .unwrap_or_else(|_| self.vm.list())
    }

    /// All but the elements and properties.
    fn outline(&mut self, object: JsObject, constructor: Option<&str>) -> Outline {
        let (mut outline, value) = (Outline::default(), object.value());
        let size = self
            .list_length(object)
            .map(|length| format!("({length})"))
            .unwrap_or_default();
        if let Some(regexp) = RegExp::from_value(value) {
            outline.base = unusual_prefix(constructor, "RegExp", "") + &regexp.text(self.vm);
        } else if let Some(date) = Date::from_value(value) {
            let text = date.iso_text();
            outline.base =
                unusual_prefix(constructor, "Date", "") + text.as_deref().unwrap_or("Invalid Date");
        } else if let Some(primitive) = object.wrapped() {
            outline.base = self.boxed(primitive, constructor);
        } else if let Some(buffer) = ArrayBuffer::from_value(value) {
            outline.prefix = prefix(constructor, "ArrayBuffer", "");
            outline.members = self.buffer_members(buffer);
        } else {
            match object.kind() {
                CellKind::Function => outline.base = self.function(object, constructor),
                CellKind::Error => outline.base = self.error(object, constructor),
                CellKind::Array => outline.prefix = unusual_prefix(constructor, "Array", &size),
                CellKind::TypedArray => outline.prefix = prefix(constructor, "TypedArray", &size),
                CellKind::Arguments => outline.prefix = "[Arguments] ".to_owned(),
                _ => {
                    outline.prefix = match self
                        .vm
                        .peek(object, self.vm.symbols.to_string_tag)
                        .and_then(Value::as_string)
                    {
                        Some(tag) => format!("{}[{tag}] ", prefix(constructor, "Object", "")),
                        None => unusual_prefix(constructor, "Object", ""),
                    };
                }
            }
        }
        outline
    }

    fn boxed(&mut self, primitive: Value, constructor: Option<&str>) -> String {
        let kind = match primitive {
            Value::TRUE | Value::FALSE => "Boolean",
            _ if primitive.is_number() => "Number",
            _ => "String",
        };
        let note = match constructor {
            Some(name) if name == kind => String::new(),
            name => format!(" ({})", name.unwrap_or("null prototype")),
        };
        format!("[{kind}{note}: {}]", self.primitive(primitive))
    }

    fn function(&mut self, function: JsObject, constructor: Option<&str>) -> String {
        let name = self
            .text_property(function, self.vm.names.name)
            .filter(|name| !name.is_empty());
        let name = name.map_or_else(|| " (anonymous)".to_owned(), |name| format!(": {name}"));
        match constructor {
            Some("Function") => format!("[Function{name}]"),
            Some(other) => format!("[Function{name}] {other}"),
            None => format!("[Function (null prototype){name}]"),
        }
    }

    fn buffer_members(&self, buffer: ArrayBuffer) -> Vec<String> {
        let bytes = buffer.bytes();
        let shown = bytes.iter().take(self.options.max_items);
        let mut words: Vec<_> = shown.map(|byte| format!("{:02x}", byte.get())).collect();
        if words.len() < bytes.len() {
            words.push(format!(
                "... {}",
                count(bytes.len() - words.len(), "more byte")
            ));
        }
        let contents = format!("[Uint8Contents]: <{}>", words.join(" "));
        vec![contents, format!("[byteLength]: {}", bytes.len())]
    }

    /// The stack, under the constructor's name if that says more than the error's own.
    fn error(&mut self, error: JsObject, constructor: Option<&str>) -> String {
        let stack = self
            .text_property(error, self.vm.names.stack)
            .filter(|stack| !stack.is_empty());
        let mut stack = stack.unwrap_or_else(|| self.vm.describe(error.value()));
        let name = self
            .text_property(error, self.vm.names.name)
            .unwrap_or_default();
        if let Some(constructor) = constructor.filter(|constructor| constructor.ends_with("Error"))
            && stack.starts_with(&name)
            && !stack.starts_with(constructor)
            && !name.is_empty()
            && !name.contains(constructor)
        {
            let title = if constructor.contains(&name) {
                constructor.to_owned()
            } else {
                format!("{constructor} [{name}]")
            };
            stack.replace_range(..name.len(), &title);
        }
        if self.options.line_width.is_none() {
            return format!("[{}]", stack.lines().next().unwrap_or_default());
        }
        if !stack.contains(FRAME_START) {
            stack = format!("[{stack}]");
        }
        stack.replace('\n', &format!("\n{}", " ".repeat(self.indentation())))
    }

    /// Without what the stack already shows, and with the cause.
    fn error_keys(
        &mut self,
        error: JsObject,
        keys: &[PropertyKey],
        stack: &str,
    ) -> Rooted<PropertyKey> {
        let names = &self.vm.names;
        let (titles, cause, stack_key) = ([names.name, names.message], names.cause, names.stack);
        let mut shown = self.vm.list();
        for &key in keys.iter().filter(|&&key| key != stack_key) {
            let text = self
                .text_property(error, key)
                .filter(|_| titles.contains(&key));
            shown.extend(
                text.is_none_or(|text| !stack.contains(&text))
                    .then_some(key),
            );
        }
        if !shown.contains(&cause) && error.own(self.vm, cause).is_some() {
            shown.push(cause);
        }
        shown
    }

    fn property_value(&mut self, property: Property) -> String {
        let Some(accessors) = property.accessors() else {
            return self.value(property.value().unwrap_or(Value::UNDEFINED));
        };
        let text = match (
            accessors.getter.is_callable(),
            accessors.setter.is_callable(),
        ) {
            (true, true) => "[Getter/Setter]",
            (true, false) => "[Getter]",
            (false, true) => "[Setter]",
            (false, false) => "undefined",
        };
        text.to_owned()
    }

    fn properties(&mut self, object: JsObject, keys: &[PropertyKey], members: &mut Vec<String>) {
        for &key in keys.iter().take(self.options.max_properties) {
            if let Some(property) = object.own(self.vm, key) {
                let name = self.key(key, property.attributes.is_enumerable());
                members.push(format!("{name}: {}", self.property_value(property)));
            }
        }
        if keys.len() > self.options.max_properties {
            members.push("...".to_owned());
        }
    }

    /// The first index from `start` on at which an array has an element.
    fn next_element(&mut self, array: JsObject, start: usize) -> Option<usize> {
        if let Some(elements) = array.dense_elements(self.vm) {
            return (start..elements.len()).find(|&index| !elements[index].get().is_empty());
        }
        let keys = array.own_keys(self.vm).ok()?;
        keys.iter()
            .filter_map(|key| Some(key.as_index()? as usize))
            .find(|&index| index >= start)
    }

    fn items(&mut self, object: JsObject, length: usize, members: &mut Vec<String>) -> List {
        let (mut index, mut is_numeric) = (0, true);
        while index < length && members.len() < self.options.max_items {
            let element = object.own(self.vm, PropertyKey::index(index as u32));
            is_numeric &= element
                .and_then(Property::value)
                .is_some_and(Value::is_number);
            if let Some(element) = element {
                members.push(self.property_value(element));
                index += 1;
            } else {
                let next = self.next_element(object, index).unwrap_or(length);
                members.push(format!("<{}>", count(next - index, "empty item")));
                index = next;
            }
        }
        let is_cut = index < length;
        if is_cut {
            members.push(format!("... {}", count(length - index, "more item")));
        }
        List { is_numeric, is_cut }
    }
}
