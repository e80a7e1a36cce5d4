//! The iterator of a string, which yields its code points.

use hotstep_layout::Intrinsic;
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, JsString, Lazy, Method, Original, Value, ValueExt, Vm,
};

use super::model::{Model, slot};
use crate::object::require_coercible;

const MODEL: Model = Model {
    class: Class::StringIterator,
    tag: "String Iterator",
    original: Original::StringIteratorModel,
    slots: &["$iteratedText", "$nextUnit"],
    next: include_str!("js/string.js"),
};

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::StringIterator]);

pub const STRING_METHODS: &[Method] = &[Method::new("[Symbol.iterator]", 0, create)];

/// Each takes a string and an index within it.
const PRIVATES: &[Method] = &[
    Method::new("$unitAt", 1, |vm, args| {
        let (text, index) = state(args.this, args.get(0));
        Ok(Value::int32(text.units(vm).at(index).into()))
    })
    .intrinsic(Intrinsic::StringCharCodeAt),
    Method::new("$characterAt", 2, |vm, args| {
        let (text, index) = state(args.get(0), args.get(1));
        Ok(character_at(vm, text, index).value())
    }),
];

fn install(vm: &mut Vm) {
    vm.define_lazy_privates(PRIVATES);
    MODEL.install(vm, Some(step));
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_coercible(
        vm,
        args.this,
        format_args!("String.prototype[Symbol.iterator]"),
    )?;
    let text = vm.to_string(args.this)?;
    Ok(MODEL.instantiate(vm, &[text.value(), Value::int32(0)]))
}

#[inline]
fn state(text: Value, index: Value) -> (JsString, usize) {
    let state = text.as_string().zip(index.as_exact_int32());
    let (text, index) = state.expect("the iterator has a string and an index");
    (text, index as usize)
}

/// One unit, or a surrogate pair.
#[inline(always)]
fn character_at(vm: &mut Vm, text: JsString, index: usize) -> JsString {
    let units = text.units(vm);
    match units.at(index) {
        0xD800..0xDC00 if matches!(units.get(index + 1), Some(0xDC00..0xE000)) => {
            vm.string_from_units(units.slice(index..index + 2))
        }
        unit => vm.string_from_unit(unit),
    }
}

fn step(vm: &mut Vm, iterator: JsObject) -> JsResult<Option<Value>> {
    let (text, index) = state(iterator.read_slot(slot(0)), iterator.read_slot(slot(1)));
    if index == text.len() {
        return Ok(None);
    }
    let character = character_at(vm, text, index);
    iterator.write_slot(vm, slot(1), Value::int32((index + character.len()) as i32));
    Ok(Some(character.value()))
}
