//! The iterators of arrays, typed arrays and objects like them.

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, Lazy, Method, Original, Value, ValueExt, Vm,
};

use super::Yields;
use super::model::{Model, slot};
use crate::array::like::{ArrayLike, Family, this_object};

/// Added to the mode if the object is a typed array. The mode of an array's values is zero: see `js/array.js`.
const TYPED: i32 = 4;

const MODEL: Model = Model {
    class: Class::ArrayIterator,
    tag: "Array Iterator",
    original: Original::ArrayIteratorModel,
    slots: &["$iterated", "$nextIndex", "$arrayMode"],
    next: include_str!("js/array.js"),
};

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::ArrayIterator]);

pub const ARRAY_METHODS: &[Method] = &[
    Method::new("entries", 0, |vm, args| {
        create(vm, args, Family::Array, Yields::Entries)
    }),
    Method::new("keys", 0, |vm, args| {
        create(vm, args, Family::Array, Yields::Keys)
    }),
    Method::new("values", 0, |vm, args| {
        create(vm, args, Family::Array, Yields::Values)
    })
    .intrinsic(Intrinsic::ArrayValues),
];

pub const TYPED_METHODS: &[Method] = &[
    Method::new("entries", 0, |vm, args| {
        create(vm, args, Family::Typed, Yields::Entries)
    }),
    Method::new("keys", 0, |vm, args| {
        create(vm, args, Family::Typed, Yields::Keys)
    }),
    Method::new("values", 0, |vm, args| {
        create(vm, args, Family::Typed, Yields::Values)
    }),
];

fn install(vm: &mut Vm) {
    let next = MODEL.install(vm, Some(step));
    vm.set_original(Original::ArrayIteratorNext, next);
}

#[inline]
fn create(vm: &mut Vm, args: Args, family: Family, yields: Yields) -> JsResult<Value> {
    let object = match family {
        Family::Array => this_object(vm, args)?,
        Family::Typed => ArrayLike::this(vm, args, family)?.object,
    };
    let mode = match object.kind() {
        CellKind::Array if yields == Yields::Values => 0,
        CellKind::TypedArray => yields as i32 + TYPED,
        _ => yields as i32,
    };
    Ok(MODEL.instantiate(vm, &[object.value(), Value::int32(0), Value::int32(mode)]))
}

/// What `js/array.js` does, for builtins that iterate in Rust.
fn step(vm: &mut Vm, iterator: JsObject) -> JsResult<Option<Value>> {
    let [iterated, index, mode] = [0, 1, 2].map(|position| iterator.read_slot(slot(position)));
    let Some(mode @ 0..) = mode.as_exact_int32() else {
        return Ok(None);
    };
    let (object, position) = iterated
        .as_object()
        .zip(index.as_natural())
        .expect("`create` stored them");
    let length = match mode > TYPED {
        true => crate::typed::expect(vm, iterated)?.len() as u64,
        false => vm.length_of(object)?,
    };
    if position >= length {
        iterator.write_slot(vm, slot(2), Value::int32(-1));
        return Ok(None);
    }
    iterator.write_slot(vm, slot(1), Value::natural(position + 1));
    if mode % TYPED == Yields::Keys as i32 {
        return Ok(Some(index));
    }
    let value = ArrayLike { object, length }.get(vm, position)?;
    Ok(Some(match mode % TYPED == Yields::Entries as i32 {
        true => vm.new_array(&[index, value]).value(),
        false => value,
    }))
}
