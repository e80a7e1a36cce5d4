//! Properties as scripts describe them, and as objects store them.

use std::ops::BitOr;

use hotstep_layout::Value;

use crate::{Tuple, Vm};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub(crate) u8);

impl Attributes {
    pub const NONE: Attributes = Attributes(0);
    pub const WRITABLE: Attributes = Attributes(1);
    pub const ENUMERABLE: Attributes = Attributes(2);
    pub const CONFIGURABLE: Attributes = Attributes(4);
    /// Those of a property that an assignment makes.
    pub const DEFAULT: Attributes = Attributes(1 | 2 | 4);
    /// Those of a builtin method: writable and configurable.
    pub const HIDDEN: Attributes = Attributes(1 | 4);
    /// The stored value is a tuple of getter and setter. Never with `WRITABLE`.
    pub(crate) const ACCESSOR: Attributes = Attributes(8);
    /// In an arguments object's table: the stored value is the index of a context slot.
    pub(crate) const MAPPED: Attributes = Attributes(16);

    #[inline]
    pub(crate) const fn has(self, attribute: Attributes) -> bool {
        self.0 & attribute.0 != 0
    }

    #[inline]
    pub(crate) const fn with(self, attribute: Attributes, present: bool) -> Attributes {
        Attributes(if present {
            self.0 | attribute.0
        } else {
            self.0 & !attribute.0
        })
    }

    #[inline]
    pub const fn is_writable(self) -> bool {
        self.has(Attributes::WRITABLE)
    }

    #[inline]
    pub const fn is_enumerable(self) -> bool {
        self.has(Attributes::ENUMERABLE)
    }

    #[inline]
    pub const fn is_configurable(self) -> bool {
        self.has(Attributes::CONFIGURABLE)
    }

    #[inline]
    pub(crate) const fn is_accessor(self) -> bool {
        self.has(Attributes::ACCESSOR)
    }

    /// What is left of these at an integrity level.
    pub(crate) fn restricted(self, level: Integrity) -> Attributes {
        self.with(Attributes::CONFIGURABLE, false).with(
            Attributes::WRITABLE,
            self.is_writable() && level == Integrity::Sealed,
        )
    }
}

impl BitOr for Attributes {
    type Output = Attributes;

    fn bitor(self, other: Attributes) -> Attributes {
        Attributes(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Integrity {
    Sealed,
    Frozen,
}

/// An own property of some object.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    pub(crate) stored: Value,
    pub attributes: Attributes,
}

/// Each is a function or `undefined`.
#[derive(Clone, Copy, Debug)]
pub struct Accessors {
    pub getter: Value,
    pub setter: Value,
}

impl Property {
    #[inline]
    pub(crate) fn data(stored: Value, attributes: Attributes) -> Property {
        Property { stored, attributes }
    }

    pub(crate) fn accessor(vm: &mut Vm, accessors: Accessors, attributes: Attributes) -> Property {
        Property {
            stored: Tuple::new(vm, &[accessors.getter, accessors.setter]).value(),
            attributes: attributes.with(Attributes::WRITABLE, false) | Attributes::ACCESSOR,
        }
    }

    /// The value of a data property.
    #[inline]
    pub fn value(self) -> Option<Value> {
        (!self.attributes.is_accessor()).then_some(self.stored)
    }

    #[inline]
    pub fn accessors(self) -> Option<Accessors> {
        if !self.attributes.is_accessor() {
            return None;
        }
        let pair = Tuple::from_value(self.stored)
            .expect("an accessor stores a pair")
            .items();
        Some(Accessors {
            getter: pair[0],
            setter: pair[1],
        })
    }
}

/// <https://tc39.es/ecma262/#sec-property-descriptor-specification-type>
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub writable: Option<bool>,
    pub getter: Option<Value>,
    pub setter: Option<Value>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl Descriptor {
    pub fn data(value: Value, attributes: Attributes) -> Descriptor {
        Descriptor {
            value: Some(value),
            writable: Some(attributes.is_writable()),
            ..Descriptor::accessor(None, None, attributes)
        }
    }

    /// A half that is not given keeps what the property has, as `get` and `set` in an object literal do.
    pub fn accessor(
        getter: Option<Value>,
        setter: Option<Value>,
        attributes: Attributes,
    ) -> Descriptor {
        Descriptor {
            getter,
            setter,
            enumerable: Some(attributes.is_enumerable()),
            configurable: Some(attributes.is_configurable()),
            ..Descriptor::default()
        }
    }

    pub fn is_accessor(&self) -> bool {
        self.getter.is_some() || self.setter.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// Whether `current` may be changed as this says.
    pub(crate) fn is_compatible(&self, vm: &mut Vm, current: Property) -> bool {
        let attributes = current.attributes;
        if attributes.is_configurable() {
            return true;
        }
        if self.configurable == Some(true) || self.enumerable == Some(!attributes.is_enumerable()) {
            return false;
        }
        match current.accessors() {
            Some(Accessors { getter, setter }) => {
                !self.is_data()
                    && self.getter.is_none_or(|new| new == getter)
                    && self.setter.is_none_or(|new| new == setter)
            }
            None if self.is_accessor() => false,
            None if attributes.is_writable() => true,
            None => {
                self.writable != Some(true)
                    && self
                        .value
                        .is_none_or(|new| vm.same_value(new, current.stored))
            }
        }
    }

    /// The property that results from applying this to `current`.
    pub(crate) fn apply(&self, vm: &mut Vm, current: Option<Property>) -> Property {
        let current = current.unwrap_or(Property::data(Value::UNDEFINED, Attributes::NONE));
        let old = current.attributes;
        let attributes = Attributes::NONE
            .with(
                Attributes::WRITABLE,
                self.writable.unwrap_or(old.is_writable()),
            )
            .with(
                Attributes::ENUMERABLE,
                self.enumerable.unwrap_or(old.is_enumerable()),
            )
            .with(
                Attributes::CONFIGURABLE,
                self.configurable.unwrap_or(old.is_configurable()),
            );
        if self.is_accessor() || old.is_accessor() && !self.is_data() {
            let kept = current.accessors().unwrap_or(Accessors {
                getter: Value::UNDEFINED,
                setter: Value::UNDEFINED,
            });
            let accessors = Accessors {
                getter: self.getter.unwrap_or(kept.getter),
                setter: self.setter.unwrap_or(kept.setter),
            };
            Property::accessor(vm, accessors, attributes)
        } else {
            Property::data(
                self.value.or(current.value()).unwrap_or(Value::UNDEFINED),
                attributes,
            )
        }
    }
}

/// Why an internal method returned false. Strict code turns it into a `TypeError` with [`Vm::refused`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    ReadOnly,
    NoSetter,
    NotExtensible,
    /// The receiver is a primitive.
    Primitive,
    Redefine,
    Delete,
    InvalidTypedIndex,
    /// A proxy's trap gave false.
    SetTrap,
    DefineTrap,
    DeleteTrap,
}

/// What an internal method that can refuse returns, when it does not throw.
pub type Outcome = Result<(), Refusal>;
