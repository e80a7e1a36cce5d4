//! One case of an inline cache: its guards, and what to do when they hold.
//!
//! No case checks a prototype. The runtime watches what a case assumes of them, and removes the case when that changes.

use hotstep_layout::{FieldId, PropertySlot, ShapeId, TypedArrayKind, Value};

/// Stubs read this, so its layout is fixed: a `u32` tag, a field of up to four bytes, and one of up to eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Action {
    /// Loads or stores at this offset from the receiver.
    Inline {
        offset: u32,
    } = Action::INLINE,
    /// Loads or stores at this offset from the receiver's overflow slots.
    Overflow {
        offset: u32,
    } = Action::OVERFLOW,
    /// A method of a prototype; `undefined` for a missing property.
    Constant {
        value: Value,
    } = Action::CONSTANT,
    /// A property of a prototype that has changed before.
    HolderInline {
        offset: u32,
        holder: Value,
    } = Action::HOLDER_INLINE,
    HolderOverflow {
        offset: u32,
        holder: Value,
    } = Action::HOLDER_OVERFLOW,
    /// Calls a getter or a setter on the receiver.
    Accessor {
        function: Value,
    } = Action::ACCESSOR,
    ArrayLength = Action::ARRAY_LENGTH,
    StringLength = Action::STRING_LENGTH,
    TypedArrayLength = Action::TYPED_ARRAY_LENGTH,
    /// Stores a new property, and gives the receiver this shape.
    AddInline {
        offset: u32,
        shape: ShapeId,
    } = Action::ADD_INLINE,
    AddOverflow {
        offset: u32,
        shape: ShapeId,
    } = Action::ADD_OVERFLOW,
    /// Likewise, after making room with the helper that grows overflow slots.
    GrowAndAdd {
        offset: u32,
        shape: ShapeId,
    } = Action::GROW_AND_ADD,
    /// The key is an index. The site's flags tell whether it was ever a hole's, or out of bounds.
    DenseElement = Action::DENSE_ELEMENT,
    TypedElement {
        kind: TypedArrayKind,
    } = Action::TYPED_ELEMENT,
    StringCharacter = Action::STRING_CHARACTER,
    /// Calls the getter in the pair at this offset. The shape does not decide it: `usual` is only the first that was seen.
    InlineGetter {
        offset: u32,
        usual: Value,
    } = Action::INLINE_GETTER,
    OverflowGetter {
        offset: u32,
        usual: Value,
    } = Action::OVERFLOW_GETTER,
}

impl Action {
    pub const INLINE: u32 = 0;
    pub const OVERFLOW: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const HOLDER_INLINE: u32 = 3;
    pub const HOLDER_OVERFLOW: u32 = 4;
    pub const ACCESSOR: u32 = 5;
    pub const ARRAY_LENGTH: u32 = 6;
    pub const STRING_LENGTH: u32 = 7;
    pub const TYPED_ARRAY_LENGTH: u32 = 8;
    pub const ADD_INLINE: u32 = 9;
    pub const ADD_OVERFLOW: u32 = 10;
    pub const GROW_AND_ADD: u32 = 11;
    pub const DENSE_ELEMENT: u32 = 12;
    pub const TYPED_ELEMENT: u32 = 13;
    pub const STRING_CHARACTER: u32 = 14;
    pub const INLINE_GETTER: u32 = 15;
    pub const OVERFLOW_GETTER: u32 = 16;

    /// The byte offsets of a variant's fields.
    pub const NARROW_FIELD: i32 = 4;
    pub const WIDE_FIELD: i32 = 8;
    /// That of a new shape, which follows a narrow field.
    pub const SHAPE_FIELD: i32 = 8;

    /// The value that it holds, which must be kept alive.
    pub fn value(self) -> Option<Value> {
        match self {
            Action::Constant { value }
            | Action::HolderInline { holder: value, .. }
            | Action::HolderOverflow { holder: value, .. }
            | Action::InlineGetter { usual: value, .. }
            | Action::OverflowGetter { usual: value, .. }
            | Action::Accessor { function: value } => Some(value),
            _ => None,
        }
    }

    /// The shape that it gives the receiver.
    pub fn new_shape(self) -> Option<ShapeId> {
        match self {
            Action::AddInline { shape, .. }
            | Action::AddOverflow { shape, .. }
            | Action::GrowAndAdd { shape, .. } => Some(shape),
            _ => None,
        }
    }

    /// Where in the receiver it loads or stores.
    pub fn slot(self) -> Option<PropertySlot> {
        match self {
            Action::Inline { offset } | Action::AddInline { offset, .. } => {
                Some(PropertySlot::Inline(offset))
            }
            Action::Overflow { offset }
            | Action::AddOverflow { offset, .. }
            | Action::GrowAndAdd { offset, .. } => Some(PropertySlot::Overflow(offset)),
            _ => None,
        }
    }

    pub fn own(slot: PropertySlot) -> Action {
        match slot {
            PropertySlot::Inline(offset) => Action::Inline { offset },
            PropertySlot::Overflow(offset) => Action::Overflow { offset },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Case {
    /// Guard: the receiver's shape, or what stands for one in a primitive.
    pub shape: ShapeId,
    /// Guard, in a store to a slot: the value is of this field's kind.
    pub field: FieldId,
    /// Guard, where the key is computed: the key is this atom or, if this is `Value::EMPTY`, an int32.
    pub key: Value,
    pub action: Action,
}

/// A link in a site's list of cases.
#[derive(Debug)]
#[repr(C)]
pub struct CaseLink {
    pub case: Case,
    pub next: Option<Box<CaseLink>>,
}
