//! `fs.readFileSync`, and the buffers that it gives.

use std::cell::Cell;

use hotstep_layout::{CellKind, TypedArrayKind};
use hotstep_runtime::{
    Args, ArrayBuffer, Class, JsObject, JsResult, Method, TypedArray, Units, Value, ValueExt, Vm,
};

use crate::node::{coded_error, string_argument};

pub const METHODS: &[Method] = &[Method::new("readFileSync", 2, read_file_sync)];
const BUFFER_PROTOTYPE: &str = "$bufferPrototype";

pub fn read(vm: &mut Vm, path: &str) -> JsResult<Vec<u8>> {
    vm.host().read_file(path).map_err(|error| {
        coded_error(
            vm,
            Class::Error,
            &error.code,
            &format!("{}: {}, open '{path}'", error.code, error.message),
        )
    })
}

fn read_file_sync(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let path = match args.get(0).as_exact_int32() {
        Some(0) => "/dev/stdin".to_owned(),
        _ => string_argument(vm, args.get(0), "path")?.to_string(),
    };
    let encoding = match args.get(1).as_object() {
        Some(options) => {
            let key = vm.key("encoding");
            options.get(vm, key)?
        }
        None => args.get(1),
    };
    let bytes = read(vm, &path)?;
    if encoding.is_nullish() {
        new_buffer(vm, &bytes)
    } else {
        decode(vm, &bytes, encoding)
    }
}

fn decode(vm: &mut Vm, bytes: &[u8], encoding: Value) -> JsResult<Value> {
    vm.check_string_length(bytes.len())?;
    let name = if encoding.is_undefined() {
        "utf8".to_owned()
    } else {
        vm.to_string(encoding)?.to_string()
    };
    match &*name.to_ascii_lowercase() {
        "utf8" | "utf-8" => Ok(vm.string(&String::from_utf8_lossy(bytes)).value()),
        "latin1" | "binary" => Ok(vm.string_from_units(Units::Latin1(bytes)).value()),
        _ => {
            let message = format!("The encoding '{name}' is not supported: use 'utf8' or 'latin1'");
            Err(coded_error(
                vm,
                Class::TypeError,
                "ERR_UNKNOWN_ENCODING",
                &message,
            ))
        }
    }
}

/// A `Uint8Array` whose `toString` decodes it.
fn new_buffer(vm: &mut Vm, bytes: &[u8]) -> JsResult<Value> {
    let buffer = ArrayBuffer::new(vm, bytes.len() as u64, vm.prototype(Class::ArrayBuffer))?;
    buffer
        .bytes()
        .iter()
        .zip(bytes)
        .for_each(|(to, &byte)| to.set(byte));
    let prototype = buffer_prototype(vm);
    Ok(
        TypedArray::view(vm, TypedArrayKind::Uint8, prototype, buffer, 0, bytes.len())
            .object()
            .value(),
    )
}

fn buffer_prototype(vm: &mut Vm) -> JsObject {
    vm.private(BUFFER_PROTOTYPE)
        .and_then(Value::as_object)
        .unwrap_or_else(|| {
            let prototype =
                vm.new_object_of(CellKind::Object, Some(vm.prototype(Class::Uint8Array)));
            vm.define_methods(prototype, &[Method::new("toString", 3, buffer_to_string)]);
            vm.define_private(BUFFER_PROTOTYPE, prototype.value());
            prototype
        })
}

fn buffer_to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer = TypedArray::from_value(vm, args.this)
        .ok_or_else(|| vm.type_error("The receiver is not a buffer"))?;
    let length = buffer.bytes().len() as f64;
    let start = vm.to_integer(args.get(1))?.clamp(0.0, length);
    let end = if args.get(2).is_undefined() {
        length
    } else {
        vm.to_integer(args.get(2))?.clamp(start, length)
    };
    let bytes: Vec<u8> = buffer.bytes()[start as usize..end as usize]
        .iter()
        .map(Cell::get)
        .collect();
    decode(vm, &bytes, args.get(0))
}
