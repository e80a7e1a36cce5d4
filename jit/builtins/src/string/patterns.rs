//! The methods that take a pattern. An object does the work itself, by its symbol's method; a string is looked for.

use hotstep_runtime::{Args, JsResult, PropertyKey, Value, ValueExt, Vm};

use super::search::find;
use crate::object::require_coercible;
use crate::regexp::{Bounds, Flags, Hook, Match, RegExp, Replacing, call_original, is_regexp};

/// What the pattern's own method gives, if it has one. That gets `this`, and the second argument if `has_second`.
fn delegate(
    vm: &mut Vm,
    args: Args,
    symbol: PropertyKey,
    has_second: bool,
) -> JsResult<Option<Value>> {
    require_this(vm, args)?;
    let pattern = args.get(0);
    if !pattern.is_object() {
        return Ok(None);
    }
    let values = &[args.this, args.get(1)][..1 + usize::from(has_second)];
    let method = vm.get_method(pattern, symbol)?;
    method
        .map(|method| vm.call(method.value(), pattern, values))
        .transpose()
}

#[inline]
fn require_this(vm: &mut Vm, args: Args) -> JsResult<()> {
    let method = &args.callee.template().name;
    require_coercible(vm, args.this, format_args!("String.prototype.{method}"))
}

/// For the methods that find all matches.
fn require_global(vm: &mut Vm, args: Args) -> JsResult<()> {
    require_this(vm, args)?;
    if !is_regexp(vm, args.get(0))? {
        return Ok(());
    }
    let (method, flags) = (
        &args.callee.template().name,
        vm.get_property(args.get(0), vm.names.flags)?,
    );
    if flags.is_nullish() {
        return Err(vm.type_error(format!(
            "The .flags property of the argument to String.prototype.{method} cannot be null or undefined"
        )));
    }
    if !Flags::among(vm.to_string(flags)?.units(vm).iter()).has(Flags::GLOBAL) {
        return Err(vm.type_error(format!(
            "String.prototype.{method} called with a non-global RegExp argument"
        )));
    }
    Ok(())
}

/// The same, with a short cut for a regular expression that has the original method.
#[inline(always)]
fn delegate_to(vm: &mut Vm, args: Args, hook: Hook, has_second: bool) -> JsResult<Option<Value>> {
    if args.this.is_string() && !args.get(0).is_object() {
        return Ok(None);
    }
    match call_original(vm, args, hook) {
        Some(result) => result.map(Some),
        None => delegate(vm, args, hook.key(vm), has_second),
    }
}

/// A pattern without the method becomes a regular expression with `flags`.
fn by_regexp(vm: &mut Vm, args: Args, symbol: PropertyKey, flags: Flags) -> JsResult<Value> {
    if let Some(result) = delegate(vm, args, symbol, false)? {
        return Ok(result);
    }
    let subject = vm.to_string(args.this)?;
    let regexp = RegExp::create(vm, args.get(0), flags)?;
    let method = regexp.get(vm, symbol)?;
    vm.call(method, regexp.value(), &[subject.value()])
}

pub fn search(vm: &mut Vm, args: Args) -> JsResult<Value> {
    call_original(vm, args, Hook::Search)
        .unwrap_or_else(|| by_regexp(vm, args, vm.symbols.search, Flags::default()))
}

pub fn match_(vm: &mut Vm, args: Args) -> JsResult<Value> {
    call_original(vm, args, Hook::Match)
        .unwrap_or_else(|| by_regexp(vm, args, vm.symbols.match_, Flags::default()))
}

pub fn match_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_global(vm, args)?;
    by_regexp(vm, args, vm.symbols.match_all, Flags::GLOBAL)
}

pub fn replace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    replace_up_to(vm, args, 1)
}

pub fn replace_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_global(vm, args)?;
    replace_up_to(vm, args, usize::MAX)
}

#[inline(always)]
fn replace_up_to(vm: &mut Vm, args: Args, count: usize) -> JsResult<Value> {
    if let Some(result) = delegate_to(vm, args, Hook::Replace, true)? {
        return Ok(result);
    }
    let (subject, needle) = (vm.to_string(args.this)?, vm.to_string(args.get(0))?);
    let replacer = Replacing::replacer(vm, args.get(1))?;
    let (mut replacing, mut from) = (Replacing::new(vm, subject, replacer), 0);
    for _ in 0..count {
        let Some(start) = find(subject.units(vm), needle.units(vm), from) else {
            break;
        };
        let whole = Bounds::new(Some(start..start + needle.len()));
        replacing.replace_next(vm, Match::plain(&whole))?;
        from = start + needle.len().max(1);
    }
    replacing.finish(vm)
}

pub fn split_limit(vm: &mut Vm, limit: Value) -> JsResult<usize> {
    Ok(if limit.is_undefined() {
        u32::MAX
    } else {
        vm.to_uint32(limit)?
    } as usize)
}

pub fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(result) = delegate_to(vm, args, Hook::Split, true)? {
        return Ok(result);
    }
    let (subject, limit) = (vm.to_string(args.this)?, split_limit(vm, args.get(1))?);
    let separator = vm.to_string(args.get(0))?.units(vm);
    let (units, mut pieces, mut start) = (subject.units(vm), vm.list(), 0);
    if separator.is_empty() {
        pieces.extend(
            units
                .iter()
                .take(limit)
                .map(|unit| vm.string_from_unit(unit).value()),
        );
        return Ok(vm.new_array(&pieces).value());
    }
    while pieces.len() < limit {
        let end = find(units, separator, start).filter(|_| !args.get(0).is_undefined());
        pieces.push(
            subject
                .substring(vm, start, end.unwrap_or(units.len()))
                .value(),
        );
        let Some(end) = end else { break };
        start = end + separator.len();
    }
    Ok(vm.new_array(&pieces).value())
}
