//! Array buffers, whose bytes lie in the collected heap, and the typed arrays that view them.

use std::cell::Cell;

use hotstep_layout::cell::{header, object, typed_array};
use hotstep_layout::{CellKind, ElementsKind, ShapeId, TypedArrayKind, Value, to_int32};

use crate::cell::{self, RawCell};
use crate::shape::Traits;
use crate::{JsObject, JsResult, PropertyKey, ValueExt, Vm, format_number, string_to_number};

/// From a `Bytes` cell to a buffer's first byte, which is aligned like the cell.
const FIRST_BYTE: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayBuffer(JsObject);

impl ArrayBuffer {
    const STORE: u32 = 0;
    const LENGTH: u32 = 1;

    /// Zeroed. Throws a `RangeError` if the heap has no room.
    pub fn new(vm: &mut Vm, length: u64, prototype: JsObject) -> JsResult<ArrayBuffer> {
        let buffer = vm.new_object_of(CellKind::ArrayBuffer, Some(prototype));
        let Some(store) = vm.try_allocate(FIRST_BYTE as usize + length as usize) else {
            return Err(vm.range_error("Array buffer allocation failed"));
        };
        store.store(0, header::word(ShapeId::NONE, CellKind::Bytes, 0));
        buffer.set_field(vm, Self::STORE, store.value());
        buffer.set_field(vm, Self::LENGTH, Value::number(length as f64));
        Ok(ArrayBuffer(buffer))
    }

    pub fn from_value(value: Value) -> Option<ArrayBuffer> {
        value.as_kind(CellKind::ArrayBuffer).map(ArrayBuffer)
    }

    pub fn object(self) -> JsObject {
        self.0
    }

    /// The slice keeps the bytes alive.
    pub fn bytes(self) -> &'static [Cell<u8>] {
        let store = RawCell::of(self.0.field(Self::STORE)).expect("a buffer has a store");
        let length = self
            .0
            .field(Self::LENGTH)
            .as_number()
            .expect("a buffer has a length");
        cell::slice(store.field_address(FIRST_BYTE), length as usize)
    }

    /// Copies bytes between buffers or views. The two have the same length, and may overlap.
    pub fn copy(from: &[Cell<u8>], to: &[Cell<u8>]) {
        assert_eq!(from.len(), to.len());
        // SAFETY: both are valid for that length, and `Cell`s may be written through a shared reference.
        unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), from.len()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedArray {
    object: JsObject,
    kind: TypedArrayKind,
}

impl TypedArray {
    pub const MAX_LENGTH: usize = i32::MAX as usize;
    const BUFFER: u32 = 1;
    const BYTE_OFFSET: u32 = 2;

    #[inline]
    pub(super) fn new(object: JsObject, kind: TypedArrayKind) -> TypedArray {
        TypedArray { object, kind }
    }

    /// A view of `length` elements from `byte_offset`. Panics unless they are aligned and lie in the buffer.
    pub fn view(
        vm: &mut Vm,
        kind: TypedArrayKind,
        prototype: JsObject,
        buffer: ArrayBuffer,
        byte_offset: usize,
        length: usize,
    ) -> TypedArray {
        assert!(length <= Self::MAX_LENGTH && byte_offset.is_multiple_of(1 << kind.size_log2()));
        let bytes = &buffer.bytes()[byte_offset..][..length << kind.size_log2()];
        let traits = Traits {
            elements: ElementsKind::Typed(kind),
            ..Traits::new(CellKind::TypedArray, Some(prototype))
        };
        let shape = vm.empty_shape(traits);
        let array = vm.allocate_object(shape);
        array.0.store(object::ELEMENTS, bytes.as_ptr());
        array.0.store(typed_array::LENGTH, length as u32);
        array.set_field(vm, Self::BUFFER, buffer.0.value());
        array.set_field(vm, Self::BYTE_OFFSET, Value::number(byte_offset as f64));
        TypedArray::new(array, kind)
    }

    #[inline]
    pub fn from_value(vm: &Vm, value: Value) -> Option<TypedArray> {
        let object = value.as_kind(CellKind::TypedArray)?;
        match object.elements_kind(vm) {
            ElementsKind::Typed(kind) => Some(TypedArray::new(object, kind)),
            _ => unreachable!("a typed array's elements stay typed"),
        }
    }

    #[inline]
    pub fn object(self) -> JsObject {
        self.object
    }

    #[inline]
    pub fn kind(self) -> TypedArrayKind {
        self.kind
    }

    #[inline]
    pub fn len(self) -> usize {
        self.object.0.load::<u32>(typed_array::LENGTH) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn buffer(self) -> ArrayBuffer {
        ArrayBuffer::from_value(self.object.field(Self::BUFFER)).expect("a view has a buffer")
    }

    pub fn byte_offset(self) -> usize {
        self.object
            .field(Self::BYTE_OFFSET)
            .as_number()
            .expect("a view has an offset") as usize
    }

    /// The slice keeps the bytes alive.
    #[inline]
    pub fn bytes(self) -> &'static [Cell<u8>] {
        cell::slice(
            self.object.0.load(object::ELEMENTS),
            self.len() << self.kind.size_log2(),
        )
    }

    #[inline]
    fn element_address(self, index: usize) -> Option<usize> {
        (index < self.len()).then(|| {
            self.object.0.load::<usize>(object::ELEMENTS) + (index << self.kind.size_log2())
        })
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<f64> {
        let address = self.element_address(index)?;
        let bits = match self.kind.size_log2() {
            0 => cell::load::<u8>(address).into(),
            1 => cell::load::<u16>(address).into(),
            2 => cell::load::<u32>(address).into(),
            _ => cell::load::<u64>(address),
        };
        Some(decode_element(self.kind, bits))
    }

    /// Does nothing past the end.
    #[inline]
    pub fn set(self, index: usize, n: f64) {
        let Some(address) = self.element_address(index) else {
            return;
        };
        let bits = encode_element(self.kind, n);
        match self.kind.size_log2() {
            0 => cell::store(address, bits as u8),
            1 => cell::store(address, bits as u16),
            2 => cell::store(address, bits as u32),
            _ => cell::store(address, bits),
        }
    }
}

const _: () = assert!(object::FIELDS + 8 * TypedArray::BUFFER as i32 == typed_array::BUFFER);

/// The number that an element with these low `bits` holds.
#[inline]
pub fn decode_element(kind: TypedArrayKind, bits: u64) -> f64 {
    match kind {
        TypedArrayKind::Int8 => (bits as i8).into(),
        TypedArrayKind::Uint8 | TypedArrayKind::Uint8Clamped => (bits as u8).into(),
        TypedArrayKind::Int16 => (bits as i16).into(),
        TypedArrayKind::Uint16 => (bits as u16).into(),
        TypedArrayKind::Int32 => (bits as i32).into(),
        TypedArrayKind::Uint32 => (bits as u32).into(),
        TypedArrayKind::Float32 => f32::from_bits(bits as u32).into(),
        TypedArrayKind::Float64 => f64::from_bits(bits),
    }
}

/// The element for `n`, in the low bits. Every NaN gives the same bits, whichever CPU made it.
#[inline]
pub fn encode_element(kind: TypedArrayKind, n: f64) -> u64 {
    match kind {
        TypedArrayKind::Uint8Clamped => (n.round_ties_even() as u8).into(),
        TypedArrayKind::Float32 if n.is_nan() => 0x7FC0_0000,
        TypedArrayKind::Float32 => (n as f32).to_bits().into(),
        TypedArrayKind::Float64 if n.is_nan() => 0x7FF8_0000_0000_0000,
        TypedArrayKind::Float64 => n.to_bits(),
        _ => to_int32(n) as u64,
    }
}

impl JsObject {
    /// The typed array, if this is one and `key` is the text of a number. Such a key is an element or nothing: it is
    /// never inherited or added.
    #[inline]
    pub(crate) fn typed_array_for(self, vm: &Vm, key: PropertyKey) -> Option<TypedArray> {
        TypedArray::from_value(vm, self.value()).filter(|_| is_numeric(key))
    }
}

fn is_numeric(key: PropertyKey) -> bool {
    let Some(units) = key.as_string().map(|name| name.flat_units()) else {
        return !key.is_symbol();
    };
    let may_be = units
        .get(0)
        .is_some_and(|first| matches!(u8::try_from(first), Ok(b'0'..=b'9' | b'-' | b'I' | b'N')));
    may_be && {
        let text = units.to_string_lossy();
        text == "-0" || text == format_number(string_to_number(units))
    }
}
