//! Typed arrays, and how their elements are encoded. A view that no longer fits in its buffer has the length zero.

use std::cell::Cell;

use hotstep_layout::cell::{object, typed_array};
use hotstep_layout::{CellKind, ElementsKind, TypedArrayKind, Value, to_int32};

use crate::cell;
use crate::shape::Traits;
use crate::{
    ArrayBuffer, JsBigInt, JsObject, JsResult, PropertyKey, ValueExt, Vm, format_number,
    string_to_number,
};

/// `u32`: the length that it has while it fits, or `TRACKS_BUFFER`.
const FIXED_LENGTH: i32 = typed_array::LENGTH + 4;
const TRACKS_BUFFER: u32 = u32::MAX;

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

    /// A view of `length` elements from `byte_offset`, or given none, of all that the buffer has from there at any time.
    /// Panics unless they are aligned.
    pub fn view(
        vm: &mut Vm,
        kind: TypedArrayKind,
        prototype: JsObject,
        buffer: ArrayBuffer,
        byte_offset: usize,
        length: impl Into<Option<usize>>,
    ) -> TypedArray {
        let length = length.into();
        assert!(
            length <= Some(Self::MAX_LENGTH) && byte_offset.is_multiple_of(1 << kind.size_log2())
        );
        let traits = Traits {
            elements: ElementsKind::Typed(kind),
            ..Traits::new(CellKind::TypedArray, Some(prototype))
        };
        let shape = vm.empty_shape(traits);
        let array = vm.allocate_object(shape);
        array.0.store(
            FIXED_LENGTH,
            length.map_or(TRACKS_BUFFER, |length| length as u32),
        );
        array.set_field(vm, Self::BUFFER, buffer.object().value());
        array.set_field(vm, Self::BYTE_OFFSET, Value::natural(byte_offset as u64));
        let array = TypedArray::new(array, kind);
        array.follow_buffer();
        vm.views.add(array);
        array
    }

    /// The part of the buffer that it views now; none if it is out of bounds.
    #[inline]
    fn place(self) -> Option<&'static [Cell<u8>]> {
        let (buffer, shift) = (self.buffer(), self.kind.size_log2());
        let rest = buffer
            .bytes()
            .get(self.byte_offset()..)
            .filter(|_| !buffer.is_detached())?;
        let length = self
            .fixed_length()
            .unwrap_or((rest.len() >> shift).min(Self::MAX_LENGTH));
        rest.get(..length << shift)
    }

    pub(super) fn follow_buffer(self) {
        let bytes = self.place().unwrap_or_default();
        self.object.0.store(object::ELEMENTS, bytes.as_ptr());
        self.object.0.store(
            typed_array::LENGTH,
            (bytes.len() >> self.kind.size_log2()) as u32,
        );
    }

    /// None if it tracks the length of its buffer.
    #[inline]
    pub fn fixed_length(self) -> Option<usize> {
        Some(self.object.0.load::<u32>(FIXED_LENGTH))
            .filter(|&length| length != TRACKS_BUFFER)
            .map(|length| length as usize)
    }

    /// Whether its buffer was detached, or has become too short for it.
    #[inline]
    pub fn is_out_of_bounds(self) -> bool {
        self.is_empty() && self.place().is_none()
    }

    /// The bytes of a `DataView`, as a `Uint8Array` that no script can reach.
    pub fn behind_data_view(vm: &Vm, value: Value) -> Option<TypedArray> {
        TypedArray::from_value(vm, value.as_kind(CellKind::DataView)?.field(0))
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

    #[inline]
    pub fn buffer(self) -> ArrayBuffer {
        ArrayBuffer::from_value(self.object.field(Self::BUFFER)).expect("a view has a buffer")
    }

    #[inline]
    pub fn byte_offset(self) -> usize {
        self.object
            .field(Self::BYTE_OFFSET)
            .as_natural()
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
    pub fn bits(self, index: usize) -> Option<u64> {
        let address = self.element_address(index)?;
        Some(match self.kind.size_log2() {
            0 => cell::load::<u8>(address).into(),
            1 => cell::load::<u16>(address).into(),
            2 => cell::load::<u32>(address).into(),
            _ => cell::load::<u64>(address),
        })
    }

    #[inline]
    pub fn get(self, vm: &mut Vm, index: usize) -> Option<Value> {
        Some(vm.element_value(self.kind, self.bits(index)?))
    }

    /// Converts the value, which may run a script, and then does nothing past the end.
    #[inline]
    pub fn set(self, vm: &mut Vm, index: usize, value: Value) -> JsResult<()> {
        self.set_bits(index, vm.element_bits(self.kind, value)?);
        Ok(())
    }

    /// Stores numbers from `start` on, for as long as they fit. The array does not hold BigInts.
    pub fn set_numbers(self, start: usize, numbers: impl Iterator<Item = f64>) {
        // Each call has a constant kind, which leaves a loop without a branch on it.
        #[inline(always)]
        fn store<const SIZE: usize>(
            to: &[Cell<u8>],
            kind: TypedArrayKind,
            numbers: impl Iterator<Item = f64>,
        ) {
            for (element, n) in to.as_chunks::<SIZE>().0.iter().zip(numbers) {
                element
                    .iter()
                    .zip(encode_element(kind, n).to_le_bytes())
                    .for_each(|(to, byte)| to.set(byte));
            }
        }
        use TypedArrayKind::*;
        let to = self
            .bytes()
            .get(start << self.kind.size_log2()..)
            .unwrap_or_default();
        match self.kind {
            Int8 | Uint8 => store::<1>(to, Int8, numbers),
            Uint8Clamped => store::<1>(to, Uint8Clamped, numbers),
            Int16 | Uint16 => store::<2>(to, Int16, numbers),
            Int32 | Uint32 => store::<4>(to, Int32, numbers),
            Float16 => store::<2>(to, Float16, numbers),
            Float32 => store::<4>(to, Float32, numbers),
            Float64 => store::<8>(to, Float64, numbers),
            BigInt64 | BigUint64 => unreachable!("{:?} holds no numbers", self.kind),
        }
    }

    pub fn reverse(self) {
        let (data, length) = (self.object.0.load(object::ELEMENTS), self.len());
        match self.kind.size_log2() {
            _ if length == 0 => {}
            0 => cell::slice_mut::<u8>(data, length).reverse(),
            1 => cell::slice_mut::<u16>(data, length).reverse(),
            2 => cell::slice_mut::<u32>(data, length).reverse(),
            _ => cell::slice_mut::<u64>(data, length).reverse(),
        }
    }

    /// Does nothing past the end.
    #[inline]
    pub fn set_bits(self, index: usize, bits: u64) {
        let Some(address) = self.element_address(index) else {
            return;
        };
        match self.kind.size_log2() {
            0 => cell::store(address, bits as u8),
            1 => cell::store(address, bits as u16),
            2 => cell::store(address, bits as u32),
            _ => cell::store(address, bits),
        }
    }
}

const _: () = assert!(object::FIELDS + 8 * TypedArray::BUFFER as i32 == typed_array::BUFFER);

impl Vm {
    /// What an element with these low `bits` holds.
    #[inline]
    pub fn element_value(&mut self, kind: TypedArrayKind, bits: u64) -> Value {
        match kind {
            TypedArrayKind::BigInt64 => JsBigInt::from_i128(self, (bits as i64).into()).value(),
            TypedArrayKind::BigUint64 => JsBigInt::from_i128(self, bits.into()).value(),
            _ => Value::number(decode_element(kind, bits)),
        }
    }

    /// The element for `value`, in the low bits.
    #[inline]
    pub fn element_bits(&mut self, kind: TypedArrayKind, value: Value) -> JsResult<u64> {
        Ok(if kind.holds_bigints() {
            self.to_bigint(value)?.low_bits()
        } else {
            encode_element(kind, self.to_number(value)?)
        })
    }
}

/// The number that an element with these low `bits` holds. `kind` does not hold BigInts.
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
        TypedArrayKind::Float16 => decode_half(bits as u16),
        TypedArrayKind::BigInt64 | TypedArrayKind::BigUint64 => {
            unreachable!("{kind:?} holds no numbers")
        }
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
        TypedArrayKind::Float16 => encode_half(n).into(),
        _ => to_int32(n) as u64,
    }
}

const HALF_INFINITY: u16 = 0x7C00;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

fn decode_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * power_of_two(exponent - 25),
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// Rounds once: going through `f32` would round twice.
fn encode_half(n: f64) -> u16 {
    let exponent = ((n.abs().to_bits() >> 52) as i32 - 1023).max(-14);
    let magnitude = match exponent {
        _ if n.is_nan() => return 0x7E00,
        16.. => HALF_INFINITY,
        // The leading one, and any carry from rounding, add to the exponent.
        _ => {
            (((exponent + 14) as u16) << 10)
                + (n.abs() * power_of_two(10 - exponent)).round_ties_even() as u16
        }
    };
    u16::from(n.is_sign_negative()) << 15 | magnitude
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
