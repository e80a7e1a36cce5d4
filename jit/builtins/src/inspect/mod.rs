//! Values as node's `util.inspect` and `console.log` show them.
//!
//! [`inspect`] and [`inspect_briefly`] are for the tools: they never run a script or throw, and their text is bounded
//! however large the value is. The others are for scripts, and call what node would call.

mod errors;
mod layout;
mod log;
mod members;
mod names;
mod objects;
mod options;
mod primitives;

use hotstep_runtime::{
    JsObject, JsResult, Property, PropertyKey, Rooted, TypedArray, Value, ValueExt, Vm,
};

pub use layout::width as text_width;
pub use log::{format_log, format_with_options};
pub use options::{Compact, Getters, InspectOptions, inspect_function};

use layout::Outline;
use primitives::Style;

#[derive(Clone, Copy)]
struct Mode {
    runs_scripts: bool,
    is_one_line: bool,
    max_properties: usize,
    /// After about this many bytes of text, objects are only named.
    budget: usize,
}

impl Mode {
    const SCRIPT: Mode = Mode {
        runs_scripts: true,
        is_one_line: false,
        max_properties: usize::MAX,
        budget: 1 << 27,
    };

    const TOOL: Mode = Mode {
        runs_scripts: false,
        is_one_line: false,
        max_properties: 1000,
        budget: 1 << 18,
    };

    fn inspect(self, vm: &mut Vm, value: Value, options: InspectOptions) -> JsResult<String> {
        let (open, circular) = (vm.list(), vm.list());
        let mut inspector = Inspector {
            vm,
            options,
            mode: self,
            open,
            circular,
            indentation: 0,
            last_level: 0,
        };
        inspector.value(value, 0)
    }
}

/// `util.inspect`
pub fn inspect_with(vm: &mut Vm, value: Value, options: InspectOptions) -> JsResult<String> {
    Mode::SCRIPT.inspect(vm, value, options)
}

/// As the value reads inside an array: a string has quotes.
pub fn inspect(vm: &mut Vm, value: Value) -> String {
    let text = Mode::TOOL.inspect(vm, value, InspectOptions::DEFAULT);
    text.expect("only scripts throw")
}

/// On one line, and with only the first members of the first two levels.
pub fn inspect_briefly(vm: &mut Vm, value: Value) -> String {
    let mode = Mode {
        is_one_line: true,
        max_properties: 12,
        ..Mode::TOOL
    };
    let options = InspectOptions {
        depth: 1,
        break_length: usize::MAX,
        max_array_length: 12,
        max_string_length: 120,
        ..InspectOptions::DEFAULT
    };
    let text = mode.inspect(vm, value, options);
    text.expect("only scripts throw")
}

struct Inspector<'a> {
    vm: &'a mut Vm,
    options: InspectOptions,
    mode: Mode,
    /// The objects around the current value.
    open: Rooted<JsObject>,
    /// Those that were met inside themselves, which are numbered from 1.
    circular: Rooted<JsObject>,
    indentation: usize,
    /// The level of the object that was opened last.
    last_level: i64,
}

/// A chain of proxies or of prototypes is followed this far.
const MAX_CHAIN: usize = 10_000;

impl Inspector<'_> {
    /// A property as node would read it. Without scripts, or if its getter throws, an accessor reads as `undefined`.
    fn read(&mut self, object: JsObject, key: PropertyKey) -> Value {
        if !self.mode.runs_scripts {
            return self.vm.peek(object, key).unwrap_or(Value::UNDEFINED);
        }
        object.get(self.vm, key).unwrap_or_else(|_| {
            self.vm.take_exception();
            Value::UNDEFINED
        })
    }

    fn value(&mut self, value: Value, level: i64) -> JsResult<String> {
        let Some(outer) = value.as_object() else {
            return Ok(self.primitive(value));
        };
        let (mut target, mut proxies) = (Some(outer), 0);
        while let Some(proxy) = target.and_then(JsObject::as_proxy) {
            if let Some(exports) = proxy.target().filter(|&inner| self.is_namespace(inner)) {
                // No script can see the target's copies, which may be behind.
                for &key in exports.enumerable_names(self.vm).iter() {
                    if let Some(cell) = proxy.export(self.vm, key) {
                        exports.define(
                            self.vm,
                            key,
                            cell.get(0),
                            hotstep_runtime::Attributes::WRITABLE
                                | hotstep_runtime::Attributes::ENUMERABLE,
                        );
                    }
                }
                target = Some(exports);
            } else if let Some(parts) = proxy
                .target()
                .zip(proxy.handler())
                .filter(|_| self.options.show_proxy)
            {
                return self.proxy_parts(parts, level);
            } else if proxies == MAX_CHAIN {
                break;
            } else {
                target = proxy.target();
                proxies += usize::from(target.is_some());
            }
        }
        let text = match target {
            None => self.paint(Style::SPECIAL, "<Revoked Proxy>"),
            Some(object) => {
                if let Some(text) = self.custom(object, outer, level)? {
                    return Ok(text);
                }
                if self.open.contains(&object) {
                    return Ok(self.back_reference(object));
                }
                self.object(object, level)?
            }
        };
        if proxies == 0 {
            return Ok(text);
        }
        let [open, close] =
            ["Proxy(", ")"].map(|part| self.paint(Style::SPECIAL, part).repeat(proxies));
        Ok(open + &text + &close)
    }

    /// A member of an object.
    fn nested(&mut self, value: Value, level: i64) -> JsResult<String> {
        self.indented(2, |inspector| inspector.value(value, level))
    }

    fn indented<T>(&mut self, by: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.indentation += by;
        let result = work(self);
        self.indentation -= by;
        result
    }

    fn proxy_parts(&mut self, parts: (JsObject, JsObject), level: i64) -> JsResult<String> {
        if level > self.options.depth {
            return Ok(self.paint(Style::SPECIAL, "Proxy [Array]"));
        }
        self.vm.check_stack()?;
        self.pair("Proxy ", (parts.0.value(), parts.1.value()), level + 1)
    }

    fn pair(
        &mut self,
        prefix: &str,
        (first, second): (Value, Value),
        level: i64,
    ) -> JsResult<String> {
        let outline = Outline {
            prefix: prefix.to_owned(),
            members: vec![self.nested(first, level)?, self.nested(second, level)?],
            is_list: true,
            ..Outline::default()
        };
        Ok(self.lay_out(outline, level))
    }

    /// What the object's own `util.inspect.custom` method makes of it. `outer` is it, or a proxy for it.
    fn custom(
        &mut self,
        object: JsObject,
        outer: JsObject,
        level: i64,
    ) -> JsResult<Option<String>> {
        if !self.mode.runs_scripts {
            return Ok(self.buffer(object));
        }
        if !self.options.custom_inspect {
            return Ok(None);
        }
        let key = options::custom_key(self.vm);
        let method = object.get(self.vm, key)?;
        if !method.is_callable() || method == inspect_function(self.vm).value() {
            return Ok(None);
        }
        if let Some(constructor) = self.own_constructor(object)
            && self.vm.peek(constructor, self.vm.names.prototype) == Some(object.value())
        {
            return Ok(None);
        }
        let values = self.options.custom_arguments(self.vm, level)?;
        let result = self.vm.call(method, outer.value(), &values)?;
        match result.as_string() {
            Some(text) => Ok(Some(text.to_string().replace('\n', &self.new_line()))),
            None if result == outer.value() => Ok(None),
            None => {
                self.vm.check_stack()?;
                self.value(result, level).map(Some)
            }
        }
    }

    /// A `Buffer` as its own method would show it.
    fn buffer(&mut self, object: JsObject) -> Option<String> {
        const SHOWN: usize = 50;
        let bytes = TypedArray::from_value(self.vm, object.value())?.bytes();
        if self.vm.constructor_name(object)?.to_string() != "Buffer" {
            return None;
        }
        let shown = bytes.iter().take(SHOWN);
        let mut words: Vec<_> = shown.map(|byte| format!("{:02x}", byte.get())).collect();
        if bytes.len() > SHOWN {
            words.push(format!("... {}", count(bytes.len() - SHOWN, "more byte")));
        }
        Some(format!("<Buffer {}>", words.join(" ")))
    }

    fn own_constructor(&mut self, object: JsObject) -> Option<JsObject> {
        let property = object.own(self.vm, self.vm.names.constructor);
        property.and_then(Property::value)?.as_function()
    }

    fn back_reference(&mut self, object: JsObject) -> String {
        let number = self.reference_number(object).unwrap_or_else(|| {
            self.circular.push(object);
            self.circular.len()
        });
        self.paint(Style::SPECIAL, format!("[Circular *{number}]"))
    }

    fn reference_number(&self, object: JsObject) -> Option<usize> {
        Some(1 + self.circular.iter().position(|&other| other == object)?)
    }
}

/// `3 more items`
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
