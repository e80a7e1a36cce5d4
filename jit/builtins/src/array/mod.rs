//! `Array` and its prototype. Each method has a fast path for plain arrays, then the generic algorithm.

pub mod callbacks;
pub mod like;

use std::ops::Range;

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, MAX_SAFE_INTEGER, Method, Value, ValueExt, Vm,
};

use like::{ArrayLike, Family, this_object};

const STATICS: &[Method] = &[Method::new("isArray", 1, |_, args| {
    Ok(args.get(0).as_kind(CellKind::Array).is_some().into())
})
.intrinsic(Intrinsic::ArrayIsArray)];

const METHODS: &[Method] = &[
    Method::new("concat", 1, concat),
    Method::new("fill", 1, fill),
    Method::new("lastIndexOf", 1, |vm, args| {
        like::last_index_of(vm, args, Family::Array)
    }),
    Method::new("pop", 0, pop).intrinsic(Intrinsic::ArrayPop),
    Method::new("push", 1, push).intrinsic(Intrinsic::ArrayPush),
    Method::new("reverse", 0, |vm, args| {
        like::reverse(vm, args, Family::Array)
    }),
    Method::new("shift", 0, shift),
    Method::new("unshift", 1, unshift),
    Method::new("slice", 2, slice),
    Method::new("splice", 2, splice),
    Method::new("includes", 1, |vm, args| {
        like::includes(vm, args, Family::Array)
    }),
    Method::new("indexOf", 1, |vm, args| {
        like::index_of(vm, args, Family::Array)
    }),
    Method::new("join", 1, |vm, args| like::join(vm, args, Family::Array)),
    Method::new("toLocaleString", 0, |vm, args| {
        like::to_locale_string(vm, args, Family::Array)
    }),
    Method::new("toString", 0, to_string),
];

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("Array", 1, construct).intrinsic(Intrinsic::ArrayConstructor);
    vm.define_class(Class::Array, constructor, STATICS, METHODS);
    callbacks::define_privates(vm);
    vm.define_methods(vm.prototype(Class::Array), callbacks::ARRAY_METHODS);
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = vm.prototype_for_new(args.new_target, Class::Array)?;
    let array = match args.get(0).as_number() {
        Some(length) if args.len() == 1 => {
            let length = vm.check_array_length(length)?;
            vm.new_array_with_length(length)
        }
        _ => vm.new_array(args.values),
    };
    if prototype != vm.prototype(Class::Array) {
        array.set_prototype_of(vm, Some(prototype))?;
    }
    Ok(array.value())
}

#[inline]
fn as_plain(vm: &Vm, value: Value) -> Option<JsObject> {
    value.as_object().filter(|object| object.is_plain_array(vm))
}

fn or_undefined(element: Option<Value>) -> Value {
    element
        .filter(|value| !value.is_empty())
        .unwrap_or(Value::UNDEFINED)
}

fn narrow(range: &Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn check_length(vm: &mut Vm, length: u64) -> JsResult<()> {
    if length > MAX_SAFE_INTEGER {
        Err(vm.type_error("Invalid array length"))
    } else {
        Ok(())
    }
}

/// Copies the elements of `source` in `range` to the new array `target` from `position` on, and extends it over holes.
fn copy_into(
    vm: &mut Vm,
    target: JsObject,
    position: u64,
    source: ArrayLike,
    range: Range<u64>,
) -> JsResult<()> {
    let target = ArrayLike {
        object: target,
        length: position,
    };
    if source
        .object
        .dense_elements(vm)
        .is_some_and(|items| range.end <= items.len() as u64)
        && !vm.has_indexed_prototypes()
        && target.plain(vm).is_some()
    {
        target
            .object
            .dense_append(vm, source.object, narrow(&range));
        return Ok(());
    }
    for from in range.clone() {
        if let Some(value) = source.get_present(vm, from)? {
            let key = vm.integer_key(position + (from - range.start));
            target.object.create_data_property(vm, key, value)?;
        }
    }
    target
        .set_length(vm, position + (range.end - range.start))
        .map(drop)
}

/// A new array of the elements in `range`.
fn copy_of(vm: &mut Vm, source: ArrayLike, range: Range<u64>) -> JsResult<JsObject> {
    let length = vm.check_array_length((range.end - range.start) as f64)?;
    let copy = vm.new_array_with_capacity(if source.plain(vm).is_some() {
        length as usize
    } else {
        0
    });
    copy_into(vm, copy, 0, source, range)?;
    Ok(copy)
}

/// Replaces the elements in `range` by `values`, and returns the new length.
fn replace(vm: &mut Vm, this: ArrayLike, range: Range<u64>, values: &[Value]) -> JsResult<Value> {
    let new_end = range.start + values.len() as u64;
    let length = new_end + (this.length - range.end);
    if this.plain(vm).is_some() {
        this.object.dense_splice(vm, narrow(&range), values);
        return Ok(Value::number(length as f64));
    }
    check_length(vm, length)?;
    let mut move_element = |offset| {
        let value = this.get_present(vm, range.end + offset)?;
        this.put(vm, new_end + offset, value)
    };
    let mut tail = 0..this.length - range.end;
    if new_end < range.end {
        tail.try_for_each(&mut move_element)?;
        (length..this.length)
            .rev()
            .try_for_each(|position| this.put(vm, position, None))?;
    } else if new_end > range.end {
        tail.rev().try_for_each(&mut move_element)?;
    }
    for (position, &value) in (range.start..).zip(values) {
        this.put(vm, position, Some(value))?;
    }
    this.set_length(vm, length)
}

fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let first = this_object(vm, args)?.value();
    let items = || std::iter::once(first).chain(args.values.iter().copied());
    let expected = items()
        .map(|item| as_plain(vm, item).map_or(1, |array| array.array_length(vm) as usize))
        .sum();
    let result = vm.new_array_with_capacity(expected);
    let mut length = 0;
    for item in items() {
        if let Some(array) = item.as_kind(CellKind::Array) {
            let source = ArrayLike {
                object: array,
                length: array.array_length(vm).into(),
            };
            vm.check_array_length((length + source.length) as f64)?;
            copy_into(vm, result, length, source, 0..source.length)?;
            length += source.length;
        } else {
            vm.check_array_length((length + 1) as f64)?;
            let key = vm.integer_key(length);
            result.create_data_property(vm, key, item)?;
            length += 1;
        }
    }
    Ok(result.value())
}

/// The range that `slice` and `fill` take as two arguments, from `first` on.
pub fn range_from(vm: &mut Vm, args: Args, first: usize, length: u64) -> JsResult<Range<u64>> {
    let start = vm.to_relative_index(args.get(first), length, 0)?;
    let end = vm.to_relative_index(args.get(first + 1), length, length)?;
    Ok(start..end.max(start))
}

fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let mut range = range_from(vm, args, 1, this.length)?;
    match this.plain(vm) {
        Some(_) => this.object.dense_fill(vm, narrow(&range), args.get(0)),
        None => range.try_for_each(|position| this.put(vm, position, Some(args.get(0))))?,
    }
    Ok(this.object.value())
}

fn pop(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(array) = as_plain(vm, args.this) {
        return Ok(or_undefined(array.dense_pop(vm)));
    }
    let this = ArrayLike::this(vm, args, Family::Array)?;
    remove_one(vm, this, this.length.saturating_sub(1))
}

fn shift(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(array) = as_plain(vm, args.this) {
        return Ok(or_undefined(array.dense_shift(vm)));
    }
    let this = ArrayLike::this(vm, args, Family::Array)?;
    remove_one(vm, this, 0)
}

fn remove_one(vm: &mut Vm, this: ArrayLike, position: u64) -> JsResult<Value> {
    if this.length == 0 {
        return this.set_length(vm, 0).map(|_| Value::UNDEFINED);
    }
    let removed = this.get(vm, position)?;
    replace(vm, this, position..position + 1, &[])?;
    Ok(removed)
}

fn push(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let (Some(array), &[value]) = (as_plain(vm, args.this), args.values) {
        array.dense_push(vm, value);
        return Ok(array.array_length(vm).into());
    }
    let this = ArrayLike::this(vm, args, Family::Array)?;
    replace(vm, this, this.length..this.length, args.values)
}

fn unshift(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    replace(vm, this, 0..0, args.values)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let range = range_from(vm, args, 0, this.length)?;
    Ok(copy_of(vm, this, range)?.value())
}

fn splice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let start = vm.to_relative_index(args.get(0), this.length, 0)?;
    let count = match args.len() {
        0 => 0,
        1 => this.length - start,
        _ => (vm.to_integer(args.get(1))? as u64).min(this.length - start),
    };
    check_length(vm, this.length - count + args.rest(2).len() as u64)?;
    let removed = copy_of(vm, this, start..start + count)?;
    replace(vm, this, start..start + count, args.rest(2))?;
    Ok(removed.value())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = this_object(vm, args)?;
    let join = this.get(vm, vm.names.join)?;
    if join.is_callable() {
        vm.call(join, this.value(), &[])
    } else {
        crate::object::to_string(vm, this.value())
    }
}
