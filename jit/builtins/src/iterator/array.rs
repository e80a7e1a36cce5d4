//! The iterators of arrays, typed arrays and objects like them.

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{Args, Class, JsResult, Lazy, Method, Original, Value, Vm};

use super::Yields;
use super::model::Model;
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
    let next = MODEL.install(vm, None);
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
