//! `JSON`. Nesting is bounded by the stack, past which it is a `RangeError`.

mod parse;
mod revive;
mod stringify;

pub use self::parse::parse as parse_json;
use hotstep_layout::CellKind;

use hotstep_runtime::{
    Args, Attributes, Class, Integrity, JsObject, JsResult, Method, Value, ValueExt, Vm,
};

pub use stringify::{CIRCULAR, stringify_value};

const METHODS: &[Method] = &[
    Method::new("isRawJSON", 1, |_, args| {
        Ok(args.get(0).as_kind(CellKind::RawJson).is_some().into())
    }),
    Method::new("parse", 2, parse),
    Method::new("rawJSON", 1, raw_json),
    Method::new("stringify", 3, stringify::stringify),
];

pub fn install(vm: &mut Vm) {
    vm.define_namespace("JSON", METHODS);
}

/// `{ "": value }`, which a reviver or a replacer first gets as `this`.
fn root_holder(vm: &mut Vm, value: Value) -> JsObject {
    let holder = vm.new_object();
    holder.define(vm, vm.names.empty, value, Attributes::DEFAULT);
    holder
}

fn parse(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = vm.to_string(args.get(0))?;
    match args.get(1).is_callable() {
        true => revive::parse_and_revive(vm, text, args.get(1)),
        false => parse::parse(vm, text),
    }
}

/// The one property of what `JSON.rawJSON` makes.
const RAW_TEXT: &str = "rawJSON";

fn raw_json(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = vm.to_string(args.get(0))?;
    let units = text.units(vm);
    let is_refused =
        |end: Option<u16>| end.is_none_or(|unit| b" \t\n\r[{".map(u16::from).contains(&unit));
    if is_refused(units.iter().next()) || is_refused(units.iter().next_back()) {
        return Err(vm.throw_error(Class::SyntaxError, "Invalid value for JSON.rawJSON"));
    }
    parse::parse(vm, text)?;
    let raw = vm.new_object_of(CellKind::RawJson, None);
    vm.define_value(raw, RAW_TEXT, text.value(), Attributes::DEFAULT);
    raw.set_integrity(vm, Integrity::Frozen)?;
    Ok(raw.value())
}
