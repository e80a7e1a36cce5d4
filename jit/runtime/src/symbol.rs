//! Symbols: the well-known ones, the registry, and the private ones that stand for names such as `#x`.
//!
//! A private symbol is a key that is never inherited and never listed, and that no proxy trap sees. Reading one that
//! an object lacks throws; assigning one adds it, even to a frozen object. See also [`JsObject::own`](crate::JsObject::own).

use std::fmt;

use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, ShapeId, Value};
use rustc_hash::FxHashMap;

use crate::cell::{RawCell, WORD};
use crate::{JsString, PropertyKey, ValueExt, Vm};

/// A string, or `undefined`.
const DESCRIPTION: i32 = header::SIZE as i32;
const PRIVATE: u8 = 1;
const REGISTERED: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct JsSymbol(pub(crate) RawCell);

impl JsSymbol {
    pub fn new(vm: &mut Vm, description: Option<JsString>) -> JsSymbol {
        JsSymbol::allocate(vm, description, 0)
    }

    /// `description` is what messages call it, such as `#x`.
    pub fn new_private(vm: &mut Vm, description: JsString) -> JsSymbol {
        JsSymbol::allocate(vm, Some(description), PRIVATE)
    }

    /// `Symbol.for(name)`
    pub fn registered(vm: &mut Vm, name: JsString) -> JsSymbol {
        let name = name.intern(vm);
        if let Some(&symbol) = vm.registry.0.get(&name) {
            return symbol;
        }
        let symbol = JsSymbol::allocate(vm, Some(name), REGISTERED);
        vm.pin(symbol.value());
        vm.registry.0.insert(name, symbol);
        symbol
    }

    fn allocate(vm: &mut Vm, description: Option<JsString>, flags: u8) -> JsSymbol {
        let header = header::word(ShapeId::SYMBOL, CellKind::Symbol, flags);
        let cell = vm.allocate(2 * WORD, header);
        cell.store(
            DESCRIPTION,
            description.map_or(Value::UNDEFINED, JsString::value),
        );
        JsSymbol(cell)
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    #[inline]
    pub fn key(self) -> PropertyKey {
        PropertyKey::from_word(self.value())
    }

    pub fn description(self) -> Option<JsString> {
        self.0.load::<Value>(DESCRIPTION).as_string()
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.0.has_flag(PRIVATE)
    }

    /// Whether `Symbol.for` made it. Such a symbol cannot be held weakly.
    pub fn is_registered(self) -> bool {
        self.0.has_flag(REGISTERED)
    }
}

/// `Symbol(description)`; a private symbol is its description alone.
impl fmt::Display for JsSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.description() {
            Some(name) if self.is_private() => write!(f, "{name}"),
            Some(description) => write!(f, "Symbol({description})"),
            None => f.write_str("Symbol()"),
        }
    }
}

/// By the atom of the name. The symbols are pinned.
#[derive(Default)]
pub(crate) struct Registry(FxHashMap<JsString, JsSymbol>);

macro_rules! symbols {
    ($($field:ident $name:literal)*) => {
        /// The well-known symbols, as keys.
        pub struct Symbols {
            $(#[doc = concat!("`Symbol.", $name, "`")] pub $field: PropertyKey,)*
        }

        impl Symbols {
            pub(crate) const PLACEHOLDER: Symbols = Symbols { $($field: PropertyKey::from_word(Value::EMPTY),)* };

            pub(crate) fn new(vm: &mut Vm) -> Symbols {
                let mut pinned = |text| {
                    let description = vm.string(text);
                    let symbol = JsSymbol::new(vm, Some(description));
                    vm.pin(symbol.value());
                    symbol.key()
                };
                Symbols { $($field: pinned(concat!("Symbol.", $name)),)* }
            }

            /// Each with the name that it has as a property of `Symbol`.
            pub fn all(&self) -> impl Iterator<Item = (&'static str, PropertyKey)> + use<> {
                [$(($name, self.$field),)*].into_iter()
            }
        }
    };
}

symbols! {
    async_iterator "asyncIterator"
    has_instance "hasInstance"
    is_concat_spreadable "isConcatSpreadable"
    iterator "iterator"
    match_ "match"
    match_all "matchAll"
    replace "replace"
    search "search"
    species "species"
    split "split"
    to_primitive "toPrimitive"
    to_string_tag "toStringTag"
    unscopables "unscopables"
    dispose "dispose"
    async_dispose "asyncDispose"
}
