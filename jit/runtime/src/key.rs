//! Property keys, and the names that the engine itself uses.

use std::fmt;

use hotstep_layout::Value;

use crate::string::with_units;
use crate::{JsString, JsSymbol, Units, ValueExt, Vm};

/// An array index, an atom that is not the text of one, or a symbol.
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

    /// The atom, unless this is an index or a symbol.
    #[inline]
    pub fn as_string(self) -> Option<JsString> {
        self.0.as_string()
    }

    #[inline]
    pub fn as_symbol(self) -> Option<JsSymbol> {
        self.0.as_symbol()
    }

    #[inline]
    pub fn is_symbol(self) -> bool {
        self.0.is_symbol()
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.as_symbol().is_some_and(JsSymbol::is_private)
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

    /// The key as a script sees it: a string or a symbol.
    #[inline]
    pub fn to_value(self, vm: &mut Vm) -> Value {
        match self.as_index() {
            Some(index) => vm.number_to_string(index.into()).value(),
            None => self.0,
        }
    }

    /// The key's text, which for a symbol is `Symbol(description)`.
    pub fn to_js_string(self, vm: &mut Vm) -> JsString {
        self.to_value(vm)
            .as_string()
            .unwrap_or_else(|| vm.string(&self.to_string()))
    }
}

impl fmt::Display for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_index(), self.as_symbol()) {
            (Some(index), _) => write!(f, "{index}"),
            (_, Some(symbol)) => write!(f, "{symbol}"),
            _ => write!(f, "{}", self.atom()),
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
    apply "apply"
    bigint "bigint"
    add "add"
    keys "keys"
    size "size"
    boolean "boolean"
    bound_prefix "bound "
    callee "callee"
    cause "cause"
    configurable "configurable"
    construct "construct"
    constructor "constructor"
    default "default"
    define_property "defineProperty"
    delete_property "deleteProperty"
    done "done"
    enumerable "enumerable"
    exec "exec"
    false_ "false"
    flags "flags"
    function "function"
    get "get"
    get_own_property_descriptor "getOwnPropertyDescriptor"
    get_prototype_of "getPrototypeOf"
    groups "groups"
    has "has"
    index "index"
    input "input"
    is_extensible "isExtensible"
    join "join"
    last_index "lastIndex"
    length "length"
    message "message"
    name "name"
    next "next"
    null "null"
    number "number"
    object "object"
    own_keys "ownKeys"
    prevent_extensions "preventExtensions"
    prototype "prototype"
    return_ "return"
    set "set"
    set_prototype_of "setPrototypeOf"
    source "source"
    stack "stack"
    stack_trace_limit "stackTraceLimit"
    string "string"
    symbol "symbol"
    then "then"
    to_json "toJSON"
    to_locale_string "toLocaleString"
    to_string "toString"
    true_ "true"
    undefined "undefined"
    value "value"
    value_of "valueOf"
    writable "writable"
}
