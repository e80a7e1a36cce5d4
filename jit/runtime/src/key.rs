//! Property keys, and the names that the engine itself uses.

use std::fmt;

use hotstep_layout::Value;

use crate::cell::RawCell;
use crate::string::with_units;
use crate::{JsString, Units, Vm};

/// An array index, or an atom that is not the text of one; a symbol's cell would be a third case.
///
/// Each key has one representation, so equal keys have equal bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct PropertyKey(Value);

impl PropertyKey {
    /// `index` is below `u32::MAX`. See also [`Vm::integer_key`].
    #[inline]
    pub const fn index(index: u32) -> PropertyKey {
        debug_assert!(index != u32::MAX);
        PropertyKey(Value::int32(index as i32))
    }

    #[inline]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int32().map(|index| index as u32)
    }

    /// The atom, unless this is an index.
    #[inline]
    pub fn as_string(self) -> Option<JsString> {
        RawCell::of(self.0).map(JsString)
    }

    /// The key as one word, to trace it or to keep it in code. It is not the key's value for a script.
    #[inline]
    pub const fn to_word(self) -> Value {
        self.0
    }

    /// The inverse of [`PropertyKey::to_word`].
    #[inline]
    pub const fn from_word(word: Value) -> PropertyKey {
        PropertyKey(word)
    }

    /// The atom of a key that is known to be a name, such as those in [`Names`].
    #[inline]
    pub fn atom(self) -> JsString {
        self.as_string().expect("the key is a name")
    }

    /// The key as a script sees it.
    pub fn to_js_string(self, vm: &mut Vm) -> JsString {
        match self.as_index() {
            Some(index) => vm.number_to_string(index.into()),
            None => self.atom(),
        }
    }
}

impl fmt::Display for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_index() {
            Some(index) => write!(f, "{index}"),
            None => write!(f, "{}", self.atom()),
        }
    }
}

impl fmt::Debug for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "'{self}'")
    }
}

impl JsString {
    #[inline]
    pub fn to_key(self, vm: &mut Vm) -> PropertyKey {
        match self.units(vm).array_index() {
            Some(index) => PropertyKey::index(index),
            None => PropertyKey(self.intern(vm).value()),
        }
    }
}

impl Vm {
    pub fn key(&mut self, text: &str) -> PropertyKey {
        with_units(text, |units| self.key_from_units(units))
    }

    pub fn key_from_units(&mut self, units: Units) -> PropertyKey {
        match units.array_index() {
            Some(index) => PropertyKey::index(index),
            None => PropertyKey(self.atom_from_units(units).value()),
        }
    }

    /// The key of any position in an array-like object.
    #[inline]
    pub fn integer_key(&mut self, position: u64) -> PropertyKey {
        if position < u64::from(u32::MAX) {
            PropertyKey::index(position as u32)
        } else {
            self.number_to_string(position as f64).to_key(self)
        }
    }
}

macro_rules! names {
    ($($field:ident $text:literal)*) => {
        /// Keys that live as long as the `Vm`.
        pub struct Names {
            $(#[doc = concat!("`\"", $text, "\"`")] pub $field: PropertyKey,)*
        }

        impl Names {
            pub(crate) const PLACEHOLDER: Names = Names { $($field: PropertyKey(Value::EMPTY),)* };

            pub(crate) fn new(vm: &mut Vm) -> Names {
                let mut pinned = |text| {
                    let key = vm.key(text);
                    vm.pin(key.0);
                    key
                };
                Names { $($field: pinned($text),)* }
            }
        }
    };
}

names! {
    empty ""
    boolean "boolean"
    callee "callee"
    cause "cause"
    configurable "configurable"
    constructor "constructor"
    enumerable "enumerable"
    exec "exec"
    false_ "false"
    function "function"
    get "get"
    groups "groups"
    index "index"
    input "input"
    join "join"
    last_index "lastIndex"
    length "length"
    message "message"
    name "name"
    null "null"
    number "number"
    object "object"
    prototype "prototype"
    set "set"
    stack "stack"
    stack_trace_limit "stackTraceLimit"
    string "string"
    to_json "toJSON"
    to_locale_string "toLocaleString"
    to_string "toString"
    true_ "true"
    undefined "undefined"
    value "value"
    value_of "valueOf"
    writable "writable"
}
