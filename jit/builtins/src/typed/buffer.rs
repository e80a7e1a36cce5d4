//! `ArrayBuffer`, and what the constructors of its views share.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, ArrayBuffer, Class, JsResult, MAX_SAFE_INTEGER, Method, Throw, Value, ValueExt, Vm,
};

use crate::array::range_from;

const STATICS: &[Method] = &[Method::new("isView", 1, |_, args| {
    Ok(matches!(
        args.get(0).cell_kind(),
        Some(CellKind::TypedArray | CellKind::DataView)
    )
    .into())
})];

const METHODS: &[Method] = &[
    Method::getter("byteLength", |vm, args| {
        Ok(size(this_buffer(vm, args)?.bytes().len()))
    }),
    Method::new("slice", 2, slice),
];

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::ArrayBuffer,
        Method::new("ArrayBuffer", 1, construct),
        STATICS,
        METHODS,
    );
}

pub fn size(bytes: usize) -> Value {
    Value::number(bytes as f64)
}

/// <https://tc39.es/ecma262/#sec-toindex>. `message` words the `RangeError` for a value that is out of range.
pub fn to_index(
    vm: &mut Vm,
    value: Value,
    message: impl FnOnce(&str) -> String,
) -> JsResult<usize> {
    let index = vm.to_integer(value)?;
    if (0.0..=MAX_SAFE_INTEGER as f64).contains(&index) {
        return Ok(index as usize);
    }
    let value = vm.describe(value);
    Err(vm.range_error(message(&value)))
}

pub fn require_new(vm: &mut Vm, args: Args) -> JsResult<()> {
    if args.is_construct() {
        Ok(())
    } else {
        Err(vm.type_error(format!(
            "Constructor {} requires 'new'",
            args.callee.template().name
        )))
    }
}

pub fn incompatible_receiver(vm: &mut Vm, args: Args, class: &str) -> Throw {
    let this = vm.describe(args.this);
    let method = args.callee.template().name.trim_start_matches("get ");
    vm.type_error(format!(
        "Method {class}.prototype.{method} called on incompatible receiver {this}"
    ))
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let length = to_index(vm, args.get(0), |_| {
        "Array buffer allocation failed".to_owned()
    })?;
    let prototype = vm.prototype_for_new(args.new_target, Class::ArrayBuffer)?;
    Ok(ArrayBuffer::new(vm, length as u64, prototype)?
        .object()
        .value())
}

fn this_buffer(vm: &mut Vm, args: Args) -> JsResult<ArrayBuffer> {
    ArrayBuffer::from_value(args.this).ok_or_else(|| incompatible_receiver(vm, args, "ArrayBuffer"))
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let bytes = this_buffer(vm, args)?.bytes();
    let range = range_from(vm, args, 0, bytes.len() as u64)?;
    let copy = ArrayBuffer::new(
        vm,
        range.end - range.start,
        vm.prototype(Class::ArrayBuffer),
    )?;
    ArrayBuffer::copy(
        &bytes[range.start as usize..range.end as usize],
        copy.bytes(),
    );
    Ok(copy.object().value())
}
