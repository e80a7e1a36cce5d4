//! The byte offsets of what generated code reads and writes in a heap cell.
//!
//! Cells are 16-byte aligned and come zeroed from the allocator, so an allocation writes only the fields that are not
//! zero. Every cell starts with the same eight bytes: see [`header`].

/// Names a shape. Zero names none, so an empty inline cache matches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ShapeId(pub u32);

impl ShapeId {
    pub const NONE: ShapeId = ShapeId(0);
    /// In the header of every string, so that one shape check serves objects and primitives.
    pub const STRING: ShapeId = ShapeId(1);
    pub const SYMBOL: ShapeId = ShapeId(2);
    /// In no header: what inline caches call a number.
    pub const NUMBER: ShapeId = ShapeId(3);
    /// In no header: what inline caches call a boolean.
    pub const BOOLEAN: ShapeId = ShapeId(4);
    pub const BIGINT: ShapeId = ShapeId(5);
    pub const FIRST_OBJECT: ShapeId = ShapeId(8);
}

macro_rules! cell_kinds {
    ($($(#[$doc:meta])* $kind:ident = $number:literal, fields: $fields:literal;)*) => {
        /// What a cell is. Every kind from [`CellKind::Object`] on is an object, and starts as [`object`] describes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum CellKind {
            /// Raw bytes, which hold no pointers.
            Bytes = 1,
            /// Values from offset 8 to the cell's end: an object's overflow slots, or a tuple that the runtime keeps.
            Values = 2,
            /// See [`elements`].
            Elements = 3,
            Context = 4,
            /// See [`ephemerons`].
            Ephemerons = 5,
            String = 8,
            Symbol = 9,
            BigInt = 10,
            $($(#[$doc])* $kind = $number,)*
        }

        impl CellKind {
            /// How many words an object keeps between [`object::FIELDS`] and its inline slots. They are traced.
            #[inline]
            pub const fn field_count(self) -> u32 {
                match self {
                    $(CellKind::$kind => $fields,)*
                    _ => 0,
                }
            }
        }
    };
}

cell_kinds! {
    Object = 16, fields: 0;
    /// Everything that can be called: closures, builtins and bound functions.
    Function = 17, fields: 3;
    Array = 18, fields: 1;
    Arguments = 19, fields: 1;
    TypedArray = 20, fields: 3;
    ArrayBuffer = 21, fields: 3;
    DataView = 22, fields: 1;
    Error = 23, fields: 0;
    /// A boxed boolean, number, string or symbol.
    Wrapper = 24, fields: 1;
    Date = 25, fields: 3;
    RegExp = 26, fields: 4;
    RegExpStringIterator = 27, fields: 3;
    /// What `JSON.rawJSON` makes.
    RawJson = 28, fields: 0;
    Map = 32, fields: 4;
    Set = 33, fields: 4;
    WeakMap = 34, fields: 1;
    WeakSet = 35, fields: 1;
    WeakRef = 36, fields: 1;
    FinalizationRegistry = 37, fields: 3;
    IteratorHelper = 38, fields: 8;
    IteratorWrapper = 39, fields: 2;
    DisposableStack = 40, fields: 1;
    AsyncDisposableStack = 41, fields: 1;
    /// One that cannot be called. It keeps its parts where a function keeps its context.
    Proxy = 48, fields: 2;
    Promise = 60, fields: 2;
    Generator = 61, fields: 2;
    AsyncGenerator = 62, fields: 4;
    AsyncFromSyncIterator = 63, fields: 2;
}

/// How the objects of one shape store their indexed properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementsKind {
    /// There are none, and the elements pointer is null.
    None,
    /// Plain values, with `Value::EMPTY` for holes, in an object that is extensible or else frozen. See [`elements`].
    Dense,
    Typed(TypedArrayKind),
    /// Anything else, such as sparse, sealed or aliased elements: only the runtime can access them.
    Slow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TypedArrayKind {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float32,
    Float64,
    Float16,
    BigInt64,
    BigUint64,
}

impl TypedArrayKind {
    /// Those whose elements the stubs load and store themselves, in the order of their numbers.
    pub const IN_CODE: [TypedArrayKind; 9] = [
        Self::Int8,
        Self::Uint8,
        Self::Uint8Clamped,
        Self::Int16,
        Self::Uint16,
        Self::Int32,
        Self::Uint32,
        Self::Float32,
        Self::Float64,
    ];

    /// The base-2 logarithm of an element's size in bytes.
    pub const fn size_log2(self) -> u8 {
        match self {
            Self::Int8 | Self::Uint8 | Self::Uint8Clamped => 0,
            Self::Int16 | Self::Uint16 | Self::Float16 => 1,
            Self::Int32 | Self::Uint32 | Self::Float32 => 2,
            Self::Float64 | Self::BigInt64 | Self::BigUint64 => 3,
        }
    }

    pub const fn holds_bigints(self) -> bool {
        matches!(self, Self::BigInt64 | Self::BigUint64)
    }

    pub const fn holds_floats(self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Float64)
    }
}

/// Where the objects of one shape keep a named property, as a byte offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PropertySlot {
    /// From the object.
    Inline(u32),
    /// From the address in [`object::OVERFLOW`].
    Overflow(u32),
}

pub mod header {
    use super::{CellKind, ShapeId};

    /// `u32`: a [`ShapeId`], in cells that a script can hold.
    pub const SHAPE: i32 = 0;
    /// `u8`: a [`CellKind`].
    pub const KIND: i32 = 4;
    /// `u8`: its meaning depends on the kind.
    pub const FLAGS: i32 = 5;
    /// `u8`: not zero while the cell is old and not remembered. Storing a pointer in it must then remember it.
    pub const NEEDS_BARRIER: i32 = 6;
    pub const SIZE: u32 = 8;

    /// The first eight bytes of a new cell.
    #[inline]
    pub const fn word(shape: ShapeId, kind: CellKind, flags: u8) -> u64 {
        shape.0 as u64 | (kind as u64) << (8 * KIND) | (flags as u64) << (8 * FLAGS)
    }
}

/// The write barrier for an object's overflow slots and elements is that of the object itself.
pub mod object {
    /// Null, or the address of a `Values` cell.
    pub const OVERFLOW: i32 = 8;
    /// The address of element 0.
    pub const ELEMENTS: i32 = 16;
    /// Where a kind's own fields start. Inline slots follow them, to the cell's end.
    pub const FIELDS: i32 = 24;
}

/// Dense elements, with offsets from element 0. Entries from the length to the capacity are holes.
///
/// The object's flags hold their [`DenseKind`](crate::DenseKind). An array's `length` is this length.
/// Objects without room share one store of capacity zero outside the heap.
pub mod elements {
    /// `u32`
    pub const CAPACITY: i32 = -8;
    /// `u32`, at most `i32::MAX`.
    pub const LENGTH: i32 = -4;
    /// From the start of a new `Elements` cell to element 0.
    pub const FIRST: i32 = 16;
}

pub mod array {
    /// While the elements are dense, an int32 that names the literal which made it, if one did. Else the length.
    pub const SITE: i32 = super::object::FIELDS;
    pub const SIZE: u32 = 32;
}

pub mod typed_array {
    /// `u32`: the number of elements, at most `i32::MAX`.
    pub const LENGTH: i32 = 24;
    /// The `ArrayBuffer`, which keeps the elements alive.
    pub const BUFFER: i32 = 32;
}

pub mod function {
    /// The address of a record outside the heap, shared by all closures of one function. See [`ENTRY`].
    pub const TEMPLATE: i32 = 24;
    /// A closure's context; anything that a builtin wants to keep.
    pub const CONTEXT: i32 = 32;
    // A new closure is zero from here on: its `prototype`, `length` and `name` are made when first asked for.
    /// `u32`: the [`ShapeId`](super::ShapeId) of the objects that `new` makes, or zero if it is not known yet.
    pub const INSTANCE_SHAPE: i32 = 40;
    /// `u32`: their size in bytes, a multiple of 16 that has a size class; zero until it is settled.
    pub const INSTANCE_SIZE: i32 = 44;
    pub const INLINE_SLOTS: i32 = 48;
    pub const SIZE: u32 = 64;
    /// In the template: the address of the code to call.
    pub const ENTRY: i32 = 0;
    /// `u32`, in the template: what the collector marks the function's script by, or zero if that is never freed.
    pub const SCRIPT: i32 = 8;
}

/// The variables of one scope that closures or `eval` can see. The header's first word is the number of slots.
pub mod context {
    /// The enclosing context, or `undefined`.
    pub const PARENT: i32 = 8;

    #[inline]
    pub const fn slot(index: u32) -> i32 {
        16 + 8 * index as i32
    }

    pub const fn header(slots: u32) -> u64 {
        super::header::word(super::ShapeId(slots), super::CellKind::Context, 0)
    }
}

/// A `Values` cell that stands alone, such as the keys of a `for-in`.
pub mod tuple {
    /// `u32`
    pub const LENGTH: i32 = 0;
    pub const FIRST: i32 = 8;
}

pub mod bigint {
    /// `u32`: the number of limbs, none for zero. It lies where a string's length does, so one test tells the truth of both.
    pub const LENGTH: i32 = super::string::LENGTH;
    /// The magnitude, least significant first. Zero has room for a limb too, which is zero.
    pub const LIMBS: i32 = 16;
    /// Flag
    pub const NEGATIVE: u8 = 1;
}

/// Pairs of a key and a value. The cell keeps no key alive, and a value only for as long as its key lives.
pub mod ephemerons {
    use crate::Value;

    /// `u32`: the number of pairs.
    pub const COUNT: i32 = 0;
    pub const FIRST: i32 = 16;
    /// What replaces a dead key. Its value becomes empty.
    pub const CLEARED: Value = Value::NULL;

    /// Flag: the keys are kept alive, except by a collection that is asked to release them.
    pub const HELD: u8 = 1;
}

pub mod string {
    /// `u32`: the length in UTF-16 code units.
    pub const LENGTH: i32 = 8;
    /// The address of the first code unit, unless the string is a rope.
    pub const DATA: i32 = 16;
    /// A rope's two halves.
    pub const LEFT: i32 = 16;
    pub const RIGHT: i32 = 24;

    /// Flag: two bytes a code unit, else Latin-1.
    pub const WIDE: u8 = 1;
    /// Flag: a concatenation that has not been flattened.
    pub const ROPE: u8 = 2;
    /// Flag: interned. Two different atoms never have the same text.
    pub const ATOM: u8 = 4;
}

/// The slots of a `for-in`'s state, which is a cell of the same kind as a context.
pub mod enumerator {
    pub const SUBJECT: u32 = 0;
    /// A [`tuple`](super::tuple) of strings.
    pub const KEYS: u32 = 1;
    /// Int32s: how many of them have been passed, and how many there are.
    pub const POSITION: u32 = 2;
    pub const COUNT: u32 = 3;
    /// The runtime's count of removals at the start, or `undefined` if keys can vanish without changing that.
    pub const REMOVALS: u32 = 4;
    pub const SLOTS: u32 = 5;
}

/// The fields of a `Map` or a `Set`, by their number.
pub mod table {
    /// An int32.
    pub const SIZE: u32 = 2;
}

/// The fields of a generator, async or not, by their number.
pub mod generator {
    /// The saved frame, until it is closed.
    pub const FRAME: u32 = 0;
    /// One of the numbers below, as an int32. A new generator has none yet, which counts as `UNSTARTED`.
    pub const STATE: u32 = 1;

    pub const UNSTARTED: i32 = 0;
    pub const SUSPENDED: i32 = 1;
    pub const RUNNING: i32 = 2;
    pub const CLOSED: i32 = 3;
}
