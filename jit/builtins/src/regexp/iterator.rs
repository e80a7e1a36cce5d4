//! `Symbol.matchAll`, and the iterator that it makes.

use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsObject, JsResult, Lazy, Method, Value, ValueExt, Vm};

use super::protocol::{
    construct, exec, exec_globally, operands, read_flags, read_last_index, write_last_index,
};
use super::{Flags, flags_from, flags_value};

/// The iterator's fields. Once it is done, it has no matcher.
const MATCHER: u32 = 0;
const SUBJECT: u32 = 1;
const FLAGS: u32 = 2;

pub const LAZY: Lazy = Lazy::new(install).classes(&[Class::RegExpStringIterator]);

fn install(vm: &mut Vm) {
    let prototype = vm.prototype(Class::RegExpStringIterator);
    vm.define_methods(prototype, &[Method::new("next", 0, next)]);
    vm.define_tag(prototype, "RegExp String Iterator");
}

pub fn match_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, subject) = operands(vm, args)?;
    let species = vm.species_constructor(object, Class::RegExp)?;
    let (letters, flags) = read_flags(vm, object)?;
    let matcher = construct(vm, species, object, letters)?;
    let index = read_last_index(vm, object)?;
    write_last_index(vm, matcher, index)?;
    let prototype = vm.class_prototype(Class::RegExpStringIterator);
    let iterator = vm.new_object_of(CellKind::RegExpStringIterator, Some(prototype));
    iterator.set_field(vm, MATCHER, matcher.value());
    iterator.set_field(vm, SUBJECT, subject.value());
    iterator.set_field(vm, FLAGS, flags_value(flags));
    Ok(iterator.value())
}

fn next(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(iterator) = args.this.as_kind(CellKind::RegExpStringIterator) else {
        let this = vm.describe(args.this);
        return Err(vm.type_error(format!(
            "%RegExpStringIterator%.prototype.next method called on incompatible receiver {this}"
        )));
    };
    let Some(matcher) = iterator.field(MATCHER).as_object() else {
        return Ok(vm.iterator_result(Value::UNDEFINED, true));
    };
    let subject = iterator
        .field(SUBJECT)
        .as_string()
        .expect("it has a subject");
    let flags = flags_from(iterator.field(FLAGS));
    let result = match flags.has(Flags::GLOBAL) {
        true => exec_globally(vm, matcher, subject, flags)?.map(|(result, _)| result),
        false => exec(vm, matcher, subject)?,
    };
    if result.is_none() || !flags.has(Flags::GLOBAL) {
        iterator.set_field(vm, MATCHER, Value::UNDEFINED);
    }
    Ok(vm.iterator_result(
        result.map_or(Value::UNDEFINED, JsObject::value),
        result.is_none(),
    ))
}
