//! `DataView`.

use std::cell::Cell;

use hotstep_layout::{CellKind, TypedArrayKind as Kind};
use hotstep_runtime::{
    Args, ArrayBuffer, Class, JsObject, JsResult, Method, Value, ValueExt, Vm, decode_element,
    encode_element,
};

use super::buffer::{incompatible_receiver, require_new, size, to_index};

/// The fields of a view.
const BUFFER: u32 = 0;
const BYTE_OFFSET: u32 = 1;
const BYTE_LENGTH: u32 = 2;

const OUT_OF_BOUNDS: &str = "Offset is outside the bounds of the DataView";

const METHODS: &[Method] = &[
    Method::getter("buffer", |vm, args| Ok(this_view(vm, args)?.field(BUFFER))),
    Method::getter("byteLength", |vm, args| {
        Ok(this_view(vm, args)?.field(BYTE_LENGTH))
    }),
    Method::getter("byteOffset", |vm, args| {
        Ok(this_view(vm, args)?.field(BYTE_OFFSET))
    }),
    Method::new("getInt8", 1, |vm, args| get(vm, args, Kind::Int8)),
    Method::new("setInt8", 2, |vm, args| set(vm, args, Kind::Int8)),
    Method::new("getUint8", 1, |vm, args| get(vm, args, Kind::Uint8)),
    Method::new("setUint8", 2, |vm, args| set(vm, args, Kind::Uint8)),
    Method::new("getInt16", 1, |vm, args| get(vm, args, Kind::Int16)),
    Method::new("setInt16", 2, |vm, args| set(vm, args, Kind::Int16)),
    Method::new("getUint16", 1, |vm, args| get(vm, args, Kind::Uint16)),
    Method::new("setUint16", 2, |vm, args| set(vm, args, Kind::Uint16)),
    Method::new("getInt32", 1, |vm, args| get(vm, args, Kind::Int32)),
    Method::new("setInt32", 2, |vm, args| set(vm, args, Kind::Int32)),
    Method::new("getUint32", 1, |vm, args| get(vm, args, Kind::Uint32)),
    Method::new("setUint32", 2, |vm, args| set(vm, args, Kind::Uint32)),
    Method::new("getFloat32", 1, |vm, args| get(vm, args, Kind::Float32)),
    Method::new("setFloat32", 2, |vm, args| set(vm, args, Kind::Float32)),
    Method::new("getFloat64", 1, |vm, args| get(vm, args, Kind::Float64)),
    Method::new("setFloat64", 2, |vm, args| set(vm, args, Kind::Float64)),
];

pub fn install(vm: &mut Vm) {
    vm.define_class(
        Class::DataView,
        Method::new("DataView", 1, construct),
        &[],
        METHODS,
    );
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let Some(buffer) = ArrayBuffer::from_value(args.get(0)) else {
        return Err(vm.type_error("First argument to DataView constructor must be an ArrayBuffer"));
    };
    let bad_offset =
        |offset: &str| format!("Start offset {offset} is outside the bounds of the buffer");
    let bad_length = |length: &str| format!("Invalid DataView length {length}");
    let offset = to_index(vm, args.get(1), bad_offset)?;
    let Some(room) = buffer.bytes().len().checked_sub(offset) else {
        return Err(vm.range_error(bad_offset(&offset.to_string())));
    };
    let length = if args.get(2).is_undefined() {
        room
    } else {
        to_index(vm, args.get(2), bad_length)?
    };
    if length > room {
        return Err(vm.range_error(bad_length(&length.to_string())));
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::DataView)?;
    let view = vm.new_object_of(CellKind::DataView, Some(prototype));
    view.set_field(vm, BUFFER, args.get(0));
    view.set_field(vm, BYTE_OFFSET, size(offset));
    view.set_field(vm, BYTE_LENGTH, size(length));
    Ok(view.value())
}

fn this_view(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    args.this
        .as_kind(CellKind::DataView)
        .ok_or_else(|| incompatible_receiver(vm, args, "DataView"))
}

/// The bytes of the element at `position`.
fn element(
    vm: &mut Vm,
    view: JsObject,
    position: usize,
    kind: Kind,
) -> JsResult<&'static [Cell<u8>]> {
    let buffer = ArrayBuffer::from_value(view.field(BUFFER)).expect("a view has a buffer");
    let [offset, length] = [BYTE_OFFSET, BYTE_LENGTH]
        .map(|field| view.field(field).as_number().expect("a size") as usize);
    buffer.bytes()[offset..][..length]
        .get(position..position + (1 << kind.size_log2()))
        .ok_or_else(|| vm.range_error(OUT_OF_BOUNDS))
}

/// How far the byte at `index` of an element is shifted in its bits.
fn shift(index: usize, bytes: usize, little_endian: bool) -> usize {
    8 * if little_endian {
        index
    } else {
        bytes - 1 - index
    }
}

fn get(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    let view = this_view(vm, args)?;
    let position = to_index(vm, args.get(0), |_| OUT_OF_BOUNDS.to_owned())?;
    let little_endian = args.get(1).to_boolean();
    let bytes = element(vm, view, position, kind)?;
    let bits = bytes
        .iter()
        .enumerate()
        .map(|(index, byte)| u64::from(byte.get()) << shift(index, bytes.len(), little_endian));
    Ok(decode_element(kind, bits.sum()).into())
}

fn set(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    let view = this_view(vm, args)?;
    let position = to_index(vm, args.get(0), |_| OUT_OF_BOUNDS.to_owned())?;
    let bits = encode_element(kind, vm.to_number(args.get(1))?);
    let little_endian = args.get(2).to_boolean();
    let bytes = element(vm, view, position, kind)?;
    for (index, byte) in bytes.iter().enumerate() {
        byte.set((bits >> shift(index, bytes.len(), little_endian)) as u8);
    }
    Ok(Value::UNDEFINED)
}
