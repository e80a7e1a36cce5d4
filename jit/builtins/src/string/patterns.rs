//! The methods that take a regular expression or a string to look for. Only `match` ever makes a match's array.

use hotstep_runtime::{
    Args, JsObject, JsResult, JsString, StringBuilder, Units, Value, ValueExt, Vm,
};

use super::search::find;
use super::{index_value, this_string};
use crate::regexp::{Flags, Match, RegExp};

fn to_regexp(vm: &mut Vm, value: Value) -> JsResult<RegExp> {
    RegExp::from_value(value).map_or_else(|| RegExp::create(vm, value), Ok)
}

pub fn search(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subject = this_string(vm, args, "search")?;
    let regexp = to_regexp(vm, args.get(0))?;
    let found = regexp.find(vm, subject, 0)?;
    Ok(found.map_or(Value::int32(-1), |found| index_value(found.start())))
}

pub fn match_(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subject = this_string(vm, args, "match")?;
    let regexp = to_regexp(vm, args.get(0))?;
    if !regexp.flags().has(Flags::GLOBAL) {
        return regexp.exec(vm, subject);
    }
    let mut texts = vm.list();
    regexp.for_each_match(vm, subject, |vm, found| {
        texts.push(found.group_value(vm, subject, 0));
    })?;
    Ok(if texts.is_empty() {
        Value::NULL
    } else {
        vm.new_array(&texts).value()
    })
}

#[derive(Clone, Copy)]
enum Pattern {
    RegExp(RegExp),
    Text(JsString),
}

impl Pattern {
    fn of(vm: &mut Vm, value: Value) -> JsResult<Pattern> {
        match RegExp::from_value(value) {
            Some(regexp) => Ok(Pattern::RegExp(regexp)),
            None => vm.to_string(value).map(Pattern::Text),
        }
    }

    /// Every match of a global regular expression, or of a text if `all`; else the first.
    fn matches(self, vm: &mut Vm, subject: JsString, all: bool) -> JsResult<Vec<Match>> {
        let mut matches = Vec::new();
        match self {
            Pattern::RegExp(regexp) if regexp.flags().has(Flags::GLOBAL) => {
                regexp.for_each_match(vm, subject, |_, found| matches.push(found))?;
            }
            Pattern::RegExp(regexp) => matches.extend(regexp.next_match(vm, subject)?),
            Pattern::Text(text) => {
                let (units, text, mut from) = (subject.units(vm), text.units(vm), 0);
                while (all || from == 0)
                    && let Some(start) = find(units, text, from)
                {
                    matches.push(Match::plain(start..start + text.len()));
                    from = start + text.len().max(1);
                }
            }
        }
        Ok(matches)
    }
}

pub fn replace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subject = this_string(vm, args, "replace")?;
    replace_matches(vm, subject, args, false)
}

pub fn replace_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subject = this_string(vm, args, "replaceAll")?;
    if RegExp::from_value(args.get(0)).is_some_and(|regexp| !regexp.flags().has(Flags::GLOBAL)) {
        return Err(vm.type_error("replaceAll must be called with a global RegExp"));
    }
    replace_matches(vm, subject, args, true)
}

fn replace_matches(vm: &mut Vm, subject: JsString, args: Args, all: bool) -> JsResult<Value> {
    let (pattern, replacer) = (Pattern::of(vm, args.get(0))?, args.get(1));
    let template = (!replacer.is_callable())
        .then(|| vm.to_string(replacer))
        .transpose()?;
    let matches = pattern.matches(vm, subject, all)?;
    if matches.is_empty() {
        return Ok(subject.value());
    }
    let (units, mut text, mut copied) = (subject.units(vm), StringBuilder::new(), 0);
    for found in &matches {
        text.push_units(units.slice(copied..found.start()));
        copied = found.end();
        if let Some(template) = template {
            expand(&mut text, template.units(vm), units, found);
            continue;
        }
        let replacement = call_replacer(vm, replacer, subject, found)?;
        text.push_string(vm, replacement);
    }
    text.push_units(units.slice(copied..units.len()));
    Ok(text.finish(vm)?.value())
}

fn call_replacer(
    vm: &mut Vm,
    replacer: Value,
    subject: JsString,
    found: &Match,
) -> JsResult<JsString> {
    let mut values = vm.list();
    values.extend((0..found.group_count()).map(|group| found.group_value(vm, subject, group)));
    values.extend([index_value(found.start()), subject.value()]);
    values.extend(found.groups_object(vm, subject).map(JsObject::value));
    let replacement = vm.call(replacer, Value::UNDEFINED, &values)?;
    vm.to_string(replacement)
}

/// <https://tc39.es/ecma262/#sec-getsubstitution>
fn expand(text: &mut StringBuilder, template: Units, subject: Units, found: &Match) {
    let byte = |at| template.get(at).and_then(|unit| u8::try_from(unit).ok());
    let digit = |at| {
        byte(at)
            .filter(u8::is_ascii_digit)
            .map(|digit| usize::from(digit - b'0'))
    };
    let is_group = |group: &usize| (1..found.group_count()).contains(group);
    let mut copied = 0;
    while let Some(at) = find(template, Units::Latin1(b"$"), copied) {
        text.push_units(template.slice(copied..at));
        let two_digits = digit(at + 1)
            .zip(digit(at + 2))
            .map(|(tens, ones)| 10 * tens + ones);
        let (range, length) = if let Some(group) = two_digits.filter(is_group) {
            (found.group(group), 3)
        } else if let Some(group) = digit(at + 1).filter(is_group) {
            (found.group(group), 2)
        } else if byte(at + 1) == Some(b'<')
            && found.has_named_groups()
            && let Some(end) = find(template, Units::Latin1(b">"), at)
        {
            let name = template.slice(at + 2..end).to_string_lossy();
            (found.named_group(&name), end + 1 - at)
        } else {
            match byte(at + 1) {
                Some(b'&') => (found.group(0), 2),
                Some(b'`') => (Some(0..found.start()), 2),
                Some(b'\'') => (Some(found.end()..subject.len()), 2),
                next => {
                    text.push_unit(b'$'.into());
                    (None, 1 + usize::from(next == Some(b'$')))
                }
            }
        };
        text.push_units(subject.slice(range.unwrap_or_default()));
        copied = at + length;
    }
    text.push_units(template.slice(copied..template.len()));
}

pub fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subject = this_string(vm, args, "split")?;
    let limit = match args.get(1) {
        Value::UNDEFINED => u32::MAX,
        limit => vm.to_uint32(limit)?,
    } as usize;
    let pattern = Pattern::of(vm, args.get(0))?;
    let units = subject.units(vm);
    let next_separator = |vm: &mut Vm, from| match pattern {
        _ if args.get(0).is_undefined() => Ok(None),
        Pattern::RegExp(regexp) => regexp.search(vm, subject, from),
        Pattern::Text(text) => {
            let start = find(units, text.units(vm), from);
            Ok(start.map(|start| Match::plain(start..start + text.len())))
        }
    };
    let mut pieces = vm.list();
    if subject.is_empty() && next_separator(vm, 0)?.is_some() {
        return Ok(vm.new_array(&[]).value());
    }
    let (mut start, mut from) = (0, 0);
    while from < units.len()
        && pieces.len() < limit
        && let Some(found) = next_separator(vm, from)?.filter(|found| found.start() < units.len())
    {
        if found.end() == start {
            from = match pattern {
                Pattern::RegExp(regexp) => regexp.advance(units, from),
                Pattern::Text(_) => from + 1,
            };
            continue;
        }
        pieces.push(subject.substring(vm, start, found.start()).value());
        pieces.extend((1..found.group_count()).map(|group| found.group_value(vm, subject, group)));
        (start, from) = (found.end(), found.end());
    }
    pieces.push(subject.substring(vm, start, units.len()).value());
    pieces.truncate(limit);
    Ok(vm.new_array(&pieces).value())
}
