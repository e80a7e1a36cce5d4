//! `Symbol.match`, `Symbol.search` and `Symbol.split`, and the steps that all such methods take on any object.
//!
//! Each has two ways: the specification's, through `exec` and `lastIndex`, and a direct one for an untouched `RegExp`.

use hotstep_runtime::{
    Args, Class, JsObject, JsResult, JsString, Original, PropertyKey, Value, ValueExt, Vm,
};

use super::matching::advance;
use super::replace::replace;
use super::search::{Search, State};
use super::{Flags, Hook, RegExp, this_object, this_regexp};
use crate::string::{index_value, split_limit};

/// `this` and the subject, as every one of these methods starts.
#[inline(always)]
pub fn operands(vm: &mut Vm, args: Args) -> JsResult<(JsObject, JsString)> {
    Ok((this_object(vm, args)?, vm.to_string(args.get(0))?))
}

/// One of the prototype's methods that a symbol names.
#[inline(always)]
pub fn method(vm: &mut Vm, args: Args, hook: Hook) -> JsResult<Value> {
    let ((object, subject), state) = (operands(vm, args)?, State::of(vm));
    run(vm, &state, hook, object, subject, args.get(1))
}

/// For the methods of strings: what the pattern's `hook` gives, if it is a regular expression with the original one.
#[inline(always)]
pub fn call_original(vm: &mut Vm, args: Args, hook: Hook) -> Option<JsResult<Value>> {
    let (subject, state) = (args.this.as_string()?, State::of(vm));
    let regexp = state.with_original(vm, args.get(0), hook)?;
    Some(run(vm, &state, hook, regexp.0, subject, args.get(1)))
}

#[inline(always)]
fn run(
    vm: &mut Vm,
    state: &State,
    hook: Hook,
    object: JsObject,
    subject: JsString,
    second: Value,
) -> JsResult<Value> {
    match hook {
        Hook::Match => match_(vm, state, object, subject),
        Hook::Replace => replace(vm, state, object, subject, second),
        Hook::Search => search(vm, state, object, subject),
        Hook::Split => split(vm, state, object, subject, second),
        Hook::Exec => unreachable!("no symbol names it"),
    }
}

/// <https://tc39.es/ecma262/#sec-isregexp>
pub fn is_regexp(vm: &mut Vm, value: Value) -> JsResult<bool> {
    let Some(object) = value.as_object() else {
        return Ok(false);
    };
    Ok(match object.get(vm, vm.symbols.match_)? {
        Value::UNDEFINED => RegExp::from_value(value).is_some(),
        matcher => matcher.to_boolean(),
    })
}

pub fn get_text(vm: &mut Vm, object: JsObject, key: PropertyKey) -> JsResult<JsString> {
    let value = object.get(vm, key)?;
    vm.to_string(value)
}

/// What `flags` says, as text and as far as that names any.
pub fn read_flags(vm: &mut Vm, object: JsObject) -> JsResult<(JsString, Flags)> {
    let letters = get_text(vm, object, vm.names.flags)?;
    Ok((letters, Flags::among(letters.units(vm).iter())))
}

pub fn read_last_index(vm: &mut Vm, object: JsObject) -> JsResult<u64> {
    let index = object.get(vm, vm.names.last_index)?;
    vm.to_length(index)
}

pub fn write_last_index(vm: &mut Vm, object: JsObject, index: u64) -> JsResult<()> {
    object.set(vm, vm.names.last_index, Value::number(index as f64))
}

/// What a script has put in the place of `exec`, or else the object as a `RegExp`.
#[inline(always)]
fn matcher(vm: &mut Vm, state: &State, object: JsObject) -> JsResult<Result<RegExp, Value>> {
    if let Some(regexp) = state.with_original(vm, object.value(), Hook::Exec) {
        return Ok(Ok(regexp));
    }
    let exec = object.get(vm, vm.names.exec)?;
    if exec.is_callable() && exec != vm.original(Original::RegExpExec) {
        return Ok(Err(exec));
    }
    this_regexp(vm, object.value(), "exec").map(Ok)
}

fn call_exec(
    vm: &mut Vm,
    exec: Value,
    object: JsObject,
    subject: JsString,
) -> JsResult<Option<JsObject>> {
    let result = vm.call(exec, object.value(), &[subject.value()])?;
    if !result.is_null() && !result.is_object() {
        let result = vm.describe(result);
        return Err(vm.type_error(format!("{result} is not an object or null")));
    }
    Ok(result.as_object())
}

/// <https://tc39.es/ecma262/#sec-regexpexec>
pub fn exec(vm: &mut Vm, object: JsObject, subject: JsString) -> JsResult<Option<JsObject>> {
    let state = State::of(vm);
    match matcher(vm, &state, object)? {
        Ok(regexp) => regexp.exec(vm, &state, subject),
        Err(exec) => call_exec(vm, exec, object, subject),
    }
}

/// The next of all matches, and its text. After an empty one, `lastIndex` moves on.
pub fn exec_globally(
    vm: &mut Vm,
    object: JsObject,
    subject: JsString,
    flags: Flags,
) -> JsResult<Option<(JsObject, JsString)>> {
    let Some(result) = exec(vm, object, subject)? else {
        return Ok(None);
    };
    let text = get_text(vm, result, PropertyKey::index(0))?;
    if text.is_empty() {
        let index = read_last_index(vm, object)?;
        let next = advance(subject.units(vm), index as usize, flags);
        write_last_index(vm, object, next as u64)?;
    }
    Ok(Some((result, text)))
}

pub fn test(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, subject) = operands(vm, args)?;
    let state = State::of(vm);
    Ok(match matcher(vm, &state, object)? {
        Ok(regexp) => regexp
            .next_match(vm, &state, subject, |_, _, _| ())?
            .is_some()
            .into(),
        Err(exec) => call_exec(vm, exec, object, subject)?.is_some().into(),
    })
}

fn match_(vm: &mut Vm, state: &State, object: JsObject, subject: JsString) -> JsResult<Value> {
    let untouched = state.untouched(vm, object);
    let flags = match untouched {
        Some(regexp) => regexp.flags(),
        None => read_flags(vm, object)?.1,
    };
    if !flags.has(Flags::GLOBAL) {
        let result = match untouched {
            Some(regexp) => regexp.exec(vm, state, subject)?,
            None => exec(vm, object, subject)?,
        };
        return Ok(result.map_or(Value::NULL, JsObject::value));
    }
    let mut texts = vm.list();
    if let Some(regexp) = untouched {
        regexp.for_each_match(vm, state, subject, |vm, _, range| {
            texts.push(subject.substring(vm, range.start, range.end).value());
            Ok(())
        })?;
    } else {
        write_last_index(vm, object, 0)?;
        while let Some((_, text)) = exec_globally(vm, object, subject, flags)? {
            texts.push(text.value());
        }
    }
    Ok(if texts.is_empty() {
        Value::NULL
    } else {
        vm.new_array(&texts).value()
    })
}

fn search(vm: &mut Vm, state: &State, object: JsObject, subject: JsString) -> JsResult<Value> {
    if let Some(regexp) = state.untouched(vm, object) {
        let found = regexp.search(vm, state, subject)?.find(vm, 0)?;
        return Ok(found.map_or(Value::int32(-1), |found| index_value(found.start)));
    }
    let key = vm.names.last_index;
    let before = object.get(vm, key)?;
    if !vm.same_value(before, Value::int32(0)) {
        write_last_index(vm, object, 0)?;
    }
    let result = exec(vm, object, subject)?;
    let after = object.get(vm, key)?;
    if !vm.same_value(before, after) {
        object.set(vm, key, before)?;
    }
    result.map_or(Ok(Value::int32(-1)), |result| {
        result.get(vm, vm.names.index)
    })
}

pub fn construct(
    vm: &mut Vm,
    constructor: JsObject,
    pattern: JsObject,
    letters: JsString,
) -> JsResult<JsObject> {
    let made = vm.construct(
        constructor.value(),
        &[pattern.value(), letters.value()],
        constructor.value(),
    )?;
    Ok(made.as_object().expect("a constructor makes an object"))
}

fn split(
    vm: &mut Vm,
    state: &State,
    object: JsObject,
    subject: JsString,
    limit: Value,
) -> JsResult<Value> {
    let species = vm.species_constructor(object, Class::RegExp)?;
    if Some(species) == vm.constructor(Class::RegExp)
        && !limit.is_object()
        && let Some(regexp) = state.untouched(vm, object)
    {
        let limit = split_limit(vm, limit)?;
        return regexp.split(vm, state, subject, limit);
    }
    let (mut letters, flags) = read_flags(vm, object)?;
    if !flags.has(Flags::STICKY) {
        let sticky = vm.string("y");
        letters = letters.concat(vm, sticky)?;
    }
    let splitter = construct(vm, species, object, letters)?;
    let (limit, mut pieces) = (split_limit(vm, limit)?, vm.list());
    if limit == 0 || subject.is_empty() && exec(vm, splitter, subject)?.is_some() {
        return Ok(vm.new_array(&[]).value());
    }
    let (mut start, mut at) = (0, 0);
    while at < subject.len() && pieces.len() < limit {
        write_last_index(vm, splitter, at as u64)?;
        if let Some(result) = exec(vm, splitter, subject)?
            && let end = (read_last_index(vm, splitter)? as usize).min(subject.len())
            && end != start
        {
            pieces.push(subject.substring(vm, start, at).value());
            (start, at) = (end, end);
            let room = limit - pieces.len();
            let count = if room > 0 { vm.length_of(result)? } else { 0 };
            for group in (1..count).take(room) {
                pieces.push(result.get_index(vm, group as u32)?);
            }
        } else {
            at = advance(subject.units(vm), at, flags);
        }
    }
    pieces.push(subject.substring(vm, start, subject.len()).value());
    pieces.truncate(limit);
    Ok(vm.new_array(&pieces).value())
}

impl RegExp {
    /// Searches, where the specification tries each position in turn.
    fn split(self, vm: &mut Vm, state: &State, subject: JsString, limit: usize) -> JsResult<Value> {
        let (mut pieces, length, flags) = (
            vm.list(),
            subject.len(),
            self.flags().without(Flags::STICKY),
        );
        let search = Search::new(vm, state, (self.source(), flags), subject)?;
        if length == 0 && search.find(vm, 0)?.is_some() {
            return Ok(vm.new_array(&[]).value());
        }
        let (mut start, mut from) = (0, 0);
        while from < length
            && pieces.len() < limit
            && let Some(range) = search.find(vm, from)?.filter(|range| range.start < length)
        {
            if range.end == start {
                from = advance(subject.units(vm), from, flags);
                continue;
            }
            pieces.push(subject.substring(vm, start, range.start).value());
            search.with_match(vm, |vm, found| {
                pieces.extend(
                    (1..found.group_count()).map(|group| found.group_value(vm, subject, group)),
                )
            });
            (start, from) = (range.end, range.end);
        }
        pieces.push(subject.substring(vm, start, length).value());
        pieces.truncate(limit);
        Ok(vm.new_array(&pieces).value())
    }
}
