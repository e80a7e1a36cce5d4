//! `ArrayBuffer`, and what the constructors of its views share.

use std::cell::Cell;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, ArrayBuffer, Class, JsResult, MAX_SAFE_INTEGER, Method, Throw, Value, ValueExt, Vm,
};

use crate::array::range_from;

const STATICS: &[Method] = &[
    Method::new("isView", 1, |_, args| {
        Ok(matches!(
            args.get(0).cell_kind(),
            Some(CellKind::TypedArray | CellKind::DataView)
        )
        .into())
    }),
    Method::SPECIES,
];

const METHODS: &[Method] = &[
    Method::getter("byteLength", |vm, args| {
        Ok(size(this_buffer(vm, args)?.bytes().len()))
    }),
    Method::new("slice", 2, slice),
    Method::getter("maxByteLength", |vm, args| {
        let buffer = this_buffer(vm, args)?;
        Ok(size(
            buffer
                .max_length()
                .filter(|_| !buffer.is_detached())
                .unwrap_or(buffer.bytes().len()),
        ))
    }),
    Method::getter("resizable", |vm, args| {
        Ok(this_buffer(vm, args)?.max_length().is_some().into())
    }),
    Method::new("resize", 1, resize),
    Method::new("transfer", 0, |vm, args| transfer(vm, args, true)),
    Method::new("transferToFixedLength", 0, |vm, args| {
        transfer(vm, args, false)
    }),
    Method::getter("detached", |vm, args| {
        Ok(this_buffer(vm, args)?.is_detached().into())
    }),
];

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::ArrayBuffer,
        Method::new("ArrayBuffer", 1, construct),
        STATICS,
        METHODS,
    );
    vm.define_tag(vm.prototype(Class::ArrayBuffer), "ArrayBuffer");
}

pub fn size(bytes: usize) -> Value {
    Value::natural(bytes as u64)
}

/// <https://tc39.es/ecma262/#sec-toindex>. `message` words the `RangeError` for a value that is out of range.
pub fn to_index(
    vm: &mut Vm,
    value: Value,
    message: impl FnOnce(&str) -> String,
) -> JsResult<usize> {
    if let Some(index @ 0..) = value.as_int32() {
        return Ok(index as usize);
    }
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

#[cold]
pub fn detached(vm: &mut Vm, operation: impl std::fmt::Display) -> Throw {
    vm.type_error(format!(
        "Cannot perform {operation} on a detached ArrayBuffer"
    ))
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const BAD_MAX: &str = "Invalid array buffer max length";
    require_new(vm, args)?;
    let length = to_index(vm, args.get(0), |_| {
        "Array buffer allocation failed".to_owned()
    })?;
    let mut max_length = None;
    if let Some(options) = args.get(1).as_object() {
        let key = vm.key("maxByteLength");
        let value = options.get(vm, key)?;
        max_length = (!value.is_undefined())
            .then(|| to_index(vm, value, |_| BAD_MAX.to_owned()))
            .transpose()?;
    }
    if max_length.is_some_and(|max| length > max) {
        return Err(vm.range_error(BAD_MAX));
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::ArrayBuffer)?;
    Ok(
        ArrayBuffer::with_max_length(vm, length, max_length, prototype)?
            .object()
            .value(),
    )
}

fn this_buffer(vm: &mut Vm, args: Args) -> JsResult<ArrayBuffer> {
    ArrayBuffer::from_value(args.this).ok_or_else(|| incompatible_receiver(vm, args, "ArrayBuffer"))
}

fn attached_bytes(vm: &mut Vm, args: Args, buffer: ArrayBuffer) -> JsResult<&'static [Cell<u8>]> {
    if buffer.is_detached() {
        return Err(detached(
            vm,
            format_args!("ArrayBuffer.prototype.{}", args.callee.template().name),
        ));
    }
    Ok(buffer.bytes())
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer = this_buffer(vm, args)?;
    let length = attached_bytes(vm, args, buffer)?.len();
    let range = range_from(vm, args, 0, length as u64)?;
    let (start, count) = (range.start as usize, (range.end - range.start) as usize);
    let species = vm
        .species_constructor(buffer.object(), Class::ArrayBuffer)?
        .value();
    let this = vm.construct(species, &[size(count)], species)?;
    let copy = this_buffer(vm, &hotstep_runtime::Invocation { this, ..*args })?;
    let to = attached_bytes(vm, args, copy)?;
    if copy == buffer {
        return Err(vm.type_error("ArrayBuffer subclass returned this from species constructor"));
    }
    if to.len() < count {
        return Err(vm.type_error(
            "ArrayBuffer subclass returned too short a buffer from species constructor",
        ));
    }
    let from = attached_bytes(vm, args, buffer)?
        .get(start..)
        .unwrap_or_default();
    let count = count.min(from.len());
    ArrayBuffer::copy(&from[..count], &to[..count]);
    Ok(this)
}

fn resize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const BAD_LENGTH: &str = "ArrayBuffer.prototype.resize: Invalid length parameter";
    let buffer = this_buffer(vm, args)?;
    let max_length = buffer
        .max_length()
        .ok_or_else(|| incompatible_receiver(vm, args, "ArrayBuffer"))?;
    let length = to_index(vm, args.get(0), |_| BAD_LENGTH.to_owned())?;
    attached_bytes(vm, args, buffer)?;
    if length > max_length {
        return Err(vm.range_error(BAD_LENGTH));
    }
    buffer.resize(vm, length)?;
    Ok(Value::UNDEFINED)
}

fn transfer(vm: &mut Vm, args: Args, stays_resizable: bool) -> JsResult<Value> {
    const BAD_LENGTH: &str = "Invalid array buffer length";
    let buffer = this_buffer(vm, args)?;
    let length = match args.get(0) {
        Value::UNDEFINED => buffer.bytes().len(),
        length => to_index(vm, length, |_| BAD_LENGTH.to_owned())?,
    };
    attached_bytes(vm, args, buffer)?;
    let max_length = buffer.max_length().filter(|_| stays_resizable);
    if max_length.is_some_and(|max| length > max) {
        return Err(vm.range_error(BAD_LENGTH));
    }
    Ok(buffer
        .transfer(vm, length, max_length, vm.prototype(Class::ArrayBuffer))?
        .object()
        .value())
}
