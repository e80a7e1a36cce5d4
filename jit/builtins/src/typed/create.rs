//! Making typed arrays: the constructors, `from`, `of` and species, and copying into one.

use hotstep_layout::{CellKind, TypedArrayKind as Kind};
use hotstep_runtime::{
    Args, ArrayBuffer, Body, Class, JsObject, JsResult, Method, Original, TypedArray, Value,
    ValueExt, Vm, decode_element,
};

use super::buffer::{detached, require_new, size, to_index};
use super::{bytes_of, elements, expect, expect_any, length_in_bounds, name};

pub const STATICS: &[Method] = &[
    Method::new("of", 0, of),
    Method::new("from", 1, from),
    Method::SPECIES,
];

fn bad_length(length: &str) -> String {
    format!("Invalid typed array length: {length}")
}

fn allocate_with(
    vm: &mut Vm,
    kind: Kind,
    prototype: JsObject,
    length: u64,
) -> JsResult<TypedArray> {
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

/// A zeroed array of the original class.
pub fn allocate(vm: &mut Vm, kind: Kind, length: usize) -> JsResult<TypedArray> {
    let prototype = vm.class_prototype(Class::of_typed_array(kind));
    allocate_with(vm, kind, prototype, length as u64)
}

/// <https://tc39.es/ecma262/#sec-typedarraycreatefromctor>
fn construct_of_length(vm: &mut Vm, constructor: Value, length: u64) -> JsResult<TypedArray> {
    let array = vm.construct(constructor, &[size(length as usize)], constructor)?;
    let array = expect(vm, array)?;
    if (array.len() as u64) < length {
        return Err(
            vm.type_error("Derived TypedArray constructor created an array which was too small")
        );
    }
    Ok(array)
}

/// The constructor for arrays that derive from `model`; none if it is the original one.
fn custom_species(vm: &mut Vm, model: TypedArray) -> JsResult<Option<Value>> {
    let class = Class::of_typed_array(model.kind());
    let species = vm.species_constructor(model.object(), class)?;
    Ok((Some(species) != vm.constructor(class)).then_some(species.value()))
}

fn check_content(vm: &mut Vm, first: TypedArray, second: TypedArray) -> JsResult<()> {
    if first.kind().holds_bigints() == second.kind().holds_bigints() {
        Ok(())
    } else {
        Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions"))
    }
}

/// An array of the species of `model`, of at least `length`.
pub fn new_like(vm: &mut Vm, model: TypedArray, length: u64) -> JsResult<TypedArray> {
    let Some(species) = custom_species(vm, model)? else {
        return allocate(vm, model.kind(), length as usize);
    };
    let array = construct_of_length(vm, species, length)?;
    check_content(vm, array, model).map(|()| array)
}

/// `$typedFromList(model, list)`: an array of the species of `model`, which may be out of bounds by now.
pub fn from_list(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (model, list) = (expect_any(vm, args.get(0))?, vm.to_object(args.get(1))?);
    let length = list.array_length(vm);
    let array = new_like(vm, model, length.into())?;
    copy_from(vm, array, 0, list, length as usize)?;
    Ok(array.object().value())
}

/// An array of the species of `model`, on its buffer.
pub fn view_like(
    vm: &mut Vm,
    model: TypedArray,
    offset: usize,
    length: Option<usize>,
) -> JsResult<TypedArray> {
    let (kind, buffer) = (model.kind(), model.buffer());
    let Some(species) = custom_species(vm, model)? else {
        let prototype = vm.class_prototype(Class::of_typed_array(kind));
        return view(vm, kind, prototype, buffer, offset, length);
    };
    let values = [
        buffer.object().value(),
        size(offset),
        size(length.unwrap_or(0)),
    ];
    let array = vm.construct(
        species,
        &values[..2 + usize::from(length.is_some())],
        species,
    )?;
    let array = expect(vm, array)?;
    check_content(vm, array, model).map(|()| array)
}

pub fn construct(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    require_new(vm, args)?;
    let class = Class::of_typed_array(kind);
    let Some(source) = args.get(0).as_object() else {
        let length = to_index(vm, args.get(0), bad_length)?;
        let prototype = vm.prototype_for_new(args.new_target, class)?;
        return Ok(allocate_with(vm, kind, prototype, length as u64)?
            .object()
            .value());
    };
    let prototype = vm.prototype_for_new(args.new_target, class)?;
    if let Some(buffer) = ArrayBuffer::from_value(source.value()) {
        let offset = to_index(vm, args.get(1), bad_offset)?;
        check_alignment(vm, kind, offset, "start offset")?;
        let length = (!args.get(2).is_undefined())
            .then(|| to_index(vm, args.get(2), bad_length))
            .transpose()?;
        return Ok(view(vm, kind, prototype, buffer, offset, length)?
            .object()
            .value());
    }
    let source = match TypedArray::from_value(vm, source.value()) {
        Some(_) => source,
        None => array_like_of(vm, source.value(), false)?,
    };
    let length = source_length(vm, source)?;
    let array = allocate_with(vm, kind, prototype, length)?;
    copy_from(vm, array, 0, source, array.len())?;
    Ok(array.object().value())
}

fn bad_offset(offset: &str) -> String {
    format!("Start offset {offset} is outside the bounds of the buffer")
}

fn check_alignment(vm: &mut Vm, kind: Kind, bytes: usize, what: &str) -> JsResult<()> {
    let element_size = 1 << kind.size_log2();
    if bytes.is_multiple_of(element_size) {
        return Ok(());
    }
    Err(vm.range_error(format!(
        "{what} of {} should be a multiple of {element_size}",
        name(kind)
    )))
}

/// `offset` is aligned.
fn view(
    vm: &mut Vm,
    kind: Kind,
    prototype: JsObject,
    buffer: ArrayBuffer,
    offset: usize,
    length: Option<usize>,
) -> JsResult<TypedArray> {
    if buffer.is_detached() {
        return Err(detached(vm, "Construct"));
    }
    let (buffer_size, shift) = (buffer.bytes().len(), kind.size_log2());
    let tracks_buffer = length.is_none() && buffer.max_length().is_some();
    if length.is_none() && !tracks_buffer {
        check_alignment(vm, kind, buffer_size, "byte length")?;
    }
    let Some(length) = length.or(buffer_size.checked_sub(offset).map(|room| room >> shift)) else {
        return Err(vm.range_error(bad_offset(&offset.to_string())));
    };
    if length > TypedArray::MAX_LENGTH || offset + (length << shift) > buffer_size {
        return Err(vm.range_error(bad_length(&length.to_string())));
    }
    Ok(TypedArray::view(
        vm,
        kind,
        prototype,
        buffer,
        offset,
        (!tracks_buffer).then_some(length),
    ))
}

/// The items of `source` if it is iterable, else itself. `runs_script` tells that a script may run before all are read.
fn array_like_of(vm: &mut Vm, source: Value, runs_script: bool) -> JsResult<JsObject> {
    let Some(method) = vm.get_method(source, vm.symbols.iterator)? else {
        return vm.to_object(source);
    };
    // Converting primitives runs no script, so no copy of them is needed.
    if let Some(array) = source
        .as_object()
        .filter(|array| !runs_script && array.is_plain_array(vm))
        && method.value() == vm.original(Original::ArrayValues)
        && vm.array_iterators_are_untouched()
        && array
            .dense_elements(vm)
            .is_some_and(|items| items.iter().all(|item| !item.get().is_object()))
    {
        return Ok(array);
    }
    let items = vm.new_array(&[]);
    vm.iterate_with(source, method, |vm, item| {
        items.dense_push(vm, item);
        Ok(())
    })?;
    Ok(items)
}

pub fn source_length(vm: &mut Vm, source: JsObject) -> JsResult<u64> {
    match TypedArray::from_value(vm, source.value()) {
        Some(source) => Ok(length_in_bounds(vm, source)? as u64),
        None => vm.length_of(source),
    }
}

/// Stores the `length` elements of `source` from `start` on. A typed source has just that many, and they fit.
pub fn copy_from(
    vm: &mut Vm,
    target: TypedArray,
    start: usize,
    source: JsObject,
    length: usize,
) -> JsResult<()> {
    let Some(source) = TypedArray::from_value(vm, source.value()) else {
        let items = source
            .dense_elements(vm)
            .and_then(|items| items.get(..length))
            .filter(|_| !target.kind().holds_bigints());
        if let Some(items) = items.filter(|items| items.iter().all(|item| item.get().is_number())) {
            target.set_numbers(
                start,
                items.iter().filter_map(|item| item.get().as_number()),
            );
            return Ok(());
        }
        for index in 0..length {
            let value = source.get_index(vm, index as u32)?;
            target.set(vm, start + index, value)?;
            vm.poll();
        }
        return Ok(());
    };
    check_content(vm, target, source)?;
    let (from, to) = (source.kind(), target.kind());
    let keeps_bits = from.size_log2() == to.size_log2()
        && !from.holds_floats()
        && !to.holds_floats()
        && to != Kind::Uint8Clamped;
    let numbers = elements(source).map(|bits| decode_element(from, bits));
    if from == to || keeps_bits {
        ArrayBuffer::copy(source.bytes(), bytes_of(target, start..start + length));
    } else if source.buffer() == target.buffer() {
        // The two may overlap.
        target.set_numbers(start, numbers.collect::<Vec<_>>().into_iter());
    } else {
        // With a constant kind, the loop has no branch on it.
        match from {
            Kind::Uint8 | Kind::Uint8Clamped => convert::<1>(source, Kind::Uint8, target, start),
            Kind::Int16 => convert::<2>(source, Kind::Int16, target, start),
            Kind::Int32 => convert::<4>(source, Kind::Int32, target, start),
            Kind::Float32 => convert::<4>(source, Kind::Float32, target, start),
            Kind::Float64 => convert::<8>(source, Kind::Float64, target, start),
            _ => target.set_numbers(start, numbers),
        }
    }
    Ok(())
}

/// Stores the elements of `source`, which are of this kind and size, from `start` on.
#[inline(always)]
fn convert<const SIZE: usize>(source: TypedArray, kind: Kind, target: TypedArray, start: usize) {
    const BLOCK: usize = 64;
    let mut numbers = [0.0; BLOCK];
    let blocks = source.bytes().as_chunks::<SIZE>().0.chunks(BLOCK);
    for (block, start) in blocks.zip((start..).step_by(BLOCK)) {
        for (number, element) in numbers.iter_mut().zip(block) {
            let bytes = std::array::from_fn(|at| element.get(at).map_or(0, std::cell::Cell::get));
            *number = decode_element(kind, u64::from_le_bytes(bytes));
        }
        target.set_numbers(start, numbers[..block.len()].iter().copied());
    }
}

fn this_constructor(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    args.this
        .as_object()
        .filter(|this| this.is_constructor())
        .ok_or_else(|| {
            let this = vm.describe(args.this);
            vm.type_error(format!("{this} is not a constructor"))
        })
}

fn of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = construct_of_length(vm, args.this, args.len() as u64)?;
    for (index, &value) in args.values.iter().enumerate() {
        array.set(vm, index, value)?;
    }
    Ok(array.object().value())
}

fn from(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let constructor = this_constructor(vm, args)?;
    let mapper = (!args.get(1).is_undefined())
        .then(|| vm.expect_function(args.get(1)))
        .transpose()?;
    let runs_script = mapper.is_some()
        || constructor.is_proxy()
        || constructor.bound_target().is_some()
        || matches!(constructor.template().body, Body::Script(_));
    let source = array_like_of(vm, args.get(0), runs_script)?;
    let length = vm.length_of(source)?;
    let array = construct_of_length(vm, args.this, length)?;
    if mapper.is_none() && source.kind() == CellKind::Array {
        copy_from(vm, array, 0, source, length as usize)?;
        return Ok(array.object().value());
    }
    for index in 0..length as u32 {
        let mut value = source.get_index(vm, index)?;
        if let Some(mapper) = mapper {
            value = vm.call(mapper.value(), args.get(2), &[value, index.into()])?;
        }
        array.set(vm, index as usize, value)?;
    }
    Ok(array.object().value())
}
