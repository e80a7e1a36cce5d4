//! `DataView`. Each keeps a `Uint8Array` of its bytes, which follows the buffer as any view does.
//!
//! The usual accesses are JavaScript on that array, so that the optimizer inlines them. All else is left to Rust.

use std::cell::Cell;

use hotstep_layout::{CellKind, TypedArrayKind as Kind};
use hotstep_runtime::{
    Args, ArrayBuffer, Attributes, Class, JsObject, JsResult, JsSymbol, Lazy, Method, TypedArray,
    Value, ValueExt, Vm,
};

use super::buffer::{detached, incompatible_receiver, require_new, size, to_index};

/// The private symbol under which a view has its array.
const BYTES: &str = "$viewBytes";
const OUT_OF_BOUNDS: &str = "Offset is outside the bounds of the DataView";

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["DataView"])
    .classes(&[Class::DataView]);

macro_rules! prologue {
    ($size:literal) => {
        concat!(
            "const bytes = this[$viewBytes];\n",
            "if (typeof at !== 'number' || (at | 0) !== at || at < 0 || bytes[at + ",
            $size,
            " - 1] === void 0",
        )
    };
}

macro_rules! getter {
    ($kind:literal, $size:literal, $body:literal) => {
        Method::script(
            concat!("get", $kind),
            1,
            concat!(
                "function (at, little) {\n",
                prologue!($size),
                ")\n",
                "  return $call($get",
                $kind,
                ", this, at, little);\n",
                $body,
                "\n}",
            ),
        )
    };
}

macro_rules! setter {
    ($kind:literal, $size:literal, $body:literal) => {
        Method::script(
            concat!("set", $kind),
            2,
            concat!(
                "function (at, value, little) {\n",
                prologue!($size),
                " || typeof value !== 'number')\n",
                "  return $call($set",
                $kind,
                ", this, at, value, little);\n",
                $body,
                "\n}",
            ),
        )
    };
}

const METHODS: &[Method] = &[
    Method::getter("buffer", |vm, args| {
        Ok(this_view(vm, args)?.buffer().object().value())
    }),
    Method::getter("byteLength", |vm, args| {
        Ok(size(view_in_bounds(vm, args)?.len()))
    }),
    Method::getter("byteOffset", |vm, args| {
        Ok(size(view_in_bounds(vm, args)?.byte_offset()))
    }),
    getter!("Int8", 1, "return bytes[at] << 24 >> 24;"),
    setter!("Int8", 1, "bytes[at] = value | 0;"),
    getter!("Uint8", 1, "return bytes[at];"),
    setter!("Uint8", 1, "bytes[at] = value | 0;"),
    getter!("Int16", 2, "return $load16(bytes, at, little) << 16 >> 16;"),
    setter!("Int16", 2, "$store16(bytes, at, value | 0, little);"),
    getter!("Uint16", 2, "return $load16(bytes, at, little);"),
    setter!("Uint16", 2, "$store16(bytes, at, value | 0, little);"),
    getter!("Int32", 4, "return $load32(bytes, at, little);"),
    setter!("Int32", 4, "$store32(bytes, at, value | 0, little);"),
    getter!("Uint32", 4, "return $load32(bytes, at, little) >>> 0;"),
    setter!("Uint32", 4, "$store32(bytes, at, value | 0, little);"),
    Method::new("getFloat16", 1, |vm, args| get(vm, args, Kind::Float16)),
    Method::new("setFloat16", 2, |vm, args| set(vm, args, Kind::Float16)),
    getter!(
        "Float32",
        4,
        "$words[0] = $load32(bytes, at, little); return $singles[0];"
    ),
    setter!(
        "Float32",
        4,
        "$singles[0] = value; $store32(bytes, at, $words[0], little);"
    ),
    getter!(
        "Float64",
        8,
        "$words[0] = $load32(bytes, little ? at : at + 4, little);
         $words[1] = $load32(bytes, little ? at + 4 : at, little);
         return $doubles[0];"
    ),
    setter!(
        "Float64",
        8,
        "$doubles[0] = value;
         $store32(bytes, little ? at : at + 4, $words[0], little);
         $store32(bytes, little ? at + 4 : at, $words[1], little);"
    ),
    Method::new("getBigInt64", 1, |vm, args| get(vm, args, Kind::BigInt64)),
    Method::new("setBigInt64", 2, |vm, args| set(vm, args, Kind::BigInt64)),
    Method::new("getBigUint64", 1, |vm, args| get(vm, args, Kind::BigUint64)),
    Method::new("setBigUint64", 2, |vm, args| set(vm, args, Kind::BigUint64)),
];

const PRIVATES: &[Method] = &[
    Method::new("$getInt8", 1, |vm, args| get(vm, args, Kind::Int8)),
    Method::new("$setInt8", 2, |vm, args| set(vm, args, Kind::Int8)),
    Method::new("$getUint8", 1, |vm, args| get(vm, args, Kind::Uint8)),
    Method::new("$setUint8", 2, |vm, args| set(vm, args, Kind::Uint8)),
    Method::new("$getInt16", 1, |vm, args| get(vm, args, Kind::Int16)),
    Method::new("$setInt16", 2, |vm, args| set(vm, args, Kind::Int16)),
    Method::new("$getUint16", 1, |vm, args| get(vm, args, Kind::Uint16)),
    Method::new("$setUint16", 2, |vm, args| set(vm, args, Kind::Uint16)),
    Method::new("$getInt32", 1, |vm, args| get(vm, args, Kind::Int32)),
    Method::new("$setInt32", 2, |vm, args| set(vm, args, Kind::Int32)),
    Method::new("$getUint32", 1, |vm, args| get(vm, args, Kind::Uint32)),
    Method::new("$setUint32", 2, |vm, args| set(vm, args, Kind::Uint32)),
    Method::new("$getFloat32", 1, |vm, args| get(vm, args, Kind::Float32)),
    Method::new("$setFloat32", 2, |vm, args| set(vm, args, Kind::Float32)),
    Method::new("$getFloat64", 1, |vm, args| get(vm, args, Kind::Float64)),
    Method::new("$setFloat64", 2, |vm, args| set(vm, args, Kind::Float64)),
    Method::script("$load16", 3, "function (bytes, at, little) {
           const a = bytes[at], b = bytes[at + 1];
           return little ? b << 8 | a : a << 8 | b;
         }"),
    Method::script("$load32", 3, "function (bytes, at, little) {
           const a = bytes[at], b = bytes[at + 1], c = bytes[at + 2], d = bytes[at + 3];
           return little ? d << 24 | c << 16 | b << 8 | a : a << 24 | b << 16 | c << 8 | d;
         }"),
    Method::script("$store16", 4, "function (bytes, at, n, little) {
           if (little) bytes[at] = n, bytes[at + 1] = n >> 8;
           else bytes[at] = n >> 8, bytes[at + 1] = n;
         }"),
    Method::script("$store32", 4, "function (bytes, at, n, little) {
           if (little) bytes[at] = n, bytes[at + 1] = n >> 8, bytes[at + 2] = n >> 16, bytes[at + 3] = n >> 24;
           else bytes[at] = n >> 24, bytes[at + 1] = n >> 16, bytes[at + 2] = n >> 8, bytes[at + 3] = n;
         }"),
];

fn install(vm: &mut Vm) {
    vm.define_class(
        Class::DataView,
        Method::new("DataView", 1, construct),
        &[],
        METHODS,
    );
    vm.define_tag(vm.prototype(Class::DataView), "DataView");
    vm.define_lazy_privates(PRIVATES);
    let description = vm.string("DataView method");
    let symbol = JsSymbol::new_private(vm, description);
    vm.define_private(BYTES, symbol.value());
    vm.define_lazy(Lazy::new(install_scratch).privates(&["$words", "$singles", "$doubles"]));
}

/// Three views of the same eight bytes, which turn floats into their bits and back.
fn install_scratch(vm: &mut Vm) {
    let buffer = ArrayBuffer::new(vm, 8, vm.prototype(Class::ArrayBuffer));
    let buffer = buffer.unwrap_or_else(|_| vm.executor().out_of_memory(vm));
    for (name, kind) in [
        ("$words", Kind::Int32),
        ("$singles", Kind::Float32),
        ("$doubles", Kind::Float64),
    ] {
        let view = TypedArray::view(vm, kind, vm.prototype(Class::Object), buffer, 0, None);
        vm.define_private(name, view.object().value());
    }
}

/// A view that is known to fit. Without a `length`, it tracks the buffer's.
fn new_data_view(
    vm: &mut Vm,
    prototype: JsObject,
    buffer: ArrayBuffer,
    offset: usize,
    length: Option<usize>,
) -> JsObject {
    let bytes = TypedArray::view(
        vm,
        Kind::Uint8,
        vm.prototype(Class::Object),
        buffer,
        offset,
        length,
    )
    .object()
    .value();
    let view = vm.new_object_of(CellKind::DataView, Some(prototype));
    let key = vm
        .private(BYTES)
        .and_then(Value::as_symbol)
        .expect("it is installed with the class")
        .key();
    view.set_field(vm, 0, bytes);
    view.define(vm, key, bytes, Attributes::DEFAULT);
    view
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
    let measure_room = |vm: &mut Vm| match buffer.bytes().len().checked_sub(offset) {
        _ if buffer.is_detached() => Err(detached(vm, "DataView")),
        room => room.ok_or_else(|| vm.range_error(bad_offset(&offset.to_string()))),
    };
    let room = measure_room(vm)?;
    let length = (!args.get(2).is_undefined())
        .then(|| to_index(vm, args.get(2), bad_length))
        .transpose()?;
    let check_length = |vm: &mut Vm, room: usize| match length.unwrap_or(room) {
        length if length <= room.min(TypedArray::MAX_LENGTH) => Ok(()),
        length => Err(vm.range_error(bad_length(&length.to_string()))),
    };
    check_length(vm, room)?;
    let prototype = vm.prototype_for_new(args.new_target, Class::DataView)?;
    // Getting the prototype may have changed the buffer.
    let room = measure_room(vm)?;
    check_length(vm, room)?;
    Ok(new_data_view(vm, prototype, buffer, offset, length).value())
}

fn this_view(vm: &mut Vm, args: Args) -> JsResult<TypedArray> {
    TypedArray::behind_data_view(vm, args.this)
        .ok_or_else(|| incompatible_receiver(vm, args, "DataView"))
}

fn view_in_bounds(vm: &mut Vm, args: Args) -> JsResult<TypedArray> {
    let view = this_view(vm, args)?;
    if view.is_out_of_bounds() {
        let method = args.callee.template().name.trim_start_matches('$');
        return Err(detached(vm, format_args!("DataView.prototype.{method}")));
    }
    Ok(view)
}

/// The bytes of the element at `position`.
fn element(vm: &mut Vm, args: Args, position: usize, kind: Kind) -> JsResult<&'static [Cell<u8>]> {
    let bytes = view_in_bounds(vm, args)?.bytes();
    bytes
        .get(position..position + (1 << kind.size_log2()))
        .ok_or_else(|| vm.range_error(OUT_OF_BOUNDS))
}

/// Turns the low `bytes` of `bits` around, unless they are little-endian.
fn reorder(bits: u64, bytes: usize, little_endian: Value) -> u64 {
    if little_endian.to_boolean() {
        bits
    } else {
        bits.swap_bytes() >> (64 - 8 * bytes)
    }
}

fn get(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    this_view(vm, args)?;
    let position = to_index(vm, args.get(0), |_| OUT_OF_BOUNDS.to_owned())?;
    let bytes = element(vm, args, position, kind)?;
    let bits = bytes
        .iter()
        .rev()
        .fold(0, |bits, byte| bits << 8 | u64::from(byte.get()));
    Ok(vm.element_value(kind, reorder(bits, bytes.len(), args.get(1))))
}

fn set(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    this_view(vm, args)?;
    let position = to_index(vm, args.get(0), |_| OUT_OF_BOUNDS.to_owned())?;
    let bits = vm.element_bits(kind, args.get(1))?;
    let bytes = element(vm, args, position, kind)?;
    for (to, byte) in bytes
        .iter()
        .zip(reorder(bits, bytes.len(), args.get(2)).to_le_bytes())
    {
        to.set(byte);
    }
    Ok(Value::UNDEFINED)
}
