//! Finding one string in another.

use hotstep_runtime::{Args, JsResult, JsString, Units, Value, Vm};

use super::{clamped, index_value, this_string};
use crate::regexp::is_regexp;

fn occurs_at(text: Units, needle: Units, at: usize) -> bool {
    let end = at + needle.len();
    end <= text.len() && text.slice(at..end) == needle
}

/// The first occurrence at or after `start`.
pub fn find(text: Units, needle: Units, start: usize) -> Option<usize> {
    let last = text
        .len()
        .checked_sub(needle.len())
        .filter(|&last| start <= last)?;
    let offset = match (text.slice(start..text.len()), needle) {
        (Units::Latin1(rest), Units::Latin1(&[byte])) => memchr::memchr(byte, rest),
        (Units::Latin1(rest), Units::Latin1(needle)) => memchr::memmem::find(rest, needle),
        _ if needle.is_empty() => Some(0),
        _ => {
            (start..=last).position(|at| text.at(at) == needle.at(0) && occurs_at(text, needle, at))
        }
    };
    Some(start + offset?)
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
    found_at((0..=last).rfind(|&at| occurs_at(text, needle, at)))
}

/// `this` and the first argument, for the methods that refuse a regular expression.
fn text_and_needle(vm: &mut Vm, args: Args, method: &str) -> JsResult<(JsString, JsString)> {
    let text = this_string(vm, args, method)?;
    if is_regexp(vm, args.get(0))? {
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
