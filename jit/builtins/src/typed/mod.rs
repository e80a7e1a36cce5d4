//! The nine typed arrays, and the `%TypedArray%` from which they inherit.

mod buffer;
mod data_view;

use std::cell::Cell;
use std::ops::Range;

use hotstep_layout::TypedArrayKind as Kind;
use hotstep_runtime::{
    Args, ArrayBuffer, Attributes, Class, JsObject, JsResult, Method, Property, TypedArray, Value,
    ValueExt, Vm,
};

use crate::array::like::{self, Family};
use crate::array::{callbacks, range_from};
use buffer::size;
pub use buffer::{require_new, to_index};

/// In the order of `TypedArrayKind::ALL`.
const CONSTRUCTORS: [Method; 9] = [
    Method::new("Int8Array", 3, |vm, args| construct(vm, args, Kind::Int8)),
    Method::new("Uint8Array", 3, |vm, args| construct(vm, args, Kind::Uint8)),
    Method::new("Uint8ClampedArray", 3, |vm, args| {
        construct(vm, args, Kind::Uint8Clamped)
    }),
    Method::new("Int16Array", 3, |vm, args| construct(vm, args, Kind::Int16)),
    Method::new("Uint16Array", 3, |vm, args| {
        construct(vm, args, Kind::Uint16)
    }),
    Method::new("Int32Array", 3, |vm, args| construct(vm, args, Kind::Int32)),
    Method::new("Uint32Array", 3, |vm, args| {
        construct(vm, args, Kind::Uint32)
    }),
    Method::new("Float32Array", 3, |vm, args| {
        construct(vm, args, Kind::Float32)
    }),
    Method::new("Float64Array", 3, |vm, args| {
        construct(vm, args, Kind::Float64)
    }),
];

const METHODS: &[Method] = &[
    Method::getter("buffer", |vm, args| {
        Ok(expect(vm, args.this)?.buffer().object().value())
    }),
    Method::getter("byteLength", |vm, args| {
        Ok(size(expect(vm, args.this)?.bytes().len()))
    }),
    Method::getter("byteOffset", |vm, args| {
        Ok(size(expect(vm, args.this)?.byte_offset()))
    }),
    Method::getter("length", |vm, args| Ok(size(expect(vm, args.this)?.len()))),
    Method::new("copyWithin", 2, copy_within),
    Method::new("fill", 1, fill),
    Method::new("includes", 1, |vm, args| {
        like::includes(vm, args, Family::Typed)
    }),
    Method::new("indexOf", 1, |vm, args| {
        like::index_of(vm, args, Family::Typed)
    }),
    Method::new("join", 1, |vm, args| like::join(vm, args, Family::Typed)),
    Method::new("lastIndexOf", 1, |vm, args| {
        like::last_index_of(vm, args, Family::Typed)
    }),
    Method::new("reverse", 0, |vm, args| {
        like::reverse(vm, args, Family::Typed)
    }),
    Method::new("set", 1, set),
    Method::new("slice", 2, slice),
    Method::new("subarray", 2, subarray),
    Method::new("toLocaleString", 0, |vm, args| {
        like::to_locale_string(vm, args, Family::Typed)
    }),
];

/// After `Array`, whose `toString` typed arrays share.
pub fn install(vm: &mut Vm) {
    buffer::install(vm);
    data_view::install(vm);
    let abstract_constructor = Method::new("TypedArray", 0, |vm, _| {
        Err(vm.type_error("Abstract class TypedArray not directly constructable"))
    });
    let parent = vm.define_hidden_class(Class::TypedArray, abstract_constructor, &[], METHODS);
    let prototype = vm.prototype(Class::TypedArray);
    vm.define_methods(prototype, callbacks::TYPED_METHODS);
    vm.define_methods(prototype, crate::iterator::array::TYPED_METHODS);
    vm.define_alias(prototype, "[Symbol.iterator]", "values");
    let to_string = vm
        .peek(vm.prototype(Class::Array), vm.names.to_string)
        .expect("arrays are installed");
    prototype.define(vm, vm.names.to_string, to_string, Attributes::HIDDEN);
    let length = prototype
        .own(vm, vm.names.length)
        .and_then(Property::accessors)
        .expect("it was just defined");
    vm.set_original(hotstep_runtime::Original::TypedArrayLength, length.getter);

    for (kind, constructor) in Kind::ALL.into_iter().zip(CONSTRUCTORS) {
        let class = Class::of_typed_array(kind);
        let function = vm.define_class(class, constructor, &[], &[]);
        function
            .set_prototype_of(vm, Some(parent))
            .expect("a function is ordinary");
        for holder in [function, vm.prototype(class)] {
            vm.define_constants(
                holder,
                &[("BYTES_PER_ELEMENT", f64::from(1 << kind.size_log2()))],
            );
        }
    }
}

/// The name of the constructor for the value's kind, if it is a typed array.
pub fn name_of(vm: &Vm, value: Value) -> Option<&'static str> {
    TypedArray::from_value(vm, value).map(|array| name(array.kind()))
}

fn name(kind: Kind) -> &'static str {
    CONSTRUCTORS[kind as usize].name()
}

#[inline]
pub fn expect(vm: &mut Vm, value: Value) -> JsResult<TypedArray> {
    TypedArray::from_value(vm, value).ok_or_else(|| vm.type_error("this is not a typed array."))
}

fn bad_length(length: &str) -> String {
    format!("Invalid typed array length: {length}")
}

fn allocate(vm: &mut Vm, kind: Kind, prototype: JsObject, length: u64) -> JsResult<TypedArray> {
    if length > TypedArray::MAX_LENGTH as u64 {
        return Err(vm.range_error(bad_length(&length.to_string())));
    }
    let buffer = ArrayBuffer::new(
        vm,
        length << kind.size_log2(),
        vm.prototype(Class::ArrayBuffer),
    )?;
    Ok(TypedArray::view(
        vm,
        kind,
        prototype,
        buffer,
        0,
        length as usize,
    ))
}

/// A zeroed array of the same kind as `model`.
pub fn new_like(vm: &mut Vm, model: TypedArray, length: u64) -> JsResult<TypedArray> {
    allocate(
        vm,
        model.kind(),
        vm.prototype(Class::of_typed_array(model.kind())),
        length,
    )
}

fn construct(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    require_new(vm, args)?;
    let prototype = vm.prototype_for_new(args.new_target, Class::of_typed_array(kind))?;
    let array = if let Some(buffer) = ArrayBuffer::from_value(args.get(0)) {
        let (offset, length) = place_in_buffer(vm, args, kind, buffer.bytes().len())?;
        TypedArray::view(vm, kind, prototype, buffer, offset, length)
    } else if let Some(source) = args.get(0).as_object() {
        let length = source_length(vm, source)?;
        let array = allocate(vm, kind, prototype, length)?;
        copy_from(vm, array, 0, source, array.len())?;
        array
    } else {
        let length = to_index(vm, args.get(0), bad_length)?;
        allocate(vm, kind, prototype, length as u64)?
    };
    Ok(array.object().value())
}

/// The byte offset and the length that a constructor's arguments ask for.
fn place_in_buffer(
    vm: &mut Vm,
    args: Args,
    kind: Kind,
    buffer_size: usize,
) -> JsResult<(usize, usize)> {
    let element_size = 1 << kind.size_log2();
    let bad_offset =
        |offset: &str| format!("Start offset {offset} is outside the bounds of the buffer");
    let misaligned = |what| {
        format!(
            "{what} of {} should be a multiple of {element_size}",
            name(kind)
        )
    };
    let offset = to_index(vm, args.get(1), bad_offset)?;
    if !offset.is_multiple_of(element_size) {
        return Err(vm.range_error(misaligned("start offset")));
    }
    let length = if !args.get(2).is_undefined() {
        to_index(vm, args.get(2), bad_length)?
    } else if !buffer_size.is_multiple_of(element_size) {
        return Err(vm.range_error(misaligned("byte length")));
    } else {
        buffer_size
            .checked_sub(offset)
            .ok_or_else(|| vm.range_error(bad_offset(&offset.to_string())))?
            / element_size
    };
    if length > TypedArray::MAX_LENGTH || offset + length * element_size > buffer_size {
        return Err(vm.range_error(bad_length(&length.to_string())));
    }
    Ok((offset, length))
}

fn source_length(vm: &mut Vm, source: JsObject) -> JsResult<u64> {
    match TypedArray::from_value(vm, source.value()) {
        Some(source) => Ok(source.len() as u64),
        None => vm.length_of(source),
    }
}

fn bytes_of(array: TypedArray, range: Range<usize>) -> &'static [Cell<u8>] {
    let shift = array.kind().size_log2();
    &array.bytes()[range.start << shift..range.end << shift]
}

fn elements(array: TypedArray) -> impl Iterator<Item = f64> {
    (0..array.len()).filter_map(move |index| array.get(index))
}

/// Stores the `length` elements of `source` from `start` on. They fit.
pub fn copy_from(
    vm: &mut Vm,
    target: TypedArray,
    start: usize,
    source: JsObject,
    length: usize,
) -> JsResult<()> {
    let store = |(index, n)| target.set(start + index, n);
    match TypedArray::from_value(vm, source.value()) {
        Some(source) if source.kind() == target.kind() => {
            ArrayBuffer::copy(source.bytes(), bytes_of(target, start..start + length))
        }
        // The two may overlap.
        Some(source) if source.buffer() == target.buffer() => elements(source)
            .collect::<Vec<_>>()
            .into_iter()
            .enumerate()
            .for_each(store),
        Some(source) => elements(source).enumerate().for_each(store),
        None => {
            for index in 0..length {
                let value = source.get_index(vm, index as u32)?;
                store((index, vm.to_number(value)?));
            }
        }
    }
    Ok(())
}

fn set(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const OUT_OF_BOUNDS: &str = "offset is out of bounds";
    let target = expect(vm, args.this)?;
    let start = vm.to_integer(args.get(1))?;
    if start < 0.0 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    let source = vm.to_object(args.get(0))?;
    let length = source_length(vm, source)?;
    if start + length as f64 > target.len() as f64 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    copy_from(vm, target, start as usize, source, length as usize)?;
    Ok(Value::UNDEFINED)
}

fn element_range(
    vm: &mut Vm,
    args: Args,
    first: usize,
    array: TypedArray,
) -> JsResult<Range<usize>> {
    range_from(vm, args, first, array.len() as u64)
        .map(|range| range.start as usize..range.end as usize)
}

fn subarray(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let range = element_range(vm, args, 0, array)?;
    let offset = array.byte_offset() + (range.start << array.kind().size_log2());
    let prototype = vm.prototype(Class::of_typed_array(array.kind()));
    Ok(TypedArray::view(
        vm,
        array.kind(),
        prototype,
        array.buffer(),
        offset,
        range.len(),
    )
    .object()
    .value())
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let range = element_range(vm, args, 0, array)?;
    let copy = new_like(vm, array, range.len() as u64)?;
    ArrayBuffer::copy(bytes_of(array, range), copy.bytes());
    Ok(copy.object().value())
}

fn copy_within(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let to = vm.to_relative_index(args.get(0), array.len() as u64, 0)? as usize;
    let from = element_range(vm, args, 1, array)?;
    let count = from.len().min(array.len() - to);
    ArrayBuffer::copy(
        bytes_of(array, from.start..from.start + count),
        bytes_of(array, to..to + count),
    );
    Ok(args.this)
}

fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let n = vm.to_number(args.get(0))?;
    let range = element_range(vm, args, 1, array)?;
    if !range.is_empty() {
        array.set(range.start, n);
        // Each copy doubles what is filled.
        let bytes = bytes_of(array, range);
        let mut filled = 1 << array.kind().size_log2();
        while filled < bytes.len() {
            let count = filled.min(bytes.len() - filled);
            ArrayBuffer::copy(&bytes[..count], &bytes[filled..][..count]);
            filled += count;
        }
    }
    Ok(args.this)
}

/// The default order of a typed array's `sort`: -0 before 0, and NaN last.
pub fn sort_numbers(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.get(0))?;
    let mut numbers: Vec<f64> = elements(array)
        .map(|n| if n.is_nan() { f64::NAN.abs() } else { n })
        .collect();
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
        .into_iter()
        .enumerate()
        .for_each(|(index, n)| array.set(index, n));
    Ok(args.get(0))
}
