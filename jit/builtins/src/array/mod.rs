//! `Array` and its prototype. Each method has a fast path for plain arrays, then the generic algorithm.

pub mod callbacks;
mod copies;
mod create;
pub mod like;
pub mod walk;

use std::ops::Range;

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, MAX_SAFE_INTEGER, Method, Original, Value,
    ValueExt, Vm,
};

use like::{ArrayLike, Family, this_object};
use walk::{Lane, Walk};

const STATICS: &[Method] = &[Method::new("isArray", 1, |vm, args| {
    Ok(vm.is_array(args.get(0))?.into())
})
.intrinsic(Intrinsic::ArrayIsArray)];

/// The methods that came after `with` statements were in use, and that those must not see.
const UNSCOPABLES: [&str; 16] = [
    "at",
    "copyWithin",
    "entries",
    "fill",
    "find",
    "findIndex",
    "findLast",
    "findLastIndex",
    "flat",
    "flatMap",
    "includes",
    "keys",
    "toReversed",
    "toSorted",
    "toSpliced",
    "values",
];

const METHODS: &[Method] = &[
    callbacks::ARRAY_AT,
    Method::new("copyWithin", 2, copy_within),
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
    Method::new("splice", 2, splice),
    Method::new("includes", 1, |vm, args| {
        match like::usual_search(vm, args) {
            Some(found) => Ok(found.is_some().into()),
            None => like::includes(vm, args, Family::Array),
        }
    }),
    Method::new("indexOf", 1, |vm, args| {
        match like::usual_search(vm, args) {
            Some(found) => Ok(Value::int32(found.map_or(-1, |it| it as i32))),
            None => like::index_of(vm, args, Family::Array),
        }
    }),
    Method::new("join", 1, |vm, args| like::join(vm, args, Family::Array)),
    Method::new("toLocaleString", 0, |vm, args| {
        like::to_locale_string(vm, args, Family::Array)
    }),
    Method::new("toString", 0, to_string),
];

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("Array", 1, construct).intrinsic(Intrinsic::ArrayConstructor);
    let constructor = vm.define_class(Class::Array, constructor, STATICS, METHODS);
    vm.define_methods(constructor, create::STATICS);
    vm.define_lazy_privates(callbacks::PRIVATES);
    vm.define_lazy_privates(create::PRIVATES);

    let prototype = vm.prototype(Class::Array);
    for methods in [
        copies::METHODS,
        callbacks::ARRAY_METHODS,
        callbacks::ARRAY_TO_SORTED,
        crate::iterator::array::ARRAY_METHODS,
    ] {
        vm.define_methods(prototype, methods);
    }
    let values = vm.define_alias(prototype, "[Symbol.iterator]", "values");
    vm.set_original(Original::ArrayValues, values);
    let unscopables = vm.new_object_of(CellKind::Object, None);
    for name in UNSCOPABLES {
        vm.define_value(unscopables, name, Value::TRUE, Attributes::DEFAULT);
    }
    vm.define_value(
        prototype,
        "[Symbol.unscopables]",
        unscopables.value(),
        Attributes::CONFIGURABLE,
    );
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

#[inline]
fn as_writable(vm: &Vm, value: Value) -> Option<JsObject> {
    value
        .as_object()
        .filter(|object| object.is_writable_array(vm))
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

/// Copies the elements and the holes in `source` to those from `target` on.
fn move_elements(
    vm: &mut Vm,
    this: ArrayLike,
    source: Range<u64>,
    target: u64,
    backward: bool,
) -> JsResult<()> {
    let count = source.end - source.start;
    let lanes = [source, target..target + count].map(|range| Lane::new(range, backward));
    let mut walk = Walk::new(this.object, count, lanes);
    while let Some([from, to]) = walk.next(vm) {
        let value = this.get_present(vm, from)?;
        this.put(vm, to, value)?;
    }
    Ok(())
}

/// Replaces the elements in `range` by `values`, and returns the new length.
fn replace(vm: &mut Vm, this: ArrayLike, range: Range<u64>, values: &[Value]) -> JsResult<Value> {
    let new_end = range.start + values.len() as u64;
    let length = new_end + (this.length - range.end);
    if this.is_writable(vm) {
        this.object.dense_splice(vm, narrow(&range), values);
        return Ok(Value::natural(length));
    }
    check_length(vm, length)?;
    if new_end != range.end {
        move_elements(
            vm,
            this,
            range.end..this.length,
            new_end,
            new_end > range.end,
        )?;
    }
    let mut left_over = Walk::over(this.object, length.min(this.length)..this.length, true);
    while let Some([position]) = left_over.next(vm) {
        this.put(vm, position, None)?;
    }
    for (position, &value) in (range.start..).zip(values) {
        this.put(vm, position, Some(value))?;
    }
    this.set_length(vm, length)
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
    match this.is_writable(vm) {
        true => this.object.dense_fill(vm, narrow(&range), args.get(0)),
        false => range.try_for_each(|position| this.put(vm, position, Some(args.get(0))))?,
    }
    Ok(this.object.value())
}

fn pop(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(array) = as_writable(vm, args.this) {
        return Ok(or_undefined(array.dense_pop(vm)));
    }
    let this = ArrayLike::this(vm, args, Family::Array)?;
    remove_one(vm, this, this.length.saturating_sub(1))
}

fn shift(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(array) = as_writable(vm, args.this) {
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
    if let (Some(array), &[value]) = (as_writable(vm, args.this), args.values) {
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

/// The range that `splice` and `toSpliced` take as a start and a count.
fn spliced_range(vm: &mut Vm, args: Args, length: u64) -> JsResult<Range<u64>> {
    let start = vm.to_relative_index(args.get(0), length, 0)?;
    let count = match args.len() {
        0 => 0,
        1 => length - start,
        _ => (vm.to_integer(args.get(1))? as u64).min(length - start),
    };
    Ok(start..start + count)
}

fn splice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let range = spliced_range(vm, args, this.length)?;
    check_length(
        vm,
        this.length - (range.end - range.start) + args.rest(2).len() as u64,
    )?;
    let removed = copies::part_of(vm, this, range.clone())?;
    replace(vm, this, range, args.rest(2))?;
    Ok(removed)
}

fn copy_within(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = ArrayLike::this(vm, args, Family::Array)?;
    let target = vm.to_relative_index(args.get(0), this.length, 0)?;
    let Range { start, end } = range_from(vm, args, 1, this.length)?;
    let count = (end - start).min(this.length - target);
    if this.is_writable(vm) {
        this.object
            .dense_copy_within(vm, narrow(&(start..start + count)), target as usize);
        return Ok(this.object.value());
    }
    let backward = start < target && target < start + count;
    move_elements(vm, this, start..start + count, target, backward)?;
    Ok(this.object.value())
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
