//! Finding one string in another.

use hotstep_runtime::{Args, JsResult, JsString, Units, Value, ValueExt, Vm};

use super::{clamped, index_value, this_string};
use crate::regexp::is_regexp;

const MAX_MISSES: usize = 4;
/// Below this length `memchr` uses no vectors, and only its call would be left.
const SHORT: usize = 16;

#[inline]
fn occurs_at(text: Units, needle: Units, at: usize) -> bool {
    let end = at + needle.len();
    // Most differ at once, which needs no call of `memcmp`.
    end <= text.len()
        && needle.get(0).is_none_or(|first| first == text.at(at))
        && (needle.len() == 1 || text.slice(at..end) == needle)
}

/// In blocks, each of which is tested without a branch, so that the compiler uses vectors.
fn find_wide_unit(text: &[u16], wanted: u16) -> Option<usize> {
    const BLOCK: usize = 32;
    let lacks_it = |block: &&[u16; BLOCK]| {
        block
            .iter()
            .fold(true, |lacks, &unit| lacks & (unit != wanted))
    };
    let start = BLOCK * text.as_chunks().0.iter().take_while(lacks_it).count();
    Some(start + text[start..].iter().position(|&unit| unit == wanted)?)
}

#[inline]
fn find_unit(text: Units, wanted: u16) -> Option<usize> {
    match text {
        Units::Latin1(bytes) if bytes.len() < SHORT => {
            bytes.iter().position(|&byte| u16::from(byte) == wanted)
        }
        Units::Latin1(bytes) => memchr::memchr(wanted.try_into().ok()?, bytes),
        Units::Wide(units) => find_wide_unit(units, wanted),
    }
}

/// The first occurrence at or after `start`.
pub fn find(text: Units, needle: Units, start: usize) -> Option<usize> {
    let last = text
        .len()
        .checked_sub(needle.len())
        .filter(|&last| start <= last)?;
    let Some(first) = needle.get(0) else {
        return Some(start);
    };
    // A search that takes some setting up pays only once the first unit has proved common.
    let (mut at, mut misses) = (start, 0);
    loop {
        if let (MAX_MISSES, Units::Latin1(text), Units::Latin1(needle)) = (misses, text, needle) {
            return Some(at + memchr::memmem::find(&text[at..], needle)?);
        }
        at += find_unit(text.slice(at..last + 1), first)?;
        if occurs_at(text, needle, at) {
            return Some(at);
        }
        (at, misses) = (at + 1, misses + 1);
    }
}

/// The last occurrence at or before `last`.
fn find_last(text: Units, needle: Units, last: usize) -> Option<usize> {
    let last = last.min(text.len().checked_sub(needle.len())?);
    match (text.slice(0..last + needle.len()), needle) {
        (Units::Latin1(text), Units::Latin1(needle @ [first, ..])) => {
            memchr::memrchr_iter(*first, &text[..=last]).find(|&at| text[at..].starts_with(needle))
        }
        _ => (0..=last).rfind(|&at| occurs_at(text, needle, at)),
    }
}

fn found_at(index: Option<usize>) -> JsResult<Value> {
    Ok(index.map_or(Value::int32(-1), index_value))
}

pub fn index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, needle) = (
        this_string(vm, args, "indexOf")?,
        vm.to_string(args.get(0))?,
    );
    let start = clamped(vm, args.get(1), text.len(), 0)?;
    found_at(find(text.units(vm), needle.units(vm), start))
}

pub fn last_index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, needle) = (
        this_string(vm, args, "lastIndexOf")?,
        vm.to_string(args.get(0))?,
    );
    // `min` makes NaN the end.
    let last = vm.to_number(args.get(1))?.min(text.len() as f64) as usize;
    let (text, needle) = (text.units(vm), needle.units(vm));
    found_at(find_last(text, needle, last))
}

/// `this` and the first argument, for the methods that refuse a regular expression.
#[inline(always)]
fn text_and_needle(vm: &mut Vm, args: Args, method: &str) -> JsResult<(JsString, JsString)> {
    let text = this_string(vm, args, method)?;
    if args.get(0).is_object() && is_regexp(vm, args.get(0))? {
        return Err(vm.type_error(format!(
            "First argument to String.prototype.{method} must not be a regular expression"
        )));
    }
    Ok((text, vm.to_string(args.get(0))?))
}

pub fn includes(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, needle) = text_and_needle(vm, args, "includes")?;
    let start = clamped(vm, args.get(1), text.len(), 0)?;
    Ok(find(text.units(vm), needle.units(vm), start)
        .is_some()
        .into())
}

pub fn starts_with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, needle) = text_and_needle(vm, args, "startsWith")?;
    let start = clamped(vm, args.get(1), text.len(), 0)?;
    Ok(occurs_at(text.units(vm), needle.units(vm), start).into())
}

pub fn ends_with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (text, needle) = text_and_needle(vm, args, "endsWith")?;
    let end = clamped(vm, args.get(1), text.len(), text.len())?;
    let start = end.checked_sub(needle.len());
    Ok(start
        .is_some_and(|start| occurs_at(text.units(vm), needle.units(vm), start))
        .into())
}
