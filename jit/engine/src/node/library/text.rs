//! Strings to and from bytes in node's encodings, and comparing and searching bytes.

use std::cell::Cell;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hotstep_runtime::{
    Args, ArrayBuffer, Class, JsResult, JsString, Method, TypedArray, Units, Value, ValueExt, Vm,
};
use memchr::memmem;

use super::errors::{coded_error, invalid_type};

pub const NATIVES: &[Method] = &[
    // The usual spelling of an encoding's name, or undefined.
    Method::new("encodingName", 1, |vm, args| {
        let found = args
            .get(0)
            .as_string()
            .and_then(|name| Encoding::named(vm, name));
        Ok(found.map_or(Value::UNDEFINED, |encoding| {
            vm.atom(encoding.name()).value()
        }))
    }),
    Method::new("encode", 2, |vm, args| {
        let text = vm.to_string(args.get(0))?;
        let bytes = Encoding::of(vm, args.get(1))?.encode(text.units(vm));
        new_array_buffer(vm, &bytes)
    }),
    // (view, encoding, start, end)
    Method::new("decode", 4, |vm, args| {
        let (encoding, start) = (
            Encoding::of(vm, args.get(1))?,
            vm.to_length(args.get(2))? as usize,
        );
        let end = if args.get(3).is_undefined() {
            usize::MAX
        } else {
            vm.to_length(args.get(3))? as usize
        };
        let cells = cells_of(vm, args.get(0))?;
        encoding.decode(
            vm,
            &copied(cells.get(start..end.min(cells.len())).unwrap_or_default()),
        )
    }),
    Method::new("encodeInto", 5, encode_into),
    Method::new("byteLength", 2, |vm, args| {
        let (text, encoding) = (vm.to_string(args.get(0))?, Encoding::of(vm, args.get(1))?);
        Ok(Value::number(encoding.encoded_length(text.units(vm)) as f64))
    }),
    Method::new("isUtf8", 1, |vm, args| {
        Ok(str::from_utf8(&bytes_of(vm, args.get(0))?).is_ok().into())
    }),
    Method::new("compare", 2, |vm, args| {
        Ok((cells_of(vm, args.get(0))?.cmp(cells_of(vm, args.get(1))?) as i32).into())
    }),
    Method::new("search", 5, search),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Latin1,
    Ascii,
    Base64,
    Base64Url,
    Hex,
}

/// The first name of each is its usual one.
const NAMES: &[(&str, Encoding)] = &[
    ("utf8", Encoding::Utf8),
    ("utf-8", Encoding::Utf8),
    ("hex", Encoding::Hex),
    ("base64", Encoding::Base64),
    ("base64url", Encoding::Base64Url),
    ("latin1", Encoding::Latin1),
    ("binary", Encoding::Latin1),
    ("ascii", Encoding::Ascii),
    ("utf16le", Encoding::Utf16),
    ("utf-16le", Encoding::Utf16),
    ("ucs2", Encoding::Utf16),
    ("ucs-2", Encoding::Utf16),
];

impl Encoding {
    fn named(vm: &mut Vm, name: JsString) -> Option<Encoding> {
        let Units::Latin1(name) = name.units(vm) else {
            return None;
        };
        NAMES
            .iter()
            .find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name))
            .map(|&(_, encoding)| encoding)
    }

    fn name(self) -> &'static str {
        NAMES
            .iter()
            .find(|&&(_, known)| known == self)
            .expect("each has a name")
            .0
    }

    /// UTF-8 if none is given.
    pub fn of(vm: &mut Vm, name: Value) -> JsResult<Encoding> {
        if !name.to_boolean() {
            return Ok(Encoding::Utf8);
        }
        let name = vm.to_string(name)?;
        Encoding::named(vm, name).ok_or_else(|| {
            coded_error(
                vm,
                Class::TypeError,
                "ERR_UNKNOWN_ENCODING",
                &format!("Unknown encoding: {name}"),
            )
        })
    }

    fn encoded_length(self, units: Units) -> usize {
        match (self, units) {
            (Encoding::Utf8, Units::Latin1(bytes)) if bytes.is_ascii() => bytes.len(),
            // Sums that are narrow and have no branch become vector code.
            (Encoding::Utf8, Units::Latin1(bytes)) => {
                let high = |chunk: &[u8]| {
                    chunk
                        .iter()
                        .fold(0_u8, |count, byte| count.wrapping_add(byte >> 7))
                };
                bytes.len() + bytes.chunks(128).map(high).map(usize::from).sum::<usize>()
            }
            (Encoding::Utf8, Units::Wide(units)) => {
                let extra = |&unit: &u16| u32::from(unit >= 0x80) + u32::from(unit >= 0x800);
                let is_pair =
                    |(&lead, &trail): (&u16, &u16)| (lead >> 10 == 0x36) & (trail >> 10 == 0x37);
                let pairs = units
                    .iter()
                    .zip(units.get(1..).unwrap_or_default())
                    .map(is_pair);
                let extra = units.iter().map(extra).fold(0, u32::wrapping_add);
                // A pair takes two bytes less than two lone surrogates.
                units.len() + (extra - 2 * pairs.map(u32::from).fold(0, u32::wrapping_add)) as usize
            }
            (Encoding::Latin1 | Encoding::Ascii, _) => units.len(),
            (Encoding::Utf16, _) => 2 * units.len(),
            _ => self.encode(units).len(),
        }
    }

    pub fn encode(self, units: Units) -> Vec<u8> {
        match (self, units) {
            (Encoding::Utf8, Units::Latin1(bytes)) if bytes.is_ascii() => bytes.to_vec(),
            (Encoding::Utf8, Units::Latin1(bytes)) => {
                let mut encoded = Vec::with_capacity(self.encoded_length(units));
                for &byte in bytes {
                    match byte {
                        ..0x80 => encoded.push(byte),
                        _ => encoded.extend([0xc0 | byte >> 6, byte & 0xbf]),
                    }
                }
                encoded
            }
            (Encoding::Utf8, _) => units.to_string_lossy().into_bytes(),
            (Encoding::Utf16, _) => units.iter().flat_map(u16::to_le_bytes).collect(),
            (Encoding::Latin1 | Encoding::Ascii, _) => {
                units.iter().map(|unit| unit as u8).collect()
            }
            (Encoding::Base64 | Encoding::Base64Url, _) => from_base64(units),
            (Encoding::Hex, _) => {
                let digit = |index| char::from(units.at(index) as u8).to_digit(16);
                (0..units.len() / 2)
                    .map_while(|pair| Some((digit(2 * pair)? << 4 | digit(2 * pair + 1)?) as u8))
                    .collect()
            }
        }
    }

    pub fn decode(self, vm: &mut Vm, bytes: &[u8]) -> JsResult<Value> {
        let latin1 = |vm: &mut Vm, bytes: &[u8]| string(vm, Units::Latin1(bytes));
        match self {
            Encoding::Latin1 => latin1(vm, bytes),
            Encoding::Utf8 if bytes.is_ascii() => latin1(vm, bytes),
            Encoding::Utf8 => string(
                vm,
                Units::Wide(
                    &String::from_utf8_lossy(bytes)
                        .encode_utf16()
                        .collect::<Vec<_>>(),
                ),
            ),
            Encoding::Utf16 => {
                let units: Vec<_> = bytes
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u16::from_le_bytes)
                    .collect();
                string(vm, Units::Wide(&units))
            }
            Encoding::Ascii => latin1(
                vm,
                &bytes.iter().map(|byte| byte & 0x7f).collect::<Vec<_>>(),
            ),
            Encoding::Base64 => latin1(vm, STANDARD.encode(bytes).as_bytes()),
            Encoding::Base64Url => latin1(vm, URL_SAFE_NO_PAD.encode(bytes).as_bytes()),
            Encoding::Hex => {
                let digits = |byte: &u8| {
                    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
                };
                latin1(vm, &bytes.iter().flat_map(digits).collect::<Vec<_>>())
            }
        }
    }
}

fn string(vm: &mut Vm, units: Units) -> JsResult<Value> {
    vm.check_string_length(units.len())?;
    Ok(vm.string_from_units(units).value())
}

/// node takes both alphabets, skips anything else, and stops at padding.
fn from_base64(units: Units) -> Vec<u8> {
    let (mut bytes, mut bits, mut count) = (Vec::with_capacity(units.len() / 4 * 3 + 2), 0_u32, 0);
    for unit in units.iter() {
        let digit = match unit as u8 {
            letter @ b'A'..=b'Z' => letter - b'A',
            letter @ b'a'..=b'z' => letter - b'a' + 26,
            digit @ b'0'..=b'9' => digit - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            b'=' => break,
            _ => continue,
        };
        (bits, count) = (bits << 6 | u32::from(digit), count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    bytes
}

/// The bytes of a typed array, a `DataView` or an `ArrayBuffer`.
pub fn view_cells(vm: &Vm, value: Value) -> Option<&'static [Cell<u8>]> {
    let view =
        TypedArray::from_value(vm, value).or_else(|| TypedArray::behind_data_view(vm, value));
    view.map(TypedArray::bytes)
        .or_else(|| ArrayBuffer::from_value(value).map(ArrayBuffer::bytes))
}

fn cells_of(vm: &mut Vm, value: Value) -> JsResult<&'static [Cell<u8>]> {
    view_cells(vm, value).ok_or_else(|| {
        invalid_type(
            vm,
            "buffer",
            "an instance of Buffer, TypedArray, or DataView",
            value,
        )
    })
}

fn copied(cells: &[Cell<u8>]) -> Vec<u8> {
    cells.iter().map(Cell::get).collect()
}

fn store(bytes: &[u8], cells: &[Cell<u8>]) {
    cells
        .iter()
        .zip(bytes)
        .for_each(|(cell, &byte)| cell.set(byte));
}

pub fn bytes_of(vm: &mut Vm, value: Value) -> JsResult<Vec<u8>> {
    cells_of(vm, value).map(copied)
}

/// The bytes of a string in an encoding, or of a view.
pub fn data_bytes(vm: &mut Vm, name: &str, data: Value, encoding: Value) -> JsResult<Vec<u8>> {
    match (data.as_string(), view_cells(vm, data)) {
        (Some(text), _) => Ok(Encoding::of(vm, encoding)?.encode(text.units(vm))),
        (_, Some(cells)) => Ok(copied(cells)),
        _ => Err(invalid_type(
            vm,
            name,
            "of type string or an instance of Buffer, TypedArray, or DataView",
            data,
        )),
    }
}

pub fn new_array_buffer(vm: &mut Vm, bytes: &[u8]) -> JsResult<Value> {
    let prototype = vm.class_prototype(Class::ArrayBuffer);
    let buffer = ArrayBuffer::new(vm, bytes.len() as u64, prototype)?;
    store(bytes, buffer.bytes());
    Ok(buffer.object().value())
}

/// `(view, text, encoding, offset, room)`: writes as many whole characters as fit, and gives the number of bytes.
fn encode_into(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, encoding) = (vm.to_string(args.get(1))?, Encoding::of(vm, args.get(2))?);
    let (offset, room) = (
        vm.to_length(args.get(3))? as usize,
        vm.to_length(args.get(4))? as usize,
    );
    let cells = cells_of(vm, args.get(0))?.get(offset..).unwrap_or_default();
    let (room, units) = (room.min(cells.len()), text.units(vm));
    // A long text that is written piece by piece must not be encoded whole each time.
    let needed = if encoding == Encoding::Utf8 {
        units.len().min(room + 1)
    } else {
        units.len()
    };
    let bytes = encoding.encode(units.slice(0..needed));
    let mut count = room.min(bytes.len());
    match encoding {
        Encoding::Utf16 => count &= !1,
        Encoding::Utf8 => {
            while bytes.get(count).is_some_and(|byte| byte & 0xc0 == 0x80) {
                count -= 1;
            }
        }
        _ => {}
    }
    store(&bytes[..count], cells);
    Ok(Value::number(count as f64))
}

/// `(haystack, needle, start, backward, encoding)`, where the needle is a byte, a string or a view.
fn search(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (start, is_backward) = (
        vm.to_length(args.get(2))? as usize,
        args.get(3).to_boolean(),
    );
    let (byte, bytes);
    let needle = if args.get(1).is_number() {
        byte = [vm.to_int32(args.get(1))? as u8];
        &byte[..]
    } else if let Some(Units::Latin1(ascii)) = args.get(1).as_string().map(|text| text.units(vm))
        && ascii.is_ascii()
        && args.get(4).is_undefined()
    {
        ascii
    } else {
        bytes = data_bytes(vm, "value", args.get(1), args.get(4))?;
        &bytes
    };
    let found = find_bytes(cells_of(vm, args.get(0))?, needle, start, is_backward);
    Ok(found.map_or(Value::int32(-1), |index| Value::number(index as f64)))
}

/// The nearest places are tried one by one. Cells cannot be searched by vectors in place, so for the others pieces are
/// copied out, which grow.
fn find_bytes(
    haystack: &[Cell<u8>],
    needle: &[u8],
    start: usize,
    is_backward: bool,
) -> Option<usize> {
    const NEAR: usize = 128;
    const LARGEST_PIECE: usize = 1 << 16;
    let place_count = (haystack.len() + 1).saturating_sub(needle.len());
    let mut places = match is_backward {
        true => 0..place_count.min(start + 1),
        false => start.min(haystack.len())..place_count,
    };
    let occurs_at = |&at: &usize| {
        needle
            .iter()
            .zip(&haystack[at..])
            .all(|(&byte, cell)| byte == cell.get())
    };
    let near = match is_backward {
        true => places.by_ref().rev().take(NEAR).find(occurs_at),
        false => places.by_ref().take(NEAR).find(occurs_at),
    };
    let mut size = 8 * NEAR;
    while near.is_none() && !places.is_empty() {
        let count = places.len().min(size.max(needle.len()));
        let first = if is_backward {
            places.end - count
        } else {
            places.start
        };
        let piece = copied(&haystack[first..first + count + needle.len() - 1]);
        let (found, rest) = match is_backward {
            true => (memmem::rfind(&piece, needle), places.start..first),
            false => (memmem::find(&piece, needle), first + count..places.end),
        };
        if let Some(index) = found {
            return Some(first + index);
        }
        (places, size) = (rest, LARGEST_PIECE.min(2 * size));
    }
    near
}
