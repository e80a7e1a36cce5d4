//! The legacy properties of the constructor, which show the last match.

use std::ops::Range;

use hotstep_runtime::{Args, Class, JsResult, Method, Value, Vm};

use super::result::Bounds;
use super::search::{INPUT, SUBJECT, State};

pub const STATICS: &[Method] = &[
    Method::accessor("input", input, set_input),
    Method::accessor("$_", input, set_input),
    Method::getter("lastMatch", group::<0>),
    Method::getter("$&", group::<0>),
    Method::getter("lastParen", last_paren),
    Method::getter("$+", last_paren),
    Method::getter("leftContext", left_context),
    Method::getter("$`", left_context),
    Method::getter("rightContext", right_context),
    Method::getter("$'", right_context),
    Method::getter("$1", group::<1>),
    Method::getter("$2", group::<2>),
    Method::getter("$3", group::<3>),
    Method::getter("$4", group::<4>),
    Method::getter("$5", group::<5>),
    Method::getter("$6", group::<6>),
    Method::getter("$7", group::<7>),
    Method::getter("$8", group::<8>),
    Method::getter("$9", group::<9>),
];

/// A subclass does not inherit the legacy properties.
fn require_constructor(vm: &mut Vm, args: Args) -> JsResult<()> {
    if args.this == vm.class_constructor(Class::RegExp).value() {
        return Ok(());
    }
    Err(vm.type_error("The legacy properties of RegExp can be used only on RegExp itself"))
}

fn input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_constructor(vm, args)?;
    Ok(State::of(vm).last(vm).borrow().strings[INPUT].value())
}

fn set_input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_constructor(vm, args)?;
    let input = vm.to_string(args.get(0))?;
    State::of(vm).last(vm).borrow_mut().strings[INPUT] = input;
    Ok(Value::UNDEFINED)
}

/// Picks a part of the last subject, given the groups and the subject's length.
type Select = fn(&[Bounds], usize) -> Option<Range<usize>>;

fn last_text(vm: &mut Vm, args: Args, select: Select) -> JsResult<Value> {
    require_constructor(vm, args)?;
    let state = State::of(vm);
    let last = state.last(vm).borrow();
    let subject = last.strings[SUBJECT];
    let range = select(&last.groups, subject.len()).unwrap_or_default();
    Ok(subject.substring(vm, range.start, range.end).value())
}

fn group<const INDEX: usize>(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| groups.get(INDEX)?.range())
}

fn last_paren(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| groups.get(1..)?.last()?.range())
}

fn left_context(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| {
        Some(0..groups.first()?.range()?.start)
    })
}

fn right_context(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, length| {
        Some(groups.first()?.range()?.end..length)
    })
}
