//! What needs Unicode's tables: case, normal forms and surrogates. Lone surrogates pass through unchanged.

use hotstep_runtime::{Args, JsResult, JsString, StringBuilder, Units, Value, Vm};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::this_string;
use crate::locale::collation;

/// A lone surrogate counts as a code point.
#[inline]
pub fn code_point_at(units: Units, index: usize) -> u32 {
    let first = u32::from(units.at(index));
    match (first, units.get(index + 1)) {
        (0xD800..0xDC00, Some(second @ 0xDC00..0xE000)) => {
            0x1_0000 + ((first & 0x3FF) << 10 | u32::from(second & 0x3FF))
        }
        _ => first,
    }
}

/// Applies `map` to each run of well-formed text, or if that is all ASCII, `map_ascii` to each byte.
#[inline]
fn map_text(
    vm: &mut Vm,
    string: JsString,
    map_ascii: impl Fn(&u8) -> u8,
    map: fn(&str) -> String,
) -> JsResult<Value> {
    match string.units(vm) {
        Units::Latin1(bytes) if bytes.is_ascii() => {
            if bytes.iter().all(|byte| map_ascii(byte) == *byte) {
                return Ok(string.value());
            }
            Ok(vm.string_from_bytes(bytes.iter().map(map_ascii)).value())
        }
        units => map_runs(vm, units, map),
    }
}

fn map_runs(vm: &mut Vm, units: Units, map: fn(&str) -> String) -> JsResult<Value> {
    let (mut text, mut run) = (StringBuilder::new(), String::new());
    for character in char::decode_utf16(units.iter()) {
        match character {
            Ok(character) => run.push(character),
            Err(lone) => {
                text.push_str(&map(&std::mem::take(&mut run)));
                text.push_unit(lone.unpaired_surrogate());
            }
        }
    }
    text.push_str(&map(&run));
    Ok(text.finish(vm)?.value())
}

pub fn to_lower_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "toLowerCase")?;
    map_text(vm, string, u8::to_ascii_lowercase, str::to_lowercase)
}

pub fn to_upper_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "toUpperCase")?;
    map_text(vm, string, u8::to_ascii_uppercase, str::to_uppercase)
}

pub fn normalize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "normalize")?;
    let form = match args.get(0) {
        Value::UNDEFINED => "NFC".to_owned(),
        form => vm.to_string(form)?.to_string(),
    };
    let map: fn(&str) -> String = match form.as_str() {
        "NFC" => |text| match is_nfc_quick(text.chars()) {
            IsNormalized::Yes => text.to_owned(),
            _ => text.nfc().collect(),
        },
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => |text| text.nfkc().collect(),
        "NFKD" => |text| text.nfkd().collect(),
        _ => {
            return Err(
                vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")
            );
        }
    };
    map_text(vm, string, |&byte| byte, map)
}

pub fn locale_compare(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let left = this_string(vm, args, "localeCompare")?.units(vm);
    let right = vm.to_string(args.get(0))?.units(vm);
    Ok(Value::int32(
        collation::compare(vm, left, right, args.get(2))? as i32,
    ))
}

fn has_lone_surrogate(units: Units) -> bool {
    units.is_wide() && char::decode_utf16(units.iter()).any(|character| character.is_err())
}

pub fn is_well_formed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let units = this_string(vm, args, "isWellFormed")?.units(vm);
    Ok((!has_lone_surrogate(units)).into())
}

pub fn to_well_formed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "toWellFormed")?;
    let units = string.units(vm);
    Ok(if has_lone_surrogate(units) {
        vm.string(&units.to_string_lossy())
    } else {
        string
    }
    .value())
}
