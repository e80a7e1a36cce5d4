//! The global functions that write and read `%` escapes.

use hotstep_runtime::{Args, Class, JsResult, Method, StringBuilder, Throw, Units, Value, Vm};

const RESERVED: &[u8] = b";/?:@&=+$,#";
const UNRESERVED_MARKS: &[u8] = b"-_.!~*'()";
const UNESCAPED_MARKS: &[u8] = b"@*_+-./";

const GLOBALS: &[Method] = &[
    Method::new("decodeURI", 1, |vm, args| decode(vm, args, RESERVED)),
    Method::new("decodeURIComponent", 1, |vm, args| decode(vm, args, b"")),
    Method::new("encodeURI", 1, |vm, args| encode(vm, args, RESERVED)),
    Method::new("encodeURIComponent", 1, |vm, args| encode(vm, args, b"")),
    Method::new("escape", 1, escape),
    Method::new("unescape", 1, unescape),
];

pub fn install(vm: &mut Vm) {
    vm.define_global_functions(GLOBALS);
}

fn malformed(vm: &mut Vm) -> Throw {
    vm.throw_error(Class::UriError, "URI malformed")
}

fn push_hex(text: &mut StringBuilder, prefix: &str, value: u16, digits: u16) {
    text.push_str(prefix);
    for position in (0..digits).rev() {
        text.push_unit(b"0123456789ABCDEF"[usize::from(value >> (4 * position) & 15)].into());
    }
}

/// The value of `prefix` and then so many hex digits, at `start`.
pub fn read_hex(text: Units, start: usize, prefix: &[u8], digits: usize) -> Option<u16> {
    let mut units = (start..).map(|at| text.get(at));
    if !prefix
        .iter()
        .all(|&byte| units.next() == Some(Some(byte.into())))
    {
        return None;
    }
    units.take(digits).try_fold(0, |value, unit| {
        Some(value << 4 | char::from_u32(unit?.into())?.to_digit(16)? as u16)
    })
}

fn encode(vm: &mut Vm, args: Args, kept: &[u8]) -> JsResult<Value> {
    let units = vm.to_string(args.get(0))?.units(vm);
    let mut text = StringBuilder::new();
    for character in char::decode_utf16(units.iter()) {
        let character = character.map_err(|_| malformed(vm))?;
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            if byte.is_ascii_alphanumeric()
                || UNRESERVED_MARKS.contains(&byte)
                || kept.contains(&byte)
            {
                text.push_unit(byte.into());
            } else {
                push_hex(&mut text, "%", byte.into(), 2);
            }
        }
    }
    Ok(text.finish(vm)?.value())
}

/// The character whose UTF-8 is escaped at `start`.
fn escaped_character(units: Units, start: usize) -> Option<char> {
    let byte = |index: usize| read_hex(units, start + 3 * index, b"%", 2).map(|byte| byte as u8);
    let mut buffer = [0; 4];
    let bytes = buffer.get_mut(..byte(0)?.leading_ones().max(1) as usize)?;
    for (index, slot) in bytes.iter_mut().enumerate() {
        *slot = byte(index)?;
    }
    std::str::from_utf8(bytes).ok()?.chars().next()
}

fn decode(vm: &mut Vm, args: Args, kept: &[u8]) -> JsResult<Value> {
    let units = vm.to_string(args.get(0))?.units(vm);
    let (mut text, mut at) = (StringBuilder::new(), 0);
    while let Some(unit) = units.get(at) {
        if unit == u16::from(b'%') {
            let character = escaped_character(units, at).ok_or_else(|| malformed(vm))?;
            if !u8::try_from(character).is_ok_and(|byte| kept.contains(&byte)) {
                text.push_char(character);
                at += 3 * character.len_utf8();
                continue;
            }
        }
        text.push_unit(unit);
        at += 1;
    }
    Ok(text.finish(vm)?.value())
}

fn escape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let units = vm.to_string(args.get(0))?.units(vm);
    let mut text = StringBuilder::new();
    for unit in units.iter() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || UNESCAPED_MARKS.contains(&byte) => {
                text.push_unit(unit)
            }
            Ok(_) => push_hex(&mut text, "%", unit, 2),
            Err(_) => push_hex(&mut text, "%u", unit, 4),
        }
    }
    Ok(text.finish(vm)?.value())
}

fn unescape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let units = vm.to_string(args.get(0))?.units(vm);
    let (mut text, mut at) = (StringBuilder::new(), 0);
    while let Some(plain) = units.get(at) {
        let escaped = |prefix: &[u8], digits| {
            Some((read_hex(units, at, prefix, digits)?, prefix.len() + digits))
        };
        let (unit, length) = escaped(b"%", 2)
            .or_else(|| escaped(b"%u", 4))
            .unwrap_or((plain, 1));
        text.push_unit(unit);
        at += length;
    }
    Ok(text.finish(vm)?.value())
}
