//! `Object.prototype.toString`, with which many libraries tell types apart.

use std::cell::OnceCell;

use hotstep_layout::CellKind;
use hotstep_runtime::{JsResult, StringBuilder, Value, ValueExt, Vm};

/// What a value is without a `Symbol.toStringTag`.
#[derive(Clone, Copy, Debug)]
enum Tag {
    Undefined,
    Null,
    Boolean,
    Number,
    String,
    Object,
    Array,
    Arguments,
    Function,
    Error,
    Date,
    RegExp,
}

/// By tag. They are pinned atoms, because a result is nearly always compared with a literal.
#[derive(Default)]
struct Results([OnceCell<Value>; Tag::RegExp as usize + 1]);

pub fn to_string(vm: &mut Vm, value: Value) -> JsResult<Value> {
    let tag = if vm.is_array(value)? {
        Tag::Array
    } else {
        builtin_tag(value)
    };
    if let Some(holder) = value.as_object().or_else(|| vm.primitive_prototype(value))
        // A primitive is boxed only if something could see the box.
        && (value.is_object() || holder.may_have(vm, vm.symbols.to_string_tag))
        && let Some(tag) = vm.to_object(value)?.get(vm, vm.symbols.to_string_tag)?.as_string()
    {
        let mut text = StringBuilder::new();
        text.push_str("[object ");
        text.push_string(vm, tag);
        text.push_str("]");
        return Ok(text.finish(vm)?.value());
    }
    Ok(*vm.extension::<Results>().0[tag as usize].get_or_init(|| {
        let result = vm.atom(&format!("[object {tag:?}]")).value();
        vm.pin(result);
        result
    }))
}

fn builtin_tag(value: Value) -> Tag {
    let Some(object) = value.as_object() else {
        return match value {
            Value::UNDEFINED => Tag::Undefined,
            Value::NULL => Tag::Null,
            Value::TRUE | Value::FALSE => Tag::Boolean,
            _ if value.is_number() => Tag::Number,
            _ if value.is_string() => Tag::String,
            _ => Tag::Object,
        };
    };
    match object.kind() {
        CellKind::Function => Tag::Function,
        CellKind::Arguments => Tag::Arguments,
        CellKind::Error => Tag::Error,
        CellKind::Date => Tag::Date,
        CellKind::RegExp => Tag::RegExp,
        CellKind::Wrapper => builtin_tag(object.field(0)),
        _ => Tag::Object,
    }
}
