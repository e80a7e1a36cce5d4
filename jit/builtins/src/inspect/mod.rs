//! Values as node's `util.inspect` and `console.log` show them.
//!
//! Nothing here runs a script or throws, so the debugger can use it: accessors are named, never called.

mod layout;
mod log;
mod objects;
mod primitives;

use hotstep_runtime::{JsObject, Value, ValueExt, Vm};

pub use log::format_log;

#[derive(Clone, Copy)]
struct Options {
    /// Objects below this level are only named.
    depth: usize,
    /// None keeps everything on one line.
    line_width: Option<usize>,
    max_items: usize,
    max_properties: usize,
    max_string_length: usize,
}

impl Options {
    const NODE: Options = Options {
        depth: 2,
        line_width: Some(80),
        max_items: 100,
        max_properties: usize::MAX,
        max_string_length: 10_000,
    };

    const BRIEF: Options = Options {
        depth: 1,
        line_width: None,
        max_items: 12,
        max_properties: 12,
        max_string_length: 120,
    };

    fn inspect(self, vm: &mut Vm, value: Value) -> String {
        let mut inspector = Inspector {
            vm,
            options: self,
            open: Vec::new(),
            circular: Vec::new(),
            last_level: 0,
        };
        inspector.value(value)
    }
}

/// As `util.inspect` shows it, which is how it reads inside an array: a string has quotes.
pub fn inspect(vm: &mut Vm, value: Value) -> String {
    Options::NODE.inspect(vm, value)
}

/// On one line, and with only the first members of the first two levels, however large the value is.
pub fn inspect_briefly(vm: &mut Vm, value: Value) -> String {
    Options::BRIEF.inspect(vm, value)
}

/// Every object that it holds is reachable from the value that is being shown.
struct Inspector<'a> {
    vm: &'a mut Vm,
    options: Options,
    /// The objects around the current value.
    open: Vec<JsObject>,
    /// Those that were met inside themselves, which are numbered from 1.
    circular: Vec<JsObject>,
    /// The level of the object that was opened last.
    last_level: usize,
}

impl Inspector<'_> {
    fn indentation(&self) -> usize {
        2 * self.open.len()
    }

    fn value(&mut self, value: Value) -> String {
        let Some(object) = value.as_object() else {
            return self.primitive(value);
        };
        if !self.open.contains(&object) {
            return self.object(object);
        }
        if !self.circular.contains(&object) {
            self.circular.push(object);
        }
        format!(
            "[Circular *{}]",
            self.reference_number(object).unwrap_or_default()
        )
    }

    fn reference_number(&self, object: JsObject) -> Option<usize> {
        Some(1 + self.circular.iter().position(|&other| other == object)?)
    }
}

/// `3 more items`
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
