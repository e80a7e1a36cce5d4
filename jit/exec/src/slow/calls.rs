//! Calls that miss their cache, `new`, `arguments`, and `throw`.

use hotstep_bytecode::{ErrorClass, Op};
use hotstep_feedback::{Seen, Site};
use hotstep_layout::Value;
use hotstep_runtime::{Class, JsResult, Throw, ValueExt, Vm};

use super::operators::type_of_value;
use super::{operands, owner};
use crate::Jit;
use crate::stack_text::callee_span;

pub fn call_miss(vm: &mut Vm, site: &Site, callee: Value, arguments: &[Value]) -> JsResult<()> {
    let Some(function) = callee.as_function() else {
        return Err(wrong_callee(vm, site, "a function"));
    };
    let (jit, template) = (Jit::of(vm), function.template());
    match site.target.get().as_function() {
        None => site.target.set(jit.root(callee)),
        Some(first) if std::ptr::eq(first.template(), template) => site.note(Seen::MANY_CLOSURES),
        Some(first) => {
            jit.report_callees(site, [&first.template().name, &template.name]);
            site.note(Seen::MEGAMORPHIC);
        }
    }
    if let Some(intrinsic) = template.intrinsic {
        arguments
            .iter()
            .take(2)
            .enumerate()
            .for_each(|(index, &value)| site.note_type(index, type_of_value(value)));
        if let Some(entry) = jit.stubs().intrinsic_entry(intrinsic) {
            template.entry.set(entry);
        }
    }
    Ok(())
}

pub fn create_receiver(
    vm: &mut Vm,
    site: &Site,
    callee: Value,
    new_target: Value,
) -> JsResult<Value> {
    match callee
        .as_function()
        .filter(|callee| callee.is_constructor())
    {
        Some(callee) if callee.template().takes_receiver() => Ok(vm
            .create_this(new_target.as_object().expect("it is a constructor"))?
            .value()),
        Some(_) => Ok(Value::UNDEFINED),
        None if matches!(site.op, Op::Construct(_)) => {
            // That is the parent of a class that extends `null`.
            let described = match callee == vm.prototype(Class::Function).value() {
                true => "null".to_owned(),
                false => vm.describe(callee),
            };
            let name = match &*owner(vm, site).bytecode.header.name {
                "" => "anonymous class".to_owned(),
                name => name.to_owned(),
            };
            Err(vm.type_error(format!(
                "Super constructor {described} of {name} is not a constructor"
            )))
        }
        None => Err(wrong_callee(vm, site, "a constructor")),
    }
}

/// The error names the callee as the script does.
fn wrong_callee(vm: &mut Vm, site: &Site, expected: &str) -> Throw {
    const LONGEST: usize = 100;
    site.note(Seen::GENERIC);
    let function = Jit::of(vm).function(site.owner);
    let text = function
        .script()
        .source
        .slice(callee_span(function.prepared(), site.offset));
    let text = if text.len() > LONGEST || text.contains('\n') {
        "(intermediate value)"
    } else {
        text
    };
    vm.type_error(format!("{text} is not {expected}"))
}

pub fn create_arguments(vm: &mut Vm, callee: Value, values: &[Value]) -> Value {
    let callee = callee
        .as_function()
        .filter(|callee| !callee.template().is_strict);
    vm.new_arguments(callee, values).value()
}

pub fn throw(vm: &mut Vm, _: &Site, exception: Value) -> JsResult<()> {
    Err(vm.throw(exception))
}

pub fn throw_error(vm: &mut Vm, site: &Site) -> JsResult<()> {
    operands!(site, Op::ThrowError(class, message));
    let class = match class {
        ErrorClass::Type => Class::TypeError,
        ErrorClass::Reference => Class::ReferenceError,
        ErrorClass::Syntax => Class::SyntaxError,
    };
    let message = owner(vm, site).constants[message.0 as usize]
        .as_string()
        .expect("a message is a string");
    Err(vm.throw_error(class, message.to_string()))
}
