//! `String`, and the methods that index, cut and join.

mod html;
mod patterns;
mod search;
mod unicode;

use hotstep_layout::Intrinsic;
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, JsString, Method, StringBuilder, Units, Value, ValueExt, Vm,
    format_number, is_white_space,
};

use crate::object::require_coercible;

pub use patterns::split_limit;
pub use search::find;
pub use unicode::code_point_at;

const STATICS: &[Method] = &[
    Method::new("fromCharCode", 1, from_char_code).intrinsic(Intrinsic::StringFromCharCode),
    Method::new("fromCodePoint", 1, from_code_point).intrinsic(Intrinsic::StringFromCodePoint),
    Method::new("raw", 1, raw),
];

const METHODS: &[Method] = &[
    Method::new("at", 1, at),
    Method::new("charAt", 1, char_at).intrinsic(Intrinsic::StringCharAt),
    Method::new("charCodeAt", 1, char_code_at).intrinsic(Intrinsic::StringCharCodeAt),
    Method::new("codePointAt", 1, code_point).intrinsic(Intrinsic::StringCodePointAt),
    Method::new("concat", 1, concat),
    Method::new("endsWith", 1, search::ends_with).intrinsic(Intrinsic::StringEndsWith),
    Method::new("includes", 1, search::includes),
    Method::new("indexOf", 1, search::index_of),
    Method::new("isWellFormed", 0, unicode::is_well_formed),
    Method::new("lastIndexOf", 1, search::last_index_of),
    Method::new("localeCompare", 1, unicode::locale_compare),
    Method::new("match", 1, patterns::match_),
    Method::new("matchAll", 1, patterns::match_all),
    Method::new("normalize", 0, unicode::normalize),
    Method::new("padEnd", 1, |vm, args| pad(vm, args, "padEnd", Side::End)),
    Method::new("padStart", 1, |vm, args| {
        pad(vm, args, "padStart", Side::Start)
    }),
    Method::new("repeat", 1, repeat),
    Method::new("replace", 2, patterns::replace),
    Method::new("replaceAll", 2, patterns::replace_all),
    Method::new("search", 1, patterns::search),
    Method::new("slice", 2, slice),
    Method::new("split", 2, patterns::split),
    Method::new("substr", 2, substr),
    Method::new("substring", 2, substring),
    Method::new("startsWith", 1, search::starts_with).intrinsic(Intrinsic::StringStartsWith),
    Method::new("toString", 0, |vm, args| {
        this_primitive(vm, args, "toString")
    }),
    Method::new("trim", 0, |vm, args| trim(vm, args, "trim", None)),
    Method::new("trimStart", 0, |vm, args| {
        trim(vm, args, "trimStart", Some(Side::Start))
    }),
    Method::new("trimEnd", 0, |vm, args| {
        trim(vm, args, "trimEnd", Some(Side::End))
    }),
    Method::new("toLocaleLowerCase", 0, unicode::to_lower_case),
    Method::new("toLocaleUpperCase", 0, unicode::to_upper_case),
    Method::new("toLowerCase", 0, unicode::to_lower_case),
    Method::new("toUpperCase", 0, unicode::to_upper_case),
    Method::new("toWellFormed", 0, unicode::to_well_formed),
    Method::new("valueOf", 0, |vm, args| this_primitive(vm, args, "valueOf")),
];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

pub fn install(vm: &mut Vm) {
    let constructor = Method::new("String", 1, construct).intrinsic(Intrinsic::StringConstructor);
    vm.define_class(Class::String, constructor, STATICS, METHODS);
    let prototype = vm.prototype(Class::String);
    vm.define_methods(prototype, html::METHODS);
    for (alias, name) in [("trimLeft", "trimStart"), ("trimRight", "trimEnd")] {
        vm.define_alias(prototype, alias, name);
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = match args.values.first() {
        Some(&value) => match value.as_symbol().filter(|_| !args.is_construct()) {
            Some(symbol) => crate::symbol::descriptive_string(vm, symbol)?,
            None => vm.to_string(value)?,
        },
        None => vm.empty_string(),
    };
    if !args.is_construct() {
        return Ok(string.value());
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::String)?;
    Ok(vm.new_wrapper(string.value(), prototype).value())
}

/// An index or a length of a string, which always fits an int32.
#[inline]
pub fn index_value(index: usize) -> Value {
    Value::int32(index as i32)
}

#[inline(always)]
fn this_string(vm: &mut Vm, args: Args, method: &str) -> JsResult<JsString> {
    #[cold]
    fn convert(vm: &mut Vm, this: Value, method: &str) -> JsResult<JsString> {
        require_coercible(vm, this, format_args!("String.prototype.{method}"))?;
        vm.to_string(this)
    }
    match args.this.as_string() {
        Some(string) => Ok(string),
        None => convert(vm, args.this, method),
    }
}

fn this_primitive(vm: &mut Vm, args: Args, method: &str) -> JsResult<Value> {
    let wrapped = args.this.as_object().and_then(JsObject::wrapped);
    let primitive = Some(wrapped.unwrap_or(args.this)).filter(|value| value.is_string());
    primitive.ok_or_else(|| {
        vm.type_error(format!(
            "String.prototype.{method} requires that 'this' be a String"
        ))
    })
}

/// A position in `0..=length`.
#[inline]
fn clamped(vm: &mut Vm, value: Value, length: usize, if_undefined: usize) -> JsResult<usize> {
    if value.is_undefined() {
        return Ok(if_undefined);
    }
    Ok(match value.as_int32() {
        Some(position) => position.max(0) as usize,
        None => vm.to_integer(value)? as usize,
    }
    .min(length))
}

fn from_char_code(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let &[code] = args.values {
        let unit = vm.to_int32(code)? as u16;
        return Ok(vm.string_from_unit(unit).value());
    }
    let mut text = StringBuilder::new();
    for &code in args.values {
        text.push_unit(vm.to_int32(code)? as u16);
    }
    Ok(text.finish(vm)?.value())
}

fn from_code_point(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut units = Vec::with_capacity(2 * args.len());
    for &value in args.values {
        let number = vm.to_number(value)?;
        let code = number as u32;
        if f64::from(code) != number || code > char::MAX.into() {
            let value = vm.describe(value);
            return Err(vm.range_error(format!("Invalid code point {value}")));
        }
        match code.checked_sub(0x1_0000) {
            Some(above) => units.extend([
                0xD800 | (above >> 10) as u16,
                0xDC00 | (above & 0x3FF) as u16,
            ]),
            None => units.push(code as u16),
        }
    }
    Ok(vm.string_from_units(Units::Wide(&units)).value())
}

fn raw(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (template, key) = (vm.to_object(args.get(0))?, vm.key("raw"));
    let pieces = template.get(vm, key)?;
    let (pieces, mut text) = (vm.to_object(pieces)?, vm.empty_string());
    let count = vm.length_of(pieces)?;
    for position in 0..count {
        let key = vm.integer_key(position);
        let piece = pieces.get(vm, key)?;
        let filler = args
            .values
            .get(position as usize + 1)
            .filter(|_| position + 1 < count);
        for &part in [&piece].into_iter().chain(filler) {
            let part = vm.to_string(part)?;
            text = text.concat(vm, part)?;
        }
    }
    Ok(text.value())
}

/// The units of `this`, and the first argument if it is an index into them.
#[inline]
fn indexed(vm: &mut Vm, args: Args, method: &str) -> JsResult<Option<(Units<'static>, usize)>> {
    let string = this_string(vm, args, method)?;
    let index = vm.to_integer(args.get(0))?;
    let is_inside = index >= 0.0 && index < string.len() as f64;
    Ok(is_inside.then(|| (string.units(vm), index as usize)))
}

fn char_at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok(match indexed(vm, args, "charAt")? {
        Some((units, index)) => vm.string_from_unit(units.at(index)).value(),
        None => vm.empty_string().value(),
    })
}

fn char_code_at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let found = indexed(vm, args, "charCodeAt")?;
    Ok(found.map_or(Value::NAN, |(units, index)| {
        Value::int32(units.at(index).into())
    }))
}

fn code_point(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let found = indexed(vm, args, "codePointAt")?;
    Ok(found.map_or(Value::UNDEFINED, |(units, index)| {
        code_point_at(units, index).into()
    }))
}

fn at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "at")?;
    let index = match args.get(0).as_int32() {
        Some(index) => index,
        None => vm.to_integer(args.get(0))? as i32,
    };
    let index = index + if index < 0 { string.len() as i32 } else { 0 };
    let Some(unit) = string.units(vm).get(index as usize) else {
        return Ok(Value::UNDEFINED);
    };
    Ok(vm.string_from_unit(unit).value())
}

fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut string = this_string(vm, args, "concat")?;
    for &value in args.values {
        let next = vm.to_string(value)?;
        string = string.concat(vm, next)?;
    }
    Ok(string.value())
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "slice")?;
    let length = string.len() as u64;
    let start = vm.to_relative_index(args.get(0), length, 0)? as usize;
    let end = vm.to_relative_index(args.get(1), length, length)? as usize;
    Ok(string.substring(vm, start, end.max(start)).value())
}

fn substring(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "substring")?;
    let from = clamped(vm, args.get(0), string.len(), 0)?;
    let to = clamped(vm, args.get(1), string.len(), string.len())?;
    Ok(string.substring(vm, from.min(to), from.max(to)).value())
}

fn substr(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "substr")?;
    let start = vm.to_relative_index(args.get(0), string.len() as u64, 0)? as usize;
    let rest = string.len() - start;
    let count = clamped(vm, args.get(1), rest, rest)?;
    Ok(string.substring(vm, start, start + count).value())
}

/// Trims both sides unless one is given.
#[inline(always)]
fn trim(vm: &mut Vm, args: Args, method: &str, only: Option<Side>) -> JsResult<Value> {
    let string = this_string(vm, args, method)?;
    let units = string.units(vm);
    let (mut start, mut end) = (0, units.len());
    while only != Some(Side::End) && start < end && is_white_space(units.at(start)) {
        start += 1;
    }
    while only != Some(Side::Start) && start < end && is_white_space(units.at(end - 1)) {
        end -= 1;
    }
    Ok(string.substring(vm, start, end).value())
}

/// Unless it is short, a rope of doublings, so that it takes no time until it is read.
fn repeated(vm: &mut Vm, mut piece: JsString, mut count: usize) -> JsResult<JsString> {
    if piece.len() == 1
        && let Units::Latin1(&[byte]) = piece.units(vm)
        && let Some(run) = [byte; 64].get(..count)
    {
        return Ok(vm.string_from_units(Units::Latin1(run)));
    }
    let mut result = vm.empty_string();
    loop {
        if count % 2 == 1 {
            result = result.concat(vm, piece)?;
        }
        count /= 2;
        if count == 0 {
            return Ok(result);
        }
        piece = piece.concat(vm, piece)?;
    }
}

fn repeat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args, "repeat")?;
    let count = vm.to_integer(args.get(0))?;
    if count < 0.0 || count.is_infinite() {
        return Err(vm.range_error(format!("Invalid count value: {}", format_number(count))));
    }
    Ok(repeated(vm, string, count as usize)?.value())
}

#[inline(always)]
fn pad(vm: &mut Vm, args: Args, method: &str, side: Side) -> JsResult<Value> {
    let string = this_string(vm, args, method)?;
    let missing = (vm.to_length(args.get(0))? as usize).saturating_sub(string.len());
    let filler = match args.get(1) {
        _ if missing == 0 => vm.empty_string(),
        Value::UNDEFINED => vm.string_from_unit(b' '.into()),
        filler => vm.to_string(filler)?,
    };
    if filler.is_empty() {
        return Ok(string.value());
    }
    let part = filler.substring(vm, 0, missing % filler.len());
    let padding = repeated(vm, filler, missing / filler.len())?.concat(vm, part)?;
    let padded = match side {
        Side::Start => padding.concat(vm, string),
        Side::End => string.concat(vm, padding),
    };
    Ok(padded?.value())
}
