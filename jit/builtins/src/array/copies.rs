//! The methods of arrays that give a new one and leave the receiver as it is.

use std::ops::Range;

use hotstep_runtime::{Args, JsObject, JsResult, Method, Value, ValueExt, Vm};

use super::create::Filling;
use super::like::{ArrayLike, Family, this_object};
use super::walk::Walk;
use super::{as_plain, check_length, range_from, spliced_range};

pub const METHODS: &[Method] = &[
    Method::new("concat", 1, concat),
    Method::new("slice", 2, slice),
    Method::new("flat", 0, flat),
    Method::new("flatMap", 1, flat_map),
    Method::new("toReversed", 0, to_reversed),
    Method::new("toSpliced", 2, to_spliced),
    Method::new("with", 2, with),
];

/// A plain array of all the elements, without holes.
pub fn copy_of(vm: &mut Vm, source: ArrayLike) -> JsResult<Value> {
    let mut copy = Filling::plain(vm, source.length)?;
    copy.copy_values(vm, source, 0..source.length)?;
    copy.finish(vm)
}

fn as_spreadable(vm: &mut Vm, value: Value) -> JsResult<Option<JsObject>> {
    let Some(object) = value.as_object() else {
        return Ok(None);
    };
    let spreads = match object.get(vm, vm.symbols.is_concat_spreadable)? {
        Value::UNDEFINED => vm.is_array(value)?,
        choice => choice.to_boolean(),
    };
    Ok(spreads.then_some(object))
}

fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = this_object(vm, args)?;
    let items = || std::iter::once(this.value()).chain(args.values.iter().copied());
    let expected: u64 = items()
        .map(|item| as_plain(vm, item).map_or(1, |array| array.array_length(vm).into()))
        .sum();
    let mut result = Filling::of_species(vm, this, 0, expected.min(u32::MAX.into()))?;
    for item in items() {
        match as_spreadable(vm, item)? {
            Some(object) => {
                let source = ArrayLike::of(vm, object)?;
                check_length(vm, result.count + source.length)?;
                result.copy(vm, source, 0..source.length)?;
            }
            None => result.push(vm, item)?,
        }
    }
    result.finish(vm)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let range = range_from(vm, args, 0, this.length)?;
    part_of(vm, this, range)
}

/// The elements in `range`, in a new object of the array's species.
#[inline(always)]
pub fn part_of(vm: &mut Vm, source: ArrayLike, range: Range<u64>) -> JsResult<Value> {
    let length = range.end - range.start;
    let expected = if source.plain(vm).is_some() {
        length
    } else {
        0
    };
    let mut part = Filling::of_species(vm, source.object, length, expected)?;
    part.copy(vm, source, range)?;
    part.finish(vm)
}

fn flat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let depth = match args.get(0) {
        Value::UNDEFINED => 1.0,
        depth => vm.to_integer(depth)?,
    };
    let mut result = Filling::of_species(vm, this.object, 0, 0)?;
    add_flat_elements(vm, &mut result, this, depth)?;
    Ok(result.object.value())
}

fn flat_map(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    vm.expect_function(args.get(0))?;
    let mut result = Filling::of_species(vm, this.object, 0, 0)?;
    let mut walk = Walk::over(this.object, 0..this.length, false);
    while let Some([position]) = walk.next(vm) {
        if let Some(element) = this.get_present(vm, position)? {
            let values = [element, Value::natural(position), this.object.value()];
            let mapped = vm.call(args.get(0), args.get(1), &values)?;
            add_flat(vm, &mut result, mapped, 1.0)?;
        }
    }
    Ok(result.object.value())
}

fn add_flat_elements(
    vm: &mut Vm,
    result: &mut Filling,
    source: ArrayLike,
    depth: f64,
) -> JsResult<()> {
    vm.check_stack()?;
    let mut walk = Walk::over(source.object, 0..source.length, false);
    while let Some([position]) = walk.next(vm) {
        if let Some(element) = source.get_present(vm, position)? {
            add_flat(vm, result, element, depth)?;
        }
    }
    Ok(())
}

#[inline]
fn add_flat(vm: &mut Vm, result: &mut Filling, value: Value, depth: f64) -> JsResult<()> {
    match value.as_object() {
        Some(object) if depth > 0.0 && vm.is_array(value)? => {
            let source = ArrayLike::of(vm, object)?;
            add_flat_elements(vm, result, source, depth - 1.0)
        }
        _ => result.push(vm, value),
    }
}

fn to_reversed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let mut result = Filling::plain(vm, this.length)?;
    if this.plain(vm).is_some() {
        result.copy_values(vm, this, 0..this.length)?;
        result.object.dense_reverse(vm);
    } else {
        for position in (0..this.length).rev() {
            let element = this.get(vm, position)?;
            result.push(vm, element)?;
        }
    }
    result.finish(vm)
}

/// A plain array in which `values` stand for the elements in `range`, which are not read.
fn with_replaced(
    vm: &mut Vm,
    source: ArrayLike,
    range: Range<u64>,
    values: &[Value],
) -> JsResult<Value> {
    let length = source.length - (range.end - range.start) + values.len() as u64;
    check_length(vm, length)?;
    let mut result = Filling::plain(vm, length)?;
    result.copy_values(vm, source, 0..range.start)?;
    values
        .iter()
        .try_for_each(|&value| result.push(vm, value))?;
    result.copy_values(vm, source, range.end..source.length)?;
    result.finish(vm)
}

fn to_spliced(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let range = spliced_range(vm, args, this.length)?;
    with_replaced(vm, this, range, args.rest(2))
}

fn with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let index = vm.to_integer(args.get(0))?;
    let Some(position) = this.position_of(index) else {
        let index = vm.describe(Value::number(index));
        return Err(vm.range_error(format!("Invalid index : {index}")));
    };
    with_replaced(vm, this, position..position + 1, &[args.get(1)])
}
