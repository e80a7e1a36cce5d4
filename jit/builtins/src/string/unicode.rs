//! What needs Unicode's tables: case, normal forms and collation. Lone surrogates pass through unchanged.

use hotstep_runtime::{Args, JsResult, JsString, StringBuilder, Units, Value, Vm};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::this_string;

/// ASCII's other characters, in the order of Unicode's default collation. They come before digits and letters.
const PUNCTUATION: &str = "\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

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

/// Letters decide first, then accents, then case, with lower case first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct CollationKey {
    letters: Vec<usize>,
    accents: Vec<u32>,
    capitals: Vec<bool>,
}

impl CollationKey {
    fn of(units: Units) -> CollationKey {
        let mut key = CollationKey::default();
        for character in units.to_string_lossy().nfd() {
            if is_combining_mark(character) {
                // The acute comes before the grave, unlike in Unicode's numbering.
                key.accents.push(if character == '\u{301}' {
                    1
                } else {
                    character.into()
                });
                continue;
            }
            let lower = character.to_lowercase().next().unwrap_or(character);
            let weight = match PUNCTUATION.find(lower) {
                Some(position) => position,
                None if lower.is_control() => continue,
                None if lower.is_alphanumeric() => (1 << 21) + lower as usize,
                None => PUNCTUATION.len() + lower as usize,
            };
            key.letters.push(weight);
            key.accents.push(0);
            key.capitals.push(lower != character);
        }
        key
    }
}

pub fn locale_compare(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (left, right) = (
        this_string(vm, args, "localeCompare")?,
        vm.to_string(args.get(0))?,
    );
    let order = CollationKey::of(left.units(vm)).cmp(&CollationKey::of(right.units(vm)));
    Ok(Value::int32(order as i32))
}
