//! The methods of typed arrays that are not Array's.

use std::ops::Range;

use hotstep_runtime::{Args, ArrayBuffer, JsResult, Method, TypedArray, Value, Vm};

use super::create::{allocate, copy_from, new_like, source_length, view_like};
use super::{bytes_of, expect, expect_any, length_in_bounds};
use crate::array::like::{self, Family};
use crate::array::range_from;

pub const METHODS: &[Method] = &[
    Method::new("at", 1, |vm, args| like::at(vm, args, Family::Typed)),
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
    Method::new("reverse", 0, |vm, args| Ok(reverse(expect(vm, args.this)?))),
    Method::new("set", 1, set),
    Method::new("slice", 2, slice),
    Method::new("subarray", 2, subarray),
    Method::new("toReversed", 0, |vm, args| {
        Ok(reverse(copy_of(vm, args.this)?))
    }),
    Method::script(
        "toSorted",
        1,
        "function (compare) {
           if (compare !== void 0 && typeof compare !== 'function')
             $throwTypeError('The comparison function must be either a function or undefined');
           return $call($typedSort, $typedCopy(this), compare);
         }",
    ),
    Method::new("with", 2, with),
    Method::new("toLocaleString", 0, |vm, args| {
        like::to_locale_string(vm, args, Family::Typed)
    }),
];

pub const PRIVATES: &[Method] = &[Method::new("$typedCopy", 1, |vm, args| {
    Ok(copy_of(vm, args.get(0))?.object().value())
})];

fn copy_of(vm: &mut Vm, value: Value) -> JsResult<TypedArray> {
    let array = expect(vm, value)?;
    let copy = allocate(vm, array.kind(), array.len())?;
    ArrayBuffer::copy(array.bytes(), copy.bytes());
    Ok(copy)
}

fn reverse(array: TypedArray) -> Value {
    array.reverse();
    array.object().value()
}

fn set(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const OUT_OF_BOUNDS: &str = "offset is out of bounds";
    let target = expect_any(vm, args.this)?;
    let start = vm.to_integer(args.get(1))?;
    if start < 0.0 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    let room = length_in_bounds(vm, target)?;
    let source = vm.to_object(args.get(0))?;
    let length = source_length(vm, source)?;
    if start + length as f64 > room as f64 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    copy_from(vm, target, start as usize, source, length as usize)?;
    Ok(Value::UNDEFINED)
}

fn element_range(vm: &mut Vm, args: Args, first: usize, length: usize) -> JsResult<Range<usize>> {
    range_from(vm, args, first, length as u64).map(|range| range.start as usize..range.end as usize)
}

/// What is left of `range` in the array as it is now.
fn clip(vm: &mut Vm, array: TypedArray, range: Range<usize>) -> JsResult<Range<usize>> {
    let length = length_in_bounds(vm, array)?;
    Ok(range.start.min(length)..range.end.min(length))
}

fn subarray(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect_any(vm, args.this)?;
    let range = element_range(vm, args, 0, array.len())?;
    let offset = array.byte_offset() + (range.start << array.kind().size_log2());
    let tracks_buffer = array.fixed_length().is_none() && args.get(1).is_undefined();
    Ok(
        view_like(vm, array, offset, (!tracks_buffer).then_some(range.len()))?
            .object()
            .value(),
    )
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let range = element_range(vm, args, 0, array.len())?;
    let copy = new_like(vm, array, range.len() as u64)?;
    if range.is_empty() {
        return Ok(copy.object().value());
    }
    let range = clip(vm, array, range)?;
    if copy.kind() != array.kind() {
        for (to, from) in range.enumerate() {
            let value = array.get(vm, from).expect("the range was clipped");
            copy.set(vm, to, value)?;
        }
    } else if copy.buffer() == array.buffer() {
        // In ascending order, even where the two overlap.
        copy.bytes()
            .iter()
            .zip(bytes_of(array, range))
            .for_each(|(to, from)| to.set(from.get()));
    } else {
        ArrayBuffer::copy(
            bytes_of(array, range.clone()),
            bytes_of(copy, 0..range.len()),
        );
    }
    Ok(copy.object().value())
}

fn copy_within(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let length = array.len();
    let to = vm.to_relative_index(args.get(0), length as u64, 0)? as usize;
    let from = element_range(vm, args, 1, length)?;
    let count = from.len().min(length - to);
    if count > 0 {
        let (from, to) = (clip(vm, array, from)?, clip(vm, array, to..to + count)?);
        let count = from.len().min(to.len());
        ArrayBuffer::copy(
            bytes_of(array, from.start..from.start + count),
            bytes_of(array, to.start..to.start + count),
        );
    }
    Ok(args.this)
}

fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let length = array.len();
    let bits = vm.element_bits(array.kind(), args.get(0))?;
    let range = element_range(vm, args, 1, length)?;
    let range = clip(vm, array, range)?;
    let (bytes, mut filled) = (
        bytes_of(array, range.clone()),
        1 << array.kind().size_log2(),
    );
    let pattern = bits.to_le_bytes();
    if pattern[..filled].iter().all(|&byte| byte == pattern[0]) {
        bytes.iter().for_each(|byte| byte.set(pattern[0]));
    } else if !range.is_empty() {
        array.set_bits(range.start, bits);
        // Each copy doubles what is filled.
        while filled < bytes.len() {
            let count = filled.min(bytes.len() - filled);
            ArrayBuffer::copy(&bytes[..count], &bytes[filled..][..count]);
            filled += count;
        }
    }
    Ok(args.this)
}

fn with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.this)?;
    let length = array.len();
    let index = vm.to_integer(args.get(0))?;
    let index = if index < 0.0 {
        index + length as f64
    } else {
        index
    };
    let bits = vm.element_bits(array.kind(), args.get(1))?;
    if !(0.0..array.len() as f64).contains(&index) {
        return Err(vm.range_error("Invalid typed array index"));
    }
    let (copy, kept) = (allocate(vm, array.kind(), length)?, length.min(array.len()));
    ArrayBuffer::copy(bytes_of(array, 0..kept), bytes_of(copy, 0..kept));
    for lost in kept..length {
        copy.set(vm, lost, Value::UNDEFINED)?;
    }
    copy.set_bits(index as usize, bits);
    Ok(copy.object().value())
}
