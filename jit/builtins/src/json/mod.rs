//! `JSON`. Nesting is bounded by the stack, past which it is a `RangeError`.

mod parse;
mod stringify;

use hotstep_layout::CellKind;
pub use self::parse::parse as parse_json;

use hotstep_runtime::{
    Args, Attributes, Descriptor, JsObject, JsResult, Method, PropertyKey, Value, ValueExt, Vm,
};

pub use stringify::{CIRCULAR, stringify_value};

const METHODS: &[Method] = &[
    Method::new("parse", 2, parse),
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
    let value = parse::parse(vm, text)?;
    if !args.get(1).is_callable() {
        return Ok(value);
    }
    let holder = root_holder(vm, value);
    revive(vm, args.get(1), holder, vm.names.empty)
}

/// <https://tc39.es/ecma262/#sec-internalizejsonproperty>
fn revive(vm: &mut Vm, reviver: Value, holder: JsObject, key: PropertyKey) -> JsResult<Value> {
    vm.check_stack()?;
    let value = holder.get(vm, key)?;
    if let Some(object) = value.as_object() {
        let revive_member = |vm: &mut Vm, key| match revive(vm, reviver, object, key)? {
            Value::UNDEFINED => object.delete(vm, key).map(drop),
            member => {
                let descriptor = Descriptor::data(member, Attributes::DEFAULT);
                object.define_own_property(vm, key, descriptor).map(drop)
            }
        };
        if object.kind() == CellKind::Array {
            (0..object.array_length(vm))
                .try_for_each(|index| revive_member(vm, PropertyKey::index(index)))?;
        } else {
            object
                .enumerable_own_keys(vm)?
                .iter()
                .try_for_each(|&key| revive_member(vm, key))?;
        }
    }
    let name = key.to_js_string(vm);
    vm.call(reviver, holder.value(), &[name.value(), value])
}
