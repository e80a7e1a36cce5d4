//! What needs Unicode's tables: case, normal forms and surrogates. Lone surrogates pass through unchanged.

use hotstep_runtime::{Args, JsResult, JsString, StringBuilder, Units, Value, Vm};
use unicode_normalization::UnicodeNormalization;

use super::this_string;
use crate::locale::collation;

/// A lone surrogate counts as a code point.
pub fn code_point_at(units: Units, index: usize) -> u32 {
    let first = char::decode_utf16(units.slice(index..units.len()).iter()).next();
    first
        .and_then(Result::ok)
        .map_or(units.at(index).into(), u32::from)
}

/// Applies `map` to each run of well-formed text.
fn map_runs(vm: &mut Vm, string: JsString, map: fn(&str) -> String) -> JsResult<Value> {
    let units = string.units(vm);
    if let Units::Latin1(bytes) = units
        && bytes.is_ascii()
        && let Ok(text) = std::str::from_utf8(bytes)
    {
        let mapped = map(text);
        return Ok(if mapped == text {
            string
        } else {
            vm.string(&mapped)
        }
        .value());
    }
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
    map_runs(vm, string, str::to_lowercase)
}

pub fn to_upper_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "toUpperCase")?;
    map_runs(vm, string, str::to_uppercase)
}

pub fn normalize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "normalize")?;
    let form = match args.get(0) {
        Value::UNDEFINED => "NFC".to_owned(),
        form => vm.to_string(form)?.to_string(),
    };
    let map: fn(&str) -> String = match form.as_str() {
        "NFC" => |text| text.nfc().collect(),
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => |text| text.nfkc().collect(),
        "NFKD" => |text| text.nfkd().collect(),
        _ => {
            return Err(
                vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")
            );
        }
    };
    map_runs(vm, string, map)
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
